//! Rows that are dropped, mended, reordered or refused.

use crate::support::{Look, assert_refused, read};

/// Three days, with `row` on line 3 in place of the second.
fn around(row: &str) -> String {
    format!("date,open,close\n2024-01-01,1,2\n{row}\n2024-01-03,5,6\n")
}

#[test]
fn bars_are_put_in_time_order_with_all_their_columns() {
    for (days, note) in
        [([3, 2, 1], "newest first: reversed"), ([2, 3, 1], "not in time order: sorted")]
    {
        let rows = days.map(|day| format!("2024-01-0{day},{day},-{day}\n")).concat();
        let loaded = read(format!("date,close,x\n{rows}"), "");
        assert_eq!(loaded.bars.close(), [1.0, 2.0, 3.0]);
        assert_eq!(loaded.values("x"), [-1.0, -2.0, -3.0]);
        loaded.assert_noted(note);
    }
}

#[test]
fn holidays_and_exact_repeats_are_dropped_and_counted() {
    for (row, note) in [
        ("2024-01-02,null,null", "rows without prices dropped: 1"),
        ("2024-01-02,.,.", "rows without prices dropped: 1"),
        ("2024-01-02,,\n2024-01-04,NaN,#N/A", "rows without prices dropped: 2"),
        ("2024-01-02,0,0.00", "rows without prices dropped: 1"),
        ("2024-01-01,1,2", "exact repeats dropped: 1 of the rows"),
    ] {
        let loaded = read(around(row), "");
        assert_eq!(loaded.bars.close(), [2.0, 6.0]);
        assert_eq!(loaded.notes, [note]);
    }
}

#[test]
fn equal_rows_without_times_are_all_bars() {
    assert_eq!(read("close\n7\n7\n", "").bars.close(), [7.0, 7.0]);
}

#[test]
fn blank_rows_and_a_repeated_header_are_passed_over() {
    for row in ["", "  ", ",,", "date,open,close"] {
        assert_eq!(read(around(row), "").bars.close(), [2.0, 6.0]);
    }
}

#[test]
fn a_faulty_row_is_refused_with_its_line_or_dropped_on_request() {
    for (row, cause) in [
        ("2024-01-02,3,", "column `close`: an empty cell is a missing price"),
        ("2024-01-02,null,4", "column `open`: `null` is a missing price"),
        ("2024-01-02,3,0", "`0` is not a positive finite price"),
        ("2024-01-02,-3,4", "`-3` is not a positive finite price, which returns need; use a ratio"),
        ("2024-01-02,3,inf", "`inf` is not a positive finite price"),
        ("2024-01-02,3,1e999", "`1e999` is not a positive finite price"),
        ("2024-01-02,3,oops", "`oops` is not a number"),
        (",3,4", "column `date`: an empty cell is not a date"),
        ("soon,3,4", "`soon` is not a date"),
        ("2024-01-02,3", "2 cells"),
        ("2024-01-02,3,4,5", "4 cells"),
    ] {
        assert_refused(around(row), "", &["f.csv, line 3", cause, "--skip-bad-rows"]);
        let loaded = read(around(row), "--skip-bad-rows");
        assert_eq!(loaded.bars.close(), [2.0, 6.0], "{row}");
        assert_eq!(loaded.notes, ["bad rows dropped: 1, the first on line 3"]);
    }
}

#[test]
fn a_faulty_first_row_is_not_taken_for_a_header() {
    assert_refused("date,close\n2024-01-01,oops\n2024-01-02,1\n", "", &["line 2", "`oops`"]);
    assert_refused("2024-01-01,2,4,1,\n2024-01-02,2,4,1,3\n2024-01-03,2,4,1,3\n", "", &["line 1"]);
}

#[test]
fn two_different_rows_with_one_time_are_refused_or_both_dropped() {
    let file = around("\n2024-01-01,1,3");
    assert_refused(&file, "", &["line 4", "2024-01-01T00:00:00Z", "line 2", "--skip-bad-rows"]);
    let loaded = read(&file, "--skip-bad-rows");
    assert_eq!(loaded.bars.close(), [6.0]);
    loaded.assert_noted("bad rows dropped: 2");
}

#[test]
fn skipping_every_row_is_still_an_error() {
    assert_refused("close\n-2\n-1\n", "--skip-bad-rows", &["line 2", "no other row is sound"]);
}

