//! The reference's values of some series, a run of bars at a time, for M7 to upload.

use std::ops::{ControlFlow, Range};

use ladder_rules::{Graph, Id, Market};

use crate::series::{Plan, Series};
use crate::simd::{AtLevel, Lanes, Level};
use crate::tile::{self, Tile};

/// The bars that [`exact_tiles`] hands over at a time.
pub const TILE_BARS: usize = 4096;

type Each<'a> = &'a mut dyn FnMut(Range<usize>, &[f64]) -> ControlFlow<()>;

/// Calls `each` with the bars of each tile, and with the numbers `ids` over those bars, one series
/// after another. A bar with no value has NaN. Returns whether it reached the end of the range, which
/// it does unless `each` breaks or a value comes near overflowing.
pub fn exact_tiles(market: &Market, graph: &Graph, ids: &[Id], each: Each) -> bool {
    let plan = Plan::of_numbers(graph, ids.iter().copied(), market.source());
    Level::best().run(Upload { market, plan: &plan, ids, each })
}

struct Upload<'a, 'b> {
    market: &'a Market<'a>,
    plan: &'a Plan<'a>,
    ids: &'a [Id],
    each: Each<'b>,
}

impl AtLevel for Upload<'_, '_> {
    type Output = bool;

    fn run<S: Lanes>(self, simd: S) -> bool {
        const { assert!(TILE_BARS.is_multiple_of(tile::TILE_BARS)) };
        let Self { market, plan, ids, each } = self;
        let (mut series, mut values) = (Series::new(simd, plan, market.source()), Vec::new());
        Tile::up_to(market.range.end).all(|tile| {
            let start = tile.start - tile.start % TILE_BARS;
            let bars = start..market.range.end.min(start + TILE_BARS);
            values.resize(ids.len() * bars.len(), 0.0);
            if series.advance(tile).is_err() {
                return false;
            }
            for (&id, out) in ids.iter().zip(values.chunks_mut(bars.len())) {
                let (out, first_bar) =
                    (&mut out[tile.start - start..tile.end - start], series.store.first_bar[id]);
                out.copy_from_slice(&series.store.number(id, 0)[..tile.bars().len()]);
                out[..first_bar.clamp(tile.start, tile.end) - tile.start].fill(f64::NAN);
            }
            tile.end < bars.end || each(bars, &values).is_continue()
        })
    }
}
