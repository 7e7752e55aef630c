//! Gives each column its role: from the user's word, else from its name, else from its content.

use std::collections::{BTreeMap, HashSet};

use super::layout::{Field, Layout};
use super::sheet::Sheet;
use super::{by_content, column, times};
use crate::error::{ReadError, listed, quoted, refusal};
use crate::notation::kind::Kind;
use crate::notation::names::{Name, Role, rule_name};
use crate::notation::number::Readings;
use crate::notation::time::{TimeColumns, TimeForm};
use crate::options::Choices;
use crate::report::Report;
use crate::symbols::{no_such_symbol, several_symbols};

struct Assignment<'a> {
    sheet: &'a Sheet<'a>,
    names: &'a [Name],
    /// The columns that have no role yet, and are not left out.
    free: Vec<usize>,
    /// None where the user said that there is no such column.
    roles: BTreeMap<Role, Option<usize>>,
    notes: Vec<String>,
}

pub(super) fn assign(
    sheet: &Sheet,
    choices: &Choices,
    report: &mut Report,
) -> Result<Layout, ReadError> {
    let names = &sheet.names;
    let mut assignment = Assignment {
        sheet,
        names,
        free: (0..sheet.kinds.len()).collect(),
        roles: BTreeMap::new(),
        notes: Vec::new(),
    };
    let at_header = |error: ReadError| {
        error.at_line(sheet.header.row.as_ref().map_or(sheet.rows[0].line, |&(line, _)| line))
    };
    choices.columns.iter().try_for_each(|&(role, column)| assignment.by_user(role, column))?;
    let has_symbol_row = assignment.keep_one_symbol(choices.symbol).map_err(at_header)?;
    let time = match [Role::Date, Role::Time].map(|role| assignment.roles.get(&role).copied()) {
        [Some(None), None] | [None | Some(None), Some(None)] => None,
        [date, time] => times::find(sheet, names, date.flatten(), time.flatten())?,
    };
    let time_columns: Vec<usize> = time
        .iter()
        .flat_map(|time| [Some(time.date), time.clock.map(|clock| clock.0)])
        .flatten()
        .collect();
    let Assignment { free, names, .. } = &mut assignment;
    free.retain(|&column| {
        let is_index = names[column].is_anonymous()
            && column == 0
            && names.len() > 1
            && column::is_counter(sheet.rows, column);
        !time_columns.contains(&column)
            && !is_index
            && times::form(sheet, &names[column], column)
                .is_none_or(|form| form == TimeForm::Serial)
            && sheet.kinds[column] != Kind::Clock
    });
    assignment.by_name().map_err(at_header)?;
    if assignment.column(Role::Close).is_none() {
        assignment.by_content(time).map_err(at_header)?;
    } else if !sheet.has_names() {
        assignment.around_close(time);
    }

    let label = assignment.free.iter().copied().find(|&column| sheet.kinds[column] == Kind::Text);
    let symbol = assignment
        .column(Role::Symbol)
        .or(label.filter(|_| choices.symbol.is_some() && !has_symbol_row));
    if choices.symbol.is_some() && symbol.is_none() && !has_symbol_row {
        return Err(ReadError::new(
            "--symbol needs a column of symbols, and there is none; --columns symbol=NAME names one",
        ));
    }
    if choices.given.adjusted
        && assignment.column(Role::AdjClose).is_none()
        && assignment.notes.iter().all(|note| note != ONLY_ADJUSTED)
    {
        return Err(ReadError::new(
            "--adjusted needs an adjusted close, and there is none; --columns adj_close=NAME names one",
        ));
    }
    assignment.free.retain(|&column| Some(column) != symbol);
    let fields = assignment.fields();
    report.notes.extend(assignment.notes);
    Ok(Layout {
        first_row: sheet.header.first_row,
        header: sheet.header.row.as_ref().map(|(_, cells)| cells.clone()),
        titles: (0..sheet.kinds.len()).map(|column| sheet.title(column)).collect(),
        least_cells: sheet.header.least_cells,
        time,
        fields,
        symbol,
        label,
    })
}

