//! The reference's ledger with an account in each SIMD lane. It takes the same steps in the same order, so it has the
//! same bits. It keeps no curve, and only the sums that the wanted metrics read.

use std::ops::Range;

use ladder_core::{Formula, Metric, Metrics};
use ladder_reference::books::{Books, LEAST_DIP, Summary, Tally};
use ladder_reference::portfolio::closes::Closes;
use ladder_simd::{Lanes, Mask, Vector};

use crate::batch::Halt;

/// Beyond this a value may overflow, and vectors do not treat NaN as the reference does.
const HUGE: f64 = 1e150;

/// What a run is to keep.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// Every sum. Without this, only the number of trades and the sums of equity that cost least.
    pub(crate) all_sums: bool,
    pub(crate) returns: bool,
}

/// What one point did on one range.
#[derive(Clone)]
pub struct Outcome {
    summary: Summary,
    tally: Tally,
    /// Each time's, if they were wanted.
    pub returns: Vec<f64>,
}

pub(crate) struct Ledger<S: Lanes> {
    pub(crate) simd: S,
    pub(crate) all_sums: bool,
    pub(crate) cash: Vector<S>,
    pub(crate) tally: Tally<Vector<S>>,
    closes: Closes<Vector<S>>,
    count: usize,
    /// The sum of all that cash and positions have come to, without its sign.
    size: Vector<S>,
    exposed_until: Vector<S>,
    returns: Option<Vec<Vector<S>>>,
}

impl Wanted {
    /// What these `metrics` need.
    pub fn of(metrics: &[Metric]) -> Self {
        use Formula::*;
        let needs_all = |&metric: &Metric| match Formula::of(metric) {
            Trades | TotalReturn | Cagr | Sharpe | Sortino | MaxDrawdown | Calmar | Ruined
            | Volatility | ExcessReturn | Symbols | Profitable | Score => false,
            PnlPp | WinRate | ProfitFactor | Exposure | Ambiguous | Positions | Turnover
            | AvgTrade | AvgBars | DrawdownBars => true,
        };
        Self { all_sums: metrics.iter().any(needs_all), returns: false }
    }

    /// With the returns on the first range too.
    #[must_use]
    pub fn with_returns(self) -> Self {
        Self { returns: true, ..self }
    }
}

impl Outcome {
    /// That of the reference's `books`.
    pub fn of(books: Books) -> Self {
        Self { summary: books.summary(), tally: books.tally, returns: books.curve.returns }
    }

    /// As [`Books::metrics`], for those that were wanted.
    pub fn metrics(&self, wanted: &[Metric], year: f64, hold_return: f64) -> Metrics {
        self.summary.metrics(&self.tally, wanted, year, hold_return)
    }
}

impl<S: Lanes> Ledger<S> {
    pub(crate) fn new(simd: S, wanted: Wanted) -> Self {
        let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
        Self {
            simd,
            all_sums: wanted.all_sums,
            cash: one,
            tally: Tally::from_sums([zero; _]),
            closes: Closes::new(zero, one),
            count: 0,
            size: zero,
            exposed_until: zero,
            returns: wanted.returns.then(Vec::new),
        }
    }

    #[inline(always)]
    pub(crate) fn splat(&self, value: f64) -> Vector<S> {
        Vector::splat(self.simd, value)
    }

    /// Equity, where the positions are worth `value`. The ruined among those that `trade` count on from 1.
    #[inline(always)]
    pub(crate) fn equity(
        &mut self,
        value: Vector<S>,
        trade: impl FnOnce() -> Mask<S>,
    ) -> Vector<S> {
        let (zero, one, equity) =
            (self.splat(0.0), self.splat(1.0), self.cash.difference(value.negated()));
        let is_ruined = zero.at_least(self.closes.equity);
        if is_ruined.bits() == 0 {
            return equity.max(zero);
        }
        let restarts = is_ruined & zero.at_least(equity) & trade();
        self.cash = restarts.pick(one - value, self.cash);
        restarts.pick(one, equity.max(zero))
    }

    /// Counts a position in these `lanes` at the closes of `times`, which come in the order of their starts.
    #[inline(always)]
    pub(crate) fn count_held(&mut self, lanes: Mask<S>, times: Range<usize>) {
        let (start, end) =
            (self.splat(times.start as i64 as f64), self.splat(times.end as i64 as f64));
        let (zero, tally) = (self.splat(0.0), &mut self.tally);
        tally.held = tally.held + lanes.keep(end - start);
        tally.exposed = tally.exposed + lanes.keep((end - self.exposed_until.max(start)).max(zero));
        self.exposed_until = self.exposed_until.max(lanes.keep(end));
    }

    /// Adds to the sums of closed trades that only [`Wanted::all_sums`] keeps.
    #[inline(always)]
    pub(crate) fn add_exit(
        &mut self,
        lanes: Mask<S>,
        [pnl_pp, trade_return, bars]: [Vector<S>; 3],
    ) {
        let (zero, one, own, tally) =
            (self.splat(0.0), self.splat(1.0), lanes.keep(trade_return), &mut self.tally);
        tally.pnl_pp = tally.pnl_pp + lanes.keep(pnl_pp);
        tally.wins = tally.wins + own.above(zero).keep(one);
        (tally.gains, tally.losses) = (tally.gains + own.max(zero), tally.losses - own.min(zero));
        tally.bars = tally.bars + lanes.keep(bars);
    }

    /// Takes in the next close, given the positions' `value` there and that of its time's fills.
    #[inline(always)]
    pub(crate) fn close(&mut self, value: Vector<S>, traded: Vector<S>) {
        let (zero, one, near_peak) =
            (self.splat(0.0), self.splat(1.0), self.splat(1.0 - LEAST_DIP));
        let (level, own) = (self.cash.difference(value.negated()), &mut self.closes);
        let (before, is_solvent) = (own.equity, own.equity.above(zero));
        own.equity = is_solvent.keep(level.max(zero));
        let change = is_solvent.keep(own.equity.difference(before) / before);
        if self.count == 0 {
            own.first = change;
        }
        let distance = change - own.first;
        own.widest = own.widest.max(distance.abs());
        own.squares = own.squares + distance * distance;
        own.sum = own.sum + change;
        own.downside = own.downside + change.min(zero) * change;
        own.peak = own.peak.max(own.equity);
        let is_deeper = (own.trough * own.peak).above(own.equity);
        if is_deeper.bits() != 0 {
            own.trough = is_deeper.pick(own.equity / own.peak, own.trough);
        }
        if self.all_sums {
            own.traded = own.traded + is_solvent.keep(traded / before);
            own.dip = (near_peak * own.peak).above(own.equity).keep(own.dip + one);
            own.longest_dip = own.longest_dip.max(own.dip);
        }
        (self.count, self.size) = (self.count + 1, self.size + (self.cash.abs() + value.abs()));
        if let Some(returns) = &mut self.returns {
            returns.push(change);
        }
    }

    /// Once it has taken the last close.
    pub(crate) fn outcome(&self, lane: usize) -> Result<Outcome, Halt> {
        let own = |vector: Vector<S>| vector.lanes()[lane];
        let (closes, returns) = (self.closes.of_lane(own), self.returns.iter().flatten());
        let outcome = Outcome {
            summary: closes.summary(self.count),
            tally: Tally::from_sums(self.tally.sums().map(own)),
            returns: returns.copied().map(own).collect(),
        };
        (own(self.size) + closes.squares < HUGE).then_some(outcome).ok_or(Halt::Declined)
    }
}
