//! The point whose neighbourhood has the best mean score.
//!
//! A neighbourhood is a box of up to 3^axes points, of which `where` and `sample` may leave few. It
//! is summed one axis at a time, over the points that were run and never over the whole grid.

use ladder_core::ranking::rounded;

use super::Plateau;
use super::tracker::{Halt, Tracker};
use super::trial::Runner;

/// Cells that are merged between two looks at the cancel flag, which is some milliseconds' work.
const CELLS_PER_LOOK: usize = 1 << 20;

/// Some points' scores, summed over the axes that are done.
#[derive(Clone, Copy)]
struct Cell {
    /// The place in the grid of the axes that are left.
    place: u64,
    sum: f64,
    points: u64,
}

/// `scores` has each row's index and badness, in grid order. None if no row has a neighbour.
pub(super) fn of(
    runner: Runner,
    scores: &[(u64, f64)],
    winner: u64,
    tracker: &Tracker,
) -> Result<Option<Plateau>, Halt> {
    let axes: Vec<u64> = runner.study.strategy.grid().axes().map(|(_, values)| values).collect();
    let sign = if runner.study.rank().lower_is_better() { 1.0 } else { -1.0 };
    let (mut best, mut winner_mean) = (None::<(u64, f64, u64)>, None);
    let mut each = |index, mean: f64, points| {
        if index == winner {
            winner_mean = Some(sign * mean + 0.0);
        }
        if best.is_none_or(|(_, least, _)| rounded(mean) < rounded(least)) {
            best = Some((index, mean, points));
        }
    };
    neighbourhoods(scores, &axes, tracker, &mut each)?;
    let Some((index, mean, points)) = best else { return Ok(None) };
    let row = runner.on_whole(index)?.row();
    Ok(Some(Plateau { row, mean: sign * mean + 0.0, points, winner_mean }))
}

/// Gives `each` the index, mean and size of every neighbourhood of two or more, in grid order.
fn neighbourhoods(
    scores: &[(u64, f64)],
    axes: &[u64],
    tracker: &Tracker,
    each: &mut dyn FnMut(u64, f64, u64),
) -> Result<(), Halt> {
    let cells: Vec<_> = scores.iter().map(|&(place, sum)| Cell { place, sum, points: 1 }).collect();
    Summer { tracker, each, merged: 0 }.sum(scores, &cells, axes)
}

struct Summer<'a> {
    tracker: &'a Tracker<'a>,
    each: &'a mut dyn FnMut(u64, f64, u64),
    merged: usize,
}

impl Summer<'_> {
    /// The `centres` agree on all but the last `axes`, and `cells` hold their neighbours so far.
    fn sum(&mut self, centres: &[(u64, f64)], cells: &[Cell], axes: &[u64]) -> Result<(), Halt> {
        let Some((&values, later)) = axes.split_first() else {
            if let ([(index, _)], &[Cell { sum, points: points @ 2.., .. }]) = (centres, cells)
                && sum.is_finite()
            {
                (self.each)(*index, sum / points as f64, points);
            }
            return Ok(());
        };
        let stride: u64 = later.iter().product();
        let step = |index: u64| index / stride % values;
        let from_step = |step: u64| cells.partition_point(|cell| cell.place < step * stride);
        let mut near = Vec::new();
        for centres in centres.chunk_by(|a, b| step(a.0) == step(b.0)) {
            let at = step(centres[0].0);
            let three = &cells[from_step(at.saturating_sub(1))..from_step(at + 2)];
            near.clear();
            near.extend(three.iter().map(|&cell| Cell { place: cell.place % stride, ..cell }));
            // They are three sorted runs, which this sort merges.
            near.sort_by_key(|cell| cell.place);
            near.dedup_by(|cell, kept| {
                let is_same = cell.place == kept.place;
                if is_same {
                    (kept.sum, kept.points) = (kept.sum + cell.sum, kept.points + cell.points);
                }
                is_same
            });
            self.merged += three.len();
            if self.merged >= CELLS_PER_LOOK {
                self.merged = 0;
                self.tracker.go_on()?;
            }
            self.sum(centres, &near, later)?;
        }
        Ok(())
    }
}
