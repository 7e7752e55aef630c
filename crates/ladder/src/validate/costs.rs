//! The fee at which a point's total return is 0. Fees change no trade, so nothing is run again.

use ladder_core::ranking::rounded;

use crate::history::History;

/// Enough halvings for every digit of a fee above 1e-4.
const HALVINGS: usize = 66;

/// None if it makes nothing without a fee, or still makes something at a fee of 100%.
pub(super) fn break_even_fee(history: &History) -> Option<f64> {
    // A gain that is only rounding is none.
    (rounded(history.growth(0.0, true)) > 0.0).then_some(())?;
    match last_fee(|fee| history.growth(fee, false) > 0.0) {
        Some(fee) if history.growth(fee * (1.0 - 1e-9), true) > 0.0 => Some(fee),
        _ => last_fee(|fee| history.growth(fee, true) > 0.0),
    }
}

/// The highest fee at which it `gains`. Every trade's return falls as the fee rises.
fn last_fee(gains: impl Fn(f64) -> bool) -> Option<f64> {
    let (mut low, mut high) = (0.0, 1.0_f64);
    if !gains(low) || gains(high) {
        return None;
    }
    for _ in 0..HALVINGS {
        let middle = high.midpoint(low);
        *(if gains(middle) { &mut low } else { &mut high }) = middle;
    }
    Some(low)
}
