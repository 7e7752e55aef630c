//! Spellings of times, the order of day and month, and zones.

use crate::support::{Look, assert_refused, read};

/// A file with a bar at each of `times`, whose closes count from 1.
fn at(times: &[&str]) -> String {
    let rows = times.iter().zip(1..).map(|(time, close)| format!("{time};{close}\n"));
    format!("time;close\n{}", rows.collect::<String>())
}

#[test]
fn times_keep_the_offset_that_they_were_written_with() {
    let loaded = read(at(&["2024-03-08 09:30:00-05:00", "2024-03-11T09:30-04:00"]), "");
    assert_eq!(loaded.times(), ["2024-03-08T14:30:00Z", "2024-03-11T13:30:00Z"]);
    let times = loaded.bars.times().unwrap();
    assert_eq!([times.offset_seconds(0), times.offset_seconds(1)], [-18_000, -14_400]);
}

#[test]
fn epoch_units_may_be_mixed() {
    let file = at(&[
        "1600000000",
        "1600000001000000000",
        "1600000002000",
        "1600000003000000",
        "1600000004",
    ]);
    assert_eq!(read(file, "").times(), [0, 1, 2, 3, 4].map(|s| format!("2020-09-13T12:26:4{s}Z")));
}

#[test]
fn hours_and_minutes_are_found_however_they_are_joined() {
    for cell in ["2020-03-14 09.30", "14.3.2020 9.30.00", "14/03/2020 09h30", "202003140930"] {
        assert_eq!(read(at(&[cell]), "").times(), ["2020-03-14T09:30:00Z"], "{cell}");
    }
    assert_eq!(read(at(&["2020031409"]), "").times(), ["2020-03-14T09:00:00Z"]);
    // As a date and an hour, this would be in the year 1701.
    assert_eq!(read(at(&["1701010200"]), "").times(), ["2023-11-26T14:50:00Z"]);
}

#[test]
fn dates_that_read_both_ways_need_the_flag() {
    let file = at(&["01/02/2024", "01/03/2024"]);
    assert_refused(&file, "", &["line 2", "day first or month first", "--date-order"]);
    assert_eq!(read(&file, "--date-order dmy").times()[1], "2024-03-01T00:00:00Z");
    assert_eq!(read(&file, "--date-order mdy").times()[1], "2024-01-03T00:00:00Z");
    assert_refused(&file, "--date-order ydm", &["--date-order must be"]);
}

#[test]
fn a_date_far_down_the_file_settles_all_before_it() {
    for (last, first) in [("13/04/2024", "2024-04-03"), ("03/13/2024", "2024-03-04")] {
        let seconds = (0..3_000).map(|s| format!("03/04/2024;00:{:02}:{:02};1\n", s / 60, s % 60));
        let file = format!("date;time;close\n{}{last};00:00:00;1\n", seconds.collect::<String>());
        let times = read(file, "").times();
        assert_eq!(times[0], format!("{first}T00:00:00Z"));
        assert_eq!(times[2_999], format!("{first}T00:49:59Z"));
    }
}

#[test]
fn the_end_of_a_day_is_settled_with_that_day() {
    let times = read(at(&["01/02/2024 24:00", "01/13/2024 24:00"]), "").times();
    assert_eq!(times, ["2024-01-03T00:00:00Z", "2024-01-14T00:00:00Z"]);
}

#[test]
fn the_one_reading_that_has_the_rows_in_order_is_taken_and_noted() {
    let loaded = read(at(&["11/01/2024", "12/01/2024", "01/02/2024", "02/02/2024"]), "");
    assert_eq!(loaded.times()[0], "2024-01-11T00:00:00Z");
    loaded.assert_noted("dates read day first");
}

#[test]
fn a_file_with_both_orders_is_refused_until_one_is_chosen() {
    let file = at(&["13/01/2024", "01/12/2024", "01/14/2024"]);
    for flags in ["", "--skip-bad-rows"] {
        assert_refused(&file, flags, &["line 4", "--date-order"]);
    }
    assert_eq!(read(&file, "--date-order mdy --skip-bad-rows").bars.close(), [2.0, 3.0]);
}

