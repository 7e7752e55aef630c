//! One point, trade by trade.

use ladder_core::{Bars, Metric, Metrics, Needs, Position, Reason, Side, Unit, Value};
use ladder_reference::money::{self, Account};
use ladder_reference::portfolio::ledger::Deal;
use ladder_rules::Market;

use crate::backend::choice::choose;
use crate::backend::{Reading, Work};
use crate::history::{History, Kind};
use crate::{Columns, Error, Row, RunOptions, Study};

/// All that one point did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Replay {
    /// The parameters' values, in their order.
    pub params: Vec<f64>,
    /// Every metric.
    pub metrics: Metrics,
    /// Every trade, by its entry. Some may still be [open](Reason::Open).
    pub trades: Vec<Trade>,
    /// What each symbol of a portfolio did.
    pub symbols: Vec<Contribution>,
    leverage_note: Option<String>,
}

/// What one symbol of a portfolio did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contribution {
    /// Its name.
    pub symbol: String,
    /// Its closed trades.
    pub trades: u64,
    /// What all its trades made, as a fraction of the first equity. These add up to the total return.
    pub profit: f64,
    /// That over the sum of all the symbols', unless that is 0.
    pub share: Option<f64>,
}

impl Contribution {
    /// The columns of a list of them.
    pub fn columns<'a>() -> Columns<'a, Self> {
        Columns::<Self>::default()
            .with("symbol", Unit::Text, |own| Value::Text(own.symbol.clone().into()))
            .with_number("trades", Unit::Count, |own| Some(own.trades as f64))
            .with_number("profit", Unit::Fraction, |own| finite(own.profit))
            .with_number("share", Unit::Fraction, |own| own.share)
    }
}

fn finite(value: f64) -> Option<f64> {
    Some(value + 0.0).filter(|value| value.is_finite())
}

/// One trade. Bars count from 0 over all the bars, whatever the range. A portfolio has its calendar's.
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
    /// The worst price that it lived through, as a move in its favour from its entry before slippage. It is 0 or less.
    pub mae: f64,
    /// The best, likewise. It is 0 or more.
    pub mfe: f64,
    /// In a portfolio, its place among the study's [symbols](Study::symbols).
    pub symbol: Option<usize>,
    /// The share of equity that its entry took.
    pub size: f64,
}

impl Trade {
    fn new(
        market: &Market,
        position: &Position,
        [entry_price, exit_price]: [f64; 2],
        trade_return: f64,
    ) -> Self {
        let (&Position { side, entry_bar, exit_bar, reason, size, .. }, [mae, mfe]) =
            (position, money::excursions(market, position));
        Self {
            side,
            entry_bar,
            entry_price,
            exit_bar,
            exit_price,
            trade_return: finite(trade_return),
            reason,
            mae,
            mfe,
            symbol: None,
            size,
        }
    }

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
            .with_number("mae", Unit::Fraction, |trade| finite(trade.mae))
            .with_number("mfe", Unit::Fraction, |trade| finite(trade.mfe))
    }
}

