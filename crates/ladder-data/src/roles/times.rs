//! Which columns hold the bars' times, and in what form.

use std::collections::HashSet;

use super::column::{self, mostly};
use super::sheet::Sheet;
use crate::error::{ReadError, quoted, refusal};
use crate::notation::calendar::DAY_NS;
use crate::notation::kind::Kind;
use crate::notation::names::{Name, Role};
use crate::notation::number::Readings;
use crate::notation::spelled::time_of_day;
use crate::notation::time::{TimeColumns, TimeForm, TimeReader};

/// Smaller numbers are counts and not epoch times, unless the column has larger ones too.
const LEAST_EPOCH: f64 = 1e8;
/// As a spreadsheet's days, 1927 to 2118.
const SERIALS: std::ops::Range<f64> = 10_000.0..80_000.0;

/// The form in which `column` holds times, if it does. Numbers do only with a name that says so, or
/// as the first values of a row.
pub(super) fn form(sheet: &Sheet, name: &Name, column: usize) -> Option<TimeForm> {
    let is_first = name.is_anonymous()
        && sheet.kinds[..column]
            .iter()
            .zip(0..)
            .all(|(&kind, at)| kind == Kind::Text || column::is_counter(sheet.rows, at));
    match sheet.kinds[column] {
        Kind::Date => Some(TimeForm::Calendar),
        Kind::Number if name.mentions_time() || (is_first && sheet.kinds.len() > 1) => {
            numeric_form(sheet, column, name.is_time())
        }
        Kind::Number | Kind::Empty | Kind::Clock | Kind::Text => None,
    }
}

fn numeric_form(sheet: &Sheet, column: usize, is_named: bool) -> Option<TimeForm> {
    let value = |cell: &[u8]| Readings::of(cell).any().unwrap_or(0.0);
    let is_compact = |cell: &[u8]| {
        cell.iter().all(u8::is_ascii_digit)
            && TimeReader::new(TimeForm::Calendar).read(cell).is_ok()
    };
    // Some epoch times look like `yyyymmddhhmm`, but not nine in ten of a column's.
    let cells = column::cells(sheet.rows, column).filter(|cell| Readings::of(cell).any().is_some());
    if 10 * cells.clone().filter(|cell| is_compact(cell)).count() >= 9 * cells.count()
        && mostly(sheet.rows, column, is_compact)
    {
        Some(TimeForm::Calendar)
    } else if mostly(sheet.rows, column, |cell| value(cell).abs() >= LEAST_EPOCH) {
        Some(TimeForm::Epoch)
    } else {
        (is_named && mostly(sheet.rows, column, |cell| SERIALS.contains(&value(cell))))
            .then_some(TimeForm::Serial)
    }
}

/// `date` and `time` are the columns that the user named.
pub(super) fn find(
    sheet: &Sheet,
    names: &[Name],
    date: Option<usize>,
    time: Option<usize>,
) -> Result<Option<TimeColumns>, ReadError> {
    let as_clock = |column: usize| {
        let digits = column::cells(sheet.rows, column)
            .map(<[u8]>::len)
            .max()
            .unwrap_or(0)
            .next_multiple_of(2);
        (column, if sheet.kinds[column] == Kind::Number { digits } else { 0 })
    };
    let named_form = |column: usize| {
        let numeric = (sheet.kinds[column] == Kind::Number)
            .then(|| numeric_form(sheet, column, true).unwrap_or(TimeForm::Epoch));
        numeric.unwrap_or(TimeForm::Calendar)
    };
    let (date, form) = match (date, time.filter(|&column| sheet.kinds[column] != Kind::Clock)) {
        (Some(date), _) if time.is_some() => {
            return Ok(Some(TimeColumns {
                date,
                form: named_form(date),
                clock: time.map(as_clock),
            }));
        }
        (Some(column), _) | (_, Some(column)) => (column, named_form(column)),
        _ => match best(sheet, names) {
            Some(found) => found,
            None => return refuse_unread(sheet, names).map(|()| None),
        },
    };
    let mut reader = TimeReader::new(form);
    let is_midnight =
        |cell: &[u8]| reader.read(cell).map_or(true, |written| written.any() % DAY_NS == 0);
    let has_no_clock = form != TimeForm::Epoch && column::cells(sheet.rows, date).all(is_midnight);
    let is_padded = |column: usize, digits: usize| {
        // The words of a footer may lie in this column.
        column::cells(sheet.rows, column)
            .filter(|cell| !cell.iter().any(u8::is_ascii_alphabetic))
            .all(|cell| {
                cell.len() == digits
                    && cell.iter().all(u8::is_ascii_digit)
                    && time_of_day(cell).is_some()
            })
    };
    let is_clock = |&column: &usize| match sheet.kinds[column] {
        Kind::Clock => !names[column].mentions_end(),
        Kind::Number if names[column].is_anonymous() => column == date + 1 && is_padded(column, 6),
        Kind::Number => match names[column].fits(Role::Time) {
            // A `t` or a `period` is as likely to be a count.
            Some(fit) if fit.is_weak => is_padded(column, 4) || is_padded(column, 6),
            Some(_) => mostly(sheet.rows, column, |cell| {
                cell.len() <= 6 && cell.iter().all(u8::is_ascii_digit)
            }),
            None => false,
        },
        Kind::Empty | Kind::Date | Kind::Text => false,
    };
    let clock = time.filter(|&column| column != date).or_else(|| {
        (0..names.len()).filter(|&column| has_no_clock && column != date).find(is_clock)
    });
    Ok(Some(TimeColumns { date, form, clock: clock.map(as_clock) }))
}

/// Of several columns of times: a start before an end, then the finest, then the first.
fn best(sheet: &Sheet, names: &[Name]) -> Option<(usize, TimeForm)> {
    let candidates = (0..names.len())
        .rev()
        .filter_map(|column| Some((column, form(sheet, &names[column], column)?)));
    candidates.max_by_key(|&(column, form)| {
        let distinct: HashSet<&[u8]> = column::cells(sheet.rows, column).collect();
        // A `<TIME>` of 013000 is also a spreadsheet's day.
        (form != TimeForm::Serial, !names[column].mentions_end(), distinct.len())
    })
}

/// Bars without times are taken in the file's order, so times that were missed could reverse them.
fn refuse_unread(sheet: &Sheet, names: &[Name]) -> Result<(), ReadError> {
    let suspect = (0..names.len()).find(|&column| {
        let is_named = [Role::Date, Role::Time]
            .iter()
            .any(|&role| names[column].fits(role).is_some_and(|fit| !fit.is_weak));
        let has_digits =
            |cell: &[u8]| cell.iter().filter(|byte| byte.is_ascii_digit()).count() >= 4;
        match sheet.kinds[column] {
            Kind::Clock => true,
            Kind::Text => {
                is_named
                    || (column == 0
                        && names.len() > 1
                        && names[0].fits(Role::Symbol).is_none()
                        && mostly(sheet.rows, column, has_digits))
            }
            Kind::Number => is_named,
            Kind::Empty | Kind::Date => false,
        }
    });
    let Some((column, row)) = suspect.and_then(|column| {
        Some((column, sheet.rows.iter().find(|row| !row.cell(column).is_empty())?))
    }) else {
        return Ok(());
    };
    let error = refusal!("{} is not a date or a time", quoted(row.cell(column)))
        .at_line(row.line)
        .in_column(&sheet.title(column));
    Err(error.advise("name the times' column with --columns time=NAME, or read the bars in the file's order with --columns time=none"))
}
