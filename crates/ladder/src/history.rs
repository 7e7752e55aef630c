//! What one point did on one range, from which its money can be counted again at any fee.

use std::borrow::Cow;
use std::convert::Infallible;
use std::ops::Range;

use ladder_core::{Metric, Metrics, Position, Reason, Side};
use ladder_reference::books::{Books, Curve, Tally};
use ladder_reference::costs::Costs;
use ladder_reference::money::{self, Account};
use ladder_reference::portfolio::ledger::{Details, Terms};
use ladder_reference::portfolio::{self, Dealings};
use ladder_rules::{Market, Portfolio};

use crate::traded::{Member, Pool, Traded};
use ladder_core::ties;
use ladder_reference::portfolio::ledger::Deal;

pub(crate) struct History<'a> {
    pub(crate) metrics: Metrics,
    pub(crate) kind: Kind<'a>,
}

pub(crate) enum Kind<'a> {
    One(Market<'a>, Costs, Vec<Position>),
    Portfolio(Dealt<'a>),
    /// The calendar's range, and each file that has a bar there.
    Pool(Range<usize>, Vec<(&'a Member<'a>, History<'a>)>),
}

pub(crate) struct Dealt<'a> {
    pub(crate) portfolio: &'a Portfolio<'a>,
    pub(crate) calendar: Market<'a>,
    pub(crate) costs: Vec<Costs>,
    pub(crate) leverage: f64,
    pub(crate) dealings: Dealings,
}

impl Dealt<'_> {
    /// With one `fee` on every fill, if that is given.
    pub(crate) fn books(&self, fee: Option<f64>, has_details: bool) -> (Books, Details) {
        let costs: Cow<[Costs]> = fee.map_or(Cow::Borrowed(&self.costs), |fee| {
            Cow::Owned(self.costs.iter().map(|own| own.clone().with_fee(fee)).collect())
        });
        let terms = Terms {
            portfolio: self.portfolio,
            calendar: &self.calendar,
            costs: &costs,
            leverage: self.leverage,
        };
        self.dealings.books(terms, has_details)
    }
}

impl<'a> History<'a> {
    /// The pool of those of the files that have a bar within the range of `calendar`.
    pub(crate) fn pooled<E>(
        pool: &'a Pool,
        calendar: &Market,
        mut of_file: impl FnMut(usize, &Market<'a>) -> Result<Self, E>,
    ) -> Result<Self, E> {
        let members = pool
            .members
            .iter()
            .enumerate()
            .filter_map(|(at, member)| Some((at, member, member.on(calendar)?)));
        let files: Vec<_> = members
            .map(|(at, member, market)| Ok((member, of_file(at, &market)?)))
            .collect::<Result<_, E>>()?;
        let wanted = [Metric::ALL, &[Metric::Symbols, Metric::Profitable]].concat();
        Ok(Self {
            metrics: pool.pooled(files.iter().map(|(_, own)| &own.metrics), &wanted),
            kind: Kind::Pool(calendar.range.clone(), files),
        })
    }

    /// With one `fee` on every fill, if that is given. A pool's returns are the mean of those of its listed files.
    pub(crate) fn books(&self, fee: Option<f64>) -> Books {
        match &self.kind {
            Kind::One(market, costs, positions) => money::books(
                market,
                fee.map(|fee| costs.clone().with_fee(fee)).as_ref().unwrap_or(costs),
                positions,
            ),
            Kind::Portfolio(account) => account.books(fee, false).0,
            Kind::Pool(range, files) => {
                averaged(range, files.iter().map(|(member, own)| (*member, own.books(fee))))
            }
        }
    }

    /// The logarithm of its last equity at this `fee`. Unless it `sees_ruin` within a trade, it may take a quicker way.
    pub(crate) fn growth(&self, fee: f64, sees_ruin: bool) -> f64 {
        match &self.kind {
            Kind::One(_, costs, positions) if !sees_ruin => {
                let costs = costs.clone().with_fee(fee);
                positions
                    .iter()
                    .map(|own| Account::new(&costs, own).trade_return().max(-1.0).ln_1p())
                    .sum()
            }
            _ => self.books(Some(fee)).curve.log_equity.last().copied().unwrap_or(0.0),
        }
    }

    /// The fee, or where it varies, its mean over the entries.
    pub(crate) fn usual_fee(&self) -> f64 {
        let fixed = match &self.kind {
            Kind::One(_, costs, _) => costs.fixed_fee(),
            Kind::Portfolio(account) => account.costs[0].fixed_fee(),
            Kind::Pool(_, files) => files.first().map(|(_, own)| own.usual_fee()),
        };
        fixed.unwrap_or_else(|| self.books(None).tally.mean_fee())
    }
}

/// The benchmark from the first close of the range of `market`, without costs: its metrics, and its books.
pub(crate) fn buy_and_hold<'a>(traded: &'a Traded<'a>, market: &Market<'a>) -> (Metrics, Books) {
    let long = |market: &Market<'a>| {
        let (close, Range { start, end }, market) =
            (market.bars.close(), market.range.clone(), market.on(market.range.clone(), false));
        let (side, reason) = (Side::Long, Reason::Open);
        let position = Position {
            side,
            entry_bar: start,
            entry_price: close[start],
            exit_bar: end - 1,
            exit_price: close[end - 1],
            size: 1.0,
            reason,
            ambiguous: false,
        };
        History {
            metrics: money::metrics(&market, &Costs::default(), &[position]),
            kind: Kind::One(market, Costs::default(), vec![position]),
        }
    };
    let held = match traded {
        Traded::One => long(market),
        Traded::Pool(pool) => {
            History::pooled::<Infallible>(pool, market, |_, market| Ok(long(market)))
                .unwrap_or_else(|never| match never {})
        }
        Traded::Portfolio(portfolio) => {
            let books = portfolio::buy_and_hold(portfolio, market);
            return (books.metrics(Metric::ALL, market.bars_per_year, books.total_return()), books);
        }
    };
    (held.metrics, held.books(None))
}

