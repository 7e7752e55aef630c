//! A universe as a portfolio's run sees it: a market for each symbol, on one calendar.

use std::borrow::Cow;
use std::ops::Range;

use jiff::SignedDuration;
use ladder_core::{Aligned, Bars, Fill, Symbol, Times, Universe};

use crate::error::RuleError;
use crate::graph::{Node, View};
use crate::market::Market;
use crate::spec::Spec;
use crate::strategy::Strategy;

/// Everything about a portfolio's run that no parameter changes.
#[derive(Debug)]
pub struct Portfolio<'a> {
    /// The calendar, as a symbol that has every bar. `rebalance` is read of it.
    pub calendar: Listing<'a>,
    /// In the order of their names.
    pub listings: Vec<Listing<'a>>,
    /// The one to buy and hold, if it is not all of them.
    pub benchmark: Option<usize>,
}

/// One symbol. Its own bars are called bars, and the calendar's are called times.
#[derive(Debug)]
pub struct Listing<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its bars. The range is all of those before the end of the calendar's, and may be empty.
    pub market: Market<'a>,
    /// The time of each bar.
    times: Cow<'a, [u32]>,
    /// From its first bar's time to its last's.
    pub listed: Range<usize>,
    /// For each of those times, its latest bar. It is empty if there is a bar at each.
    latest: Vec<u32>,
    /// For each of those times, its latest close, and its price at the moment of a fill.
    closes: Cow<'a, [f64]>,
    fills: Cow<'a, [f64]>,
}

impl<'a> Portfolio<'a> {
    /// `calendar` is the market of the universe's calendar.
    pub fn new(
        universe: &'a Universe,
        calendar: &Market<'a>,
        spec: &Spec,
        strategy: &Strategy,
    ) -> Result<Self, RuleError> {
        check_intervals(universe.symbols())?;
        let (template, count) = (strategy.template(), calendar.bars.count());
        let mut roots = template.needed_by(strategy.roots().map(|(_, id)| id));
        roots.retain(|&id| {
            matches!(template.nodes()[id], Node::Column(_) | Node::View(View::Coarser(_), _))
        });
        let listing = |(symbol, own): (&'a Symbol, &'a Aligned)| {
            let market = calendar.of_symbol(
                &own.bars,
                own.within(&calendar.range).end,
                spec,
                (template, &roots),
            );
            let mut market = market.map_err(|error| error.in_symbol(&symbol.name))?;
            market.delisted_at =
                Some(own.times.len() - 1).filter(|&last| own.times[last] as usize + 1 < count);
            Ok(Listing::new(&symbol.name, market, own.times.as_slice().into()))
        };
        let listings: Vec<_> = universe
            .symbols()
            .iter()
            .zip(Aligned::all(universe))
            .map(listing)
            .collect::<Result<_, RuleError>>()?;
        let benchmark = spec.benchmark.as_ref().map(|place| {
            let name = place.text().trim();
            let found = spec
                .others
                .iter()
                .filter(|other| other.is_named(name))
                .find_map(|other| other.place);
            let error = place.error(format!("no symbol of the portfolio is named `{name}`"));
            found.ok_or_else(|| error.suggest(name, listings.iter().map(|own| own.name)))
        });
        Ok(Self {
            benchmark: benchmark.transpose()?,
            calendar: Listing::new(
                "the calendar",
                calendar.on(0..calendar.range.end, false),
                (0..count as u32).collect(),
            ),
            listings,
        })
    }
}

impl<'a> Listing<'a> {
    fn new(name: &'a str, market: Market<'a>, times: Cow<'a, [u32]>) -> Self {
        let (listed, close) =
            (times[0] as usize..times[times.len() - 1] as usize + 1, market.bars.close());
        let (mut latest, mut closes, mut fills) =
            (Vec::new(), close.into(), market.fill_prices().into());
        if listed.len() > times.len() {
            for (bar, &time) in (0_u32..).zip(&*times) {
                latest.resize(time as usize - listed.start, bar.saturating_sub(1));
                latest.push(bar);
            }
            let fill = |(time, &bar): (usize, &u32)| {
                let is_at_open =
                    market.fill == Fill::NextOpen && times[bar as usize] as usize == time;
                if is_at_open { market.fill_prices()[bar as usize] } else { close[bar as usize] }
            };
            closes = latest.iter().map(|&bar| close[bar as usize]).collect();
            fills = listed.clone().zip(&latest).map(fill).collect();
        }
        Self { name, market, times, listed, latest, closes, fills }
    }

