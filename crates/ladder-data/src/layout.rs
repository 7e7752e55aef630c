//! Where a file's header and bars start, and what each column is for, from its first rows.

mod by_content;
mod header;
mod kinds;
mod names;
mod roles;
mod times;

use std::collections::BTreeMap;

use csv::ByteRecord;

use self::header::Header;
use self::kinds::Kind;
pub(crate) use self::kinds::is_value;
pub(crate) use self::names::is_known_name;
use crate::ReadError;
use crate::cell::time::TimeForm;
use crate::options::Choices;
use crate::source::Row;

/// What a column can be for, as `--columns` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// The date, where the time of day has a column of its own.
    Date,
    Time,
    Open,
    High,
    Low,
    Close,
    Volume,
    AdjClose,
    Symbol,
}

impl Role {
    pub(crate) const ALL: [Role; 9] = {
        use Role::*;
        [Date, Time, Open, High, Low, Close, Volume, AdjClose, Symbol]
    };
    pub(crate) const PRICES: [Role; 4] = [Role::Open, Role::High, Role::Low, Role::Close];

    pub(crate) fn name(self) -> &'static str {
        ["date", "time", "open", "high", "low", "close", "volume", "adj_close", "symbol"]
            [self as usize]
    }
}

/// Where the times are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TimeColumns {
    pub(crate) date: usize,
    pub(crate) form: TimeForm,
    /// The column with the time of day, and the digits to pad its cells to if they are bare numbers.
    pub(crate) clock: Option<(usize, usize)>,
}

/// A column whose numbers are read.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) column: usize,
    /// What rules call it.
    pub(crate) name: String,
    pub(crate) role: Option<Role>,
}

#[derive(Debug)]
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
    pub(crate) notes: Vec<String>,
    pub(crate) findings: Vec<(String, String)>,
}

/// The sample, with its header found and the kind of each column.
struct Sheet<'a> {
    header: Header,
    rows: &'a [Row],
    kinds: Vec<Kind>,
}

impl Sheet<'_> {
    fn has_names(&self) -> bool {
        self.header.names.iter().any(|name| !name.is_empty())
    }

    fn title(&self, column: usize) -> String {
        self.header
            .names
            .get(column)
            .filter(|name| !name.is_empty())
            .cloned()
            .unwrap_or_else(|| (column + 1).to_string())
    }
}

impl Layout {
    pub(crate) fn find(
        sample: &[Row],
        has_header: bool,
        choices: &Choices,
    ) -> Result<Self, ReadError> {
        let header = Header::find(sample, has_header);
        let rows = &sample[header.first_row..];
        if rows.is_empty() {
            return Err(ReadError::new("there is a header but no bars"));
        }
        // A long footer must not outvote a few bars.
        let last_bar =
            rows.iter().rposition(|row| (0..row.width()).any(|column| is_value(row.cell(column))));
        let rows = last_bar.map_or(rows, |last| &rows[..=last]);
        let kinds = (0..header.names.len()).map(|column| Kind::of(rows, column)).collect();
        roles::assign(Sheet { header, rows, kinds }, choices)
    }
}

/// The number of cells that the most rows have, and the larger of two that are as common.
pub(crate) fn usual_width<'a>(rows: impl Iterator<Item = &'a ByteRecord>) -> usize {
    let mut counts = BTreeMap::<usize, usize>::new();
    // Titles and footers must not outvote a few bars.
    rows.for_each(|row| {
        *counts.entry(row.len()).or_default() +=
            if row.iter().any(|cell| is_value(crate::cell::trim(cell))) { 100 } else { 1 }
    });
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(width, _)| width)
}
