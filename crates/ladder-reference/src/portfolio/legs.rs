//! The money of a portfolio of slots.
//!
//! A position's whole course is known at its entry, and all its money is in proportion to what it commits. So it is worked
//! out once for a commitment of 1, as a *leg*, which any account may then book at its own scale.

use std::ops::Range;

use ladder_core::{Position, Reason, ties};

use super::ledger::{Deal, Details, Ledger, Price, Terms};
use super::slots::Taken;
use crate::books::Books;

/// A longer leg reads its prices again for each account.
const MOST_KEPT_TIMES: usize = 32;

/// A leg's place, and the share of equity that its entry asks for.
pub type Entry = (u32, f64);

/// What positions come to at one time: their value at the close, their value and the sum of their absolute values at the
/// moment of the fills, and the value of their fills.
type Worth = [f64; 4];

#[derive(Clone, Copy)]
struct Leg {
    /// From its entry to its exit, counted from the range's start.
    time: u32,
    times: u32,
    /// Where its worth at those starts, if that is kept.
    first_worth: u32,
    is_open: bool,
    /// Its exit comes before that time's entries.
    is_early: bool,
    ambiguous: bool,
    /// The cash of its entry, and that of its exit less its carry.
    paid: f64,
    received: f64,
    profit: f64,
    pnl_pp: f64,
    fee: f64,
}

/// Legs on the same terms.
pub struct Legs<'a> {
    terms: Terms<'a>,
    all: Vec<Leg>,
    taken: Vec<Taken>,
    worths: Vec<Worth>,
}

impl<'a> Legs<'a> {
    /// With none.
    pub fn new(terms: Terms<'a>) -> Self {
        Self { terms, all: Vec::new(), taken: Vec::new(), worths: Vec::new() }
    }

    /// Forgets them all, and keeps their memory for these `terms`.
    pub fn restart(&mut self, terms: Terms<'a>) {
        self.terms = terms;
        self.all.clear();
        self.taken.clear();
        self.worths.clear();
    }

    /// The memory that they take.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.all[..]) + size_of_val(&self.taken[..]) + size_of_val(&self.worths[..])
    }

    /// The time of a leg's entry, counted from the range's start.
    #[inline]
    pub fn time(&self, leg: u32) -> u32 {
        self.all[leg as usize].time
    }

    /// The position of an entry.
    pub fn taken(&self, (leg, size): Entry) -> Taken {
        let own = self.taken[leg as usize];
        Taken { position: Position { size, ..own.position }, ..own }
    }

    /// Works out the leg of `taken`, whatever its size, and returns its place.
    pub fn add(&mut self, taken: Taken) -> u32 {
        let (terms, Position { side, reason, ambiguous, .. }) = (self.terms, taken.position);
        let [entry, exit] = fills(terms, &taken);
        let (units, times) = (entry.units(side, 1.0), exit.time - entry.time + 1);
        let by_order = matches!(reason, Reason::Signal | Reason::Time);
        let mut leg = Leg {
            time: (entry.time - terms.calendar.range.start) as u32,
            times: times as u32,
            first_worth: self.worths.len() as u32,
            is_open: reason == Reason::Open,
            is_early: times > 1
                && !matches!(reason, Reason::Open | Reason::End)
                && (by_order || !terms.is_at_open()),
            ambiguous,
            paid: entry.of(units),
            received: -exit.of(-units),
            profit: 0.0,
            pnl_pp: entry.pnl_pp(side, exit),
            fee: entry.cost.fee,
        };
        let carry: f64 = charges(terms, &taken, entry.time..entry.time + leg.closes()).sum();
        leg.received -= units.abs() * carry;
        leg.profit = ties::difference(leg.received, leg.paid);
        if times <= MOST_KEPT_TIMES {
            self.worths.resize(leg.first_worth as usize + times, Worth::default());
            add_worth(terms, &taken, &leg, 1.0, &mut self.worths[leg.first_worth as usize..]);
        }
        self.all.push(leg);
        self.taken.push(taken);
        self.all.len() as u32 - 1
    }

    /// The money of `entries`, which are in the order of their fills.
    pub fn books(&self, mut ledger: Ledger, entries: &[Entry]) -> (Books, Details) {
        let (range, leverage) = (ledger.terms.calendar.range.clone(), ledger.terms.leverage);
        // At each time: the positions so far, and the cash that comes in before its entries and after them.
        let (mut worths, mut cash) =
            (vec![Worth::default(); range.len()], vec![[0.0; 2]; range.len()]);
        let mut entries =
            entries.iter().map(|entry| (&self.all[entry.0 as usize], *entry)).peekable();
        for time in 0..range.len() {
            ledger.cash += cash[time][0];
            if entries.peek().is_some_and(|(leg, _)| leg.time as usize == time) {
                let [_, value, mut used, _] = worths[time];
                let (equity, mut paid) = (ledger.equity(value), 0.0);
                while let Some((leg, (place, size))) =
                    entries.next_if(|(leg, _)| leg.time as usize == time)
                {
                    let room = ties::difference(leverage * equity, used);
                    let (commitment, share) = match size * equity {
                        whole if whole <= room => (whole, size),
                        _ if room > 0.0 => (room, room / equity),
                        _ => (0.0, 0.0),
                    };
                    (used, paid) = (used + commitment, paid + commitment * leg.paid);
                    let (times, own) =
                        (leg.times as usize, &mut worths[time..][..leg.times as usize]);
                    if times <= MOST_KEPT_TIMES {
                        let kept = self.worths[leg.first_worth as usize..][..times].as_flattened();
                        for (sum, one) in own.as_flattened_mut().iter_mut().zip(kept) {
                            *sum += commitment * one;
                        }
                    } else {
                        add_worth(self.terms, &self.taken[place as usize], leg, commitment, own);
                    }
                    let trade_return = if commitment > 0.0 { share * leg.profit } else { 0.0 };
                    ledger.count_held(range.start + time..range.start + time + leg.closes());
                    ledger.tally.add_entry(leg.fee, leg.ambiguous);
                    if !leg.is_open {
                        ledger.tally.add_exit(leg.pnl_pp, trade_return, times - 1);
                        cash[time + times - 1][usize::from(!leg.is_early)] +=
                            commitment * leg.received;
                    }
                    if let Some(details) = &mut ledger.details {
                        self.list(details, (place, share), commitment, trade_return);
                    }
                }
                ledger.cash = ties::difference(ledger.cash, paid);
            }
            ledger.cash += cash[time][1];
            ledger.close(worths[time][0], worths[time][3]);
        }
        ledger.finish()
    }

    #[cold]
    fn list(&self, details: &mut Details, own: Entry, commitment: f64, trade_return: f64) {
        let (leg, taken @ Taken { symbol, position }) =
            (&self.all[own.0 as usize], self.taken(own));
        let ([entry, exit], d) = (fills(self.terms, &taken), position.side.sign());
        let (times, prices) = ([entry.time, exit.time], [entry.slipped(d), exit.slipped(-d)]);
        let profit = commitment * leg.profit + 0.0;
        details.deals.push(Deal { symbol, position, times, prices, profit, trade_return });
        let units = entry.units(position.side, commitment);
        details.holdings.push((symbol, entry.time..entry.time + leg.closes(), units));
    }
}

