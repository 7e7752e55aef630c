//! Batches, tiles and odd inputs change no answer.

use ladder_core::gate::worst_relative_error;
use ladder_core::{Row, synth};
use ladder_gpu::{Gpu, GpuError, for_test};
use ladder_m5_gpu::{M5, MAX_WINDOW_BARS, Shader};

fn direct(gpu: &Gpu) -> M5 {
    M5::new(gpu, Shader::Direct).unwrap()
}

/// Moves so large against the price that f32 decides every crossing as f64 does.
fn jagged(bars: usize) -> Vec<f64> {
    synth::closes(5, bars).iter().map(|close| 1.0 + 100.0 * close.fract()).collect()
}

#[test]
fn clear_crossings_give_the_oracles_trades_from_the_first_bar_on() {
    let Some(gpu) = for_test() else { return };
    let (m5, lengths) = (direct(&gpu), [24, usize::MAX, 6, 0, 1, 7, 24, 200]);
    // Length 24 warms up at bar 27, and a workgroup covers 256 bars.
    for bars in [0, 1, 2, 27, 28, 29, 255, 256, 257, 600] {
        let closes = jagged(bars);
        let trades = lengths.map(|length| ladder_m0::trades(&closes, length));
        assert_eq!(m5.trades(&closes, &lengths).unwrap(), trades, "{bars} bars");
        assert_eq!(m5.sweep(&closes, &lengths).unwrap().rows, ladder_m0::sweep(&closes, &lengths));
    }
}

#[test]
fn small_limits_give_the_same_rows() {
    let Some(gpu) = for_test() else { return };
    let (closes, lengths) = (synth::closes(3, 601), [24, 12, 7]);
    let want = direct(&gpu).sweep(&closes, &lengths).unwrap().rows;
    assert!(want.iter().all(|row| row.trades > 10));
    // Length 24 takes 9 rows and 27 bars of warm-up, so two tiles of 314 bars end on the last bar.
    // With length 12 it takes 15 rows.
    let edges = [9 * 314, 9 * 601, 15 * 601].into_iter().flat_map(|v| [v - 9, v - 1, v, v + 9]);
    let bindings = edges.map(|values| (4 * values, u32::MAX));
    for (bytes, workgroups) in bindings.chain([(u64::MAX, 1), (u64::MAX, 3), (4 * 9 * 130, 2)]) {
        let rows =
            direct(&gpu.limited_to(bytes, workgroups)).sweep(&closes, &lengths).unwrap().rows;
        assert_eq!(rows, want, "{bytes} bytes, {workgroups} workgroups");
    }
}

#[test]
fn a_tile_needs_room_for_one_window_and_no_more() {
    let Some(gpu) = for_test() else { return };
    let x = synth::closes(3, 40);
    let want = direct(&gpu).wma(&x, 30).unwrap();
    let in_tiles_of = |bars: u64| direct(&gpu.limited_to(2 * 4 * bars, 1)).wma(&x, 30);
    assert!(matches!(in_tiles_of(29), Err(GpuError::TooLarge { needed: 30, limit: 29, .. })));
    for bars in [30, 31, 39, 40, 41] {
        assert_eq!(in_tiles_of(bars).unwrap(), want, "tiles of {bars}");
    }
}

#[test]
fn a_flat_market_makes_no_trades() {
    let Some(gpu) = for_test() else { return };
    let (m5, lengths) = (direct(&gpu), [1, 6, 7, 13, 50, 200]);
    for price in [1e-20, 0.1, 30_000.123, 1e30] {
        assert_eq!(m5.sweep(&[price; 700], &lengths).unwrap().rows, lengths.map(Row::new));
        assert_eq!(m5.wma(&[price; 700], 200).unwrap(), [price as f32; 501]);
    }
}

#[test]
fn a_market_that_goes_flat_stops_trading_when_the_oracle_does() {
    let Some(gpu) = for_test() else { return };
    let (mut closes, lengths) = (jagged(100), [6, 13, 24]);
    closes.resize(400, 30.123);
    let rows = direct(&gpu).sweep(&closes, &lengths).unwrap().rows;
    assert_eq!(rows, ladder_m0::sweep(&closes, &lengths));
}

#[test]
fn no_lengths_give_no_rows_and_no_full_window_gives_no_wma() {
    let Some(gpu) = for_test() else { return };
    let m5 = direct(&gpu);
    assert_eq!(m5.sweep(&[1.0; 9], &[]).unwrap().rows, []);
    for (bars, window_bars) in [(0, 1), (9, 10), (9, usize::MAX)] {
        assert_eq!(m5.wma(&vec![1.0; bars], window_bars), Ok(vec![]));
    }
}

#[test]
fn the_longest_window_is_summed_to_its_end_and_a_longer_one_is_refused() {
    let Some(gpu) = for_test() else { return };
    let m5 = direct(&gpu);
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
    let m5 = direct(&gpu);
    for price in [1e39, -1e39, 3e38, 1e-46, f64::INFINITY, f64::NAN] {
        let error = m5.sweep(&[1.0, 2.0, price, 3.0], &[2]).unwrap_err();
        assert!(matches!(error, GpuError::PriceOutOfRange { bar: 2, .. }), "{price}: {error}");
    }
}
