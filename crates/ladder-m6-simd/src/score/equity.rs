//! Equity at each close of a word: the bars' returns, and the drawdown.

use crate::simd::{Lanes, kernel};
use crate::tile::WORD_BARS;
use crate::vector::Vector;

/// Equity within this share of its largest part, on either side of 0, has lost too many digits.
pub(super) const NEAR_RUIN: f64 = 1e-5;
/// Closes that share one division.
const QUAD: usize = 4;

/// The position as a word starts, and after each of its bars that has a fill in any lane.
pub(super) struct Holdings<S: Lanes> {
    /// The bars that have one.
    pub(super) bars: u64,
    /// The cash and the slope. One place in two is spare, so that an index needs no check.
    pub(super) lines: [[Vector<S>; 2]; 2 * WORD_BARS],
    /// The least equity after an exit so far, and the largest part of equity.
    pub(super) margins: [[Vector<S>; 2]; 2 * WORD_BARS],
}

/// Where equity stands, and what one word added.
#[derive(Clone, Copy)]
pub(super) struct Curve<S: Lanes> {
    pub(super) equity: Vector<S>,
    pub(super) inverse: Vector<S>,
    /// 1 over the highest close so far, and the least that any close has been of that.
    pub(super) inverse_peak: Vector<S>,
    pub(super) trough: Vector<S>,
    /// The word's least equity.
    pub(super) least: Vector<S>,
    /// The word's sums of returns, of their squares, and of the squares of those below 0.
    pub(super) sums: [Vector<S>; 3],
}

/// How much of a [`Curve`] is worked out. Each takes in those before it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Depth {
    Equity,
    Returns,
    Drawdown,
    Downside,
}

/// How one lane's word ended, where it may have come near ruin.
pub(super) enum Outcome {
    /// With the most times that a part of equity was of the whole.
    Solvent(f64),
    Ruined(f64),
    /// Too near to tell.
    Doubtful,
}

impl<S: Lanes> Holdings<S> {
    pub(super) fn new(simd: S) -> Self {
        let zeros = [[Vector::splat(simd, 0.0); 2]; 2 * WORD_BARS];
        Self { bars: 0, lines: zeros, margins: zeros }
    }
}

impl<S: Lanes> Curve<S> {
    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
        Self {
            equity: one,
            inverse: one,
            inverse_peak: one,
            trough: one,
            least: one,
            sums: [zero; 3],
        }
    }

    /// Makes `self` the curve a word after `before`.
    #[inline(always)]
    pub(super) fn follow(
        &mut self,
        simd: S,
        depth: Depth,
        before: &Self,
        holdings: &Holdings<S>,
        close: &[f64; WORD_BARS],
    ) {
        let follow = match depth {
            Depth::Equity => Self::closes::<{ Depth::Equity as u8 }>,
            Depth::Returns => Self::closes::<{ Depth::Returns as u8 }>,
            Depth::Drawdown => Self::closes::<{ Depth::Drawdown as u8 }>,
            Depth::Downside => Self::closes::<{ Depth::Downside as u8 }>,
        };
        follow(self, simd, before, holdings, close)
    }

    fn closes<const DEPTH: u8>(
        &mut self,
        simd: S,
        before: &Self,
        holdings: &Holdings<S>,
        close: &[f64; WORD_BARS],
    ) {
        kernel!(S, {
            let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
            let Self { mut equity, mut inverse, mut inverse_peak, mut trough, .. } = *before;
            // Even and odd bars have sums of their own, so that no addition waits for the last.
            let (mut least, mut sums) = (equity, [[zero; 3]; 2]);
            let (mut bars, mut line) = (holdings.bars, 0);
            for close in close.as_chunks::<QUAD>().0 {
                let mut now = [zero; QUAD];
                for (now, &close) in now.iter_mut().zip(close) {
                    (line, bars) = (line + (bars & 1) as usize, bars >> 1);
                    let [cash, slope] = holdings.lines[line % (2 * WORD_BARS)];
                    *now = slope.mul_add(Vector::splat(simd, close), cash);
                }
                let [a, b, c, d] = now;
                least = least.min(a.min(b).min(c.min(d)));
                let (ab, cd) = (a * b, c * d);
                let all = one / (ab * cd);
                let (over_ab, over_cd) = (all * cd, all * ab);
                let inverses = [over_ab * b, over_ab * a, over_cd * d, over_cd * c];
                for bar in 0..QUAD {
                    let (change, sums) = ((now[bar] - equity) * inverse, &mut sums[bar % 2]);
                    equity = now[bar];
                    if DEPTH >= Depth::Returns as u8 {
                        inverse = inverses[bar];
                        (sums[0], sums[1]) = (sums[0] + change, change.mul_add(change, sums[1]));
                    }
                    if DEPTH >= Depth::Drawdown as u8 {
                        inverse_peak = inverse_peak.min(inverse);
                        trough = trough.min(equity * inverse_peak);
                    }
                    if DEPTH >= Depth::Downside as u8 {
                        sums[2] = change.min(zero).mul_add(change, sums[2]);
                    }
                }
            }
            let [even, odd] = sums;
            let sums = [even[0] + odd[0], even[1] + odd[1], even[2] + odd[2]];
            *self = Self { equity, inverse, inverse_peak, trough, least, sums };
        })
    }

    /// Does one lane again a bar at a time, and stops at a ruin.
    #[cold]
    pub(super) fn follow_lane(
        &mut self,
        lane: usize,
        before: &Self,
        holdings: &Holdings<S>,
        close: &[f64; WORD_BARS],
    ) -> Outcome {
        let own = |vector: &Vector<S>| vector.lanes()[lane];
        let [mut equity, mut inverse_peak, mut trough] =
            [&before.equity, &before.inverse_peak, &before.trough].map(own);
        let (mut sums, mut line, mut leverage, mut is_ruined) = ([0.0; 3], 0, 1.0_f64, false);
        for (bar, close) in close.iter().enumerate() {
            line += (holdings.bars >> bar & 1) as usize;
            let ([cash, slope], [exited, gross]) = (
                holdings.lines[line].each_ref().map(own),
                holdings.margins[line].each_ref().map(own),
            );
            let now = cash + slope * close;
            // After an exit at or below 0, what follows on that bar has no meaning.
            let least = if exited > NEAR_RUIN * gross { now.min(exited) } else { exited };
            is_ruined = least < -NEAR_RUIN * gross;
            if !(is_ruined || least > NEAR_RUIN * gross) {
                return Outcome::Doubtful;
            }
            let change = if is_ruined { -1.0 } else { (now - equity) / equity };
            sums =
                [sums[0] + change, sums[1] + change * change, sums[2] + change.min(0.0) * change];
            if is_ruined {
                (equity, trough) = (1.0, 0.0);
                break;
            }
            (equity, inverse_peak, leverage) =
                (now, inverse_peak.min(1.0 / now), leverage.max(gross / least));
            trough = trough.min(equity * inverse_peak);
        }
        let [a, b, c] = &mut self.sums;
        let fields = [
            &mut self.equity,
            &mut self.inverse,
            &mut self.inverse_peak,
            &mut self.trough,
            a,
            b,
            c,
        ];
        for (field, value) in fields
            .into_iter()
            .zip([equity, 1.0 / equity, inverse_peak, trough].into_iter().chain(sums))
        {
            *field.lane_mut(lane) = value;
        }
        if is_ruined { Outcome::Ruined(leverage) } else { Outcome::Solvent(leverage) }
    }
}
