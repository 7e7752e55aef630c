//! Some of a grid's points: a sample, a shard or a part of one, and a pass over them in grid order.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::MAX_SAMPLE_MISSES;
use crate::error::RuleError;
use crate::grid::{Filter, Grid, mix};

/// A range is cut evenly by trying `where` on this many of its points, which for most grids is all.
const MOST_TRIED_POINTS: u64 = 1 << 20;
/// The work on a point that `where` keeps, where that on one that it drops is 1.
const KEPT_POINT_COST: u64 = 1 << 10;
/// The most points that one [`Walk::take`] looks at and passes over.
const MAX_MISSES: usize = 1 << 16;

/// Some points, by rising index.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Subset {
    /// Those of these that `where` keeps.
    Range(Range<u64>),
    /// These, which it keeps.
    Listed(Vec<u64>),
}

impl Subset {
    /// Those of them from the index `first` on.
    #[must_use]
    pub fn from_index(self, first: u64) -> Self {
        match self {
            Self::Range(range) => Self::Range(first.clamp(range.start, range.end)..range.end),
            Self::Listed(listed) => {
                Self::Listed(listed.into_iter().filter(|&index| index >= first).collect())
            }
        }
    }
}

/// A pass over the points in grid order.
#[derive(Debug)]
pub struct Walk<'a> {
    grid: &'a Grid,
    /// The points, if they are listed. Positions are then indices into it.
    listed: Option<Vec<u64>>,
    positions: Range<u64>,
    scratch: Vec<f64>,
}

impl Grid {
    /// The points of the sample and the shard. Now and then `watch` hears what share of a sample's
    /// draw is done, and ends it early by giving false.
    pub fn subset(&self, watch: impl Fn(f64) -> bool) -> Result<Subset, RuleError> {
        let all = match self.sample {
            Some(wanted) => Subset::Listed(self.draw(wanted, watch)?),
            None => Subset::Range(0..self.product()),
        };
        let (part, parts) = self.shard;
        Ok(if parts == 1 { all } else { self.cut(all, parts)(part) })
    }

    /// How many points the sample and the shard have, before `where` drops any.
    pub fn most_points(&self) -> u64 {
        self.sample.unwrap_or(self.product()).div_ceil(self.shard.1)
    }

    fn draw(&self, wanted: u64, watch: impl Fn(f64) -> bool) -> Result<Vec<u64>, RuleError> {
        let (mut drawn, mut scratch, mut misses) = (Vec::new(), Vec::new(), 0);
        for (tried, index) in (1_u64..).zip(self.scattered(u64::MAX)) {
            match &self.filter {
                Some(filter) if misses == MAX_SAMPLE_MISSES => {
                    let fault = format!(
                        "--sample drew the limit of {MAX_SAMPLE_MISSES} points in a row, and none met this"
                    );
                    return Err(filter
                        .place
                        .error(fault)
                        .with_help("narrow the parameters to the values that can meet it"));
                }
                Some(_) if !self.keeps_with(&self.values(index), &mut scratch)? => misses += 1,
                _ => {
                    drawn.push(index);
                    misses = 0;
                }
            }
            let share = || {
                (drawn.len() as f64 / wanted as f64).max(misses as f64 / MAX_SAMPLE_MISSES as f64)
            };
            if drawn.len() as u64 == wanted || tried % 4_096 == 0 && !watch(share()) {
                break;
            }
        }
        drawn.sort_unstable();
        Ok(drawn)
    }

    /// Each of so many `parts` of `all`, by its number. They follow one another, and are about even in
    /// the points that `where` keeps. Every machine cuts them alike.
    pub fn cut(&self, all: Subset, parts: u64) -> impl Fn(u64) -> Subset + Send + Sync + use<> {
        let (positions, costs) = match &all {
            Subset::Range(range) if self.filter.is_some() => (range.clone(), self.costs(range)),
            Subset::Range(range) => (range.clone(), vec![0, parts]),
            Subset::Listed(listed) => (0..listed.len() as u64, vec![0, parts]),
        };
        let edge = move |part: u64| {
            let (stretches, total) = (costs.len() as u64 - 1, costs[costs.len() - 1]);
            if part == 0 || part == parts || total == 0 {
                return share(&positions, part, parts);
            }
            let cost = share(&(0..total), part, parts);
            let at = costs.partition_point(|&before| before <= cost) - 1;
            let [start, end] = [at, at + 1].map(|at| share(&positions, at as u64, stretches));
            share(&(start..end), cost - costs[at], costs[at + 1] - costs[at])
        };
        move |part| match &all {
            Subset::Range(_) => Subset::Range(edge(part)..edge(part + 1)),
            Subset::Listed(listed) => {
                Subset::Listed(listed[edge(part) as usize..edge(part + 1) as usize].into())
            }
        }
    }

