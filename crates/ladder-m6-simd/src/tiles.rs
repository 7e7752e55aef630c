//! The reference's values of some series, a tile at a time, for M7 to upload.

use std::ops::{ControlFlow, Range};

use ladder_rules::{Amount, Graph, Id, Market, Point, SideRules};

use crate::plan::Plan;
use crate::series::Series;
use crate::simd::{Job, Lanes, Level};
use crate::store::{TILE_BARS, Tile};

type Each<'a> = &'a mut dyn FnMut(Range<usize>, &[f64]) -> ControlFlow<()>;

/// Calls `each` with the bars of each tile, and with the numbers `ids` over those bars, one series
/// after another. A bar with no value has NaN. Returns whether it reached the end of the range, which
/// it does unless `each` breaks or a value comes near overflowing.
pub fn exact_tiles(market: &Market, graph: &Graph, ids: &[Id], each: Each) -> bool {
    // A size is always stored exactly.
    let sized = |&id: &Id| {
        let long = SideRules { size: Amount::Series(id), ..SideRules::default() };
        Point { long, ..Point::default() }
    };
    let plan = Plan::new(graph, &ids.iter().map(sized).collect::<Vec<_>>(), market);
    Level::best().run(Tiles { market, plan: &plan, ids, each })
}

struct Tiles<'a, 'b> {
    market: &'a Market<'a>,
    plan: &'a Plan<'a>,
    ids: &'a [Id],
    each: Each<'b>,
}

impl Job for Tiles<'_, '_> {
    type Output = bool;

    fn run<S: Lanes>(self, simd: S) -> bool {
        let Self { market, plan, ids, each } = self;
        let (mut series, mut values) = (Series::new(plan, market), Vec::new());
        (0..market.range.end).step_by(TILE_BARS).all(|start| {
            let tile = Tile { start, bars: TILE_BARS.min(market.range.end - start) };
            if series.advance(simd, tile).is_err() {
                return false;
            }
            values.clear();
            for &id in ids {
                let first_bar = series.store.first_bar[id].clamp(start, tile.end());
                values.resize(values.len() + first_bar - start, f64::NAN);
                values.extend(series.store.values(id, first_bar..tile.end()));
            }
            each(start..tile.end(), &values).is_continue()
        })
    }
}
