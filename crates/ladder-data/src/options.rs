//! What the user says about a file that its content cannot.

use std::cell::Cell;
use std::num::NonZeroUsize;

use encoding_rs::Encoding;
use jiff::tz::TimeZone;
use ladder_core::calendar::{Calendar, Period};
use ladder_core::clock::zone;

use crate::error::{ReadError, quoted, refusal};
use crate::limits::MAX_BARS;
use crate::notation::names::Role;
use crate::notation::number::Decimal;
use crate::notation::time::DateOrder::{self, Dmy, Mdy, Ymd};

/// How to read a file. Each text is in the syntax of the flag of the same name, and is checked when
/// the file is read.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct ReadOptions<'a> {
    /// Roles for columns, by name or by position from 1: `time=Datum,close=5`.
    pub columns: Option<&'a str>,
    /// The text's encoding, such as `gbk`. It is guessed by default.
    pub encoding: Option<&'a str>,
    /// `dmy`, `mdy` or `ymd`.
    pub date_order: Option<&'a str>,
    /// The form of the dates, as `strptime` takes it: `%b %y`.
    pub date_format: Option<&'a str>,
    /// `start` or `end`: which end of its bar each time is.
    pub stamped: Option<&'a str>,
    /// `.` or `,`.
    pub decimal: Option<&'a str>,
    /// The zone of times that name none. UTC by default.
    pub file_tz: Option<&'a str>,
    /// The one symbol to read.
    pub symbol: Option<&'a str>,
    /// `hold` or `zero`, to fill holes in the other columns.
    pub holes: Option<&'a str>,
    /// The period of coarser bars to build, such as `1h`.
    pub resample: Option<&'a str>,
    /// The time at which their days start, such as `09:15`.
    pub day_starts: Option<&'a str>,
    /// The day on which their weeks start, from `mon` to `sun`.
    pub week_starts: Option<&'a str>,
    /// The zone of the run's clock, which those are aligned on. The file's own by default.
    pub tz: Option<&'a str>,
    /// Drop faulty rows, and count them in a note.
    pub skip_bad_rows: bool,
    /// Scale the prices to the adjusted close.
    pub adjusted: bool,
    /// A limit on bars below [`MAX_BARS`].
    pub max_bars: Option<usize>,
    /// Called as the file is read.
    pub progress: Option<&'a dyn Fn(ReadProgress)>,
    /// The most threads to use. All cores by default.
    pub threads: Option<NonZeroUsize>,
    /// Reads in other steps than usual.
    pub trial: Option<Trial<'a>>,
}

/// For tests and fuzzing, which hold the quick path against the plain one on small files.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    /// The rows that the layout is found from.
    pub sample_rows: usize,
    /// How much text is read at once.
    pub chunk_bytes: usize,
    /// Counts the rows that the quick path takes. Without it, that path is off.
    pub quick_rows: Option<&'a Cell<usize>>,
}

pub(crate) type Progress<'a> = Option<&'a dyn Fn(ReadProgress)>;

/// How far a read has come, in bytes, in rows or in files.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ReadProgress {
    /// The part that is read.
    pub done: u64,
    /// The whole, unless the file is a stream.
    pub total: Option<u64>,
}

impl ReadProgress {
    /// That of so many files of a `total`.
    pub fn of_files(done: u64, total: u64) -> Self {
        Self { done, total: Some(total) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Holes {
    Hold,
    Zero,
}

/// The options, checked.
#[derive(Clone)]
pub(crate) struct Choices<'a> {
    /// For those that need no check.
    pub(crate) given: ReadOptions<'a>,
    pub(crate) columns: Vec<(Role, &'a str)>,
    pub(crate) encoding: Option<&'static Encoding>,
    pub(crate) is_stamped_at_end: bool,
    pub(crate) date_order: Option<DateOrder>,
    pub(crate) decimal: Option<Decimal>,
    pub(crate) file_zone: Option<TimeZone>,
    pub(crate) symbol: Option<&'a str>,
    pub(crate) holes: Option<Holes>,
    pub(crate) resample: Option<Period>,
    pub(crate) calendar: Calendar,
    pub(crate) max_bars: usize,
}

impl<'a> ReadOptions<'a> {
    pub(crate) fn checked(&self) -> Result<Choices<'a>, ReadError> {
        const ZONE: &str = "a zone such as America/New_York, or an offset such as -05:00";
        const ENCODING: &str = "a name such as utf-16le, gbk, shift_jis or windows-1251";
        let roles = Role::ALL.map(Role::name).join(", ");
        let pairs = format!("ROLE=COLUMN pairs, each role once, from {roles}");
        let orders = [("dmy", Dmy), ("mdy", Mdy), ("ymd", Ymd)];
        let encoding = |name: &str| Encoding::for_label_no_replacement(name.as_bytes());
        let ends = [("start", false), ("end", true)];
        let marks = [(".", Decimal::Point), (",", Decimal::Comma)];
        Ok(Choices {
            given: *self,
            columns: check("columns", self.columns, &pairs, columns)?.unwrap_or_default(),
            encoding: check("encoding", self.encoding, ENCODING, encoding)?,
            is_stamped_at_end: one_of("stamped", self.stamped, &ends)? == Some(true),
            date_order: one_of("date-order", self.date_order, &orders)?,
            decimal: one_of("decimal", self.decimal, &marks)?,
            file_zone: check("file-tz", self.file_tz, ZONE, zone)?,
            symbol: self.symbol.map(str::trim),
            holes: one_of("holes", self.holes, &[("hold", Holes::Hold), ("zero", Holes::Zero)])?,
            resample: check("resample", self.resample, Period::FORM, Period::parse)?,
            calendar: Calendar {
                zone: check("tz", self.resample.and(self.tz), ZONE, zone)?,
                day_start_ns: check(
                    "day-starts",
                    self.day_starts,
                    "a time such as 09:15",
                    Calendar::parse_day_start,
                )?,
                week_start: check(
                    "week-starts",
                    self.week_starts,
                    "a day from mon to sun",
                    Calendar::parse_week_start,
                )?
                .unwrap_or(0),
            },
            max_bars: self.max_bars.unwrap_or(MAX_BARS).min(MAX_BARS),
        })
    }
}

fn check<'a, T>(
    flag: &str,
    text: Option<&'a str>,
    wanted: &str,
    parse: impl Fn(&'a str) -> Option<T>,
) -> Result<Option<T>, ReadError> {
    let refuse = |text: &str| refusal!("--{flag} must be {wanted}, and is {}", quoted(text));
    text.map(|text| parse(text.trim()).ok_or_else(|| refuse(text))).transpose()
}

fn one_of<T: Copy>(
    flag: &str,
    text: Option<&str>,
    of: &[(&str, T)],
) -> Result<Option<T>, ReadError> {
    let names: Vec<String> = of.iter().map(|(name, _)| quoted(name)).collect();
    let find = |text: &str| Some(of.iter().find(|(name, _)| text.eq_ignore_ascii_case(name))?.1);
    check(flag, text, &names.join(" or "), find)
}

fn columns(text: &str) -> Option<Vec<(Role, &str)>> {
    let mut pairs: Vec<(Role, &str)> = Vec::new();
    for pair in text.split(',') {
        let (role, column) = pair.split_once('=')?;
        let role =
            Role::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(role.trim()))?;
        if pairs.iter().any(|&(earlier, _)| earlier == role) {
            return None;
        }
        pairs.push((role, column.trim()));
    }
    Some(pairs)
}
