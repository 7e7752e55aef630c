//! The bar at which a point is ready: the first at which all its rules, stops and sizes have a value.

use ladder_core::Bars;
use ladder_rules::{Graph, Node, Point, RuleError, Strategy};

/// Points from all over the grid that are bound before a run, so that most faults of a single point,
/// such as a window of 0, show at once and not after hours.
const PROBED_POINTS: u64 = 256;
/// `--start warm` looks at every point of a grid, or every value of a parameter, up to this many.
const MOST_SEARCHED_POINTS: u64 = 100_000;
/// Points share a graph, which saves making most series again, until it has this many.
const MOST_NODES: usize = 1 << 14;

/// One point of the grid, bound.
pub(crate) struct Probe<'a> {
    pub(crate) values: &'a [f64],
    pub(crate) point: &'a Point,
    pub(crate) graph: &'a Graph,
}

/// The earliest and the latest of the points that it was shown. Windows and lags count, and the wait of
/// `value_when` or `bars_since` for an event does not.
pub(crate) struct WarmUps<'a> {
    strategy: &'a Strategy,
    bars: &'a Bars,
    graph: Graph,
    /// Of each node.
    first_bars: Vec<usize>,
    /// The bar and the index of each.
    pub(crate) extremes: Option<[(usize, u64); 2]>,
}

impl<'a> WarmUps<'a> {
    /// Binds the grid's corners and some points between, and shows each to `each`.
    pub(crate) fn probe(
        strategy: &'a Strategy,
        bars: &'a Bars,
        mut each: impl FnMut(Probe),
    ) -> Result<Self, RuleError> {
        let mut found = Self {
            strategy,
            bars,
            graph: Graph::default(),
            first_bars: Vec::new(),
            extremes: None,
        };
        let grid = strategy.grid();
        let mut indices = [0, grid.product() - 1].into_iter().chain(grid.scattered(PROBED_POINTS));
        indices.try_for_each(|index| found.add(index, &mut each))?;
        Ok(found)
    }

    /// The bar at which every point that `where` keeps is ready. In a grid too wide to look through, it
    /// changes one parameter of the latest point at a time, until none makes that later.
    pub(crate) fn latest(&mut self) -> Result<usize, RuleError> {
        let grid = self.strategy.grid();
        if grid.product() <= MOST_SEARCHED_POINTS {
            (0..grid.product()).try_for_each(|index| self.add(index, &mut |_| {}))?;
        }
        let mut searched = None;
        while searched != self.extremes {
            searched = self.extremes;
            let mut stride = grid.product();
            for (_, count) in grid.axes() {
                stride /= count;
                let latest = self.extremes.map_or(0, |[_, (_, index)]| index);
                let first = latest - latest / stride % count * stride;
                let values = (0..count).step_by(count.div_ceil(MOST_SEARCHED_POINTS) as usize);
                values
                    .chain([count - 1])
                    .try_for_each(|at| self.add(first + at * stride, &mut |_| {}))?;
            }
        }
        Ok(self.extremes.map_or(0, |[_, (bar, _)]| bar))
    }

    fn add(&mut self, index: u64, each: &mut dyn FnMut(Probe)) -> Result<(), RuleError> {
        let values = &self.strategy.grid().values(index);
        if !self.strategy.grid().keeps(values)? {
            return Ok(());
        } else if self.graph.nodes().len() > MOST_NODES {
            (self.graph, self.first_bars) = Default::default();
        }
        let point = &self.strategy.bind(values, &mut self.graph)?;
        extend_first_bars(&mut self.first_bars, &self.graph, self.bars);
        let own = (point.roots().map(|id| self.first_bars[id]).max().unwrap_or(0), index);
        let [earliest, latest] = self.extremes.unwrap_or([own; 2]);
        self.extremes = Some([earliest.min(own), latest.max(own)]);
        each(Probe { values, point, graph: &self.graph });
        Ok(())
    }
}

/// Adds the first bar of each node of `graph` that `first_bars` lacks.
pub(crate) fn extend_first_bars(first_bars: &mut Vec<usize>, graph: &Graph, bars: &Bars) {
    for &node in &graph.nodes()[first_bars.len()..] {
        let operands = node.operands().iter().map(|&id| first_bars[id]).max().unwrap_or(0);
        first_bars.push(match node {
            Node::Column(at) => bars.columns()[at].first_bar(),
            _ => operands.saturating_add(graph.warm_up_bars(node)),
        });
    }
}
