//! The reference's values, bit for bit, for a run of bars at once.
//!
//! Lanes are neighbouring bars, so each bar's own operations keep the reference's order.

use std::borrow::Cow;
use std::ops::Range;

use ladder_core::ties;
use ladder_reference::formulas;
use ladder_rules::{Binary, Graph, Id, Node, Unary, Window};
use ladder_simd::{Lanes, Vector, inlined, kernel};

use super::store::Store;
use crate::tile::{NOT_STARTED, WORD_BARS, bit, set_bits};

/// Works numbers out from their definitions.
#[derive(Clone, Copy)]
pub(super) struct Definitions<'a, S> {
    pub(super) simd: S,
    pub(super) graph: &'a Graph,
    pub(super) store: &'a Store<'a>,
    /// The numbers that are read from the store. Any other operand is worked out too.
    pub(super) is_exact: &'a [bool],
}

impl<'a, S: Lanes> Definitions<'a, S> {
    /// For each `unsure` bit of the word at `start`, hands `each` the numbers `ids`, or none where
    /// they are those of the bar before. They all have values from `first_bar` on.
    pub(super) fn settle<const N: usize>(
        self,
        ids: [Id; N],
        first_bar: usize,
        (start, unsure): (usize, u64),
        mut each: impl FnMut(usize, Option<[f64; N]>),
    ) {
        let repeats = |bar: usize| {
            ids.iter().fold(bar - first_bar, |most, &id| most.min(self.repeats(id, bar)))
        };
        let end = start + WORD_BARS - unsure.leading_zeros() as usize;
        let repeating_from = end - repeats(end - 1);
        let mut known: Option<(Range<usize>, [_; N])> = None;
        for bar in set_bits(unsure).map(|at| start + at) {
            if bar >= repeating_from || repeats(bar) > 0 {
                each(bar - start, None);
                continue;
            }
            if known.as_ref().is_none_or(|(bars, _)| !bars.contains(&bar)) {
                // Neighbouring bars share most of their work, so a word that asks again gets all the rest.
                let bars = bar..if known.is_none() { bar + 1 } else { repeating_from };
                known = Some((bars.clone(), ids.map(|id| self.values(id, bars.clone()))));
            }
            let values =
                known.as_ref().map(|(bars, all)| all.each_ref().map(|x| x[bar - bars.start]));
            each(bar - start, values);
        }
    }

    /// How many bars, up to `bar`, have given number `id` the same inputs as the bar before each.
    pub(super) fn repeats(self, id: Id, bar: usize) -> usize {
        match self.graph.nodes()[id] {
            Node::Constant(_) => NOT_STARTED,
            _ if self.is_exact[id] => self.store.repeats(id, bar),
            Node::Unary(_, x) => self.repeats(x, bar),
            Node::Binary(_, [a, b]) => match self.repeats(a, bar) {
                0 => 0,
                bars => bars.min(self.repeats(b, bar)),
            },
            Node::Lag([x, lag]) => self.repeats(x, bar - self.graph.bars(lag)),
            Node::Window(_, [x, n]) => self.repeats(x, bar).saturating_sub(self.graph.bars(n) - 1),
            _ => 0,
        }
    }

