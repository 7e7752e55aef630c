//! What one cell says.

pub(crate) mod number;
pub(crate) mod time;

use std::borrow::Cow;

/// A cell's text, as UTF-8 if it is that, and otherwise as Windows-1252.
pub(crate) fn text(cell: &[u8]) -> Cow<'_, str> {
    str::from_utf8(cell)
        .map_or_else(|_| encoding_rs::WINDOWS_1252.decode_without_bom_handling(cell).0, Cow::from)
}

/// Without the spaces around it, nor the quotes that a space hid from the CSV parser, nor the `="…"`
/// that keeps a spreadsheet from changing it.
#[inline]
pub(crate) fn trim(cell: &[u8]) -> &[u8] {
    match cell {
        [b'0'..=b'9', .., b'0'..=b'9' | b'Z'] => cell,
        _ => match cell.trim_ascii() {
            [b'"', inner @ .., b'"']
            | [b'\'', inner @ .., b'\'']
            | [b'=', b'"', inner @ .., b'"'] => inner.trim_ascii(),
            cell => cell,
        },
    }
}

/// Whether it says that there is no value.
pub(crate) fn is_missing(cell: &[u8]) -> bool {
    const MARKS: [&str; 14] =
        ["", ".", "-", "--", "—", "–", "null", "nan", "-nan", "na", "n/a", "#n/a", "none", "<na>"];
    cell.len() <= 4 && MARKS.iter().any(|mark| cell.eq_ignore_ascii_case(mark.as_bytes()))
}

/// The lower-case words of a name, without accents. `adjClose`, `Adj. Close` and `<ADJ_CLOSE>` have the same.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut before = ' ';
    for c in name.chars() {
        if (before.is_lowercase() && c.is_uppercase())
            || before.is_ascii_digit() != c.is_ascii_digit()
        {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        before = c;
    }
    deunicode::deunicode(&spaced)
        .to_lowercase()
        .split_whitespace()
        .map(|word| word.replace(['\'', '"'], ""))
        .collect()
}
