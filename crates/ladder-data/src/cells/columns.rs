//! A file's values in the file's order, and an account of the rows that gave none.

use ladder_core::Times;

use crate::error::ReadError;
use crate::notation::names::Role;
use crate::report::Report;

pub(crate) struct Columns {
    pub(crate) times: Option<Instants>,
    /// In the order of the layout's fields.
    pub(crate) series: Vec<Series>,
    pub(crate) lines: LineMap,
    pub(crate) dropped: Dropped,
    /// The error for a file whose times repeat, if its labels may be the reason.
    pub(crate) several_symbols: Option<ReadError>,
    /// Some open, high or low may be zero.
    pub(crate) has_zero_prices: bool,
}

#[derive(Default)]
pub(crate) struct Instants {
    pub(crate) epoch_ns: Vec<i64>,
    /// How many seconds each one's clock is ahead of UTC. Empty if all are 0.
    pub(crate) offsets: Vec<i32>,
    pub(crate) names_no_zone: bool,
}

impl Instants {
    pub(crate) fn into_times(self) -> Times {
        let times = Times::with_offsets(self.epoch_ns, self.offsets);
        if self.names_no_zone { times.without_zone() } else { times }
    }
}

pub(crate) struct Series {
    pub(crate) name: String,
    pub(crate) role: Option<Role>,
    /// NaN for one that is missing. Empty if the column has a fault.
    pub(crate) values: Vec<f64>,
    /// Why it is left out.
    pub(crate) fault: Option<String>,
}

impl Series {
    pub(crate) fn is_price(&self) -> bool {
        self.role.is_some_and(|role| Role::PRICES.contains(&role))
    }
}

/// Which line each bar was on.
#[derive(Default)]
pub(crate) struct LineMap {
    pub(super) bars: usize,
    /// Each bar at which the lines stop rising by one, and its line.
    pub(super) starts: Vec<(usize, u64)>,
    next_line: u64,
}

impl LineMap {
    /// Counts bars that stand on one line each, from `line` on.
    pub(super) fn add(&mut self, bars: usize, line: u64) {
        if line != self.next_line {
            self.starts.push((self.bars, line));
        }
        (self.bars, self.next_line) = (self.bars + bars, line + bars as u64);
    }

    pub(crate) fn of(&self, bar: usize) -> u64 {
        let (from, line) = self.starts[self.starts.partition_point(|&(from, _)| from <= bar) - 1];
        line + (bar - from) as u64
    }
}

/// The rows that made no bar. Faulty ones are kept as the first one's fault, and their number.
#[derive(Default)]
pub(crate) struct Dropped {
    pub(super) may_skip: bool,
    pub(super) empty: usize,
    pub(crate) bad: Option<(ReadError, usize)>,
    /// Rows that are a footer unless a bar follows them.
    pub(super) footer: Option<(ReadError, usize)>,
}

impl Dropped {
    /// Counts `rows` faulty rows, or fails on them.
    pub(crate) fn add_bad(&mut self, error: ReadError, rows: usize) -> Result<(), ReadError> {
        if !self.may_skip {
            return Err(error.advise("--skip-bad-rows drops such rows"));
        }
        self.bad.get_or_insert((error, 0)).1 += rows;
        Ok(())
    }

    /// Takes what seemed to be a footer for faulty rows.
    #[inline]
    pub(super) fn end_footer(&mut self) -> Result<(), ReadError> {
        self.footer.take().map_or(Ok(()), |(error, rows)| self.add_bad(error, rows))
    }

    pub(crate) fn note(&self, report: &mut Report) {
        report.count("rows without prices dropped", self.empty, "");
        for (what, rows) in
            [("bad rows dropped", &self.bad), ("rows of a footer skipped", &self.footer)]
        {
            let Some((error, rows)) = rows else { continue };
            let line = error.line().unwrap_or(0);
            report.count(what, *rows, &format!(", the first on {} {line}", report.unit()));
        }
    }
}
