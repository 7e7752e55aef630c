//! One tile's prices, in the forms that every point of a batch reads.

use ladder_core::ties;
use ladder_rules::{Market, Session};
use ladder_simd::{Lanes, MAX_LANES, Vector, inlined, kernel};

use crate::tile::{TILE_BARS, TILE_WORDS, Tile, WORD_BARS, Words, set_bits, words};

/// With prices in this range, and this close together, no level, equity or product of four equities
/// can overflow.
const ORDINARY: std::ops::Range<f64> = 1e-100..1e100;
const WIDEST_RATIO: f64 = 1e30;

/// The bars that a walk may pass over in one step.
pub(crate) const BLOCK_BARS: usize = MAX_LANES;

/// A value for each bar, by word. Bars after the last repeat it.
pub(crate) type Column = [[f64; WORD_BARS]; TILE_WORDS];

/// What one side's stops see. A short's prices are negated, which makes it a long.
///
/// Touching a level goes by the tie rule. That is folded into these, so one comparison decides.
pub(crate) struct Mirrored {
    /// +1 for the long, and −1 for the short.
    pub(crate) sign: f64,
    pub(crate) fill: Column,
    pub(crate) open: Column,
    /// The best price of the bar.
    pub(crate) best: Column,
    /// The lowest stop that the open touches, and that the bar does.
    pub(crate) stop_at_open: Column,
    pub(crate) stop_in_bar: Column,
    /// The highest target that the open touches, and that the bar does.
    pub(crate) target_at_open: Column,
    pub(crate) target_in_bar: Column,
    /// For each block, the lowest stop and the highest target that it touches, and its best price.
    pub(crate) blocks: [[f64; 3]; TILE_BARS / BLOCK_BARS],
}

pub(crate) struct Prices {
    pub(crate) tile: Tile,
    pub(crate) close: Box<Column>,
    pub(crate) fill: Box<Column>,
    /// The close before the tile, or the first close of all, and then those of its first block.
    first_closes: [f64; BLOCK_BARS + 1],
    /// For the long and the short, where they have stops.
    pub(crate) mirrored: [Option<Box<Mirrored>>; 2],
    /// The bars on which an entry may fill, and those at whose close `flat-at` acts.
    pub(crate) may_enter: Words,
    pub(crate) closing: Words,
    /// The bars with a move that is too small to count under the tie rule, and its relative size.
    pub(crate) tied_moves: Vec<(usize, f64)>,
    /// The lowest and the highest so far.
    extremes: [f64; 2],
}

impl Prices {
    pub(crate) fn new(walks_stops: [bool; 2]) -> Self {
        const ZEROS: Column = [[0.0; WORD_BARS]; TILE_WORDS];
        let mirrored = |sign: f64| {
            let [fill, open, best, stop_at_open, stop_in_bar, target_at_open, target_in_bar] =
                [ZEROS; 7];
            Box::new(Mirrored {
                sign,
                blocks: [[0.0; 3]; TILE_BARS / BLOCK_BARS],
                fill,
                open,
                best,
                stop_at_open,
                stop_in_bar,
                target_at_open,
                target_in_bar,
            })
        };
        Self {
            tile: Tile::default(),
            close: Box::new(ZEROS),
            fill: Box::new(ZEROS),
            first_closes: [0.0; BLOCK_BARS + 1],
            mirrored: [
                walks_stops[0].then(|| mirrored(1.0)),
                walks_stops[1].then(|| mirrored(-1.0)),
            ],
            may_enter: [!0; TILE_WORDS],
            closing: [0; TILE_WORDS],
            tied_moves: Vec::new(),
            extremes: [f64::MAX, 0.0],
        }
    }

    /// Returns whether the prices so far are ordinary.
    pub(crate) fn load<S: Lanes>(
        &mut self,
        simd: S,
        market: &Market,
        tile: Tile,
        at_open: bool,
    ) -> bool {
        self.tile = tile;
        self.tied_moves.clear();
        if let Some(sessions) = market.sessions() {
            let sessions = &sessions[tile.bars()];
            let bits = |holds: &dyn Fn(Session) -> bool| {
                words(|word| {
                    let bars = sessions.iter().skip(word * WORD_BARS).take(WORD_BARS);
                    bars.rev().fold(0, |bits, &session| bits << 1 | u64::from(holds(session)))
                })
            };
            self.closing = bits(&|session| session == Session::Closing);
            self.may_enter = bits(&|session| {
                session == Session::Open || (at_open && session == Session::Closing)
            });
        }
        let (close, fill, [open, high, low]) =
            (market.bars.close(), market.fill_prices(), market.stop_prices());
        kernel!(S, {
            copy(&mut self.close, &close[tile.bars()], |price| price);
            copy(&mut self.fill, &fill[tile.bars()], |price| price);
            self.first_closes[0] = close[tile.start.saturating_sub(1)];
            self.first_closes[1..].copy_from_slice(&self.close[0][..BLOCK_BARS]);
            self.measure(simd);
            let [fill, open, high, low] =
                [fill, open, high, low].map(|prices| &prices[tile.bars()]);
            if let Some(long) = &mut self.mirrored[0] {
                long.load([fill, open, high, low], |price| price, lowest_tied, highest_tied);
            }
            if let Some(short) = &mut self.mirrored[1] {
                short.load(
                    [fill, open, low, high],
                    |price| -price,
                    |price| -highest_tied(price),
                    |price| -lowest_tied(price),
                );
            }
            // An exit at a stop lies between these, and the open and the close lie between them too.
            if self.mirrored.iter().any(Option::is_some) {
                self.extremes[0] = self.extremes[0].min(f64::from_bits(
                    low.iter().fold(u64::MAX, |least, x| least.min(x.to_bits())),
                ));
                self.extremes[1] = self.extremes[1]
                    .max(f64::from_bits(high.iter().fold(0, |most, x| most.max(x.to_bits()))));
            }
        });
        let [lowest, highest] = self.extremes;
        ORDINARY.contains(&lowest) && ORDINARY.contains(&highest) && highest < WIDEST_RATIO * lowest
    }

