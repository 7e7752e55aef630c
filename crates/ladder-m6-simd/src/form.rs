//! A series that is linear in exact series, as a few taps on their running sums.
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
//! A form only approximates the reference's value, so it keeps what [`sums`](crate::sums) needs to
//! bound the gap, and nothing but a comparison may read it.

use ladder_core::ties;
use ladder_rules::{Binary, Graph, Id, Node, Unary, Window};

/// The most that one rounding changes a value, relative to it.
pub(crate) const ROUNDING: f64 = f64::EPSILON / 2.0;
/// Each order loses digits. At 4 there are still enough to settle nearly every bar.
pub(crate) const MAX_ORDER: usize = 4;
/// Past these, a series is computed exactly. The depth also bounds the recursion of a recheck.
const MAX_TAPS: usize = 48;
const MAX_DEPTH: usize = 12;
/// With values below `series::HUGE`, gains in this range keep every step far from overflow, and
/// keep underflow below `sums::ERROR_FLOOR`.
const GAINS: std::ops::RangeInclusive<f64> = 1e-30..=1e30;

/// What taps read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source {
    /// A series that is stored exactly.
    Exact(Id),
    /// The standard deviation of one over a window, from running sums of it and of its square. It
    /// is approximate already, so it is never summed or lagged.
    Std(Id, usize),
}

impl Source {
    /// The exact series under it.
    pub(crate) fn series(self) -> Id {
        let (Source::Exact(id) | Source::Std(id, _)) = self;
        id
    }
}

/// `weight` times the running sum of this `order`, `lag` bars ago. Order 0 is the source itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tap {
    pub(crate) order: usize,
    pub(crate) lag: usize,
    pub(crate) weight: f64,
    /// The sum of the magnitudes that were added to make `weight`, which bounds its rounding.
    pub(crate) gross: f64,
}

/// All that a form takes from one source.
#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub(crate) source: Source,
    pub(crate) taps: Vec<Tap>,
    /// Running sums are of the source less a centre. The taps on them leave out this many centres.
    pub(crate) centres: f64,
    /// The term is at most this many times the source's magnitude.
    pub(crate) gain: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Form {
    pub(crate) constant: f64,
    /// The sum of the magnitudes that were added to make `constant`.
    pub(crate) constant_gain: f64,
    pub(crate) terms: Vec<Term>,
    /// How far the reference's own rounding and ties can take it from the value in real numbers,
    /// relative to the bound on the form's magnitude.
    pub(crate) noise: f64,
    /// The earlier bars that the value at a bar depends on.
    pub(crate) lookback: usize,
    /// The operations between the sources and this value. 0 means that it is exact.
    pub(crate) depth: usize,
}

