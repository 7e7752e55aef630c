//! Hands one point's slots out. Only the times with a free slot are looked at, and only their best candidates.
//!
//! Points that differ only in their entries, slots and sizes share each trade, which is followed once.

use std::collections::HashMap;

use ladder_reference::portfolio::ledger::Terms;
use ladder_reference::portfolio::legs::{Entry, Legs};
use ladder_reference::portfolio::slots::Taken;
use ladder_reference::series::Values;
use ladder_rules::{Allocation, Amount, Id, Market, Method, Point};

use crate::batch::Halt;
use crate::course::{BarByBar, ByBits, Course};
use crate::signals::{Candidate, Candidates, OfSymbol, SIDES, Signals, bit};

/// The shared trades of one range may take this much for each of its times, up to so many of those.
const SHARED_BYTES: [usize; 2] = [8 << 10, 8 << 10];
/// The most bits that are kept of the candidates that points want.
const MOST_WANTED_BITS: usize = 1 << 28;
/// In place of a leg, or of a time.
const NONE: u32 = u32::MAX;

/// The work on one range, with what it keeps from point to point.
pub(crate) struct Slots<'a> {
    signals: &'a Signals<'a>,
    calendar: &'a Market<'a>,
    may_take_shortcut: bool,
    pub(crate) legs: Legs<'a>,
    /// The last point's, in the order of their fills.
    pub(crate) entries: Vec<Entry>,
    /// What the trades in `followed` were [shared by](shared_part), and how they are followed.
    shared: Option<(Point, ByBits<'a>)>,
    /// For each candidate of the range. It is out of date unless it has this `stamp`.
    followed: Vec<Followed>,
    stamp: u32,
    /// By scores and entry rules, for each 64 candidates of the range that have been looked at: those that the rules want.
    wanted: HashMap<[Option<Id>; 4], Vec<Option<u64>>>,
}

/// A candidate's [`Course`], with times in place of bars.
#[derive(Clone, Copy, Default)]
struct Followed {
    stamp: u32,
    leg: u32,
    /// 0 where the rules do not enter.
    frees_at: u32,
    is_left_by_rules: bool,
    /// The other side is wanted too.
    is_contested: bool,
}

/// All of `point` that decides how a trade goes, once it is entered.
pub(crate) fn shared_part(point: &Point) -> Point {
    let mut own = point.clone();
    (own.long.size, own.short.size) = (Amount::Fixed(1.0), Amount::Fixed(1.0));
    if own.long.enter.is_none() || own.short.enter.is_none() {
        (own.long.enter, own.short.enter) = (None, None);
    }
    if let Some(Allocation { method: Method::Slots { positions, .. }, leverage }) =
        own.portfolio.as_deref_mut()
    {
        (*positions, *leverage) = (0, 0.0);
    }
    own
}

impl<'a> Slots<'a> {
    pub(crate) fn new(signals: &'a Signals, terms: Terms<'a>, may_take_shortcut: bool) -> Self {
        Self {
            signals,
            calendar: terms.calendar,
            may_take_shortcut: may_take_shortcut && terms.calendar.sessions().is_none(),
            legs: Legs::new(terms),
            entries: Vec::new(),
            shared: None,
            followed: Vec::new(),
            stamp: 0,
            wanted: HashMap::new(),
        }
    }

