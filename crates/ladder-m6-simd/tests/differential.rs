//! M6 against the reference, at every SIMD level that the machine has.
//! `cargo xtask equiv --deep` runs the generated cases at length.

use ladder_cases::agreement::{compare, metric_mismatch};
use ladder_cases::sweeps::{flips, wide};
use ladder_cases::{Prices, bars, case};
use ladder_core::{Bars, Column, Metric};
use ladder_m6_simd::M6;
use ladder_rules::{Graph, Key, Settings, compile};

/// The positions that the reference found, once M6 has agreed on every point.
fn agreed(bars: Bars, settings: Settings) -> usize {
    let mut custom = case(0);
    (custom.bars, custom.settings) = (bars, settings);
    compare(&custom).unwrap_or_else(|fault| panic!("{fault}"))
}

#[test]
fn generated_strategies_give_the_references_trades_and_metrics() {
    // In the last two, a reversal is stopped out on the bar of its entry as the old position's time runs out.
    let positions = (0..600)
        .chain([18_574, 60_942])
        .map(|seed| compare(&case(seed)).unwrap_or_else(|fault| panic!("{fault}")));
    assert!(positions.sum::<usize>() > 30_000);
}

#[test]
fn averages_agree_on_prices_that_defeat_running_sums() {
    for prices in Prices::ALL {
        let mut positions = 0;
        for rule in [
            "sma(close, n) > sma(close, 2 * n + 1)",
            "hma(close, n) < hma3(close, n)",
            "close < bb_upper(close, n, 1)",
            "zscore(close, n) < 0.5",
            "close >= vwma(close, n)[1] * 0.999",
        ] {
            positions += agreed(bars(prices, 1, 8_193), flips(rule).with_param("n", "2,9,40"));
        }
        // A flat market holds its first position to the end.
        assert_eq!(positions == 15, prices == Prices::Flat, "{prices:?}: {positions}");
    }
}

#[test]
fn bars_windows_and_lags_agree_at_every_word_and_tile_edge() {
    for edge in [64, 1_024, 2_048] {
        let around = format!("{},{edge},{}", edge - 1, edge + 1);
        for count in [edge - 1, edge, edge + 1] {
            let settings = flips("close > wma(close, 5)")
                .with(Key::Trail, "trail")
                .with_param("trail", "0,0.1%");
            assert!(agreed(bars(Prices::Calm, 2, count), settings) > 0);
        }
        for rule in [
            "close > sma(close, n)",
            "(close > open)[n]",
            "close / sma(close, n) > 1",
            "close > highest(close, n)[1] - ema(high - low, n)",
        ] {
            assert!(
                agreed(
                    bars(Prices::FineTicks, 3, 2 * edge + 70),
                    flips(rule).with_param("n", &around)
                ) > 0
            );
        }
    }
}

#[test]
fn a_margin_just_inside_or_outside_the_tie_threshold_is_settled_as_the_reference_does() {
    for rule in [
        "sma(close, 20) + gap * close > sma(close, 20)",
        "hma(close, 30) + gap * close > hma(close, 30)",
    ] {
        let settings = flips(rule).with_param("gap", "0.9997e-12..1.0003e-12/7");
        assert!(
            agreed(bars(Prices::Calm, 4, 2_100), settings) > 100,
            "rounding flips it to and fro"
        );
    }
}

#[test]
fn equal_sides_tie_however_they_are_written() {
    for rule in
        ["hma(close, 40) == hma(close, 40)", "2 * wma(close, 9) >= wma(close, 9) + wma(close, 9)"]
    {
        assert_eq!(agreed(bars(Prices::Wild, 7, 4_200), flips(rule)), 1, "{rule}");
    }
}

#[test]
fn whatever_a_window_feeds_agrees() {
    for rule in [
        "sma(zscore(close, n), 5) > 0.1",
        "highest(sma(close, n), 30) <= sma(close, n)",
        "std(sma(close, n), 7) * sma(volume, n) > 0.2 * close",
        "log(sma(close, n)) > log(close) - sqrt(std(close, n) / close) / 50",
        "if(close > open, sma(close, n), min(wma(close, n), high))[70] < abs(sma(close, 3))",
        "(close - sma(close, n)) / (sma(close, 4) - sma(close, n)) > 1",
        "ema(sma(close, n), 5) > supertrend(n, 2) or adx(n) > 30",
    ] {
        let kinds = [Prices::Volatile, Prices::FlatStretches, Prices::CoarseTicks];
        let one = |prices| agreed(bars(prices, 8, 2_200), flips(rule).with_param("n", "2,9,1100"));
        assert!(kinds.into_iter().map(one).sum::<usize>() > 50, "{rule}");
    }
}

