//! Operators, names, ties and warm-up.

use crate::support::*;

fn value(number: &str) -> f64 {
    values(&closes(&[1.0]), number)[0].unwrap()
}

fn is_true(condition: &str) -> bool {
    holds(&closes(&[1.0]), condition) == "1"
}

#[test]
fn operators_bind_in_the_stated_order_and_from_the_left() {
    assert_eq!(["2 + 3 * 4", "(2 + 3) * 4", "10 - 3 - 2"].map(value), [14.0, 20.0, 5.0]);
    assert_eq!(["24 / 4 / 2", "-2 + 5", "2 * -3", "--2"].map(value), [3.0, 3.0, -6.0, 2.0]);
    assert!(is_true("true or true and false"));
    assert!(!is_true("not false and false"));
    assert!(is_true("not 1 + 1 > 3"));
    assert_eq!(shown(&closes(&[1.0, 2.0, 4.0]), "close + -close[1] * 3"), ". -1 -2");
}

#[test]
fn each_comparison_has_its_truth_table() {
    let bars = closes(&[1.0, 2.0, 3.0]);
    let tables =
        ["<", "<=", ">", ">=", "==", "!="].map(|op| holds(&bars, &format!("close {op} 2")));
    assert_eq!(tables, ["100", "110", "001", "011", "010", "101"]);
}

#[test]
fn a_unit_gives_the_number_that_a_user_would_type() {
    let typed = ["2%", "0.07%", "5bp", "1e-3", ".5", "1.1%"];
    assert_eq!(typed.map(value), [0.02, 0.0007, 0.0005, 0.001, 0.5, 0.011]);
}

#[test]
fn a_lag_shifts_numbers_and_conditions() {
    let bars = closes(&[1.0, 2.0, 3.0, 4.0]);
    assert_eq!(shown(&bars, "close[0]"), "1 2 3 4");
    assert_eq!(shown(&bars, "close[1][1]"), ". . 1 2");
    assert_eq!(holds(&bars, "(close == 2)[1]"), ".010");
}

#[test]
fn windows_and_lags_round_half_to_even() {
    let bars = closes(&[1.0; 5]);
    assert_eq!(shown(&bars, "sum(close, 2.5)"), ". 2 2 2 2");
    assert_eq!(shown(&bars, "sum(close, 3.5)"), ". . . 4 4");
    assert_eq!(shown(&bars, "close[0.5]"), "1 1 1 1 1");
    assert_eq!(shown(&bars, "close[1.5]"), ". . 1 1 1");
}

#[test]
fn values_within_a_trillionth_are_equal() {
    assert!(is_true("1000 == 1000.0000000009 and not 1000 < 1000.0000000009"));
    assert!(is_true("1000 != 1000.0000000011 and 1000 < 1000.0000000011"));
    assert!(is_true("1e-300 > 0"));
}

#[test]
fn equal_values_differ_by_exactly_zero() {
    assert_eq!(["0.1 + 0.2 - 0.3", "0.1 + 0.2 + -0.3"].map(value), [0.0; 2]);
    assert_eq!(values(&closes(&[0.1]), "3 * close - 0.3"), [Some(0.0)]);
}

#[test]
fn averages_that_only_touch_do_not_cross() {
    let bars = closes(&[1.1, 1.3, 1.2, 1.4, 1.1]);
    assert_eq!(holds(&bars, "sma(close, 2) == sma(close, 3)"), "..010");
    assert_eq!(holds(&bars, "crosses_above(sma(close, 2), sma(close, 3))"), "...00");
    assert_eq!(holds(&bars, "crosses_below(sma(close, 2), sma(close, 3))"), "...00");
}

#[test]
fn a_flat_market_gives_no_trades() {
    let bars = closes(&[100.1; 300]);
    for average in ["sma", "wma", "ema", "rma", "hma", "hma3"] {
        let gap = format!("--let 'gap={average}(close, 7) - {average}(close, 31)'");
        assert_eq!(trades(&bars, &format!("{gap} --long 'gap > 0' --short 'gap < 0'")), NO_TRADES);
    }
}

