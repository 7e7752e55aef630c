//! What both kinds of portfolio keep of their money: cash, equity at each close, and each trade's result.

use std::ops::Range;

use ladder_core::{Fill, Position, Reason, Side, ties, trade_pnl_pp};
use ladder_rules::{Listing, Market, Point, Portfolio};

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

/// A position, with its money.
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
    pub(super) ambiguous: bool,
}

/// When one fill is, its price before slippage, and its cost.
#[derive(Clone, Copy)]
pub(super) struct Price {
    pub(super) time: usize,
    pub(super) price: f64,
    pub(super) cost: Cost,
}

/// One run's money. Each list has a value for each time of the range.
pub struct Ledger<'a> {
    pub(super) terms: Terms<'a>,
    pub(super) cash: f64,
    /// The positions' value at each close, until that is [settled](Self::settle), and then equity.
    levels: Vec<f64>,
    /// The value of each time's fills.
    traded: Vec<f64>,
    /// The first time that is not settled.
    pub(super) now: usize,
    ruined_at: Option<usize>,
    /// The end of the closes that are known to have a position.
    exposed_until: usize,
    /// The closes with any position, and the positions at each, added up.
    exposed: usize,
    held: usize,
    pub(super) tally: Tally,
    pub(super) details: Option<Details>,
}

impl Price {
    #[inline]
    pub(super) fn slipped(self, sign: f64) -> f64 {
        self.price * (1.0 + sign * self.cost.slippage)
    }

    /// The cash that buying so many `units` takes. Selling is buying fewer than none.
    #[inline]
    pub(super) fn of(self, units: f64) -> f64 {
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
        Self {
            portfolio,
            calendar,
            costs,
            leverage: point.portfolio.as_ref().map_or(1.0, |own| own.leverage),
        }
    }

    #[inline]
    pub(super) fn of(self, symbol: usize) -> (&'a Listing<'a>, &'a Costs) {
        (&self.portfolio.listings[symbol], self.costs.get(symbol).unwrap_or(&self.costs[0]))
    }

    #[inline]
    pub(super) fn is_at_open(self) -> bool {
        self.calendar.fill == Fill::NextOpen
    }

    /// The symbol's price at the moment of the fills of each of `times`.
    #[inline]
    pub(super) fn fill_prices(self, symbol: usize, times: Range<usize>) -> &'a [f64] {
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
            levels: vec![0.0; end - start],
            traded: vec![0.0; end - start],
            now: start,
            ruined_at: None,
            exposed_until: start,
            exposed: 0,
            held: 0,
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
        if equity > 0.0 || self.ruined_at.is_none() {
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
        for (level, close) in
            self.levels[times.start - start..times.end - start].iter_mut().zip(closes)
        {
            *level += lot.units * close;
        }
        self.count_held(times.clone());
        if let Some(details) = &mut self.details {
            details.holdings.push((lot.symbol, times, lot.units));
        }
    }

    /// Counts a position at the closes of `times`, which come in the order of their starts.
    #[inline]
    pub(super) fn count_held(&mut self, times: Range<usize>) {
        self.held += times.len();
        self.exposed += times.end.saturating_sub(self.exposed_until.max(times.start));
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
        self.tally.add_entry(entry.cost.fee, lot.ambiguous);
        if reason != Reason::Open {
            self.tally.add_exit(entry.pnl_pp(lot.side, exit), trade_return, exit.time - entry.time);
            self.traded[exit.time - start] += lot.units.abs() * exit.price;
        }
        if let Some(details) = &mut self.details {
            let (&Lot { symbol, side, size, ambiguous, .. }, times) =
                (lot, [entry.time, exit.time]);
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
                ambiguous,
            };
            details.deals.push(Deal { symbol, position, times, prices, profit, trade_return });
        }
        received
    }

    /// Adds the cash to each close from now until `end`, all of whose positions have been counted.
    #[inline]
    pub(super) fn settle(&mut self, end: usize) {
        let (start, cash, mut is_solvent) = (self.start(), self.cash, true);
        let levels = &mut self.levels[self.now - start..end - start];
        for level in &mut *levels {
            *level = ties::difference(cash, -*level);
            is_solvent &= *level > 0.0;
        }
        if !is_solvent && self.ruined_at.is_none() {
            self.ruined_at = levels.iter().position(|&level| level <= 0.0).map(|at| self.now + at);
        }
        self.now = end;
    }

    /// Settles one time, given its positions' `value` at the close and what it `traded`.
    #[inline]
    pub(super) fn close(&mut self, value: f64, traded: f64) {
        let (at, level) = (self.now - self.start(), ties::difference(self.cash, -value));
        (self.levels[at], self.traded[at]) = (level, traded);
        if level <= 0.0 {
            self.ruined_at.get_or_insert(self.now);
        }
        self.now += 1;
    }

    pub(super) fn finish(mut self) -> (Books, Details) {
        (self.tally.held, self.tally.exposed) = (self.held as f64, self.exposed as f64);
        let (start, Self { levels, mut traded, ruined_at, tally, details, .. }) =
            (self.terms.calendar.range.start, self);
        let solvent = ruined_at.map_or(levels.len(), |time| time - start);
        let (mut returns, mut log_equity) =
            (vec![0.0; levels.len()], vec![f64::NEG_INFINITY; levels.len()]);
        let before = [&[1.0], &levels[..]].concat();
        for (((own, traded), &level), &before) in
            returns.iter_mut().zip(&mut traded).zip(&levels[..solvent]).zip(&before)
        {
            (*own, *traded) = (ties::difference(level, before) / before, *traded / before);
        }
        log_equity.iter_mut().zip(&levels[..solvent]).for_each(|(log, level)| *log = level.ln());
        returns.iter_mut().skip(solvent).take(1).for_each(|own| *own = -1.0);
        let mut details = details.unwrap_or_default();
        details.deals.sort_by_key(|deal| deal.times[0]);
        (
            Books { curve: Curve { returns, log_equity, traded: traded.iter().sum() }, tally },
            details,
        )
    }
}
