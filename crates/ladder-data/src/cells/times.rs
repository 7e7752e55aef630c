//! The column of times, and the order of day and month that its cells share.
//!
//! Until a cell proves that order, each is kept as read day first. Each run of bars also keeps
//! how far the other reading lies from that one.

use std::collections::TryReserveError;
use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::{AmbiguousOffset, TimeZone};

use super::columns::{Instants, LineMap};
use crate::error::{ReadError, refusal};
use crate::limits::{reserve, try_push};
use crate::notation::calendar::{DAY_NS, OUT_OF_RANGE, SECOND_NS, civil, is_in_order, midnight_ns};
use crate::notation::time::{DateOrder, TimeColumns, TimeForm, TimeReader};
use crate::options::Choices;
use crate::quick::Batch;
use crate::report::Report;

/// The offset of a time that names none.
const NO_OFFSET: i32 = i32::MIN;

pub(super) const OTHER_ORDER: &str =
    "has day and month in another order than the file's, which --date-order sets";

pub(super) struct Times {
    columns: TimeColumns,
    pub(super) reader: TimeReader,
    pub(super) order: Option<DateOrder>,
    /// On each bar's own clock.
    times_ns: Vec<i64>,
    /// It ends early where the last one holds for all later bars, as in most files the first does.
    offsets: Vec<i32>,
    /// The runs of bars whose day and month are open, each with the step to its other reading.
    open: Vec<(Range<usize>, i64)>,
    open_line: u64,
    /// The zone that the first bar's time names.
    zone: Option<TimeZone>,
    pub(super) has_short_years: bool,
    /// The row being read: its time, its offset, the step to its other reading, and the order that it proves.
    next: (i64, i32, i64, Option<DateOrder>),
}

impl Times {
    pub(super) fn new(columns: TimeColumns, order: Option<DateOrder>) -> Self {
        let reader = TimeReader::new(&columns.form);
        Self {
            columns,
            reader,
            order: order.filter(|&order| order != DateOrder::Ymd),
            times_ns: Vec::new(),
            offsets: Vec::new(),
            open: Vec::new(),
            open_line: 0,
            zone: None,
            has_short_years: false,
            next: (0, 0, 0, None),
        }
    }

    pub(super) fn needs_plain_path(&self) -> bool {
        let TimeColumns { date, clock, suffix, .. } = &self.columns;
        self.zone.is_some() || date.len() > 1 || clock.len() > 1 || suffix.is_some()
    }

