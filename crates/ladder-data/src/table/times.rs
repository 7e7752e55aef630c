//! The column of times, and the order of day and month that its cells share.
//!
//! Until a cell proves that order, each is kept as read day first. Each run of bars also keeps
//! how far the other reading lies from that one.

use std::collections::TryReserveError;
use std::ops::Range;

use jiff::tz::{AmbiguousOffset, TimeZone};

use super::{reserve, try_push};
use crate::ReadError;
use crate::batch::Batch;
use crate::cell::time::{
    DAY_NS, DateOrder, OUT_OF_RANGE, SECOND_NS, TimeReader, civil, padded_time_of_day,
};
use crate::layout::TimeColumns;

/// The offset of a time that names none.
const NO_OFFSET: i32 = i32::MIN;

pub(super) const OTHER_ORDER: &str =
    "has day and month in another order than the file's, which --date-order sets";

pub(super) struct Clock {
    columns: TimeColumns,
    pub(super) reader: TimeReader,
    pub(super) order: Option<DateOrder>,
    /// On each bar's own clock while the file is read, and in UTC after [`settle`](Self::settle).
    pub(super) times_ns: Vec<i64>,
    /// It ends early where the last one holds for all later bars, as in most files the first does.
    /// After [`settle`](Self::settle) it has one for each bar, or none if all are 0.
    pub(super) offsets: Vec<i32>,
    /// The runs of bars whose day and month are open, each with the step to its other reading.
    open: Vec<(Range<usize>, i64)>,
    open_line: u64,
    pub(super) has_short_years: bool,
    /// The row being read: its time, its offset, the step to its other reading, and the order that it proves.
    next: (i64, i32, i64, Option<DateOrder>),
}

impl Clock {
    pub(super) fn new(columns: TimeColumns, order: Option<DateOrder>) -> Self {
        let reader = TimeReader::new(columns.form);
        Self {
            columns,
            reader,
            order,
            times_ns: Vec::new(),
            offsets: Vec::new(),
            open: Vec::new(),
            open_line: 0,
            has_short_years: false,
            next: (0, 0, 0, None),
        }
    }

