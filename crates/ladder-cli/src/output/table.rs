//! Tables for people to read.

use ladder::{Bars, Metric, Study};

use super::{json, number};
use crate::terminal::printable;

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
pub(crate) fn heading(path: &str, bars: &Bars, study: &Study) -> String {
    let range = study.range();
    let label = |bar| json::time(bars, bar).unwrap_or_else(|| format!("bar {bar}"));
    let year = number::bars_per_year(study.bars_per_year());
    format!(
        "{}: {}, {} to {}\nfill: {}, bars per year: {year}",
        printable(path),
        number::count(range.len() as u64, "bar"),
        label(range.start),
        label(range.end - 1),
        study.fill().name(),
    )
}

/// The line that a strategy has to beat. It has those of `shown` that need no closed trade.
pub(crate) fn buy_and_hold(study: &Study, shown: &[Metric]) -> String {
    let held = study.buy_and_hold();
    let figures: Vec<String> = number::HOLD_METRICS
        .into_iter()
        .filter(|metric| *metric == Metric::TotalReturn || shown.contains(metric))
        .map(|metric| format!("{} {}", metric.name(), number::short_metric(&held, metric)))
        .collect();
    format!("buy and hold: {}\n", figures.join(", "))
}
