//! The bars as a run sees them: the range traded, the fill, the clock and the length of a year.

use std::ops::Range;
use std::sync::Arc;

use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use ladder_core::calendar::{Calendar, Period};
use ladder_core::clock::{self, instant};
use ladder_core::{Bars, Column, Fill, Times};

use crate::error::{EMPTY_RANGE, Place, RuleError};
use crate::graph::{Clock, Graph, Id};
use crate::spec::Spec;
use crate::strategy::Strategy;
use crate::timeline::Timeline;
use crate::values::Placed;
use crate::views::{Source, Viewed};

/// Where a bar stands against `flat-at`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Session {
    /// Entries may fill.
    Open,
    /// The day's last bar before that time. Positions end at its close, and no entry fills there.
    Closing,
    /// Later in that day. No entry fills.
    Closed,
}

/// Everything about a run that no parameter changes.
#[derive(Clone, Debug)]
pub struct Market<'a> {
    /// All the bars. Those before `range` warm the indicators up, and no price after it is read.
    pub bars: &'a Bars,
    /// The bars that are traded and scored. It is never empty.
    pub range: Range<usize>,
    /// When a decision fills.
    pub fill: Fill,
    /// Whether the last position is closed at the range's last close.
    pub close_at_end: bool,
    /// The `Y` of the annual figures.
    pub bars_per_year: f64,
    /// In a portfolio, the last bar of a symbol that ends before the calendar does.
    pub delisted_at: Option<usize>,
    sessions: Option<Arc<[Session]>>,
    timeline: Arc<Timeline>,
    views: Arc<[Viewed]>,
}

impl<'a> Market<'a> {
    /// Checks the settings that depend on the bars' times and columns.
    pub fn new(bars: &'a Bars, spec: &Spec, strategy: &Strategy) -> Result<Self, RuleError> {
        let mut market = Self {
            bars,
            range: 0..bars.count(),
            fill: fill(bars, spec.fill.as_ref())?,
            close_at_end: spec.close_at_end == Some(true),
            bars_per_year: spec.bars_per_year.unwrap_or_else(|| bars.bars_per_year()),
            delisted_at: None,
            sessions: None,
            timeline: Timeline::new(Calendar {
                zone: spec.tz.clone().map(|(zone, _)| zone),
                day_start_ns: spec.day_starts.as_ref().map(|start| start.0),
                week_start: spec.week_starts.as_ref().map_or(0, |start| start.0),
            }),
            views: Arc::default(),
        };
        let (start, end) = (spec.start.as_ref().filter(|_| !spec.starts_warm()), spec.end.as_ref());
        let first = start.map_or(Ok(0), |place| Ok(market.bars_at(place)?.start))?;
        let past_last = end.map_or(Ok(bars.count()), |place| Ok(market.bars_at(place)?.end))?;
        market.range = first..past_last;
        if let Some(place) = start.or(end).filter(|_| market.range.is_empty()) {
            let label = |bar: usize| {
                bars.times().map_or(bar.to_string(), |times| market.local(times, bar).to_string())
            };
            let help = format!("the bars run from {} to {}", label(0), label(bars.count() - 1));
            return Err(place.error(EMPTY_RANGE).with_help(help));
        }
        market.sessions =
            spec.flat_at.as_ref().map(|flat_at| market.sessions_before(flat_at)).transpose()?;
        spec.entry_limit
            .iter()
            .chain(&spec.entry_stop)
            .try_for_each(|place| market.check_entry_order(place))?;
        let roots = strategy.roots().map(|(_, id)| id);
        market.views = market.source().make_views((strategy.template(), &spec.others), roots)?;
        Ok(market)
    }

    /// That of one symbol's `bars` before `end`, where this is the calendar's. Its rules read `roots` of them.
    pub(crate) fn of_symbol(
        &self,
        bars: &'a Bars,
        end: usize,
        spec: &Spec,
        (template, roots): (&Graph, &[Id]),
    ) -> Result<Self, RuleError> {
        let timeline = Timeline::new(self.timeline.calendar.clone());
        let mut market = Self {
            bars,
            range: 0..end,
            sessions: None,
            timeline,
            views: Arc::default(),
            ..self.clone()
        };
        let never = |_| vec![Session::Closed; bars.count()].into();
        market.sessions = spec
            .flat_at
            .as_ref()
            .map(|flat_at| market.sessions_before(flat_at).unwrap_or_else(never));
        market.views =
            market.source().make_views((template, &spec.others), roots.iter().copied())?;
        Ok(market)
    }

    /// The same market, ready for all that a replay of `strategy` shows.
    pub fn for_shown(&self, spec: &Spec, strategy: &Strategy) -> Result<Self, RuleError> {
        let roots = strategy
            .roots()
            .map(|(_, id)| id)
            .chain(strategy.shown.iter().map(|(_, value)| value.id));
        Ok(Self {
            views: self.source().make_views((strategy.template(), &spec.others), roots)?,
            ..self.clone()
        })
    }

    /// For each bar, whether it is the last of its month.
    pub fn month_ends(&self) -> Vec<bool> {
        let (mut ends, month) = (vec![0.0; self.range.end], Period::Months(1));
        if self.bars.times().is_some_and(|times| self.timeline.periods(times, month).is_some()) {
            self.source().clock(Clock::Ends(month), 0..self.range.end, &mut ends);
        }
        ends.into_iter().map(|end| end == 1.0).collect()
    }

