//! Objectives, pools, and what a replay tells of its bars and of the next one.

use serde_json::{Value, json};

use crate::support::{Folder, SMA, STOCKS, assert_near, listed};

fn rows(folder: &Folder, script: &str) -> Vec<Value> {
    folder.json(script)["rows"].as_array().unwrap().clone()
}

fn number(row: &Value, key: &str) -> f64 {
    row[key].as_f64().unwrap()
}

#[test]
fn keep_and_rank_are_a_filter_and_a_sort_of_all_the_rows() {
    let folder = Folder::new();
    let score = |row: &Value| number(row, "total_return") - number(row, "max_drawdown") / 2.0;
    let mut all = rows(&folder, SMA);
    all.retain(|row| {
        number(row, "max_drawdown") < 0.04
            && number(row, "trades") >= number(&row["params"], "fast")
    });
    all.sort_by(|a, b| score(b).total_cmp(&score(a)));
    assert!((4..100).contains(&all.len()), "{}", all.len());
    let own =
        "--keep 'max_drawdown < 4% and trades >= fast' --rank 'total_return - max_drawdown / 2'";
    for (more, count) in [("", all.len()), ("--top 3", 3), ("--top 3 --engine reference", 3)] {
        let found = rows(&folder, &format!("{SMA} {own} {more}"));
        assert_eq!(found.len(), count);
        for (got, wanted) in found.iter().zip(&all) {
            assert_eq!(got["params"], wanted["params"]);
            assert_near(&got["score"], score(wanted));
        }
    }
    let checked = folder.json(&format!("{} {own} --shuffles 5", SMA.replace("sweep", "validate")));
    assert_eq!(checked["winner"]["params"], all[0]["params"]);
}

#[test]
fn a_null_fails_keep_and_a_slip_is_named() {
    let folder = Folder::new();
    let idle = "ladder sweep data/example.csv --long 'close > n' --max-bars 5 --param n=1,1e9";
    assert_eq!(rows(&folder, &format!("{idle} --keep 'not win_rate > 2'")).len(), 1);
    assert!(folder.refused(&format!("{idle} --keep 'sharp > 1'")).contains("`sharpe`"));
    assert!(folder.refused(&format!("{idle} --rank 'sma(sharpe, 3)'")).contains("--rank"));
}

#[test]
fn a_pools_row_is_made_of_each_files_own() {
    let folder = Folder::new();
    folder.ok(STOCKS);
    let sweep = "ladder sweep stocks --preset sma-cross --param fast=5,10 --param slow=40";
    let apart = rows(&folder, sweep);
    for how in ["median", "mean", "worst"] {
        for row in rows(&folder, &format!("{sweep} --pool {how}")) {
            let sorted = |key| {
                let own = apart.iter().filter(|own| own["params"] == row["params"]);
                let mut values = Vec::from_iter(own.map(|own| number(own, key)));
                values.sort_by(f64::total_cmp);
                values
            };
            for (key, worst) in [("sharpe", 0), ("max_drawdown", 11)] {
                let values = sorted(key);
                let wanted = match how {
                    "median" => values[5].midpoint(values[6]),
                    "mean" => values.iter().sum::<f64>() / 12.0,
                    _ => values[worst],
                };
                assert_near(&row[key], wanted);
            }
            assert_near(&row["trades"], sorted("trades").iter().sum());
            assert_near(
                &row["profitable"],
                sorted("total_return").iter().filter(|&&own| own > 0.0).count() as f64 / 12.0,
            );
            assert_eq!(row["symbols"], 12);
        }
    }
    let ran =
        folder.run("ladder sweep stocks --long 'rsi(close, 14) < 17' --max-bars 5 --pool median");
    assert!(ran.stderr.contains("fewer trades than symbols"), "{ran:?}");
}

const CANDLES: &str = "date,open,high,low,close
2024-01-01,10,10,10,10
2024-01-02,10,12,10,12
2024-01-03,10,15,9,14
2024-01-04,14,14,8,9
2024-01-05,9,16,9,16
";
const RULES: &str = "ladder replay a.csv --let 'gap=close - open' --long 'gap > 0 and close > sma(close, 2)' --stop-loss 15% --take-profit 100%";

#[test]
fn the_bars_of_a_replay_tell_why_it_traded() {
    let folder = Folder::new();
    folder.write("a.csv", CANDLES);
    let found = folder.json(&format!("{RULES} --bars-out bars.csv"));
    insta::assert_snapshot!(folder.read("bars.csv"));
    let (trade, metrics) = (&found["trades"][0], &found["metrics"]);
    assert_near(&trade["mae"], -0.15);
    assert_near(&trade["mfe"], 0.5);
    for (key, value) in
        [("avg_trade", -0.15), ("avg_bars", 1.0), ("drawdown_bars", 2.0), ("excess_return", -0.75)]
    {
        assert_near(&metrics[key], value);
    }
}

#[test]
fn next_is_what_one_more_bar_would_try_to_fill() {
    let folder = Folder::new();
    folder.write("a.csv", CANDLES);
    for (more, wanted) in [
        ("--end 2024-01-01", "flat null null null null"),
        ("", "flat long null null null"),
        ("--entry-limit 'close - 1'", "flat long 15.0 null null"),
        ("--end 2024-01-03", "long null null 8.5 20.0"),
        ("--end 2024-01-03 --exit-long 'close > 13'", "long close null 8.5 20.0"),
    ] {
        let found = folder.json(&format!("{RULES} {more}"));
        assert_eq!(
            listed(&json!([found["next"]]), &["position", "order", "price", "stop", "target"]),
            wanted,
            "{more}"
        );
    }
}
