//! The fee at which a point's total return is 0. Fees change no trade, so nothing is run again.

use ladder_core::ranking::rounded;
use ladder_reference::money::{self, Account};
use ladder_rules::Market;

use super::trial::Trial;

/// Enough halvings for every digit of a fee above 1e-4.
const HALVINGS: usize = 66;

/// None if it makes nothing without a fee, or still makes something at a fee of 100%.
pub(super) fn break_even_fee(market: &Market, trial: &Trial) -> Option<f64> {
    let at = |fee| trial.costs.clone().with_fee(fee);
    let gains_by_trade = |fee| {
        let costs = at(fee);
        let returns = trial.positions.iter().map(|p| Account::new(&costs, p).trade_return());
        returns.map(|own| own.max(-1.0).ln_1p()).sum::<f64>() > 0.0
    };
    let gains_by_bar =
        |fee| money::curve(market, &at(fee), &trial.positions).log_equity.last() > Some(&0.0);
    // A gain that is only rounding is none.
    let free = money::curve(market, &at(0.0), &trial.positions).log_equity;
    free.last().filter(|&&growth| rounded(growth) > 0.0)?;
    // The trades alone are far quicker, but do not show a ruin in the middle of one.
    match last_fee(gains_by_trade) {
        Some(fee) if gains_by_bar(fee * (1.0 - 1e-9)) => Some(fee),
        _ => last_fee(gains_by_bar),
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
