//! Seeded strategies and prices, for property tests and for holding one engine against another.
//!
//! A seed gives the same [`Case`] on every machine. Nearly every case is valid, most trade, and
//! each has at most 12 grid points.

pub mod agreement;
pub mod device;
mod dice;
mod orders;
pub mod portfolios;
mod prices;
mod rules;
mod strategy;
pub mod sweeps;

use std::fmt;

pub use dice::Dice;
use ladder_core::Bars;
use ladder_rules::Settings;
pub use prices::{Prices, bars};

/// Some bars and a strategy to run on them. It displays as the call that makes it, and its flags.
#[derive(Clone, Debug)]
pub struct Case {
    /// The bars.
    pub bars: Bars,
    /// The strategy and its grid, with every metric asked for.
    pub settings: Settings,
    /// How the prices move.
    pub prices: Prices,
    seed: u64,
    scale_free: bool,
}

/// The case of `seed`.
pub fn case(seed: u64) -> Case {
    generate(seed, false)
}

/// A case whose rules give the same trades whatever the unit of its prices.
pub fn scale_free_case(seed: u64) -> Case {
    generate(seed, true)
}

fn generate(seed: u64, scale_free: bool) -> Case {
    let mut dice = Dice::new(seed);
    // A flat market seldom trades, so it gets a smaller share.
    let prices = match dice.pick(&Prices::ALL) {
        Prices::Flat if dice.percent(70) => Prices::Wild,
        prices => prices,
    };
    let full = bars(prices, dice.seed(), bar_count(&mut dice));
    let kept: &[&str] = match dice.below(10) {
        0 => &["close"],
        1 => &["open", "close"],
        _ => &["open", "high", "low", "close", "volume", "signal", "score"],
    };
    let columns = full.columns().iter().filter(|column| kept.contains(&column.name()));
    let times = full.times().filter(|_| dice.percent(80)).cloned();
    let bars = Bars::new(times, columns.cloned().collect()).expect("fewer columns are still sound");
    let other = (dice.pick(&Prices::ALL), dice.seed(), bar_count(&mut dice));
    let settings = rules::Writer::new(dice, &bars, other, scale_free).strategy();
    Case { bars, settings, prices, seed, scale_free }
}

/// Mostly small, and often within one bar of the edge of a word or a tile.
fn bar_count(dice: &mut Dice) -> usize {
    let edge = match dice.below(100) {
        0..=2 => return 1 + dice.below(2),
        3..=5 => return 3 + dice.below(60),
        6..=25 => 64 * (1 + dice.below(12)),
        26..=33 => 1_024 * dice.pick(&[1, 1, 2, 3]),
        34..=38 => 4_096 * dice.pick(&[1, 1, 2, 3]),
        39 => return 1_500 + dice.below(10_800),
        40..=79 => return 100 + dice.below(500),
        _ => return 600 + dice.below(900),
    };
    edge - 1 + dice.below(3)
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { bars, settings, prices, seed, scale_free } = self;
        let maker = if *scale_free { "scale_free_case" } else { "case" };
        let columns: Vec<&str> = bars.columns().iter().map(|column| column.name()).collect();
        let (count, columns) = (bars.count(), columns.join(","));
        let time = if bars.times().is_some() { "time," } else { "" };
        write!(f, "ladder_cases::{maker}({seed}): {count} {prices:?} bars of {time}{columns}")?;
        strategy::write_flags(settings, f)
    }
}
