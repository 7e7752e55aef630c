//! The plain evaluator, which defines every answer. It goes bar by bar, straight from the
//! definitions, and every faster engine is judged against it. So it takes no shortcut: each window
//! is summed afresh, and nothing is shared between points.
//!
//! Read it in the order that data flows: [`series`], [`formulas`], [`positions`], [`stops`], [`costs`],
//! [`money`], [`books`]. [`portfolio`] takes several symbols through the same steps.

pub mod books;
pub mod costs;
pub mod formulas;
pub mod money;
pub mod portfolio;
pub mod positions;
pub mod series;
pub mod split;
pub mod stops;

use ladder_core::{Metrics, Position};
use ladder_rules::{Graph, Market, Point, RuleError};

use crate::costs::Costs;

/// All that one point did.
#[derive(Clone, Debug, PartialEq)]
pub struct Backtest {
    /// Every position, the one still open included.
    pub positions: Vec<Position>,
    /// Every metric.
    pub metrics: Metrics,
}

/// Runs one point, which was bound into `graph`. It fails only where a value overflows.
pub fn backtest(market: &Market, graph: &Graph, point: &Point) -> Result<Backtest, RuleError> {
    backtest_until(market, graph, point, &|| false)
}

/// The same, but once `stop` says so it ends soon, and what it gives means nothing.
pub fn backtest_until(
    market: &Market,
    graph: &Graph,
    point: &Point,
    stop: &dyn Fn() -> bool,
) -> Result<Backtest, RuleError> {
    let series =
        series::evaluate(market.source(), graph, &point.roots().collect::<Vec<_>>(), stop)?;
    let mut trader = positions::walk(market, point, &series[..], |_, _| Ok(()))?;
    trader.finish(market.range.end - 1, market.close_at_end);
    let metrics = money::metrics(market, &Costs::of(market, point, &series[..]), &trader.positions);
    Ok(Backtest { positions: trader.positions, metrics })
}
