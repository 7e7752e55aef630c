//! A column of times, in one of the forms that files have.

use std::borrow::Cow;

use super::calendar::{DAY_NS, OUT_OF_RANGE, SECOND_NS, is_in_range};
use super::number::{self, Decimal};
use super::spelled::{self, NOT_A_TIME, Written};

/// The day number that spreadsheets give 1970-01-01.
const SERIAL_EPOCH: f64 = 25_569.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

/// How a column spells its times, where a cell alone cannot say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TimeForm {
    /// With separators or month names, or as `20200102`.
    Calendar,
    /// The same, where a year of two digits comes first.
    YearFirst,
    /// As `strptime` reads this.
    Format(String),
    /// Seconds, milliseconds, microseconds or nanoseconds since 1970.
    Epoch,
    /// A spreadsheet's days since 1899-12-30.
    Serial,
}

/// Where the times are.
#[derive(Clone, Debug)]
pub(crate) struct TimeColumns {
    /// One column, or those of the year, the month and the day.
    pub(crate) date: Vec<usize>,
    pub(crate) form: TimeForm,
    /// None, one for the time of day, or those of the hour, the minute and the second.
    pub(crate) clock: Vec<usize>,
    /// What follows the time of day, such as `PM` or a zone.
    pub(crate) suffix: Option<usize>,
    /// The digits to pad a time of day to, if it is a bare number.
    pub(crate) clock_digits: usize,
    /// The first rows' dates would also be sound with their first number as the year.
    pub(crate) may_be_year_first: bool,
}

impl TimeColumns {
    /// Reads a row. The error is a column, and what is wrong with its cell.
    #[inline]
    pub(crate) fn read<'a>(
        &self,
        reader: &mut TimeReader,
        cell: impl Fn(usize) -> &'a [u8],
    ) -> Result<Written, (usize, &'static str)> {
        let joined = |columns: &[usize], mark: &[u8]| match *columns {
            [only] => Cow::from(cell(only)),
            _ => {
                let padded =
                    |&at: &usize| [&b"0"[..usize::from(cell(at).len() == 1)], cell(at)].concat();
                columns.iter().map(padded).collect::<Vec<_>>().join(mark).into()
            }
        };
        let ended = |text: Cow<'a, [u8]>, is_last: bool| match self.suffix {
            Some(at) if is_last => [&text, &b" "[..], cell(at)].concat().into(),
            _ => text,
        };
        let read = reader.read(&ended(joined(&self.date, b"-"), self.clock.is_empty()));
        let mut written = read.map_err(|cause| (self.date[self.date.len() - 1], cause))?;
        if let Some(&column) = self.clock.last() {
            let clock = spelled::padded_time_of_day(
                &ended(joined(&self.clock, b":"), true),
                self.clock_digits,
            );
            let clock = clock.ok_or((column, "is not a time of day"))?;
            written.local_ns = written.local_ns.map(|ns| Some(ns? + clock.any()));
            written.offset_seconds = clock.offset_seconds.or(written.offset_seconds);
            written.zone = clock.zone.or(written.zone);
        }
        Ok(written)
    }
}

/// A spreadsheet's day number, to the nearest of so many parts of a second.
pub(crate) fn serial_ns(days: f64, parts: i64) -> Option<i64> {
    let count = ((days - SERIAL_EPOCH) * 86_400.0 * parts as f64).round() as i64;
    (1.0..132_000.0).contains(&days).then(|| count * (SECOND_NS / parts))
}

/// Reads one column's cells.
pub(crate) struct TimeReader {
    form: TimeForm,
    /// The last epoch time, and the nanoseconds in its unit.
    epoch: Option<(i64, i64)>,
}

impl TimeReader {
    pub(crate) fn new(form: &TimeForm) -> Self {
        Self { form: form.clone(), epoch: None }
    }

