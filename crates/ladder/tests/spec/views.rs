//! The calendar, coarser bars and other symbols.

use ladder::{Bars, Key, Settings, Study};

use crate::support::*;

/// Closes of 1, 2, 3 and so on, at these times.
fn at(times: &str) -> Bars {
    let rows = times.split(' ').zip(1..).map(|(time, close)| format!("{time},{close},{close}.5\n"));
    csv(&format!("time,close,high\n{}", rows.collect::<String>()))
}

/// Three bars on each of three days.
fn sessions() -> Bars {
    let day = |day| format!("2024-01-0{day}T10:00Z 2024-01-0{day}T11:00Z 2024-01-0{day}T12:00Z");
    at(&[2, 3, 4].map(day).join(" "))
}

fn of(bars: &Bars, other: &Bars, number: &str, line: &str) -> String {
    show(values_of(bars, number, flags(line).with_other("spy", other.clone())))
}

#[test]
fn the_last_bar_ends_its_period_before_a_usual_night_or_weekend() {
    // May 2024 ends on a Friday, and its second Friday is left out as a holiday.
    let is_last_an_end = |last: u32, has_weekends: bool, hours: &[&str], period: &str| {
        let days = (1..=last).filter(|day| *day != 10 && (has_weekends || (day + 1) % 7 < 5));
        let times =
            days.flat_map(|day| hours.iter().map(move |hour| format!("2024-05-{day:02}{hour}")));
        holds(&at(&Vec::from_iter(times).join(" ")), &format!("ends({period})")).ends_with('1')
    };
    assert!(is_last_an_end(24, false, &[""], "1w"));
    assert!(!is_last_an_end(24, false, &[""], "1mo"));
    assert!(!is_last_an_end(24, true, &[""], "1w"));
    assert!(!is_last_an_end(16, false, &[""], "1w"));
    assert!(is_last_an_end(23, false, &["T14:00", "T15:00", "T16:00"], "1d"));
    assert!(!is_last_an_end(23, false, &["T14:00", "T15:00", "T16:00"], "1w"));
}

#[test]
fn a_period_starts_and_ends_where_the_next_bar_is_in_another() {
    let days = at("2023-12-28 2023-12-29 2024-01-02 2024-01-03 2024-01-30 2024-01-31");
    assert_eq!(holds(&days, "starts(1mo)"), "001000");
    assert_eq!(holds(&days, "ends(1mo)"), "010001");
    assert_eq!(holds(&days, "ends(1y)"), "010000");
    assert_eq!(holds(&days, "starts(1w)"), "001010");
    assert_eq!(holds(&days, "every(4)"), "100010");
    assert_eq!(shown(&days, "year"), "2023 2023 2024 2024 2024 2024");
    assert_eq!(holds(&at("2024-01-29 2024-01-30"), "ends(1mo)"), "00");
    assert_eq!(holds(&at("2023-11-01 2023-12-01 2024-01-01"), "ends(1mo)"), "111");
    assert_eq!(holds(&closes(&[1.0; 4]), "every(3)"), "1001");
}

#[test]
fn periods_follow_the_runs_clock_and_the_start_of_its_days_and_weeks() {
    let starts = |period: &str, line| {
        show(values_with(&sessions(), &format!("if(starts({period}), 1, 0)"), line))
            .replace(' ', "")
    };
    assert_eq!(starts("1d", ""), "000100100");
    assert_eq!(starts("1d", "--day-starts 11:00"), "010010010");
    assert_eq!(starts("1d", "--tz +12:00"), "001001001");
    assert_eq!(starts("1w", "--week-starts wed"), "000100000");
    let notes = |line| {
        study(
            &sessions(),
            &flags(&format!("--max-bars 1 --fill next-close --day-starts 11:00 {line}")),
        )
        .notes()
        .join("")
    };
    assert!(notes("--long true").contains("change nothing"));
    assert_eq!(notes("--long starts(1d)"), "");
}

#[test]
fn a_coarse_value_shows_from_the_close_that_ends_its_period() {
    let bars = sessions();
    assert_eq!(shown(&bars, "on(1d, high)"), ". . 3.5 3.5 3.5 6.5 6.5 6.5 6.5");
    assert_eq!(shown(&bars, "on(1d, sma(close, 2))"), ". . . . . 4.5 4.5 4.5 4.5");
    assert_eq!(shown(&bars, "on(1d, close[1])"), ". . . . . 3 3 3 3");
    assert_eq!(shown(&bars, "on(1d, close)[1]"), ". . . 3 3 3 6 6 6");
    assert_eq!(holds(&bars, "rsi(close, 2) > 30 and on(1d, close > sma(close, 2))"), ".....1111");
    assert_eq!(shown(&bars, "on(1h, close)"), shown(&bars, "close"));
    assert_eq!(shown(&bars, "on(1w, close)"), ". . . . . . . . .");
}

#[test]
fn another_symbol_shows_its_latest_bar_to_have_ended() {
    let (bars, days) = (sessions(), at("2024-01-01 2024-01-02 2024-01-03 2024-01-04"));
    assert_eq!(of(&bars, &days, "of(spy, close)", ""), "1 1 1 2 2 2 3 3 3");
    // At 12 hours ahead, each day's second bar closes at midnight.
    assert_eq!(of(&bars, &days, "of(spy, close)", "--tz +12:00"), "1 2 2 2 3 3 3 4 4");
    assert_eq!(
        of(&bars, &days, "if(of(spy, close > sma(close, 2)), 1, 0)", ""),
        ". . . 1 1 1 1 1 1"
    );
    assert_eq!(of(&days, &bars, "of(spy, close)", ""), ". 3 6 9");
    // Nothing shows that the other file's last day is over.
    assert_eq!(of(&days, &bars, "of(spy, on(1d, high[1]))", ""), ". . 3.5 3.5");
    let holed = at("2024-01-02 2024-01-04 2024-01-05");
    assert_eq!(of(&days, &holed, "of(spy, close)", ""), ". 1 1 2");
    // The ratios are 2, 3 and 2.
    assert_eq!(of(&days, &holed, "zscore(log(close / of(spy, close)), 2)", ""), ". . 1 -1");
}

