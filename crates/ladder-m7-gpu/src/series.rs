//! The plan of a batch's series: the op that makes each, the row that holds it, and their order.

use std::collections::HashMap;
use std::ops::Range;

use ladder_m6_simd::TILE_BARS;
use ladder_reference::formulas::Average;
use ladder_rules::{Binary, Compare, Graph, Id, Node, Recursive, Unary, Window};

use crate::batch::Batch;
use crate::op::{HUGE, Kind, Op, Shape, Value};

/// A sliding sum's error bound grows with its window, and past this could not show a tie.
pub(crate) const MAX_SLIDING_BARS: usize = 8192;
/// A row's place takes the bits below this one, and the log of its length the rest.
pub(crate) const PLACE_BITS: u32 = 27;
/// The values that a chain keeps between tiles.
pub(crate) const KEPT_VALUES: usize = 5;

/// Ops of one shape that read none of each other.
#[derive(Debug)]
pub(crate) struct Stage {
    pub(crate) shape: Shape,
    pub(crate) ops: Range<usize>,
    pub(crate) longest_window: usize,
}

#[derive(Debug)]
pub(crate) struct Series {
    pub(crate) ops: Vec<Op>,
    pub(crate) stages: Vec<Stage>,
    /// The nodes that the CPU makes, in the order that they are uploaded.
    pub(crate) uploaded: Vec<Id>,
    /// How the buffer of values begins, and its length.
    pub(crate) constants: Vec<Value>,
    pub(crate) values: usize,
    plan: Plan,
    /// The row of each planned series, and the planned series of each op.
    rows: Vec<u32>,
    order: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
enum Source {
    Constant(f64),
    Op { kind: Kind, inputs: [usize; 3], n: usize, factor: f64 },
}

/// When a series is made: after so many stages of chains, then of windows, and then bar by bar.
///
/// A barrier follows each stage, and a stage of chains takes a tile's bars one by one however few it
/// has. So the costly shapes wait for all that can join them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Level {
    chains: usize,
    windows: usize,
    each_bars: usize,
}

impl Level {
    fn next(self, shape: Shape) -> Self {
        match shape {
            Shape::EachBar => Self { each_bars: self.each_bars + 1, ..self },
            Shape::Window => Self { windows: self.windows + 1, each_bars: 0, ..self },
            Shape::Chain => Self { chains: self.chains + 1, ..Self::default() },
        }
    }
}

/// A series that has no row yet.
#[derive(Clone, Copy, Debug)]
struct Planned {
    source: Source,
    level: Level,
    /// The earlier bars that its readers need.
    history: usize,
}

#[derive(Debug, Default)]
struct Plan {
    all: Vec<Planned>,
    of_node: Vec<usize>,
    /// The extremes of windows of 2, 4, 8 bars and so on, which longer windows share.
    doubled: HashMap<(Kind, usize, usize), usize>,
    uploaded: Vec<Id>,
}

/// Whether only the CPU can make `node`: it reads the bars, must have the last bits of the CPU's
/// logarithm, jumps where an error bound cannot follow, or has no shader.
fn is_uploaded(node: Node) -> bool {
    match node {
        Node::Column(_) | Node::Clock(_) | Node::View(..) | Node::Binary(Binary::Power, _) => true,
        Node::Adx(_) | Node::Adaptive(_) | Node::Sar(_) | Node::Obv(_) => true,
        Node::Recursive(kind, _) => kind == Recursive::Directional,
        Node::Window(kind, _) => {
            matches!(
                kind,
                Window::Median | Window::Deviation | Window::AtOrBelow | Window::SinceHighest
            )
        }
        Node::Unary(op, _) => !matches!(op, Unary::Negate | Unary::Abs | Unary::Sqrt),
        _ => false,
    }
}

/// The operands that the device reads, which windows and lags are not.
fn inputs(node: &Node) -> &[Id] {
    match node {
        _ if is_uploaded(*node) => &[],
        Node::Lag(x) | Node::Window(_, x) | Node::Recursive(_, x) => &x[..1],
        _ => node.operands(),
    }
}

impl Plan {
    fn push(&mut self, source: Source, level: Level) -> usize {
        self.all.push(Planned { source, level, history: 0 });
        self.all.len() - 1
    }

    /// `reads` has up to three planned series. The first stands in for those that are missing.
    fn op(&mut self, kind: Kind, reads: &[usize], n: usize, factor: f64) -> usize {
        let inputs = [0, 1, 2].map(|at| *reads.get(at).or(reads.first()).unwrap_or(&0));
        if kind != Kind::Load && kind.shape() != Shape::Chain {
            self.keep(inputs[1], n);
        }
        let level = reads.iter().map(|&input| self.all[input].level).max().unwrap_or_default();
        self.push(Source::Op { kind, inputs, n, factor }, level.next(kind.shape()))
    }

