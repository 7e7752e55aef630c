//! A portfolio of weights: each symbol is traded to its share of equity, and its units then stay.

use ladder_core::{Reason, Side, ties};

use super::ledger::{Details, Ledger, Lot, Price};
use crate::books::Books;
use crate::costs::Cost;

/// A symbol and its weight.
pub type Target = (usize, f64);

/// One run's account, which is told of each rebalance in turn.
pub struct Account<'a> {
    ledger: Ledger<'a>,
    /// By symbol. So are the orders, each with the time of its fill.
    lots: Vec<Lot>,
    orders: Vec<(Target, usize)>,
    spare: Vec<Lot>,
}

impl<'a> Account<'a> {
    /// One that holds nothing.
    pub fn new(ledger: Ledger<'a>) -> Self {
        Self { ledger, lots: Vec::new(), orders: Vec::new(), spare: Vec::new() }
    }

    /// Orders these `targets`, by symbol, at the close of `time`. Any other symbol's is 0.
    pub fn rebalance(&mut self, time: usize, targets: &[Target]) {
        let (terms, from) =
            (self.ledger.terms, time + self.ledger.terms.calendar.fill.delay_bars());
        self.advance(from);
        let is_open = |&&(symbol, _): &&Target| {
            let (listing, costs) = terms.of(symbol);
            listing.delisting() != Some(time) && costs.are_known(listing.bars_before(time + 1) - 1)
        };
        let gross: f64 = targets.iter().filter(is_open).map(|(_, weight)| weight.abs()).sum();
        let scale = if ties::less(terms.leverage, gross) { terms.leverage / gross } else { 1.0 };
        let (orders, mut held) =
            (&mut self.orders, self.lots.iter().map(|lot| lot.symbol).peekable());
        let mut order = |symbol: usize, weight| {
            orders
                .push(((symbol, weight), terms.of(symbol).0.next_time(from).unwrap_or(usize::MAX)))
        };
        for &(symbol, weight) in targets.iter().filter(is_open) {
            while let Some(other) = held.next_if(|&other| other <= symbol) {
                (other < symbol).then(|| order(other, 0.0));
            }
            order(symbol, scale * weight);
        }
        held.for_each(|symbol| order(symbol, 0.0));
    }

    /// Goes on to the end of the range.
    pub fn finish(mut self) -> (Books, Details) {
        let (terms, last) = (self.ledger.terms, self.ledger.terms.calendar.range.end - 1);
        let waiting = self.advance(last + 1);
        for lot in &self.lots {
            let price = terms.of(lot.symbol).0.closes(last..last + 1)[0];
            self.ledger.end(lot, Price { time: last, price, cost: Cost::default() }, Reason::Open);
        }
        let (books, details) = self.ledger.finish();
        (
            books,
            Details {
                waiting: if terms.calendar.close_at_end { Vec::new() } else { waiting },
                ..details
            },
        )
    }

    /// Does all before the time `end`. The orders that are still waiting then lapse, and it returns them for a replay.
    fn advance(&mut self, end: usize) -> Vec<Target> {
        let (terms, last) = (self.ledger.terms, self.ledger.terms.calendar.range.end - 1);
        let has_carry = terms.costs[0].charges(Side::Long).is_some();
        let leaves_at = |lot: &Lot| terms.of(lot.symbol).0.delisting().unwrap_or(usize::MAX);
        while self.ledger.now < end {
            let time = self.ledger.now;
            if terms.is_at_open() {
                self.fill(time);
            }
            self.close_out(time, Reason::Delisted, |lot| leaves_at(lot) == time);
            if !terms.is_at_open() {
                self.fill(time);
            }
            self.close_out(time, Reason::End, |_| time == last && terms.calendar.close_at_end);
            // Nothing changes before the next of these.
            let events =
                self.orders.iter().map(|order| order.1).chain(self.lots.iter().map(leaves_at));
            let next = events
                .chain([if has_carry { time } else { last }])
                .min()
                .unwrap_or(end)
                .clamp(time + 1, end);
            for lot in &mut self.lots {
                self.ledger.hold(lot, time..next);
                if has_carry {
                    self.ledger.cash -= self.ledger.carry(lot, time);
                }
            }
            self.ledger.settle(next);
        }
        let has_details = self.ledger.details.is_some();
        self.orders.drain(..).map(|order| order.0).filter(|_| has_details).collect()
    }

    fn close_out(&mut self, time: usize, reason: Reason, is_due: impl Fn(&Lot) -> bool) {
        for lot in self.lots.extract_if(.., |lot| is_due(lot)) {
            let (listing, costs) = self.ledger.terms.of(lot.symbol);
            let (price, cost) = (
                listing.closes(time..time + 1)[0],
                costs.of_fill(listing.bars_before(time + 1) - 1, true),
            );
            self.ledger.cash += self.ledger.end(&lot, Price { time, price, cost }, reason);
        }
    }

    /// Fills the orders that are due at `time`.
    fn fill(&mut self, time: usize) {
        let Self { ledger, lots, orders, spare } = self;
        if orders.iter().all(|order| order.1 != time) {
            return;
        }
        let terms = ledger.terms;
        let price_of = |symbol| terms.fill_prices(symbol, time..time + 1)[0];
        let equity = ledger.equity(lots.iter().map(|lot| lot.units * price_of(lot.symbol)).sum());
        std::mem::swap(lots, spare);
        let mut before = spare.drain(..).peekable();
        for &((symbol, weight), _) in orders.iter().filter(|order| order.1 == time) {
            lots.extend(std::iter::from_fn(|| before.next_if(|lot| lot.symbol < symbol)));
            let (listing, costs) = terms.of(symbol);
            let at = Price {
                time,
                price: price_of(symbol),
                cost: costs.of_fill(listing.bars_before(time), !terms.is_at_open()),
            };
            let side = if weight > 0.0 { Side::Long } else { Side::Short };
            let mut lot = before.next_if(|lot| lot.symbol == symbol);
            if let Some(ended) = lot.take_if(|lot| weight == 0.0 || lot.side != side) {
                ledger.cash += ledger.end(&ended, at, Reason::Signal);
            }
            if weight != 0.0 && (terms.is_at_open() || listing.delisting() != Some(time)) {
                let mut lot = lot.unwrap_or(Lot {
                    symbol,
                    side,
                    units: 0.0,
                    basis: 0.0,
                    equity,
                    size: weight.abs(),
                    entry: at,
                });
                let units = ties::difference(weight * equity / at.price, lot.units);
                let paid = ledger.buy(&mut lot, units, at);
                ledger.cash = ties::difference(ledger.cash, paid);
                lots.push(lot);
            }
        }
        lots.extend(before);
        orders.retain(|order| order.1 != time);
    }
}
