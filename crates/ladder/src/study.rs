//! Settings that have been checked against some bars, and the ways to run them.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ladder_core::{Bars, Metric, Metrics, Needs, Position, Reason, Side, Unit};
use ladder_m6_simd::Cache;
use ladder_reference::costs::Costs;
use ladder_rules::{Command, Key, Market, Settings, Spec, Strategy, Subset};

use crate::backend::choice::choose;
use crate::backend::{Inputs, Rows, Work};
use crate::error::Error;
use crate::notes::Review;
use crate::options::{Engine, Progress, Run, RunOptions};
use crate::points::{Points, Source};
use crate::ranking::Leaderboard;
use crate::reader::Reader;
use crate::row::Row;
use crate::sweep;
use crate::warm_up::WarmUps;

/// The best rows are run a second time only if they are under one in this many.
const RERUN_SHARE: u64 = 16;
/// A sample that is drawn sooner than this shows no progress of its own.
const QUIET_DRAW: Duration = Duration::from_millis(250);

/// A strategy and its grid, checked against some bars and ready to run.
#[derive(Debug)]
pub struct Study<'a> {
    pub(crate) strategy: Strategy,
    pub(crate) market: Market<'a>,
    pub(crate) spec: Spec,
    /// The points to run, in place of the sample and the shard.
    pub(crate) slice: Option<Subset>,
    settings: Settings,
    notes: Vec<String>,
    cache: Option<Cache>,
}

impl<'a> Study<'a> {
    /// Parses and checks `settings` against the columns and times of `bars`. It reads the file of any other
    /// symbol whose bars they lack.
    pub fn new(bars: &'a Bars, settings: &Settings) -> Result<Self, Error> {
        let (settings, of_others) = &Reader::new(settings).read_others()?;
        let spec = Spec::new(settings, Command::Sweep)?;
        let strategy = Strategy::compile(&spec, bars)?;
        let mut market = Market::new(bars, &spec, &strategy)?;
        let (review, mut never_left) =
            (Review { spec: &spec, strategy: &strategy, market: &market }, None);
        let whole = market.clone();
        let mut warm_ups = WarmUps::probe(&strategy, whole.source(), |probe| {
            never_left = never_left.take().or_else(|| review.never_left(probe));
        })?;
        let filled = Settings::new().with(Key::Fill, market.fill.name());
        let mut settings = filled.overridden_by(settings).with_defaults(Command::Sweep);
        if spec.starts_warm() {
            let (start, end) = (warm_ups.latest()?, market.range.end);
            if start >= end {
                let why = format!(
                    "--start warm: a point needs {start} bars to warm up, and the range has {end}"
                );
                return Err(Error::Refused { why });
            }
            (market.range.start, settings) =
                (start, settings.with(Key::Start, market.label(start)));
        }
        let mut notes =
            Review { spec: &spec, strategy: &strategy, market: &market }.notes(warm_ups.extremes);
        notes.extend(never_left);
        notes.splice(0..0, of_others.iter().cloned());
        Ok(Self { strategy, market, spec, slice: None, settings, notes, cache: None })
    }

    /// The study of a replay, which has no use for the settings that choose rows. A strategy file's `where`
    /// should not forbid a look at a point outside the grid, so it goes too, unless `keeps_where` or no
    /// other rule uses some parameter.
    pub fn for_replay(
        bars: &'a Bars,
        settings: &Settings,
        keeps_where: bool,
    ) -> Result<Self, Error> {
        let settings = settings.clone().for_command(Command::Replay);
        let unfiltered = (!keeps_where && settings.get(Key::Where).is_some())
            .then(|| Self::new(bars, &settings.clone().without(Key::Where)).ok());
        unfiltered.flatten().map_or_else(|| Self::new(bars, &settings), Ok)
    }

    /// Keeps up to `budget_bytes` of series from one call to the next, which makes
    /// [`evaluate`](Self::evaluate) on a few points faster. No result changes by a bit.
    ///
    /// A number takes 8 bytes a bar, and a condition 1 bit. Each is kept from its second use, and the
    /// stalest make way.
    #[must_use]
    pub fn with_cache(mut self, budget_bytes: usize) -> Self {
        self.cache = Some(Cache::new(&self.market, budget_bytes));
        self
    }

