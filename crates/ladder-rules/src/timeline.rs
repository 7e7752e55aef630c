//! What the rules read of some bars' times. Each is worked out once, when it is first asked for.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jiff::civil::DateTime;
use ladder_core::calendar::{Calendar, Cut, Period};
use ladder_core::{Times, clock};
use rustc_hash::FxHashMap;

use crate::graph::Clock;

#[derive(Debug, Default)]
pub(crate) struct Timeline {
    pub(crate) calendar: Calendar,
    dates: OnceLock<Vec<DateTime>>,
    periods: Mutex<FxHashMap<Period, Option<Arc<Periods>>>>,
}

/// The bars, cut into periods of one length.
#[derive(Debug)]
pub(crate) struct Periods {
    pub(crate) cut: Cut,
    /// For each bar, how many have ended by its close.
    pub(crate) ended: Arc<[u32]>,
}

impl Timeline {
    pub(crate) fn new(calendar: Calendar) -> Arc<Self> {
        Arc::new(Self { calendar, ..Self::default() })
    }

    /// None if one starts outside the years that a time can have.
    pub(crate) fn periods(&self, times: &Times, period: Period) -> Option<Arc<Periods>> {
        let cut = || {
            let (cut, mut ended) = (self.calendar.cut(times, period)?, Vec::new());
            for (before, &next) in (0..).zip(&cut.firsts[1..]) {
                ended.resize(next - 1, before);
                ended.push(before + 1);
            }
            *ended.last_mut()? -= u32::from(!self.calendar.last_bar_ends(times, period));
            Some(Arc::new(Periods { cut, ended: ended.into() }))
        };
        let mut known = self.periods.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(period).or_insert_with(cut).clone()
    }

    /// Fills `out` with a field of each of `bars`. A rule that needs times does not compile without them.
    pub(crate) fn read(
        &self,
        times: Option<&Times>,
        field: Clock,
        bars: Range<usize>,
        out: &mut [f64],
    ) {
        let times = || times.expect("the bars have times");
        let part: fn(DateTime) -> i16 = match field {
            Clock::Bar => return fill(out, bars, |bar| bar as f64),
            Clock::Starts(period) | Clock::Ends(period) => {
                let periods = self.periods(times(), period).expect("the market cut them");
                let ended = |bar: Option<usize>| bar.map_or(0, |bar| periods.ended[bar]);
                let late = usize::from(field == Clock::Starts(period));
                return fill(out, bars, |bar| {
                    (ended(bar.checked_sub(late)) - ended(bar.checked_sub(late + 1))).into()
                });
            }
            Clock::Hour => |time| time.hour().into(),
            Clock::Minute => |time| time.minute().into(),
            Clock::Weekday => |time| time.weekday().to_monday_one_offset().into(),
            Clock::Day => |time| time.day().into(),
            Clock::Month => |time| time.month().into(),
            Clock::Year => DateTime::year,
        };
        let dates = self.dates.get_or_init(|| {
            let date = |bar| clock::local(times(), bar, self.calendar.zone.as_ref());
            (0..times().epoch_ns().len()).map(date).collect()
        });
        fill(out, bars, |bar| part(dates[bar]).into())
    }
}

fn fill(out: &mut [f64], bars: Range<usize>, value: impl Fn(usize) -> f64) {
    out.iter_mut().zip(bars).for_each(|(out, bar)| *out = value(bar))
}
