//! How a sweep's time changes with threads, flat or rounded prices, bars, points and windows.

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use ladder::{Bars, Column, Key, Row, Settings};
use serde::{Deserialize, Serialize};

use super::prices::{Kind, PRICE_COLUMNS};
use super::sweep::{Sweep, is_enough};
use crate::timing::Samples;

/// The reference is slow on ten times the bars, and on long windows.
const GATED_ROWS: usize = 1;
/// About half of a minute bar's usual move, so that a fifth of the closes repeat the one before.
const TICK: f64 = 12.5;
/// The flat bars stand still for every other stretch of this many bars.
const FLAT_STRETCH_BARS: usize = 2_500;
/// An entry and its exit. In the first an average is only compared, and in the second it feeds a ratio.
const WINDOW_RULES: [[&str; 2]; 2] = [
    ["close > sma(close, n)", "close < sma(close, n)"],
    ["close / sma(close, n) > 1.001", "close / sma(close, n) < 0.999"],
];
const WINDOW_POINTS: usize = 50;
/// The bars over the short window, which is so 2,000 on 150,000 bars.
const BARS_PER_SHORT_WINDOW: usize = 75;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Scaling {
    /// The plain sweep again, taking turns with the others here.
    pub(super) plain: Samples,
    pub(super) threaded: Samples,
    pub(super) flat: Samples,
    pub(super) ticks: Samples,
    pub(super) tenfold_bars: Samples,
    /// A tenth of the grid at a time, so ten sweeps in all.
    pub(super) in_tenths: Samples,
}

/// One rule on a grid of windows from `window_bars` up, and from ten times that.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Windows {
    pub(super) rule: String,
    pub(super) window_bars: usize,
    pub(super) plain: Samples,
    pub(super) tenfold_window: Samples,
}

/// `tenfold_bars` are prices of the same kind as those of `plain`.
pub(super) fn scale(plain: &Sweep, tenfold_bars: &Bars, threads: NonZeroUsize) -> Result<Scaling> {
    let (close, one) = (plain.bars.close(), NonZeroUsize::MIN);
    let flat = with_prices(plain.bars, |bar, price| match bar / FLAT_STRETCH_BARS {
        stretch if stretch % 2 == 1 => close[stretch * FLAT_STRETCH_BARS - 1],
        _ => price,
    })?;
    let ticks = with_prices(plain.bars, |_, price| (price / TICK).round() * TICK)?;
    let on = |bars| Sweep::gated(bars, plain.settings.clone(), one, GATED_ROWS);
    let (flat, ticks, long) = (on(&flat)?, on(&ticks)?, on(tenfold_bars)?);
    let threaded = Sweep { threads, ..plain.clone() };
    let tenth = |part| {
        let settings = plain.settings.clone().with(Key::Shard, format!("{part}/10"));
        let rows = Sweep::rows(plain.bars, &settings, one)?;
        let known = |row: &Row| plain.rows.iter().find(|known| known.index == row.index);
        let is_known = |row| known(row).is_none_or(|known| known == row);
        ensure!(rows.iter().all(is_known), "a shard's rows are not the whole grid's");
        Ok(Sweep { bars: plain.bars, settings, threads: one, rows })
    };
    let tenths: Vec<Sweep> = (1..=10).map(tenth).collect::<Result<_>>()?;

    let mut samples: [Samples; 6] = Default::default();
    while !is_enough(&samples[0]) {
        for (sweep, samples) in
            [plain, &threaded, &flat, &ticks, &long].into_iter().zip(&mut samples)
        {
            sweep.time(samples)?;
        }
        let mut parts = Samples::default();
        tenths.iter().try_for_each(|tenth| tenth.time(&mut parts))?;
        samples[5].0.push(parts.0.iter().sum());
    }
    let [plain, threaded, flat, ticks, tenfold_bars, in_tenths] = samples;
    Ok(Scaling { plain, threaded, flat, ticks, tenfold_bars, in_tenths })
}

/// The same bars, with each price changed by its bar and value.
fn with_prices(bars: &Bars, change: impl Fn(usize, f64) -> f64) -> Result<Bars> {
    let column = |column: &Column| {
        if !PRICE_COLUMNS.contains(&column.name()) {
            return column.clone();
        }
        let prices = column.values().iter().enumerate().map(|(bar, &price)| change(bar, price));
        Column::new(column.name(), prices.collect())
    };
    Ok(Bars::new(bars.times().cloned(), bars.columns().iter().map(column).collect())?)
}

pub(super) fn windows(minute_bars: usize) -> Result<Vec<Windows>> {
    let bars = Kind::Minute.bars(minute_bars)?;
    let window_bars = minute_bars.div_ceil(BARS_PER_SHORT_WINDOW);
    let time = |[entry, exit]: [&str; 2]| {
        let from = |first: usize| {
            let settings = Settings::new()
                .with(Key::Long, entry)
                .with(Key::ExitLong, exit)
                .with_param("n", format!("{first}..{}", first + WINDOW_POINTS - 1));
            Sweep::gated(&bars, settings, NonZeroUsize::MIN, GATED_ROWS)
        };
        let (short, long) = (from(window_bars)?, from(10 * window_bars)?);
        let (mut plain, mut tenfold_window) = (Samples::default(), Samples::default());
        while !is_enough(&tenfold_window) {
            short.time(&mut plain)?;
            long.time(&mut tenfold_window)?;
        }
        Ok(Windows { rule: entry.into(), window_bars, plain, tenfold_window })
    };
    WINDOW_RULES.into_iter().map(time).collect()
}
