//! What a page needs of a sweep's rows, gathered as they pass.

use std::cell::RefCell;

use ladder::{Axis, Key, Leaderboard, Metric, Row, Run, Study, Unit};
use serde::Serialize;

use super::bins::{self, Bins, Labels};
use super::cells::{Cells, View};
use crate::figures::{Measure, count, grouped};
use crate::pack::Packed;

/// The numbers in all of a page's maps, which take 3 MB.
const MOST_VALUES: usize = 450_000;
/// The points kept for medians. Each takes 8 bytes for a metric and 2 for an axis.
const MOST_KEPT_POINTS: usize = 2_000_000;
const BEST_ROWS: usize = 100;
const LEAST_BEST_ROWS: usize = 10;

/// Watches every row of one sweep, in memory that has a bound whatever their number.
#[derive(Debug)]
pub struct Survey(RefCell<Gathered>);

#[derive(Debug)]
pub(super) struct Gathered {
    /// Those asked for, and the one that ranks.
    pub(super) metrics: Vec<Metric>,
    pub(super) best: Leaderboard,
    rank: Metric,
    axes: Vec<Bins>,
    left_out: Vec<String>,
    cells: Cells,
    rows: u64,
    /// The rows that never held a position.
    idle: u64,
    ruined: u64,
}

/// The maps, and what the reader should know of them.
#[derive(Serialize)]
pub(super) struct Grid {
    pub(super) axes: Vec<Labels>,
    measures: Vec<Measure>,
    /// The place in `measures` of the one that ranks.
    rank: usize,
    views: Vec<Map>,
    /// The best row's bin on each axis.
    winner: Option<Vec<u16>>,
    /// Medians are of one point in this many.
    sampling: u64,
    params: Vec<Param>,
    /// The text around the parameters' values in the command that replays a point.
    replay: Vec<String>,
    #[serde(skip)]
    pub(super) notes: Vec<String>,
}

#[derive(Serialize)]
struct Param {
    name: String,
    percent: bool,
    /// Its value, if it has only one.
    only: Option<f64>,
}

/// A [`View`], with a list for each metric.
#[derive(Serialize)]
struct Map {
    x: usize,
    y: Option<usize>,
    points: Packed,
    best: Vec<Packed>,
    /// Empty where a cell is one point.
    median: Vec<Packed>,
    /// Of each cell's first point: each parameter that has several values, and each metric. Where a cell is one point,
    /// its axes and `best` have those.
    params: Vec<Option<Packed>>,
    figures: Vec<Packed>,
}

impl Survey {
    /// An empty survey of `study`'s grid.
    pub fn new(study: &Study) -> Self {
        Self::sharing(study, 1)
    }

    /// One of `shares` that have a page's room between them.
    pub(super) fn sharing(study: &Study, shares: usize) -> Self {
        let metrics = study.ranked_metrics();
        let (axes, left_out) = bins::plan(study, metrics.len(), MOST_VALUES / shares);
        let counts: Vec<usize> = axes.iter().map(Bins::count).collect();
        Self(RefCell::new(Gathered {
            best: Leaderboard::new(study.rank(), Some((BEST_ROWS / shares).max(LEAST_BEST_ROWS))),
            cells: Cells::new(&counts, metrics.len(), MOST_KEPT_POINTS),
            rank: study.rank(),
            metrics,
            axes,
            left_out,
            rows: 0,
            idle: 0,
            ruined: 0,
        }))
    }

    /// Takes in a row, in any order. Give this to [`RunOptions::on_row`](ladder::RunOptions::on_row).
    ///
    /// # Panics
    /// If the row has fewer parameters than the study.
    pub fn add(&self, row: &Row) {
        let Gathered { metrics, rank, best, axes, cells, rows, idle, ruined, .. } =
            &mut *self.0.borrow_mut();
        // As in a ranking, a row that never held a position does not win by having no drawdown.
        let held = row.metrics.held_a_position();
        let score = |&metric: &Metric| {
            // A ruined row's ratios can look fine, so only the figures that show its ruin count.
            let shows_ruin = matches!(
                metric,
                Metric::TotalReturn | Metric::Cagr | Metric::MaxDrawdown | Metric::Ruined
            );
            row.metrics
                .get(metric)
                .filter(|_| held && (shows_ruin || !row.metrics.is_ruined()))
                .map_or(f64::NAN, |value| sign(metric) * value)
        };
        let scores: Vec<f64> = metrics.iter().map(score).collect();
        let bins: Vec<u16> =
            axes.iter_mut().map(|axis| axis.place(row.params[axis.param])).collect();
        cells.add(row.index, &bins, &scores);
        let figures = metrics.iter().map(|&metric| row.metrics.get(metric).unwrap_or(f64::NAN));
        let numbers: Vec<f64> = row.params.iter().copied().chain(figures).collect();
        let is_first = row.metrics.is_unbounded(*rank) && held;
        cells.contest(
            row.index,
            &bins,
            if is_first { f64::INFINITY } else { score(rank) },
            &numbers,
        );
        best.push(row.clone());
        *rows += 1;
        *idle += u64::from(!held);
        *ruined += u64::from(row.metrics.is_ruined());
    }

