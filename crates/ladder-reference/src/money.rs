//! From positions to equity, returns and metrics.
//!
//! Each trade is worked out for an equity of 1 before its entry, and the trades are then chained.
//! A bar's return is so a ratio within one trade, and stays right when the chain underflows.

use ladder_core::{Fill, Formula, Metric, Metrics, Position, Reason, Side, ties, trade_pnl_pp};
use ladder_rules::Market;

use crate::costs::Costs;

/// One position's money, for an equity of 1 before its entry.
#[derive(Clone, Copy, Debug)]
pub struct Account {
    /// The entry price, after slippage.
    pub entry_price: f64,
    /// The exit price, after slippage. A position that is still open has the last close.
    pub exit_price: f64,
    d: f64,
    entry_fee: f64,
    exit_fee: f64,
    units: f64,
    cash: f64,
    /// What holding one unit has cost in all.
    carried: f64,
}

impl Account {
    /// The account of `position`.
    pub fn new(costs: &Costs, position: &Position) -> Self {
        let (d, [entry, exit]) = (position.side.sign(), costs.of_fills(position));
        let (fee, exit_fee) = (entry.fee, exit.fee);
        let entry_price = position.entry_price * (1.0 + d * entry.slippage);
        let exit_price = position.exit_price * (1.0 - d * exit.slippage);
        let units = position.size / (entry_price * (1.0 + fee));
        // 1 − (d + fee) · units · entry_price, in a form that is exactly 0 for a long of size 1.
        let spent = if position.side == Side::Long { 1.0 } else { (fee - 1.0) / (fee + 1.0) };
        Self {
            entry_price,
            exit_price,
            d,
            entry_fee: fee,
            exit_fee,
            units,
            cash: 1.0 - position.size * spent,
            carried: costs.carry(position).iter().fold(0.0, |sum, charge| sum + charge),
        }
    }

    /// Equity after the exit, less 1. It is exactly 0 where the move only pays for the fees.
    pub fn trade_return(&self) -> f64 {
        self.gain(self.entry_basis(), self.exit_basis(), self.carried)
    }

    /// The price at which the trade has just earned its entry fee.
    fn entry_basis(&self) -> f64 {
        self.entry_price * (1.0 + self.d * self.entry_fee)
    }

    /// The price at which the position is worth what its exit leaves after the fee.
    fn exit_basis(&self) -> f64 {
        self.exit_price * (1.0 - self.d * self.exit_fee)
    }

    /// `carried` is what holding one unit has cost by then.
    fn equity_at(&self, price: f64, carried: f64) -> f64 {
        ties::difference(self.cash - self.units * carried, -self.d * self.units * price)
    }

    fn gain(&self, from_price: f64, to_price: f64, carried: f64) -> f64 {
        self.units * (self.d * ties::difference(to_price, from_price) - carried)
    }
}

/// What happened to equity over the range.
#[derive(Clone, Debug, Default)]
pub struct Curve {
    /// The return of each bar.
    pub returns: Vec<f64>,
    /// The logarithm of equity at each bar's close. It is −∞ from the ruin on.
    pub log_equity: Vec<f64>,
}

impl Curve {
    /// Goes on with the run `next`, from the equity that this one ends on. Ruin is for good.
    pub fn append(&mut self, next: &Curve) {
        let level = self.log_equity.last().copied().unwrap_or(0.0);
        let is_ruined = level == f64::NEG_INFINITY;
        self.returns.extend(next.returns.iter().map(|&own| if is_ruined { 0.0 } else { own }));
        self.log_equity.extend(next.log_equity.iter().map(|own| level + own));
    }
}

/// Equity at each close, and each bar's return.
pub fn curve(market: &Market, costs: &Costs, positions: &[Position]) -> Curve {
    let (close, start, bars) = (market.bars.close(), market.range.start, market.range.len());
    let mut curve = Curve { returns: vec![0.0; bars], log_equity: vec![0.0; bars] };
    let (mut log_equity, mut flat_from, stop_prices) = (0.0, 0, market.stop_prices());
    for position in positions {
        curve.log_equity[flat_from..position.entry_bar - start].fill(log_equity);
        let account = Account::new(costs, position);
        let (mut last_price, mut last_equity) = (account.entry_basis(), 1.0);
        let (mut charges, mut carried) = (costs.carry(position).iter(), 0.0);
        for (bar, &close) in
            (position.entry_bar..).zip(&close[position.entry_bar..=position.exit_bar])
        {
            let price = if bar == position.exit_bar { account.exit_basis() } else { close };
            let worst = worst_price((market.fill, stop_prices), position, bar);
            let is_ruined_in_bar =
                worst.is_some_and(|worst| account.equity_at(worst, carried) <= 0.0);
            let charge = charges.next().copied().unwrap_or(0.0);
            carried += charge;
            let (at, equity) = (bar - start, account.equity_at(price, carried));
            if equity <= 0.0 || is_ruined_in_bar {
                curve.returns[at] = -1.0;
                curve.log_equity[at..].fill(f64::NEG_INFINITY);
                return curve;
            }
            // A bar can end one trade and start another.
            let (earlier, own) =
                (curve.returns[at], account.gain(last_price, price, charge) / last_equity);
            curve.returns[at] = earlier + own + earlier * own;
            curve.log_equity[at] = log_equity + equity.ln();
            (last_price, last_equity) = (price, equity);
        }
        log_equity += last_equity.ln();
        flat_from = position.exit_bar - start;
    }
    curve.log_equity[flat_from..].fill(log_equity);
    curve
}

