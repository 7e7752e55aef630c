//! Rules as a graph of primitive series, in which each distinct series stands once.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use ladder_core::calendar::Period;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::error::{Place, RuleError};
use crate::ops::{Binary, Compare, Unary};

/// A node's place in its [`Graph`]. Operands always come before what uses them.
pub type Id = usize;

/// One series. A condition is a series of 0 and 1.
///
/// Each window and lag is the [`Id`] of a constant, which [`Graph::bars`] reads once it is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A constant, as the bits of its f64. `true` is 1 and `false` is 0.
    Constant(u64),
    /// A parameter, by its position. Only a template has these.
    Param(usize),
    /// +1 for a long and −1 for a short. Only a template has this.
    Side,
    /// A fact of the position that is held. Only a template and a [`Formula`](crate::Formula) have these.
    Held(Held),
    /// A number at the close that decided the entry. Only a template has this.
    AtEntry(Id),
    /// A number that is worked out on other bars, to which its columns and its clock then refer.
    View(View, Id),
    /// A column of the bars, by its position.
    Column(usize),
    /// A field of each bar's time.
    Clock(Clock),
    /// An operator on a number.
    Unary(Unary, Id),
    /// An operator on two numbers.
    Binary(Binary, [Id; 2]),
    /// A comparison of two numbers.
    Compare(Compare, [Id; 2]),
    /// A condition's opposite.
    Not(Id),
    /// Both conditions.
    And([Id; 2]),
    /// Either condition.
    Or([Id; 2]),
    /// `[condition, then, otherwise]`.
    If([Id; 3]),
    /// `[x, lag]`.
    Lag([Id; 2]),
    /// `[x, window]`: a function of the last bars alone.
    Window(Window, [Id; 2]),
    /// `[x, window]`: an average that carries its value from bar to bar.
    Recursive(Recursive, [Id; 2]),
    /// `[above, below]`: `above` holds, and `below` was the last of the two to hold before.
    Cross([Id; 2]),
    /// `[condition, x]`: `x` at the latest bar where the condition held.
    ValueWhen([Id; 2]),
    /// `[condition, x]`: the sum of `x` from that bar on.
    SumSince([Id; 2]),
    /// `[plus_move, minus_move, true_range, close, window]`.
    Adx([Id; 5]),
    /// `[upper_band, lower_band, close]`.
    Supertrend([Id; 3]),
    /// `[x, weight, x before]`: an average whose weight changes, and which starts from the bar before.
    Adaptive([Id; 3]),
    /// `[high, low, step, most]`.
    Sar([Id; 4]),
    /// `[close, volume]`.
    Obv([Id; 2]),
    /// `[x, among]`: a function of all the listed symbols. A rank is among those for which `among` is not 0.
    Across(Across, [Id; 2]),
    /// 1 for the symbol at this place in the universe, and 0 for the others.
    Is(usize),
}

/// A function of all the symbols at one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the rule function of its name")]
pub enum Across {
    Rank,
    Sum,
    Mean,
}

/// A fact of the position that is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the rule name that it spells")]
pub enum Held {
    EntryPrice,
    BarsHeld,
    Gain,
    BestPrice,
}

/// Bars other than those that are traded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    /// The same, resampled.
    Coarser(Period),
    /// Another symbol's, by their place among the settings.
    Other(usize),
}

/// A function of a window of bars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the rule function of its name")]
pub enum Window {
    Sum,
    Sma,
    Wma,
    Std,
    Highest,
    Lowest,
    Median,
    /// The mean distance from the mean.
    Deviation,
    /// The bars that are at or below the last, which is one of them.
    AtOrBelow,
    /// The bars since the latest that ties with the highest.
    SinceHighest,
}

/// An average that carries its value from bar to bar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the rule function of its name")]
pub enum Recursive {
    Ema,
    Rma,
    /// An `rma` that starts as TA-Lib's directional sums do, with a step from the sum of n − 1 bars.
    Directional,
}

/// A field of a bar's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the rule name that it spells")]
pub enum Clock {
    Hour,
    Minute,
    Weekday,
    Day,
    Month,
    Year,
    /// The bar's number, which needs no time.
    Bar,
    /// 1 where it holds, and otherwise 0.
    Starts(Period),
    Ends(Period),
}

impl Node {
    /// The constant `value`. There is one zero.
    pub fn constant(value: f64) -> Node {
        Node::Constant((value + 0.0).to_bits())
    }

