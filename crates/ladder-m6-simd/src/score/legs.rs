//! Equity over a tile's legs: the bars' returns, the growth and the drawdown.
//!
//! Each step is a short loop over the legs, so that the loads of many are in flight at once.

use std::ops::Range;

use super::Score;
use super::returns::Sums;
use crate::prices::Prices;
use crate::simd::{Lanes, inlined, larger, smaller, vectorized};
use crate::store::TILE_BARS;
use crate::trades::{CAPACITY, Column, Trades, column};
use crate::vector::Vector;

/// Equity that comes this near to 0, as a share of its parts, has lost too many digits to go on with.
const NEAR_RUIN: f64 = 1e-4;
/// Two prices or equities from this range can be multiplied, and a product of growths that ends in
/// it has not underflowed on its way.
pub(super) const ORDINARY: Range<f64> = 1e-100..1e100;

pub(crate) struct Legs {
    pub(super) cash: Column<f64>,
    pub(super) slope: Column<f64>,
    /// The prices at which equity is 1, and at which the leg ends.
    start: Column<f64>,
    end: Column<f64>,
    /// The first and the last close at which it is held.
    first: Column<f64>,
    last: Column<f64>,
    /// The lowest and highest of those closes, and later the equities at them.
    low: Column<f64>,
    high: Column<f64>,
    /// The closes at which it is held, and the bars since the exit before it.
    closes: Column<f64>,
    pause: Column<f64>,
    growth: Column<f64>,
    /// The return from the last close to the exit, one place later than its leg.
    exit_return: Column<f64>,
    /// The legs that are not longs of size 1.
    pub(super) others: Column<u16>,
}

impl Default for Legs {
    fn default() -> Self {
        let [cash, slope, start, end, first, last, low, high, closes, pause, growth, exit_return] =
            [0.0; 12].map(column);
        Self {
            cash,
            slope,
            start,
            end,
            first,
            last,
            low,
            high,
            closes,
            pause,
            growth,
            exit_return,
            others: column(0),
        }
    }
}

/// The bars at whose close leg `at` is held.
#[inline(always)]
pub(super) fn held(trades: &Trades, at: usize) -> Range<usize> {
    trades.entry_bar[at].into()..trades.exit_bar[at].into()
}

impl Score {
    pub(super) fn add_legs<S: Lanes>(
        &mut self,
        simd: S,
        prices: &Prices,
        trades: &Trades,
        legs: &mut Legs,
    ) {
        vectorized!(simd, {
            self.is_extreme = !self.open_legs(simd, prices, trades, legs);
            if !self.is_extreme {
                self.look_up(simd, prices, trades, legs);
                self.value_legs(simd, trades.count, legs);
            }
        });
        if self.needs.returns && !self.is_extreme {
            vectorized!(simd, self.add_held_returns(simd, prices, trades, legs));
        }
        if !self.is_extreme {
            vectorized!(simd, self.chain(prices, trades, legs));
        }
    }

    /// Sets each leg's cash, slope, start and end. Returns whether all are well clear of ruin.
    #[inline(always)]
    fn open_legs<S: Lanes>(
        &self,
        simd: S,
        prices: &Prices,
        trades: &Trades,
        legs: &mut Legs,
    ) -> bool {
        let splat = inlined!(|value: f64| Vector::splat(simd, value));
        let (zero, one, count) = (splat(0.0), splat(1.0), trades.count);
        let (spent_by_short, mut room) = (splat((self.fee - 1.0) / (self.fee + 1.0)), one);
        for at in (0..count).step_by(S::F64_LANES) {
            let priced = self.priced(simd, trades, at);
            let slope = self.slope(simd, trades, at, &priced);
            let cash = one
                - Vector::load(simd, &*trades.size, at)
                    * priced.sign.if_above(zero, one, spent_by_short);
            let worst = (slope * splat(prices.lowest))
                .min(slope * splat(prices.highest))
                .min(slope * priced.exit_basis);
            room = room.min(cash + worst - splat(NEAR_RUIN) * cash.abs());
            cash.store(&mut *legs.cash, at);
            slope.store(&mut *legs.slope, at);
            priced.basis.store(&mut *legs.start, at);
            priced.exit_basis.store(&mut *legs.end, at);
        }
        if trades.holds_last {
            legs.end[count - 1] = trades.exit_price[count - 1];
        }
        if trades.continues_first {
            let equity = legs.cash[0] + legs.slope[0] * prices.close_before;
            (legs.cash[0], legs.slope[0], legs.start[0]) =
                (legs.cash[0] / equity, legs.slope[0] / equity, prices.close_before);
        }
        // That test took the worst close of the whole tile. Where it fails, each leg's own decide.
        let is_clear = |at: usize| {
            let (cash, slope) = (legs.cash[at], legs.slope[at]);
            let worst = prices.close[held(trades, at)]
                .iter()
                .fold(slope * legs.end[at], |worst, close| smaller(worst, slope * close));
            cash + worst > NEAR_RUIN * cash.abs()
        };
        let is_ordinary = ORDINARY.contains(&prices.lowest) && ORDINARY.contains(&prices.highest);
        is_ordinary && (room.least() > 0.0 || (0..count).all(is_clear))
    }

