//! From a run's equity and its trades' sums to its metrics.

use ladder_core::{Formula, Metric, Metrics, ties};

/// A close is below a peak if it is lower by more than this share, which is far above what rounding parts them by.
pub const LEAST_DIP: f64 = 1e-9;

/// What happened to equity over the range.
#[derive(Clone, Debug, Default)]
pub struct Curve {
    /// The return of each bar.
    pub returns: Vec<f64>,
    /// The logarithm of equity at each bar's close. It is −∞ from the ruin on.
    pub log_equity: Vec<f64>,
    /// The sum of each fill's value over equity at the close before it.
    pub traded: f64,
    /// That of a run that has kept its own, as a portfolio's does.
    pub kept: Option<Summary>,
}

/// What the metrics read of a [`Curve`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// Its length.
    pub bars: f64,
    /// The logarithm of the last equity.
    pub final_log: f64,
    /// The mean return.
    pub mean: f64,
    /// Of the returns. Those that are all one, but for rounding, have none.
    pub deviation: f64,
    /// The sum of the squares of the returns below 0.
    pub downside: f64,
    /// The deepest drawdown.
    pub max_drawdown: f64,
    /// The longest.
    pub drawdown_bars: f64,
    /// See [`Curve::traded`].
    pub traded: f64,
}

impl Curve {
    fn summary(&self) -> Summary {
        let Self { returns, log_equity, traded, .. } = self;
        let bars = returns.len() as f64;
        let mean = sum(returns, |r| r) / bars;
        let is_steady = returns.iter().all(|r| ties::equal(1.0 + r, 1.0 + returns[0]));
        Summary {
            bars,
            final_log: log_equity[log_equity.len() - 1],
            mean,
            deviation: if is_steady {
                0.0
            } else {
                (sum(returns, |r| (r - mean).powi(2)) / (bars - 1.0)).sqrt()
            },
            downside: sum(returns, |r| r.min(0.0).powi(2)),
            max_drawdown: max_drawdown(log_equity),
            drawdown_bars: drawdown_bars(log_equity),
            traded: *traded,
        }
    }

    /// Goes on with the run `next`, from the equity that this one ends on. Ruin is for good.
    pub fn append(&mut self, next: &Curve) {
        let level = self.log_equity.last().copied().unwrap_or(0.0);
        let is_ruined = level == f64::NEG_INFINITY;
        self.returns.extend(next.returns.iter().map(|&own| if is_ruined { 0.0 } else { own }));
        (self.traded, self.kept) = (self.traded + next.traded, None);
        self.log_equity.extend(next.log_equity.iter().map(|own| level + own));
    }
}

/// The sums over a run's trades, or over those of a run in each SIMD lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally<T = f64> {
    /// The positions that were entered.
    pub entries: T,
    /// The sum of their fees.
    pub entry_fees: T,
    /// Those whose path within a bar was guessed.
    pub ambiguous: T,
    /// Those that were closed. The next five are of them alone.
    pub trades: T,
    /// Their percentage points.
    pub pnl_pp: T,
    /// Those with a return above 0.
    pub wins: T,
    /// The sum of those returns.
    pub gains: T,
    /// The same of those below 0, without its sign.
    pub losses: T,
    /// Their bars from entry to exit.
    pub bars: T,
    /// The positions at each close, added up.
    pub held: T,
    /// The closes with any position.
    pub exposed: T,
}

/// All that a run's metrics are made of.
#[derive(Clone, Debug, Default)]
pub struct Books {
    /// Its equity.
    pub curve: Curve,
    /// Its trades.
    pub tally: Tally,
}

impl<T: Copy> Tally<T> {
    /// Its fields.
    pub fn sums(&self) -> [T; 11] {
        let Self {
            entries,
            entry_fees,
            ambiguous,
            trades,
            pnl_pp,
            wins,
            gains,
            losses,
            bars,
            held,
            exposed,
        } = *self;
        [entries, entry_fees, ambiguous, trades, pnl_pp, wins, gains, losses, bars, held, exposed]
    }

    /// The inverse of [`sums`](Self::sums).
    pub fn from_sums(sums: [T; 11]) -> Self {
        let [
            entries,
            entry_fees,
            ambiguous,
            trades,
            pnl_pp,
            wins,
            gains,
            losses,
            bars,
            held,
            exposed,
        ] = sums;
        Self {
            entries,
            entry_fees,
            ambiguous,
            trades,
            pnl_pp,
            wins,
            gains,
            losses,
            bars,
            held,
            exposed,
        }
    }
}

impl Tally {
    #[inline]
    pub(crate) fn add_entry(&mut self, fee: f64, is_ambiguous: bool) {
        self.entries += 1.0;
        self.entry_fees += fee;
        self.ambiguous += f64::from(is_ambiguous);
    }

    #[inline]
    pub(crate) fn add_exit(&mut self, pnl_pp: f64, trade_return: f64, bars: usize) {
        self.trades += 1.0;
        self.pnl_pp += pnl_pp;
        self.wins += f64::from(trade_return > 0.0);
        self.gains += trade_return.max(0.0);
        self.losses += (-trade_return).max(0.0);
        self.bars += bars as f64;
    }

