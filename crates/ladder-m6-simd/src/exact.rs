//! The reference's values, bit for bit, for a run of bars at once.
//!
//! Lanes are neighbouring bars, so each bar's own operations keep the reference's order.

use std::borrow::Cow;
use std::ops::Range;

use ladder_core::ties;
use ladder_reference::formulas;
use ladder_rules::{Binary, Graph, Id, Node, Unary, Window};

use crate::simd::{Lanes, inlined, larger, smaller, vectorized};
use crate::store::Store;

/// Number `id` over `bars`: from the store if it is there, and otherwise from its definition.
pub(crate) fn values<'a, S: Lanes>(
    simd: S,
    graph: &Graph,
    store: &'a Store,
    id: Id,
    bars: Range<usize>,
) -> Cow<'a, [f64]> {
    if store.has(id, bars.start) {
        return store.values(id, bars).into();
    }
    let mut out = vec![0.0; bars.len()];
    compute(simd, graph, store, id, bars.start, &mut out);
    out.into()
}

/// Fills `out` with number `id` from `first_bar` on. The node must carry no state from bar to bar.
pub(crate) fn compute<S: Lanes>(
    simd: S,
    graph: &Graph,
    store: &Store,
    id: Id,
    first_bar: usize,
    out: &mut [f64],
) {
    let end = first_bar + out.len();
    let operand = |x: Id, bars: Range<usize>| values(simd, graph, store, x, bars);
    match graph.nodes()[id] {
        Node::Constant(bits) => out.fill(f64::from_bits(bits)),
        Node::Unary(op, x) => unary(simd, op, &operand(x, first_bar..end), out),
        Node::Binary(op, [a, b]) => {
            binary(simd, op, &operand(a, first_bar..end), &operand(b, first_bar..end), out)
        }
        Node::Lag([x, lag]) => {
            out.copy_from_slice(&operand(x, first_bar - graph.bars(lag)..end - graph.bars(lag)))
        }
        Node::Window(kind, [x, n]) => {
            window(simd, kind, &operand(x, first_bar + 1 - graph.bars(n)..end), out)
        }
        node => unreachable!("{node:?} is stored wherever it is read"),
    }
}

/// One loop for each operator, so that each is vectorised with its operator known.
macro_rules! for_each_op {
    ($op:expr, $kind:ident: $($variant:ident)*, |$known:ident| $body:expr) => {
        match $op {
            $($kind::$variant => {
                let $known = $kind::$variant;
                $body
            })*
        }
    };
}

fn unary<S: Lanes>(simd: S, op: Unary, x: &[f64], out: &mut [f64]) {
    vectorized!(
        simd,
        for_each_op!(op, Unary: Negate Abs Sqrt Log Floor Window Lag, |op| {
            for (out, &x) in out.iter_mut().zip(x) {
                *out = op.apply(x);
            }
        })
    )
}

fn binary<S: Lanes>(simd: S, op: Binary, a: &[f64], b: &[f64], out: &mut [f64]) {
    vectorized!(
        simd,
        for_each_op!(op, Binary: Add Subtract Multiply Divide Min Max, |op| {
            for (out, (&a, &b)) in out.iter_mut().zip(a.iter().zip(b)) {
                *out = op.apply(a, b);
            }
        })
    )
}

