//! CSV and its kin.

mod chunk;
mod feed;
mod lines;
mod marks;
mod workers;

use std::io::{Chain, Read};
use std::num::NonZeroUsize;
use std::sync::Arc;

use csv::ByteRecord;

use self::feed::Feed;
use self::lines::Lines;
use super::rows::{DecimalHint, Row, Rows, usual_width};
use crate::error::ReadError;
use crate::notation::kind::is_value;
use crate::notation::names::is_known_name;
use crate::notation::number::Readings;
use crate::options::ReadOptions;
use crate::quick::Take;
use crate::quick::plan::Plan;

/// Each separator, and what to call a file that has it. No file has the last, so it stands for none.
const SEPARATORS: [(u8, &str); 6] = [
    (b',', "comma-separated text"),
    (b';', "semicolon-separated text"),
    (b'\t', "tab-separated text"),
    (b'|', "bar-separated text"),
    (b' ', "space-separated text"),
    (0x1f, "one column of text"),
];
const TRIED_ROWS: usize = 60;
/// Small enough to stay in cache, and under the limit on a line, which the quick path does not check.
const CHUNK_BYTES: usize = 128 << 10;

/// A last line without an ending gets one, so that every record ends a line.
type Ended<R> = Chain<R, &'static [u8]>;

pub(super) struct Delimited<R> {
    parser: csv::Reader<Lines<Feed<Ended<R>>>>,
    /// The lines that the quick path took, which the parser never saw.
    taken: u64,
}

pub(super) fn open<R: Read>(source: R, separator: u8, options: &ReadOptions) -> Delimited<R> {
    let threads = options.threads.or_else(|| std::thread::available_parallelism().ok());
    let chunk_bytes = options.trial.map_or(CHUNK_BYTES, |trial| trial.chunk_bytes);
    Delimited::new(source, separator, chunk_bytes, threads.map_or(1, NonZeroUsize::get))
}

impl<R: Read> Delimited<R> {
    fn new(source: R, separator: u8, chunk_bytes: usize, threads: usize) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(separator).buffer_capacity(1 << 16);
        let feed = Feed::new(source.chain(&b"\n"[..]), separator, chunk_bytes, threads);
        Self { parser: builder.from_reader(Lines::new(feed, separator)), taken: 0 }
    }

    /// The line that the parser has come to.
    fn line(&self) -> u64 {
        self.parser.position().line() + self.taken
    }

    /// The line on which the record that is being read began.
    fn unfinished_line(&self) -> u64 {
        self.line() - self.parser.get_ref().quoted_breaks
    }
}

impl<R: Read> Rows for Delimited<R> {
    fn decimal(&self) -> DecimalHint {
        let has_commas = self.parser.get_ref().separator == b',';
        if has_commas { DecimalHint::CommaSeparated } else { DecimalHint::None }
    }

    fn cut_off(&self) -> Option<u64> {
        // The one break is that which `new` adds. With more, the quote has swallowed other rows.
        let lines = self.parser.get_ref();
        (lines.ended_in_quotes && lines.quoted_breaks == 1).then(|| self.unfinished_line())
    }

    #[inline]
    fn next(&mut self, cells: &mut ByteRecord) -> Result<Option<u64>, ReadError> {
        match self.parser.read_byte_record(cells) {
            // The parser skips empty lines as part of the record after them, so count from its end.
            Ok(more) => Ok(more.then(|| self.line() - 1)),
            Err(_) if self.cut_off().is_some() => Ok(None),
            Err(error) => Err(ReadError::new(error.to_string()).at_line(self.unfinished_line())),
        }
    }

    fn offer(&mut self, plan: &Arc<Plan>, take: Take) -> usize {
        let (line, lines) = (self.line(), self.parser.get_mut());
        let taken = lines.source.offer(plan, take, line);
        if taken > 0 {
            // What comes next no longer follows the parser's last line.
            (lines.after_return, lines.blank_lines) = (false, 0);
        }
        self.taken += taken as u64;
        taken
    }
}

/// The separator under which the most of `head` reads as times, numbers and known names, in rows of
/// one width. Of two that are as good, the one that cuts less wins: `1,5` alone on each line is a number.
pub(super) fn separator(head: &[u8]) -> (u8, &'static str) {
    let fit = |separator: u8| {
        let mut reader = Delimited::new(head, separator, 4 << 10, 1);
        let next = || {
            let mut cells = ByteRecord::new();
            Some(Row { line: reader.next(&mut cells).ok()??, cells })
        };
        let rows: Vec<Row> = std::iter::from_fn(next).take(TRIED_ROWS).collect();
        let width = usual_width(&rows);
        let cells = || rows.iter().filter(|row| row.width() == width).flat_map(Row::cells);
        let is_value = if width == 1 { is_lone_price } else { is_value };
        let sensible = cells().filter(|cell| is_known_name(cell) || is_value(cell));
        let bytes: usize = sensible.map(|cell| cell.len() + 1).sum();
        // A header that is cut as its rows are outweighs a few odd cells.
        let has_header = cells().any(is_known_name);
        (if has_header { 2 * bytes } else { bytes }, std::cmp::Reverse(width))
    };
    let fits = SEPARATORS.map(|(separator, _)| fit(separator));
    let best = (0..fits.len()).rev().max_by_key(|&at| fits[at]).unwrap_or(0);
    // With one column, any separator that it lacks does as well, and would only mislead.
    SEPARATORS[if fits[best].1.0 <= 1 && fits[best].0 > 0 { SEPARATORS.len() - 1 } else { best }]
}

/// A file's only column must be its closes, and `20240102,15` is a date and a price.
fn is_lone_price(cell: &[u8]) -> bool {
    let is_after_a_time = cell
        .iter()
        .position(|&byte| byte == b',')
        .is_some_and(|comma| comma >= 8 && cell[..comma].iter().all(u8::is_ascii_digit));
    Readings::of(cell).any().is_some() && !is_after_a_time
}
