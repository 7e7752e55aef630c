//! A series that is linear in stored series, as a few taps on their running sums.
//!
//! With `S1` the running sum of `x`, and `S2` the running sum of `S1`:
//!
//! ```text
//! sum(x, p)[i]            = S1[i] − S1[i−p]
//! wma(x, p)[i] · p(p+1)/2 = (p+1)·S1[i] − S2[i] + S2[i−p−1]
//! ```
//!
//! Applying either to a form gives a form again, on sums of a higher order, and so do lags, sums of
//! forms and constant factors. A Hull average of any length is eleven taps.
//!
//! A form only approximates the reference's value, so it keeps what is needed to bound the gap.
//! `docs/bounds.md` derives that bound.

use ladder_core::ties;
use ladder_rules::{Binary, Graph, Id, Node, Unary, Window};
use ladder_simd::ROUNDING;

/// Each order loses digits. At 4 there are still enough to settle nearly every bar.
pub(super) const MAX_ORDER: usize = 4;
/// Past this, a form's operands are stored, and it taps those.
pub(super) const MAX_TAPS: usize = 48;
/// With stored values below 1e100, gains in this range keep every step far from overflow, and keep
/// underflow below the floor of every error.
const GAINS: std::ops::RangeInclusive<f64> = 1e-30..=1e30;

/// `weight` times the running sum of this `order` of `source`, `lag` bars ago. Order 0 is the
/// source itself.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tap {
    pub(super) source: Id,
    pub(super) order: usize,
    pub(super) lag: usize,
    pub(super) weight: f64,
    /// The sum of the magnitudes that were added to make `weight`, which bounds its rounding.
    pub(super) gross: f64,
    /// Running sums are of the source less a centre. Over a source's taps, this adds up to the number
    /// of centres that they leave out.
    pub(super) centres: f64,
    /// Over a source's taps, this adds up to the most times its magnitude that they can give.
    pub(super) gain: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Form {
    /// Where its taps lie in [`Forms`].
    taps: (usize, usize),
    pub(super) constant: f64,
    /// The sum of the magnitudes that were added to make `constant`.
    pub(super) constant_gain: f64,
    /// How far the reference's own rounding and ties can take it from the value in real numbers,
    /// relative to the bound on the form's magnitude.
    pub(super) noise: f64,
    /// The operations between the sources and this value. With none, it is a source or a constant.
    pub(super) depth: usize,
}

/// The taps of many forms.
#[derive(Debug, Default)]
pub(super) struct Forms(Vec<Tap>);

/// The operand and the factor of a node that multiplies by a constant.
pub(super) fn scaling(graph: &Graph, node: Node) -> Option<(Id, f64)> {
    let factor = |x: Id| graph.constant(x).filter(|factor| GAINS.contains(&factor.abs()));
    match node {
        Node::Unary(Unary::Negate, x) => Some((x, -1.0)),
        Node::Binary(Binary::Multiply, [a, b]) => {
            factor(b).map(|by| (a, by)).or_else(|| Some((b, factor(a)?)))
        }
        Node::Binary(Binary::Divide, [a, b]) => factor(b).map(|by| (a, 1.0 / by)),
        _ => None,
    }
}

impl Form {
    pub(super) fn constant(constant: f64) -> Form {
        Form { constant, constant_gain: constant.abs(), ..Form::default() }
    }
}

impl Forms {
    pub(super) fn taps(&self, form: &Form) -> &[Tap] {
        &self.0[form.taps.0..form.taps.1]
    }

    /// The form of a stored series.
    pub(super) fn source(&mut self, source: Id) -> Form {
        let at = self.0.len();
        self.0.push(Tap {
            source,
            order: 0,
            lag: 0,
            weight: 1.0,
            gross: 1.0,
            centres: 0.0,
            gain: 1.0,
        });
        Form { taps: (at, at + 1), ..Form::default() }
    }

    /// The form of `node` from those of its operands, if it is linear in them.
    pub(super) fn of(&mut self, graph: &Graph, node: Node, known: &[Form]) -> Option<Form> {
        let form = self.linear(graph, node, |_, x| known[x])?;
        if self.is_sound(&form) { Some(form) } else { self.linear(graph, node, Self::source) }
    }

