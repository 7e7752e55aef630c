//! Reads every row's cells into columns of times and numbers.

pub(crate) mod columns;
mod numbers;
mod reader;
mod take;
mod times;

use self::columns::{Columns, Series};
use self::reader::RowReader;
use crate::error::{ReadError, quoted};
use crate::notation::number::Decimal;
use crate::options::Choices;
use crate::report::Report;
use crate::roles::layout::Layout;
use crate::table::Table;

pub(crate) fn read(
    table: &mut Table,
    layout: &Layout,
    choices: &Choices,
    report: &mut Report,
) -> Result<Columns, ReadError> {
    let sample = &table.sample[layout.first_row..];
    let mut reader = RowReader::new(layout, choices, sample, table.rest.decimal());
    sample.iter().try_for_each(|row| reader.push(&row.cells, row.line))?;
    let (mut cells, mut plan) = (csv::ByteRecord::new(), None);
    loop {
        let mut take = || take::from(&mut *table.rest, &mut reader, &mut plan);
        match choices.given.trial.map(|trial| trial.quick_rows) {
            None => _ = take(),
            Some(Some(rows)) => rows.set(rows.get() + take()),
            Some(None) => {}
        }
        let Some(line) = table.next(&mut cells)? else { break };
        reader.push(&cells, line)?;
    }
    if let Some(line) = table.rest.cut_off() {
        let error = ReadError::new("this row ends inside quotes (is it cut short?)");
        reader.dropped.end_footer()?;
        reader.dropped.add_bad(error.at_line(line), 1)?;
    }
    settle(reader, report)
}

/// Settles what single cells left open, and says how each column was read.
fn settle(reader: RowReader, report: &mut Report) -> Result<Columns, ReadError> {
    let RowReader { layout, choices, mut numbers, times, symbols, lines, dropped, .. } = reader;
    let column = |at: usize| format!("column {}", quoted(&layout.titles[at]));
    symbols.check(lines.bars)?;
    let decimal = numbers.settle(&layout.titles, report)?;
    report.found("decimal mark", if decimal == Decimal::Comma { "comma" } else { "point" });
    let times = times.map(|times| times.settle(choices, &lines, column, report)).transpose()?;
    if times.is_none() {
        report.found("time", "none: the bars are in the file's order");
    }
    let mut series = Vec::new();
    for (field, read) in layout.fields.iter().zip(numbers.columns) {
        field.role.inspect(|role| report.found(role.name(), column(field.column)));
        let unit = report.unit();
        let fault =
            read.text.map(|at| format!("{} on {unit} {} is not a number", at.cell, at.line));
        series.push(Series {
            name: field.name.clone(),
            role: field.role,
            values: read.values,
            fault,
        });
    }
    layout.symbol.inspect(|&at| report.found("symbol", column(at)));
    Ok(Columns {
        times,
        series,
        lines,
        dropped,
        several_symbols: symbols.explain_repeats(),
        has_zero_prices: numbers.has_zero_prices,
    })
}
