//! The first rows, with their header found and the kind of each column.

use super::column;
use super::header::Header;
use crate::error::{ReadError, listed};
use crate::notation::kind::{Kind, is_value};
use crate::notation::names::Name;
use crate::table::rows::Row;

pub(super) struct Sheet<'a> {
    pub(super) header: Header,
    pub(super) rows: &'a [Row],
    pub(super) kinds: Vec<Kind>,
    pub(super) names: Vec<Name>,
}

impl<'a> Sheet<'a> {
    pub(super) fn of(sample: &'a [Row]) -> Result<Self, ReadError> {
        let header = Header::find(sample);
        let rows = &sample[header.first_row..];
        if rows.is_empty() {
            return Err(ReadError::new("there is a header but no bars"));
        }
        // A long footer must not outvote a few bars.
        let last_bar = rows.iter().rposition(|row| row.cells().any(is_value));
        let rows = last_bar.map_or(rows, |last| &rows[..=last]);
        let kinds = (0..header.names.len()).map(|at| column::kind(rows, at)).collect();
        let names = header.names.iter().map(|name| Name::new(name)).collect();
        Ok(Self { header, rows, kinds, names })
    }

    pub(super) fn has_names(&self) -> bool {
        self.header.names.iter().any(|name| !name.is_empty())
    }

    pub(super) fn listed(&self, columns: impl IntoIterator<Item = usize>) -> String {
        listed(columns.into_iter().map(|column| self.title(column)))
    }

    /// What messages call a column.
    pub(super) fn title(&self, column: usize) -> String {
        let name = &self.header.names[column];
        if name.is_empty() { (column + 1).to_string() } else { name.clone() }
    }
}