    fn keep(&mut self, planned: usize, bars: usize) {
        self.all[planned].history = self.all[planned].history.max(bars);
    }

    /// The extreme of `x` over `n` bars, from two spans that cover them.
    fn extreme(&mut self, kind: Kind, x: usize, n: usize) -> usize {
        if n == 1 {
            return x;
        }
        if let Some(&known) = self.doubled.get(&(kind, x, n)) {
            return known;
        }
        let span = n.next_power_of_two() / 2;
        let part = self.extreme(kind, x, span);
        let whole = self.op(kind, &[part], n - span, 0.0);
        self.doubled.insert((kind, x, n), whole);
        whole
    }

    fn node(&mut self, graph: &Graph, id: Id) -> usize {
        let node = graph.nodes()[id];
        let reads: Vec<usize> = inputs(&node).iter().map(|&x| self.of_node[x]).collect();
        let plain = |kind| (kind, 0, 0.0);
        let (kind, n, factor) = match node {
            Node::Constant(bits) => {
                return self.push(Source::Constant(f64::from_bits(bits)), Level::default());
            }
            _ if is_uploaded(node) => {
                self.uploaded.push(id);
                (Kind::Load, self.uploaded.len() - 1, 0.0)
            }
            Node::Window(kind, [_, n]) => {
                let (n, length) = (graph.bars(n), graph.bars(n) as f64);
                match kind {
                    Window::Highest => return self.extreme(Kind::Max, reads[0], n),
                    Window::Lowest => return self.extreme(Kind::Min, reads[0], n),
                    // A huge constant sends its readers to M6, which takes such a window in its stride.
                    _ if n > MAX_SLIDING_BARS => {
                        return self.push(Source::Constant(HUGE), Level::default());
                    }
                    Window::Sum => (Kind::Sum, n, 1.0 / length),
                    Window::Sma => (Kind::Sma, n, 1.0 / length),
                    Window::Std => (Kind::Std, n, 1.0 / length),
                    Window::Wma => (Kind::Wma, n, 2.0 / (length * (length + 1.0))),
                    Window::Median
                    | Window::Deviation
                    | Window::AtOrBelow
                    | Window::SinceHighest => unreachable!("{node:?} is uploaded"),
                }
            }
            Node::Recursive(kind, [_, n]) => {
                (Kind::Average, graph.bars(n), Average::new(kind, graph.bars(n)).weight)
            }
            Node::Lag([_, lag]) => (Kind::Lag, graph.bars(lag), 0.0),
            Node::Unary(Unary::Negate, _) => plain(Kind::Negate),
            Node::Unary(Unary::Abs, _) => plain(Kind::Abs),
            Node::Unary(Unary::Sqrt, _) => plain(Kind::Sqrt),
            Node::Binary(Binary::Add, _) => plain(Kind::Add),
            Node::Binary(Binary::Subtract, _) => plain(Kind::Subtract),
            Node::Binary(Binary::Multiply, _) => plain(Kind::Multiply),
            Node::Binary(Binary::Divide, _) => plain(Kind::Divide),
            Node::Binary(Binary::Min, _) => plain(Kind::Min),
            Node::Binary(Binary::Max, _) => plain(Kind::Max),
            Node::Compare(Compare::Less, _) => plain(Kind::Less),
            Node::Compare(Compare::Equal, _) => plain(Kind::Equal),
            Node::Not(_) => plain(Kind::Not),
            Node::And(_) => plain(Kind::And),
            Node::Or(_) => plain(Kind::Or),
            Node::If(_) => plain(Kind::If),
            Node::Cross(_) => plain(Kind::Cross),
            Node::Supertrend(_) => plain(Kind::Supertrend),
            Node::ValueWhen(_) => plain(Kind::ValueWhen),
            Node::SumSince(_) => plain(Kind::SumSince),
            _ => unreachable!("{node:?} is uploaded, or only in a template"),
        };
        self.op(kind, &reads, n, factor)
    }
}

