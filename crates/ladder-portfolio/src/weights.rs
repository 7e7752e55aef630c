//! A batch's weights, at the times of its rebalances alone. All its accounts move on together.

use std::ops::Range;

use ladder_reference::books::Books;
use ladder_reference::portfolio::ledger::{Ledger, Terms};
use ladder_reference::portfolio::weights::{Account, Target};
use ladder_rules::{Market, Point};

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
    let [weights, conditions] = [0, 1].map(|at| distinct(pairs.iter().map(|pair| pair[at])));
    let holds = series::of_calendar(batch, [&[], &conditions])?;
    let times =
        Vec::from_iter(range.clone().filter(|&time| holds.iter().any(|own| own[time] == 1.0)));
    // For each weight, its points with their rebalances.
    let mut readers = vec![Vec::new(); batch.graph.nodes().len()];
    for (at, &[weight, rebalance]) in pairs.iter().enumerate() {
        readers[weight].push((at, &holds[conditions.partition_point(|&id| id < rebalance)]));
    }
    let mut targets = Vec::new();
    series::at_times(batch, &weights, &times, &mut |place, id, row, bars| {
        rows::targets(row, bars, &mut targets);
        let time = times[place];
        readers[id]
            .iter()
            .filter(|(_, holds)| holds[time] == 1.0)
            .for_each(|&(at, _)| each(at, time, &targets));
    })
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
