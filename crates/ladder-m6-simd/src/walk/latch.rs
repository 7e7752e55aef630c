//! The shortcut for a strategy that only its conditions take in and out.
//!
//! Each side is then a latch, which its entries set and its exits reset. A latch over a word is one
//! addition: a set bit makes a carry, a reset bit ends it, and any other passes it on.

use ladder_rules::Market;
use ladder_simd::{Bits, Lanes, kernel};

use super::fills::Fills;
use super::signals::{Signals, in_range};
use crate::tile::Tile;

/// For each side, whether it is held, as the first bit.
#[derive(Clone, Copy)]
pub(super) struct Latch<S: Lanes>([Bits<S>; 2]);

impl<S: Lanes> Latch<S> {
    pub(super) fn new(simd: S) -> Self {
        Self([Bits::splat(simd, 0); 2])
    }

    pub(super) fn walk(
        &mut self,
        simd: S,
        market: &Market,
        tile: Tile,
        signals: &Signals<S>,
        fills: &mut Fills<S>,
    ) {
        kernel!(S, {
            let mut carries = self.0;
            for (word, fills) in fills.words.iter_mut().enumerate() {
                let (in_range, none) =
                    (Bits::splat(simd, in_range(market, tile, word)), Bits::splat(simd, 0));
                (fills.left, fills.held) = (none, none);
                for (side, carry) in carries.iter_mut().enumerate() {
                    let (own, other) = (&signals[side], &signals[1 - side]);
                    let (wanted, other) = (own.wanted[word], other.wanted[word]);
                    let set = wanted & !other & own.allowed[word] & in_range;
                    let stays = !(own.exit[word] | (other & !wanted));
                    let was_held = (stays + set + *carry) ^ stays ^ set;
                    let held = set | (was_held & stays);
                    (fills.entered[side], *carry) = (set & !was_held, held.carry());
                    (fills.left, fills.held) =
                        (fills.left | (was_held & !stays), fills.held | held);
                }
            }
            self.0 = carries;
        })
    }
}
