//! The values of the other five checks.

use ladder::{Check, Grade, Key, Metric, RunOptions, Settings};
use ladder_cases::case;

use super::{CROSS, mean, noise, returns, sharpe, validate, validated, variance, verdict};
use crate::support::{HOLD, assert_near, closes, flags, near, reference, rows, study};

const QUICK: &str = "--long 'close > close[n]' --short 'close < close[n]' --param n=1..7 --fee 1bp";

#[test]
fn overfitting_is_the_share_of_halves_that_the_returns_themselves_give() {
    let (bars, settings) = (noise(6, 150), flags(QUICK));
    let all: Vec<_> = (1..=7).map(|n| returns(&bars, &settings, &[n.into()])).collect();
    let sharpes = |half: u16| -> Vec<f64> {
        let blocks = (0..16).filter(|block| half >> block & 1 == 1);
        let taken = blocks.flat_map(|block| block * 150 / 16..(block + 1) * 150 / 16);
        all.iter()
            .map(|own| sharpe(&taken.clone().map(|bar| own[bar]).collect::<Vec<_>>()))
            .collect()
    };
    let below = |all: &[f64], at: usize| all.iter().filter(|&&other| other < all[at]).count();
    let is_overfit = |half: u16| {
        let inside = sharpes(half);
        below(&sharpes(!half), (0..7).find(|&at| below(&inside, at) == 6).unwrap()) <= 3
    };
    let overfit = (0..=u16::MAX).filter(|&half| half.count_ones() == 8 && is_overfit(half)).count();
    assert!((1_000..12_000).contains(&overfit), "{overfit}");

    let found = validated(&bars, &settings).overfitting.unwrap();
    assert_eq!(found.probability, overfit as f64 / 12_870.0);
    let (low, high) = found.winner_ranks.split_at(10);
    assert_eq!(
        [low, high].map(|bins| bins.iter().sum::<u32>() as usize),
        [overfit, 12_870 - overfit]
    );
    let halves = [sharpes(0x00ff), sharpes(0xff00)];
    let mut ranks: Vec<_> =
        (0..7).map(|at| halves.each_ref().map(|half| below(half, at) as f64 / 6.0)).collect();
    ranks.sort_by(|a, b| a[0].total_cmp(&b[0]));
    assert_eq!(found.half_ranks, ranks);
}

#[test]
fn points_that_never_trade_do_not_flatter_the_winner() {
    let probability = |values: &str| {
        validate(&noise(6, 150), &format!("{QUICK} --param n={values}")).overfitting.unwrap()
    };
    assert_eq!(probability("1..7,200..240"), probability("1..7"));
}

#[test]
fn the_deflated_sharpe_ratio_takes_the_winners_moments_and_the_spread_of_all_points() {
    let (bars, settings) = (noise(7, 200), flags(&format!("{QUICK} --bars-per-year 400")));
    let all: Vec<_> = (1..=7).map(|n| returns(&bars, &settings, &[n.into()])).collect();
    let sharpes: Vec<f64> = all.iter().map(|own| sharpe(own)).collect();
    let found = validated(&bars, &settings);
    let (at, deflated) = (found.winner.unwrap().index as usize, found.deflated_sharpe.unwrap());
    let centre = mean(&all[at]);
    let moment = |k| mean(&all[at].iter().map(|r| (r - centre).powi(k)).collect::<Vec<_>>());
    let (skewness, kurtosis) = (moment(3) / moment(2).powf(1.5), moment(4) / moment(2).powi(2));
    // (1 − γ)·Φ⁻¹(1 − 1/7) + γ·Φ⁻¹(1 − 1/7e), from Python's `statistics.NormalDist`.
    let (own, luck) = (sharpes[at], 1.386_774_461_354 * variance(&sharpes).sqrt());
    let score =
        (own - luck) * (199.0 / (1.0 - skewness * own + (kurtosis - 1.0) / 4.0 * own * own)).sqrt();
    let step = score / 1e4;
    let density = |at: i32| (-0.5 * (step * (f64::from(at) + 0.5)).powi(2)).exp();
    let normal = 0.5 + step * (0..10_000).map(density).sum::<f64>() / std::f64::consts::TAU.sqrt();
    for (got, want) in [
        (deflated.skewness, skewness),
        (deflated.kurtosis, kurtosis),
        (deflated.luck_sharpe, 20.0 * luck),
        (deflated.probability, normal),
    ] {
        assert!(near(got, want, 1e-8), "{got} is not {want}");
    }
}

#[test]
fn the_plateau_of_0_0_5_0_0_2_2_2_0_is_index_6() {
    // Point `n` holds for the one bar after bar `n`, whose return is its score in percent.
    let mut prices = vec![100.0];
    for score in [0.0, 0.0, 5.0, 0.0, 0.0, 2.0, 2.0, 2.0, 0.0] {
        prices.push(prices[prices.len() - 1] * (1.0 + score / 100.0));
    }
    let line = "--long 'bar == n' --max-bars 1 --fill close --param n=0..8 --rank pnl_pp";
    let found = validate(&closes(&prices), line);
    assert_eq!(verdict(&found, Check::Plateau).0, Grade::Bad);
    let plateau = found.plateau.unwrap();
    assert_eq!((found.winner.unwrap().index, plateau.row.index, plateau.points), (2, 6, 3));
    assert_near(Some(plateau.mean), 2.0);
    assert_near(plateau.winner_mean, 5.0 / 3.0);
}

