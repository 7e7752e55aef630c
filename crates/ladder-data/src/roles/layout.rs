//! What the first rows say about all the others.

use csv::ByteRecord;

use crate::notation::names::Role;
use crate::notation::time::TimeColumns;

/// A column whose numbers are read.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) column: usize,
    /// What rules call it.
    pub(crate) name: String,
    pub(crate) role: Option<Role>,
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// The place of the first bar in the sample.
    pub(crate) first_row: usize,
    pub(crate) header: Option<ByteRecord>,
    /// What messages call each column.
    pub(crate) titles: Vec<String>,
    /// The cells that a row must have. Any more must be empty.
    pub(crate) least_cells: usize,
    pub(crate) time: Option<TimeColumns>,
    /// The prices first, in the order of [`Role::PRICES`], then the volume, then the others.
    pub(crate) fields: Vec<Field>,
    pub(crate) symbol: Option<usize>,
    /// A column of text that may hold symbols, though nothing says so.
    pub(crate) label: Option<usize>,
    /// The close is not named as one.
    pub(crate) may_be_trades: bool,
}
