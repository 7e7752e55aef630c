//! Gives each column its role: from the user's word, else from its name, else from its content.

use std::collections::{BTreeMap, HashSet};

use super::layout::{Field, Layout};
use super::sheet::Sheet;
use super::{by_content, by_name, column, times};
use crate::error::{ReadError, quoted, refusal};
use crate::notation::kind::Kind;
use crate::notation::names::{Role, rule_name};
use crate::notation::time::{TimeColumns, TimeForm};
use crate::options::Choices;
use crate::report::Report;
use crate::symbols::choose;

struct Assignment<'a> {
    sheet: &'a Sheet<'a>,
    /// The columns that have no role yet, and are not left out.
    free: Vec<usize>,
    /// None where the user said that there is no such column.
    roles: BTreeMap<Role, Option<usize>>,
}

/// `is_chosen` says that `--symbol` has already chosen this table from among several.
pub(super) fn assign(
    sheet: &Sheet,
    is_chosen: bool,
    choices: &Choices,
    report: &mut Report,
) -> Result<Layout, ReadError> {
    let Sheet { header, rows, kinds, names } = sheet;
    let mut assignment =
        Assignment { sheet, free: (0..kinds.len()).collect(), roles: BTreeMap::new() };
    let at_header =
        |error: ReadError| error.at_line(header.row.as_ref().map_or(rows[0].line, |row| row.0));
    choices.columns.iter().try_for_each(|&(role, column)| assignment.by_user(role, column))?;
    let is_chosen = assignment.keep_one_symbol(choices.symbol).map_err(at_header)? || is_chosen;
    let time = match [Role::Date, Role::Time].map(|role| assignment.roles.get(&role).copied()) {
        [Some(None), None] | [None | Some(None), Some(None)] => None,
        named => times::find(sheet, named.map(Option::flatten), choices, report)?,
    };
    assignment.free.retain(|&at| {
        let is_index =
            at == 0 && names[0].is_anonymous() && names.len() > 1 && column::is_counter(rows, 0);
        !time.as_ref().is_some_and(|time| {
            time.date.iter().chain(&time.clock).chain(&time.suffix).any(|&part| part == at)
        }) && !is_index
            && times::form(sheet, at, choices)
                .is_none_or(|form| matches!(form, TimeForm::Serial | TimeForm::Format(_)))
            && kinds[at] != Kind::Clock
    });
    assignment.by_name(&[Role::AdjClose, Role::Close]).map_err(at_header)?;
    match [Role::Close, Role::AdjClose].map(|role| assignment.column(role)) {
        [None, Some(column)] => {
            assignment.roles.extend([(Role::AdjClose, None), (Role::Close, Some(column))]);
            report.note("there is only an adjusted close, so that is the close");
        }
        [_, None] if choices.given.adjusted => {
            let error = ReadError::new("--adjusted needs an adjusted close, and there is none");
            return Err(error.advise("--columns adj_close=NAME names one"));
        }
        _ => {}
    }
    let others = [Role::Open, Role::High, Role::Low, Role::Volume, Role::Symbol];
    assignment.by_name(&others).map_err(at_header)?;
    let close = &names[assignment.by_content(time.as_ref(), report).map_err(at_header)?];
    if close.is_bid() && choices.columns.iter().all(|&(role, _)| role != Role::Close) {
        report.note("the bid is the price; --columns close=NAME takes another");
    }

    let label = assignment.free.iter().copied().find(|&column| kinds[column] == Kind::Text);
    let needs_symbols = choices.symbol.is_some() && !is_chosen;
    let symbol = assignment.column(Role::Symbol).or(label.filter(|_| needs_symbols));
    if needs_symbols && symbol.is_none() {
        let error = ReadError::new("--symbol needs a column of symbols, and there is none");
        return Err(error.advise("--columns symbol=NAME names one"));
    }
    assignment.free.retain(|&column| Some(column) != symbol);
    let may_be_trades =
        !close.has("close") && close.fits(Role::Close).is_none_or(|fit| fit.is_weak);
    assignment.note_missing(time.is_some(), may_be_trades && choices.resample.is_some(), report);
    Ok(Layout {
        first_row: header.first_row,
        header: header.row.as_ref().map(|(_, cells)| cells.clone()),
        titles: (0..kinds.len()).map(|column| sheet.title(column)).collect(),
        least_cells: header.least_cells,
        time,
        fields: assignment.fields(),
        symbol,
        label,
        may_be_trades,
    })
}

