//! The prices that the suite's strategies run on: three synthetic kinds, or the user's files.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use ladder::{Bars, Column, Times, Volatility};

pub(super) const SEED: u64 = 42;
pub(super) const PRICE_COLUMNS: [&str; 4] = ["open", "high", "low", "close"];
/// 2020-01-01T00:00:00Z, as in `ladder synth`.
const FIRST_EPOCH_SECONDS: i64 = 1_577_836_800;
const NS_PER_SECOND: i64 = 1_000_000_000;

pub(super) struct Prices {
    pub(super) label: String,
    pub(super) bars: Bars,
    /// None for a file.
    pub(super) kind: Option<Kind>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(super) enum Kind {
    Minute,
    Hourly,
    Daily,
}

impl Kind {
    /// The bars of `ladder synth --volatility`, unrounded. Longer bars come in shorter files.
    pub(super) fn bars(self, minute_bars: usize) -> Result<Bars> {
        let (bar_seconds, volatility, count) = match self {
            Kind::Minute => (60, 0.0008, minute_bars),
            Kind::Hourly => (3_600, 0.006, minute_bars.div_ceil(5)),
            Kind::Daily => (86_400, 0.015, minute_bars.div_ceil(25)),
        };
        let volatility = Volatility::new(volatility).expect("an allowed volatility");
        let candles = ladder::volatile_candles(SEED, volatility).take(count);
        let candles: Vec<_> = candles.map(|c| [c.open, c.high, c.low, c.close, c.volume]).collect();
        bars_of(&candles, bar_seconds)
    }
}

impl Prices {
    pub(super) fn synthetic(kind: Kind, minute_bars: usize) -> Result<Self> {
        let label = format!("synthetic {kind:?}").to_lowercase();
        Ok(Self { label, bars: kind.bars(minute_bars)?, kind: Some(kind) })
    }

    /// The label is the file's stem, so that no result holds a path.
    pub(super) fn read(path: &Path) -> Result<Self> {
        let bars = crate::workload::read_bars(path)?;
        for name in PRICE_COLUMNS {
            ensure!(
                bars.column(name).is_some(),
                "{} has no `{name}` column, and the suite needs {}",
                path.display(),
                PRICE_COLUMNS.join(", ")
            );
        }
        let label = path.file_stem().unwrap_or_default().display().to_string();
        Ok(Self { label, bars, kind: None })
    }
}

/// Each candle has the price columns in order, and may have a volume after them.
pub(super) fn bars_of<const N: usize>(candles: &[[f64; N]], bar_seconds: i64) -> Result<Bars> {
    let time = |bar: i64| (FIRST_EPOCH_SECONDS + bar_seconds * bar).checked_mul(NS_PER_SECOND);
    let times = (0..candles.len() as i64).map(time).collect::<Option<_>>();
    let times = times.context("so many bars would pass the year 2262: lower --bars")?;
    let column = |(at, name)| Column::new(name, candles.iter().map(|candle| candle[at]).collect());
    let columns = (0..N).zip(PRICE_COLUMNS.into_iter().chain(["volume"])).map(column);
    Ok(Bars::new(Some(Times::utc(times)), columns.collect())?)
}
