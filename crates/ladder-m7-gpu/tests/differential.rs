//! M7 against the reference. `cargo xtask equiv --deep --rungs m7` runs the generated cases at length.

use std::sync::LazyLock;

use ladder_cases::device::{Coverage, compare};
use ladder_cases::sweeps::{flips, wide};
use ladder_cases::{Prices, bars, case};
use ladder_core::{Bars, Metric};
use ladder_m7_gpu::Device;
use ladder_rules::{Key, Settings};

static DEVICE: LazyLock<Option<Device>> =
    LazyLock::new(|| ladder_gpu::for_test().map(|gpu| Device::new(gpu).unwrap()));

fn agreed_on(device: &Device, bars: Bars, settings: Settings, metric: Metric) -> Coverage {
    let mut custom = case(0);
    (custom.bars, custom.settings) = (bars, settings);
    compare(device, &custom, metric).unwrap_or_else(|fault| panic!("{fault}"))
}

/// The positions that the device found, once it has settled every point as the reference does.
fn settled(device: &Device, bars: Bars, settings: Settings) -> usize {
    let coverage = agreed_on(device, bars, settings.clone(), Metric::Sharpe);
    assert!(
        coverage.points > 0 && coverage.settled == coverage.points,
        "{coverage:?} of {settings:?}"
    );
    coverage.positions
}

#[test]
fn generated_strategies_give_the_references_trades_and_bounded_metrics() {
    let Some(device) = &*DEVICE else { return };
    let mut all = Coverage::default();
    // The device has bounds for the metrics up to `ruined`, and leaves the others to the CPU.
    for (seed, &metric) in (0..800).zip(Metric::ALL[..=Metric::Ruined as usize].iter().cycle()) {
        all += compare(device, &case(seed), metric).unwrap_or_else(|fault| panic!("{fault}"));
    }
    assert!(
        all.settled > (all.points - all.ruined) * 19 / 20 && all.ruined < all.points / 10,
        "{all:?}"
    );
    assert!(all.positions > 25_000, "{all:?}");
    assert!(all.f32_rows > all.points / 2 && all.dropped > all.points / 5, "{all:?}");
}

#[test]
fn averages_are_settled_on_prices_that_defeat_running_sums() {
    let Some(device) = &*DEVICE else { return };
    // A short can be ruined, which is another reason to go to the CPU.
    let longs =
        |rule: &str| flips(rule).without(Key::Short).with(Key::ExitLong, format!("not ({rule})"));
    for prices in Prices::ALL {
        let mut positions = 0;
        for rule in [
            "sma(close, n) > sma(close, 2 * n + 1)",
            "hma(close, n) < hma3(close, n)",
            "rsi(close, n) > 50",
        ] {
            let (bars, settings) = (bars(prices, 1, 8_193), longs(rule).with_param("n", "2,9,40"));
            positions += match prices {
                // Its jumps undo each other to within a tie, which only the CPU can settle.
                Prices::NearRuin => agreed_on(device, bars, settings, Metric::Sharpe).positions,
                _ => settled(device, bars, settings),
            };
        }
        assert_eq!(positions == 0, prices == Prices::Flat, "{prices:?}: {positions}");
        let bands = longs("close < bb_upper(close, n, 1)").with_param("n", "2,9,40");
        assert!(
            agreed_on(device, bars(prices, 1, 8_193), bands, Metric::Sharpe).settled >= 2,
            "{prices:?}"
        );
    }
}

