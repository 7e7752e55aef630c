//! CSV cells and headers.

use std::fmt::Display;
use std::io::{self, Write};

use crate::terminal::printable;

/// Writes one line. A cell without a value is empty.
pub(crate) fn line(
    out: &mut dyn Write,
    cells: impl IntoIterator<Item = Option<impl Display>>,
) -> io::Result<()> {
    for (at, cell) in cells.into_iter().enumerate() {
        if at > 0 {
            out.write_all(b",")?;
        }
        cell.map_or(Ok(()), |cell| write!(out, "{cell}"))?;
    }
    out.write_all(b"\n")
}

/// A user's text as a cell that a spreadsheet will not take for a formula.
pub(crate) fn text(text: &str) -> String {
    let mut cell = printable(text);
    if cell.trim_start().starts_with(['=', '+', '-', '@']) && cell != "-" {
        cell.insert(0, '\'');
    }
    // Spreadsheets in much of Europe split at semicolons.
    if cell.contains([',', ';', '"']) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
}

/// The parameters' headings, each of which differs from the rest and from all of `others`.
pub(crate) fn param_headings(names: &[&str], others: &[&str]) -> Vec<String> {
    let heading = |&name: &&str| {
        let mut heading = name.to_string();
        while others.contains(&&*heading) || (heading != name && names.contains(&&*heading)) {
            heading.insert_str(0, "param_");
        }
        heading
    };
    names.iter().map(heading).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_never_a_formula() {
        let cells = ["a.csv", "=1+1", " @x", "-", "+a,\"b\"", "a;=1", "\t=1"].map(text);
        let expected =
            ["a.csv", "'=1+1", "' @x", "-", "\"'+a,\"\"b\"\"\"", "\"a;=1\"", "\u{fffd}=1"];
        assert_eq!(cells, expected);
    }

    #[test]
    fn a_prefixed_heading_does_not_take_another_parameters_name() {
        let headings = param_headings(&["trades", "param_trades", "n"], &["trades"]);
        assert_eq!(headings, ["param_param_trades", "param_trades", "n"]);
    }
}
