//! `ladder validate`. The docs test holds its table.

use serde_json::{Value, json};

use crate::support::{Folder, SMA};

const VALIDATE: &str = "ladder validate data/example.csv --preset sma-cross";

fn keys(object: &Value) -> String {
    object.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ")
}

#[test]
fn json_has_the_winner_of_the_sweep_and_folds_that_equal_their_replays() {
    let folder = Folder::new();
    let found = folder.json(&format!("{VALIDATE} --fee 1bp --folds 2 --train 2"));
    assert_eq!(
        keys(&found),
        "schema data strategy winner walk_forward deflated_sharpe pbo plateau delay \
         break_even_fee verdicts run shuffle verdict"
    );
    assert_eq!(found["winner"], folder.json(&format!("{SMA} --fee 1bp --top 1"))["rows"][0]);
    assert!(["deflated_sharpe", "pbo", "break_even_fee"].iter().all(|&key| found[key].is_f64()));
    assert_eq!(keys(&found["verdicts"]["pbo"]), "grade sentence");
    let settings = ["folds", "train", "anchored"].map(|key| found["strategy"][key].as_str());
    assert_eq!(settings, ["2", "2", "false"].map(Some));

    let fold = &found["walk_forward"]["folds"][1];
    assert_eq!([&fold["train"], &fold["test"]], [&json!([500, 1499]), &json!([1500, 1999])]);
    let Value::Object(params) = &fold["params"] else { panic!("{fold}") };
    let params: Vec<_> = params.iter().map(|(name, n)| format!("--param {name}={n}")).collect();
    let replay =
        format!("{} --fee 1bp {}", VALIDATE.replace("validate", "replay"), params.join(" "));
    // Bars 500 and 1500 are 125 and 375 hours into the year.
    for (key, range) in [
        ("in_sample", "--start 2020-01-06T05:00 --end 2020-01-16T14:45"),
        ("out_of_sample", "--start 2020-01-16T15:00 --close-at-end"),
    ] {
        assert_eq!(fold[key], folder.json(&format!("{replay} {range}"))["metrics"]);
    }
}

#[test]
fn a_files_folds_reach_validate_and_mean_nothing_to_a_sweep_or_a_replay() {
    let folder = Folder::new();
    let rules = "long = 'close > close[n]'\nmax-bars = 3\n";
    folder.write("plain.toml", &format!("{rules}[params]\nn = 4"));
    folder.write("folds.toml", &format!("{rules}folds = 4\nanchored = true\n[params]\nn = 4"));
    let last_train = |flags: &str| {
        let found = folder.json(&format!("ladder validate data/example.csv --strategy {flags}"));
        found["walk_forward"]["folds"].as_array().unwrap().last().unwrap()["train"].clone()
    };
    assert_eq!(last_train("folds.toml"), json!([0, 1713]));
    assert_eq!(last_train("folds.toml --anchored=false --train 1"), json!([1200, 1599]));
    assert_eq!(last_train("plain.toml --anchored"), json!([0, 1865]));
    for command in ["sweep", "replay"] {
        let script = format!("ladder {command} data/example.csv --strategy");
        let strategy = |file| folder.json(&format!("{script} {file}"))["strategy"].take();
        assert_eq!(strategy("folds.toml"), strategy("plain.toml"));
        assert!(folder.refused(&format!("{script} plain.toml --folds 3")).contains("--folds"));
    }
    assert!(folder.refused(&format!("{VALIDATE} --folds -1")).contains("1 or more"));
}

#[test]
fn a_file_holds_the_json_or_a_row_for_each_fold() {
    let folder = Folder::new();
    let script = format!("{VALIDATE} --folds 3 --train 1 --metrics trades");
    for name in ["out.json", "out.csv", "out.parquet"] {
        assert_eq!(folder.ok(&format!("{script} --out {name}")), "");
    }
    let found: Value = serde_json::from_str(&folder.read("out.json")).unwrap();
    let row = |fold: &Value| {
        let cells = ["/train/0", "/train/1", "/test/0", "/test/1", "/params/fast", "/params/slow"];
        let cells = cells.into_iter().chain(["/in_sample/trades", "/out_of_sample/trades"]);
        cells.map(|at| fold.pointer(at).unwrap().to_string()).collect::<Vec<_>>().join(",") + "\n"
    };
    let rows: String = found["walk_forward"]["folds"].as_array().unwrap().iter().map(row).collect();
    let headings = "train_first_bar,train_last_bar,test_first_bar,test_last_bar,fast,slow,\
        in_sample_trades,out_of_sample_trades";
    assert_eq!(folder.read("out.csv"), format!("{headings}\n{rows}"));
    let file = std::fs::File::open(folder.path("out.parquet")).unwrap();
    let reader = parquet::file::reader::SerializedFileReader::new(file).unwrap();
    let records: Vec<_> = reader.into_iter().map(Result::unwrap).collect();
    assert_eq!((records.len(), records[0].len()), (3, 8));
    assert!(folder.refused(&format!("{script} --out data/example.csv")).contains("example.csv"));
}

#[test]
fn checks_that_cannot_be_made_are_null_and_explained_on_one_screen() {
    let folder = Folder::new();
    for (flags, words, key) in [
        ("--folds 1000", "Too few bars", "walk_forward"),
        ("--param fast=5 --param slow=20", "The grid has one point", "pbo"),
        ("--param slow=5000", "The winner never traded", "deflated_sharpe"),
        ("--min-trades 5000", "there is no winner", "winner"),
    ] {
        let table = folder.ok(&format!("{VALIDATE} {flags}"));
        assert!(table.contains(words) && !table.contains("NaN"), "{table}");
        assert!(table.lines().count() <= 30, "{table}");
        assert_eq!(folder.json(&format!("{VALIDATE} {flags}")).get(key), Some(&Value::Null));
    }
}
