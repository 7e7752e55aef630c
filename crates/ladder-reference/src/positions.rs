//! From conditions to positions: decisions, fills, stops and exits by the clock.

use ladder_core::{Fill, Position, Reason, Side, ties};
use ladder_rules::{Amount, Market, Point, Session};

use crate::series::Series;

/// A side to enter, with the stops and size that were read at the decision.
#[derive(Clone, Copy)]
struct Entry {
    side: Side,
    stop_loss: Option<f64>,
    take_profit: Option<f64>,
    trail: Option<f64>,
    size: f64,
}

/// What a decision changes.
#[derive(Clone, Copy, Default)]
struct Order {
    exit: Option<Reason>,
    entry: Option<Entry>,
}

#[derive(Clone, Copy)]
struct Held {
    entry: Entry,
    bar: usize,
    price: f64,
    /// The best price so far: the highest for a long, and the lowest for a short.
    best: f64,
}

struct Trader<'a> {
    market: &'a Market<'a>,
    point: &'a Point,
    series: &'a [Series],
    held: Option<Held>,
    positions: Vec<Position>,
}

pub(crate) fn walk(market: &Market, point: &Point, series: &[Series]) -> Vec<Position> {
    let mut trader = Trader { market, point, series, held: None, positions: Vec::new() };
    let (close, fill_prices, stop_prices) =
        (market.bars.close(), market.fill_prices(), market.stop_prices());
    let mut waiting = Order::default();
    for bar in market.range.clone() {
        let session = market.sessions().map_or(Session::Open, |sessions| sessions[bar]);
        if market.fill == Fill::NextOpen {
            trader.fill(waiting, bar, fill_prices[bar], session != Session::Closed);
        }
        trader.check_stops(bar, stop_prices.map(|prices| prices[bar]));
        let at_close = match market.fill {
            Fill::NextOpen => Order::default(),
            Fill::NextClose => waiting,
            Fill::Close => trader.decide(bar),
        };
        trader.fill(at_close, bar, close[bar], session == Session::Open);
        if session == Session::Closing {
            trader.exit(bar, close[bar], Reason::Session, false);
        }
        if market.fill != Fill::Close {
            waiting = trader.decide(bar);
        }
    }
    let last = market.range.end - 1;
    trader.exit(
        last,
        close[last],
        if market.close_at_end { Reason::End } else { Reason::Open },
        false,
    );
    trader.positions
}

impl Trader<'_> {
    fn decide(&self, bar: usize) -> Order {
        let side = self.held.map(|held| held.entry.side);
        let fill_bar = bar + self.market.fill.delay_bars();
        let overdue = self
            .held
            .zip(self.point.max_bars)
            .is_some_and(|(held, max)| fill_bar - held.bar >= max);
        let wanted = self.wanted_side(bar, side.filter(|_| overdue));
        if wanted == side {
            return Order::default();
        }
        let reason =
            if self.wanted_side(bar, None) == side { Reason::Time } else { Reason::Signal };
        Order { exit: Some(reason), entry: wanted.and_then(|side| self.entry(side, bar)) }
    }

    /// The side to hold after `bar`. The clock acts as the exit condition of the `overdue` side.
    fn wanted_side(&self, bar: usize, overdue: Option<Side>) -> Option<Side> {
        let leaves = |side: Side| {
            let by_rule =
                self.point.side(side).exit.map_or(Some(0.0), |id| self.series[id].at(bar));
            by_rule.map(|holds| holds != 0.0 || overdue == Some(side))
        };
        // An entry is false before its side's exit condition has started.
        let enters = |side: Side| {
            let by_rule = self.point.side(side).enter.and_then(|id| self.series[id].at(bar));
            by_rule == Some(1.0) && leaves(side) == Some(false)
        };
        match (enters(Side::Long), enters(Side::Short)) {
            (true, false) => Some(Side::Long),
            (false, true) => Some(Side::Short),
            _ => self.held.map(|held| held.entry.side).filter(|&side| leaves(side) != Some(true)),
        }
    }

    /// None where a stop or the size is not yet defined, or is 0 or less.
    fn entry(&self, side: Side, bar: usize) -> Option<Entry> {
        let rules = self.point.side(side);
        let read = |amount: Amount| match amount {
            Amount::Fixed(value) => Some(value),
            Amount::Series(id) => self.series[id].at(bar),
        };
        let positive = |amount: Amount| read(amount).filter(|&value| value > 0.0);
        let if_set =
            |amount: Option<Amount>| amount.map_or(Some(None), |amount| positive(amount).map(Some));
        Some(Entry {
            side,
            stop_loss: if_set(rules.stop_loss)?,
            take_profit: if_set(rules.take_profit)?,
            trail: if_set(rules.trail)?,
            size: positive(rules.size)?,
        })
    }

    fn fill(&mut self, order: Order, bar: usize, price: f64, may_enter: bool) {
        if let Some(reason) = order.exit {
            self.exit(bar, price, reason, false);
        }
        if let Some(entry) = order.entry.filter(|_| may_enter) {
            self.held = Some(Held { entry, bar, price, best: price });
        }
    }

    fn check_stops(&mut self, bar: usize, [open, high, low]: [f64; 3]) {
        let Some(held) = &mut self.held else { return };
        // Multiplying by `d` mirrors a short into a long.
        let d = held.entry.side.sign();
        let (best, worst) = if held.entry.side == Side::Long { (high, low) } else { (low, high) };
        let level = |from: f64, fraction: f64| {
            Some(from * (1.0 + d * fraction)).filter(|level| level.is_finite())
        };
        let fixed = held
            .entry
            .stop_loss
            .and_then(|stop| Some((level(held.price, -stop)?, Reason::StopLoss)));
        let trailing =
            held.entry.trail.and_then(|trail| Some((level(held.best, -trail)?, Reason::Trail)));
        let stop = match (fixed, trailing) {
            (Some((fixed, _)), Some((trail, _))) if ties::less(d * fixed, d * trail) => trailing,
            _ => fixed.or(trailing),
        };
        let target = held.entry.take_profit.and_then(|target| level(held.price, target));
        let stop_at = |price: f64| stop.filter(|&(level, _)| !ties::less(d * level, d * price));
        let target_at = |price: f64| target.filter(|&level| !ties::less(d * price, d * level));

        if let Some((_, reason)) = stop_at(open) {
            self.exit(bar, open, reason, false);
        } else if target_at(open).is_some() {
            self.exit(bar, open, Reason::TakeProfit, false);
        } else if let Some((level, reason)) = stop_at(worst) {
            self.exit(bar, level, reason, target_at(best).is_some());
        } else if let Some(level) = target_at(best) {
            self.exit(bar, level, Reason::TakeProfit, false);
        } else if d * best > d * held.best {
            held.best = best;
        }
    }

    /// Ends the position, if one is held.
    fn exit(&mut self, exit_bar: usize, exit_price: f64, reason: Reason, ambiguous: bool) {
        if let Some(Held {
            entry: Entry { side, size, .. },
            bar: entry_bar,
            price: entry_price,
            ..
        }) = self.held.take()
        {
            self.positions.push(Position {
                side,
                entry_bar,
                entry_price,
                exit_bar,
                exit_price,
                size,
                reason,
                ambiguous,
            });
        }
    }
}