    fn values(self, id: Id, bars: Range<usize>) -> Cow<'a, [f64]> {
        if self.is_exact[id] && self.graph.constant(id).is_none() {
            return self.store.values(id, bars).into();
        }
        let mut out = vec![0.0; bars.len()];
        self.apply(id, bars.start, &mut out, |x, bars| self.values(x, bars));
        out.into()
    }

    /// Fills `out` with node `id` from `first_bar` on, given its operands. It must carry no state
    /// from bar to bar.
    pub(super) fn apply(
        self,
        id: Id,
        first_bar: usize,
        out: &mut [f64],
        operand: impl Fn(Id, Range<usize>) -> Cow<'a, [f64]>,
    ) {
        let (graph, end) = (self.graph, first_bar + out.len());
        let own = |x: Id| operand(x, first_bar..end);
        match graph.nodes()[id] {
            Node::Constant(bits) => kernel!(S, out.fill(f64::from_bits(bits))),
            Node::Unary(op, x) => unary::<S>(op, &own(x), out),
            Node::Binary(op, [a, b]) => binary::<S>(op, &own(a), &own(b), out),
            Node::If([condition, a, b]) => {
                let start = self.store.tile.start;
                let before = start.saturating_sub(first_bar).div_ceil(WORD_BARS);
                let words = self.store.earlier_words(condition, before);
                choose::<S>(words, first_bar + before * WORD_BARS - start, &own(a), &own(b), out);
            }
            Node::Lag([x, lag]) => {
                out.copy_from_slice(&operand(x, first_bar - graph.bars(lag)..end - graph.bars(lag)))
            }
            Node::Window(kind, [x, n]) => {
                window(self.simd, kind, &operand(x, first_bar + 1 - graph.bars(n)..end), out)
            }
            node => unreachable!("{node:?} is stored wherever it is read"),
        }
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

fn unary<S: Lanes>(op: Unary, x: &[f64], out: &mut [f64]) {
    kernel!(
        S,
        for_each_op!(op, Unary: Negate Abs Sqrt Log Floor Round Exp Fee Slippage Window Lag, |op| {
            for (out, &x) in out.iter_mut().zip(x) {
                *out = op.apply(x);
            }
        })
    )
}

pub(super) fn binary<S: Lanes>(op: Binary, a: &[f64], b: &[f64], out: &mut [f64]) {
    kernel!(
        S,
        for_each_op!(op, Binary: Add Subtract Multiply Divide Min Max Power, |op| {
            for (out, (&a, &b)) in out.iter_mut().zip(a.iter().zip(b)) {
                *out = op.apply(a, b);
            }
        })
    )
}

/// The bits of `words` from `from` on choose `a`, and otherwise `b`.
fn choose<S: Lanes>(words: &[u64], from: usize, a: &[f64], b: &[f64], out: &mut [f64]) {
    kernel!(S, {
        let head = (from.next_multiple_of(WORD_BARS) - from).min(out.len());
        (0..head).for_each(|at| out[at] = if bit(words, from + at) { a[at] } else { b[at] });
        let sides = a[head..].chunks(WORD_BARS).zip(b[head..].chunks(WORD_BARS));
        let words = &words[from.div_ceil(WORD_BARS)..];
        for ((out, (a, b)), word) in out[head..].chunks_mut(WORD_BARS).zip(sides).zip(words) {
            for (at, (out, (&a, &b))) in out.iter_mut().zip(a.iter().zip(b)).enumerate() {
                *out = if word >> (at % WORD_BARS) & 1 == 1 { a } else { b };
            }
        }
    })
}

/// `x` has one window's bars for the first of `out`, and one more bar for each of the others.
fn window<S: Lanes>(simd: S, kind: Window, x: &[f64], out: &mut [f64]) {
    let bars = x.len() + 1 - out.len();
    if out.len() < S::F64_LANES.max(2) {
        let windows = out.iter_mut().zip(x.windows(bars));
        return windows.for_each(|(out, window)| *out = formulas::window(kind, window));
    }
    let n = bars as f64;
    let part = |kind, count| {
        let mut part = vec![0.0; count];
        window(simd, kind, x, &mut part);
        part
    };
    let add = inlined!(|sum: Vector<S>, _, x, _| sum + x);
    match kind {
        Window::Sum => fold(simd, (x, x), [0.0, 1.0], out, add),
        Window::Sma => fold(simd, (x, x), [0.0, n], out, add),
        Window::Wma => {
            let weight = inlined!(|k: usize| Vector::splat(simd, (k + 1) as i32 as f64));
            let add = inlined!(|sum: Vector<S>, k, x, _| sum + weight(k) * x);
            fold(simd, (x, x), [0.0, n * (n + 1.0) / 2.0], out, add)
        }
        Window::Highest => {
            let step = inlined!(|most: Vector<S>, _, x, _| most.max(x));
            fold(simd, (x, x), [f64::NEG_INFINITY, 1.0], out, step)
        }
        Window::Lowest => {
            let step = inlined!(|least: Vector<S>, _, x, _| least.min(x));
            fold(simd, (x, x), [f64::INFINITY, 1.0], out, step)
        }
        Window::AtOrBelow => {
            let count = inlined!(|count: Vector<S>, _, x, last: Vector<S>| {
                last.clearly_below(x).pick(count, count + Vector::splat(simd, 1.0))
            });
            fold(simd, (x, &x[bars - 1..]), [0.0, 1.0], out, count)
        }
        Window::SinceHighest => {
            let count = inlined!(|count: Vector<S>, _, x: Vector<S>, highest| {
                x.clearly_below(highest).keep(count + Vector::splat(simd, 1.0))
            });
            fold(simd, (x, &part(Window::Highest, out.len())), [0.0, 1.0], out, count)
        }
        Window::Median => medians(x, out),
        Window::Std | Window::Deviation => {
            let mean = part(Window::Sma, out.len());
            if kind == Window::Std {
                let add =
                    inlined!(|sum: Vector<S>, _, x: Vector<S>, mean| sum + (x - mean) * (x - mean));
                fold(simd, (x, &mean), [0.0, n], out, add);
                kernel!(S, out.iter_mut().for_each(|out| *out = out.sqrt()));
            } else {
                let add = inlined!(|sum: Vector<S>, _, x: Vector<S>, mean| sum + (x - mean).abs());
                fold(simd, (x, &mean), [0.0, n], out, add);
            }
            // It is 0 where the window's ends tie, and none of its values is then this far from the mean.
            let near = 2.0 * ties::TOLERANCE + n * f64::EPSILON;
            let may_be_flat = kernel!(S, {
                out.iter()
                    .zip(&mean)
                    .fold(false, |any, (out, mean)| any | (*out <= near * mean.abs()))
            });
            if may_be_flat {
                let [highest, lowest] =
                    [Window::Highest, Window::Lowest].map(|end| part(end, out.len()));
                for (out, (&highest, &lowest)) in out.iter_mut().zip(highest.iter().zip(&lowest)) {
                    *out = if ties::equal(highest, lowest) { 0.0 } else { *out };
                }
            }
        }
    }
}

/// Keeps the window in order, by one value out and one in for each bar.
fn medians(x: &[f64], out: &mut [f64]) {
    let mut sorted = x[..x.len() - out.len()].to_vec();
    sorted.sort_by(f64::total_cmp);
    let place =
        |sorted: &[f64], x: &f64| sorted.partition_point(|other| other.total_cmp(x).is_lt());
    for ((out, new), old) in out.iter_mut().zip(&x[sorted.len()..]).zip(x) {
        sorted.insert(place(&sorted, new), *new);
        *out = formulas::middle(&sorted);
        sorted.remove(place(&sorted, old));
    }
}

/// Folds each window of `x` from `start` by `step(so far, place in the window, x, that bar's own value)`,
/// and divides by `divisor`.
fn fold<S: Lanes>(
    simd: S,
    (x, own): (&[f64], &[f64]),
    ends: [f64; 2],
    out: &mut [f64],
    step: impl Fn(Vector<S>, usize, Vector<S>, Vector<S>) -> Vector<S>,
) {
    kernel!(
        S,
        if out.len() >= 6 * S::F64_LANES {
            fold_blocks::<S, 6>(simd, (x, own), ends, out, step);
        } else {
            fold_blocks::<S, 1>(simd, (x, own), ends, out, step);
        }
    )
}

#[inline(always)]
fn fold_blocks<S: Lanes, const VECTORS: usize>(
    simd: S,
    (x, own): (&[f64], &[f64]),
    [first, divisor]: [f64; 2],
    out: &mut [f64],
    step: impl Fn(Vector<S>, usize, Vector<S>, Vector<S>) -> Vector<S>,
) {
    let (window_bars, block_bars) = (x.len() + 1 - out.len(), VECTORS * S::F64_LANES);
    for start in (0..out.len()).step_by(block_bars) {
        // The last block steps back over bars already done, so there is no ragged tail.
        let start = start.min(out.len() - block_bars);
        let own = &own[start..][..block_bars];
        let mut folded = [Vector::splat(simd, first); VECTORS];
        for (k, x) in x[start..][..window_bars + block_bars - 1].windows(block_bars).enumerate() {
            for (place, folded) in folded.iter_mut().enumerate() {
                let at = place * S::F64_LANES;
                *folded = step(*folded, k, Vector::load(simd, x, at), Vector::load(simd, own, at));
            }
        }
        for (place, folded) in folded.into_iter().enumerate() {
            (folded / Vector::splat(simd, divisor)).store(out, start + place * S::F64_LANES);
        }
    }
}
