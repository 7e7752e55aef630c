//! From settings to all that an engine needs, in one call.

use ladder_core::{Bars, Universe};

use crate::{Command, Market, Portfolio, RuleError, Settings, Spec, Strategy};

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

/// The same for a portfolio of `universe`. The market is its calendar's.
pub fn compile_portfolio<'a>(
    settings: &Settings,
    universe: &'a Universe,
) -> Result<(Strategy, Market<'a>, Portfolio<'a>), RuleError> {
    let mut spec = Spec::new(settings, Command::Sweep)?;
    spec.add_symbols(universe);
    let strategy = Strategy::compile(&spec, universe.calendar())?;
    let market = Market::new(universe.calendar(), &spec, &strategy)?;
    let portfolio = Portfolio::new(universe, &market, &spec, &strategy)?;
    Ok((strategy, market, portfolio))
}
