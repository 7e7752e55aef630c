//! M6 with a cache against M6 without one. Every result must be the same to the bit.

use std::cell::Cell;

use ladder_cases::{Dice, Prices, bars, case};
use ladder_core::{Bars, Metric, Metrics};
use ladder_m6_simd::{Cache, M6};
use ladder_rules::{Key, RuleError, Settings, compile};

const ROOMY_BYTES: usize = 64 << 20;

fn evaluate(m6: M6, points: &[Vec<f64>], wanted: &[Metric]) -> Result<Vec<Metrics>, RuleError> {
    let mut metrics = Vec::new();
    m6.evaluate(points, wanted, &|| false, &mut metrics).map(|()| metrics)
}

fn with_engine<T>(bars: &Bars, settings: &Settings, test: impl FnOnce(M6) -> T) -> Option<T> {
    let (strategy, market) = compile(settings, bars).ok()?;
    Some(test(M6::new(&market, &strategy)))
}

/// Asks for points and metrics at random, as an optimiser would. Returns the cache's hits.
fn hits_of_agreeing_calls(plain: M6, budget_bytes: usize, seed: u64, calls: usize) -> u64 {
    let (cache, mut dice) = (Cache::new(plain.market, budget_bytes), Dice::new(seed));
    let (cached, grid) = (M6 { cache: Some(&cache), ..plain }, plain.strategy.grid());
    for call in 0..calls {
        let count = dice.pick(&[1, 1, 1, 2, 9]);
        let point = |_| grid.values(dice.below(grid.product() as usize) as u64);
        let points: Vec<_> = (0..count).map(point).collect();
        let one = [dice.pick(Metric::ALL)];
        let wanted = if dice.percent(50) { Metric::ALL } else { &one };
        let (want, got) = (evaluate(plain, &points, wanted), evaluate(cached, &points, wanted));
        assert_eq!(got, want, "seed {seed}, call {call}, {points:?}");
        assert!(cache.bytes() <= budget_bytes, "seed {seed}: {} bytes", cache.bytes());
    }
    cache.hits()
}

#[test]
fn generated_strategies_give_the_same_bits_with_any_budget() {
    let hits = |seed| {
        let (case, budget) = (case(seed), [ROOMY_BYTES, 1 << 20, 200_000][seed as usize % 3]);
        with_engine(&case.bars, &case.settings, |m6| hits_of_agreeing_calls(m6, budget, seed, 8))
    };
    assert!((0..400).filter(|&seed| hits(seed) > Some(0)).count() > 300);
}

/// Few generated cases have more than one tile, or more series than fit.
#[test]
fn long_files_give_the_same_bits_as_series_make_way_for_each_other() {
    let settings = Settings::new()
        .with(
            Key::Long,
            "crosses_above(ema(close, fast), ema(close, slow)) or rsi(close, fast) < 9",
        )
        .with(Key::Short, "zscore(close, slow)[fast] > 1 and adx(fast) > 20")
        .with(Key::Trail, "k * atr(fast) / close")
        .with(Key::Size, "1 - k * std(close, slow) / close")
        .with(Key::FlatAt, "15:00")
        .with_param("fast", "3..8")
        .with_param("slow", "20..60:10")
        .with_param("k", "1.0..4.0/500");
    let bars = bars(Prices::Gaps, 1, 13_000);
    for budget in [0, 600_000, 2 << 20, ROOMY_BYTES] {
        let hits = with_engine(&bars, &settings, |m6| {
            let market = &m6.market.on(4_200..12_900, true);
            hits_of_agreeing_calls(M6 { market, ..m6 }, budget, 1, 40)
        });
        assert_eq!(hits.unwrap() > 0, budget > 0, "{budget} bytes");
    }
}

#[test]
fn a_constant_kept_as_a_condition_is_not_read_as_a_number() {
    let settings = Settings::new()
        .with(Key::Long, "(a > 0)[2] and close > open")
        .with(Key::Size, "b[2]")
        .with(Key::MaxBars, 3)
        .with_param("a", "0,1")
        .with_param("b", "0,0.5,1");
    let bars = bars(Prices::Calm, 2, 500);
    let hits =
        |seed| with_engine(&bars, &settings, |m6| hits_of_agreeing_calls(m6, 1 << 22, seed, 20));
    assert!((0..20).all(|seed| hits(seed) > Some(0)));
}

fn ema_cross() -> (Bars, Settings) {
    (bars(Prices::Calm, 3, 9_000), Settings::preset("ema-cross").unwrap())
}

#[test]
fn a_series_is_kept_from_its_second_use_even_after_a_stopped_pass() {
    let (bars, settings) = ema_cross();
    let test = |plain: M6| {
        let cache = Cache::new(plain.market, ROOMY_BYTES);
        let cached = M6 { cache: Some(&cache), ..plain };
        let hits_after = |slow: f64| {
            let points = [vec![5.0, slow]];
            assert_eq!(
                evaluate(cached, &points, Metric::ALL),
                evaluate(plain, &points, Metric::ALL)
            );
            cache.hits()
        };
        let first = hits_after(20.0);
        let (tiles, mut none) = (Cell::new(0), Vec::new());
        let second_tile = || tiles.replace(tiles.get() + 1) == 1;
        cached.evaluate(&[vec![5.0, 21.0]], Metric::ALL, &second_tile, &mut none).unwrap();
        [first, none.len() as u64, hits_after(22.0), hits_after(23.0), hits_after(24.0)]
    };
    assert_eq!(with_engine(&bars, &settings, test), Some([0, 0, 0, 1, 2]));
}

#[test]
fn threads_that_share_a_cache_get_their_own_answers() {
    let (bars, settings) = ema_cross();
    let test = |plain: M6| {
        let cache = Cache::new(plain.market, 2 << 20);
        let ask = |from: usize| {
            for call in from..from + 40 {
                let points = [vec![(2 + call % 7) as f64, (20 + call % 11) as f64]];
                let got = evaluate(M6 { cache: Some(&cache), ..plain }, &points, Metric::ALL);
                assert_eq!(got, evaluate(plain, &points, Metric::ALL));
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|from| drop(scope.spawn(move || ask(from)))));
        cache.hits()
    };
    assert!(with_engine(&bars, &settings, test) > Some(0));
}

#[test]
fn another_market_neither_reads_nor_fills_a_cache() {
    let (bars, settings) = ema_cross();
    let shorter = compile(&settings, &bars).unwrap().1.on(0..5_000, false);
    let cache = Cache::new(&shorter, ROOMY_BYTES);
    let test = |m6: M6| evaluate(M6 { cache: Some(&cache), ..m6 }, &[vec![5.0, 20.0]], Metric::ALL);
    assert!(with_engine(&bars, &settings, test).unwrap().is_ok());
    assert_eq!(cache.bytes(), 0);
}
