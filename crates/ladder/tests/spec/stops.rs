//! Stop-losses, targets and trailing stops. Each position is entered at 100.

use ladder::Metric;

use crate::support::*;

const BRACKET: &str = "--stop-loss 5% --take-profit 10%";
const FLAT: [f64; 4] = [100.0; 4];

/// How a long from 100 ends over `later` bars, and the count of ambiguous exits. A short over the
/// same bars, mirrored about 100, must end alike, unless a trail makes that no mirror.
#[track_caller]
fn exit(stops: &str, later: &[[f64; 4]]) -> (String, f64) {
    let run = |side: &str, later: &[[f64; 4]]| {
        let line = format!("--{side} 'bar == 0' --fill close {stops}");
        replay(&candles(&[&[FLAT], later].concat()), &line)
    };
    let long = run("long", later);
    let (trade, ambiguous) = (long.trades[0], long.metrics.get(Metric::Ambiguous));
    if !stops.contains("trail") {
        let mirror = |&[o, h, l, c]: &[f64; 4]| [o, l, h, c].map(|price| 200.0 - price);
        let short = run("short", &later.iter().map(mirror).collect::<Vec<_>>());
        assert_near(Some(200.0 - short.trades[0].exit_price), trade.exit_price);
        assert_eq!(short.trades[0].reason, trade.reason);
        assert_eq!(short.metrics.get(Metric::Ambiguous), ambiguous);
    }
    (format!("{:.2} {}", trade.exit_price, trade.reason.name()), ambiguous.unwrap())
}

#[test]
fn an_open_beyond_the_target_takes_profit_before_the_stop_is_touched() {
    assert_eq!(exit(BRACKET, &[[115.0, 116.0, 94.0, 100.0]]), ("115.00 take-profit".into(), 0.0));
}

#[test]
fn a_bar_that_touches_both_stops_out_and_is_ambiguous() {
    assert_eq!(exit(BRACKET, &[[100.0, 111.0, 94.0, 100.0]]), ("95.00 stop-loss".into(), 1.0));
}

#[test]
fn a_gap_through_the_stop_fills_at_the_open() {
    assert_eq!(exit("--stop-loss 5%", &[[90.0, 99.0, 89.0, 98.0]]).0, "90.00 stop-loss");
    assert_eq!(exit(BRACKET, &[[90.0, 111.0, 89.0, 98.0]]), ("90.00 stop-loss".into(), 0.0));
}

#[test]
fn touching_a_level_exactly_fills_it() {
    assert_eq!(exit(BRACKET, &[[100.0, 110.0, 99.0, 99.0]]).0, "110.00 take-profit");
    assert_eq!(exit("--stop-loss 7%", &[[100.0, 101.0, 93.0, 99.0]]).0, "93.00 stop-loss");
    assert_eq!(exit(BRACKET, &[[100.0, 109.99, 95.01, 99.0]]).0, "99.00 open");
}

#[test]
fn a_trail_follows_the_highs_of_earlier_bars_only() {
    let later = [[100.0, 110.0, 100.0, 108.0], [108.0, 120.0, 104.0, 119.0]];
    assert_eq!(exit("--trail 5%", &later).0, "104.50 trail");
}

#[test]
fn a_shorts_trail_follows_the_lows() {
    let bars = candles(&[FLAT, [100.0, 100.0, 90.0, 92.0], [92.0, 96.0, 80.0, 81.0]]);
    let line = "--short 'bar == 0' --fill close --trail 5%";
    assert_eq!(trades(&bars, line), ["short 0@100 2@94.5 trail"]);
}

#[test]
fn the_higher_level_is_the_stop_and_the_stop_loss_wins_a_tie() {
    let fall = [[100.0, 100.0, 80.0, 80.0]];
    assert_eq!(exit("--stop-loss 5% --trail 8%", &fall).0, "95.00 stop-loss");
    assert_eq!(exit("--stop-loss 8% --trail 5%", &fall).0, "95.00 trail");
    assert_eq!(exit("--stop-loss 5% --trail 5%", &fall).0, "95.00 stop-loss");
}

