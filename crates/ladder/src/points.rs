//! The points of a run, and how they are cut into batches of neighbours.
//!
//! Batches are cut in rounds, of one for each worker. A round takes half of the points that are
//! left, so early batches are large and share much, and late ones are small and keep the workers
//! level where points differ in cost. The last round takes all the rest.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use ladder_rules::{Grid, RuleError, Subset, Walk};

use crate::schedule::Stop;

/// A `where` that keeps few points fills a round slowly, and rows should not wait for that.
const MOST_FILLING_TIME: Duration = Duration::from_secs(1);
/// The points that are asked of the grid between two looks at the clock.
const FILLING_STEP_POINTS: usize = 1024;
/// The last round is at most this small a part of the run. It bounds how long a worker stands idle.
const LAST_ROUND_PARTS: usize = 8;
/// Rounding a batch up to a group may add at most this small a part to a worker's points.
const ROUNDING_PARTS: usize = 10;

/// What a point's index refers to.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Grid(&'a Grid),
    List(&'a [Vec<f64>]),
}

/// Some points that are evaluated together.
pub(crate) struct Batch<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) indices: Vec<u64>,
}

impl Batch<'_> {
    /// The parameters' values of the point at `place` in this batch.
    pub(crate) fn values(&self, place: usize) -> Vec<f64> {
        match self.source {
            Source::Grid(grid) => grid.values(self.indices[place]),
            Source::List(points) => points[self.indices[place] as usize].clone(),
        }
    }

    pub(crate) fn all_values(&self) -> Vec<Vec<f64>> {
        (0..self.indices.len()).map(|place| self.values(place)).collect()
    }
}

/// The batches that an engine likes, in points.
#[derive(Clone, Copy)]
pub(crate) struct BatchSize {
    /// A multiple of `group`.
    pub(crate) most: usize,
    /// Batches are not made smaller than this for the sake of keeping workers level.
    pub(crate) least: usize,
    /// So many neighbours run best together. It is a multiple of `lanes`.
    pub(crate) group: usize,
    /// Fewer neighbours than this leave SIMD lanes empty.
    pub(crate) lanes: usize,
    /// The points that pay for one more worker.
    pub(crate) per_worker: u64,
}

impl BatchSize {
    /// For an engine that takes up to `most` points, however they are grouped.
    pub(crate) fn up_to(most: usize) -> Self {
        Self { most, least: 1, group: 1, lanes: 1, per_worker: 1 }
    }

    /// How many of `threads` have enough to do.
    pub(crate) fn workers(self, points: u64, threads: usize) -> usize {
        let least = self.per_worker.max(self.multiple(points as usize, usize::MAX) as u64);
        points.div_ceil(least).clamp(1, threads as u64) as usize
    }

    /// What each batch is a multiple of, when `workers` share so many `points`.
    fn multiple(self, points: usize, workers: usize) -> usize {
        if points / workers >= ROUNDING_PARTS * self.group {
            self.group
        } else if points >= 2 * self.lanes {
            self.lanes
        } else {
            1
        }
    }

    /// The sizes of the next round's batches, after so many points were `cut`. The last may be more
    /// than is `waiting`.
    fn round(self, cut: usize, waiting: usize, workers: usize) -> VecDeque<usize> {
        let (known, mut sizes) = (cut + waiting, VecDeque::new());
        let is_last =
            workers == 1 || waiting <= (2 * self.least * workers).max(known / LAST_ROUND_PARTS);
        let mut left = if is_last { waiting } else { waiting / 2 }.min(workers * self.most);
        while left > 0 {
            let even = left.div_ceil(workers - sizes.len());
            let size = even.next_multiple_of(self.multiple(known, workers));
            sizes.push_back(size);
            left = left.saturating_sub(size);
        }
        sizes
    }
}

/// The points that a run has yet to hand out.
pub(crate) struct Points<'a> {
    source: Source<'a>,
    walk: Option<Walk<'a>>,
    /// Why the walk can go no further. It is told once the points before it are out.
    fault: Option<RuleError>,
    waiting: VecDeque<u64>,
    round: VecDeque<usize>,
    cut: usize,
    remaining: u64,
}

impl<'a> Points<'a> {
    /// Those of the grid's points that are in `subset`.
    pub(crate) fn of_grid(grid: &'a Grid, subset: Subset) -> Self {
        let (walk, none) = (grid.walk(subset), Self::at(Source::Grid(grid), []));
        Self { remaining: walk.remaining(), walk: Some(walk), ..none }
    }

    /// The points with these `indices`, in their order.
    pub(crate) fn at(source: Source<'a>, indices: impl IntoIterator<Item = u64>) -> Self {
        let (waiting, round) = (VecDeque::from_iter(indices), VecDeque::new());
        let remaining = waiting.len() as u64;
        Self { source, walk: None, fault: None, waiting, round, cut: 0, remaining }
    }

    /// As progress counts them, with those that `where` drops.
    pub(crate) fn remaining(&self) -> u64 {
        self.remaining
    }

    /// About how many of those `where` keeps.
    #[cfg(feature = "gpu")]
    pub(crate) fn likely_kept(&self) -> u64 {
        self.waiting.len() as u64 + self.walk.as_ref().map_or(0, Walk::likely_kept)
    }

    /// The next batch. It returns in bounded time, so where `where` keeps few it may be empty.
    pub(crate) fn cut(
        &mut self,
        size: BatchSize,
        workers: usize,
        stop: Stop,
    ) -> Result<Batch<'a>, RuleError> {
        if self.round.is_empty() {
            self.fill(2 * workers * size.most, stop);
            self.round = size.round(self.cut, self.waiting.len(), workers);
        }
        let waiting = self.waiting.len();
        if let Some(fault) = self.fault.as_ref().filter(|_| waiting == 0) {
            return Err(fault.clone());
        }
        let count = self.round.pop_front().unwrap_or(0).min(waiting);
        // The points that were dropped among those waiting count as spread evenly over them.
        let unseen = self.walk.as_ref().map_or(0, Walk::remaining);
        let later = u128::from(self.remaining - unseen) * (waiting - count) as u128;
        self.remaining = unseen + later.div_ceil(waiting.max(1) as u128) as u64;
        self.cut += count;
        Ok(Batch { source: self.source, indices: self.waiting.drain(..count).collect() })
    }

    /// Looks ahead, so that rounds are cut from the points that `where` really keeps.
    fn fill(&mut self, points: usize, stop: Stop) {
        let (Some(walk), began) = (&mut self.walk, Instant::now()) else { return };
        while self.waiting.len() < points && walk.remaining() > 0 && self.fault.is_none() {
            match walk.take(FILLING_STEP_POINTS) {
                Ok(indices) => self.waiting.extend(indices),
                Err(fault) => self.fault = Some(fault),
            }
            if stop() || began.elapsed() > MOST_FILLING_TIME {
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests;
