//! Entries at a limit or a stop.

use ladder::{Bars, Metric};

use crate::support::*;

/// A quiet bar at 100 that decides, and then `bar`.
fn after_decision(bar: [f64; 4]) -> Bars {
    candles(&[[100.0; 4], bar])
}

/// The one trade of a long with these flags on `bar`, and the count of ambiguous ones.
fn outcome(line: &str, bar: [f64; 4]) -> (String, f64) {
    let (bars, line) = (after_decision(bar), format!("--long 'bar == 0' --exit-long false {line}"));
    (trades(&bars, &line).join("; "), metric(&bars, &line, Metric::Ambiguous).unwrap())
}

#[test]
fn each_order_fills_and_ends_as_its_bar_allows() {
    let (limit, stop) = ("--entry-limit 98", "--entry-stop 102");
    for (order, more, bar, wanted, ambiguous) in [
        (limit, "", [97.0, 101.0, 96.0, 100.0], "long 1@97 1@100 open", 0.0),
        (limit, "", [100.0, 101.0, 98.0, 100.0], "long 1@98 1@100 open", 0.0),
        (limit, "", [100.0, 101.0, 98.01, 100.0], "", 0.0),
        (limit, "--take-profit 2%", [100.0, 103.0, 97.0, 99.0], "long 1@98 1@99 open", 0.0),
        (
            limit,
            "--take-profit 2%",
            [100.0, 103.0, 97.0, 101.0],
            "long 1@98 1@99.96 take-profit",
            0.0,
        ),
        (
            limit,
            "--take-profit 2%",
            [97.0, 103.0, 97.0, 97.0],
            "long 1@97 1@98.94 take-profit",
            0.0,
        ),
        (limit, "--stop-price 99", [100.0, 103.0, 97.0, 101.0], "long 1@98 1@98 stop-loss", 0.0),
        (
            limit,
            "--stop-price 97.5",
            [100.0, 103.0, 97.0, 101.0],
            "long 1@98 1@97.5 stop-loss",
            0.0,
        ),
        (
            limit,
            "--stop-price 97.5 --target-price 101",
            [100.0, 103.0, 97.0, 101.0],
            "long 1@98 1@97.5 stop-loss",
            1.0,
        ),
        (limit, "--slippage 1%", [100.0, 101.0, 97.0, 100.0], "long 1@98.98 1@100 open", 0.0),
        (stop, "", [103.0, 104.0, 98.0, 100.0], "long 1@103 1@100 open", 0.0),
        (stop, "", [100.0, 101.99, 98.0, 100.0], "", 0.0),
        (stop, "--stop-price 99", [100.0, 104.0, 98.0, 103.0], "long 1@102 1@99 stop-loss", 1.0),
        (stop, "--stop-price 99", [100.0, 104.0, 98.0, 98.5], "long 1@102 1@99 stop-loss", 0.0),
        (
            stop,
            "--target-price 104",
            [100.0, 104.0, 98.0, 99.0],
            "long 1@102 1@104 take-profit",
            0.0,
        ),
        (
            stop,
            "--target-price 101",
            [100.0, 104.0, 98.0, 99.0],
            "long 1@102 1@102 take-profit",
            0.0,
        ),
        (
            stop,
            "--target-price 101 --stop-price 99",
            [100.0, 104.0, 98.0, 99.0],
            "long 1@102 1@99 stop-loss",
            1.0,
        ),
        ("--entry-stop 0", "", [100.0; 4], "", 0.0),
        ("--entry-stop 'close[1]'", "", [100.0; 4], "", 0.0),
    ] {
        assert_eq!(
            outcome(&format!("{order} {more}"), bar),
            (wanted.into(), ambiguous),
            "{order} {more} on {bar:?}"
        );
    }
}

#[test]
fn a_short_is_the_mirror() {
    let short = |line: &str, bar| {
        trades(&after_decision(bar), &format!("--short 'bar == 0' --exit-short false {line}"))
    };
    assert_eq!(short("--entry-limit 102", [103.0, 104.0, 99.0, 100.0]), ["short 1@103 1@100 open"]);
    assert_eq!(
        short("--entry-limit 102 --take-profit 2%", [100.0, 103.0, 97.0, 101.0]),
        ["short 1@102 1@101 open"]
    );
    assert_eq!(
        short("--entry-stop 98 --stop-price 101", [100.0, 102.0, 96.0, 97.0]),
        ["short 1@98 1@101 stop-loss"]
    );
}

#[test]
fn of_two_orders_the_one_nearer_to_the_open_fills_and_the_trade_is_ambiguous_once() {
    let both = "--short 'bar == 0' --entry-stop 'close + 2 * side'";
    for (more, bar, wanted, ambiguous) in [
        ("", [101.0, 103.0, 97.0, 100.0], "long 1@102 1@100 open", 1.0),
        ("", [99.0, 103.0, 97.0, 100.0], "short 1@98 1@100 open", 1.0),
        ("", [100.0, 103.0, 97.0, 100.0], "long 1@102 1@100 open", 1.0),
        ("", [97.5, 103.0, 97.0, 100.0], "short 1@97.5 1@100 open", 0.0),
        ("", [101.0, 101.0, 97.0, 100.0], "short 1@98 1@100 open", 0.0),
        ("--stop-price 99", [101.0, 103.0, 97.0, 100.0], "long 1@102 1@99 stop-loss", 1.0),
    ] {
        assert_eq!(outcome(&format!("{both} {more}"), bar), (wanted.into(), ambiguous), "{bar:?}");
    }
}

#[test]
fn an_order_lasts_one_bar_and_a_reversal_closes_at_the_open_whether_or_not_it_fills() {
    let bars = candles(&[
        [100.0; 4],
        [100.0, 100.0, 99.0, 100.0],
        [100.0, 100.0, 90.0, 95.0],
        [96.0, 96.0, 94.0, 95.0],
    ]);
    assert_eq!(trades(&bars, "--long 'bar == 0' --exit-long false --entry-limit 98"), NO_TRADES);
    let reverses = "--long 'bar == 1' --short 'bar == 2' --entry-limit";
    assert_eq!(trades(&bars, &format!("{reverses} 98")), ["long 2@98 3@96 signal"]);
    assert_eq!(
        trades(&bars, &format!("{reverses} 'close - side'")),
        ["long 2@99 3@96 signal", "short 3@96 3@95 open"]
    );
}

#[test]
fn a_channel_breakout_enters_at_the_high_and_leaves_at_the_low() {
    let mut rows = vec![[100.0, 101.0, 99.0, 100.0]; 20];
    rows.extend([[100.0, 103.0, 99.5, 102.0], [102.0, 102.0, 98.0, 100.0]]);
    let line = "--long true --entry-stop 'highest(high, 20)' --stop-price 'lowest(low, 10)'";
    assert_eq!(trades(&candles(&rows), line), ["long 20@101 21@99 stop-loss"]);
}

#[test]
fn a_misused_order_shows_its_place_and_what_to_write() {
    let line = "--long true --max-bars 1 --entry-stop 'close + 1'";
    for (bars, more, cause, cure) in [
        (stairs(3), "--entry-limit close", "--entry-limit is set too", "keep --entry-limit"),
        (
            closes(&[1.0, 2.0]),
            "",
            "needs the open, high and low",
            "use a file with all four prices",
        ),
        (stairs(3), "--fill close", "--fill is not next-open", "write `--fill next-open`"),
    ] {
        for wanted in [cause, cure, "close + 1\n  | ^^^^^^^^^"] {
            assert_fails(&bars, &format!("{line} {more}"), wanted);
        }
    }
}
