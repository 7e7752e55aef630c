//! One trip through the bars, for a batch of points on one range or several.
//!
//! All the ranges share the series. Those that start on the same bar also share one walk and one
//! ledger, since no trade depends on a later price: where one of them ends, a copy of the ledger takes
//! that last word. Each range so meets the roundings that it would meet in a run of its own.

use std::marker::PhantomData;

use ladder_core::Fill;
use ladder_rules::{Market, Point};

use crate::prices::Prices;
use crate::score::{Ledger, Stretch};
use crate::series::{Plan, Series};
use crate::simd::{AtLevel, Lanes};
use crate::tile::{Tile, WORD_BARS};
use crate::walk::{Fills, Method, Scratch, Signal, Signals, Tier, VECTORS, Walker};

/// Why a pass ended early.
pub(crate) enum Halt {
    Stopped,
    OverBudget,
    /// A value came near overflowing. Only the reference can say whether it does.
    Huge,
}

/// A kind of [`Ledger`], at any SIMD level.
pub(crate) trait Keeping {
    type Wanted: Copy;
    type Result: Clone + Default;
    type Ledger<S: Lanes>: Ledger<S, Wanted = Self::Wanted, Result = Self::Result>;
}

pub(crate) struct Pass<'a, K: Keeping> {
    /// The first covers all the others.
    pub(crate) markets: &'a [&'a Market<'a>],
    pub(crate) plan: &'a Plan<'a>,
    pub(crate) points: &'a [Point],
    pub(crate) tier: Tier,
    /// For the ranges that start with the first, and for the others.
    pub(crate) wanted: [K::Wanted; 2],
    pub(crate) stop: &'a dyn Fn() -> bool,
    pub(crate) keeping: PhantomData<K>,
}

/// The ranges that start on one bar.
struct Track<'a, S: Lanes, L> {
    /// Each with its place among all, by its end.
    markets: Vec<(usize, &'a Market<'a>)>,
    /// For each group of points, while the tile meets the longest range.
    groups: Vec<(Walker<S>, [L; VECTORS])>,
}

impl<K: Keeping> AtLevel for Pass<'_, K> {
    /// For each point, its result on each market.
    type Output = Result<Vec<K::Result>, Halt>;

    fn run<S: Lanes>(self, simd: S) -> Self::Output {
        let Self { markets, plan, points, tier, wanted, stop, .. } = self;
        let (whole, lanes) = (markets[0], S::F64_LANES);
        let method = Method::new(points, whole, tier);
        let (mut series, mut prices) =
            (Series::new(simd, plan, whole), Prices::new(method.mirrors()));
        let (mut walk_scratch, mut ledger_scratch) = (Scratch::new(simd), K::Ledger::scratch(simd));
        let mut signals = Box::new([(); VECTORS].map(|()| Signals::new(simd)));
        let mut fills =
            Box::new([(); VECTORS].map(|()| Fills::new(simd, method.mirrors().contains(&true))));
        let groups: Vec<[&[Point]; VECTORS]> = points
            .chunks(VECTORS * lanes)
            .map(|group| {
                std::array::from_fn(|vector| group.chunks(lanes).nth(vector).unwrap_or_default())
            })
            .collect();
        let mut last_signals = vec![[[Signal::none(simd); 2]; VECTORS]; groups.len()];

        let mut sorted: Vec<_> = markets.iter().copied().enumerate().collect();
        sorted.sort_by_key(|(_, market)| (market.range.start, market.range.end));
        let mut tracks: Vec<Track<S, K::Ledger<S>>> = sorted
            .chunk_by(|a, b| a.1.range.start == b.1.range.start)
            .map(|markets| Track { markets: markets.into(), groups: Vec::new() })
            .collect();
        let mut results = vec![K::Result::default(); points.len() * markets.len()];

        for tile in Tile::up_to(whole.range.end) {
            if stop() {
                return Err(Halt::Stopped);
            }
            series.advance(tile).map_err(|_| Halt::Huge)?;
            if tile.end <= whole.range.start {
                continue;
            } else if !prices.load(simd, whole, tile, whole.fill == Fill::NextOpen) {
                return Err(Halt::Huge);
            }
            for track in tracks
                .iter_mut()
                .filter(|track| tile.bars().contains(&track.markets[0].1.range.start))
            {
                let wanted =
                    wanted[usize::from(track.markets[0].1.range.start != whole.range.start)];
                let open = |group: &[&[Point]; VECTORS]| {
                    (Walker::new(simd), group.map(|points| Ledger::new(simd, points, wanted)))
                };
                track.groups = groups.iter().map(open).collect();
            }

            let (store, prices) = (&series.store, &prices);
            for (at, (group, last)) in groups.iter().zip(&mut last_signals).enumerate() {
                for vector in 0..VECTORS {
                    signals[vector].load(
                        simd,
                        store,
                        group[vector],
                        whole.fill != Fill::Close,
                        &mut last[vector],
                    );
                }
                for Track { markets: own, groups } in &mut tracks {
                    let (Some((walker, ledgers)), Some(&(_, longest))) =
                        (groups.get_mut(at), own.last())
                    else {
                        continue;
                    };
                    walker.walk(
                        (simd, method, &mut walk_scratch),
                        (longest, prices, store),
                        *group,
                        &signals,
                        &mut fills,
                    );
                    for (vector, ledger) in ledgers
                        .iter_mut()
                        .enumerate()
                        .filter(|&(vector, _)| !group[vector].is_empty())
                    {
                        let (points, signals, fills) =
                            (group[vector], &signals[vector], &fills[vector]);
                        let mut take = |ledger: &mut K::Ledger<S>, market, words| {
                            ledger.take(
                                &Stretch { market, words, points, prices, store, signals, fills },
                                &mut ledger_scratch,
                            )
                        };
                        let mut done = 0;
                        for &(place, market) in own
                            .iter()
                            .filter(|(_, market)| tile.bars().contains(&(market.range.end - 1)))
                        {
                            let word = (market.range.end - 1 - tile.start) / WORD_BARS;
                            take(ledger, longest, std::mem::replace(&mut done, word)..word);
                            let mut ended = ledger.clone();
                            take(&mut ended, market, word..word + 1);
                            for lane in 0..points.len() {
                                results[((at * VECTORS + vector) * lanes + lane) * markets.len()
                                    + place] = ended.result(lane);
                            }
                        }
                        if longest.range.end > tile.end {
                            take(ledger, longest, done..tile.words());
                        }
                    }
                }
            }
            tracks.retain(|track| {
                track.markets.iter().any(|(_, market)| market.range.end > tile.end)
            });
        }
        Ok(results)
    }
}
