//! The shortcut for market entries whose stops are fixed at the entry, or trail it: a bar at a time, with a
//! grid point in each lane.
//!
//! It passes over each block of eight bars in which nothing can happen. Within the others no branch
//! depends on a price, which bounds its cost whatever they do. A short is a long on mirrored prices. It
//! is compiled for a few sets of features, and the least that serves is taken.

use ladder_core::Fill;
use ladder_simd::{Bits, Lanes, Mask, Vector, inlined, kernel};

use super::bar::{Bars, CLOCK, Each, Position, STOP, TARGET, TRAIL, Word};
use super::fills::Fills;
use super::inputs::{Inputs, VECTORS};
use super::rules::amounts;
use super::signals::in_range;
use crate::prices::{BLOCK_BARS, Column};
use crate::tile::set_bits;

/// What a batch uses.
#[derive(Clone, Copy)]
pub(super) struct Features {
    pub(super) stop: bool,
    pub(super) target: bool,
    pub(super) trail: bool,
    /// `max-bars`, `flat-at`, or stops that act between a decision and its fill.
    pub(super) clock: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Walker<S: Lanes> {
    features: Features,
    positions: Each<Position<S>>,
    /// Where each was held after the orders, and after the stops, in the word before.
    last: Each<[Bits<S>; 2]>,
}

/// Room to work in, which all the points of a batch share.
pub(super) struct Scratch<S: Lanes>(Box<Each<Word<S>>>);

impl<S: Lanes> Scratch<S> {
    pub(super) fn new(simd: S) -> Self {
        Self(Box::new([[Word::new(simd); 2]; VECTORS]))
    }
}

impl<S: Lanes> Walker<S> {
    pub(super) fn new(simd: S, features: Features) -> Self {
        Self {
            features,
            positions: [[Position::flat(simd); 2]; VECTORS],
            last: [[[Bits::splat(simd, 0); 2]; 2]; VECTORS],
        }
    }

    pub(super) fn walk(
        &mut self,
        inputs: &Inputs<S>,
        scratch: &mut Scratch<S>,
        fills: &mut [Fills<S>; VECTORS],
    ) {
        let Features { stop, target, trail, clock } = self.features;
        let walk = match (stop, target, trail, clock) {
            (_, false, false, false) => Self::with::<STOP>,
            (_, _, false, false) => Self::with::<{ STOP | TARGET }>,
            (false, false, _, false) => Self::with::<TRAIL>,
            (false, false, false, _) => Self::with::<CLOCK>,
            (_, _, _, false) => Self::with::<{ STOP | TARGET | TRAIL }>,
            _ => Self::with::<{ STOP | TARGET | TRAIL | CLOCK }>,
        };
        walk(self, inputs, scratch, fills)
    }

    fn with<const FEATURES: u8>(
        &mut self,
        inputs: &Inputs<S>,
        scratch: &mut Scratch<S>,
        fills: &mut [Fills<S>; VECTORS],
    ) {
        match inputs.rules[0].sides.each_ref().map(|side| side.enter.is_some()) {
            [true, true] => self.tile::<FEATURES, 2>(0, inputs, scratch, fills),
            [is_long, _] => self.tile::<FEATURES, 1>(usize::from(!is_long), inputs, scratch, fills),
        }
    }

