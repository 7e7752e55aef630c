//! Hands out the slots of a group of points, all at once: each set of them is a word. A trade that any takes is followed once.

use std::ops::Range;

use ladder_reference::portfolio::slots::Taken;
use ladder_reference::series::Values;
use ladder_rules::{Amount, Point};
use ladder_simd::Lanes;

use crate::batch::Halt;
use crate::candidates::{Candidate, Candidates, STRETCH_TIMES};
use crate::course::{BarByBar, ByBits, Course};
use crate::groups::{rules_of, slots_of};
use crate::signals::{OfSymbol, SIDES, Signals};

/// The end of a chain of [`Release`]s.
const NONE: u32 = u32::MAX;

pub(crate) enum Trades<'a> {
    Shared(ByBits<'a>),
    /// For a group of one.
    Own(BarByBar<'a>),
}

/// One group on one range.
pub(crate) struct Slots<'a> {
    signals: &'a Signals<'a>,
    points: &'a [&'a Point],
    candidates: &'a Candidates,
    trades: Trades<'a>,
    /// For each byte of a candidate's rules, the points that want it.
    wanting: Box<[[u64; 256]; 4]>,
    /// For each side, the points whose size is above 0 or is a series, and whether any is a series.
    sized: [(u64, bool); 2],
    free: Counts,
    symbols: Vec<Symbol>,
    /// For each time, the first of its chain. The last chain is of those that are not in use.
    first_release: Vec<u32>,
    releases: Vec<Release>,
}

#[derive(Clone, Copy, Default)]
struct Symbol {
    /// The points in which it has a slot.
    held: u64,
    /// For each side, the points whose rules ended such a position at the time `left_at`, and so do not want it then.
    left: [u64; 2],
    left_at: usize,
}

/// A slot of some points that comes free.
#[derive(Clone, Copy, Default)]
struct Release {
    points: u64,
    next: u32,
    symbol: u16,
    side: u8,
    is_left_by_rules: bool,
}

/// A number for each point, as a word for each binary digit.
struct Counts(Vec<u64>);

impl Counts {
    fn new(counts: &[usize]) -> Self {
        let digits =
            counts.iter().fold(0, |any, count| any | count).checked_ilog2().unwrap_or(0) + 1;
        Self((0..digits).map(|digit| those(counts, |count| count >> digit & 1 == 1)).collect())
    }

    /// Those above 0.
    #[inline(always)]
    fn any(&self) -> u64 {
        self.0.iter().fold(0, |any, digit| any | digit)
    }

    #[inline(always)]
    fn raise(&mut self, mut points: u64) {
        for digit in &mut self.0 {
            (*digit, points) = (*digit ^ points, *digit & points);
        }
    }

    /// Returns those that are still above 0.
    #[inline(always)]
    fn lower(&mut self, mut points: u64) -> u64 {
        let mut any = 0;
        for digit in &mut self.0 {
            (*digit, points) = (*digit ^ points, !*digit & points);
            any |= *digit;
        }
        any
    }
}

/// A bit for each of `all` of which something `holds`.
fn those<T>(all: &[T], holds: impl Fn(&T) -> bool) -> u64 {
    all.iter().rev().fold(0, |bits, own| bits << 1 | u64::from(holds(own)))
}

