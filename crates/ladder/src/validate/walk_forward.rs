//! Each fold's choice on its test block, and the test blocks joined into one run.

use std::ops::Range;

use ladder_core::Metric;
use ladder_reference::books::Books;
use ladder_rules::RuleError;

use super::survey::Leader;
use super::tracker::{Halt, Tracker};
use super::trial::{Runner, Trial};
use super::{Fold, FoldChoice, WalkForward};
use crate::history;

/// None without folds. `leaders` has one for each.
pub(super) fn of(
    runner: Runner,
    ranges: &[[Range<usize>; 2]],
    leaders: &[Option<Leader>],
    tracker: &Tracker,
) -> Result<Option<WalkForward>, Halt> {
    let Some([_, first_test]) = ranges.first() else { return Ok(None) };
    let chosen: Vec<_> = ranges.iter().zip(leaders).collect();
    let mut played = Vec::new();
    tracker.each(
        &chosen,
        |&(ranges, leader)| play(runner, ranges, *leader),
        |one| played.push(one),
    )?;

    let (study, mut folds, mut books) = (runner.study, Vec::new(), Books::default());
    for one in played {
        let (fold, own) = one?;
        folds.push(fold);
        books.append(&own);
    }
    let (_, held) = history::buy_and_hold(
        &study.traded,
        &study.market.on(first_test.start..study.range().end, false),
    );
    let metrics =
        |books: &Books| books.metrics(Metric::ALL, study.bars_per_year(), held.total_return());
    Ok(Some(WalkForward {
        folds,
        out_of_sample: metrics(&books),
        first_bar: first_test.start,
        buy_and_hold: metrics(&held),
        equity: books.curve.log_equity.into_iter().map(|level| level.exp().min(f64::MAX)).collect(),
    }))
}

/// One fold, with the books of its test block.
fn play(
    runner: Runner,
    [train, test]: &[Range<usize>; 2],
    leader: Option<Leader>,
) -> Result<(Fold, Books), RuleError> {
    let (mut fold, whole) =
        (Fold { train: train.clone(), test: test.clone(), choice: None }, &runner.study.market);
    let Some(Leader { index, .. }) = leader else { return Ok((fold, history::idle(test.len()))) };
    let in_sample = runner.on(&whole.on(train.clone(), whole.close_at_end), index, false)?.metrics;
    let Trial { params, metrics, history, .. } =
        runner.on(&whole.on(test.clone(), true), index, false)?;
    fold.choice = Some(FoldChoice { index, params, in_sample, out_of_sample: metrics });
    Ok((fold, history.books(None)))
}
