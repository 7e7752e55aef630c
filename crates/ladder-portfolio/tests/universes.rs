//! The engine against the reference, on generated universes.

use ladder_cases::portfolios::{case, compare};

#[test]
fn generated_portfolios_give_the_references_trades_and_metrics() {
    let found = (0..500).map(|seed| compare(&case(seed)).unwrap_or_else(|fault| panic!("{fault}")));
    let found: Vec<usize> = found.collect();
    let trading = found.iter().filter(|&&count| count > 0).count();
    assert!(trading > 300 && found.iter().sum::<usize>() > 100_000, "{trading} of {found:?}");
}
