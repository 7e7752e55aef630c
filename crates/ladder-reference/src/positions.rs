//! From conditions to positions: decisions, fills, stops and exits by the clock.

use ladder_core::{Fill, Position, Reason, Side, ties};
use ladder_rules::{
    Amount, Entry, Held as Fact, HeldRule, Market, Node, Orders, Point, RuleError, Session,
};

use crate::series::{Series, read};
use crate::stops::{Bar, Levels};

const SIDES: [Side; 2] = [Side::Long, Side::Short];

/// A side to enter, with what was read at the decision.
#[derive(Clone, Copy)]
struct Plan {
    side: Side,
    decided_at: usize,
    /// That of a limit or stop order.
    price: Option<f64>,
    stop_loss: Option<f64>,
    take_profit: Option<f64>,
    trail: Option<f64>,
    size: f64,
}

/// What a decision changes.
#[derive(Clone, Copy, Default)]
struct Order {
    exit: Option<Reason>,
    /// For the long and the short. Only limit and stop orders can be both.
    entries: [Option<Plan>; 2],
}

/// Its prices are multiplied by its side's sign, as a [`Bar`]'s are.
#[derive(Clone, Copy)]
struct Held {
    plan: Plan,
    bar: usize,
    price: f64,
    best: f64,
    stop_price: Option<f64>,
    target_price: Option<f64>,
    ambiguous: bool,
}

struct Trader<'a> {
    market: &'a Market<'a>,
    /// The open, high, low and close that stops see.
    prices: [&'a [f64]; 4],
    point: &'a Point,
    orders: &'a Orders,
    series: &'a [Series],
    held: Option<Held>,
    positions: Vec<Position>,
}

pub(crate) fn walk(
    market: &Market,
    point: &Point,
    series: &[Series],
) -> Result<Vec<Position>, RuleError> {
    let (close, [open, high, low], none) =
        (market.bars.close(), market.stop_prices(), Orders::default());
    let (prices, orders) = ([open, high, low, close], point.orders.as_deref().unwrap_or(&none));
    let mut trader =
        Trader { market, prices, point, orders, series, held: None, positions: Vec::new() };
    let (mut waiting, fill_prices) = (Order::default(), market.fill_prices());
    for bar in market.range.clone() {
        let session = market.sessions().map_or(Session::Open, |sessions| sessions[bar]);
        if market.fill == Fill::NextOpen {
            trader.fill(waiting, bar, fill_prices[bar], session != Session::Closed);
            if trader.held.is_some_and(|held| held.bar == bar) {
                trader.read_levels(bar - 1)?;
            }
        }
        trader.check_stops(bar);
        let at_close = match market.fill {
            Fill::NextOpen => Order::default(),
            Fill::NextClose => waiting,
            Fill::Close => trader.decide(bar)?,
        };
        trader.fill(at_close, bar, close[bar], session == Session::Open);
        if session == Session::Closing {
            trader.exit(bar, close[bar], Reason::Session, false);
        }
        trader.read_levels(bar)?;
        if market.fill != Fill::Close {
            waiting = trader.decide(bar)?;
        }
    }
    let last = market.range.end - 1;
    trader.exit(
        last,
        close[last],
        if market.close_at_end { Reason::End } else { Reason::Open },
        false,
    );
    Ok(trader.positions)
}

