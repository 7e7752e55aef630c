//! One point, trade by trade.

use ladder_core::{Bars, Metric, Metrics, Needs, Reason, Side, Unit, Value};
use ladder_reference::Backtest;
use ladder_reference::costs::Costs;
use ladder_reference::money::Account;
use ladder_rules::Graph;

use crate::backend::Work;
use crate::backend::choice::choose;
use crate::{Columns, Error, Row, RunOptions, Study};

/// All that one point did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Replay {
    /// The parameters' values, in their order.
    pub params: Vec<f64>,
    /// Every metric.
    pub metrics: Metrics,
    /// Every trade. The last may be one that is still [open](Reason::Open).
    pub trades: Vec<Trade>,
}

/// One trade. Bars count from 0 over all the bars, whatever the range.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trade {
    /// The side held.
    pub side: Side,
    /// The bar on which the entry filled.
    pub entry_bar: usize,
    /// Its price, after slippage.
    pub entry_price: f64,
    /// The bar on which the exit filled. An open trade has the range's last bar.
    pub exit_bar: usize,
    /// Its price, after slippage. An open trade has the range's last close.
    pub exit_price: f64,
    /// Equity after the exit over equity before the entry, less 1. None if it overflows.
    pub trade_return: Option<f64>,
    /// Why it ended.
    pub reason: Reason,
}

impl Trade {
    /// The columns of a list of trades on `bars`.
    pub fn columns(bars: &Bars) -> Columns<'_, Self> {
        let time =
            |bar: usize| bars.times().map_or(Value::Null, |all| Value::Time(all.epoch_ns()[bar]));
        Columns::<Self>::default()
            .with("side", Unit::Text, |trade| Value::Text(trade.side.name().into()))
            .with_number("entry_bar", Unit::Count, |trade| Some(trade.entry_bar as f64))
            .with("entry_time", Unit::Time, move |trade| time(trade.entry_bar))
            .with_number("entry_price", Unit::Price, |trade| Some(trade.entry_price))
            .with_number("exit_bar", Unit::Count, |trade| Some(trade.exit_bar as f64))
            .with("exit_time", Unit::Time, move |trade| time(trade.exit_bar))
            .with_number("exit_price", Unit::Price, |trade| Some(trade.exit_price))
            .with_number("return", Unit::Fraction, |trade| trade.trade_return)
            .with("reason", Unit::Text, |trade| Value::Text(trade.reason.name().into()))
    }
}

impl Study<'_> {
    /// The trades and all the metrics of one point, on or off the grid.
    pub fn replay(&self, params: &[f64], options: &RunOptions) -> Result<Replay, Error> {
        let (costs, backtest) = self.backtest(params, options)?;
        Ok(Replay::new(params, &costs, backtest))
    }

    /// The natural logarithm of one point's equity at each close of the [range](Self::range).
    /// Equity starts at 1, and its logarithm is −∞ from a ruin on.
    pub fn log_equity(&self, params: &[f64], options: &RunOptions) -> Result<Vec<f64>, Error> {
        let (costs, backtest) = self.backtest(params, options)?;
        Ok(ladder_reference::money::curve(&self.market, &costs, &backtest.positions).log_equity)
    }

    /// For the best row's point, what [`Replay::open_loss_note`] tells.
    pub(crate) fn open_loss_note(
        &self,
        best: Option<&Row>,
        options: &RunOptions,
    ) -> Option<String> {
        let shown = self.ranked_metrics();
        let best =
            best.filter(|_| Needs::any(&shown, &[Needs::TradeReturns]) && self.slice.is_none())?;
        let note =
            self.replay(&best.params, &options.unwatched_on_cpu()).ok()?.open_loss_note(&shown)?;
        Some(format!("at the best point, {note}"))
    }

    fn backtest(&self, params: &[f64], options: &RunOptions) -> Result<(Costs, Backtest), Error> {
        self.check_point(params)?;
        let (backend, _) = choose(self.inputs(), Work::Replay, options)?;
        let mut graph = Graph::default();
        let point = self.strategy.bind(params, &mut graph)?;
        let backtest = backend.backtest(&self.market, &graph, &point, &|| false);
        let costed =
            backtest.and_then(|backtest| Ok((Costs::new(&self.market, &graph, &point)?, backtest)));
        Ok(costed.map_err(|error| self.strategy.grid().at_point(error, params))?)
    }
}

impl Replay {
    /// The return so far of the trade that is still open, if one is. `win_rate` and `profit_factor` leave it out.
    pub fn open_return(&self) -> Option<f64> {
        self.trades.last().filter(|trade| trade.reason == Reason::Open)?.trade_return
    }

    /// What to tell of that trade where it follows others and has lost 5% or more than any of them, and
    /// the `shown` metrics include one that leaves it out.
    pub fn open_loss_note(&self, shown: &[Metric]) -> Option<String> {
        let open = self
            .open_return()
            .filter(|&open| open < 0.0 && Needs::any(shown, &[Needs::TradeReturns]))?;
        let is_worst =
            self.trades.iter().all(|trade| trade.trade_return.is_none_or(|own| own >= open));
        (self.trades.len() > 1 && (is_worst || open <= -0.05)).then(|| format!(
            "the trade that is still open stands at {}, which win_rate and profit_factor leave out: --close-at-end counts it",
            Unit::Fraction.show(open)
        ))
    }

    fn new(params: &[f64], costs: &Costs, backtest: Backtest) -> Self {
        let trades = backtest.positions.iter().map(|position| {
            let account = Account::new(costs, position);
            Trade {
                side: position.side,
                entry_bar: position.entry_bar,
                entry_price: account.entry_price,
                exit_bar: position.exit_bar,
                exit_price: account.exit_price,
                trade_return: Some(account.trade_return() + 0.0).filter(|value| value.is_finite()),
                reason: position.reason,
            }
        });
        Self { params: params.to_vec(), metrics: backtest.metrics, trades: trades.collect() }
    }
}
