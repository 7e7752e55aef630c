//! Typed columns give what their text gives.

use std::cell::Cell;
use std::sync::Arc;

use arrow_array::*;
use ladder_data::{ReadOptions, Trial, read_from};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const ODD: [f64; 6] = [f64::NAN, -f64::NAN, f64::INFINITY, -0.0, -2.5, 5e-324];

fn table(random: &mut ChaCha8Rng) -> RecordBatch {
    let mut below = |limit: usize| random.next_u32() as usize % limit;
    let (rows, rarely) = ([30, 30, 30, 2_050][below(4)], [10, 10_000][below(2)]);
    // Before a zone's first standard time, over a change of clocks, and past the last year.
    let first = [-3_000_000_000, 1_615_690_000, 1_615_690_000, 9_214_600_000i64][below(4)];
    let zone = [None, Some("UTC"), Some("America/New_York"), Some("+05:30")][below(4)];
    let kind = below(6);
    let seconds: Vec<_> =
        (0..rows).map(|row| (below(rarely) > 0).then_some(first + 3_600 * row)).collect();
    let counts =
        |unit: i64| seconds.iter().map(|s| Some((*s)? * unit + unit / 7)).collect::<Vec<_>>();
    let time: ArrayRef = match kind {
        0 => Arc::new(TimestampSecondArray::from(counts(1)).with_timezone_opt(zone)),
        1 => Arc::new(TimestampMillisecondArray::from(counts(1_000)).with_timezone_opt(zone)),
        2 => Arc::new(TimestampMicrosecondArray::from(counts(1_000_000)).with_timezone_opt(zone)),
        3 => {
            Arc::new(TimestampNanosecondArray::from(counts(1_000_000_000)).with_timezone_opt(zone))
        }
        4 => Arc::new(Int64Array::from(counts(1_000))),
        _ => Arc::new(StringArray::from_iter(
            counts(1_000_000_000).into_iter().map(|ns| ns.map(ladder_data::format_time)),
        )),
    };
    let mut floats = || -> Vec<_> {
        let float = |_| match below(rarely) {
            0 => ODD.get(below(ODD.len() + 2)).copied(),
            _ => Some((1 + below(1 << 30)) as f64 / 7.0),
        };
        (0..rows).map(float).collect()
    };
    let (close, single, whole) = (floats(), floats(), floats());
    let whole = whole.iter().map(|value| value.map(f64::to_bits));
    let columns: [(_, ArrayRef); 6] = [
        ("time", time),
        ("close", Arc::new(Float64Array::from(close))),
        ("single", Arc::new(Float32Array::from_iter(single.iter().map(|v| Some((*v)? as f32))))),
        ("large", Arc::new(UInt64Array::from_iter(whole.clone()))),
        ("signed", Arc::new(Int32Array::from_iter(whole.clone().map(|v| Some(v? as i32))))),
        ("flag", Arc::new(BooleanArray::from_iter(whole.map(|v| Some(v? % 2 == 0))))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

#[test]
fn both_paths_agree_on_typed_columns() {
    let quick_rows = Cell::new(0);
    for seed in 0..90 {
        let file = &super::saved(table(&mut ChaCha8Rng::seed_from_u64(seed)))[seed as usize % 3];
        let [plain, quick] = [None, Some(&quick_rows)].map(|quick_rows| {
            let mut options = ReadOptions::default();
            options.skip_bad_rows = seed % 4 > 0;
            options.trial = Some(Trial { sample_rows: 8, chunk_bytes: 1, quick_rows });
            read_from(&file[..], "f", &options).map(|loaded| (loaded.notes, loaded.bars))
        });
        assert_eq!(quick, plain, "seed {seed}");
    }
    assert!(quick_rows.get() > 10_000, "the quick path took only {} rows", quick_rows.get());
}
