//! Ranking, metrics asked for, threads, progress and cancellation.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use ladder::{Error, Metric, Progress, Settings, Study};
use ladder_cases::Prices;

use crate::support::*;

const BILLION: &str = "--long 'close > a + b + c' --exit-long false \
    --param a=1..1000 --param b=1..1000 --param c=1..1000";

/// The ranked values of `n`, where point `n` holds from bar `n` to the next. The moves are +10%,
/// −50%, +100%, −50% and +10%, and point 6 never enters.
fn ranked(line: &str) -> Vec<f64> {
    let bars = closes(&[100.0, 110.0, 55.0, 110.0, 55.0, 60.5]);
    let line = format!("--long 'bar == n' --max-bars 1 --fill close --param n=6,0..4 {line}");
    let (rows, _) = study(&bars, &flags(&line)).ranked(&reference()).unwrap();
    rows.iter().map(|row| row.params[0]).collect()
}

#[test]
fn the_best_comes_first_and_ties_keep_grid_order() {
    assert_eq!(ranked("--rank trades"), [0.0, 1.0, 2.0, 3.0, 4.0, 6.0]);
    assert_eq!(ranked("--rank total_return --top 1"), [2.0]);
    assert_eq!(ranked("--rank pnl_pp")[3..], [1.0, 3.0, 6.0]);
}

#[test]
fn the_lowest_drawdown_ruin_and_ambiguity_come_first_but_never_trading_is_last() {
    assert_eq!(ranked("--rank max_drawdown"), [0.0, 2.0, 4.0, 1.0, 3.0, 6.0]);
    assert_eq!(ranked("--rank ruined --size 3"), [0.0, 2.0, 4.0, 1.0, 3.0, 6.0]);
    let bars = candles(&[[100.0; 4], [100.0, 104.0, 96.0, 100.0]]);
    let line = "--long true --stop-loss s --take-profit s --param s=1%,9% --rank ambiguous";
    assert_eq!(study(&bars, &flags(line)).ranked(&reference()).unwrap().0[0].params, [0.09]);
}

#[test]
fn a_ratio_with_no_loss_ranks_first_and_any_other_null_last() {
    assert_eq!(ranked("--rank profit_factor"), [0.0, 2.0, 4.0, 1.0, 3.0, 6.0]);
}

#[test]
fn min_trades_leaves_rows_out_even_where_trades_are_not_shown() {
    assert_eq!(ranked("--min-trades 1 --metrics exposure --rank exposure").len(), 5);
    assert!(ranked("--min-trades 2").is_empty());
}

#[test]
fn rows_hold_the_metrics_asked_for_and_the_one_ranked_by() {
    use Metric::*;
    let bars = closes(&[100.0, 120.0, 90.0]);
    let plain = study(&bars, &flags(HOLD));
    assert_eq!(plain.metrics(), [Trades, PnlPp, TotalReturn, Sharpe, MaxDrawdown]);
    let study = study(&bars, &flags(&format!("{HOLD} --metrics 'cagr, exposure'")));
    let present = |row: &ladder::Row| -> Vec<Metric> {
        Metric::ALL.iter().copied().filter(|&metric| row.metrics.get(metric).is_some()).collect()
    };
    assert_eq!(present(&rows(&study).unwrap()[0]), [Cagr, Exposure]);
    assert_eq!(present(&study.ranked(&reference()).unwrap().0[0]), [Cagr, Sharpe, Exposure]);
}

#[test]
fn top_is_the_head_of_the_whole_ranking_on_any_number_of_threads() {
    let bars = ladder_cases::bars(Prices::CoarseTicks, 1, 300);
    let settings = Settings::preset("sma-cross").unwrap();
    let run = |settings: &Settings, threads| {
        let options = reference().threads(NonZeroUsize::new(threads).unwrap());
        study(&bars, settings).ranked(&options).unwrap().0
    };
    let all = run(&settings, 1);
    for (top, threads) in [(1, 2), (7, 3), (20, 64)] {
        assert_eq!(run(&settings.clone().with(ladder::Key::Top, top), threads), all[..top]);
    }
}

#[test]
fn progress_rises_to_the_whole_grid() {
    let (bars, seen) = (stairs(3), RefCell::new(Vec::new()));
    let record = |progress: Progress| seen.borrow_mut().push((progress.done, progress.total));
    let line = format!("{HOLD} --size n --param n=1..3000 --where 'n < 2000'");
    let (_, run) = study(&bars, &flags(&line)).ranked(&reference().on_progress(&record)).unwrap();
    let seen = seen.into_inner();
    assert!(seen.len() > 2 && seen.is_sorted());
    assert_eq!((seen.last(), run.points, run.partial), (Some(&(3_000, 3_000)), 1_999, false));
}

#[test]
fn a_billion_points_give_their_first_row_without_being_listed() {
    let (bars, mut first) = (stairs(3), None);
    let line = format!("{BILLION} --where 'a == 1000 and b > 1'");
    let run = study(&bars, &flags(&line)).stream(&reference(), |row| {
        first = Some((row.index, row.params));
        ControlFlow::Break(())
    });
    assert_eq!(first, Some((999_001_000, vec![1000.0, 2.0, 1.0])));
    assert!(run.unwrap().partial);
}

#[test]
fn cancelling_returns_the_best_rows_so_far_as_partial() {
    let (bars, cancel) = (stairs(3), AtomicBool::new(false));
    let stop = |progress: Progress| cancel.store(progress.done > 5_000, Ordering::Relaxed);
    let options = reference().cancel_on(&cancel).on_progress(&stop);
    let study = study(&bars, &flags(&format!("{BILLION} --top 20")));
    let (rows, run) = study.ranked(&options).unwrap();
    assert!(run.partial && (5_000..1_000_000).contains(&run.points), "{run:?}");
    assert_eq!(rows.len(), 20);
}

#[test]
fn cancelling_ends_a_search_for_a_sample_and_is_no_empty_grid() {
    let (bars, cancel) = (stairs(3), AtomicBool::new(true));
    let study = study(&bars, &flags(&format!("{BILLION} --where 'c < 0' --sample 5")));
    let (rows, run) = study.ranked(&reference().cancel_on(&cancel)).unwrap();
    assert!(rows.is_empty() && run.partial);
}

#[test]
fn points_off_the_grid_can_be_evaluated_and_malformed_ones_are_refused() {
    let bars = closes(&[100.0, 110.0]);
    let study: Study = study(&bars, &flags(&format!("{HOLD} --size n --param n=1,2")));
    let metrics = study.evaluate(&[vec![5.0], vec![0.5]], &reference()).unwrap();
    assert_near(metrics[0].get(Metric::TotalReturn), 0.5);
    assert_near(metrics[1].get(Metric::TotalReturn), 0.05);
    assert!(matches!(study.replay(&[], &reference()), Err(Error::Point { .. })));
    assert!(matches!(study.evaluate(&[vec![f64::NAN]], &reference()), Err(Error::Point { .. })));
    assert!(matches!(study.only_point(), Err(Error::NotOnePoint { values: 2, .. })));
}
