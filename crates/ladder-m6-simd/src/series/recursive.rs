//! Series that carry their value from bar to bar, with a series in each lane.
//!
//! Each lane repeats the reference's operations in its order. Every step waits for the one before,
//! so two vectors go through the bars together.

use ladder_core::ties;
use ladder_reference::formulas::{self, Average};
use ladder_rules::{Graph, Id, Node};
use ladder_simd::{Lanes, MAX_LANES, Vector, inlined, kernel};

use super::store::Store;
use crate::tile::TILE_BARS;

const VECTORS: usize = 2;
/// The series of one kind that are best worked out together.
pub(super) const GROUP: usize = VECTORS * MAX_LANES;

/// What one series carries from tile to tile.
pub(super) type State = [f64; 6];
type Tile = [f64; TILE_BARS];

/// Series of one kind, with a lane each. Spare lanes repeat the last.
pub(super) struct Group<'a, 'b, S> {
    pub(super) simd: S,
    pub(super) graph: &'a Graph,
    pub(super) store: &'a Store<'a>,
    pub(super) ids: &'a [Id],
    pub(super) states: &'a mut [State],
    pub(super) out: [&'b mut Tile; GROUP],
}

impl<S: Lanes> Group<'_, '_, S> {
    /// The most series of a group.
    pub(super) const LANES: usize = VECTORS * S::F64_LANES;

    /// Fills the tile of each series that has started, from its first bar on. Returns the largest
    /// magnitude of each where that came for free.
    pub(super) fn advance(&mut self) -> Option<[f64; GROUP]> {
        match self.node(0) {
            Node::Recursive(..) => return Some(self.averages()),
            Node::Adx(_) => self.adx(),
            Node::Adaptive(_) => self.adaptive(),
            Node::Sar(_) => self.sar(),
            Node::Obv(_) => self.obv(),
            _ => self.supertrend(),
        }
        None
    }

    fn node(&self, lane: usize) -> Node {
        self.graph.nodes()[self.ids[lane.min(self.ids.len() - 1)]]
    }

    /// The bar by which a lane's operands have all started.
    fn start(&self, lane: usize) -> usize {
        self.node(lane).operands().iter().fold(0, |start, &x| start.max(self.store.first_bar[x]))
    }

    #[inline(always)]
    fn vectors(&self, value: impl Fn(usize) -> f64) -> [Vector<S>; VECTORS] {
        let last = self.ids.len() - 1;
        let mut vectors = [Vector::splat(self.simd, 0.0); VECTORS];
        for lane in 0..Self::LANES {
            *vectors[lane / S::F64_LANES].lane_mut(lane % S::F64_LANES) = value(lane.min(last));
        }
        vectors
    }

    /// Goes through the tile by `step(vector, its state, its inputs, its age)`. The age counts a
    /// lane's bars from 1 at its start, and a step must leave the state alone before that.
    #[inline(always)]
    fn run<const INPUTS: usize, const FIELDS: usize>(
        &mut self,
        mut step: impl FnMut(
            usize,
            &mut [Vector<S>; FIELDS],
            [Vector<S>; INPUTS],
            Vector<S>,
        ) -> Vector<S>,
    ) {
        let (simd, store, lanes) = (self.simd, self.store, S::F64_LANES);
        let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
        let inputs: [[&Tile; GROUP]; INPUTS] = std::array::from_fn(|input| {
            std::array::from_fn(|lane| store.number(self.node(lane).operands()[input], 0))
        });
        let mut ages = self.vectors(|lane| store.tile.start as f64 - self.start(lane) as f64);
        let mut states = [[zero; FIELDS]; VECTORS];
        let [first, second] = &mut states;
        for (field, (first, second)) in first.iter_mut().zip(second).enumerate() {
            [*first, *second] = self.vectors(|lane| self.states[lane][field]);
        }
        for at in (0..store.tile.padded_bars() / MAX_LANES).map(|block| block * MAX_LANES) {
            let mut columns = [[[zero; MAX_LANES]; INPUTS]; VECTORS];
            for (vector, columns) in columns.iter_mut().enumerate() {
                for (columns, rows) in columns.iter_mut().zip(&inputs) {
                    *columns = Vector::columns(simd, &rows[vector * lanes..], at);
                }
            }
            let mut out = [[zero; MAX_LANES]; VECTORS];
            for bar in 0..MAX_LANES {
                for vector in 0..VECTORS {
                    let mut values = [zero; INPUTS];
                    for (value, columns) in values.iter_mut().zip(&columns[vector]) {
                        *value = columns[bar];
                    }
                    ages[vector] = ages[vector] + one;
                    out[vector][bar] = step(vector, &mut states[vector], values, ages[vector]);
                }
            }
            Vector::store_columns(out[0], &mut self.out, at);
            Vector::store_columns(out[1], &mut self.out[lanes..], at);
        }
        for (lane, state) in self.states.iter_mut().enumerate() {
            for (kept, field) in state.iter_mut().zip(&states[lane / lanes]) {
                *kept = field.lanes()[lane % lanes];
            }
        }
    }

