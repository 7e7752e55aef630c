//! A batch's series, in the two ways that they can be read: each symbol on its own bars, and all the symbols at one time.
//!
//! Each way asks the other for what it cannot work out itself.

use std::ops::ControlFlow;

use ladder_core::{Bars, Column};
use ladder_m6_simd::{Evaluator, Values};
use ladder_rules::{Across, Graph, Id, Listing, Node};
use ladder_simd::Lanes;

use crate::batch::{Batch, Halt};
use crate::rows::{self, UNLISTED};

/// Is shown a symbol, some of its bars' values, and the id that each node has among those.
pub(crate) type EachTile<'a> = &'a mut dyn FnMut(usize, Values, &[Id]) -> Result<(), Halt>;
/// Is shown a place among some times, a node, its row there, and each symbol's latest bar.
pub(crate) type EachRow<'a> = &'a mut dyn FnMut(usize, Id, &[f64], &[u32]);

/// Where the row of a node comes from.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    /// It is the same at every time.
    Fixed,
    /// A column, so many bars back.
    Read(usize, usize),
    /// M6 works it out for each symbol.
    Own,
    /// M6 works it out once.
    Shared,
    /// From the rows of its operands.
    Derived,
}

/// Has M6 take each of `listings` through these `numbers` and `conditions`. What is not one symbol's own comes to it as
/// more columns.
pub(crate) fn on_bars<S: Lanes>(
    batch: &Batch<S>,
    listings: &[Listing],
    [numbers, conditions]: [&[Id]; 2],
    each: EachTile,
) -> Result<(), Halt> {
    if numbers.is_empty() && conditions.is_empty() {
        return Ok(());
    }
    let (graph, calendar) = (batch.graph, &batch.portfolio.calendar);
    let (is_calendar, end) = (std::ptr::eq(&listings[0], calendar), calendar.market.range.end);
    let is_own = |node| !matches!(node, Node::View(..) | Node::Across(..));
    let reached = graph.reached_by(numbers.iter().chain(conditions).copied(), is_own);
    let those = |is_one: &dyn Fn(Node) -> bool| {
        Vec::from_iter(reached.iter().copied().filter(|&id| is_one(graph.nodes()[id])))
    };
    let of_all = those(&|node| matches!(node, Node::Across(..) | Node::Is(_)));
    let shared = those(&|node| node.is_of_calendar() && !is_calendar);

    // For each, the times of one symbol after another, or those of one for them all.
    let symbols = |&id: &Id| {
        if matches!(graph.nodes()[id], Node::Across(Across::Sum | Across::Mean, _)) {
            1
        } else {
            listings.len()
        }
    };
    batch.reserve(end * of_all.iter().map(symbols).sum::<usize>())?;
    let mut given: Vec<Vec<f64>> = of_all.iter().map(|id| vec![0.0; end * symbols(id)]).collect();
    at_times(batch, &of_all, &|_| usize::MAX, &Vec::from_iter(0..end), &mut |time, id, row, _| {
        let own = &mut given[of_all.partition_point(|&other| other < id)];
        own[time..].iter_mut().step_by(end).zip(row).for_each(|(own, value)| *own = *value);
    })?;
    given.extend(of_calendar(batch, [&shared, &[]])?);
    let (graph, ids) =
        graph.with_columns(&[of_all, shared].concat(), calendar.market.bars.columns().len());
    let [numbers, conditions] =
        [numbers, conditions].map(|own| Vec::from_iter(own.iter().map(|&id| ids[id])));

    let mut planned: Option<(Vec<usize>, usize, Evaluator)> = None;
    for (symbol, listing) in listings.iter().enumerate() {
        batch.go_on()?;
        let bars = (!given.is_empty()).then(|| {
            with_columns(listing, given.iter().map(|all| &all[symbol * end % all.len()..][..end]))
        });
        let market = bars
            .as_ref()
            .map_or_else(|| listing.market.clone(), |bars| listing.market.with_bars(bars));
        let (source, starts) =
            (market.source(), Vec::from_iter(market.bars.columns().iter().map(Column::first_bar)));
        planned.take_if(|(own, end, _)| {
            *own != starts || *end < source.end || source.views().next().is_some()
        });
        let (.., evaluator) = planned.get_or_insert_with(|| {
            (starts, source.end, Evaluator::new(&graph, source, &numbers, &conditions))
        });
        let is_whole = evaluator.run(source, &mut |tile| {
            each(symbol, tile, &ids).map_or(ControlFlow::Break(()), ControlFlow::Continue)
        });
        is_whole.then_some(()).ok_or(Halt::Declined)?;
    }
    Ok(())
}