impl Leg {
    /// The closes through which it is held.
    #[inline]
    fn closes(&self) -> usize {
        self.times as usize - usize::from(!self.is_open)
    }
}

/// Its entry and its exit.
#[inline]
fn fills(terms: Terms, Taken { symbol, position }: &Taken) -> [Price; 2] {
    let (listing, costs) = terms.of(*symbol);
    let [entry_cost, exit_cost] = costs.of_fills(position);
    let lasts = matches!(position.reason, Reason::Open | Reason::End);
    let exit_time =
        if lasts { terms.calendar.range.end - 1 } else { listing.time(position.exit_bar) };
    [
        Price {
            time: listing.time(position.entry_bar),
            price: position.entry_price,
            cost: entry_cost,
        },
        Price { time: exit_time, price: position.exit_price, cost: exit_cost },
    ]
}

/// A unit's carry at each of these `closes`, or nothing where there is none.
#[inline]
fn charges(terms: Terms, taken: &Taken, closes: Range<usize>) -> impl Iterator<Item = f64> {
    let (listing, costs) = terms.of(taken.symbol);
    let all = costs.charges(taken.position.side);
    closes.map_while(move |time| Some(all?[listing.bars_before(time + 1) - 1]))
}

/// Adds the position's worth to `worths`, which has its times. Its carry so far counts against its value.
fn add_worth(terms: Terms, taken: &Taken, leg: &Leg, commitment: f64, worths: &mut [Worth]) {
    let [entry, exit] = fills(terms, taken);
    let (units, closes) =
        (entry.units(taken.position.side, commitment), entry.time..entry.time + leg.closes());
    for (worth, close) in worths.iter_mut().zip(terms.of(taken.symbol).0.closes(closes.clone())) {
        worth[0] += units * close;
    }
    let at_fills =
        terms.fill_prices(taken.symbol, entry.time + 1..exit.time + usize::from(!leg.is_early));
    for (worth, price) in worths[1..].iter_mut().zip(at_fills) {
        (worth[1], worth[2]) = (worth[1] + units * price, worth[2] + units.abs() * price);
    }
    worths[0][3] += units.abs() * entry.price;
    if !leg.is_open {
        worths[exit.time - entry.time][3] += units.abs() * exit.price;
    }
    let mut carry = 0.0;
    for (at, charge) in charges(terms, taken, closes).enumerate() {
        carry += units.abs() * charge;
        worths[at][0] -= carry;
        if at < at_fills.len() {
            worths[at + 1][1] -= carry;
        }
    }
}
