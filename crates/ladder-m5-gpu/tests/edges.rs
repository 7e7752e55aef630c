//! Batches, tiles and odd inputs change no answer.

use std::num::NonZeroUsize;

use ladder_core::gate::worst_relative_error;
use ladder_core::{Row, synth};
use ladder_gpu::{Gpu, GpuError, for_test};
use ladder_m5_gpu::{M5, MAX_WINDOW_BARS, Shader};

/// One row of the 256 bars that a workgroup covers.
const BLOCK_BYTES: u64 = 4 * 256;

fn direct(gpu: &Gpu) -> M5 {
    M5::new(gpu, Shader::Direct, NonZeroUsize::new(3).unwrap()).unwrap()
}

/// Moves so large against the price that f32 decides every crossing as f64 does.
fn jagged(bars: usize) -> Vec<f64> {
    synth::closes(5, bars).iter().map(|close| 1.0 + 100.0 * close.fract()).collect()
}

#[test]
fn clear_crossings_give_the_oracles_trades_from_the_first_bar_on() {
    let Some(gpu) = for_test() else { return };
    let (mut m5, lengths) = (direct(&gpu), [24, usize::MAX, 6, 0, 1, 7, 24, 200]);
    // Length 24 warms up at bar 27, a word holds 32 bars, and a block 256.
    for bars in [0, 1, 2, 27, 28, 29, 31, 32, 33, 255, 256, 257, 600] {
        let closes = jagged(bars);
        let trades = lengths.map(|length| ladder_m0::trades(&closes, length));
        assert_eq!(m5.trades(&closes, &lengths).unwrap(), trades, "{bars} bars");
        assert_eq!(m5.sweep(&closes, &lengths).unwrap().0, ladder_m0::sweep(&closes, &lengths));
    }
}

#[test]
fn the_wma_is_m0s_at_every_quad_and_block_edge_of_its_window() {
    let Some(gpu) = for_test() else { return };
    let (mut m5, x) = (direct(&gpu), jagged(1_100));
    for window_bars in (1..=10).chain(253..=262).chain(511..=515).chain([1_100]) {
        let wma = m5.wma(&x, window_bars).unwrap();
        let error = worst_relative_error(&ladder_m0::wma(&x, window_bars), &wma);
        assert!(error < 1e-5, "window {window_bars}: {error}");
    }
}

#[test]
fn an_outer_window_longer_than_a_block_gives_the_oracles_trades() {
    let Some(gpu) = for_test() else { return };
    let (closes, lengths) = (jagged(3_000), [512, 514, 516, 1_100]);
    let trades = lengths.map(|length| ladder_m0::trades(&closes, length));
    assert!(trades.iter().all(|trades| trades.len() > 2));
    assert_eq!(direct(&gpu).trades(&closes, &lengths).unwrap(), trades);
}

#[test]
fn small_limits_give_the_same_rows() {
    let Some(gpu) = for_test() else { return };
    let (closes, lengths) = (synth::closes(3, 1_500), [24, 12, usize::MAX, 7, 300]);
    let want = direct(&gpu).sweep(&closes, &lengths).unwrap().0;
    assert!(want.iter().all(|row| row.trades > 2 || row.length == usize::MAX));
    // A row is 6 blocks. One length takes 4 rows, the first two 6, and all of them 12. Length 300
    // warms up over 2 blocks, so its smallest tile has 3.
    let edges = [4 * 3, 4 * 4, 4 * 5, 4 * 6, 6 * 6 - 1, 6 * 6, 12 * 6 - 1, 12 * 6];
    let bindings = edges.map(|blocks| (blocks * BLOCK_BYTES, u32::MAX));
    let dispatches = [(u64::MAX, 1), (u64::MAX, 5), (4 * 3 * BLOCK_BYTES, 2)];
    for (bytes, workgroups) in bindings.into_iter().chain(dispatches) {
        let rows = direct(&gpu.limited_to(bytes, workgroups)).sweep(&closes, &lengths).unwrap().0;
        assert_eq!(rows, want, "{bytes} bytes, {workgroups} workgroups");
    }
}

