//! The steps that take a batch's series through one tile, and where each series is kept.

use std::ops::Range;

use ladder_rules::{
    Amount, Binary, Compare, Graph, Id, Node, Point, SideRules, Source, View, Window,
};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::bounded::is_steep;
use super::compare::Pair;
use super::form::Form;
use super::gap::{Gap, Rounded};
use super::needs::{Needs, numbers};
use super::order::{self, Turns};
use super::recursive::GROUP;
use super::store::{LINE_VALUES, Layout, Row};
use super::sums::{SQUARES, Table};
use super::taps::{Linear, Taps};
use crate::cache::{Cache, Choice, Reuse};
use crate::tile::{NOT_STARTED, TILE_BARS, TILE_WORDS, WORD_BARS};

/// With fewer pairs to share them, a row's ranges cost more than they save.
const LEAST_RANGED_PAIRS: u32 = 4;

const NOWHERE: usize = usize::MAX;

/// A number's id is that of its node, or past the graph's nodes for one that only serves others.
#[derive(Debug)]
pub(super) enum Step {
    /// Looks for the first bar of a node where the prices decide it.
    Start(Id),
    /// A condition of conditions.
    Logic(Id),
    /// A number from its definition.
    Defined(Id),
    /// A form of this node in f64.
    Linear(Id, Box<Linear>),
    /// A quotient, root, logarithm or, with its table, standard deviation of approximate numbers.
    Steep(Id, Option<usize>),
    /// `pick` of `from` and of `from` some bars before, once node `starts` has.
    Extreme { id: Id, pick: Binary, from: Id, lag: usize, starts: Id },
    /// Some of [`Plan::recursive`].
    Recursive(Range<usize>),
    /// One of [`Plan::tables`].
    Sums(usize),
    /// One of [`Plan::roundings`].
    Round(usize),
    /// One of [`Plan::pairs`].
    Compare(usize),
    /// A comparison that cannot be read where its pair is kept.
    Comparison(Id, usize),
    /// Where a stop or a size is above 0.
    Positive(Id),
    /// One of [`Plan::views`].
    View(usize),
    /// A series from the cache, or into it.
    Cached(Id, Choice),
}

/// A form to put in an f32 row, once both nodes of `starts` have.
#[derive(Debug)]
pub(super) struct Rounding {
    pub(super) form: Linear,
    pub(super) row: usize,
    pub(super) with_ranges: bool,
    pub(super) starts: [Id; 2],
}

/// The series of some other bars.
#[derive(Debug)]
pub(super) struct ViewPlan<'a> {
    pub(super) view: View,
    /// Each node here, and the number there that it shows.
    pub(super) pairs: Vec<[Id; 2]>,
    pub(super) plan: Plan<'a>,
}

#[derive(Debug)]
pub(crate) struct Plan<'a> {
    pub(super) graph: &'a Graph,
    pub(super) needs: Needs,
    pub(super) reuse: Reuse<'a>,
    pub(super) steps: Vec<Step>,
    pub(super) views: Vec<ViewPlan<'a>>,
    pub(super) recursive: Vec<Id>,
    pub(super) tables: Vec<Table>,
    pub(super) roundings: Vec<Rounding>,
    pub(super) pairs: Vec<Pair>,
    /// The forms of each pair's sides, which only a close bar needs.
    pub(super) sides: Vec<[Linear; 2]>,
    pub(super) taps: Taps,
    pub(super) layout: Layout,
    pub(super) rounded_rows: usize,
}

/// When a row is used, and how many bars before the tile.
#[derive(Clone, Copy, Default)]
struct Use {
    last_step: usize,
    history: usize,
}

