//! **M7: whole sweeps on the GPU, with the CPU's answers.** f32 screens, and whatever is close is
//! settled exactly.
//!
//! The host binds a batch of points (`batch`) while the one before it runs, and uploads little more
//! than the bars. The device makes each distinct series in f64, which it works out in integers
//! (`series`, `f64.wgsl`). One invocation then takes one point through conditions, trades, stops and
//! metrics (`walk.wgsl`). It compares in f32, and in f64 where the margin is small. A point that even
//! that cannot settle goes to the CPU.
//!
//! Metrics come back as f32 sums with error bounds (`estimate`), which say who could be among the
//! best (`filter`), and the caller scores those on M6.
//!
//! It costs the start of a device, and a walk that takes as long for one point as for thousands. It
//! gives up nothing of the trades, and needs no optional feature.

mod batch;
mod constants;
mod estimate;
mod filter;
mod layout;
mod lists;
mod logic;
mod market;
mod op;
mod parts;
mod pass;
mod queue;
mod series;
mod shaders;
mod shared_enum;
mod support;
mod tally;
mod walk;

use ladder_gpu::{GpuError, Kind};
use ladder_rules::{Market, Strategy};

pub use crate::batch::Values;
use crate::filter::Filter;
pub use crate::filter::{Outcome, Wanted, f32_bound};
use crate::layout::{Layout, Limits};
pub use crate::lists::Listed;
use crate::logic::Logic;
pub use crate::pass::OnProgress;
use crate::pass::{Abort, Pass, Setup};
use crate::queue::Batcher;
pub use crate::queue::PointQueue;
pub use crate::shaders::Device;
pub use crate::support::supports;
use crate::tally::WalkParts;

/// The engine, for one sweep. It takes the sweep's points in their order, a batch at a time.
#[derive(Debug)]
pub struct M7<'a> {
    setup: Setup<'a>,
    batcher: Batcher<'a>,
    filter: Filter<'a>,
    fits_f32: bool,
}

/// What became of one batch.
#[derive(Clone, Debug, PartialEq)]
pub struct BatchOutcome {
    /// How many points it took from the queue. It is at least 1.
    pub points: usize,
    /// In order, those of them that may have a row.
    pub outcomes: Vec<(usize, Outcome)>,
    /// Under [`M7::listing`], each point's positions. None for one that was not settled.
    pub positions: Vec<Option<Vec<Listed>>>,
}

impl BatchOutcome {
    /// A batch that is all left to the CPU.
    pub fn unsettled(points: usize) -> Self {
        Self {
            points,
            outcomes: (0..points).map(|at| (at, Outcome::Unsettled)).collect(),
            positions: Vec::new(),
        }
    }
}

impl<'a> M7<'a> {
    /// Compiles the walk, unless `device` has this one. Points with fewer than `min_trades` are
    /// dropped. The host's share runs on `threads`.
    pub fn new(
        device: &Device,
        market: &'a Market<'a>,
        strategy: &'a Strategy,
        wanted: Wanted,
        min_trades: u64,
        threads: usize,
    ) -> Result<Self, GpuError> {
        // A batch is some seconds' work at the most, so that rows keep coming.
        let (points, bar_points, bytes): (usize, u64, u64) = match device.gpu.adapter().kind {
            Kind::Discrete => (1 << 20, 1 << 38, 1 << 30),
            Kind::Software => (1 << 12, 1 << 28, 1 << 27),
            Kind::Integrated | Kind::Other => (1 << 17, 1 << 34, 1 << 27),
        };
        let few_rows = matches!(wanted, Wanted::Best { .. });
        let most = if few_rows { points } else { points.min(1 << 18) };
        let most_points =
            ((bar_points / market.range.end as u64).min(most as u64) as usize).max(points / 16);
        let walk = device.walk(WalkParts::of(wanted.metrics(), strategy.has_stops()))?;
        let most_bytes = bytes.min(device.gpu.limits().binding_bytes) as usize;
        let limits = Limits { end_bar: market.range.end, lists: false, most_bytes };
        Ok(Self {
            setup: Setup { device: device.clone(), market, logic: Logic::new(strategy), walk },
            filter: Filter::new(market, wanted, min_trades),
            fits_f32: market::price_outside_f32(market).is_none(),
            batcher: Batcher { strategy, threads, limits, most_points, next_points: most_points },
        })
    }

    /// Also brings back every position, which the gate and the tests hold against the reference's.
    #[must_use]
    pub fn listing(mut self) -> Self {
        self.batcher.limits.lists = true;
        self
    }

    /// The most points in a batch.
    pub fn batch_points(&self) -> usize {
        self.batcher.most_points
    }

    /// Walks as many points as fit from the front of `queue`, which is not empty, and meanwhile binds
    /// those after them. None if `on_progress` ended it. After that or an error, the queue is spent.
    pub fn run_batch(
        &mut self,
        queue: &mut PointQueue,
        on_progress: OnProgress,
    ) -> Result<Option<BatchOutcome>, GpuError> {
        let Self { setup, batcher, filter, fits_f32 } = self;
        let PointQueue { values, left, bound } = queue;
        let (logic, threads) = (&setup.logic, batcher.threads);
        let bind = || fits_f32.then(|| batcher.bind(logic, left.clone(), values)).flatten();
        let Some(layout) = bound.take().or_else(bind) else {
            // The CPU finds the fault of a point that cannot be bound, and runs one that is too large.
            let points = if *fits_f32 { 1 } else { left.len().min(batcher.most_points) };
            left.start += points;
            return Ok(Some(BatchOutcome::unsettled(points)));
        };
        left.start += layout.batch.points;
        let walked = std::thread::scope(|scope| {
            // Where no thread can be had, the next call binds its own batch.
            let binding = (left.start < left.end).then(|| {
                let bind = || batcher.bind(logic, left.clone(), values);
                std::thread::Builder::new().spawn_scoped(scope, bind).ok()
            });
            let walked = walk_batch(setup, &layout, filter, threads, on_progress);
            *bound = binding.flatten().and_then(parts::join);
            walked
        });
        match walked {
            Ok(outcome) => Ok(Some(outcome)),
            Err(Abort::Stopped) => Ok(None),
            Err(Abort::Huge) => Ok(Some(BatchOutcome::unsettled(layout.batch.points))),
            Err(Abort::Failed(error)) => Err(error),
        }
    }
}

fn walk_batch(
    setup: &Setup,
    layout: &Layout,
    filter: &mut Filter,
    threads: usize,
    on_progress: OnProgress,
) -> Result<BatchOutcome, Abort> {
    let mut pass = Pass::run(setup, layout, on_progress)?;
    let lists = std::mem::take(&mut pass.lists.positions);
    Ok(pass.tallies(tally::fields_for(filter.wanted.metrics()), |tallies| BatchOutcome {
        points: tallies.points,
        outcomes: filter.apply(tallies, threads),
        positions: (0..).zip(lists).map(|(point, list)| tallies.of(point).map(|_| list)).collect(),
    })?)
}