/// `x` has one window's bars for the first of `out`, and one more bar for each of the others.
fn window<S: Lanes>(simd: S, kind: Window, x: &[f64], out: &mut [f64]) {
    let bars = x.len() + 1 - out.len();
    let n = bars as f64;
    if out.len() < S::F64_LANES.max(2) {
        return out
            .iter_mut()
            .zip(x.windows(bars))
            .for_each(|(out, window)| *out = formulas::window(kind, window));
    }
    let plain = inlined!(|_, x, _| x);
    match kind {
        Window::Sum => sum(simd, x, None, 1.0, out, plain),
        Window::Sma => sum(simd, x, None, n, out, plain),
        Window::Wma => sum(
            simd,
            x,
            None,
            n * (n + 1.0) / 2.0,
            out,
            #[inline(always)]
            |k: usize, x, _| simd.mul_f64s(simd.splat_f64s((k + 1) as i32 as f64), x),
        ),
        Window::Highest => vectorized!(simd, extreme(x, out, larger)),
        Window::Lowest => vectorized!(simd, extreme(x, out, smaller)),
        Window::Std => {
            let [mean, highest, lowest] =
                [Window::Sma, Window::Highest, Window::Lowest].map(|kind| {
                    let mut part = vec![0.0; out.len()];
                    window(simd, kind, x, &mut part);
                    part
                });
            sum(
                simd,
                x,
                Some(&mean),
                n,
                out,
                #[inline(always)]
                |_, x, mean| {
                    let gap = simd.sub_f64s(x, mean);
                    simd.mul_f64s(gap, gap)
                },
            );
            vectorized!(
                simd,
                for (out, (&highest, &lowest)) in out.iter_mut().zip(highest.iter().zip(&lowest)) {
                    *out = if ties::equal(highest, lowest) { 0.0 } else { out.sqrt() };
                }
            );
        }
    }
}

/// The sum over each window of `term(place in the window, x, that bar's own value)`, over `divisor`.
fn sum<S: Lanes>(
    simd: S,
    x: &[f64],
    own: Option<&[f64]>,
    divisor: f64,
    out: &mut [f64],
    term: impl Fn(usize, S::f64s, S::f64s) -> S::f64s + Copy,
) {
    let own = own.unwrap_or(x);
    vectorized!(
        simd,
        if out.len() >= 6 * S::F64_LANES {
            sum_blocks::<S, 6>(simd, x, own, divisor, out, term);
        } else {
            sum_blocks::<S, 1>(simd, x, own, divisor, out, term);
        }
    )
}

#[inline(always)]
fn sum_blocks<S: Lanes, const ROWS: usize>(
    simd: S,
    x: &[f64],
    own: &[f64],
    divisor: f64,
    out: &mut [f64],
    term: impl Fn(usize, S::f64s, S::f64s) -> S::f64s,
) {
    let (window_bars, block_bars) = (x.len() + 1 - out.len(), ROWS * S::F64_LANES);
    for start in (0..out.len()).step_by(block_bars) {
        // The last block steps back over bars already done, so there is no ragged tail.
        let start = start.min(out.len() - block_bars);
        let own = S::as_simd_f64s(&own[start..][..block_bars]).0;
        let mut sums = [simd.splat_f64s(0.0); ROWS];
        for (k, values) in
            x[start..][..window_bars + block_bars - 1].windows(block_bars).enumerate()
        {
            let values = S::as_simd_f64s(values).0;
            for row in 0..ROWS {
                sums[row] = simd.add_f64s(sums[row], term(k, values[row], own[row]));
            }
        }
        let out = S::as_mut_simd_f64s(&mut out[start..][..block_bars]).0;
        for row in 0..ROWS {
            out[row] = simd.div_f64s(sums[row], simd.splat_f64s(divisor));
        }
    }
}

/// The extreme of a span, doubled until two spans cover the window.
#[inline(always)]
fn extreme(x: &[f64], out: &mut [f64], pick: impl Fn(f64, f64) -> f64) {
    let window_bars = x.len() + 1 - out.len();
    let (mut spans, mut wider, mut span) = (x.to_vec(), vec![0.0; x.len()], 1);
    while 2 * span < window_bars {
        for (wider, (&a, &b)) in wider.iter_mut().zip(spans.iter().zip(&spans[span..])) {
            *wider = pick(a, b);
        }
        std::mem::swap(&mut spans, &mut wider);
        span *= 2;
    }
    for (out, (&a, &b)) in out.iter_mut().zip(spans.iter().zip(&spans[window_bars - span..])) {
        *out = pick(a, b);
    }
}
