//! The money of a portfolio of slots.
//!
//! A position's whole course is known at its entry, and all its money is in proportion to what it commits. So it is worked
//! out for a commitment of 1, as a *leg*, which any account may then book at its own scale.

use std::ops::Range;

use ladder_core::{Position, Reason, Side, ties};

use super::ledger::{Deal, Details, Ledger, Price, Terms};
use super::slots::Taken;
use crate::books::Books;

/// A position's money, for a commitment of 1.
#[derive(Clone, Copy)]
pub struct Leg {
    /// Its symbol.
    pub symbol: usize,
    /// Its side.
    pub side: Side,
    /// Its entry.
    pub entry: Price,
    /// Its exit, or where it is valued if it stays open.
    pub exit: Price,
    /// Whether it does.
    pub is_open: bool,
    /// Whether its exit comes before that time's entries.
    pub is_early: bool,
    /// Whether its path within a bar was guessed.
    pub ambiguous: bool,
    /// Negative for a short.
    pub units: f64,
    /// The cash of its entry.
    pub paid: f64,
    /// That of its exit, less its carry.
    pub received: f64,
}

impl Leg {
    /// That of `taken`, whatever its size.
    #[inline(always)]
    pub fn new(terms: Terms, &Taken { symbol, ref position }: &Taken) -> Self {
        let (&Position { side, reason, ambiguous, .. }, (listing, costs)) =
            (position, terms.of(symbol));
        let ([entry_cost, exit_cost], lasts) =
            (costs.of_fills(position), matches!(reason, Reason::Open | Reason::End));
        let exit_time =
            if lasts { terms.calendar.range.end - 1 } else { listing.time(position.exit_bar) };
        let entry = Price {
            time: listing.time(position.entry_bar),
            price: position.entry_price,
            cost: entry_cost,
        };
        let exit = Price { time: exit_time, price: position.exit_price, cost: exit_cost };
        let (units, by_order) =
            (entry.units(side, 1.0), matches!(reason, Reason::Signal | Reason::Time));
        let mut leg = Self {
            symbol,
            side,
            entry,
            exit,
            is_open: reason == Reason::Open,
            is_early: exit.time > entry.time && !lasts && (by_order || !terms.is_at_open()),
            ambiguous,
            units,
            paid: entry.of(units),
            received: -exit.of(-units),
        };
        if costs.charges(side).is_some() {
            leg.received -=
                units.abs() * leg.closes().map(|time| leg.charge(terms, time)).sum::<f64>();
        }
        leg
    }

    /// The closes through which it is held.
    #[inline]
    pub fn closes(&self) -> Range<usize> {
        self.entry.time..self.exit.time + usize::from(self.is_open)
    }

    /// The times at the moment of whose fills it is held.
    #[inline]
    pub fn at_fills(&self) -> Range<usize> {
        self.entry.time + 1..self.exit.time + usize::from(!self.is_early)
    }

    /// A unit's carry at the close of `time`.
    #[inline]
    pub fn charge(&self, terms: Terms, time: usize) -> f64 {
        let (listing, costs) = terms.of(self.symbol);
        costs.charges(self.side).map_or(0.0, |all| all[listing.bars_before(time + 1) - 1])
    }

    /// What it makes.
    #[inline]
    pub fn profit(&self) -> f64 {
        ties::difference(self.received, self.paid)
    }

    /// Its percentage points.
    #[inline]
    pub fn pnl_pp(&self) -> f64 {
        self.entry.pnl_pp(self.side, self.exit)
    }
}

/// The money of `taken`, which are in the order of their fills.
pub(super) fn books(mut ledger: Ledger, taken: &[Taken]) -> (Books, Details) {
    let (terms, range) = (ledger.terms, ledger.terms.calendar.range.clone());
    // At the moment of each time's fills: the value of the positions so far, and the sum of their absolute values.
    let mut worths = vec![[0.0; 2]; range.end];
    // The cash that comes in before each time's entries, and after them.
    let mut cash = vec![[0.0; 2]; range.end];
    let mut legs = taken.iter().map(|own| (Leg::new(terms, own), own.position)).peekable();
    for time in range.clone() {
        ledger.cash += cash[time][0];
        if legs.peek().is_some_and(|(leg, _)| leg.entry.time == time) {
            let [value, mut used] = worths[time];
            let (equity, mut paid) = (ledger.equity(value), 0.0);
            while let Some((leg, position)) = legs.next_if(|(leg, _)| leg.entry.time == time) {
                let room = ties::difference(terms.leverage * equity, used);
                let (commitment, size) = match position.size * equity {
                    whole if whole <= room => (whole, position.size),
                    _ if room > 0.0 => (room, room / equity),
                    _ => (0.0, 0.0),
                };
                (used, paid) = (used + commitment, paid + commitment * leg.paid);
                if !leg.is_open {
                    cash[leg.exit.time][usize::from(!leg.is_early)] += commitment * leg.received;
                }
                hold(&mut ledger, &leg, commitment * leg.units, &mut worths);
                count(&mut ledger, &leg, Position { size, ..position }, commitment);
            }
            ledger.cash = ties::difference(ledger.cash, paid);
        }
        ledger.cash += cash[time][1];
        ledger.settle(time + 1);
    }
    ledger.finish()
}

/// Adds so many `units` of `leg` to each of its times. Its carry so far counts against its value.
fn hold(ledger: &mut Ledger, leg: &Leg, units: f64, worths: &mut [[f64; 2]]) {
    let (terms, start, mut carry) = (ledger.terms, ledger.terms.calendar.range.start, 0.0);
    ledger.traded[leg.entry.time - start] += units.abs() * leg.entry.price;
    for (time, close) in leg.closes().zip(terms.of(leg.symbol).0.closes(leg.closes())) {
        carry += leg.side.sign() * leg.charge(terms, time);
        ledger.values[time - start] += units * (close - carry);
        if leg.at_fills().contains(&(time + 1)) {
            let (price, [value, gross]) =
                (terms.fill_prices(leg.symbol, time + 1..time + 2)[0], worths[time + 1]);
            worths[time + 1] = [value + units * (price - carry), gross + units.abs() * price];
        }
    }
    if !leg.is_open {
        ledger.traded[leg.exit.time - start] += units.abs() * leg.exit.price;
    }
}

/// Counts the trade, and lists it for a replay.
fn count(ledger: &mut Ledger, leg: &Leg, position: Position, commitment: f64) {
    let (&Leg { symbol, entry, exit, .. }, d) = (leg, leg.side.sign());
    let trade_return = if commitment > 0.0 { position.size * leg.profit() } else { 0.0 };
    ledger.count_held(leg.closes());
    ledger.tally.add_entry(entry.cost.fee, leg.ambiguous);
    if !leg.is_open {
        ledger.tally.add_exit(leg.pnl_pp(), trade_return, exit.time - entry.time);
    }
    if let Some(details) = &mut ledger.details {
        let (times, prices) = ([entry.time, exit.time], [entry.slipped(d), exit.slipped(-d)]);
        let profit = commitment * leg.profit() + 0.0;
        details.deals.push(Deal { symbol, position, times, prices, profit, trade_return });
        details.holdings.push((symbol, leg.closes(), commitment * leg.units));
    }
}
