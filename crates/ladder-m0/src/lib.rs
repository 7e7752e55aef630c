//! **M0: the obvious code.** A generic rolling window hands each window to a callback, every step
//! makes a new series, and a loop over the bars makes the trades.
//!
//! It costs one chain of dependent additions for each window, and an allocation for each step. It
//! gives up nothing: it is the definition written down, and so the oracle for every other rung.

use ladder_core::kernel::{self, Windows};
use ladder_core::{Row, Trade, extract_trades};

/// One row for each length, in their order.
pub fn sweep(closes: &[f64], lengths: &[usize]) -> Vec<Row> {
    lengths.iter().map(|&n| Row::from_trades(n, closes, trades(closes, n))).collect()
}

/// The closed trades of one length.
pub fn trades(closes: &[f64], length: usize) -> Vec<Trade> {
    let windows = Windows::new(length);
    let closes = Series { first_bar: 0, values: closes.to_vec() };
    let (hma, hma3) = (hma(&closes, windows), hma3(&closes, windows));

    let first_bar = hma.first_bar.max(hma3.first_bar);
    let sides = (first_bar..closes.end()).map(|bar| kernel::side(hma.at(bar), hma3.at(bar)));
    let mut trades = Vec::new();
    extract_trades(first_bar, sides, |trade| trades.push(trade));
    trades
}

/// The WMA of each full window of `x`, so the first value belongs to bar `window_bars − 1`.
///
/// # Panics
/// If `window_bars` is 0.
pub fn wma(x: &[f64], window_bars: usize) -> Vec<f64> {
    Series { first_bar: 0, values: x.to_vec() }.wma(window_bars).values
}

fn hma(x: &Series, w: Windows) -> Series {
    let doubled = x.wma(w.half).scale(2.0);
    doubled.minus(&x.wma(w.full)).wma(w.root)
}

fn hma3(x: &Series, w: Windows) -> Series {
    let tripled = x.wma(w.sixth).scale(3.0);
    tripled.minus(&x.wma(w.quarter)).minus(&x.wma(w.half)).wma(w.half)
}

/// Values from `first_bar` on. The warm-up bars before it have none.
struct Series {
    first_bar: usize,
    values: Vec<f64>,
}

impl Series {
    fn at(&self, bar: usize) -> f64 {
        self.values[bar - self.first_bar]
    }

    /// One past the last bar with a value, or 0 if no bar has one.
    fn end(&self) -> usize {
        if self.values.is_empty() { 0 } else { self.first_bar + self.values.len() }
    }

    fn rolling(&self, window_bars: usize, callback: impl Fn(&[f64]) -> f64) -> Series {
        Series {
            first_bar: self.first_bar.saturating_add(window_bars - 1),
            values: self.values.windows(window_bars).map(callback).collect(),
        }
    }

    fn wma(&self, window_bars: usize) -> Series {
        let p = window_bars as f64;
        self.rolling(window_bars, |window| {
            let weighted = window.iter().enumerate().map(|(k, x)| (k + 1) as f64 * x);
            weighted.sum::<f64>() / (p * (p + 1.0) / 2.0)
        })
    }

    fn scale(&self, factor: f64) -> Series {
        let values = self.values.iter().map(|x| factor * x).collect();
        Series { first_bar: self.first_bar, values }
    }

    fn minus(&self, other: &Series) -> Series {
        let first_bar = self.first_bar.max(other.first_bar);
        let bars = first_bar..self.end().min(other.end());
        Series { first_bar, values: bars.map(|bar| self.at(bar) - other.at(bar)).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_bar_weighs_most() {
        // (1·3 + 2·6 + 3·9) / 6 and (1·6 + 2·9 + 3·0) / 6.
        assert_eq!(wma(&[3.0, 6.0, 9.0, 0.0], 3), [7.0, 4.0]);
    }

    #[test]
    fn hma_7_rounds_its_windows_and_does_not_floor_them() {
        let values = vec![10.0, 12.0, 11.0, 15.0, 14.0, 18.0, 17.0, 21.0, 19.0, 25.0];
        let hma = hma(&Series { first_bar: 0, values }, Windows::new(7));
        assert_eq!(hma.first_bar, 8);
        assert!((hma.at(9) - 21.755952).abs() < 1e-6);
    }
}
