//! The sums of returns in each block of a run, as differences of the sums up to each block's end.

use ladder_rules::Point;

use super::legs::Legs;
use super::{Needs, Score};
use crate::form::ROUNDING;
use crate::prices::Prices;
use crate::simd::Lanes;
use crate::trades::{Ledger, Trades};

/// A difference keeps too few digits for half the blocks, where their squares are less than this
/// share of the whole run's.
const LEAST_SHARE: f64 = 1e-4;
/// The most that the shared running sums may have cost half the blocks, over their own scale.
const TRUSTED_ERROR: f64 = 1e-8;

/// A score that knows whether it ends in a position.
#[derive(Clone, Copy)]
pub(crate) struct Tally {
    pub(crate) score: Score,
    is_held: bool,
}

impl Ledger for Tally {
    type Scratch = Legs;

    fn take<S: Lanes>(&mut self, simd: S, prices: &Prices, trades: &mut Trades, legs: &mut Legs) {
        self.is_held = trades.holds_last;
        self.score.take(simd, prices, trades, legs);
    }
}

impl Tally {
    pub(crate) fn new(point: &Point, needs: Needs) -> Self {
        Self { score: Score::new(point, needs), is_held: false }
    }

    /// Each block's sum of returns and of their squares, unless rounding could have spoiled them.
    pub(crate) fn blocks<'a>(prefixes: impl Iterator<Item = &'a Self>) -> Option<Vec<[f64; 2]>> {
        let (mut blocks, mut busy, mut last) = (Vec::new(), Vec::new(), &Score::default());
        for Self { score, is_held } in prefixes {
            if score.is_extreme {
                return None;
            }
            // A block without a position must be exactly 0, and two prefixes round differently.
            if *is_held || score.trades > last.trades {
                blocks.push([0, 1].map(|at| score.sums[at] - last.sums[at]));
                busy.push(score.sums[1] - last.sums[1]);
            } else {
                blocks.push([0.0; 2]);
            }
            last = score;
        }
        busy.sort_by(f64::total_cmp);
        let fewest_busy = (blocks.len() / 2).saturating_sub(blocks.len() - busy.len()).max(1);
        let least: f64 = busy.iter().take(fewest_busy).sum();
        let is_firm = least >= LEAST_SHARE * last.sums[1]
            && ROUNDING * last.doubts[0] <= TRUSTED_ERROR * least.sqrt()
            && ROUNDING * last.doubts[1] <= TRUSTED_ERROR * least;
        is_firm.then_some(blocks)
    }
}