/// The low of `bar` for a long and its high for a short, if the position lived through that. A stop comes
/// before the worst price, and a target within the bar is taken to come after it.
fn worst_price(
    (fill, [open, high, low]): (Fill, [&[f64]; 3]),
    position: &Position,
    bar: usize,
) -> Option<f64> {
    let at_open = fill == Fill::NextOpen;
    let has_left = bar == position.exit_bar
        && match position.reason {
            Reason::StopLoss | Reason::Trail => true,
            Reason::TakeProfit if bar == position.entry_bar => {
                position.exit_price == position.entry_price
            }
            Reason::TakeProfit => position.exit_price == open[bar],
            Reason::Signal | Reason::Time => at_open,
            _ => false,
        };
    let has_entered = at_open || bar > position.entry_bar;
    (has_entered && !has_left)
        .then(|| if position.side == Side::Long { low[bar] } else { high[bar] })
}

/// Every metric of these positions.
pub fn metrics(market: &Market, costs: &Costs, positions: &[Position]) -> Metrics {
    let costed = positions.iter().map(|position| (costs, position));
    metrics_of(&curve(market, costs, positions), market.bars_per_year, costed)
}

/// Every metric of a curve, and of the positions that made it. Each comes with its costs.
pub fn metrics_of<'a>(
    Curve { returns, log_equity }: &Curve,
    year: f64,
    costed: impl Iterator<Item = (&'a Costs, &'a Position)> + Clone,
) -> Metrics {
    let (bars, positions) = (returns.len() as f64, costed.clone().map(|(_, position)| position));
    let closed = costed.filter(|(_, position)| position.reason != Reason::Open);
    let accounts = closed.map(|(costs, position)| (position.side, Account::new(costs, position)));
    let trade_returns = accounts.clone().map(|(_, account)| account.trade_return());
    let trades = accounts.clone().count() as f64;
    let pnl_pp = |(side, a): (Side, Account)| {
        trade_pnl_pp(side, a.entry_price, a.exit_price, a.entry_fee.midpoint(a.exit_fee))
    };
    let held_bars = |p: &Position| p.exit_bar - p.entry_bar + usize::from(p.reason == Reason::Open);

    let final_log = log_equity[log_equity.len() - 1];
    let cagr = if bars > 1.0 { (final_log * year / (bars - 1.0)).exp_m1() } else { f64::NAN };
    let mean = returns.iter().sum::<f64>() / bars;
    // Returns that are all one, but for rounding, have no spread.
    let steady = returns.iter().all(|r| ties::equal(1.0 + r, 1.0 + returns[0]));
    let variance = if steady {
        0.0
    } else {
        returns.iter().map(|r| (r - mean).powi(2)).sum::<f64>() / (bars - 1.0)
    };
    let downside = returns.iter().map(|r| r.min(0.0).powi(2)).sum::<f64>() / bars;
    let max_drawdown = max_drawdown(log_equity);
    // Only a gain over no loss is +∞. What overflows has no value, and nor has a figure divided by that.
    let ratio = |a: f64, b: f64| {
        if b == 0.0 || b.is_finite() && (a / b).is_finite() { a / b } else { f64::NAN }
    };

    Metrics::new(positions.clone().next().is_some(), Metric::ALL, |metric| {
        match Formula::of(metric) {
            Formula::Trades => trades,
            Formula::PnlPp => accounts.clone().map(pnl_pp).sum(),
            Formula::TotalReturn => final_log.exp_m1(),
            Formula::Cagr => cagr,
            Formula::Sharpe => ratio(mean, variance.sqrt()) * year.sqrt(),
            Formula::Sortino => ratio(mean, downside.sqrt()) * year.sqrt(),
            Formula::MaxDrawdown => max_drawdown,
            Formula::Calmar => ratio(cagr, max_drawdown),
            Formula::WinRate => trade_returns.clone().filter(|&r| r > 0.0).count() as f64 / trades,
            Formula::ProfitFactor => {
                let sum =
                    |sign: f64| trade_returns.clone().map(|r| (sign * r).max(0.0)).sum::<f64>();
                ratio(sum(1.0), sum(-1.0))
            }
            Formula::Exposure => positions.clone().map(held_bars).sum::<usize>() as f64 / bars,
            Formula::Ambiguous => {
                positions.clone().filter(|position| position.ambiguous).count() as f64
            }
            Formula::Ruined => (final_log == f64::NEG_INFINITY).into(),
        }
    })
}

fn max_drawdown(log_equity: &[f64]) -> f64 {
    let (mut peak, mut deepest) = (0.0, 0.0);
    for &level in log_equity {
        if level.is_nan() || level == f64::INFINITY {
            return f64::NAN;
        }
        peak = level.max(peak);
        deepest = (level - peak).min(deepest);
    }
    ties::difference(1.0, deepest.exp())
}
