//! From conditions to positions: decisions, fills, stops and exits by the clock.

use std::cell::RefCell;
use std::sync::LazyLock;

use ladder_core::{Fill, Position, Reason, Side, ties};
use ladder_rules::{
    Amount, Entry, Held as Fact, HeldRule, Market, Node, Orders, Point, RuleError, Session,
};

use crate::series::Values;
use crate::stops::{Bar, Levels};

const SIDES: [Side; 2] = [Side::Long, Side::Short];

/// A side to enter, with what was read at the decision.
#[derive(Clone, Copy)]
pub struct Plan {
    /// The side.
    pub side: Side,
    decided_at: usize,
    /// That of a limit or stop order.
    pub price: Option<f64>,
    stop_loss: Option<f64>,
    take_profit: Option<f64>,
    trail: Option<f64>,
    size: f64,
}

/// What a decision changes.
#[derive(Clone, Copy, Default)]
pub struct Order {
    /// Why a position ends, if one is held.
    pub exit: Option<Reason>,
    /// For the long and the short. Only limit and stop orders can be both.
    pub entries: [Option<Plan>; 2],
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

impl Held {
    fn levels(&self) -> Levels {
        let Plan { side, stop_loss, take_profit, trail, .. } = self.plan;
        Levels::new(
            side,
            [self.price, self.best],
            [stop_loss, take_profit, trail],
            [self.stop_price, self.target_price],
        )
    }
}

/// Those of a side's stop and target.
fn prices(levels: Option<(Side, Levels)>) -> [Option<f64>; 2] {
    let Some((side, Levels { stop, target })) = levels else { return [None; 2] };
    [stop.map(|(level, _)| level), target]
        .map(|level| Some(side.sign() * level?).filter(|&price| price > 0.0))
}

/// What stands after a close.
#[derive(Clone, Copy, Default)]
pub struct State {
    /// The side that is held.
    pub side: Option<Side>,
    /// The prices of its stop and its target through the next bar.
    pub levels: [Option<f64>; 2],
    /// What the next bar will try to fill.
    pub waiting: Order,
}

/// One symbol's trading. Each bar goes through [`reach`](Self::reach), [`decide`](Self::decide) and
/// [`place`](Self::place), and a portfolio may take entries out between the last two.
pub struct Trader<'a, V: ?Sized> {
    market: &'a Market<'a>,
    /// The open, high, low and close that stops see.
    prices: [&'a [f64]; 4],
    fill_prices: &'a [f64],
    point: &'a Point,
    orders: &'a Orders,
    series: &'a V,
    held: Option<Held>,
    waiting: Order,
    last_exit: Option<usize>,
    /// The side and the levels that the last bar met.
    met: Option<(Side, Levels)>,
    /// Those that have ended.
    pub positions: Vec<Position>,
    steps: RefCell<Vec<f64>>,
}

/// Trades the market's range, and shows `each` the trader at each decision.
pub fn walk<'a, V: Values + ?Sized>(
    market: &'a Market,
    point: &'a Point,
    series: &'a V,
    mut each: impl FnMut(&Trader<V>, usize) -> Result<(), RuleError>,
) -> Result<Trader<'a, V>, RuleError> {
    let mut trader = Trader::new(market, point, series);
    for bar in market.range.clone() {
        trader.reach(bar)?;
        each(&trader, bar)?;
        trader.place(bar, trader.decide(bar)?)?;
    }
    Ok(trader)
}

impl<'a, V: Values + ?Sized> Trader<'a, V> {
    /// One that is flat.
    pub fn new(market: &'a Market, point: &'a Point, series: &'a V) -> Self {
        static NONE: LazyLock<Orders> = LazyLock::new(Orders::default);
        let ([open, high, low], orders) =
            (market.stop_prices(), point.orders.as_deref().unwrap_or(&NONE));
        Self {
            market,
            prices: [open, high, low, market.bars.close()],
            fill_prices: market.fill_prices(),
            point,
            orders,
            series,
            held: None,
            waiting: Order::default(),
            last_exit: None,
            met: None,
            positions: Vec::new(),
            steps: RefCell::default(),
        }
    }

    /// Does all of `bar` that comes before its decision.
    pub fn reach(&mut self, bar: usize) -> Result<(), RuleError> {
        let mut waiting = std::mem::take(&mut self.waiting);
        if self.market.fill == Fill::NextOpen {
            self.fill(
                std::mem::take(&mut waiting),
                bar,
                self.fill_prices[bar],
                self.session(bar) != Session::Closed,
            );
            if self.held.is_some_and(|held| held.bar == bar) {
                self.read_levels(bar - 1)?;
            }
        }
        self.check_stops(bar);
        if self.market.fill == Fill::Close { Ok(()) } else { self.close(waiting, bar) }
    }

    /// Fills the `order` that was decided at `bar`, or keeps it for the next.
    pub fn place(&mut self, bar: usize, order: Order) -> Result<(), RuleError> {
        if self.market.fill == Fill::Close {
            return self.close(order, bar);
        }
        self.waiting = order;
        Ok(())
    }

