//! Parquet and Arrow files as pandas and Polars write them. `make_files.py` makes those in `files/`.
#![cfg(feature = "columnar")]

mod quick;

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryArray, FixedSizeBinaryArray, Float64Array, RecordBatch,
    TimestampMillisecondArray,
};
use ladder_core::{Bars, Column, Times};
use ladder_data::{Loaded, ReadOptions, ReadProgress, format_time};

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/columnar/files").join(name)
}

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(path(name)).unwrap()
}

fn read(bytes: &[u8]) -> Result<Loaded, String> {
    ladder_data::read_from(bytes, "file", &ReadOptions::default())
        .map_err(|error| error.to_string())
}

fn times(bars: &Bars) -> Vec<String> {
    bars.times().unwrap().epoch_ns().iter().copied().map(format_time).collect()
}

/// One file of each format.
const FORMATS: [&str; 3] = [
    "bars/polars-us-newyork-zstd.parquet",
    "bars/polars-us-newyork-zstd.feather",
    "bars/polars-us-newyork-stream.arrows",
];

fn expected(name: &str) -> Bars {
    let offsets = match name {
        _ if name.contains("newyork") => [-5, -5, -4, -4].map(|hours| hours * 3_600),
        _ if name.contains("india") => [19_800; 4],
        _ => [0; 4],
    };
    let epoch_ns = [0, 1, 4, 5].map(|day: i64| (1_709_821_800 + day * 86_400) * 1_000_000_000);
    let columns = [
        ("open", [100.125, 101.5, 0.1 + 0.2, 1234.567]),
        ("high", [102.0, 103.25, 1.5, 1e17]),
        ("low", [99.0, 100.001, 1e-7, 1234.5]),
        ("close", [101.5, 102.75, 1.0 / 3.0, 1240.0]),
        ("volume", [1_000.0, 0.0, 12.0, 5e9]),
    ];
    let columns = columns.map(|(name, values)| Column::new(name, values.into()));
    Bars::new(Some(Times::with_offsets(epoch_ns.into(), offsets)), columns.into()).unwrap()
}

#[test]
fn every_writer_unit_zone_and_compression_gives_the_same_bars() {
    let files: Vec<_> = path("bars").read_dir().unwrap().map(Result::unwrap).collect();
    assert_eq!(files.len(), 18);
    for file in files {
        let name = file.file_name().into_string().unwrap();
        let from_disk = ladder_data::read(&file.path(), &ReadOptions::default()).unwrap();
        let from_stream = read(&std::fs::read(file.path()).unwrap()).unwrap();
        for loaded in [from_disk, from_stream] {
            assert_eq!((loaded.bars, loaded.notes), (expected(&name), Vec::new()), "{name}");
        }
    }
}

#[test]
fn each_type_gives_its_values_or_is_left_out() {
    for name in ["types/types.parquet", "types/types.feather"] {
        let Loaded { bars, notes, layout, .. } = read(&bytes(name)).unwrap();
        assert_eq!(
            times(&bars),
            ["2023-11-14T22:13:20.000000001Z", "2023-11-14T22:13:20.123456789Z"]
        );
        let columns: Vec<_> =
            bars.columns().iter().map(|c| (c.name(), c.get(0), c.get(1))).collect();
        let expected = [
            ("close", Some(1.5), Some(0.007)),
            ("single", Some(f64::from(0.1_f32)), None),
            ("small", None, Some(-128.0)),
            ("large", Some(u64::MAX as f64), Some(0.0)),
            ("flag", Some(1.0), Some(0.0)),
            ("spelled", Some(1.25), None),
            ("unbounded", Some(1.0), None),
            ("raw", Some(1.0), Some(2.0)),
        ];
        assert_eq!(columns, expected, "{name}");
        let left_out = [("levels", "nested"), ("pair_of", "nested"), ("held", "duration")];
        let note =
            |(name, kind)| format!("column `{name}` left out: `[{kind}]` on row 1 is not a number");
        assert_eq!(notes[1..], left_out.map(note), "{name}");
        assert!(layout.contains(&("symbol".into(), "column `symbol`".into())), "{layout:?}");
        let mut options = ReadOptions::default();
        options.symbol = Some("SPY");
        assert_eq!(ladder_data::read(&path(name), &options).unwrap().bars, bars);
    }
}

