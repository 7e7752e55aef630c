//! The suite's strategies and bars. Each is an ordinary user's sweep.

use anyhow::Result;
use clap::ValueEnum;
use ladder::{Bars, Column, Key, Settings, Times};
use serde::{Deserialize, Serialize};

const FEE: &str = "0.02%";
const SYNTH_SEED: u64 = 42;
/// About half of a bar's usual move, so that a fifth of the closes repeat the one before.
const TICK: f64 = 12.5;
/// The flat bars stand still for every other stretch of this many bars.
const FLAT_STRETCH_BARS: usize = 2_500;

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

/// How the prices are changed from the workload's own.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Texture {
    Ordinary,
    FlatStretches,
    Ticks,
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
    pub(crate) fn target(self) -> f64 {
        match self {
            Workload::A => 30.0,
            Workload::B => 4.0,
            Workload::BTop => 8.0,
            Workload::C | Workload::D | Workload::E => 5.0,
        }
    }

    pub(crate) fn settings(self) -> Result<Settings> {
        let rules = |rules: &[(Key, &str)], params: &[(&str, &str)]| {
            let settings = rules
                .iter()
                .fold(Settings::new().with(Key::Fee, FEE), |s, &(key, text)| s.with(key, text));
            params
                .iter()
                .fold(settings, |settings, &(name, values)| settings.with_param(name, values))
        };
        let cross_above = (Key::Long, "crosses_above(sma(close, fast), sma(close, slow))");
        Ok(match self {
            Workload::A => Settings::preset("hma-cross")?.with(Key::Metrics, "trades,pnl_pp"),
            Workload::B => rules(
                &[cross_above, (Key::Short, "crosses_below(sma(close, fast), sma(close, slow))")],
                &[("fast", "2..101"), ("slow", "110..1100:10")],
            ),
            Workload::BTop => Workload::B.settings()?.with(Key::Top, 20),
            Workload::C => rules(
                &[cross_above, (Key::StopLoss, "stop"), (Key::TakeProfit, "target")],
                &[
                    ("fast", "5..40:5"),
                    ("slow", "50..250:50"),
                    ("stop", "0.2%..2%:0.2%"),
                    ("target", "0.2%..2%:0.2%"),
                ],
            ),
            Workload::D => rules(
                &[(Key::Long, "rsi(close, n) < buy"), (Key::ExitLong, "rsi(close, n) > sell")],
                &[("n", "2..21"), ("buy", "10..48:2"), ("sell", "52..90:2")],
            ),
            Workload::E => rules(
                &[
                    (Key::Long, "close < bb_lower(close, n, k)"),
                    (Key::ExitLong, "close > sma(close, n)"),
                    (Key::Trail, "trail"),
                ],
                &[("n", "10..108:2"), ("k", "1..3.25:0.25"), ("trail", "0.1%..1%:0.1%")],
            ),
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
        let share = (points as f64 / super::wide::FULL_POINTS as f64).powf(1.0 / axes.len() as f64);
        Ok(axes.iter().fold(self.settings()?, |settings, &(name, range, values)| {
            let values = (f64::from(values) * share).round().max(2.0);
            settings.with_param(name, format!("{range}/{values}"))
        }))
    }

    /// The reference closes for A where they are long enough, and otherwise `ladder synth`'s bars.
    pub(crate) fn bars(self, count: usize, texture: Texture) -> Result<Bars> {
        let reference = ladder_core::fixture::closes();
        let mut candles: Vec<[f64; 4]> =
            match reference.get(..count).filter(|_| self == Workload::A) {
                Some(closes) => closes.iter().map(|&close| [close; 4]).collect(),
                None => ladder::synthetic_candles(SYNTH_SEED)
                    .take(count)
                    .map(|c| [c.open, c.high, c.low, c.close])
                    .collect(),
            };
        for bar in 0..count {
            candles[bar] = match texture {
                Texture::Ticks => candles[bar].map(|price| (price / TICK).round() * TICK),
                Texture::FlatStretches if bar / FLAT_STRETCH_BARS % 2 == 1 => {
                    [candles[bar - 1][3]; 4]
                }
                _ => candles[bar],
            };
        }
        let column =
            |(at, name)| Column::new(name, candles.iter().map(|candle| candle[at]).collect());
        let minutes = (0..count as i64).map(|bar| (1_577_836_800 + 60 * bar) * 1_000_000_000);
        let columns = ["open", "high", "low", "close"].into_iter().enumerate().map(column);
        Ok(Bars::new(Some(Times::utc(minutes.collect())), columns.collect())?)
    }
}
