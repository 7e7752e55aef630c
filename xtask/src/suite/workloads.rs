//! The fixed cases: some of the suite's strategies on grids and bars that never change, so that
//! their figures compare between releases. The GPU, validation and Python benchmarks use them too.

use anyhow::Result;
use clap::ValueEnum;
use ladder::{Bars, Key, Settings};
use serde::{Deserialize, Serialize};

use super::prices;
use super::strategies::{self, Strategy};

/// The points of the widest grid.
pub(crate) const FULL_POINTS: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Workload {
    A,
    B,
    BTop,
    C,
    D,
    E,
}

impl Workload {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Workload::A => "A hma-cross",
            Workload::B => "B SMA cross",
            Workload::BTop => "B′ the same, top 20",
            Workload::C => "C stop and target",
            Workload::D => "D RSI reversion",
            Workload::E => "E Bollinger, trail",
        }
    }

    /// The speed-up over the baseline that it aims at, on one core each.
    pub(super) fn target(self) -> f64 {
        match self {
            Workload::A => 30.0,
            Workload::B => 4.0,
            Workload::BTop => 10.0,
            Workload::C | Workload::D | Workload::E => 5.0,
        }
    }

    pub(super) fn strategy(self) -> &'static Strategy {
        match self {
            Workload::A => &strategies::HMA_CROSS,
            Workload::B | Workload::BTop => &strategies::SMA_CROSS,
            Workload::C => &strategies::STOP_TARGET,
            Workload::D => &strategies::RSI_REVERSION,
            Workload::E => &strategies::BOLLINGER_TRAIL,
        }
    }

    pub(crate) fn settings(self) -> Result<Settings> {
        let on = |grid| self.strategy().on_grid(grid);
        Ok(match self {
            Workload::A => on(&[])?.with(Key::Metrics, "trades,pnl_pp"),
            Workload::B => on(&[("fast", "2..101"), ("slow", "110..1100:10")])?.without(Key::Where),
            Workload::BTop => Workload::B.settings()?.with(Key::Top, 20),
            Workload::C => on(&[
                ("fast", "5..40:5"),
                ("slow", "50..250:50"),
                ("stop", "0.2%..2%:0.2%"),
                ("target", "0.2%..2%:0.2%"),
            ])?,
            Workload::D => on(&[("n", "2..21"), ("buy", "10..48:2"), ("sell", "52..90:2")])?,
            Workload::E => {
                on(&[("n", "10..108:2"), ("k", "1..3.25:0.25"), ("trail", "0.1%..1%:0.1%")])?
            }
        })
    }

    /// Each parameter's range, and its number of values in a grid of a million points.
    pub(crate) fn wide_axes(self) -> Option<&'static [(&'static str, &'static str, u32)]> {
        Some(match self {
            Workload::A | Workload::B => return None,
            Workload::BTop => &[("fast", "2..501", 500), ("slow", "110..2109", 2_000)],
            Workload::C => &[
                ("fast", "5..44", 40),
                ("slow", "50..250", 25),
                ("stop", "0.2%..2%", 40),
                ("target", "0.2%..2%", 25),
            ],
            Workload::D => {
                &[("n", "2..21", 20), ("buy", "10.0..48.0", 250), ("sell", "52.0..90.0", 200)]
            }
            Workload::E => {
                &[("n", "10..109", 100), ("k", "1.0..3.25", 100), ("trail", "0.1%..1%", 100)]
            }
        })
    }

    /// The same rules on about `points`, with every axis thinned alike.
    pub(crate) fn wide_settings(self, points: u64) -> Result<Settings> {
        let axes = self.wide_axes().unwrap_or_default();
        let share = (points as f64 / FULL_POINTS as f64).powf(1.0 / axes.len() as f64);
        Ok(axes.iter().fold(self.settings()?, |settings, &(name, range, values)| {
            let values = (f64::from(values) * share).round().max(2.0);
            settings.with_param(name, format!("{range}/{values}"))
        }))
    }

    /// The reference closes for A where they are long enough, and otherwise `ladder synth`'s bars.
    pub(crate) fn bars(self, count: usize) -> Result<Bars> {
        let reference = ladder_fixture::closes();
        let candles: Vec<[f64; 4]> = match reference.get(..count).filter(|_| self == Workload::A) {
            Some(closes) => closes.iter().map(|&close| [close; 4]).collect(),
            None => ladder::synthetic_candles(prices::SEED)
                .take(count)
                .map(|c| [c.open, c.high, c.low, c.close])
                .collect(),
        };
        prices::bars_of(&candles, 60)
    }
}
