//! When bars start, and how many of them make a year.

use std::collections::BTreeMap;

/// The nanoseconds in a second.
pub const SECOND_NS: i64 = 1_000_000_000;
const MINUTE_NS: i64 = 60 * SECOND_NS;
const DAY_MINUTES: i64 = 1_440;
/// The nanoseconds in a day of 24 hours.
pub const DAY_NS: i64 = DAY_MINUTES * MINUTE_NS;
/// The days in a year.
pub const YEAR_DAYS: f64 = 365.25;
/// The days in a year of a market that shuts at weekends and on holidays.
const YEAR_SESSIONS: f64 = 252.0;
/// A span ends with a session, and so lacks a night or a weekend. Under this, that part is large.
const SHORT_SPAN_NS: u64 = 28 * DAY_NS as u64;

/// When each bar starts, and the clock that its source wrote it in. Two are equal if their instants
/// and offsets are.
#[derive(Clone, Debug, Default)]
pub struct Times {
    epoch_ns: Vec<i64>,
    /// Each bar at which the offset from UTC changes, and the offset in seconds from there on.
    offsets: Vec<(usize, i32)>,
    names_no_zone: bool,
    are_dates: bool,
}

impl PartialEq for Times {
    fn eq(&self, other: &Self) -> bool {
        self.epoch_ns == other.epoch_ns && self.offsets == other.offsets
    }
}

impl Times {
    /// Times in UTC, as nanoseconds since 1970.
    pub fn utc(epoch_ns: Vec<i64>) -> Self {
        Self { epoch_ns, ..Self::default() }
    }

    /// Times in UTC, each with how far ahead of UTC its source wrote it.
    pub fn with_offsets(
        epoch_ns: Vec<i64>,
        offsets_seconds: impl IntoIterator<Item = i32>,
    ) -> Self {
        let mut last = 0;
        let changes = offsets_seconds
            .into_iter()
            .enumerate()
            .filter(|&(_, offset)| std::mem::replace(&mut last, offset) != offset);
        Self { epoch_ns, offsets: changes.collect(), ..Self::default() }
    }

    /// The same times, from a source that named no zone for them.
    #[must_use]
    pub fn without_zone(self) -> Self {
        let are_dates = (0..self.epoch_ns.len()).all(|bar| self.local_ns(bar) % DAY_NS == 0);
        Self { names_no_zone: true, are_dates, ..self }
    }

    /// Whether the source named no zone, so that the offsets were assumed.
    pub fn names_no_zone(&self) -> bool {
        self.names_no_zone
    }

    /// Whether they are bare dates: all midnights, with no zone. Each is that date on every clock.
    pub fn are_dates(&self) -> bool {
        self.are_dates
    }

    /// Adds a bar whose source wrote its time `offset_seconds` ahead of UTC.
    pub fn push(&mut self, epoch_ns: i64, offset_seconds: i32) {
        if self.offsets.last().map_or(0, |&(_, offset)| offset) != offset_seconds {
            self.offsets.push((self.epoch_ns.len(), offset_seconds));
        }
        self.epoch_ns.push(epoch_ns);
        self.are_dates &= self.local_ns(self.epoch_ns.len() - 1) % DAY_NS == 0;
    }

    /// Each bar's start, in nanoseconds since 1970 UTC.
    pub fn epoch_ns(&self) -> &[i64] {
        &self.epoch_ns
    }

    /// How far ahead of UTC the source's clock was at `bar`.
    pub fn offset_seconds(&self, bar: usize) -> i32 {
        let changes = self.offsets.partition_point(|&(from, _)| from <= bar);
        self.offsets[..changes].last().map_or(0, |&(_, offset)| offset)
    }

    /// The median step from one bar to the next, or the lower of two. One bar has none.
    pub fn usual_interval_ns(&self) -> Option<i64> {
        let steps = self.epoch_ns.windows(2).map(|pair| pair[1].saturating_sub(pair[0]));
        let mut steps: Vec<i64> = steps.filter(|&step| step > 0).collect();
        let middle = steps.len().checked_sub(1)? / 2;
        Some(*steps.select_nth_unstable(middle).1)
    }

    pub(crate) fn local_ns(&self, bar: usize) -> i64 {
        self.epoch_ns[bar].saturating_add(i64::from(self.offset_seconds(bar)) * SECOND_NS)
    }

