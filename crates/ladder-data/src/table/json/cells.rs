//! A JSON row as cells, with nested keys joined into headings.

use std::collections::{BTreeMap, HashSet};

use csv::ByteRecord;
use serde_json::Value;

use crate::error::{ReadError, quoted, refusal};
use crate::limits::MAX_COLUMNS;
use crate::table::rows::Row;

pub(super) fn is_nested(value: &Value) -> bool {
    value.is_array() || value.is_object()
}

pub(super) fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(_) | Value::Object(_) => "[nested]".into(),
        plain => plain.to_string(),
    }
}

/// What an object holds, at any depth. A null is as good as no key.
pub(super) fn members(row: &Value) -> Vec<(String, &Value)> {
    let mut all = Vec::new();
    for (key, value) in row.as_object().into_iter().flatten() {
        all.extend(
            members(value)
                .into_iter()
                .map(|(inner, leaf)| (format!("{key:.100} {inner:.100}"), leaf)),
        );
        all.extend((!value.is_object() && !value.is_null()).then(|| (key.clone(), value)));
    }
    all
}

/// Those of all `rows`, in the order that they are first seen, up to one over the limit.
pub(super) fn headings<'a>(rows: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    let mut seen = HashSet::new();
    let all = rows.into_iter().flat_map(members).map(|(heading, _)| heading);
    all.filter(|heading| seen.insert(heading.clone())).take(MAX_COLUMNS + 1).collect()
}

/// The cells `before`, and then those of `value`.
pub(super) fn row(
    line: u64,
    before: impl IntoIterator<Item = String>,
    value: &Value,
    headings: &[String],
) -> Result<Row, ReadError> {
    let mut cells: ByteRecord = before.into_iter().collect();
    let mut members: BTreeMap<_, _> = members(value).into_iter().collect();
    match value {
        Value::Array(values) => cells.extend(values.iter().map(text)),
        _ if headings.is_empty() => cells.push_field(text(value).as_bytes()),
        _ => cells.extend(headings.iter().map(|key| members.remove(key).map_or("".into(), text))),
    }
    match members.keys().next().filter(|_| headings.len() <= MAX_COLUMNS) {
        Some(key) => {
            Err(refusal!("the key {} is not in the first rows", quoted(key)).at_line(line))
        }
        None => Ok(Row { line, cells }),
    }
}