    /// Whether a position is held that will outlast this `order`, which was decided at `bar`.
    pub fn will_remain(&self, order: &Order, bar: usize) -> bool {
        self.held.is_some() && order.exit.is_none() && self.forced_exit(bar).is_none()
    }

    /// Whether a position is held.
    pub fn is_holding(&self) -> bool {
        self.held.is_some()
    }

    /// Ends the range at the close of `bar`.
    pub fn finish(&mut self, bar: usize, close_at_end: bool) {
        self.exit(
            bar,
            self.prices[3][bar],
            if close_at_end { Reason::End } else { Reason::Open },
            false,
        );
    }

    /// What stands now.
    pub fn state(&self) -> State {
        let held = self.held.map(|held| (held.plan.side, held.levels()));
        State { side: held.map(|(side, _)| side), levels: prices(held), waiting: self.waiting }
    }

    /// The prices of the stop and the target through the bar that it has reached.
    pub fn levels_met(&self) -> [Option<f64>; 2] {
        prices(self.met)
    }

    fn session(&self, bar: usize) -> Session {
        self.market.sessions().map_or(Session::Open, |sessions| sessions[bar])
    }

    fn forced_exit(&self, bar: usize) -> Option<Reason> {
        let by_session = (self.session(bar) == Session::Closing).then_some(Reason::Session);
        by_session.or((self.market.delisted_at == Some(bar)).then_some(Reason::Delisted))
    }

    /// All that happens at the close of `bar`, where `order` fills.
    fn close(&mut self, order: Order, bar: usize) -> Result<(), RuleError> {
        let (close, forced) = (self.prices[3][bar], self.forced_exit(bar));
        self.fill(order, bar, close, forced.is_none() && self.session(bar) == Session::Open);
        if let Some(reason) = forced {
            self.exit(bar, close, reason, false);
        }
        self.read_levels(bar)
    }

    /// What the rules want at the close of `bar`.
    pub fn decide(&self, bar: usize) -> Result<Order, RuleError> {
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
        let last_exit = side.map_or(self.last_exit, |_| Some(fill_bar));
        let is_cooling = last_exit.is_some_and(|exit| fill_bar - exit < self.orders.cooldown);
        let may_enter = !is_cooling && self.market.delisted_at != Some(bar);
        let entries = SIDES.map(|side| {
            (may_enter && wanted[side as usize]).then(|| self.plan(side, bar)).flatten()
        });
        Ok(Order { exit: Some(if by_rules { Reason::Signal } else { Reason::Time }), entries })
    }

    /// Whether the exit condition of `side` holds. One that reads the position is false unless that side is held.
    pub fn exits(&self, side: Side, bar: usize) -> Result<bool, RuleError> {
        let held = self.held.filter(|held| held.plan.side == side);
        Ok(match held.zip(self.point.orders_of(side).exit.as_ref()) {
            Some((held, rule)) => self.value(rule, &held, bar)? == 1.0,
            None => {
                self.point.side(side).exit.is_some_and(|id| self.series.at(id, bar) == Some(1.0))
            }
        })
    }

    /// Whether to hold a long, and a short, after `bar`.
    fn wanted(&self, bar: usize, exits: [bool; 2]) -> [bool; 2] {
        let held = self.held.map(|held| held.plan.side);
        // An entry is false before its side's exit condition has started.
        let enters = SIDES.map(|side| {
            self.point.side(side).enter.is_some_and(|id| self.series.at(id, bar) == Some(1.0))
                && self.point.exit_series(side).all(|id| self.series.at(id, bar).is_some())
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
        let positive = |amount: Amount| self.series.read(amount, bar).filter(|&value| value > 0.0);
        let if_set =
            |amount: Option<Amount>| amount.map_or(Some(None), |amount| positive(amount).map(Some));
        self.point.awaited(side).try_for_each(|id| self.series.at(id, bar).map(drop))?;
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
        let (d, mut values) = (held.plan.side.sign(), self.steps.borrow_mut());
        values.clear();
        for &step in &rule.formula.steps {
            let value = match step {
                Node::Param(at) => {
                    let bar = if rule.formula.inputs[at].is_at_entry {
                        held.plan.decided_at
                    } else {
                        bar
                    };
                    self.series.read(rule.inputs[at], bar).expect("the entry waited for it")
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
        self.met = self.held.map(|held| (held.plan.side, held.levels()));
        let Some((held, (_, levels))) = self.held.zip(self.met) else { return };
        let (plan, mut seen) = (held.plan, self.bar(held.plan.side, bar));
        let is_inside = plan.price.is_some() && held.bar == bar && held.price != seen.open;
        let inside = is_inside.then_some(self.orders.entry);
        if let Some(kind) = inside {
            seen = seen.after(kind, held.price);
        }
        let d = plan.side.sign();
        match levels.exit(seen, inside) {
            Some((price, reason, ambiguous)) => self.exit(bar, d * price, reason, ambiguous),
            None => self.held = Some(Held { best: held.best.max(seen.best), ..held }),
        }
    }

    /// Ends the position, if one is held.
    fn exit(&mut self, exit_bar: usize, exit_price: f64, reason: Reason, ambiguous: bool) {
        if let Some(held) = self.held.take() {
            let Plan { side, size, .. } = held.plan;
            self.last_exit = Some(exit_bar);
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