impl Assignment<'_> {
    fn column(&self, role: Role) -> Option<usize> {
        self.roles.get(&role).copied().flatten()
    }

    /// Unless the role is already settled.
    fn give(&mut self, role: Role, column: usize) {
        if *self.roles.entry(role).or_insert(Some(column)) == Some(column) {
            self.free.retain(|&free| free != column);
        }
    }

    fn by_user(&mut self, role: Role, wanted: &str) -> Result<(), ReadError> {
        let titles = &self.sheet.header.names;
        let by_name = titles
            .iter()
            .position(|title| title == wanted)
            .or_else(|| titles.iter().position(|title| rule_name(title) == rule_name(wanted)));
        let by_position = wanted
            .parse::<usize>()
            .ok()
            .and_then(|position| position.checked_sub(1))
            .filter(|&column| column < titles.len());
        match by_name.filter(|_| !wanted.is_empty()).or(by_position) {
            Some(column) => self.give(role, column),
            None if wanted.eq_ignore_ascii_case("none") && role != Role::Close => {
                _ = self.roles.insert(role, None)
            }
            None => {
                let (wanted, known) = (quoted(wanted), self.sheet.listed(0..titles.len()));
                return Err(refusal!(
                    "--columns names {wanted} for `{}`, and the columns are {known}",
                    role.name()
                ));
            }
        }
        Ok(())
    }

    /// Where a header row gives each column's symbol, leaves out the other symbols' columns. Returns whether one does.
    fn keep_one_symbol(&mut self, wanted: Option<&str>) -> Result<bool, ReadError> {
        let symbols = &self.sheet.header.symbols;
        let closes = self.free.iter().filter(|&&column| {
            self.sheet.names[column].fits(Role::Close).is_some_and(|fit| !fit.is_weak)
        });
        let mut known: Vec<String> =
            closes.filter_map(|&column| symbols.get(column).cloned()).collect();
        known.dedup();
        if known.is_empty() {
            return Ok(false);
        }
        let kept = &known[choose(&known, wanted)?];
        self.free.retain(|&column| symbols[column] == *kept || !known.contains(&symbols[column]));
        Ok(true)
    }

    fn by_name(&mut self, roles: &[Role]) -> Result<(), ReadError> {
        for &role in roles {
            if !self.roles.contains_key(&role)
                && let Some(column) =
                    by_name::best(self.sheet, role, &self.free, |role| self.column(role))?
            {
                self.give(role, column);
            }
        }
        Ok(())
    }

    /// Finds the prices that no name gave, where content agrees with those named. Returns the close.
    fn by_content(
        &mut self,
        time: Option<&TimeColumns>,
        report: &mut Report,
    ) -> Result<usize, ReadError> {
        let sheet @ Sheet { kinds, names, .. } = self.sheet;
        // Where a header names its prices, only a name that mentions another can be that one.
        let names_a_price = Role::PRICES.iter().any(|&role| {
            self.column(role)
                .is_some_and(|at| names[at].fits(role).is_some() || names[at].mentions(role))
        });
        let may_be = |role: Role, at: usize| match self.column(role) {
            Some(named) => named == at,
            None if names_a_price => {
                self.free.contains(&at) && names[at].mentions(role) && !names[at].has_number()
            }
            None => self.free.contains(&at),
        };
        let is_candidate = |&at: &usize| {
            kinds[at] == Kind::Number && Role::PRICES.iter().any(|&role| may_be(role, at))
        };
        let numeric: Vec<usize> = (0..names.len()).filter(is_candidate).collect();
        let mut found = by_content::roles(sheet, &numeric, time, &may_be);
        found.retain(|(role, _)| !self.roles.contains_key(role));
        let told = |&(role, at): &(Role, usize)| {
            format!("{} is column {}", role.name(), sheet.listed([at]))
        };
        if !found.is_empty() {
            let parts: Vec<String> = found.iter().map(told).collect();
            report.note(format!("told from the content: {}", parts.join(", ")));
        }
        found.into_iter().for_each(|(role, column)| self.give(role, column));
        self.column(Role::Close).ok_or_else(|| {
            let error = match sheet.header.row {
                Some(_) => refusal!(
                    "no column is named as the close: the header has {}",
                    sheet.listed(0..names.len())
                ),
                None => {
                    refusal!("there is no header, and the columns do not show which is the close")
                }
            };
            error.advise("name it with --columns close=NAME, or by its position from 1")
        })
    }

    /// Notes the roles that were not found, if columns that could have them are left over.
    fn note_missing(&self, has_time: bool, makes_prices: bool, report: &mut Report) {
        let lacks = |role: &Role| !self.roles.contains_key(role);
        let lacks_time = !has_time && lacks(&Role::Time) && lacks(&Role::Date);
        let may_be = |&at: &usize| {
            self.sheet.kinds[at] == Kind::Number
                || (lacks_time && self.sheet.kinds[at] == Kind::Text)
        };
        let left: Vec<usize> = self.free.iter().copied().filter(may_be).collect();
        let body = [Role::Open, Role::High, Role::Low];
        let body = if makes_prices && body.iter().all(lacks) { &[][..] } else { &body };
        let missing = body.iter().copied().chain([Role::Volume]).filter(lacks);
        let missing: Vec<&str> =
            lacks_time.then_some(Role::Time).into_iter().chain(missing).map(Role::name).collect();
        if !missing.is_empty() && !left.is_empty() {
            report.note(format!(
                "no column was found for the {}, and these have no role: {}; name each, or write \
                 none, in --columns {}=NAME",
                missing.join(", "),
                self.sheet.listed(left),
                missing.join("=NAME,")
            ));
        }
    }

    fn fields(&self) -> Vec<Field> {
        let with_role = Role::PRICES.into_iter().chain([Role::Volume, Role::AdjClose]);
        let mut fields: Vec<Field> = with_role
            .filter_map(|role| {
                Some(Field {
                    column: self.column(role)?,
                    name: role.name().into(),
                    role: Some(role),
                })
            })
            .collect();
        let mut taken: HashSet<String> = Role::PRICES
            .into_iter()
            .chain([Role::Time, Role::Volume])
            .map(|role| role.name().into())
            .collect();
        taken.extend(fields.iter().map(|field| field.name.clone()));
        for &column in &self.free {
            let title = &self.sheet.header.names[column];
            if title.is_empty() && self.sheet.kinds[column] == Kind::Empty {
                continue;
            }
            let stem =
                if title.is_empty() { format!("column_{}", column + 1) } else { rule_name(title) };
            let mut names =
                std::iter::once(stem.clone()).chain((2..).map(|count| format!("{stem}_{count}")));
            fields.extend(names.find(|name| taken.insert(name.clone())).map(|name| Field {
                column,
                name,
                role: None,
            }));
        }
        fields
    }
}