impl Trader<'_> {
    fn decide(&self, bar: usize) -> Result<Order, RuleError> {
        let side = self.held.map(|held| held.plan.side);
        let fill_bar = bar + self.market.fill.delay_bars();
        let overdue = self
            .held
            .zip(self.point.max_bars)
            .is_some_and(|(held, max)| fill_bar - held.bar >= max);
        let exits = [self.exits(Side::Long, bar)?, self.exits(Side::Short, bar)?];
        // The clock acts as the exit condition of the side that is held.
        let with_clock = SIDES.map(|own| exits[own as usize] || (overdue && side == Some(own)));
        let wanted = self.wanted(bar, with_clock);
        if side.is_some_and(|side| wanted[side as usize]) {
            return Ok(Order::default());
        }
        let by_rules = side.is_some_and(|side| !self.wanted(bar, exits)[side as usize]);
        let last_exit = if side.is_some() {
            Some(fill_bar)
        } else {
            self.positions.last().map(|last| last.exit_bar)
        };
        let is_cooling = last_exit.is_some_and(|exit| fill_bar - exit < self.orders.cooldown);
        let entries =
            SIDES.map(|side| self.plan(side, bar).filter(|_| wanted[side as usize] && !is_cooling));
        Ok(Order { exit: Some(if by_rules { Reason::Signal } else { Reason::Time }), entries })
    }

    /// Whether the exit condition of `side` holds. One that reads the position is false unless that side is held.
    fn exits(&self, side: Side, bar: usize) -> Result<bool, RuleError> {
        let held = self.held.filter(|held| held.plan.side == side);
        Ok(match held.zip(self.point.orders_of(side).exit.as_ref()) {
            Some((held, rule)) => self.value(rule, &held, bar)? == 1.0,
            None => {
                self.point.side(side).exit.is_some_and(|id| self.series[id].at(bar) == Some(1.0))
            }
        })
    }

    /// Whether to hold a long, and a short, after `bar`.
    fn wanted(&self, bar: usize, exits: [bool; 2]) -> [bool; 2] {
        let held = self.held.map(|held| held.plan.side);
        // An entry is false before its side's exit condition has started.
        let enters = SIDES.map(|side| {
            self.point.side(side).enter.is_some_and(|id| self.series[id].at(bar) == Some(1.0))
                && self.point.exit_series(side).all(|id| self.series[id].at(bar).is_some())
                && !exits[side as usize]
                && !(self.orders.no_reverse && held.is_some_and(|held| held != side))
        });
        match enters {
            [true, false] | [false, true] => enters,
            [true, true] if held.is_none() && self.orders.entry != Entry::Market => enters,
            _ => SIDES.map(|side| held == Some(side) && !exits[side as usize]),
        }
    }

    /// None where a stop, the size or the order's price is not yet defined, or is 0 or less, and where a stop
    /// price, a target price or a cost is not yet defined.
    fn plan(&self, side: Side, bar: usize) -> Option<Plan> {
        let rules = self.point.side(side);
        let positive = |amount: Amount| read(self.series, amount, bar).filter(|&value| value > 0.0);
        let if_set =
            |amount: Option<Amount>| amount.map_or(Some(None), |amount| positive(amount).map(Some));
        self.point.awaited(side).try_for_each(|id| self.series[id].at(bar).map(drop))?;
        Some(Plan {
            side,
            decided_at: bar,
            price: if_set(self.point.orders_of(side).entry_price.map(Amount::Series))?,
            stop_loss: if_set(rules.stop_loss)?,
            take_profit: if_set(rules.take_profit)?,
            trail: if_set(rules.trail)?,
            size: positive(rules.size)?,
        })
    }

    /// `price` is that of the moment of the fill.
    fn fill(&mut self, order: Order, bar: usize, price: f64, may_enter: bool) {
        if let Some(reason) = order.exit {
            self.exit(bar, price, reason, false);
        }
        let fills = order.entries.map(|plan| {
            let plan = plan.filter(|_| may_enter)?;
            let (d, seen) = (plan.side.sign(), self.bar(plan.side, bar));
            let own = plan
                .price
                .map_or(Some(d * price), |level| seen.fill(self.orders.entry, d * level))?;
            Some((plan, own, (d * own - price).abs()))
        });
        let (filled, ambiguous) = match fills {
            // Of two orders that the bar reaches, the one nearer to the open fills.
            [Some(long), Some(short)] => {
                let is_short_nearer = ties::less(price + short.2, price + long.2);
                (Some(if is_short_nearer { short } else { long }), long.2 > 0.0 && short.2 > 0.0)
            }
            [long, short] => (long.or(short), false),
        };
        if let Some((plan, price, _)) = filled {
            self.held = Some(Held {
                plan,
                bar,
                price,
                best: price,
                stop_price: None,
                target_price: None,
                ambiguous,
            });
        }
    }

    fn bar(&self, side: Side, bar: usize) -> Bar {
        Bar::new(side, self.prices.map(|prices| prices[bar]))
    }

    /// Reads the stop price and the target price, with the bars as at the close of `bar`.
    fn read_levels(&mut self, bar: usize) -> Result<(), RuleError> {
        let Some(mut held) = self.held else { return Ok(()) };
        let (side, before) = (held.plan.side, held);
        let level = |rule: &Option<HeldRule>| -> Result<_, RuleError> {
            let price = rule.as_ref().map(|rule| self.value(rule, &before, bar)).transpose()?;
            Ok(price.filter(|&price| price > 0.0).map(|price| side.sign() * price))
        };
        let kept = held.stop_price.filter(|_| self.orders.ratchet);
        held.stop_price =
            level(&self.point.orders_of(side).stop_price)?.into_iter().chain(kept).reduce(f64::max);
        held.target_price = level(&self.point.orders_of(side).target_price)?;
        self.held = Some(held);
        Ok(())
    }

    /// The value of `rule`, with the bars as at the close of `bar`. That may be the close before the fill.
    fn value(&self, rule: &HeldRule, held: &Held, bar: usize) -> Result<f64, RuleError> {
        let (d, mut values) = (held.plan.side.sign(), Vec::with_capacity(rule.formula.steps.len()));
        for &step in &rule.formula.steps {
            let value = match step {
                Node::Param(at) => {
                    let bar = if rule.formula.inputs[at].is_at_entry {
                        held.plan.decided_at
                    } else {
                        bar
                    };
                    read(self.series, rule.inputs[at], bar).expect("the entry waited for it")
                }
                Node::Held(Fact::EntryPrice) => d * held.price,
                Node::Held(Fact::BestPrice) => d * held.best,
                Node::Held(Fact::BarsHeld | Fact::Gain) if bar < held.bar => 0.0,
                Node::Held(Fact::BarsHeld) => (bar - held.bar) as f64,
                Node::Held(Fact::Gain) => {
                    ties::difference(d * self.market.bars.close()[bar], held.price)
                        / (d * held.price)
                }
                step => {
                    step.bar_by_bar(|at| values[at]).expect("a formula looks at no earlier bar")
                }
            };
            if !value.is_finite() {
                return Err(rule.formula.overflow(bar));
            }
            values.push(value);
        }
        Ok(values[values.len() - 1])
    }

    fn check_stops(&mut self, bar: usize) {
        let Some(held) = self.held else { return };
        let (plan, mut seen) = (held.plan, self.bar(held.plan.side, bar));
        let is_inside = plan.price.is_some() && held.bar == bar && held.price != seen.open;
        let inside = is_inside.then_some(self.orders.entry);
        if let Some(kind) = inside {
            seen = seen.after(kind, held.price);
        }
        let d = plan.side.sign();
        let level = |from: f64, fraction: f64| {
            Some(from * (1.0 + d * fraction)).filter(|level| level.is_finite())
        };
        let stop_loss = plan.stop_loss.and_then(|stop| level(held.price, -stop));
        let fixed = stop_loss.into_iter().chain(held.stop_price).reduce(f64::max);
        let trailing = plan.trail.and_then(|trail| level(held.best, -trail));
        let stop =
            match trailing.filter(|&trail| fixed.is_none_or(|fixed| ties::less(fixed, trail))) {
                Some(trail) => Some((trail, Reason::Trail)),
                None => fixed.map(|fixed| (fixed, Reason::StopLoss)),
            };
        let take_profit = plan.take_profit.and_then(|target| level(held.price, target));
        let target = take_profit.into_iter().chain(held.target_price).reduce(f64::min);
        match (Levels { stop, target }).exit(seen, inside) {
            Some((price, reason, ambiguous)) => self.exit(bar, d * price, reason, ambiguous),
            None => self.held = Some(Held { best: held.best.max(seen.best), ..held }),
        }
    }

    /// Ends the position, if one is held.
    fn exit(&mut self, exit_bar: usize, exit_price: f64, reason: Reason, ambiguous: bool) {
        if let Some(held) = self.held.take() {
            let Plan { side, size, .. } = held.plan;
            self.positions.push(Position {
                side,
                entry_bar: held.bar,
                entry_price: side.sign() * held.price,
                exit_bar,
                exit_price,
                size,
                reason,
                ambiguous: ambiguous || held.ambiguous,
            });
        }
    }
}