#[test]
fn two_digit_years_run_from_1969_to_2068_and_are_noted() {
    let loaded = read(at(&["12/31/69", "1/2/68"]), "");
    assert_eq!(loaded.times(), ["1969-12-31T00:00:00Z", "2068-01-02T00:00:00Z"]);
    loaded.assert_noted("two digits");
}

#[test]
fn the_place_of_a_two_digit_year_is_settled_by_the_rows_or_the_flag() {
    let open = at(&["24/01/15", "24/01/16"]);
    assert_refused(&open, "", &["which number is the year", "--date-order ymd"]);
    assert_eq!(read(&open, "--date-order ymd").times()[1], "2024-01-16T00:00:00Z");
    assert_eq!(read(&open, "--date-order dmy").times()[1], "2016-01-24T00:00:00Z");
    for cells in [
        ["20-01-30", "20-01-31", "20-02-01"],
        ["30.01.20", "31.01.20", "01.02.20"],
        ["1/30/20", "1/31/20", "2/1/20"],
        ["28-Jan-20", "29-Jan-20", "01-Feb-20"],
        ["20年1月30日", "20年1月31日", "20年2月1日"],
        ["200130", "200131", "200201"],
        ["300120", "310120", "010220"],
        ["201912", "202001", "202002"],
    ] {
        assert_eq!(read(at(&cells), "").times()[2], "2020-02-01T00:00:00Z", "{cells:?}");
    }
    let seconds = (0..2_000).map(|s| format!("31/01/20 00:{:02}:{:02};1\n", s / 60, s % 60));
    let long = format!(
        "time;close\n{}01/02/20 00:00:00;1\n02/02/20 00:00:00;1\n",
        seconds.collect::<String>()
    );
    assert_eq!(read(long, "").times()[0], "2020-01-31T00:00:00Z");
}

#[test]
fn six_digits_that_read_two_ways_need_a_format() {
    let file = at(&["201001", "201002"]);
    assert_refused(&file, "", &["`201001`", "--date-format"]);
    assert_eq!(read(&file, "--date-format %Y%m").times()[1], "2010-02-01T00:00:00Z");
    assert_eq!(read(&file, "--date-format %y%m%d").times()[1], "2020-10-02T00:00:00Z");
    read(&file, "--columns time=1").assert_noted("all fall in 1970");
}

#[test]
fn a_format_reads_any_other_form_or_is_refused() {
    for (cell, format, time) in [
        ("2024/046", "%Y/%j", "2024-02-15T00:00:00Z"),
        ("15022024_9h05", "%d%m%Y_%Hh%M", "2024-02-15T09:05:00Z"),
        ("2024M02", "%YM%m", "2024-02-01T00:00:00Z"),
        ("2024-02-15@09+0100", "%F@%H%z", "2024-02-15T08:00:00Z"),
    ] {
        assert_eq!(read(at(&[cell]), &format!("--date-format {format}")).times(), [time]);
    }
    assert_refused(
        at(&["2024-02-15"]),
        "--date-format %d%m",
        &["line 2", "`2024-02-15`", "`%d%m`"],
    );
}

#[test]
fn long_runs_of_digits_and_east_asian_marks_are_dates() {
    for cell in ["20240115093500000", "2024011509350000", "240115093500", "2024년 1월 15일 09:35"]
    {
        assert_eq!(read(at(&[cell]), "").times(), ["2024-01-15T09:35:00Z"], "{cell}");
    }
    let apart = read("date,time,close\n20240115,93500250,1\n", "");
    assert_eq!(apart.times(), ["2024-01-15T09:35:00.25Z"]);
}

