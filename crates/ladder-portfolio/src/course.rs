//! One trade, from the decision that takes a slot to its end. Exits are always taken, so no other symbol has a say in it.

use ladder_core::{Fill, Position, Reason, Side};
use ladder_reference::positions::{Order, Trader};
use ladder_reference::series::Values;
use ladder_reference::stops::{Bar, Levels};
use ladder_rules::{Amount, Listing, Market, Point, RuleError};
use ladder_simd::Lanes;

use crate::signals::{OfSymbol, SIDES, Signals, bit};

pub(crate) struct Course {
    /// None if the entry never filled.
    pub(crate) position: Option<Position>,
    /// The bar at whose decision the slot is free again, if that is within the range.
    pub(crate) frees_at: Option<usize>,
    /// For the shortcut: that decision ended it, and so does not want the same side.
    pub(crate) is_left_by_rules: bool,
}

/// The general way, which takes the reference's steps on the bars of the trade alone.
pub(crate) struct BarByBar<'a> {
    symbols: &'a [OfSymbol<'a>],
    point: &'a Point,
    calendar: &'a Market<'a>,
    /// Each with the decision that ended its last position, which may reverse it.
    traders: Vec<Option<Box<Leaving<'a>>>>,
}

type Leaving<'a> = (Trader<'a, OfSymbol<'a>>, Option<(usize, Order)>);

impl<'a> BarByBar<'a> {
    pub(crate) fn new(symbols: &'a [OfSymbol<'a>], point: &'a Point, calendar: &'a Market) -> Self {
        Self { symbols, point, calendar, traders: symbols.iter().map(|_| None).collect() }
    }

    /// None unless the rules enter `side` at `bar`. Each symbol is asked from the bar at which its slot came free on.
    pub(crate) fn follow(
        &mut self,
        symbol: usize,
        mut bar: usize,
        side: Side,
    ) -> Result<Option<Course>, RuleError> {
        let values = &self.symbols[symbol];
        let listing = &values.0.portfolio.listings[symbol];
        let (trader, left) = &mut **self.traders[symbol]
            .get_or_insert_with(|| (Trader::new(&listing.market, self.point, values), None).into());
        let mut order = left
            .filter(|&(at, _)| at == bar)
            .map_or_else(|| trader.decide(bar), |(_, order)| Ok(order))?;
        if order.entries[side as usize].is_none() {
            return Ok(None);
        }
        let (end, mut frees_at) = (listing.bars_before(self.calendar.range.end), None);
        loop {
            trader.place(bar, order)?;
            if bar + 1 == end || (frees_at.is_some() && !trader.is_holding()) {
                break;
            }
            bar += 1;
            trader.reach(bar)?;
            if !trader.is_holding() {
                frees_at = frees_at.or(Some(bar));
                break;
            }
            order = trader.decide(bar)?;
            if !trader.will_remain(&order, bar) {
                (*left, frees_at) = (Some((bar, order)), Some(bar));
                order.entries = [None; 2];
            }
        }
        trader.finish(bar, self.calendar.close_at_end);
        Ok(Some(Course { position: trader.positions.pop(), frees_at, is_left_by_rules: false }))
    }
}

/// The shortcut for market entries with stops that are fractions. It finds the rules' exit 64 bars at a time.
pub(crate) struct ByBits<'a> {
    signals: &'a Signals<'a>,
    point: &'a Point,
    calendar: &'a Market<'a>,
    /// As [`Signals::bits`], by side.
    bits: [[Option<&'a [u64]>; 2]; 2],
    symbols: &'a [Symbol<'a>],
}

pub(crate) struct Symbol<'a> {
    /// The open, high, low and close that stops see, and the prices of fills, up to the end of the range.
    prices: [&'a [f64]; 4],
    fills: &'a [f64],
    /// The time of its first bar.
    listed: usize,
    delisted_at: Option<usize>,
}

impl<'a> Symbol<'a> {
    pub(crate) fn new(listing: &'a Listing, calendar: &Market) -> Self {
        let (market, [open, high, low]) = (&listing.market, listing.market.stop_prices());
        Self {
            prices: [open, high, low, market.bars.close()],
            fills: &market.fill_prices()[..listing.bars_before(calendar.range.end)],
            listed: listing.listed.start,
            delisted_at: market.delisted_at,
        }
    }
}

impl<'a> ByBits<'a> {
    pub(crate) fn new(
        signals: &'a Signals,
        symbols: &'a [Symbol],
        point: &'a Point,
        calendar: &'a Market,
    ) -> Self {
        Self {
            signals,
            point,
            calendar,
            bits: SIDES.map(|side| signals.bits(point, side)),
            symbols,
        }
    }

    /// Asks for each symbol's exit conditions at about `time`.
    #[inline(always)]
    pub(crate) fn prefetch<S: Lanes>(&self, simd: S, time: usize) {
        for exit in self.bits.iter().filter_map(|[_, exit]| *exit) {
            for (own, first_spot) in self.symbols.iter().zip(&self.signals.spots) {
                let word = (first_spot + time.saturating_sub(own.listed)) / 64;
                simd.prefetch(exit.get(word..word + 1).unwrap_or_default());
            }
        }
    }

