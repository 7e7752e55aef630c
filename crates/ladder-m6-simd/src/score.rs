//! A ledger that keeps the sums behind the metrics. Lanes are a tile's trades.
//!
//! The part of a trade within one tile is a leg. Over a leg, equity is `cash + slope · price` times
//! what it was at the leg's start. So its drawdown follows from the lowest and highest close, and for
//! a long of size 1 its returns are the market's own, whose running sums the whole batch shares.

mod figures;
mod legs;
mod returns;
mod tally;

use ladder_core::Metric;
use ladder_rules::Point;

use self::legs::Legs;
pub(crate) use self::tally::Tally;
use crate::prices::Prices;
use crate::simd::{Lanes, vectorized};
use crate::trades::{Ledger, Trades};
use crate::vector::Vector;

/// The work that the wanted metrics call for.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Needs {
    pnl: bool,
    trade_returns: bool,
    tallies: bool,
    pub(crate) equity: bool,
    pub(crate) returns: bool,
    downside: bool,
    pub(crate) drawdown: bool,
}

impl Needs {
    pub(crate) fn of(wanted: &[Metric]) -> Self {
        use Metric::*;
        let any = |metrics: &[Metric]| metrics.iter().any(|metric| wanted.contains(metric));
        Self {
            pnl: any(&[PnlPp]),
            trade_returns: any(&[WinRate, ProfitFactor]),
            tallies: any(&[Exposure, Ambiguous]),
            equity: any(&[TotalReturn, Cagr, Sharpe, Sortino, MaxDrawdown, Calmar, Ruined]),
            returns: any(&[Sharpe, Sortino]),
            downside: any(&[Sortino]),
            drawdown: any(&[MaxDrawdown, Calmar]),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Score {
    needs: Needs,
    fee: f64,
    slippage: f64,

    legs: usize,
    trades: usize,
    ambiguous: usize,
    held_bars: usize,
    /// The sum of each closed trade's move over its entry price.
    moves: f64,
    wins: f64,
    gains: f64,
    losses: f64,

    /// Equity came near ruin, or near the ends of f64. The fields below then stop, and are not used.
    is_extreme: bool,
    log_equity: f64,
    /// Equity over its highest close so far, and the least that any close has been of that.
    off_peak: f64,
    trough: f64,
    /// The sums of the bars' returns, of their squares, and of the squares of those below 0.
    sums: [f64; 3],
    /// The error that the shared running sums can have brought into those, in roundings.
    doubts: [f64; 3],
}

impl Ledger for Score {
    type Scratch = Legs;

    fn take<S: Lanes>(&mut self, simd: S, prices: &Prices, trades: &mut Trades, legs: &mut Legs) {
        let (count, closed) = (trades.count, trades.count - usize::from(trades.holds_last));
        (self.legs, self.trades) = (self.legs + count, self.trades + closed);
        if self.needs.tallies {
            let bars = trades
                .entry_bar
                .iter()
                .zip(&trades.exit_bar[..count])
                .map(|(entry, exit)| usize::from(exit - entry));
            self.held_bars += bars.sum::<usize>();
            self.ambiguous +=
                trades.ending[..count].iter().filter(|(_, ambiguous)| *ambiguous).count();
        }
        // The lanes past the last trade get a harmless one, of no size.
        for at in count..count + S::F64_LANES {
            (trades.entry_price[at], trades.exit_price[at], trades.sign[at], trades.size[at]) =
                (1.0, 1.0, 1.0, 0.0);
        }
        if self.needs.pnl || self.needs.trade_returns {
            vectorized!(simd, self.add_closed(simd, trades, closed));
        }
        if self.needs.equity && !self.is_extreme {
            self.add_legs(simd, prices, trades, legs);
        }
    }
}

/// A vector of trades, with their costs.
struct Priced<S: Lanes> {
    sign: Vector<S>,
    entry: Vector<S>,
    exit: Vector<S>,
    /// The price at which a trade has just earned its entry fee.
    basis: Vector<S>,
    /// The price at which it is worth what its exit leaves after the fee.
    exit_basis: Vector<S>,
}

impl Score {
    pub(crate) fn new(point: &Point, needs: Needs) -> Self {
        Self {
            needs,
            fee: point.fee,
            slippage: point.slippage,
            off_peak: 1.0,
            trough: 1.0,
            ..Self::default()
        }
    }

    /// In the reference's order of operations, so that a trade that just breaks even there does so here.
    #[inline(always)]
    fn priced<S: Lanes>(&self, simd: S, trades: &Trades, at: usize) -> Priced<S> {
        let (one, sign) = (Vector::splat(simd, 1.0), Vector::load(simd, &*trades.sign, at));
        let (fee, slippage) =
            (sign * Vector::splat(simd, self.fee), sign * Vector::splat(simd, self.slippage));
        let entry = Vector::load(simd, &*trades.entry_price, at) * (one + slippage);
        let exit = Vector::load(simd, &*trades.exit_price, at) * (one - slippage);
        Priced { sign, entry, exit, basis: entry * (one + fee), exit_basis: exit * (one - fee) }
    }

    /// The change in equity for each unit of price.
    #[inline(always)]
    fn slope<S: Lanes>(
        &self,
        simd: S,
        trades: &Trades,
        at: usize,
        priced: &Priced<S>,
    ) -> Vector<S> {
        priced.sign
            * (Vector::load(simd, &*trades.size, at)
                / (priced.entry * Vector::splat(simd, 1.0 + self.fee)))
    }

    #[inline(always)]
    fn add_closed<S: Lanes>(&mut self, simd: S, trades: &Trades, closed: usize) {
        let zero = Vector::splat(simd, 0.0);
        let [mut moves, mut wins, mut gains, mut losses] = [zero; 4];
        for at in (0..closed).step_by(S::F64_LANES) {
            let (priced, counts) = (
                self.priced(simd, trades, at),
                Vector::leading_ones(simd, S::F64_LANES.min(closed - at), 0),
            );
            moves = moves + counts * priced.sign * (priced.exit - priced.entry) / priced.entry;
            if self.needs.trade_returns {
                let gain = counts
                    * self.slope(simd, trades, at, &priced)
                    * priced.exit_basis.less_tied(priced.basis);
                (wins, gains, losses) = (
                    wins + gain.if_above(zero, counts, zero),
                    gains + gain.max(zero),
                    losses - gain.min(zero),
                );
            }
        }
        self.moves += moves.sum();
        if self.needs.trade_returns {
            (self.wins, self.gains, self.losses) =
                (self.wins + wins.sum(), self.gains + gains.sum(), self.losses + losses.sum());
        }
    }
}