    /// The memory that the cache now takes.
    pub fn cache_bytes(&self) -> usize {
        self.cache.as_ref().map_or(0, Cache::bytes)
    }

    /// The settings with their defaults written out, which repeat this study on the same bars.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What the user should know about how these settings meet these bars.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The parameters' names, in the order of each row's values.
    pub fn param_names(&self) -> Vec<&str> {
        self.strategy.grid().axes().map(|(name, _)| name).collect()
    }

    /// The metrics that were asked for, in the order asked.
    pub fn metrics(&self) -> &[Metric] {
        &self.spec.metrics
    }

    /// The metrics that a ranked row holds: those asked for, then the ranking metric if it was not.
    pub fn ranked_metrics(&self) -> Vec<Metric> {
        let rank = Some(self.rank()).filter(|rank| !self.metrics().contains(rank));
        self.metrics().iter().copied().chain(rank).collect()
    }

    /// The metric that orders ranked rows.
    pub fn rank(&self) -> Metric {
        self.spec.rank
    }

    /// How many ranked rows are kept, if not all.
    pub fn top(&self) -> Option<usize> {
        self.spec.top.map(|top| top.try_into().unwrap_or(usize::MAX))
    }

    /// The fewest closed trades that a row may have, if there is a least.
    pub fn min_trades(&self) -> Option<u64> {
        self.spec.min_trades
    }

    /// The points of the sample and the shard, of which `where` may drop some.
    pub fn most_points(&self) -> u64 {
        self.strategy.grid().most_points()
    }

    /// The bars that are traded and scored.
    pub fn range(&self) -> Range<usize> {
        self.market.range.clone()
    }

