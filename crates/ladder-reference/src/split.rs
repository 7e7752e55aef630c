//! One point on several ranges of the same bars, each as a run of its own.

use ladder_core::{Metric, Metrics};
use ladder_rules::{Graph, Market, Point, RuleError};

use crate::costs::Costs;
use crate::{backtest_until, money};

/// What to find out about each point, besides its metrics on the whole range.
#[derive(Clone, Copy, Debug)]
pub struct Split<'a> {
    /// Ranges within the whole, which differ from it in nothing else.
    pub parts: &'a [Market<'a>],
    /// The metrics of each part. The whole has these and the Sharpe ratio.
    pub wanted: &'a [Metric],
    /// The rising ends of the blocks that the whole run's returns are summed in. The last, if there
    /// are any, is the end of the whole range.
    pub block_ends: &'a [usize],
}

/// What one point did.
#[derive(Clone, Debug, PartialEq)]
pub struct Pieces {
    /// On the whole range.
    pub whole: Metrics,
    /// On each part.
    pub parts: Vec<Metrics>,
    /// For each block, the sum of the returns and the sum of their squares.
    pub blocks: Vec<[f64; 2]>,
}

impl Split<'_> {
    /// The metrics of the whole range.
    pub fn wanted_of_whole(&self) -> Vec<Metric> {
        [self.wanted, &[Metric::Sharpe]].concat()
    }

    /// Runs one point, which was bound into `graph`, as [`backtest_until`] does.
    pub fn run(
        &self,
        market: &Market,
        graph: &Graph,
        point: &Point,
        stop: &dyn Fn() -> bool,
    ) -> Result<Pieces, RuleError> {
        let whole = backtest_until(market, graph, point, stop)?;
        let part = |part| Ok(backtest_until(part, graph, point, stop)?.metrics.only(self.wanted));
        Ok(Pieces {
            whole: whole.metrics.only(&self.wanted_of_whole()),
            parts: self.parts.iter().map(part).collect::<Result<_, _>>()?,
            blocks: self.blocks(
                market,
                &money::curve(market, &Costs::new(market, graph, point)?, &whole.positions).returns,
            ),
        })
    }

    /// The sums of each block of the whole range's `returns`.
    pub fn blocks(&self, market: &Market, returns: &[f64]) -> Vec<[f64; 2]> {
        let mut from = 0;
        let block = |end: &usize| {
            let block = &returns[from..end - market.range.start];
            from += block.len();
            [block.iter().sum(), block.iter().map(|r| r * r).sum()]
        };
        self.block_ends.iter().map(block).collect()
    }
}
