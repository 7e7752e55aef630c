//! The walk-forward check.

use std::ops::Range;

use ladder::{Bars, Engine, Key, Metric, RunOptions, Settings};
use ladder_cases::agreement::metric_mismatch;
use ladder_cases::{Dice, case};

use super::{CROSS, noise, sharpe, validate, validated};
use crate::support::{assert_near, closes, flags, reference, study};

fn on(bars: &Bars, settings: &Settings, range: &Range<usize>) -> Settings {
    let label = |bar: usize| {
        bars.times().map_or(bar.to_string(), |times| ladder::format_time(times.epoch_ns()[bar]))
    };
    settings.clone().with(Key::Start, label(range.start)).with(Key::End, label(range.end - 1))
}

#[test]
fn block_b_of_b_blocks_starts_at_the_floor_of_its_share_of_the_range() {
    let ends = |line: &str, fold: usize| {
        let walk = validate(&noise(1, 2_148), &format!("{CROSS} {line}")).walk_forward.unwrap();
        (walk.folds.len(), walk.folds[fold].train.clone(), walk.folds[fold].test.clone())
    };
    assert_eq!(ends("", 0), (12, 0..429, 429..572));
    assert_eq!(ends("", 11), (12, 1_575..2_004, 2_004..2_148));
    assert_eq!(ends("--anchored true", 11), (12, 0..2_004, 2_004..2_148));
    assert_eq!(ends("--folds 2 --train 1 --start 100 --end 199", 1), (2, 133..166, 166..200));
}

#[test]
fn each_fold_is_a_ranked_sweep_of_its_training_range_and_a_replay_of_its_test_block() {
    let mut traded = 0;
    for seed in 0..150 {
        let (case, mut dice) = (case(seed), Dice::new(seed));
        let settings = case
            .settings
            .clone()
            .with(Key::Folds, 1 + dice.below(4))
            .with(Key::Train, 1 + dice.below(3))
            .with(Key::Anchored, dice.percent(40))
            .with(Key::Rank, dice.pick(Metric::ALL).name())
            .with(Key::MinTrades, dice.pick(&[0, 0, 1, 5]));
        let engine = if seed % 5 == 0 { Engine::Reference } else { Engine::Cpu };
        let (bars, options) = (&case.bars, RunOptions::new().engine(engine));
        let Ok(whole) = ladder::Study::new(bars, &settings) else { continue };
        let Ok((rows, _)) = whole.ranked(&options) else { continue };
        let found = whole.validate(&options).unwrap();
        assert_eq!(found.winner.as_ref(), rows.first(), "{case}");
        for verdict in &found.verdicts {
            assert!(
                !verdict.sentence.contains("NaN") && !verdict.sentence.contains("inf"),
                "{case}"
            );
        }
        for fold in found.walk_forward.iter().flat_map(|walk| &walk.folds) {
            let (rows, _) =
                study(bars, &on(bars, &settings, &fold.train)).ranked(&options).unwrap();
            let chosen = fold.choice.as_ref().map(|c| (c.index, &c.params, c.in_sample));
            assert_eq!(chosen, rows.first().map(|r| (r.index, &r.params, r.metrics)), "{case}");
            let Some(choice) = &fold.choice else { continue };
            let test = study(bars, &on(bars, &settings, &fold.test).with(Key::CloseAtEnd, true));
            let replay = test.replay(&choice.params, &options).unwrap();
            assert_eq!(choice.out_of_sample, replay.metrics, "{case}");
            traded += usize::from(!replay.trades.is_empty());
        }
    }
    assert!(traded > 100, "{traded}");
}

#[test]
fn changing_any_price_after_a_folds_training_blocks_never_changes_its_choice() {
    let (bars, other) = (noise(2, 4_500), noise(3, 4_500));
    for line in ["--trail 0.3%", "--anchored true --fill close"] {
        let folds = |bars: &Bars| validate(bars, &format!("{CROSS} {line}")).walk_forward.unwrap();
        let first = folds(&bars).folds;
        for (at, fold) in first.iter().enumerate() {
            let (kept, later) = (&bars.close()[..fold.train.end], &other.close()[fold.train.end..]);
            let changed = folds(&closes(&[kept, later].concat())).folds.swap_remove(at);
            let (was, is) = (fold.choice.as_ref().unwrap(), changed.choice.unwrap());
            assert_eq!((was.index, was.in_sample), (is.index, is.in_sample));
            assert_ne!(was.out_of_sample, is.out_of_sample);
        }
    }
}

#[test]
fn the_test_blocks_compound_into_one_curve_each_at_its_own_fee() {
    let line = format!("{CROSS} --fee 'a * 0.1bp' --folds 5");
    let walk = validate(&noise(4, 1_600), &line).walk_forward.unwrap();
    assert_eq!((walk.first_bar, walk.equity.len()), (600, 1_000));
    let (mut equity, mut trades, mut pnl) = (1.0, 0.0, 0.0);
    for fold in &walk.folds {
        let own = |metric| fold.choice.as_ref().unwrap().out_of_sample.get(metric).unwrap();
        equity *= 1.0 + own(Metric::TotalReturn);
        (trades, pnl) = (trades + own(Metric::Trades), pnl + own(Metric::PnlPp));
        assert_near(Some(walk.equity[fold.test.end - 1 - walk.first_bar]), equity);
    }
    let levels = [&[1.0], &walk.equity[..]].concat();
    let returns: Vec<f64> = levels.windows(2).map(|pair| pair[1] / pair[0] - 1.0).collect();
    let joined = |metric| walk.out_of_sample.get(metric);
    assert_near(joined(Metric::TotalReturn), equity - 1.0);
    assert_near(joined(Metric::Trades), trades);
    assert_near(joined(Metric::PnlPp), pnl);
    assert_near(joined(Metric::Sharpe), sharpe(&returns));
}

#[test]
fn ruin_in_one_test_block_ends_the_joined_curve() {
    let bars = closes(&[1.0, 1.0, 1.0, 1.0, 1.0, 3.0, 3.0, 3.0, 1.0]);
    let line = "--short true --exit-short false --fill close --folds 2 --train 1";
    let walk = validate(&bars, line).walk_forward.unwrap();
    assert_eq!(walk.equity, [1.0, 1.0, 0.0, 0.0, 0.0, 0.0]);
    assert_eq!(walk.out_of_sample.get(Metric::Ruined), Some(1.0));
    assert_near(walk.out_of_sample.get(Metric::Sharpe), sharpe(&[0., 0., -1., 0., 0., 0.]));
}

#[test]
fn the_fast_engine_finds_what_the_reference_does_on_any_threads() {
    let bars = noise(5, 4_300);
    for line in ["--fee 1bp", "--anchored true --stop-loss 'std(close, 9) / close' --rank calmar"] {
        let settings = flags(&format!("{CROSS} {line} --shuffles 2"));
        let (study, got) = (study(&bars, &settings), validated(&bars, &settings));
        let want = study.validate(&reference()).unwrap();
        assert_eq!((want.run.engine, got.run.engine), (Engine::Reference, Engine::Cpu));
        assert_eq!((&got.verdicts, &got.overfitting), (&want.verdicts, &want.overfitting));
        assert_eq!(metric_mismatch(&want.delay.unwrap(), &got.delay.unwrap(), Metric::ALL), None);
        assert_eq!(got.walk_forward.as_ref().unwrap().equity, want.walk_forward.unwrap().equity);
        for threads in [1, 3] {
            let again = study.validate(&RunOptions::new().threads(threads.try_into().unwrap()));
            assert_eq!(serde_json::json!(again.unwrap()), serde_json::json!(got));
        }
    }
}
