//! A portfolio of slots: which entries take them, and the money of those.

use ladder_core::{Position, Reason, ties};
use ladder_rules::{Id, Market, Point, Portfolio, RuleError};

use super::ledger::{Details, Ledger, Lot, Price};
use super::series::OnBars;
use crate::books::Books;
use crate::positions::{Order, State, Trader};
use crate::series::Series;

/// A position that had a slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Taken {
    /// Its symbol.
    pub symbol: usize,
    /// On that symbol's own bars.
    pub position: Position,
}

/// The positions in the order of their fills, and what stands for each symbol after the last close.
pub(super) fn walk(
    portfolio: &Portfolio,
    calendar: &Market,
    point: &Point,
    (slots, scores): (usize, [Id; 2]),
    series: &[Vec<Series>],
) -> Result<(Vec<Taken>, Vec<State>), RuleError> {
    let listings = &portfolio.listings;
    let values: Vec<_> =
        listings.iter().zip(series).map(|(listing, series)| OnBars { listing, series }).collect();
    let mut traders: Vec<_> =
        values.iter().map(|own| Trader::new(&own.listing.market, point, own)).collect();
    // Whether each symbol has a position that will remain or an entry that waits, and each entry with its fill's bar.
    let (mut has_slot, mut accepted) = (vec![false; listings.len()], Vec::new());
    for time in calendar.range.clone() {
        let mut decisions: Vec<(Option<u64>, usize, usize, Order)> = Vec::new();
        for (symbol, (listing, trader)) in listings.iter().zip(&mut traders).enumerate() {
            let Some(bar) = listing.bar_at(time) else { continue };
            let order = trader
                .reach(bar)
                .and_then(|()| trader.decide(bar))
                .map_err(|error| error.in_symbol(listing.name))?;
            has_slot[symbol] = trader.will_remain(&order, bar);
            let own = order
                .entries
                .iter()
                .flatten()
                .filter_map(|plan| series[symbol][scores[plan.side as usize]].at(time));
            decisions.push((own.map(ties::descending_key).min(), symbol, bar, order));
        }
        decisions.sort_by_key(|&(key, symbol, ..)| (key, symbol));
        let mut free = slots - has_slot.iter().filter(|&&has| has).count();
        for (key, symbol, bar, mut order) in decisions {
            if key.is_some() && free > 0 {
                (free, has_slot[symbol]) = (free - 1, true);
                accepted.push((symbol, bar + calendar.fill.delay_bars()));
            } else {
                order.entries = [None; 2];
            }
            traders[symbol]
                .place(bar, order)
                .map_err(|error| error.in_symbol(listings[symbol].name))?;
        }
    }
    let states = traders
        .iter()
        .map(|trader| if calendar.close_at_end { State::default() } else { trader.state() })
        .collect();
    for (listing, trader) in listings.iter().zip(&mut traders) {
        trader.finish(
            listing.bars_before(calendar.range.end).saturating_sub(1),
            calendar.close_at_end,
        );
    }
    let filled = |(symbol, bar): (usize, usize)| {
        let positions = &traders[symbol].positions;
        Some(Taken {
            symbol,
            position: positions[positions.binary_search_by_key(&bar, |own| own.entry_bar).ok()?],
        })
    };
    let mut taken: Vec<Taken> = accepted.into_iter().filter_map(filled).collect();
    taken.sort_by_key(|own| listings[own.symbol].time(own.position.entry_bar));
    Ok((taken, states))
}

/// What the positions so far come to at one time.
#[derive(Clone, Copy, Default)]
struct Known {
    /// The cash that comes in before that time's fills, and after them.
    early: f64,
    late: f64,
    /// The positions' value at the moment of the fills, and the sum of their absolute values.
    value: f64,
    gross: f64,
}

/// The money of `taken`. A position's whole course is known at its entry, and is booked then.
pub(super) fn books(mut ledger: Ledger, taken: &[Taken]) -> (Books, Details) {
    let (terms, range) = (ledger.terms, ledger.terms.calendar.range.clone());
    let mut known = vec![Known::default(); range.len()];
    let settle = |ledger: &mut Ledger, known: &[Known], end: usize| {
        for time in ledger.now..end {
            ledger.cash += known[time - range.start].early + known[time - range.start].late;
            ledger.settle(time + 1);
        }
    };
    let (mut filling, mut equity, mut used) = (None, 1.0, 0.0);
    for Taken { symbol, position } in taken {
        let (
            &Position { side, entry_price, exit_price, size, reason, ambiguous, .. },
            (listing, costs),
        ) = (position, terms.of(*symbol));
        let time = listing.time(position.entry_bar);
        if filling.replace(time) != Some(time) {
            settle(&mut ledger, &known, time);
            let now = &mut known[time - range.start];
            ledger.cash += std::mem::take(&mut now.early);
            (equity, used) = (ledger.equity(now.value), now.gross);
        }
        let commitment =
            (size * equity).min(ties::difference(terms.leverage * equity, used)).max(0.0);
        used += commitment;
        let [entry_cost, exit_cost] = costs.of_fills(position);
        let entry = Price { time, price: entry_price, cost: entry_cost };
        let size = if commitment == size * equity { size } else { commitment / equity };
        let mut lot =
            Lot { symbol: *symbol, side, units: 0.0, basis: 0.0, equity, size, entry, ambiguous };
        let paid = ledger.buy(&mut lot, entry.units(side, commitment), entry);
        ledger.cash = ties::difference(ledger.cash, paid);

        let lasts = matches!(reason, Reason::Open | Reason::End);
        let exit = Price {
            time: if lasts { range.end - 1 } else { listing.time(position.exit_bar) },
            price: exit_price,
            cost: exit_cost,
        };
        let is_early = exit.time > time
            && !lasts
            && (!terms.is_at_open() || matches!(reason, Reason::Signal | Reason::Time));
        let (closes, fills) = (
            time..exit.time + usize::from(reason == Reason::Open),
            time + 1..exit.time + usize::from(!is_early),
        );
        ledger.hold(&lot, closes.clone());
        for (known, price) in
            known[fills.start - range.start..].iter_mut().zip(terms.fill_prices(*symbol, fills))
        {
            known.value += lot.units * price;
            known.gross += lot.units.abs() * price;
        }
        if costs.charges(side).is_some() {
            closes.for_each(|time| known[time - range.start].late -= ledger.carry(&mut lot, time));
        }
        let (received, then) =
            (ledger.end(&lot, exit, reason), &mut known[exit.time - range.start]);
        match reason {
            Reason::Open => {}
            _ if is_early => then.early += received,
            _ => then.late += received,
        }
    }
    settle(&mut ledger, &known, range.end);
    ledger.finish()
}
