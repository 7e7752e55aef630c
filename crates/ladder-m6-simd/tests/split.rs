//! Several ranges in one trip, against a run of each alone and against the reference.

use ladder_cases::agreement::metric_mismatch;
use ladder_cases::{Dice, Prices, bars, case};
use ladder_core::{Bars, Metric};
use ladder_m6_simd::{Level, M6};
use ladder_reference::split::Split;
use ladder_rules::{Folds, Graph, Key, Settings, compile};

/// Checks every point on `ranges`, and returns the trades that they held.
fn agreed(bars: &Bars, settings: &Settings, ranges: &[[usize; 2]], wanted: &[Metric]) -> f64 {
    let (strategy, market) = &compile(settings, bars).unwrap();
    let parts: Vec<_> = ranges.iter().map(|&[a, b]| market.on(a..b, market.close_at_end)).collect();
    let blocks = if market.range.len() < 16 { 0 } else { 16 };
    let block_ends: Vec<_> =
        (1..=blocks).map(|block| Folds::block_start(&market.range, block, blocks)).collect();
    let split = Split { parts: &parts, wanted, block_ends: &block_ends };
    let plain = |values: Vec<f64>| {
        let mut graph = Graph::default();
        let point = strategy.bind(&values, &mut graph).ok()?;
        Some((values, split.run(market, &graph, &point, &|| false).ok()?))
    };
    let grid = strategy.grid();
    let (points, want): (Vec<_>, Vec<_>) =
        (0..grid.product()).filter_map(|index| plain(grid.values(index))).unzip();

    for level in Level::available() {
        let (name, mut got) = (level.name(), Vec::new());
        let m6 = M6 { level, ..M6::new(market, strategy) };
        m6.evaluate_split(&points, &split, &|| false, |pieces| pieces, &mut got).unwrap();
        let alone = |market, wanted: &[Metric]| {
            let mut rows = Vec::new();
            M6 { market, ..m6 }.evaluate(&points, wanted, &|| false, &mut rows).unwrap();
            rows
        };
        let wholes: Vec<_> = got.iter().map(|pieces| pieces.whole).collect();
        assert_eq!(wholes, alone(market, &split.wanted_of_whole()), "{name} {settings:?}");
        for (at, part) in parts.iter().enumerate() {
            let rows: Vec<_> = got.iter().map(|pieces| pieces.parts[at]).collect();
            assert_eq!(rows, alone(part, wanted), "{name} {:?} {settings:?}", part.range);
        }
        for (got, want) in got.iter().zip(&want) {
            for (got, want) in got.parts.iter().zip(&want.parts) {
                assert_eq!(metric_mismatch(want, got, wanted), None, "{name} {settings:?}");
            }
            assert_eq!(got.blocks.len(), want.blocks.len());
            let squares: f64 = want.blocks.iter().map(|block| block[1]).sum();
            for (got, want) in got.blocks.iter().zip(&want.blocks).filter(|_| squares.is_finite()) {
                let is_near = (got[0] - want[0]).abs() <= 1e-9 * squares.sqrt()
                    && (got[1] - want[1]).abs() <= 1e-9 * squares;
                assert!(is_near, "{name}: {got:?} is not {want:?} in {settings:?}");
            }
        }
    }
    want.iter().flat_map(|pieces| &pieces.parts).filter_map(|part| part.get(Metric::Trades)).sum()
}

#[test]
fn each_range_of_a_generated_strategy_is_bit_for_bit_its_own_run() {
    let one = |seed: u64| {
        let (case, mut dice) = (case(seed), Dice::new(seed));
        let Ok((_, market)) = compile(&case.settings, &case.bars) else {
            return 0.0;
        };
        let mut bar = || market.range.start + dice.below(market.range.len());
        let mut cuts = [bar(), bar(), bar()];
        cuts.sort_unstable();
        let ([a, b, c], first) = (cuts, market.range.start);
        let ranges = [[first, b + 1], [a, b + 1], [a, c + 1], [b, market.range.end]];
        let wanted = [dice.pick(Metric::ALL), Metric::Trades];
        agreed(&case.bars, &case.settings, &ranges, &wanted)
    };
    assert!((0..200).map(one).sum::<f64>() > 10_000.0);
}

#[test]
fn ranges_agree_at_tile_edges_where_points_share_their_stops() {
    let settings = Settings::new()
        .with(Key::Long, "close < bb_lower(close, n, 1)")
        .with(Key::Short, "close > bb_upper(close, n, 1)")
        .with(Key::Trail, "0.4%")
        .with_param("n", "3..35");
    let ranges =
        [[0, 4_095], [0, 4_096], [0, 4_097], [4_095, 8_192], [4_096, 8_300], [4_097, 8_193]];
    for settings in [settings.clone(), settings.with(Key::CloseAtEnd, true).with(Key::Fee, "1bp")] {
        assert!(agreed(&bars(Prices::Gaps, 6, 8_300), &settings, &ranges, Metric::ALL) > 1_000.0);
    }
}

#[test]
fn a_block_without_a_position_sums_to_exactly_0() {
    let settings =
        Settings::new().with(Key::Short, "bar == 10 or bar == 4000").with(Key::MaxBars, 700);
    let closes = bars(Prices::Calm, 1, 16_000).close().to_vec();
    let counted = (0..16_000).map(f64::from).collect();
    let columns = [("close", closes), ("bar", counted)];
    let bars =
        Bars::new(None, columns.map(|(n, v)| ladder_core::Column::new(n, v)).into()).unwrap();
    let (strategy, market) = &compile(&settings, &bars).unwrap();
    let block_ends: Vec<_> = (1..=16).map(|block| 1_000 * block).collect();
    let split = Split { parts: &[], wanted: &[], block_ends: &block_ends };
    let (m6, mut got) = (M6::new(market, strategy), Vec::new());
    m6.evaluate_split(&[vec![]], &split, &|| false, |pieces| pieces.blocks, &mut got).unwrap();
    let busy: Vec<_> = (0..16).filter(|&block| got[0][block] != [0.0; 2]).collect();
    assert_eq!(busy, [0, 4]);
}
