//! What the general walk does on one bar: its orders, and its stops.

use ladder_core::Fill;
use ladder_rules::Point;

use super::fills::Fills;
use crate::prices::{Column, Mirrored, Prices};
use crate::simd::{Lanes, inlined};
use crate::tile::{TILE_WORDS, WORD_BARS, set_bits};
use crate::vector::{Bits, Mask, Vector};

/// Each bar waits for the one before, so two vectors go together.
pub(crate) const VECTORS: usize = 2;

/// The features that a walk is compiled for. The first three are in the order of a side's amounts.
pub(super) const STOP: u8 = 1;
pub(super) const TARGET: u8 = 2;
pub(super) const TRAIL: u8 = 4;
pub(super) const CLOCK: u8 = 8;

/// The stop and the target that held on each bar of a word.
pub(super) type HeldLevels<S> = [[Vector<S>; WORD_BARS]; 2];
/// One for each vector and side.
type Each<T> = [[T; 2]; VECTORS];

/// One side of one vector. The levels mean nothing in a lane that does not hold it.
#[derive(Clone, Copy)]
pub(super) struct Position<S: Lanes> {
    is_held: Mask<S>,
    /// It was held just after the last bar's orders.
    was_held: Mask<S>,
    stop: Vector<S>,
    target: Vector<S>,
    trail: Vector<S>,
    /// The trailing level over the best price.
    trail_factor: Vector<S>,
    /// The bar on which `max-bars` ends it.
    due_bar: Vector<S>,
}

