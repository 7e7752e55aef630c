//! A vector of points' conditions in one tile, moved from the bar of each decision to that of its fill.

use ladder_rules::{Id, Market};
use ladder_simd::{Bits, Lanes, MAX_LANES, Vector, inlined, kernel};

use super::rules::{Ids, Rules, SIDES, SIZE};
use crate::series::Store;
use crate::tile::{NOT_STARTED, TILE_WORDS, Tile};

/// A word of each lane's bars, for each word of a tile.
type Words<S> = [Bits<S>; TILE_WORDS];

/// One side's conditions.
#[derive(Clone, Copy)]
pub(crate) struct Signal<S: Lanes> {
    /// Its entry condition holds, and its exit condition does not.
    pub(crate) wanted: Words<S>,
    pub(crate) exit: Words<S>,
    /// Its stops, its size, its price and its costs allow an entry.
    pub(crate) allowed: Words<S>,
}

/// The long's and the short's. All the points of a batch take turns in them.
pub(crate) type Signals<S> = [Signal<S>; 2];

/// What a vector of points keeps from tile to tile.
#[derive(Clone, Copy)]
pub(crate) struct Decisions<S: Lanes> {
    /// For each side, the last word of each field of its signal, at the bars of the decisions.
    last: [[Bits<S>; 3]; 2],
    /// What its exit reads, and what its entry awaits, had started in every lane before the last tile.
    is_warm: [[bool; 2]; 2],
}

impl<S: Lanes> Signal<S> {
    pub(crate) fn none(simd: S) -> Self {
        let none = [Bits::splat(simd, 0); TILE_WORDS];
        Self { wanted: none, exit: none, allowed: none }
    }
}

/// The bars of a word on which an order from within `market`'s range can fill.
#[inline(always)]
pub(super) fn in_range(market: &Market, tile: Tile, word: usize) -> u64 {
    let first_bar = market.range.start + market.fill.delay_bars();
    if first_bar <= tile.start { !0 } else { tile.within(word, first_bar..NOT_STARTED) }
}

impl<S: Lanes> Decisions<S> {
    pub(crate) fn new(simd: S) -> Self {
        Self { last: [[Bits::splat(simd, 0); 3]; 2], is_warm: [[false; 2]; 2] }
    }

    /// Makes the signals of the store's tile.
    pub(crate) fn advance(
        &mut self,
        simd: S,
        store: &Store,
        rules: &Rules<S>,
        is_late: bool,
        signals: &mut Signals<S>,
    ) {
        kernel!(S, {
            let delay = inlined!(|words: &Words<S>, last: &mut Bits<S>, out: &mut Words<S>| {
                if is_late {
                    for (out, &word) in out.iter_mut().zip(words) {
                        (*out, *last) = (word.delayed(*last), word);
                    }
                } else {
                    *out = *words;
                }
            });
            // Clears each lane's bars before its first, and returns whether all those are past.
            let wait = inlined!(|words: &mut Words<S>, first_bars: [usize; MAX_LANES]| {
                for (word, bits) in words.iter_mut().enumerate() {
                    *bits = *bits
                        & Bits::from_lanes(simd, |lane| {
                            store.tile.within(word, first_bars[lane]..NOT_STARTED)
                        });
                }
                first_bars.iter().all(|&bar| bar < store.tile.end)
            });
            let (all, first) = (rules, rules.point(0));
            let awaits = first.orders.is_some() || first.varying.is_some();
            for (side, (rules, signal)) in rules.sides.iter().zip(signals).enumerate() {
                let is_warm = &mut self.is_warm[side];
                let (Some(enter), mut last) = (&rules.enter, self.last[side]) else { continue };
                let mut wanted = gather(simd, store, enter);
                if let Some(ids) = &rules.exit {
                    let exit = gather(simd, store, ids);
                    wanted.iter_mut().zip(exit).for_each(inlined!(|(wanted, exit): (
                        &mut Bits<S>,
                        Bits<S>
                    )| {
                        *wanted = *wanted & !exit
                    }));
                    delay(&exit, &mut last[1], &mut signal.exit);
                }
                if !is_warm[0] && (awaits || rules.exit.is_some()) {
                    is_warm[0] = wait(
                        &mut wanted,
                        first_bars(store, |lane| all.point(lane).exit_series(SIDES[side])),
                    );
                }
                delay(&wanted, &mut last[0], &mut signal.wanted);

                let has_size = rules.fixed[SIZE].above(Vector::splat(simd, 0.0));
                signal.allowed =
                    [has_size.pick_bits(Bits::splat(simd, !0), Bits::splat(simd, 0)); TILE_WORDS];
                if awaits || rules.series.iter().any(Option::is_some) {
                    let mut allowed = signal.allowed;
                    if awaits && !is_warm[1] {
                        is_warm[1] = wait(
                            &mut allowed,
                            first_bars(store, |lane| all.point(lane).awaited(SIDES[side])),
                        );
                    }
                    for ids in rules.series.iter().flatten() {
                        for (allowed, positive) in allowed.iter_mut().zip(gather(simd, store, ids))
                        {
                            *allowed = *allowed & positive;
                        }
                    }
                    delay(&allowed, &mut last[2], &mut signal.allowed);
                }
                self.last[side] = last;
            }
        })
    }
}

#[inline(always)]
fn gather<S: Lanes>(simd: S, store: &Store, ids: &Ids) -> Words<S> {
    let mut rows = [store.condition(ids[0] as Id); MAX_LANES];
    for (row, &id) in rows.iter_mut().zip(ids).take(S::F64_LANES).skip(1) {
        *row = store.condition(id as Id);
    }
    let mut words = [Bits::splat(simd, 0); TILE_WORDS];
    for (block, words) in words.as_chunks_mut::<MAX_LANES>().0.iter_mut().enumerate() {
        for (word, column) in words.iter_mut().zip(Vector::columns(simd, &rows, block * MAX_LANES))
        {
            *word = column.bits();
        }
    }
    words
}

/// For each lane, the bar by which all its series have started.
fn first_bars<I: Iterator<Item = Id>>(
    store: &Store,
    ids: impl Fn(usize) -> I,
) -> [usize; MAX_LANES] {
    std::array::from_fn(|lane| ids(lane).fold(0, |latest, id| latest.max(store.first_bar[id])))
}
