//! Each function on a few bars, with values worked out from its definition.

use crate::support::*;

#[test]
fn window_functions_cover_the_last_n_bars() {
    let bars = closes(&[2.0, 8.0, 2.0, 14.0]);
    assert_eq!(shown(&bars, "sum(close, 3)"), ". . 12 24");
    assert_eq!(shown(&bars, "sma(close, 3)"), ". . 4 8");
    assert_eq!(shown(&bars, "wma(close, 3)"), ". . 4 9");
    assert_eq!(shown(&bars, "highest(close, 2)"), ". 8 8 14");
    assert_eq!(shown(&bars, "lowest(close, 1)"), "2 8 2 14");
    assert_eq!(shown(&bars, "std(close, 2)"), ". 3 3 6");
    assert_eq!(shown(&bars, "zscore(close, 2)"), ". 1 -1 1");
    assert_eq!(shown(&bars, "bb_upper(close, 2, 1.5)"), ". 9.5 9.5 17");
    assert_eq!(shown(&bars, "bb_lower(close, 2, 1.5)"), ". 0.5 0.5 -1");
}

#[test]
fn ema_and_rma_start_as_a_plain_mean() {
    let bars = closes(&[1.0, 2.0, 3.0, 4.0, 10.0, 6.0]);
    assert_eq!(shown(&bars, "ema(close, 3)"), ". . 2 3 6.5 6.25");
    assert_eq!(shown(&bars, "rma(close, 4)"), ". . . 2.5 4.375 4.78125");
}

#[test]
fn a_decaying_average_reaches_zero_without_passing_through_subnormals() {
    let bars = closes(&[1.0; 2_000]);
    for average in ["ema", "rma"] {
        let series = values(&bars, &format!("{average}(if(bar == 0, 1, 0), 3)"));
        assert!(series.iter().flatten().all(|value| !value.is_subnormal()));
        assert_eq!(series[1_999], Some(0.0));
    }
}

#[test]
fn a_windows_sum_ignores_the_tie_rule() {
    let bars = with_column(&closes(&[1.0; 3]), "x", &[0.1, 0.2, -0.3]);
    assert_eq!(values(&bars, "sum(x, 3)")[2], Some(0.1 + 0.2 - 0.3));
}

#[test]
fn hma_rounds_its_windows_and_flooring_them_gives_another_value() {
    let bars = closes(&[10.0, 12.0, 11.0, 15.0, 14.0, 18.0, 17.0, 21.0, 19.0, 25.0]);
    let hull = shown(&bars, "hma(close, 7)");
    assert_eq!(values(&bars, "hma(close, 7)").iter().position(Option::is_some), Some(8));
    assert!(hull.ends_with(" 21.755952"), "{hull}");
    let floored = "wma(2 * wma(close, floor(7/2)) - wma(close, 7), floor(sqrt(7)))";
    assert!(shown(&bars, floored).ends_with(" 23.416667"));
}

#[test]
fn hma3_trails_a_straight_line_by_the_lags_of_its_terms() {
    // A wma of n trails a line by (n − 1)/3. For 12 that is (3·1 − 2 − 5 + 5)/3 of a bar.
    let series = values(&closes(&[1.0; 12]), "hma3(3 * bar, 12)");
    assert_eq!(series[9], None);
    assert_near(series[10], 29.0);
    assert_eq!(shown(&closes(&[4.0, 9.0]), "hma(close, 1) + hma3(close, 1)"), "8 18");
}

#[test]
fn std_is_exactly_zero_where_the_window_ties() {
    let bars = closes(&[0.3, 0.1 + 0.2, 0.3]);
    assert_eq!(values(&bars, "std(close, 3)")[2], Some(0.0));
    assert_eq!(values(&bars, "zscore(close, 3)")[2], Some(0.0));
}

#[test]
fn pct_change_is_a_fraction_and_roc_is_in_percent() {
    let bars = closes(&[50.0, 80.0, 60.0, 40.0]);
    assert_eq!(shown(&bars, "change(close, 2)"), ". . 10 -40");
    assert_eq!(shown(&bars, "pct_change(close, 2)"), ". . 0.2 -0.5");
    assert_eq!(shown(&bars, "roc(close, 2)"), ". . 20 -50");
}

#[test]
fn rsi_is_fifty_where_nothing_has_moved_for_long() {
    assert_eq!(shown(&closes(&[10.0, 13.0, 12.0, 10.0]), "rsi(close, 2)"), ". . 75 37.5");
    assert_eq!(shown(&closes(&[5.0; 4]), "rsi(close, 2)"), ". . 50 50");
    // One gain of 1 halves at each bar, and is below 1e-12 of 2 after 39 of them.
    let fading = values(&closes(&[&[1.0][..], &[2.0; 50]].concat()), "rsi(close, 2)");
    assert_eq!((fading[39], fading[40]), (Some(100.0), Some(50.0)));
}

#[test]
fn the_true_range_spans_a_gap_and_starts_at_the_second_bar() {
    let bars = candles(&[[9.0, 12.0, 8.0, 10.0], [15.0, 16.0, 14.0, 15.0], [6.0, 7.0, 5.0, 6.0]]);
    assert_eq!(shown(&bars, "atr(1)"), ". 6 10");
    assert_eq!(shown(&bars, "atr(2)"), ". . 8");
    assert_eq!(shown(&bars, "stoch(2)"), ". 87.5 9.090909");
}

#[test]
fn macd_is_a_difference_of_plain_emas() {
    let bars = closes(&[1.0, 2.0, 3.0, 4.0, 10.0, 6.0]);
    assert_eq!(shown(&bars, "macd(close, 1, 3)"), ". . 1 1 3.5 -0.25");
    assert_eq!(shown(&bars, "macd_signal(close, 1, 3, 3)"), ". . . . 1.833333 0.791667");
}

#[test]
fn vwma_weighs_by_volume() {
    let bars = csv("close,volume\n10,1\n20,3\n30,0\n40,0\n");
    assert_eq!(shown(&bars, "vwma(close, 2)"), ". 17.5 20 0");
}

#[test]
fn a_cross_looks_past_ties_and_a_crossover_does_not() {
    let bars = closes(&[1.0, 2.0, 3.0, 2.0, 3.0, 1.0, 2.0, 1.0, 3.0]);
    assert_eq!(holds(&bars, "crosses_above(close, 2)"), ".01000001");
    assert_eq!(holds(&bars, "crosses_below(close, 2)"), ".00001000");
    assert_eq!(holds(&bars, "crossover(close, 2)"), ".01010001");
    assert_eq!(holds(&bars, "crossunder(close, 2)"), ".00001010");
    assert_eq!(holds(&closes(&[2.0, 2.0, 3.0]), "crosses_above(close, 2)"), ".00");
}

#[test]
fn the_since_functions_start_where_their_condition_first_holds() {
    let bars = closes(&[1.0, 7.0, 2.0, 3.0, 9.0, 4.0]);
    assert_eq!(shown(&bars, "value_when(close > 5, close)"), ". 7 7 7 9 9");
    assert_eq!(shown(&bars, "bars_since(close > 5)"), ". 0 1 2 0 1");
    assert_eq!(shown(&bars, "sum_since(close > 5, close)"), ". 7 9 12 9 13");
    assert_eq!(shown(&bars, "value_when(close > 5, close[2])"), ". . . . 2 2");
    assert_eq!(shown(&bars, "bars_since(false)"), ". . . . . .");
}
