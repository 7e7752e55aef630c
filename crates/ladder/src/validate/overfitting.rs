//! The probability of overfitting of Bailey, Borwein, López de Prado and Zhu, from block sums.

use super::Overfitting;
use super::halves::{self, Half};
use super::tracker::{Halt, Tracker};

pub(super) const BLOCKS: usize = 16;

/// One point's sum of returns, and of their squares, in each block.
pub(super) type Blocks = [[f64; 2]; BLOCKS];

/// The points of one batch. It is fixed, so that the thread count cannot change who wins a tie.
const BATCH_POINTS: usize = 2_048;
const RANK_BINS: usize = 20;
const PLOTTED_POINTS: usize = 2_000;

/// None for fewer than two points.
pub(super) fn of<const B: usize>(
    points: &[[[f64; 2]; B]],
    tracker: &Tracker,
) -> Result<Option<Overfitting>, Halt> {
    if points.len() < 2 {
        tracker.ranked(1.0);
        return Ok(None);
    }
    let (batches, halves) = (points.chunks(BATCH_POINTS).collect::<Vec<_>>(), halves::all(B));
    let mut done = 0;
    let mut finish_batch = || {
        done += 1;
        tracker.ranked(done as f64 / (2 * batches.len()) as f64);
        done - 1
    };

    let mut winners = vec![(None, f64::NEG_INFINITY); halves.len()];
    let pick = |found: Vec<(Option<u32>, f64)>| {
        let batch = batches[finish_batch()];
        for ((winner, (place, level)), &half) in winners.iter_mut().zip(found).zip(&halves) {
            let Some(point) = place.map(|place| &batch[place as usize]) else { continue };
            let beats = |score: f64| score * score.abs() > winner.1;
            if level > winner.1 && halves::score(point, half).is_some_and(beats) {
                *winner = (Some(point), level);
            }
        }
    };
    tracker.each(&batches, |batch| halves::best(batch, &halves), pick)?;

    // A winner that does not trade in the other half is the worst there.
    let others = (points.len() - 1) as i64;
    let (mut rests, mut levels, mut idle) = (Vec::new(), Vec::new(), 0);
    for (half, (winner, _)) in halves.iter().zip(winners) {
        let rest = !half & Half::MAX >> (Half::BITS as usize - B);
        match winner.map(|winner| halves::score(winner, rest)) {
            Some(Some(score)) => {
                rests.push(rest);
                levels.push(halves::tie_levels(score));
            }
            Some(None) => idle += 1,
            None => {}
        }
    }
    let mut leads = vec![0; rests.len()];
    let add = |found: Vec<i64>| {
        finish_batch();
        leads.iter_mut().zip(found).for_each(|(lead, found)| *lead += found);
    };
    tracker.each(&batches, |batch| halves::leads(batch, &rests, &levels), add)?;
    leads.extend(std::iter::repeat_n(-others, idle));

    // Each bin takes in its upper edge, so that the lower ten add up to the probability.
    let mut winner_ranks = vec![0; RANK_BINS];
    for lead in &leads {
        let bins = (RANK_BINS * (lead + others) as usize).div_ceil(2 * others as usize);
        winner_ranks[bins.saturating_sub(1)] += 1;
    }
    let overfit = leads.iter().filter(|&&lead| lead <= 0).count();
    let probability = overfit as f64 / leads.len() as f64;
    Ok(Some(Overfitting { probability, winner_ranks, half_ranks: half_ranks(points) }))
}

/// Some points' ranks on the early blocks and on the late ones, by rising first rank.
fn half_ranks<const B: usize>(points: &[[[f64; 2]; B]]) -> Vec<[f64; 2]> {
    let early: Half = (1 << (B / 2)) - 1;
    let halves = [early, early << (B / 2)];
    let score = |at: usize, half| halves::score(&points[at], half).unwrap_or(f64::NEG_INFINITY);
    let sorted = halves.map(|half| {
        let mut scores: Vec<_> = (0..points.len()).map(|at| (score(at, half), at)).collect();
        scores.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
        scores
    });
    let (last, plotted) = (points.len() - 1, points.len().min(PLOTTED_POINTS));
    let rank = |at: usize, side: usize| {
        let (own, sorted) = (score(at, halves[side]), &sorted[side]);
        let below = sorted.partition_point(|&(score, _)| score < own);
        let tied = sorted.partition_point(|&(score, _)| score <= own) - below;
        (2 * below + tied - 1) as f64 / (2 * last) as f64
    };
    let chosen = (0..plotted).map(|step| sorted[0][step * last / (plotted - 1)].1);
    chosen.map(|at| [rank(at, 0), rank(at, 1)]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::RunOptions;

    fn run<const B: usize>(points: &[[[f64; 2]; B]], threads: usize) -> Overfitting {
        let tracker = Tracker::new(RunOptions::new().threads(threads.try_into().unwrap()), B, 0);
        of(points, &tracker).ok().flatten().unwrap()
    }

    /// Each row has a bar's returns. With the same squares everywhere, points rank by their mean.
    fn by_mean(bars: [[f64; 2]; 4]) -> f64 {
        run(&[0, 1].map(|point| bars.map(|bar| [bar[point], 1.0])), 1).probability
    }

    #[test]
    fn opposite_points_are_always_overfit_and_a_steady_leader_never() {
        assert_eq!(by_mean([[1.0, -1.0], [2.0, -2.0], [4.0, -4.0], [-7.0, 7.0]]), 1.0);
        assert_eq!(by_mean([[2.0, 1.0], [3.0, 1.0], [4.0, 2.0], [5.0, 1.0]]), 0.0);
    }

    #[test]
    fn a_winner_that_is_idle_in_the_other_half_is_the_worst_there() {
        // The first wins the three halves that hold its one block. The second wins the rest, and is
        // then below the first.
        let found = run(&[[[1.0, 1.0], [0.0; 2], [0.0; 2], [0.0; 2]], [[-1.0, 1.0]; 4]], 1);
        assert_eq!((found.probability, found.winner_ranks[0]), (1.0, 6));
    }

    #[test]
    fn a_leader_is_found_at_every_lane_and_batch_edge_and_a_wide_grid_is_thinned() {
        for place in [0, 15, 16, BATCH_POINTS - 1, BATCH_POINTS, 2 * BATCH_POINTS] {
            // The others do as much worse in the late blocks as they do better in the early ones.
            let mut points: Vec<_> = (0..=2 * BATCH_POINTS)
                .map(|at| [1.0, 1.0, -1.0, -1.0].map(|sign| [sign * at as f64, 1.0]))
                .collect();
            assert_eq!(run(&points, 2).probability, 1.0);
            points[place] = [[1e6, 1.0]; 4];
            let found = run(&points, 2);
            assert_eq!((found.probability, found.winner_ranks[RANK_BINS - 1]), (0.0, 6));
            assert_eq!(found.half_ranks.len(), PLOTTED_POINTS);
            assert_eq!(found.half_ranks[PLOTTED_POINTS - 1], [1.0, 1.0]);
            assert_eq!(found, run(&points, 1));
        }
    }
}