    /// The cost of all that comes before each of some equal stretches of `range`, and of the whole.
    /// One point speaks for its stretch. A fault of `where` is left for the run to find.
    fn costs(&self, range: &Range<u64>) -> Vec<u64> {
        let stretches = (range.end - range.start).min(MOST_TRIED_POINTS);
        let (dropped_cost, mut scratch) = (u64::from(stretches == MOST_TRIED_POINTS), Vec::new());
        let mut costs = vec![0];
        for at in 0..stretches {
            let [start, end] = [at, at + 1].map(|at| share(range, at, stretches));
            let keeps =
                self.keeps_with(&self.values(start + mix(at) % (end - start)), &mut scratch);
            let cost = if keeps == Ok(false) { dropped_cost } else { KEPT_POINT_COST };
            costs.push(costs[at as usize] + cost);
        }
        costs
    }

    /// Starts a pass over `subset`.
    pub fn walk(&self, subset: Subset) -> Walk<'_> {
        let (positions, listed) = match subset {
            Subset::Range(range) => (range.start..range.end.min(self.product()), None),
            Subset::Listed(listed) => (0..listed.len() as u64, Some(listed)),
        };
        Walk { grid: self, listed, positions, scratch: Vec::new() }
    }

    /// Fails if `where` keeps no point of the whole grid. One shard alone may well be empty.
    pub fn require_a_point(&self, cancelled: impl Fn() -> bool) -> Result<(), RuleError> {
        let Some(filter) = &self.filter else { return Ok(()) };
        let mut walk = self.walk(Subset::Range(0..self.product()));
        while walk.remaining() > 0 {
            if cancelled() || !walk.take(1)?.is_empty() {
                return Ok(());
            }
        }
        Err(filter.place.error("the grid is empty: no point meets this condition"))
    }
}

impl Walk<'_> {
    /// The positions not yet looked at. `where` may drop some of them.
    pub fn remaining(&self) -> u64 {
        self.positions.end.saturating_sub(self.positions.start)
    }

    /// About how many of those `where` will keep, from a few thousand points all over the grid.
    pub fn likely_kept(&self) -> u64 {
        if self.listed.is_some() || self.grid.filter.is_none() {
            return self.remaining();
        }
        let tried = self.grid.product().min(4096);
        let keeps = |&index: &u64| self.grid.keeps(&self.grid.values(index)) == Ok(true);
        self.remaining() * self.grid.scattered(tried).filter(keeps).count() as u64 / tried
    }

    /// The indices of the next `count` points. It returns in bounded time, so where `where` keeps
    /// few, it may return fewer or none before the end.
    pub fn take(&mut self, count: usize) -> Result<Vec<u64>, RuleError> {
        let Self { grid, listed, positions, scratch } = self;
        if let Some(listed) = listed {
            return Ok(positions.take(count).map(|position| listed[position as usize]).collect());
        }
        let Some(Filter { block_points, .. }) = &grid.filter else {
            return Ok(positions.take(count).collect());
        };
        let (mut taken, mut misses) = (Vec::new(), 0);
        while taken.len() < count && misses < MAX_MISSES && !positions.is_empty() {
            let block_end =
                (positions.start + 1).next_multiple_of(*block_points).min(positions.end);
            if grid.keeps_with(&grid.values(positions.start), scratch)? {
                let wanted = (block_end - positions.start).min((count - taken.len()) as u64);
                taken.extend(positions.take(wanted as usize));
            } else {
                (positions.start, misses) = (block_end, misses + 1);
            }
        }
        Ok(taken)
    }
}

/// The point that is `part` over `parts` of the way through `range`.
fn share(range: &Range<u64>, part: u64, parts: u64) -> u64 {
    let length = u128::from(range.end - range.start);
    range.start + (length * u128::from(part) / u128::from(parts)) as u64
}
