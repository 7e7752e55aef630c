//! Settings that have been checked against some prices.

use std::ops::Range;

use ladder_core::{Aligned, Bars, Metric, Metrics, Symbol, Unit, Universe};
use ladder_m6_simd::Cache;
use ladder_rules::{Command, Key, Market, Pooling, Portfolio, Settings, Spec, Strategy, Subset};

use crate::backend::Inputs;
use crate::error::Error;
use crate::history;
use crate::notes::{self, Review};
use crate::reader::Reader;
use crate::traded::{Data, Member, Pool, Traded};
use crate::warm_up::WarmUps;

/// A strategy and its grid, checked against some bars and ready to run.
#[derive(Debug)]
pub struct Study<'a> {
    pub(crate) strategy: Strategy,
    pub(crate) market: Market<'a>,
    pub(crate) spec: Spec,
    pub(crate) traded: Traded<'a>,
    /// Its place among the studies that share a checkpoint.
    pub(crate) section: u32,
    data: Data<'a>,
    metrics: Vec<Metric>,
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
        Self::of(bars, settings)
    }

    /// The same for any `data`. A [`Universe`] is for the settings that [need one](Settings::needs_a_universe).
    pub fn of(data: impl Into<Data<'a>>, settings: &Settings) -> Result<Self, Error> {
        let (data, (settings, of_others)) = (data.into(), Reader::new(settings).read_others()?);
        let mut spec = Spec::new(&settings, Command::Sweep)?;
        let mut study = match (data, spec.pool.clone(), settings.is_portfolio()) {
            (Data::Universe(universe), _, true) => {
                spec.add_symbols(universe);
                let mut study = Self::checked(data, spec, &settings)
                    .map_err(|error| notes::lacking_column(error, universe))?;
                let portfolio =
                    Portfolio::new(universe, &study.market, &study.spec, &study.strategy)?;
                study.notes.splice(
                    0..0,
                    notes::of_portfolio(universe, &study.spec, &portfolio, &study.market),
                );
                study.traded = Traded::Portfolio(portfolio.into());
                study
            }
            (Data::Universe(universe), Some((how, _)), false) => {
                Self::pooled(universe, how, spec, &settings)?
            }
            (Data::Bars(_), None, false) => Self::checked(data, spec, &settings)?,
            _ => {
                return Err(Error::Refused {
                    why: "a universe, and nothing else, goes with --positions, --weight or --pool"
                        .into(),
                });
            }
        };
        study.notes.splice(0..0, of_others);
        Ok(study)
    }

    /// Each file is checked as it would be alone. The study's own market is the calendar, for the sake of its range.
    fn pooled(
        universe: &'a Universe,
        how: Pooling,
        spec: Spec,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let (mut members, mut told, mut is_outside) = (Vec::new(), Vec::new(), None);
        for (symbol, aligned) in universe.symbols().iter().zip(Aligned::all(universe)) {
            told.extend(symbol.notes.iter().map(|note| (&*symbol.name, note.clone())));
            match Self::checked(Data::Bars(&symbol.bars), spec.clone(), settings) {
                Ok(Self { strategy, market, notes, .. }) => {
                    told.extend(notes.into_iter().map(|note| (&*symbol.name, note)));
                    members.push(Member { name: &symbol.name, aligned, strategy, market });
                }
                Err(Error::Rule(error)) if error.is_of_an_empty_range() => {
                    told.push((
                        &symbol.name,
                        "it has no bar between --start and --end, and is left out".into(),
                    ));
                    is_outside = Some(error);
                }
                Err(error) => return Err(notes::in_file(error, symbol)),
            }
        }
        if let Some(error) = is_outside.filter(|_| members.is_empty()) {
            return Err(error.into());
        }
        let mut whole = spec;
        (whole.start, whole.end) = (None, None);
        let mut study = Self::checked(Data::Universe(universe), whole, settings)?;
        let times = members.iter().flat_map(|own: &Member| {
            [own.market.range.start, own.market.range.end - 1]
                .map(|bar| own.aligned.times[bar] as usize)
        });
        study.market.range = times.clone().min().unwrap_or(0)..times.max().unwrap_or(0) + 1;
        if members.iter().any(|own| own.market.fill != study.market.fill) {
            study.settings = study.settings.without(Key::Fill);
        }
        (study.notes, study.traded) =
            (notes::by_symbol(told, universe.symbols().len()), Traded::Pool(Pool { how, members }));
        Ok(study)
    }

    /// That of one symbol, or of a calendar as if it were one.
    fn checked(data: Data<'a>, spec: Spec, settings: &Settings) -> Result<Self, Error> {
        let (bars, has_prices) = (data.bars(), matches!(data, Data::Bars(_)));
        let strategy = Strategy::compile(&spec, bars)?;
        let mut market = Market::new(bars, &spec, &strategy)?;
        let (review, mut never_left) =
            (Review { spec: &spec, strategy: &strategy, market: &market, has_prices }, None);
        let whole = market.clone();
        let mut warm_ups = WarmUps::probe(&strategy, whole.source(), |probe| {
            never_left = never_left.take().or_else(|| review.never_left(probe));
        })?;
        let filled = Settings::new().with(Key::Fill, market.fill.name());
        let mut settings =
            filled.overridden_by(settings).with_defaults(Command::Sweep).without(Key::Checkpoint);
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
        let mut notes = Review { spec: &spec, strategy: &strategy, market: &market, has_prices }
            .notes(warm_ups.extremes);
        notes.extend(never_left);
        let pooled = spec.pool.iter().flat_map(|_| [Metric::Symbols, Metric::Profitable]);
        let score = Some(strategy.objective().rank).filter(|&rank| rank == Metric::Score);
        let metrics = spec.metrics.iter().copied().chain(pooled).chain(score).collect();
        Ok(Self {
            strategy,
            market,
            spec,
            traded: Traded::One,
            section: 0,
            data,
            metrics,
            slice: None,
            settings,
            notes,
            cache: None,
        })
    }

    /// The study of a replay, which has no use for the settings that choose rows. A strategy file's `where`
    /// should not forbid a look at a point outside the grid, so it goes too, unless `keeps_where` or no
    /// other rule uses some parameter.
    pub fn for_replay(
        bars: &'a Bars,
        settings: &Settings,
        keeps_where: bool,
    ) -> Result<Self, Error> {
        Self::of_replay(bars, settings, keeps_where)
    }

    /// The same for any `data`.
    pub fn of_replay(
        data: impl Into<Data<'a>>,
        settings: &Settings,
        keeps_where: bool,
    ) -> Result<Self, Error> {
        let (data, own) = (data.into(), settings.clone().for_command(Command::Replay));
        let unfiltered = (!keeps_where && own.get(Key::Where).is_some())
            .then(|| Self::of(data, &own.clone().without(Key::Where)).ok());
        unfiltered.flatten().map_or_else(|| Self::of(data, &own), Ok)
    }

    /// Has it keep its work in this `section` of the `checkpoint`, so that several studies that run one after another can
    /// share that file.
    #[must_use]
    pub fn with_checkpoint_section(self, section: u32) -> Self {
        Self { section, ..self }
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

    /// The metrics that were asked for, in the order asked. Those of a pool follow, and then the score.
    pub fn metrics(&self) -> &[Metric] {
        &self.metrics
    }

    /// The metrics that a ranked row holds: those asked for, then the ranking metric if it was not.
    pub fn ranked_metrics(&self) -> Vec<Metric> {
        let rank = Some(self.rank()).filter(|rank| !self.metrics().contains(rank));
        self.metrics().iter().copied().chain(rank).collect()
    }

    /// The metric that orders ranked rows. It is [`Metric::Score`] where `rank` is an expression.
    pub fn rank(&self) -> Metric {
        self.strategy.objective().rank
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

    /// Its prices.
    pub fn data(&self) -> Data<'a> {
        self.data
    }

    /// Those of its universe, if it has one.
    pub fn symbols(&self) -> &'a [Symbol] {
        match self.data {
            Data::Bars(_) => &[],
            Data::Universe(universe) => universe.symbols(),
        }
    }

    /// All the bars, those outside the range included. A universe has its [calendar](Universe::calendar).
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

    /// Every metric of a long from the range's first close to its last, without costs. A portfolio holds its `benchmark`, or
    /// else all its symbols in equal weights. A pool's figures are pooled as its rows are.
    pub fn buy_and_hold(&self) -> Metrics {
        history::buy_and_hold(&self.traded, &self.market).0
    }

    /// The logarithm of its equity at each close from the bar `first` of the range on, where it starts.
    pub fn buy_and_hold_log_equity(&self, first: usize) -> Vec<f64> {
        let Range { start, end } = self.range();
        history::buy_and_hold(
            &self.traded,
            &self.market.on(first.clamp(start, end - 1)..end, false),
        )
        .1
        .curve
        .log_equity
    }

    pub(crate) fn inputs(&self) -> Inputs<'_> {
        Inputs {
            strategy: &self.strategy,
            market: &self.market,
            traded: &self.traded,
            cache: self.cache.as_ref(),
        }
    }

    pub(crate) fn check_point(&self, values: &[f64]) -> Result<(), Error> {
        let params = self.strategy.grid().axes().count();
        let whole = values.len() == params && values.iter().all(|value| value.is_finite());
        whole.then_some(()).ok_or_else(|| Error::Point { params, given: values.to_vec() })
    }
}
