//! Why a file was refused, and where.

use std::{fmt, io};

/// The most names that an error lists.
pub(crate) const MAX_LISTED: usize = 40;

/// A [`ReadError`] whose cause is formatted.
macro_rules! refusal {
    ($($cause:tt)+) => { ReadError::new(format!($($cause)+)) };
}
pub(crate) use refusal;

/// A refusal that names the file, the cause and, where there is one, the line and column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    file: String,
    line: Option<u64>,
    /// What `line` counts: lines of text, or rows of a table.
    unit: &'static str,
    column: Option<String>,
    cause: String,
}

impl ReadError {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self { file: String::new(), line: None, unit: "line", column: None, cause: cause.into() }
    }

    pub(crate) fn in_file(self, file: &str) -> Self {
        Self { file: file.into(), ..self }
    }

    pub(crate) fn at_line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(crate) fn counted_in(self, unit: &'static str) -> Self {
        Self { unit, ..self }
    }

    /// The same, with `advice` after the cause.
    pub(crate) fn advise(self, advice: &str) -> Self {
        Self { cause: format!("{}; {advice}", self.cause), ..self }
    }

    /// The same, of one symbol among several. An empty `name` is that of a file's only one.
    pub(crate) fn of_symbol(self, name: &str) -> Self {
        if name.is_empty() {
            self
        } else {
            Self { cause: format!("for {}, {}", quoted(name), self.cause), ..self }
        }
    }

    pub(crate) fn in_column(self, column: &str) -> Self {
        Self { column: Some(quoted(column)), ..self }
    }

    /// The line or row at fault, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.line
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file)?;
        // The names of a typed table are on no row.
        if let Some(line) = self.line.filter(|&line| line > 0) {
            write!(f, ", {} {line}", self.unit)?;
        }
        if let Some(column) = &self.column {
            write!(f, ", column {column}")?;
        }
        write!(f, ": {}", self.cause)
    }
}

impl std::error::Error for ReadError {}

/// A cell as an error shows it: short, and with nothing that a terminal would act on.
pub(crate) fn quoted(cell: impl AsRef<[u8]>) -> String {
    const SHOWN_CHARS: usize = 60;
    let text = String::from_utf8_lossy(cell.as_ref());
    let printable = |c: char| if c.is_control() { '\u{fffd}' } else { c };
    let shown: String = text.chars().take(SHOWN_CHARS).map(printable).collect();
    let more = if text.chars().nth(SHOWN_CHARS).is_some() { "…" } else { "" };
    format!("`{shown}{more}`")
}

pub(crate) fn listed(names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(MAX_LISTED).map(quoted).collect();
    shown.join(", ") + names.next().map_or("", |_| " and more")
}