#[test]
fn the_entry_bar_counts_only_where_the_entry_was_at_its_open() {
    let bars = candles(&[FLAT, [100.0, 120.0, 96.0, 100.0], [115.0, 115.0, 99.0, 99.0]]);
    let ended = |line| trades(&bars, &format!("--long 'bar == 0' {line}"));
    assert_eq!(ended("--stop-loss 3%"), ["long 1@100 1@97 stop-loss"]);
    assert_eq!(ended("--trail 5%"), ["long 1@100 2@114 trail"]);
    assert_eq!(ended("--trail 3% --fill next-close"), ["long 1@100 2@99 open"]);
}

#[test]
fn levels_are_measured_before_slippage() {
    let bars = candles(&[FLAT, [100.0, 100.0, 80.0, 80.0]]);
    let line = "--long 'bar == 0' --stop-loss 10% --slippage 1%";
    assert_eq!(trades(&bars, line), ["long 1@101 1@89.1 stop-loss"]);
}

#[test]
fn a_stop_is_read_at_the_decision_and_then_fixed() {
    let bars = candles(&[FLAT, [100.0, 100.0, 97.0, 100.0], [100.0, 100.0, 80.0, 80.0]]);
    let line = "--long 'bar == 0' --stop-loss 'if(bar == 0, 5%, 1%)'";
    assert_eq!(trades(&bars, line), ["long 1@100 2@95 stop-loss"]);
}

#[test]
fn side_gives_each_side_its_own_stop() {
    let bars = candles(&[FLAT, [100.0, 120.0, 80.0, 100.0]]);
    let ended = |side| trades(&bars, &format!("--{side} 'bar == 0' --stop-loss '4% + side * 1%'"));
    assert_eq!(ended("long"), ["long 1@100 1@95 stop-loss"]);
    assert_eq!(ended("short"), ["short 1@100 1@103 stop-loss"]);
}

#[test]
fn a_fixed_stop_of_zero_is_no_stop() {
    let wide = [[100.0, 150.0, 50.0, 99.0]];
    assert_eq!(exit("--stop-loss s --param s=0 --take-profit 0 --trail 0", &wide).0, "99.00 open");
}

#[test]
fn an_entry_is_skipped_while_a_series_stop_or_size_is_missing_or_not_positive() {
    for flag in ["stop-loss", "take-profit", "trail", "size"] {
        let line =
            format!("--long true --exit-long false --fill close --{flag} '(bar[1] - 1) / 10'");
        assert_eq!(trades(&candles(&[FLAT; 5]), &line), ["long 3@100 4@100 open"], "{flag}");
    }
}

#[test]
fn a_condition_that_still_holds_enters_again_after_a_stop() {
    let bars = candles(&[FLAT, FLAT, [100.0, 100.0, 90.0, 98.0], [97.0, 97.0, 96.0, 96.0]]);
    let second = |line| trades(&bars, &format!("--stop-loss 5% {line}"))[1..].to_vec();
    assert_eq!(second("--long true --fill close"), ["long 2@98 3@96 open"]);
    assert_eq!(second("--long true"), ["long 3@97 3@96 open"]);
    assert_eq!(second("--long 'crosses_above(bar, 0.5)' --fill close"), NO_TRADES);
    // The decision at bar 1 kept the position, so it left no order for the close of bar 2.
    assert_eq!(second("--long true --fill next-close"), ["long 3@96 3@96 open"]);
}

#[test]
fn without_highs_and_lows_stops_see_closes_and_fill_there() {
    let bars = csv("open,close\n100,100\n100,96\n80,97\n97,92\n");
    assert_eq!(trades(&bars, "--long 'bar == 0' --stop-loss 5%"), ["long 1@100 3@92 stop-loss"]);
}
