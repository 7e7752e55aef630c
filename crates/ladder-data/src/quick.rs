//! The quick path: many rows at once, a column at a time, under what the rows before have settled.
//!
//! It reads only rows that would settle nothing more and raise no note or error. Any other is left to
//! the plain path, `RowReader::push`, which defines the result.

mod digits;
mod numbers;
pub(crate) mod plan;
mod times;

use std::ops::Range;

use self::plan::{Block, Plan, Settled, Verdict};

/// A block's rows as they were read. Each column has a value for every row, whatever its verdict.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) settled: Settled,
    pub(crate) verdicts: Vec<Verdict>,
    pub(crate) times: times::Times,
    pub(crate) columns: Vec<numbers::Values>,
}

/// Takes as many of a batch's rows, from the first in the range, as it is sure of, and returns how
/// many. They stand on one line each, from the given one on.
pub(crate) type Take<'a> = &'a mut dyn FnMut(&Batch, Range<usize>, u64) -> usize;

impl Batch {
    /// Reads `block`, in place of what it held.
    pub(crate) fn read(&mut self, block: &impl Block, plan: &Plan) {
        self.settled = plan.settled;
        self.verdicts.clear();
        self.verdicts.resize(block.rows(), Verdict::Bar);
        for column in plan.empty.clone() {
            block.cells(column, |row, cell| {
                if !cell.trimmed().is_empty() {
                    self.verdicts[row] = Verdict::Unsure;
                }
            });
        }
        if let Some(columns) = &plan.time {
            self.times.read(block, columns, &plan.settled, &mut self.verdicts);
        }
        if let Some(column) = plan.symbols.telling_column() {
            let mut symbols = plan.symbols.clone();
            block.cells(column, |row, cell| match symbols.would_want(cell.trimmed()) {
                Some(true) => {}
                Some(false) if self.verdicts[row] == Verdict::Bar => {
                    self.verdicts[row] = Verdict::OtherSymbol;
                }
                _ => self.verdicts[row] = Verdict::Unsure,
            });
        }
        self.columns.resize_with(plan.fields.len(), Default::default);
        for (values, &(column, is_price)) in self.columns.iter_mut().zip(&plan.fields) {
            values.read(block, column, is_price, &plan.settled, &mut self.verdicts);
            if is_price {
                values.doubt_all_but_prices(&mut self.verdicts);
            }
        }
    }
}
