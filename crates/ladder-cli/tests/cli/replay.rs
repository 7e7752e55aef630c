//! `ladder replay`, and the command for it that ends a sweep's table.

use crate::support::Folder;

const POINT: &str = "ladder replay data/example.csv --preset sma-cross --param fast=50 \
    --param slow=200 --fee 0.05% --engine reference";

#[test]
fn the_table_has_the_trades_and_every_metric() {
    insta::assert_snapshot!(Folder::new().ok(POINT));
}

#[test]
fn csv_and_json_hold_the_same_trades() {
    let folder = Folder::new();
    folder.write("a.csv", "date,close\n2024-01-01,4\n2024-01-02,5\n2024-01-03,10\n");
    let replay = "ladder replay a.csv --long 'close == n' --short 'close == 5' --fill close \
        --param n=4 --engine reference";
    assert_eq!(
        folder.ok(&format!("{replay} --format csv --out a.json")),
        "side,entry_bar,entry_time,entry_price,exit_bar,exit_time,exit_price,return,reason,mae,mfe\n\
         long,0,2024-01-01T00:00:00Z,4.0,1,2024-01-02T00:00:00Z,5.0,0.25,signal,0.0,0.25\n\
         short,1,2024-01-02T00:00:00Z,5.0,2,2024-01-03T00:00:00Z,10.0,-1.0,open,-1.0,0.0\n"
    );
    let json: serde_json::Value = serde_json::from_str(&folder.read("a.json")).unwrap();
    assert_eq!(json["metrics"]["ruined"], true);
    insta::assert_snapshot!(folder.read("a.json"));
}

#[test]
fn a_files_choice_of_points_and_rows_is_ignored() {
    let folder = Folder::new();
    let rules = "long = 'close > sma(close, n)'\nmax-bars = 5\n";
    let choice = "where = 'n > 50'\nshard = '1/9'\nsample = 2\ntop = 1\nmetrics = 'sharpe'\n";
    folder.write("plain.toml", rules);
    folder.write("choosy.toml", &format!("{rules}{choice}min-trades = 9999"));
    let replay = "ladder replay data/example.csv --param n=10 --strategy";
    assert_eq!(
        folder.json(&format!("{replay} choosy.toml")),
        folder.json(&format!("{replay} plain.toml"))
    );
}

#[test]
fn the_printed_command_reproduces_the_best_row() {
    let folder = Folder::new();
    for name in ["it's $here.csv", "-dash.csv", "esc\u{1b}.csv"] {
        folder.write(name, &folder.read("data/example.csv"));
    }
    folder.ok("ladder presets macd > 'my macd.toml'");
    let rsi = "--long 'rsi(close, 5) < 30' --max-bars 9";
    for sweep in [
        "ladder sweep it* --preset macd --sample 9 --seed 4 --shard 2/2 --rank cagr".into(),
        "ladder sweep esc* --strategy 'my macd.toml' --param signal=3,4 --let line=close-open"
            .into(),
        "cat my* | ladder sweep data/example.csv --strategy /dev/stdin --sample 3".into(),
        format!("ladder sweep data/example.csv {rsi} --fee f --param f=1%..2%/4 --close-at-end"),
        format!("ladder sweep data/example.csv {rsi} --size s --param s=0.1..0.2/4 --tz -05:00"),
        format!("ladder sweep data/example.csv {rsi} --param k=1..3 --where 'k > 1'"),
        "ladder sweep --preset sma-cross --sample 3 --start 2020-01-05 -- -dash.csv".into(),
    ] {
        let table = folder.ok(&sweep);
        let command = table.split_once("replay the best row:\n").unwrap().1.trim();
        let replay = folder.json(command);
        let json = folder.ok(&sweep.replace("sweep", "sweep --top 1 --metrics all --format json"));
        let json: serde_json::Value = serde_json::from_str(&json).unwrap();
        assert_eq!(replay["params"], json["rows"][0]["params"], "{command}");
        for (name, value) in replay["metrics"].as_object().unwrap() {
            let swept = &json["rows"][0][name];
            let near = |(a, b): (f64, f64)| (a - b).abs() <= 1e-9 * a.abs().max(1.0);
            let same = value == swept || value.as_f64().zip(swept.as_f64()).is_some_and(near);
            assert!(same, "{command}: {name} is {value}, and was {swept}");
        }
    }
}
