//! The most closes in a row below an earlier peak, which takes every close in turn.

use ladder_reference::books::LEAST_DIP;
use ladder_simd::{Lanes, Vector, kernel};

use super::equity::{Closes, Holdings};
use crate::tile::{WORD_BARS, bit};

#[derive(Clone, Copy)]
pub(super) struct Dips<S: Lanes> {
    /// The closes since the last at a peak.
    run: Vector<S>,
    pub(super) longest: Vector<S>,
    /// The bar from which a lane is below for good, counted from the tile's start.
    pub(super) ruin: Vector<S>,
}

impl<S: Lanes> Dips<S> {
    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        Self {
            run: Vector::splat(simd, 0.0),
            longest: Vector::splat(simd, 0.0),
            ruin: Vector::splat(simd, f64::MAX),
        }
    }

    /// Moves on by so many `bars`, through which equity stands still.
    #[inline(always)]
    pub(super) fn wait(&mut self, simd: S, bars: usize) {
        self.run = self
            .run
            .above(Vector::splat(simd, 0.0))
            .keep(self.run + Vector::splat(simd, bars as f64));
        self.longest = self.longest.max(self.run);
    }

    /// Moves on by the first `bars` of a tile, before which the highest close was `peak`.
    #[inline(never)]
    pub(super) fn follow(
        &mut self,
        simd: S,
        bars: usize,
        mut peak: Vector<S>,
        holdings: &Holdings<S>,
        closes: &Closes,
    ) {
        kernel!(S, {
            let (Self { mut run, mut longest, ruin }, mut line) = (*self, 0);
            let [one, dip] = [1.0, (-LEAST_DIP).exp()].map(|value| Vector::splat(simd, value));
            for bar in 0..bars {
                line += usize::from(bit(&holdings.fills, bar));
                let [cash, slope] = holdings.lines[line];
                let equity = slope
                    .mul_add(Vector::splat(simd, closes[bar / WORD_BARS][bar % WORD_BARS]), cash);
                peak = peak.max(equity);
                run = ((peak * dip).above(equity) | !ruin.above(Vector::splat(simd, bar as f64)))
                    .keep(run + one);
                longest = longest.max(run);
            }
            let ruin = ruin.above(Vector::splat(simd, bars as f64)).keep(ruin);
            *self = Self { run, longest, ruin };
        })
    }
}
