//! The walk for any strategy. With stops, where a position ends depends on where it began, so it
//! goes from one position to the next.
//!
//! Whether the next fill is near or far, a stop or a signal, is a coin toss. So the loop chooses by
//! selection, and not by branching.

use std::hint::select_unpredictable as select;

use ladder_core::{Fill, Reason};
use ladder_rules::Amount;

use super::{Held, NEVER, SIDES, SIGNS, Walker};
use crate::bits::{self, Finder};
use crate::prices::Prices;
use crate::simd::inlined;
use crate::stops::{Fractions, Hit, Memos, Stops};
use crate::store::{Store, TILE_BARS};
use crate::trades::{CAPACITY, Trades};

impl Walker<'_> {
    /// `only_side` is the one that the strategy enters, unless it is `TWO_SIDED`. Without `CLOCK` it
    /// has neither `max-bars` nor `flat-at`.
    #[inline(always)]
    pub(super) fn by_positions<const TWO_SIDED: bool, const CLOCK: bool>(
        &mut self,
        only_side: usize,
        store: &Store,
        prices: &Prices,
        memos: &mut Memos,
        trades: &mut Trades,
    ) {
        let (entries, leaves, reversals, enters_short);
        if TWO_SIDED {
            let (long, short) = (self.signals(0, store, prices), self.signals(1, store, prices));
            entries = Finder::new(bits::map(|at| {
                (long.enter[at] ^ short.enter[at]) & prices.may_enter[at]
            }));
            leaves = [
                Finder::new(bits::map(|at| long.exit[at] | (short.enter[at] & !long.enter[at]))),
                Finder::new(bits::map(|at| short.exit[at] | (long.enter[at] & !short.enter[at]))),
            ];
            reversals = [
                bits::map(|at| short.enter[at] & prices.may_enter[at]),
                bits::map(|at| long.enter[at] & prices.may_enter[at]),
            ];
            enters_short = short.enter;
        } else {
            let own = self.signals(only_side, store, prices);
            entries = Finder::new(bits::map(|at| own.enter[at] & prices.may_enter[at]));
            (leaves, reversals, enters_short) =
                ([Finder::new(own.exit), Finder::new(NEVER)], [NEVER; 2], NEVER);
        }
        let side_at = inlined!(|bar: usize| if TWO_SIDED {
            usize::from(bits::get(&enters_short, bar))
        } else {
            only_side % 2
        });
        let (tile, fill) = (prices.tile, prices.market.fill);
        let max_bars = self.point.max_bars.unwrap_or(usize::MAX / 2);
        // An order at the open comes before the stops of its bar, and one at the close comes after.
        let at_open = usize::from(fill == Fill::NextOpen);
        let mut count = 0;

        // Books a position, and returns the bar and side of the next entry. `from` is the first bar
        // on which an order may fill, and `unchecked` the first for the stops. `search` is given the
        // end of the bars to check, and whether a position that is not stopped outlasts the tile.
        macro_rules! follow {
            ($entry:expr, $side:expr, $price:expr, $size:expr, $due_bar:expr, $from:expr, $unchecked:expr, $search:expr) => {{
                let side = $side;
                let leave = leaves[if TWO_SIDED { side } else { 0 }].next($from);
                let order = if CLOCK { leave.min($due_bar - tile.start) } else { leave };
                let closing = prices.closing.as_ref().filter(|_| CLOCK).map_or(TILE_BARS, |closing| closing.next($unchecked));
                let unstopped = if CLOCK { order.min(closing) } else { order };
                let checked_to = (order + 1 - at_open).min(tile.bars);
                let checked_to = if CLOCK { checked_to.min(closing + 1) } else { checked_to };
                let hit: Hit = $search(checked_to, unstopped >= tile.bars);
                let is_stopped = usize::from(hit.bar) < checked_to;
                let exit = select(is_stopped, hit.bar.into(), unstopped);
                let (plain_prices, reason) = match CLOCK {
                    true if closing < order => (&prices.close, Reason::Session),
                    true if leave != order => (&prices.fill, Reason::Time),
                    _ => (&prices.fill, Reason::Signal),
                };
                let at = count.min(CAPACITY - 1);
                (trades.entry_bar[at], trades.exit_bar[at]) = ($entry as u16, exit as u16);
                (trades.entry_price[at], trades.sign[at], trades.size[at]) = ($price, SIGNS[side], $size);
                trades.exit_price[at] = *select(is_stopped, &hit.price, &plain_prices[unstopped % TILE_BARS]);
                trades.ending[at] = select(is_stopped, hit.ending, (reason, false));
                count += 1;

                // The rules are read at the close of a stop's bar, so an entry at that close is taken.
                let entry = entries.next(exit + usize::from(!(is_stopped & (fill == Fill::Close))));
                // An order that ends one side can enter only the other. One at the next close was
                // decided while the position was held, so it stands even after a stop.
                let has_order = (exit == order) & (exit < tile.bars) & (!is_stopped | (fill == Fill::NextClose));
                let reverses = TWO_SIDED && has_order & bits::get(&reversals[side], exit);
                select(reverses, (exit, 1 - side), (entry, side_at(entry)))
            }};
        }

        let mut still_held = None;
        let mut search = inlined!(|mut held: Held, from: usize, to: usize, may_outlast: bool| {
            let hit = held.stops.first_hit(
                prices,
                held.side,
                from,
                if self.terms[held.side].has_stops { to } else { 0 },
            );
            if may_outlast && usize::from(hit.bar) >= to {
                still_held = Some(held);
            }
            hit
        });
        let (mut entry, mut side) = match self.held {
            Some(held) => follow!(
                0,
                held.side,
                held.price,
                held.size,
                held.due_bar,
                0,
                0,
                inlined!(|to, may_outlast| search(held, 0, to, may_outlast))
            ),
            None => (entries.next(0), side_at(entries.next(0))),
        };
        while entry < tile.bars {
            let (terms, read);
            (terms, side) = (
                &self.terms[if TWO_SIDED { side } else { only_side } % 2],
                if TWO_SIDED { side } else { only_side } % 2,
            );
            let amounts = if terms.fixed.is_some() {
                &terms.fixed
            } else {
                read = self.read_terms(store, side, tile.start + entry - fill.delay_bars());
                &read
            };
            let Some((fractions, size)) = amounts else {
                entry = entries.next(entry + 1);
                side = side_at(entry);
                continue;
            };
            let (price, due_bar, unchecked) = (
                prices.fill[entry % TILE_BARS],
                tile.start + entry + max_bars,
                entry + 1 - at_open,
            );
            let stops = inlined!(|| Stops::new(SIGNS[side], price, *fractions));
            let mut first_hit = inlined!(|to: usize, may_outlast: bool| match terms.memo {
                // A position that may outlast the tile needs its own search, for the state of its trail.
                Some(memo) if !may_outlast =>
                    memos.first_hit(memo, prices, side, unchecked, to, stops),
                _ => search(
                    Held { side, price, size: *size, due_bar, stops: stops() },
                    unchecked,
                    to,
                    may_outlast
                ),
            });
            (entry, side) =
                follow!(entry, side, price, *size, due_bar, entry + 1, unchecked, first_hit);
        }
        (trades.count, self.held) = (count, still_held);
    }

    /// The stops and size of an entry decided at `bar`, or none if it is skipped.
    fn read_terms(&self, store: &Store, side: usize, bar: usize) -> Option<(Fractions, f64)> {
        let rules = self.point.side(SIDES[side]);
        let read = |amount: Amount| {
            let value = match amount {
                Amount::Fixed(value) => value,
                Amount::Series(id) if bar >= store.first_bar[id] => {
                    store.values(id, bar..bar + 1)[0]
                }
                Amount::Series(_) => return None,
            };
            (value > 0.0).then_some(value)
        };
        Some((Fractions::read(rules, read)?, read(rules.size)?))
    }
}