    /// Takes in the trades of another run.
    pub fn add(&mut self, other: &Self) {
        let more = other.sums();
        *self = Self::from_sums(std::array::from_fn(|at| self.sums()[at] + more[at]));
    }

    /// The mean fee of the entries.
    pub fn mean_fee(&self) -> f64 {
        self.entry_fees / self.entries.max(1.0)
    }
}

impl Books {
    /// Goes on with the run `next`.
    pub fn append(&mut self, next: &Books) {
        self.curve.append(&next.curve);
        self.tally.add(&next.tally);
    }

    /// The last equity, less 1.
    pub fn total_return(&self) -> f64 {
        self.curve.log_equity.last().map_or(0.0, |log| log.exp_m1())
    }

    /// The `wanted` metrics, given the bars in a `year` and the total return of buy and hold.
    pub fn metrics(&self, wanted: &[Metric], year: f64, hold_return: f64) -> Metrics {
        self.summary().metrics(&self.tally, wanted, year, hold_return)
    }

    /// That of its curve.
    pub fn summary(&self) -> Summary {
        self.curve.kept.unwrap_or_else(|| self.curve.summary())
    }
}

impl Summary {
    /// As [`Books::metrics`].
    pub fn metrics(
        &self,
        tally: &Tally,
        wanted: &[Metric],
        year: f64,
        hold_return: f64,
    ) -> Metrics {
        let &Self {
            bars,
            final_log,
            mean,
            deviation,
            downside,
            max_drawdown,
            drawdown_bars,
            traded,
        } = self;
        let cagr = if bars > 1.0 { (final_log * year / (bars - 1.0)).exp_m1() } else { f64::NAN };
        // Only a gain over no loss is +∞. What overflows has no value, and nor has a figure divided by that.
        let ratio = |a: f64, b: f64| {
            if b == 0.0 || b.is_finite() && (a / b).is_finite() { a / b } else { f64::NAN }
        };
        let is_ruined = final_log == f64::NEG_INFINITY;
        Metrics::new(tally.entries > 0.0, wanted, |metric| match Formula::of(metric) {
            Formula::Trades => tally.trades,
            Formula::PnlPp => tally.pnl_pp,
            Formula::TotalReturn => final_log.exp_m1(),
            Formula::Cagr => cagr,
            Formula::Sharpe => ratio(mean, deviation) * year.sqrt(),
            Formula::Sortino => ratio(mean, (downside / bars).sqrt()) * year.sqrt(),
            Formula::MaxDrawdown => max_drawdown,
            Formula::Calmar => ratio(cagr, max_drawdown),
            Formula::WinRate => tally.wins / tally.trades,
            Formula::ProfitFactor => ratio(tally.gains, tally.losses),
            Formula::Exposure => tally.exposed / bars,
            Formula::Ambiguous => tally.ambiguous,
            Formula::Ruined => is_ruined.into(),
            Formula::Positions => tally.held / bars,
            Formula::Turnover if is_ruined => f64::NAN,
            Formula::Turnover => traded * year / bars,
            Formula::AvgTrade => (tally.gains - tally.losses) / tally.trades,
            Formula::AvgBars => tally.bars / tally.trades,
            Formula::Volatility if bars == 1.0 => f64::NAN,
            Formula::Volatility => deviation * year.sqrt(),
            Formula::DrawdownBars => drawdown_bars,
            Formula::ExcessReturn => ties::difference(1.0 + final_log.exp_m1(), 1.0 + hold_return),
            Formula::Symbols | Formula::Profitable | Formula::Score => f64::NAN,
        })
    }
}

/// Of `term` over `returns`, in four running sums so that no addition waits for the last.
fn sum(returns: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let ((fours, rest), mut sums) = (returns.as_chunks::<4>(), [0.0; 4]);
    for four in fours {
        sums.iter_mut().zip(four).for_each(|(sum, &r)| *sum += term(r));
    }
    sums.into_iter().chain(rest.iter().map(|&r| term(r))).sum()
}

fn has_overflowed(log_equity: &[f64]) -> bool {
    log_equity.iter().fold(false, |any, &level| any | level.is_nan() | (level == f64::INFINITY))
}

fn max_drawdown(log_equity: &[f64]) -> f64 {
    let (mut peak, mut deepest) = (0.0, 0.0);
    for &level in log_equity {
        peak = if level > peak { level } else { peak };
        deepest = if level - peak < deepest { level - peak } else { deepest };
    }
    if has_overflowed(log_equity) { f64::NAN } else { ties::difference(1.0, deepest.exp()) }
}

fn drawdown_bars(log_equity: &[f64]) -> f64 {
    let (mut peak, mut run, mut longest) = (0.0_f64, 0, 0);
    for &level in log_equity {
        peak = peak.max(level);
        run = if level < peak - LEAST_DIP { run + 1 } else { 0 };
        longest = longest.max(run);
    }
    if has_overflowed(log_equity) { f64::NAN } else { f64::from(longest) }
}