    /// The first of the `spots` at which the rules end a position of `side`, or else their end.
    #[inline(always)]
    fn leaves_at(&self, side: Side, spots: std::ops::Range<usize>) -> usize {
        let (mut word, mut mask) = (spots.start / 64, u64::MAX << (spots.start % 64));
        while 64 * word < spots.end {
            let ([enter, exit], [other_enter, other_exit]) =
                (self.words(side, word), self.words(SIDES[1 - side as usize], word));
            match (exit | (other_enter & !other_exit & !enter)) & mask {
                0 => (word, mask) = (word + 1, u64::MAX),
                bits => return spots.end.min(64 * word + bits.trailing_zeros() as usize),
            }
        }
        spots.end
    }

    #[inline(always)]
    fn words(&self, side: Side, word: usize) -> [u64; 2] {
        let [enter, exit] = self.bits[side as usize];
        [enter.map_or(0, |all| all[word]), exit.map_or(0, |all| all[word])]
    }

    /// Whether the conditions call for `side` at `spot`, in a strategy of both sides.
    #[inline(always)]
    pub(crate) fn is_wanted(&self, side: Side, spot: usize) -> bool {
        let [enter, exit] = self.words(side, spot / 64);
        bit(&[enter & !exit], spot % 64)
    }

    /// The trade of an entry whose condition holds at `bar`, with a size of 1. None where it is skipped whatever is held.
    #[inline(always)]
    pub(crate) fn follow(&self, symbol: usize, bar: usize, side: Side) -> Option<Course> {
        let (own, first_spot, values) =
            (&self.symbols[symbol], self.signals.spots[symbol], OfSymbol(self.signals, symbol));
        let amount = |amount: Option<Amount>| {
            amount.map_or(Some(None), |amount| {
                values.read(amount, bar).filter(|&value| value > 0.0).map(Some)
            })
        };
        let rules = self.point.side(side);
        let (stop_loss, take_profit, trail) =
            (amount(rules.stop_loss)?, amount(rules.take_profit)?, amount(rules.trail)?);
        let awaits_costs = self.point.varying.is_some()
            && self.point.awaited(side).any(|id| values.at(id, bar).is_none());
        if self.bits[side as usize][1].is_some_and(|exit| bit(exit, first_spot + bar))
            || own.delisted_at == Some(bar)
            || awaits_costs
        {
            return None;
        }
        let (delay, at_open, end) = (
            self.calendar.fill.delay_bars(),
            self.calendar.fill == Fill::NextOpen,
            own.fills.len(),
        );
        let entry_bar = bar + delay;
        if entry_bar == end || (!at_open && own.delisted_at == Some(entry_bar)) {
            let frees_at = Some(entry_bar).filter(|&bar| bar < end);
            return Some(Course { position: None, frees_at, is_left_by_rules: false });
        }
        let by_rules = self.leaves_at(side, first_spot + bar + 1..first_spot + end) - first_spot;
        let decided = self.point.max_bars.map_or(by_rules, |most| by_rules.min(bar + most));
        let (entry_price, ordered) = (own.fills[entry_bar], decided + delay);
        let (mut exit, mut frees_at) = match own.fills.get(ordered) {
            Some(&price) => (
                (
                    ordered,
                    price,
                    if decided == by_rules { Reason::Signal } else { Reason::Time },
                    false,
                ),
                decided,
            ),
            None if own.delisted_at == Some(end - 1) => {
                ((end - 1, own.prices[3][end - 1], Reason::Delisted, false), end - 1)
            }
            None => (
                (
                    end - 1,
                    own.prices[3][end - 1],
                    if self.calendar.close_at_end { Reason::End } else { Reason::Open },
                    false,
                ),
                decided,
            ),
        };
        let mut is_left_by_rules = true;
        if stop_loss.or(take_profit).or(trail).is_some() {
            let (d, late) = (side.sign(), usize::from(!at_open));
            let levels_at = |best| {
                Levels::new(
                    side,
                    [d * entry_price, best],
                    [stop_loss, take_profit, trail],
                    [None; 2],
                )
            };
            let (mut best, mut levels) = (d * entry_price, levels_at(d * entry_price));
            for bar in entry_bar + late..end.min(ordered + late) {
                let seen = Bar::new(side, own.prices.map(|prices| prices[bar]));
                if let Some((price, reason, ambiguous)) = levels.exit(seen, None) {
                    (exit, frees_at, is_left_by_rules) =
                        ((bar, d * price, reason, ambiguous), bar.min(decided), decided < bar);
                    break;
                } else if trail.is_some() && seen.best > best {
                    (best, levels) = (seen.best, levels_at(seen.best));
                }
            }
        }
        let (exit_bar, exit_price, reason, ambiguous) = exit;
        let position = Position {
            side,
            entry_bar,
            entry_price,
            exit_bar,
            exit_price,
            size: 1.0,
            reason,
            ambiguous,
        };
        let frees_at = Some(frees_at).filter(|&bar| bar < end);
        Some(Course { position: Some(position), frees_at, is_left_by_rules })
    }
}