    /// The nodes that it reads, windows and lags included.
    pub fn operands(&self) -> &[Id] {
        use Node::*;
        match self {
            Constant(_) | Param(_) | Side | Held(_) | Column(_) | Clock(_) | Is(_) => &[],
            Unary(_, x) | Not(x) | AtEntry(x) | View(_, x) => std::slice::from_ref(x),
            Binary(_, x) | Compare(_, x) | Window(_, x) | Recursive(_, x) | Across(_, x) => x,
            And(x) | Or(x) | Lag(x) | Cross(x) | ValueWhen(x) | SumSince(x) | Obv(x) => x,
            If(x) | Supertrend(x) | Adaptive(x) => x,
            Sar(x) => x,
            Adx(x) => x,
        }
    }

    /// Those of its operands that are series of the same bars as itself.
    #[inline]
    pub fn own_operands(&self) -> &[Id] {
        if matches!(self, Node::View(..)) { &[] } else { self.operands() }
    }

    /// Whether a portfolio works it out once, on its calendar, for all its symbols.
    pub fn is_of_calendar(self) -> bool {
        matches!(self, Node::Clock(_) | Node::View(View::Other(_), _))
    }

    /// Whether its value at a bar needs only its operands' values at that bar.
    pub fn is_bar_by_bar(self) -> bool {
        self.bar_by_bar(|_| 0.0).is_some()
    }

    /// The same node on other operands.
    pub fn map(self, f: impl Fn(Id) -> Id) -> Node {
        use Node::*;
        match self {
            Constant(_) | Param(_) | Side | Held(_) | Column(_) | Clock(_) | Is(_) => self,
            Unary(op, x) => Unary(op, f(x)),
            Binary(op, x) => Binary(op, x.map(f)),
            Compare(op, x) => Compare(op, x.map(f)),
            Not(x) => Not(f(x)),
            And(x) => And(x.map(f)),
            Or(x) => Or(x.map(f)),
            If(x) => If(x.map(f)),
            Lag(x) => Lag(x.map(f)),
            Window(kind, x) => Window(kind, x.map(f)),
            Recursive(kind, x) => Recursive(kind, x.map(f)),
            Cross(x) => Cross(x.map(f)),
            ValueWhen(x) => ValueWhen(x.map(f)),
            SumSince(x) => SumSince(x.map(f)),
            Adx(x) => Adx(x.map(f)),
            Supertrend(x) => Supertrend(x.map(f)),
            Adaptive(x) => Adaptive(x.map(f)),
            Sar(x) => Sar(x.map(f)),
            Obv(x) => Obv(x.map(f)),
            Across(kind, x) => Across(kind, x.map(f)),
            AtEntry(x) => AtEntry(f(x)),
            View(view, x) => View(view, f(x)),
        }
    }

    /// Its value at a bar, from its operands' values at that bar. `None` if it needs more than those.
    #[inline]
    pub fn bar_by_bar(self, value: impl Fn(Id) -> f64) -> Option<f64> {
        let holds = |id| value(id) != 0.0;
        Some(match self {
            Node::Constant(bits) => f64::from_bits(bits),
            Node::Unary(op, x) => op.apply(value(x)),
            Node::Binary(op, [a, b]) => op.apply(value(a), value(b)),
            Node::Compare(op, [a, b]) => op.apply(value(a), value(b)).into(),
            Node::Not(x) => (!holds(x)).into(),
            Node::And([a, b]) => (holds(a) && holds(b)).into(),
            Node::Or([a, b]) => (holds(a) || holds(b)).into(),
            Node::If([condition, a, b]) => value(if holds(condition) { a } else { b }),
            _ => return None,
        })
    }
}

/// Distinct nodes, each with the place in a rule that first made it.
#[derive(Debug, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    /// Each node's place, among the few distinct ones. A copy for each node would have threads fight
    /// over the count of its text.
    place_of: Vec<u32>,
    places: Vec<Place>,
    place_ids: FxHashMap<(usize, usize, usize), u32>,
    ids: HashTable<Id>,
}