impl Study<'_> {
    /// The trades and all the metrics of one point, on or off the grid.
    pub fn replay(&self, params: &[f64], options: &RunOptions) -> Result<Replay, Error> {
        let replay = self.with_history(params, options, |history| Replay::new(params, history))?;
        Ok(Replay { metrics: self.strategy.objective().scored(params, replay.metrics), ..replay })
    }

    /// The columns of its trades: those of [`Trade::columns`], and in a portfolio the symbol and the size.
    pub fn trade_columns(&self) -> Columns<'_, Trade> {
        let (columns, symbols) = (Trade::columns(self.bars()), self.symbols());
        let name = move |trade: &Trade| {
            trade.symbol.map_or(Value::Null, |at| Value::Text(symbols[at].name.clone().into()))
        };
        match symbols {
            [] => columns,
            _ => columns.with("symbol", Unit::Text, name).with_number(
                "size",
                Unit::Fraction,
                |trade| finite(trade.size),
            ),
        }
    }

    /// The natural logarithm of one point's equity at each close of the [range](Self::range).
    /// Equity starts at 1, and its logarithm is −∞ from a ruin on.
    pub fn log_equity(&self, params: &[f64], options: &RunOptions) -> Result<Vec<f64>, Error> {
        self.with_history(params, options, |history| history.books(None).curve.log_equity)
    }

    /// The [notes](Replay::notes) of the best row's point.
    pub(crate) fn notes_of_best(&self, best: Option<&Row>, options: &RunOptions) -> Vec<String> {
        let shown = self.ranked_metrics();
        let may_have_any =
            Needs::any(&shown, &[Needs::TradeReturns]) || self.settings().is_portfolio();
        let best = best.filter(|_| may_have_any && self.slice.is_none());
        let replay =
            best.and_then(|best| self.replay(&best.params, &options.unwatched_on_cpu()).ok());
        let notes = replay.into_iter().flat_map(|replay| replay.notes(&shown));
        notes.map(|note| format!("at the best point, {note}")).collect()
    }

    pub(crate) fn with_history<T>(
        &self,
        params: &[f64],
        options: &RunOptions,
        then: impl FnOnce(&History) -> T,
    ) -> Result<T, Error> {
        self.check_point(params)?;
        let (backend, _) = choose(self.inputs(), Work::Replay, options)?;
        Ok(then(&backend.history(
            &self.market,
            Reading { values: params, is_late: false },
            &|| false,
        )?))
    }
}

impl Replay {
    /// The return so far of the trade that is still open, or the sum of a portfolio's. `win_rate` and `profit_factor` leave
    /// those out.
    pub fn open_return(&self) -> Option<f64> {
        self.trades
            .iter()
            .filter(|trade| trade.reason == Reason::Open)
            .filter_map(|trade| trade.trade_return)
            .reduce(|a, b| a + b)
    }

    /// What a user who is `shown` these metrics should hear of it.
    pub fn notes(&self, shown: &[Metric]) -> Vec<String> {
        self.open_loss_note(shown).into_iter().chain(self.leverage_note.clone()).collect()
    }

    /// What to tell of the open trade where it follows others and has lost 5% or more than any of them, and
    /// the `shown` metrics include one that leaves it out.
    fn open_loss_note(&self, shown: &[Metric]) -> Option<String> {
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

    /// A pool has its metrics alone.
    fn new(params: &[f64], history: &History) -> Self {
        let mut replay = Self {
            params: params.to_vec(),
            metrics: history.metrics,
            trades: Vec::new(),
            symbols: Vec::new(),
            leverage_note: None,
        };
        match &history.kind {
            Kind::One(market, costs, positions) => {
                replay.trades.extend(positions.iter().map(|position| {
                    let account = Account::new(costs, position);
                    Trade::new(
                        market,
                        position,
                        [account.entry_price, account.exit_price],
                        account.trade_return(),
                    )
                }))
            }
            Kind::Portfolio(dealt) => {
                let (listings, deals) =
                    (&dealt.portfolio.listings, dealt.books(None, true).1.deals);
                replay.leverage_note = dealt.leverage_note(&deals);
                replay.symbols.extend(listings.iter().map(|own| Contribution {
                    symbol: own.name.into(),
                    trades: 0,
                    profit: 0.0,
                    share: None,
                }));
                for &Deal {
                    symbol,
                    ref position,
                    times: [entry_bar, exit_bar],
                    prices,
                    profit,
                    trade_return,
                } in &deals
                {
                    let (trade, own) = (
                        Trade::new(&listings[symbol].market, position, prices, trade_return),
                        &mut replay.symbols[symbol],
                    );
                    replay.trades.push(Trade {
                        entry_bar,
                        exit_bar,
                        symbol: Some(symbol),
                        ..trade
                    });
                    (own.trades, own.profit) = (
                        own.trades + u64::from(position.reason != Reason::Open),
                        own.profit + profit,
                    );
                }
                let total: f64 = replay.symbols.iter().map(|own| own.profit).sum();
                replay.symbols.iter_mut().for_each(|own| own.share = finite(own.profit / total));
            }
            Kind::Pool(..) => {}
        }
        replay
    }
}