#[test]
fn an_average_that_decays_to_nothing_is_flushed_as_the_reference_does() {
    let column = |name, value: fn(usize) -> f64| Column::new(name, (0..2_100).map(value).collect());
    let columns = vec![column("close", |_| 1.0), column("pulse", |bar| f64::from(bar == 5))];
    let settings = flips("ema(pulse, n) > 0").with_param("n", "2,3,4");
    // Each is short, long from the pulse, and short again once 0.6 or less to the power of its age underflows.
    assert_eq!(agreed(Bars::new(None, columns).unwrap(), settings), 9);
}

#[test]
fn equity_that_comes_near_ruin_or_shrinks_past_f64_agrees() {
    let settings = flips("close > close[n]").with(Key::Size, "size").with_param("n", "1,7");
    let settings = settings.with_param("size", "0.001,0.5,1,2,5,40");
    for (seed, prices) in (0..12).zip([Prices::NearRuin, Prices::Volatile].into_iter().cycle()) {
        let fee = ["0", "1bp", "30%"][seed as usize % 3];
        assert!(agreed(bars(prices, seed, 3_000), settings.clone().with(Key::Fee, fee)) > 1_000);
    }
}

#[test]
fn an_overflow_is_the_references_error_and_a_huge_value_is_no_error() {
    for (rule, trades) in [
        ("close * 1e300 * volume * 1e9 > 0", false),
        ("sma(close * 1e200, 3) > close * 1e200", true),
    ] {
        assert_eq!(agreed(bars(Prices::Calm, 5, 300), flips(rule)) > 0, trades);
    }
}

/// Generated grids are too small to fill many vectors, or to screen words by their ranges.
#[test]
fn wide_batches_agree() {
    let sweeps = wide(1.0, "2..200");
    for (settings, prices) in
        sweeps.iter().zip([Prices::Gaps, Prices::FineTicks].into_iter().cycle())
    {
        let bars = bars(prices, 6, 8_300);
        let (strategy, market) = compile(settings, &bars).unwrap();
        let points: Vec<_> =
            (0..strategy.grid().product()).map(|index| strategy.grid().values(index)).collect();
        let m6 = M6::new(&market, &strategy);
        let mut rows = Vec::new();
        m6.evaluate(&points, Metric::ALL, &|| false, &mut rows).unwrap();
        assert_eq!(rows.len(), points.len());
        for (values, got) in points.iter().zip(rows) {
            let mut graph = Graph::default();
            let point = strategy.bind(values, &mut graph).unwrap();
            let want = ladder_reference::backtest(&market, &graph, &point).unwrap().metrics;
            assert!(want.get(Metric::Trades) > Some(5.0));
            assert_eq!(
                metric_mismatch(&want, &got, Metric::ALL),
                None,
                "{values:?} of {settings:?}"
            );
        }
    }
}

#[test]
fn a_plan_that_several_markets_share_gives_each_its_own_metrics() {
    let all =
        [Prices::Calm, Prices::Volatile, Prices::NearRuin].map(|prices| bars(prices, 3, 1_500));
    let settings = flips("close > bb_upper(close, n, 0.5)")
        .with(Key::Trail, "atr(9) / close")
        .with_param("n", "2..40");
    let (strategy, first) = compile(&settings, &all[0]).unwrap();
    let markets = all.each_ref().map(|bars| first.with_bars(bars));
    let (points, mut together) = (Vec::from_iter((2..40).map(|n| vec![n.into()])), Vec::new());
    M6::new(&first, &strategy)
        .evaluate_on(&markets.each_ref(), &points, Metric::ALL, &|| false, &mut together)
        .unwrap();
    for (at, market) in markets.iter().enumerate() {
        let mut alone = Vec::new();
        M6::new(market, &strategy).evaluate(&points, Metric::ALL, &|| false, &mut alone).unwrap();
        assert!(together.iter().map(|point| point[at]).eq(alone));
    }
}
