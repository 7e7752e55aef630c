//! Coarser bars.

use crate::support::{Look, assert_refused, read};

/// Each coarse bar's time and volume, from bars at `times` that have a volume of 1.
fn counts(times: &[&str], flags: &str) -> Vec<String> {
    let rows: String = times.iter().map(|time| format!("{time},5,1\n")).collect();
    let loaded = read(format!("time,close,volume\n{rows}"), flags);
    let pairs = loaded.times().into_iter().zip(loaded.values("volume"));
    pairs.map(|(time, bars)| format!("{} {bars}", time.trim_end_matches(":00Z"))).collect()
}

#[test]
fn each_column_is_merged_in_its_own_way_and_an_empty_period_makes_no_bar() {
    let file = "time,open,high,low,close,volume,x\n\
        2024-01-02 09:30,5,7,4,6,10,1\n2024-01-02 09:45,6,9,5,8,20,2\n2024-01-02 09:59,8,8,3,7,30,\n\
        2024-01-02 12:00,7,8,6,6,40,4\n";
    let loaded = read(file, "--resample 1h");
    assert_eq!(
        loaded.rows(),
        ["2024-01-02T09:00:00Z 5 9 3 7 60", "2024-01-02T12:00:00Z 7 8 6 6 40"]
    );
    assert_eq!(loaded.values("x"), [2.0, 4.0]);
    loaded.assert_noted("resampled from 4 bars to 2");
}

#[test]
fn periods_are_counted_from_1970_on_both_sides_of_it() {
    let times = ["1969-12-31 23:59", "1970-01-01 00:06", "1970-01-02 00:00"];
    let starts = ["1969-12-31T23:53 1", "1970-01-01T00:00 1", "1970-01-01T23:55 1"];
    assert_eq!(counts(&times, "--resample 7m"), starts);
}

#[test]
fn weeks_start_on_monday_and_months_on_the_first() {
    let times = ["2024-03-29", "2024-03-31 23:59", "2024-04-01"];
    assert_eq!(counts(&times, "--resample 1w"), ["2024-03-25T00:00 2", "2024-04-01T00:00 1"]);
    assert_eq!(counts(&times, "--resample 3mo"), ["2024-01-01T00:00 2", "2024-04-01T00:00 1"]);
}

#[test]
fn days_are_those_of_the_run_clock_or_else_the_file_clock() {
    let times = ["2024-01-02T18:00-05:00", "2024-01-02T20:00-05:00"];
    assert_eq!(counts(&times, "--resample 1d"), ["2024-01-02T05:00 2"]);
    assert_eq!(
        counts(&times, "--resample 1d --tz UTC"),
        ["2024-01-02T00:00 1", "2024-01-03T00:00 1"]
    );
    assert_eq!(
        counts(&times, "--resample 1h --tz Asia/Kolkata"),
        ["2024-01-02T22:30 1", "2024-01-03T00:30 1"]
    );
}

#[test]
fn a_day_on_which_the_clocks_change_is_one_bar_from_its_midnight() {
    let times =
        ["2024-03-10T14:00Z", "2024-11-03T04:00Z", "2024-11-04T04:30Z", "2024-11-04T05:00Z"];
    let starts = ["2024-03-10T05:00 1", "2024-11-03T04:00 2", "2024-11-04T05:00 1"];
    assert_eq!(counts(&times, "--resample 1d --tz America/New_York"), starts);
    let local = ["2024-03-10 10:00", "2024-11-03 00:00", "2024-11-03 23:30", "2024-11-04 00:00"];
    assert_eq!(counts(&local, "--resample 1d --file-tz America/New_York"), starts);
}

#[test]
fn the_hour_that_repeats_is_two_hourly_bars() {
    let times = ["2024-11-03T05:00Z", "2024-11-03T05:30Z", "2024-11-03T06:00Z"];
    let hours = counts(&times, "--resample 1h --tz America/New_York");
    assert_eq!(hours, ["2024-11-03T05:00 2", "2024-11-03T06:00 1"]);
    assert_eq!(counts(&times, "--resample 4h --tz America/New_York"), ["2024-11-03T04:00 3"]);
}

#[test]
fn it_needs_times_and_a_period() {
    assert_refused("close\n1\n", "--resample 1h", &["--resample needs times"]);
    for period in ["0h", "h", "5", "1.5h", "1M", "999999999w"] {
        assert_refused("close\n1\n", &format!("--resample {period}"), &["--resample must be"]);
    }
}

#[test]
fn a_bare_date_keeps_its_day_on_any_clock() {
    let (dates, tz) = (["2024-02-04", "2024-02-05"], "--tz America/New_York");
    let days = ["2024-02-04T05:00 1", "2024-02-05T05:00 1"];
    assert_eq!(counts(&dates, &format!("--resample 1d {tz}")), days);
    assert_eq!(counts(&dates, &format!("--resample 1d {tz} --file-tz Asia/Tokyo")), days);
    let weeks = ["2024-01-29T05:00 1", "2024-02-05T05:00 1"];
    assert_eq!(counts(&dates, &format!("--resample 1w {tz}")), weeks);
    for flags in ["", "--file-tz Asia/Tokyo", "--resample 1w --tz America/New_York"] {
        assert!(read("date,close\n2024-02-05,1\n", flags).bars.times().unwrap().are_dates());
    }
}
