//! A rule that reads the position, worked out for a block of bars at a time as if the position lasted.
//!
//! Its steps are the same in every lane. Those that only an entry changes are taken only after one.

use std::sync::Arc;

use ladder_core::Side;
use ladder_rules::{Binary, Compare, Formula, Held, HeldRule, Node, SideOrders, Unary};
use ladder_simd::{Lanes, Mask, Vector, inlined};

use super::rules::{Operand, Reading, Rules};
use crate::prices::BLOCK_BARS;
use crate::series::Store;

/// A vector for each bar of a block.
pub(super) type Block<S> = [Vector<S>; BLOCK_BARS];

/// One rule of one side of a vector of points.
pub(super) struct Program<S: Lanes> {
    formula: Arc<Formula>,
    /// The steps that only an entry changes, and the others.
    steady: Vec<usize>,
    moving: Vec<usize>,
    /// The steady steps that a moving one reads.
    spread: Vec<usize>,
    inputs: Vec<Operand<S>>,
    /// Each input at the close that decided the entry.
    at_entry: Vec<Vector<S>>,
}

/// What a rule can know of the position, at the close before each bar of a block and at that of its last.
/// Prices are mirrored by `sign`.
pub(super) struct Facts<'a, S: Lanes> {
    pub(super) sign: f64,
    pub(super) entry_price: Vector<S>,
    /// At the close before the block.
    pub(super) bars_held: Vector<S>,
    pub(super) best: &'a [Vector<S>; BLOCK_BARS + 1],
    pub(super) closes: &'a [f64; BLOCK_BARS + 1],
}

/// A [`Program`] through one tile.
pub(super) struct Run<'a, S: Lanes> {
    program: &'a mut Program<S>,
    inputs: Vec<Reading<'a, S>>,
    values: &'a mut [Block<S>],
    /// The bars from the close at which it is read to the bar on which it acts.
    late: usize,
    is_stale: bool,
    /// Each lane is 0 until a value overflows.
    overflows: Vector<S>,
}

impl<S: Lanes> Program<S> {
    /// None where `side` has no such rule.
    pub(super) fn new(
        simd: S,
        rules: &Rules<S>,
        side: Side,
        of: fn(&SideOrders) -> &Option<HeldRule>,
    ) -> Option<Self> {
        let HeldRule { formula, inputs } = of(rules.point(0).orders_of(side)).as_ref()?;
        let input = |at: usize| {
            rules.operand(simd, |point| {
                of(point.orders_of(side)).as_ref().map_or(inputs[at], |rule| rule.inputs[at])
            })
        };
        let mut moves: Vec<bool> = Vec::new();
        for step in &formula.steps {
            moves.push(match *step {
                Node::Param(at) => inputs[at].series().is_some() && !formula.inputs[at].is_at_entry,
                Node::Held(fact) => fact != Held::EntryPrice,
                _ => step.operands().iter().any(|&at| moves[at]),
            });
        }
        let (moving, steady): (Vec<_>, Vec<_>) = (0..moves.len()).partition(|&at| moves[at]);
        let is_read =
            |at: &usize| moving.iter().any(|&own| formula.steps[own].operands().contains(at));
        let spread = steady.iter().copied().filter(is_read).collect();
        let inputs: Vec<_> = (0..inputs.len()).map(input).collect();
        let at_entry = inputs.iter().map(|input| input.fixed).collect();
        Some(Self { formula: Arc::clone(formula), steady, moving, spread, inputs, at_entry })
    }

    pub(super) fn reads(&self, fact: Held) -> bool {
        self.formula.steps.contains(&Node::Held(fact))
    }

    /// It is read so many bars `late`, and an entry fills `delay` bars after its decision.
    pub(super) fn start<'a>(
        &'a mut self,
        simd: S,
        store: &'a Store,
        [late, delay]: [usize; 2],
        values: &'a mut Vec<Block<S>>,
    ) -> Run<'a, S> {
        values.resize(self.formula.steps.len(), [Vector::splat(simd, 0.0); BLOCK_BARS]);
        let inputs = self.inputs.iter().zip(&self.formula.inputs);
        let inputs = inputs
            .map(|(own, input)| own.read(store, if input.is_at_entry { delay } else { late }))
            .collect();
        Run {
            program: self,
            inputs,
            values,
            late,
            is_stale: true,
            overflows: Vector::splat(simd, 0.0),
        }
    }
}

