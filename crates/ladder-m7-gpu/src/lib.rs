//! **M7: whole sweeps on the GPU, with the CPU's answers.** f32 screens, and whatever is close is
//! settled exactly.
//!
//! The host binds a batch of points (`batch`) and uploads little more than the bars. The device makes
//! each distinct series in f64, which it works out in integers (`series`, `f64.wgsl`). One invocation
//! then takes one point through conditions, trades, stops and metrics (`walk.wgsl`). It compares in
//! f32, and in f64 where the margin is small. A point that even that cannot settle goes to the CPU.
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
mod logic;
mod market;
mod op;
mod parts;
mod pass;
mod series;
mod shaders;
mod support;
mod tally;
mod walk;

use ladder_gpu::{GpuError, Kind};
use ladder_rules::{Market, Strategy};

use crate::batch::Batch;
use crate::filter::Filter;
pub use crate::filter::{Outcome, Wanted, f32_bound};
use crate::layout::Layout;
use crate::logic::Logic;
use crate::pass::{Abort, Pass, Setup};
pub use crate::shaders::Device;
pub use crate::support::supports;
use crate::tally::Needs;
pub use crate::walk::Listed;

/// The parameters' values of a point, from its place among those on offer.
pub type Values<'a> = &'a (dyn Fn(usize) -> Vec<f64> + Sync);
/// Is told often how many points' worth of a batch is done, and says whether to go on.
pub type OnProgress<'a> = &'a mut dyn FnMut(f64) -> bool;

/// The engine, for one sweep. It takes the sweep's points in their order, a batch at a time.
#[derive(Debug)]
pub struct M7<'a> {
    setup: Setup<'a>,
    strategy: &'a Strategy,
    threads: usize,
    filter: Filter<'a>,
    fits_f32: bool,
    lists: bool,
    most_points: usize,
    most_bytes: usize,
    /// How many points to try next. It falls where their series do not fit.
    next_points: usize,
}

/// What became of one batch.
#[derive(Clone, Debug, PartialEq)]
pub struct BatchOutcome {
    /// How many of the points on offer it took, from the first. It is at least 1.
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
            _ => (1 << 17, 1 << 34, 1 << 27),
        };
        let few_rows = matches!(wanted, Wanted::Best { .. });
        let most = if few_rows { points } else { points.min(1 << 18) };
        let most_points =
            ((bar_points / market.range.end as u64).min(most as u64) as usize).max(points / 16);
        let walk = device.walk(Needs::of(wanted.metrics(), strategy.has_stops()))?;
        Ok(Self {
            setup: Setup { device: device.clone(), market, logic: Logic::new(strategy), walk },
            filter: Filter::new(market, wanted, min_trades),
            fits_f32: market::price_outside_f32(market).is_none(),
            lists: false,
            most_bytes: bytes.min(device.gpu.limits().binding_bytes) as usize,
            next_points: most_points,
            most_points,
            strategy,
            threads,
        })
    }

    /// Also brings back every position, which the gate and the tests hold against the reference's.
    #[must_use]
    pub fn listing(self) -> Self {
        Self { lists: true, ..self }
    }

    /// The most points worth offering at a time.
    pub fn batch_points(&self) -> usize {
        self.most_points
    }

    /// Walks as many as fit of the next `count` points, which is not 0. None if `on_progress` ended it.
    pub fn sift(
        &mut self,
        count: usize,
        values: Values,
        on_progress: OnProgress,
    ) -> Result<Option<BatchOutcome>, GpuError> {
        if !self.fits_f32 {
            return Ok(Some(BatchOutcome::unsettled(count)));
        }
        // The CPU finds the fault of a point that cannot be bound, and runs one that is too large.
        let Some(layout) = self.lay_out(count, values) else {
            return Ok(Some(BatchOutcome::unsettled(1)));
        };
        let filter = &mut self.filter;
        let found = Pass::run(&self.setup, &layout, on_progress).and_then(|mut pass| {
            let lists = std::mem::take(&mut pass.lists);
            Ok(pass.tallies(tally::fields_for(filter.wanted.metrics()), |tallies| {
                BatchOutcome {
                    points: tallies.points,
                    outcomes: filter.apply(tallies, self.threads),
                    positions: (0..)
                        .zip(lists)
                        .map(|(point, list)| tallies.of(point).map(|_| list))
                        .collect(),
                }
            })?)
        });
        match found {
            Ok(found) => Ok(Some(found)),
            Err(Abort::Stopped) => Ok(None),
            Err(Abort::Huge) => Ok(Some(BatchOutcome::unsettled(layout.batch.points))),
            Err(Abort::Failed(error)) => Err(error),
        }
    }

    fn lay_out(&mut self, count: usize, values: Values) -> Option<Layout> {
        let mut count = count.min(self.next_points);
        self.next_points = self.most_points.min(2 * self.next_points);
        while count > 0 {
            let batch = Batch::bind(self.strategy, &self.setup.logic, count, values, self.threads);
            let bound = Some(batch.points).filter(|&points| points > 0)?;
            match Layout::new(
                batch,
                &self.setup.logic,
                self.setup.market.range.end,
                self.lists,
                self.most_bytes,
            ) {
                Some(layout) => return Some(layout),
                None => count = bound / 2,
            }
            self.next_points = count.max(1);
        }
        None
    }
}
