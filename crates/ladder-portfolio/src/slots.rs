//! Hands one point's slots out. Only the times with a free slot are looked at, and only their best candidates.

use ladder_reference::portfolio::slots::Taken;
use ladder_rules::{Market, Method, Point};

use crate::batch::Halt;
use crate::course::{BarByBar, ByBits, Course, Follow};
use crate::signals::{OfSymbol, SIDES, Signals, bit};

/// The positions of `point`, in the order of their fills.
pub(crate) fn taken(
    signals: &Signals,
    point: &Point,
    calendar: &Market,
    may_take_shortcut: bool,
) -> Result<Vec<Taken>, Halt> {
    if may_take_shortcut && point.orders.is_none() && calendar.sessions().is_none() {
        return hand_out(signals, point, calendar, ByBits::new(signals, point, calendar));
    }
    let symbols = Vec::from_iter(
        (0..signals.portfolio.listings.len()).map(|symbol| OfSymbol(signals, symbol)),
    );
    hand_out(signals, point, calendar, BarByBar::new(&symbols, point, calendar))
}

fn hand_out(
    signals: &Signals,
    point: &Point,
    calendar: &Market,
    mut trades: impl Follow,
) -> Result<Vec<Taken>, Halt> {
    let Some(Method::Slots { positions: mut free, .. }) =
        point.portfolio.as_ref().map(|own| own.method)
    else {
        return Ok(Vec::new());
    };
    let (listings, candidates, end) =
        (&signals.portfolio.listings, signals.candidates(point), calendar.range.end);
    let enters = SIDES.map(|side| signals.bits(point, side)[0]);
    // The slots that come free at each time, and the time from which each symbol has none.
    let (mut freed, mut free_from, mut taken) =
        (vec![0_u32; end + 1], vec![0_u32; listings.len()], Vec::new());
    let (mut last_fill, mut is_in_order) = (0, true);
    for time in calendar.range.clone() {
        free += freed[time] as usize;
        for candidate in candidates.at(time) {
            let (symbol, side, spot) =
                (candidate.symbol(), candidate.side(), candidate.spot as usize);
            if free == 0 {
                break;
            } else if !bit(enters[side], spot) | (time < free_from[symbol] as usize) {
                continue;
            }
            let Some(Course { position, frees_at }) =
                trades.follow(symbol, spot - signals.spots[symbol], SIDES[side])?
            else {
                continue;
            };
            let listing = &listings[symbol];
            let then = frees_at.map_or(end, |bar| listing.time(bar));
            (free, freed[then], free_from[symbol]) = (free - 1, freed[then] + 1, then as u32);
            if let Some(position) = position {
                is_in_order &= std::mem::replace(&mut last_fill, listing.time(position.entry_bar))
                    <= last_fill;
                taken.push(Taken { symbol, position });
            }
        }
    }
    if !is_in_order {
        taken.sort_by_key(|own| listings[own.symbol].time(own.position.entry_bar));
    }
    Ok(taken)
}
