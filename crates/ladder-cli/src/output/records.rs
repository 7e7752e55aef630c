//! Any result's rows as CSV, Parquet, or a list in a JSON document.

use std::io::{self, Write};

use ladder::{Columns, Value};

use super::destination::Format;
use super::{csv, json, parquet};

/// Rows under way. Every call must be given the same `out`, and columns of the same names and units.
pub(crate) enum Records {
    Csv,
    Json { is_empty: bool },
    Parquet(Box<parquet::Writer>),
}

impl Records {
    /// Parquet has its times in `zone`.
    pub(crate) fn open<T>(
        format: Format,
        out: &mut dyn Write,
        columns: &Columns<T>,
        zone: &str,
    ) -> io::Result<Self> {
        match format {
            Format::Table | Format::Csv => {
                let headings = columns.headings().into_iter().map(|name| Value::Text(name.into()));
                csv::line(out, headings).map(|()| Self::Csv)
            }
            Format::Json => out.write_all(b"[").map(|()| Self::Json { is_empty: true }),
            Format::Parquet => Ok(Self::Parquet(parquet::Writer::new(columns, zone)?.into())),
        }
    }

    pub(crate) fn row<T>(
        &mut self,
        out: &mut dyn Write,
        columns: &Columns<T>,
        row: &T,
    ) -> io::Result<()> {
        match self {
            Self::Csv => csv::line(out, columns.values(row)),
            Self::Json { is_empty } => {
                out.write_all(if std::mem::take(is_empty) { b"\n    " } else { b",\n    " })?;
                json::value(out, columns.record(row))
            }
            Self::Parquet(writer) => writer.row(out, columns.values(row)),
        }
    }

    pub(crate) fn close(self, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Csv => Ok(()),
            Self::Json { .. } => out.write_all(b"\n  ]"),
            Self::Parquet(writer) => writer.finish(out),
        }
    }

    /// Writes all the `rows` at once, with times in UTC.
    pub(crate) fn all<T>(
        format: Format,
        out: &mut dyn Write,
        columns: &Columns<T>,
        rows: &[T],
    ) -> io::Result<()> {
        let mut records = Self::open(format, out, columns, "UTC")?;
        rows.iter().try_for_each(|row| records.row(out, columns, row))?;
        records.close(out)
    }
}
