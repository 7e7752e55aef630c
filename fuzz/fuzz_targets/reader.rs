//! Any bytes give bars or an error. The last byte picks the options.

#![no_main]

use ladder_data::{ReadOptions, read_from};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, file)) = input.split_last() else { return };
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
        _ => {}
    }
    match read_from(file, "f", &options) {
        Ok(loaded) => assert!(loaded.bars.bars_per_year().is_finite()),
        Err(error) => assert!(error.to_string().starts_with(['f'])),
    }
});
