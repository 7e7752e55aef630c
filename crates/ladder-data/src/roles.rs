//! Where a file's header and bars start, and what each column is for, from its first rows.

mod assign;
mod by_content;
mod by_name;
mod column;
mod each;
mod forms;
mod header;
pub(crate) mod layout;
mod sheet;
mod times;

use self::layout::Layout;
use self::sheet::Sheet;
use crate::error::ReadError;
use crate::options::Choices;
use crate::report::Report;
use crate::table::Table;

pub(crate) fn find(
    table: &Table,
    choices: &Choices,
    report: &mut Report,
) -> Result<Layout, ReadError> {
    assign::assign(&sheet(table, report)?, table.rest.is_chosen(), choices, report)
}

/// Each symbol's name and layout, where the header tells them apart. Otherwise there is one, without a name.
pub(crate) fn find_each(
    table: &Table,
    choices: &Choices,
    report: &mut Report,
) -> Result<Vec<(String, Layout)>, ReadError> {
    each::layouts(&sheet(table, report)?, table.rest.is_chosen(), choices, report)
}

fn sheet<'a>(table: &'a Table, report: &mut Report) -> Result<Sheet<'a>, ReadError> {
    let sheet = Sheet::of(&table.sample)?;
    report.count("rows of titles skipped", sheet.header.skipped_rows, "");
    let place = match sheet.header.row {
        Some((0, _)) => "the file's schema".into(),
        Some((line, _)) => format!("line {line}"),
        None => "none".into(),
    };
    report.found("header", place);
    Ok(sheet)
}