/// The bars of `listing`, with a column more for each of `given`, which has a value for each time.
fn with_columns<'a>(listing: &Listing, given: impl Iterator<Item = &'a [f64]>) -> Bars {
    let bars = listing.market.bars;
    let column = |(at, all): (usize, &[f64])| {
        let values =
            (0..bars.count()).map(|bar| all.get(listing.time(bar)).copied().unwrap_or(0.0));
        Column::new(format!("#{at}"), values.collect())
    };
    let columns = bars.columns().iter().cloned().chain(given.enumerate().map(column));
    Bars::new(bars.times().cloned(), columns.collect()).expect("more columns are still sound")
}

/// These numbers and then these conditions of the calendar, at each time. NaN stands for no value.
pub(crate) fn of_calendar<S: Lanes>(
    batch: &Batch<S>,
    ids @ [numbers, conditions]: [&[Id]; 2],
) -> Result<Vec<Vec<f64>>, Halt> {
    let calendar = &batch.portfolio.calendar;
    batch.reserve(calendar.market.range.end * (numbers.len() + conditions.len()))?;
    let (times, mut all) = (Vec::from_iter(0..calendar.market.range.end as u32), Vec::new());
    all.resize(numbers.len() + conditions.len(), vec![f64::NAN; times.len()]);
    on_bars(batch, std::slice::from_ref(calendar), ids, &mut |_, tile, own| {
        sample(tile, ids, own, &times, all.iter_mut().map(|all| &mut all[..]));
        Ok(())
    })?;
    Ok(all)
}

/// Puts the values at those of `bars` that are in the `tile` in their places of `outs`, which has one for each number and
/// then for each condition.
fn sample<'a>(
    tile: Values,
    [numbers, conditions]: [&[Id]; 2],
    ids: &[Id],
    bars: &[u32],
    outs: impl Iterator<Item = &'a mut [f64]>,
) {
    let place = |bar: usize| bars.partition_point(|&own| (own as usize) < bar);
    for (at, (&id, out)) in numbers.iter().chain(conditions).zip(outs).enumerate() {
        let (id, first) = (ids[id], tile.bars().start);
        let places = place(tile.started(id).start)..place(tile.bars().end);
        let pairs = out[places.clone()].iter_mut().zip(&bars[places]);
        if at < numbers.len() {
            let values = tile.number(id);
            pairs.for_each(|(out, &bar)| *out = values[bar as usize - first]);
        } else {
            pairs.for_each(|(out, &bar)| *out = tile.holds(id, bar as usize).into());
        }
    }
}

