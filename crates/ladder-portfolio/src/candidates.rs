//! The entries that some points with one pair of scores may want at each time, best first.

use ladder_core::ties;
use ladder_m6_simd::Values;
use ladder_rules::{Id, Listing};
use ladder_simd::{Lanes, kernel};

use crate::places::Places;

/// Times go by in stretches of so many, each from a multiple of it.
pub(crate) const STRETCH_TIMES: usize = 64;
/// The most entry conditions of one list.
pub(crate) const MOST_RULES: usize = u32::BITS as usize;

/// An entry condition, and its side.
pub(crate) type Rule = (Id, usize);

pub(crate) struct Candidates {
    pub(crate) scores: [Id; 2],
    pub(crate) rules: Vec<Rule>,
    /// By stretch, and once they are sorted by time and then by score.
    pub(crate) stretches: Vec<Vec<Candidate>>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Candidate {
    /// The score's key, with the symbol and then the side in its spare bits.
    key: u64,
    /// A bit for each of the list's rules of that side that holds.
    pub(crate) rules: u32,
    pub(crate) time: u32,
}

impl Candidate {
    #[inline]
    pub(crate) fn symbol(self) -> usize {
        (self.key % (1 << ties::KEY_SPARE_BITS)) as usize / 2
    }

    #[inline]
    pub(crate) fn side(self) -> usize {
        self.key as usize % 2
    }
}

impl Candidates {
    /// With room for the times before `end`.
    pub(crate) fn new(scores: [Id; 2], end: usize) -> Self {
        Self { scores, rules: Vec::new(), stretches: vec![Vec::new(); end.div_ceil(STRETCH_TIMES)] }
    }

    /// Adds those of a `tile` of one symbol, in which each node has these `ids`. Returns how many there are.
    pub(crate) fn add<S: Lanes>(
        &mut self,
        (symbol, listing): (usize, &Listing),
        tile: Values,
        ids: &[Id],
    ) -> usize {
        let (first, mut count) = (tile.bars().start, 0);
        let mut words = vec![[0; MOST_RULES]; tile.bars().len().div_ceil(64)];
        for (side, score) in self.scores.into_iter().enumerate() {
            if self.rules.iter().all(|rule| rule.1 != side) {
                continue;
            }
            for (at, &(id, own_side)) in self.rules.iter().enumerate() {
                for (out, word) in words.iter_mut().zip(tile.words(ids[id])) {
                    out[at] = if own_side == side { word } else { 0 };
                }
            }
            let (values, wait) = (tile.number(ids[score]), tile.started(ids[score]).start - first);
            kernel!(
                S,
                for (word, own) in words.iter().enumerate() {
                    let mut bits = own.iter().fold(0, |any, own| any | own)
                        & u64::MAX.unbounded_shl(wait.saturating_sub(64 * word) as u32);
                    count += bits.count_ones() as usize;
                    while bits != 0 {
                        let (at, bit) = (
                            64 * word + bits.trailing_zeros() as usize,
                            bits & bits.wrapping_neg(),
                        );
                        let (key, time) = (
                            ties::descending_key(values[at]) | (2 * symbol + side) as u64,
                            listing.time(first + at),
                        );
                        let mut rules = 0;
                        for eight in
                            own.as_chunks::<8>().0[..self.rules.len().div_ceil(8)].iter().rev()
                        {
                            let holds = |all, (at, own): (usize, &u64)| {
                                all | u32::from(own & bit != 0) << at
                            };
                            rules = rules << 8 | eight.iter().enumerate().fold(0, holds);
                        }
                        self.stretches[time / STRETCH_TIMES].push(Candidate {
                            key,
                            rules,
                            time: time as u32,
                        });
                        bits ^= bit;
                    }
                }
            );
        }
        count
    }

    pub(crate) fn sort<S: Lanes>(&mut self, simd: S) {
        let (mut by_time, mut places) = ([const { Vec::new() }; STRETCH_TIMES], Places::default());
        kernel!(
            S,
            for stretch in &mut self.stretches {
                stretch
                    .iter()
                    .for_each(|own| by_time[own.time as usize % STRETCH_TIMES].push(*own));
                let mut start = 0;
                for of_time in &mut by_time {
                    places.keys.clear();
                    places.keys.extend(of_time.iter().map(|own| own.key));
                    for (own, (_, place)) in of_time.iter().zip(places.find(simd)) {
                        stretch[start + place] = *own;
                    }
                    start += of_time.len();
                    of_time.clear();
                }
            }
        )
    }
}
