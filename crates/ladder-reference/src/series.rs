//! Each node of a graph as a whole series.

use ladder_core::ties;
use ladder_rules::{Amount, Graph, Id, Node, RuleError, Source};

use crate::formulas::{self, Adx, Average, Sar, Supertrend};

/// A value for each bar from `first_bar` to the end of the range. A condition is 0 or 1.
#[derive(Clone, Debug, Default)]
pub struct Series {
    first_bar: usize,
    values: Vec<f64>,
}

/// Where a backtest reads the series of one symbol.
pub trait Values {
    /// The value of node `id` at `bar`, or none while it is warming up.
    fn at(&self, id: Id, bar: usize) -> Option<f64>;

    /// The same of an `amount`.
    #[inline]
    fn read(&self, amount: Amount, bar: usize) -> Option<f64> {
        match amount {
            Amount::Fixed(value) => Some(value),
            Amount::Series(id) => self.at(id, bar),
        }
    }
}

impl Values for [Series] {
    fn at(&self, id: Id, bar: usize) -> Option<f64> {
        self[id].at(bar)
    }
}

impl Series {
    /// The series of the bars before `end`, whose last ones have these `values`.
    pub fn ending_at(end: usize, values: Vec<f64>) -> Self {
        Self { first_bar: end - values.len(), values }
    }

    /// The first bar whose value is too large for f64.
    pub(crate) fn overflow(&self) -> Option<usize> {
        Some(self.first_bar + self.values.iter().position(|value| !value.is_finite())?)
    }

    /// The first bar with a value, or the end of the range.
    pub fn first_bar(&self) -> usize {
        self.first_bar
    }

    /// The value at `bar`, or none while it is warming up.
    pub fn at(&self, bar: usize) -> Option<f64> {
        self.values.get(bar.checked_sub(self.first_bar)?).copied()
    }
}

/// A series for each node of `graph`. Only those of `roots` are kept; the others are empty.
/// Once `stop` says so it ends soon, and what it gives means nothing.
pub fn evaluate(
    source: Source,
    graph: &Graph,
    roots: &[Id],
    stop: &dyn Fn() -> bool,
) -> Result<Vec<Series>, RuleError> {
    evaluate_or_overflow(source, graph, roots, stop).map_err(|(id, bar)| graph.overflow(id, bar))
}

/// The error is the node that overflows, and the bar.
fn evaluate_or_overflow(
    source: Source,
    graph: &Graph,
    roots: &[Id],
    stop: &dyn Fn() -> bool,
) -> Result<Vec<Series>, (Id, usize)> {
    let needed = graph.needed_by(roots.iter().copied());
    let mut last_reader = vec![0; graph.nodes().len()];
    for &id in &needed {
        graph.nodes()[id].own_operands().iter().for_each(|&operand| last_reader[operand] = id);
    }
    let mut all = vec![Series::default(); graph.nodes().len()];
    for id in needed {
        let node = graph.nodes()[id];
        let series = one(source, graph, node, &all, stop)?;
        if let Some(bar) = series.overflow() {
            return Err((id, bar));
        }
        all[id] = series;
        for &operand in node.own_operands() {
            if last_reader[operand] == id && !roots.contains(&operand) {
                all[operand] = Series::default();
            }
        }
    }
    Ok(all)
}