    /// The step of [`Average::next`]. Warming up is a plain sum, which is made apart.
    fn averages(&mut self) -> [f64; GROUP] {
        let (simd, store, graph, tile) = (self.simd, self.store, self.graph, self.store.tile);
        let (mut weights, mut windows, mut before) = ([0.0; GROUP], [0.0; GROUP], [0.0; GROUP]);
        let mut is_warm = true;
        for (lane, &id) in self.ids.iter().enumerate() {
            let Node::Recursive(kind, [x, n]) = graph.nodes()[id] else { unreachable!("one kind") };
            let average = Average::new(kind, graph.bars(n));
            (weights[lane], windows[lane]) = (average.weight, graph.bars(n) as f64);
            let (first_bar, from) = (store.first_bar[id], self.start(lane).max(tile.start));
            let value = &mut self.states[lane][0];
            if first_bar >= tile.start && from < tile.end {
                *value = store
                    .values(x, from..tile.end.min(first_bar))
                    .iter()
                    .fold(*value, |sum, x| sum + x);
                if first_bar < tile.end {
                    *value = average.first(*value, store.number(x, 0)[first_bar - tile.start]);
                }
            }
            (before[lane], is_warm) = (*value, is_warm && first_bar < tile.start);
        }
        let (largest, least) = kernel!(S, {
            let (weights, windows) =
                (self.vectors(|at| weights[at]), self.vectors(|at| windows[at]));
            let mut largest = [Vector::splat(simd, 0.0); VECTORS];
            let mut least = [Vector::splat(simd, f64::MAX); VECTORS];
            let mut step = inlined!(|at: usize, value: &mut Vector<S>, x: Vector<S>, weight| {
                *value = *value + (x - *value) * weight;
                (largest[at], least[at]) =
                    (largest[at].max(value.abs()), least[at].min(value.abs()));
                *value
            });
            if is_warm {
                self.run(inlined!(|at: usize, [value]: &mut [_; 1], [x]: [_; 1], _| step(
                    at,
                    value,
                    x,
                    weights[at]
                )));
            } else {
                self.run(inlined!(|at: usize,
                                   [value]: &mut [_; 1],
                                   [x]: [_; 1],
                                   age: Vector<S>| {
                    step(at, value, x, age.above(windows[at]).keep(weights[at]))
                }));
            }
            (largest, least)
        });
        let lane_of = |vectors: &[Vector<S>; VECTORS], at: usize| {
            vectors[at / S::F64_LANES].lanes()[at % S::F64_LANES]
        };
        let mut magnitudes = [0.0; GROUP];
        for (lane, &id) in self.ids.iter().enumerate() {
            magnitudes[lane] = lane_of(&largest, lane);
            // The lanes leave out the flush, which would double each step's wait.
            let out = &mut self.out[lane][..tile.padded_bars()];
            if lane_of(&least, lane) < f64::MIN_POSITIVE
                && out.iter().any(|value| value.is_subnormal())
            {
                let from = (store.first_bar[id] + 1).saturating_sub(tile.start);
                let (x, mut value) =
                    (store.number(graph.nodes()[id].operands()[0], 0), before[lane]);
                for (out, x) in out.iter_mut().zip(x).skip(from) {
                    value = formulas::step(value, *x, weights[lane]);
                    *out = value;
                }
                self.states[lane][0] = value;
            }
        }
        magnitudes
    }

    /// The step of [`Adx::next`](ladder_reference::formulas::Adx::next).
    fn adx(&mut self) {
        let (simd, graph) = (self.simd, self.graph);
        let splat = inlined!(|value: f64| Vector::splat(simd, value));
        kernel!(S, {
            let windows = self.vectors(|lane| graph.bars(self.node(lane).operands()[4]) as f64);
            let (one, tolerance) = (splat(1.0), splat(ties::TOLERANCE));
            self.run(inlined!(|at: usize,
                               state: &mut [Vector<S>; 4],
                               inputs: [Vector<S>; 4],
                               age: Vector<S>| {
                let (n, is_warm) = (windows[at], age.at_least(windows[at]));
                for (sum, x) in state.iter_mut().zip(inputs).take(3) {
                    let next = is_warm.pick(*sum - *sum / n, *sum) + x;
                    *sum = (age.at_least(one) & next.abs().at_least(splat(f64::MIN_POSITIVE)))
                        .keep(next);
                }
                let [up, down, range, value] = *state;
                let is_directed = is_warm
                    & range.above(tolerance * inputs[3])
                    & (up + down).above(tolerance * range);
                let dx = splat(100.0) * up.difference(down).abs() / (up + down);
                let is_later = age.at_least(n + n);
                let share = is_later.pick(value * (n - one) + dx, dx) / n;
                state[3] = is_directed.pick(is_later.pick(share, value + share), value);
                state[3]
            }))
        })
    }

