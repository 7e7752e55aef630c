//! The ways to run a study's grid.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ladder_core::{Metric, Metrics, Needs};
use ladder_rules::Subset;

use crate::backend::choice::choose;
use crate::backend::{Rows, Work};
use crate::checkpoint::Checkpoint;
use crate::error::Error;
use crate::options::{Engine, Progress, Run, RunOptions};
use crate::points::{Points, Source};
use crate::ranking::Leaderboard;
use crate::row::Row;
use crate::study::Study;
use crate::sweep;

/// The best rows are run a second time only if they are under one in this many.
const RERUN_SHARE: u64 = 16;
/// A sample that is drawn sooner than this shows no progress of its own.
const QUIET_DRAW: Duration = Duration::from_millis(250);

impl Study<'_> {
    /// Hands `each` every row that `min-trades` and `keep` leave, in grid order, and holds none of them. `top`
    /// and `rank` play no part. Breaking ends the run as a cancellation does.
    pub fn stream(
        &self,
        options: &RunOptions,
        each: impl FnMut(Row) -> ControlFlow<()>,
    ) -> Result<Run, Error> {
        self.sweep(self.metrics(), None, options, each)
    }

    /// The `top` rows of those, or all of them without `top`, best first by `rank`.
    /// Each holds the ranking metric too.
    pub fn ranked(&self, options: &RunOptions) -> Result<(Vec<Row>, Run), Error> {
        self.best(self.top(), options)
    }

    /// As [`ranked`](Self::ranked), with this `top` in place of the setting.
    pub fn best(&self, top: Option<usize>, options: &RunOptions) -> Result<(Vec<Row>, Run), Error> {
        let (rank, shown) = (self.rank(), self.ranked_metrics());
        // Where few rows are kept, it is quicker to rank on one metric and run those few again.
        let is_few =
            top.is_some_and(|top| (top as u64) < self.strategy.grid().product() / RERUN_SHARE);
        let twice = is_few
            && options.on_row.is_none()
            && options.engine != Engine::Reference
            && shown.iter().any(|&m| m != rank && m != Metric::Trades);
        let mut best = Leaderboard::new(rank, top);
        let mut run = self.sweep(
            if twice { std::slice::from_ref(&rank) } else { &shown },
            Some(top),
            options,
            |row| {
                best.push(row);
                ControlFlow::Continue(())
            },
        )?;
        let mut rows = best.into_rows();
        if twice {
            let indices = rows.drain(..).map(|row| row.index);
            let points = Points::at(Source::Grid(self.strategy.grid()), indices);
            let with_ruin = [&shown[..], &[Metric::Ruined]].concat();
            let (given_up, is_over) = (options.given_up(), AtomicBool::new(false));
            let watch = |_| is_over.store(given_up(), Ordering::Relaxed);
            let on_cpu = options.unwatched_on_cpu().cancel_on(&is_over).on_progress(&watch);
            let again = self.rows(points, Rows::all(&with_ruin), &on_cpu, |row, _| {
                rows.push(Row { metrics: row.metrics.only(&shown), ..row });
                ControlFlow::Continue(())
            })?;
            run.seconds += again.seconds;
            run.partial |= again.partial;
        }
        if rows.first().is_some_and(|row| row.metrics.is_unbounded(rank)) {
            run.notes.push(format!(
                "the first rows have no {}, since they never lost, and that ranks first",
                rank.name()
            ));
        }
        let is_of_few = |row: &Row| {
            let counts = row.metrics.get(Metric::Trades).zip(row.metrics.get(Metric::Symbols));
            counts.is_some_and(|(trades, symbols)| trades < symbols)
        };
        if rows.first().is_some_and(is_of_few) {
            run.notes.push("the best row has fewer trades than symbols, and a symbol that never traded has no ratio to pool: --min-trades or --keep 'profitable > 50%' drops such rows".into());
        }
        run.notes.extend(self.notes_of_best(rows.first().filter(|_| !run.partial), options));
        Ok((rows, run))
    }

    /// The metrics of any points, on or off the grid, in their order. Each point has a value for
    /// each parameter. A cancelled run returns those that it finished.
    pub fn evaluate(
        &self,
        points: &[Vec<f64>],
        options: &RunOptions,
    ) -> Result<Vec<Metrics>, Error> {
        points.iter().try_for_each(|values| self.check_point(values))?;
        let mut metrics = Vec::with_capacity(points.len());
        let points = Points::at(Source::List(points), 0..points.len() as u64);
        self.rows(points, Rows::all(self.metrics()), options, |row, _| {
            metrics.push(row.metrics.only(self.metrics()));
            ControlFlow::Continue(())
        })?;
        Ok(metrics)
    }

    /// `top` is given where the rows will be ranked.
    fn sweep(
        &self,
        shown: &[Metric],
        top: Option<Option<usize>>,
        options: &RunOptions,
        mut each: impl FnMut(Row) -> ControlFlow<()>,
    ) -> Result<Run, Error> {
        let (objective, is_watched) = (self.strategy.objective(), options.on_row.is_some());
        // Ruin costs nothing more where equity is followed anyway.
        let has_equity =
            objective.needs(shown).iter().any(|&metric| Needs::of(metric) >= Needs::Equity);
        let more = [
            (Metric::Trades, is_watched),
            (self.rank(), is_watched),
            (Metric::Ruined, top.is_some() || is_watched || has_equity),
        ];
        let more =
            more.into_iter().filter(|(metric, is_needed)| *is_needed && !shown.contains(metric));
        let metrics: Vec<Metric> =
            shown.iter().copied().chain(more.map(|(metric, _)| metric)).collect();
        let top = top.flatten().filter(|_| !is_watched);
        let best = top.filter(|_| objective.is_plain()).map(|top| (top, self.rank()));
        let mut give = |mut row: Row| {
            options.on_row.inspect(|watch| watch(&row));
            row.metrics = row.metrics.only(shown);
            each(row)
        };
        let mut checkpoint = Checkpoint::open(self, &metrics, top)?;
        let saved = checkpoint
            .as_mut()
            .map(|file| file.give_saved(options, &mut give))
            .transpose()?
            .unwrap_or_default();
        let (mut has_ruin, mut outcome) = (saved.has_ruin, Ok(()));
        let run = self.over_grid(options, saved.next_index, |points| {
            let (wanted, points) = (
                Rows { metrics: &metrics, best, min_trades: self.min_trades().unwrap_or(0) },
                Some(points).filter(|_| !saved.is_given_up),
            );
            let points = points.unwrap_or_else(|| Points::at(Source::List(&[]), []));
            let mut run = self.rows(points, wanted, options, |row, finished| {
                let is_kept = objective.keeps(&row.params, &row.metrics);
                has_ruin |= is_kept && row.metrics.is_ruined();
                if let Some(file) = &mut checkpoint {
                    outcome = file.add(&row, is_kept, saved.points + finished);
                }
                match outcome {
                    Ok(()) if is_kept => give(row),
                    Ok(()) => ControlFlow::Continue(()),
                    Err(_) => ControlFlow::Break(()),
                }
            })?;
            (run.points, run.partial) =
                (run.points + saved.points, run.partial || saved.is_given_up);
            Ok(run)
        });
        let is_whole = run.as_ref().is_ok_and(|run| !run.partial);
        outcome.and(checkpoint.map_or(Ok(()), |file| file.close(is_whole)))?;
        let mut run = run?;
        if has_ruin && !self.metrics().contains(&Metric::Ruined) {
            run.notes.push("some points are ruined, since their equity reached 0. They rank after the solvent ones, and `ruined` in --metrics shows which".into());
        }
        Ok(run)
    }

    /// Has `run` take the grid's points, from the index `first` on. A grid in which `where` keeps none is an error.
    pub(crate) fn over_grid(
        &self,
        options: &RunOptions,
        first: u64,
        run: impl FnOnce(Points) -> Result<Run, Error>,
    ) -> Result<Run, Error> {
        let (grid, cancelled) = (self.strategy.grid(), options.cancelled());
        let (points, is_cut_short) =
            (Points::of_grid(grid, self.subset(options)?.from_index(first)), cancelled());
        let mut run = run(points)?;
        run.partial |= is_cut_short;
        if run.points == 0 && !run.partial {
            grid.require_a_point(cancelled)?;
        }
        Ok(run)
    }

    /// The points to run. Drawing a sample ends early if the run is cancelled.
    pub(crate) fn subset(&self, options: &RunOptions) -> Result<Subset, Error> {
        let (began, total) = (Instant::now(), self.most_points());
        let watch = |share: f64| {
            let progress = Progress { done: (share * total as f64) as u64, total };
            options
                .progress
                .filter(|_| began.elapsed() > QUIET_DRAW)
                .inspect(|report| report(progress));
            !options.cancelled()()
        };
        let drawn = || self.strategy.grid().subset(watch);
        Ok(self.slice.clone().map_or_else(drawn, Ok)?)
    }

    /// Gives `each` the rows of `points` from the first engine that takes them, each with the points that are finished by
    /// then. A row has what the objective reads too.
    fn rows(
        &self,
        points: Points,
        wanted: Rows,
        options: &RunOptions,
        mut each: impl FnMut(Row, u64) -> ControlFlow<()>,
    ) -> Result<Run, Error> {
        let objective = self.strategy.objective();
        let metrics = &objective.needs(wanted.metrics);
        let (backend, notes) =
            choose(self.inputs(), Work::Sweep(&points, Rows { metrics, ..wanted }), options)?;
        let scored = |row: Row, finished| {
            each(Row { metrics: objective.scored(&row.params, row.metrics), ..row }, finished)
        };
        let mut run = sweep::rows(&*backend, points, metrics, options, scored)?;
        run.notes.extend(notes);
        Ok(run)
    }
}