    /// Finds the `entries` of `point`.
    pub(crate) fn run(&mut self, point: &'a Point) -> Result<(), Halt> {
        let Self { signals, calendar, legs, entries, shared, followed, stamp, wanted, .. } = self;
        let (signals, calendar, listings) = (*signals, *calendar, &signals.portfolio.listings);
        let (terms, candidates) = (
            Terms::new(signals.portfolio, calendar, point, signals.costs(point)),
            signals.candidates(point),
        );
        let (first, end) =
            (candidates.start(calendar.range.start), candidates.start(calendar.range.end));
        if wanted.len() * (end - first) > MOST_WANTED_BITS {
            wanted.clear();
        }
        let key = [
            Some(candidates.scores[0]),
            Some(candidates.scores[1]),
            point.long.enter,
            point.short.enter,
        ];
        let wanted = wanted.entry(key).or_insert_with(|| vec![None; (end - first).div_ceil(64)]);
        let time_of = |symbol: usize, bar: Option<usize>| {
            bar.map_or(calendar.range.end, |bar| listings[symbol].time(bar))
        };
        entries.clear();
        if self.may_take_shortcut && point.orders.is_none() {
            let (part, most_bytes) =
                (shared_part(point), SHARED_BYTES[0] * calendar.range.len().min(SHARED_BYTES[1]));
            shared.take_if(|(known, _)| *known != part || legs.bytes() > most_bytes);
            let (_, trades) = shared.get_or_insert_with(|| {
                legs.restart(terms);
                followed.resize(end - first, Followed::default());
                *stamp += 1;
                (part, ByBits::new(signals, point, calendar))
            });
            // For each symbol, the time and side of the decision that ended its last position, when that side is not wanted.
            let (mut left, sizes, stamp) =
                (vec![(NONE, 0); listings.len()], [point.long.size, point.short.size], *stamp);
            hand_out(signals, point, calendar, wanted, |place, time, candidate| {
                let (symbol, side, own) =
                    (candidate.symbol(), candidate.side(), &mut followed[place]);
                let bar = || candidate.spot as usize - signals.spots[symbol];
                if own.stamp != stamp {
                    *own = Followed {
                        stamp,
                        is_contested: trades.is_wanted(SIDES[1 - side], candidate.spot as usize),
                        ..Followed::default()
                    };
                    if let Some(Course { position, frees_at, is_left_by_rules }) =
                        trades.follow(symbol, bar(), SIDES[side])
                    {
                        own.leg =
                            position.map_or(NONE, |position| legs.add(Taken { symbol, position }));
                        (own.frees_at, own.is_left_by_rules) =
                            (time_of(symbol, frees_at) as u32, is_left_by_rules);
                    }
                }
                let size = match sizes[side] {
                    Amount::Fixed(size) => size,
                    series => OfSymbol(signals, symbol).read(series, bar()).unwrap_or(0.0),
                };
                let is_barred = |side: usize| left[symbol] == (time as u32, side as u32);
                if (own.frees_at == 0)
                    | (size <= 0.0)
                    | is_barred(side)
                    | (own.is_contested & !is_barred(1 - side))
                {
                    return Ok(None);
                }
                left[symbol] =
                    (if own.is_left_by_rules { own.frees_at } else { NONE }, side as u32);
                entries.extend((own.leg != NONE).then_some((own.leg, size)));
                Ok(Some(own.frees_at as usize))
            })?;
        } else {
            let symbols =
                Vec::from_iter((0..listings.len()).map(|symbol| OfSymbol(signals, symbol)));
            let mut trades = BarByBar::new(&symbols, point, calendar);
            *shared = None;
            legs.restart(terms);
            hand_out(signals, point, calendar, wanted, |_, _, candidate| {
                let symbol = candidate.symbol();
                let course = trades.follow(
                    symbol,
                    candidate.spot as usize - signals.spots[symbol],
                    SIDES[candidate.side()],
                );
                let Some(Course { position, frees_at, .. }) = course.map_err(|_| Halt::Declined)?
                else {
                    return Ok(None);
                };
                entries.extend(
                    position.map(|position| (legs.add(Taken { symbol, position }), position.size)),
                );
                Ok(Some(time_of(symbol, frees_at)))
            })?;
        }
        // An order that waited for its symbol's next bar fills after later ones.
        if listings.iter().any(|own| own.has_holes()) {
            entries.sort_by_key(|&(leg, _)| legs.time(leg));
        }
        Ok(())
    }
}

/// Offers `take` each candidate that `point` wants while there is a slot for it, with its place among those of the range
/// and its time. If it takes the slot, it says until when.
#[inline(always)]
fn hand_out(
    signals: &Signals,
    point: &Point,
    calendar: &Market,
    wanted: &mut [Option<u64>],
    mut take: impl FnMut(usize, usize, Candidate) -> Result<Option<usize>, Halt>,
) -> Result<(), Halt> {
    let Some(Method::Slots { positions: mut free, .. }) =
        point.portfolio.as_ref().map(|own| own.method)
    else {
        return Ok(());
    };
    let (candidates, range): (&Candidates, _) = (signals.candidates(point), &calendar.range);
    let (first, enters) =
        (candidates.start(range.start), SIDES.map(|side| signals.bits(point, side)[0]));
    let all = &candidates.all[first..];
    let look = |word: usize| {
        let some = all[64 * word..].iter().take(64).enumerate();
        some.fold(0, |bits, (at, own)| {
            bits | u64::from(bit(enters[own.side()], own.spot as usize)) << at
        })
    };
    // The slots that come free at each time, and the time from which each symbol has none.
    let (mut freed, mut free_from) =
        (vec![0_u32; range.end + 1], vec![0_u32; signals.portfolio.listings.len()]);
    for time in range.clone() {
        free += freed[time] as usize;
        let (mut place, end) = (candidates.start(time) - first, candidates.start(time + 1) - first);
        while (free > 0) & (place < end) {
            let bits = *wanted[place / 64].get_or_insert_with(|| look(place / 64)) >> (place % 64);
            if bits == 0 {
                place = (place | 63) + 1;
                continue;
            }
            place += bits.trailing_zeros() as usize;
            if place < end
                && free_from[all[place].symbol()] as usize <= time
                && let Some(then) = take(place, time, all[place])?
            {
                (free, freed[then], free_from[all[place].symbol()]) =
                    (free - 1, freed[then] + 1, then as u32);
            }
            place += 1;
        }
    }
    Ok(())
}
