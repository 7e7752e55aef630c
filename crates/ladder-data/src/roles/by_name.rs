//! The column that a role goes to by its name.

use super::column;
use super::sheet::Sheet;
use crate::error::{ReadError, refusal};
use crate::notation::kind::Kind;
use crate::notation::names::Role;
use crate::notation::number::Readings;

/// How a name points to a role, the surest way first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    /// `BidOpen` beside `BidClose`.
    LikeTheClose,
    Whole,
    Bid,
    /// `AAPL.Close`, and `Volume BTC`.
    Qualified,
    /// A volume in money comes after one in any other unit.
    InMoney,
}

/// The one of `free` whose name best fits `role`. `given` has the columns of the roles before it.
pub(super) fn best(
    sheet: &Sheet,
    role: Role,
    free: &[usize],
    given: impl Fn(Role) -> Option<usize>,
) -> Result<Option<usize>, ReadError> {
    const BODY: [Role; 3] = [Role::Open, Role::High, Role::Low];
    let Sheet { rows, kinds, names, .. } = sheet;
    let close = given(Role::Close).map(|column| &names[column]);
    let around = close.map(|name| name.around_close()).unwrap_or_default();
    let is_weak_close =
        close.is_some_and(|name| name.fits(Role::Close).is_none_or(|fit| fit.is_weak));
    let names_a_bar = BODY.iter().all(|&role| names.iter().any(|name| name.fits(role).is_some()));
    let values = |at: usize| rows.iter().map(move |row| Readings::of(row.cell(at)).any());
    let is_near_close = |column: usize| {
        let pairs = given(Role::Close).into_iter().flat_map(|at| values(at).zip(values(column)));
        pairs.filter_map(|(a, b)| Some(a? / b?)).any(|ratio| (0.5..2.0).contains(&ratio))
    };
    let is_borne_out = |column: usize| match role {
        Role::Symbol => kinds[column] == Kind::Text,
        _ if kinds[column] != Kind::Number => false,
        Role::Close => names_a_bar || given(Role::AdjClose).is_none(),
        Role::Open | Role::High | Role::Low if names_a_bar => true,
        Role::Open | Role::High | Role::Low if !is_near_close(column) => false,
        // Beside a plain `close`, a `v` or a `max` is more likely the user's own.
        Role::Open
        | Role::High
        | Role::Low
        | Role::Volume
        | Role::AdjClose
        | Role::Date
        | Role::Time => {
            is_weak_close || (given(Role::Open).is_some() && sheet.header.names[column].len() > 1)
        }
    };
    let way = |column: usize| {
        let (name, is_number) = (&names[column], kinds[column] == Kind::Number);
        let fit = name.fits(role).filter(|fit| !fit.is_weak || is_borne_out(column));
        let heads_a_bar = || {
            let around = name.around_close();
            BODY.iter().all(|&role| names.iter().any(|other| other.fits_between(role, &around)))
        };
        let is_qualified = match role {
            _ if !is_number || name.has("other") => false,
            Role::Close => {
                given(Role::AdjClose).is_none() && (name.mentions(role) || heads_a_bar())
            }
            _ => role == Role::Volume && name.mentions(role) && name.has_unit,
        };
        let way = match fit {
            _ if is_number && name.fits_between(role, &around) => {
                return Some((Way::LikeTheClose, None));
            }
            None if !is_qualified => return None,
            _ if role == Role::Volume && name.has("money") => Way::InMoney,
            Some(_) => Way::Whole,
            None if name.is_bid() => Way::Bid,
            None => Way::Qualified,
        };
        Some((way, fit))
    };
    // MetaTrader's `<VOL>` is 0 throughout, and its `<TICKVOL>` has the activity.
    // Beside trades, what only rises is a running total or their numbers.
    let is_idle = |column: usize| {
        let rises =
            || values(column).is_sorted() && values(column).next() != values(column).next_back();
        role == Role::Volume
            && (column::cells(rows, column).all(|cell| Readings::of(cell).any() == Some(0.0))
                || (is_weak_close && !names_a_bar && rises()))
    };
    let ranked: Vec<_> =
        free.iter().filter_map(|&at| way(at).map(|way| ((is_idle(at), way), at))).collect();
    let Some(&(rank, best)) = ranked.iter().min() else { return Ok(None) };
    let rivals = ranked.iter().filter(|rival| rival.0 == rank).map(|rival| rival.1);
    let differs = |column: usize| rows.iter().any(|row| row.cell(column) != row.cell(best));
    if Role::PRICES.contains(&role) && rivals.clone().any(differs) {
        let (name, columns, first) = (role.name(), sheet.listed(rivals), best + 1);
        let error = refusal!("more than one column could be the {name}: {columns}");
        return Err(
            error.advise(&format!("choose by name or position, as in --columns {name}={first}"))
        );
    }
    Ok(Some(best))
}
