//! What a faulty rule says, and the limits on a rule.

use ladder::{Key, Settings};

use crate::support::*;

fn entering(rule: &str) -> Settings {
    flags(HOLD).with(Key::Long, rule)
}

/// The characters of `rule` that have a caret under them, and the whole error.
fn underlined(rule: &str) -> (String, String) {
    let error = error_of(&stairs(3), &entering(rule));
    let lines: Vec<&str> = error.lines().collect();
    let at = lines.iter().position(|line| line.contains(" ^")).expect(&error);
    let marked = lines[at - 1].chars().zip(lines[at].chars()).filter(|&(_, mark)| mark == '^');
    (marked.map(|(c, _)| c).collect(), error)
}

#[test]
fn a_fault_has_its_cause_a_caret_and_a_hint() {
    for (rule, place, wanted) in [
        ("smaa(close, 5) > 1", "smaa", "did you mean `sma`?"),
        ("1 < clsoe", "clsoe", "did you mean `close`?"),
        ("SMA(close, 5) > 1", "SMA", "write `sma(x, n)`"),
        ("close > threshold", "threshold", "--param threshold="),
        ("rsi > 5", "rsi", "`rsi(x, n)`"),
        ("1 < sma(close)", "sma(close)", "takes 2 arguments, not 1"),
        ("_true_range() > 1", "_true_range", "unknown function"),
        ("1 < close < 3", "<", "cannot be chained"),
        ("true && true", "&", "did you mean `and`?"),
        ("true AND true", "AND", "did you mean `and`?"),
        ("close = 3", "=", "did you mean `==`"),
        ("2close > 3", "2close", "a product needs `*`"),
        ("(close > 1", "", "expected `)`"),
        ("close > 1)", ")", "expected an operator"),
        ("true and close + 1", "close + 1", "where a condition is needed"),
        ("(close > 1) * 2 > 0", "(close > 1)", "`if(condition, 1, 0)`"),
        ("close[-1] > 0", "-1", "cannot see the future"),
        ("sma(close, 0.5) > 0", "0.5", "at least 1"),
        ("sma(close, bar) > 0", "bar", "only parameters and numbers"),
        ("close[bar] > 0", "bar", "only parameters and numbers"),
        ("1 < vwma(close, 2)", "vwma(close, 2)", "needs the column `volume`"),
        ("1 < close * 1e308", "close * 1e308", "overflows at bar 0"),
        ("1 < 1e308 * 10", "1e308 * 10", "overflows"),
        ("side > 0", "side > 0", "only in an exit, a stop"),
    ] {
        let (marked, error) = underlined(rule);
        assert!(marked == place && error.contains(wanted) && error.contains("--long"), "{error}");
    }
}

#[test]
fn a_fault_at_one_point_names_that_point() {
    let line = format!("{HOLD} --long 'sma(close, abs(n - 777)) > 0' --param n=1..1000");
    assert_fails(&stairs(3), &line, "(with n=777)");
}

#[test]
fn a_side_that_can_never_be_left_says_what_to_add() {
    assert_fails(&stairs(3), "--long true --exit-short true", "`--exit-long false` holds");
    assert_fails(&stairs(3), "--short true --close-at-end false", "add --exit-short");
    assert_fails(&stairs(3), "--exit-long true", "never enters");
}

#[test]
fn faults_in_the_other_settings_are_named() {
    for (line, wanted) in [
        ("--param n=1", "no rule uses the parameter `n`"),
        ("--param n=1 --let unused=n", "no rule uses the parameter `n`"),
        ("--param volume=1", "would hide the bar column"),
        ("--let close=1", "would hide the bar column"),
        ("--param n=1 --let n=2", "defined twice"),
        ("--let 2x=1", "is not a name"),
        ("--let a=b --let b=1", "unknown name `b`"),
        ("--fee close", "below 100%, and this is not at bar 0"),
        ("--max-bars bar", "only parameters and numbers"),
        ("--where 'close > 1'", "only parameters and numbers"),
        ("--fill next_open", "did you mean `next-open`?"),
        ("--rank sharp", "did you mean `sharpe`?"),
        ("--metrics trades,cgar", "did you mean `cagr`?"),
        ("--top 0", "1 or more"),
        ("--bars-per-year 0", "above 0"),
    ] {
        assert_fails(&stairs(3), &format!("{HOLD} {line}"), wanted);
    }
    assert_fails(&closes(&[1.0]), &format!("{HOLD} --fill next-open"), "no `open` column");
}

#[test]
fn a_hole_in_a_column_is_an_error_only_if_a_rule_reads_it() {
    let bars = with_column(&stairs(3), "x", &[1.0, f64::NAN, 1.0]);
    assert_eq!(trades(&bars, HOLD).len(), 1);
    assert_fails(&bars, &format!("{HOLD} --size x"), "`x` has no value at bar 1");
}

#[test]
fn a_rule_may_nest_a_hundred_deep_and_no_more() {
    let bars = stairs(3);
    let shapes = [("(", ")"), ("abs(", ")"), ("-", ""), ("rsi(", ", 1)"), ("if(true, 1, ", ")")];
    for (before, after) in shapes {
        let nested =
            |depth| entering(&format!("{}1{} > 0", before.repeat(depth), after.repeat(depth)));
        rows(&study(&bars, &nested(100))).unwrap();
        assert!(error_of(&bars, &nested(101)).contains("limit of 100"));
    }
    for opening in ["(", "-", "not ", "abs(", "close["] {
        assert!(error_of(&bars, &entering(&opening.repeat(10_000))).contains("limit of 100"));
    }
}

#[test]
fn a_rule_may_be_64_kb_and_no_more() {
    let full = format!("{}  > 1638299", ["bar"; 16_381].join("+"));
    let rule = " ".repeat(65_536 - full.len()) + &full;
    let line = format!("{HOLD} --long '{rule}'");
    assert_eq!(trades(&stairs(102), &line), ["long 101@1115 101@1115 open"]);
    assert!(error_of(&stairs(3), &entering(&format!("{rule} "))).contains("limit of 64 KB"));
}

#[test]
fn an_error_about_a_huge_text_is_a_few_short_lines() {
    let (word, sum) = ("x".repeat(60_000), "close + ".repeat(4_000));
    let tall = sum.replace(' ', "\n");
    let rules = [
        word.clone(),
        format!("1{word}"),
        format!("{word}(1)"),
        format!("{sum}1"),
        format!("{tall}1"),
        format!("{sum}oops + {sum}1 > 0"),
        format!("{tall}oops + {tall}1 > 0"),
        format!("{sum}{sum}"),
        "界".repeat(20_000),
    ];
    let others = [
        flags(HOLD).with_param(&word, 1),
        flags(HOLD).with_param("n", &tall),
        flags(HOLD).with_let(&tall, "oops"),
        flags(HOLD).with(Key::Rank, &tall),
        flags(HOLD).with(Key::Tz, &word),
    ];
    for settings in rules.iter().map(|rule| entering(rule)).chain(others) {
        let error = error_of(&stairs(3), &settings);
        let widest = error.lines().map(|line| line.chars().count()).max().unwrap();
        assert!(error.lines().count() <= 14 && widest <= 220, "{widest} wide: {error:.2000}");
    }
}
