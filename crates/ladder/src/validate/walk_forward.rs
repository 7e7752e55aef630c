//! Each fold's choice on its test block, and the test blocks joined into one run.

use std::ops::Range;

use ladder_reference::money::{self, Curve};
use ladder_rules::RuleError;

use super::survey::Leader;
use super::tracker::{Halt, Tracker};
use super::trial::{Runner, Trial};
use super::{Fold, FoldChoice, WalkForward};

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

    let (mut folds, mut tests, mut curve) = (Vec::new(), Vec::new(), Curve::default());
    for one in played {
        let (fold, test, own) = one?;
        folds.push(fold);
        tests.extend(test);
        curve.append(&own);
    }
    let costed = tests.iter().flat_map(|test| test.positions.iter().map(|p| (&test.costs, p)));
    Ok(Some(WalkForward {
        folds,
        out_of_sample: money::metrics_of(&curve, runner.study.bars_per_year(), costed),
        first_bar: first_test.start,
        buy_and_hold: runner.study.buy_and_hold_on(first_test.start..runner.study.range().end),
        equity: curve.log_equity.into_iter().map(|level| level.exp().min(f64::MAX)).collect(),
    }))
}

/// One fold, with the trial and the curve of its test block.
fn play(
    runner: Runner,
    [train, test]: &[Range<usize>; 2],
    leader: Option<Leader>,
) -> Result<(Fold, Option<Trial>, Curve), RuleError> {
    let mut fold = Fold { train: train.clone(), test: test.clone(), choice: None };
    let whole = &runner.study.market;
    let tested = whole.on(test.clone(), true);
    let Some(Leader { index, .. }) = leader else {
        return Ok((fold, None, money::curve(&tested, &Default::default(), &[])));
    };
    let in_sample = runner.on(&whole.on(train.clone(), whole.close_at_end), index)?.metrics;
    let trial = runner.on(&tested, index)?;
    let curve = money::curve(&tested, &trial.costs, &trial.positions);
    fold.choice = Some(FoldChoice {
        index,
        params: trial.params.clone(),
        in_sample,
        out_of_sample: trial.metrics,
    });
    Ok((fold, Some(trial), curve))
}