#[test]
fn a_tile_needs_room_for_its_warm_up_and_one_block_more() {
    let Some(gpu) = for_test() else { return };
    let x = synth::closes(3, 1_025);
    let in_tiles_of = |blocks: u64, window_bars| {
        direct(&gpu.limited_to(blocks * BLOCK_BYTES, 1)).wma(&x, window_bars)
    };
    assert!(matches!(in_tiles_of(2, 258), Err(GpuError::TooLarge { needed: 768, limit: 512, .. })));
    for (blocks, window_bars) in [(1, 1), (2, 30), (2, 257), (3, 258), (4, 258), (5, 1_025)] {
        let want = direct(&gpu).wma(&x, window_bars).unwrap();
        assert_eq!(in_tiles_of(blocks, window_bars).unwrap(), want, "tiles of {blocks}");
    }
}

#[test]
fn what_an_earlier_sweep_left_in_the_buffers_changes_nothing() {
    let Some(gpu) = for_test() else { return };
    let mut m5 = direct(&gpu);
    let huge: Vec<f64> = jagged(2_000).iter().map(|close| close * 1e27).collect();
    m5.sweep(&huge, &[6, 13, 40, 200]).unwrap();
    for (bars, lengths) in [(300, &[24, 7][..]), (2_500, &[9, 50, 8, 77, 3]), (40, &[6])] {
        let closes = synth::closes(4, bars);
        let want = direct(&gpu).sweep(&closes, lengths).unwrap().0;
        assert_eq!(m5.sweep(&closes, lengths).unwrap().0, want, "{bars} bars");
    }
}

#[test]
fn a_flat_market_makes_no_trades() {
    let Some(gpu) = for_test() else { return };
    let (mut m5, lengths) = (direct(&gpu), [1, 6, 7, 13, 50, 200]);
    for price in [1e-20, 0.1, 30_000.123, 1e30] {
        assert_eq!(m5.sweep(&[price; 700], &lengths).unwrap().0, lengths.map(Row::new));
        assert_eq!(m5.wma(&[price; 700], 200).unwrap(), [price as f32; 501]);
    }
}

#[test]
fn a_market_that_goes_flat_stops_trading_when_the_oracle_does() {
    let Some(gpu) = for_test() else { return };
    let (mut closes, lengths) = (jagged(100), [6, 13, 24]);
    closes.resize(400, 30.123);
    let rows = direct(&gpu).sweep(&closes, &lengths).unwrap().0;
    assert_eq!(rows, ladder_m0::sweep(&closes, &lengths));
}

#[test]
fn no_lengths_give_no_rows_and_no_full_window_gives_no_wma() {
    let Some(gpu) = for_test() else { return };
    let mut m5 = direct(&gpu);
    assert_eq!(m5.sweep(&[1.0; 9], &[]).unwrap().0, []);
    for (bars, window_bars) in [(0, 1), (9, 10), (9, usize::MAX)] {
        assert_eq!(m5.wma(&vec![1.0; bars], window_bars), Ok(vec![]));
    }
}

#[test]
fn the_longest_window_is_summed_to_its_end_and_a_longer_one_is_refused() {
    let Some(gpu) = for_test() else { return };
    let mut m5 = direct(&gpu);
    // The oldest bars are the last that the loop reaches, and here they carry the sum.
    let mut x = vec![1.0; MAX_WINDOW_BARS + 4];
    x[..5].fill(1e12);
    let wma = m5.wma(&x, MAX_WINDOW_BARS).unwrap();
    assert!(worst_relative_error(&ladder_m0::wma(&x, MAX_WINDOW_BARS), &wma) < 1e-5);

    let refused =
        |window_bars| GpuError::WindowOutOfRange { window_bars, max_bars: MAX_WINDOW_BARS };
    let too_long = MAX_WINDOW_BARS + 1;
    assert_eq!(m5.wma(&x, 0), Err(refused(0)));
    assert_eq!(m5.wma(&x, too_long), Err(refused(too_long)));
    assert_eq!(m5.trades(&vec![1.0; 2 * too_long], &[6, too_long]), Err(refused(too_long)));
}

#[test]
fn a_price_that_f32_cannot_work_with_is_refused_by_its_bar() {
    let Some(gpu) = for_test() else { return };
    let mut m5 = direct(&gpu);
    for price in [1e39, -1e39, 3e38, 1e-46, f64::INFINITY, f64::NAN] {
        let error = m5.sweep(&[1.0, 2.0, price, 3.0], &[2]).unwrap_err();
        assert!(matches!(error, GpuError::PriceOutOfRange { bar: 2, .. }), "{price}: {error}");
    }
}