impl Graph {
    /// Every node, in an order that puts operands first.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The value of `id`, if it is a constant.
    pub fn constant(&self, id: Id) -> Option<f64> {
        match self.nodes[id] {
            Node::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// A bound window or lag. One beyond any file is cut short, so that sums of them cannot wrap.
    pub fn bars(&self, id: Id) -> usize {
        (self.constant(id).expect("a bound window is a constant") as usize).min(i32::MAX as usize)
    }

    /// The bars from the start of the last of a bound node's operands to its own first bar. `value_when` and
    /// `sum_since` also wait for their first event, and a view for its other bars.
    #[inline]
    pub fn warm_up_bars(&self, node: Node) -> usize {
        match node {
            Node::Lag([_, lag]) => self.bars(lag),
            Node::Window(_, [_, n]) | Node::Recursive(_, [_, n]) => self.bars(n) - 1,
            Node::Adx([.., n]) => 2 * self.bars(n) - 2,
            Node::Cross(_) | Node::Sar(_) => 1,
            _ => 0,
        }
    }

    /// The error for a value of `id` that is too large for f64.
    pub fn overflow(&self, id: Id, bar: usize) -> RuleError {
        let fault = match self.nodes[id] {
            Node::Unary(Unary::Fee, _) => "a fee must be from -1% to below 100%, and this is not",
            Node::Unary(Unary::Slippage, _) => {
                "slippage must be from 0 to below 100%, and this is not"
            }
            _ => "this value overflows",
        };
        self.place(id).error(format!("{fault} at bar {bar}"))
    }

    /// The part of a rule that first made `id`.
    pub fn place(&self, id: Id) -> &Place {
        &self.places[self.place_of[id] as usize]
    }

    #[inline]
    pub(crate) fn add(&mut self, node: Node, place: &Place) -> Id {
        let (nodes, hash) = (&mut self.nodes, |node: &Node| FxBuildHasher.hash_one(node));
        let entry = self.ids.entry(hash(&node), |&id| nodes[id] == node, |&id| hash(&nodes[id]));
        let id = *entry.or_insert(nodes.len()).get();
        if id == nodes.len() {
            nodes.push(node);
            let key = (Arc::as_ptr(&place.source).addr(), place.span.start, place.span.end);
            self.place_of.push(*self.place_ids.entry(key).or_insert_with(|| {
                self.places.push(place.clone());
                self.places.len() as u32 - 1
            }));
        }
        id
    }

    /// 1 where `condition` holds, and otherwise 0.
    pub(crate) fn as_number(&mut self, condition: Id, place: &Place) -> Id {
        let [one, zero] = [1.0, 0.0].map(|value| self.add(Node::constant(value), place));
        self.add(Node::If([condition, one, zero]), place)
    }

    /// Makes room for so many more nodes.
    pub(crate) fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes);
        self.place_of.reserve(nodes);
        self.ids.reserve(nodes, |&id| FxBuildHasher.hash_one(self.nodes[id]));
    }

    /// Adds the nodes of `other`, and returns the id that each has here.
    pub fn absorb(&mut self, other: &Graph) -> Vec<Id> {
        let mut ids = Vec::with_capacity(other.nodes.len());
        for (id, node) in other.nodes.iter().enumerate() {
            ids.push(self.add(node.map(|operand| ids[operand]), other.place(id)));
        }
        ids
    }

    /// A graph in which the nodes `given` are the columns from `first_column` on, but within a view. It comes with
    /// the id that each node has there.
    pub fn with_columns(&self, given: &[Id], first_column: usize) -> (Graph, Vec<Id>) {
        let mut graph = Graph::default();
        let mut ids = graph.absorb(self);
        for (id, &node) in self.nodes.iter().enumerate() {
            let node = match (given.iter().position(|&own| own == id), node) {
                (Some(at), _) => Node::Column(first_column + at),
                (None, Node::View(..)) => continue,
                (None, node) => node.map(|operand| ids[operand]),
            };
            ids[id] = graph.add(node, self.place(id));
        }
        (graph, ids)
    }

    /// The series that `roots` depend on, and `roots` themselves, in order. What a view reads is not among them.
    pub fn needed_by(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        self.reached_by(roots, |node| !matches!(node, Node::View(..)))
    }

    /// `roots`, and the operands of each node so reached that it `enters`, in order.
    pub fn reached_by(
        &self,
        roots: impl IntoIterator<Item = Id>,
        enters: impl Fn(Node) -> bool,
    ) -> Vec<Id> {
        let mut needed = vec![false; self.nodes.len()];
        roots.into_iter().for_each(|root| needed[root] = true);
        for id in (0..needed.len()).rev() {
            if needed[id] && enters(self.nodes[id]) {
                self.nodes[id].operands().iter().for_each(|&operand| needed[operand] = true);
            }
        }
        (0..needed.len()).filter(|&id| needed[id]).collect()
    }

    /// The nodes that `root` needs, as a list in which each reads earlier ones by their places.
    pub(crate) fn steps_to(&self, root: Id) -> Vec<Node> {
        let ids = self.needed_by([root]);
        ids.iter()
            .map(|&id| self.nodes[id].map(|operand| ids.partition_point(|&id| id < operand)))
            .collect()
    }

    /// The views among `ids`, each with its nodes and their operands.
    pub fn views(&self, ids: &[Id]) -> Vec<(View, Vec<[Id; 2]>)> {
        let mut views: Vec<(View, Vec<[Id; 2]>)> = Vec::new();
        for &id in ids {
            let Node::View(view, x) = self.nodes[id] else { continue };
            match views.iter_mut().find(|(known, _)| *known == view) {
                Some((_, pairs)) => pairs.push([id, x]),
                None => views.push((view, vec![[id, x]])),
            }
        }
        views
    }
}
