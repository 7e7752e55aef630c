//! Clock names, time zones, `flat-at`, and ranges by date.

use ladder::Bars;

use crate::support::*;

/// Two days of four bars, from 15:45 to 16:00 in New York. Prices are those of `stairs`.
fn two_days() -> Bars {
    let mut text = String::from("time,open,close\n");
    for bar in 0..8 {
        let (day, time) = (4 + bar / 4, ["15:45", "15:50", "15:55", "16:00"][bar % 4]);
        text += &format!("2024-03-0{day}T{time}:00-05:00,{},{}\n", 100 + 10 * bar, 105 + 10 * bar);
    }
    csv(&text)
}

fn fields(bars: &Bars, bar: usize, line: &str) -> [f64; 5] {
    ["month", "day", "weekday", "hour", "minute"]
        .map(|name| values_with(bars, name, line)[bar].unwrap())
}

#[test]
fn clock_names_use_the_zone_asked_for_or_else_the_files_own() {
    assert_eq!(fields(&two_days(), 0, ""), [3.0, 4.0, 1.0, 15.0, 45.0]);
    assert_eq!(fields(&two_days(), 0, "--tz Asia/Kolkata"), [3.0, 5.0, 2.0, 2.0, 15.0]);
    assert_eq!(fields(&two_days(), 0, "--tz +01:00"), [3.0, 4.0, 1.0, 21.0, 45.0]);
}

#[test]
fn a_zone_follows_daylight_saving() {
    let bars = csv("time,close\n2024-03-09T14:30:00Z,1\n2024-03-10T14:30:00Z,1\n");
    assert_eq!(fields(&bars, 0, "--tz America/New_York"), [3.0, 9.0, 6.0, 9.0, 30.0]);
    assert_eq!(fields(&bars, 1, "--tz America/New_York"), [3.0, 10.0, 7.0, 10.0, 30.0]);
}

#[test]
fn a_change_of_day_gives_the_days_open() {
    assert_eq!(shown(&two_days(), "value_when(day != day[1], open)"), ". . . . 140 140 140 140");
}

#[test]
fn flat_at_closes_at_the_last_bar_before_it_and_blocks_the_rest_of_the_day() {
    let filled = |line| trades(&two_days(), &format!("--long true --flat-at 15:55 {line}"));
    assert_eq!(filled(""), ["long 1@110 1@115 session", "long 4@140 5@155 session"]);
    assert_eq!(filled("--fill close"), ["long 0@105 1@115 session", "long 4@145 5@155 session"]);
    assert_eq!(filled("--fill next-close"), ["long 4@145 5@155 session"]);
    assert_eq!(filled("--tz UTC --flat-at 20:55"), filled(""));
}

#[test]
fn the_files_last_bar_can_be_its_days_flat_at_bar_and_a_ranges_cannot() {
    let line = "--long 'bar == 4' --flat-at 17:00";
    assert_eq!(trades(&two_days(), line), ["long 5@150 7@175 session"]);
    let cut = format!("{line} --end 2024-03-05T15:55");
    assert_eq!(trades(&two_days(), &cut), ["long 5@150 6@165 open"]);
}

#[test]
fn a_signal_wins_over_flat_at_at_the_same_close() {
    let line = "--long 'bar == 0' --exit-long 'bar == 1' --flat-at 15:55 --fill close";
    assert_eq!(trades(&two_days(), line), ["long 0@105 1@115 signal"]);
}

#[test]
fn start_and_end_are_included_and_a_bare_date_is_its_whole_day() {
    let bars = two_days();
    let range = |line| study(&bars, &flags(&format!("{HOLD} {line}"))).range();
    assert_eq!(range("--end 2024-03-04"), 0..4);
    assert_eq!(range("--start 2024-03-05 --end 2024-03-05"), 4..8);
    assert_eq!(range("--start 2024-03-04T15:50 --end 2024-03-05T15:50"), 1..6);
    assert_eq!(range("--start 2024-03-04T20:55:00Z"), 2..8);
    assert_eq!(range("--end 2024-03-05 --tz Asia/Tokyo"), 0..4);
}

#[test]
fn a_year_is_counted_from_the_files_span_or_is_one_bar() {
    let year = |bars: &Bars, line| study(bars, &flags(&format!("{HOLD} {line}"))).bars_per_year();
    let days = csv("date,close\n2024-01-01,1\n2024-01-02,1\n2024-01-05,1\n");
    assert_near(Some(year(&days, "--end 2024-01-02")), 365.25 / 2.0);
    assert_eq!(year(&days, "--bars-per-year 252"), 252.0);
    assert_eq!(year(&stairs(3), ""), 1.0);
}

#[test]
fn faults_of_the_clock_are_named() {
    let fails = |bars: &Bars, line, wanted| assert_fails(bars, &format!("{HOLD} {line}"), wanted);
    fails(&stairs(3), "--long 'hour > 9'", "`hour` needs times");
    fails(&stairs(3), "--flat-at 15:55", "needs times");
    fails(&stairs(3), "--start 2024-01-01", "must be a bar number");
    fails(&stairs(3), "--start 2 --end 1", "no bar lies between");
    fails(&two_days(), "--start 2025-01-01", "from 2024-03-04T15:45:00 to 2024-03-05T16:00:00");
    fails(&two_days(), "--end 03/04/2024", "not a date");
    fails(&two_days(), "--flat-at 25:00", "time of day");
    fails(&two_days(), "--flat-at 09:00", "no entry could fill");
    fails(&two_days(), "--tz America/New_Yrok", "did you mean `America/New_York`?");
}
