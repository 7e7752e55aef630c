//! Parameters, `where`, `sample` and `shard`.

use std::collections::BTreeSet;

use crate::support::*;

/// Each point of a grid whose parameters all appear in `sum`.
fn points(sum: &str, line: &str) -> Vec<Vec<f64>> {
    let (bars, settings) = (stairs(1), flags(&format!("{HOLD} --size '{sum}' {line}")));
    rows(&study(&bars, &settings)).unwrap().into_iter().map(|row| row.params).collect()
}

fn values_of(text: &str) -> Vec<f64> {
    points("n", &format!("--param 'n={text}'")).concat()
}

#[test]
fn a_list_keeps_its_order_and_may_hold_ranges() {
    assert_eq!(values_of("20"), [20.0]);
    assert_eq!(values_of("20, 5,10"), [20.0, 5.0, 10.0]);
    assert_eq!(values_of("0,-3..-2,10..35:10,5bp"), [0.0, -3.0, -2.0, 10.0, 20.0, 30.0, 0.0005]);
}

#[test]
fn a_range_includes_both_ends() {
    assert_eq!(values_of("6..200"), (6..=200).map(f64::from).collect::<Vec<_>>());
}

#[test]
fn steps_are_decimal() {
    let wanted = [0.01, 0.015, 0.02, 0.025, 0.03, 0.035, 0.04, 0.045, 0.05];
    assert_eq!(values_of("1%..5%:0.5%"), wanted);
    assert_eq!(values_of("0.1..0.7:0.2"), [0.1, 0.3, 0.5, 0.7]);
}

#[test]
fn a_spread_between_whole_numbers_rounds_half_to_even() {
    let even = (0..80).map(|k| (6.0 + 194.0 * f64::from(k) / 79.0).round_ties_even());
    assert_eq!(values_of("6..200/80"), even.collect::<Vec<_>>());
    assert_eq!(values_of("0..10/5"), [0.0, 2.0, 5.0, 8.0, 10.0]);
    assert_eq!(values_of("-10..0/5"), [-10.0, -8.0, -5.0, -2.0, 0.0]);
}

#[test]
fn a_spread_between_fractions_is_not_rounded() {
    let twentieths: Vec<f64> = (0..=20).map(|k| f64::from(k) / 20.0).collect();
    assert_eq!(values_of("0.0..1.0/21"), twentieths);
    assert_eq!(values_of("-1.0..0/4"), [-1.0, -2.0 / 3.0, -1.0 / 3.0, 0.0]);
}

#[test]
fn faults_in_values_say_what_to_write() {
    for (text, wanted) in [
        ("0..1/21", "`0.0..1.0/21`"),
        ("0.5..2.5", "needs a step"),
        ("1%..5%", "needs a step"),
        ("9..3", "did you mean `3..9`?"),
        ("1..5:0", "above 0"),
        ("1..5/1", "2 or more"),
        ("5,,6", "is not a number"),
        ("nan", "is not a number"),
        ("1e999", "is not a number"),
    ] {
        assert_fails(&stairs(1), &format!("{HOLD} --size n --param n={text}"), wanted);
    }
}

#[test]
fn the_last_parameter_changes_fastest() {
    let wanted = [[1.0, 7.0], [1.0, 8.0], [2.0, 7.0], [2.0, 8.0]];
    assert_eq!(points("a + b", "--param b=1,2 --param a=7,8"), wanted);
}

#[test]
fn where_keeps_points_and_their_indices() {
    let bars = stairs(1);
    let kept = |condition| -> Vec<u64> {
        let line = format!("{HOLD} --size a+b --param a=1..3 --param b=1..3 --where '{condition}'");
        rows(&study(&bars, &flags(&line))).unwrap().iter().map(|row| row.index).collect()
    };
    assert_eq!(kept("a < b"), [1, 2, 5]);
    assert_eq!(kept("a != 2"), [0, 1, 2, 6, 7, 8]);
    assert_eq!(kept("b == 3 and sqrt(a) > 1"), [5, 8]);
}

#[test]
fn a_point_that_where_drops_is_not_checked() {
    assert_eq!(points("sma(close, n)", "--param n=0..2 --where 'n > 0'"), [[1.0], [2.0]]);
}

#[test]
fn an_empty_grid_is_an_error_and_an_empty_shard_is_not() {
    assert_fails(&stairs(1), &format!("{HOLD} --param n=1..9 --where 'n > 9'"), "grid is empty");
    assert!(points("n", "--param n=1..9 --where 'n > 8' --shard 1/2").is_empty());
}

#[test]
fn a_sample_is_the_same_on_every_machine() {
    let drawn = |seed| points("n", &format!("--param n=0..999999 --sample 5 {seed}")).concat();
    assert_eq!(drawn("--seed 7"), [73_963.0, 322_223.0, 516_268.0, 769_172.0, 884_908.0]);
    assert_eq!(drawn(""), [230_831.0, 383_650.0, 605_352.0, 941_754.0, 977_137.0]);
}

#[test]
fn a_sample_has_distinct_points_that_meet_where() {
    let drawn = points("n", "--param n=1..1000 --where 'n > 900' --sample 99").concat();
    let distinct: BTreeSet<u64> = drawn.iter().map(|&n| n as u64).collect();
    assert_eq!((drawn.len(), distinct.len()), (99, 99));
    assert!(drawn.is_sorted() && drawn[0] > 900.0);
    assert_eq!(points("n", "--param n=1..3 --sample 1000000000").concat(), [1.0, 2.0, 3.0]);
}

#[test]
fn shards_are_contiguous_and_count_from_one() {
    let shard = |part| points("n", &format!("--param n=1..7 --shard {part}/3")).concat();
    assert_eq!([1, 2, 3].map(shard), [&[1.0, 2.0][..], &[3.0, 4.0], &[5.0, 6.0, 7.0]]);
    for text in ["0/3", "4/3", "1", "1/0"] {
        assert_fails(&stairs(1), &format!("{HOLD} --shard {text}"), "I from 1 to N");
    }
}

#[test]
fn grids_past_a_limit_are_refused_by_name() {
    let bars = stairs(1);
    let line = |count: usize, values: &str| {
        let params: String = (0..count).map(|at| format!(" --param p{at}={values}")).collect();
        let sum: String = (0..count).map(|at| format!("p{at} + ")).collect();
        format!("{HOLD} --size '{sum}0'{params}")
    };
    study(&bars, &flags(&line(32, "1")));
    assert_fails(&bars, &line(33, "1"), "limit of 32");
    study(&bars, &flags(&line(2, "1..1000000")));
    assert_fails(&bars, &line(2, "0..1000000"), "limit of 10^12");
    assert_fails(&bars, &line(1, "0..1000000000000"), "limit of 10^12");
    assert_fails(&bars, &line(32, "1..1000000"), "limit of 10^12");
    assert_fails(&bars, &(line(2, "1..1000000") + " --sample 50000001"), "limit of 50000000");
}