struct Planner<'a> {
    plan: Plan<'a>,
    uses: Vec<Use>,
    /// The numbers, each with the step that writes it, in order.
    written: Vec<(Id, usize)>,
    /// The first and last step of each f32 row, and the row of each part of a gap.
    rounded: Vec<[usize; 2]>,
    rounded_part: Vec<Option<u32>>,
    pairs_of_part: Vec<u32>,
    linears: Vec<Option<Linear>>,
    /// The pair of two sides, and of each comparison, and whether its step is planned.
    pairs: FxHashMap<[Id; 2], usize>,
    pair_of: Vec<usize>,
    is_planned: Vec<bool>,
    tables: FxHashMap<(Id, u32), usize>,
    /// The extreme of a source over a power of two bars.
    spans: FxHashMap<(Id, Binary, usize), Id>,
}

impl<'a> Plan<'a> {
    /// It works out no series that `cache` has.
    pub(crate) fn new(
        graph: &'a Graph,
        points: &[Point],
        source: Source,
        cache: Option<&'a Cache>,
    ) -> Self {
        let ids = graph.needed_by(points.iter().flat_map(Point::roots));
        let mut reuse = Reuse::new(cache, source, graph, &ids, points);
        let needs = Needs::new(graph, ids, points, source, &mut reuse);
        let (order, count) = (order::of(graph, &needs.ids), graph.nodes().len());
        let exact_history = |id: Id| {
            let is_read = graph.constant(id).is_none() || needs.of[id].is_amount;
            needs.of[id].reach.filter(|_| needs.is_exact[id] && is_read)
        };
        let uses = (0..count)
            .map(|id| Use { last_step: 0, history: exact_history(id).unwrap_or(0) })
            .collect();
        let mut planner = Planner {
            plan: Self {
                graph,
                needs,
                reuse,
                steps: Vec::new(),
                views: Vec::new(),
                recursive: Vec::new(),
                tables: Vec::new(),
                roundings: Vec::new(),
                pairs: Vec::new(),
                sides: Vec::new(),
                taps: Taps::default(),
                layout: Layout { words_at: vec![NOWHERE; count], ..Layout::default() },
                rounded_rows: 0,
            },
            uses,
            written: Vec::new(),
            rounded: Vec::new(),
            rounded_part: vec![None; count],
            pairs_of_part: vec![0; count],
            linears: vec![None; count],
            pairs: FxHashMap::with_capacity_and_hasher(points.len(), FxBuildHasher),
            pair_of: vec![0; count],
            is_planned: Vec::new(),
            tables: FxHashMap::default(),
            spans: FxHashMap::default(),
        };
        planner.find_pairs();
        for (at, (view, pairs)) in graph.views(&planner.plan.needs.ids).into_iter().enumerate() {
            let numbers: Vec<Id> = pairs.iter().map(|&[_, x]| x).collect();
            let plan = Self::of_series(graph, &numbers, &[], source.view(view).0);
            planner.written.extend(pairs.iter().map(|&[id, _]| (id, planner.plan.steps.len())));
            planner.plan.steps.push(Step::View(at));
            planner.plan.views.push(ViewPlan { view, pairs, plan });
        }
        let class = |id: Id| order::class(graph.nodes()[id]);
        for run in order.chunk_by(|a, b| class(a.0) > 0 && (class(a.0), a.1) == (class(b.0), b.1)) {
            planner.add(run);
        }
        planner.lay_out()
    }

    /// It gives the reference's values of these `numbers` and `conditions`.
    pub(crate) fn of_series(
        graph: &'a Graph,
        numbers: &[Id],
        conditions: &[Id],
        source: Source,
    ) -> Self {
        // A size is always stored exactly.
        let sizes = numbers
            .iter()
            .map(|&id| SideRules { size: Amount::Series(id), ..SideRules::default() });
        let entries =
            conditions.iter().map(|&id| SideRules { enter: Some(id), ..SideRules::default() });
        let points: Vec<_> =
            sizes.chain(entries).map(|long| Point { long, ..Point::default() }).collect();
        Self::new(graph, &points, source, None)
    }

    /// The memory that a pass will take for its series.
    pub(crate) fn bytes(&self) -> usize {
        let values: usize = self.layout.row_histories.iter().map(|&bars| Row::length(bars)).sum();
        let of_views: usize = self.views.iter().map(|view| view.plan.bytes()).sum();
        of_views + 8 * (values + self.layout.words) + size_of::<Rounded>() * self.rounded_rows
    }
}

