//! One point's sums at the end of a range, its metrics, and which of those can be trusted.
//! `docs/bounds.md` gives the reasons for the estimates of their errors.

use std::cell::LazyCell;

use ladder_core::{Formula, Metric, Metrics, Needs, ties};
use ladder_reference::money::hold_return;
use ladder_rules::{Market, Point};
use ladder_simd::ROUNDING;

use super::equity::Depth;

/// The error allowed for, which leaves the promised 1e-9 room for the reference's own.
const TRUSTED_ERROR: f64 = 5e-10;
/// What one trade adds to the relative error of equity, and what one return's error is of that return.
const TRADE_ERROR: f64 = 3.0 * ROUNDING;
const RETURN_ERROR: f64 = 16.0 * ROUNDING;
/// A variance from two sums loses the digits by which the mean's square outweighs it.
const LEAST_VARIANCE_SHARE: f64 = 1e-2;
/// A difference of two sums keeps too few digits for half the blocks, where their squares are less
/// than this share of the whole run's.
const LEAST_BLOCK_SHARE: f64 = 1e-4;

/// The work that some metrics call for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wanted {
    pub(super) depth: Option<Depth>,
    pub(super) drawdown: bool,
    pub(super) trade_returns: bool,
    /// Of the bars held, and of ambiguous exits.
    pub(super) counts: bool,
    /// Of turnover, and of the longest drawdown.
    pub(super) path: bool,
}

