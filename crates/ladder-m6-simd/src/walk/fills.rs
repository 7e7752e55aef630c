//! What a walk gives: the bars at which a vector of points trade.
//!
//! On one bar, an order at the open comes before the stops, and an order at the close after them.

use crate::simd::Lanes;
use crate::tile::{TILE_WORDS, WORD_BARS};
use crate::vector::{Bits, Vector};

#[derive(Clone, Copy)]
pub(crate) struct WordOfFills<S: Lanes> {
    /// An order ends a position, and an order enters a long or a short. A reversal does both.
    pub(crate) left: Bits<S>,
    pub(crate) entered: [Bits<S>; 2],
    /// A position ends at a price of its own, and one is held at the close.
    pub(crate) stopped: Bits<S>,
    pub(crate) held: Bits<S>,
    /// Why it was stopped. With neither a stop nor a target, it was for `flat-at`.
    pub(crate) by_stop: Bits<S>,
    pub(crate) by_target: Bits<S>,
    /// The stop was the trailing one, and the bar touched the target too.
    pub(crate) by_trail: Bits<S>,
    pub(crate) ambiguous: Bits<S>,
}

pub(crate) struct Fills<S: Lanes> {
    pub(crate) words: [WordOfFills<S>; TILE_WORDS],
    /// By word and bar, the price at which each lane that is stopped there exits. It is empty where
    /// none can be.
    pub(crate) stop_prices: Vec<[Vector<S>; WORD_BARS]>,
    /// Whether the words say why each position was stopped.
    pub(super) has_reasons: bool,
}

impl<S: Lanes> WordOfFills<S> {
    fn none(simd: S) -> Self {
        let none = Bits::splat(simd, 0);
        Self {
            left: none,
            entered: [none; 2],
            stopped: none,
            held: none,
            by_stop: none,
            by_target: none,
            by_trail: none,
            ambiguous: none,
        }
    }
}

impl<S: Lanes> Fills<S> {
    pub(crate) fn new(simd: S, has_stops: bool, has_reasons: bool) -> Self {
        let words = if has_stops { TILE_WORDS } else { 0 };
        let stop_prices = vec![[Vector::splat(simd, 1.0); WORD_BARS]; words];
        Self { words: [WordOfFills::none(simd); TILE_WORDS], stop_prices, has_reasons }
    }
}
