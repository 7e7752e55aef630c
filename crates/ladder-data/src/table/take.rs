//! The table's side of the quick path: what it has settled, and taking a batch's rows in.

use std::collections::TryReserveError;
use std::ops::Range;
use std::sync::Arc;

use super::{Clock, Table, reserve};
use crate::batch::{Batch, Plan, Stage, Taker, Verdict};
use crate::source::Source;

/// A table, and the plan for its stage.
struct Quick<'t, 'a> {
    table: &'t mut Table<'a>,
    plan: &'t Arc<Plan>,
}

impl Table<'_> {
    /// Takes the rows that come next in `source`, as far as the quick path is sure of them.
    pub(crate) fn take_from(&mut self, source: &mut Source) -> usize {
        // With no more fields than cells, a batch's size is bound by its text's.
        let least_cells = self.layout.least_cells.max(self.layout.fields.len());
        // Whether a footer is one depends on the next bar.
        if self.footer.is_some() || self.width < least_cells {
            return 0;
        }
        let stage = self.stage();
        let plan = self.plan.take().filter(|plan| plan.stage == stage);
        let plan = plan.unwrap_or_else(|| Arc::new(self.plan_for(stage)));
        let taken = source.offer(&mut Quick { table: self, plan: &plan });
        self.plan = Some(plan);
        taken
    }

    fn stage(&self) -> Stage {
        let clock = self.clock.as_ref();
        Stage {
            decimal: self.numbers.decimal,
            has_open: self.numbers.open.each_ref().map(Option::is_some),
            has_unmarked_thousands: self.numbers.has_unmarked_thousands,
            text_columns: self.numbers.columns.iter().filter(|c| c.text.is_some()).count(),
            order: clock.and_then(|clock| clock.order),
            has_short_years: clock.is_some_and(|clock| clock.has_short_years),
            unit_ns: clock.and_then(|clock| clock.reader.unit_ns()),
            symbols: self.symbols.count(),
        }
    }

    fn plan_for(&self, stage: Stage) -> Plan {
        let fields = self.layout.fields.iter().enumerate();
        let read = fields.filter(|&(at, _)| self.numbers.columns[at].text.is_none());
        Plan {
            stage,
            width: self.width,
            empty: self.layout.titles.len()..self.width,
            time: self.layout.time,
            symbols: self.symbols.clone(),
            fields: read.map(|(at, field)| (field.column, self.numbers.is_price(at))).collect(),
        }
    }

    /// Keeps all of `rows` as bars, or none.
    fn keep_all(
        &mut self,
        batch: &Batch,
        rows: Range<usize>,
        line: u64,
    ) -> Result<(), TryReserveError> {
        reserve(&mut self.lines, 1)?;
        self.numbers.reserve(rows.len())?;
        self.clock.as_mut().map_or(Ok(()), |clock| clock.keep_all(batch, rows.clone()))?;
        self.numbers.keep_all(batch, rows.clone());
        self.count(rows.len(), line);
        Ok(())
    }
}

impl Taker for Quick<'_, '_> {
    fn plan(&self) -> &Arc<Plan> {
        self.plan
    }

    fn take(&mut self, batch: &Batch, rows: Range<usize>, line: u64) -> usize {
        let table = &mut *self.table;
        let follows = |clock: &Clock| clock.reader.keeps_unit(batch.times_ns[rows.start]);
        if batch.stage != self.plan.stage || !table.clock.as_ref().is_none_or(follows) {
            return 0;
        }
        // The plain path meets the limits, and says so.
        let verdicts = &batch.verdicts[rows.clone()];
        let verdicts = &verdicts[..rows.len().min(table.choices.max_bars - table.bars)];
        let mut taken = 0;
        for run in verdicts.chunk_by(|a, b| a == b && *a != Verdict::Unsure) {
            let rows = rows.start + taken..rows.start + taken + run.len();
            match run[0] {
                Verdict::OtherSymbol => {}
                Verdict::Bar if table.keep_all(batch, rows, line + taken as u64).is_ok() => {}
                _ => break,
            }
            taken += run.len();
        }
        if let Some(clock) = table.clock.as_mut().filter(|_| taken > 0) {
            clock.reader.skip_to(batch.times_ns[rows.start + taken - 1]);
        }
        taken
    }
}
