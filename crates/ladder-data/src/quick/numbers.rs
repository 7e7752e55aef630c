//! A batch's columns of numbers.

use ladder_core::all_finite;

use super::digits::Digits;
use super::plan::{Block, Settled, Span, Verdict};
use crate::notation::cell::{is_missing, trim};
use crate::notation::number::{self, Decimal};

#[derive(Default)]
pub(crate) struct Values {
    pub(crate) values: Vec<f64>,
    /// As in the plain path's columns. Empty once the decimal mark is settled.
    pub(crate) smaller_under: Vec<Option<Decimal>>,
}

impl Values {
    // On its own, so that its loop has the registers.
    #[inline(never)]
    pub(super) fn read(
        &mut self,
        block: &impl Block,
        column: usize,
        is_price: bool,
        settled: &Settled,
        verdicts: &mut [Verdict],
    ) {
        self.smaller_under.clear();
        if block.numbers(column, &mut self.values) {
            return;
        }
        self.values.resize(verdicts.len(), 0.0);
        let values = &mut self.values[..];
        let Some(decimal) = settled.decimal else {
            self.smaller_under.resize(verdicts.len(), None);
            return block.cells(column, |row, cell| match unsettled(cell, settled) {
                Some(read) => (values[row], self.smaller_under[row]) = read,
                None => doubt(&mut verdicts[row]),
            });
        };
        block.cells(column, |row, cell| match Digits::of(cell, decimal) {
            Some(digits) => values[row] = digits.value(),
            None => match dressed(&cell.text[cell.start..cell.end], decimal, is_price) {
                Some(value) => values[row] = value,
                None => doubt(&mut verdicts[row]),
            },
        });
    }

    pub(super) fn doubt_all_but_prices(&self, verdicts: &mut [Verdict]) {
        if !all_finite(&self.values)
            || self.values.iter().fold(false, |any, &value| any | (value <= 0.0))
        {
            let rows = verdicts.iter_mut().zip(&self.values);
            rows.filter(|(_, value)| !number::is_price(**value))
                .for_each(|(verdict, _)| doubt(verdict));
        }
    }
}

/// Another symbol's numbers are never read, so they can be anything.
fn doubt(verdict: &mut Verdict) {
    if *verdict == Verdict::Bar {
        *verdict = Verdict::Unsure;
    }
}

/// A word is no price, though `true` would pass for 1.
#[inline(never)]
fn dressed(cell: &[u8], decimal: Decimal, is_price: bool) -> Option<f64> {
    let cell = trim(cell);
    number::parse(cell, decimal).or_else(|| number::of_word(cell).filter(|_| !is_price))
}

/// A cell that leaves the decimal mark as open as it was: `15`, or `1.500` after another like it.
#[inline]
fn unsettled(cell: Span, settled: &Settled) -> Option<(f64, Option<Decimal>)> {
    let bytes = &cell.text[cell.start..cell.end];
    let mark = if matches!(bytes, [.., b',', _, _, _]) { Decimal::Comma } else { Decimal::Point };
    let Some(Digits { whole, places }) = Digits::of(cell, mark) else {
        // `-nan` is a number to the parser, and keeps its sign.
        let is_hole = is_missing(bytes) && number::parse(bytes, Decimal::Point).is_none();
        return is_hole.then_some((f64::NAN, None));
    };
    match (places, bytes.len()) {
        (0, length) if length < 4 || settled.has_unmarked_thousands => Some((whole as f64, None)),
        (3, 5..=7) if bytes[0] != b'0' && settled.has_open[mark as usize] => {
            Some((whole as f64, Some(mark)))
        }
        _ => None,
    }
}
