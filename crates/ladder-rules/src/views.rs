//! The coarser bars of `on` and the other symbols of `of`, lined up with the bars that read them.

use std::ops::Range;
use std::sync::Arc;

use jiff::SignedDuration;
use ladder_core::calendar::{Calendar, Cut};
use ladder_core::{Bars, Column, Times};

use crate::error::{Place, RuleError};
use crate::graph::{Clock, Graph, Id, Node, View};
use crate::others::Other;
use crate::timeline::{Periods, Timeline};

/// The bars of one view.
#[derive(Clone, Debug)]
pub(crate) struct Viewed {
    view: View,
    bars: Arc<Bars>,
    timeline: Arc<Timeline>,
    /// For each of the bars that read these, how many of these have ended by its close.
    ended: Arc<[u32]>,
    /// Those that it reads in turn.
    views: Arc<[Viewed]>,
    /// What coarser bars were made from.
    periods: Option<Arc<Periods>>,
}

/// All that series are worked out from: some bars, their clock, and the views that the rules read of them.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// The bars.
    pub bars: &'a Bars,
    /// No bar from this one on is read. It is 0 for a view none of whose bars has ended in time.
    pub end: usize,
    pub(crate) timeline: &'a Timeline,
    pub(crate) views: &'a [Viewed],
}

/// A strategy's template, and its other symbols.
type Rules<'a> = (&'a Graph, &'a [Other]);

impl<'a> Source<'a> {
    /// Fills `out` with a field of the time of each of `bars`, on the run's clock. Some rule reads it.
    pub fn clock(self, field: Clock, bars: Range<usize>, out: &mut [f64]) {
        self.timeline.read(self.bars.times(), field, bars, out)
    }

    /// Each view that the rules read.
    pub fn views(self) -> impl Iterator<Item = View> {
        self.views.iter().map(|viewed| viewed.view)
    }

    /// One of those, and how many of its bars have ended by each close of these.
    pub fn view(self, view: View) -> (Self, &'a [u32]) {
        let viewed =
            self.views.iter().find(|viewed| viewed.view == view).expect("the rules read this view");
        (viewed.source(self.end), &viewed.ended)
    }

    /// Checks that the bars have all that `roots` read, and makes their views.
    pub(crate) fn make_views(
        self,
        rules @ (template, _): Rules,
        roots: impl IntoIterator<Item = Id>,
    ) -> Result<Arc<[Viewed]>, RuleError> {
        let ids = template.needed_by(roots);
        for &id in &ids {
            match template.nodes()[id] {
                Node::Column(at) => {
                    self.check_holes(&self.bars.columns()[at], template.place(id))?
                }
                Node::Clock(Clock::Starts(period) | Clock::Ends(period)) => {
                    self.timeline
                        .periods(self.times(), period)
                        .ok_or_else(|| too_long(template.place(id)))?;
                }
                _ => {}
            }
        }
        template
            .views(&ids)
            .into_iter()
            .map(|(view, pairs)| self.make_view(rules, view, &pairs))
            .collect()
    }

    fn times(&self) -> &Times {
        self.bars.times().expect("a rule that needs times does not compile without them")
    }

    fn check_holes(self, column: &Column, place: &Place) -> Result<(), RuleError> {
        column.first_hole().filter(|&bar| bar < self.end).map_or(Ok(()), |bar| {
            Err(place
                .error(format!("the column `{}` has no value at bar {bar}", column.name()))
                .with_help("--holes hold or --holes zero fills such gaps"))
        })
    }

    fn make_view(
        self,
        rules @ (template, others): Rules,
        view: View,
        pairs: &[[Id; 2]],
    ) -> Result<Viewed, RuleError> {
        let (place, times, calendar) =
            (template.place(pairs[0][0]), self.times(), &self.timeline.calendar);
        let (bars, ended, periods) = match view {
            View::Coarser(period) => {
                if let Some(usual) =
                    times.usual_interval_ns().filter(|&usual| usual > period.longest_ns())
                {
                    let usual = SignedDuration::from_nanos(usual);
                    return Err(place
                        .error(format!(
                            "this period is finer than the bars, which are {usual:#} apart"
                        ))
                        .with_help(
                            "`on` makes coarser bars: write a longer period, or use a finer file",
                        ));
                }
                let periods =
                    self.timeline.periods(times, period).ok_or_else(|| too_long(place))?;
                (resampled(self.bars, &periods.cut), periods.ended.clone(), Some(periods))
            }
            View::Other(at) => {
                let bars = others[at].bars.clone().expect("`of` does not compile without them");
                let ended = ended_by(calendar, times, Source { bars: &bars, ..self }.times());
                (bars, ended, None)
            }
        };
        let mut viewed = Viewed {
            view,
            bars,
            timeline: Timeline::new(calendar.clone()),
            ended,
            views: Arc::default(),
            periods,
        };
        viewed.views = viewed.source(self.end).make_views(rules, pairs.iter().map(|&[_, x]| x))?;
        Ok(viewed)
    }
}

impl Viewed {
    /// As far as these bars have ended before the bar `end` of those that read them.
    fn source(&self, end: usize) -> Source<'_> {
        let end = end.checked_sub(1).map_or(0, |last| self.ended[last] as usize);
        Source { bars: &self.bars, end, timeline: &self.timeline, views: &self.views }
    }

    /// The same views of other `bars`, which have the same times and columns.
    pub(crate) fn of_other_prices(views: &[Self], bars: &Bars) -> Arc<[Self]> {
        let again = |own: &Self| {
            let Some(periods) = &own.periods else { return own.clone() };
            let bars = resampled(bars, &periods.cut);
            Self { views: Self::of_other_prices(&own.views, &bars), bars, ..own.clone() }
        };
        views.iter().map(again).collect()
    }
}

fn too_long(place: &Place) -> RuleError {
    place.error("this period would start before the year 1678")
}

fn resampled(bars: &Bars, cut: &Cut) -> Arc<Bars> {
    let merged = |own: &Column| {
        Column::new(own.name(), cut.merged(own.name(), |bar| own.get(bar).unwrap_or(f64::NAN)))
    };
    let columns = bars.columns().iter().map(merged).collect();
    Bars::new(Some(cut.starts.clone()), columns).expect("sound bars merge into sound bars").into()
}

/// For each of `ours`, how many of `theirs` have ended by its own end.
fn ended_by(calendar: &Calendar, ours: &Times, theirs: &Times) -> Arc<[u32]> {
    // A bare date is no instant, so it meets the others on their clock.
    let is_local = ours.are_dates() || theirs.are_dates();
    let [ours, theirs] = [ours, theirs].map(|times| {
        let offset = |bar| if is_local { calendar.offset_ns(times, bar) } else { 0 };
        calendar
            .ends(times)
            .into_iter()
            .enumerate()
            .map(|(bar, end)| end.saturating_add(offset(bar)))
            .collect::<Vec<_>>()
    });
    let mut count = 0;
    let ended = |end: &i64| {
        count += theirs[count..].iter().take_while(|&theirs| theirs <= end).count();
        count as u32
    };
    ours.iter().map(ended).collect()
}
