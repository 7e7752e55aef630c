//! All that a batch's trades read of each symbol's bars.
//!
//! The symbols' bars stand one after another, each symbol from a multiple of 64. A bar's place there is its *spot*.

use ladder_core::Side;
use ladder_reference::costs::Costs;
use ladder_reference::series::Values;
use ladder_rules::{Id, Point, Portfolio, VaryingCosts};
use ladder_simd::Lanes;

use crate::batch::{Batch, Halt, distinct};
use crate::candidates::Candidates;
use crate::series::on_bars;

pub(crate) const SIDES: [Side; 2] = [Side::Long, Side::Short];
/// The room of a candidate in f64, with that which its list has to spare.
const CANDIDATE_VALUES: usize = 3;
/// The candidates of all the spots are estimated from those of one in so many.
const SAMPLE_PARTS: usize = 32;

pub(crate) struct Signals<'a> {
    pub(crate) portfolio: &'a Portfolio<'a>,
    /// Each symbol's first spot, and then the end.
    pub(crate) spots: Vec<usize>,
    /// By node. A number has NaN before it starts.
    numbers: Vec<Vec<f64>>,
    conditions: Vec<Condition>,
    /// Each distinct fee, slippage and varying costs, with the costs of each symbol or of all.
    costs: Vec<(CostKey<'a>, Vec<Costs>)>,
}

type CostKey<'a> = (f64, f64, Option<&'a VaryingCosts>);

#[derive(Clone, Default)]
struct Condition {
    /// Where it holds. An exit has a second list, of where it holds or has not started, and so bars an entry.
    holds: Vec<u64>,
    bars_entry: Vec<u64>,
    /// For each symbol, the bars before it starts.
    waits: Vec<usize>,
}

/// One symbol's series.
#[derive(Clone, Copy)]
pub(crate) struct OfSymbol<'a>(pub(crate) &'a Signals<'a>, pub(crate) usize);

fn cost_key(point: &Point) -> CostKey<'_> {
    (point.fee, point.slippage, point.varying.as_deref())
}

