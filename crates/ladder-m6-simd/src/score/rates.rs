//! The costs of a vector of points, where they may differ from bar to bar.

use ladder_core::Fill;
use ladder_rules::{Amount, Id, Point, VaryingCosts};
use ladder_simd::{Bits, Lanes, Mask, Vector};

use super::ledger::Stretch;
use super::trades::Cost;
use crate::tile::{TILE_BARS, WORD_BARS};
use crate::walk::{Operand, Reading, Rules, WordOfFills};

#[derive(Clone, Copy)]
pub(super) struct Rates<S: Lanes> {
    /// The fee and the slippage.
    per_fill: [Operand<S>; 2],
    /// The long's and the short's, if there is a carry.
    pub(super) carry: Option<[Operand<S>; 2]>,
}

/// The same through one tile.
pub(super) struct TileRates<'a, S: Lanes> {
    simd: S,
    /// At each close, and at the close before.
    per_fill: [[Reading<'a, S>; 2]; 2],
    carry: Option<[Reading<'a, S>; 2]>,
    stretch: &'a Stretch<'a, S>,
    /// Whether an order, and a stop, fills before the close.
    is_early: [bool; 2],
}

impl<S: Lanes> Rates<S> {
    pub(super) fn new(simd: S, rules: &Rules<S>) -> Self {
        let per_fill = |of: fn(&VaryingCosts) -> Option<Id>, fixed: fn(&Point) -> f64| {
            rules.operand(simd, |point| {
                point
                    .varying
                    .as_deref()
                    .and_then(of)
                    .map_or(Amount::Fixed(fixed(point)), Amount::Series)
            })
        };
        let carry = |point: &Point, side: usize| point.varying.as_ref()?.carry[side];
        let has_carry = (0..2).any(|side| carry(rules.point(0), side).is_some());
        Self {
            per_fill: [
                per_fill(|own| own.fee, |point| point.fee),
                per_fill(|own| own.slippage, |point| point.slippage),
            ],
            carry: has_carry.then(|| {
                [0, 1].map(|side| {
                    rules.operand(simd, |point| carry(point, side).unwrap_or(Amount::Fixed(0.0)))
                })
            }),
        }
    }

    pub(super) fn read<'a>(&self, simd: S, stretch: &'a Stretch<'a, S>) -> TileRates<'a, S> {
        let read =
            |both: &[Operand<S>; 2], late| both.each_ref().map(|own| own.read(stretch.store, late));
        TileRates {
            simd,
            per_fill: [0, 1].map(|late| read(&self.per_fill, late)),
            carry: self.carry.as_ref().map(|carry| read(carry, 0)),
            stretch,
            is_early: [
                stretch.market.fill == Fill::NextOpen,
                stretch.market.open_high_low().is_some(),
            ],
        }
    }
}

impl<S: Lanes> TileRates<'_, S> {
    /// That of a fill at the close of this `bar` of the tile, or of one that `is_early`.
    #[inline(always)]
    pub(super) fn cost(&self, bar: usize, is_early: bool) -> Cost<S> {
        let [fee, slippage] = &self.per_fill[usize::from(is_early)];
        Cost { fee: fee.at(self.simd, bar), slippage: slippage.at(self.simd, bar) }
    }

    #[inline(always)]
    pub(super) fn of_order(&self, bar: usize) -> Cost<S> {
        self.cost(bar, self.is_early[0])
    }

    /// A position that is stopped at no level ends at the close, for `flat-at`.
    #[inline(always)]
    pub(super) fn of_stop(&self, bar: usize, fills: &WordOfFills<S>) -> Cost<S> {
        let own = self.cost(bar, self.is_early[1]);
        if self.stretch.prices.closing[bar % TILE_BARS / WORD_BARS] >> (bar % WORD_BARS) & 1 == 0 {
            return own;
        }
        let (has_level, at_close) = (
            (fills.by_stop | fills.by_target).has(Bits::of_bar(self.simd, bar)),
            self.cost(bar, false),
        );
        Cost {
            fee: has_level.pick(own.fee, at_close.fee),
            slippage: has_level.pick(own.slippage, at_close.slippage),
        }
    }

    /// What one unit loses at the close of `bar`, if there is a carry.
    #[inline(always)]
    pub(super) fn charge(&self, bar: usize, is_short: Mask<S>) -> Option<Vector<S>> {
        let ([long, short], Stretch { prices, market, .. }) = (self.carry.as_ref()?, self.stretch);
        let rate = is_short.pick(short.at(self.simd, bar), long.at(self.simd, bar));
        Some(
            rate * Vector::splat(
                self.simd,
                prices.close.as_flattened()[bar % TILE_BARS] / market.bars_per_year,
            ),
        )
    }
}
