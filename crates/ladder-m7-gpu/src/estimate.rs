//! A metric from the device's f32 sums, with bounds that the CPU's value lies between.
//!
//! The bounds are for the worst case, with every rounding in the same direction. They hold however
//! an adapter rounds.

use ladder_core::Metric;
use ladder_m6_simd::TILE_BARS;
use ladder_rules::Market;

use crate::market::WORD_BARS;
use crate::tally::{Field, Tally};

/// The most that one f32 rounding changes a value, relative to it, in whichever direction.
pub(crate) const EPSILON: f64 = 1.193e-7;
/// Twice what M6's metrics may differ from the reference's.
const CPU_ERROR: f64 = 2e-9;
/// Returns this small can all tie, and the reference then gives them no spread at all.
const LEAST_RETURN: f64 = 1e-10;
/// The roundings, in the shader's `exp` and `log`, of equity as a share of its peak.
const TROUGH_ROUNDINGS: f64 = 160.0;

/// All three are the same where it is exact, and NaN where the metric surely has no value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub(crate) low: f64,
    pub(crate) value: f64,
    pub(crate) high: f64,
}

impl Estimate {
    fn exact(value: f64) -> Self {
        Self::within(value, 0.0)
    }

    fn within(value: f64, error: f64) -> Self {
        Self { low: value - error, value, high: value + error }
    }

    /// Through a function that never falls.
    fn map(self, rising: impl Fn(f64) -> f64) -> Self {
        Self { low: rising(self.low), value: rising(self.value), high: rising(self.high) }
    }

    /// None unless `divisor` is surely above `least`.
    fn over(self, divisor: Self, least: f64) -> Option<Self> {
        (divisor.low > least && divisor.high.is_finite()).then(|| Self {
            low: (self.low / divisor.low).min(self.low / divisor.high),
            value: self.value / divisor.value,
            high: (self.high / divisor.low).max(self.high / divisor.high),
        })
    }
}

/// Whether the device gives this metric exactly, as it is made of counts.
pub(crate) fn is_count(metric: Metric) -> bool {
    use Metric::*;
    matches!(metric, Trades | Exposure | Ambiguous | Ruined | WinRate)
}

/// `metric` of a point that held a position. None where the sums do not bound it.
pub(crate) fn estimate(market: &Market, tally: Tally, metric: Metric) -> Option<Estimate> {
    let sums = Sums { tally, bars: market.range.len() as f64, year: market.bars_per_year };
    let count = |field| f64::from(tally.count(field));
    let rough = match metric {
        Metric::Trades => return Some(Estimate::exact(count(Field::Trades))),
        Metric::Exposure => return Some(Estimate::exact(f64::from(tally.held_bars()) / sums.bars)),
        Metric::Ambiguous => return Some(Estimate::exact(count(Field::Ambiguous))),
        // A point that comes near ruin is not settled on the device.
        Metric::Ruined => return Some(Estimate::exact(0.0)),
        Metric::WinRate => {
            let (wins, unsure) = (count(Field::Wins), count(Field::UnsureWins));
            let wins = Estimate::within(wins + unsure / 2.0, unsure / 2.0);
            return Some(wins.map(|wins| wins / count(Field::Trades)));
        }
        Metric::PnlPp => sums.bounded(Field::Moves, Field::MovesError).map(|moves| 100.0 * moves),
        Metric::TotalReturn => sums.log_equity().map(f64::exp_m1),
        Metric::Cagr | Metric::Calmar if sums.bars == 1.0 => return None,
        Metric::Cagr => sums.cagr(),
        Metric::Sharpe => sums.sharpe()?,
        Metric::Sortino => sums.sortino()?,
        Metric::MaxDrawdown => sums.drawdown(),
        Metric::Calmar => sums.cagr().over(sums.drawdown(), CPU_ERROR)?,
        Metric::ProfitFactor => {
            let [gains, losses] =
                [Field::Gains, Field::Losses].map(|sum| sums.bounded(sum, Field::ResultsError));
            gains.over(losses, 0.0)?
        }
        // The CPU works out any metric that has no bounds here.
        _ => return None,
    };
    let margin = |bound: f64| CPU_ERROR * bound.abs().max(1.0);
    let (low, high) = (rough.low - margin(rough.low), rough.high + margin(rough.high));
    // Far below f64's largest, since a figure that overflows on the CPU ranks last.
    (low > -1e300 && high < 1e300).then_some(Estimate { low, high, ..rough })
}

