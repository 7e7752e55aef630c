//! The engines behind one call: some points in, their metrics out.

use ladder_core::{Metric, Metrics};
use ladder_m6_simd::{BATCH_POINTS, Level, M6};
use ladder_reference::Backtest;
use ladder_rules::{Graph, Point, RuleError};

use crate::{Engine, Study};

/// About how many bars × points the reference takes at a time, which is some milliseconds' work.
const REFERENCE_BATCH_BAR_POINTS: usize = 1 << 16;

/// A batch on M6 has a fixed cost of some dozen points.
const LEAST_BATCH_POINTS: usize = 128;

/// On a long file batches are smaller, so that rows and progress still come every few seconds.
const MOST_BATCH_BAR_POINTS: usize = 1 << 30;

/// The metrics of the first points of a batch, and the fault of the next if it has one. There are
/// fewer than the points after a fault or a stop.
pub(crate) type Evaluated<T = Metrics> = (Vec<T>, Result<(), RuleError>);

impl Engine {
    /// The engine for work that stays on the CPU.
    pub(crate) fn resolve(self) -> Engine {
        if self == Engine::Reference { self } else { Engine::Cpu }
    }

    /// Whether `total` points are so few that one batch, dealt out to the threads, beats a batch for
    /// each. Neighbouring points cost about the same, so dealing them keeps the threads level.
    pub(crate) fn deals(self, total: u64, threads: usize) -> bool {
        self != Engine::Reference && total <= (LEAST_BATCH_POINTS * threads) as u64
    }

    /// How many points to hand it next, of the `remaining` that `threads` have to share.
    pub(crate) fn batch_points(
        self,
        study: &Study,
        remaining: u64,
        total: u64,
        threads: usize,
    ) -> usize {
        let share = (remaining / threads as u64).min(4 * BATCH_POINTS as u64) as usize;
        let most = (MOST_BATCH_BAR_POINTS / study.market.range.end)
            .clamp(LEAST_BATCH_POINTS, BATCH_POINTS);
        match self {
            Engine::Reference => {
                (REFERENCE_BATCH_BAR_POINTS / study.market.range.end).min(share / 4).clamp(1, 256)
            }
            _ if threads == 1 => most,
            // Batches shrink towards the end, so that the threads finish together, but not so far
            // that their points have little to share.
            _ => share.clamp(
                (most / 2).min(total.div_ceil(2 * threads as u64) as usize).max(LEAST_BATCH_POINTS),
                most,
            ),
        }
    }

    /// The `wanted` metrics of each point, until one fails or `stop` says so.
    pub(crate) fn evaluate(
        self,
        study: &Study,
        points: &[Vec<f64>],
        wanted: &[Metric],
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Evaluated {
        let mut metrics = Vec::with_capacity(points.len());
        let outcome = match self {
            Engine::Reference => points.iter().take_while(|_| !stop()).try_for_each(|values| {
                metrics.push(self.backtest(study, values)?.1.metrics.only(wanted));
                Ok(())
            }),
            _ => m6(study).evaluate(points, wanted, stop, &mut metrics),
        };
        (metrics, outcome)
    }

    /// One point's positions, and all its metrics.
    pub(crate) fn backtest(
        self,
        study: &Study,
        values: &[f64],
    ) -> Result<(Point, Backtest), RuleError> {
        let mut graph = Graph::default();
        let point = study.strategy.bind(values, &mut graph)?;
        let backtest = match self {
            Engine::Reference => ladder_reference::backtest(&study.market, &graph, &point),
            _ => m6(study).backtest(&graph, &point),
        };
        Ok((point, backtest.map_err(|error| study.strategy.grid().at_point(error, values))?))
    }
}

fn m6<'a>(study: &'a Study) -> M6<'a> {
    let cache = study.cache.as_ref();
    M6 { market: &study.market, strategy: &study.strategy, level: Level::best(), cache }
}
