//! `--out FILE.parquet`.

use std::fs::File;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type, TimestampNanosecondType};
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use crate::support::{Folder, SMA};

fn open(folder: &Folder) -> ParquetRecordBatchReaderBuilder<File> {
    let file = File::open(folder.path("out.parquet")).unwrap();
    ParquetRecordBatchReaderBuilder::try_new(file).unwrap()
}

fn types(folder: &Folder) -> String {
    let schema = open(folder).schema().clone();
    schema
        .fields()
        .iter()
        .map(|field| format!("{}: {}\n", field.name(), field.data_type()))
        .collect()
}

fn cell(column: &ArrayRef, row: usize) -> String {
    match column.data_type() {
        _ if column.is_null(row) => String::new(),
        DataType::Float64 => column.as_primitive::<Float64Type>().value(row).to_string(),
        DataType::Int64 => column.as_primitive::<Int64Type>().value(row).to_string(),
        DataType::Boolean => column.as_boolean().value(row).to_string(),
        DataType::Utf8 => column.as_string::<i32>().value(row).into(),
        _ => ladder::format_time(column.as_primitive::<TimestampNanosecondType>().value(row)),
    }
}

/// Runs `script` to a file and as CSV, checks that the two agree, and returns the count of rows.
#[track_caller]
fn rows_as_in_csv(folder: &Folder, script: &str) -> usize {
    let csv = folder.ok(&format!("{script} --format csv --out out.parquet"));
    let plain = |cell: &str| cell.parse::<f64>().map_or(cell.into(), |value| value.to_string());
    let mut expected = csv.lines().map(|line| line.split(',').map(plain).collect::<Vec<String>>());
    let file = open(folder);
    let names = file.schema().fields().iter().map(|field| field.name().clone());
    assert_eq!(Some(names.collect()), expected.next());
    for batch in file.build().unwrap().map(Result::unwrap) {
        for row in 0..batch.num_rows() {
            let cells = batch.columns().iter().map(|column| cell(column, row));
            assert_eq!(Some(cells.collect()), expected.next());
        }
    }
    assert_eq!(expected.next(), None);
    csv.lines().count() - 1
}

#[test]
fn a_sweep_has_the_rows_of_its_csv_in_typed_columns() {
    let folder = Folder::new();
    // Too short for a trade, so most of its figures are undefined.
    folder.write("short.csv", "close\n1\n2\n");
    assert_eq!(rows_as_in_csv(&folder, &format!("{SMA} --top 3")), 3);
    assert_eq!(rows_as_in_csv(&folder, &format!("{SMA} --min-trades 9999")), 0);
    assert_eq!(rows_as_in_csv(&folder, &format!("{SMA} short.csv --metrics all")), 2 * 174);
    insta::assert_snapshot!(types(&folder));
}

#[test]
fn a_long_sweep_comes_in_several_row_groups() {
    let folder = Folder::new();
    folder.write("a.csv", "close\n1\n2\n3\n");
    let sweep =
        "ladder sweep a.csv --long 'close < n' --max-bars 1 --param n=1..140000 --metrics trades";
    assert_eq!(rows_as_in_csv(&folder, sweep), 140_000);
    assert_eq!(open(&folder).metadata().num_row_groups(), 2);
}

#[test]
fn a_replay_has_the_trades_of_its_csv_in_typed_columns() {
    let folder = Folder::new();
    folder.write("timeless.csv", "close\n1\n2\n3\n");
    assert_eq!(
        rows_as_in_csv(&folder, "ladder replay timeless.csv --long true --exit-long false"),
        1
    );
    assert!(
        rows_as_in_csv(&folder, "ladder replay data/example.csv --long true --max-bars 9") > 99
    );
    insta::assert_snapshot!(types(&folder));
}

#[test]
fn bars_get_the_zone_that_has_their_offsets() {
    let folder = Folder::new();
    folder.write("naive.csv", "time,close\n2024-03-08 09:30,1\n2024-03-11 09:30,2\n");
    folder.write("saving.csv", "time,close\n2024-03-08 09:30-05:00,1\n2024-03-11 09:30-04:00,2\n");
    for (flags, zone) in [
        ("naive.csv", "UTC"),
        ("naive.csv --file-tz -03:30", "-03:30"),
        ("naive.csv --file-tz America/Toronto --tz Asia/Tokyo", "America/Toronto"),
        ("saving.csv", "America/New_York"),
    ] {
        folder.ok(&format!("ladder inspect {flags} --out out.parquet"));
        assert_eq!(types(&folder), format!("time: Timestamp(ns, {zone:?})\nclose: Float64\n"));
    }
}

#[test]
fn a_full_disk_or_an_error_leaves_the_earlier_file() {
    let folder = Folder::new();
    folder.write("bad.csv", "close\n-1\n");
    let full = "trap '' XFSZ; ulimit -f 1;";
    for (script, code) in [
        (format!("{full} {SMA}"), 1),
        (format!("{full} ladder replay data/example.csv --long true --max-bars 9"), 1),
        (format!("{full} ladder inspect data/example.csv"), 1),
        ("ladder sweep bad.csv bad.csv --preset macd".into(), 2),
        ("ladder inspect bad.csv".into(), 2),
    ] {
        folder.write("out.parquet", "earlier");
        let ran = folder.run(&format!("{script} --out out.parquet"));
        assert_eq!((ran.code, &*folder.read("out.parquet")), (Some(code), "earlier"), "{ran:?}");
        assert!(folder.temporary_files().is_empty());
    }
}
