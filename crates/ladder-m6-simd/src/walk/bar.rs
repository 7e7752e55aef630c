//! What the walk of fixed stops does on each bar of a word: its orders, and its stops.
//!
//! A truth is here the sign bit of a lane, which is spread over the lane before it chooses. Each bar
//! waits for the last, and that is twice as quick a round as through a comparison and a mask.

use ladder_core::Fill;
use ladder_simd::{Bits, Lanes, Vector, inlined, kernel};

use super::inputs::VECTORS;
use super::rules::AmountRows;
use crate::prices::{BLOCK_BARS, Column, Mirrored, Prices};
use crate::tile::{TILE_WORDS, WORD_BARS};

/// The features that a walk is compiled for. The first three are in the order of a side's amounts.
pub(super) const STOP: u8 = 1;
pub(super) const TARGET: u8 = 2;
pub(super) const TRAIL: u8 = 4;
pub(super) const CLOCK: u8 = 8;

/// One for each vector and side. Each bar waits for the one before, so two vectors go together.
pub(super) type Each<T> = [[T; 2]; VECTORS];

/// Does a block for each vector and side. The copies are written out, since a loop's index would keep
/// the positions in memory.
macro_rules! each {
    (|$vector:ident, $place:ident| $body:block) => {
        each!($vector, $place, $body, (0, 0) (0, 1) (1, 0) (1, 1))
    };
    ($vector:ident, $place:ident, $body:block, $($both:tt)*) => {$(
        let ($vector, $place): (usize, usize) = $both;
        if $place < SIDES $body
    )*};
}

/// One side of one vector. The levels mean nothing in a lane that does not hold it.
#[derive(Clone, Copy)]
pub(super) struct Position<S: Lanes> {
    is_held: Bits<S>,
    /// It was held just after the last bar's orders.
    was_held: Bits<S>,
    stop: Vector<S>,
    target: Vector<S>,
    trail: Vector<S>,
    /// The trailing level over the best price.
    trail_factor: Vector<S>,
    /// The bar on which `max-bars` ends it.
    due_bar: Vector<S>,
    /// Where it was held in the word after each bar's stops, and with the clock after its orders.
    pub(super) after_stops: Bits<S>,
    pub(super) after_orders: Bits<S>,
    /// Where its trail was tighter than its stop-loss.
    pub(super) by_trail: Bits<S>,
}

/// What one side of one vector reads and writes over a word.
#[derive(Clone, Copy)]
pub(super) struct Word<S: Lanes> {
    /// The bars that enter it, and those that keep it. With the clock, the other side has no say in them yet.
    pub(super) enters: Bits<S>,
    pub(super) keeps: Bits<S>,
    pub(super) allowed: Bits<S>,
    /// For an entry on each bar of a block, its stop-loss, target and trail over its price.
    factors: [[Vector<S>; BLOCK_BARS]; 3],
    /// The levels that held on each bar where any lane may have been stopped.
    pub(super) stops: [Vector<S>; WORD_BARS],
    pub(super) targets: [Vector<S>; WORD_BARS],
}

