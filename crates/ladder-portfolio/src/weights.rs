//! A batch's weights, at the times of its rebalances alone. All its accounts move on together.

use std::ops::Range;

use ladder_reference::portfolio::ledger::Terms;
use ladder_reference::portfolio::series::UNRANKED;
use ladder_reference::portfolio::weights::Target;
use ladder_rules::{Across, Compare, Graph, Id, Market, Node, Point};
use ladder_simd::{Lanes, Mask, Vector, inlined, kernel};

use crate::batch::{Batch, Halt, distinct};
use crate::ledger::{Ledger, Outcome, Wanted};
use crate::lots::Accounts;
use crate::signals::Signals;
use crate::{rows, series};

/// The most closes after a rebalance that are fetched ahead.
const PREFETCHED_TIMES: usize = 32;

/// When some points rebalance, and the rows that they read their weights off.
pub(crate) struct Rebalances<'a, S> {
    batch: &'a Batch<'a, S>,
    readers: Vec<Reader>,
    /// For each distinct `rebalance`, its value at each time.
    holds: Vec<Vec<f64>>,
    /// Each distinct row, and how many of its best places are read.
    rows: Vec<(Id, usize)>,
}

/// One point, with its places among the rows and among the conditions.
#[derive(Clone, Copy)]
struct Reader {
    row: usize,
    best: Option<Best>,
    condition: usize,
}

/// The points of one vector of accounts.
struct Neighbours<'a, S: Lanes> {
    places: &'a [usize],
    terms: Terms<'a>,
    condition: usize,
    /// Each row that they read, and for each lane the most that a value of it may be.
    rows: Vec<(usize, Vector<S>)>,
    /// The lanes whose row is a rank, and their weights.
    is_best: Mask<S>,
    weight: Vector<S>,
    /// For each range.
    accounts: Vec<Accounts<'a, S>>,
}

/// The weight `if(rank <= places, weight, 0)` of a rotation, which is read off the best ranks with no row of its own.
#[derive(Clone, Copy)]
struct Best {
    rank: Id,
    places: usize,
    weight: f64,
}

impl Best {
    fn of(graph: &Graph, id: Id) -> Option<Self> {
        let nodes = graph.nodes();
        let Node::If([condition, weight, otherwise]) = nodes[id] else { return None };
        let Node::Not(beyond) = nodes[condition] else { return None };
        let Node::Compare(Compare::Less, [places, rank]) = nodes[beyond] else { return None };
        let (places, weight) = (graph.constant(places)?, graph.constant(weight)?);
        let is_usual = matches!(nodes[rank], Node::Across(Across::Rank, _))
            && graph.constant(otherwise) == Some(0.0)
            && weight != 0.0
            && places.fract() == 0.0
            && (0.0..UNRANKED).contains(&places);
        is_usual.then_some(Self { rank, places: places as usize, weight })
    }
}

impl<'a, S: Lanes> Rebalances<'a, S> {
    pub(crate) fn new(batch: &'a Batch<'a, S>, points: &[&Point]) -> Result<Self, Halt> {
        let pairs = points.iter().filter_map(|point| Some(point.portfolio.as_ref()?.series()));
        let read = Vec::from_iter(pairs.map(|[weight, rebalance]| {
            let best = Best::of(batch.graph, weight);
            (best.map_or(weight, |best| best.rank), best, rebalance)
        }));
        let conditions = distinct(read.iter().map(|own| own.2));
        let mut rows = distinct(read.iter().map(|own| (own.0, 0)));
        let reader = |(id, best, rebalance): (Id, Option<Best>, Id)| {
            let row = rows.partition_point(|own| own.0 < id);
            rows[row].1 = rows[row].1.max(best.map_or(usize::MAX, |best| best.places));
            Reader { row, best, condition: conditions.partition_point(|&id| id < rebalance) }
        };
        let readers = read.into_iter().map(reader).collect();
        Ok(Self { batch, readers, holds: series::of_calendar(batch, [&[], &conditions])?, rows })
    }