/// How each node's row is made.
fn steps(graph: &Graph) -> Vec<Step> {
    // Whether a node reads one symbol's own bars alone, and whether M6 is needed for any of it.
    let (mut steps, mut is_pure, mut is_costly) =
        (Vec::new(), Vec::<bool>::new(), Vec::<bool>::new());
    for &node in graph.nodes() {
        let is_mixed = node.is_of_calendar() || matches!(node, Node::Across(..) | Node::Is(_));
        let pure = !is_mixed && node.own_operands().iter().all(|&id| is_pure[id]);
        let costly = node.own_operands().iter().any(|&id| is_costly[id]);
        let step = match node {
            Node::Constant(_) | Node::Is(_) => Step::Fixed,
            Node::Column(at) => Step::Read(at, 0),
            Node::Lag([x, lag]) => match steps[x] {
                Step::Read(at, before) => Step::Read(at, before + graph.bars(lag)),
                _ => Step::Own,
            },
            _ if node.is_of_calendar() => Step::Shared,
            // M6 need not sum a window in full for the sake of a comparison.
            Node::Compare(..) if pure && costly => Step::Own,
            _ if node.is_bar_by_bar() || is_mixed => Step::Derived,
            _ => Step::Own,
        };
        steps.push(step);
        is_pure.push(pure);
        is_costly.push(costly || step == Step::Own);
    }
    steps
}

fn is_condition(graph: &Graph, id: Id) -> bool {
    match graph.nodes()[id] {
        Node::Lag([x, _]) => is_condition(graph, x),
        node => matches!(
            node,
            Node::Compare(..) | Node::Not(_) | Node::And(_) | Node::Or(_) | Node::Cross(_)
        ),
    }
}

/// Shows `each` the row of each of `roots`, which are in order, at each of `times`. Of a root that is a rank,
/// only the places up to its `most_rank` need be right.
pub(crate) fn at_times<S: Lanes>(
    batch: &Batch<S>,
    roots: &[Id],
    most_rank: &dyn Fn(Id) -> usize,
    times: &[usize],
    each: EachRow,
) -> Result<(), Halt> {
    if roots.is_empty() || times.is_empty() {
        return Ok(());
    }
    let (graph, listings, steps) = (batch.graph, &batch.portfolio.listings, steps(batch.graph));
    let (order, row_of, row_count) = lay_out(graph, &steps, roots);
    let those = |step| order.iter().copied().filter(|&id| steps[id] == step).collect::<Vec<_>>();
    let (shared, (conditions, numbers)): (_, (Vec<_>, Vec<_>)) = (
        those(Step::Shared),
        those(Step::Own).into_iter().partition(|&id| is_condition(graph, id)),
    );

    // For each, the times of one symbol after another.
    let (count, own) = (times.len(), [&numbers[..], &conditions].concat());
    batch.reserve(own.len() * count * listings.len())?;
    let mut stored = vec![vec![f64::NAN; count * listings.len()]; own.len()];
    let mut sampled = (usize::MAX, 0..0, Vec::new());
    on_bars(batch, listings, [&numbers, &conditions], &mut |symbol, tile, ids| {
        let (listing, (known, places, bars)) = (&listings[symbol], &mut sampled);
        if std::mem::replace(known, symbol) != symbol {
            *places = times.partition_point(|&time| time < listing.listed.start)
                ..times.partition_point(|&time| time < listing.listed.end);
            *bars = times[places.clone()]
                .iter()
                .map(|&time| listing.bars_before(time + 1) as u32 - 1)
                .collect();
        }
        sample(
            tile,
            [&numbers, &conditions],
            ids,
            bars,
            stored.iter_mut().map(|all| &mut all[symbol * count..][places.clone()]),
        );
        Ok(())
    })?;
    let of_all = of_calendar(batch, [&shared, &[]])?;
    let mut place_of = vec![0; steps.len()];
    [&own, &shared]
        .iter()
        .for_each(|ids| ids.iter().enumerate().for_each(|(at, &id)| place_of[id] = at));
    // For each column that is read: each symbol's values from its first on, and the lags with their rows.
    let read = |at: usize| {
        let lag = |&id: &Id| match steps[id] {
            Step::Read(own, lag) if own == at => Some((lag, row_of[id])),
            _ => None,
        };
        let columns = listings.iter().map(|own| &own.market.bars.columns()[at]);
        let columns = columns.map(|own| (&own.values()[own.first_bar()..], own.first_bar()));
        let lags = Vec::from_iter(order.iter().filter_map(lag));
        (!lags.is_empty()).then(|| (Vec::from_iter(columns), lags))
    };
    let reads =
        Vec::from_iter((0..batch.portfolio.calendar.market.bars.columns().len()).filter_map(read));

    let mut is_read = vec![false; steps.len()];
    order.iter().flat_map(|&id| graph.nodes()[id].operands()).for_each(|&id| is_read[id] = true);
    let (mut all, mut keys) = (vec![vec![0.0; listings.len()]; row_count], Default::default());
    for (place, &time) in times.iter().enumerate() {
        batch.go_on()?;
        let latest = |own: &Listing| {
            if own.listed.contains(&time) { own.bars_before(time + 1) as u32 - 1 } else { UNLISTED }
        };
        let (bars, mut roots) =
            (Vec::from_iter(listings.iter().map(latest)), roots.iter().peekable());
        reads.iter().for_each(|(columns, lags)| rows::read(columns, &bars, lags, &mut all));
        for &id in &order {
            let (node, mut out) = (graph.nodes()[id], std::mem::take(&mut all[row_of[id]]));
            let operand =
                |at: usize| &all[row_of[node.operands()[at.min(node.operands().len() - 1)]]][..];
            match (steps[id], node) {
                (Step::Fixed, _) if place > 0 => {}
                (Step::Fixed, Node::Is(symbol)) => out[symbol] = 1.0,
                (Step::Fixed, _) => out.fill(graph.constant(id).unwrap_or_default()),
                (Step::Read(..), _) => {}
                (Step::Own, _) => out
                    .iter_mut()
                    .zip(stored[place_of[id]][place..].iter().step_by(count))
                    .for_each(|(out, value)| *out = *value),
                (Step::Shared, _) => out.fill(of_all[place_of[id]][time]),
                (Step::Derived, _) => {
                    let is_finite = match node {
                        Node::Across(kind, _) => {
                            let most = if is_read[id] { usize::MAX } else { most_rank(id) };
                            rows::across(
                                batch.simd,
                                kind,
                                [0, 1].map(operand),
                                &bars,
                                most,
                                &mut keys,
                                &mut out,
                            )
                        }
                        _ => rows::bar_by_bar(node, [0, 1, 2].map(operand), &mut out),
                    };
                    is_finite.then_some(()).ok_or(Halt::Declined)?;
                }
            }
            if roots.next_if_eq(&&id).is_some() {
                each(place, id, &out, &bars);
            }
            all[row_of[id]] = out;
        }
    }
    Ok(())
}

