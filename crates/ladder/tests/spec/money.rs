//! Costs, size, ruin and the metrics.

use ladder::Metric::{self, *};

use crate::support::*;

#[test]
fn a_trade_follows_the_stated_equity_formulas_on_either_side() {
    let bars = closes(&[100.0, 90.0, 110.0]);
    for (side, d, entry, exit) in [("long", 1.0, 102.0, 107.8), ("short", -1.0, 98.0, 112.2)] {
        let costs = "--fee 1% --slippage 2% --size 0.5 --fill close";
        let run = replay(&bars, &format!("--{side} 'bar == 0' --max-bars 2 {costs}"));
        let units = 0.5 / (entry * 1.01);
        let equity = |price: f64| 1.0 - 0.01 * units * entry + d * units * (price - entry);
        let last = equity(exit) - 0.01 * units * exit;
        assert_near(run.trades[0].trade_return, last - 1.0);
        assert_near(run.metrics.get(TotalReturn), last - 1.0);
        assert_near(run.metrics.get(PnlPp), (d * (exit - entry) / entry - 0.02) * 100.0);
        let drawdown = if d > 0.0 { 1.0 - equity(90.0) } else { 1.0 - last / equity(90.0) };
        assert_near(run.metrics.get(MaxDrawdown), drawdown);
    }
}

#[test]
fn the_open_position_is_valued_at_the_last_close_and_is_no_trade() {
    let run = replay(&closes(&[100.0, 150.0]), &format!("{HOLD} --fee 25% --slippage 20%"));
    assert_eq!(run.trades[0].exit_price, 150.0);
    let figures = [Trades, PnlPp, WinRate, Exposure].map(|metric| run.metrics.get(metric));
    assert_eq!(figures, [Some(0.0), Some(0.0), None, Some(1.0)]);
    // 1 buys 1/150 of a unit at 120 plus the fee.
    assert_near(run.metrics.get(TotalReturn), 0.0);
}

#[test]
fn monthly_returns_of_one_two_and_three_percent_have_a_sharpe_of_6_9282() {
    // No strategy can gain on its range's first bar, so the position is written out.
    use ladder_core::{Position, Reason, Side};
    use ladder_rules::compile;
    let bars = closes(&[101.0, 101.0 * 1.02, 101.0 * 1.02 * 1.03]);
    let (_, market) = compile(&flags(&format!("{HOLD} --bars-per-year 12")), &bars).unwrap();
    let held = Position {
        side: Side::Long,
        entry_bar: 0,
        entry_price: 100.0,
        exit_bar: 2,
        exit_price: bars.close()[2],
        size: 1.0,
        reason: Reason::Open,
        ambiguous: false,
    };
    let metrics = ladder_reference::money::metrics(&market, &Default::default(), &[held]);
    assert_eq!(format!("{:.4}", metrics.get(Sharpe).unwrap()), "6.9282");
}

#[test]
fn curve_metrics_come_from_every_bars_return() {
    // The returns are 0, 0.2, −0.25 and 0.25: a mean of 0.05, and squares about it of 0.155.
    let bars = closes(&[100.0, 120.0, 90.0, 112.5]);
    let line = format!("{HOLD} --bars-per-year 8");
    let (metrics, root) = (replay(&bars, &line).metrics, 8f64.sqrt());
    assert_near(metrics.get(TotalReturn), 0.125);
    // Four closes are three steps apart, and a year has eight.
    let cagr = 1.125f64.powf(8.0 / 3.0) - 1.0;
    assert_near(metrics.get(Cagr), cagr);
    assert_near(metrics.get(Sharpe), 0.05 / (0.155f64 / 3.0).sqrt() * root);
    assert_near(metrics.get(Sortino), 0.05 / 0.125 * root);
    assert_near(metrics.get(MaxDrawdown), 0.25);
    assert_near(metrics.get(Calmar), cagr / 0.25);
    assert_eq!(study(&bars, &flags(&format!("{line} --fee 1%"))).buy_and_hold(), metrics);
}

#[test]
fn trade_metrics_count_closed_trades_and_a_flat_one_is_no_win() {
    // The trades return 0.1, −0.2, 0 and 0.5.
    let bars = closes(&[100.0, 110.0, 100.0, 80.0, 70.0, 70.0, 100.0, 150.0]);
    let metrics = replay(&bars, "--long true --max-bars 1 --fill close").metrics;
    assert_eq!([Trades, WinRate, Exposure].map(|m| metrics.get(m).unwrap()), [4.0, 0.5, 0.5]);
    assert_near(metrics.get(ProfitFactor), 3.0);
    assert_near(metrics.get(PnlPp), 40.0);
    assert_near(metrics.get(TotalReturn), 1.1 * 0.8 * 1.5 - 1.0);
}

