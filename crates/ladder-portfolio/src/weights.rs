//! A batch's weights, at the times of its rebalances alone. All its accounts move on together.

use std::ops::Range;

use ladder_reference::books::Books;
use ladder_reference::portfolio::ledger::{Ledger, Terms};
use ladder_reference::portfolio::series::UNRANKED;
use ladder_reference::portfolio::weights::{Account, Target};
use ladder_rules::{Across, Compare, Graph, Id, Market, Node, Point};

use crate::batch::{Batch, Halt, distinct};
use crate::{rows, series};

/// Shows `each` the place of a point, a time within `range` at which it rebalances, and its targets. Times rise.
pub(crate) fn each_rebalance(
    batch: &Batch,
    points: &[&Point],
    range: &Range<usize>,
    each: &mut dyn FnMut(usize, usize, &[Target]),
) -> Result<(), Halt> {
    let pairs =
        Vec::from_iter(points.iter().filter_map(|point| Some(point.portfolio.as_ref()?.series())));
    let conditions = distinct(pairs.iter().map(|pair| pair[1]));
    let holds = series::of_calendar(batch, [&[], &conditions])?;
    let times =
        Vec::from_iter(range.clone().filter(|&time| holds.iter().any(|own| own[time] == 1.0)));
    // For each row, its points with their rebalances, and how many of its best places they read.
    let nodes = batch.graph.nodes().len();
    let (mut readers, mut most_rank) = (vec![Vec::new(); nodes], vec![0; nodes]);
    for (at, &[weight, rebalance]) in pairs.iter().enumerate() {
        let best = Best::of(batch.graph, weight);
        let row = best.map_or(weight, |best| best.rank);
        readers[row].push((at, best, &holds[conditions.partition_point(|&id| id < rebalance)]));
        most_rank[row] = most_rank[row].max(best.map_or(usize::MAX, |best| best.places));
    }
    let roots = Vec::from_iter((0..nodes).filter(|&id| !readers[id].is_empty()));
    let (mut listed, mut targets) = (Vec::new(), Vec::new());
    series::at_times(batch, &roots, &|id| most_rank[id], &times, &mut |place, id, row, bars| {
        let most = if most_rank[id] == usize::MAX { f64::MAX } else { most_rank[id] as f64 };
        rows::targets(row, bars, most, &mut listed);
        for &(at, best, _) in readers[id].iter().filter(|(.., holds)| holds[times[place]] == 1.0) {
            if let Some(Best { places, weight, .. }) = best {
                targets.clear();
                targets.extend(
                    listed.iter().filter(|own| own.1 <= places as f64).map(|own| (own.0, weight)),
                );
            }
            each(at, times[place], if best.is_some() { &targets } else { &listed });
        }
    })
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

/// Gives `each` the place of each of `points`, and its books on each of `calendars`, the first of which covers the others.
pub(crate) fn books<'a>(
    batch: &Batch,
    points: &[&'a Point],
    calendars: &[&'a Market<'a>],
    terms: &dyn Fn(&'a Point, &'a Market<'a>) -> Terms<'a>,
    each: &mut dyn FnMut(usize, &[Books]),
) -> Result<(), Halt> {
    let values =
        |calendar: &&Market| 2 * calendar.range.len() + 32 * batch.portfolio.listings.len();
    batch.reserve(points.len() * calendars.iter().map(values).sum::<usize>())?;
    let accounts = |&point| {
        Vec::from_iter(
            calendars
                .iter()
                .map(|&calendar| Account::new(Ledger::new(terms(point, calendar), false))),
        )
    };
    let mut all = Vec::from_iter(points.iter().map(accounts));
    each_rebalance(batch, points, &calendars[0].range, &mut |at, time, targets| {
        let within = all[at]
            .iter_mut()
            .zip(calendars)
            .filter(|(_, calendar)| calendar.range.contains(&time));
        within.for_each(|(account, _)| account.rebalance(time, targets));
    })?;
    for (at, accounts) in all.into_iter().enumerate() {
        each(at, &Vec::from_iter(accounts.into_iter().map(|account| account.finish().0)));
    }
    Ok(())
}
