//! Settings that run, and get a note since they may not do what was meant.

use ladder::{Bars, Key, RunOptions, Settings, Study};

use crate::support::*;

fn bars() -> Bars {
    candles(
        &ladder::synthetic_candles(3)
            .take(500)
            .map(|c| [c.open, c.high, c.low, c.close])
            .collect::<Vec<_>>(),
    )
}

fn notes(line: &str) -> String {
    study(&bars(), &flags(line)).notes().join("\n")
}

#[test]
fn a_stop_or_a_size_that_is_no_fraction_gets_a_cure_that_draws_no_note() {
    for (flag, rule, cure) in [
        ("stop-loss", "2 * atr(14)", "(2 * atr(14)) / close"),
        ("trail", "max(0.0001 * std(close, 9), 0)", "(max(0.0001 * std(close, 9), 0)) / close"),
        ("take-profit", "highest(high, 5)", "abs(close - (highest(high, 5))) / close"),
        ("stop-loss", "2 + 100 * atr(14) / close", "(2 + 100 * atr(14) / close) / 100"),
        ("trail", "lowest(low, 10) / close", "1 - (lowest(low, 10) / close)"),
        ("size", "1% / atr(14)", "1% / (2 * atr(14) / close)"),
    ] {
        let with = |rule| notes(&format!("--long 'close > open' --max-bars 5 --{flag} '{rule}'"));
        assert!(
            with(rule).starts_with(&format!("--{flag} `{rule}`")) && with(rule).contains(cure),
            "{rule}"
        );
        assert_eq!(with(cure), "");
    }
}

#[test]
fn an_exit_without_an_entry_and_an_entry_without_a_way_out_are_told() {
    for (line, wanted) in [
        ("--long true --exit-long false --exit-short true", "--exit-short does nothing"),
        ("--long true --short false", "never left, since `--short false` can end none"),
        (
            "--short true --max-bars 0 --trail 0",
            "since `--max-bars 0` and `--trail 0` can end none: add `--exit-short RULE`",
        ),
        ("--long true --max-bars n --param n=5,0", "never left with n=0"),
    ] {
        assert!(notes(line).contains(wanted), "{line}: {}", notes(line));
    }
    for meant in ["--exit-long false", "--max-bars 3", "--close-at-end true"] {
        assert_eq!(notes(&format!("--long true --short false {meant}")), "");
    }
}

#[test]
fn a_call_that_silences_its_rule_far_into_the_range_is_named() {
    let with = |event| {
        notes(&format!("--long 'close > open or bars_since(bar == {event}) < 3' --max-bars 1"))
    };
    assert!(
        with(400).starts_with("`bars_since(bar == 400)` in --long")
            && with(400).contains("until 400")
    );
    assert!(with(900).contains("for the whole range"));
    assert_eq!(with(20), "");
}

#[test]
fn start_warm_starts_every_point_where_the_latest_is_ready() {
    let cross = "--long 'sma(close, a) > ema(close, b)[1]' --max-bars 1";
    assert_eq!(notes(&format!("{cross} --param a=2..50 --param b=3")), "");
    let bars = bars();
    for (grid, ready) in [
        ("--param a=2..100 --param b=3", 99),
        ("--param a=2..300 --param b=2..300 --where 'a + b < 200'", 197),
        ("--param a=2..400 --param b=2..3000 --where 'b < 333 and a < 300'", 332),
    ] {
        assert!(notes(&format!("{cross} {grid}")).contains("`--start warm`"), "{grid}");
        let warm = study(&bars, &flags(&format!("{cross} {grid} --start warm --shard 1/9")));
        assert_eq!((warm.range().start, warm.notes()), (ready, &[][..]), "{grid}");
        assert_eq!(study(&bars, warm.settings()).range(), warm.range());
    }
    assert_fails(
        &bars,
        &format!("{cross} --param a=2,600 --param b=3 --start warm"),
        "needs 599 bars",
    );
}

#[test]
fn the_start_that_warm_comes_to_repeats_on_bars_with_times() {
    for times in ["2024-01-0#", "2024-01-0#T09:30:00.5-05:00"] {
        let rows: String = (1..=5)
            .map(|day| format!("{},{day}\n", times.replace('#', &day.to_string())))
            .collect();
        let bars = csv(&format!("time,close\n{rows}"));
        let warm = study(
            &bars,
            &flags("--long 'close > sma(close, 3)' --max-bars 1 --start warm --tz Asia/Tokyo"),
        );
        assert_eq!([warm.range(), study(&bars, warm.settings()).range()], [2..5, 2..5]);
    }
}

#[test]
fn a_large_loss_in_the_open_trade_is_told_beside_the_metrics_that_leave_it_out() {
    let bars = closes(&[100.0, 101.0, 100.0, 60.0]);
    let line = "--long 'close == 100' --exit-long 'close > 100' --fill close";
    assert_near(replay(&bars, line).open_return(), -0.4);
    let notes = |more| {
        study(&bars, &flags(&format!("{line} {more}"))).ranked(&RunOptions::new()).unwrap().1.notes
    };
    assert!(notes("--metrics win_rate")[0].contains("still open stands at -40.00%"));
    assert!(notes("").is_empty() && notes("--metrics win_rate --close-at-end true").is_empty());
}

#[test]
fn each_param_hint_works_as_it_stands() {
    let (bars, hint) = (bars(), |error: String| {
        flags(&format!(
            "--param {}",
            error.split_once("`--param ").unwrap().1.split('`').next().unwrap()
        ))
    });
    for flag in [
        "--fee x",
        "--stop-loss x",
        "--trail 'x * atr(9) / close'",
        "--size x",
        "--exit-long 'close < sma(close, x)'",
    ] {
        let settings = flags(&format!("--long true --max-bars 3 {flag}"));
        assert!(
            Study::new(&bars, &hint(error_of(&bars, &settings)).overridden_by(&settings)).is_ok(),
            "{flag}"
        );
    }
    let grid = Settings::preset("sma-cross")
        .unwrap()
        .with_param("fast", "50,5")
        .with(Key::Fee, "f")
        .with_param("f", "1%,2%");
    let chosen = hint(study(&bars, &grid).only_point().unwrap_err().to_string());
    assert!(study(&bars, &grid.overridden_by(&chosen)).only_point().is_ok());
    assert_fails(
        &bars,
        "--let a=b --let b=1 --long 'a > 0' --max-bars 1",
        "a let can use only those before it",
    );
}

#[test]
fn a_hole_after_the_end_is_no_fault() {
    let bars = with_column(&closes(&[1.0; 4]), "x", &[1.0, 1.0, f64::NAN, 1.0]);
    assert_eq!(trades(&bars, "--long 'x > 0' --exit-long false --fill close --end 1").len(), 1);
    assert_fails(&bars, "--long 'x > 0' --exit-long false --end 2", "has no value at bar 2");
}