impl<'a> Signals<'a> {
    /// It fills the `lists` too. An entry condition is kept only for a point that `reads_entries` once it holds a position.
    pub(crate) fn new<S: Lanes>(
        batch: &Batch<'a, S>,
        points: &[&'a Point],
        reads_entries: &dyn Fn(&Point) -> bool,
        lists: &mut [Candidates],
    ) -> Result<Self, Halt> {
        let (portfolio, nodes, mut spots) = (batch.portfolio, batch.graph.nodes().len(), vec![0]);
        for listing in &portfolio.listings {
            spots.push(spots[spots.len() - 1] + listing.market.range.end.next_multiple_of(64));
        }
        let (size, sides) = (spots[spots.len() - 1], || {
            points.iter().flat_map(|point| [&point.long, &point.short])
        });
        let exits = distinct(sides().filter_map(|rules| rules.exit));
        let readers = points.iter().filter(|point| reads_entries(point));
        let entries = readers.flat_map(|point| [point.long.enter, point.short.enter]).flatten();
        let conditions = distinct(entries.chain(exits.iter().copied()));
        let amounts =
            sides().flat_map(|rules| rules.amounts()).filter_map(|amount| amount?.series());
        let numbers = distinct(amounts.chain(points.iter().flat_map(|point| point.order_series())));
        let mut costed: Vec<&Point> = Vec::new();
        for &point in points {
            costed.extend(
                costed.iter().all(|known| cost_key(known) != cost_key(point)).then_some(point),
            );
        }
        let varying = costed.iter().filter(|point| point.varying.is_some()).count();
        batch.reserve(
            size * (numbers.len() + 4 * varying) + size / 64 * (conditions.len() + exits.len()),
        )?;

        let mut own = Self {
            portfolio,
            numbers: vec![Vec::new(); nodes],
            conditions: vec![Condition::default(); nodes],
            costs: Vec::new(),
            spots,
        };
        numbers.iter().for_each(|&id| own.numbers[id] = vec![f64::NAN; size]);
        for &id in &conditions {
            let bars_entry = if exits.contains(&id) { vec![0; size / 64] } else { Vec::new() };
            own.conditions[id] = Condition {
                holds: vec![0; size / 64],
                bars_entry,
                waits: vec![0; portfolio.listings.len()],
            };
        }
        let all_numbers =
            distinct(lists.iter().flat_map(|list| list.scores).chain(numbers.iter().copied()));
        let rules = lists.iter().flat_map(|list| &list.rules).map(|rule| rule.0);
        let (all_conditions, mut listed) = (distinct(rules.chain(conditions.iter().copied())), 0);
        on_bars(
            batch,
            &portfolio.listings,
            [&all_numbers, &all_conditions],
            &mut |symbol, tile, ids| {
                let (listing, first, spot) = (
                    &portfolio.listings[symbol],
                    tile.bars().start,
                    own.spots[symbol] + tile.bars().start,
                );
                let wait = |id: Id| tile.started(ids[id]).start - first;
                for &id in &numbers {
                    own.numbers[id][spot..][wait(id)..tile.bars().len()]
                        .copy_from_slice(&tile.number(ids[id])[wait(id)..]);
                }
                for &id in &conditions {
                    let Condition { holds, bars_entry, waits } = &mut own.conditions[id];
                    waits[symbol] += wait(id);
                    for (word, bits) in tile.words(ids[id]).enumerate() {
                        holds[spot / 64 + word] = bits;
                        if let Some(out) = bars_entry.get_mut(spot / 64 + word) {
                            *out = bits
                                | !u64::MAX
                                    .unbounded_shl(wait(id).saturating_sub(64 * word) as u32);
                        }
                    }
                }
                for list in &mut *lists {
                    listed += CANDIDATE_VALUES * list.add::<S>((symbol, listing), tile, ids);
                }
                // A batch that is on its way to needing too much ends early.
                let seen = (spot + tile.bars().len()).max(size / SAMPLE_PARTS);
                batch.spare_after((listed as f64 * size as f64 / seen as f64) as usize).map(drop)
            },
        )?;
        batch.reserve(listed)?;
        lists.iter_mut().for_each(|list| list.sort(batch.simd));
        for point in costed {
            let listings = portfolio.listings.iter().take(if point.varying.is_some() {
                usize::MAX
            } else {
                1
            });
            let costs = listings
                .enumerate()
                .map(|(symbol, listing)| Costs::of(&listing.market, point, &OfSymbol(&own, symbol)))
                .collect();
            own.costs.push((cost_key(point), costs));
        }
        Ok(own)
    }

    pub(crate) fn costs(&self, point: &Point) -> &[Costs] {
        &self
            .costs
            .iter()
            .find(|(key, _)| *key == cost_key(point))
            .expect("it is a point of the batch")
            .1
    }

    /// The spots at which the entry of `side` holds, and those at which its exit holds or has not started. Each is None
    /// unless it is kept.
    pub(crate) fn bits(&self, point: &Point, side: Side) -> [Option<&[u64]>; 2] {
        let rules = point.side(side);
        [
            rules.enter.map(|id| &self.conditions[id].holds),
            rules.exit.map(|id| &self.conditions[id].bars_entry),
        ]
        .map(|own| Some(&own?[..]).filter(|own| !own.is_empty()))
    }
}

impl Values for OfSymbol<'_> {
    #[inline]
    fn at(&self, id: Id, bar: usize) -> Option<f64> {
        let (&Self(signals, symbol), spot) = (self, self.0.spots[self.1] + bar);
        match signals.numbers[id].get(spot) {
            Some(&value) => Some(value).filter(|value| !value.is_nan()),
            None => (bar >= signals.conditions[id].waits[symbol])
                .then(|| f64::from(bit(&signals.conditions[id].holds, spot))),
        }
    }
}

#[inline]
pub(crate) fn bit(words: &[u64], spot: usize) -> bool {
    words[spot / 64] >> (spot % 64) & 1 == 1
}
