//! Seeded bars of each kind that strains an engine.
//!
//! Only `+ − × ÷` and `sqrt` are used, since they give the same bits on every machine.

use ladder_core::synth::{Volatility, volatile_candles};
use ladder_core::{Bars, Column, Times};

use crate::dice::Dice;

const COLLAPSE_FROM: f64 = 60_000.0;
const COLLAPSE_TO: f64 = 0.0001;
/// 2024-02-28T14:30Z, shortly before a leap day, a month's end and New York's change of clocks.
const FIRST_SECOND: i64 = 1_709_130_600;

/// How prices move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prices {
    /// A walk of under 0.1% a bar.
    Calm,
    /// A walk of several percent a bar.
    Wild,
    /// A walk that stands still for up to 150 bars at a time.
    FlatStretches,
    /// One price throughout, which f64 cannot hold exactly.
    Flat,
    /// A walk in cents, a few of them a bar.
    FineTicks,
    /// A walk in tenths that is on the same tenth for most bars.
    CoarseTicks,
    /// A fall from 60,000 to about 0.0001, which exposes any sum that remembers old bars.
    Collapse,
    /// A walk whose opens often jump past a stop.
    Gaps,
    /// A walk of 4% a bar, with fat tails and clusters.
    Volatile,
    /// A price that stands still between jumps, which leave a short or a leveraged long with no equity
    /// or next to none.
    NearRuin,
}

impl Prices {
    /// Every kind.
    pub const ALL: [Prices; 10] = {
        use Prices::*;
        [
            Calm,
            Wild,
            FlatStretches,
            Flat,
            FineTicks,
            CoarseTicks,
            Collapse,
            Gaps,
            Volatile,
            NearRuin,
        ]
    };

    /// The first price, the largest step as a share of price, and the ticks in 1.
    fn shape(self) -> (f64, f64, Option<f64>) {
        match self {
            Prices::Calm => (30_000.0, 0.001, None),
            Prices::Wild => (100.0, 0.06, None),
            Prices::FlatStretches => (1.1, 0.01, None),
            Prices::Flat => (100.1, 0.0, None),
            Prices::FineTicks => (20.0, 0.002, Some(100.0)),
            Prices::CoarseTicks => (5.0, 0.015, Some(10.0)),
            Prices::Collapse => (COLLAPSE_FROM, 0.01, None),
            Prices::Gaps => (250.0, 0.01, None),
            Prices::Volatile => (40.0, 0.04, None),
            Prices::NearRuin => (64.0, 0.0, None),
        }
    }
}

/// `count` bars with times, `open`, `high`, `low`, `close`, `volume`, and two columns that start
/// late and have no unit: `signal` (−1, 0 or 1) and `score` (from −1 to 1).
///
/// # Panics
/// If `count` is 0.
pub fn bars(kind: Prices, seed: u64, count: usize) -> Bars {
    let mut dice = Dice::new(seed);
    let (mut level, step, ticks) = kind.shape();
    let drift = if kind == Prices::Collapse { collapse_per_bar(count) } else { 1.0 };
    let on_tick =
        |price: f64| ticks.map_or(price, |ticks| (price * ticks).round().max(1.0) / ticks);
    let mut columns = [(); 5].map(|()| Vec::with_capacity(count));
    let mut still_bars = 0;
    let mut volatile = Volatility::new(step)
        .filter(|_| kind == Prices::Volatile)
        .map(|step| volatile_candles(seed, step));
    for _ in 0..count {
        if kind == Prices::FlatStretches && still_bars == 0 && dice.percent(3) {
            still_bars = dice.below(150);
        }
        let step = if still_bars > 0 { 0.0 } else { step };
        let gap = if kind == Prices::Gaps && dice.percent(8) { 0.15 } else { 0.1 * step };
        let open = level * growth(gap * dice.signed());
        level = open * drift * growth(step * dice.signed());
        if let Some(candle) = volatile.as_mut().and_then(Iterator::next) {
            level = open * candle.close / candle.open;
        } else if kind == Prices::NearRuin && dice.percent(10) {
            level *= jump_to_ruin(&mut dice, level > 64.0);
        }
        let high = open.max(level) * (1.0 + step * dice.signed().abs());
        let low = open.min(level) / (1.0 + step * dice.signed().abs());
        let volume = if still_bars > 0 { 0.0 } else { dice.below(1_000) as f64 };
        let bar = [on_tick(open), on_tick(high), on_tick(low), on_tick(level), volume];
        columns.iter_mut().zip(bar).for_each(|(column, value)| column.push(value));
        still_bars = still_bars.saturating_sub(1);
    }
    let named = ["open", "high", "low", "close", "volume"].into_iter().zip(columns);
    let mut columns: Vec<_> = named.map(|(name, values)| Column::new(name, values)).collect();
    columns.push(late_column("signal", count, &mut dice, |x| (1.4 * x).round() + 0.0));
    columns.push(late_column("score", count, &mut dice, |x| x));
    Bars::new(Some(times(count, &mut dice)), columns).expect("the generated bars are sound")
}

/// A factor that all but wipes out a long of size 2, 5 or 40, or else a short of size 1, 2 or 5.
fn jump_to_ruin(dice: &mut Dice, falls: bool) -> f64 {
    let factor = dice.pick(if falls { &[0.5, 0.8, 0.975] } else { &[2.0, 1.5, 1.2] });
    factor * (1.0 + dice.pick(&[0.0, 1e-13, 1e-9, 1e-6, 1e-5, 1e-4, 1e-2]) * dice.signed())
}

/// `exp(x)` for a small `x`, so that opposite steps cancel.
fn growth(x: f64) -> f64 {
    (2.0 + x) / (2.0 - x)
}

/// The `count`-th root of the whole fall, from the binary digits of `1 / count`.
fn collapse_per_bar(count: usize) -> f64 {
    let (mut root, mut rest, mut factor) = (COLLAPSE_TO / COLLAPSE_FROM, 1, 1.0);
    for _ in 0..48 {
        (root, rest) = (f64::sqrt(root), 2 * rest);
        if rest >= count {
            (factor, rest) = (factor * root, rest - count);
        }
    }
    factor
}

fn late_column(name: &str, count: usize, dice: &mut Dice, shape: fn(f64) -> f64) -> Column {
    let first_bar = dice.pick(&[0, 1, 3, 17, 63, 64, 65, count / 3]);
    let value = |bar| if bar < first_bar { f64::NAN } else { shape(dice.signed()) };
    Column::new(name, (0..count).map(value).collect())
}

/// Round the clock or in sessions of 6½ hours, written in UTC or at an offset.
fn times(count: usize, dice: &mut Dice) -> Times {
    let (step_minutes, bars_per_day) = dice.pick(&[(5, 78), (30, 13), (15, 96), (60, 24), (0, 1)]);
    let offset_seconds = dice.pick(&[0, 0, -18_000, 19_800]);
    let mut times = Times::default();
    for bar in 0..count as i64 {
        let minutes = bar / bars_per_day * 1_440 + bar % bars_per_day * step_minutes;
        times.push((FIRST_SECOND + 60 * minutes) * 1_000_000_000, offset_seconds);
    }
    times
}