impl<'a> Planner<'a> {
    fn is_worked_out(&self, id: Id) -> bool {
        let need = &self.plan.needs.of[id];
        need.starts && !matches!(need.cached, Some(Choice::Read(_)))
    }

    fn find_pairs(&mut self) {
        for &id in &self.plan.needs.ids {
            if let Node::Compare(_, [a, b]) = self.plan.graph.nodes()[id]
                && self.is_worked_out(id)
                && self.plan.needs.of[id].earlier_words.is_some()
            {
                let (sides, pairs) = ([a.min(b), a.max(b)], &mut self.plan.pairs);
                self.pair_of[id] = *self.pairs.entry(sides).or_insert_with(|| {
                    let gap = Gap::of(self.plan.graph, &self.plan.needs.is_exact, sides);
                    gap.parts().iter().for_each(|part| self.pairs_of_part[part.row as Id] += 1);
                    pairs.push(Pair { sides, gap, words_at: 2 * TILE_WORDS * pairs.len() });
                    pairs.len() - 1
                });
            }
        }
        self.plan.sides = vec![Default::default(); self.plan.pairs.len()];
        self.is_planned = vec![false; self.plan.pairs.len()];
    }

    /// Plans one node, or a run of recursive nodes that do not depend on each other.
    fn add(&mut self, run: &[(Id, usize)]) {
        let (nodes, from) = (self.plan.graph.nodes(), self.plan.recursive.len());
        for &(id, _) in run.iter().filter(|&&(id, _)| !matches!(nodes[id], Node::View(..))) {
            let need = self.plan.needs.of[id];
            if need.starts && self.plan.needs.first_bar[id] == NOT_STARTED {
                self.plan.steps.push(Step::Start(id));
            }
            match need.cached {
                Some(read @ Choice::Read(_)) => {
                    self.push(Step::Cached(id, read), need.is_stored.then_some(id))
                }
                _ if !need.starts => {}
                _ if order::class(nodes[id]) > 0 => {
                    self.plan.recursive.extend(need.is_stored.then_some(id))
                }
                _ => {
                    need.earlier_words.inspect(|_| self.condition(id));
                    need.is_stored.then(|| self.number(id));
                }
            }
        }
        for start in (from..self.plan.recursive.len()).step_by(GROUP) {
            let group = start..self.plan.recursive.len().min(start + GROUP);
            for at in group.clone() {
                let id = self.plan.recursive[at];
                numbers(&nodes[id]).iter().for_each(|&x| self.read(x, 0));
                self.written.push((id, self.plan.steps.len()));
            }
            self.plan.steps.push(Step::Recursive(group));
        }
        for &(id, _) in run {
            let need = self.plan.needs.of[id];
            let keep = need.cached.filter(|choice| matches!(choice, Choice::Keep(_)));
            let positive = (need.is_amount && need.starts).then_some(Step::Positive(id));
            for step in keep.map(|keep| Step::Cached(id, keep)).into_iter().chain(positive) {
                self.read(id, 0);
                self.plan.steps.push(step);
            }
        }
    }

    /// Notes that the next step reads number `id`, from `lag` bars before the tile.
    fn read(&mut self, id: Id, lag: usize) {
        let history = self.uses[id].history.max(lag);
        self.uses[id] = Use { last_step: self.plan.steps.len(), history };
    }

    fn push(&mut self, step: Step, writes: Option<Id>) {
        self.written.extend(writes.map(|id| (id, self.plan.steps.len())));
        self.plan.steps.push(step);
    }