#[test]
fn bars_windows_and_lags_agree_at_every_word_stretch_and_tile_edge() {
    let Some(device) = &*DEVICE else { return };
    for edge in [32, 128, 4_096] {
        let around = format!("{},{edge},{}", edge - 1, edge + 1);
        for count in [edge - 1, edge, edge + 1] {
            let settings = flips("close > wma(close, 5)")
                .with(Key::Trail, "trail")
                .with_param("trail", "0,0.1%");
            assert!(settled(device, bars(Prices::Calm, 2, count), settings) > 0);
        }
        for rule in [
            "close > sma(close, n)",
            "(close > open)[n]",
            "close > highest(close, n)[1] - ema(high - low, n)",
        ] {
            assert!(
                settled(
                    device,
                    bars(Prices::Calm, 3, edge + 4_200),
                    flips(rule).with_param("n", &around)
                ) > 0
            );
        }
    }
    let longest = flips("close > sma(close, n)").with_param("n", "8192,8193");
    assert_eq!(agreed_on(device, bars(Prices::Calm, 3, 8_300), longest, Metric::Sharpe).settled, 1);
    for lag in [1, 31, 32] {
        assert!(
            settled(
                device,
                bars(Prices::FineTicks, 3, 4_200),
                flips(&format!("(close > open)[{lag}]"))
            ) > 0
        );
    }
}

#[test]
fn a_margin_at_the_tie_threshold_goes_to_the_cpu_and_one_clear_of_it_does_not() {
    let Some(device) = &*DEVICE else { return };
    let rule = flips("sma(close, 20) + gap * close > sma(close, 20)");
    let on = |gaps| {
        agreed_on(
            device,
            bars(Prices::Calm, 4, 2_100),
            rule.clone().with_param("gap", gaps),
            Metric::Sharpe,
        )
    };
    assert_eq!(on("0.9997e-12..1.0003e-12/7").settled, 0);
    assert_eq!(on("0,0.9e-12,1.1e-12,1e-9").settled, 4);
}

#[test]
fn equal_sides_tie_however_they_are_written() {
    let Some(device) = &*DEVICE else { return };
    for rule in
        ["hma(close, 40) == hma(close, 40)", "2 * wma(close, 9) >= wma(close, 9) + wma(close, 9)"]
    {
        assert_eq!(settled(device, bars(Prices::Wild, 7, 4_200), flips(rule)), 1, "{rule}");
    }
}

#[test]
fn huge_values_and_prices_outside_f32_go_to_the_cpu() {
    let Some(device) = &*DEVICE else { return };
    let on = |bars, settings| agreed_on(device, bars, settings, Metric::Sharpe).settled;
    for rule in ["close * 1e300 * volume * 1e9 > 0", "log(close * 1e200) > 470", "close < 1e19"] {
        assert_eq!(on(bars(Prices::Calm, 5, 300), flips(rule)), 0, "{rule}");
    }
    let scaled = flips("sma(close * k, 3) > close * k").with_param("k", "1,1e17,1e-200");
    assert!((1..3).contains(&on(bars(Prices::Calm, 5, 300), scaled)));
    let tiny = Bars::from_closes((1..50).map(|bar| f64::from(bar % 7 + 1) * 1e-40).collect());
    assert_eq!(on(tiny.unwrap(), flips("close > close[1]")), 0);
}

#[test]
fn a_condition_with_more_steps_than_the_shader_has_is_settled_all_the_same() {
    let Some(device) = &*DEVICE else { return };
    for terms in [10, 40] {
        let terms: Vec<String> =
            (1..=terms).map(|lag| format!("close[{lag}] == close + 0.01")).collect();
        assert!(
            settled(device, bars(Prices::FineTicks, 8, 4_200), flips(&terms.join(" or "))) > 10
        );
    }
}

#[test]
fn wide_batches_agree_under_limits_that_split_them() {
    let Some(device) = &*DEVICE else { return };
    let sweeps = wide(1.1, "2..35");
    // A workgroup at a time in the first, and a few points at a time in the second.
    let limited = [device.limited_to(u64::MAX, 1), device.limited_to(2 << 20, 3)];
    for (settings, prices) in
        sweeps.iter().zip([Prices::Gaps, Prices::FineTicks].into_iter().cycle())
    {
        for (device, is_split) in limited.iter().zip([false, true]) {
            let found = agreed_on(device, bars(prices, 6, 4_300), settings.clone(), Metric::Sharpe);
            assert!(
                found.settled > 60 && found.positions > 1_000 && found.dropped > 30,
                "{found:?}"
            );
            assert_eq!(found.batches > 4, is_split, "{found:?}");
        }
    }
}
