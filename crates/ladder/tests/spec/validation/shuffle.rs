//! The shuffle test tells drift from an edge.

use std::num::NonZeroUsize;

use ladder::{Bars, Check, Engine, Grade, RunOptions, Validation};

use super::{noise, validate, verdict};
use crate::support::{closes, flags, study};

const LONG_ONLY: &str = "--long 'sma(close, a) > sma(close, b)' --exit-long 'sma(close, a) < sma(close, b)' \
    --param a=2,4,8 --param b=10,20,40 --shuffles 199 --folds 4";

/// Returns with a drift of 0.15 of their spread, and a `trend` of so much that turns every 100 bars.
fn rising(seed: u64, trend: f64) -> Bars {
    let (walk, mut price) = (noise(seed, 1_001), 100.0);
    let next = |(bar, pair): (usize, &[f64])| {
        let turn = if bar / 100 % 2 == 0 { trend } else { -trend };
        price *= pair[1] / pair[0] + 0.0008 * (0.15 + turn);
        price
    };
    closes(&walk.close().windows(2).enumerate().map(next).collect::<Vec<_>>())
}

fn good(found: &[Validation], grade: impl Fn(&Validation) -> Grade) -> usize {
    found.iter().filter(|found| grade(found) == Grade::Good).count()
}

#[test]
fn drift_alone_passes_the_older_checks_and_rarely_the_verdict() {
    let found: Vec<_> = (0..200).map(|seed| validate(&rising(seed, 0.0), LONG_ONLY)).collect();
    assert!(good(&found, |found| verdict(found, Check::DeflatedSharpe).0) > 150);
    assert!(good(&found, |found| found.verdict.grade) <= 16);
    let held = found
        .iter()
        .filter(|found| verdict(found, Check::WalkForward).1.contains("buy and hold did as well"));
    assert!(held.count() > 100);
    let early =
        found.iter().filter_map(|found| found.shuffle).find(|found| found.as_good == 10).unwrap();
    assert_eq!(early.p, 10.0 / early.shuffles as f64);
}

#[test]
fn a_planted_trend_is_found_after_every_shuffle_has_run() {
    let found: Vec<_> = (0..20).map(|seed| validate(&rising(seed, 0.5), LONG_ONLY)).collect();
    assert!(good(&found, |found| found.verdict.grade) >= 16);
    let whole = found[0].shuffle.unwrap();
    assert_eq!((whole.shuffles, whole.p), (199, (whole.as_good + 1) as f64 / 200.0));
    assert!(found[0].verdict.sentence.starts_with("The edge looks real: "));
}

#[test]
fn the_seed_decides_the_shuffles_and_neither_the_engine_nor_the_threads() {
    let bars = rising(3, 0.0);
    let with = |seed, options: RunOptions| {
        study(&bars, &flags(&format!("{LONG_ONLY} --seed {seed}")))
            .validate(&options)
            .unwrap()
            .shuffle
    };
    let usual = with(0, RunOptions::new());
    assert_eq!(
        with(0, RunOptions::new().engine(Engine::Reference).threads(NonZeroUsize::MIN)),
        usual
    );
    assert!((1..4).any(|seed| with(seed, RunOptions::new()) != usual));
}

#[test]
fn without_shuffles_or_with_a_ruined_winner_the_verdict_is_never_good() {
    let bars = rising(0, 0.5);
    let off = validate(&bars, &format!("{LONG_ONLY} --shuffles 0"));
    assert_eq!((off.shuffle, off.verdict.grade), (None, Grade::Unknown));
    let ruined = validate(&bars, &format!("{LONG_ONLY} --size 5000"));
    assert!(ruined.verdicts.iter().all(|verdict| verdict.grade == Grade::Bad), "{ruined:?}");
}

#[test]
fn a_winner_that_only_holds_is_never_good() {
    // A part of the equity that is held grows with the price, so wild bars cost least at the start.
    let mut price = 100.0;
    let next = |bar: usize| {
        let swing = if bar < 200 { 0.05 } else { 0.005 };
        price *= 1.003 + [swing, -swing][bar % 2];
        price
    };
    let bars = closes(&(0..1_000).map(next).collect::<Vec<_>>());
    let found =
        validate(&bars, "--long true --exit-long false --size 0.25 --shuffles 199 --folds 4");
    assert_eq!(verdict(&found, Check::Shuffle).0, Grade::Good);
    assert!(found.verdict.sentence.starts_with("The winner does little but hold"));
    assert_eq!(found.verdict.grade, Grade::Doubtful);
}
