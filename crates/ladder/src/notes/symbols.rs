//! What the user should hear of a universe, without a line for each of its symbols.

use ladder_core::clock::{DAY_NS, YEAR_DAYS};
use ladder_core::{Aligned, Symbol, Times, Universe};
use ladder_rules::{Listing, Market, Portfolio, Spec};

use crate::error::Error;

/// So many symbols that all last to the end were likely chosen for that.
const SURVIVORS: usize = 20;
/// A symbol that ends no more bars than this before the calendar may only be out of date.
const STALE_BARS: usize = 5;
const YEAR_NS: f64 = YEAR_DAYS * DAY_NS as f64;
/// The most symbols that are named for one kind of note.
const MOST_NAMED: usize = 5;

pub(crate) fn of_portfolio(
    universe: &Universe,
    spec: &Spec,
    portfolio: &Portfolio,
    market: &Market,
) -> Vec<String> {
    let (symbols, calendar) = (universe.symbols(), universe.calendar());
    let read =
        symbols.iter().flat_map(|own| own.notes.iter().map(|note| (&*own.name, note.clone())));
    let mut notes = by_symbol(read.collect(), symbols.len());
    let lasts =
        |own: &Aligned| own.times.last().is_some_and(|&last| last as usize + 1 == calendar.count());
    if symbols.len() >= SURVIVORS && Aligned::all(universe).iter().all(lasts) {
        notes.push(format!(
            "all {} symbols last to the end, so those that failed or were taken over may be missing, and survivorship then flatters every result",
            symbols.len()
        ));
    }
    if universe.is_lined_up_by_date() {
        notes.push("the symbols' bars start at different times of day, and are lined up by their dates: a close in one zone may then be read before it is known in another".into());
    }
    for name in ["open", "high", "low"].into_iter().filter(|name| calendar.column(name).is_none()) {
        let lacking = lacking(universe, name)
            .filter(|_| symbols.iter().any(|own| own.bars.column(name).is_some()));
        notes.extend(
            lacking.map(|source| format!("no symbol's {name} is used, since {source} has none")),
        );
    }
    if spec.positions.is_some() && spec.score.is_none() && symbols.len() > 1 {
        notes.push("where more symbols would enter than there are free slots, the first by name do: --score ranks them".into());
    }
    notes.extend(of_range(spec, portfolio, market));
    notes
}

/// Where the symbols do not cover the range as the user may think.
fn of_range(spec: &Spec, portfolio: &Portfolio, market: &Market) -> Vec<String> {
    let (range, listings) = (&market.range, &portfolio.listings);
    let is_stale = |own: &&Listing| {
        (1..=STALE_BARS).contains(&(market.bars.count() - own.listed.end))
            && own.listed.end <= range.end
    };
    let stale = listings.iter().filter(is_stale).map(|own| {
        (own.name, "its bars end just before the others', so it counts as delisted and is sold: its file may be out of date".into())
    });
    let mut notes = by_symbol(stale.collect(), listings.len());
    if let Some(own) = portfolio.benchmark.map(|at| &listings[at]) {
        let covered =
            own.listed.end.min(range.end).saturating_sub(own.listed.start.max(range.start));
        if covered < range.len() {
            notes.push(format!(
                "the benchmark {} is listed for {covered} of the range's {} bars, and is in cash for the rest: --start and --end can make them alike",
                own.name,
                range.len()
            ));
        }
    }
    // Markets that trade on different days make a calendar whose rate changes as they come and go.
    let all = market.bars.times().filter(|_| spec.bars_per_year.is_none()).map(Times::epoch_ns);
    let years =
        all.map_or(0.0, |all| (all[range.end - 1] as f64 - all[range.start] as f64) / YEAR_NS);
    let rate = (range.len() - 1) as f64 / years;
    if years >= 0.25 && (rate / market.bars_per_year - 1.0).abs() > 0.1 {
        notes.push(format!(
            "the range has {rate:.0} bars a year and the whole calendar {:.0}, which yearly figures such as cagr and sharpe go by: --bars-per-year {rate:.0} corrects them",
            market.bars_per_year
        ));
    }
    notes
}

fn lacking<'a>(universe: &'a Universe, column: &str) -> Option<&'a str> {
    universe.symbols().iter().find(|own| own.bars.column(column).is_none()).map(|own| &*own.source)
}

/// Names the symbol that lacks a column which `error` speaks of, where others have it.
pub(crate) fn lacking_column(error: Error, universe: &Universe) -> Error {
    let Error::Rule(fault) = error else { return error };
    let mut names =
        universe.symbols().iter().flat_map(|own| own.bars.columns()).map(|column| column.name());
    let named = names.find(|name| {
        universe.calendar().column(name).is_none() && fault.message().contains(&format!("`{name}`"))
    });
    Error::Rule(
        named
            .and_then(|name| lacking(universe, name))
            .map_or(fault.clone(), |source| fault.in_symbol(source)),
    )
}

pub(crate) fn in_file(error: Error, symbol: &Symbol) -> Error {
    match error {
        Error::Rule(fault) => fault.in_symbol(&symbol.source).into(),
        error => Error::Refused { why: format!("{}: {error}", symbol.source) },
    }
}

/// Each of the `notes` with the name of its symbol. One that all so many `symbols` have stands once, and of those that differ
/// only in their figures, the first few.
pub(crate) fn by_symbol(notes: Vec<(&str, String)>, symbols: usize) -> Vec<String> {
    let words = |note: &str| note.replace(|c: char| !c.is_alphabetic(), "");
    let mut kinds: Vec<(String, Vec<(&str, String)>)> = Vec::new();
    for (name, note) in notes {
        let kind = words(&note);
        match kinds.iter_mut().find(|(known, _)| *known == kind) {
            Some((_, all)) => all.push((name, note)),
            None => kinds.push((kind, vec![(name, note)])),
        }
    }
    let lines = |(_, all): (String, Vec<(&str, String)>)| {
        if all.len() == symbols && all.iter().all(|own| own.1 == all[0].1) {
            return vec![all[0].1.clone()];
        }
        let more = (all.len() > MOST_NAMED)
            .then(|| format!("{} more symbols have a note like the last", all.len() - MOST_NAMED));
        all.iter()
            .take(MOST_NAMED)
            .map(|(name, note)| format!("{name}: {note}"))
            .chain(more)
            .collect()
    };
    kinds.into_iter().flat_map(lines).collect()
}
