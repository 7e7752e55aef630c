//! Periods such as hours, days and months, counted from 1970 on the run's clock. `--resample` and the
//! rules cut time in this one way.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};

use crate::bars::Times;
use crate::clock::{self, DAY_NS, SECOND_NS, instant};

const HOUR_NS: i64 = 3_600 * SECOND_NS;
/// The weeks that tell when a market is usually closed.
const USUAL_WEEKS: i64 = 4;
/// The days of the week, from Monday.
pub const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/// A length of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Period {
    /// So many nanoseconds.
    Fixed(i64),
    /// So many nanoseconds, which make whole weeks.
    Weeks(i64),
    /// So many months.
    Months(i32),
}

impl Period {
    /// How one is written.
    pub const FORM: &str = "a whole number and s, m, h, d, w, mo or y, such as 15m";

    /// The period that `text` spells.
    pub fn parse(text: &str) -> Option<Self> {
        let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        let count = count.parse::<i32>().ok().filter(|&count| count > 0)?;
        let of = |unit_ns: i64| unit_ns.checked_mul(count.into());
        Some(match unit.trim() {
            "s" => Period::Fixed(of(SECOND_NS)?),
            "m" | "min" => Period::Fixed(of(60 * SECOND_NS)?),
            "h" | "H" => Period::Fixed(of(HOUR_NS)?),
            "d" | "D" => Period::Fixed(of(DAY_NS)?),
            "w" | "W" => Period::Weeks(of(7 * DAY_NS)?),
            "mo" => Period::Months(count),
            "y" => Period::Months(count.checked_mul(12)?),
            _ => return None,
        })
    }

    /// No such period is longer than this, leaving aside a change of clocks.
    pub fn longest_ns(self) -> i64 {
        match self {
            Period::Fixed(ns) | Period::Weeks(ns) => ns,
            Period::Months(months) => i64::from(months).saturating_mul(31 * DAY_NS),
        }
    }
}

/// The run's clock, and where its days and weeks start.
#[derive(Clone, Debug, Default)]
pub struct Calendar {
    /// The zone of the clock. Without one, it is that of the times' source.
    pub zone: Option<TimeZone>,
    /// After midnight. Where days have a start of their own, shorter periods count from it.
    pub day_start_ns: Option<i64>,
    /// In days after Monday.
    pub week_start: i64,
}

/// Some bars, cut into the periods that have any.
#[derive(Debug)]
pub struct Cut {
    /// The first bar of each, and then the number of bars.
    pub firsts: Vec<usize>,
    /// When each starts.
    pub starts: Times,
}

impl Calendar {
    /// The `day_start_ns` of a time such as `09:15`.
    pub fn parse_day_start(text: &str) -> Option<i64> {
        let time = ["%H:%M", "%H:%M:%S"].into_iter().find_map(|f| Time::strptime(f, text).ok())?;
        time.duration_since(Time::MIN).as_nanos().try_into().ok()
    }

    /// The `week_start` of one of the [`WEEKDAYS`], in any case.
    pub fn parse_week_start(text: &str) -> Option<i64> {
        WEEKDAYS.iter().zip(0..).find_map(|(day, at)| text.eq_ignore_ascii_case(day).then_some(at))
    }

    /// How far ahead of UTC the clock is at `bar`, in nanoseconds.
    pub fn offset_ns(&self, times: &Times, bar: usize) -> i64 {
        i64::from(clock::offset(times, bar, self.zone.as_ref()).seconds()) * SECOND_NS
    }

    /// None if a period starts outside the years that a time can have.
    pub fn cut(&self, times: &Times, period: Period) -> Option<Cut> {
        // The hour that a clock repeats is two hours of short bars, but lies within one longer bar.
        let is_short = matches!(period, Period::Fixed(ns) if ns <= HOUR_NS) && !times.are_dates();
        let (mut firsts, mut starts, mut last_start) = (Vec::new(), Times::default(), i64::MIN);
        for (bar, &epoch_ns) in times.epoch_ns().iter().enumerate() {
            let mut offset_ns = self.offset_ns(times, bar);
            let start = self.start(times, period, epoch_ns.checked_add(offset_ns)?)?;
            if !is_short && start <= last_start {
                continue;
            }
            // The offset may have changed between the period's start and its first bar.
            if let Some(zone) = self.zone.as_ref().filter(|_| !is_short) {
                let began = zone.to_timestamp(civil(start)).ok()?;
                offset_ns = (i128::from(start) - began.as_nanosecond()).try_into().ok()?;
            }
            let label = start.checked_sub(offset_ns)?;
            if starts.epoch_ns().last().is_none_or(|&last| label > last) {
                starts.push(label, (offset_ns / SECOND_NS) as i32);
                firsts.push(bar);
                last_start = start;
            }
        }
        firsts.push(times.epoch_ns().len());
        Some(Cut {
            firsts,
            starts: if times.names_no_zone() { starts.without_zone() } else { starts },
        })
    }