const ONLY_ADJUSTED: &str = "there is only an adjusted close, so that is the close";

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

    fn listed(&self, columns: impl IntoIterator<Item = usize>) -> String {
        listed(columns.into_iter().map(|column| self.sheet.title(column)))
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
                let (wanted, known) = (quoted(wanted), self.listed(0..titles.len()));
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
            self.names[column].fits(Role::Close).is_some_and(|fit| !fit.is_weak)
        });
        let mut known: Vec<String> =
            closes.filter_map(|&column| symbols.get(column).cloned()).collect();
        known.dedup();
        let kept = match wanted {
            _ if known.is_empty() => return Ok(false),
            None if known.len() == 1 => return Ok(true),
            None => return Err(several_symbols(&known)),
            Some(wanted) => known
                .iter()
                .find(|symbol| symbol.eq_ignore_ascii_case(wanted))
                .ok_or_else(|| no_such_symbol(wanted, &known))?,
        };
        self.free.retain(|&column| symbols[column] == *kept || !known.contains(&symbols[column]));
        Ok(true)
    }

    fn by_name(&mut self) -> Result<(), ReadError> {
        for role in [
            Role::AdjClose,
            Role::Close,
            Role::Open,
            Role::High,
            Role::Low,
            Role::Volume,
            Role::Symbol,
        ] {
            if let Some(column) = self.named(role)? {
                self.give(role, column);
            }
        }
        // `AAPL.Close` goes with `AAPL.Open`, and a user's own `rsi_high` with nothing.
        let qualified = |assignment: &Self, role: Role| -> Vec<(usize, String)> {
            let numeric = assignment
                .free
                .iter()
                .copied()
                .filter(|&column| assignment.sheet.kinds[column] == Kind::Number);
            numeric
                .filter_map(|column| Some((column, assignment.names[column].qualifier(role)?)))
                .collect()
        };
        if self.column(Role::Close).is_none() && self.column(Role::AdjClose).is_none() {
            match &qualified(self, Role::Close)[..] {
                [] => {}
                [(column, _)] => self.give(Role::Close, *column),
                several => {
                    return Err(
                        self.ambiguous(Role::Close, several.iter().map(|&(column, _)| column))
                    );
                }
            }
        }
        let of_close = self
            .column(Role::Close)
            .and_then(|column| self.names[column].qualifier(Role::Close))
            .filter(|words| !words.is_empty());
        for role in [Role::Open, Role::High, Role::Low, Role::Volume] {
            let candidates = qualified(self, role);
            let same = candidates.iter().find(|(_, words)| Some(words) == of_close.as_ref());
            // `Volume BTC` is the volume, and `volume_sma` is the user's own.
            let is_unit = |&&(column, _): &&(usize, String)| {
                let unit = self.sheet.header.names[column]
                    .get(6..)
                    .unwrap_or_default()
                    .trim_matches([' ', '_', '(', ')']);
                role == Role::Volume
                    && unit.len() >= 3
                    && unit.bytes().all(|byte| byte.is_ascii_uppercase())
                    && !["SMA", "EMA"].contains(&unit)
            };
            let in_unit = candidates
                .iter()
                .filter(is_unit)
                .min_by_key(|(column, _)| self.names[*column].is_in_money());
            let in_money = candidates.iter().find(|(column, _)| {
                role == Role::Volume && self.names[*column].fits(role).is_some()
            });
            if let Some(&(column, _)) = same.or(in_unit).or(in_money) {
                self.give(role, column);
            }
        }
        if let (None, Some(column)) = (self.column(Role::Close), self.column(Role::AdjClose)) {
            self.roles.extend([(Role::AdjClose, None), (Role::Close, Some(column))]);
            self.notes.push(ONLY_ADJUSTED.into());
        }
        Ok(())
    }

    /// The free column whose whole name best fits `role`.
    fn named(&self, role: Role) -> Result<Option<usize>, ReadError> {
        if self.roles.contains_key(&role) {
            return Ok(None);
        }
        let Sheet { rows, kinds, .. } = self.sheet;
        let is_weak_close = self
            .column(Role::Close)
            .is_some_and(|close| self.names[close].fits(Role::Close).is_none_or(|fit| fit.is_weak));
        let names_a_bar = [Role::Open, Role::High, Role::Low]
            .iter()
            .all(|&role| self.names.iter().any(|name| name.fits(role).is_some()));
        let fitting = self.free.iter().filter_map(|&column| {
            // A volume in money comes last, after one in any other unit.
            let is_turnover = role == Role::Volume && self.names[column].is_in_money();
            let fit = self.names[column].fits(role).filter(|_| !is_turnover)?;
            let is_borne_out = match role {
                Role::Symbol => kinds[column] == Kind::Text,
                Role::Close => {
                    kinds[column] == Kind::Number
                        && (names_a_bar || self.column(Role::AdjClose).is_none())
                }
                Role::Open | Role::High | Role::Low if names_a_bar => kinds[column] == Kind::Number,
                // Beside a plain `close`, a `v` or a `max` is more likely the user's own.
                Role::Open
                | Role::High
                | Role::Low
                | Role::Volume
                | Role::AdjClose
                | Role::Date
                | Role::Time => {
                    let is_word = self.sheet.header.names[column].len() > 1;
                    kinds[column] == Kind::Number
                        && (is_weak_close || (self.column(Role::Open).is_some() && is_word))
                }
            };
            // MetaTrader's `<VOL>` is 0 throughout, and its `<TICKVOL>` has the activity.
            let is_idle = role == Role::Volume
                && column::cells(rows, column).all(|cell| Readings::of(cell).any() == Some(0.0));
            (!fit.is_weak || is_borne_out).then_some((is_idle, fit, column))
        });
        let fitting: Vec<_> = fitting.collect();
        let Some(&(is_idle, fit, best)) = fitting.iter().min() else { return Ok(None) };
        let differs = |column: usize| rows.iter().any(|row| row.cell(column) != row.cell(best));
        let rivals = fitting
            .iter()
            .filter(|rival| (rival.0, rival.1) == (is_idle, fit))
            .map(|rival| rival.2);
        if Role::PRICES.contains(&role) && rivals.clone().any(differs) {
            return Err(self.ambiguous(role, rivals));
        }
        Ok(Some(best))
    }

    fn ambiguous(&self, role: Role, columns: impl Iterator<Item = usize> + Clone) -> ReadError {
        let (name, first) = (role.name(), columns.clone().next().unwrap_or(0) + 1);
        let error = refusal!("more than one column could be the {name}: {}", self.listed(columns));
        error.advise(&format!("choose by name or position, as in --columns {name}={first}"))
    }

    fn by_content(&mut self, time: Option<TimeColumns>) -> Result<(), ReadError> {
        let numeric: Vec<usize> = self
            .free
            .iter()
            .copied()
            .filter(|&column| self.sheet.kinds[column] == Kind::Number)
            .collect();
        // A file that names some of its prices has no close under another name.
        let names_a_price =
            self.roles.iter().any(|(role, column)| column.is_some() && Role::PRICES.contains(role));
        let found =
            if names_a_price { Vec::new() } else { by_content::roles(self.sheet, &numeric, time) };
        if found.is_empty() {
            let columns = match self.sheet.header.row {
                Some(_) => format!(
                    "no column is named as the close: the header has {}",
                    self.listed(0..self.names.len())
                ),
                None => "there is no header, and the columns do not show which is the close".into(),
            };
            return Err(ReadError::new(columns)
                .advise("name it with --columns close=NAME, or by its position from 1"));
        }
        let parts: Vec<String> = found
            .iter()
            .map(|&(role, column)| format!("{} is column {}", role.name(), self.listed([column])))
            .collect();
        self.notes.push(format!("told from the content: {}", parts.join(", ")));
        found.into_iter().for_each(|(role, column)| self.give(role, column));
        Ok(())
    }

    /// Without a header, finds the prices that the user did not name, if content agrees with those named.
    fn around_close(&mut self, time: Option<TimeColumns>) {
        let is_open = |column: &usize| {
            self.free.contains(column)
                || Role::PRICES.iter().any(|&role| self.column(role) == Some(*column))
        };
        let numeric: Vec<usize> = (0..self.names.len())
            .filter(|&column| self.sheet.kinds[column] == Kind::Number)
            .filter(is_open)
            .collect();
        let found = by_content::roles(self.sheet, &numeric, time);
        if found.iter().all(|&(role, column)| {
            role == Role::Volume || self.column(role).is_none_or(|named| named == column)
        }) {
            found.into_iter().for_each(|(role, column)| self.give(role, column));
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
