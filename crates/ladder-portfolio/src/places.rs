//! The order of distinct keys. A few are put in order by counting, in SIMD, the keys below each.

use ladder_simd::{Bits, Lanes, MAX_LANES, Vector, inlined};

/// Counting takes time in proportion to the square of this.
const MOST_COUNTED: usize = 192;

/// Room to work in.
#[derive(Default)]
pub(crate) struct Places {
    pub(crate) keys: Vec<u64>,
    places: Vec<u64>,
    sorted: Vec<(u64, usize)>,
}

impl Places {
    /// For each of its keys, how many are below it.
    #[inline(always)]
    pub(crate) fn find<S: Lanes>(&mut self, simd: S) -> impl Iterator<Item = (u64, usize)> {
        let (count, Self { keys, places, sorted }) = (self.keys.len(), self);
        keys.resize(count.next_multiple_of(2 * MAX_LANES), u64::MAX);
        places.resize(keys.len(), 0);
        if count <= MOST_COUNTED {
            let (none, one) = (Bits::splat(simd, 0), Bits::splat(simd, 1));
            let load = inlined!(|at: usize| Vector::load(simd, keys, at).bits());
            for at in (0..count).step_by(2 * S::F64_LANES) {
                let (own, mut below) = ([load(at), load(at + S::F64_LANES)], [none; 2]);
                for &key in &keys[..count] {
                    for (below, own) in below.iter_mut().zip(own) {
                        *below = own.above(Bits::splat(simd, key)).pick_bits(*below + one, *below);
                    }
                }
                below[0].number().store(places, at);
                below[1].number().store(places, at + S::F64_LANES);
            }
        } else {
            sorted.clear();
            sorted.extend(keys[..count].iter().copied().zip(0..));
            sorted.sort_unstable_by_key(|own| own.0);
            sorted.iter().zip(0..).for_each(|(own, place)| places[own.1] = place);
        }
        keys.truncate(count);
        keys.iter().zip(&*places).map(|(&key, &place)| (key, place as usize))
    }

    /// Takes those of `all` as its keys that may be among the lowest so `many`. None that is `u64::MAX` is.
    #[inline(always)]
    pub(crate) fn take_lowest<S: Lanes>(&mut self, simd: S, all: &[u64], many: usize) {
        // Of the lowest in each of some parts, so many are at or below the limit.
        let (parts, mut limit) =
            ((2 * many.min(all.len())).max(1).next_multiple_of(MAX_LANES), u64::MAX - 1);
        if 2 * parts <= all.len() {
            self.keys.clear();
            self.keys.extend(&all[..parts]);
            for more in all[parts..].chunks(parts) {
                self.keys.iter_mut().zip(more).for_each(|(own, &key)| *own = key.min(*own));
            }
            limit =
                limit
                    .min(self.find(simd).fold(0, |most, (key, place)| {
                        most.max(if place < many { key } else { 0 })
                    }));
        }
        self.keys.clear();
        for (chunk, keys) in all.chunks(64).enumerate() {
            let mut bits = keys
                .iter()
                .enumerate()
                .fold(0, |bits, (at, &key)| bits | u64::from(key <= limit) << at);
            while bits != 0 {
                self.keys.push(all[64 * chunk + bits.trailing_zeros() as usize]);
                bits &= bits - 1;
            }
        }
    }
}
