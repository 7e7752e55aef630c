//! Numbers, tables and progress as text. Tables are Markdown, for the terminal and the docs alike.

use std::io::{ErrorKind, Write};
use std::time::Duration;

use comfy_table::{CellAlignment, Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Prints a result. A closed pipe is no error.
pub(crate) fn print(text: &str) -> std::io::Result<()> {
    writeln!(std::io::stdout(), "{text}")
        .or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// A table whose first `text_columns` columns are words, and whose others are numbers.
pub(crate) fn table(
    header: &[&str],
    text_columns: usize,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN).set_header(header).add_rows(rows);
    for column in table.column_iter_mut().skip(text_columns) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table.to_string()
}

/// The parts that are not empty, with a blank line between them.
pub(crate) fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// A whole number with thousands separators.
pub(crate) fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// About three significant digits, without an exponent.
pub(crate) fn figure(value: f64) -> String {
    match value {
        99.95.. => count(value.round() as u64),
        9.995.. => format!("{value:.1}"),
        0.9995.. => format!("{value:.2}"),
        _ => format!("{value:.3}"),
    }
}

pub(crate) fn times(ratio: f64) -> String {
    figure(ratio) + "×"
}

pub(crate) fn duration(seconds: f64) -> String {
    let (value, unit) = match seconds {
        7_200.0.. => (seconds / 3_600.0, "h"),
        600.0.. => (seconds / 60.0, "min"),
        1.0.. => (seconds, "s"),
        _ => (seconds * 1e3, "ms"),
    };
    format!("{} {unit}", figure(value))
}

/// The step under way: a spinner on a terminal, and a line for each step in a log.
pub(crate) struct Progress(ProgressBar);

impl Default for Progress {
    fn default() -> Self {
        let style =
            ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("a valid template");
        Self(ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear))
    }
}

impl Progress {
    pub(crate) fn start(step: impl Into<String>) -> Self {
        let progress = Self::default();
        progress.step(step);
        progress
    }

    pub(crate) fn step(&self, step: impl Into<String>) {
        if self.0.is_hidden() {
            eprintln!("{}", step.into());
        } else {
            self.0.set_message(step.into());
            self.0.reset_elapsed();
            // Slow, so that drawing takes nothing from a timed run.
            self.0.enable_steady_tick(Duration::from_millis(500));
        }
    }
}
