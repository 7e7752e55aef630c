//! Every SIMD level that the machine has, against M0.

use ladder_core::gate::{self, Tier};
use ladder_core::kernel::Windows;
use ladder_core::synth;
use ladder_m2::{Kernel, Level};

#[test]
fn the_wma_is_m0s_at_every_block_and_weight_group_edge() {
    let x = synth::closes(1, 400);
    for level in Level::available() {
        let mut kernel = Kernel::new(level);
        for window_bars in (1..=70).chain([127, 128, 129]) {
            let want = ladder_m0::wma(&x, window_bars);
            for bars in [0, 1, 9, 10, 11, 19, 20, 21, 39, 40, 41, 79, 80, 81, 161] {
                let mut got = vec![f64::NAN; bars];
                kernel.wma(&x, window_bars, &mut got);
                for (got, want) in got.iter().zip(&want[want.len() - bars..]) {
                    let error = (got / want - 1.0).abs();
                    assert!(error < 1e-14, "{}, window {window_bars}, {bars} bars", level.name());
                }
            }
        }
    }
}

#[test]
fn the_trades_are_m0s_at_every_tile_edge() {
    let closes = synth::closes(2, 9_000);
    for level in Level::available() {
        let mut kernel = Kernel::new(level);
        for length in [200, 1, 2, 3, 4, 5, 6, 13, 64, 700] {
            for traded_bars in [0, 1, 2, 4095, 4096, 4097, 8193] {
                let closes = &closes[..Windows::new(length).first_bar() + traded_bars];
                let oracle = ladder_m0::sweep(closes, &[length]);
                let mismatches = gate::check(Tier::Exact, &oracle, &[kernel.run(closes, length)]);
                assert_eq!(mismatches, [], "{}, {traded_bars} bars", level.name());
            }
        }
    }
}