    /// Whether it has no bar at some time at which it is listed.
    pub fn has_holes(&self) -> bool {
        !self.latest.is_empty()
    }

    /// The time of `bar`.
    #[inline]
    pub fn time(&self, bar: usize) -> usize {
        if self.latest.is_empty() { self.listed.start + bar } else { self.times[bar] as usize }
    }

    /// How many of its bars come before `time`.
    #[inline]
    pub fn bars_before(&self, time: usize) -> usize {
        match time.min(self.listed.end).saturating_sub(self.listed.start) {
            since if since == 0 || self.latest.is_empty() => since,
            since => self.latest[since - 1] as usize + 1,
        }
    }

    /// Its bar at `time`, if it has one.
    #[inline]
    pub fn bar_at(&self, time: usize) -> Option<usize> {
        self.bars_before(time + 1).checked_sub(1).filter(|&bar| self.time(bar) == time)
    }

    /// The time of its first bar from `time` on, if it has one.
    #[inline]
    pub fn next_time(&self, time: usize) -> Option<usize> {
        (time < self.listed.end).then(|| self.time(self.bars_before(time)))
    }

    /// The time at which it is delisted, if it is.
    #[inline]
    pub fn delisting(&self) -> Option<usize> {
        self.market.delisted_at.map(|_| self.listed.end - 1)
    }

    /// Its latest close at each of `times`, at which it is listed.
    #[inline]
    pub fn closes(&self, times: Range<usize>) -> &[f64] {
        &self.closes[times.start - self.listed.start..times.end - self.listed.start]
    }

    /// Its price at the moment of the fills of each of `times`, or its latest close where it has no bar.
    #[inline]
    pub fn fill_prices(&self, times: Range<usize>) -> &[f64] {
        &self.fills[times.start - self.listed.start..times.end - self.listed.start]
    }
}

/// Holes lengthen steps, so the interval is taken as the step that a quarter of them do not pass.
fn interval_ns(bars: &Bars) -> Option<i64> {
    let mut steps: Vec<i64> =
        bars.times()?.epoch_ns().windows(2).map(|pair| pair[1].saturating_sub(pair[0])).collect();
    let quarter = steps.len() / 4;
    (steps.len() > 1).then(|| *steps.select_nth_unstable(quarter).1)
}

/// A coarser bar's close would be known from its start, beside finer ones.
fn check_intervals(symbols: &[Symbol]) -> Result<(), RuleError> {
    if let Some(other) = symbols
        .iter()
        .find(|own| own.bars.times().is_none() && own.bars.count() != symbols[0].bars.count())
    {
        return Err(RuleError::new(format!(
            "{} and {} differ in length, and have no times to line them up by",
            symbols[0].source, other.source
        )));
    }
    let alike = |a: &Symbol, b: &Symbol| {
        a.bars.times().map(Times::epoch_ns) == b.bars.times().map(Times::epoch_ns)
    };
    let intervals: Vec<_> = symbols
        .chunk_by(alike)
        .filter_map(|own| Some((interval_ns(&own[0].bars)?, &own[0])))
        .collect();
    let Some(&(finest_ns, finest)) = intervals.iter().min_by_key(|own| own.0) else {
        return Ok(());
    };
    // A few bars may all lie around a long weekend.
    let is_coarser = |&&(own_ns, own): &&(i64, &Symbol)| {
        own_ns as f64 > finest_ns as f64 * if own.bars.count() < 10 { 4.5 } else { 1.5 }
    };
    intervals.iter().find(is_coarser).map_or(Ok(()), |&(own_ns, own)| {
        let [fine, coarse] = [finest_ns, own_ns].map(SignedDuration::from_nanos);
        Err(RuleError::new(format!(
            "the intervals differ: {} has bars of {fine:#}, and {} of {coarse:#}",
            finest.source, own.source
        ))
        .with_help(
            "a portfolio needs one interval: leave a file out, or make them alike with --resample",
        ))
    })
}
