//! From settings to all that an engine needs, in one call.

use ladder_core::Bars;

use crate::{Command, Market, RuleError, Settings, Spec, Strategy};

/// The strategy and the market of a sweep of `settings` on `bars`.
pub fn compile<'a>(
    settings: &Settings,
    bars: &'a Bars,
) -> Result<(Strategy, Market<'a>), RuleError> {
    let spec = Spec::new(settings, Command::Sweep)?;
    let strategy = Strategy::compile(&spec, bars)?;
    let market = Market::new(bars, &spec, &strategy)?;
    Ok((strategy, market))
}
