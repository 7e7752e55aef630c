//! What a batch needs of each node: whether it is exact, how it is made, and what is kept of it.

use ladder_rules::{Binary, Graph, Id, Node, Point, Source, Unary, Window};

use super::bounded::is_steep;
use super::form::{Form, Forms, scaling};
use crate::cache::{Choice, Reuse, Stored};
use crate::tile::{NOT_STARTED, WORD_BARS};

/// More approximate operations in a row are done exactly. This bounds the recursion of a recheck.
const MAX_DEPTH: usize = 12;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Need {
    /// It can start within the bars. One that cannot is never worked out, so its window, however
    /// long, asks for no history.
    pub(super) starts: bool,
    /// It has a row of its own.
    pub(super) is_stored: bool,
    /// The walk or the score reads it as a number.
    pub(super) is_amount: bool,
    /// For a number that is used, the bars before a tile at which its exact value may be asked for.
    pub(super) reach: Option<usize>,
    /// For a condition that is used, the words before a tile that are read.
    pub(super) earlier_words: Option<usize>,
    pub(super) cached: Option<Choice>,
}

#[derive(Debug)]
pub(super) struct Needs {
    /// The nodes that the points depend on, operands first.
    pub(super) ids: Vec<Id>,
    pub(super) of: Vec<Need>,
    /// Each node's first bar, where no price decides it.
    pub(super) first_bar: Vec<usize>,
    /// The numbers that have the reference's values. The others have a bound on their error.
    pub(super) is_exact: Vec<bool>,
    pub(super) form: Vec<Form>,
    pub(super) forms: Forms,
}

/// The bar by which all of a node's operands have started.
#[inline]
pub(super) fn operands_start(first_bar: &[usize], node: &Node) -> usize {
    node.own_operands().iter().map(|&operand| first_bar[operand]).max().unwrap_or(0)
}

/// The operands that a number or a comparison reads as numbers.
pub(super) fn numbers(node: &Node) -> &[Id] {
    let all = node.operands();
    match node {
        Node::Lag(_) | Node::Window(..) | Node::Recursive(..) | Node::Adx(_) => {
            &all[..all.len() - 1]
        }
        Node::If(_) | Node::ValueWhen(_) | Node::SumSince(_) => &all[1..],
        Node::Not(_) | Node::And(_) | Node::Or(_) | Node::Cross(_) => &[],
        Node::Constant(_) | Node::Param(_) | Node::Side | Node::Column(_) | Node::Clock(_) => &[],
        Node::Held(_) | Node::AtEntry(_) | Node::View(..) | Node::Across(..) | Node::Is(_) => &[],
        Node::Unary(..) | Node::Binary(..) | Node::Compare(..) => all,
        Node::Supertrend(_) | Node::Adaptive(_) | Node::Sar(_) | Node::Obv(_) => all,
    }
}

impl Needs {
    /// `ids` are the nodes that `points` depend on.
    pub(super) fn new(
        graph: &Graph,
        ids: Vec<Id>,
        points: &[Point],
        source: Source,
        reuse: &mut Reuse,
    ) -> Self {
        let count = graph.nodes().len();
        let mut needs = Self {
            ids,
            of: vec![Need::default(); count],
            first_bar: vec![0; count],
            is_exact: vec![false; count],
            form: vec![Form::default(); count],
            forms: Forms::default(),
        };
        for point in points {
            for rules in [&point.long, &point.short] {
                for id in [rules.enter, rules.exit].into_iter().flatten() {
                    needs.of[id].earlier_words = Some(0);
                }
                rules
                    .amounts()
                    .into_iter()
                    .filter_map(|amount| amount?.series())
                    .for_each(|id| needs.add_amount(id));
            }
            point.order_series().for_each(|id| needs.add_amount(id));
        }
        needs.find_starts(graph, source);
        needs.choose_exact(graph);
        needs.make_forms(graph);
        needs.pass_down(graph, source.end, reuse);
        needs
    }

    fn add_amount(&mut self, id: Id) {
        // The decision may lie one bar before the tile of its fill.
        self.of[id] = Need { is_amount: true, is_stored: true, reach: Some(1), ..self.of[id] };
        self.is_exact[id] = true;
    }

    fn find_starts(&mut self, graph: &Graph, source: Source) {
        let mut earliest = vec![0; self.of.len()];
        for &id in &self.ids {
            let node = graph.nodes()[id];
            let own = match node {
                Node::Column(at) => source.bars.columns()[at].first_bar(),
                _ => graph.warm_up_bars(node),
            };
            earliest[id] = (operands_start(&earliest, &node) + own).min(NOT_STARTED);
            self.of[id].starts = earliest[id] < source.end;
            self.first_bar[id] = match node {
                Node::ValueWhen(_) | Node::SumSince(_) | Node::View(..) => NOT_STARTED,
                _ => (operands_start(&self.first_bar, &node) + own).min(NOT_STARTED),
            };
        }
    }

