//! Binding a million neighbouring points, at the cost of what differs from one to the next.

use ladder_core::Side;

use crate::MAX_PARAMS;
use crate::bind::{Amount, Binder, Bound, Point};
use crate::error::RuleError;
use crate::graph::{Graph, Id, Node};
use crate::settings::Key;
use crate::strategy::Strategy;

/// After a bit for each parameter, in a set of the things that a node reads.
const SIDE: u64 = 1 << MAX_PARAMS;
const FIRST_POINT: u64 = SIDE << 1;

/// Binds points as [`Strategy::bind`] does, but of the entry and exit conditions only some parts.
/// It is for an engine that works those conditions out from the template.
#[derive(Debug)]
pub struct Rebinder<'a> {
    strategy: &'a Strategy,
    parts: &'a [Id],
    /// The template's nodes to bind, each with the things that it reads.
    steps: Vec<(Id, u64)>,
    reads_side: bool,
    bound: Vec<Bound>,
    last_values: Option<Vec<f64>>,
    graph: Graph,
}

impl<'a> Rebinder<'a> {
    /// `parts` are nodes of the template, and hold all that the conditions read of the parameters.
    pub fn new(strategy: &'a Strategy, parts: &'a [Id]) -> Self {
        let (template, rules) = (&strategy.template, &strategy.rules);
        let mut reads = Vec::with_capacity(template.nodes().len());
        for node in template.nodes() {
            reads.push(match *node {
                Node::Param(at) => FIRST_POINT | 1 << at,
                Node::Side => FIRST_POINT | SIDE,
                _ => node.operands().iter().fold(FIRST_POINT, |all, &id| all | reads[id]),
            });
        }
        let is_left_out = |key: Key| match key {
            Key::Long | Key::ExitLong => rules.contains_key(&Key::Long),
            Key::Short | Key::ExitShort => rules.contains_key(&Key::Short),
            _ => false,
        };
        let others = rules.iter().filter(|&(&key, _)| !is_left_out(key)).map(|(_, rule)| rule.id);
        let steps = template.needed_by(others.chain(parts.iter().copied()));
        Self {
            strategy,
            parts,
            steps: steps.into_iter().map(|id| (id, reads[id])).collect(),
            reads_side: rules.values().any(|rule| rule.reads_side),
            bound: vec![Bound::Constant(0.0); reads.len()],
            last_values: None,
            graph: Graph::default(),
        }
    }

    /// The point with these `values`, without its conditions. `parts` gets what each part is there.
    pub fn bind(&mut self, values: Vec<f64>, parts: &mut [Id]) -> Result<Point, RuleError> {
        let changed = self.last_values.take().map_or(FIRST_POINT, |last| {
            let differs = last.iter().zip(&values).map(|(a, b)| a.to_bits() != b.to_bits());
            differs.enumerate().fold(SIDE, |all, (at, differs)| all | u64::from(differs) << at)
        });
        let steps = |changed: u64| {
            self.steps.iter().filter(move |&&(_, reads)| reads & changed != 0).map(|&(id, _)| id)
        };
        let (graph, bound) = (&mut self.graph, &mut self.bound[..]);
        let mut binder = Binder { strategy: self.strategy, values: &values, graph, bound };
        binder.run(Side::Long, steps(changed))?;
        let long = binder.amounts(Key::Long)?;
        if self.reads_side {
            binder.run(Side::Short, steps(SIDE))?;
        }
        let point = binder.point(long, binder.amounts(Key::Short)?)?;
        parts.iter_mut().zip(self.parts).for_each(|(id, &part)| *id = binder.id_of(part));
        self.last_values = Some(values);
        Ok(point)
    }

    /// `amount` as a node of the graph.
    pub fn node(&mut self, amount: Amount) -> Id {
        match amount {
            // No error ever points at a constant, so any place will do.
            Amount::Fixed(value) => {
                self.graph.add(Node::constant(value), self.strategy.template.place(0))
            }
            Amount::Series(id) => id,
        }
    }

    /// The series of all the points so far.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }
}
