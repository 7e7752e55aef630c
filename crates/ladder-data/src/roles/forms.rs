//! The form in which a column spells its times, from its first cells.

use super::column::{self, mostly};
use super::sheet::Sheet;
use crate::notation::calendar::is_in_order;
use crate::notation::kind::Kind;
use crate::notation::number::Readings;
use crate::notation::time::{DateOrder, TimeForm, TimeReader};
use crate::options::Choices;

/// Smaller numbers are counts and not epoch times, unless the column has larger ones too.
const LEAST_EPOCH: f64 = 1e8;
/// As a spreadsheet's days, 1927 to 2118.
const SERIALS: std::ops::Range<f64> = 10_000.0..80_000.0;
/// Runs of digits that are dates without a day or a century: their length, order and form.
const SHORT_FORMS: [(usize, DateOrder, &str); 7] = [
    (4, DateOrder::Ymd, "%Y"),
    (6, DateOrder::Ymd, "%Y%m"),
    (6, DateOrder::Ymd, "%y%m%d"),
    (6, DateOrder::Dmy, "%d%m%y"),
    (6, DateOrder::Mdy, "%m%d%y"),
    (10, DateOrder::Ymd, "%y%m%d%H%M"),
    (12, DateOrder::Ymd, "%y%m%d%H%M%S"),
];

/// The form of a column, if it can be read as times. `is_named` says that its name is a time's.
pub(super) fn of(
    sheet: &Sheet,
    column: usize,
    is_named: bool,
    choices: &Choices,
) -> Option<TimeForm> {
    let cells = column::cells(sheet.rows, column);
    let reads = |form: &TimeForm| {
        mostly(sheet.rows, column, |cell| TimeReader::new(form).read(cell).is_ok())
    };
    match (choices.given.date_format, sheet.kinds[column]) {
        (Some(format), _) => Some(TimeForm::Format(format.into())).filter(reads),
        (None, Kind::Date) => {
            let fits = |form, order| {
                read_all(short_dates(sheet, column), &form, order)
                    .is_some_and(|all| is_in_order(&all))
            };
            let may_be_year_last = fits(TimeForm::Calendar, 0) || fits(TimeForm::Calendar, 1);
            let is_year_first = choices.date_order.map_or_else(
                || !may_be_year_last && fits(TimeForm::YearFirst, 0),
                |order| order == DateOrder::Ymd,
            );
            Some(if is_year_first { TimeForm::YearFirst } else { TimeForm::Calendar })
        }
        (None, Kind::Number) => {
            let numbers = cells.filter(|cell| Readings::of(cell).any().is_some());
            let is_compact = |cell: &&[u8]| {
                cell.iter().all(u8::is_ascii_digit)
                    && TimeReader::new(&TimeForm::Calendar).read(cell).is_ok()
            };
            let value = |cell: &[u8]| Readings::of(cell).any().unwrap_or(0.0);
            // Some epoch times look like `yyyymmddhhmm`, but not nine in ten of a column's.
            if 10 * numbers.clone().filter(is_compact).count() >= 9 * numbers.clone().count().max(1)
            {
                Some(TimeForm::Calendar)
            } else if let Some(form) = short_form(numbers, is_named, choices.date_order) {
                Some(form)
            } else if mostly(sheet.rows, column, |cell| value(cell).abs() >= LEAST_EPOCH) {
                Some(TimeForm::Epoch)
            } else {
                let is_serial = mostly(sheet.rows, column, |cell| SERIALS.contains(&value(cell)));
                (is_named && is_serial).then_some(TimeForm::Serial)
            }
        }
        (None, Kind::Empty | Kind::Clock | Kind::Text) => None,
    }
}

/// The first form that has the cells in order, unless another has them closer together.
fn short_form<'a>(
    cells: impl Iterator<Item = &'a [u8]> + Clone,
    is_named: bool,
    wanted: Option<DateOrder>,
) -> Option<TimeForm> {
    let mut spans = SHORT_FORMS.iter().filter_map(|&(length, order, format)| {
        // A long one that starts with a 1 is an epoch time of our own day.
        let has_shape = |cell: &[u8]| {
            cell.len() == length
                && cell.iter().all(u8::is_ascii_digit)
                && (length <= 6 || cell[0] == b'2')
        };
        let may_be = wanted.is_none_or(|wanted| wanted == order) && (is_named || length > 4);
        let form =
            (may_be && cells.clone().all(has_shape)).then(|| TimeForm::Format(format.into()))?;
        let all = read_all(cells.clone(), &form, 0).filter(|all| is_in_order(all))?;
        (is_named || all.len() >= 5).then_some((all.first()?.abs_diff(*all.last()?), form))
    });
    let (span, form) = spans.next()?;
    spans.all(|(other, _)| other >= span).then_some(form)
}

/// Whether a column's dates are like `24/01/15`, and sound with the year first.
pub(super) fn may_be_year_first(sheet: &Sheet, column: usize) -> bool {
    read_all(short_dates(sheet, column), &TimeForm::YearFirst, 0).is_some_and(|all| !all.is_empty())
        && !column::cells(sheet.rows, column)
            .any(|cell| matches!(cell, [b'0'..=b'9', b'-' | b'/' | b'.', ..]))
}

/// The cells that start with a number of two digits, and have no whole year.
fn short_dates<'a>(sheet: &Sheet<'a>, column: usize) -> impl Iterator<Item = &'a [u8]> {
    let cells = column::cells(sheet.rows, column);
    // Beside a month's name the day is nearly always first, unless the last number alone changes.
    let last_changes = cells
        .clone()
        .zip(cells.clone().skip(1))
        .any(|(a, b)| a.get(..7) == b.get(..7) && a.get(7..9) != b.get(7..9));
    cells.filter(move |cell| {
        let runs = cell.split(|byte| !byte.is_ascii_digit()).take(6).map(<[u8]>::len);
        match runs.collect::<Vec<_>>()[..] {
            [2, 0, 0, 0, 0, 2] => last_changes,
            ref runs => matches!(runs, [2, 1 | 2, 1 | 2, ..]),
        }
    })
}

/// Every cell's time, read day first if `order` is 0 and month first if it is 1.
fn read_all<'a>(
    cells: impl Iterator<Item = &'a [u8]>,
    form: &TimeForm,
    order: usize,
) -> Option<Vec<i64>> {
    let mut reader = TimeReader::new(form);
    cells.map(|cell| reader.read(cell).ok()?.local_ns[order]).collect()
}
