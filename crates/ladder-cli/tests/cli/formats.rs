//! A sweep's CSV and JSON.

use serde_json::json;

use crate::support::{Folder, SMA};

/// Held from 4 to 5 this gains 25%, and held from 4 to 2 it loses 50%.
const CLOSES: &str = "close,label\n4,a\n5,b\n2,c\n";
const HOLD: &str = "--long 'close == 4' --fill close --max-bars n --param n=1,2 --engine reference";

#[test]
fn json_has_the_documented_shape() {
    let folder = Folder::new();
    folder.write("a.csv", CLOSES);
    let metrics = "--metrics trades,pnl_pp,profit_factor,ruined";
    let sweep = format!("ladder sweep a.csv {HOLD} --size s --param s=0.5 {metrics}");
    let text = folder.ok(&format!("{sweep} --threads 1 --format json"));
    let json: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!(json["rows"][1]["pnl_pp"], -50.0);
    let (before, after) = text.split_once("\"seconds\":").unwrap();
    let (_, after) = after.split_once(',').unwrap();
    insta::assert_snapshot!(format!("{before}\"seconds\":…,{after}"));
}

#[test]
fn csv_has_the_parameters_and_then_only_the_metrics_asked_for() {
    let folder = Folder::new();
    folder.write("a.csv", CLOSES);
    let flags = "--metrics pnl_pp,profit_factor,ruined --rank max_drawdown --format csv";
    assert_eq!(
        folder.ok(&format!("ladder sweep a.csv {HOLD} {flags}")),
        "n,pnl_pp,profit_factor,ruined\n1,25.0,,false\n2,-50.0,0.0,false\n"
    );
}

#[test]
fn numbers_read_back_as_the_librarys() {
    let folder = Folder::new();
    let bars = folder.bars("data/example.csv");
    let study = ladder::Study::new(&bars, &ladder::Settings::preset("sma-cross").unwrap()).unwrap();
    let (rows, _) = study.ranked(&ladder::RunOptions::new()).unwrap();
    let sweep = format!("{SMA} --rank sharpe --metrics sharpe");
    let (json, csv) = (folder.json(&sweep), folder.ok(&format!("{sweep} --format csv")));
    assert_eq!(csv.lines().count(), 1 + rows.len());
    for (at, (row, line)) in rows.iter().zip(csv.lines().skip(1)).enumerate() {
        let sharpe = row.metrics.get(ladder::Metric::Sharpe);
        assert_eq!(json["rows"][at]["sharpe"].as_f64(), sharpe);
        assert_eq!(line.rsplit(',').next().unwrap().parse().ok(), sharpe);
    }
}

#[test]
fn the_recorded_strategy_repeats_the_run() {
    let folder = Folder::new();
    let first = folder.json("ladder sweep data/example.csv --preset macd --sample 5 --seed 3");
    let mut toml = String::new();
    for (key, value) in first["strategy"].as_object().unwrap() {
        match value.as_object() {
            Some(table) => {
                toml.extend(table.iter().map(|(name, v)| format!("{key}.{name} = {v}\n")))
            }
            None => toml += &format!("{key} = {value}\n"),
        }
    }
    folder.write("again.toml", &toml);
    let again = folder.json("ladder sweep data/example.csv --strategy again.toml");
    assert_eq!((&again["rows"], &again["run"]["points"]), (&first["rows"], &json!(5)));
}

#[test]
fn several_files_each_get_their_top_and_share_only_common_settings() {
    let folder = Folder::new();
    folder.write("a.csv", CLOSES);
    let sweep = "ladder sweep a.csv data/example.csv --preset sma-cross --top 2";
    let json = folder.json(sweep);
    let paths: Vec<_> = json["rows"].as_array().unwrap().iter().map(|row| &row["data"]).collect();
    assert_eq!(paths, ["a.csv", "a.csv", "data/example.csv", "data/example.csv"]);
    assert_eq!([&json["data"][0]["bars"], &json["data"][1]["bars"]], [3, 2000]);
    assert_eq!(json["run"]["points"], 2 * 174);
    assert_eq!((json["strategy"].get("fill"), &json["strategy"]["top"]), (None, &json!("2")));
    insta::assert_snapshot!(folder.ok(sweep));
}

#[test]
fn a_parameter_named_like_a_column_gets_a_prefix() {
    let sweep = "ladder sweep data/example.csv data/example.csv --long true --format csv \
        --max-bars 'trades + data + cagr' --param trades=1 --param data=1 --param cagr=1 \
        --metrics trades";
    let csv = Folder::new().ok(sweep);
    assert_eq!(csv.lines().next(), Some("data,param_trades,param_data,cagr,trades"));
}

#[test]
fn a_path_is_no_formula_and_carries_no_escape() {
    let folder = Folder::new();
    folder.write("=1+1,\u{1b}[2J\u{9b}.csv", CLOSES);
    let sweep = format!("ladder sweep =* =* {HOLD}");
    let csv = folder.ok(&format!("{sweep} --format csv"));
    assert!(csv.contains("\n\"'=1+1,\u{fffd}[2J\u{fffd}.csv\",1,"), "{csv}");
    assert_eq!(folder.json(&sweep)["rows"][0]["data"], "=1+1,\u{1b}[2J\u{9b}.csv");
    for flags in ["", "--format json", "--start 9", "--format =*"] {
        // Forcing colour keeps the stream from stripping escapes, as on a terminal.
        let shown = folder.run(&format!("CLICOLOR_FORCE=1 {sweep} {flags} 2>&1")).stdout;
        assert!(shown.contains("=1+1"), "{shown}");
        assert!(!shown.contains("\u{1b}[2J") && !shown.contains('\u{9b}'), "{shown:?}");
    }
}
