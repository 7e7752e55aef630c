//! What a batch needs: which series are stored exactly, with how much history, and in what order.

use std::collections::BTreeMap;

use ladder_rules::{Amount, Compare, Graph, Id, Market, Node, Point};

use crate::bits::WORD_BARS;
use crate::cache::{Cache, Reuse, Stored};
use crate::form::Form;
use crate::screen::{Pair, Screens};
use crate::store::{NOT_STARTED, TILE_BARS, TILE_WORDS};

/// The comparisons whose operands are ready, and then the nodes that those make ready.
#[derive(Debug)]
pub(crate) struct Stage {
    pub(crate) screens: Screens,
    /// Recursive averages that do not wait for each other are neighbours here.
    pub(crate) steps: Vec<Id>,
}

#[derive(Debug)]
pub(crate) struct Plan<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) stages: Vec<Stage>,
    /// The bars that each row must hold for one tile.
    pub(crate) tile_bars: usize,
    /// Each node's first bar, where no price decides it.
    pub(crate) first_bar: Vec<usize>,
    /// For each node that is stored as a number, the earlier bars to keep.
    pub(crate) number_history: Vec<Option<usize>>,
    /// For each node that is stored as a condition, the earlier words to keep.
    pub(crate) condition_history: Vec<Option<usize>>,
    pub(crate) reuse: Reuse<'a>,
}

/// The bars from the start of the last of a node's operands to its own first bar.
pub(crate) fn warm_up_bars(graph: &Graph, node: Node) -> usize {
    match node {
        Node::Lag([_, lag]) => graph.bars(lag),
        Node::Window(_, [_, n]) | Node::Recursive(_, [_, n]) => graph.bars(n) - 1,
        Node::Adx([.., n]) => 2 * graph.bars(n) - 2,
        Node::Cross(_) => 1,
        _ => 0,
    }
}

/// The bar by which all of a node's operands have started.
#[inline]
pub(crate) fn operands_start(first_bar: &[usize], node: &Node) -> usize {
    node.operands().iter().map(|&operand| first_bar[operand]).max().unwrap_or(0)
}

impl<'a> Plan<'a> {
    pub(crate) fn new(graph: &'a Graph, points: &[Point], market: &Market) -> Self {
        Self::reusing(None, graph, points, market)
    }

    /// A plan that works out no series that `cache` has.
    pub(crate) fn reusing(
        cache: Option<&'a Cache>,
        graph: &'a Graph,
        points: &[Point],
        market: &Market,
    ) -> Self {
        let (nodes, end) = (graph.nodes(), market.range.end);
        let ids = graph.needed_by(points.iter().flat_map(Point::roots));
        let mut plan = Self {
            graph,
            stages: Vec::new(),
            tile_bars: end.next_multiple_of(WORD_BARS).min(TILE_BARS),
            first_bar: vec![0; nodes.len()],
            number_history: vec![None; nodes.len()],
            condition_history: vec![None; nodes.len()],
            reuse: Reuse::new(cache, market, graph, &ids, points),
        };

        // A node that cannot start within the bars is never worked out, so its window, however
        // long, asks for no history.
        let mut earliest = vec![0; nodes.len()];
        let mut forms: Vec<Option<Form>> = vec![None; nodes.len()];
        // How many comparisons, and how many recursive averages, lie on the longest path to a node.
        let mut depths = vec![(0, 0); nodes.len()];
        for &id in &ids {
            let node = nodes[id];
            let own = match node {
                Node::Column(at) => market.bars.columns()[at].first_bar(),
                _ => warm_up_bars(graph, node),
            };
            earliest[id] = (operands_start(&earliest, &node) + own).min(NOT_STARTED);
            plan.first_bar[id] = match node {
                Node::ValueWhen(_) | Node::SumSince(_) => NOT_STARTED,
                _ => (operands_start(&plan.first_bar, &node) + own).min(NOT_STARTED),
            };
            let deepest = node
                .operands()
                .iter()
                .fold((0, 0), |(a, b), &x: &Id| (depths[x].0.max(a), depths[x].1.max(b)));
            depths[id] = (
                deepest.0 + usize::from(matches!(node, Node::Compare(..))),
                deepest.1 + usize::from(matches!(node, Node::Recursive(..))),
            );
            forms[id] = match node {
                Node::Compare(..) | Node::Not(_) | Node::And(_) | Node::Or(_) | Node::Cross(_) => {
                    None
                }
                Node::Lag([x, _]) if forms[x].is_none() => None,
                _ if earliest[id] >= end => Some(Form::exact(id)),
                _ => Some(Form::of(graph, id, |x| form(&forms, x))),
            };
        }

        points.iter().for_each(|point| plan.need_point(point));
        let stages = ids.iter().map(|&id| depths[id].0 + 1).max().unwrap_or(0);
        let mut pairs = vec![BTreeMap::<[Id; 2], Pair>::new(); stages];
        for &id in ids.iter().rev() {
            let starts = earliest[id] < end;
            // A series whose first bar the prices decide is never kept, so the cache holds no such bar.
            let stored = plan.stored(id).filter(|_| plan.first_bar[id] < end);
            if plan.reuse.choose(id, nodes[id], stored) || !plan.is_stored(id) {
                continue;
            }
            let Node::Compare(op, [a, b]) = nodes[id] else {
                plan.need_operands(id, starts);
                continue;
            };
            let forms = [a, b].map(|x| form(&forms, x));
            // One more bar than a recheck reads, to tell that a bar's inputs repeat the last one's.
            let history = if starts { forms[0].lookback.max(forms[1].lookback) + 1 } else { 0 };
            for term in forms.iter().flat_map(|form| &form.terms) {
                need(&mut plan.number_history[term.source.series()], history);
            }
            if starts {
                let sides = [a.min(b), a.max(b)];
                let pair = pairs[depths[id].0].entry(sides).or_insert_with(|| Pair::new(sides));
                match op {
                    Compare::Less if a <= b => pair.less = Some(id),
                    Compare::Less => pair.greater = Some(id),
                    Compare::Equal => pair.equal.push(id),
                }
            }
        }

        for pairs in pairs {
            let screens =
                Screens::new(pairs.into_values().collect(), |x| form(&forms, x), plan.tile_bars);
            screens.reads().for_each(|(id, bars)| need(&mut plan.number_history[id], bars));
            plan.stages.push(Stage { screens, steps: Vec::new() });
        }
        let is_screened = |id: Id| matches!(nodes[id], Node::Compare(..));
        let mut steps: Vec<Id> =
            ids.into_iter().filter(|&id| earliest[id] < end && !is_screened(id)).collect();
        steps.retain(|&id| plan.is_stored(id) || plan.first_bar[id] == NOT_STARTED);
        steps.retain(|&id| !plan.reuse.is_read(id));
        steps.sort_by_key(|&id| (depths[id].1, !matches!(nodes[id], Node::Recursive(..))));
        steps.into_iter().for_each(|id| plan.stages[depths[id].0].steps.push(id));
        plan
    }

