//! The metrics of a finished [`Score`], and the judgement of which of them can be trusted.

use std::cell::LazyCell;

use ladder_core::{Metric, Metrics, ties};
use ladder_rules::Market;

use super::Score;
use crate::form::ROUNDING;

/// The error allowed for, which leaves the promised 1e-9 room for the reference's own.
const TRUSTED_ERROR: f64 = 2e-10;
/// A variance from two sums loses the digits by which the mean's square outweighs it.
const LEAST_VARIANCE_SHARE: f64 = 1e-2;
/// Returns this small can all tie, and the reference then gives them no spread at all.
const LEAST_VARIANCE: f64 = 1e-22;
/// A drawdown is good to some roundings of 1, which is not enough to divide by a tiny one.
const LEAST_DRAWDOWN: f64 = 1e-4;

impl Score {
    /// The `wanted` metrics. Any that rounding could have spoiled comes from `careful` instead.
    pub(crate) fn metrics(
        self,
        market: &Market,
        wanted: &[Metric],
        careful: impl FnOnce() -> Metrics,
    ) -> Metrics {
        let careful = LazyCell::new(careful);
        Metrics::new(self.legs > 0, wanted, |metric| {
            self.figure(market, metric).unwrap_or_else(|| careful.get(metric).unwrap_or(f64::NAN))
        })
    }

    /// NaN where it is undefined, and none where it is in doubt.
    fn figure(&self, market: &Market, metric: Metric) -> Option<f64> {
        let (bars, year, trades) =
            (market.range.len() as f64, market.bars_per_year, self.trades as f64);
        let (log_equity, is_sane) = (self.log_equity, !self.is_extreme);
        // Each trade rounds equity a few times, and a short range magnifies that.
        let cagr_error = 4.0 * ROUNDING * (self.legs as f64).sqrt() * year / bars;
        let cagr =
            || (is_sane && cagr_error < TRUSTED_ERROR).then(|| (log_equity * year / bars).exp_m1());
        let drawdown = is_sane.then(|| ties::difference(1.0, self.trough));
        let finite = |value: f64| value.is_finite().then_some(value);
        match metric {
            Metric::Trades => Some(trades),
            // Past this, the order of the sum shows in the sixth decimal.
            Metric::PnlPp => {
                Some((self.moves - 2.0 * self.fee * trades) * 100.0).filter(|pnl| pnl.abs() < 1e6)
            }
            Metric::TotalReturn => is_sane.then(|| log_equity.exp_m1()),
            Metric::Cagr => cagr(),
            Metric::Sharpe => {
                let variance = (self.sums[1] - self.sums[0] * self.sums[0] / bars) / (bars - 1.0);
                let is_spread = variance > LEAST_VARIANCE
                    && variance > LEAST_VARIANCE_SHARE * self.sums[1] / bars;
                self.ratio(1, variance, market)
                    .filter(|ratio| is_spread || (ratio.is_nan() && self.sums[1] == 0.0))
            }
            Metric::Sortino => self.ratio(2, self.sums[2] / bars, market),
            Metric::MaxDrawdown => drawdown,
            Metric::Calmar => {
                let (cagr, drawdown) = (cagr()?, drawdown?);
                let is_firm = drawdown > LEAST_DRAWDOWN && cagr_error < TRUSTED_ERROR * drawdown;
                (is_firm || self.legs == 0).then_some(cagr / drawdown)
            }
            Metric::WinRate => Some(self.wins / trades),
            Metric::ProfitFactor => Some(finite(self.gains)? / finite(self.losses)?),
            Metric::Exposure => Some(self.held_bars as f64 / bars),
            Metric::Ambiguous => Some(self.ambiguous as f64),
            Metric::Ruined => is_sane.then_some(0.0),
            _ => None,
        }
    }

    /// The annual mean return over the root of `spread`, which was made from `sums[of]`.
    fn ratio(&self, of: usize, spread: f64, market: &Market) -> Option<f64> {
        if self.is_extreme {
            return None;
        }
        if self.sums[of] == 0.0 && self.doubts[of] == 0.0 {
            return Some(f64::NAN);
        }
        let scale = market.bars_per_year.sqrt() / market.range.len() as f64 / spread.sqrt();
        let ratio = self.sums[0] * scale;
        let error = ROUNDING
            * (self.doubts[0] * scale
                + ratio.abs() * self.doubts[of] / spread / market.range.len() as f64);
        (spread.is_normal() && error < TRUSTED_ERROR * ratio.abs().max(1.0)).then_some(ratio)
    }
}
