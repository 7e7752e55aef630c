//! Spellings of numbers, and how a file's decimal mark is settled.

use crate::support::{Look, assert_refused, read};

#[test]
fn dressed_numbers_have_their_plain_values() {
    let file = "close|x\n$1,234.50|1.2K\n1.5e3|5%\n1 234.5 €|(3)\n1'234.5|-2.5M\n";
    let loaded = read(file, "");
    assert_eq!(loaded.bars.close(), [1234.5, 1500.0, 1234.5, 1234.5]);
    assert_eq!(loaded.values("x"), [1200.0, 0.05, -3.0, -2_500_000.0]);
}

#[test]
fn east_asian_units_are_powers_of_ten() {
    assert_eq!(read("close|x\n15元|1.5万\n2円|3억\n", "").values("x"), [15_000.0, 3e8]);
}

#[test]
fn a_mark_that_no_cell_settles_needs_the_flag() {
    for (cell, point, comma) in [("1,234", 1234.0, 1.234), ("1.234", 1.234, 1234.0)] {
        let file = format!("date;close\n2024-01-02;{cell}\n");
        assert_refused(&file, "", &["line 2, column `close`", cell, "--decimal"]);
        assert_eq!(read(&file, "--decimal .").bars.close(), [point]);
        assert_eq!(read(&file, "--decimal ,").bars.close(), [comma]);
    }
}

#[test]
fn a_dot_between_commas_is_a_decimal_point() {
    assert_eq!(read("date,close\n2024-01-02,1.234\n", "").bars.close(), [1.234]);
}

#[test]
fn a_cell_far_down_the_file_settles_all_before_it() {
    for (last, first) in [("1,5", 1.234), ("1,234.5", 1234.0)] {
        let file = format!("close;x\n{}{last};1\n", "1,234;7\n".repeat(5_000));
        let loaded = read(file, "");
        assert_eq!(loaded.bars.close()[..5_000], [first; 5_000]);
        assert_eq!(loaded.values("x")[..5_000], [7.0; 5_000]);
    }
}

#[test]
fn another_column_can_settle_the_mark() {
    assert_eq!(read("close;volume\n1.234;1.234.567\n", "").bars.close(), [1234.0]);
    assert_eq!(read("close;change\n1,234;0,5%\n", "").bars.close(), [1.234]);
}

#[test]
fn nan_says_nothing_about_the_mark() {
    assert_refused("close;x\n1,234;NaN\n1,235;7\n", "", &["--decimal"]);
    assert_eq!(read("close;x\nNaN;1\nNaN;1\n1,5;1\n", "").bars.close(), [1.5]);
}

#[test]
fn a_file_that_marks_no_thousands_has_decimals_and_says_so() {
    let loaded = read("close;volume\n1,234;56789\n", "");
    assert_eq!(loaded.bars.close(), [1.234]);
    loaded.assert_noted("--decimal");
}

#[test]
fn prices_that_cross_a_thousand_are_not_taken_for_decimals() {
    for file in ["close;volume\n998;56789\n1.002;56789\n", "close,volume\n998,5\n1.002,5\n"] {
        assert_refused(file, "", &["`1.002`", "--decimal"]);
        assert_eq!(read(file, "--decimal ,").bars.close(), [998.0, 1002.0]);
    }
}

#[test]
fn a_price_with_the_other_mark_is_a_fault() {
    assert_refused("close;x\n1.5;1\n2,5;1\n3.5;1\n", "", &["line 3", "`2,5`", "--decimal"]);
    assert_refused("date,close\n2024-01-02,1,5\n2024-01-03,2,5\n", "", &["line 2", "3 cells"]);
}
