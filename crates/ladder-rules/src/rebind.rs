//! Binding a million neighbouring points, at the cost of what differs from one to the next.

use crate::MAX_PARAMS;
use crate::bind::Binder;
use crate::error::RuleError;
use crate::graph::{Graph, Id, Node};
use crate::point::{Amount, Point};
use crate::spec::Key;
use crate::strategy::Strategy;

/// After a bit for each parameter, in a set of the things that a node reads.
const SIDE: u64 = 1 << MAX_PARAMS;
const FIRST_POINT: u64 = SIDE << 1;

/// About how many series a point does not share with its neighbours.
const NODES_PER_POINT: usize = 6;

/// Binds points as [`Strategy::bind`] does, into a graph of its own.
#[derive(Debug)]
pub struct Rebinder<'a> {
    strategy: &'a Strategy,
    /// What is bound of the entry and exit conditions, unless they are whole.
    parts: Option<&'a [Id]>,
    /// The template's nodes to bind, each with the things that it reads.
    steps: Vec<(Id, u64)>,
    bound: Vec<Amount>,
    /// Those of the last point, if it was bound.
    last_values: Vec<f64>,
    has_last: bool,
    graph: Graph,
}

impl<'a> Rebinder<'a> {
    /// Binds every rule, of about so many `points`.
    pub fn whole(strategy: &'a Strategy, points: usize) -> Self {
        let mut binder = Self::with(strategy, None);
        binder.graph.reserve(NODES_PER_POINT * points);
        binder
    }

    /// Binds of the entry and exit conditions only `parts`, for an engine that works them out from the
    /// template. Those are nodes of it, and hold all that the conditions read of the parameters.
    pub fn new(strategy: &'a Strategy, parts: &'a [Id]) -> Self {
        Self::with(strategy, Some(parts))
    }

    fn with(strategy: &'a Strategy, parts: Option<&'a [Id]>) -> Self {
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
            _ if parts.is_none() => false,
            Key::Long | Key::ExitLong => rules.contains_key(&Key::Long),
            Key::Short | Key::ExitShort => rules.contains_key(&Key::Short),
            _ => false,
        };
        let others = strategy.roots().filter(|&(key, _)| !is_left_out(key)).map(|(_, id)| id);
        let steps =
            template.reached_by(others.chain(parts.into_iter().flatten().copied()), |_| true);
        Self {
            strategy,
            parts,
            steps: steps.into_iter().map(|id| (id, reads[id])).collect(),
            bound: vec![Amount::Fixed(0.0); reads.len()],
            last_values: Vec::new(),
            has_last: false,
            graph: Graph::default(),
        }
    }

    /// The point with these `values`, without its conditions. `parts` gets what each part is there.
    pub fn bind(&mut self, values: Vec<f64>, parts: &mut [Id]) -> Result<Point, RuleError> {
        self.bind_with(&values, parts)
    }

    /// The point with these `values`.
    pub fn bind_whole(&mut self, values: &[f64]) -> Result<Point, RuleError> {
        self.bind_with(values, &mut [])
    }

    fn bind_with(&mut self, values: &[f64], parts: &mut [Id]) -> Result<Point, RuleError> {
        let always = if std::mem::take(&mut self.has_last) { SIDE } else { FIRST_POINT };
        let differs = self.last_values.iter().zip(values).map(|(a, b)| a.to_bits() != b.to_bits());
        let changed =
            differs.enumerate().fold(always, |all, (at, differs)| all | u64::from(differs) << at);
        let steps = |changed: u64| {
            self.steps.iter().filter(move |&&(_, reads)| reads & changed != 0).map(|&(id, _)| id)
        };
        let (graph, bound) = (&mut self.graph, &mut self.bound[..]);
        let mut binder = Binder { strategy: self.strategy, values, graph, bound };
        let point = binder.point([steps(changed), steps(SIDE)], self.parts.is_none())?;
        for (id, &part) in parts.iter_mut().zip(self.parts.unwrap_or_default()) {
            *id = binder.id_of(part);
        }
        values.clone_into(&mut self.last_values);
        self.has_last = true;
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
