//! No page passes 5 MB, and one that leaves something out keeps the extremes and says so.

use ladder::{Key, Metric, Metrics, RunOptions, Settings, Study};
use ladder_report::{About, Survey, Sweeps};

use crate::support::{data, grid, is_close, numbers, sweep_page, walk};

const LIMIT_BYTES: usize = 5_000_000;
/// Enough to fill a sweep's curves.
const BARS: usize = 20_000;

/// The page of a million points with every metric, of which every `step`th has a row. The rows are
/// made up, with all the digits that a number can have, since a million backtests would be slow.
fn million(counts: &[u64], step: usize) -> String {
    let axes: Vec<String> = counts.iter().map(|count| format!("1..{count}")).collect();
    let (bars, settings) = (walk(BARS, 60), grid(&axes.iter().map(|a| &**a).collect::<Vec<_>>()));
    let one = Study::new(&bars, &settings.clone().with(Key::Sample, 1)).unwrap();
    let (mut rows, mut run) = one.ranked(&RunOptions::new()).unwrap();
    let (study, row) = (Study::new(&bars, &settings).unwrap(), &mut rows[0]);
    let survey = Survey::new(&study);
    run.points = counts.iter().product();
    assert!(run.points >= 1_000_000);
    for index in (0..run.points).step_by(step) {
        let mut rest = index;
        for (value, count) in row.params.iter_mut().zip(counts).rev() {
            (*value, rest) = ((rest % count + 1) as f64, rest / count);
        }
        let value = (index as f64).sin() / -3e7;
        (row.index, row.metrics) = (index, Metrics::new(true, Metric::ALL, |_| value));
        survey.add(row);
    }
    let page = ladder_report::sweep(&About::new("prices"), &study, survey, &run).unwrap();
    assert!(page.len() < LIMIT_BYTES, "{counts:?}: {} bytes", page.len());
    page
}

#[test]
fn a_million_points_fit_and_keep_exact_medians() {
    let page = million(&[1000, 1000], 1);
    assert!(page.contains("Binned: the 1,000 values of p0") && !page.contains("are estimates"));
    assert_eq!(numbers(&data(&page, "grid")["views"][0]["points"]).iter().sum::<f64>(), 1e6);
}

/// An empty cell takes as much room as a full one, so a part of the rows is enough.
#[test]
fn a_million_points_fit_in_any_shape() {
    let shapes: [&[u64]; 8] = [
        &[1_000_000],
        &[500_000, 2],
        &[100; 3],
        &[32; 4],
        &[10; 6],
        &[4; 10],
        &[2; 20],
        &[178, 178, 32],
    ];
    for counts in shapes {
        million(counts, 997);
    }
}

#[test]
fn the_most_parameters_and_the_largest_unbinned_grid_fit() {
    let bars = walk(BARS, 60);
    let widest = grid(&["1,2"; 32]).with(Key::Sample, 200);
    let plain = grid(&["1..140", "1..140"]).with(Key::Shard, "1/100");
    for settings in [widest, plain] {
        let page = sweep_page(&Study::new(&bars, &settings).unwrap());
        assert!(page.len() < LIMIT_BYTES && !page.contains("Binned"), "{} bytes", page.len());
    }
}

#[test]
fn many_files_share_one_page_and_the_best_of_them_have_charts() {
    let (files, bars) = (30, walk(1_000, 60));
    let mut sweeps = Sweeps::new(files);
    for file in 0..files {
        // Only the fee differs, so the last file is the best.
        let settings = grid(&["1..4"; 16]).with(Key::Shard, "1/300000000");
        let settings = settings.with(Key::Fee, format!("{}bp", files - file));
        let study = Study::new(&bars, &settings.with(Key::Rank, "total_return")).unwrap();
        let survey = sweeps.survey(&study);
        let (_, run) = study.ranked(&RunOptions::new().on_row(&|row| survey.add(row))).unwrap();
        sweeps.add(&About::new(format!("file {file}")), &study, survey, &run).unwrap();
    }
    let page = sweeps.page().unwrap();
    assert!(page.len() < LIMIT_BYTES, "{} bytes", page.len());
    let charted = (0..files).filter(|file| page.contains(&format!("<strong>file {file}<")));
    assert!(charted.eq(10..30) && page.contains("<td>file 0</td>"));
    assert!(page.contains("the best 20 have charts") && page.contains("no room for maps along"));
}

#[test]
fn five_million_bars_and_a_million_trades_fit_with_their_extremes() {
    // 158 years, for the longest table of months too.
    let bars = walk(5_000_000, 1_000);
    let settings = Settings::new()
        .with(Key::Long, "close > sma(close, 2)")
        .with(Key::Short, "close < sma(close, 2)");
    let study = Study::new(&bars, &settings).unwrap();
    let replay = study.replay(&[], &RunOptions::new()).unwrap();
    assert!(replay.trades.len() > 1_000_000);
    let page = ladder_report::replay(&About::new("prices"), &study, &replay).unwrap();
    assert!(page.len() < LIMIT_BYTES, "{} bytes", page.len());
    assert!(page.contains("of the 5,000,000 bars") && page.contains("best and worst of every"));

    let (timeline, trades) = (data(&page, "timeline"), data(&page, "trades"));
    let gains: Vec<f64> = replay.trades.iter().filter_map(|trade| trade.trade_return).collect();
    for pick in [f64::min, f64::max] {
        for (shown, all) in [(&timeline["close"], bars.close()), (&trades["return"], &gains)] {
            let shown = numbers(shown).into_iter().reduce(pick).unwrap();
            assert!(is_close(shown, all.iter().copied().reduce(pick)));
        }
    }
    let deepest = numbers(&timeline["drawdown"]).into_iter().fold(0.0, f64::min);
    assert!(is_close(-deepest, replay.metrics.get(Metric::MaxDrawdown)));
    let last = numbers(&timeline["log_equity"]).pop().unwrap();
    assert!(is_close(last, replay.metrics.get(Metric::TotalReturn).map(f64::ln_1p)));
}

#[test]
fn a_validation_with_the_most_folds_and_parameters_fits_and_keeps_its_worst_fold() {
    let bars = walk(100_000, 60);
    let settings = grid(&["1,2"; 32]).with(Key::Sample, 3).with(Key::Folds, 1_000);
    let study = Study::new(&bars, &settings).unwrap();
    let found = study.validate(&RunOptions::new()).unwrap();
    let page = ladder_report::validation(&About::new("prices"), &study, &found);
    assert!(page.len() < LIMIT_BYTES, "{} bytes", page.len());
    assert!(page.contains("of the 1,000 folds are listed"));

    let folds = found.walk_forward.unwrap().folds.into_iter();
    let gains = folds.filter_map(|fold| fold.choice?.out_of_sample.get(Metric::TotalReturn));
    assert!(page.contains(&format!("data-key=\"{:e}\"", gains.fold(0.0, f64::min))));
}
