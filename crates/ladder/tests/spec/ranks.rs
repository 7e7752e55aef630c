//! Figures and ranks that would mislead: ruin, rows that never lost, and rounding.

use ladder::{Bars, Engine, Key, Metric, Row, RunOptions, Settings};

use crate::support::*;

/// Every engine that this machine has.
fn engines() -> impl Iterator<Item = RunOptions<'static>> {
    let has_gpu = !ladder::devices().is_empty();
    let engines =
        [Engine::Reference, Engine::Cpu].into_iter().chain(has_gpu.then_some(Engine::Gpu));
    engines.map(|engine| RunOptions::new().engine(engine))
}

/// The rows, which every engine must rank alike.
fn ranked(bars: &Bars, settings: &Settings) -> Vec<Row> {
    let mut all = engines().map(|options| study(bars, settings).ranked(&options).unwrap().0);
    let (first, places) = (all.next().unwrap(), |rows: &[Row]| {
        rows.iter().map(|row| (row.index, row.metrics.is_ruined())).collect::<Vec<_>>()
    });
    all.for_each(|other| assert_eq!(places(&other), places(&first)));
    first
}

fn is_ruined(bars: &Bars, line: &str) -> bool {
    ranked(bars, &flags(line))[0].metrics.is_ruined()
}

#[test]
fn a_low_or_a_high_that_is_lived_through_ruins_though_the_close_recovers() {
    let around = |bar| candles(&[[100.0; 4], [100.0; 4], bar, [100.0; 4]]);
    let (dip, spike) = (around([100.0, 120.0, 60.0, 100.0]), around([100.0, 140.0, 100.0, 100.0]));
    let long = |more: &str| {
        is_ruined(&dip, &format!("--long 'bar == 0' --exit-long false --size 3 {more}"))
    };
    for (flags, ruined) in [
        ("", true),
        ("--size 2", false),
        ("--fill close", true),
        ("--stop-loss 10%", false),
        ("--stop-loss 35%", true),
        ("--trail 10% --fill close", false),
        ("--take-profit 10%", true),
        ("--exit-long 'bar == 1'", false),
        ("--exit-long 'bar == 1' --fill next-close", true),
        ("--long 'bar == 1'", true),
        ("--long 'bar == 1' --take-profit 10%", true),
        ("--long 'bar == 2' --fill close", false),
        ("--end 2 --close-at-end true", true),
        ("--end 1", false),
    ] {
        assert_eq!(long(flags), ruined, "{flags}");
    }
    assert!(!is_ruined(
        &around([120.0, 120.0, 60.0, 100.0]),
        "--long 'bar == 0' --take-profit 10% --size 3"
    ));
    assert!(is_ruined(&spike, "--short 'bar == 0' --exit-short false --size 3"));
    assert!(!is_ruined(&dip, "--short 'bar == 0' --exit-short false --size 3"));
    assert_eq!(metric(&dip, &format!("{HOLD} --size 3"), Metric::TotalReturn), Some(-1.0));
}

#[test]
fn ruined_rows_come_after_every_solvent_one_whatever_ranks_them() {
    let bars = ladder::Reader::new(&Settings::new()).read("../../data/example.csv").unwrap().bars;
    let grid =
        Settings::preset("sma-cross").unwrap().with(Key::Size, "size").with_param("size", "1,300");
    let grid = grid.with_param("fast", "5,40").with_param("slow", "50..200:50");
    for rank in ["sharpe", "trades", "win_rate"] {
        let settings = grid.clone().with(Key::Rank, rank).with(Key::Metrics, "trades");
        let rows = ranked(&bars, &settings);
        assert!(
            rows.is_sorted_by_key(|row| row.metrics.is_ruined()) && rows[15].metrics.is_ruined()
        );
        assert_eq!(ranked(&bars, &settings.with(Key::Top, 1))[0].index, rows[0].index);
    }
    let (_, run) = study(&bars, &grid).ranked(&RunOptions::new()).unwrap();
    assert!(run.notes[0].starts_with("some points are ruined"));
}

#[test]
fn a_row_that_gained_and_never_lost_ranks_first_and_one_that_never_gained_last() {
    // An entry at bar 0 gains nothing, one at bar 2 loses, and one at bar 4 gains.
    let bars = closes(&[100.0, 100.0, 100.0, 90.0, 90.0, 120.0, 120.0]);
    let line =
        "--long 'bar == a or bar == b' --max-bars 1 --fill close --param a=0,4 --param b=0,2";
    for (rank, metric) in [
        ("profit_factor", Metric::ProfitFactor),
        ("sortino", Metric::Sortino),
        ("calmar", Metric::Calmar),
    ] {
        let rows = ranked(&bars, &flags(line).with(Key::Rank, rank));
        assert_eq!(rows.iter().map(|row| row.index).collect::<Vec<_>>(), [2, 3, 1, 0], "{rank}");
        assert!(rows[0].metrics.is_unbounded(metric) && rows[0].metrics.get(metric).is_none());
    }
}

#[test]
fn scores_that_differ_only_by_rounding_keep_grid_order() {
    // Without costs, a size changes one bar's return and not the Sharpe ratio of one-bar trades.
    let bars = closes(&ladder::synthetic_candles(1).take(300).map(|c| c.close).collect::<Vec<_>>());
    let line = "--long 'floor(bar / 2) == bar / 2' --max-bars 1 --fill close --size s --param s=0.1..2:0.1";
    let rows = ranked(&bars, &flags(line));
    assert!(
        rows.iter()
            .any(|row| row.metrics.get(Metric::Sharpe) != rows[0].metrics.get(Metric::Sharpe))
    );
    assert!(rows.is_sorted_by_key(|row| row.index));
}

#[test]
fn thirteen_monthly_closes_that_gain_twelve_percent_have_that_cagr() {
    let bars = closes(&(100..=112).map(f64::from).collect::<Vec<_>>());
    for options in engines() {
        let study = study(&bars, &flags(&format!("{HOLD} --bars-per-year 12 --metrics cagr")));
        assert_near(study.ranked(&options).unwrap().0[0].metrics.get(Metric::Cagr), 0.12);
    }
    assert_eq!(metric(&bars, &format!("{HOLD} --end 0 --fee 1%"), Metric::Cagr), None);
}

#[test]
fn stoch_is_50_on_a_flat_window() {
    assert_eq!(
        shown(&candles(&[[5.0; 4], [5.0; 4], [5.0, 6.0, 5.0, 6.0]]), "stoch(2)"),
        ". 50 100"
    );
}

#[test]
fn a_zone_never_moves_a_bare_date() {
    let bars = csv("date,close\n2024-01-08,1\n2024-01-09,2\n");
    for zone in ["America/New_York", "Asia/Tokyo"] {
        assert_eq!(values_with(&bars, "weekday", &format!("--tz {zone}")), [Some(1.0), Some(2.0)]);
    }
}