    /// Reads a row. The error is a column, and what is wrong with its cell.
    #[inline]
    pub(super) fn read<'a>(
        &mut self,
        cell: impl Fn(usize) -> &'a [u8],
    ) -> Result<(), (usize, &'static str)> {
        let (column, written) = (self.columns.date[0], self.columns.read(&mut self.reader, cell)?);
        if self.times_ns.is_empty() {
            self.zone.clone_from(&written.zone);
        } else if written.offset_seconds.is_none() && written.zone != self.zone {
            return Err((column, "is in another zone than the first bar"));
        }
        let (local_ns, step_ns, proves) = match (written.local_ns, self.order) {
            (readings, Some(order)) => {
                (readings[order as usize].ok_or((column, OTHER_ORDER))?, 0, None)
            }
            ([Some(day_first), Some(month_first)], None) => {
                (day_first, month_first - day_first, None)
            }
            ([Some(day_first), None], None) => (day_first, 0, Some(DateOrder::Dmy)),
            _ => (written.any(), 0, Some(DateOrder::Mdy)),
        };
        self.has_short_years |= written.has_short_year;
        self.next = (local_ns, written.offset_seconds.unwrap_or(NO_OFFSET), step_ns, proves);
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
        let mut offsets = (self.times_ns.len()..).zip(&batch.times.offsets[rows.clone()]);
        offsets
            .try_for_each(|(bar, offset)| self.keep_offset(bar, offset.unwrap_or(NO_OFFSET)))
            .inspect_err(|_| self.offsets.truncate(known))?;
        self.times_ns.extend_from_slice(&batch.times.times_ns[rows]);
        Ok(())
    }

    /// Settles day and month, says how the times were read, and turns them into UTC.
    pub(super) fn settle(
        mut self,
        choices: &Choices,
        lines: &LineMap,
        title: impl Fn(usize) -> String,
        report: &mut Report,
    ) -> Result<Instants, ReadError> {
        self.settle_order(report)?;
        self.check_short_years(choices, report)?;
        let form = match (&self.columns.form, self.order) {
            (TimeForm::Epoch, _) => "epoch times",
            (TimeForm::Serial, _) => "a spreadsheet's day numbers",
            (TimeForm::Format(format), _) => &format!("dates as {format}"),
            (TimeForm::YearFirst, _) | (_, Some(DateOrder::Ymd)) => "dates, year first",
            (TimeForm::Calendar, Some(DateOrder::Dmy)) => "dates, day first",
            (TimeForm::Calendar, Some(DateOrder::Mdy)) => "dates, month first",
            (TimeForm::Calendar, None) => "dates",
        };
        let titles =
            |columns: &[usize]| columns.iter().map(|&at| title(at)).collect::<Vec<_>>().join(", ");
        let [date, clock] =
            [&self.columns.date, &self.columns.clock].map(|columns| titles(columns));
        let clock = if clock.is_empty() { clock } else { format!("; {clock}, times of day") };
        report.found("time", format!("{date}, {form}{clock}"));
        let is_1970 = |ns: &i64| (0..365 * DAY_NS).contains(ns);
        if self.columns.form == TimeForm::Epoch && self.times_ns.iter().all(is_1970) {
            report.note("as epoch times these all fall in 1970; --date-format reads other forms");
        }
        // Windows and .NET count in 100 ns from other years, which as nanoseconds is 1974 or 1990.
        let is_ticks = |ns: &i64| {
            (120..140).contains(&(ns / 10i64.pow(15))) || (620..650).contains(&(ns / 10i64.pow(15)))
        };
        if self.reader.unit_ns() == Some(1) && self.times_ns.iter().all(is_ticks) {
            report.note("these times are read as nanoseconds since 1970; if they are Windows or .NET ticks, convert them first");
        }
        let zone = self.zone.take();
        if choices.file_zone.is_some() && (zone.is_some() || !self.offsets.contains(&NO_OFFSET)) {
            report.note("--file-tz changes nothing, since the times have their own zone");
        }
        let names_no_zone =
            zone.is_none() && self.offsets.iter().all(|&offset| offset == NO_OFFSET);
        self.place_in(zone.as_ref().or(choices.file_zone.as_ref()), lines)?;
        Ok(Instants { epoch_ns: self.times_ns, offsets: self.offsets, names_no_zone })
    }

    fn settle_order(&mut self, report: &mut Report) -> Result<(), ReadError> {
        if self.order.is_none() && !self.open.is_empty() {
            // Where only one reading has the rows in order, that is the one.
            let day_first = is_in_order(&self.times_ns);
            self.swap_open();
            let month_first = is_in_order(&self.times_ns);
            self.swap_open();
            if day_first == month_first {
                let error = refusal!(
                    "the dates could be day first or month first, and no row settles it; say \
                     which with --date-order dmy or --date-order mdy{}",
                    if self.columns.may_be_year_first { ", or ymd for a year first" } else { "" }
                );
                return Err(error.at_line(self.open_line));
            }
            self.order = Some(if day_first { DateOrder::Dmy } else { DateOrder::Mdy });
            let first = if day_first { "day" } else { "month" };
            report.note(format!("dates read {first} first, since only that has the rows in order"));
        }
        if self.order == Some(DateOrder::Mdy) {
            self.swap_open();
        }
        Ok(())
    }

    /// `24/01/15` has its year last only where that alone has the rows in order.
    fn check_short_years(&self, choices: &Choices, report: &mut Report) -> Result<(), ReadError> {
        if !self.has_short_years {
            return Ok(());
        }
        let with_year_first = |&ns: &i64| {
            let (date, is_month_first) = (civil(ns).date(), self.order == Some(DateOrder::Mdy));
            let (year, month) = if is_month_first {
                (date.month(), date.day())
            } else {
                (date.day(), date.month())
            };
            midnight_ns(Date::new(2_000 + i16::from(year), month, (date.year() % 100) as i8).ok()?)
        };
        let other = || self.times_ns.iter().map(with_year_first).collect::<Option<Vec<i64>>>();
        let is_open =
            || self.columns.may_be_year_first && other().is_some_and(|other| is_in_order(&other));
        let is_guess = self.columns.form == TimeForm::Calendar && choices.date_order.is_none();
        if is_guess && (!is_in_order(&self.times_ns) || is_open()) {
            return Err(refusal!(
                "the years have two digits, and no row settles which number is the year; say \
                 with --date-order ymd, --date-order dmy or --date-order mdy"
            ));
        }
        report.note("the years have two digits: read as from 1969 to 2068");
        Ok(())
    }

    fn swap_open(&mut self) {
        for (run, step_ns) in &mut self.open {
            self.times_ns[run.clone()].iter_mut().for_each(|ns| *ns += *step_ns);
            *step_ns = -*step_ns;
        }
    }

    /// Leaves an offset for each bar, or none if all are 0.
    fn place_in(&mut self, zone: Option<&TimeZone>, lines: &LineMap) -> Result<(), ReadError> {
        let (bars, mut last_ns) = (self.times_ns.len(), i64::MIN);
        if let ([0], _) | ([NO_OFFSET], None) = (&self.offsets[..], zone) {
            self.offsets.clear();
            return Ok(());
        }
        self.fill_offsets(bars);
        let is_newest_first = self.times_ns.first() > self.times_ns.last();
        for bar in (0..bars).map(|at| if is_newest_first { bars - 1 - at } else { at }) {
            let (local_ns, at_line) = (self.times_ns[bar], |e: ReadError| e.at_line(lines.of(bar)));
            let offset = match (self.offsets[bar], zone) {
                (NO_OFFSET, None) => 0,
                (NO_OFFSET, Some(zone)) => offset_in(zone, local_ns, last_ns).map_err(at_line)?,
                (offset, _) => offset,
            };
            last_ns = in_utc(local_ns, offset)
                .ok_or_else(|| at_line(refusal!("this time {OUT_OF_RANGE}")))?;
            (self.times_ns[bar], self.offsets[bar]) = (last_ns, offset);
        }
        Ok(())
    }
}

fn in_utc(local_ns: i64, offset: i32) -> Option<i64> {
    local_ns.checked_sub(i64::from(offset) * SECOND_NS)
}

/// The offset of a time on the clock of `zone`, which comes after the instant `last_ns`.
fn offset_in(zone: &TimeZone, local_ns: i64, last_ns: i64) -> Result<i32, ReadError> {
    match zone.to_ambiguous_timestamp(civil(local_ns)).offset() {
        AmbiguousOffset::Unambiguous { offset } => Ok(offset.seconds()),
        // The clock goes through this hour twice, and the row before says which pass this is.
        AmbiguousOffset::Fold { before, after } => {
            let is_first = in_utc(local_ns, before.seconds()) > Some(last_ns);
            Ok(if is_first { before } else { after }.seconds())
        }
        // Some days have no midnight, and still have a bar.
        AmbiguousOffset::Gap { before, .. } if local_ns % DAY_NS == 0 => Ok(before.seconds()),
        AmbiguousOffset::Gap { .. } => Err(refusal!(
            "the clocks of its zone skip {}; if the file keeps one offset all year, give that, \
             as in --file-tz=-05:00",
            civil(local_ns)
        )),
    }
}