/// One side of one vector over a word.
#[derive(Clone, Copy)]
pub(super) struct Word<'a, S: Lanes> {
    /// The bars that enter it, and those that keep it. With the clock, the other side has no say in them yet.
    pub(super) enters: Bits<S>,
    pub(super) keeps: Bits<S>,
    pub(super) allowed: Bits<S>,
    pub(super) fractions: [(&'a [Vector<S>; WORD_BARS], usize); 3],
    /// Where it was held after each bar's orders and after its stops, and where its trail was the tighter.
    pub(super) after_orders: Bits<S>,
    pub(super) after_stops: Bits<S>,
    pub(super) by_trail: Bits<S>,
}

/// What stays the same through a tile.
pub(super) struct Bars<'a, S: Lanes, const FEATURES: u8, const SIDES: usize> {
    simd: S,
    mirrored: [&'a Mirrored; 2],
    signs: [Vector<S>; 2],
    max_bars: [Vector<S>; VECTORS],
    fill: Fill,
    prices: &'a Prices,
}

impl<S: Lanes> Position<S> {
    pub(super) fn flat(simd: S) -> Self {
        let (flat, zero) = (Mask::none(simd), Vector::splat(simd, 0.0));
        Self {
            is_held: flat,
            was_held: flat,
            stop: zero,
            target: zero,
            trail: zero,
            trail_factor: zero,
            due_bar: zero,
        }
    }

    #[inline(always)]
    pub(super) fn is_busy(&self) -> bool {
        (self.is_held | self.was_held).bits() != 0
    }
}

impl<'a, S: Lanes, const FEATURES: u8, const SIDES: usize> Bars<'a, S, FEATURES, SIDES> {
    #[inline(always)]
    pub(super) fn new(
        simd: S,
        fill: Fill,
        prices: &'a Prices,
        points: [&[Point]; VECTORS],
        first_side: usize,
    ) -> Self {
        let mirrored =
            |side: usize| &**prices.mirrored[side].as_ref().expect("an entered side is mirrored");
        let max_bars = inlined!(|points: &[Point]| Vector::from_lanes(simd, |lane| {
            let most =
                points.get(lane).and_then(|point| point.max_bars).filter(|_| FEATURES & CLOCK != 0);
            most.map_or(f64::MAX, |bars| bars as f64)
        }));
        Self {
            simd,
            mirrored: [mirrored(first_side), mirrored(first_side + SIDES - 1)],
            signs: [Vector::splat(simd, [1.0, -1.0][first_side]), Vector::splat(simd, -1.0)],
            max_bars: [max_bars(points[0]), max_bars(points[1])],
            fill,
            prices,
        }
    }

    #[inline(always)]
    pub(super) fn walk(
        &self,
        word: usize,
        kept: &mut Each<Position<S>>,
        words: &mut Each<Word<S>>,
        levels: &mut Each<HeldLevels<S>>,
    ) {
        // With fills at the close, each bar's stops come first, and so follow the last bar's orders.
        let (mut positions, lead) = (*kept, usize::from(self.fill != Fill::NextOpen));
        if lead == 1 {
            self.stops(word, 0, &mut positions, words, levels);
        }
        for bar in 0..WORD_BARS - lead {
            self.orders(word, bar, &mut positions, words);
            self.stops(word, bar + lead, &mut positions, words, levels);
        }
        if lead == 1 {
            self.orders(word, WORD_BARS - 1, &mut positions, words);
        }
        *kept = positions;
    }

    /// Fills the orders of one bar.
    #[inline(always)]
    fn orders(
        &self,
        word: usize,
        bar: usize,
        positions: &mut Each<Position<S>>,
        words: &mut Each<Word<S>>,
    ) {
        let (simd, word, bar) = (self.simd, word % TILE_WORDS, bar % WORD_BARS);
        let (bit, one) = (Bits::of_bar(simd, bar), Vector::splat(simd, 1.0));
        let now =
            Vector::splat(simd, (self.prices.tile.start + word * WORD_BARS + bar) as i64 as f64);
        for vector in 0..VECTORS {
            // For each side, whether it was held at the decision, was overdue, and was wanted.
            let mut decided = [[Mask::none(simd); 3]; 2];
            for place in 0..if FEATURES & CLOCK == 0 { 0 } else { SIDES } {
                let Position { is_held, was_held, due_bar, .. } = positions[vector][place];
                let held = if self.fill == Fill::NextClose { was_held } else { is_held };
                let is_overdue = held & now.at_least(due_bar);
                decided[place] =
                    [held, is_overdue, words[vector][place].enters.has(bit) & !is_overdue];
            }
            for place in 0..SIDES {
                let (position, own) = (&mut positions[vector][place], &mut words[vector][place]);
                let was_held = position.is_held;
                position.is_held = if FEATURES & CLOCK == 0 {
                    was_held.pick_bits(own.keeps, own.enters).has(bit)
                } else {
                    let ([held, is_overdue, wanted], [.., other]) =
                        (decided[place], decided[1 - place]);
                    let closing =
                        if self.fill == Fill::NextOpen { 0 } else { self.prices.closing[word] };
                    let keeps = (own.keeps & Bits::splat(simd, !closing)).has(bit)
                        & !is_overdue
                        & (wanted | !other);
                    (was_held & keeps) | (wanted & !other & !held & own.allowed.has(bit))
                };
                position.is_held.record(&mut own.after_orders, bit);

                // Every flat lane takes the levels of an entry here, whether or not it enters.
                let (sign, price) =
                    (self.signs[place], Vector::splat(simd, self.mirrored[place].fill[word][bar]));
                let fraction =
                    inlined!(|kind: usize| own.fractions[kind].0[bar & own.fractions[kind].1]);
                let against = sign.negated();
                if FEATURES & STOP != 0 {
                    position.stop =
                        was_held.pick(position.stop, price * against.mul_add(fraction(0), one));
                }
                if FEATURES & TARGET != 0 {
                    position.target =
                        was_held.pick(position.target, price * sign.mul_add(fraction(1), one));
                }
                if FEATURES & TRAIL != 0 {
                    let factor = against.mul_add(fraction(2), one);
                    position.trail_factor = was_held.pick(position.trail_factor, factor);
                    position.trail = was_held.pick(position.trail, price * factor);
                }
                if FEATURES & CLOCK != 0 {
                    position.due_bar = was_held.pick(position.due_bar, now + self.max_bars[vector]);
                    position.was_held = position.is_held;
                }
            }
        }
    }

    /// Ends the positions that one bar stops, and moves the trails of the rest.
    #[inline(always)]
    fn stops(
        &self,
        word: usize,
        bar: usize,
        positions: &mut Each<Position<S>>,
        words: &mut Each<Word<S>>,
        levels: &mut Each<HeldLevels<S>>,
    ) {
        let (simd, word, bar) = (self.simd, word % TILE_WORDS, bar % WORD_BARS);
        let (bit, price) = (
            Bits::of_bar(simd, bar),
            inlined!(|column: &Column| Vector::splat(simd, column[word][bar])),
        );
        for vector in 0..VECTORS {
            for place in 0..SIDES {
                let (position, own) = (&mut positions[vector][place], &mut words[vector][place]);
                let (mirrored, [stops, targets]) =
                    (self.mirrored[place], &mut levels[vector][place]);
                let mut stop = if FEATURES & STOP == 0 { position.trail } else { position.stop };
                if FEATURES & STOP != 0 && FEATURES & TRAIL != 0 {
                    let is_tighter = stop.clearly_below(position.trail);
                    is_tighter.record(&mut own.by_trail, bit);
                    stop = is_tighter.pick(position.trail, stop);
                }
                if FEATURES & (STOP | TRAIL) != 0 {
                    stops[bar] = stop;
                    position.is_held = position.is_held & price(&mirrored.stop_in_bar).above(stop);
                }
                if FEATURES & TARGET != 0 {
                    targets[bar] = position.target;
                    position.is_held =
                        position.is_held & position.target.above(price(&mirrored.target_in_bar));
                }
                if FEATURES & TRAIL != 0 {
                    // Rounding keeps order, so the best of these levels is the level of the best price.
                    position.trail =
                        position.trail.max(price(&mirrored.best) * position.trail_factor);
                }
                if FEATURES & CLOCK != 0 {
                    let closing =
                        if self.fill == Fill::NextOpen { self.prices.closing[word] } else { 0 };
                    position.is_held = position.is_held & Bits::splat(simd, !closing).has(bit);
                }
                position.is_held.record(&mut own.after_stops, bit);
            }
        }
    }

    /// Finds the price and the reason of each exit that is `stopped`.
    #[inline(always)]
    pub(super) fn price_stops(
        &self,
        word: usize,
        place: usize,
        stopped: Bits<S>,
        [stops, targets]: &HeldLevels<S>,
        fills: &mut Fills<S>,
    ) {
        let (simd, mirrored, word) = (self.simd, self.mirrored[place], word % TILE_WORDS);
        let (out, exit_prices) = (&mut fills.words[word], &mut fills.stop_prices[word]);
        let [mut by_stop, mut by_target, mut ambiguous] =
            [out.by_stop, out.by_target, out.ambiguous];
        for bar in set_bits(stopped.union()) {
            let price = inlined!(|column: &Column| Vector::splat(simd, column[word][bar]));
            let (bit, never) = (Bits::of_bar(simd, bar), Mask::none(simd));
            let (stop, target, is_stopped) = (stops[bar], targets[bar], stopped.has(bit));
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
            let (gaps, takes_stop) =
                (stop_at_open | target_at_open, stop_at_open | (stop_in_bar & !target_at_open));
            let level =
                takes_stop.pick(stop, target_in_bar.pick(target, price(&self.prices.close)));
            exit_prices[bar] =
                is_stopped.pick(gaps.pick(price(&mirrored.open), level).abs(), exit_prices[bar]);
            (is_stopped & takes_stop).record(&mut by_stop, bit);
            (is_stopped & target_in_bar & !takes_stop).record(&mut by_target, bit);
            (is_stopped & stop_in_bar & target_in_bar & !gaps).record(&mut ambiguous, bit);
        }
        [out.by_stop, out.by_target, out.ambiguous] = [by_stop, by_target, ambiguous];
    }
}
