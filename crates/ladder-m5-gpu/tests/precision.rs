//! The direct shader is right, and the prefix-sum shader is wrong for want of precision alone.

use std::num::NonZeroUsize;

use ladder_core::gate::{self, Tier, worst_relative_error};
use ladder_m5_gpu::{M5, Shader};

fn m5(shader: Shader) -> Option<M5> {
    ladder_gpu::for_test().map(|gpu| M5::new(&gpu, shader, NonZeroUsize::MIN).unwrap())
}

fn wma_error(m5: &mut M5, x: &[f64], window_bars: usize) -> f64 {
    worst_relative_error(&ladder_m0::wma(x, window_bars), &m5.wma(x, window_bars).unwrap())
}

#[test]
fn the_direct_shader_passes_parity_on_the_reference_workload_from_one_bit_a_bar() {
    let Some(mut m5) = m5(Shader::Direct) else { return };
    let (rows, cost) = m5.sweep(&ladder_fixture::closes(), &ladder_fixture::lengths()).unwrap();
    assert_eq!(gate::check(Tier::Parity, &ladder_fixture::answers(), &rows), []);
    // 150,000 bars are 586 blocks of 256.
    assert_eq!(cost.read_back_bytes, 80 * 586 * 256 / 8);
}

#[test]
fn the_direct_wma_is_within_1e_5_on_the_reference_closes() {
    let Some(mut m5) = m5(Shader::Direct) else { return };
    for window_bars in [1, 2, 6, 33, 200] {
        let error = wma_error(&mut m5, &ladder_fixture::closes(), window_bars);
        assert!(error < 1e-5, "window {window_bars}: {error}");
    }
}

#[test]
fn the_prefix_sum_wma_is_finite_and_wrong_by_more_than_the_price() {
    let Some(mut m5) = m5(Shader::PrefixSum) else { return };
    let error = wma_error(&mut m5, &ladder_fixture::closes(), 6);
    assert!(error.is_finite() && error > 1.0, "{error}");
}

#[test]
fn parity_rejects_the_prefix_sum_shader_although_it_trades() {
    let Some(mut m5) = m5(Shader::PrefixSum) else { return };
    let answers: Vec<_> = ladder_fixture::answers().into_iter().step_by(16).collect();
    let lengths: Vec<_> = ladder_fixture::lengths().into_iter().step_by(16).collect();
    let rows = m5.sweep(&ladder_fixture::closes(), &lengths).unwrap().0;
    assert!(rows.iter().all(|row| row.trades > 0 && row.pnl_pp.is_finite()));
    assert_eq!(gate::check(Tier::Parity, &answers, &rows).len(), lengths.len());
}

#[test]
fn the_prefix_sum_wma_is_right_while_its_sums_are_exact() {
    let Some(mut m5) = m5(Shader::PrefixSum) else { return };
    // S2 stays below 17 · 400² / 2, and f32 holds every whole number up to 2^24.
    let mut x: Vec<f64> = (0..400).map(|bar| f64::from(1 + bar * bar % 17)).collect();
    for window_bars in [1, 2, 6, 33, 200, 400] {
        let error = wma_error(&mut m5, &x, window_bars);
        assert!(error < 1e-6, "window {window_bars}: {error}");
    }
    // The sums are still exact when they have to cross from one scan dispatch to the next.
    x.resize(40_000, 0.0);
    x[16_380..16_390].fill(1.0);
    x[39_990..].fill(2.0);
    let (want, got) = (ladder_m0::wma(&x, 6), m5.wma(&x, 6).unwrap());
    assert_eq!(want.len(), got.len());
    assert!(want.iter().zip(got).all(|(want, got)| (want - f64::from(got)).abs() < 1e-5));
}
