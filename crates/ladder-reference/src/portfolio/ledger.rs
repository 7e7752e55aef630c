//! What both kinds of portfolio keep of their money: cash, equity at each close, and each trade's result.

use std::ops::Range;

use ladder_core::{Fill, Position, Reason, Side, ties, trade_pnl_pp};
use ladder_rules::{Listing, Market, Point, Portfolio};

use super::closes::Closes;
use crate::books::{Books, Curve, Tally};
use crate::costs::{Cost, Costs};

/// What an account trades, and at what cost.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    /// The symbols.
    pub portfolio: &'a Portfolio<'a>,
    /// The range, and whether it ends flat.
    pub calendar: &'a Market<'a>,
    /// Each symbol's, or one for them all.
    pub costs: &'a [Costs],
    /// The most that the positions may come to, as a multiple of equity.
    pub leverage: f64,
}

/// One trade of one symbol.
#[derive(Clone, Copy, Debug)]
pub struct Deal {
    /// The symbol.
    pub symbol: usize,
    /// On its own bars. The size is the share of equity that its entry took.
    pub position: Position,
    /// Of its entry and its exit.
    pub times: [usize; 2],
    /// Of the same, after slippage.
    pub prices: [f64; 2],
    /// What it made, where equity started at 1.
    pub profit: f64,
    /// That over equity at its entry.
    pub trade_return: f64,
}

/// What only a replay wants.
#[derive(Clone, Debug, Default)]
pub struct Details {
    /// By the time of their entries.
    pub deals: Vec<Deal>,
    /// A symbol, the closes through which it is held, and its signed units.
    pub holdings: Vec<(usize, Range<usize>, f64)>,
    /// The weights that have yet to be filled.
    pub waiting: Vec<(usize, f64)>,
}

/// A position of a portfolio of weights, with its money.
#[derive(Clone, Copy)]
pub(super) struct Lot {
    pub(super) symbol: usize,
    pub(super) side: Side,
    /// Negative for a short.
    pub(super) units: f64,
    /// All the cash that it has taken.
    pub(super) basis: f64,
    /// At its entry.
    pub(super) equity: f64,
    pub(super) size: f64,
    pub(super) entry: Price,
}

/// When one fill is, its price before slippage, and its cost.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "its own line names them")]
pub struct Price {
    pub time: usize,
    pub price: f64,
    pub cost: Cost,
}

/// One run's money. Each list has a value for each time of the range.
pub struct Ledger<'a> {
    pub(super) terms: Terms<'a>,
    pub(super) cash: f64,
    /// The positions' value at each close, and the value of each time's fills.
    pub(super) values: Vec<f64>,
    pub(super) traded: Vec<f64>,
    closes: Closes,
    curve: Curve,
    /// The first time that is not settled.
    pub(super) now: usize,
    /// The end of the closes that are known to have a position.
    exposed_until: usize,
    pub(super) tally: Tally,
    pub(super) details: Option<Details>,
}

impl Price {
    /// The price that a buyer pays, for a `sign` of 1, or that a seller gets.
    #[inline]
    pub fn slipped(self, sign: f64) -> f64 {
        self.price * (1.0 + sign * self.cost.slippage)
    }

    /// The cash that buying so many `units` takes. Selling is buying fewer than none.
    #[inline]
    pub fn of(self, units: f64) -> f64 {
        let sign = 1.0_f64.copysign(units);
        units * (self.slipped(sign) * (1.0 + sign * self.cost.fee))
    }

    /// That of a trade from here to `exit`.
    #[inline]
    pub(super) fn pnl_pp(self, side: Side, exit: Self) -> f64 {
        let fee = 0.5 * (self.cost.fee + exit.cost.fee);
        trade_pnl_pp(side, self.slipped(side.sign()), exit.slipped(-side.sign()), fee)
    }

    /// The signed units that a `commitment` comes to, with the fee included.
    #[inline]
    pub(super) fn units(self, side: Side, commitment: f64) -> f64 {
        side.sign() * commitment / (self.slipped(side.sign()) * (1.0 + self.cost.fee))
    }
}

impl<'a> Terms<'a> {
    /// Those of `point`.
    pub fn new(
        portfolio: &'a Portfolio,
        calendar: &'a Market,
        point: &Point,
        costs: &'a [Costs],
    ) -> Self {
        Self { portfolio, calendar, costs, leverage: point.leverage() }
    }

    /// A symbol, and its costs.
    #[inline]
    pub fn of(self, symbol: usize) -> (&'a Listing<'a>, &'a Costs) {
        (&self.portfolio.listings[symbol], self.costs.get(symbol).unwrap_or(&self.costs[0]))
    }

    /// Whether orders fill at the open.
    #[inline]
    pub fn is_at_open(self) -> bool {
        self.calendar.fill == Fill::NextOpen
    }

    /// The symbol's price at the moment of the fills of each of `times`.
    #[inline]
    pub fn fill_prices(self, symbol: usize, times: Range<usize>) -> &'a [f64] {
        let listing = &self.portfolio.listings[symbol];
        if self.is_at_open() { listing.fill_prices(times) } else { listing.closes(times) }
    }
}

