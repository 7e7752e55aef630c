//! A vector of points' conditions in one tile, moved from the bar of each decision to that of its fill.

use ladder_rules::{Amount, Market, Point, SideRules};

use crate::series::Store;
use crate::simd::{Lanes, MAX_LANES, kernel};
use crate::tile::{NOT_STARTED, TILE_WORDS, Tile, Words, words};
use crate::vector::{Bits, Vector};

/// One side's conditions over a word of bars.
#[derive(Clone, Copy)]
pub(crate) struct Signal<S: Lanes> {
    /// Its entry condition holds, and its exit condition does not.
    pub(crate) wanted: Bits<S>,
    pub(crate) exit: Bits<S>,
    /// Its stops and its size allow an entry.
    pub(crate) allowed: Bits<S>,
}

/// For each word, the long's and the short's.
pub(crate) struct Signals<S: Lanes>(pub(crate) [[Signal<S>; 2]; TILE_WORDS]);

impl<S: Lanes> Signal<S> {
    pub(crate) fn none(simd: S) -> Self {
        let none = Bits::splat(simd, 0);
        Self { wanted: none, exit: none, allowed: none }
    }
}

/// The bars of a word on which an order from within `market`'s range can fill.
#[inline(always)]
pub(super) fn in_range(market: &Market, tile: Tile, word: usize) -> u64 {
    tile.within(word, market.range.start + market.fill.delay_bars()..NOT_STARTED)
}

impl<S: Lanes> Signals<S> {
    pub(crate) fn new(simd: S) -> Self {
        Self([[Signal::none(simd); 2]; TILE_WORDS])
    }

    /// Spare lanes never enter. `last` has the decisions of the word before, and becomes the tile's last.
    pub(crate) fn load(
        &mut self,
        simd: S,
        store: &Store,
        points: &[Point],
        is_late: bool,
        last: &mut [Signal<S>; 2],
    ) {
        kernel!(S, {
            for (side, last) in last.iter_mut().enumerate() {
                if points
                    .first()
                    .is_some_and(|point| [&point.long, &point.short][side].enter.is_none())
                {
                    continue;
                }
                let mut rows = [[[0; TILE_WORDS]; MAX_LANES]; 3];
                for (lane, point) in points.iter().enumerate().take(S::F64_LANES) {
                    [rows[0][lane], rows[1][lane], rows[2][lane]] =
                        conditions(store, [&point.long, &point.short][side]);
                }
                let (wanted, exit, allowed) =
                    (rows[0].each_ref(), rows[1].each_ref(), rows[2].each_ref());
                for from in (0..TILE_WORDS).step_by(MAX_LANES) {
                    let wanted = Vector::columns(simd, &wanted, from);
                    let (exit, allowed) =
                        (Vector::columns(simd, &exit, from), Vector::columns(simd, &allowed, from));
                    for at in 0..MAX_LANES {
                        let now = Signal {
                            wanted: wanted[at].bits(),
                            exit: exit[at].bits(),
                            allowed: allowed[at].bits(),
                        };
                        let late = Signal {
                            wanted: now.wanted.delayed(last.wanted),
                            exit: now.exit.delayed(last.exit),
                            allowed: now.allowed.delayed(last.allowed),
                        };
                        (self.0[from + at][side], *last) = (if is_late { late } else { now }, now);
                    }
                }
            }
        })
    }
}

/// The fields of [`Signal`] for one point, at the bars of their decisions.
#[inline(always)]
fn conditions(store: &Store, rules: &SideRules) -> [Words; 3] {
    let mut wanted = rules.enter.map_or([0; TILE_WORDS], |id| *store.condition(id));
    let (mut exit, mut allowed) = ([0; TILE_WORDS], [!0; TILE_WORDS]);
    if let Some(id) = rules.exit {
        exit = *store.condition(id);
        wanted = words(|at| wanted[at] & !exit[at]);
        store.tile.clear_before(&mut wanted, store.first_bar[id]);
    }
    for amount in [&rules.stop_loss, &rules.take_profit, &rules.trail, &Some(rules.size)] {
        match *amount {
            Some(Amount::Series(id)) => {
                let positive = store.condition(id);
                allowed = words(|at| allowed[at] & positive[at]);
            }
            Some(Amount::Fixed(value)) if value <= 0.0 => allowed = [0; TILE_WORDS],
            Some(Amount::Fixed(_)) | None => {}
        }
    }
    [wanted, exit, allowed]
}