#[test]
fn outside_its_domain_a_function_is_zero() {
    assert_eq!(["1 / 0", "0 / 0", "sqrt(-4)", "log(0)", "log(-1)"].map(value), [0.0; 5]);
    assert_eq!(shown(&closes(&[2.0, 2.0, 4.0]), "1 / change(close, 1)"), ". 0 0.5");
}

#[test]
fn bar_by_bar_functions_have_their_usual_values() {
    let typed = ["abs(-3)", "sqrt(9)", "floor(-1.5)", "min(2, 3)", "max(2, 3)", "if(false, 1, 2)"];
    assert_eq!(typed.map(value), [3.0, 3.0, -2.0, 2.0, 3.0, 2.0]);
    assert_near(Some(value("log(10)")), std::f64::consts::LN_10);
}

#[test]
fn floor_respects_ties() {
    assert_eq!(["floor(1.15 * 100)", "floor(114.999)"].map(value), [115.0, 114.0]);
}

#[test]
fn an_expression_starts_when_all_its_operands_have() {
    let bars = closes(&[1.0; 5]);
    assert_eq!(holds(&bars, "true or close[2] > 0"), "..111");
    assert_eq!(holds(&bars, "not close[2] < 0"), "..111");
    assert_eq!(shown(&bars, "if(true, 7, close[3])"), ". . . 7 7");
    assert_eq!(shown(&bars, "sma(sma(close, 2)[1], 3)"), ". . . . 1");
}

#[test]
fn a_condition_is_false_before_it_starts_even_under_not() {
    let line = "--long 'not close[2] < 0' --exit-long false --fill close";
    assert_eq!(trades(&stairs(4), line), ["long 2@125 3@135 open"]);
}

#[test]
fn an_entry_waits_for_its_own_exit_condition_only() {
    let line = "--long true --fill close --exit-long";
    assert_eq!(trades(&stairs(4), &format!("{line} 'close[2] < 0'")), ["long 2@125 3@135 open"]);
    let other = format!("{line} false --short false --exit-short 'close[2] < 0'");
    assert_eq!(trades(&stairs(4), &other), ["long 0@105 3@135 open"]);
}

#[test]
fn a_users_column_starts_at_its_first_value() {
    let bars = csv("close,My Signal\n1,\n1,\n1,-3\n1,5\n");
    assert_eq!(shown(&bars, "my_signal"), ". . -3 5");
    assert_eq!(shown(&bars, "ema(my_signal, 2)"), ". . . 1");
}

#[test]
fn a_window_longer_than_the_file_gives_no_trades() {
    for rule in
        ["sma(close, 5)", "ema(close, 1e18)", "close[1e300]", "adx(1e19)", "hma(close, 1e9)"]
    {
        let line = format!("--long '{rule} >= 0' --exit-long false --fill close");
        assert_eq!(trades(&stairs(4), &line), NO_TRADES, "{rule}");
    }
}

#[test]
fn a_let_can_use_parameters_and_earlier_lets() {
    let line = "--param n=3 --let 'a=close * n' --let 'b=a + 1' --let 'big=b > 5'";
    assert_eq!(values_with(&closes(&[1.0, 2.0]), "if(big, b, 0)", line), [Some(0.0), Some(7.0)]);
}

#[test]
fn a_parameter_or_let_hides_a_column_which_hides_a_built_in_name() {
    let bars = csv("time,close,hour\n2024-01-01T09:00:00Z,1,77\n");
    assert_eq!(values(&bars, "hour"), [Some(77.0)]);
    assert_eq!(values_with(&bars, "hour", "--param hour=5"), [Some(5.0)]);
    assert_eq!(values_with(&bars, "hour", "--let hour=6"), [Some(6.0)]);
}

#[test]
fn a_name_before_a_bracket_is_always_the_function() {
    let bars = closes(&[1.0, 3.0]);
    assert_eq!(values_with(&bars, "sma(close, sma)", "--param sma=2"), [None, Some(2.0)]);
}

#[test]
fn a_users_names_do_not_reach_inside_a_function() {
    let bars = with_column(&closes(&[1.0, 3.0]), "x", &[50.0, 90.0]);
    assert_eq!(values_with(&bars, "change(close, 1) * n", "--param n=9"), [None, Some(18.0)]);
}
