//! The engine against the reference, on generated universes.

use ladder_cases::portfolios::{case, compare, wide_case};
use ladder_rules::Settings;

#[test]
fn generated_portfolios_give_the_references_trades_and_metrics() {
    let found = (0..500).map(|seed| compare(&case(seed)).unwrap_or_else(|fault| panic!("{fault}")));
    let found: Vec<usize> = found.collect();
    let trading = found.iter().filter(|&&count| count > 0).count();
    assert!(trading > 300 && found.iter().sum::<usize>() > 100_000, "{trading} of {found:?}");
}

fn found(symbols: usize, strategy: &str) -> usize {
    let case = wide_case(1, symbols, Settings::from_toml(strategy, "test").unwrap());
    compare(&case).unwrap_or_else(|fault| panic!("{fault}"))
}

#[test]
fn grids_that_fill_many_groups_and_lists_give_the_references_metrics() {
    let many_entries = r#"long = "rsi(close, 2) < level"
        exit-long = "close > sma(close, 3)"
        score = "-rsi(close, 2)"
        positions = "k"
        params = { k = "1,4", level = "20..89" }"#;
    let many_slots = r#"long = "close < close[1]"
        short = "close > close[2]"
        max-bars = 4
        positions = "k"
        size = "share"
        fee = "0.1%"
        params = { k = "1..9", share = "5%..45%:5%" }"#;
    let many_exits = r#"long = "close < close[1]"
        max-bars = "n"
        positions = 3
        params = { n = "1..40" }"#;
    for strategy in [many_entries, many_slots, many_exits] {
        assert!(found(9, strategy) > 500, "{strategy}");
    }
}

#[test]
fn many_symbols_are_put_in_the_references_order() {
    let slots = r#"long = "close > close[1] or every(9)"
        max-bars = 3
        score = "roc(close, 2)"
        positions = "k"
        params = { k = "5,150" }"#;
    let best = r#"weight = "if(rank(round(2000 * roc(close, n)), close > close[n]) <= k, 1 / k, 0)"
        rebalance = "every(5)"
        params = { n = "2,5", k = "1,2,3,7,20" }"#;
    let all = r#"weight = "(rank(roc(close, 3)) - 120) / 20000"
        rebalance = "every(7)""#;
    for strategy in [slots, best, all] {
        assert!(found(260, strategy) > 500, "{strategy}");
    }
}

#[test]
fn weights_with_costs_of_their_own_give_the_references_metrics() {
    let strategy = r#"weight = "if(close > close[2], 0.3, -0.2)"
        rebalance = "every(3)"
        fee = "f"
        slippage = "s"
        params = { f = "-0.01%,0,0.1%,1%", s = "0,0.05%,0.2%" }"#;
    assert!(found(9, strategy) > 500);
}
