//! A column of times, in one of the forms that files have.

use super::calendar::{DAY_NS, OUT_OF_RANGE, SECOND_NS, is_in_range};
use super::number::{self, Decimal};
use super::spelled::{self, NOT_A_TIME, Written};

/// The day number that spreadsheets give 1970-01-01.
const SERIAL_EPOCH: f64 = 25_569.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// How a column spells its times, where a cell alone cannot say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TimeForm {
    /// With separators or month names, or as `20200102`.
    Calendar,
    /// Seconds, milliseconds, microseconds or nanoseconds since 1970.
    Epoch,
    /// A spreadsheet's days since 1899-12-30.
    Serial,
}

/// Where the times are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TimeColumns {
    pub(crate) date: usize,
    pub(crate) form: TimeForm,
    /// The column with the time of day, and the digits to pad its cells to if they are bare numbers.
    pub(crate) clock: Option<(usize, usize)>,
}

/// Reads one column's cells, and remembers enough of each to be quick with the next.
#[derive(Clone, Debug)]
pub(crate) struct TimeReader {
    form: TimeForm,
    /// The last ISO date, and its midnight.
    day: ([u8; 10], i64),
    /// The last epoch time, and the nanoseconds in its unit.
    epoch: Option<(i64, i64)>,
}

impl TimeReader {
    pub(crate) fn new(form: TimeForm) -> Self {
        Self { form, day: (*b"1970-01-01", 0), epoch: None }
    }

    #[inline]
    pub(crate) fn read(&mut self, cell: &[u8]) -> Result<Written, &'static str> {
        match self.form {
            TimeForm::Calendar => self.on_same_day(cell).map_or_else(|| self.on_new_day(cell), Ok),
            TimeForm::Epoch => self.since_epoch(cell),
            TimeForm::Serial => {
                let days = number::Readings::of(cell)
                    .any()
                    .filter(|days| (1.0..132_000.0).contains(days))
                    .ok_or(NOT_A_TIME)?;
                // A fraction of a day seldom has the digits for less than a second.
                Ok(Written::at(((days - SERIAL_EPOCH) * 86_400.0).round() as i64 * SECOND_NS, None))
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

    #[inline]
    fn on_same_day(&self, cell: &[u8]) -> Option<Written> {
        let (date, &[b'T' | b' ', h1, h0, b':', m1, m0, b':', s1, s0, ref zone @ ..]) =
            cell.split_first_chunk()?
        else {
            return None;
        };
        let pair = |tens: u8, ones: u8, limit: u8| {
            let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
            (tens < 6 && ones < 10 && 10 * tens + ones < limit).then(|| i64::from(10 * tens + ones))
        };
        let offset = match *zone {
            [] => None,
            [b'Z'] => Some(0),
            [sign @ (b'+' | b'-'), h1, h0, b':', m1, m0] => Some(
                (3_600 * pair(h1, h0, 24)? + 60 * pair(m1, m0, 60)?) as i32
                    * if sign == b'+' { 1 } else { -1 },
            ),
            _ => return None,
        };
        let seconds = 3_600 * pair(h1, h0, 24)? + 60 * pair(m1, m0, 60)? + pair(s1, s0, 60)?;
        let positions = [3, 0].map(|after| Some(after + zone.len() as u8));
        (*date == self.day.0)
            .then(|| Written { positions, ..Written::at(self.day.1 + seconds * SECOND_NS, offset) })
    }

    fn on_new_day(&mut self, cell: &[u8]) -> Result<Written, &'static str> {
        let written = spelled::date_time(cell)?;
        if let Some(date @ [_, _, _, _, b'-', _, _, b'-', _, _]) = cell.first_chunk()
            && let Ok(day) = spelled::date_time(date)
            && day.local_ns[0] == day.local_ns[1]
            && !day.has_short_year
        {
            self.day = (*date, day.any());
        }
        Ok(written)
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
        let mut reader = TimeReader::new(form);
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
            // Twice, so that the quick way for a repeated date is tried too.
            assert_eq!(
                utc(TimeForm::Calendar, &[cell, cell]).as_deref(),
                Ok("2020-03-14T15:09:00Z"),
                "{cell}"
            );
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
