//! Price bars in time order, one column a field.

use std::collections::BTreeMap;

/// The columns whose values are prices, and so positive at every bar.
const PRICE_COLUMNS: [&str; 4] = ["open", "high", "low", "close"];

const SECOND_NS: i64 = 1_000_000_000;
const MINUTE_NS: i64 = 60 * SECOND_NS;
const DAY_MINUTES: i64 = 1_440;
const DAY_NS: i64 = DAY_MINUTES * MINUTE_NS;
const YEAR_DAYS: f64 = 365.25;
/// The days in a year of a market that shuts at weekends and on holidays.
const YEAR_SESSIONS: f64 = 252.0;
/// A span ends with a session, and so lacks a night or a weekend. Under this, that part is large.
const SHORT_SPAN_NS: u64 = 28 * DAY_NS as u64;

/// Bars that hold what every engine relies on: at least one bar, a `close` column, positive finite
/// prices, highs and lows that cover the opens and closes, and times that rise.
#[derive(Clone, Debug, PartialEq)]
pub struct Bars {
    times: Option<Times>,
    columns: Vec<Column>,
    close_at: usize,
}

/// A named series with one value a bar. It may start late, and may have holes.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    name: String,
    values: Vec<f64>,
    first_bar: usize,
    /// The bars after the first whose values are missing.
    holes: Vec<usize>,
}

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

/// Why columns do not make [`Bars`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum BarsError {
    #[error("there is no `close` column")]
    NoClose,
    #[error("there are no bars")]
    Empty,
    #[error("two columns are named `{0}`")]
    RepeatedName(String),
    #[error("`{column}` has {values} values for {bars} bars")]
    #[non_exhaustive]
    Ragged { column: String, values: usize, bars: usize },
    #[error("`{column}` at bar {bar} is {value}, and a price must be a positive finite number")]
    #[non_exhaustive]
    BadPrice { column: String, bar: usize, value: f64 },
    #[error("the high and low at bar {0} do not cover its open and close")]
    Uncovered(usize),
    #[error("the time at bar {0} is not after the one before it")]
    TimeOrder(usize),
}

impl Column {
    /// A column in which each value that is not finite is missing.
    pub fn new(name: impl Into<String>, mut values: Vec<f64>) -> Self {
        let first_bar = values.iter().position(|v| v.is_finite()).unwrap_or(values.len());
        let mut holes = Vec::new();
        if !all_finite(&values) {
            holes.extend((first_bar..values.len()).filter(|&bar| !values[bar].is_finite()));
            values.iter_mut().filter(|v| !v.is_finite()).for_each(|v| *v = 0.0);
        }
        Self { name: name.into(), values, first_bar, holes }
    }

    /// The name that rules call it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is the open, the high, the low or the close.
    pub fn is_price(&self) -> bool {
        PRICE_COLUMNS.contains(&self.name())
    }

    /// One value a bar. A missing one is 0.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The first bar with a value, or the number of bars if none has one.
    pub fn first_bar(&self) -> usize {
        self.first_bar
    }

    /// The first bar after [`first_bar`](Self::first_bar) whose value is missing. A late start is no
    /// hole, so a column without one can be read at every bar from its first.
    pub fn first_hole(&self) -> Option<usize> {
        self.holes.first().copied()
    }