impl<'a> Ledger<'a> {
    /// With an equity of 1, in cash.
    pub fn new(terms: Terms<'a>, has_details: bool) -> Self {
        let Range { start, end } = terms.calendar.range;
        Self {
            terms,
            cash: 1.0,
            values: vec![0.0; end - start],
            traded: vec![0.0; end - start],
            now: start,
            closes: Closes::new(0.0, 1.0),
            curve: Curve::default(),
            exposed_until: start,
            tally: Tally::default(),
            details: has_details.then(Details::default),
        }
    }

    #[inline]
    fn start(&self) -> usize {
        self.terms.calendar.range.start
    }

    /// Equity, where the positions are worth `value`. After a ruin it counts on from 1, for the sake of later trades.
    #[inline]
    pub(super) fn equity(&mut self, value: f64) -> f64 {
        let equity = ties::difference(self.cash, -value);
        if equity > 0.0 || self.closes.equity != 0.0 {
            return equity.max(0.0);
        }
        self.cash = 1.0 - value;
        1.0
    }

    /// Adds `units` to `lot`, and returns the cash that they take.
    #[inline]
    pub(super) fn buy(&mut self, lot: &mut Lot, units: f64, at: Price) -> f64 {
        let (paid, start) = (at.of(units), self.start());
        self.traded[at.time - start] += units.abs() * at.price;
        (lot.units, lot.basis) = (lot.units + units, lot.basis + paid);
        paid
    }

    /// Counts `lot` at the closes of `times`, which come in the order of their starts.
    #[inline]
    pub(super) fn hold(&mut self, lot: &Lot, times: Range<usize>) {
        let (start, closes) = (self.start(), self.terms.of(lot.symbol).0.closes(times.clone()));
        for (value, close) in
            self.values[times.start - start..times.end - start].iter_mut().zip(closes)
        {
            *value += lot.units * close;
        }
        self.count_held(times.clone());
        if let Some(details) = &mut self.details {
            details.holdings.push((lot.symbol, times, lot.units));
        }
    }

    /// Counts a position at the closes of `times`, which come in the order of their starts.
    #[inline]
    pub(super) fn count_held(&mut self, times: Range<usize>) {
        self.tally.held += times.len() as f64;
        self.tally.exposed += times.end.saturating_sub(self.exposed_until.max(times.start)) as f64;
        self.exposed_until = self.exposed_until.max(times.end);
    }

    /// Charges `lot` its carry at the close of `time`, and returns that.
    pub(super) fn carry(&self, lot: &mut Lot, time: usize) -> f64 {
        let (listing, costs) = self.terms.of(lot.symbol);
        let charge = costs
            .charges(lot.side)
            .map_or(0.0, |all| lot.units.abs() * all[listing.bars_before(time + 1) - 1]);
        lot.basis += charge;
        charge
    }

    /// Ends `lot`, and returns the cash that it gives. One that is still open is only valued.
    #[inline]
    pub(super) fn end(&mut self, lot: &Lot, exit: Price, reason: Reason) -> f64 {
        let (d, entry, start) = (lot.side.sign(), lot.entry, self.start());
        let (received, prices) = (-exit.of(-lot.units), [entry.slipped(d), exit.slipped(-d)]);
        let profit = ties::difference(received, lot.basis);
        let trade_return = if profit == 0.0 { 0.0 } else { profit / lot.equity };
        self.tally.add_entry(entry.cost.fee, false);
        if reason != Reason::Open {
            self.tally.add_exit(entry.pnl_pp(lot.side, exit), trade_return, exit.time - entry.time);
            self.traded[exit.time - start] += lot.units.abs() * exit.price;
        }
        if let Some(details) = &mut self.details {
            let (&Lot { symbol, side, size, .. }, times) = (lot, [entry.time, exit.time]);
            let [entry_bar, exit_bar] =
                times.map(|time| self.terms.of(symbol).0.bars_before(time + 1) - 1);
            let position = Position {
                side,
                entry_bar,
                entry_price: entry.price,
                exit_bar,
                exit_price: exit.price,
                size,
                reason,
                ambiguous: false,
            };
            details.deals.push(Deal { symbol, position, times, prices, profit, trade_return });
        }
        received
    }

    /// Adds the cash to each close from now until `end`, all of whose positions have been counted.
    #[inline]
    pub(super) fn settle(&mut self, end: usize) {
        for at in self.now - self.start()..end - self.start() {
            let level = ties::difference(self.cash, -self.values[at]);
            self.curve.returns.push(self.closes.add(level, self.traded[at], at == 0));
            self.curve.log_equity.push(self.closes.equity.ln());
        }
        self.now = end;
    }

    pub(super) fn finish(self) -> (Books, Details) {
        let Self { closes, curve, tally, details, .. } = self;
        let mut details = details.unwrap_or_default();
        details.deals.sort_by_key(|deal| deal.times[0]);
        let kept = Some(closes.summary(curve.returns.len()));
        (Books { curve: Curve { traded: closes.traded, kept, ..curve }, tally }, details)
    }
}