    fn linear(
        &mut self,
        graph: &Graph,
        node: Node,
        operand: impl Fn(&mut Self, Id) -> Form,
    ) -> Option<Form> {
        if let Some((x, factor)) = scaling(graph, node) {
            let x = operand(self, x);
            return Some(self.scaled(x, factor));
        }
        Some(match node {
            Node::Binary(op @ (Binary::Add | Binary::Subtract), [a, b]) => {
                let (a, b) = (operand(self, a), operand(self, b));
                self.plus(a, b, if op == Binary::Add { 1.0 } else { -1.0 })
            }
            Node::Lag([x, lag]) => {
                let x = operand(self, x);
                self.mapped(x, |tap| [Tap { lag: tap.lag + graph.bars(lag), ..tap }])
            }
            Node::Window(kind @ (Window::Sum | Window::Sma | Window::Wma), [x, n]) => {
                let x = operand(self, x);
                self.windowed(x, kind, graph.bars(n))
            }
            _ => return None,
        })
    }

    fn is_sound(&self, form: &Form) -> bool {
        let taps = self.taps(form);
        let gain: f64 = taps.iter().map(|tap| tap.gain).sum();
        taps.len() <= MAX_TAPS
            && taps.iter().all(|tap| tap.order <= MAX_ORDER)
            && (taps.is_empty() || GAINS.contains(&gain))
            && form.constant_gain <= *GAINS.end()
    }

    fn scaled(&mut self, x: Form, factor: f64) -> Form {
        let size = factor.abs();
        let form = self.mapped(x, |tap| {
            let (weight, centres) = (tap.weight * factor, tap.centres * factor);
            [Tap { weight, centres, gross: tap.gross * size, gain: tap.gain * size, ..tap }]
        });
        Form {
            constant: x.constant * factor,
            constant_gain: x.constant_gain * size,
            noise: x.noise + 3.0 * ROUNDING,
            ..form
        }
    }

    /// `a + sign · b`. The reference makes it 0 where the two tie, which counts as noise.
    pub(super) fn plus(&mut self, a: Form, b: Form, sign: f64) -> Form {
        let b = self.scaled(b, sign);
        (a.taps.0..a.taps.1).for_each(|at| self.merge(b.taps.0, self.0[at]));
        Form {
            taps: (b.taps.0, self.0.len()),
            constant: a.constant + b.constant,
            constant_gain: a.constant_gain + b.constant_gain,
            noise: a.noise.max(b.noise) + ties::TOLERANCE,
            depth: b.depth.max(a.depth + 1),
        }
    }

    fn windowed(&mut self, x: Form, kind: Window, bars: usize) -> Form {
        let p = bars as f64;
        // The weights of a window's bars add up to 1. The first of a tap's steps keeps its share of
        // the centres and the gain.
        let step = |tap: Tap, is_first: bool, orders: usize, lag: usize, weight: f64| {
            let centres = tap.centres + if tap.order == 0 { tap.weight } else { 0.0 };
            Tap {
                source: tap.source,
                order: tap.order + orders,
                lag: tap.lag + lag,
                weight: tap.weight * weight,
                gross: tap.gross * weight.abs(),
                centres: if is_first { centres } else { 0.0 },
                gain: if is_first { tap.gain } else { 0.0 },
            }
        };
        let mean = if kind == Window::Wma {
            let unit = 2.0 / (p * (p + 1.0));
            self.mapped(x, |tap| {
                let first = step(tap, true, 1, 0, 2.0 / p);
                [first, step(tap, false, 2, 0, -unit), step(tap, false, 2, bars + 1, unit)]
            })
        } else {
            self.mapped(x, |tap| {
                [step(tap, true, 1, 0, 1.0 / p), step(tap, false, 1, bars, -1.0 / p)]
            })
        };
        let mean = Form { noise: x.noise + (p + 4.0) * ROUNDING, ..mean };
        if kind == Window::Sum { self.scaled(mean, p) } else { mean }
    }

    /// The form one operation on from `x`, which makes `N` taps of each.
    fn mapped<const N: usize>(&mut self, x: Form, map: impl Fn(Tap) -> [Tap; N]) -> Form {
        let start = self.0.len();
        for at in x.taps.0..x.taps.1 {
            map(self.0[at]).into_iter().for_each(|tap| self.merge(start, tap));
        }
        Form { taps: (start, self.0.len()), depth: x.depth + 1, ..x }
    }

    /// Adds `tap` to the last form, which begins at `start`. A source's taps stay together.
    fn merge(&mut self, start: usize, tap: Tap) {
        let key = |tap: &Tap| (tap.source, tap.order, tap.lag);
        match self.0[start..].binary_search_by_key(&key(&tap), key) {
            Ok(at) => {
                let same = &mut self.0[start + at];
                (same.weight, same.gross) = (same.weight + tap.weight, same.gross + tap.gross);
                (same.centres, same.gain) = (same.centres + tap.centres, same.gain + tap.gain);
            }
            Err(at) => self.0.insert(start + at, tap),
        }
    }
}