    /// All the bars, those outside the range included.
    pub fn bars(&self) -> &'a Bars {
        self.market.bars
    }

    /// How far ahead of UTC the rules' clock is at `bar`: that of `tz`, or else the file's. It is
    /// none without times, or past the last bar.
    pub fn utc_offset_seconds(&self, bar: usize) -> Option<i32> {
        let times = self.bars().times().filter(|_| bar < self.bars().count())?;
        Some(self.market.offset(times, bar).seconds())
    }

    /// When decisions fill.
    pub fn fill(&self) -> crate::fill::Fill {
        crate::fill::Fill::of(self.market.fill)
    }

    /// The length of a year in the annual figures.
    pub fn bars_per_year(&self) -> f64 {
        self.market.bars_per_year
    }

    /// Hands `each` every row that has `min-trades`, in grid order, and holds none of them. `top`
    /// and `rank` play no part. Breaking ends the run as a cancellation does.
    pub fn stream(
        &self,
        options: &RunOptions,
        each: impl FnMut(Row) -> ControlFlow<()>,
    ) -> Result<Run, Error> {
        self.sweep(self.metrics(), None, options, each)
    }

    /// The `top` rows that have `min-trades`, or all of them without `top`, best first by `rank`.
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
            let again = self.rows(points, Rows::all(&with_ruin), &on_cpu, |row| {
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
        run.notes.extend(self.open_loss_note(rows.first().filter(|_| !run.partial), options));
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
        self.rows(points, Rows::all(self.metrics()), options, |row| {
            metrics.push(row.metrics);
            ControlFlow::Continue(())
        })?;
        Ok(metrics)
    }

    /// The parameters' values, where each has only one.
    pub fn only_point(&self) -> Result<Vec<f64>, Error> {
        let grid = self.strategy.grid();
        if let Some((param, values)) = grid.axes().find(|&(_, values)| values > 1) {
            let first = grid.walk(Subset::Range(0..grid.product())).take(1)?.pop().unwrap_or(0);
            let params = self.settings.params().zip(grid.axes()).zip(grid.values(first));
            let flags: Vec<_> = (params.filter(|((_, (_, count)), _)| *count > 1))
                .map(|(((name, all), _), value)| {
                    format!("--param {name}={}", Unit::of_param(all).show(value))
                })
                .collect();
            return Err(Error::NotOnePoint {
                param: param.into(),
                values,
                example: flags.join(" "),
            });
        }
        grid.require_a_point(|| false)?;
        Ok(grid.values(0))
    }

    /// Every metric of a long from the range's first close to its last, without costs.
    pub fn buy_and_hold(&self) -> Metrics {
        self.buy_and_hold_on(self.range())
    }

    pub(crate) fn buy_and_hold_on(&self, Range { start, end }: Range<usize>) -> Metrics {
        let (close, market) = (self.market.bars.close(), self.market.on(start..end, false));
        let position = Position {
            side: Side::Long,
            entry_bar: start,
            entry_price: close[start],
            exit_bar: end - 1,
            exit_price: close[end - 1],
            size: 1.0,
            reason: Reason::Open,
            ambiguous: false,
        };
        ladder_reference::money::metrics(&market, &Costs::default(), &[position])
    }

    /// `top` is given where the rows will be ranked.
    fn sweep(
        &self,
        shown: &[Metric],
        top: Option<Option<usize>>,
        options: &RunOptions,
        mut each: impl FnMut(Row) -> ControlFlow<()>,
    ) -> Result<Run, Error> {
        let (min_trades, is_watched) = (self.min_trades().unwrap_or(0), options.on_row.is_some());
        // Ruin costs nothing more where equity is followed anyway.
        let has_equity = shown.iter().any(|&metric| Needs::of(metric) >= Needs::Equity);
        let more = [
            (Metric::Trades, min_trades > 0 || is_watched),
            (self.rank(), is_watched),
            (Metric::Ruined, top.is_some() || is_watched || has_equity),
        ];
        let more =
            more.into_iter().filter(|(metric, is_needed)| *is_needed && !shown.contains(metric));
        let metrics: Vec<Metric> =
            shown.iter().copied().chain(more.map(|(metric, _)| metric)).collect();
        let (best, mut has_ruin) =
            (top.flatten().filter(|_| !is_watched).map(|top| (top, self.rank())), false);
        let mut run = self.over_grid(options, |points| {
            self.rows(points, Rows { metrics: &metrics, best, min_trades }, options, |mut row| {
                if row.metrics.get(Metric::Trades).is_some_and(|trades| trades < min_trades as f64)
                {
                    return ControlFlow::Continue(());
                }
                has_ruin |= row.metrics.is_ruined();
                options.on_row.inspect(|watch| watch(&row));
                row.metrics = row.metrics.only(shown);
                each(row)
            })
        })?;
        if has_ruin && !self.metrics().contains(&Metric::Ruined) {
            run.notes.push("some points are ruined, since their equity reached 0. They rank after the solvent ones, and `ruined` in --metrics shows which".into());
        }
        Ok(run)
    }

    /// Has `run` take the grid's points. A grid in which `where` keeps none is an error.
    pub(crate) fn over_grid(
        &self,
        options: &RunOptions,
        run: impl FnOnce(Points) -> Result<Run, Error>,
    ) -> Result<Run, Error> {
        let (grid, cancelled) = (self.strategy.grid(), options.cancelled());
        let (points, is_cut_short) = (Points::of_grid(grid, self.subset(options)?), cancelled());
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

    /// Gives `each` the rows of `points`, from the first engine that takes them.
    fn rows(
        &self,
        points: Points,
        wanted: Rows,
        options: &RunOptions,
        each: impl FnMut(Row) -> ControlFlow<()>,
    ) -> Result<Run, Error> {
        let (backend, notes) = choose(self.inputs(), Work::Sweep(&points, wanted), options)?;
        let mut run = sweep::rows(&*backend, points, wanted.metrics, options, each)?;
        run.notes.extend(notes);
        Ok(run)
    }

    pub(crate) fn inputs(&self) -> Inputs<'_> {
        Inputs { strategy: &self.strategy, market: &self.market, cache: self.cache.as_ref() }
    }

    pub(crate) fn check_point(&self, values: &[f64]) -> Result<(), Error> {
        let params = self.strategy.grid().axes().count();
        let whole = values.len() == params && values.iter().all(|value| value.is_finite());
        whole.then_some(()).ok_or_else(|| Error::Point { params, given: values.to_vec() })
    }
}
