//! The layouts of a table whose columns are several symbols'.

use super::assign::assign;
use super::column;
use super::layout::{Field, Layout};
use super::sheet::Sheet;
use crate::error::ReadError;
use crate::notation::kind::Kind;
use crate::notation::names::Role;
use crate::options::Choices;
use crate::report::Report;

/// Tickers such as `C` and `LOW` pass for a bar's columns, but not among more numbers than this.
const MOST_BAR_NUMBERS: usize = 8;

type Layouts = Result<Vec<(String, Layout)>, ReadError>;

pub(super) fn layouts(
    sheet: &Sheet,
    is_chosen: bool,
    choices: &Choices,
    report: &mut Report,
) -> Layouts {
    let is_close = |at: &usize| sheet.names[*at].fits(Role::Close).is_some_and(|fit| !fit.is_weak);
    let closes: Vec<usize> = (0..sheet.names.len()).filter(is_close).collect();
    if choices.symbol.is_none()
        && closes
            .iter()
            .any(|&at| sheet.header.symbols.get(at).is_some_and(|symbol| !symbol.is_empty()))
    {
        return by_header(sheet, &closes, choices, report);
    }
    let mut own = report.clone();
    let one = assign(sheet, is_chosen, choices, &mut own);
    let names_the_close = |layout: &Layout| {
        let close = layout
            .fields
            .iter()
            .find(|field| field.role == Some(Role::Close))
            .map(|field| &sheet.names[field.column]);
        let prices = layout
            .fields
            .iter()
            .filter(|field| field.role.is_some_and(|role| Role::PRICES.contains(&role)))
            .count();
        close.is_some_and(|name| {
            name.has("close")
                || name.fits(Role::Close).is_some_and(|fit| !fit.is_weak)
                || name.is_bid()
        }) || layout.symbol.is_some()
            || layout.fields.len() == 1
            || (prices == Role::PRICES.len() && layout.fields.len() <= MOST_BAR_NUMBERS)
    };
    let is_told =
        choices.symbol.is_some() || choices.columns.iter().any(|&(role, _)| role == Role::Close);
    if is_told
        || !sheet.has_names()
        || !closes.is_empty()
        || one.as_ref().is_ok_and(names_the_close)
    {
        *report = own;
        return Ok(vec![(String::new(), one?)]);
    }
    wide(sheet, choices, report).unwrap_or_else(|| Ok(vec![(String::new(), one?)]))
}

/// As yfinance writes them: each has the first one's columns, under its own symbol.
fn by_header(sheet: &Sheet, closes: &[usize], choices: &Choices, report: &mut Report) -> Layouts {
    let (names, symbols) = (&sheet.header.names, &sheet.header.symbols);
    let first = assign(
        sheet,
        false,
        &Choices { symbol: Some(&symbols[closes[0]]), ..choices.clone() },
        report,
    )?;
    let layout = |symbol: &String| {
        let moved = |field: &Field| {
            let is_own = |&at: &usize| {
                names[at] == names[field.column]
                    && (symbols[at] == *symbol || symbols[field.column].is_empty())
            };
            Some(Field { column: (0..symbols.len()).find(is_own)?, ..field.clone() })
        };
        (
            symbol.clone(),
            Layout { fields: first.fields.iter().filter_map(moved).collect(), ..first.clone() },
        )
    };
    let mut all: Vec<&String> = closes.iter().map(|&at| &symbols[at]).collect();
    all.sort();
    all.dedup();
    Ok(all.into_iter().map(layout).collect())
}

/// A column of closes for each symbol. None if there is no such column.
fn wide(sheet: &Sheet, choices: &Choices, report: &mut Report) -> Option<Layouts> {
    let is_price = |&at: &usize| {
        let is_index =
            at == 0 && sheet.names[0].is_anonymous() && column::is_counter(sheet.rows, 0);
        matches!(sheet.kinds[at], Kind::Number | Kind::Empty)
            && !sheet.header.names[at].is_empty()
            && !is_index
    };
    let prices: Vec<usize> = (0..sheet.names.len()).filter(is_price).collect();
    let (position, mut only_close) = ((prices.last()? + 1).to_string(), choices.clone());
    only_close.columns.extend(
        [Role::Open, Role::High, Role::Low, Role::Volume, Role::AdjClose, Role::Symbol]
            .map(|role| (role, "none")),
    );
    only_close.columns.push((Role::Close, &position));
    Some(assign(sheet, false, &only_close, report).map(|last| {
        let layout = |column: usize| {
            let fields =
                vec![Field { column, name: Role::Close.name().into(), role: Some(Role::Close) }];
            (
                sheet.header.names[column].clone(),
                Layout { fields, label: None, may_be_trades: false, ..last.clone() },
            )
        };
        let is_time = |at: &usize| {
            last.time.iter().any(|time| time.date.iter().chain(&time.clock).any(|part| part == at))
        };
        prices.into_iter().filter(|at| !is_time(at)).map(layout).collect()
    }))
}
