//! The bar at which a point is ready: the first at which all its rules, stops and sizes have a value.

use ladder_rules::{Graph, Node, Point, RuleError, Source, Strategy, View};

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
    graph: Graph,
    first_bars: FirstBars<'a>,
    /// The bar and the index of each.
    pub(crate) extremes: Option<[(usize, u64); 2]>,
}

impl<'a> WarmUps<'a> {
    /// Binds the grid's corners and some points between, and shows each to `each`.
    pub(crate) fn probe(
        strategy: &'a Strategy,
        source: Source<'a>,
        mut each: impl FnMut(Probe),
    ) -> Result<Self, RuleError> {
        let mut found = Self {
            strategy,
            graph: Graph::default(),
            first_bars: FirstBars::new(source),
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
            (self.graph, self.first_bars) =
                (Graph::default(), FirstBars::new(self.first_bars.source));
        }
        let point = &self.strategy.bind(values, &mut self.graph)?;
        self.first_bars.extend(&self.graph);
        let own = (point.roots().map(|id| self.first_bars.of[id]).max().unwrap_or(0), index);
        let [earliest, latest] = self.extremes.unwrap_or([own; 2]);
        self.extremes = Some([earliest.min(own), latest.max(own)]);
        each(Probe { values, point, graph: &self.graph });
        Ok(())
    }
}

/// The first bar of each node of a graph, on some bars and on those of their views.
pub(crate) struct FirstBars<'a> {
    source: Source<'a>,
    /// It means nothing for a node that only other bars are asked for.
    pub(crate) of: Vec<usize>,
    views: Vec<(View, &'a [u32], Self)>,
}

impl<'a> FirstBars<'a> {
    pub(crate) fn new(source: Source<'a>) -> Self {
        let of_view = |view| {
            let (other, ended) = source.view(view);
            (view, ended, Self::new(other))
        };
        Self { source, of: Vec::new(), views: source.views().map(of_view).collect() }
    }

    /// Adds the nodes of `graph` that it lacks.
    pub(crate) fn extend(&mut self, graph: &Graph) {
        self.views.iter_mut().for_each(|(.., other)| other.extend(graph));
        for &node in &graph.nodes()[self.of.len()..] {
            let operands = node.operands().iter().map(|&id| self.of[id]).max().unwrap_or(0);
            self.of.push(match node {
                Node::Column(at) => {
                    self.source.bars.columns().get(at).map_or(0, |column| column.first_bar())
                }
                Node::View(view, x) => {
                    self.views.iter().find(|own| own.0 == view).map_or(0, |(_, ended, other)| {
                        ended.partition_point(|&count| count as usize <= other.of[x])
                    })
                }
                _ => operands.saturating_add(graph.warm_up_bars(node)),
            });
        }
    }
}
