//! Any bytes give bars or an error, and the same by the quick path as by the plain one.
//! The last byte picks the options, and the one before it how much is read at once.

#![no_main]

use std::cell::Cell;
use std::num::NonZeroUsize;

use ladder_data::{ReadOptions, Trial, read_from};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((file, &[pace, choice])) = input.split_last_chunk() else { return };
    let mut options = ReadOptions::default();
    options.skip_bad_rows = choice & 0x10 != 0;
    options.file_tz = (choice & 0x20 != 0).then_some("America/New_York");
    options.tz = (choice & 0x40 != 0).then_some("Australia/Lord_Howe");
    options.resample = (choice & 0x80 != 0).then_some(["1h", "90m", "1w", "3mo"][file.len() % 4]);
    match choice & 0x0f {
        0 => options.columns = Some("time=1,close=2"),
        1 => options.columns = Some("date=1,time=2,close=3,high=3,adj_close=4"),
        2 => options.columns = Some("time=none"),
        3 => options.date_order = Some("mdy"),
        4 => options.decimal = Some(","),
        5 => options.symbol = Some("A"),
        6 => options.adjusted = true,
        7 => options.holes = Some("hold"),
        8 => options.max_bars = Some(2),
        9 => options.date_order = Some("ymd"),
        10 => options.date_format = Some(["%b %y", "%Y%j %H%z", "%F %T %Q", "%s"][file.len() % 4]),
        11 => options.encoding = Some(["gbk", "utf-16le"][file.len() % 2]),
        12 => options.stamped = Some("end"),
        13 => (options.day_starts, options.week_starts) = (Some("17:15"), Some("sun")),
        _ => {}
    }
    // Starting threads would take most of the time.
    options.threads = NonZeroUsize::new(if pace == 0xff { 2 } else { 1 });
    let sample_rows = [1_000, 4, 2, 3][usize::from(pace & 3)];
    let chunk_bytes = [4_096, 1_000, 300, 90][usize::from(pace >> 6)];
    let quick_rows = Cell::new(0);
    let [plain, quick] = [None, Some(&quick_rows)].map(|quick_rows| {
        let mut options = options;
        options.trial = Some(Trial { sample_rows, chunk_bytes, quick_rows });
        read_from(file, "f", &options).map(|loaded| (loaded.bars, loaded.notes, loaded.layout))
    });
    assert_eq!(plain, quick);
    match plain {
        Ok((bars, ..)) => assert!(bars.bars_per_year().is_finite()),
        Err(error) => assert!(error.to_string().starts_with(['f'])),
    }
});
