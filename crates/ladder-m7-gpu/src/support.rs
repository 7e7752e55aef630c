//! The sweeps of which the device could settle no point, and why.

use ladder_core::Side;
use ladder_rules::{Graph, Key, Market, Node, Strategy, Window};

use crate::market::{PRICE_RANGE, price_outside_f32};
use crate::series::MAX_SLIDING_BARS;

/// Fails, with the reason in a user's words, where [`M7`](crate::M7) would leave every point to the
/// CPU. It needs no device. Single points of a sweep that passes may still be left.
pub fn supports(market: &Market, strategy: &Strategy) -> Result<(), String> {
    if strategy.has_orders_or_varying_costs() {
        return Err("a GPU takes no entry order, stop or target price, rule that reads the position, --no-reverse, --cooldown, --carry or cost that reads bars".into());
    }
    if strategy
        .rule(Key::Fee)
        .and_then(|(id, _)| fixed_values(strategy.template())[id])
        .is_some_and(|fee| fee < 0.0)
    {
        return Err("a GPU takes no fee below 0".into());
    }
    if let Some(bars) = longest_fixed_sum(strategy).filter(|&bars| bars > MAX_SLIDING_BARS as f64) {
        return Err(format!(
            "a GPU takes sums, averages and `std` of up to {MAX_SLIDING_BARS} bars, and a rule has one of {bars}"
        ));
    }
    price_outside_f32(market).map_or(Ok(()), |price| {
        let (low, high) = (PRICE_RANGE.start(), PRICE_RANGE.end());
        Err(format!("a GPU takes prices from {low:e} to {high:e}, and these bars have {price:e}"))
    })
}

/// The longest sliding sum that the conditions have at every point, in bars.
fn longest_fixed_sum(strategy: &Strategy) -> Option<f64> {
    let (template, fixed) = (strategy.template(), fixed_values(strategy.template()));
    let conditions = [Side::Long, Side::Short].map(|side| strategy.conditions(side));
    let bars = |id| {
        let Node::Window(kind, [_, window]) = template.nodes()[id] else { return None };
        match kind {
            Window::Sum | Window::Sma | Window::Wma | Window::Std => fixed[window],
            Window::Highest | Window::Lowest | Window::Median => None,
            Window::Deviation | Window::AtOrBelow | Window::SinceHighest => None,
        }
    };
    let needed = template.needed_by(conditions.into_iter().flatten().flatten());
    needed.into_iter().filter_map(bars).reduce(f64::max)
}

/// The value of each node that reads no parameter and no bar.
fn fixed_values(template: &Graph) -> Vec<Option<f64>> {
    let mut fixed: Vec<Option<f64>> = Vec::new();
    for node in template.nodes() {
        let is_fixed = node.operands().iter().all(|&id| fixed[id].is_some());
        let value = node.bar_by_bar(|id| fixed[id].unwrap_or_default());
        fixed.push(value.filter(|_| is_fixed));
    }
    fixed
}