impl Form {
    /// The form of node `id`, given its operands' forms. A node that has no better one is its own
    /// exact source.
    pub(crate) fn of<'a>(graph: &Graph, id: Id, operand: impl Fn(Id) -> &'a Form) -> Form {
        // A window or a lag reaches bars at which a `Std` source is not worked out.
        let steady = |x: Id| {
            let has_std =
                operand(x).terms.iter().any(|term| matches!(term.source, Source::Std(..)));
            if has_std { Form::exact(x) } else { operand(x).clone() }
        };
        let factor = |x: Id| graph.constant(x).filter(|factor| GAINS.contains(&factor.abs()));
        let form = match graph.nodes()[id] {
            Node::Constant(bits) => return Form::constant(f64::from_bits(bits)),
            Node::Unary(Unary::Negate, x) => Some(operand(x).clone().scaled(-1.0)),
            Node::Binary(Binary::Add, [a, b]) => Some(operand(a).plus(operand(b), 1.0)),
            Node::Binary(Binary::Subtract, [a, b]) => Some(operand(a).plus(operand(b), -1.0)),
            Node::Binary(Binary::Multiply, [a, b]) => [(a, b), (b, a)]
                .into_iter()
                .find_map(|(x, by)| Some((x, factor(by)?)))
                .map(|(x, by)| operand(x).clone().scaled(by)),
            Node::Binary(Binary::Divide, [a, b]) => {
                factor(b).map(|by| operand(a).clone().scaled(1.0 / by))
            }
            Node::Lag([x, lag]) => Some(steady(x).lagged(graph.bars(lag))),
            Node::Window(Window::Std, [x, n]) => {
                let lookback = graph.bars(n) - 1;
                Some(Form { lookback, depth: 1, ..Form::source(Source::Std(x, graph.bars(n))) })
            }
            Node::Window(kind @ (Window::Sum | Window::Sma | Window::Wma), [x, n]) => {
                let form = steady(x).windowed(kind, graph.bars(n));
                Some(if form.is_sound() {
                    form
                } else {
                    Form::exact(x).windowed(kind, graph.bars(n))
                })
            }
            _ => None,
        };
        // Arithmetic on exact series costs no more when it is exact, and then needs no recheck.
        let saves_work = |form: &Form| {
            form.terms.iter().any(|term| term.order() > 0 || matches!(term.source, Source::Std(..)))
        };
        form.filter(|form| form.is_sound() && saves_work(form)).unwrap_or_else(|| Form::exact(id))
    }

    pub(crate) fn exact(id: Id) -> Form {
        Form::source(Source::Exact(id))
    }

    fn source(source: Source) -> Form {
        let taps = vec![Tap { order: 0, lag: 0, weight: 1.0, gross: 1.0 }];
        Form { terms: vec![Term { source, taps, centres: 0.0, gain: 1.0 }], ..Form::constant(0.0) }
    }

    fn constant(constant: f64) -> Form {
        Form {
            constant,
            constant_gain: constant.abs(),
            terms: Vec::new(),
            noise: 0.0,
            lookback: 0,
            depth: 0,
        }
    }

    pub(crate) fn tap_count(&self) -> usize {
        self.terms.iter().map(|term| term.taps.len()).sum()
    }

    fn is_sound(&self) -> bool {
        let terms =
            self.terms.iter().all(|term| term.order() <= MAX_ORDER && GAINS.contains(&term.gain));
        terms
            && self.constant_gain <= *GAINS.end()
            && self.tap_count() <= MAX_TAPS
            && self.depth <= MAX_DEPTH
    }

    fn scaled(mut self, factor: f64) -> Form {
        self.constant *= factor;
        self.constant_gain *= factor.abs();
        for term in &mut self.terms {
            term.centres *= factor;
            term.gain *= factor.abs();
            for tap in &mut term.taps {
                tap.weight *= factor;
                tap.gross *= factor.abs();
            }
        }
        Form { noise: self.noise + 3.0 * ROUNDING, depth: self.depth + 1, ..self }
    }

    /// `self + sign · other`. The reference makes it 0 where the two tie, which counts as noise.
    pub(crate) fn plus(&self, other: &Form, sign: f64) -> Form {
        let mut sum = other.clone().scaled(sign);
        for term in &self.terms {
            let Some(same) = sum.terms.iter_mut().find(|known| known.source == term.source) else {
                sum.terms.push(term.clone());
                continue;
            };
            term.taps.iter().for_each(|&tap| same.add(tap));
            same.centres += term.centres;
            same.gain += term.gain;
        }
        Form {
            constant: sum.constant + self.constant,
            constant_gain: sum.constant_gain + self.constant_gain,
            terms: sum.terms,
            noise: sum.noise.max(self.noise) + ties::TOLERANCE,
            lookback: self.lookback.max(other.lookback),
            depth: self.depth.max(other.depth) + 1,
        }
    }

    fn lagged(mut self, bars: usize) -> Form {
        self.terms.iter_mut().flat_map(|term| &mut term.taps).for_each(|tap| tap.lag += bars);
        Form { lookback: self.lookback + bars, depth: self.depth + 1, ..self }
    }

    fn windowed(mut self, kind: Window, bars: usize) -> Form {
        let p = bars as f64;
        // Each as (orders up, lag, weight). The weights of a window's bars then add up to 1.
        let steps: &[(usize, usize, f64)] = if kind == Window::Wma {
            let unit = 2.0 / (p * (p + 1.0));
            &[(1, 0, 2.0 / p), (2, 0, -unit), (2, bars + 1, unit)]
        } else {
            &[(1, 0, 1.0 / p), (1, bars, -1.0 / p)]
        };
        for term in &mut self.terms {
            for tap in std::mem::take(&mut term.taps) {
                term.centres += if tap.order == 0 { tap.weight } else { 0.0 };
                for &(orders, lag, weight) in steps {
                    let (order, lag) = (tap.order + orders, tap.lag + lag);
                    term.add(Tap {
                        order,
                        lag,
                        weight: tap.weight * weight,
                        gross: tap.gross * weight.abs(),
                    });
                }
            }
        }
        let noise = self.noise + (p + 4.0) * ROUNDING;
        let mean =
            Form { noise, lookback: self.lookback + bars - 1, depth: self.depth + 1, ..self };
        if kind == Window::Sum { mean.scaled(p) } else { mean }
    }
}

impl Term {
    /// The highest order of its taps.
    pub(crate) fn order(&self) -> usize {
        self.taps.iter().map(|tap| tap.order).max().unwrap_or(0)
    }

    /// The longest lag of its taps.
    pub(crate) fn reach(&self) -> usize {
        self.taps.iter().map(|tap| tap.lag).max().unwrap_or(0)
    }

    fn add(&mut self, tap: Tap) {
        match self.taps.iter_mut().find(|known| (known.order, known.lag) == (tap.order, tap.lag)) {
            Some(same) => {
                (same.weight, same.gross) = (same.weight + tap.weight, same.gross + tap.gross)
            }
            None => self.taps.push(tap),
        }
    }
}
