//! **M1: whole-array passes.** A WMA is one multiply-and-add over the whole series for each
//! weight, and the trades are the indices at which the side flips. No loop carries state, so the
//! compiler vectorises each pass.
//!
//! It costs a trip through memory for every weight. It gives up path dependence: once a strategy
//! has a stop, the side at a bar depends on the trade before it, and this rewrite is lost.

use ladder_core::kernel::{self, Windows};
use ladder_core::{Row, Side, Trade};

/// One row for each length, in their order.
pub fn sweep(closes: &[f64], lengths: &[usize]) -> Vec<Row> {
    lengths.iter().map(|&n| Row::from_trades(n, closes, trades(closes, n))).collect()
}

fn trades(closes: &[f64], length: usize) -> Vec<Trade> {
    let w = Windows::new(length);
    let raw = combine(&wma(closes, w.half), &wma(closes, w.full), |half, full| 2.0 * half - full);
    let hma = wma(&raw, w.root);
    let raw = combine(&wma(closes, w.sixth), &wma(closes, w.quarter), |s, q| 3.0 * s - q);
    let raw = combine(&raw, &wma(closes, w.half), |raw, half| raw - half);
    let hma3 = wma(&raw, w.half);

    let sides: Vec<Side> = combine(&hma, &hma3, kernel::side);
    let first_bar = closes.len() - sides.len();
    let fills: Vec<usize> =
        (0..sides.len()).filter(|&i| i == 0 || sides[i] != sides[i - 1]).collect();
    let trade = |pair: &[usize]| Trade {
        side: sides[pair[0]],
        entry_bar: first_bar + pair[0],
        exit_bar: first_bar + pair[1],
    };
    fills.windows(2).map(trade).collect()
}

/// The WMA of each full window of `x`, so the first value belongs to bar `window_bars − 1`.
///
/// # Panics
/// If `window_bars` is 0.
pub fn wma(x: &[f64], window_bars: usize) -> Vec<f64> {
    assert!(window_bars > 0, "a window has at least one bar");
    if x.len() < window_bars {
        return Vec::new();
    }
    let mut sums = vec![0.0; x.len() - window_bars + 1];
    for shift in 0..window_bars {
        let weight = (shift + 1) as f64;
        sums.iter_mut().zip(&x[shift..]).for_each(|(sum, x)| *sum += weight * x);
    }
    let p = window_bars as f64;
    sums.iter_mut().for_each(|sum| *sum /= p * (p + 1.0) / 2.0);
    sums
}

/// Applies `op` bar by bar. Every array ends at the last bar, so they line up from the end.
fn combine<T>(a: &[f64], b: &[f64], op: impl Fn(f64, f64) -> T) -> Vec<T> {
    let bars = a.len().min(b.len());
    a[a.len() - bars..].iter().zip(&b[b.len() - bars..]).map(|(&a, &b)| op(a, b)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_bar_weighs_most() {
        assert_eq!(wma(&[3.0, 6.0, 9.0, 0.0], 3), [7.0, 4.0]);
    }

    #[test]
    fn arrays_line_up_at_their_last_bar() {
        assert_eq!(combine(&[1.0, 2.0, 3.0], &[10.0, 20.0], |a, b| a + b), [12.0, 23.0]);
    }
}