    /// The best of the rows so far.
    pub fn best(&self) -> Option<Row> {
        self.0.borrow().best.clone().into_rows().into_iter().next()
    }

    pub(super) fn finish(self) -> Gathered {
        self.0.into_inner()
    }
}

fn sign(metric: Metric) -> f64 {
    if metric.lower_is_better() { -1.0 } else { 1.0 }
}

impl Gathered {
    pub(super) fn grid(
        &mut self,
        study: &Study,
        run: &Run,
        winner: Option<&Row>,
        replay: &[String],
    ) -> Grid {
        let param = |(axis, (_, typed)): (&Axis, (_, &str))| Param {
            name: axis.name().into(),
            percent: Unit::of_param(typed).is_percent(),
            only: axis.value(0).filter(|_| axis.count() == 1),
        };
        let params: Vec<Param> =
            study.axes().iter().zip(study.settings().params()).map(param).collect();
        let map = |view| {
            let is_plain = self.is_point_by_point(view);
            let is_on_axis = |at| is_plain && self.axes.iter().any(|axis| axis.param == at);
            let is_stored = |(at, param): (usize, &Param)| param.only.is_none() && !is_on_axis(at);
            let stored = Vec::from_iter(params.iter().enumerate().map(is_stored));
            Map::new(view, &stored, if is_plain { 0 } else { self.metrics.len() })
        };
        let mut maps: Vec<Map> = self.cells.views.iter().map(map).collect();
        for (at, &metric) in self.metrics.iter().enumerate() {
            let value = |score: f64| sign(metric) * score + 0.0;
            let views = self.cells.views.iter().zip(self.cells.medians(at));
            for (map, (view, medians)) in maps.iter_mut().zip(views) {
                map.best.push(Packed::rounded(view.best(at).map(value)));
                if !self.is_point_by_point(view) {
                    map.median.push(Packed::rounded(medians.into_iter().map(value)));
                }
            }
        }
        let bins = |row: &Row| self.axes.iter_mut().map(|a| a.place(row.params[a.param])).collect();
        Grid {
            winner: winner.map(bins),
            axes: self.axes.iter().map(Bins::labels).collect(),
            measures: self.metrics.iter().map(|&metric| Measure::new(study, metric)).collect(),
            rank: self.metrics.iter().position(|&metric| metric == study.rank()).unwrap_or(0),
            views: maps,
            sampling: 1 << self.cells.halvings,
            params,
            replay: replay.into(),
            notes: self.notes(study, run),
        }
    }

    fn is_point_by_point(&self, view: &View) -> bool {
        self.axes.len() + self.left_out.len() == 1 + view.y.iter().len()
            && !self.axes.iter().any(Bins::is_merged)
    }

    fn notes(&self, study: &Study, run: &Run) -> Vec<String> {
        let mut notes = Vec::new();
        let merged: Vec<String> = self.axes.iter().filter_map(Bins::merging).collect();
        if !merged.is_empty() {
            notes.push(format!(
                "Binned: {}. A cell stands for all the points in its ranges.",
                merged.join(", and ")
            ));
        }
        if !self.left_out.is_empty() {
            notes.push(format!("There is no room for maps along {}.", self.left_out.join(", ")));
        }
        if self.cells.halvings > 0 {
            notes.push(format!(
                "Medians are estimates, from a random one in {} of the points. Each best is exact.",
                grouped(1 << self.cells.halvings)
            ));
        }
        let flag = |key: Key| Some(format!("{} {}", key.name(), study.settings().get(key)?));
        let flags: Vec<_> =
            [Key::Where, Key::Sample, Key::Shard].into_iter().filter_map(flag).collect();
        if !flags.is_empty() {
            notes.push(format!("Only some of the grid was run: {}.", flags.join("; ")));
        }
        if run.points > self.rows {
            let cause = match (study.settings().get(Key::Keep), study.min_trades()) {
                (Some(keep), _) => format!("figures that do not meet {keep}"),
                (None, Some(least)) => format!("fewer trades than the minimum of {least}"),
                (None, None) => "no row".into(),
            };
            notes.push(format!(
                "Left out: {} with {cause}.",
                count(run.points - self.rows, "point")
            ));
        }
        if self.ruined > 0 {
            notes.push(format!(
                "{} ended in ruin. Such a point counts only in maps of returns and drawdowns.",
                count(self.ruined, "point")
            ));
        }
        if self.idle > 0 {
            notes.push(format!(
                "{} never held a position. Such a point has no part in any best or median.",
                count(self.idle, "point")
            ));
        }
        notes
    }
}

impl Map {
    /// `params` says which of them to store.
    fn new(view: &View, params: &[bool], figures: usize) -> Self {
        let points = Packed::rounded(view.points.iter().map(|&points| points as f64));
        let numbers = |at: usize| {
            view.leaders.iter().map(move |own| own.as_ref().map_or(f64::NAN, |own| own.numbers[at]))
        };
        let figures =
            (params.len()..params.len() + figures).map(|at| Packed::rounded(numbers(at))).collect();
        let params = params
            .iter()
            .enumerate()
            .map(|(at, is_stored)| is_stored.then(|| Packed::exact(numbers(at))))
            .collect();
        Self { x: view.x, y: view.y, points, best: Vec::new(), median: Vec::new(), params, figures }
    }
}
