//! Vendors' own files, which are not ours to publish, against the figures kept beside them.

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::support::{Look, assert_says, options};

#[test]
fn each_file_in_the_folder_gives_its_expected_figures() {
    let Some(folder) = std::env::var_os("LADDER_VENDOR_FILES").map(PathBuf::from) else {
        // The test harness would hide what `eprintln!` says.
        let notice = "skipped: LADDER_VENDOR_FILES names no folder of vendors' files";
        return writeln!(std::io::stderr(), "{notice}").unwrap();
    };
    let expected = std::fs::read(folder.join("expected.json")).unwrap();
    let expected: Map<String, Value> = serde_json::from_slice(&expected).unwrap();
    let files = folder.read_dir().unwrap().count() - 1;
    assert!(files > 0 && files == expected.len(), "each file needs an entry in expected.json");

    for (name, figures) in &expected {
        let result = ladder_data::read(&folder.join(name), &options(""));
        if let Some(reason) = figures["refuse"].as_str() {
            // The reason is prose, with the words that the message must have in brackets.
            let words = reason.split(['(', ')']).nth(1).unwrap_or_default();
            assert_says(&result.expect_err(name), &words.split(", ").collect::<Vec<_>>());
            continue;
        }
        let loaded = result.unwrap_or_else(|error| panic!("{error}"));
        let (times, close) = (loaded.times(), loaded.bars.close());
        assert_eq!(figures["bars"], close.len(), "{name}");
        for (end, bar) in [("first", 0), ("last", close.len() - 1)] {
            assert_eq!(figures[format!("{end}_time")], times[bar], "{name}");
            assert_eq!(figures[format!("{end}_close")], close[bar], "{name}");
        }
        for price in ["open", "high", "low", "close"] {
            let Some(wanted) = figures.get(format!("{price}_sum")) else { continue };
            let sum = loaded.bars.column(price).map(|column| column.values().iter().sum::<f64>());
            let is_right = match (sum, wanted.as_f64()) {
                (Some(sum), Some(wanted)) => (sum / wanted - 1.0).abs() < 1e-9,
                (sum, wanted) => sum == wanted,
            };
            assert!(is_right, "{name}: the sum of `{price}` is {sum:?}, and not {wanted}");
        }
    }
}
