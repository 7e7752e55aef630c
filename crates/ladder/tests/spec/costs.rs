//! Costs that read bars, and the cost of holding.

use ladder::Metric;

use crate::support::*;

const ROUND_TRIP: &str = "--long 'bar == 0' --exit-long 'bar == 2'";

#[test]
fn half_a_cent_a_share_is_read_at_the_close_of_the_fill_or_the_one_before() {
    let with = |fill: &str, metric_of| {
        metric(&stairs(5), &format!("{ROUND_TRIP} --fee '0.005 / close' --fill {fill}"), metric_of)
    };
    assert_near(with("close", Metric::TotalReturn), 124.995 / 105.005 - 1.0);
    assert_near(with("next-close", Metric::TotalReturn), 134.995 / 115.005 - 1.0);
    let (entry, exit) = (0.005 / 105.0, 0.005 / 125.0);
    assert_near(
        with("next-open", Metric::TotalReturn),
        130.0 * (1.0 - exit) / (110.0 * (1.0 + entry)) - 1.0,
    );
    assert_near(with("next-open", Metric::PnlPp), 100.0 * (20.0 / 110.0 - entry - exit));
}

#[test]
fn a_tick_of_slippage_is_a_tick_at_a_close_and_a_stop_takes_the_close_before() {
    let line = "--long 'bar == 0' --fill close --slippage '0.25 / close'";
    assert_eq!(
        trades(&stairs(5), &format!("{line} --max-bars 2")),
        ["long 0@105.25 2@124.75 time"]
    );
    assert_eq!(
        trades(&stairs(5), &format!("{line} --target-price 124.2")),
        ["long 0@105.25 2@123.93 take-profit"]
    );
}

#[test]
fn an_entry_is_skipped_while_a_cost_warms_up() {
    for cost in ["--fee", "--slippage", "--carry"] {
        let line = format!("--long true --exit-long false {cost} '0 * close[2]'");
        assert_eq!(trades(&stairs(5), &line), ["long 3@130 4@145 open"]);
    }
}

#[test]
fn a_fee_may_be_a_rebate_and_one_out_of_range_gives_its_bar() {
    assert_near(
        metric(&stairs(5), &format!("{ROUND_TRIP} --fee -1%"), Metric::TotalReturn),
        130.0 * 1.01 / (110.0 * 0.99) - 1.0,
    );
    assert_fails(
        &stairs(5),
        &format!("{ROUND_TRIP} --fee -1.1%"),
        "a rebate can be 1% at the most",
    );
    assert_fails(
        &stairs(5),
        &format!("{ROUND_TRIP} --fee 'bar / 3'"),
        "below 100%, and this is not at bar 3",
    );
    assert_fails(
        &stairs(5),
        &format!("{ROUND_TRIP} --slippage '(1 - bar) / 9'"),
        "from 0 to below 100%, and this is not at bar 2",
    );
}

#[test]
fn a_carry_is_paid_at_each_close_after_which_the_position_is_held() {
    // 10% a year is 1% a bar, on the closes of 115 and 125.
    let (carry, bars) = ("--bars-per-year 10 --carry", stairs(5));
    let long = replay(&bars, &format!("{ROUND_TRIP} {carry} 10%"));
    assert_near(long.metrics.get(Metric::TotalReturn), 17.6 / 110.0);
    assert_near(long.trades[0].trade_return, 17.6 / 110.0);
    assert_near(long.metrics.get(Metric::PnlPp), 2_000.0 / 110.0);
    let earned = format!("--short 'bar == 2' --exit-short false {carry} 'side * 10%'");
    assert_near(metric(&bars, &earned, Metric::TotalReturn), (-15.0 + 1.35 + 1.45) / 130.0);
    assert_near(
        metric(&bars, &format!("{earned} --close-at-end true"), Metric::TotalReturn),
        (-15.0 + 1.35) / 130.0,
    );
    assert_eq!(metric(&bars, &format!("{ROUND_TRIP} {carry} 600%"), Metric::Ruined), Some(1.0));
    assert_fails(&bars, &format!("{ROUND_TRIP} --carry 3"), "did you mean `3%`?");
}
