//! From positions to equity and returns.
//!
//! Each trade is worked out for an equity of 1 before its entry, and the trades are then chained.
//! A bar's return is so a ratio within one trade, and stays right when the chain underflows.

use ladder_core::{Fill, Metric, Metrics, Position, Reason, Side, ties, trade_pnl_pp};
use ladder_rules::Market;

use crate::books::{Books, Curve, Tally};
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

/// Equity at each close, and each bar's return.
pub fn curve(market: &Market, costs: &Costs, positions: &[Position]) -> Curve {
    let (close, start, bars) = (market.bars.close(), market.range.start, market.range.len());
    let mut curve =
        Curve { returns: vec![0.0; bars], log_equity: vec![0.0; bars], ..Curve::default() };
    let (mut log_equity, mut flat_from, stop_prices) = (0.0, 0, market.stop_prices());
    for position in positions {
        curve.log_equity[flat_from..position.entry_bar - start].fill(log_equity);
        let account = Account::new(costs, position);
        let (mut last_price, mut last_equity) = (account.entry_basis(), 1.0);
        // Its equity of 1 over that at the last close.
        let mut scale = 1.0 + curve.returns[position.entry_bar - start];
        curve.traded += scale * account.units * position.entry_price;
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
            if bar == position.exit_bar && position.reason != Reason::Open {
                curve.traded += scale * account.units * position.exit_price;
            }
            // A bar can end one trade and start another.
            let (earlier, own) =
                (curve.returns[at], account.gain(last_price, price, charge) / last_equity);
            curve.returns[at] = earlier + own + earlier * own;
            curve.log_equity[at] = log_equity + equity.ln();
            (last_price, last_equity, scale) = (price, equity, 1.0 / equity);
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

/// The worst and the best price that `position` lived through, as moves from its entry in its favour.
pub fn excursions(market: &Market, position: &Position) -> [f64; 2] {
    let &Position { side, entry_bar, entry_price, exit_bar, exit_price, reason, .. } = position;
    let (prices @ [open, high, low], d) = (market.stop_prices(), side.sign());
    let lived = (entry_bar..=exit_bar).flat_map(|bar| {
        let worst = worst_price((market.fill, prices), position, bar);
        let best = match bar {
            _ if bar == exit_bar && reason == Reason::TakeProfit => exit_price,
            // A limit order may have filled after the high.
            _ if bar == entry_bar && d * entry_price < d * open[bar] => market.bars.close()[bar],
            _ if side == Side::Long => high[bar],
            _ => low[bar],
        };
        [worst, worst.map(|_| best), (bar > entry_bar).then_some(open[bar])]
    });
    let moves = lived
        .flatten()
        .chain([exit_price])
        .map(|price| d * ties::difference(price, entry_price) / entry_price);
    moves.fold([0.0; 2], |[worst, best], own| [own.min(worst) + 0.0, own.max(best) + 0.0])
}

/// The sums over these positions.
pub fn tally(costs: &Costs, positions: &[Position]) -> Tally {
    let mut tally = Tally::default();
    for position in positions {
        let (account, bars) =
            (Account::new(costs, position), position.exit_bar - position.entry_bar);
        let closes = (bars + usize::from(position.reason == Reason::Open)) as f64;
        tally.add_entry(account.entry_fee, position.ambiguous);
        (tally.held, tally.exposed) = (tally.held + closes, tally.exposed + closes);
        if position.reason != Reason::Open {
            let fee = account.entry_fee.midpoint(account.exit_fee);
            tally.add_exit(
                trade_pnl_pp(position.side, account.entry_price, account.exit_price, fee),
                account.trade_return(),
                bars,
            );
        }
    }
    tally
}

/// The curve and the sums of these positions.
pub fn books(market: &Market, costs: &Costs, positions: &[Position]) -> Books {
    Books { curve: curve(market, costs, positions), tally: tally(costs, positions) }
}

/// The total return of a long from the range's first close to its last.
pub fn hold_return(market: &Market) -> f64 {
    let close = &market.bars.close()[market.range.clone()];
    close[close.len() - 1] / close[0] - 1.0
}

/// Every metric of these positions.
pub fn metrics(market: &Market, costs: &Costs, positions: &[Position]) -> Metrics {
    books(market, costs, positions).metrics(Metric::ALL, market.bars_per_year, hold_return(market))
}
