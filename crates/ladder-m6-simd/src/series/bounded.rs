//! Approximate numbers that are not linear in their operands, and the bounds on their errors.
//! `docs/bounds.md` derives each.

use ladder_core::ties;
use ladder_rules::{Binary, Id, Node, Unary, Window};
use ladder_simd::{Lanes, ROUNDING, Vector, inlined, kernel};

use super::exact::Definitions;
use super::store::{Bounds, Store};
use super::sums::{Extent, SQUARES, Table};
use super::taps::{ERROR_FLOOR, SLACK};
use crate::tile::{TILE_BARS, WORD_BARS};

/// A bar whose error may be more than this share of the tile's mean value gets its exact value.
const LARGEST_ERROR_SHARE: f64 = 4e-6;
/// A variance of this many times its own error has a root that is good to a millionth.
const FIRM_VARIANCE: f64 = 1e6;

/// Whether the error of `node` depends on each bar's values, and has no limit near 0.
pub(super) fn is_steep(node: Node) -> bool {
    matches!(
        node,
        Node::Binary(Binary::Divide, _)
            | Node::Unary(Unary::Sqrt | Unary::Log, _)
            | Node::Window(Window::Std, _)
    )
}

/// The error of any other node that is worked out as defined, but from approximate operands.
pub(super) fn passed_on(node: Node, store: &Store) -> f64 {
    let of = |x: Id| store.row(x).bounds();
    match node {
        Node::Binary(Binary::Multiply, [a, b]) => {
            let (a, b) = (of(a), of(b));
            let spread = a.magnitude * b.error + b.magnitude * a.error + a.error * b.error;
            SLACK * (spread + 2.0 * ROUNDING * a.magnitude * b.magnitude) + ERROR_FLOOR
        }
        Node::Binary(Binary::Min | Binary::Max, [a, b]) | Node::If([_, a, b]) => {
            of(a).with(of(b)).error
        }
        Node::Unary(Unary::Abs, x) => of(x).error,
        _ => unreachable!("{node:?} is linear, steep, an extreme or exact"),
    }
}

/// A steep node's buffers for one tile.
pub(super) struct Steep<'a> {
    pub(super) values: &'a mut [f64; TILE_BARS],
    pub(super) errors: &'a mut [f64; TILE_BARS],
}