    /// Shows `each` every time within `range` at which any point rebalances, and the values of each row that can be targets.
    fn each(
        &self,
        range: &Range<usize>,
        each: &mut dyn FnMut(usize, &[Vec<Target>]),
    ) -> Result<(), Halt> {
        let times = Vec::from_iter(
            range.clone().filter(|&time| self.holds.iter().any(|own| own[time] == 1.0)),
        );
        let (roots, mut lists) =
            (Vec::from_iter(self.rows.iter().map(|own| own.0)), vec![Vec::new(); self.rows.len()]);
        let most_rank = |id: Id| roots.binary_search(&id).map_or(0, |row| self.rows[row].1);
        series::at_times(self.batch, &roots, &most_rank, &times, &mut |place, id, values, bars| {
            let row = roots.partition_point(|&own| own < id);
            let most =
                if self.rows[row].1 == usize::MAX { f64::MAX } else { self.rows[row].1 as f64 };
            rows::targets(values, bars, most, &mut lists[row]);
            if row + 1 == lists.len() {
                each(times[place], &lists);
            }
        })
    }

    /// Those of its first point within `range`, with their targets.
    pub(crate) fn list(&self, range: &Range<usize>) -> Result<Vec<(usize, Vec<Target>)>, Halt> {
        let (Reader { row, best, .. }, mut all) = (self.readers[0], Vec::new());
        let target = |&(symbol, value): &Target| (symbol, best.map_or(value, |best| best.weight));
        self.each(range, &mut |time, lists| {
            all.push((time, lists[row].iter().map(target).collect()))
        })?;
        Ok(all)
    }

    /// Gives `each` the place of each of its `points`, and its outcome on each of `calendars` in turn. The first of those
    /// covers the others.
    pub(crate) fn run(
        &self,
        (points, signals): (&[&Point], &Signals),
        calendars: &[(&Market, Wanted)],
        each: &mut dyn FnMut(usize, Outcome),
    ) -> Result<(), Halt> {
        let (simd, symbols) = (self.batch.simd, signals.portfolio.listings.len());
        self.batch.reserve(points.len() * calendars.len() * 12 * symbols)?;
        let shared = |&at: &usize| {
            (
                self.readers[at].condition,
                points[at].varying.is_some().then(|| signals.costs(points[at]).as_ptr()),
            )
        };
        let mut order = Vec::from_iter(0..points.len());
        order.sort_by_key(|at| (shared(at), self.readers[*at].row));
        let vectors =
            order.chunk_by(|a, b| shared(a) == shared(b)).flat_map(|own| own.chunks(S::F64_LANES));
        let mut all = Vec::from_iter(
            vectors.map(|places| self.neighbours(places, (points, signals), calendars)),
        );

        let mut weights = Weights {
            by_symbol: vec![Vector::splat(simd, 0.0); symbols],
            any: vec![0; symbols.div_ceil(64)],
            targets: Vec::new(),
        };
        self.each(&calendars[0].0.range, &mut |time, lists| {
            let next = |holds: &Vec<f64>| {
                time + 1 + holds[time + 1..].iter().take_while(|&&own| own != 1.0).count()
            };
            let nexts = Vec::from_iter(
                self.holds.iter().map(|holds| (holds[time] == 1.0).then(|| next(holds))),
            );
            let until = nexts
                .iter()
                .flatten()
                .fold(time, |last, &next| last.max(next))
                .min(time + PREFETCHED_TIMES);
            kernel!(
                S,
                for symbol in symbols_in(lists, &mut weights.any) {
                    self.batch.prefetch(symbol, time + 1..time + 2, time + 1..until + 2);
                }
            );
            kernel!(
                S,
                for own in &mut all {
                    let Some(next) = nexts[own.condition] else { continue };
                    weights.read(simd, own, time, lists);
                    for (accounts, (calendar, _)) in own.accounts.iter_mut().zip(calendars) {
                        if calendar.range.contains(&time) {
                            accounts.rebalance([time, next], &weights.targets);
                        }
                    }
                }
            )
        })?;
        for own in &mut all {
            for accounts in &mut own.accounts {
                kernel!(S, accounts.finish());
                for (lane, &place) in own.places.iter().enumerate() {
                    each(place, accounts.ledger.outcome(lane)?);
                }
            }
        }
        Ok(())
    }

