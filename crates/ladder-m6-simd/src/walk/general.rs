//! The general walk: one bar of one strategy, with a grid point in each lane.
//!
//! No branch within a word depends on a price, so it runs at one speed whatever they do. A short is a
//! long on mirrored prices. It is compiled for a few sets of features, and the least that serves is taken.

use ladder_core::Fill;
use ladder_rules::{Market, Point};

use super::amounts::{Amounts, within_reach};
use super::bar::{Bars, CLOCK, HeldLevels, Position, STOP, TARGET, TRAIL, VECTORS, Word};
use super::fills::{Fills, WordOfFills};
use super::signals::{Signals, in_range};
use crate::prices::Prices;
use crate::series::Store;
use crate::simd::{Lanes, inlined, kernel};
use crate::tile::WORD_BARS;
use crate::vector::{Bits, Vector};

/// What a batch uses.
#[derive(Clone, Copy)]
pub(super) struct Features {
    pub(super) stop: bool,
    pub(super) target: bool,
    pub(super) trail: bool,
    /// `max-bars`, `flat-at`, or stops that act between a decision and its fill.
    pub(super) clock: bool,
}

impl Features {
    pub(super) const ALL: Self = Self { stop: true, target: true, trail: true, clock: true };
}

pub(super) struct Inputs<'a, S: Lanes> {
    pub(super) simd: S,
    pub(super) market: &'a Market<'a>,
    pub(super) prices: &'a Prices,
    pub(super) store: &'a Store<'a>,
    pub(super) points: [&'a [Point]; VECTORS],
    pub(super) signals: &'a [Signals<S>; VECTORS],
    pub(super) sides: [bool; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Walker<S: Lanes> {
    positions: [[Position<S>; 2]; VECTORS],
    /// Where each was held after the orders, and after the stops, in the word before.
    last: [[[Bits<S>; 2]; 2]; VECTORS],
}

/// For each vector and side, a word's stop-loss, target and trail as fractions, and the levels that held.
pub(super) struct Levels<S: Lanes> {
    fractions: [[[Amounts<S>; 3]; 2]; VECTORS],
    held: [[HeldLevels<S>; 2]; VECTORS],
}

impl<S: Lanes> Levels<S> {
    pub(super) fn new(simd: S) -> Self {
        use std::array::from_fn;
        let fractions = from_fn(|_| from_fn(|_| from_fn(|_| Amounts::new(simd))));
        Self { fractions, held: [[[[Vector::splat(simd, 0.0); WORD_BARS]; 2]; 2]; VECTORS] }
    }
}

impl<S: Lanes> Walker<S> {
    pub(super) fn new(simd: S) -> Self {
        Self {
            positions: [[Position::flat(simd); 2]; VECTORS],
            last: [[[Bits::splat(simd, 0); 2]; 2]; VECTORS],
        }
    }

    pub(super) fn walk(
        &mut self,
        features: Features,
        inputs: &Inputs<S>,
        levels: &mut Levels<S>,
        fills: &mut [Fills<S>; VECTORS],
    ) {
        let Features { stop, target, trail, clock } = features;
        let walk = match (stop, target, trail, clock) {
            (_, false, false, false) => Self::with::<STOP>,
            (_, _, false, false) => Self::with::<{ STOP | TARGET }>,
            (false, false, _, false) => Self::with::<TRAIL>,
            (false, false, false, _) => Self::with::<CLOCK>,
            (_, _, _, false) => Self::with::<{ STOP | TARGET | TRAIL }>,
            _ => Self::with::<{ STOP | TARGET | TRAIL | CLOCK }>,
        };
        walk(self, inputs, levels, fills)
    }

    fn with<const FEATURES: u8>(
        &mut self,
        inputs: &Inputs<S>,
        levels: &mut Levels<S>,
        fills: &mut [Fills<S>; VECTORS],
    ) {
        match inputs.sides {
            [true, true] => self.tile::<FEATURES, 2>(0, inputs, levels, fills),
            [is_long, _] => self.tile::<FEATURES, 1>(usize::from(!is_long), inputs, levels, fills),
        }
    }

    /// Walks so many `SIDES`, from the long or from the short. They take the first places in each array.
    fn tile<const FEATURES: u8, const SIDES: usize>(
        &mut self,
        first_side: usize,
        inputs: &Inputs<S>,
        Levels { fractions, held: levels }: &mut Levels<S>,
        fills: &mut [Fills<S>; VECTORS],
    ) {
        let &Inputs { simd, market, prices, store, points, signals, .. } = inputs;
        let side = move |place: usize| if SIDES == 2 { place } else { first_side % 2 };
        let (late, at_open) = (market.fill.delay_bars(), market.fill == Fill::NextOpen);
        let kinds = || (0..3).filter(|kind| FEATURES >> kind & 1 == 1);
        kernel!(S, {
            let mut shares = [[false; 3]; VECTORS];
            for (vector, points) in points.into_iter().enumerate() {
                for kind in kinds() {
                    for (place, fractions) in fractions[vector].iter_mut().enumerate().take(SIDES) {
                        let rules =
                            |lane: usize| [&points[lane].long, &points[lane].short][side(place)];
                        fractions[kind].choose(points.len(), |lane| {
                            rules(lane).amounts()[kind].map(within_reach)
                        });
                    }
                    shares[vector][kind] = SIDES == 2
                        && fractions[vector][1][kind].repeats(&fractions[vector][0][kind]);
                }
            }
            let bars = Bars::<S, FEATURES, SIDES>::new(simd, market.fill, prices, points, side(0));
            let none = Bits::splat(simd, 0);
            for word in 0..prices.tile.words() {
                let may_enter =
                    Bits::splat(simd, prices.may_enter[word] & in_range(market, prices.tile, word));
                let mut is_busy = false;
                for vector in 0..VECTORS {
                    let mut enters = none;
                    for place in 0..SIDES {
                        let own = &signals[vector].0[word][side(place)];
                        enters = enters | (own.wanted & own.allowed & may_enter);
                        is_busy |= self.positions[vector][place].is_busy();
                    }
                    if enters.any().bits() != 0 {
                        is_busy = true;
                        for kind in kinds() {
                            for fractions in
                                &mut fractions[vector][..SIDES - usize::from(shares[vector][kind])]
                            {
                                fractions[kind].load(simd, store, word, late);
                            }
                        }
                    }
                    fills[vector].words[word] = WordOfFills::none(simd);
                }
                if !is_busy {
                    self.last = [[[none; 2]; 2]; VECTORS];
                    continue;
                }

                let start = inlined!(|vector: usize, place: usize| {
                    let of = inlined!(|kind: usize| fractions[vector]
                        [if shares[vector][kind] { 0 } else { place }][kind]
                        .by_bar());
                    let signals = &signals[vector].0[word];
                    let (own, other) = (&signals[side(place)], &signals[1 - side(place)]);
                    let allowed = own.allowed & may_enter;
                    let (enters, keeps) = match FEATURES & CLOCK {
                        0 => (
                            own.wanted & !other.wanted & allowed,
                            !(own.exit | (other.wanted & !own.wanted)),
                        ),
                        _ => (own.wanted, !own.exit),
                    };
                    Word {
                        enters,
                        keeps,
                        allowed,
                        fractions: [of(0), of(1), of(2)],
                        after_orders: none,
                        after_stops: none,
                        by_trail: none,
                    }
                });
                let mut words =
                    [[start(0, 0), start(0, SIDES - 1)], [start(1, 0), start(1, SIDES - 1)]];
                bars.walk(word, &mut self.positions, &mut words, levels);

                for (vector, fills) in fills.iter_mut().enumerate() {
                    for place in 0..SIDES {
                        let Word { after_orders, after_stops, by_trail, .. } = words[vector][place];
                        let last = std::mem::replace(
                            &mut self.last[vector][place],
                            [after_orders, after_stops],
                        );
                        let (before_orders, before_stops, held) = match at_open {
                            true => (after_stops.delayed(last[1]), after_orders, after_stops),
                            false => (after_stops, after_orders.delayed(last[0]), after_orders),
                        };
                        let (out, stopped) = (&mut fills.words[word], before_stops & !after_stops);
                        out.entered[side(place)] = after_orders & !before_orders;
                        out.left = out.left | (before_orders & !after_orders);
                        (out.held, out.stopped) = (out.held | held, out.stopped | stopped);
                        out.by_trail = out.by_trail
                            | (stopped & if FEATURES & STOP == 0 { !none } else { by_trail });
                        bars.price_stops(word, place, stopped, &levels[vector][place], fills);
                    }
                }
            }
        })
    }
}
