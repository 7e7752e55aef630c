//! A sweep in slices and shards, whose parts merge.

use ladder::{Bars, Key, Part, Row, RunOptions, Settings, Slice, Study};

fn bars() -> Bars {
    Bars::from_closes(ladder::synthetic_candles(3).take(400).map(|candle| candle.close).collect())
        .unwrap()
}

/// `where` keeps the 780 points of one corner.
fn settings() -> Settings {
    let grid = Settings::preset("sma-cross").unwrap().with_param("fast", "1..200");
    grid.with_param("slow", "1..40")
}

#[test]
fn slices_that_travel_as_bytes_merge_in_any_order_into_the_whole_runs_rows() {
    let (bars, options) = (bars(), RunOptions::new());
    let ranked =
        settings().with(Key::Rank, "trades").with(Key::Metrics, "calmar").with(Key::Size, 300);
    for (settings, is_ranked) in [
        (settings(), false),
        (settings().with(Key::Sample, 100).with(Key::Shard, "2/3"), false),
        (ranked.clone(), true),
        (ranked.with(Key::Top, 25), true),
    ] {
        let study = || Study::new(&bars, &settings).unwrap();
        let mut merged = Part::new(&study(), is_ranked);
        let slices: Vec<Slice> = study().slices(7, &options).unwrap().collect();
        for slice in slices.iter().rev() {
            let slice = serde_json::from_str(&serde_json::to_string(slice).unwrap()).unwrap();
            let bytes = study().with_slice(slice).part(is_ranked, &options).unwrap().to_bytes();
            assert!(Part::from_bytes(&bytes[..bytes.len() - 1]).is_none());
            merged.merge(&Part::from_bytes(&bytes).unwrap()).unwrap();
        }
        let mut whole = study().part(is_ranked, &options).unwrap();
        assert_eq!(merged.run.points, whole.run.points);
        let rows: Vec<Row> = whole.rows().collect();
        assert!(rows.len() >= 25 && merged.rows().eq(rows));
    }
}

#[test]
fn the_part_of_another_sweep_is_refused() {
    let bars = bars();
    let part = |metrics| {
        Part::new(&Study::new(&bars, &settings().with(Key::Metrics, metrics)).unwrap(), false)
    };
    assert!(part("sharpe").merge(&part("trades")).is_err());
}

#[test]
fn shards_are_even_under_where() {
    let bars = bars();
    let points = |shard| {
        let study = Study::new(&bars, &settings().with(Key::Shard, format!("{shard}/4"))).unwrap();
        study.part(false, &RunOptions::new()).unwrap().run.points
    };
    assert_eq!([1, 2, 3, 4].map(points), [195; 4]);
}
