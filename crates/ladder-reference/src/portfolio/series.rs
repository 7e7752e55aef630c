//! Each node as a whole series for each symbol, at every time of the calendar.
//!
//! What looks back is worked out on the symbol's own bars, and keeps its last value where there is none. All else is
//! worked out at each time.

use ladder_core::ties;
use ladder_rules::{Across, Graph, Id, Listing, Node, Portfolio, RuleError};

use crate::series::{Series, Values, one};

/// The rank of a symbol that is not among those ranked.
pub const UNRANKED: f64 = 1e6;

/// One symbol's series, read by its own bars.
pub(crate) struct OnBars<'a> {
    pub(crate) listing: &'a Listing<'a>,
    pub(crate) series: &'a [Series],
}

impl Values for OnBars<'_> {
    fn at(&self, id: Id, bar: usize) -> Option<f64> {
        self.series[id].at(self.listing.time(bar))
    }
}

/// For each symbol and then for the calendar, a series for each node of `graph`. Only those of `roots` are kept.
pub fn evaluate(
    portfolio: &Portfolio,
    graph: &Graph,
    roots: &[Id],
    stop: &dyn Fn() -> bool,
) -> Result<Vec<Vec<Series>>, RuleError> {
    let (needed, calendar) =
        (graph.needed_by(roots.iter().copied()), portfolio.calendar.market.source());
    let listings: Vec<&Listing> = portfolio.listings.iter().chain([&portfolio.calendar]).collect();
    let mut all = vec![vec![Series::default(); graph.nodes().len()]; listings.len()];
    for (place, &id) in needed.iter().enumerate() {
        let node = graph.nodes()[id];
        let mut of_all = match node {
            Node::Across(kind, operands) => across(portfolio, kind, operands, &all),
            _ => Vec::new(),
        };
        for (symbol, (listing, all)) in listings.iter().zip(&mut all).enumerate() {
            let series = match node {
                Node::Across(..) => Ok(std::mem::take(&mut of_all[symbol])),
                Node::Is(own) => Ok(Series::ending_at(
                    calendar.end,
                    vec![f64::from(own == symbol); calendar.end],
                )),
                _ if node.is_of_calendar() || node.is_bar_by_bar() => {
                    one(calendar, graph, node, all, stop)
                }
                _ => on_own_bars(listing, calendar.end, graph, node, all, stop),
            };
            let overflow = |(id, time)| graph.overflow(id, time).in_symbol(listing.name);
            all[id] = series.map_err(overflow)?;
            // The calendar's columns mean nothing.
            if let Some(time) = all[id].overflow().filter(|_| symbol < portfolio.listings.len()) {
                return Err(overflow((id, time)));
            }
        }
        let is_done = |operand: &&Id| {
            !roots.contains(operand)
                && needed[place + 1..]
                    .iter()
                    .all(|&later| !graph.nodes()[later].operands().contains(operand))
        };
        for &operand in node.own_operands().iter().filter(is_done) {
            all.iter_mut().for_each(|all| all[operand] = Series::default());
        }
    }
    Ok(all)
}

fn on_own_bars(
    listing: &Listing,
    end: usize,
    graph: &Graph,
    node: Node,
    all: &[Series],
    stop: &dyn Fn() -> bool,
) -> Result<Series, (Id, usize)> {
    let (source, mut own) = (listing.market.source(), vec![Series::default(); all.len()]);
    for &id in node.own_operands() {
        own[id] = Series::ending_at(
            source.end,
            (0..source.end).filter_map(|bar| all[id].at(listing.time(bar))).collect(),
        );
    }
    let series =
        one(source, graph, node, &own, stop).map_err(|(id, bar)| (id, listing.time(bar)))?;
    let latest = |time: usize| series.at(listing.bars_before(time + 1).checked_sub(1)?);
    Ok(Series::ending_at(end, (0..end).filter_map(latest).collect()))
}

fn across(
    portfolio: &Portfolio,
    kind: Across,
    [x, among]: [Id; 2],
    all: &[Vec<Series>],
) -> Vec<Series> {
    let (end, mut values) = (portfolio.calendar.market.range.end, vec![Vec::new(); all.len()]);
    for time in 0..end {
        let own = |symbol: usize| all[symbol][x].at(time).zip(all[symbol][among].at(time));
        let listed = (0..portfolio.listings.len())
            .filter(|&symbol| portfolio.listings[symbol].listed.contains(&time));
        let started = listed.filter_map(|symbol| Some((symbol, own(symbol)?)));
        if kind == Across::Rank {
            let ranked = started.filter(|&(_, (_, among))| among != 0.0);
            let mut order: Vec<_> =
                ranked.map(|(symbol, (x, _))| (ties::descending_key(x), symbol)).collect();
            order.sort();
            let mut ranks = vec![UNRANKED; all.len()];
            order.iter().zip(1..).for_each(|(&(_, symbol), rank)| ranks[symbol] = f64::from(rank));
            values
                .iter_mut()
                .enumerate()
                .for_each(|(symbol, values)| values.extend(own(symbol).map(|_| ranks[symbol])));
        } else {
            let (sum, count) =
                started.fold((0.0, 0.0_f64), |(sum, count), (_, (x, _))| (sum + x, count + 1.0));
            values.iter_mut().for_each(|values| {
                values.push(if kind == Across::Mean { sum / count.max(1.0) } else { sum })
            });
        }
    }
    values.into_iter().map(|values| Series::ending_at(end, values)).collect()
}
