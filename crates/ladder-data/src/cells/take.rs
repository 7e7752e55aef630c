//! This stage's side of the quick path: what it has settled, and taking a batch's rows in.

use std::collections::TryReserveError;
use std::ops::Range;
use std::sync::Arc;

use super::reader::RowReader;
use super::times::Times;
use crate::limits::reserve;
use crate::quick::Batch;
use crate::quick::plan::{Plan, Settled, Verdict};
use crate::table::rows::Rows;

/// Takes the rows that come next, as far as the quick path is sure of them. `plan` is the last one.
pub(super) fn from(
    rows: &mut dyn Rows,
    reader: &mut RowReader,
    plan: &mut Option<Arc<Plan>>,
) -> usize {
    let RowReader { layout, numbers, times, symbols, width, .. } = &*reader;
    // Whether a footer is one depends on the next bar. With no more fields than cells, a batch's
    // size is bound by its text's.
    if reader.dropped.footer.is_some() || *width < layout.least_cells.max(layout.fields.len()) {
        return 0;
    }
    if times.as_ref().is_some_and(Times::needs_plain_path) {
        return 0;
    }
    let settled = Settled {
        decimal: numbers.decimal,
        has_open: numbers.open.each_ref().map(Option::is_some),
        has_unmarked_thousands: numbers.has_unmarked_thousands,
        text_columns: numbers.columns.iter().filter(|column| column.text.is_some()).count(),
        order: times.as_ref().and_then(|times| times.order),
        has_short_years: times.as_ref().is_some_and(|times| times.has_short_years),
        unit_ns: times.as_ref().and_then(|times| times.reader.unit_ns()),
        symbols: symbols.count(),
    };
    plan.take_if(|plan| plan.settled != settled);
    let plan = plan.get_or_insert_with(|| {
        let read = (0..layout.fields.len()).filter(|&at| numbers.columns[at].text.is_none());
        Arc::new(Plan {
            settled,
            width: *width,
            empty: layout.titles.len()..*width,
            time: layout.time.clone(),
            symbols: symbols.clone(),
            fields: read.map(|at| (layout.fields[at].column, numbers.is_price(at))).collect(),
        })
    });
    rows.offer(plan, &mut |batch, rows, line| {
        if batch.settled == settled { take(reader, batch, rows, line) } else { 0 }
    })
}

fn take(reader: &mut RowReader, batch: &Batch, rows: Range<usize>, line: u64) -> usize {
    let follows = |times: &Times| times.reader.keeps_unit(batch.times.times_ns[rows.start]);
    if !reader.times.as_ref().is_none_or(follows) {
        return 0;
    }
    // The plain path meets the limits, and says so.
    let verdicts = &batch.verdicts[rows.clone()];
    let verdicts = &verdicts[..rows.len().min(reader.choices.max_bars - reader.lines.bars)];
    let mut taken = 0;
    for run in verdicts.chunk_by(|a, b| a == b && *a != Verdict::Unsure) {
        let rows = rows.start + taken..rows.start + taken + run.len();
        match run[0] {
            Verdict::OtherSymbol => {}
            Verdict::Bar if keep_all(reader, batch, rows, line + taken as u64).is_ok() => {}
            Verdict::Bar | Verdict::Unsure => break,
        }
        taken += run.len();
    }
    if let Some(times) = reader.times.as_mut().filter(|_| taken > 0) {
        times.reader.skip_to(batch.times.times_ns[rows.start + taken - 1]);
    }
    taken
}

/// Keeps all of `rows` as bars, or none.
fn keep_all(
    reader: &mut RowReader,
    batch: &Batch,
    rows: Range<usize>,
    line: u64,
) -> Result<(), TryReserveError> {
    reserve(&mut reader.lines.starts, 1)?;
    reader.numbers.reserve(rows.len())?;
    reader.times.as_mut().map_or(Ok(()), |times| times.keep_all(batch, rows.clone()))?;
    reader.numbers.keep_all(batch, rows.clone());
    reader.lines.add(rows.len(), line);
    Ok(())
}
