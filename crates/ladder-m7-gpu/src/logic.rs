//! A strategy's conditions as a few steps on words of bits, the same for every point.
//! `conditions.wgsl` runs them.

use std::collections::HashMap;

use ladder_core::Side;
use ladder_rules::{Compare, Graph, Id, Node, Strategy};

use crate::market::WORD_BARS;
use crate::shared_enum::shared_enum;

pub(crate) const MAX_STEPS: usize = 32;

/// Stands for a rule that is not set.
pub(crate) const NO_STEP: u32 = MAX_STEPS as u32;

shared_enum! {
    /// From `Cross` on, a step keeps something of the word before.
    Step { Order, Not, And, Or, Cross, Lag }
}

/// One side of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Operand {
    /// A node of the template.
    Part(Id),
    /// 0.5. A condition that no step can make is a series of 0 and 1, and is compared with this.
    Half,
}

#[derive(Debug, Default)]
pub(crate) struct Logic {
    /// Each is its kind, two earlier steps or two operands, and a lag.
    pub(crate) steps: Vec<[u32; 4]>,
    /// The steps of the long and short entries, and then of their exits.
    pub(crate) roots: [u32; 4],
    pub(crate) operands: Vec<Operand>,
    made: HashMap<[u32; 4], u32>,
}

impl Logic {
    pub(crate) fn new(strategy: &Strategy) -> Self {
        let [long, short] = [Side::Long, Side::Short].map(|side| strategy.conditions(side));
        let roots = [long[0], short[0], long[1], short[1]];
        // What lies deeper is left to the series, until the steps are few enough. At 0 there are 8.
        let at_depth = |depth| {
            let mut logic = Self::default();
            for (at, root) in roots.into_iter().enumerate() {
                let step = |id| logic.condition(strategy.template(), id, depth);
                logic.roots[at] = root.map_or(Some(NO_STEP), step)?;
            }
            Some(logic)
        };
        (0..=MAX_STEPS / 2).rev().find_map(at_depth).expect("four comparisons always fit")
    }

    pub(crate) fn comparisons(&self) -> usize {
        self.steps.iter().filter(|step| step[0] == Step::Order as u32).count() / 2
    }

    /// None once there are too many steps.
    fn condition(&mut self, template: &Graph, id: Id, depth: usize) -> Option<u32> {
        let node = template.nodes()[id];
        let (kind, [a, b], lag) = match node {
            Node::Compare(Compare::Less, sides) => return self.less(sides.map(Operand::Part)),
            _ if depth == 0 => return self.less([Operand::Half, Operand::Part(id)]),
            Node::Compare(Compare::Equal, [a, b]) => {
                let less = self.less([a, b].map(Operand::Part))?;
                let greater = self.less([b, a].map(Operand::Part))?;
                let apart = self.step(Step::Or, [less, greater, 0])?;
                return self.step(Step::Not, [apart, apart, 0]);
            }
            Node::Not(x) => (Step::Not, [x, x], 0),
            Node::And(operands) => (Step::And, operands, 0),
            Node::Or(operands) => (Step::Or, operands, 0),
            Node::Cross(operands) => (Step::Cross, operands, 0),
            Node::Lag([x, lag]) => {
                match literal(template, lag).filter(|n| (1.0..WORD_BARS as f64).contains(n)) {
                    Some(lag) => (Step::Lag, [x, x], lag as u32),
                    None => return self.condition(template, id, 0),
                }
            }
            _ => return self.condition(template, id, 0),
        };
        let first = self.condition(template, a, depth - 1)?;
        let second = if a == b { first } else { self.condition(template, b, depth - 1)? };
        self.step(kind, [first, second, lag])
    }

    /// One comparison gives both orders, in two neighbouring steps.
    fn less(&mut self, [a, b]: [Operand; 2]) -> Option<u32> {
        let [low, high] = [a.min(b), a.max(b)].map(|operand| {
            let known = self.operands.iter().position(|&known| known == operand);
            known.unwrap_or_else(|| {
                self.operands.push(operand);
                self.operands.len() - 1
            }) as u32
        });
        let steps =
            [self.step(Step::Order, [low, high, 0])?, self.step(Step::Order, [low, high, 1])?];
        Some(steps[usize::from(a > b)])
    }

    fn step(&mut self, kind: Step, [a, b, lag]: [u32; 3]) -> Option<u32> {
        let step = [kind as u32, a, b, lag];
        let at = *self.made.entry(step).or_insert_with(|| {
            self.steps.push(step);
            self.steps.len() as u32 - 1
        });
        (self.steps.len() <= MAX_STEPS).then_some(at)
    }
}

/// The value of a lag that was typed as a number.
fn literal(template: &Graph, id: Id) -> Option<f64> {
    match template.nodes()[id] {
        Node::Unary(op, x) => Some(op.apply(template.constant(x)?)),
        _ => template.constant(id),
    }
}