    #[inline]
    pub(crate) fn read(&mut self, cell: &[u8]) -> Result<Written, &'static str> {
        match &self.form {
            TimeForm::Calendar => spelled::date_time(cell, false),
            TimeForm::YearFirst => spelled::date_time(cell, true),
            TimeForm::Format(format) => spelled::by_format(cell, format).ok_or(NOT_A_TIME),
            TimeForm::Epoch => self.since_epoch(cell),
            TimeForm::Serial => {
                // A fraction of a day seldom has the digits for less than a second.
                let ns = number::Readings::of(cell).any().and_then(|days| serial_ns(days, 1));
                Ok(Written::at(ns.ok_or(NOT_A_TIME)?, None))
            }
        }
    }

    /// The nanoseconds in the unit of the last epoch time.
    pub(crate) fn unit_ns(&self) -> Option<i64> {
        self.epoch.map(|(_, unit_ns)| unit_ns)
    }

    /// Whether a cell that gives this time in that unit is sure to be read so. True of other forms.
    pub(crate) fn keeps_unit(&self, epoch_ns: i64) -> bool {
        self.epoch.is_none_or(|(last_ns, _)| is_near(epoch_ns, last_ns))
    }

    /// Goes on as if it had read such cells up to this time.
    pub(crate) fn skip_to(&mut self, epoch_ns: i64) {
        self.epoch = self.epoch.map(|(_, unit_ns)| (epoch_ns, unit_ns));
    }

    fn since_epoch(&mut self, cell: &[u8]) -> Result<Written, &'static str> {
        let whole = str::from_utf8(cell).ok().and_then(|text| text.parse::<i64>().ok());
        let value = whole
            .map(|whole| whole as f64)
            .or_else(|| number::parse(cell, Decimal::Point))
            .or_else(|| number::parse(cell, Decimal::Comma));
        let value = value.filter(|value| value.is_finite()).ok_or(NOT_A_TIME)?;
        let in_unit = |unit_ns: i64| match whole {
            Some(whole) => whole.checked_mul(unit_ns),
            // An f64 of today's seconds is good to under a microsecond.
            None => ((value * unit_ns as f64 / 1e3).round() as i64).checked_mul(1_000),
        };
        // The coarsest unit that gives a time in range. Near 1970 several do, and the last row's wins.
        let near = |&(last_ns, unit_ns): &(i64, i64)| {
            in_unit(unit_ns).is_some_and(|ns| is_near(ns, last_ns))
        };
        let units = self
            .epoch
            .filter(near)
            .map(|(_, unit_ns)| unit_ns)
            .into_iter()
            .chain([SECOND_NS, 1_000_000, 1_000, 1]);
        let found = units
            .into_iter()
            .find_map(|unit_ns| Some((in_unit(unit_ns).filter(|&ns| is_in_range(ns))?, unit_ns)));
        self.epoch = Some(found.ok_or(OUT_OF_RANGE)?);
        Ok(Written::at(found.unwrap_or_default().0, Some(0)))
    }
}

/// Whether two epoch times are close enough to be in one unit.
pub(crate) fn is_near(a_ns: i64, b_ns: i64) -> bool {
    a_ns.abs_diff(b_ns) < 400 * DAY_NS as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::notation::calendar::format_time;

    fn utc(form: TimeForm, cells: &[&str]) -> Result<String, &'static str> {
        let mut reader = TimeReader::new(&form);
        let written = cells.iter().map(|cell| reader.read(cell.as_bytes())).last().unwrap()?;
        Ok(format_time(written.any() - i64::from(written.offset_seconds.unwrap_or(0)) * SECOND_NS))
    }

    #[test]
    fn every_spelling_of_one_time_gives_it() {
        for cell in [
            "2020-03-14T15:09:00Z",
            "2020-03-14 10:09:00-05:00",
            "2020-03-14 20:39+0530",
            "2020.03.14 15:09",
            "20200314 150900",
            "20200314T150900Z",
            "202003141509",
            "14.03.2020 16:09:00.000 GMT+0100",
            "3/14/20 3:09 PM",
            "03/14/2020, 03:09:00 p.m.",
            "Sat, 14 Mar 2020 11:09:00 EDT",
            "Sat Mar 14 15:09:00 UTC 2020",
            "March 14th, 2020 15:09",
            "14-MAR-20 15:09",
            "14. März 2020 15:09",
            "14 de marzo de 2020 15:09",
            "2020-03-14T11:09:00-04:00[America/New_York]",
        ] {
            let time = utc(TimeForm::Calendar, &[cell]);
            assert_eq!(time.as_deref(), Ok("2020-03-14T15:09:00Z"), "{cell}");
        }
        for cell in [
            "1584198540",
            "1584198540.0",
            "1584198540000",
            "1584198540000000",
            "1584198540000000000",
        ] {
            assert_eq!(
                utc(TimeForm::Epoch, &["1584198000", cell]).as_deref(),
                Ok("2020-03-14T15:09:00Z"),
                "{cell}"
            );
        }
        assert_eq!(utc(TimeForm::Serial, &["43904.63125"]).as_deref(), Ok("2020-03-14T15:09:00Z"));
    }

    #[test]
    fn milliseconds_stay_milliseconds_across_1970() {
        assert_eq!(
            utc(TimeForm::Epoch, &["-15897600000", "86400000"]).as_deref(),
            Ok("1970-01-02T00:00:00Z")
        );
    }

    #[test]
    fn what_is_no_time_is_refused() {
        for cell in [
            "2020-02-30",
            "13/13/2020",
            "2020-03-14 25:00:00",
            "2020-03-14 15:09 XYZ",
            "1.5",
            "1.234.567",
            "Mar",
            "2020-03-",
        ] {
            assert!(utc(TimeForm::Calendar, &["2020-03-14 01:00:00", cell]).is_err(), "{cell}");
        }
    }
}