#[derive(Clone, Copy)]
struct Sums<'a> {
    tally: Tally<'a>,
    bars: f64,
    year: f64,
}

impl Sums<'_> {
    /// The most that rounding changes a sum of terms of one sign, relative to it. A walk adds up to
    /// two for each bar of a tile, and at the worst each word is a walk.
    fn summing_error(self) -> f64 {
        EPSILON * (2.0 * self.bars.min(TILE_BARS as f64) + self.bars / WORD_BARS as f64 + 8.0)
    }

    fn error(self, field: Field) -> f64 {
        self.tally.figure(field) * (1.01 + self.summing_error())
    }

    fn bounded(self, sum: Field, error: Field) -> Estimate {
        Estimate::within(self.tally.figure(sum), self.error(error))
    }

    fn squares(self, field: Field) -> Estimate {
        let sum = self.tally.figure(field);
        Estimate::within(sum, sum * self.summing_error())
    }

    /// The error of a position's equity, and so of one bar's return, relative to its terms.
    fn base_error(self) -> f64 {
        EPSILON * (8.0 + 8.0 * self.tally.figure(Field::Conditioning))
    }

    /// The length of the vector of all the returns' errors. No length made of the returns is off by more.
    fn returns_error(self) -> f64 {
        let length = |field| self.squares(field).high.sqrt();
        self.base_error() * (length(Field::Squares) + length(Field::GrossSquares))
    }

    fn sum_of_returns(self) -> Estimate {
        let in_words = WORD_BARS as f64 * EPSILON * self.squares(Field::Squares).high.sqrt();
        let error = self.bars.sqrt() * (self.returns_error() + in_words)
            + EPSILON * self.error(Field::SumDrift);
        Estimate::within(self.tally.figure(Field::Sum), error)
    }

    /// The annual mean return, over the root of the mean of `squares` among `count`.
    fn ratio(self, squares: Estimate, count: f64) -> Option<Estimate> {
        let (length, error) = (squares.map(|sum| sum.max(0.0).sqrt()), self.returns_error());
        let length = Estimate { low: length.low - error, high: length.high + error, ..length };
        let ratio = self.sum_of_returns().over(length, LEAST_RETURN * self.bars.sqrt())?;
        Some(ratio.map(|ratio| ratio * (count * self.year).sqrt() / self.bars))
    }

    fn sharpe(self) -> Option<Estimate> {
        let (squares, Estimate { low, value, high }) =
            (self.squares(Field::Squares), self.sum_of_returns());
        let centred = Estimate {
            low: squares.low - low.abs().max(high.abs()).powi(2) / self.bars,
            value: squares.value - value.powi(2) / self.bars,
            high: squares.high - low.max(-high).max(0.0).powi(2) / self.bars,
        };
        self.ratio(centred, self.bars - 1.0)
    }

    fn sortino(self) -> Option<Estimate> {
        self.ratio(self.squares(Field::DownSquares), self.bars)
    }

    fn log_equity(self) -> Estimate {
        self.bounded(Field::LogEquity, Field::LogError)
    }

    fn cagr(self) -> Estimate {
        self.log_equity().map(|log| (log * self.year / (self.bars - 1.0)).exp_m1())
    }

    fn drawdown(self) -> Estimate {
        let in_logs = self.error(Field::LogError) + self.error(Field::DepthError);
        let error = in_logs + 6.0 * self.base_error() + TROUGH_ROUNDINGS * EPSILON;
        let depth = -self.tally.figure(Field::Trough).ln();
        Estimate::within(depth, error).map(|depth| -(-depth.max(0.0)).exp_m1())
    }
}