    /// The close before the block that starts at this `bar` of the tile, and then its own.
    #[inline(always)]
    pub(crate) fn closes_around(&self, bar: usize) -> &[f64; BLOCK_BARS + 1] {
        let own =
            bar.checked_sub(1).and_then(|before| self.close.as_flattened()[before..].first_chunk());
        own.unwrap_or(&self.first_closes)
    }

    /// Finds the extremes, and the moves that tie.
    #[inline(always)]
    fn measure<S: Lanes>(&mut self, simd: S) {
        let splat = inlined!(|value: f64| Vector::splat(simd, value));
        let (mut lowest, mut highest) = (splat(self.extremes[0]), splat(self.extremes[1]));
        let (closes, fills) = (self.close.as_flattened(), self.fill.as_flattened());
        let first = Vector::from_lanes(simd, |lane| {
            lane.checked_sub(1).map_or(self.first_closes[0], |bar| closes[bar])
        });
        for at in (0..self.tile.padded_bars() / S::F64_LANES).map(|place| place * S::F64_LANES) {
            let (close, fill) = (Vector::load(simd, closes, at), Vector::load(simd, fills, at));
            let (before, mut tied) =
                (if at == 0 { first } else { Vector::load(simd, closes, at - 1) }, splat(0.0));
            (lowest, highest) = (lowest.min(close.min(fill)), highest.max(close.max(fill)));
            for gap in [(before - close).abs(), (before - fill).abs(), (fill - close).abs()] {
                tied = tied
                    + (splat(2.0 * ties::TOLERANCE) * before.max(fill)).at_least(gap).keep(gap);
            }
            for lane in set_bits(tied.above(splat(0.0)).bits()) {
                self.tied_moves.push((
                    at + lane,
                    tied.lanes()[lane] / fills[at + lane].min(closes[at + lane]),
                ));
            }
        }
        self.extremes = [-lowest.negated().greatest(), highest.greatest()];
    }
}

impl Mirrored {
    #[inline(always)]
    fn load(
        &mut self,
        [fill, open, best, worst]: [&[f64]; 4],
        mirror: impl Fn(f64) -> f64 + Copy,
        stop: impl Fn(f64) -> f64 + Copy,
        target: impl Fn(f64) -> f64 + Copy,
    ) {
        copy(&mut self.fill, fill, mirror);
        copy(&mut self.open, open, mirror);
        copy(&mut self.best, best, mirror);
        copy(&mut self.stop_at_open, open, stop);
        copy(&mut self.stop_in_bar, worst, stop);
        copy(&mut self.target_at_open, open, target);
        copy(&mut self.target_in_bar, best, target);
        let [stops, targets, best] = [&self.stop_in_bar, &self.target_in_bar, &self.best]
            .map(|column| column.as_flattened().as_chunks::<BLOCK_BARS>().0);
        let (lower, higher) = (
            |a: f64, b: f64| if a < b { a } else { b },
            |a: f64, b: f64| if a > b { a } else { b },
        );
        for (at, block) in self
            .blocks
            .iter_mut()
            .enumerate()
            .take(fill.len().next_multiple_of(WORD_BARS) / BLOCK_BARS)
        {
            *block = [
                stops[at].into_iter().fold(f64::MAX, lower),
                targets[at].into_iter().fold(f64::MIN, higher),
                best[at].into_iter().fold(f64::MIN, higher),
            ];
        }
    }
}

#[inline(always)]
fn copy(column: &mut Column, prices: &[f64], change: impl Fn(f64) -> f64) {
    let column: &mut [f64] =
        &mut column.as_flattened_mut()[..prices.len().next_multiple_of(WORD_BARS).min(TILE_BARS)];
    let (own, after) = column.split_at_mut(prices.len());
    own.iter_mut().zip(prices).for_each(|(out, &price)| *out = change(price));
    after.fill(own[own.len() - 1]);
}

/// The lowest number that ties with `price`. The nearest to the real limit is it, or is one step out.
#[inline(always)]
fn lowest_tied(price: f64) -> f64 {
    let near = price - ties::TOLERANCE * price;
    f64::from_bits(near.to_bits() + u64::from(ties::less(near, price)))
}

#[inline(always)]
fn highest_tied(price: f64) -> f64 {
    let near = price + ties::TOLERANCE * price;
    f64::from_bits(near.to_bits() - u64::from(ties::less(price, near)))
}

#[test]
fn the_numbers_that_tie_with_a_price_end_at_its_two_limits() {
    for price in (1..20_000).map(|step| 1.0007_f64.powi(step) / 64.0).chain([0.5, 1.0, 1e-99, 1e99])
    {
        let (lowest, highest) = (lowest_tied(price), highest_tied(price));
        assert!(ties::equal(price, lowest) && !ties::equal(price, lowest.next_down()), "{price}");
        assert!(ties::equal(price, highest) && !ties::equal(price, highest.next_up()), "{price}");
    }
}