#[test]
fn a_footer_is_skipped_and_counted() {
    for (footer, rows) in [
        ("Source: the exchange", 1),
        ("Prices are delayed, and may be wrong, late, or both\n(c) 2024 Example", 2),
        ("Total,6,8", 1),
        ("More\nrows\nof notes\nthan of bars", 4),
        ("-----\n2 rows", 2),
        ("\x1a", 1),
    ] {
        let loaded = read(around("") + footer, "");
        assert_eq!(loaded.bars.close(), [2.0, 6.0]);
        assert_eq!(
            loaded.notes,
            [format!("rows of a footer skipped: {rows}, the first on line 5")]
        );
    }
}

#[test]
fn a_last_line_that_is_cut_short_is_no_footer() {
    for (whole, last) in [
        ("date,close,volume\n2024-01-01,1,9\n2024-01-02,2,9\n", "2024-01-03T00:00,3"),
        ("date;close;volume\nJan 9 2024;1;9\nJan 10 2024;2;9\n", "Jan 11 2024;3"),
        ("symbol,date,close\nXYZ,2024-01-01,1\nXYZ,2024-01-02,2\n", "XYZ,2024-01-03"),
        (
            "date,open,close\n2024-01-01,\"1\",\"1\"\n2024-01-02,\"2\",\"2\"\n",
            "\"2024-01-03\",\"3\",\"35",
        ),
    ] {
        for file in (1..=last.len()).map(|cut| format!("{whole}{}", &last[..cut])) {
            assert_refused(&file, "", &["line 4", "--skip-bad-rows"]);
            assert_eq!(read(&file, "--skip-bad-rows").bars.close(), [1.0, 2.0], "{file}");
        }
    }
}

#[test]
fn a_quote_left_open_over_many_rows_is_never_skipped() {
    assert_refused(around("2024-01-02,3,\"4"), "--skip-bad-rows", &["inside quotes"]);
}

#[test]
fn the_line_of_a_fault_is_right_under_any_line_ending() {
    for ending in ["\n", "\r\n", "\r"] {
        for (rows, last) in [(1, ""), (1, ending), (40_000, "")] {
            let file =
                format!("close\n{}\n\noops", "1\n".repeat(rows)).replace('\n', ending) + last;
            let message =
                format!("f.csv, line {}, column `close`: `oops` is not a number", rows + 4);
            assert_refused(file, "", &[&message]);
        }
    }
}

#[test]
fn a_high_or_low_is_widened_to_cover_the_open_and_close() {
    let loaded = read("open,high,low,close\n2,2.9,2.1,3\n3,4,2,3\n", "");
    assert_eq!(loaded.rows(), ["2 3 2 3", "3 4 2 3"]);
    assert_eq!(loaded.notes, ["high or low widened to cover the open and close: 1 of the bars"]);
}

#[test]
fn holes_are_kept_or_filled_in_time_order_and_a_late_start_is_left() {
    let file = "date,close,x\n2024-01-04,1,7\n2024-01-03,1,\n2024-01-02,1,5\n2024-01-01,1,NaN\n";
    for (flags, filled) in [("", None), ("--holes hold", Some(5.0)), ("--holes zero", Some(0.0))] {
        let bars = read(file, flags).bars;
        let values = [0, 1, 2, 3].map(|bar| bars.column("x").unwrap().get(bar));
        assert_eq!(values, [None, Some(5.0), filled, Some(7.0)]);
    }
    read(file, "--holes hold").assert_noted("holes filled in `x`: 1");
}

#[test]
fn a_message_shows_no_control_character_from_the_file() {
    assert_refused("close\n1\n\x1b[2J\n2\n", "", &["`\u{fffd}[2J`"]);
}

#[test]
fn a_zero_beside_a_good_close_takes_that_close() {
    let loaded = read("open,high,low,close\n0,0,0,3\n0,5,2,4\n", "");
    assert_eq!(loaded.rows(), ["3 3 3 3", "4 5 2 4"]);
    assert_eq!(loaded.notes, ["zero opens, highs and lows set to their close: 4"]);
}

#[test]
fn of_two_rows_with_one_time_and_the_same_prices_the_later_is_kept() {
    let loaded = read("date,close,volume\n2024-01-01,1,5\n2024-01-02,2,6\n2024-01-02,2,7\n", "");
    assert_eq!(loaded.values("volume"), [5.0, 7.0]);
    assert_eq!(loaded.notes, ["rows dropped for a later one with the same time and prices: 1"]);
}
