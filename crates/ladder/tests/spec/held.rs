//! Rules that read the position, and stops at a price.

use ladder::Bars;

use crate::support::*;

const ONCE: &str = "--long 'bar == 0'";

/// A long enters at 100 on bar 1, is 3% up on bar 2, and falls from bar 4 on.
fn rise_and_fall() -> Bars {
    candles(&[
        [98.0, 99.0, 96.0, 99.0],
        [100.0, 101.0, 98.0, 101.0],
        [101.0, 104.0, 101.0, 103.0],
        [103.0, 110.0, 103.0, 105.0],
        [104.0, 104.0, 99.0, 99.0],
        [98.0, 98.0, 90.0, 95.0],
        [94.0, 94.0, 94.0, 94.0],
    ])
}

#[track_caller]
fn assert_exit(line: &str, wanted: &str) {
    assert_eq!(
        trades(&rise_and_fall(), &format!("{ONCE} {line}")),
        [format!("long 1@100 {wanted}")],
        "{line}"
    );
}

#[test]
fn each_name_has_its_value_at_each_close() {
    for (exit, wanted) in [
        ("entry_price == 100", "2@101"),
        ("bars_held == 0", "2@101"),
        ("bars_held == 2", "4@104"),
        ("gain == 3%", "3@103"),
        ("best_price == 104", "3@103"),
        ("best_price == 110 and close < 100", "5@98"),
        ("close < at_entry(low)", "6@94"),
        ("at_entry(close > open) and side == 1", "2@101"),
        ("gain > if(bars_held < 10, 4%, 1%) or close < at_entry(low)", "4@104"),
        ("gain > if(bars_held < 1, 4%, 1%) or close < at_entry(low)", "3@103"),
    ] {
        assert_exit(&format!("--exit-long '{exit}'"), &format!("{wanted} signal"));
    }
    assert_exit("--let 'r=gain / 1%' --exit-long 'r > 4'", "4@104 signal");
    let short = "--short 'bar == 3' --exit-short 'gain > 5% and best_price == 90 and side < 0'";
    assert_eq!(trades(&rise_and_fall(), short), ["short 4@104 6@94 signal"]);
}

#[test]
fn an_entry_at_a_close_has_lived_through_no_high_of_that_bar() {
    let line = "--long 'bar == 3' --fill close --exit-long 'best_price == 105 and bars_held == 1'";
    assert_eq!(trades(&rise_and_fall(), line), ["long 3@105 4@99 signal"]);
}

#[test]
fn an_exit_that_reads_the_position_blocks_no_entry_and_waits_for_its_bars() {
    let trades = |exit| trades(&stairs(6), &format!("--long true --exit-long '{exit}'"));
    assert_eq!(
        trades("true or gain > 0")[..2],
        ["long 1@110 2@120 signal", "long 3@130 4@140 signal"]
    );
    assert_eq!(trades("gain > 0 and close > close[2]")[0], "long 3@130 4@140 signal");
}

#[test]
fn each_stop_at_a_price_holds_through_the_next_bar() {
    assert_exit("--stop-price 'at_entry(low)'", "5@96 stop-loss");
    assert_exit(
        "--stop-price 'entry_price * if(best_price > 1.02 * entry_price, 1, 0.97)'",
        "4@100 stop-loss",
    );
    assert_exit(
        "--target-price 'entry_price + 2 * (entry_price - at_entry(low))'",
        "3@108 take-profit",
    );
    // At the fill the bars are those of the deciding close, and the gain is 0.
    assert_exit("--stop-price 'if(gain == 0 and bars_held == 0, close, 0)'", "1@99 stop-loss");
    assert_exit("--stop-price 'if(bars_held == 2, 102, -1)'", "4@102 stop-loss");
    assert_exit("--stop-price 'if(bars_held == 0, 97, 0)'", "6@94 open");
    assert_exit("--stop-price 'if(bars_held == 0, 97, 0)' --ratchet true", "5@97 stop-loss");
}

