//! Reads every row's cells into columns of times and numbers.

pub(crate) mod columns;
mod numbers;
mod reader;
mod take;
mod times;

use std::collections::HashMap;

use ladder_core::Universe;

use self::columns::{Columns, Series};
use self::reader::RowReader;
use crate::error::{ReadError, quoted};
use crate::notation::cell::trim;
use crate::notation::kind::is_value;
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
    check_end(table, &mut reader)?;
    settle(reader, report)
}

/// A symbol's name, and its bars with their own report, unless it has none.
pub(crate) type OfSymbol = (String, Option<(Columns, Report)>);

/// Reads the rows of each of `layouts`, or else of each value in the column of symbols.
pub(crate) fn read_each(
    table: &mut Table,
    layouts: &[(String, Layout)],
    choices: &Choices,
    report: &Report,
) -> Result<Vec<OfSymbol>, ReadError> {
    let first = &layouts[0].1;
    let (by_column, of_one) = (
        first.symbol.filter(|_| choices.symbol.is_none()),
        Layout { symbol: None, label: None, ..first.clone() },
    );
    let (sample, hint) = (table.sample.split_off(first.first_row), table.rest.decimal());
    let own = layouts.iter().filter(|_| by_column.is_none());
    let mut readers: Vec<_> = own
        .map(|(name, layout)| (name.clone(), RowReader::new(layout, choices, &sample, hint)))
        .collect();
    let (mut places, mut last) = (HashMap::<Vec<u8>, usize>::new(), 0);
    let mut push = |cells: &csv::ByteRecord, line: u64| {
        let Some(column) = by_column else {
            return readers.iter_mut().try_for_each(|(_, reader)| reader.push(cells, line));
        };
        // A footer or a repeated header names no symbol, and goes with the row before it.
        let symbol = trim(cells.get(column).unwrap_or_default());
        if readers.is_empty() || !(symbol.is_empty() || first.header.as_ref() == Some(cells)) {
            last = places.get(symbol).copied().unwrap_or(readers.len());
        }
        if last == readers.len() {
            Universe::check_size(last + 1, 1)
                .map_err(|error| ReadError::new(error.to_string()).at_line(line))?;
            places.insert(symbol.into(), last);
            readers.push((
                String::from_utf8_lossy(symbol).into(),
                RowReader::new(&of_one, choices, &sample, hint),
            ));
        } else if symbol.is_empty()
            && places.len() > 1
            && cells.len() >= first.least_cells
            && cells.iter().any(is_value)
        {
            return Err(ReadError::new("this row has no symbol").at_line(line));
        }
        readers[last].1.push(cells, line)
    };
    sample.iter().try_for_each(|row| push(&row.cells, row.line))?;
    let mut cells = csv::ByteRecord::new();
    while let Some(line) = table.next(&mut cells)? {
        push(&cells, line)?;
    }
    check_end(table, &mut readers[last].1)?;
    let settle = |(name, mut reader): (String, RowReader)| {
        // Beside other symbols, a row without prices is a time at which this one has no bar.
        reader.dropped.empty *= usize::from(layouts.len() == 1);
        let (mut own, has_bars) = (
            report.clone(),
            reader.lines.bars > 0 || name.is_empty() || reader.dropped.bad.is_some(),
        );
        let columns = has_bars
            .then(|| settle(reader, &mut own))
            .transpose()
            .map_err(|error| error.of_symbol(&name))?;
        Ok((name, columns.map(|columns| (columns, own))))
    };
    readers.into_iter().map(settle).collect()
}

fn check_end(table: &Table, reader: &mut RowReader) -> Result<(), ReadError> {
    let Some(line) = table.rest.cut_off() else { return Ok(()) };
    reader.dropped.end_footer()?;
    reader
        .dropped
        .add_bad(ReadError::new("this row ends inside quotes (is it cut short?)").at_line(line), 1)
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
