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

#[test]
fn days_and_weeks_start_where_they_are_told_to() {
    let times = ["2024-01-06 10:29", "2024-01-07 09:14", "2024-01-07 09:15", "2024-01-07 10:30"];
    for (flags, starts) in [
        ("75m --day-starts 09:15", &["06T09:15 1", "07T09:00 1", "07T09:15 1", "07T10:30 1"][..]),
        ("1d --day-starts 09:15", &["06T09:15 2", "07T09:15 2"]),
        ("1w --week-starts sat", &["06T00:00 4"]),
        ("1mo --day-starts 09:15", &["01T09:15 4"]),
    ] {
        let starts: Vec<String> = starts.iter().map(|start| format!("2024-01-{start}")).collect();
        assert_eq!(counts(&times, &format!("--resample {flags}")), starts);
    }
    let weeks = counts(&times, "--resample 1w --week-starts Sun --day-starts 09:15");
    assert_eq!(weeks, ["2023-12-31T09:15 2", "2024-01-07T09:15 2"]);
    assert_eq!(counts(&["2024-01-06"], "--resample 1d --day-starts 09:15"), ["2024-01-06T00:00 1"]);
    for flag in ["--day-starts 24:00", "--day-starts 9", "--week-starts 7", "--stamped middle"] {
        assert_refused("close\n1\n", flag, &[flag.split(' ').next().unwrap(), "must be"]);
    }
}

#[test]
fn times_stamped_at_the_end_move_back_by_the_usual_interval() {
    let times = ["2024-01-02 09:45", "2024-01-02 10:00", "2024-01-02 10:15", "2024-01-03 10:00"];
    let hours = ["2024-01-02T09:00 2", "2024-01-02T10:00 1", "2024-01-03T09:00 1"];
    assert_eq!(counts(&times, "--resample 1h --stamped end"), hours);
    assert_eq!(counts(&times, "--stamped end")[0], "2024-01-02T09:30 1");
    assert_refused("time,close\n2024-01-02,1\n", "--stamped end", &["usual interval"]);
}

/// Six trades in two minutes, with `{t}`, `{p}` and `{s}` for the time, price and size in `row`.
fn trades(row: &str) -> Vec<String> {
    let trades = [(0, 101, 5), (0, 101, 5), (0, 103, 90), (9, 100, 1), (9, 102, 30), (60, 101, 2)];
    let row = |(at, (second, price, size)): (usize, (i64, u8, u8))| {
        let row = row.replace("{t}", &(1_704_067_200_000 + 1_000 * second).to_string());
        let row = row.replace("{p}", &price.to_string()).replace("{s}", &size.to_string());
        row.replace("{id}", &(7_000_000 + at).to_string())
            .replace("{side}", ["buy", "sell"][at % 2])
            + "\n"
    };
    trades.into_iter().enumerate().map(row).collect()
}

#[test]
fn trades_and_quotes_give_four_prices_and_their_whole_size() {
    let bars =
        ["2024-01-01T00:00:00Z 101 103 100 102 131", "2024-01-01T00:01:00Z 101 101 101 101 2"];
    for (header, row) in [
        ("time,side,price,qty\n", "{t},{side},{p},{s}"),
        ("time,close,volume\n", "{t},{p},{s}"),
        ("time,ask,bid,AskVolume,BidVolume\n", "{t},{p}.5,{p},1,{s}"),
        ("", "{t},{p},{s}"),
        ("", "{t},{p},{p}.5,{s}"),
        ("", "{id},{p},{s},{s}00,{t}"),
    ] {
        let mut rows = trades(row);
        for _ in ["oldest first", "newest first"] {
            let file = header.to_owned() + &rows.concat();
            assert_eq!(read(&file, "--resample 1m").rows(), bars, "{file}");
            assert_refused(&file, "", &["--resample 1m"]);
            rows.reverse();
        }
    }
}

#[test]
fn the_trades_of_two_symbols_are_not_mixed() {
    let (ours, theirs) = (trades("{t},AAA,{p}"), trades("{t},BBB,5{p}"));
    let file = format!("time,what,price\n{}{}", ours.concat(), theirs.concat());
    assert_refused(&file, "--resample 1m", &["`AAA`, `BBB`", "--symbol"]);
    assert_eq!(read(&file, "--resample 1m --symbol AAA").bars.close(), [102.0, 101.0]);
}

#[test]
fn closes_stay_closes() {
    for file in [
        "date,price\n2024-01-02,1\n2024-01-03,2\n",
        "t,close\n2024-01-02 09:00,1\n2024-01-02 10:00,2\n",
    ] {
        assert_eq!(read(file, "--resample 1w").names(), ["close"]);
    }
}

#[test]
fn the_numbers_and_running_totals_of_trades_are_neither_sizes_nor_prices() {
    for heading in ["time,p,s,q,l", "time,ltp,last qty,total volume,id"] {
        let rows = "2024-01-15 09:30:00,102,7,500,9000\n2024-01-15 09:30:01,101,2,502,9001\n";
        let loaded = read(format!("{heading}\n{rows}"), "--resample 1m");
        let values = |name| loaded.bars.column(name).unwrap().values().to_vec();
        assert_eq!([values("low"), values("volume")], [[101.0], [9.0]], "{heading}");
    }
}
