//! From a tile's condition bits to one point's positions.
//!
//! The bits are first moved from the bar of each decision to the bar of its fill, so that the rest
//! deals in fills alone. Bars count from the tile's start.

mod positions;
mod turns;

use ladder_core::{Reason, Side};
use ladder_rules::{Amount, Point};

use crate::bits::{self, Words};
use crate::prices::Prices;
use crate::simd::{Lanes, inlined, vectorized};
use crate::stops::{Fractions, Memos, Stops};
use crate::store::{Store, TILE_WORDS};
use crate::trades::Trades;

const SIDES: [Side; 2] = [Side::Long, Side::Short];
const SIGNS: [f64; 2] = [1.0, -1.0];
const NEVER: Words = [0; TILE_WORDS];

/// One side's conditions, at the bars of their fills.
struct Signals {
    /// The entry condition holds, and the exit condition does not.
    enter: Words,
    exit: Words,
}

#[derive(Clone, Copy, Default)]
struct Held {
    /// Its place in [`SIDES`].
    side: usize,
    price: f64,
    size: f64,
    /// The bar on which `max-bars` ends it, counted over all the bars.
    due_bar: usize,
    stops: Stops,
}

/// What is the same for every entry of one side.
#[derive(Clone, Copy)]
struct Terms {
    /// The stops and the size, unless they are read from series or forbid every entry.
    fixed: Option<(Fractions, f64)>,
    has_stops: bool,
    memo: Option<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Walker<'a> {
    point: &'a Point,
    terms: [Terms; 2],
    held: Option<Held>,
    /// Each side's last entry and exit bits in the tile before, which a late fill moves into this one.
    carries: [[bool; 2]; 2],
}

impl<'a> Walker<'a> {
    pub(crate) fn new(point: &'a Point, memos: &Memos) -> Self {
        let terms = SIDES.map(|side| {
            let rules = point.side(side);
            let size = match rules.size {
                Amount::Fixed(size) if size > 0.0 => Some(size),
                _ => None,
            };
            let has_stops = rules.amounts()[..3].iter().any(Option::is_some);
            Terms {
                fixed: Fractions::fixed(rules).zip(size),
                has_stops,
                memo: memos.find(side, rules),
            }
        });
        Self { point, terms, held: None, carries: Default::default() }
    }

    /// The [`Memos`] that its two sides use.
    pub(crate) fn memos(&self) -> [Option<usize>; 2] {
        self.terms.map(|terms| terms.memo)
    }

    /// Fills `trades` with this tile's positions.
    pub(crate) fn walk<S: Lanes>(
        &mut self,
        simd: S,
        store: &Store,
        prices: &Prices,
        memos: &mut Memos,
        trades: &mut Trades,
    ) {
        trades.continues_first = self.held.is_some();
        let Point { long, short, max_bars, .. } = self.point;
        let (two_sided, side) =
            (long.enter.is_some() && short.enter.is_some(), usize::from(long.enter.is_none()));
        let has_clock = max_bars.is_some() || prices.closing.is_some();
        let is_plain =
            !has_clock && self.terms.iter().all(|terms| terms.fixed.is_some() && !terms.has_stops);
        match (two_sided, has_clock, self.held) {
            (false, ..) if is_plain => {
                vectorized!(simd, self.in_and_out(side, store, prices, trades))
            }
            (true, _, Some(held)) if is_plain && long.exit.or(short.exit).is_none() => {
                vectorized!(simd, self.by_turns(held.side, store, prices, trades))
            }
            (false, false, _) => vectorized!(
                simd,
                self.by_positions::<false, false>(side, store, prices, memos, trades)
            ),
            (true, false, _) => vectorized!(
                simd,
                self.by_positions::<true, false>(side, store, prices, memos, trades)
            ),
            (_, true, _) => vectorized!(
                simd,
                self.by_positions::<true, true>(side, store, prices, memos, trades)
            ),
        }
        trades.holds_last = self.held.is_some();
        if trades.holds_last {
            let (last, bars) = (trades.count - 1, prices.tile.bars);
            trades.holds_last =
                !(prices.market.close_at_end && prices.tile.end() == prices.market.range.end);
            trades.exit_bar[last] = (bars - usize::from(!trades.holds_last)) as u16;
            trades.exit_price[last] = prices.close[bars - 1];
            trades.ending[last] =
                (if trades.holds_last { Reason::Open } else { Reason::End }, false);
        }
    }

    #[inline(always)]
    fn signals(&mut self, side: usize, store: &Store, prices: &Prices) -> Signals {
        let (tile, market, rules) = (prices.tile, prices.market, self.point.side(SIDES[side]));
        let Some(enter) = rules.enter else { return Signals { enter: NEVER, exit: NEVER } };
        let late = market.fill.delay_bars();
        let at_fill = inlined!(|id: usize, carry: &mut bool| {
            let mut words =
                if late == 1 { bits::delayed(store.words(id), carry) } else { *store.words(id) };
            bits::clear_from(&mut words, tile.bars);
            words
        });
        let mut signals =
            Signals { enter: at_fill(enter, &mut self.carries[side][0]), exit: NEVER };
        let mut first_bar = market.range.start;
        if let Some(exit) = rules.exit {
            signals.exit = at_fill(exit, &mut self.carries[side][1]);
            signals.enter.iter_mut().zip(&signals.exit).for_each(|(enter, exit)| *enter &= !exit);
            first_bar = first_bar.max(store.first_bar[exit]);
        }
        bits::clear_before(&mut signals.enter, (first_bar + late).saturating_sub(tile.start));
        signals
    }
}
