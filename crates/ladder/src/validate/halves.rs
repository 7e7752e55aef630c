//! Every way to take half of the blocks, and the two loops over halves × points.
//!
//! A half is a subset of the early blocks and a subset of the late ones. With a table of each
//! side's 256 subsets, a half's sums take one addition each.
//!
//! For a sum of returns `s` and of squares `q` over the same bars, points order by Sharpe ratio as
//! they do by their score `s / √q`, and so by `s·|s| / q`. Testing that against a level takes no
//! root and no division. A point with no returns in a half is neither above nor below any level.

/// The points of one table.
const LANES: usize = 16;
/// Scores this near, relative above 1, tie. Rounding can part two points with the same trades.
const TIE: f64 = 1e-9;

/// A set of blocks, with the first block lowest.
pub(super) type Half = u16;

/// For each subset of one side's blocks, the sums and the squares of some points.
type Table = Box<[[[f64; LANES]; 2]; 256]>;

/// Every half of `blocks` blocks. Those that take as many early blocks are together, so that the
/// rows in use stay in cache.
pub(super) fn all(blocks: usize) -> Vec<Half> {
    let sets = (0..1_u32 << blocks).filter(|set| 2 * set.count_ones() as usize == blocks);
    let mut halves: Vec<Half> = sets.map(|set| set as Half).collect();
    halves.sort_by_key(|half| half.to_le_bytes()[0].count_ones());
    halves
}

/// None for a point with no returns there.
pub(super) fn score(blocks: &[[f64; 2]], half: Half) -> Option<f64> {
    let taken = blocks.iter().enumerate().filter(|(at, _)| half >> at & 1 == 1);
    let [sum, squares] = taken.fold([0.0; 2], |[s, q], (_, block)| [s + block[0], q + block[1]]);
    (squares > 0.0).then(|| sum / squares.sqrt())
}

/// The levels of `s·|s| / q` between which a point ties with `score`.
pub(super) fn tie_levels(score: f64) -> [f64; 2] {
    let margin = TIE * score.abs().max(1.0);
    [score - margin, score + margin].map(|edge| edge * edge.abs())
}

/// For each half, the place of the first best of `points`, and the level that beats it.
pub(super) fn best<const B: usize>(
    points: &[[[f64; 2]; B]],
    halves: &[Half],
) -> Vec<(Option<u32>, f64)> {
    let mut best = vec![(None, f64::NEG_INFINITY); halves.len()];
    visit(
        points,
        halves,
        &mut best,
        #[inline(always)]
        |(place, level), first, signed, squares| {
            let beats = |lane: usize, level: f64| signed[lane] > level * squares[lane];
            if (0..LANES).fold(false, |any, lane| any | beats(lane, *level)) {
                for lane in 0..LANES {
                    if beats(lane, *level) {
                        let key = signed[lane] / squares[lane];
                        *level = tie_levels(key.abs().sqrt().copysign(key))[1];
                        *place = Some((first + lane) as u32);
                    }
                }
            }
        },
    );
    best
}

/// For each half, how many more of `points` are below its two `levels` than above them.
pub(super) fn leads<const B: usize>(
    points: &[[[f64; 2]; B]],
    halves: &[Half],
    levels: &[[f64; 2]],
) -> Vec<i64> {
    let mut leads: Vec<_> = levels.iter().map(|&levels| (levels, 0)).collect();
    visit(
        points,
        halves,
        &mut leads,
        #[inline(always)]
        |([low, high], lead), _, signed, squares| {
            for (&signed, &squares) in signed.iter().zip(squares) {
                *lead += i64::from(signed < *low * squares) - i64::from(signed > *high * squares);
            }
        },
    );
    leads.into_iter().map(|(_, lead)| lead).collect()
}

/// Shows `look` each half's state with each group of points: the place of the first, and `s·|s|`
/// and `q` of each.
#[inline(always)]
fn visit<const B: usize, T>(
    points: &[[[f64; 2]; B]],
    halves: &[Half],
    states: &mut [T],
    look: impl Fn(&mut T, usize, &[f64; LANES], &[f64; LANES]),
) {
    let mut tables: [Table; 2] = [(); 2].map(|()| Box::new([[[0.0; LANES]; 2]; 256]));
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            for (group, points) in points.chunks(LANES).enumerate() {
                for (side, table) in tables.iter_mut().enumerate() {
                    fill(table, points, 8 * side);
                }
                let [early, late] = &tables;
                for (half, state) in halves.iter().zip(&mut *states) {
                    let [a, b] = half.to_le_bytes().map(usize::from);
                    let (a, b) = (&early[a], &late[b]);
                    let (mut signed, mut squares) = ([0.0; LANES], [0.0; LANES]);
                    for lane in 0..LANES {
                        let sum = a[0][lane] + b[0][lane];
                        (signed[lane], squares[lane]) = (sum * sum.abs(), a[1][lane] + b[1][lane]);
                    }
                    look(state, group * LANES, &signed, &squares);
                }
            }
        },
    );
}

/// Sums each subset of the eight blocks from `first` on. Lanes past the last point stay 0.
#[inline(always)]
fn fill<const B: usize>(table: &mut Table, points: &[[[f64; 2]; B]], first: usize) {
    for (bit, block) in (first..B).take(8).enumerate() {
        let mut own = [[0.0; LANES]; 2];
        for (lane, point) in points.iter().enumerate() {
            [own[0][lane], own[1][lane]] = point[block];
        }
        let (without, with) = table.split_at_mut(1 << bit);
        for (with, without) in with.iter_mut().zip(without) {
            let terms = without.as_flattened().iter().zip(own.as_flattened());
            for (out, (a, b)) in with.as_flattened_mut().iter_mut().zip(terms) {
                *out = a + b;
            }
        }
    }
}