impl Steep<'_> {
    /// A quotient, a root or a logarithm.
    pub(super) fn operator<S: Lanes>(&mut self, simd: S, node: Node, store: &Store) {
        let splat = inlined!(|value: f64| Vector::splat(simd, value));
        let operand = inlined!(|x: Id| (store.number(x, 0), splat(store.row(x).bounds().error)));
        kernel!(S, {
            let (zero, two, rounding) = (splat(0.0), splat(2.0), splat(4.0 * ROUNDING));
            let (unbounded, bars) = (splat(f64::INFINITY), store.tile.padded_bars());
            match node {
                Node::Binary(Binary::Divide, [a, b]) => {
                    let ((a, a_error), (b, b_error)) = (operand(a), operand(b));
                    self.fill(
                        bars,
                        inlined!(|at| {
                            let b = Vector::load(simd, b, at);
                            let inverse = splat(1.0) / b;
                            let value = Vector::load(simd, a, at) * inverse;
                            let spread =
                                two * value.abs().mul_add(b_error, a_error) * inverse.abs();
                            let error = rounding.mul_add(value.abs(), spread);
                            (value, b.abs().above(two * b_error).pick(error, unbounded))
                        }),
                    )
                }
                Node::Unary(op @ (Unary::Sqrt | Unary::Log), x) => {
                    let (x, x_error) = operand(x);
                    self.fill(
                        bars,
                        inlined!(|at| {
                            let x = Vector::load(simd, x, at);
                            let (value, slope) = if op == Unary::Sqrt {
                                let root = x.max(zero).sqrt();
                                (root, splat(1.0) / root)
                            } else {
                                (
                                    Vector::from_lanes(simd, |lane| op.apply(x.lanes()[lane])),
                                    two / x,
                                )
                            };
                            let error = rounding.mul_add(value.abs(), slope * x_error);
                            let otherwise = (x + x_error).at_least(zero).keep(unbounded);
                            (value, x.above(two * x_error).pick(error, otherwise))
                        }),
                    )
                }
                _ => unreachable!("{node:?} is no steep operator"),
            }
        })
    }

    /// The standard deviation over `window_bars`, from the sums of `table`.
    pub(super) fn deviation<S: Lanes>(
        &mut self,
        simd: S,
        store: &Store,
        (table, extent): (&Table, &Extent),
        window_bars: usize,
    ) {
        let n = window_bars as f64;
        let [deviation, sums, .., squares] = extent.magnitudes;
        let variance_error =
            2.0 * ROUNDING * (squares + 2.0 * deviation * sums + 10.0 * deviation * deviation);
        // The reference's own mean is off by up to n roundings, and it is 0 where the window's ends tie.
        let Bounds { magnitude, error } = store.row(table.source).bounds();
        let noise = ((3.0 * n + 16.0) * ROUNDING + ties::TOLERANCE) * (magnitude + error) + error;
        let ends = |place: usize| [0, window_bars].map(|lag| store.number(table.sums[place], lag));
        let (sums, squares) = (ends(1), ends(SQUARES));
        let splat = inlined!(|value: f64| Vector::splat(simd, value));
        kernel!(S, {
            let mean = inlined!(|[now, before]: [&[f64; TILE_BARS]; 2], at| {
                (Vector::load(simd, now, at) - Vector::load(simd, before, at)) * splat(1.0 / n)
            });
            // One division serves the tile: the error is at most this wherever the variance is at
            // least `firm`, and the other bars get their exact values.
            let firm = variance_error * FIRM_VARIANCE + ERROR_FLOOR * ERROR_FLOOR;
            let error = splat(variance_error / firm.sqrt() + noise);
            self.fill(
                store.tile.padded_bars(),
                inlined!(|at| {
                    let variance = mean(squares, at) - mean(sums, at) * mean(sums, at);
                    let error = variance.at_least(splat(firm)).pick(error, splat(f64::INFINITY));
                    (variance.max(splat(0.0)).sqrt(), error)
                }),
            )
        })
    }

    #[inline(always)]
    fn fill<S: Lanes>(&mut self, bars: usize, bar: impl Fn(usize) -> (Vector<S>, Vector<S>)) {
        for at in (0..bars.min(TILE_BARS) / S::F64_LANES).map(|at| at * S::F64_LANES) {
            let (value, error) = bar(at);
            value.store(self.values, at);
            error.store(self.errors, at);
        }
    }

    /// Gives the bars with the largest errors their exact values, and returns the error of the rest.
    /// `last` is the value just before the tile, with its error, and becomes the tile's last.
    pub(super) fn mend<S: Lanes>(
        &mut self,
        exact: Definitions<S>,
        id: Id,
        last: &mut [f64; 2],
    ) -> f64 {
        let Definitions { simd, store, .. } = exact;
        let (tile, first_bar) = (store.tile, store.first_bar[id]);
        let splat = inlined!(|value: f64| Vector::splat(simd, value));
        let mut error = kernel!(S, {
            let mut total = splat(0.0);
            for at in (0..tile.padded_bars()).step_by(S::F64_LANES) {
                let is_bounded = splat(f64::MAX).at_least(Vector::load(simd, self.errors, at));
                total = total + is_bounded.keep(Vector::load(simd, self.values, at).abs());
            }
            let limit = splat(
                (LARGEST_ERROR_SHARE * total.sum() / tile.padded_bars() as f64).min(f64::MAX),
            );
            let mut largest = splat(0.0);
            for word in 0..tile.words() {
                let (start, mut sure) = (word * WORD_BARS, 0);
                for at in (0..WORD_BARS).step_by(S::F64_LANES) {
                    let error = Vector::load(simd, self.errors, start + at);
                    let is_sure = limit.at_least(error);
                    (largest, sure) =
                        (largest.max(is_sure.keep(error)), sure | is_sure.bits() << at);
                }
                let unsure = !sure & tile.within(word, first_bar..tile.end);
                if unsure != 0 {
                    exact.settle([id], first_bar, (tile.start + start, unsure), |at, value| {
                        let before =
                            (start + at).checked_sub(1).map_or(last[0], |at| self.values[at]);
                        self.values[start + at] = value.map_or(before, |[value]| value);
                    });
                }
            }
            SLACK * largest.greatest() + ERROR_FLOOR
        });
        if first_bar < tile.start && exact.repeats(id, tile.start) > 0 {
            error = error.max(last[1]);
        }
        *last = [self.values[tile.bars().len() - 1], error];
        error
    }
}
