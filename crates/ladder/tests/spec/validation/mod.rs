//! `Study::validate`. Its oracles are sweeps and replays, and sums made here from their results.

mod checks;
mod edges;
mod folds;
mod luck;
mod shuffle;

use ladder::{Bars, Check, Grade, Key, Metric, RunOptions, Settings, Validation};

use crate::support::{closes, flags, study};

const CROSS: &str = "--long 'sma(close, a) > sma(close, b)' --short 'sma(close, a) < sma(close, b)' \
    --param a=2..10:2 --param b=12..40:7";

/// A random walk of closes, with the column `bar`.
fn noise(seed: u64, count: usize) -> Bars {
    closes(&ladder::synthetic_candles(seed).take(count).map(|c| c.close).collect::<Vec<_>>())
}

fn validate(bars: &Bars, line: &str) -> Validation {
    validated(bars, &flags(line))
}

fn validated(bars: &Bars, settings: &Settings) -> Validation {
    // Only the tests that set it wait for the shuffles.
    let settings = Settings::new().with(Key::Shuffles, 0).overridden_by(settings);
    study(bars, &settings).validate(&RunOptions::new()).unwrap()
}

fn verdict(found: &Validation, check: Check) -> (Grade, &str) {
    let verdict = found.verdicts.iter().find(|verdict| verdict.check == check).unwrap();
    (verdict.grade, &verdict.sentence)
}

/// Each bar's return at a point, from the total returns of runs that end on each bar.
fn returns(bars: &Bars, settings: &Settings, params: &[f64]) -> Vec<f64> {
    let mut before = 1.0;
    let own = |bar: usize| {
        let replay = study(bars, &settings.clone().with(Key::End, bar))
            .replay(params, &crate::support::reference());
        let equity = 1.0 + replay.unwrap().metrics.get(Metric::TotalReturn).unwrap();
        equity / std::mem::replace(&mut before, equity) - 1.0
    };
    (0..bars.count()).map(own).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64
}

fn sharpe(returns: &[f64]) -> f64 {
    mean(returns) / variance(returns).sqrt()
}
