//! A portfolio of slots: which entries take them.

use ladder_core::{Position, ties};
use ladder_rules::{Id, Market, Point, Portfolio, RuleError};

use super::series::OnBars;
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
