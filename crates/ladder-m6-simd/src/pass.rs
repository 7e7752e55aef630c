//! One trip through the bars, for a batch of points on one range or several.
//!
//! All the ranges share the series. Those that start on the same bar also share one walk and one
//! ledger, since no trade depends on a later price: where one of them ends, a copy of the ledger takes
//! that last tile. Each range so meets the roundings that it would meet in a run of its own.

use std::marker::PhantomData;

use ladder_core::Fill;
use ladder_rules::{Market, Point};
use ladder_simd::{AtLevel, Lanes};

use crate::prices::Prices;
use crate::score::{Ledger, Stretch};
use crate::series::{Plan, Series};
use crate::tile::Tile;
use crate::walk::{Decisions, Inputs, Method, Rules, Scratch, Signal, Tier, VECTORS, Walker};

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
    /// From its first tile on: one for each group of vectors, and one for each vector.
    walkers: Vec<Walker<S>>,
    ledgers: Vec<L>,
}

impl<K: Keeping> AtLevel for Pass<'_, K> {
    /// For each point, its result on each market.
    type Output = Result<Vec<K::Result>, Halt>;

    fn run<S: Lanes>(self, simd: S) -> Self::Output {
        let Self { markets, plan, points, tier, wanted, stop, .. } = self;
        let (whole, lanes) = (markets[0], S::F64_LANES);
        let method = Method::new(points, whole, tier);
        let (mut series, mut prices) =
            (Series::new(simd, plan, whole.source()), Prices::new(method.mirrors()));
        let (mut walk_scratch, mut scratch) = (Scratch::new(simd), K::Ledger::scratch(simd));
        let mut signals = Box::new([[Signal::none(simd); 2]; VECTORS]);
        // What a stop pays depends on its reason.
        let has_reasons = K::Ledger::<S>::needs_reasons(wanted[0])
            || points.iter().any(|point| point.varying.is_some());
        let mut fills = Box::new([(); VECTORS].map(|()| method.fills(simd, has_reasons)));
        let rules: Vec<_> = points.chunks(lanes).map(|points| Rules::new(simd, points)).collect();
        let mut decisions = vec![Decisions::new(simd); rules.len()];

        let mut sorted: Vec<_> = markets.iter().copied().enumerate().collect();
        sorted.sort_by_key(|(_, market)| (market.range.start, market.range.end));
        let mut tracks: Vec<Track<S, K::Ledger<S>>> = sorted
            .chunk_by(|a, b| a.1.range.start == b.1.range.start)
            .map(|markets| Track {
                markets: markets.into(),
                walkers: Vec::new(),
                ledgers: Vec::new(),
            })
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
                track.walkers =
                    rules.chunks(VECTORS).map(|rules| Walker::new(simd, method, rules)).collect();
                track.ledgers =
                    rules.iter().map(|rules| Ledger::new(simd, rules, wanted)).collect();
            }

            let (store, prices) = (&series.store, &prices);
            for (group, own) in rules.chunks(VECTORS).enumerate() {
                // A tile's work pushes what the next group keeps out of the cache.
                let next = (group + 1) * VECTORS..rules.len().min((group + 2) * VECTORS);
                simd.prefetch(rules.get(next.clone()).unwrap_or_default());
                simd.prefetch(decisions.get(next.clone()).unwrap_or_default());
                let rules = own;
                for (vector, rules) in rules.iter().enumerate() {
                    let is_late = whole.fill != Fill::Close;
                    decisions[group * VECTORS + vector].advance(
                        simd,
                        store,
                        rules,
                        is_late,
                        &mut signals[vector],
                    );
                }
                for track in tracks.iter_mut().filter(|track| !track.walkers.is_empty()) {
                    simd.prefetch(track.ledgers.get(next.clone()).unwrap_or_default());
                    track.walkers.get(group + 1).inspect(|walker| walker.prefetch(simd));
                    let market = track.markets[track.markets.len() - 1].1;
                    let inputs = Inputs { simd, market, prices, store, rules, signals: &signals };
                    track.walkers[group]
                        .walk(&inputs, &mut walk_scratch, &mut fills)
                        .map_err(|_| Halt::Huge)?;
                    for (vector, rules) in rules.iter().enumerate() {
                        let (at, signals, fills) =
                            (group * VECTORS + vector, &signals[vector], &fills[vector]);
                        let stretch = Stretch { market, rules, prices, store, signals, fills };
                        for &(place, market) in &track.markets {
                            if tile.bars().contains(&(market.range.end - 1)) {
                                let mut ended = track.ledgers[at].clone();
                                ended.take(&Stretch { market, ..stretch }, &mut scratch);
                                for lane in 0..rules.points.len() {
                                    results[(at * lanes + lane) * markets.len() + place] =
                                        ended.result(lane);
                                }
                            }
                        }
                        if market.range.end > tile.end {
                            track.ledgers[at].take(&stretch, &mut scratch);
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