impl Series {
    /// The plan for bars up to `end_bar`. None if its rows could not be addressed.
    pub(crate) fn new(batch: &Batch, end_bar: usize) -> Option<Self> {
        let graph = &batch.graph;
        let mut needed = vec![false; graph.nodes().len()];
        batch.nodes_in(batch.node_columns()).into_iter().for_each(|id| needed[id] = true);
        for id in (0..needed.len()).rev() {
            if needed[id] {
                inputs(&graph.nodes()[id]).iter().for_each(|&x| needed[x] = true);
            }
        }
        let mut plan = Plan::default();
        // Row 0 stands for an amount that is not set.
        plan.push(Source::Constant(0.0), Level::default());
        for (id, needed) in needed.into_iter().enumerate() {
            let planned = if needed { plan.node(graph, id) } else { 0 };
            plan.of_node.push(planned);
        }
        for id in batch.nodes_in(&batch.node_columns()[batch.operands..]) {
            // The decision may lie one bar before the tile of its fill.
            plan.keep(plan.of_node[id], 1);
        }
        Self::lay_out(plan, end_bar)
    }

    fn lay_out(mut plan: Plan, end_bar: usize) -> Option<Self> {
        let (mut rows, mut constants, mut order) =
            (vec![0; plan.all.len()], Vec::new(), Vec::new());
        for (at, Planned { source, level, .. }) in plan.all.iter().enumerate() {
            match *source {
                Source::Constant(value) => {
                    rows[at] = constants.len() as u32;
                    constants.push(Value::exact(value));
                }
                Source::Op { kind, inputs, n, factor } => {
                    order.push((*level, kind, n, at, inputs, factor))
                }
            }
        }
        order.sort_by_key(|&(level, kind, n, ..)| (level, kind, n));

        let (mut values, mut ops, mut stages) = (constants.len(), Vec::new(), Vec::new());
        for stage in order.chunk_by(|a, b| a.0 == b.0) {
            let (shape, first) = (stage[0].1.shape(), ops.len());
            for &(_, kind, n, at, inputs, factor) in stage {
                let ring = (TILE_BARS + plan.all[at].history).min(end_bar).next_power_of_two();
                let kept = values;
                let place = kept + if shape == Shape::Chain { KEPT_VALUES } else { 0 };
                values = Some(place + ring).filter(|&values| values <= 1 << PLACE_BITS)?;
                rows[at] = place as u32 | ring.ilog2() << PLACE_BITS;
                let (out, inputs) = (rows[at], inputs.map(|input| rows[input]));
                let (kind, kept, length) = (kind as u32, kept as u32, n as f64);
                ops.push(Op { kind, out, inputs, n: n as u32, kept, padding: 0, factor, length });
            }
            let longest_window = stage.iter().map(|op| op.2).max().unwrap_or(0);
            stages.push(Stage { shape, ops: first..ops.len(), longest_window });
        }
        let (uploaded, order) =
            (std::mem::take(&mut plan.uploaded), order.iter().map(|op| op.3).collect());
        Some(Self { ops, stages, uploaded, constants, values, plan, rows, order })
    }

    pub(crate) fn row(&self, id: Id) -> u32 {
        self.rows[self.plan.of_node[id]]
    }

    /// For each node, whether it depends on a huge constant or on one of the ops that are `in_doubt`.
    pub(crate) fn doubtful(&self, in_doubt: &[u32]) -> Vec<bool> {
        let mut doubtful = vec![false; self.rows.len()];
        self.order.iter().zip(in_doubt).for_each(|(&at, &flag)| doubtful[at] = flag != 0);
        for (at, planned) in self.plan.all.iter().enumerate() {
            doubtful[at] |= match planned.source {
                Source::Constant(value) => value.abs() >= HUGE,
                Source::Op { inputs, .. } => inputs.iter().any(|&input| doubtful[input]),
            };
        }
        self.plan.of_node.iter().map(|&at| doubtful[at]).collect()
    }
}

#[test]
fn averages_that_read_none_of_each_other_share_a_stage() {
    use ladder_cases::{Prices, bars, sweeps::flips};
    let rule = "ema(close, 5) + sma(close, 5) > ema(abs(high - low), 7) + sma(close * 2, 9)";
    let strategy = ladder_rules::compile(&flips(rule), &bars(Prices::Calm, 1, 50)).unwrap().0;
    let batch = Batch::bind(&strategy, &crate::logic::Logic::new(&strategy), 1, &|_| Vec::new(), 1);
    let stages = Series::new(&batch, 50).unwrap().stages;
    let sizes_of = |shape| -> Vec<usize> {
        stages.iter().filter(|stage| stage.shape == shape).map(|stage| stage.ops.len()).collect()
    };
    assert_eq!([sizes_of(Shape::Window), sizes_of(Shape::Chain)], [[2], [2]]);
}
