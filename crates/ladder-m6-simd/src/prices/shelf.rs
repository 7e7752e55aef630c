//! The tiles' tables, kept from one batch to the next.

use std::sync::{Arc, OnceLock};

use ladder_rules::Market;

use super::{Mirrored, Prices, Shared};
use crate::bits::{Finder, Words};
use crate::moments::Moments;
use crate::store::{TILE_BARS, Tile};
use crate::trades::CAPACITY;

/// The tables that a batch reads, beyond the closes and fills.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Wants {
    pub(super) equity: bool,
    pub(super) returns: bool,
    pub(super) moments: bool,
    /// For a long, and for a short.
    pub(super) stops: [bool; 2],
}

impl Wants {
    /// All that either wants.
    pub(crate) fn with(self, other: Self) -> Self {
        Self {
            equity: self.equity | other.equity,
            returns: self.returns | other.returns,
            moments: self.moments | other.moments,
            stops: [0, 1].map(|side| self.stops[side] | other.stops[side]),
        }
    }

    fn tile_bytes(self) -> usize {
        let [returns, moments, long, short] =
            [self.returns, self.returns && self.moments, self.stops[0], self.stops[1]]
                .map(usize::from);
        let columns = 8 * CAPACITY * (2 + 5 * returns + 4 * (long + short));
        size_of::<Tables>() + columns + moments * Moments::TILE_BYTES
    }
}

/// The fields of [`Prices`] that depend on the tile alone.
struct Tables {
    close: Shared<f64>,
    fill: Shared<f64>,
    lowest: f64,
    highest: f64,
    moves: Shared<f64>,
    return_sums: Shared<[f64; 4]>,
    return_scale: [f64; 3],
    moments: Arc<Moments>,
    mirrored: Arc<[Mirrored; 2]>,
    may_enter: Words,
    closing: Option<Finder>,
}

/// The tables of the first tiles that are traded, as many as fit.
pub(crate) struct Shelf {
    pub(crate) wants: Wants,
    first_tile: usize,
    tiles: Vec<OnceLock<Tables>>,
}

impl Shelf {
    pub(crate) fn new(market: &Market, wants: Wants, room_bytes: usize) -> Self {
        let first_tile = market.range.start / TILE_BARS;
        let traded = market.range.end.div_ceil(TILE_BARS) - first_tile;
        let fit = (room_bytes / wants.tile_bytes()).min(traded);
        Self { wants, first_tile, tiles: (0..fit).map(|_| OnceLock::new()).collect() }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.tiles.len() * self.wants.tile_bytes()
    }

    fn slot(&self, tile: Tile) -> Option<&OnceLock<Tables>> {
        self.tiles.get((tile.start / TILE_BARS).checked_sub(self.first_tile)?)
    }

    /// Gives `prices` the tables of its tile, and returns whether they were there.
    pub(super) fn lend(&self, prices: &mut Prices) -> bool {
        let Some(kept) = self.slot(prices.tile).and_then(OnceLock::get) else { return false };
        (prices.close, prices.fill) = (kept.close.clone(), kept.fill.clone());
        (prices.lowest, prices.highest) = (kept.lowest, kept.highest);
        (prices.moves, prices.return_sums) = (kept.moves.clone(), kept.return_sums.clone());
        (prices.return_scale, prices.moments) = (kept.return_scale, kept.moments.clone());
        prices.mirrored = kept.mirrored.clone();
        (prices.may_enter, prices.closing) = (kept.may_enter, kept.closing.clone());
        true
    }

    pub(super) fn keep(&self, prices: &Prices) {
        let Some(slot) = self.slot(prices.tile) else { return };
        slot.get_or_init(|| Tables {
            close: prices.close.clone(),
            fill: prices.fill.clone(),
            lowest: prices.lowest,
            highest: prices.highest,
            moves: prices.moves.clone(),
            return_sums: prices.return_sums.clone(),
            return_scale: prices.return_scale,
            moments: prices.moments.clone(),
            mirrored: prices.mirrored.clone(),
            may_enter: prices.may_enter,
            closing: prices.closing.clone(),
        });
    }
}

impl std::fmt::Debug for Shelf {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Shelf").field("wants", &self.wants).finish_non_exhaustive()
    }
}
