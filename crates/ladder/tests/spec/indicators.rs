//! Indicators against other implementations: TA-Lib's recorded output, and Pine's supertrend.

use ladder::{Bars, Column};
use ladder_cases::Prices;

use crate::support::*;

/// Made by `tests/talib/make.py`. The first five columns are the bars.
const TALIB: &str = include_str!("../talib/expected.tsv");

#[track_caller]
fn assert_same_series(got: &[Option<f64>], wanted: &[Option<f64>], rule: &str) {
    assert_eq!(got.len(), wanted.len());
    for (bar, (&got, &wanted)) in got.iter().zip(wanted).enumerate() {
        let same = got.zip(wanted).map_or(got == wanted, |(got, wanted)| near(got, wanted, 1e-9));
        assert!(same, "{rule} at bar {bar} is {got:?}, and not {wanted:?}");
    }
}

#[test]
fn indicators_match_talib_from_the_same_first_bar() {
    let table: Vec<Vec<&str>> = TALIB.lines().map(|line| line.split('\t').collect()).collect();
    let cells = |at: usize| table[1..].iter().map(move |row| row[at].parse::<f64>().ok());
    let columns = (0..5).map(|at| Column::new(table[0][at], cells(at).flatten().collect()));
    let bars = Bars::new(None, columns.collect()).unwrap();
    assert!(table[0].len() > 25);
    for (at, rule) in table[0].iter().enumerate().skip(5) {
        assert_same_series(&values(&bars, rule), &cells(at).collect::<Vec<_>>(), rule);
    }
}

#[test]
fn adx_does_not_depend_on_the_unit_of_price() {
    let bars = ladder_cases::bars(Prices::Wild, 3, 200);
    let tiny = crate::properties::rescaled(&bars, 2f64.powi(-60));
    assert_eq!(values(&tiny, "adx(14)"), values(&bars, "adx(14)"));
    assert!(values(&bars, "adx(14)")[199] > Some(1.0));
    assert_eq!(shown(&candles(&[[5.0; 4]; 5]), "adx(2)"), ". . . 0 0");
}

#[test]
fn the_indicators_that_talib_lacks_have_their_values() {
    let bars = closes(&[3.0, 1.0, 4.0, 4.0, 9.0, 2.0]);
    assert_eq!(shown(&bars, "median(close, 3)"), ". . 3 4 4 4");
    assert_eq!(shown(&bars, "median(close, 4)"), ". . . 3.5 4 4");
    assert_eq!(shown(&bars, "percent_rank(close, 4)"), ". . . . 100 25");
    assert_eq!(shown(&bars, "percent_rank(close, 2)"), ". . 100 100 100 0");
    assert_eq!(shown(&bars, "count(close > 3, 3)"), ". . 1 2 3 2");
    assert_eq!(shown(&bars, "r2(close, 3)"), ". . 0.107143 0.75 0.75 0.076923");
    assert_eq!(shown(&bars, "sign(close - 3)"), "0 -1 1 1 1 -1");
    assert_eq!(shown(&bars, "round(close / 2)"), "2 0 2 2 4 1");
    assert_eq!(shown(&bars, "pow(close - 3, -0.5) + pow(close - 3, 2)"), "0 4 2 2 36.408248 1");
    assert_eq!(shown(&closes(&[1.0]), "exp(close) + round(0.575 * 100)"), "60.718282");
    // The closes are at 1, −1/2 and 0 of their ranges.
    let rows = [[2.0, 3.0, 1.0, 3.0], [2.0, 5.0, 1.0, 2.0], [2.0; 4]];
    assert_eq!(
        shown(&with_column(&candles(&rows), "volume", &[10.0, 30.0, 20.0]), "cmf(2)"),
        ". -0.125 -0.3"
    );
}

#[test]
fn on_a_flat_window_each_bounded_oscillator_is_in_the_middle() {
    let bars = with_column(&candles(&[[100.1; 4]; 8]), "volume", &[5.0; 8]);
    for (middle, calls) in [
        (
            50.0,
            &[
                "mfi(3)",
                "plus_di(3)",
                "minus_di(3)",
                "aroon_up(3)",
                "aroon_down(3)",
                "percent_rank(close, 3)",
            ][..],
        ),
        (-50.0, &["willr(3)"]),
        (0.0, &["cci(3)", "cmf(3)", "correl(close, volume, 3)", "r2(close, 3)", "slope(close, 3)"]),
    ] {
        calls.iter().for_each(|call| assert_eq!(values(&bars, call)[7], Some(middle), "{call}"));
    }
}

#[test]
fn a_column_hides_a_built_in_series_but_not_from_the_functions() {
    let bars = with_column(&stairs(3), "true_range", &[1.0; 3]);
    assert_eq!([shown(&bars, "true_range"), shown(&bars, "atr(1)")], ["1 1 1", ". 10 10"]);
}

/// The line, and whether the trend is up. As in Pine, NaN is a missing value and compares false.
pub(crate) fn pine_supertrend(bars: &Bars, n: usize, factor: f64) -> Vec<(f64, bool)> {
    let [high, low, close] =
        ["high", "low", "close"].map(|name| bars.column(name).unwrap().values());
    let nz = |value: f64| if value.is_nan() { 0.0 } else { value };
    let (mut lines, mut range_sum) = (vec![(f64::NAN, false)], 0.0);
    let (mut atr, mut upper, mut lower) = (f64::NAN, f64::NAN, f64::NAN);
    for i in 1..bars.count() {
        let (last_atr, last_upper, last_lower) = (atr, nz(upper), nz(lower));
        let range = high[i].max(close[i - 1]) - low[i].min(close[i - 1]);
        range_sum += range;
        atr = if i == n { range_sum } else { atr * (n - 1) as f64 + range } / n as f64;
        let middle = (high[i] + low[i]) / 2.0;
        (upper, lower) = (middle + factor * atr, middle - factor * atr);
        lower = if lower > last_lower || close[i - 1] < last_lower { lower } else { last_lower };
        upper = if upper < last_upper || close[i - 1] > last_upper { upper } else { last_upper };
        let up = match lines[i - 1].0 {
            _ if last_atr.is_nan() => false,
            line if line == last_upper => close[i] > upper,
            _ => close[i] >= lower,
        };
        lines.push((if up { lower } else { upper }, up));
    }
    lines
}

#[test]
fn supertrend_matches_a_transcription_of_pines() {
    for kind in [Prices::Calm, Prices::Wild, Prices::Gaps] {
        let bars = ladder_cases::bars(kind, 5, 1_000);
        for (n, factor) in [(10, 3.0), (1, 1.0), (7, 0.25), (3, 30.0)] {
            let lines = pine_supertrend(&bars, n, factor);
            let wanted = lines.iter().enumerate().map(|(bar, line)| (bar >= n).then_some(line.0));
            let rule = format!("supertrend({n}, {factor})");
            assert_same_series(&values(&bars, &rule), &wanted.collect::<Vec<_>>(), &rule);
        }
    }
}
