//! Which columns hold the bars' times.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::column::{self, mostly};
use super::forms;
use super::sheet::Sheet;
use crate::error::{ReadError, quoted, refusal};
use crate::notation::calendar::{DAY_NS, civil};
use crate::notation::kind::Kind;
use crate::notation::names::{Role, is_known_name};
use crate::notation::spelled::{Written, time_of_day};
use crate::notation::time::{TimeColumns, TimeForm, TimeReader};
use crate::options::Choices;
use crate::report::Report;

/// The parts that a date and a time of day may come in: the list of their names, and their values.
type Parts = [(&'static str, RangeInclusive<u16>); 3];
const DATE_PARTS: Parts = [("year", 1_800..=2_200), ("month", 1..=12), ("day", 1..=31)];
const CLOCK_PARTS: Parts = [("hour", 0..=24), ("minute", 0..=59), ("second", 0..=59)];
/// Numbers under an unknown name are times only within these years.
const LIKELY_YEARS: RangeInclusive<i16> = 1_980..=2_040;

/// The form in which `column` holds times, if it does. Numbers do only with a name that says so, or
/// as the first values of a row.
pub(super) fn form(sheet: &Sheet, column: usize, choices: &Choices) -> Option<TimeForm> {
    let Sheet { rows, kinds, names, .. } = sheet;
    let is_label = |at: usize| kinds[at] == Kind::Text || column::is_counter(rows, at);
    let is_first = || names[column].is_anonymous() && kinds.len() > 1 && (0..column).all(is_label);
    let may_be = kinds[column] != Kind::Number || names[column].mentions_time() || is_first();
    may_be.then(|| forms::of(sheet, column, names[column].is_time(), choices))?
}

/// `date` and `time` are the columns that the user named.
pub(super) fn find(
    sheet: &Sheet,
    [date, time]: [Option<usize>; 2],
    choices: &Choices,
    report: &mut Report,
) -> Result<Option<TimeColumns>, ReadError> {
    let Sheet { rows, kinds, names, .. } = sheet;
    let named = date.or(time.filter(|&column| kinds[column] != Kind::Clock)).map(|column| {
        let given = choices.given.date_format.map(|format| TimeForm::Format(format.into()));
        let usual =
            if kinds[column] == Kind::Number { TimeForm::Epoch } else { TimeForm::Calendar };
        (column, given.or_else(|| forms::of(sheet, column, true, choices)).unwrap_or(usual))
    });
    let (whole, in_parts) =
        (named.or_else(|| best(sheet, choices)), parts(sheet, &DATE_PARTS, None));
    let (date, form) = match whole {
        _ if in_parts.len() > 1 && whole.as_ref().is_none_or(|(at, _)| in_parts.contains(at)) => {
            (in_parts, TimeForm::Calendar)
        }
        Some((column, form)) => (vec![column], form),
        None => match by_content(sheet, choices, report) {
            Some((column, form)) => (vec![column], form),
            None => return refuse_unread(sheet, choices).map(|()| None),
        },
    };
    let (first, last, mut reader) = (date[0], date[date.len() - 1], TimeReader::new(&form));
    let is_midnight = |cell: &[u8]| reader.read(cell).map_or(true, |time| time.any() % DAY_NS == 0);
    let has_no_clock = form != TimeForm::Epoch && column::cells(rows, first).all(is_midnight);
    let is_padded = |column: usize, digits: usize| {
        // The words of a footer may lie in this column.
        let mut cells =
            column::cells(rows, column).filter(|cell| !cell.iter().any(u8::is_ascii_alphabetic));
        cells.all(|cell| {
            cell.len() == digits
                && cell.iter().all(u8::is_ascii_digit)
                && time_of_day(cell).is_some()
        })
    };
    let is_clock = |&column: &usize| match (kinds[column], names[column].fits(Role::Time)) {
        (Kind::Clock, _) => !names[column].has("end"),
        (Kind::Number, _) if names[column].is_anonymous() => {
            column == last + 1 && is_padded(column, 6)
        }
        // A `t` or a `period` is as likely to be a count.
        (Kind::Number, Some(fit)) if fit.is_weak => is_padded(column, 4) || is_padded(column, 6),
        (Kind::Number, Some(_)) => {
            mostly(rows, column, |cell| cell.len() <= 9 && cell.iter().all(u8::is_ascii_digit))
        }
        (Kind::Number, None) | (Kind::Empty | Kind::Date | Kind::Text, _) => false,
    };
    let clock = match time.filter(|column| !date.contains(column)) {
        Some(column) => vec![column],
        None if has_no_clock => {
            let in_parts = parts(sheet, &CLOCK_PARTS, (date.len() == 3).then_some(last));
            let whole = (0..names.len())
                .filter(|at| !date.contains(at) && !in_parts.contains(at))
                .find(is_clock);
            whole.map_or(in_parts, |column| vec![column])
        }
        None => Vec::new(),
    };
    let clock_digits = match clock[..] {
        [only] if kinds[only] == Kind::Number => {
            let longest = column::cells(rows, only)
                .filter(|cell| cell.iter().all(u8::is_ascii_digit))
                .map(<[u8]>::len)
                .max();
            longest.map_or(0, |digits| if digits > 6 { 9 } else { digits.next_multiple_of(2) })
        }
        _ => 0,
    };
    let may_be_year_first = forms::may_be_year_first(sheet, first);
    let is_date = has_no_clock && clock.is_empty();
    let mut time = TimeColumns { date, form, clock, suffix: None, clock_digits, may_be_year_first };
    if !is_date && first_time(sheet, &time).is_some_and(|written| !written.names_a_zone()) {
        let is_suffix = |&at: &usize| {
            names[at].is("suffix")
                && !matches!(kinds[at], Kind::Number | Kind::Empty)
                && first_time(sheet, &TimeColumns { suffix: Some(at), ..time.clone() }).is_some()
        };
        time.suffix = (0..names.len()).find(is_suffix);
        note_zone_in_heading(sheet, &time, choices, report);
    }
    Ok(Some(time))
}

fn first_time(sheet: &Sheet, time: &TimeColumns) -> Option<Written> {
    let mut reader = TimeReader::new(&time.form);
    sheet.rows.iter().find_map(|row| time.read(&mut reader, |at| row.cell(at)).ok())
}

/// `Time (EET)` may mean one offset or a zone with a summer time, so the user must say.
fn note_zone_in_heading(sheet: &Sheet, time: &TimeColumns, choices: &Choices, report: &mut Report) {
    let title = sheet.title(*time.clock.first().unwrap_or(&time.date[0]));
    let word = title.trim_end_matches(')').rsplit([' ', '(']).next().unwrap_or_default();
    let named = time_of_day(format!("12:00 {word}").as_bytes());
    let is_other = named.is_some_and(|time| time.names_a_zone() && time.offset_seconds != Some(0));
    if is_other && choices.file_zone.is_none() && time.suffix.is_none() {
        let title = quoted(&title);
        report.note(format!("the times under {title} are read as UTC; --file-tz gives their zone"));
    }
}

/// The columns of the first few of `parts`. Without a header they follow `after`, or start the row.
fn parts(sheet: &Sheet, parts: &Parts, after: Option<usize>) -> Vec<usize> {
    let mut found = Vec::new();
    for (list, values) in parts {
        let next = found.last().copied().or(after).map_or(0, |last| last + 1);
        let may_guess = !sheet.has_names()
            && (after.is_some() || parts[0].0 == "year")
            && next + 1 < sheet.names.len();
        let is_part = |&at: &usize| {
            let is_in_range = |cell: &[u8]| {
                String::from_utf8_lossy(cell).parse().is_ok_and(|value| values.contains(&value))
            };
            let is_named = sheet.names[at].is(list);
            let is_word = *list == "month" && is_named && sheet.kinds[at] == Kind::Text;
            (is_named || (may_guess && at == next))
                && !found.contains(&at)
                && (is_word || mostly(sheet.rows, at, is_in_range))
        };
        // From the last on, since `mm` is both a month and a minute.
        let columns = (next..sheet.names.len()).chain(0..next);
        let Some(column) = columns.into_iter().find(is_part) else { break };
        found.push(column);
    }
    found
}

/// Of several columns of times: a start before an end, then the finest, then the first.
fn best(sheet: &Sheet, choices: &Choices) -> Option<(usize, TimeForm)> {
    let columns = (0..sheet.names.len()).rev();
    columns.filter_map(|at| Some((at, form(sheet, at, choices)?))).max_by_key(|(at, form)| {
        let distinct: HashSet<&[u8]> = column::cells(sheet.rows, *at).collect();
        // A `<TIME>` of 013000 is also a spreadsheet's day, and one of 101010 a date.
        let is_sure = (*form != TimeForm::Serial, !matches!(form, TimeForm::Format(_)));
        (is_sure, !sheet.names[*at].has("end"), distinct.len())
    })
}

/// A column of numbers under an unknown name, which run one way as likely times. Of several, it is
/// the one with the most digits, since the others may be the numbers of trades.
fn by_content(sheet: &Sheet, choices: &Choices, report: &mut Report) -> Option<(usize, TimeForm)> {
    let as_times = |column: usize| {
        let form = forms::of(sheet, column, false, choices)?;
        let mut reader = TimeReader::new(&form);
        let cells = column::cells(sheet.rows, column);
        let mut times: Vec<i64> =
            cells.filter_map(|cell| Some(reader.read(cell).ok()?.any())).collect();
        times.dedup();
        let is_likely = times.iter().all(|&ns| LIKELY_YEARS.contains(&civil(ns).year()))
            && times.len() >= (sheet.rows.len() / 10).max(3)
            && (times.is_sorted() || times.iter().rev().is_sorted());
        is_likely.then_some((column, form))
    };
    let unknown = (0..sheet.names.len())
        .rev()
        .filter(|&at| !is_known_name(sheet.header.names[at].as_bytes()));
    let found = unknown.filter_map(as_times).max_by_key(|&(at, _)| sheet.rows[0].cell(at).len())?;
    report.note(format!("told from the content: time is column {}", quoted(sheet.title(found.0))));
    Some(found)
}

/// Bars without times are taken in the file's order, so times that were missed could reverse them.
fn refuse_unread(sheet: &Sheet, choices: &Choices) -> Result<(), ReadError> {
    let names = &sheet.names;
    let suspect = (0..names.len()).find(|&column| {
        let is_named = [Role::Date, Role::Time]
            .iter()
            .any(|&role| names[column].fits(role).is_some_and(|fit| !fit.is_weak));
        let has_digits =
            |cell: &[u8]| cell.iter().filter(|byte| byte.is_ascii_digit()).count() >= 4;
        match sheet.kinds[column] {
            Kind::Clock | Kind::Date => true,
            Kind::Text => {
                is_named
                    || (column == 0
                        && names.len() > 1
                        && names[0].fits(Role::Symbol).is_none()
                        && mostly(sheet.rows, column, has_digits))
            }
            Kind::Number => is_named,
            Kind::Empty => false,
        }
    });
    let Some((column, row)) = suspect.and_then(|column| {
        Some((column, sheet.rows.iter().find(|row| !row.cell(column).is_empty())?))
    }) else {
        return Ok(());
    };
    let form = choices.given.date_format.map_or("a known form".into(), quoted);
    let error = refusal!(
        "{} is not a date or a time in {form}; give its form with --date-format, name \
         another column with --columns time=NAME, or keep the file's order with --columns time=none",
        quoted(row.cell(column))
    );
    Err(error.at_line(row.line).in_column(&sheet.title(column)))
}