#[test]
fn a_neighbourhood_holds_only_the_rows_of_the_sweep() {
    let grid = "--long 'close > close[a]' --short 'close < close[b]' --max-bars c \
        --param a=1..6 --param b=1..5 --param c=1..7 --metrics all";
    for (line, sign) in [
        ("", 1.0),
        ("--where 'a < b or c == 3'", 1.0),
        ("--sample 25 --seed 3", 1.0),
        ("--min-trades 120 --shard 2/3", 1.0),
        ("--rank max_drawdown", -1.0),
    ] {
        let (bars, settings) = (noise(8, 400), flags(&format!("{grid} {line}")));
        let study = study(&bars, &settings);
        let rows = rows(&study).unwrap();
        let around = |centre: &[f64]| -> Vec<f64> {
            let is_near = |own: &[f64]| own.iter().zip(centre).all(|(a, b)| (a - b).abs() <= 1.0);
            let near = rows.iter().filter(|row| is_near(&row.params));
            near.map(|row| row.metrics.get(study.rank()).unwrap()).collect()
        };
        let means = rows.iter().map(|row| around(&row.params)).filter(|near| near.len() > 1);
        let best = means.map(|near| sign * mean(&near)).fold(f64::MIN, f64::max);
        let plateau = validated(&bars, &settings).plateau.unwrap();
        let own = around(&plateau.row.params);
        assert_eq!(plateau.points as usize, own.len(), "{line}");
        assert_near(Some(plateau.mean), sign * best);
        assert_near(Some(plateau.mean), mean(&own));
    }
}

#[test]
fn the_delay_is_a_replay_with_a_lag_written_after_every_rule_stop_and_size() {
    use Key::{ExitLong, ExitShort, Long, Short, Size, StopLoss, TakeProfit, Trail};
    let mut changed = 0;
    // A rule that reads the position cannot be written with a lag.
    let is_plain = |case: &ladder_cases::Case| {
        let compiled = ladder_rules::compile(&case.settings, &case.bars);
        compiled.is_ok_and(|(strategy, _)| !strategy.has_orders_or_varying_costs())
    };
    for case in (0..260).map(case).filter(is_plain) {
        let Ok(whole) = ladder::Study::new(&case.bars, &case.settings) else { continue };
        let Ok(found) = whole.validate(&RunOptions::new()) else { continue };
        let Some((winner, delay)) = found.winner.zip(found.delay) else { continue };
        let lag = |all: Settings, key: Key| {
            let Some(text) = case.settings.get(key) else { return all };
            // A number that reads no bars is the same on every bar.
            let probe = case.settings.clone().with(Key::MaxBars, text.replace("side", "1"));
            let error = ladder::Study::new(&case.bars, &probe).err().map(|e| e.to_string());
            let is_series = error.is_some_and(|error| error.contains("can use only parameters"));
            let is_condition = [Long, Short, ExitLong, ExitShort].contains(&key);
            if is_condition || is_series { all.with(key, format!("({text})[1]")) } else { all }
        };
        let keys = [Long, Short, ExitLong, ExitShort, StopLoss, TakeProfit, Trail, Size];
        let late = study(&case.bars, &keys.into_iter().fold(case.settings.clone(), lag));
        let want = late.replay(&winner.params, &reference()).unwrap().metrics;
        let mismatch = ladder_cases::agreement::metric_mismatch(&want, &delay, Metric::ALL);
        assert_eq!(mismatch, None, "{case}");
        changed += usize::from(delay != winner.metrics);
    }
    assert!(changed > 80, "{changed}");
}

#[test]
fn an_edge_that_lives_in_the_fill_vanishes_with_the_delay() {
    let bars = closes(&[100.0, 101.0].repeat(50));
    let found = validate(&bars, "--long 'close < close[1]' --max-bars 1 --fill close");
    assert_near(found.winner.as_ref().unwrap().metrics.get(Metric::PnlPp), 49.0);
    assert_near(found.delay.unwrap().get(Metric::PnlPp), -48.0 * 100.0 / 101.0);
    assert_eq!(verdict(&found, Check::Delay).0, Grade::Bad);
}

#[test]
fn the_break_even_fee_leaves_a_total_return_of_0() {
    // 110·(1 − f) = 100·(1 + f), whatever fee the run itself paid.
    let held = |prices: &[f64], line: &str| validate(&closes(prices), &format!("{HOLD} {line}"));
    assert_near(held(&[100.0, 110.0], "--close-at-end true --fee 9%").break_even_fee, 1.0 / 21.0);
    assert_eq!(held(&[100.0, 90.0], "").break_even_fee, None);
    assert_eq!(held(&[100.0, 300.0], "").break_even_fee, None, "an open trade pays one fee");
    // At a size of 2 the dip to 55 is ruin once 2·55 = 100·(1 + f).
    assert_near(held(&[100.0, 55.0, 150.0], "--size 2").break_even_fee, 0.1);

    let (bars, settings) = (noise(9, 3_000), flags(&format!("{CROSS} --slippage 0.1bp --size 2")));
    let found = validated(&bars, &settings);
    let dear = study(&bars, &settings.with(Key::Fee, found.break_even_fee.unwrap()));
    let replay = dear.replay(&found.winner.unwrap().params, &reference()).unwrap();
    assert_near(replay.metrics.get(Metric::TotalReturn), 0.0);
}