/// What stays the same through a tile.
pub(super) struct Bars<'a, S: Lanes, const FEATURES: u8, const SIDES: usize> {
    pub(super) simd: S,
    pub(super) fill: Fill,
    pub(super) prices: &'a Prices,
    pub(super) mirrored: [&'a Mirrored; 2],
    pub(super) max_bars: [Vector<S>; VECTORS],
    /// The stop-loss, target and trail that are series. A short without its own shares the long's.
    pub(super) fractions: Each<[Option<AmountRows<'a>>; 3]>,
}

impl<S: Lanes> Position<S> {
    /// Copies what lasts from word to word, as far as `FEATURES` use it.
    #[inline(always)]
    fn carry_on<const FEATURES: u8>(&mut self, from: &Self) {
        self.is_held = from.is_held;
        if FEATURES & STOP != 0 {
            self.stop = from.stop;
        }
        if FEATURES & TARGET != 0 {
            self.target = from.target;
        }
        if FEATURES & TRAIL != 0 {
            (self.trail, self.trail_factor) = (from.trail, from.trail_factor);
        }
        if FEATURES & CLOCK != 0 {
            (self.was_held, self.due_bar) = (from.was_held, from.due_bar);
        }
    }

    #[inline(always)]
    pub(super) fn flat(simd: S) -> Self {
        let (none, zero) = (Bits::splat(simd, 0), Vector::splat(simd, 0.0));
        let (
            [is_held, was_held, after_stops, after_orders, by_trail],
            [stop, target, trail, trail_factor, due_bar],
        ) = ([none; 5], [zero; 5]);
        Self {
            is_held,
            was_held,
            stop,
            target,
            trail,
            trail_factor,
            due_bar,
            after_stops,
            after_orders,
            by_trail,
        }
    }
}

impl<S: Lanes> Word<S> {
    pub(super) fn new(simd: S) -> Self {
        let (none, zero) = (Bits::splat(simd, 0), Vector::splat(simd, 0.0));
        Self {
            enters: none,
            keeps: none,
            allowed: none,
            factors: [[zero; BLOCK_BARS]; 3],
            stops: [zero; WORD_BARS],
            targets: [zero; WORD_BARS],
        }
    }

    /// Takes a block's stop-losses, targets or trails, as fractions of price.
    #[inline(always)]
    pub(super) fn set_fractions(
        &mut self,
        simd: S,
        kind: usize,
        mirrored: &Mirrored,
        fractions: &[Vector<S>; BLOCK_BARS],
    ) {
        let way =
            Vector::splat(simd, if 1 << kind == TARGET { mirrored.sign } else { -mirrored.sign });
        for (factor, &fraction) in self.factors[kind].iter_mut().zip(fractions) {
            *factor = way.mul_add(fraction, Vector::splat(simd, 1.0));
        }
    }
}

impl<S: Lanes, const FEATURES: u8, const SIDES: usize> Bars<'_, S, FEATURES, SIDES> {
    #[inline(never)]
    pub(super) fn walk(
        &self,
        word: usize,
        kept: &mut Each<Position<S>>,
        words: &mut Each<Word<S>>,
    ) {
        kernel!(S, {
            let Self { simd, fill, mirrored, .. } = *self;
            let (mut positions, word) = ([[Position::flat(simd); 2]; VECTORS], word % TILE_WORDS);
            each!(|vector, place| {
                positions[vector][place].carry_on::<FEATURES>(&kept[vector][place])
            });
            for block in 0..WORD_BARS / BLOCK_BARS {
                if self.passes_quietly(word, block, &mut positions, words) {
                    continue;
                }
                self.read_fractions(word * WORD_BARS + block * BLOCK_BARS, words);
                let bars = block * BLOCK_BARS..(block + 1) * BLOCK_BARS;
                if fill == Fill::NextOpen {
                    for bar in bars {
                        self.orders(mirrored, word, bar, &mut positions, words);
                        self.stops(mirrored, word, bar, &mut positions, words);
                    }
                } else {
                    for bar in bars {
                        self.stops(mirrored, word, bar, &mut positions, words);
                        self.orders(mirrored, word, bar, &mut positions, words);
                    }
                }
            }
            each!(|vector, place| {
                let (kept, new) = (&mut kept[vector][place], &positions[vector][place]);
                kept.carry_on::<FEATURES>(new);
                (kept.after_stops, kept.after_orders, kept.by_trail) =
                    (new.after_stops, new.after_orders, new.by_trail);
            });
        })
    }

    /// Goes over a block in one step, if no lane has an order in it and no level can be touched.
    #[inline(always)]
    fn passes_quietly(
        &self,
        word: usize,
        block: usize,
        positions: &mut Each<Position<S>>,
        words: &Each<Word<S>>,
    ) -> bool {
        let (simd, at) = (self.simd, word * (WORD_BARS / BLOCK_BARS) + block);
        let bars = Bits::splat(simd, ((1 << BLOCK_BARS) - 1) << (block * BLOCK_BARS));
        let (mut orders, mut touches) = (Bits::splat(simd, 0), Bits::splat(simd, 0));
        let mut trails = [[Vector::splat(simd, 0.0); 2]; VECTORS];
        each!(|vector, place| {
            let (position, own) = (&positions[vector][place], &words[vector][place]);
            let [stop_in_block, target_in_block, best] = self.mirrored[place].blocks[at];
            trails[vector][place] =
                position.trail.max(Vector::splat(simd, best) * position.trail_factor);
            let stop = match FEATURES & (STOP | TRAIL) {
                STOP => position.stop,
                TRAIL => trails[vector][place],
                _ => position.stop.max(trails[vector][place]),
            };
            let mut is_clear = !Bits::splat(simd, 0);
            if FEATURES & (STOP | TRAIL) != 0 {
                is_clear = is_below(stop, Vector::splat(simd, stop_in_block));
            }
            if FEATURES & TARGET != 0 {
                is_clear =
                    is_clear & is_below(Vector::splat(simd, target_in_block), position.target);
            }
            let (mut leaves, mut enters) = (!own.keeps, own.enters);
            if FEATURES & CLOCK != 0 {
                let last_bar = self.prices.tile.start + (at + 1) * BLOCK_BARS - 1;
                is_clear =
                    is_clear & is_below(Vector::splat(simd, last_bar as f64), position.due_bar);
                let other = if SIDES == 2 { words[vector][1 - place].enters } else { leaves };
                leaves = leaves | other | Bits::splat(simd, self.prices.closing[word]);
                enters = enters & own.allowed;
            }
            orders = orders | position.is_held.select(leaves, enters);
            touches = touches | (position.is_held & !is_clear);
        });
        let is_quiet = ((orders & bars) | touches.carry()).any().bits() == 0;
        if !is_quiet {
            return false;
        }
        each!(|vector, place| {
            let position = &mut positions[vector][place];
            position.after_stops = position.after_stops | (position.is_held & bars);
            if FEATURES & CLOCK != 0 {
                position.after_orders = position.after_orders | (position.is_held & bars);
                position.was_held = position.is_held;
            }
            position.trail =
                if FEATURES & TRAIL == 0 { position.trail } else { trails[vector][place] };
        });
        true
    }

    /// Reads the series of the block that starts at bar `at` of the tile.
    #[inline(always)]
    fn read_fractions(&self, at: usize, words: &mut Each<Word<S>>) {
        for (words, [first, second]) in words.iter_mut().zip(&self.fractions) {
            for kind in 0..3 {
                if let Some(rows) = first[kind].as_ref().filter(|_| FEATURES >> kind & 1 == 1) {
                    let mut fractions = Vector::columns(self.simd, rows, at);
                    words[0].set_fractions(self.simd, kind, self.mirrored[0], &fractions);
                    if SIDES == 2 {
                        if let Some(rows) = &second[kind] {
                            fractions = Vector::columns(self.simd, rows, at);
                        }
                        words[1].set_fractions(self.simd, kind, self.mirrored[1], &fractions);
                    }
                }
            }
        }
    }

    /// Fills the orders of one bar.
    #[inline(always)]
    fn orders(
        &self,
        mirrored: [&Mirrored; 2],
        word: usize,
        bar: usize,
        positions: &mut Each<Position<S>>,
        words: &Each<Word<S>>,
    ) {
        let simd = self.simd;
        let now =
            Vector::splat(simd, (self.prices.tile.start + word * WORD_BARS + bar) as i64 as f64);
        // Whether each was held at the decision, was overdue, and was wanted.
        let mut decided = [[[Bits::splat(simd, 0); 3]; 2]; VECTORS];
        each!(|vector, place| {
            let Position { is_held, was_held, due_bar, .. } = positions[vector][place];
            let held = if self.fill == Fill::NextClose { was_held } else { is_held };
            let is_overdue = held & !is_below(now, due_bar);
            decided[vector][place] =
                [held, is_overdue, words[vector][place].enters.as_sign(bar) & !is_overdue];
        });
        each!(|vector, place| {
            let (position, own) = (&mut positions[vector][place], &words[vector][place]);
            let was_held = position.is_held;
            let is_held = if FEATURES & CLOCK == 0 {
                was_held.select(own.keeps, own.enters).as_sign(bar)
            } else {
                let ([held, is_overdue, wanted], [.., other]) =
                    (decided[vector][place], decided[vector][1 - place]);
                let keeps = own.keeps.as_sign(bar) & !is_overdue & (wanted | !other);
                (was_held & keeps) | (wanted & !other & !held & own.allowed.as_sign(bar))
            };
            position.is_held = is_held.spread_sign();

            // Every flat lane takes the levels of an entry here, whether or not it enters.
            let price = Vector::splat(simd, mirrored[place].fill[word][bar]);
            let factor = inlined!(|kind: usize| own.factors[kind][bar % BLOCK_BARS]);
            let renew = inlined!(|kept: &mut Vector<S>, new: Vector<S>| *kept =
                was_held.select(kept.bits(), new.bits()).number());
            if FEATURES & STOP != 0 {
                renew(&mut position.stop, price * factor(0));
            }
            if FEATURES & TARGET != 0 {
                renew(&mut position.target, price * factor(1));
            }
            if FEATURES & TRAIL != 0 {
                renew(&mut position.trail_factor, factor(2));
                renew(&mut position.trail, price * factor(2));
            }
            if FEATURES & CLOCK != 0 {
                renew(&mut position.due_bar, now + self.max_bars[vector]);
                position.was_held = position.is_held;
                position.after_orders =
                    position.after_orders | (position.is_held & Bits::of_bar(simd, bar));
            }
        });
    }

    /// Ends the positions that one bar stops, and moves the trails of the rest.
    #[inline(always)]
    fn stops(
        &self,
        mirrored: [&Mirrored; 2],
        word: usize,
        bar: usize,
        positions: &mut Each<Position<S>>,
        words: &mut Each<Word<S>>,
    ) {
        let simd = self.simd;
        let (bit, price) = (
            Bits::of_bar(simd, bar),
            inlined!(|column: &Column| Vector::splat(simd, column[word][bar])),
        );
        each!(|vector, place| {
            let (position, own, mirrored) =
                (&mut positions[vector][place], &mut words[vector][place], mirrored[place]);
            let (mut is_held, mut stop) = (
                position.is_held,
                if FEATURES & STOP == 0 { position.trail } else { position.stop },
            );
            if FEATURES & STOP != 0 && FEATURES & TRAIL != 0 {
                let is_tighter = stop.clearly_below(position.trail);
                is_tighter.record(&mut position.by_trail, bit);
                stop = is_tighter.pick(position.trail, stop);
            }
            if FEATURES & (STOP | TRAIL) != 0 {
                (own.stops[bar], is_held) =
                    (stop, is_held & is_below(stop, price(&mirrored.stop_in_bar)));
            }
            if FEATURES & TARGET != 0 {
                own.targets[bar] = position.target;
                is_held = is_held & is_below(price(&mirrored.target_in_bar), position.target);
            }
            if FEATURES & TRAIL != 0 {
                // Rounding keeps order, so the best of these levels is the level of the best price.
                position.trail = position.trail.max(price(&mirrored.best) * position.trail_factor);
            }
            if FEATURES & CLOCK != 0 && self.fill == Fill::NextOpen {
                is_held = is_held & Bits::splat(simd, !self.prices.closing[word]).as_sign(bar);
            }
            position.is_held = is_held.spread_sign();
            position.after_stops = position.after_stops | (position.is_held & bit);
        });
    }
}

/// Whether `a` is below `b`, as a sign.
#[inline(always)]
fn is_below<S: Lanes>(a: Vector<S>, b: Vector<S>) -> Bits<S> {
    (a - b).bits()
}