    /// The step of [`Supertrend::next`](ladder_reference::formulas::Supertrend::next).
    fn supertrend(&mut self) {
        let simd = self.simd;
        kernel!(S, {
            let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
            self.run(inlined!(|_,
                               state: &mut [Vector<S>; 4],
                               [upper, lower, close]: [Vector<S>; 3],
                               age: Vector<S>| {
                let ([last_upper, last_lower, last_line, last_close], is_later) =
                    (*state, age.above(one));
                let moves_upper =
                    upper.clearly_below(last_upper) | last_upper.clearly_below(last_close);
                let moves_lower =
                    last_lower.clearly_below(lower) | last_close.clearly_below(last_lower);
                let upper = (moves_upper | !is_later).pick(upper, last_upper);
                let lower = is_later.pick(moves_lower.pick(lower, last_lower), lower.max(zero));
                let was_rising =
                    (last_line - last_upper).abs().above(last_line.tie_threshold(last_upper));
                let rises = (was_rising & !close.clearly_below(lower))
                    | (!was_rising & upper.clearly_below(close));
                *state = [upper, lower, (rises & is_later).pick(lower, upper), close];
                state[2]
            }))
        })
    }

    /// The step of [`formulas::step`].
    fn adaptive(&mut self) {
        let simd = self.simd;
        kernel!(S, {
            let (one, least) = (Vector::splat(simd, 1.0), Vector::splat(simd, f64::MIN_POSITIVE));
            self.run(inlined!(|_,
                               [value]: &mut [Vector<S>; 1],
                               [x, weight, before]: [Vector<S>; 3],
                               age: Vector<S>| {
                let before = age.above(one).pick(*value, before);
                let next = before + (x - before) * weight;
                *value = next.abs().at_least(least).keep(next);
                *value
            }))
        })
    }

    fn obv(&mut self) {
        let simd = self.simd;
        kernel!(S, {
            let one = Vector::splat(simd, 1.0);
            self.run(inlined!(|_,
                               [sum, before]: &mut [Vector<S>; 2],
                               [close, volume]: [Vector<S>; 2],
                               age: Vector<S>| {
                let moved = before.clearly_below(close).keep(volume)
                    - close.clearly_below(*before).keep(volume);
                (*sum, *before) = (age.above(one).pick(*sum + moved, volume), close);
                *sum
            }))
        })
    }

    /// The steps of [`Sar`](formulas::Sar).
    fn sar(&mut self) {
        let simd = self.simd;
        kernel!(S, {
            let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
            let ends = inlined!(|way: Vector<S>, high: Vector<S>, low: Vector<S>| {
                let rises = way.above(zero);
                [rises.pick(high, low.negated()), rises.pick(low, high.negated())]
            });
            self.run(inlined!(|_,
                               state: &mut [Vector<S>; 6],
                               [high, low, step, most]: [Vector<S>; 4],
                               age: Vector<S>| {
                let [mut way, mut level, mut extreme, mut pace, mut last_high, mut last_low] =
                    *state;
                let is_later = age.above(one + one);
                if (!is_later).bits() != 0 {
                    let (up, down) = (high.difference(last_high), last_low.difference(low));
                    way = is_later.pick(
                        way,
                        (down.above(zero) & up.clearly_below(down)).pick(one.negated(), one),
                    );
                    level = is_later.pick(level, ends(way, last_high, last_low)[1]);
                    extreme = is_later.pick(extreme, ends(way, high, low)[0]);
                    pace = is_later.pick(pace, step);
                    (last_high, last_low) =
                        (is_later.pick(last_high, high), is_later.pick(last_low, low));
                }
                let ([best, worst], [last_best, last_worst]) =
                    (ends(way, high, low), ends(way, last_high, last_low));
                let (stays, extends, top) =
                    (level.clearly_below(worst), extreme.clearly_below(best), best.max(last_best));
                let own = stays.pick(level, extreme.max(top).negated());
                way = stays.pick(way, way.negated());
                extreme = stays.pick(extends.pick(best, extreme), worst.negated());
                pace = stays.pick(extends.pick(most.min(pace + step), pace), step);
                let limit = stays.pick(worst.min(last_worst), top.negated());
                *state = [way, limit.min(own + pace * (extreme - own)), extreme, pace, high, low];
                way * own
            }))
        })
    }
}