    fn number(&mut self, id: Id) {
        let (graph, needs) = (self.plan.graph, &self.plan.needs);
        let (node, form, is_exact) = (graph.nodes()[id], needs.form[id], needs.is_exact[id]);
        let step = match node {
            _ if form.depth > 0 => {
                let form = self.linear_of(id);
                self.read_form(&form);
                Step::Linear(id, Box::new(form))
            }
            Node::Window(kind @ (Window::Highest | Window::Lowest), [x, n]) => {
                let pick = if kind == Window::Highest { Binary::Max } else { Binary::Min };
                // Two spans of half the window or more cover it.
                let span = (graph.bars(n).next_power_of_two() / 2).max(1);
                let (from, lag) = (self.span(x, pick, span), graph.bars(n) - span);
                self.read(from, lag);
                Step::Extreme { id, pick, from, lag, starts: id }
            }
            Node::Window(Window::Std, [x, n]) if !is_exact => {
                let table = self.table(x, 1, graph.bars(n));
                self.plan.tables[table].has_squares = true;
                Step::Steep(id, Some(table))
            }
            _ => {
                numbers(&node).iter().for_each(|&x| self.read(x, graph.warm_up_bars(node)));
                if is_steep(node) && !is_exact { Step::Steep(id, None) } else { Step::Defined(id) }
            }
        };
        // Its bound is read from its operand's.
        numbers(&node).iter().for_each(|&x| self.read(x, 0));
        self.push(step, Some(id));
    }

    /// The extreme of `source` over `bars`, which is a power of two. All its windows share these.
    fn span(&mut self, source: Id, pick: Binary, bars: usize) -> Id {
        if let Some(&id) = self.spans.get(&(source, pick, bars)).or((bars == 1).then_some(&source))
        {
            return id;
        }
        let (from, lag, id) = (self.span(source, pick, bars / 2), bars / 2, self.helper());
        self.read(from, lag);
        self.push(Step::Extreme { id, pick, from, lag, starts: source }, Some(id));
        self.spans.insert((source, pick, bars), id);
        id
    }

    fn helper(&mut self) -> Id {
        self.uses.push(Use::default());
        self.uses.len() - 1
    }

    /// Sums of `source` up to `order`. Windows of a like length share a table, so that a long one
    /// costs a short one no digits.
    fn table(&mut self, source: Id, order: usize, reach: usize) -> usize {
        let class = reach.max(TILE_BARS / 4).ilog2();
        let at = *self.tables.entry((source, class)).or_insert(self.plan.tables.len());
        if at == self.plan.tables.len() {
            let sums = [(); SQUARES + 1].map(|()| self.helper());
            self.plan.tables.push(Table { source, order, has_squares: false, reach: 0, sums });
            self.plan.steps.push(Step::Sums(at));
        }
        let table = &mut self.plan.tables[at];
        table.order = table.order.max(order);
        table.reach = table.reach.max(reach.next_multiple_of(WORD_BARS));
        let reach = table.reach;
        self.read(source, reach);
        at
    }

    fn linear_of(&mut self, id: Id) -> Linear {
        let linear = self.linears[id].unwrap_or_else(|| self.linear(&{ self.plan.needs.form[id] }));
        *self.linears[id].insert(linear)
    }

    fn linear(&mut self, form: &Form) -> Linear {
        let (mut taps, forms) =
            (std::mem::take(&mut self.plan.taps), std::mem::take(&mut self.plan.needs.forms));
        let linear = taps.add(form, forms.taps(form), |source, order, reach| {
            let table = self.table(source, order, reach);
            (table, self.plan.tables[table].sums)
        });
        (self.plan.taps, self.plan.needs.forms) = (taps, forms);
        linear
    }

    fn read_form(&mut self, form: &Linear) {
        let taps = std::mem::take(&mut self.plan.taps);
        taps.reads(form).iter().for_each(|read| self.read(read.series, read.lag));
        taps.sources(form).for_each(|source| self.read(source, 0));
        self.plan.taps = taps;
    }

    fn condition(&mut self, id: Id) {
        let Node::Compare(op, [a, b]) = self.plan.graph.nodes()[id] else {
            return self.plan.steps.push(Step::Logic(id));
        };
        let pair = self.pair_of[id];
        if !std::mem::replace(&mut self.is_planned[pair], true) {
            self.pair(pair);
        }
        if op == Compare::Less && self.plan.needs.of[id].earlier_words == Some(0) {
            self.plan.layout.words_at[id] =
                self.plan.pairs[pair].words_at + TILE_WORDS * usize::from(a > b);
        } else {
            self.plan.steps.push(Step::Comparison(id, pair));
        }
    }