    /// Reads a row. The error is a column, and what is wrong with its cell.
    #[inline]
    pub(super) fn read<'a>(
        &mut self,
        cell: impl Fn(usize) -> &'a [u8],
    ) -> Result<(), (usize, &'static str)> {
        let column = self.columns.date;
        let written = self.reader.read(cell(column)).map_err(|cause| (column, cause))?;
        let (mut local_ns, step_ns, proves) = match (written.local_ns, self.order) {
            (readings, Some(order)) => {
                (readings[order as usize].ok_or((column, OTHER_ORDER))?, 0, None)
            }
            ([Some(day_first), Some(month_first)], None) => {
                (day_first, month_first - day_first, None)
            }
            ([Some(day_first), None], None) => (day_first, 0, Some(DateOrder::DayFirst)),
            _ => (written.any(), 0, Some(DateOrder::MonthFirst)),
        };
        let mut offset = written.offset_seconds;
        if let Some((column, digits)) = self.columns.clock {
            let clock =
                padded_time_of_day(cell(column), digits).ok_or((column, "is not a time of day"))?;
            (local_ns, offset) = (local_ns + clock.any(), clock.offset_seconds.or(offset));
        }
        self.has_short_years |= written.has_short_year;
        self.next = (local_ns, offset.unwrap_or(NO_OFFSET), step_ns, proves);
        Ok(())
    }

    #[inline]
    pub(super) fn keep(&mut self, line: u64) -> Result<(), TryReserveError> {
        let ((local_ns, offset, step_ns, proves), bar) = (self.next, self.times_ns.len());
        self.order = self.order.or(proves);
        match self.open.last_mut() {
            _ if step_ns == 0 => {}
            Some((run, step)) if run.end == bar && *step == step_ns => run.end += 1,
            last => {
                self.open_line = if last.is_none() { line } else { self.open_line };
                try_push(&mut self.open, (bar..bar + 1, step_ns))?;
            }
        }
        self.keep_offset(bar, offset)?;
        try_push(&mut self.times_ns, local_ns)
    }

    #[inline]
    fn keep_offset(&mut self, bar: usize, offset: i32) -> Result<(), TryReserveError> {
        if self.offsets.last() != Some(&offset) {
            let more = bar + 1 - self.offsets.len();
            reserve(&mut self.offsets, more)?;
            self.fill_offsets(bar);
            self.offsets.push(offset);
        }
        Ok(())
    }

    /// Gives each of the first `bars` its own offset.
    fn fill_offsets(&mut self, bars: usize) {
        self.offsets.resize(bars, self.offsets.last().copied().unwrap_or_default());
    }

    /// Keeps all of `rows`, or none.
    pub(super) fn keep_all(
        &mut self,
        batch: &Batch,
        rows: Range<usize>,
    ) -> Result<(), TryReserveError> {
        reserve(&mut self.times_ns, rows.len())?;
        let known = self.offsets.len();
        let mut offsets = (self.times_ns.len()..).zip(&batch.offsets[rows.clone()]);
        offsets
            .try_for_each(|(bar, offset)| self.keep_offset(bar, offset.unwrap_or(NO_OFFSET)))
            .inspect_err(|_| self.offsets.truncate(known))?;
        self.times_ns.extend_from_slice(&batch.times_ns[rows]);
        Ok(())
    }

    /// Settles day and month, and turns the times into UTC. An error comes with its bar, if it has one.
    pub(super) fn settle(
        &mut self,
        zone: Option<&TimeZone>,
        notes: &mut Vec<String>,
    ) -> Result<(), (ReadError, Option<usize>)> {
        if self.order.is_none() && !self.open.is_empty() {
            // Where only one reading has the rows in order, that is the one.
            let day_first = is_in_order(&self.times_ns);
            self.swap_open();
            let month_first = is_in_order(&self.times_ns);
            self.swap_open();
            if day_first == month_first {
                let error = ReadError::new(
                    "the dates could be day first or month first, and no row settles it",
                )
                .at_line(self.open_line);
                return Err((
                    error.advise("say which with --date-order dmy or --date-order mdy"),
                    None,
                ));
            }
            self.order = Some(if day_first { DateOrder::DayFirst } else { DateOrder::MonthFirst });
            notes.push(format!(
                "dates read {} first, since only that has the rows in order",
                if day_first { "day" } else { "month" }
            ));
        }
        if self.order == Some(DateOrder::MonthFirst) {
            self.swap_open();
        }
        if self.has_short_years && !is_in_order(&self.times_ns) {
            let error = ReadError::new(
                "the years have two digits and the rows are not in order, so which number is the year cannot be told",
            );
            return Err((error.advise("save the dates with whole years"), None));
        }
        if self.has_short_years {
            notes.push("the years have two digits: read as the last number of each date, from 1969 to 2068".into());
        }
        if zone.is_some() && !self.offsets.contains(&NO_OFFSET) {
            notes.push("--file-tz changes nothing, since the times have their own zone".into());
        }
        self.place_in(zone)
    }

    fn swap_open(&mut self) {
        for (run, step_ns) in &mut self.open {
            self.times_ns[run.clone()].iter_mut().for_each(|ns| *ns += *step_ns);
            *step_ns = -*step_ns;
        }
    }

    fn place_in(&mut self, zone: Option<&TimeZone>) -> Result<(), (ReadError, Option<usize>)> {
        let (bars, mut last_ns) = (self.times_ns.len(), i64::MIN);
        if let ([0], _) | ([NO_OFFSET], None) = (&self.offsets[..], zone) {
            self.offsets.clear();
            return Ok(());
        }
        self.fill_offsets(bars);
        let is_newest_first = self.times_ns.first() > self.times_ns.last();
        for bar in (0..bars).map(|at| if is_newest_first { bars - 1 - at } else { at }) {
            let local_ns = self.times_ns[bar];
            let in_utc = |offset: i32| local_ns.checked_sub(i64::from(offset) * SECOND_NS);
            let offset = match (self.offsets[bar], zone) {
                (NO_OFFSET, None) => 0,
                (NO_OFFSET, Some(zone)) => {
                    match zone.to_ambiguous_timestamp(civil(local_ns)).offset() {
                        AmbiguousOffset::Unambiguous { offset } => offset.seconds(),
                        // The clock goes through this hour twice, and the row before says which pass this is.
                        AmbiguousOffset::Fold { before, after } => {
                            if in_utc(before.seconds()) > Some(last_ns) { before } else { after }
                                .seconds()
                        }
                        // Some days have no midnight, and still have a bar.
                        AmbiguousOffset::Gap { before, .. } if local_ns % DAY_NS == 0 => {
                            before.seconds()
                        }
                        AmbiguousOffset::Gap { .. } => {
                            let error = ReadError::new(format!(
                                "the clocks of --file-tz skip {}",
                                civil(local_ns)
                            ));
                            return Err((error.advise("if the file keeps one offset all year, give that, as in --file-tz=-05:00"), Some(bar)));
                        }
                    }
                }
                (offset, _) => offset,
            };
            last_ns = in_utc(offset)
                .ok_or_else(|| (ReadError::new(format!("this time {OUT_OF_RANGE}")), Some(bar)))?;
            (self.times_ns[bar], self.offsets[bar]) = (last_ns, offset);
        }
        Ok(())
    }
}

/// By the day, since a local clock can step back within one.
fn is_in_order(times_ns: &[i64]) -> bool {
    let days = times_ns.iter().map(|ns| ns.div_euclid(DAY_NS));
    days.clone().is_sorted() || days.rev().is_sorted()
}
