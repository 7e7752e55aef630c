//! Trades and figures that other backtesters gave.
//!
//! A folder has the price files and a `cases.json`: a list of
//! `{"name", "file", "args": [flags], "metrics": {name: value}, "trades": [closed trades]}`, each
//! trade being `[side, entry_bar, exit_bar, entry_price, exit_price]`.

use std::path::Path;

use ladder::{Metric, Reason};
use serde_json::{Value, from_value};

use crate::support::*;

const TOLERANCE: f64 = 1e-8;

/// `tests/peers/make.py` wrote these.
#[test]
fn the_peers_give_the_same_trades_and_figures_on_the_example() {
    check(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/peers"));
}

#[test]
#[ignore = "needs real prices, which are not shipped, in the folder that LADDER_PEER_CASES names"]
fn the_peers_give_the_same_trades_and_figures_on_real_prices() {
    check(Path::new(&std::env::var_os("LADDER_PEER_CASES").expect("LADDER_PEER_CASES is set")));
}

fn check(folder: &Path) {
    let text = std::fs::read(folder.join("cases.json")).unwrap();
    let cases: Vec<Value> = serde_json::from_slice(&text).unwrap();
    assert!(!cases.is_empty());
    for case in &cases {
        let (name, file) = (&case["name"], folder.join(case["file"].as_str().unwrap()));
        let bars = ladder::Reader::new(&ladder::Settings::new()).read(&file).unwrap().bars;
        let args: Vec<String> = from_value(case["args"].clone()).unwrap();
        let study = study(&bars, &settings_of(&args));
        let replay = study.replay(&study.only_point().unwrap(), &reference()).unwrap();

        let wanted: Vec<(String, usize, usize, f64, f64)> =
            from_value(case["trades"].clone()).unwrap();
        let closed: Vec<_> = replay.trades.iter().filter(|t| t.reason != Reason::Open).collect();
        for (got, wanted) in closed.iter().zip(&wanted) {
            let same = (got.side.name(), got.entry_bar, got.exit_bar)
                == (&wanted.0, wanted.1, wanted.2)
                && near(got.entry_price, wanted.3, TOLERANCE)
                && near(got.exit_price, wanted.4, TOLERANCE);
            assert!(same, "{name}: {got:?} is not {wanted:?}");
        }
        assert_eq!(closed.len(), wanted.len(), "{name}");

        for (figure, wanted) in case["metrics"].as_object().unwrap() {
            let metric = Metric::ALL.iter().find(|metric| metric.name() == figure).unwrap();
            let (got, wanted) = (replay.metrics.get(*metric), wanted.as_f64());
            let same = got.zip(wanted).map_or(got == wanted, |(a, b)| near(a, b, TOLERANCE));
            assert!(same, "{name}: {figure} is {got:?}, and not {wanted:?}");
        }
    }
}