impl<'a> Slots<'a> {
    pub(crate) fn new(
        signals: &'a Signals,
        points: &'a [&'a Point],
        candidates: &'a Candidates,
        trades: Trades<'a>,
    ) -> Self {
        let (count, mut wanting) = (signals.portfolio.listings.len(), Box::new([[0; 256]; 4]));
        for (at, rule) in candidates.rules.iter().enumerate() {
            let (own, table) = (
                those(points, |point| rules_of(point).any(|own| own == *rule)),
                &mut wanting[at / 8],
            );
            (0..256).filter(|byte| byte >> (at % 8) & 1 == 1).for_each(|byte| table[byte] |= own);
        }
        // A symbol has one slot at most.
        let slots = Vec::from_iter(
            points.iter().map(|point| slots_of(point).map_or(0, |own| own.0.min(count))),
        );
        Self {
            signals,
            points,
            candidates,
            trades,
            wanting,
            sized: SIDES.map(|side| {
                let is_series = points.iter().any(|point| point.side(side).size.series().is_some());
                (
                    those(points, |point| !matches!(point.side(side).size, Amount::Fixed(..=0.0))),
                    is_series,
                )
            }),
            free: Counts::new(&slots),
            symbols: vec![Symbol::default(); count],
            first_release: vec![NONE; signals.portfolio.calendar.market.range.end + 1],
            releases: Vec::new(),
        }
    }

    /// Asks for what it will read of each symbol from `time` on, which other groups have pushed out of the cache.
    #[inline(always)]
    pub(crate) fn prefetch<S: Lanes>(&self, simd: S, time: usize) {
        simd.prefetch(&self.symbols);
        simd.prefetch(&self.releases);
        if let Trades::Shared(trades) = &self.trades {
            trades.prefetch(simd, time);
        }
    }

    /// Decides some `times` of one stretch. Shows `each` every trade, the bar of its decision and the points that take it.
    /// A trade that they share has a size of 1.
    #[inline(always)]
    pub(crate) fn hand_out(
        &mut self,
        times: Range<usize>,
        mut each: impl FnMut(&Taken, usize, u64),
    ) -> Result<(), Halt> {
        let stretch = &self.candidates.stretches[times.start / STRETCH_TIMES];
        let mut later =
            &stretch[stretch.partition_point(|own| (own.time as usize) < times.start)..];
        for time in times {
            let mut free = self.release(time);
            while let [candidate, rest @ ..] = later
                && candidate.time as usize == time
            {
                if free == 0 {
                    later = &later[later.partition_point(|own| own.time as usize == time)..];
                    break;
                }
                later = rest;
                let [a, b, c, d] = candidate.rules.to_le_bytes().map(usize::from);
                let wanting = self.wanting[0][a]
                    | self.wanting[1][b]
                    | self.wanting[2][c]
                    | self.wanting[3][d];
                let points = wanting & free & !self.symbols[candidate.symbol()].held;
                if points != 0 {
                    let points = self.take(*candidate, points, &mut each)?;
                    free = self.free.lower(points);
                }
            }
        }
        Ok(())
    }

    /// Frees the slots of `time`, and returns the points that then have one.
    #[inline(always)]
    fn release(&mut self, time: usize) -> u64 {
        let (unused, mut at) = (self.first_release.len() - 1, self.first_release[time]);
        while let Some(own) = self.releases.get_mut(at as usize) {
            let symbol = &mut self.symbols[usize::from(own.symbol)];
            let is_same_time =
                u64::from(std::mem::replace(&mut symbol.left_at, time) == time).wrapping_neg();
            symbol.left = symbol.left.map(|points| points & is_same_time);
            symbol.left[usize::from(own.side) % 2] |=
                own.points & u64::from(own.is_left_by_rules).wrapping_neg();
            symbol.held &= !own.points;
            self.free.raise(own.points);
            (own.next, self.first_release[unused], at) = (self.first_release[unused], at, own.next);
        }
        self.free.any()
    }

    /// Offers a candidate to the `points` that have a slot for it, and returns those that take it.
    #[inline(always)]
    fn take(
        &mut self,
        candidate: Candidate,
        mut points: u64,
        each: &mut impl FnMut(&Taken, usize, u64),
    ) -> Result<u64, Halt> {
        let (symbol, side, time) = (candidate.symbol(), candidate.side(), candidate.time as usize);
        let (listing, own) = (&self.signals.portfolio.listings[symbol], &mut self.symbols[symbol]);
        let bar = listing.bars_before(time);
        let course = match &mut self.trades {
            Trades::Own(trades) => {
                trades.follow(symbol, bar, SIDES[side]).map_err(|_| Halt::Declined)?
            }
            Trades::Shared(trades) => {
                let (left, (sized, is_series)) =
                    (if own.left_at == time { own.left } else { [0; 2] }, self.sized[side]);
                points &= sized & !left[side];
                if trades.is_wanted(SIDES[1 - side], self.signals.spots[symbol] + bar) {
                    points &= left[1 - side];
                }
                if is_series {
                    let size = |point: &Point| {
                        OfSymbol(self.signals, symbol).read(point.side(SIDES[side]).size, bar)
                    };
                    points &=
                        those(self.points, |point| size(point).is_some_and(|size| size > 0.0));
                }
                if points == 0 { None } else { trades.follow(symbol, bar, SIDES[side]) }
            }
        };
        let Some(Course { position, frees_at, is_left_by_rules }) = course else { return Ok(0) };
        own.held |= points;
        if let Some(bar) = frees_at {
            let (then, unused) = (listing.time(bar), self.first_release.len() - 1);
            let next = self.first_release[then];
            let release =
                Release { points, next, symbol: symbol as u16, side: side as u8, is_left_by_rules };
            let at = self.first_release[unused];
            self.first_release[then] = match self.releases.get_mut(at as usize) {
                Some(old) => {
                    self.first_release[unused] = std::mem::replace(old, release).next;
                    at
                }
                None => {
                    self.releases.push(release);
                    self.releases.len() as u32 - 1
                }
            };
        }
        if let Some(position) = position {
            each(&Taken { symbol, position }, bar, points);
        }
        Ok(points)
    }
}
