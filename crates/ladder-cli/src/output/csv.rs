//! Lines of CSV.

use std::io::{self, Write};

use ladder::Value;

use crate::terminal::printable;

pub(super) fn line(out: &mut dyn Write, cells: impl IntoIterator<Item = Value>) -> io::Result<()> {
    for (at, cell) in cells.into_iter().enumerate() {
        let comma = if at > 0 { "," } else { "" };
        match cell {
            Value::Text(words) => write!(out, "{comma}{}", text(&words))?,
            cell => write!(out, "{comma}{cell}")?,
        }
    }
    out.write_all(b"\n")
}

/// A user's text as a cell that a spreadsheet will not take for a formula.
fn text(text: &str) -> String {
    let mut cell = printable(text);
    if cell.trim_start().starts_with(['=', '+', '-', '@']) && cell != "-" {
        cell.insert(0, '\'');
    }
    // Spreadsheets in much of Europe split at semicolons.
    if cell.contains([',', ';', '"']) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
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
}