    /// Walks so many `SIDES`, from the long or from the short. They take the first places in each array.
    fn tile<const FEATURES: u8, const SIDES: usize>(
        &mut self,
        first_side: usize,
        inputs: &Inputs<S>,
        Scratch(words): &mut Scratch<S>,
        fills: &mut [Fills<S>; VECTORS],
    ) {
        let &Inputs { simd, market, prices, store, rules, signals } = inputs;
        let side = move |place: usize| if SIDES == 2 { place } else { first_side % 2 };
        let mirrored = [0, SIDES - 1].map(|place| {
            &**prices.mirrored[side(place)].as_ref().expect("an entered side is mirrored")
        });
        // A lone vector stands in for the second too.
        let (signals, rules) =
            ([&signals[0], &signals[rules.len() - 1]], [&rules[0], &rules[rules.len() - 1]]);
        kernel!(S, {
            let (none, at_open) = (Bits::splat(simd, 0), market.fill == Fill::NextOpen);
            let (max_bars, fractions) =
                ([Vector::splat(simd, 0.0); VECTORS], [[[None; 3]; 2]; VECTORS]);
            let mut bars = Bars::<S, FEATURES, SIDES> {
                simd,
                fill: market.fill,
                prices,
                mirrored,
                max_bars,
                fractions,
            };
            for (vector, rules) in rules.into_iter().enumerate() {
                bars.max_bars[vector] = rules.max_bars;
                for place in 0..SIDES {
                    let (own, first) = (&rules.sides[side(place)], &rules.sides[side(0)]);
                    for kind in (0..3).filter(|kind| FEATURES >> kind & 1 == 1) {
                        words[vector][place].set_fractions(
                            simd,
                            kind,
                            mirrored[place],
                            &[own.fixed[kind]; BLOCK_BARS],
                        );
                        if let Some(ids) = &own.series[kind]
                            && (place == 0 || own.series[kind] != first.series[kind])
                        {
                            bars.fractions[vector][place][kind] =
                                Some(amounts::<S>(store, ids, market.fill.delay_bars()));
                        }
                    }
                }
            }

            for word in 0..prices.tile.words() {
                let may_enter =
                    Bits::splat(simd, prices.may_enter[word] & in_range(market, prices.tile, word));
                // With fills at the close, `flat-at` is one more exit.
                let stays = Bits::splat(simd, if at_open { !0 } else { !prices.closing[word] });
                for (words, signals) in words.iter_mut().zip(signals) {
                    for (place, out) in words.iter_mut().enumerate().take(SIDES) {
                        let (own, other) =
                            (&signals[side(place)], signals[1 - side(place)].wanted[word]);
                        let (wanted, allowed) = (own.wanted[word], own.allowed[word] & may_enter);
                        (out.enters, out.keeps, out.allowed) = match FEATURES & CLOCK {
                            0 => (
                                wanted & !other & allowed,
                                !(own.exit[word] | (other & !wanted)),
                                allowed,
                            ),
                            _ => (wanted, !own.exit[word] & stays, allowed),
                        };
                    }
                }
                bars.walk(word, &mut self.positions, words);

                for (vector, fills) in fills.iter_mut().enumerate() {
                    let (mut left, mut held, mut stopped) = (none, none, [none; 2]);
                    for place in 0..SIDES {
                        let (own, position, last) = (
                            &words[vector][place],
                            &self.positions[vector][place],
                            &mut self.last[vector][place],
                        );
                        let after_stops = position.after_stops;
                        let before_orders =
                            if at_open { after_stops.delayed(last[1]) } else { after_stops };
                        let after_orders = match FEATURES & CLOCK {
                            0 => before_orders.select(own.keeps, own.enters),
                            _ => position.after_orders,
                        };
                        let before_stops =
                            if at_open { after_orders } else { after_orders.delayed(last[0]) };
                        (*last, stopped[place]) =
                            ([after_orders, after_stops], before_stops & !after_stops);
                        fills.words[word].entered[side(place)] = after_orders & !before_orders;
                        left = left | (before_orders & !after_orders);
                        held = held | if at_open { after_stops } else { after_orders };
                    }
                    let out = &mut fills.words[word];
                    (out.left, out.held, out.stopped) = (left, held, stopped[0] | stopped[1]);
                    out.by_trail = match FEATURES & STOP {
                        0 => out.stopped,
                        _ => {
                            (stopped[0] & self.positions[vector][0].by_trail)
                                | (stopped[1] & self.positions[vector][1].by_trail)
                        }
                    };
                    price_stops(&bars, word, stopped, &words[vector], fills);
                }
            }
        })
    }
}

/// Finds the price of each exit that is `stopped`, and its reason if that is wanted.
#[inline(always)]
fn price_stops<S: Lanes, const FEATURES: u8, const SIDES: usize>(
    bars: &Bars<S, FEATURES, SIDES>,
    word: usize,
    stopped: [Bits<S>; 2],
    levels: &[Word<S>; 2],
    fills: &mut Fills<S>,
) {
    let (simd, out, exit_prices) =
        (bars.simd, &mut fills.words[word], &mut fills.stop_prices[word]);
    let [mut by_stop, mut by_target, mut ambiguous] = [Bits::splat(simd, 0); 3];
    for bar in set_bits(out.stopped.union()) {
        let price = inlined!(|column: &Column| Vector::splat(simd, column[word][bar]));
        let (bit, never, mut exit_price) =
            (Bits::of_bar(simd, bar), Mask::none(simd), price(&bars.prices.close));
        for place in 0..SIDES {
            let (stop, target, mirrored) =
                (levels[place].stops[bar], levels[place].targets[bar], bars.mirrored[place]);
            let [stop_at_open, stop_in_bar] = match FEATURES & (STOP | TRAIL) {
                0 => [never; 2],
                _ => [
                    stop.at_least(price(&mirrored.stop_at_open)),
                    stop.at_least(price(&mirrored.stop_in_bar)),
                ],
            };
            let [target_at_open, target_in_bar] = match FEATURES & TARGET {
                0 => [never; 2],
                _ => [
                    price(&mirrored.target_at_open).at_least(target),
                    price(&mirrored.target_in_bar).at_least(target),
                ],
            };
            let (gaps, is_stopped) = (stop_at_open | target_at_open, stopped[place].has(bit));
            let level = gaps.pick(
                price(&mirrored.open),
                if FEATURES & TARGET == 0 { stop } else { stop_in_bar.pick(stop, target) },
            );
            let has_level = if FEATURES & CLOCK == 0 {
                is_stopped
            } else {
                is_stopped & (stop_in_bar | target_in_bar)
            };
            exit_price = has_level.pick(level.abs(), exit_price);
            if fills.has_reasons {
                let takes_stop = stop_at_open | (stop_in_bar & !target_at_open);
                (is_stopped & takes_stop).record(&mut by_stop, bit);
                (is_stopped & target_in_bar & !takes_stop).record(&mut by_target, bit);
                (is_stopped & stop_in_bar & target_in_bar & !gaps).record(&mut ambiguous, bit);
            }
        }
        exit_prices[bar] = exit_price;
    }
    if fills.has_reasons {
        [out.by_stop, out.by_target, out.ambiguous] = [by_stop, by_target, ambiguous];
    }
}
