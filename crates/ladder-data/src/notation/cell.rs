//! What one cell says.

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