#[test]
fn a_zones_name_gives_each_time_its_offset() {
    let twice = at(&["20241103 01:30 US/Eastern", "20241103 01:30 US/Eastern"]);
    assert_eq!(read(twice, "").times(), ["2024-11-03T05:30:00Z", "2024-11-03T06:30:00Z"]);
    let loaded =
        read(at(&["2024-01-02 09:30 Europe/Berlin", "2024-07-02T09:30[Europe/Berlin]"]), "");
    assert_eq!(loaded.times(), ["2024-01-02T08:30:00Z", "2024-07-02T07:30:00Z"]);
    assert!(!loaded.bars.times().unwrap().names_no_zone());
    let mixed = at(&["2024-01-02 09:30 Japan", "2024-01-03 09:30 Asia/Dubai"]);
    assert_refused(mixed, "", &["line 3", "another zone"]);
}

#[test]
fn a_time_in_several_columns_is_joined() {
    for file in [
        "year,month,day,hour,minute,close\n2024,1,5,9,5,7\n",
        "Tag;Monat;Jahr;Uhrzeit;Kurs\n5;Jan;2024;09:05;7\n",
        "yyyy,mm,dd,hh,mm,ss,close\n2024,01,05,09,05,00,7\n",
        "date,hour,min,close\n2024-01-05,9,5,7\n",
        "2024,1,5,9,5,7.0\n",
        "symbol,datetime,close\nA,2024-01-05,09:05,7\n",
    ] {
        let loaded = read(file, "");
        assert_eq!(loaded.rows(), ["2024-01-05T09:05:00Z 7"], "{file}");
        assert_eq!(loaded.names(), ["close"], "{file}");
    }
    assert_eq!(read("year,close\n2023,1\n", "").times(), ["2023-01-01T00:00:00Z"]);
    assert_eq!(read("year,month,close\n2023,2,1\n", "").times(), ["2023-02-01T00:00:00Z"]);
    assert_refused("year,month,day,close\n2023,2,28,1\n2023,2,30,1\n", "", &["line 3"]);
}

#[test]
fn numbers_that_run_as_times_are_times_under_any_name() {
    let row =
        |at: i64| format!("{},{at},{}\n", 1_200_000_000 + at, 1_704_067_200_000 + 60_000 * at);
    let loaded = read(format!("id,close,E\n{}", (1..=6).rev().map(row).collect::<String>()), "");
    assert_eq!(loaded.rows()[0], "2024-01-01T00:01:00Z 1");
    loaded.assert_noted("time is column `E`");
}

#[test]
fn times_without_a_zone_are_utc_or_in_the_file_zone() {
    let file = at(&["2024-01-15 09:30", "2024-07-15 09:30"]);
    for (flags, hours) in [
        ("", ["09", "09"]),
        ("--file-tz America/New_York", ["14", "13"]),
        ("--file-tz -05:00", ["14", "14"]),
    ] {
        let times =
            [format!("2024-01-15T{}:30:00Z", hours[0]), format!("2024-07-15T{}:30:00Z", hours[1])];
        assert_eq!(read(&file, flags).times(), times);
    }
    assert_refused(&file, "--file-tz Mars/Olympus", &["--file-tz must be", "`Mars/Olympus`"]);
}

#[test]
fn the_file_zone_leaves_times_that_have_their_own() {
    for cell in ["2020-09-13T12:26:40Z", "1600000000"] {
        let loaded = read(at(&[cell]), "--file-tz Asia/Tokyo");
        assert_eq!(loaded.times(), ["2020-09-13T12:26:40Z"]);
        loaded.assert_noted("--file-tz changes nothing");
    }
}