#[test]
fn a_weekly_or_monthly_bar_is_not_seen_before_its_period_is_over() {
    let days = at("2024-01-29 2024-01-30 2024-01-31 2024-02-01 2024-02-02 2024-02-05");
    for weeks in ["2024-01-22 2024-01-29 2024-02-05", "2024-01-26 2024-02-02 2024-02-09"] {
        assert_eq!(of(&days, &at(weeks), "of(spy, close)", ""), "1 1 1 1 1 2");
    }
    for months in ["2023-12-01 2024-01-01 2024-02-01", "2023-12-31 2024-01-31 2024-02-29"] {
        assert_eq!(of(&days, &at(months), "of(spy, close)", ""), "1 1 2 2 2 2");
    }
}

#[test]
fn a_let_reads_the_bars_that_it_is_used_on() {
    let other = csv("time,score,close\n2024-01-01,7,10\n2024-01-02,8,20\n2024-01-03,9,40\n");
    let (bars, lets) = (sessions(), "--let 'a=change(close, 1)' --let 'b=2 * a'");
    assert_eq!(of(&bars, &other, "b + of(spy, b + score)", lets), ". . . 30 30 30 51 51 51");
    assert_eq!(of(&bars, &other, "on(1d, b)", lets), ". . . . . 6 6 6 6");
    let settings =
        flags("--let h=high --long 'of(spy, h) > 0' --max-bars 1").with_other("spy", other);
    assert!(
        error_of(&bars, &settings)
            .contains("the column `high`, which the other symbol does not have")
    );
}

#[test]
fn a_symbol_that_ends_early_or_is_not_read_gets_a_note() {
    let notes = |other: &str, rule: &str| {
        let settings = flags("--max-bars 1 --fill next-close")
            .with(Key::Long, rule)
            .with_other("spy", at(other));
        study(&at("2024-01-02 2024-01-03 2024-01-04 2024-01-05"), &settings).notes().join("\n")
    };
    let rule = "of(spy, close) > 0";
    assert!(
        notes("2024-01-02 2024-01-03", rule).contains("keeps its last value from 2024-01-03 on")
    );
    assert!(notes("2025-01-02 2025-01-03", rule).contains("no bar of `spy` ends within the range"));
    assert_eq!(notes("2024-01-02 2024-01-03 2024-01-04 2024-01-05", rule), "");
    assert!(notes("2024-01-02 2024-01-03", "true").contains("no rule reads --with spy"));
}

#[test]
fn each_misuse_says_what_to_write() {
    for (rule, wanted) in [
        ("on(5m, close) > 0", "finer than the bars, which are 1h apart"),
        ("on(1d, on(1h, close)) > 0", "finer than the bars"),
        ("on(day, close) > 0", "write a whole number and s, m, h, d, w, mo or y"),
        ("on(1d) > 0", "it is `on(period, x)`"),
        ("sma(close, 1d) > 0", "a period stands first in `on`"),
        ("of(spy, close) > 0", "add `--with spy=FILE`"),
        ("ta.sma(close, 2) > 0", "functions have no prefix: write `sma(x, n)`"),
        ("ta.stdev(close, 2) > 0", "functions have no prefix: write `std(x, n)`"),
        ("stdev(close, 2) > 0", "write `std(x, n)`"),
        ("SMA(close, 2) > 0", "write `sma(x, n)`"),
        ("LINEARREG_SLOPE(close, 2) > 0", "write `slope(x, n)`"),
        ("(close > 1 ? 1 : 0) > 0", "write `if(a, b, c)`"),
    ] {
        assert_fails(&sessions(), &format!("--max-bars 1 --long '{rule}'"), wanted);
    }
    assert_fails(&closes(&[1.0]), "--max-bars 1 --long ends(1d)", "`ends` needs times");
    let settings = flags("--max-bars 1 --long 'of(spy, close) > 0'");
    assert!(
        error_of(&sessions(), &settings.clone().with_other("spy", closes(&[1.0])))
            .contains("have no times")
    );
    let missing = error_of(&sessions(), &settings.with_other_file("spy", "nowhere.csv"));
    assert!(
        missing.contains("spy=nowhere.csv\n  |     ^^^^^^^^^^^")
            && missing.contains("write `--with spy=FILE`"),
        "{missing}"
    );
}

#[test]
fn a_strategy_file_names_its_symbols_from_its_own_folder() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("spy.csv"), "date,close\n2024-01-02,5\n2024-01-03,6\n")
        .unwrap();
    let text = "long = 'of(spy, close) == 5'\nmax-bars = 1\n[with]\nspy = 'spy.csv'\n";
    std::fs::write(folder.path().join("s.toml"), text).unwrap();
    let (bars, settings) = (sessions(), Settings::from_file(folder.path().join("s.toml")).unwrap());
    let study = Study::new(&bars, &settings).unwrap();
    assert_eq!(study.replay(&[], &reference()).unwrap().trades[0].entry_bar, 4);
    assert!(
        serde_json::to_value(study.settings()).unwrap()["with"]["spy"]
            .as_str()
            .unwrap()
            .ends_with("spy.csv")
    );
}