    /// Of at least two times that rise.
    pub(super) fn per_year(&self) -> f64 {
        let steps = self.epoch_ns.len() - 1;
        let span_ns = self.epoch_ns[steps].abs_diff(self.epoch_ns[0]);
        let of_session = if span_ns < SHORT_SPAN_NS { self.session_rate() } else { None };
        of_session.unwrap_or(steps as f64 / (span_ns as f64 / (YEAR_DAYS * DAY_NS as f64)))
    }

    /// A usual day's bars times the days traded in a year, if the bars pause for nights or weekends.
    fn session_rate(&self) -> Option<f64> {
        let bars = 0..self.epoch_ns.len();
        let minutes = bars.map(|bar| self.local_ns(bar).div_euclid(MINUTE_NS));
        let mut has_bar = [false; DAY_MINUTES as usize];
        minutes.clone().for_each(|at| has_bar[at.rem_euclid(DAY_MINUTES) as usize] = true);
        // The night is the longest part of the clock in which no bar starts. It may be at any hour.
        let busy: Vec<i64> = (0..DAY_MINUTES).filter(|&at| has_bar[at as usize]).collect();
        let next = busy.iter().skip(1).copied().chain([busy.first()? + DAY_MINUTES]);
        let (night, opening) = busy.iter().zip(next).map(|(at, next)| (next - at, next)).max()?;
        let step_ns = self.epoch_ns.windows(2).map(|pair| pair[1] - pair[0]).min()?;
        let has_nights = night > 60 && night * MINUTE_NS > step_ns + step_ns / 2;

        let (mut days, mut weekdays) = (BTreeMap::<i64, usize>::new(), 0u8);
        for at in minutes.clone() {
            let day = (at - opening + night / 2).div_euclid(DAY_MINUTES);
            *days.entry(day).or_default() += 1;
            weekdays |= 1 << day.rem_euclid(7);
        }
        // 1970 began on a Thursday.
        let is_saturday = |at: i64| at.div_euclid(DAY_MINUTES).rem_euclid(7) == 2;
        let is_week = step_ns <= DAY_NS / 2 && days.len() >= 5 && !minutes.clone().any(is_saturday);
        let year_days = match weekdays.count_ones() {
            traded @ 6.. if has_nights => YEAR_DAYS * f64::from(traded) / 7.0,
            _ => YEAR_SESSIONS,
        };
        let mut counts: Vec<usize> = days.into_values().collect();
        counts.sort_unstable();
        (has_nights || is_week).then(|| counts[counts.len() / 2] as f64 * year_days)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of a bar at each of `minutes` on each of `days`, which count from a Monday.
    fn bars_per_year(days: &[i64], minutes: impl Iterator<Item = i64> + Clone) -> f64 {
        let of_day = |day: &i64| minutes.clone().zip(std::iter::repeat(4 + day));
        let times = days.iter().flat_map(of_day).map(|(at, day)| day * DAY_NS + at * MINUTE_NS);
        Times::utc(times.collect()).per_year().round()
    }

    #[test]
    fn a_short_file_of_sessions_has_the_sessions_rate() {
        for days in [&[0][..], &[0, 1, 2, 3, 4], &[3, 4, 7], &[0, 1, 2, 3, 4, 7, 8, 9, 10, 11]] {
            assert_eq!(bars_per_year(days, 570..960), 98_280.0, "{days:?}");
            assert_eq!(bars_per_year(days, (1_380..1_770).step_by(60)), 1_764.0, "past midnight");
        }
        assert_eq!(bars_per_year(&[0, 1, 2, 3, 4], (-120..1_320).step_by(60)), 6_048.0);
        assert_eq!(bars_per_year(&[0, 1, 2, 3, 4, 5, 6], (600..840).step_by(60)), 1_461.0);
    }

    #[test]
    fn other_files_have_their_steps_over_their_span() {
        assert_eq!(bars_per_year(&[0, 1, 2, 3, 4, 5, 6], (0..1_440).step_by(60)), 8_766.0);
        assert_eq!(bars_per_year(&[0, 1], (0..1_440).step_by(240)), 2_192.0);
        assert_eq!(bars_per_year(&[0, 1, 2], 0..1), 365.0);
        assert_eq!(bars_per_year(&[0, 1_461], 570..960), 195.0);
    }

    #[test]
    fn offsets_follow_daylight_saving() {
        let mut times = Times::default();
        for (epoch_ns, offset) in [(1, 0), (2, -18_000), (3, -18_000), (4, -14_400)] {
            times.push(epoch_ns, offset);
        }
        assert_eq!(
            [0, 1, 2, 3].map(|bar| times.offset_seconds(bar)),
            [0, -18_000, -18_000, -14_400]
        );
    }
}
