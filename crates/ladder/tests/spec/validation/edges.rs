//! Where a check cannot be made, it says why.

use std::sync::atomic::{AtomicBool, Ordering};

use ladder::{Check, Grade, RunOptions, Validation};

use super::{CROSS, noise, validate, verdict};
use crate::support::{flags, study};

/// Those checks that are unknown for a reason with these `words`.
fn explained(found: &Validation, words: &str) -> Vec<Check> {
    let says = |&check: &Check| {
        let (grade, sentence) = verdict(found, check);
        grade == Grade::Unknown && sentence.contains(words)
    };
    Check::ALL.iter().copied().filter(says).collect()
}

#[test]
fn too_few_bars_are_explained_with_the_number_needed() {
    let quick = "--long 'close > close[n]' --max-bars 1 --param n=1..3";
    let found = validate(&noise(1, 29), quick);
    assert_eq!(explained(&found, "at least 30, and the range has 29"), [Check::WalkForward]);
    assert!(found.walk_forward.is_none() && found.overfitting.is_some());
    assert!(validate(&noise(1, 30), quick).walk_forward.is_some());
    let found = validate(&noise(1, 15), quick);
    assert_eq!(explained(&found, "Too few bars"), [Check::WalkForward, Check::Overfitting]);
    assert!(validate(&noise(1, 16), quick).overfitting.is_some());
    assert_eq!(explained(&validate(&noise(1, 1), quick), "").len(), 7);
}

#[test]
fn one_point_has_nothing_to_be_compared_with() {
    let found = validate(&noise(1, 500), &format!("{CROSS} --param a=3 --param b=20"));
    let compared = [Check::DeflatedSharpe, Check::Overfitting, Check::Plateau];
    assert_eq!(explained(&found, "one point"), compared);
    assert!(found.walk_forward.is_some() && found.delay.is_some());
}

#[test]
fn a_strategy_that_never_trades_gets_no_grade() {
    let found = validate(&noise(1, 500), "--long 'close < n' --max-bars 1 --param n=1..5");
    assert_eq!(explained(&found, "ever traded"), Check::ALL);
    assert!(found.walk_forward.unwrap().equity.iter().all(|&equity| equity == 1.0));
}

#[test]
fn without_a_row_that_has_min_trades_there_is_no_winner_and_no_choice() {
    let found = validate(&noise(1, 500), &format!("{CROSS} --min-trades 1000"));
    assert_eq!((explained(&found, "--min-trades").len(), &found.winner), (6, &None));
    assert!(found.walk_forward.unwrap().folds.iter().all(|fold| fold.choice.is_none()));
}

#[test]
fn a_grid_too_wide_to_hold_is_refused_unless_sample_or_where_narrow_it() {
    let (bars, wide) = (noise(1, 100), format!("{CROSS} --param a=1..2001 --param b=1..1000"));
    let error = study(&bars, &flags(&wide)).validate(&RunOptions::new()).unwrap_err();
    assert!(error.is_bad_input());
    assert!(error.to_string().contains("2000000 points") && error.to_string().contains("--sample"));
    assert_eq!(validate(&bars, &format!("{wide} --sample 50")).run.points, 50);
    assert_eq!(validate(&bars, &format!("{wide} --where 'a == 2'")).run.points, 1_000);
}

#[test]
fn bad_folds_and_an_empty_grid_are_refused() {
    for (line, words) in [
        ("--folds 0", "1 or more"),
        ("--train 1.5", "whole number"),
        ("--folds 1001", "limit of 1000"),
        ("--anchored yes", "true, false"),
        ("--where 'a > b'", "the grid is empty"),
    ] {
        let (bars, settings) = (noise(1, 100), flags(&format!("{CROSS} {line}")));
        let error = study(&bars, &settings).validate(&RunOptions::new()).unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains(words), "{line}: {error}");
    }
}

#[test]
fn progress_rises_to_the_total_and_a_cancellation_at_any_report_leaves_no_check() {
    let bars = noise(1, 300);
    let study = study(&bars, &flags(&format!("{CROSS} --param b=12..1000")));
    let run = |cancel_from: u64| {
        let (flag, seen) = (AtomicBool::new(false), std::cell::RefCell::new(Vec::new()));
        let watch = |progress: ladder::Progress| {
            seen.borrow_mut().push(progress.done);
            flag.store(progress.done >= cancel_from, Ordering::Relaxed);
        };
        let found = study.validate(&RunOptions::new().cancel_on(&flag).on_progress(&watch));
        (found.unwrap(), seen.into_inner())
    };
    let (whole, seen) = run(u64::MAX);
    assert!(!whole.run.partial && seen.is_sorted() && seen.last() == Some(&4_945), "{seen:?}");
    for cancel_from in [1, 4_000, 4_945] {
        let (found, _) = run(cancel_from);
        assert!(found.run.partial && found.winner.is_some() && found.overfitting.is_none());
        assert_eq!(explained(&found, "interrupted"), Check::ALL);
    }
}
