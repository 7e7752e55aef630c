//! What a walk gives: the bars at which a vector of points trade.
//!
//! On one bar, an order at the open comes before the stops, and an order at the close after them.

use ladder_simd::{Bits, Lanes, Vector};

use crate::tile::{TILE_WORDS, WORD_BARS};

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
    /// The stop was the trailing one, and the bar's path had to be guessed.
    pub(crate) by_trail: Bits<S>,
    pub(crate) ambiguous: Bits<S>,
    /// The general walk alone sets these: the rules would have ended it without the clock, and it was stopped
    /// before the bar's worst price.
    pub(crate) by_signal: Bits<S>,
    pub(crate) spared: Bits<S>,
}

pub(crate) struct Fills<S: Lanes> {
    pub(crate) words: [WordOfFills<S>; TILE_WORDS],
    /// By word and bar, the price at which each lane that is stopped there exits. It is empty where
    /// none can be.
    pub(crate) stop_prices: Vec<[Vector<S>; WORD_BARS]>,
    /// The same for each lane that enters. It is empty where all entries are at the market.
    pub(crate) entry_prices: Vec<[Vector<S>; WORD_BARS]>,
    /// Whether the words have `by_signal`.
    pub(crate) names_signals: bool,
    /// Whether the words say why each position was stopped.
    pub(super) has_reasons: bool,
}

impl<S: Lanes> WordOfFills<S> {
    #[inline(always)]
    pub(super) fn none(simd: S) -> Self {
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
            by_signal: none,
            spared: none,
        }
    }
}

impl<S: Lanes> Fills<S> {
    /// `has_prices` says whether exits, and entries, can have prices of their own.
    pub(super) fn new(simd: S, has_prices: [bool; 2], has_reasons: bool) -> Self {
        let [stop_prices, entry_prices] = has_prices.map(|has| {
            vec![[Vector::splat(simd, 1.0); WORD_BARS]; if has { TILE_WORDS } else { 0 }]
        });
        Self {
            words: [WordOfFills::none(simd); TILE_WORDS],
            stop_prices,
            entry_prices,
            names_signals: false,
            has_reasons,
        }
    }
}
