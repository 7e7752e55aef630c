//! Tables for people to read.

use ladder::{Columns, Field, Key, Metric, Row, Run, Study, Unit, Value};

use super::json;
use crate::terminal::{count, printable};

/// `rows` under the headings of their `columns`, but for those that `is_left_out`. A first column of
/// text is set to the left.
pub(crate) fn of<T>(
    columns: &Columns<T>,
    rows: &[T],
    is_left_out: impl Fn(Unit) -> bool,
) -> String {
    let shown = columns.headings().into_iter().zip(columns.fields());
    let (headings, fields): (_, Vec<&Field<T>>) =
        shown.filter(|(_, f)| !is_left_out(f.unit)).unzip();
    let line = |row| fields.iter().map(|field| printable(&field.show(row))).collect();
    let lines: Vec<_> = [headings].into_iter().chain(rows.iter().map(line)).collect();
    aligned(&lines, fields.first().is_some_and(|first| first.unit == Unit::Text).into())
}

/// With a last column that marks the ruined among `rows`, if there are any.
pub(crate) fn marking_ruin<'a>(columns: Columns<'a, Row>, rows: &[Row]) -> Columns<'a, Row> {
    let mark = |row: &Row| Value::Text(if row.metrics.is_ruined() { "ruined" } else { "" }.into());
    if rows.iter().any(|row| row.metrics.is_ruined()) {
        columns.with("", Unit::Text, mark)
    } else {
        columns
    }
}

/// `rows` in columns. The first `text_columns` are set to the left, and the rest to the right.
pub(crate) fn aligned(rows: &[Vec<String>], text_columns: usize) -> String {
    let width = |at: usize| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let mut text = String::new();
    for row in rows {
        for (at, (cell, width)) in row.iter().zip(&widths).enumerate() {
            let padding = " ".repeat(width - cell.chars().count());
            let (left, right) = if at < text_columns { (cell, &padding) } else { (&padding, cell) };
            text.extend([left, right, "  "]);
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}

/// The bars that were traded and the assumptions behind the figures, on two lines. The second has
/// no ending, so that a command can add to it.
pub(crate) fn heading(path: &str, study: &Study) -> String {
    let range = study.range();
    let label = |bar| json::time(study.bars(), bar).unwrap_or_else(|| format!("bar {bar}"));
    let symbols =
        (!study.symbols().is_empty()).then(|| count(study.symbols().len() as u64, "symbol") + ", ");
    let year = Unit::Frequency.show(study.bars_per_year());
    format!(
        "{}: {}, {} to {}\nfill: {}, bars per year: {year}",
        printable(path),
        symbols.unwrap_or_default() + &count(range.len() as u64, "bar"),
        label(range.start),
        label(range.end - 1),
        study.fill().name(),
    )
}

/// The line that a strategy has to beat. It has those of `shown` that need no closed trade.
pub(crate) fn buy_and_hold(study: &Study, shown: &[Metric]) -> String {
    let held = study.buy_and_hold();
    let figures: Vec<String> = (Metric::ALL.iter())
        .filter(|&metric| {
            *metric == Metric::TotalReturn || metric.is_of_equity() && shown.contains(metric)
        })
        .map(|&metric| format!("{} {}", metric.name(), metric.unit().show(held.get(metric))))
        .collect();
    let held = match [Key::Benchmark, Key::Pool].map(|key| study.settings().get(key).map(str::trim))
    {
        [Some(symbol), _] => format!(", of {}", printable(symbol)),
        [_, Some(how)] => format!(", the {how} of the files"),
        _ if study.settings().is_portfolio() => ", in equal weights".into(),
        _ => String::new(),
    };
    format!("buy and hold{held}: {}\n", figures.join(", "))
}

pub(crate) fn timing(run: &Run) -> String {
    let place = run.gpu.as_ref().map_or(count(run.threads as u64, "thread"), |gpu| {
        let on_cpu = count(gpu.unsettled_points + gpu.rescored_points, "point");
        format!("{}, {on_cpu} on the CPU", printable(&gpu.device.name))
    });
    let points = count(run.points, "point");
    format!("swept {points} in {:.2} s ({} engine, {place})", run.seconds, run.engine.name())
}