#[test]
fn a_chandelier_never_falls_under_ratchet_and_skips_entries_while_it_warms_up() {
    // The ATR is 2 until the bar of 112, which makes it 2 + 22 / 22 = 3, and the next makes it 3 + 1 / 22.
    let mut rows = vec![[100.0, 101.0, 99.0, 100.0]; 24];
    rows.extend([
        [100.0, 124.0, 100.0, 120.0],
        [120.0, 120.0, 116.0, 118.0],
        [118.0, 118.0, 110.0, 111.0],
    ]);
    let line = "--long 'bar <= 22' --stop-price 'best_price - 3 * atr(22)'";
    assert_eq!(trades(&candles(&rows), line), ["long 23@100 26@114.863636 stop-loss"]);
    assert_eq!(
        trades(&candles(&rows), &format!("{line} --ratchet true")),
        ["long 23@100 26@115 stop-loss"]
    );
}

#[test]
fn the_tightest_stop_and_the_nearest_target_apply() {
    assert_exit("--stop-price 96 --stop-loss 3%", "5@97 stop-loss");
    assert_exit("--stop-price 97.5 --stop-loss 3%", "5@97.5 stop-loss");
    assert_exit("--stop-price 96 --trail 10%", "4@99 trail");
    assert_exit("--stop-price 'if(bars_held > 1, 99, 0)' --trail 10%", "4@99 stop-loss");
    assert_exit("--target-price 108 --take-profit 7%", "3@107 take-profit");
}

#[test]
fn no_reverse_passes_over_the_other_entry_while_a_position_is_held() {
    let line = "--long 'bar == 0' --short 'bar >= 1' --max-bars 3 --no-reverse true";
    assert_eq!(trades(&stairs(7), line), ["long 1@110 4@140 time", "short 5@150 6@165 open"]);
    assert_fails(&stairs(7), "--long true --short false --no-reverse true", "never left");
}

#[test]
fn a_cooldown_blocks_entries_and_no_exit() {
    let cooled = |line: &str, bars| trades(&stairs(8), &format!("{line} --cooldown {bars}"));
    assert_eq!(cooled("--long true --max-bars 1", 1)[1], "long 3@130 4@140 time");
    assert_eq!(cooled("--long true --max-bars 1", 3)[1], "long 5@150 6@160 time");
    let flips = "--long 'bar == 0' --short 'bar == 2'";
    assert_eq!(cooled(flips, 0), ["long 1@110 3@130 signal", "short 3@130 7@175 open"]);
    assert_eq!(cooled(flips, 1), ["long 1@110 3@130 signal"]);
}

#[test]
fn the_position_has_no_past_and_a_caret_says_where_one_was_asked_for() {
    for (exit, caret) in [
        ("sma(gain, 3) > 0", "|     ^^^^\n"),
        ("close < best_price[1]", "|         ^^^^^^^^^^\n"),
        ("crosses_below(close, entry_price)", "|                      ^^^^^^^^^^^\n"),
        ("bars_since(gain > 0) > 2", "|            ^^^^\n"),
        ("at_entry(bars_held) > 2", "|          ^^^^^^^^^\n"),
        ("rsi(r, 2) > 50", "|     ^\n"),
    ] {
        for wanted in ["reads the position, and cannot stand inside", caret, "put it beside"] {
            assert_fails(&stairs(3), &format!("{ONCE} --let r=gain --exit-long '{exit}'"), wanted);
        }
    }
    assert_fails(&stairs(3), "--long 'gain > 0' --max-bars 1", "it may stand in --exit-long");
    assert_fails(&stairs(3), "--long true --max-bars 1 --ratchet true", "add --stop-price");
    assert_fails(
        &stairs(3),
        "--long true --stop-price 'exp(10 * entry_price)'",
        "overflows at bar 0",
    );
}

#[test]
fn a_column_that_hides_the_position_and_a_fraction_for_a_price_get_a_note() {
    let bars = with_column(&stairs(3), "gain", &[0.0, 7.0, 0.0]);
    let notes = |line| study(&bars, &flags(line)).notes().join("\n");
    assert_eq!(
        trades(&bars, "--long 'bar == 0' --exit-long 'gain == 7'"),
        ["long 1@110 2@120 signal"]
    );
    assert!(notes("--long true --exit-long 'gain == 7'").contains("`gain` is the file's column"));
    assert!(notes("--long true --stop-price 2%").contains("--stop-loss takes a fraction"));
    assert!(
        notes("--long true --max-bars 1 --entry-limit 'atr(1) / close'")
            .contains("read as a price")
    );
    assert_eq!(notes("--long true --stop-price 95 --target-price 'entry_price * 102%'"), "");
}