/// Books in which nothing happens for so many `bars`.
pub(crate) fn idle(bars: usize) -> Books {
    Books {
        curve: Curve { returns: vec![0.0; bars], log_equity: vec![0.0; bars], ..Curve::default() },
        tally: Tally::default(),
    }
}

fn averaged<'a>(
    range: &Range<usize>,
    files: impl Iterator<Item = (&'a Member<'a>, Books)>,
) -> Books {
    let (mut all, mut listed, mut count) = (idle(range.len()), vec![0.0_f64; range.len()], 0.0_f64);
    for (member, own) in files {
        let times = &member.aligned.times[member.within(range)];
        let place = |time: u32| time as usize - range.start;
        listed[place(times[0])..=place(times[times.len() - 1])]
            .iter_mut()
            .for_each(|listed| *listed += 1.0);
        times
            .iter()
            .zip(own.curve.returns)
            .for_each(|(&time, own)| all.curve.returns[place(time)] += own);
        all.tally.add(&own.tally);
        (all.curve.traded, count) = (all.curve.traded + own.curve.traded, count + 1.0);
    }
    let (Curve { returns, log_equity, traded, .. }, mut level) = (&mut all.curve, 0.0);
    for ((own, log), listed) in returns.iter_mut().zip(log_equity).zip(listed) {
        *own /= listed.max(1.0);
        level += own.ln_1p();
        *log = level;
    }
    [traded, &mut all.tally.held, &mut all.tally.exposed]
        .into_iter()
        .for_each(|sum| *sum /= count.max(1.0));
    all
}

impl Dealt<'_> {
    /// What to tell where `leverage` held its rules back, given its `deals`.
    pub(crate) fn leverage_note(&self, deals: &[Deal]) -> Option<String> {
        let (count, all, what) = match &self.dealings {
            Dealings::Slots(_) => (
                deals.iter().filter(|deal| deal.position.size == 0.0).count(),
                deals.len(),
                "trades found no room, and count with a return of 0",
            ),
            Dealings::Weights(all) => {
                let grosses =
                    all.iter().map(|(_, targets)| targets.iter().map(|own| own.1.abs()).sum());
                (
                    grosses.filter(|&gross| ties::less(self.leverage, gross)).count(),
                    all.len(),
                    "rebalances had their weights scaled down",
                )
            }
        };
        (count > 0)
            .then(|| format!("{count} of {all} {what}, since --leverage is {}", self.leverage))
    }
}