    /// Reads each leg's closes. A leg that is held at none reads its own bar's, which nothing uses.
    #[inline(always)]
    fn look_up<S: Lanes>(&self, simd: S, prices: &Prices, trades: &Trades, legs: &mut Legs) {
        let count = trades.count.min(CAPACITY - S::F64_LANES);
        let (entries, exits) = (&trades.entry_bar[..count], &trades.exit_bar[..count]);
        for (closes, (entry, exit)) in legs.closes.iter_mut().zip(entries.iter().zip(exits)) {
            *closes = f64::from(exit - entry);
        }
        for (pause, (entry, exit)) in legs.pause[1..].iter_mut().zip(entries[1..].iter().zip(exits))
        {
            *pause = f64::from(entry - exit);
        }
        legs.pause[0] = 1.0;
        legs.closes[count..count + S::F64_LANES].fill(0.0);
        let ends = inlined!(|at: usize| {
            let from = usize::from(entries[at]) % TILE_BARS;
            (from, usize::from(exits[at].max(entries[at] + 1) - 1) % TILE_BARS)
        });
        if self.needs.returns {
            let (close, first, last) =
                (&*prices.close, &mut legs.first[..count], &mut legs.last[..count]);
            for at in 0..count {
                (first[at], last[at]) = (close[ends(at).0], close[ends(at).1]);
            }
        }
        if self.needs.drawdown {
            let (low, high) = (&mut legs.low[..count], &mut legs.high[..count]);
            if prices.has_extremes {
                for at in 0..count {
                    [low[at], high[at]] = prices.extremes(ends(at).0, ends(at).1);
                }
            } else {
                for at in 0..count {
                    [low[at], high[at]] = prices.scan_extremes(simd, ends(at).0, ends(at).1);
                }
            }
        }
        // A leg that ends on the tile's first bar was last held at the close before the tile.
        if trades.continues_first && exits[0] == 0 {
            legs.closes[0] = 1.0;
            [legs.first[0], legs.last[0], legs.low[0], legs.high[0]] = [prices.close_before; 4];
        }
    }

    /// Works out each leg's growth and range of equity, and adds the returns of its two end bars.
    #[inline(always)]
    fn value_legs<S: Lanes>(&mut self, simd: S, count: usize, legs: &mut Legs) {
        let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
        let load = inlined!(|values: &Column<f64>, at: usize| Vector::load(simd, &**values, at));
        for at in (0..count).step_by(S::F64_LANES) {
            let (cash, slope, end, closes) = (
                load(&legs.cash, at),
                load(&legs.slope, at),
                load(&legs.end, at),
                load(&legs.closes, at),
            );
            (cash + slope * end).store(&mut *legs.growth, at);
            if self.needs.returns {
                let last = closes.if_above(zero, load(&legs.last, at), end);
                (slope * end.less_tied(last) / (cash + slope * last))
                    .store(&mut *legs.exit_return, at + 1);
            }
            if self.needs.drawdown {
                let (a, b) =
                    (cash + slope * load(&legs.low, at), cash + slope * load(&legs.high, at));
                let (low, high) = (
                    closes.if_above(zero, a.min(b), Vector::splat(simd, f64::MAX)),
                    closes.if_above(zero, a.max(b), zero),
                );
                // After a pause, the equity that it starts from was itself a close.
                let pause = load(&legs.pause, at);
                pause.if_above(zero, low.min(one), low).store(&mut *legs.low, at);
                pause.if_above(zero, high.max(one), high).store(&mut *legs.high, at);
            }
        }
        if !self.needs.returns {
            return;
        }
        let mut sums = Sums::new(simd, self.needs.downside);
        // One lane more than there are legs, for the last exit. That lane has no entry of its own.
        for at in (0..count + 1).step_by(S::F64_LANES) {
            let (is_leg, has_exit) = (count.saturating_sub(at), count + 1 - at);
            let [is_leg, has_exit] = [
                Vector::leading_ones(simd, is_leg.min(S::F64_LANES), 0),
                Vector::leading_ones(simd, has_exit.min(S::F64_LANES), 0),
            ];
            let first =
                load(&legs.closes, at).if_above(zero, load(&legs.first, at), load(&legs.end, at));
            let entry = is_leg.if_above(
                zero,
                load(&legs.slope, at) * first.less_tied(load(&legs.start, at)),
                zero,
            );
            let exit = has_exit.if_above(zero, load(&legs.exit_return, at), zero);
            // Without a pause, the exit and the entry after it share a bar, and make one return.
            let alone = (load(&legs.pause, at) + one - is_leg).if_above(zero, exit, zero);
            let shared = exit - alone;
            sums.add(alone, shared + entry + shared * entry);
        }
        sums.add_to(&mut self.sums);
    }

    /// Compounds the legs in order, and follows the peak and the trough.
    #[inline(always)]
    fn chain(&mut self, prices: &Prices, trades: &Trades, legs: &Legs) {
        let growths = &legs.growth[..trades.count];
        let mut equity = 1.0;
        if self.needs.drawdown {
            // In units of the equity at the tile's start. A peak out of reach for good stays so.
            let (mut peak, mut trough) = (1.0 / larger(self.off_peak, ORDINARY.start), self.trough);
            for (at, (growth, (low, high))) in
                growths.iter().zip(legs.low.iter().zip(&*legs.high)).enumerate()
            {
                let (low, high) = (equity * low, equity * high);
                trough = smaller(trough, low / peak);
                if low < trough * high {
                    // A new peak with a fall that deep: only the order of the closes can tell.
                    let mut top = if legs.pause[at] > 0.0 { larger(peak, equity) } else { peak };
                    for close in &prices.close[held(trades, at)] {
                        let level = equity * (legs.cash[at] + legs.slope[at] * close);
                        top = larger(top, level);
                        trough = smaller(trough, level / top);
                    }
                }
                (peak, equity) = (larger(peak, high), equity * growth);
            }
            // No entry follows the last leg on its bar, so its end is a close.
            (self.off_peak, self.trough) =
                (smaller(equity / peak, 1.0), smaller(trough, equity / peak));
        } else {
            equity = growths.iter().product();
        }
        self.is_extreme |= !ORDINARY.contains(&equity);
        self.log_equity += equity.ln();
    }
}
