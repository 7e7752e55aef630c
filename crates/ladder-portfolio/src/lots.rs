//! The money of weights, with an account in each SIMD lane. All the lanes rebalance at the same times.

use ladder_core::Side;
use ladder_reference::portfolio::ledger::{Price, Terms};
use ladder_rules::Point;
use ladder_simd::{Lanes, Mask, Vector, inlined};

use crate::ledger::Ledger;
use crate::signals::SIDES;

/// The closes that are valued at a time.
const BLOCK_TIMES: usize = 8;

/// As the reference's `Account`.
pub(crate) struct Accounts<'a, S: Lanes> {
    pub(crate) ledger: Ledger<S>,
    terms: Terms<'a>,
    leverage: Vector<S>,
    /// Each lane's fee and slippage. Where any cost varies, they all have those of `terms`.
    fixed_costs: Option<[Vector<S>; 2]>,
    /// The first time that is not settled, and the value of its fills.
    now: usize,
    traded: Vector<S>,
    /// By symbol, for each that any lane holds. So are the orders.
    lots: Vec<Lot<'a>>,
    orders: Vec<Order<S>>,
    /// What the lots hold, and the places here that none has.
    holdings: Vec<Holding<S>>,
    histories: Vec<History<S>>,
    unused: Vec<u32>,
    spare: Vec<Lot<'a>>,
}

#[derive(Clone, Copy)]
struct Lot<'a> {
    symbol: usize,
    holding: u32,
    /// Its symbol's closes, from this time on.
    closes: &'a [f64],
    listed: usize,
    leaves_at: usize,
}

/// Both are 0 in a lane that does not hold it.
#[derive(Clone, Copy)]
struct Holding<S: Lanes> {
    sign: Vector<S>,
    units: Vector<S>,
}

/// What only all the sums read of a holding.
#[derive(Clone, Copy)]
struct History<S: Lanes> {
    basis: Vector<S>,
    /// At its entry: equity, the price after slippage, the fee and the time.
    entry: [Vector<S>; 4],
}

#[derive(Clone, Copy)]
struct Order<S: Lanes> {
    weight: Vector<S>,
    lanes: Mask<S>,
    symbol: usize,
    time: usize,
}

