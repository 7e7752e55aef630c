//! A stretch of text, cut anywhere, and the rows that the quick path finds in it.
//!
//! Each line is split as if it began a record. That is so wherever the CSV parser stops between two
//! records, which is the only place from which rows are taken.

use std::ops::Range;

use super::marks;
use crate::quick::Batch;
use crate::quick::plan::{Block, Plan, Span};

#[derive(Default)]
pub(super) struct Chunk {
    pub(super) text: Vec<u8>,
    grid: Grid,
    pub(super) batch: Batch,
}

/// The whole lines that have the usual number of cells, and no quotes but those around a cell.
#[derive(Default)]
struct Grid {
    width: usize,
    /// Where each of them starts.
    starts: Vec<u32>,
    /// Each stretch of them with no other line between: the row after its last, and where it ends.
    stretches: Vec<(usize, usize)>,
    cells: Vec<[u32; 2]>,
    marks: Vec<u32>,
}

impl Chunk {
    /// Makes it a chunk that has not been read.
    pub(super) fn forget(&mut self) {
        self.grid.starts.clear();
        self.grid.stretches.clear();
    }

    pub(super) fn read(&mut self, separator: u8, plan: &Plan) {
        self.forget();
        self.grid.width = plan.width;
        match memchr::memchr(b'"', &self.text) {
            Some(_) => self.grid.split::<true>(&self.text, separator),
            None => self.grid.split::<false>(&self.text, separator),
        }
        self.batch.read(&(&self.text[..], &self.grid), plan);
    }

    /// Whether it was read, and with as much settled as `plan` has.
    pub(super) fn is_read_by(&self, plan: &Plan) -> bool {
        !self.grid.starts.is_empty() && self.batch.settled == plan.settled
    }

    /// The rows on the lines that follow each other from `start`.
    pub(super) fn rows_from(&self, start: usize) -> Option<Range<usize>> {
        let Grid { starts, stretches, .. } = &self.grid;
        let first = starts.binary_search(&(start as u32)).ok()?;
        Some(first..stretches[stretches.partition_point(|&(after, _)| after <= first)].0)
    }

    /// Where the line after `row`'s starts.
    pub(super) fn end_of(&self, row: usize) -> usize {
        let Grid { starts, stretches, .. } = &self.grid;
        match stretches.binary_search_by_key(&(row + 1), |&(after, _)| after) {
            Ok(stretch) => stretches[stretch].1,
            Err(_) => starts[row + 1] as usize,
        }
    }
}

impl Grid {
    #[inline(never)]
    fn split<const HAS_QUOTES: bool>(&mut self, text: &[u8], separator: u8) {
        // The first line may have begun in the chunk before, and a last CR may have its LF in the next.
        let text = text.strip_suffix(b"\r").unwrap_or(text);
        let (mut line, mut is_plain) = (0, false);
        // Where the cell starts, and where its text ends if that is at a quote.
        let (mut start, mut in_quotes, mut closed) = (0, false, None);
        // The cells of the rows so far, and with those of this line.
        let (mut kept, mut count) = (0, 0);
        let marks = marks::find::<HAS_QUOTES>(text, separator, &mut self.marks);
        self.cells.resize(marks.len(), [0; 2]);
        let cells = &mut self.cells[..];
        let mut leave_out = |rows: usize, line: usize| {
            if rows > self.stretches.last().map_or(0, |&(after, _)| after) {
                self.stretches.push((rows, line));
            }
        };
        for &at in marks {
            let (at, byte) = (at as usize, text[at as usize]);
            if byte == separator && !in_quotes {
                cells[count] = [start as u32, closed.take().unwrap_or(at) as u32];
                count += 1;
                start = at + 1;
            } else if (byte == b'\n' || byte == b'\r') && at >= line {
                cells[count] = [start as u32, closed.take().unwrap_or(at) as u32];
                count += 1;
                start = at + 1 + usize::from(byte == b'\r' && text.get(at + 1) == Some(&b'\n'));
                if is_plain && !in_quotes && count == kept + self.width {
                    self.starts.push(line as u32);
                    kept = count;
                } else {
                    leave_out(self.starts.len(), line);
                    count = kept;
                }
                (line, is_plain, in_quotes) = (start, true, false);
            } else if HAS_QUOTES && byte == b'"' && in_quotes {
                let ends_cell = |&next: &u8| next == separator || matches!(next, b'\n' | b'\r');
                is_plain &= text.get(at + 1).is_some_and(ends_cell);
                (in_quotes, closed) = (false, Some(at));
            } else if HAS_QUOTES && byte == b'"' {
                is_plain &= at == start;
                (in_quotes, start) = (true, at + 1);
            }
        }
        self.cells.truncate(kept);
        leave_out(self.starts.len(), line);
    }
}

impl Block for (&[u8], &Grid) {
    fn rows(&self) -> usize {
        self.1.starts.len()
    }

    #[inline(always)]
    fn cells(&self, column: usize, mut each: impl FnMut(usize, Span)) {
        let (text, grid) = *self;
        for (row, cells) in grid.cells.chunks_exact(grid.width).enumerate() {
            let [start, end] = cells.get(column).copied().unwrap_or_default();
            each(row, Span { text, start: start as usize, end: end as usize });
        }
    }
}