impl Wanted {
    pub(crate) fn of(metrics: &[Metric]) -> Self {
        let any = |these: &[Needs]| Needs::any(metrics, these);
        let needs = metrics.iter().map(|&metric| Needs::of(metric));
        let depth =
            needs.map(|needs| if needs == Needs::Path { Needs::Equity } else { needs }).max();
        Self {
            depth: depth.and_then(|needs| match needs {
                Needs::Trades | Needs::Counts | Needs::Moves | Needs::TradeReturns => None,
                Needs::Equity | Needs::Drawdown | Needs::Path => Some(Depth::Equity),
                Needs::Returns => Some(Depth::Returns),
                Needs::Downside => Some(Depth::Downside),
            }),
            drawdown: any(&[Needs::Drawdown, Needs::Path]),
            trade_returns: any(&[Needs::TradeReturns, Needs::Path]),
            path: any(&[Needs::Path]),
            counts: any(&[Needs::Counts]),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub(super) trades: f64,
    pub(super) is_held: bool,
    /// The sum of each closed trade's move over its entry price.
    pub(super) moves: f64,
    pub(super) wins: f64,
    pub(super) gains: f64,
    pub(super) losses: f64,
    pub(super) held_bars: f64,
    /// Those of the last trade.
    pub(super) last_bars: f64,
    pub(super) ambiguous: f64,

    /// Equity came too near 0 to tell whether it was ruined. The fields below then have no meaning.
    pub(super) is_doubtful: bool,
    /// It is 0 after a ruin, and otherwise wants so many doublings.
    pub(super) equity: f64,
    pub(super) doublings: f64,
    /// The least that any close has been of the highest before it.
    pub(super) trough: f64,
    /// The most closes in a row below a peak, and the sum of each fill's value over equity at the close before.
    pub(super) longest_dip: f64,
    pub(super) traded: f64,
    /// The sums of the bars' returns, of their squares, and of the squares of those below 0.
    pub(super) sums: [f64; 3],
    /// The trades, and the magnitudes of the returns, each weighted by how many times a part of equity
    /// was of the whole. Rounding errors grow with these.
    pub(super) compounded: f64,
    pub(super) spread: f64,
}

impl Totals {
    /// The `wanted` metrics. Any that rounding could have spoiled comes from `careful` instead.
    pub(crate) fn metrics(
        &self,
        market: &Market,
        point: &Point,
        wanted: &[Metric],
        careful: impl FnOnce() -> Metrics,
    ) -> Metrics {
        let careful = LazyCell::new(careful);
        Metrics::new(self.has_traded(), wanted, |metric| {
            self.figure(market, point, metric).unwrap_or_else(|| careful.number(metric))
        })
    }

    fn has_traded(&self) -> bool {
        self.trades > 0.0 || self.is_held
    }

    /// NaN where it is undefined, and none where it is in doubt.
    fn figure(&self, market: &Market, point: &Point, metric: Metric) -> Option<f64> {
        let (bars, year, trades) = (market.range.len() as f64, market.bars_per_year, self.trades);
        let sane = (!self.is_doubtful).then_some(self);
        let trusted = |(value, error): (f64, f64)| {
            (error <= TRUSTED_ERROR * value.abs().max(1.0) && value != f64::INFINITY)
                .then_some(value)
        };
        let finite = |value: f64| value.is_finite().then_some(value);
        match Formula::of(metric) {
            Formula::Trades => Some(trades),
            // Past this, the order of the sum shows in the sixth decimal.
            Formula::PnlPp => {
                Some((self.moves - 2.0 * point.fee * trades) * 100.0).filter(|pnl| pnl.abs() < 1e6)
            }
            Formula::TotalReturn => trusted(sane?.growth(1.0)),
            Formula::Cagr | Formula::Calmar if bars == 1.0 => Some(f64::NAN),
            Formula::Cagr => trusted(sane?.growth(year / (bars - 1.0))),
            Formula::Sharpe | Formula::Sortino | Formula::Calmar if !self.has_traded() => {
                Some(f64::NAN)
            }
            Formula::Sharpe => trusted(sane?.ratio(self.variance(bars)?, market)),
            Formula::Volatility if bars == 1.0 => Some(f64::NAN),
            Formula::Volatility if !self.has_traded() => Some(0.0),
            Formula::Volatility => {
                let (variance, error) =
                    (sane?.variance(bars)?, self.equity_error() + RETURN_ERROR * self.spread);
                let volatility = (variance * year).sqrt();
                trusted((
                    volatility,
                    volatility * error / variance / bars * self.sums[1].sqrt().min(1.0),
                ))
            }
            Formula::Sortino => trusted(sane?.ratio(self.sums[2] / bars, market)),
            Formula::MaxDrawdown => trusted(sane?.drawdown()),
            Formula::Calmar => {
                let ((cagr, cagr_error), (drawdown, error)) =
                    (sane?.growth(year / (bars - 1.0)), self.drawdown());
                let calmar = finite(cagr / drawdown)?;
                trusted((calmar, (cagr_error + calmar.abs() * error) / drawdown))
            }
            Formula::WinRate => Some(self.wins / trades),
            Formula::ProfitFactor if self.losses == 0.0 => Some(self.gains / self.losses),
            Formula::ProfitFactor => finite(finite(self.gains)? / finite(self.losses)?),
            Formula::AvgTrade if trades == 0.0 => Some(f64::NAN),
            Formula::AvgTrade => finite((self.gains - self.losses) / trades),
            Formula::AvgBars => {
                Some((self.held_bars - if self.is_held { self.last_bars } else { 0.0 }) / trades)
            }
            Formula::Turnover if sane?.equity == 0.0 => Some(f64::NAN),
            Formula::Turnover => finite(self.traded * year / bars),
            Formula::DrawdownBars => Some(sane?.longest_dip),
            Formula::ExcessReturn => {
                let (growth, error) = sane?.growth(1.0);
                trusted((
                    ties::difference(1.0 + growth, 1.0 + hold_return(market)),
                    error + RETURN_ERROR * growth.abs(),
                ))
            }
            Formula::Symbols | Formula::Profitable | Formula::Score => Some(f64::NAN),
            Formula::Exposure | Formula::Positions => Some(self.held_bars / bars),
            Formula::Ambiguous => Some(self.ambiguous),
            Formula::Ruined => Some((sane?.equity == 0.0).into()),
        }
    }

    /// That of the returns, unless too few of its digits are left.
    fn variance(&self, bars: f64) -> Option<f64> {
        let variance = (self.sums[1] - self.sums[0] * self.sums[0] / bars) / (bars - 1.0);
        (variance > LEAST_VARIANCE_SHARE * self.sums[1] / bars).then_some(variance)
    }

    /// The relative error of equity.
    fn equity_error(&self) -> f64 {
        TRADE_ERROR * self.compounded
    }

    /// Equity to this power, less 1, and its error.
    fn growth(&self, power: f64) -> (f64, f64) {
        let log = self.equity.ln() + self.doublings * std::f64::consts::LN_2;
        let growth = (log * power).exp_m1();
        (growth, (1.0 + growth) * power * self.equity_error())
    }

    fn drawdown(&self) -> (f64, f64) {
        (ties::difference(1.0, self.trough), self.trough * (self.equity_error() + RETURN_ERROR))
    }

    /// The annual mean return over the root of `variance`, and its error.
    fn ratio(&self, variance: f64, market: &Market) -> (f64, f64) {
        let (bars, error) = (market.range.len() as f64, RETURN_ERROR * self.spread);
        let scale = market.bars_per_year.sqrt() / bars / variance.sqrt();
        let ratio = self.sums[0] * scale;
        let error = (self.equity_error() + error) * scale + ratio.abs() * error / variance / bars;
        (ratio, if variance.is_normal() { error } else { f64::NAN })
    }

    /// Each block's sum of returns and of their squares, from the totals at the blocks' ends, unless
    /// rounding could have spoiled them.
    pub(crate) fn blocks<'a>(ends: impl Iterator<Item = &'a Self>) -> Option<Vec<[f64; 2]>> {
        let (mut blocks, mut busy, mut last) =
            (Vec::new(), Vec::new(), Self { equity: 1.0, ..Self::default() });
        for &end in ends {
            if end.is_doubtful {
                return None;
            }
            // A block without a position must be exactly 0, and two ends round differently.
            if last.equity > 0.0 && (end.is_held || end.trades > last.trades) {
                blocks.push([0, 1].map(|at| end.sums[at] - last.sums[at]));
                busy.push(end.sums[1] - last.sums[1]);
            } else {
                blocks.push([0.0; 2]);
            }
            last = end;
        }
        busy.sort_by(f64::total_cmp);
        let fewest_busy = (blocks.len() / 2).saturating_sub(blocks.len() - busy.len()).max(1);
        let (least, error) =
            (busy.iter().take(fewest_busy).sum::<f64>(), RETURN_ERROR * last.spread);
        let is_firm = least >= LEAST_BLOCK_SHARE * last.sums[1]
            && last.equity_error() + error <= TRUSTED_ERROR * last.sums[1].sqrt()
            && error <= TRUSTED_ERROR * last.sums[1];
        is_firm.then_some(blocks)
    }
}
