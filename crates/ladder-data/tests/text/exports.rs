//! Folders of exported files, against the figures in the `expected.json` beside them.

use std::path::Path;

use serde_json::{Map, Value};

use crate::support::{Look, assert_says, options_of};

#[test]
#[cfg(all(feature = "columnar", feature = "workbook"))]
fn each_made_up_export_gives_its_figures() {
    check_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/exports"));
}

#[test]
#[ignore = "needs vendors' own files, which are not ours to publish, in LADDER_VENDOR_FILES"]
fn each_real_export_gives_its_figures() {
    let folder = std::env::var_os("LADDER_VENDOR_FILES");
    check_folder(Path::new(&folder.expect("LADDER_VENDOR_FILES should name a folder")));
}

fn check_folder(folder: &Path) {
    let expected = std::fs::read(folder.join("expected.json")).unwrap();
    let expected: Map<String, Value> = serde_json::from_slice(&expected).unwrap();
    let files = folder.read_dir().unwrap().count() - 1;
    assert!(files > 0 && files == expected.len(), "each file needs an entry in expected.json");
    let is_wrong = |(name, figures): &(&String, &Value)| {
        std::panic::catch_unwind(|| check(&folder.join(name), name, figures)).is_err()
    };
    let wrong: Vec<_> = expected.iter().filter(is_wrong).map(|(name, _)| name).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

fn check(path: &Path, name: &str, figures: &Value) {
    let flags = figures["flags"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let result = ladder_data::read(path, &options_of(flags));
    if let Some(reason) = figures["refuse"].as_str() {
        // The reason is prose, with the words that the message must have in brackets.
        let words = reason.split(['(', ')']).nth(1).expect("the reason has brackets");
        return assert_says(&result.expect_err(name), &words.split(", ").collect::<Vec<_>>());
    }
    let loaded = result.unwrap_or_else(|error| panic!("{error}"));
    let times = loaded.times();
    assert_eq!(figures["bars"], times.len(), "{name}");
    assert_eq!(figures["first_time"], times[0], "{name}");
    assert_eq!(figures["last_time"], times[times.len() - 1], "{name}");
    for column in ["open", "high", "low", "close", "volume"] {
        let values = loaded.bars.column(column).map(|column| column.values());
        for (key, found, tolerance) in [
            (format!("first_{column}"), values.map(|values| values[0]), 0.0),
            (format!("last_{column}"), values.map(|values| values[times.len() - 1]), 0.0),
            (format!("{column}_sum"), values.map(|values| values.iter().sum()), 1e-9),
        ] {
            let Some(wanted) = figures.get(&key).map(Value::as_f64) else { continue };
            let is_right = match (found, wanted) {
                (Some(found), Some(wanted)) => (found - wanted).abs() <= tolerance * wanted,
                _ => found == wanted,
            };
            assert!(is_right, "{name}: {key} is {found:?}, and not {wanted:?}");
        }
    }
}