    fn neighbours<'b>(
        &self,
        places: &'b [usize],
        (points, signals): (&[&Point], &'b Signals),
        calendars: &[(&'b Market, Wanted)],
    ) -> Neighbours<'b, S> {
        let (simd, place) = (self.batch.simd, |lane: usize| places[lane.min(places.len() - 1)]);
        let of_readers = |value: &dyn Fn(Reader) -> f64| {
            Vector::from_lanes(simd, |lane| value(self.readers[place(lane)]))
        };
        let most = |row: usize| {
            of_readers(&|own| match own.best {
                _ if own.row != row => f64::NEG_INFINITY,
                Some(best) => best.places as f64,
                None => f64::MAX,
            })
        };
        let point = |lane: usize| points[place(lane)];
        let terms =
            |calendar| Terms::new(signals.portfolio, calendar, point(0), signals.costs(point(0)));
        let weight = of_readers(&|own| own.best.map_or(0.0, |best| best.weight));
        let accounts = |&(calendar, wanted): &(&'b Market, Wanted)| {
            Accounts::new(Ledger::new(simd, wanted), terms(calendar), point)
        };
        Neighbours {
            places,
            terms: terms(calendars[0].0),
            condition: self.readers[places[0]].condition,
            rows: distinct(places.iter().map(|&at| self.readers[at].row))
                .into_iter()
                .map(|row| (row, most(row)))
                .collect(),
            is_best: weight.abs().above(Vector::splat(simd, 0.0)),
            weight,
            accounts: calendars.iter().map(accounts).collect(),
        }
    }
}

/// Room to put the weights of a vector of points together.
struct Weights<S: Lanes> {
    /// They are 0 between two uses. A symbol's bit says that any lane has a weight for it.
    by_symbol: Vec<Vector<S>>,
    any: Vec<u64>,
    targets: Vec<(usize, Vector<S>)>,
}

impl<S: Lanes> Weights<S> {
    /// Lists the targets at `time` that may be traded, given the `lists` of the rows.
    #[inline(always)]
    fn read(&mut self, simd: S, own: &Neighbours<S>, time: usize, lists: &[Vec<Target>]) {
        self.targets.clear();
        for &(row, most) in &own.rows {
            for &(symbol, value) in &lists[row] {
                let (value, sum) = (Vector::splat(simd, value), &mut self.by_symbol[symbol]);
                let lanes = most.at_least(value);
                *sum = *sum + lanes.keep(own.is_best.pick(own.weight, value));
                self.any[symbol / 64] |= u64::from(lanes.bits() != 0) << (symbol % 64);
            }
        }
        for symbol in take_all(&mut self.any) {
            let weight = std::mem::replace(&mut self.by_symbol[symbol], Vector::splat(simd, 0.0));
            let (listing, costs) = own.terms.of(symbol);
            if listing.delisting() != Some(time)
                && costs.are_known(listing.bars_before(time + 1) - 1)
            {
                self.targets.push((symbol, weight));
            }
        }
    }
}

/// Each symbol of any of `lists`, once. It is lent a clear bit for each symbol.
fn symbols_in(lists: &[Vec<Target>], bits: &mut [u64]) -> impl Iterator<Item = usize> {
    lists.iter().flatten().for_each(|&(symbol, _)| bits[symbol / 64] |= 1 << (symbol % 64));
    take_all(bits)
}

/// The place of each set bit, which it clears.
#[inline(always)]
fn take_all(words: &mut [u64]) -> impl Iterator<Item = usize> {
    let mut word = 0;
    std::iter::from_fn(inlined!(move || {
        while *words.get(word)? == 0 {
            word += 1;
        }
        let at = 64 * word + words[word].trailing_zeros() as usize;
        words[word] &= words[word] - 1;
        Some(at)
    }))
}