/// The nodes whose rows `roots` need, in order; the row of each; and how many there are. Nodes take turns in few rows,
/// which stay in cache.
fn lay_out(graph: &Graph, steps: &[Step], roots: &[Id]) -> (Vec<Id>, Vec<usize>, usize) {
    let operands =
        |id: Id| if steps[id] == Step::Derived { graph.nodes()[id].operands() } else { &[] };
    let mut last_reader = vec![None; steps.len()];
    roots.iter().for_each(|&id| last_reader[id] = Some(id));
    for id in (0..steps.len()).rev() {
        if last_reader[id].is_some() {
            operands(id).iter().for_each(|&x| last_reader[x] = last_reader[x].max(Some(id)));
        }
    }
    let order = Vec::from_iter((0..steps.len()).filter(|&id| last_reader[id].is_some()));
    let takes_turns = |id: Id| !matches!(steps[id], Step::Fixed | Step::Read(..));
    let (mut row_of, mut free, mut count) = (vec![0; steps.len()], Vec::new(), 0);
    for &id in &order {
        row_of[id] = takes_turns(id).then(|| free.pop()).flatten().unwrap_or(count);
        count = count.max(row_of[id] + 1);
        for &x in operands(id).iter().chain([&id]) {
            if takes_turns(x) && last_reader[x].take_if(|last| *last == id).is_some() {
                free.push(row_of[x]);
            }
        }
    }
    (order, row_of, count)
}
