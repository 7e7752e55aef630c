//! CSV and its kin.

mod chunk;
mod crew;
mod feed;
mod lines;
mod marks;

use std::io::{Chain, Read};

use csv::ByteRecord;

use self::feed::Feed;
use self::lines::Lines;
use super::Rows;
use crate::batch::Taker;
use crate::options::Pace;
use crate::{ReadError, layout};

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

/// A last line without an ending gets one, so that every record ends a line.
type Ended<R> = Chain<R, &'static [u8]>;

pub(super) struct Delimited<R> {
    parser: csv::Reader<Lines<Feed<Ended<R>>>>,
    /// The lines that the quick path took, which the parser never saw.
    taken: u64,
}

impl<R: Read> Delimited<R> {
    pub(super) fn new(source: R, separator: u8, pace: Pace) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(separator).buffer_capacity(1 << 16);
        let feed = Feed::new(source.chain(&b"\n"[..]), separator, pace);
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

    fn offer(&mut self, taker: &mut dyn Taker) -> usize {
        let (line, lines) = (self.line(), self.parser.get_mut());
        let taken = lines.source.offer(taker, line);
        // An LF that comes next no longer follows the parser's last CR.
        lines.after_return &= taken == 0;
        self.taken += taken as u64;
        taken
    }
}

/// The separator under which the most of `head` reads as times, numbers and known names, in rows of
/// one width. Of two that are as good, the one that cuts less wins: `1,5` alone on each line is a number.
pub(super) fn separator(head: &[u8]) -> (u8, &'static str) {
    let pace = Pace { sample_rows: TRIED_ROWS, chunk_bytes: 4 << 10, threads: 1 };
    let fit = |separator: u8| {
        let (mut reader, mut rows, mut cells) =
            (Delimited::new(head, separator, pace), Vec::new(), ByteRecord::new());
        while rows.len() < TRIED_ROWS && matches!(reader.next(&mut cells), Ok(Some(_))) {
            rows.push(cells.iter().collect::<ByteRecord>());
        }
        let width = layout::usual_width(rows.iter());
        let cells = rows.iter().filter(|row| row.len() == width).flatten().map(crate::cell::trim);
        let sensible = cells.filter(|cell| {
            layout::is_known_name(cell)
                || if width == 1 { is_lone_price(cell) } else { layout::is_value(cell) }
        });
        let bytes: usize = sensible.map(|cell| cell.len() + 1).sum();
        // A header that is cut as its rows are outweighs a few odd cells.
        let has_header =
            rows.iter().any(|row| row.len() == width && row.iter().any(layout::is_known_name));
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
    crate::cell::number::Readings::of(cell).any().is_some() && !is_after_a_time
}