#[test]
fn several_tickers_in_two_level_names_need_a_symbol() {
    let message = read(&bytes("types/tickers.parquet")).unwrap_err();
    assert!(["--symbol", "SPY", "QQQ"].iter().all(|part| message.contains(part)), "{message}");
    let mut options = ReadOptions::default();
    options.symbol = Some("QQQ");
    let bars = ladder_data::read(&path("types/tickers.parquet"), &options).unwrap().bars;
    let columns: Vec<_> = bars.columns().iter().map(|c| (c.name(), c.values())).collect();
    assert_eq!(columns, [("open", &[4.0, 8.0][..]), ("close", &[2.0, 6.0])]);
    assert_eq!(times(&bars), ["2024-03-07T00:00:00Z", "2024-03-08T00:00:00Z"]);
}

#[test]
fn daily_periods_and_dates_in_milliseconds_are_dates() {
    for name in ["types/periods-days.parquet", "types/date64.feather"] {
        let bars = read(&bytes(name)).unwrap().bars;
        assert_eq!(times(&bars), ["1972-03-07T00:00:00Z", "1972-03-08T00:00:00Z"], "{name}");
    }
}

#[test]
fn each_refusal_names_its_cause() {
    for (name, start) in [
        ("refused/negative.parquet", "file, row 2, column `close`: `-2.5` is not a positive"),
        ("refused/version-1.feather", "file: this is the old Feather version 1; save it again"),
        ("refused/mars.feather", "file, column `time`: its time zone `Mars/Olympus` is not known"),
        ("types/periods-hours.parquet", "file, row 1, column `date`: `[period]` is not a date"),
    ] {
        let message = read(&bytes(name)).unwrap_err();
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn a_file_cut_anywhere_is_refused_but_a_stream_needs_no_end_mark() {
    for name in FORMATS {
        let whole = bytes(name);
        for kept in 8..whole.len() {
            if name.ends_with("arrows") && kept == whole.len() - 8 {
                assert_eq!(read(&whole[..kept]).unwrap().bars, expected(name));
                continue;
            }
            let message = read(&whole[..kept]).expect_err(name);
            let causes = ["is damaged or cut short", "a header but no bars"];
            assert!(
                causes.iter().any(|cause| message.contains(cause)),
                "{name} at {kept}: {message}"
            );
        }
    }
}

#[test]
fn no_damaged_byte_causes_a_panic() {
    for name in FORMATS.into_iter().chain(["bars/polars-ns-utc-uncompressed.parquet"]) {
        let (whole, mut refusals) = (bytes(name), 0);
        for (at, byte) in (0..whole.len()).zip([0xff, 0x7f, 0x00].into_iter().cycle()) {
            let mut damaged = whole.clone();
            damaged[at] = byte;
            refusals += usize::from(read(&damaged).is_err());
        }
        assert!(refusals > whole.len() / 20, "{name}: {refusals}");
    }
}

#[test]
fn a_page_that_claims_gigabytes_is_refused_before_they_are_taken() {
    let mut file = bytes("bars/pandas-index-ns-newyork-snappy.parquet");
    // The first page's header: its kind, its unpacked size as 2^31 - 1, and its packed size.
    file[4..14].copy_from_slice(b"\x15\x04\x15\xfe\xff\xff\xff\x0f\x15\x02");
    let message = read(&file).unwrap_err();
    assert!(message.ends_with("a page is larger than its column"), "{message}");
}

/// The same table in each format. Its first column is the close.
fn written(columns: usize, rows: u32) -> [Vec<u8>; 3] {
    let values: ArrayRef = Arc::new(Float64Array::from_iter_values((1..=rows).map(f64::from)));
    let name = |at| if at == 0 { "close".into() } else { format!("x{at}") };
    saved(RecordBatch::try_from_iter((0..columns).map(|at| (name(at), values.clone()))).unwrap())
}

fn saved(batch: RecordBatch) -> [Vec<u8>; 3] {
    let schema = batch.schema();
    let mut parquet =
        parquet::arrow::ArrowWriter::try_new(Vec::new(), schema.clone(), None).unwrap();
    let mut file = arrow_ipc::writer::FileWriter::try_new(Vec::new(), &schema).unwrap();
    let mut stream = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &schema).unwrap();
    parquet.write(&batch).unwrap();
    file.write(&batch).unwrap();
    stream.write(&batch).unwrap();
    [parquet.into_inner().unwrap(), file.into_inner().unwrap(), stream.into_inner().unwrap()]
}

#[test]
fn the_limit_on_columns_is_exact() {
    for (most, more) in written(1_000, 2).iter().zip(&written(1_001, 2)) {
        assert_eq!(read(most).unwrap().bars.columns().len(), 1_000);
        assert_eq!(read(more).unwrap_err(), "file: 1001 columns are more than the limit of 1000");
    }
}

#[test]
fn a_long_file_gives_every_row_and_reports_its_progress() {
    for file in written(1, 10_000) {
        let (reports, last) = (Cell::new(0), Cell::new(0));
        let watch = |progress: ReadProgress| {
            reports.set(reports.get() + usize::from(progress.total == Some(10_000)));
            last.set(progress.done);
        };
        let mut options = ReadOptions::default();
        options.progress = Some(&watch);
        let bars = ladder_data::read_from(&file[..], "file", &options).unwrap().bars;
        assert!(bars.close().iter().copied().eq((1..=10_000).map(f64::from)));
        assert!(reports.get() > 1 && last.get() == 10_000);
    }
}

#[test]
fn a_header_that_starts_like_a_magic_number_is_text() {
    for header in ["PAR1", "FEA1", "ARROW1"] {
        assert_eq!(read(format!("{header},close\n1,2\n").as_bytes()).unwrap().bars.close(), [2.0]);
    }
}

#[test]
fn a_decimal_comma_meant_for_text_files_changes_no_typed_number() {
    let mut options = ReadOptions::default();
    options.decimal = Some(",");
    assert_eq!(ladder_data::read(&path(FORMATS[0]), &options).unwrap().bars, expected(FORMATS[0]));
}

#[test]
fn symbols_may_be_stored_as_binary() {
    let fixed = FixedSizeBinaryArray::try_from_iter([b"AA\0", b"BBB"].into_iter()).unwrap();
    let close: ArrayRef = Arc::new(Float64Array::from(vec![1.0, 2.0]));
    for symbols in
        [Arc::new(BinaryArray::from_vec(vec![b"AA", b"BBB"])) as ArrayRef, Arc::new(fixed)]
    {
        for file in saved(
            RecordBatch::try_from_iter([("symbol", symbols), ("close", close.clone())]).unwrap(),
        ) {
            assert!(read(&file).unwrap_err().contains("`AA`, `BBB`"));
            let mut options = ReadOptions::default();
            options.symbol = Some("AA");
            assert_eq!(
                ladder_data::read_from(&file[..], "f", &options).unwrap().bars.close(),
                [1.0]
            );
        }
    }
}

#[test]
fn a_parquet_column_keeps_the_zone_that_arrow_or_pandas_stored() {
    use parquet::arrow::arrow_writer::{ArrowWriter, ArrowWriterOptions};
    let seconds =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/exports/seconds-with-zone.parquet");
    let time: ArrayRef = Arc::new(TimestampMillisecondArray::from(vec![0]).with_timezone("UTC"));
    let close: ArrayRef = Arc::new(Float64Array::from(vec![1.0]));
    let batch = RecordBatch::try_from_iter([("time", time), ("close", close)]).unwrap();
    let options = ArrowWriterOptions::new().with_skip_arrow_metadata(true);
    let mut writer =
        ArrowWriter::try_new_with_options(Vec::new(), batch.schema(), options).unwrap();
    let notes = r#"{"columns":[{"name":"time","metadata":{"timezone":"US/Eastern"}}]}"#;
    writer.append_key_value_metadata(parquet::file::metadata::KeyValue::new(
        "pandas".into(),
        notes.to_owned(),
    ));
    writer.write(&batch).unwrap();
    for file in [std::fs::read(seconds).unwrap(), writer.into_inner().unwrap()] {
        assert_eq!(read(&file).unwrap().bars.times().unwrap().offset_seconds(0), -18_000);
    }
}