    fn pair(&mut self, at: usize) {
        let Pair { sides, mut gap, .. } = self.plan.pairs[at];
        let [a, b] = sides.map(|side| self.plan.needs.form[side]);
        let forms = sides.map(|side| self.linear_of(side));
        if gap.parts().iter().any(|part| self.pairs_of_part[part.row as Id] > 1) {
            for part in gap.parts_mut() {
                let id = part.row as Id;
                if self.rounded_part[id].is_none() {
                    let (form, pairs) = (self.linear_of(id), self.pairs_of_part[id]);
                    let row = self.round(form, pairs >= LEAST_RANGED_PAIRS, [id; 2]);
                    self.rounded_part[id] = Some(row);
                }
                part.row = self.rounded_part[id].unwrap_or_default();
            }
        } else {
            let difference = self.plan.needs.forms.plus(a, b, -1.0);
            let difference = self.linear(&difference);
            gap = Gap::whole(self.round(difference, false, sides));
        }
        forms.iter().for_each(|form| self.read_form(form));
        gap.parts()
            .iter()
            .for_each(|part| self.rounded[part.row as usize][1] = self.plan.steps.len());
        self.plan.steps.push(Step::Compare(at));
        (self.plan.pairs[at].gap, self.plan.sides[at]) = (gap, forms);
    }

    fn round(&mut self, form: Linear, with_ranges: bool, starts: [Id; 2]) -> u32 {
        let row = self.rounded.len();
        self.read_form(&form);
        self.rounded.push([self.plan.steps.len(); 2]);
        self.plan.steps.push(Step::Round(row));
        self.plan.roundings.push(Rounding { form, row, with_ranges, starts });
        row as u32
    }

    /// Gives each series its place.
    fn lay_out(self) -> Plan<'a> {
        let Self { mut plan, uses, written, rounded, .. } = self;
        // The first row stands for every number that is never written.
        let mut layout = Layout {
            row_of: vec![0; uses.len()],
            row_histories: vec![1],
            ..std::mem::take(&mut plan.layout)
        };
        let mut new_row = |history: usize| {
            layout.row_histories.push(history);
            layout.row_histories.len() - 1
        };
        let mut turns = Turns::default();
        for (id, step) in written {
            layout.row_of[id] = match uses[id] {
                Use { history: 0, last_step } => {
                    turns.take(step, last_step.max(step), || new_row(0))
                }
                Use { history, .. } => new_row(history),
            };
        }
        for table in &plan.tables {
            table.places().for_each(|at| layout.row_of[table.sums[at]] = new_row(table.reach));
        }

        layout.words = 2 * TILE_WORDS * plan.pairs.len();
        for &id in &plan.needs.ids {
            let need = &plan.needs.of[id];
            if let Some(history) = need.earlier_words.or(need.is_amount.then_some(0))
                && layout.words_at[id] == NOWHERE
            {
                let history = history.next_multiple_of(LINE_VALUES);
                layout.word_histories.extend((history > 0).then_some((id, history)));
                layout.words_at[id] = layout.words + history;
                layout.words += history + TILE_WORDS;
            }
        }

        let (mut turns, mut count) = (Turns::default(), 0..);
        let mut new_row = || count.next().unwrap_or_default();
        let rows: Vec<usize> =
            rounded.iter().map(|&[first, last]| turns.take(first, last, &mut new_row)).collect();
        plan.rounded_rows = new_row();
        for part in plan.pairs.iter_mut().flat_map(|pair| pair.gap.parts_mut()) {
            part.row = rows[part.row as usize] as u32;
        }
        plan.roundings.iter_mut().for_each(|rounding| rounding.row = rows[rounding.row]);
        Plan { layout, ..plan }
    }
}