#[test]
fn the_hour_that_repeats_is_told_by_the_order_of_the_rows() {
    let local =
        ["00:30", "01:00", "01:30", "01:00", "01:30", "02:00"].map(|t| format!("2024-11-03 {t}"));
    let utc = ["04:30", "05:00", "05:30", "06:00", "06:30", "07:00"]
        .map(|t| format!("2024-11-03T{t}:00Z"));
    let (mut local, mut closes) =
        (local.each_ref().map(String::as_str), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    for _ in ["oldest first", "newest first"] {
        let loaded = read(at(&local), "--file-tz America/New_York");
        assert_eq!((&loaded.times()[..], loaded.bars.close()), (&utc[..], &closes[..]));
        local.reverse();
        closes.reverse();
    }
}

#[test]
fn a_time_that_the_clocks_skip_is_refused_unless_it_is_a_date() {
    let file = at(&["2024-03-10 01:30", "2024-03-10 02:30"]);
    assert_refused(file, "--file-tz America/New_York", &["line 3", "skip 2024-03-10T02:30"]);
    let no_midnight = read(at(&["2018-11-04"]), "--file-tz America/Sao_Paulo");
    assert_eq!(no_midnight.times(), ["2018-11-04T03:00:00Z"]);
}

#[test]
fn times_that_cannot_be_read_are_never_passed_over_in_silence() {
    for cells in [["2024-Q2", "2024-Q1"], ["10:00", "09:00"], ["2", "1"]] {
        assert_refused(at(&cells), "", &["line 2, column `time`", "--columns time=none"]);
        let loaded = read(at(&cells), "--columns time=none");
        assert_eq!(loaded.rows(), ["1", "2"]);
    }
    assert_refused(at(&["2024-01-02", "9999-01-01"]), "", &["line 3", "outside the years"]);
    assert_refused(at(&["2024-01-02", "2024-02-30"]), "", &["line 3", "is not a date"]);
}

#[test]
fn a_count_beside_the_dates_is_not_their_time_of_day() {
    let loaded = read("date,period,t,close\n2024-01-02,14,1,7\n2024-01-03,14,2,8\n", "");
    assert_eq!(loaded.rows(), ["2024-01-02T00:00:00Z 7", "2024-01-03T00:00:00Z 8"]);
    assert_eq!(loaded.names(), ["close", "period", "t"]);
}

#[test]
fn a_footer_does_not_hide_a_few_compact_dates() {
    let times = read("20240103;8\n20240102;7\nSource: the exchange\n", "").times();
    assert_eq!(times, ["2024-01-02T00:00:00Z", "2024-01-03T00:00:00Z"]);
}

#[test]
fn a_short_year_before_a_months_name_is_not_taken_for_the_day() {
    let file = at(&["24-Jan-15", "24-Jan-16"]);
    assert_refused(&file, "", &["--date-order ymd"]);
    assert_eq!(read(&file, "--date-order ymd").times()[0], "2024-01-15T00:00:00Z");
    assert_eq!(read(at(&["15-Jan-24", "16-Jan-24"]), "").times()[0], "2024-01-15T00:00:00Z");
}

#[test]
fn the_half_of_the_day_or_the_zone_may_have_its_own_column() {
    for file in [
        "Date,Time,AM/PM,Close\n2024-01-15,02:30,PM,1\n",
        "Date,Time,AM/PM,Close\n2024-01-15,230,PM,1\n",
        "Date,Time,Timezone,Close\n2024-01-15,09:30,America/New_York,1\n",
        "Time,Offset,Close\n2024-01-15 09:30,-05:00,1\n",
        "Time,Symbol,Close\n2024-01-15 14:30,AM,1\n",
    ] {
        assert_eq!(read(file, "").rows(), ["2024-01-15T14:30:00Z 1"], "{file}");
    }
}

#[test]
fn times_that_may_be_on_another_clock_get_a_note() {
    let file = "Time (EET),Close\n2024-01-15 09:30,1\n";
    read(file, "").assert_noted("`Time (EET)` are read as UTC; --file-tz");
    assert!(read(file, "--file-tz Europe/Athens").notes.is_empty());
    assert!(read(file.replace("EET", "UTC"), "").notes.is_empty());
    for ticks in ["133497846000000000", "638409078000000000"] {
        read(at(&[ticks]), "").assert_noted("Windows or .NET ticks");
    }
}

#[test]
fn a_flag_on_times_that_cannot_apply_says_so() {
    let months = at(&["2024-01-31", "2024-02-29", "2024-03-31"]);
    assert_refused(&months, "--stamped end", &["up to a week"]);
}
