//! Finds the table in a JSON document: its longest series, and the columns as long as that.

use serde_json::Value;

use super::cells::{self, is_nested, members, text};
use crate::error::{ReadError, quoted, refusal};
use crate::limits::check_columns;
use crate::notation::kind::is_value;
use crate::notation::names::{Name, Role, is_known_name};
use crate::symbols::choose;
use crate::table::rows::{Listed, Row};

/// A list, or an object whose keys are times or numbers. It holds rows, or one column's values.
struct Series<'a> {
    path: Vec<String>,
    keys: Vec<&'a String>,
    values: Vec<&'a Value>,
    has_rows: bool,
    /// One for each cell, and empty for those of an array.
    headings: Vec<String>,
}

pub(super) fn table(document: &Value, symbol: Option<&str>) -> Result<Listed<'static>, ReadError> {
    let mut all = Vec::new();
    collect(document, &mut vec![String::new()], &mut all);
    let is_chosen = keep_one_symbol(&mut all, symbol)?;
    let Some(main) = all.iter().max_by_key(|series| series.rank()) else {
        return Ok(Listed { rows: Box::new(std::iter::empty()), is_chosen });
    };
    let mut columns: Vec<&Series> = all.iter().filter(|series| !series.has_rows).collect();
    let mut names = main.headings.clone();
    let is_header = |list: &Series| {
        list.values.len() == names.len() && list.texts().any(|name| is_known_name(name.as_bytes()))
    };
    let has_no_names = main.has_rows && names.concat().is_empty();
    if let Some(at) = columns.iter().position(|list| has_no_names && is_header(list)) {
        names = columns.remove(at).texts().collect();
    }
    let joins =
        |column: &Series| column.values.len() == main.values.len() && column.keys == main.keys;
    let is_beside =
        |column: &Series| column.path[..column.path.len() - 1] == main.path[..main.path.len() - 1];
    let is_odd =
        |one: &&&Series| !joins(one) && is_beside(one) && is_known_name(one.name().as_bytes());
    if let Some(odd) = columns.iter().find(is_odd).filter(|_| !main.has_rows) {
        let [odd, main] = [odd, main].map(|series| quoted(series.name()));
        return Err(refusal!("the JSON columns {odd} and {main} differ in their length or keys"));
    }
    columns.retain(|column| joins(column) && !std::ptr::eq(*column, main));
    check_columns(columns.len() + names.len())?;

    let before =
        main.keys.first().map(|_| "").into_iter().chain(columns.iter().map(|one| one.name()));
    let header = Row { line: 0, cells: before.chain(names.iter().map(String::as_str)).collect() };
    let keys = if main.has_rows && !has_no_names { &main.headings[..] } else { &[] };
    let row = |at: usize| {
        let key = main.keys.get(at).map(|&key| key.clone());
        let before = key.into_iter().chain(columns.iter().map(|column| text(column.values[at])));
        cells::row(at as u64 + 1, before, main.values[at], keys)
    };
    let rows: Vec<_> = [Ok(header)].into_iter().chain((0..main.values.len()).map(row)).collect();
    Ok(Listed { rows: Box::new(rows.into_iter()), is_chosen })
}

fn collect<'a>(value: &'a Value, path: &mut Vec<String>, all: &mut Vec<Series<'a>>) {
    let (keys, values): (Vec<_>, Vec<_>) = match value {
        Value::Object(members) => members.iter().unzip(),
        Value::Array(values) => (Vec::new(), values.iter().collect()),
        _ => return,
    };
    let is_series = keys.iter().all(|key| is_value(key.as_bytes()));
    let first = all.len();
    for (at, &inner) in values.iter().enumerate().filter(|(_, inner)| is_nested(inner)) {
        // A flat array in a series is one of its rows, and no column.
        if !is_series || inner.as_array().is_none_or(|cells| cells.iter().any(is_nested)) {
            let name = keys.get(at).map(|key| format!("{key:.100}")).or_else(|| symbol_of(inner));
            path.push(name.unwrap_or_else(|| (at + 1).to_string()));
            collect(inner, path, all);
            path.pop();
        }
    }
    if is_series && !values.is_empty() {
        let row = values.iter().find(|value| is_nested(value));
        let headings = match row {
            Some(Value::Array(cells)) => vec![String::new(); cells.len()],
            Some(_) => cells::headings(values.iter().copied()),
            None => path[path.len() - 1..].to_vec(),
        };
        // Before those within it, so that they win a tie.
        all.insert(
            first,
            Series { path: path.clone(), keys, has_rows: row.is_some(), values, headings },
        );
    }
}

/// What an object that holds a list says its symbol is.
fn symbol_of(object: &Value) -> Option<String> {
    let members = object.as_object().filter(|members| members.values().any(Value::is_array))?;
    let is_symbol = |key: &str| Name::new(key).fits(Role::Symbol).is_some();
    members.iter().find(|(key, _)| is_symbol(key)).map(|(_, symbol)| text(symbol))
}

/// Series with the headings of the best are one symbol each, named where their paths part. Leaves
/// out all that lies under the other names, and returns whether there were any.
fn keep_one_symbol(all: &mut Vec<Series>, symbol: Option<&str>) -> Result<bool, ReadError> {
    let Some(main) = all.iter().max_by_key(|series| series.rank()) else { return Ok(false) };
    let is_alike = |other: &&Series| {
        (other.path.len(), &other.headings) == (main.path.len(), &main.headings)
            && (other.names_a_close() || !main.names_a_close())
    };
    let paths: Vec<&[String]> = all.iter().filter(is_alike).map(|one| &one.path[..]).collect();
    let parts_at = |&depth: &usize| paths.iter().any(|path| path[depth] != main.path[depth]);
    let Some(depth) = (0..main.path.len()).find(parts_at) else {
        let error = ReadError::new("the JSON holds several tables under one name");
        return if paths.len() > 1 { Err(error) } else { Ok(false) };
    };
    let mut others: Vec<String> = paths.iter().map(|path| path[depth].clone()).collect();
    others.dedup();
    let kept = others.remove(choose(&others, symbol)?);
    let is_other = |name: &String| *name != kept && others.contains(name);
    // A series above them only holds them.
    all.retain(|one| one.path.get(depth).is_some_and(|name| !is_other(name)));
    keep_one_symbol(all, symbol).map(|_| true)
}

impl Series<'_> {
    fn name(&self) -> &str {
        &self.path[self.path.len() - 1]
    }

    fn texts(&self) -> impl Iterator<Item = String> {
        self.values.iter().map(|value| text(value))
    }

    fn names_a_close(&self) -> bool {
        let mut names = self.headings.iter().map(String::as_str).chain([self.name()]);
        names.any(|name| Name::new(name).fits(Role::Close).is_some())
    }

    /// Whether it has numbers or dates, whether it has several closes by name, its length, its width.
    fn rank(&self) -> (bool, bool, usize, usize) {
        let has_values = self.values.iter().any(|&row| {
            let members = members(row).into_iter().map(|(_, value)| value);
            let mut cells = members.chain(row.as_array().into_iter().flatten()).chain([row]);
            cells.any(|cell| is_value(text(cell).as_bytes()))
        });
        (
            has_values,
            self.values.len() > 1 && self.names_a_close(),
            self.values.len(),
            self.headings.len(),
        )
    }
}