/// The series of `node`, given `all` those of its operands.
pub(crate) fn one(
    source: Source,
    graph: &Graph,
    node: Node,
    all: &[Series],
    stop: &dyn Fn() -> bool,
) -> Result<Series, (Id, usize)> {
    let start = node.own_operands().iter().map(|&id| all[id].first_bar).max().unwrap_or(0);
    let at = |id: Id, bar: usize| all[id].values[bar - all[id].first_bar];
    let holds = |id: Id, bar: usize| at(id, bar) != 0.0;
    // A node is asked for each bar from where all its operands have started. It answers none
    // during its own warm-up, and never after it.
    let each_bar = |value: &mut dyn FnMut(usize) -> Option<f64>| {
        let values: Vec<f64> = (start..source.end)
            .take_while(|bar| bar % 64 != 0 || !stop())
            .filter_map(value)
            .collect();
        Series::ending_at(source.end, values)
    };
    Ok(match node {
        Node::Column(position) => {
            let column = &source.bars.columns()[position];
            each_bar(&mut |bar| (bar >= column.first_bar()).then(|| column.values()[bar]))
        }
        Node::Clock(field) => {
            let mut values = vec![0.0; source.end];
            source.clock(field, 0..source.end, &mut values);
            Series { first_bar: 0, values }
        }
        Node::View(view, x) => {
            let (other, ended) = source.view(view);
            let shown_at = |bar: usize| ended.partition_point(|&count| count as usize <= bar);
            let all = evaluate_or_overflow(other, graph, &[x], stop)
                .map_err(|(id, bar)| (id, shown_at(bar)))?;
            each_bar(&mut |bar| all[x].at((ended[bar] as usize).checked_sub(1)?))
        }
        Node::Lag([x, lag]) => each_bar(&mut |bar| all[x].at(bar.checked_sub(graph.bars(lag))?)),
        Node::Window(kind, [x, n]) => each_bar(&mut |bar| {
            let so_far = &all[x].values[..=bar - all[x].first_bar];
            Some(formulas::window(kind, &so_far[so_far.len().checked_sub(graph.bars(n))?..]))
        }),
        Node::Recursive(kind, [x, n]) => {
            let mut average = Average::new(kind, graph.bars(n));
            each_bar(&mut |bar| average.next(at(x, bar)))
        }
        Node::Cross([above, below]) => {
            let mut was_below = false;
            each_bar(&mut |bar| {
                let crosses = was_below && holds(above, bar);
                was_below = holds(below, bar) || (was_below && !holds(above, bar));
                (bar > start).then_some(crosses.into())
            })
        }
        Node::ValueWhen([condition, x]) => {
            let mut kept = None;
            each_bar(&mut |bar| {
                kept = if holds(condition, bar) { Some(at(x, bar)) } else { kept };
                kept
            })
        }
        Node::SumSince([condition, x]) => {
            let mut sum = None;
            each_bar(&mut |bar| {
                sum = if holds(condition, bar) {
                    Some(at(x, bar))
                } else {
                    sum.map(|sum| sum + at(x, bar))
                };
                sum
            })
        }
        Node::Adx([up, down, range, close, n]) => {
            let mut adx = Adx::new(graph.bars(n));
            each_bar(&mut |bar| adx.next([up, down, range].map(|x| at(x, bar)), at(close, bar)))
        }
        Node::Supertrend([upper, lower, close]) => {
            let mut line = Supertrend::default();
            each_bar(&mut |bar| Some(line.next(at(upper, bar), at(lower, bar), at(close, bar))))
        }
        Node::Adaptive([x, weight, before]) => {
            let mut average = None;
            each_bar(&mut |bar| {
                average = Some(formulas::step(
                    average.unwrap_or(at(before, bar)),
                    at(x, bar),
                    at(weight, bar),
                ));
                average
            })
        }
        Node::Sar([high, low, step, most]) => {
            let (mut sar, ends) = (None, |bar| [at(high, bar), at(low, bar)]);
            each_bar(&mut |bar| {
                (bar > start).then(|| {
                    let sar =
                        sar.get_or_insert_with(|| Sar::new(ends(start), ends(bar), at(step, bar)));
                    sar.next(ends(bar), at(step, bar), at(most, bar))
                })
            })
        }
        Node::Obv([close, volume]) => {
            let mut balance = 0.0;
            each_bar(&mut |bar| {
                let moved = if bar == start {
                    1.0
                } else {
                    ties::difference(at(close, bar), at(close, bar - 1))
                };
                balance += if moved == 0.0 { 0.0 } else { moved.signum() * at(volume, bar) };
                Some(balance)
            })
        }
        _ => each_bar(&mut |bar| node.bar_by_bar(|id| at(id, bar))),
    })
}
