//! All that a batch's trades read of each symbol's bars, and the symbols that may enter at each time, best first.
//!
//! The symbols' bars stand one after another, each symbol from a multiple of 64. A bar's place there is its *spot*.

use ladder_core::{Side, ties};
use ladder_reference::costs::Costs;
use ladder_reference::series::Values;
use ladder_rules::{Id, Method, Point, Portfolio, VaryingCosts};

use crate::batch::{Batch, Halt, distinct};
use crate::series::on_bars;

pub(crate) const SIDES: [Side; 2] = [Side::Long, Side::Short];

pub(crate) struct Signals<'a> {
    pub(crate) portfolio: &'a Portfolio<'a>,
    /// Each symbol's first spot, and then the end.
    pub(crate) spots: Vec<usize>,
    /// By node. A number has NaN before it starts.
    numbers: Vec<Vec<f64>>,
    conditions: Vec<Condition>,
    never: Vec<u64>,
    lists: Vec<Candidates>,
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

/// For one pair of scores, the entries that any point with those scores may want.
pub(crate) struct Candidates {
    pub(crate) scores: [Id; 2],
    /// Where each time's start, and then the end.
    starts: Vec<usize>,
    pub(crate) all: Vec<Candidate>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Candidate {
    /// The score's key, with the symbol and then the side in its spare bits.
    key: u64,
    pub(crate) spot: u32,
    time: u32,
}

/// One symbol's series.
#[derive(Clone, Copy)]
pub(crate) struct OfSymbol<'a>(pub(crate) &'a Signals<'a>, pub(crate) usize);

impl Candidate {
    #[inline]
    pub(crate) fn symbol(self) -> usize {
        (self.key % (1 << ties::KEY_SPARE_BITS)) as usize / 2
    }

    #[inline]
    pub(crate) fn side(self) -> usize {
        self.key as usize % 2
    }
}

impl Candidates {
    /// Where those of `time` start.
    #[inline]
    pub(crate) fn start(&self, time: usize) -> usize {
        self.starts[time]
    }

    fn sort(&mut self, end: usize) {
        let (mut next, mut sorted) = (vec![0; end + 1], vec![Candidate::default(); self.all.len()]);
        self.all.iter().for_each(|own| next[own.time as usize + 1] += 1);
        (1..=end).for_each(|time| next[time] += next[time - 1]);
        self.starts.clone_from(&next);
        for own in &self.all {
            sorted[next[own.time as usize]] = *own;
            next[own.time as usize] += 1;
        }
        self.starts
            .windows(2)
            .for_each(|ends| sorted[ends[0]..ends[1]].sort_unstable_by_key(|own| own.key));
        self.all = sorted;
    }
}

fn scores_of(point: &Point) -> Option<[Id; 2]> {
    match point.portfolio.as_ref()?.method {
        Method::Slots { scores, .. } => Some(scores),
        Method::Weights { .. } => None,
    }
}

fn cost_key(point: &Point) -> CostKey<'_> {
    (point.fee, point.slippage, point.varying.as_deref())
}

impl<'a> Signals<'a> {
    pub(crate) fn new(batch: &Batch<'a>, points: &[&'a Point]) -> Result<Self, Halt> {
        let (portfolio, nodes, mut spots) = (batch.portfolio, batch.graph.nodes().len(), vec![0]);
        for listing in &portfolio.listings {
            spots.push(spots[spots.len() - 1] + listing.market.range.end.next_multiple_of(64));
        }
        let (size, sides) = (spots[spots.len() - 1], || {
            points.iter().flat_map(|point| [&point.long, &point.short])
        });
        let exits = distinct(sides().filter_map(|rules| rules.exit));
        let conditions =
            distinct(sides().filter_map(|rules| rules.enter).chain(exits.iter().copied()));
        let amounts =
            sides().flat_map(|rules| rules.amounts()).filter_map(|amount| amount?.series());
        let numbers = distinct(amounts.chain(points.iter().flat_map(|point| point.order_series())));
        let scores = distinct(points.iter().filter_map(|point| scores_of(point)));
        // For each list and side, the entry conditions.
        let entries = |&own: &[Id; 2]| {
            SIDES.map(|side| {
                distinct(
                    points
                        .iter()
                        .filter(|point| scores_of(point) == Some(own))
                        .filter_map(|point| point.side(side).enter),
                )
            })
        };
        let entries = Vec::from_iter(scores.iter().map(entries));
        let mut costed: Vec<&Point> = Vec::new();
        for &point in points {
            costed.extend(
                costed.iter().all(|known| cost_key(known) != cost_key(point)).then_some(point),
            );
        }
        let varying = costed.iter().filter(|point| point.varying.is_some()).count();
        batch.reserve(
            size * (numbers.len() + scores.len() + 4 * varying)
                + size / 64 * (conditions.len() + exits.len()),
        )?;

        let mut own = Self {
            portfolio,
            numbers: vec![Vec::new(); nodes],
            conditions: vec![Condition::default(); nodes],
            never: vec![0; size / 64],
            lists: scores
                .iter()
                .map(|&scores| Candidates { scores, starts: Vec::new(), all: Vec::new() })
                .collect(),
            costs: Vec::new(),
            spots,
        };
        numbers.iter().for_each(|&id| own.numbers[id] = vec![f64::NAN; size]);
        for &id in &conditions {
            let bars_entry = if exits.contains(&id) { own.never.clone() } else { Vec::new() };
            own.conditions[id] = Condition {
                holds: own.never.clone(),
                bars_entry,
                waits: vec![0; portfolio.listings.len()],
            };
        }
        let all_numbers = distinct(numbers.iter().chain(scores.as_flattened()).copied());
        on_bars(
            batch,
            &portfolio.listings,
            [&all_numbers, &conditions],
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
                for (list, entries) in own.lists.iter_mut().zip(&entries) {
                    for (side, (entries, score)) in entries.iter().zip(list.scores).enumerate() {
                        let (values, wait) = (tile.number(ids[score]), wait(score));
                        for word in 0..values.len().div_ceil(64) {
                            let mut bits = entries.iter().fold(0, |any, &id| {
                                any | own.conditions[id].holds[spot / 64 + word]
                            });
                            bits &= u64::MAX.unbounded_shl(wait.saturating_sub(64 * word) as u32);
                            while bits != 0 {
                                let at = 64 * word + bits.trailing_zeros() as usize;
                                let key =
                                    ties::descending_key(values[at]) | (2 * symbol + side) as u64;
                                list.all.push(Candidate {
                                    key,
                                    spot: (spot + at) as u32,
                                    time: listing.time(first + at) as u32,
                                });
                                bits &= bits - 1;
                            }
                        }
                    }
                }
            },
        )?;
        own.lists.iter_mut().for_each(|list| list.sort(portfolio.calendar.market.range.end));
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

    pub(crate) fn candidates(&self, point: &Point) -> &Candidates {
        self.lists
            .iter()
            .find(|list| Some(list.scores) == scores_of(point))
            .expect("it is a point of the batch")
    }

    /// The spots at which the entry of `side` holds, and those at which its exit holds or has not started.
    pub(crate) fn bits(&self, point: &Point, side: Side) -> [&[u64]; 2] {
        let rules = point.side(side);
        [
            rules.enter.map(|id| &self.conditions[id].holds),
            rules.exit.map(|id| &self.conditions[id].bars_entry),
        ]
        .map(|own| &own.unwrap_or(&self.never)[..])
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