impl<'a, S: Lanes> Accounts<'a, S> {
    /// Those of the `point` of each lane.
    pub(crate) fn new<'p>(
        ledger: Ledger<S>,
        terms: Terms<'a>,
        point: impl Fn(usize) -> &'p Point,
    ) -> Self {
        let of = |own: fn(&Point) -> f64| Vector::from_lanes(ledger.simd, |lane| own(point(lane)));
        Self {
            leverage: of(Point::leverage),
            fixed_costs: point(0)
                .varying
                .is_none()
                .then(|| [of(|own| own.fee), of(|own| own.slippage)]),
            traded: ledger.splat(0.0),
            ledger,
            terms,
            now: terms.calendar.range.start,
            lots: Vec::new(),
            orders: Vec::new(),
            holdings: Vec::new(),
            histories: Vec::new(),
            unused: Vec::new(),
            spare: Vec::new(),
        }
    }

    /// Orders `targets` by symbol at the close of `time`, and goes on until the decision at `next` would fill. Each target
    /// is one that may be traded.
    #[inline(always)]
    pub(crate) fn rebalance(&mut self, [time, next]: [usize; 2], targets: &[(usize, Vector<S>)]) {
        let (delay, end) = (self.terms.calendar.fill.delay_bars(), self.terms.calendar.range.end);
        self.ledger.simd.prefetch(&self.holdings);
        // Nothing is held before the first.
        self.settle(time + delay);
        self.order(time + delay, targets);
        self.advance(end.min(next + delay));
    }

    /// Goes to the end of the range, and counts the positions that are still open.
    #[inline(always)]
    pub(crate) fn finish(&mut self) {
        self.settle(self.terms.calendar.range.end);
        for lot in &self.lots {
            self.ledger.tally.entries =
                self.ledger.tally.entries + self.holdings[lot.holding as usize].sign.abs();
        }
    }

    /// The orders fill at each symbol's first bar `from` this time on.
    #[inline(always)]
    fn order(&mut self, from: usize, targets: &[(usize, Vector<S>)]) {
        let (terms, zero, one) = (self.terms, self.ledger.splat(0.0), self.ledger.splat(1.0));
        let mut gross = zero;
        for (_, weight) in targets {
            gross = gross + weight.abs();
        }
        let scale = self.leverage.clearly_below(gross).pick(self.leverage / gross, one);
        let (mut targets, mut lots, none) = (targets, &self.lots[..], Mask::none(self.ledger.simd));
        loop {
            let (wanted, held) = (targets.first(), lots.first());
            let symbol = wanted
                .map_or(usize::MAX, |own| own.0)
                .min(held.map_or(usize::MAX, |lot| lot.symbol));
            if symbol == usize::MAX {
                break;
            }
            let (mut weight, mut lanes) = (zero, none);
            if let Some(&(_, own)) = wanted.filter(|own| own.0 == symbol) {
                (weight, lanes, targets) = (scale * own, own.abs().above(zero), &targets[1..]);
            }
            if let Some(lot) = held.filter(|lot| lot.symbol == symbol) {
                (lanes, lots) = (
                    lanes | self.holdings[lot.holding as usize].sign.abs().above(zero),
                    &lots[1..],
                );
            }
            let time = terms.of(symbol).0.next_time(from).unwrap_or(usize::MAX);
            self.orders.push(Order { weight, lanes, symbol, time });
        }
    }

    /// Does all before the time `end`. The orders that are still waiting then lapse.
    #[inline(always)]
    fn advance(&mut self, end: usize) {
        let (terms, last) = (self.terms, self.terms.calendar.range.end - 1);
        let has_carry = terms.costs[0].charges(Side::Long).is_some();
        let leaves_at = inlined!(|lots: &[Lot]| lots
            .iter()
            .fold(usize::MAX, |first, lot| first.min(lot.leaves_at)));
        while self.now < end {
            let time = self.now;
            for step in 0..3 {
                if step == usize::from(!terms.is_at_open()) {
                    self.fill(time);
                } else if step < 2 || (time == last && terms.calendar.close_at_end) {
                    self.close_out(time, step == 2);
                }
            }
            // Nothing changes before the next of these.
            let next = self
                .orders
                .iter()
                .fold(leaves_at(&self.lots), |first, order| first.min(order.time));
            let next = next.min(if has_carry { time } else { last }).clamp(time + 1, end);
            if has_carry || self.ledger.all_sums {
                self.charge(time, next);
            }
            self.settle(next);
        }
        self.orders.clear();
    }

    /// Counts the positions at the closes from `time` until `end`, and charges them their carry at the first.
    #[inline(always)]
    fn charge(&mut self, time: usize, end: usize) {
        let (zero, ledger) = (self.ledger.splat(0.0), &mut self.ledger);
        for lot in &self.lots {
            let (own, (listing, costs)) =
                (&mut self.holdings[lot.holding as usize], self.terms.of(lot.symbol));
            ledger.count_held(own.sign.abs().above(zero), time..end);
            if costs.charges(Side::Long).is_some() {
                let [long, short] = SIDES.map(|side| {
                    costs.charges(side).map_or(0.0, |all| all[listing.bars_before(time + 1) - 1])
                });
                let rate = own.sign.above(zero).pick(ledger.splat(long), ledger.splat(short));
                let charge = own.units.abs() * rate;
                let basis = &mut self.histories[lot.holding as usize].basis;
                (*basis, ledger.cash) = (*basis + charge, ledger.cash - charge);
            }
        }
    }

    /// Values each close from now until `end`.
    #[inline(always)]
    fn settle(&mut self, end: usize) {
        let zero = self.ledger.splat(0.0);
        for from in (self.now..end).step_by(BLOCK_TIMES) {
            let mut values = [zero; BLOCK_TIMES];
            for lot in &self.lots {
                let (units, closes) =
                    (self.holdings[lot.holding as usize].units, &lot.closes[from - lot.listed..]);
                let padded = &mut None;
                let closes = match closes.first_chunk() {
                    Some(closes) => closes,
                    None => padded.insert(pad(closes)),
                };
                for (value, &close) in values.iter_mut().zip(closes) {
                    *value = *value + units * self.ledger.splat(close);
                }
            }
            for &value in &{ values }[..BLOCK_TIMES.min(end - from)] {
                self.ledger.close(value, std::mem::replace(&mut self.traded, zero));
            }
        }
        self.now = end;
    }

    /// Ends at the close of `time` `all` the positions, or those that are delisted.
    #[inline(always)]
    fn close_out(&mut self, time: usize, all: bool) {
        while let Some(at) = self.lots.iter().position(|lot| all || lot.leaves_at == time) {
            let lot = self.lots.remove(at);
            let (listing, costs) = self.terms.of(lot.symbol);
            let cost = costs.of_fill(listing.bars_before(time + 1) - 1, true);
            let lanes =
                self.holdings[lot.holding as usize].sign.abs().above(self.ledger.splat(0.0));
            self.end(
                lot.holding,
                lanes,
                Price { time, price: lot.closes[time - lot.listed], cost },
            );
            self.unused.push(lot.holding);
        }
    }

    /// The fee of a fill, its price after slippage, and the cash of one unit. It buys in some lanes, and sells in the others.
    #[inline(always)]
    fn dealt(&self, fill: Price, buys: Mask<S>) -> [Vector<S>; 3] {
        let splat = inlined!(|value: f64| self.ledger.splat(value));
        let [fee, slippage] =
            self.fixed_costs.unwrap_or([splat(fill.cost.fee), splat(fill.cost.slippage)]);
        let with = inlined!(|cost: Vector<S>| buys.pick(splat(1.0) + cost, splat(1.0) - cost));
        let price = splat(fill.price) * with(slippage);
        [fee, price, price * with(fee)]
    }

    /// Ends a `holding` in some of the `lanes` that have it.
    #[inline(always)]
    fn end(&mut self, holding: u32, lanes: Mask<S>, exit: Price) {
        let (simd, zero) = (self.ledger.simd, self.ledger.splat(0.0));
        let [exit_fee, exit_price, cash] =
            self.dealt(exit, zero.above(self.holdings[holding as usize].sign));
        let (ledger, own) = (&mut self.ledger, &mut self.holdings[holding as usize]);
        let splat = inlined!(|value: f64| Vector::splat(simd, value));
        let (count, received) = (lanes.keep(splat(1.0)), lanes.keep(own.units * cash));
        ledger.cash = ledger.cash + received;
        (ledger.tally.entries, ledger.tally.trades) =
            (ledger.tally.entries + count, ledger.tally.trades + count);
        if ledger.all_sums {
            let history = &mut self.histories[holding as usize];
            let ([equity, price, fee, time], profit) =
                (history.entry, received.difference(history.basis));
            let pnl_pp =
                (own.sign * (exit_price - price) / price - (fee + exit_fee)) * splat(100.0);
            let trade_return = profit.abs().above(zero).keep(profit / equity);
            ledger.add_exit(lanes, [pnl_pp, trade_return, splat(exit.time as i64 as f64) - time]);
            self.traded = self.traded + lanes.keep(own.units.abs() * splat(exit.price));
            history.basis = lanes.pick(zero, history.basis);
        }
        (own.sign, own.units) = (lanes.pick(zero, own.sign), lanes.pick(zero, own.units));
    }

    /// Fills the orders that are due at `time`.
    #[inline(always)]
    fn fill(&mut self, time: usize) {
        if self.orders.iter().all(|order| order.time != time) {
            return;
        }
        let (terms, simd) = (self.terms, self.ledger.simd);
        let splat = inlined!(|value: f64| Vector::splat(simd, value));
        let price_of = inlined!(|symbol: usize| terms.fill_prices(symbol, time..time + 1)[0]);
        let (zero, one, mut value) = (splat(0.0), splat(1.0), splat(0.0));
        for lot in &self.lots {
            value = value + self.holdings[lot.holding as usize].units * splat(price_of(lot.symbol));
        }
        let trade = inlined!(|| {
            let mut lanes = Mask::none(simd);
            for order in self.orders.iter().filter(|order| order.time == time) {
                lanes = lanes | order.lanes;
            }
            lanes
        });
        let equity = self.ledger.equity(value, trade);
        let (earlier, mut waiting) =
            (std::mem::replace(&mut self.lots, std::mem::take(&mut self.spare)), 0);
        let mut before = earlier.iter().copied().peekable();
        for at in 0..self.orders.len() {
            let order @ Order { weight, symbol, .. } = self.orders[at];
            if order.time != time {
                (self.orders[waiting], waiting) = (order, waiting + 1);
                continue;
            }
            while let Some(lot) = before.next_if(|lot| lot.symbol < symbol) {
                self.lots.push(lot);
            }
            let (listing, costs) = terms.of(symbol);
            let cost = costs.of_fill(listing.bars_before(time), !terms.is_at_open());
            let fill = Price { time, price: price_of(symbol), cost };
            let holding = match before.next_if(|lot| lot.symbol == symbol) {
                Some(Lot { holding, .. }) => {
                    let sign = self.holdings[holding as usize].sign;
                    self.end(holding, sign.abs().above(zero) & zero.at_least(weight * sign), fill);
                    holding
                }
                None => self.unused.pop().unwrap_or_else(inlined!(|| {
                    self.holdings.push(Holding { sign: zero, units: zero });
                    self.histories.push(History { basis: zero, entry: [one; _] });
                    self.holdings.len() as u32 - 1
                })),
            };
            let lanes = weight.abs().above(zero);
            // With a fill at the close, one that is delisted now has been closed out.
            if lanes.bits() == 0 || (!terms.is_at_open() && listing.delisting() == Some(time)) {
                self.unused.push(holding);
                continue;
            }
            let units = (weight * equity / splat(fill.price))
                .difference(self.holdings[holding as usize].units);
            let ([.., cash], [fee, price, _]) =
                (self.dealt(fill, units.above(zero)), self.dealt(fill, weight.above(zero)));
            let (ledger, own, paid) =
                (&mut self.ledger, &mut self.holdings[holding as usize], units * cash);
            if ledger.all_sums {
                let (is_new, history) =
                    (zero.at_least(own.sign.abs()), &mut self.histories[holding as usize]);
                for (kept, new) in
                    history.entry.iter_mut().zip([equity, price, fee, splat(time as i64 as f64)])
                {
                    *kept = is_new.pick(new, *kept);
                }
                (history.basis, self.traded) =
                    (history.basis + paid, self.traded + units.abs() * splat(fill.price));
            }
            (own.sign, own.units) =
                (lanes.keep(weight.above(zero).pick(one, one.negated())), own.units + units);
            ledger.cash = ledger.cash.difference(paid);
            let (closes, leaves_at) =
                (listing.closes(listing.listed.clone()), listing.delisting().unwrap_or(usize::MAX));
            self.lots.push(Lot {
                symbol,
                holding,
                closes,
                listed: listing.listed.start,
                leaves_at,
            });
        }
        self.lots.extend(before);
        self.orders.truncate(waiting);
        self.spare = earlier;
        self.spare.clear();
    }
}

#[cold]
fn pad(closes: &[f64]) -> [f64; BLOCK_TIMES] {
    std::array::from_fn(|at| closes.get(at).copied().unwrap_or(0.0))
}
