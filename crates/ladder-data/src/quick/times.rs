//! A batch's column of times.

use super::digits::Digits;
use super::plan::{Block, LocalTime, Settled, Span, Verdict};
use crate::notation::calendar::{SECOND_NS, is_in_range};
use crate::notation::number::Decimal;
use crate::notation::spelled::{Positions, padded_time_of_day};
use crate::notation::time::{TimeColumns, TimeForm, TimeReader, is_near};

#[derive(Default)]
pub(crate) struct Times {
    pub(crate) times_ns: Vec<i64>,
    pub(crate) offsets: Vec<Option<i32>>,
}

impl Times {
    #[inline(never)]
    pub(super) fn read(
        &mut self,
        block: &impl Block,
        columns: &TimeColumns,
        settled: &Settled,
        verdicts: &mut [Verdict],
    ) {
        let Self { times_ns, offsets } = self;
        times_ns.resize(verdicts.len(), 0);
        offsets.resize(verdicts.len(), None);
        let mut set = |row: usize, time: Option<LocalTime>| match time {
            Some(time) => (times_ns[row], offsets[row]) = time,
            None => verdicts[row] = Verdict::Unsure,
        };
        let mut reader = TimeReader::new(&columns.form);
        if columns.form == TimeForm::Epoch {
            // The unit holds only from one row to the next. The first that is taken is checked then.
            let mut last_ns = None;
            block.cells(columns.date[0], |row, cell| {
                let ns = since_epoch(cell, settled, &mut reader);
                let last_ns = std::mem::replace(&mut last_ns, ns);
                let ns = ns.filter(|&ns| last_ns.is_none_or(|last_ns| is_near(ns, last_ns)));
                set(row, ns.filter(|_| columns.clock.is_empty()).map(|ns| (ns, Some(0))));
            });
        } else if columns.form != TimeForm::Calendar || !block.times(columns.date[0], &mut set) {
            let mut last = LastCell::default();
            block.cells(columns.date[0], |row, cell| {
                set(row, last.read(cell, |cell| sure_date(cell, settled, &mut reader)));
            });
        }
        let Some(&column) = columns.clock.first() else { return };
        let mut last = LastCell::default();
        let parse = |cell: &[u8]| {
            let written = padded_time_of_day(cell, columns.clock_digits)
                .filter(|time| time.zone.is_none())?;
            Some(((written.any(), written.offset_seconds), written.positions))
        };
        block.cells(column, |row, cell| match last.read(cell, parse) {
            Some((ns, offset)) if verdicts[row] == Verdict::Bar => {
                (times_ns[row], offsets[row]) = (times_ns[row] + ns, offset.or(offsets[row]));
            }
            _ => verdicts[row] = Verdict::Unsure,
        });
    }
}

/// An epoch time in the unit of the one before.
#[inline]
fn since_epoch(cell: Span, settled: &Settled, reader: &mut TimeReader) -> Option<i64> {
    if let Some(Digits { whole, places: 0 }) = Digits::of(cell, Decimal::Point) {
        return whole.checked_mul(settled.unit_ns?).filter(|&ns| is_in_range(ns));
    }
    let ns = reader.read(cell.trimmed()).ok()?.any();
    (reader.unit_ns() == settled.unit_ns).then_some(ns)
}

/// A date that has one reading, and that settles nothing.
fn sure_date(
    cell: &[u8],
    settled: &Settled,
    reader: &mut TimeReader,
) -> Option<(LocalTime, Positions)> {
    let written = reader.read(cell).ok().filter(|time| time.zone.is_none())?;
    let ns = match (settled.order, written.local_ns) {
        _ if written.has_short_year && !settled.has_short_years => None,
        (Some(order), readings) => readings[order as usize],
        (None, [day_first, month_first]) => day_first.filter(|_| day_first == month_first),
    };
    Some(((ns?, written.offset_seconds), written.positions))
}

const WORDS: usize = Span::MARGIN / 16;

/// The last cell that was parsed. In a long file most cells differ from it only in their time of
/// day, however they are spelled.
#[derive(Default)]
struct LastCell {
    /// With the digits that may differ at 0.
    time: Option<LocalTime>,
    length: usize,
    words: [u128; WORDS],
    /// Ones in the bytes that must be the same.
    masks: [u128; WORDS],
    /// Where the hour, the minutes and the seconds start.
    positions: [Option<usize>; 3],
}

impl LastCell {
    #[inline(always)]
    fn read(
        &mut self,
        cell: Span,
        parse: impl FnOnce(&[u8]) -> Option<(LocalTime, Positions)>,
    ) -> Option<LocalTime> {
        self.repeated(cell).or_else(|| {
            let (time, positions) = parse(cell.trimmed())?;
            self.remember(cell, time, positions);
            Some(time)
        })
    }

    #[inline(always)]
    fn repeated(&self, cell: Span) -> Option<LocalTime> {
        let (window, (base_ns, offset)) = (cell.text.get(cell.start..)?.first_chunk()?, self.time?);
        let words = words(window);
        let changes = (0..WORDS).map(|at| (words[at] ^ self.words[at]) & self.masks[at]);
        if cell.end - cell.start != self.length || changes.fold(0, |all, bits| all | bits) != 0 {
            return None;
        }
        Some((base_ns + self.changing_ns(window)?, offset))
    }

    #[inline(always)]
    fn changing_ns(&self, window: &[u8; Span::MARGIN]) -> Option<i64> {
        let under = |limit: u8, position: Option<usize>| {
            let Some(at) = position else { return Some(0) };
            let [tens, ones] = window.get(at..)?.first_chunk()?.map(|byte| byte.wrapping_sub(b'0'));
            (tens < 6 && ones < 10 && 10 * tens + ones < limit).then(|| i64::from(10 * tens + ones))
        };
        let [hour, minute, second] = self.positions;
        Some((3_600 * under(24, hour)? + 60 * under(60, minute)? + under(60, second)?) * SECOND_NS)
    }

    #[inline(never)]
    fn remember(&mut self, cell: Span, (ns, offset): LocalTime, positions: Positions) {
        let length = cell.end - cell.start;
        let fits = length <= Span::MARGIN && cell.trimmed().len() == length;
        let Some(window) = cell.text[cell.start..].first_chunk().filter(|_| fits) else { return };
        self.positions = positions.map(|after| length.checked_sub(usize::from(after?) + 2));
        let mut mask = [0; Span::MARGIN];
        mask[..length].fill(0xff);
        self.positions.into_iter().flatten().for_each(|at| mask[at..at + 2].fill(0));
        (self.length, self.words, self.masks) = (length, words(window), words(&mask));
        self.time = self.changing_ns(window).map(|past_ns| (ns - past_ns, offset));
    }
}

#[inline(always)]
fn words(bytes: &[u8; Span::MARGIN]) -> [u128; WORDS] {
    std::array::from_fn(|at| u128::from_le_bytes(bytes.as_chunks().0[at]))
}