impl<S: Lanes> Run<'_, S> {
    /// Whether it is the same on every bar of a trade.
    #[inline(always)]
    pub(super) fn is_steady(&self) -> bool {
        self.program.moving.is_empty()
    }

    pub(super) fn has_overflowed(&self) -> bool {
        self.overflows.lanes().iter().any(|&own| own != 0.0)
    }

    /// Its value for each bar of the block that was last [worked out](Self::work_out). A steady one has only the first.
    #[inline(always)]
    pub(super) fn result(&self) -> &Block<S> {
        &self.values[self.values.len() - 1]
    }

    /// Notes the `lanes` that enter on this `bar` of the tile.
    #[inline(always)]
    pub(super) fn enter(&mut self, simd: S, lanes: Mask<S>, bar: usize) {
        let Program { formula, at_entry, .. } = &mut *self.program;
        for ((kept, own), input) in at_entry.iter_mut().zip(&self.inputs).zip(&formula.inputs) {
            if input.is_at_entry {
                *kept = lanes.pick(own.at(simd, bar), *kept);
            }
        }
        self.is_stale = true;
    }

    /// Takes the steps for the block that starts at this `bar` of the tile.
    #[inline(always)]
    pub(super) fn work_out(&mut self, simd: S, bar: usize, facts: &Facts<S>) {
        if std::mem::take(&mut self.is_stale) {
            self.take_steps::<1>(simd, bar, facts);
            for &step in &self.program.spread {
                self.values[step] = [self.values[step][0]; BLOCK_BARS];
            }
        }
        self.take_steps::<BLOCK_BARS>(simd, bar, facts);
    }

    /// Takes the steady steps for one bar, or the moving steps for more `BARS`.
    #[inline(always)]
    fn take_steps<const BARS: usize>(&mut self, simd: S, bar: usize, facts: &Facts<S>) {
        let Program { formula, steady, moving, at_entry, .. } = &*self.program;
        let splat = inlined!(|value: f64| Vector::splat(simd, value));
        let (zero, one, sign, first) =
            (splat(0.0), splat(1.0), splat(facts.sign), usize::from(self.late == 0));
        let bars_held = inlined!(|at: usize| facts.bars_held + splat((first + at) as i32 as f64));
        for &step in if BARS == 1 { steady } else { moving } {
            let (values, [out, ..]) = self.values.split_at_mut(step) else {
                unreachable!("each step has room")
            };
            let values = &*values;
            // Each use is a loop of its own, with its operator known.
            macro_rules! each {
                (|$at:pat_param| $value:expr) => {
                    for (at, out) in out[..BARS].iter_mut().enumerate() {
                        let $at = at;
                        *out = $value;
                    }
                };
            }
            macro_rules! of {
                ($($x:ident),+ => $value:expr) => {{
                    $(let $x = &values[$x];)+
                    each!(|at| { $(let $x = $x[at];)+ $value })
                }};
            }
            // Only a number that has overflowed gives no zero when multiplied by zero.
            let mut overflows = zero;
            let mut checked = inlined!(|x: Vector<S>| {
                overflows = x.mul_add(zero, overflows);
                x
            });
            match formula.steps[step] {
                Node::Param(at) if BARS == 1 => out[0] = at_entry[at],
                Node::Param(at) => *out = self.inputs[at].block(simd, bar),
                Node::Held(Held::EntryPrice) => each!(|_| sign * facts.entry_price),
                Node::Held(Held::BestPrice) => each!(|at| sign * facts.best[first + at]),
                Node::Held(Held::BarsHeld) => each!(|at| bars_held(at).max(zero)),
                Node::Held(Held::Gain) => each!(|at| {
                    let moved =
                        (sign * splat(facts.closes[first + at])).difference(facts.entry_price);
                    bars_held(at).at_least(zero).keep(moved / (sign * facts.entry_price))
                }),
                Node::Unary(Unary::Negate, x) => of!(x => x.negated()),
                Node::Unary(Unary::Abs, x) => of!(x => x.abs()),
                Node::Unary(op, x) => {
                    of!(x => checked(Vector::from_lanes(simd, |lane| unary(op, x.lanes()[lane]))))
                }
                Node::Binary(Binary::Add, [a, b]) => {
                    of!(a, b => checked(a.difference(b.negated())))
                }
                Node::Binary(Binary::Subtract, [a, b]) => {
                    of!(a, b => checked(a.difference(b)))
                }
                Node::Binary(Binary::Multiply, [a, b]) => of!(a, b => checked(a * b)),
                Node::Binary(Binary::Divide, [a, b]) => {
                    of!(a, b => checked(b.abs().above(zero).keep(a / b)))
                }
                Node::Binary(Binary::Min, [a, b]) | Node::And([a, b]) => {
                    of!(a, b => a.min(b))
                }
                Node::Binary(Binary::Max, [a, b]) | Node::Or([a, b]) => {
                    of!(a, b => a.max(b))
                }
                Node::Binary(Binary::Power, [a, b]) => {
                    of!(a, b => checked(Vector::from_lanes(simd, |lane| power(a.lanes()[lane], b.lanes()[lane]))))
                }
                Node::Compare(Compare::Less, [a, b]) => {
                    of!(a, b => a.clearly_below(b).keep(one))
                }
                Node::Compare(Compare::Equal, [a, b]) => {
                    of!(a, b => a.tie_threshold(b).at_least((a - b).abs()).keep(one))
                }
                Node::Not(x) => of!(x => one - x),
                Node::If([holds, a, b]) => of!(holds, a, b => holds.above(zero).pick(a, b)),
                node => unreachable!("{node:?} looks at earlier bars"),
            }
            self.overflows = self.overflows + overflows;
        }
    }
}

/// The operators that have no vector form are calls, which keeps the code of the others small.
#[inline(never)]
fn unary(op: Unary, x: f64) -> f64 {
    op.apply(x)
}

#[inline(never)]
fn power(x: f64, y: f64) -> f64 {
    Binary::Power.apply(x, y)
}