#[test]
fn a_reversal_compounds_both_trades_within_its_bar() {
    // Long from 100 to the open at 120, then short to 90: equity is 1, 1, 1.2 · 1.25.
    let bars = csv("open,close\n100,100\n100,100\n120,90\n");
    let metrics = replay(&bars, "--long 'bar == 0' --short 'bar == 1'").metrics;
    assert_near(metrics.get(TotalReturn), 0.5);
    assert_near(metrics.get(Sharpe), 1.0 / 3f64.sqrt());
}

#[test]
fn undefined_figures_are_null() {
    let missing = |bars: &[f64], line: &str| -> Vec<Metric> {
        let metrics = replay(&closes(bars), line).metrics;
        Metric::ALL.iter().copied().filter(|&metric| metrics.get(metric).is_none()).collect()
    };
    assert_eq!(
        missing(&[5.0], HOLD),
        [
            Cagr,
            Sharpe,
            Sortino,
            Calmar,
            WinRate,
            ProfitFactor,
            Metric::AvgTrade,
            Metric::AvgBars,
            Metric::Volatility
        ]
    );
    let winner = format!("{HOLD} --close-at-end true --bars-per-year 1e9");
    assert_eq!(missing(&[1.0, 2.0], &winner), [Cagr, Sortino, Calmar, ProfitFactor]);
}

#[test]
fn ruin_holds_equity_at_zero_and_later_trades_still_count() {
    let bars = closes(&[100.0, 50.0, 100.0, 100.0, 200.0, 400.0]);
    let run = replay(&bars, "--long true --max-bars 2 --size 2 --fill close");
    let figures = [Ruined, TotalReturn, Cagr, MaxDrawdown, Trades, WinRate];
    assert_eq!(figures.map(|m| run.metrics.get(m).unwrap()), [1.0, -1.0, -1.0, 1.0, 2.0, 0.5]);
    // One return of −1 among five of 0.
    assert_near(run.metrics.get(Sharpe), -1.0 / 6f64.sqrt());
}

#[test]
fn a_short_is_ruined_when_the_price_doubles() {
    let line = "--short true --exit-short false --fill close";
    assert_eq!(metric(&closes(&[100.0, 199.0, 50.0]), line, Ruined), Some(0.0));
    assert_eq!(metric(&closes(&[100.0, 200.0, 50.0]), line, Ruined), Some(1.0));
}

#[test]
fn a_losing_streak_that_underflows_is_no_ruin_and_keeps_its_sharpe() {
    // 2,000 trades halve equity, with a bar of 0 before each.
    let bars = closes(&[100.0, 50.0].repeat(2_000));
    let metrics = replay(&bars, "--long true --max-bars 1 --fill close").metrics;
    assert_eq!((metrics.get(Ruined), metrics.get(TotalReturn)), (Some(0.0), Some(-1.0)));
    assert_near(metrics.get(Sharpe), -(3_999f64 / 4_000.0).sqrt());
}

#[test]
fn a_fraction_that_looks_like_percent_needs_a_unit() {
    let bars = stairs(3);
    for (flag, suspect, fine) in [
        ("fee", "0.01", "0.0099"),
        ("slippage", "0.1", "10%"),
        ("stop-loss", "2", "200%"),
        ("take-profit", "1", "0.99"),
        ("trail", "3", "'close * 0 + 3'"),
    ] {
        let wanted = format!("did you mean `{suspect}%`?");
        assert_fails(&bars, &format!("{HOLD} --{flag} {suspect}"), &wanted);
        assert_fails(&bars, &format!("{HOLD} --{flag} x --param x=0,{suspect}"), &wanted);
        assert_eq!(trades(&bars, &format!("{HOLD} --{flag} {fine}")).len(), 1);
    }
    assert_eq!(trades(&bars, &format!("{HOLD} --fee '2 * x' --param x=100bp")).len(), 1);
}

#[test]
fn negative_costs_and_stops_and_costs_of_everything_are_errors() {
    for flag in ["slippage", "stop-loss", "take-profit", "trail", "max-bars"] {
        assert_fails(&stairs(3), &format!("{HOLD} --{flag} -1%"), "must be 0 or more");
    }
    assert_fails(&stairs(3), &format!("{HOLD} --fee -2%"), "a rebate can be 1% at the most");
    assert_fails(&stairs(3), &format!("{HOLD} --slippage 100%"), "below 100%");
}
