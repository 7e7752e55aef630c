//! What the first release took and gave. The files in `released` are that release's own, and never change.

use serde_json::Value;

use crate::support::Folder;

const FILE: &str = "data/example.csv --strategy strategy.toml";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("strategy.toml", include_str!("released/strategy.toml"));
    folder
}

/// Where `new` lacks something that a program could read in `old`. New keys may only follow the old.
fn first_break(old: &Value, new: &Value) -> Option<String> {
    let within = |place: &dyn std::fmt::Display, old, new| {
        Some(format!("/{place}{}", first_break(old, new)?))
    };
    match (old, new) {
        (Value::Object(old), Value::Object(new)) if old.keys().eq(new.keys().take(old.len())) => {
            old.iter().find_map(|(key, old)| within(key, old, &new[key]))
        }
        (Value::Array(old), Value::Array(new)) if old.is_empty() || !new.is_empty() => {
            old.iter().zip(new).find_map(|(old, new)| within(&"item", old, new))
        }
        (Value::Number(old), Value::Number(new)) if old.is_f64() == new.is_f64() => None,
        (Value::String(_), Value::String(_))
        | (Value::Bool(_), Value::Bool(_))
        | (Value::Null, _) => None,
        _ => Some(format!(": {old} is now {new}")),
    }
}

#[test]
fn a_key_that_is_gone_moved_or_of_another_type_is_a_break() {
    let breaks =
        |new: &str| first_break(&serde_json::json!({"a": [1], "b": ""}), &new.parse().unwrap());
    assert_eq!(breaks(r#"{"a": [2, 3], "b": "x", "c": 0}"#), None);
    for new in [r#"{"a": [1]}"#, r#"{"a": [1], "c": 0, "b": ""}"#, r#"{"a": [1.5], "b": ""}"#] {
        assert!(breaks(new).is_some(), "{new}");
    }
}

#[test]
fn every_flag_is_still_taken() {
    for line in include_str!("released/flags.txt").lines() {
        let (command, flags) = line.split_once(' ').unwrap();
        let help = Folder::new().ok(&format!("ladder {command} --help"));
        let is_listed = |flag: &&str| help.split([' ', '[', '\n']).any(|word| word == *flag);
        assert_eq!(flags.split(' ').find(|flag| !is_listed(flag)), None, "{command}");
    }
}

#[test]
fn json_keeps_its_keys_their_order_and_their_types() {
    let replay = format!("replay {FILE} --param fast=5 --param slow=80 --end 2020-01-05");
    for (command, old) in [
        (format!("sweep {FILE}"), include_str!("released/sweep.json")),
        (replay, include_str!("released/replay.json")),
        (format!("validate {FILE}"), include_str!("released/validate.json")),
        ("inspect data/example.csv".into(), include_str!("released/inspect.json")),
    ] {
        let new = folder().json(&format!("ladder {command}"));
        assert_eq!(first_break(&old.parse().unwrap(), &new), None, "{command}");
    }
}

#[test]
fn a_stored_strategy_file_gives_its_stored_rows() {
    let old: Value = include_str!("released/sweep.json").parse().unwrap();
    let new = folder().json(&format!("ladder sweep {FILE}"));
    assert_eq!(new["strategy"], old["strategy"]);
    for at in 0..2 {
        let (old, new) = (&old["rows"][at], &new["rows"][at]);
        assert_eq!([&new["params"], &new["trades"]], [&old["params"], &old["trades"]]);
        assert!((new["sortino"].as_f64().unwrap() - old["sortino"].as_f64().unwrap()).abs() < 1e-9);
    }
    // The one key that this file has no use for.
    folder().ok("printf 'time,symbol,close\\n2020-01-01,A,1\\n' > a.csv; echo 'symbol = \"A\"' > a.toml; ladder sweep a.csv --strategy a.toml --long true --max-bars 1");
}

#[test]
fn csv_keeps_its_columns() {
    let header = |command: &str| {
        let (name, flags) = command.split_once(' ').unwrap_or((command, ""));
        let preset = if name == "inspect" { "" } else { "--preset sma-cross --param slow=80" };
        let csv = Folder::new()
            .ok(&format!("ladder {name} data/example.csv {preset} {flags} --format csv"));
        csv.lines().next().unwrap().to_owned()
    };
    assert_eq!(header("sweep"), "fast,slow,trades,pnl_pp,total_return,sharpe,max_drawdown");
    for (command, first) in [
        (
            "sweep --metrics all",
            "fast,slow,trades,pnl_pp,total_return,cagr,sharpe,sortino,max_drawdown,calmar,win_rate,profit_factor,exposure,ambiguous,ruined",
        ),
        (
            "replay --param fast=5",
            "side,entry_bar,entry_time,entry_price,exit_bar,exit_time,exit_price,return,reason",
        ),
        (
            "validate --metrics trades",
            "train_first_bar,train_last_bar,test_first_bar,test_last_bar,fast,slow,in_sample_trades,out_of_sample_trades",
        ),
        ("inspect", "time,open,high,low,close,volume"),
    ] {
        assert!((header(command) + ",").starts_with(&format!("{first},")), "{command}");
    }
}