    /// A number may be approximate only on its way to a comparison, and is so only where that saves
    /// work: after a summed window, or as a weighted sum that needs no row of its own.
    fn choose_exact(&mut self, graph: &Graph) {
        let count = self.of.len();
        let (mut is_summed, mut is_weighted, mut depth) =
            (vec![false; count], vec![false; count], vec![0; count]);
        for &id in &self.ids {
            let node = graph.nodes()[id];
            let any = |flags: &[bool]| numbers(&node).iter().any(|&x| flags[x]);
            let (summed, weighted) = match node {
                Node::Window(Window::Sum | Window::Sma | Window::Wma | Window::Std, _) => {
                    (true, false)
                }
                Node::Binary(Binary::Add | Binary::Subtract, _) => {
                    (any(&is_summed), any(&is_weighted))
                }
                Node::Binary(Binary::Power, _) => (false, false),
                Node::Unary(Unary::Negate | Unary::Abs | Unary::Sqrt | Unary::Log, _)
                | Node::Binary(..)
                | Node::If(_)
                | Node::Lag(_)
                | Node::Window(Window::Highest | Window::Lowest, _) => {
                    (any(&is_summed), scaling(graph, node).is_some())
                }
                _ => (false, false),
            };
            let own = 1 + numbers(&node).iter().map(|&x| depth[x]).max().unwrap_or(0);
            if (summed || weighted) && own <= MAX_DEPTH && self.of[id].starts {
                (is_summed[id], is_weighted[id], depth[id]) = (summed, weighted, own);
            }
        }
        for &id in self.ids.iter().rev() {
            let node = graph.nodes()[id];
            if !matches!(node, Node::Compare(..)) {
                self.is_exact[id] |= depth[id] == 0;
                let is_sum = matches!(node, Node::Binary(Binary::Add | Binary::Subtract, _));
                for &x in numbers(&node) {
                    let needs_row = !(is_summed[x] || is_sum || is_weighted[id]);
                    self.is_exact[x] |= self.is_exact[id] || needs_row;
                }
            }
        }
    }

    fn make_forms(&mut self, graph: &Graph) {
        for &id in &self.ids {
            self.form[id] = match graph.nodes()[id] {
                Node::Constant(bits) => Form::constant(f64::from_bits(bits)),
                Node::Compare(..) | Node::Not(_) | Node::And(_) | Node::Or(_) | Node::Cross(_) => {
                    continue;
                }
                _ if self.is_exact[id] => self.forms.source(id),
                node => {
                    self.forms.of(graph, node, &self.form).unwrap_or_else(|| self.forms.source(id))
                }
            };
        }
    }

    /// Works out what each node needs of its operands, from the last to the first.
    fn pass_down(&mut self, graph: &Graph, end: usize, reuse: &mut Reuse) {
        for at in (0..self.ids.len()).rev() {
            let id = self.ids[at];
            let (node, need) = (graph.nodes()[id], self.of[id]);
            let number = (need.is_stored && self.is_exact[id]).then_some(Stored::Number);
            // A series whose first bar the prices decide is never kept, so the cache holds no such bar.
            let stored = number.xor(need.earlier_words.map(|_| Stored::Condition));
            self.of[id].cached =
                reuse.choose(id, node, stored.filter(|_| self.first_bar[id] < end));
            if let Some(Choice::Read(_)) = self.of[id].cached {
                continue;
            }
            let back = if need.starts { graph.warm_up_bars(node) } else { 0 };
            match node {
                _ if need.earlier_words.is_none() => {}
                Node::Compare(_, sides) => {
                    // One more bar than a recheck reads, to tell that a bar's inputs repeat the last one's.
                    let reach = sides.iter().any(|&side| !self.is_exact[side]).into();
                    for side in sides {
                        raise(&mut self.of[side].reach, reach);
                        self.store_sources(side);
                    }
                }
                Node::Lag([x, _]) => raise(&mut self.of[x].earlier_words, back / WORD_BARS + 1),
                _ => node.operands().iter().for_each(|&x| raise(&mut self.of[x].earlier_words, 0)),
            }
            let Some(reach) = need.reach else { continue };
            let rechecked = if self.is_exact[id] { 0 } else { reach.max(is_steep(node).into()) };
            if let Node::If([x, ..]) | Node::ValueWhen([x, _]) | Node::SumSince([x, _]) = node {
                raise(&mut self.of[x].earlier_words, rechecked.div_ceil(WORD_BARS));
            }
            let back = if matches!(node, Node::Lag(_) | Node::Window(..)) { back } else { 0 };
            let is_linear = self.form[id].depth > 0;
            for &x in numbers(&node) {
                raise(&mut self.of[x].reach, rechecked + back);
                self.of[x].is_stored |= !is_linear;
            }
            if is_linear && need.is_stored {
                self.store_sources(id);
            }
        }
    }

    fn store_sources(&mut self, id: Id) {
        self.forms.taps(&self.form[id]).iter().for_each(|tap| self.of[tap.source].is_stored = true);
    }
}

fn raise(most: &mut Option<usize>, at_least: usize) {
    *most = (*most).max(Some(at_least));
}
