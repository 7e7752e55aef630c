//! The prices and windows that the shaders can take.

use ladder_core::kernel::Windows;
use ladder_gpu::GpuError;

/// The longest window. An invocation loops over its bars, and lavapipe silently ends an invocation's
/// loops after 65,535 rounds.
pub const MAX_WINDOW_BARS: usize = 65_000;

/// Bounds on a price's magnitude. They lie well inside f32's own, so that a weighted difference of
/// two prices can neither overflow nor be flushed to zero.
const MIN_PRICE: f64 = 1e-20;
const MAX_PRICE: f64 = 1e30;

pub(crate) fn to_f32(prices: &[f64]) -> Result<Vec<f32>, GpuError> {
    let fits = |price: f64| price == 0.0 || (MIN_PRICE..=MAX_PRICE).contains(&price.abs());
    if let Some(bar) = prices.iter().position(|&price| !fits(price)) {
        let (price, min, max) = (prices[bar], MIN_PRICE, MAX_PRICE);
        return Err(GpuError::PriceOutOfRange { bar, price, min, max });
    }
    Ok(prices.iter().map(|&price| price as f32).collect())
}

pub(crate) fn check_window(window_bars: usize) -> Result<(), GpuError> {
    match window_bars {
        1..=MAX_WINDOW_BARS => Ok(()),
        _ => Err(GpuError::WindowOutOfRange { window_bars, max_bars: MAX_WINDOW_BARS }),
    }
}

/// The windows and the results of the lengths that warm up within `bars`. Any other length has no
/// trades, however long it is.
pub(crate) fn warmed_up<'a, T>(
    lengths: &[usize],
    results: &'a mut [T],
    bars: usize,
) -> Result<(Vec<Windows>, Vec<&'a mut T>), GpuError> {
    (lengths.iter().map(|&length| Windows::new(length)).zip(results))
        .filter(|(windows, _)| windows.first_bar() < bars)
        .map(|(windows, result)| check_window(windows.full).map(|()| (windows, result)))
        .collect()
}
