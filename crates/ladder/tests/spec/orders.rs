//! Decisions, fills, `max-bars`, `close-at-end` and ranges by bar number.

use ladder::{Fill, Metric};

use crate::support::*;

const IN_AND_OUT: &str = "--long 'bar == 1' --exit-long 'bar == 3'";

#[test]
fn each_fill_has_its_bar_and_price() {
    let filled = |fill| trades(&stairs(6), &format!("{IN_AND_OUT} {fill}"));
    assert_eq!(filled(""), ["long 2@120 4@140 signal"]);
    assert_eq!(filled("--fill next-close"), ["long 2@125 4@145 signal"]);
    assert_eq!(filled("--fill close"), ["long 1@115 3@135 signal"]);
}

#[test]
fn a_decision_at_the_last_bar_fills_only_under_close() {
    let filled = |fill| trades(&stairs(2), &format!("{IN_AND_OUT} --fill {fill}"));
    assert_eq!(filled("next-open"), NO_TRADES);
    assert_eq!(filled("next-close"), NO_TRADES);
    assert_eq!(filled("close"), ["long 1@115 1@115 open"]);
}

#[test]
fn notes_say_where_fills_and_stops_are_not_as_a_user_would_assume() {
    let (full, bare) = (stairs(2), closes(&[1.0, 2.0]));
    let notes =
        |bars, line| study(bars, &flags(&format!("{IN_AND_OUT} {line}"))).notes().join("\n");
    assert_eq!(notes(&full, "--stop-loss 1%"), "");
    assert!(notes(&full, "--fill close").contains("optimistic"));
    assert!(notes(&bare, "").contains("next close"));
    assert!(notes(&bare, "--trail 1%").contains("stops see closes only"));
    assert_eq!(study(&bare, &flags(IN_AND_OUT)).fill(), Fill::NextClose);
}

#[test]
fn an_opposite_entry_reverses_in_one_fill() {
    assert_eq!(
        trades(&stairs(5), "--long 'bar == 0' --short 'bar == 2'"),
        ["long 1@110 3@130 signal", "short 3@130 4@145 open"]
    );
}

#[test]
fn an_exit_condition_vetoes_its_own_entry() {
    let line = "--long true --exit-long 'bar == 0 or bar == 2' --fill close";
    assert_eq!(trades(&stairs(4), line), ["long 1@115 2@125 signal", "long 3@135 3@135 open"]);
}

#[test]
fn both_entries_at_once_change_nothing() {
    let line = "--long 'bar < 3' --short 'bar == 0 or bar == 2' --fill close";
    assert_eq!(trades(&stairs(4), line), ["long 1@115 3@135 open"]);
}

#[test]
fn a_position_ignores_the_other_sides_exit() {
    let line = "--long 'bar == 0' --short false --exit-short true";
    assert_eq!(trades(&stairs(3), line), ["long 1@110 2@125 open"]);
}

#[test]
fn a_skipped_entry_still_closes_the_opposite_position() {
    let line = "--long 'bar == 0' --short 'bar == 2' --size side";
    assert_eq!(trades(&stairs(5), line), ["long 1@110 3@130 signal"]);
}

#[test]
fn max_bars_counts_from_fill_to_fill() {
    let held = |line| trades(&stairs(6), &format!("--long 'bar == 0' --max-bars {line}"));
    assert_eq!(held("2"), ["long 1@110 3@130 time"]);
    assert_eq!(held("1 --fill next-close"), ["long 1@115 2@125 time"]);
    assert_eq!(held("'n + 1' --param n=2 --fill close"), ["long 0@105 3@135 time"]);
    assert_eq!(held("0"), ["long 1@110 5@155 open"]);
}

#[test]
fn max_bars_acts_as_an_exit_condition_in_both_entries() {
    assert_eq!(
        trades(&stairs(5), "--long true --max-bars 2 --fill close"),
        ["long 0@105 2@125 time", "long 3@135 4@145 open"]
    );
    assert_eq!(
        trades(&stairs(4), "--long true --short 'bar > 0' --max-bars 2 --fill close"),
        ["long 0@105 2@125 time", "short 2@125 3@135 open"]
    );
}

#[test]
fn a_signal_wins_over_the_clock_at_the_same_fill() {
    let ended = |line| trades(&stairs(4), &format!("{IN_AND_OUT} --fill close {line}"));
    assert_eq!(ended("--max-bars 2"), ["long 1@115 3@135 signal"]);
    assert_eq!(ended("--close-at-end true"), ["long 1@115 3@135 signal"]);
}

#[test]
fn close_at_end_is_a_way_to_leave_and_pays_costs() {
    let line = "--long true --close-at-end true --slippage 1%";
    assert_eq!(trades(&stairs(3), line), ["long 1@111.1 2@123.75 end"]);
    assert_eq!(metric(&stairs(3), line, Metric::Trades), Some(1.0));
}

#[test]
fn close_at_end_closes_a_position_opened_at_that_close() {
    let line = "--long 'bar == 2' --close-at-end true --fill close";
    assert_eq!(trades(&stairs(3), line), ["long 2@125 2@125 end"]);
}

#[test]
fn a_range_starts_flat_with_warm_indicators_and_ends_at_its_last_close() {
    let line = "--long 'sma(close, 3) > 0' --exit-long false --start 3 --end 5";
    assert_eq!(trades(&stairs(8), line), ["long 4@140 5@155 open"]);
    assert_eq!(trades(&stairs(8), &format!("{line} --fill close")), ["long 3@135 5@155 open"]);
    assert_near(metric(&stairs(8), line, Metric::Exposure), 2.0 / 3.0);
}

#[test]
fn no_price_after_the_range_is_read() {
    let (bars, line) = (closes(&[1.0, 2.0, 1e200]), "--long 'close * close > 0' --exit-long false");
    assert_fails(&bars, line, "overflows at bar 2");
    assert_eq!(trades(&bars, &format!("{line} --end 1")), ["long 1@2 1@2 open"]);
}