    /// The value at `bar`, unless it is missing.
    pub fn get(&self, bar: usize) -> Option<f64> {
        let is_there = bar >= self.first_bar && self.holes.binary_search(&bar).is_err();
        self.values.get(bar).copied().filter(|_| is_there)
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

    fn local_ns(&self, bar: usize) -> i64 {
        self.epoch_ns[bar].saturating_add(i64::from(self.offset_seconds(bar)) * SECOND_NS)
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

impl Bars {
    /// Checks the columns and makes bars of them.
    pub fn new(times: Option<Times>, columns: Vec<Column>) -> Result<Self, BarsError> {
        let close_at = columns.iter().position(|c| c.name == "close").ok_or(BarsError::NoClose)?;
        let bars = Self { times, columns, close_at };
        bars.check_shape()?;
        bars.check_prices()?;
        Ok(bars)
    }

    /// Bars with closes only, and no times.
    pub fn from_closes(closes: Vec<f64>) -> Result<Self, BarsError> {
        Self::new(None, vec![Column::new("close", closes)])
    }

    /// The number of bars, which is at least 1.
    pub fn count(&self) -> usize {
        self.close().len()
    }

    /// The closes.
    pub fn close(&self) -> &[f64] {
        &self.columns[self.close_at].values
    }

    /// The column of this name.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    /// Every column, prices included.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The bars' times, where their source has them.
    pub fn times(&self) -> Option<&Times> {
        self.times.as_ref()
    }

    /// The bars less one, over their span in years of 365.25 days. It is 1 without a span.
    ///
    /// Under four weeks of intraday bars that pause for nights or weekends have their session's own
    /// rate: a usual day's bars times 252, or more if they trade on six or seven days of the week.
    pub fn bars_per_year(&self) -> f64 {
        let Some(times) = self.times().filter(|_| self.count() > 1) else { return 1.0 };
        let steps = self.count() - 1;
        let span_ns = times.epoch_ns[steps].abs_diff(times.epoch_ns[0]);
        let of_session = if span_ns < SHORT_SPAN_NS { times.session_rate() } else { None };
        of_session.unwrap_or(steps as f64 / (span_ns as f64 / (YEAR_DAYS * DAY_NS as f64)))
    }

    fn check_shape(&self) -> Result<(), BarsError> {
        let bars = self.count();
        if bars == 0 {
            return Err(BarsError::Empty);
        }
        let ragged =
            |column: &str, values| BarsError::Ragged { column: column.into(), values, bars };
        for (at, column) in self.columns.iter().enumerate() {
            if column.values.len() != bars {
                return Err(ragged(&column.name, column.values.len()));
            }
            if self.columns[..at].iter().any(|earlier| earlier.name == column.name) {
                return Err(BarsError::RepeatedName(column.name.clone()));
            }
        }
        let Some(times) = self.times().map(Times::epoch_ns) else {
            return Ok(());
        };
        if times.len() != bars {
            return Err(ragged("time", times.len()));
        }
        match times.windows(2).position(|pair| pair[0] >= pair[1]) {
            Some(before) => Err(BarsError::TimeOrder(before + 1)),
            None => Ok(()),
        }
    }

    fn check_prices(&self) -> Result<(), BarsError> {
        for column in PRICE_COLUMNS.iter().filter_map(|name| self.column(name)) {
            if let Some(bar) = first_where(&column.values, &column.values, |price, _| price <= 0.0)
            {
                let value = column.get(bar).unwrap_or(f64::NAN);
                return Err(BarsError::BadPrice { column: column.name.clone(), bar, value });
            }
        }
        let or_close = |name| self.column(name).map_or(self.close(), Column::values);
        let (open, close) = (or_close("open"), self.close());
        let (high, low) = (self.column("high"), self.column("low"));
        let uncovered = [open, close].into_iter().flat_map(|body| {
            let above = high.and_then(|high| first_where(body, &high.values, |a, b| a > b));
            above
                .into_iter()
                .chain(low.and_then(|low| first_where(body, &low.values, |a, b| a < b)))
        });
        uncovered.min().map_or(Ok(()), |bar| Err(BarsError::Uncovered(bar)))
    }
}

/// Whether every value is finite. Only those give a zero when multiplied by zero, which SIMD lanes test
/// much faster than `is_finite`.
pub fn all_finite(values: &[f64]) -> bool {
    values.iter().fold(0, |bits, value| bits | (value * 0.0).to_bits()) << 1 == 0
}

/// The first bar whose two values pass `test`. Mostly none does, and a pass that cannot stop early
/// shows that in SIMD lanes.
fn first_where(a: &[f64], b: &[f64], test: impl Fn(f64, f64) -> bool) -> Option<usize> {
    let mut tests = a.iter().zip(b).map(|(&a, &b)| test(a, b));
    tests
        .clone()
        .fold(false, |any, passes| any | passes)
        .then(|| tests.position(|passes| passes))?
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error_of(times: Option<Vec<i64>>, columns: &[(&str, &[f64])]) -> String {
        let columns = columns.iter().map(|&(name, values)| Column::new(name, values.to_vec()));
        Bars::new(times.map(Times::utc), columns.collect()).unwrap_err().to_string()
    }

    #[test]
    fn each_broken_invariant_is_named_with_its_place() {
        let close = ("close", &[2.0, 3.0][..]);
        assert_eq!(error_of(None, &[("open", &[1.0])]), "there is no `close` column");
        assert_eq!(error_of(None, &[("close", &[])]), "there are no bars");
        assert_eq!(error_of(None, &[close, close]), "two columns are named `close`");
        assert_eq!(error_of(None, &[close, ("x", &[1.0])]), "`x` has 1 values for 2 bars");
        assert!(
            error_of(None, &[("close", &[1.0, f64::NAN])]).starts_with("`close` at bar 1 is NaN")
        );
        assert!(
            error_of(None, &[close, ("low", &[-1.0, 1.0])]).starts_with("`low` at bar 0 is -1")
        );
        assert!(error_of(None, &[close, ("high", &[2.0, 2.9])]).contains("at bar 1 do not cover"));
        assert!(error_of(Some(vec![5, 5]), &[close]).starts_with("the time at bar 1"));
    }

    #[test]
    fn a_column_knows_its_late_start_and_its_first_hole() {
        let column = Column::new("x", vec![f64::NAN, 1.0, 2.0, f64::NAN, 3.0]);
        assert_eq!((column.first_bar(), column.first_hole()), (1, Some(3)));
    }

    /// Of a bar at each of `minutes` on each of `days`, which count from a Monday.
    fn bars_per_year(days: &[i64], minutes: impl Iterator<Item = i64> + Clone) -> f64 {
        let of_day = |day: &i64| minutes.clone().zip(std::iter::repeat(4 + day));
        let times = days.iter().flat_map(of_day).map(|(at, day)| day * DAY_NS + at * MINUTE_NS);
        let times: Vec<i64> = times.collect();
        let close = Column::new("close", vec![1.0; times.len()]);
        Bars::new(Some(Times::utc(times)), vec![close]).unwrap().bars_per_year().round()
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