    /// The instant at which each bar ends: after the usual interval, and no later than the next starts.
    /// A bare date lasts its whole day. A weekly date, or a monthly bar, may name any day of its period, and
    /// ends with that.
    pub fn ends(&self, times: &Times) -> Vec<i64> {
        let least_ns = if times.are_dates() { DAY_NS } else { 0 };
        let usual_ns = times.usual_interval_ns().unwrap_or(0).max(least_ns);
        let period = match usual_ns / DAY_NS {
            7 if times.are_dates() => Some(Period::Weeks(7 * DAY_NS)),
            28..=31 => Some(Period::Months(1)),
            89..=92 => Some(Period::Months(3)),
            365..=366 => Some(Period::Months(12)),
            _ => None,
        };
        let all = times.epoch_ns();
        let with_period = |bar: usize| {
            let (period, offset_ns) = (period?, self.offset_ns(times, bar));
            let own = self.start(times, period, all[bar].checked_add(offset_ns)?)?;
            self.start(times, period, own.checked_add(period.longest_ns())?)?.checked_sub(offset_ns)
        };
        let end = |bar: usize| with_period(bar).unwrap_or(all[bar].saturating_add(usual_ns));
        (0..all.len()).map(|bar| end(bar).min(*all.get(bar + 1).unwrap_or(&i64::MAX))).collect()
    }

    /// Whether the bar after the last would lie in a later period. It is taken to come when the last one ends, or after the
    /// pause that followed that time of the week in each of the last weeks, such as a night or a weekend.
    pub fn last_bar_ends(&self, times: &Times, period: Period) -> bool {
        let (all, last) = (times.epoch_ns(), times.epoch_ns().len() - 1);
        let local = |bar: usize| all[bar].saturating_add(self.offset_ns(times, bar));
        let pause_ns = |weeks: i64| {
            let then = local(last).saturating_sub(weeks * 7 * DAY_NS);
            let before = (0..last).rev().find(|&bar| local(bar) <= then)?;
            Some(local(before + 1) - then)
        };
        // One week alone might have had a holiday.
        let pause_ns = pause_ns(2).and((1..=USUAL_WEEKS).filter_map(pause_ns).min());
        let step_ns = (self.ends(times)[last] - all[last]).max(pause_ns.unwrap_or(0));
        let start = |after_ns: i64| self.start(times, period, local(last).checked_add(after_ns)?);
        start(step_ns) > start(0)
    }

    /// The start of the period that holds `local_ns`, on the same clock.
    fn start(&self, times: &Times, period: Period, local_ns: i64) -> Option<i64> {
        // A bare date has no hour that could fall before its day's start.
        let day_start_ns = self.day_start_ns.filter(|_| !times.are_dates());
        let shifted_ns = local_ns.checked_sub(day_start_ns.unwrap_or(0))?;
        let past_ns = match period {
            Period::Fixed(ns) if ns < DAY_NS && day_start_ns.is_some() => {
                shifted_ns.rem_euclid(DAY_NS) % ns
            }
            Period::Fixed(ns) => shifted_ns.rem_euclid(ns),
            // 1970 began on a Thursday.
            Period::Weeks(ns) => {
                shifted_ns.checked_add((3 - self.week_start) * DAY_NS)?.rem_euclid(ns)
            }
            Period::Months(months) => {
                let now = civil(shifted_ns);
                let since = 12 * (i32::from(now.year()) - 1970) + i32::from(now.month()) - 1;
                let since = since.div_euclid(months).checked_mul(months)?;
                let year = (1970 + since.div_euclid(12)).try_into().ok()?;
                let first = Date::new(year, since.rem_euclid(12) as i8 + 1, 1).ok()?;
                now.duration_since(first.into()).as_nanos().try_into().ok()?
            }
        };
        local_ns.checked_sub(past_ns)
    }
}

impl Cut {
    /// The column of this `name` with one value for each period. NaN stands for a missing value.
    pub fn merged(&self, name: &str, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let merged = self.firsts.windows(2).map(|span| {
            let mut values = (span[0]..span[1]).map(&value).filter(|value| value.is_finite());
            match name {
                "open" => values.next(),
                "high" => values.reduce(f64::max),
                "low" => values.reduce(f64::min),
                "volume" => values.reduce(|sum, volume| sum + volume),
                _ => values.next_back(),
            }
        });
        merged.map(|value| value.unwrap_or(f64::NAN)).collect()
    }
}

/// The date and time of nanoseconds since 1970 on some clock.
pub fn civil(local_ns: i64) -> DateTime {
    Offset::UTC.to_datetime(instant(local_ns))
}