    /// The memory that a pass will take for its series.
    pub(crate) fn bytes(&self) -> usize {
        let numbers: usize =
            self.number_history.iter().flatten().map(|bars| bars + self.tile_bars).sum();
        let words: usize =
            self.condition_history.iter().flatten().map(|words| words + TILE_WORDS).sum();
        8 * (numbers + words) + self.stages.iter().map(|stage| stage.screens.bytes()).sum::<usize>()
    }

    fn is_stored(&self, id: Id) -> bool {
        self.number_history[id].is_some() || self.condition_history[id].is_some()
    }

    /// None too for a lag of 0 or 1 that is both a number and a condition.
    fn stored(&self, id: Id) -> Option<Stored> {
        let number = self.number_history[id].map(|_| Stored::Number);
        number.xor(self.condition_history[id].map(|_| Stored::Condition))
    }

    fn need_point(&mut self, point: &Point) {
        for rules in [point.long, point.short] {
            [rules.enter, rules.exit]
                .into_iter()
                .flatten()
                .for_each(|id| need(&mut self.condition_history[id], 0));
            for amount in rules.amounts() {
                if let Some(Amount::Series(id)) = amount {
                    // The decision may lie one bar before the tile of its fill.
                    need(&mut self.number_history[id], 1);
                }
            }
        }
    }

    fn need_operands(&mut self, id: Id, starts: bool) {
        let node = self.graph.nodes()[id];
        let back = if starts { warm_up_bars(self.graph, node) } else { 0 };
        let (numbers, conditions) = (&mut self.number_history, &mut self.condition_history);
        if conditions[id].is_some() {
            match node {
                Node::Lag([x, _]) => need(&mut conditions[x], back / WORD_BARS + 1),
                _ => node.operands().iter().for_each(|&x| need(&mut conditions[x], 0)),
            }
        }
        if numbers[id].is_some() {
            let plain = match &node {
                Node::Lag([x, _]) | Node::Window(_, [x, _]) => return need(&mut numbers[*x], back),
                Node::Recursive(_, [x, _]) => std::slice::from_ref(x),
                Node::Adx([plain @ .., _]) => plain,
                Node::If(_) | Node::ValueWhen(_) | Node::SumSince(_) => {
                    need(&mut conditions[node.operands()[0]], 0);
                    &node.operands()[1..]
                }
                _ => node.operands(),
            };
            plain.iter().for_each(|&x| need(&mut numbers[x], 0));
        }
    }
}

fn form(forms: &[Option<Form>], id: Id) -> &Form {
    forms[id].as_ref().expect("a number has a form")
}

fn need(history: &mut Option<usize>, at_least: usize) {
    *history = (*history).max(Some(at_least));
}