    fn check_entry_order(&self, place: &Place) -> Result<(), RuleError> {
        let (fault, help) = match (self.open_high_low(), self.fill) {
            (Some(_), Fill::NextOpen) => return Ok(()),
            (Some(_), _) => (
                "an entry order works from the next open, and --fill is not next-open",
                "write `--fill next-open`",
            ),
            (None, _) => (
                "an entry order needs the open, high and low, and the bars do not have all three",
                "use a file with all four prices, or test the close in the entry's rule, as in `close > highest(close, 20)[1]`",
            ),
        };
        Err(place.error(fault).with_help(help))
    }

    /// What its series are worked out from.
    pub fn source(&self) -> Source<'_> {
        Source {
            bars: self.bars,
            end: self.range.end,
            timeline: &self.timeline,
            views: &self.views,
        }
    }

    /// The same market on another `range`, which is not empty.
    #[must_use]
    pub fn on(&self, range: Range<usize>, close_at_end: bool) -> Self {
        Self { range, close_at_end, ..self.clone() }
    }

    /// The same market on other `bars`, which have the same times and columns.
    pub fn with_bars(&self, bars: &'a Bars) -> Self {
        Self { bars, views: Viewed::of_other_prices(&self.views, bars), ..self.clone() }
    }

    /// The open, high and low that stops see. Without all three they see closes only.
    pub fn stop_prices(&self) -> [&'a [f64]; 3] {
        self.open_high_low().unwrap_or([self.bars.close(); 3])
    }

    /// The open, high and low, if the bars have all three.
    pub fn open_high_low(&self) -> Option<[&'a [f64]; 3]> {
        let column = |name| self.bars.column(name).map(Column::values);
        Some([column("open")?, column("high")?, column("low")?])
    }

    /// The price at which an order fills on each bar, before slippage.
    pub fn fill_prices(&self) -> &'a [f64] {
        let open = self.bars.column("open").filter(|_| self.fill == Fill::NextOpen);
        open.map_or(self.bars.close(), Column::values)
    }

    /// Where each bar stands against `flat-at`, if that is set.
    pub fn sessions(&self) -> Option<&[Session]> {
        self.sessions.as_deref()
    }

    /// How far ahead of UTC the run's clock is at `bar`.
    pub fn offset(&self, times: &Times, bar: usize) -> Offset {
        clock::offset(times, bar, self.timeline.calendar.zone.as_ref())
    }

    fn local(&self, times: &Times, bar: usize) -> DateTime {
        clock::local(times, bar, self.timeline.calendar.zone.as_ref())
    }

    /// What `--start` and `--end` take for `bar`: its number, its date, or its time.
    pub fn label(&self, bar: usize) -> String {
        match self.bars.times() {
            None => bar.to_string(),
            Some(times) if times.are_dates() => self.local(times, bar).date().to_string(),
            Some(times) => instant(times.epoch_ns()[bar]).to_string(),
        }
    }

    /// From the first bar at or after a `start` or `end`, to one past the last bar at or before it.
    fn bars_at(&self, place: &Place) -> Result<Range<usize>, RuleError> {
        let (text, count) = (place.text().trim(), self.bars.count());
        let Some(times) = self.bars.times() else {
            let bar: usize = text.parse().map_err(|_| {
                place.error("the bars have no times, so this must be a bar number, from 0")
            })?;
            return Ok(bar.min(count)..bar.saturating_add(1).min(count));
        };
        let pieces =
            Pieces::parse(text).ok().filter(|pieces| pieces.time_zone_annotation().is_none());
        let pieces = pieces.ok_or_else(|| {
            place
                .error("this is not a date or a time")
                .with_help("write 2024-01-31 or 2024-01-31T09:30")
        })?;
        let [earliest, latest] = [Time::MIN, Time::MAX]
            .map(|bound| pieces.date().to_datetime(pieces.time().unwrap_or(bound)));
        let time = |bar| {
            pieces.to_numeric_offset().map_or_else(
                || self.local(times, bar),
                |offset| offset.to_datetime(instant(times.epoch_ns()[bar])),
            )
        };
        // Searched from each end, since a local clock can step back.
        let first = (0..count).position(|bar| time(bar) >= earliest).unwrap_or(count);
        Ok(first..(0..count).rposition(|bar| time(bar) <= latest).map_or(0, |last| last + 1))
    }

    fn sessions_before(
        &self,
        (flat_at, place): &Placed<Time>,
    ) -> Result<Arc<[Session]>, RuleError> {
        let times = self
            .bars
            .times()
            .ok_or_else(|| place.error("--flat-at needs times, and the bars have none"))?;
        let mut sessions = vec![Session::Closed; self.bars.count()];
        let mut closing_day = None;
        for (bar, session) in sessions.iter_mut().enumerate().rev() {
            let local = self.local(times, bar);
            if closing_day == Some(local.date()) {
                *session = Session::Open;
            } else if local.time() < *flat_at {
                (*session, closing_day) = (Session::Closing, Some(local.date()));
            }
        }
        if closing_day.is_none() {
            let error =
                place.error("no bar starts before this time on any day, so no entry could fill");
            return Err(error.with_help("is the clock the one that you mean? --tz sets it"));
        }
        Ok(sessions.into())
    }
}

fn fill(bars: &Bars, given: Option<&Placed<Fill>>) -> Result<Fill, RuleError> {
    match (given, bars.column("open")) {
        (Some((Fill::NextOpen, place)), None) => Err(place
            .error("the bars have no `open` column to fill at")
            .with_help("use `next-close`")),
        (Some((fill, _)), _) => Ok(*fill),
        (None, Some(_)) => Ok(Fill::NextOpen),
        (None, None) => Ok(Fill::NextClose),
    }
}
