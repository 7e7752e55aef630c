//! The direct convolution, written once for every SIMD level.
//!
//! Lanes are neighbouring bars. The naive loop loads one vector for each multiply-add, and most of
//! those loads are unaligned, so the load ports bound it. But weights that lie a whole vector apart
//! meet the same loaded vector, for neighbouring outputs. Taking four such weights at a time makes
//! 40 multiply-adds from 13 loads, and the multiply-add ports become the bound.

use pulp::Simd;

/// Output vectors in flight. Eight hide the latency of two multiply-add ports; ten, with four
/// weights and one loaded vector, still fit AVX2's 16 registers.
const ROWS: usize = 10;

/// Fills `out` with the WMA of the last `out.len()` bars of `x`.
#[inline(always)]
pub(crate) fn wma<S: Simd>(simd: S, x: &[f64], weights: &[f64], out: &mut [f64]) {
    let p = weights.len();
    let x = &x[x.len() - (out.len() + p - 1)..];
    let scale = 2.0 / (p as f64 * (p as f64 + 1.0));
    let block_bars = ROWS * S::F64_LANES;
    if out.len() < block_bars {
        for (out, window) in out.iter_mut().zip(x.windows(p)) {
            *out = scale * window.iter().zip(weights).map(|(x, weight)| weight * x).sum::<f64>();
        }
        return;
    }
    for start in (0..out.len()).step_by(block_bars) {
        // The last block steps back over bars already done, so there is no ragged tail.
        let start = start.min(out.len() - block_bars);
        let x = &x[start..start + block_bars + p - 1];
        let mut sums = [simd.splat_f64s(0.0); ROWS];
        let done = add_groups::<S, 4>(simd, &mut sums, x, weights, 0);
        let done = add_groups::<S, 2>(simd, &mut sums, x, weights, done);
        for k in done..p {
            add_weights::<S, 1>(simd, &mut sums, &x[k..], &weights[k..]);
        }
        let (out, _) = S::as_mut_simd_f64s(&mut out[start..start + block_bars]);
        for row in 0..ROWS {
            out[row] = simd.mul_f64s(sums[row], simd.splat_f64s(scale));
        }
    }
}

/// Adds whole groups of `TAPS` vectors' worth of weights from `done` on, and returns where it ended.
#[inline(always)]
fn add_groups<S: Simd, const TAPS: usize>(
    simd: S,
    sums: &mut [S::f64s; ROWS],
    x: &[f64],
    weights: &[f64],
    mut done: usize,
) -> usize {
    let group = TAPS * S::F64_LANES;
    while done + group <= weights.len() {
        let x = &x[done..done + group + ROWS * S::F64_LANES - 1];
        let weights = &weights[done..done + group];
        for lane in 0..S::F64_LANES {
            add_weights::<S, TAPS>(simd, sums, &x[lane..], &weights[lane..]);
        }
        done += group;
    }
    done
}

/// Adds the first weight, and the `TAPS − 1` that follow it at whole vectors' distance.
#[inline(always)]
fn add_weights<S: Simd, const TAPS: usize>(
    simd: S,
    sums: &mut [S::f64s; ROWS],
    x: &[f64],
    weights: &[f64],
) {
    let (vectors, _) = S::as_simd_f64s(&x[..(ROWS + TAPS - 1) * S::F64_LANES]);
    let mut splats = [simd.splat_f64s(0.0); TAPS];
    for tap in 0..TAPS {
        splats[tap] = simd.splat_f64s(weights[tap * S::F64_LANES]);
    }
    for row in 0..ROWS {
        for tap in 0..TAPS {
            sums[row] = simd.mul_add_e_f64s(splats[tap], vectors[row + tap], sums[row]);
        }
    }
}
