//! Several symbols in one account. Each symbol's own bars are called bars, and the calendar's are called times.
//!
//! Rules become [`Dealings`], which depend on no money: the positions that took slots, or the weights at each
//! rebalance. The accounts of [`slots`] and [`weights`] then count the money of those.

pub mod closes;
pub mod ledger;
pub mod legs;
pub mod series;
pub mod slots;
pub mod weights;

use ladder_core::{Fill, Metric};
use ladder_rules::{Graph, Id, Listing, Market, Method, Point, Portfolio, RuleError};

use self::ledger::{Details, Ledger, Terms};
use self::slots::Taken;
use self::weights::{Account, Target};
use crate::books::Books;
use crate::costs::Costs;
use crate::positions::State;
use crate::series::Series;

/// All that one point's rules decided on one range.
#[derive(Clone, Debug, PartialEq)]
pub enum Dealings {
    /// In the order of their fills.
    Slots(Vec<Taken>),
    /// Each rebalance's time, and its weights other than 0 by symbol.
    Weights(Vec<(usize, Vec<Target>)>),
}

/// One point's series: for each symbol and then for the calendar, those of its roots at each time.
pub struct Evaluated<'a> {
    portfolio: &'a Portfolio<'a>,
    point: &'a Point,
    series: Vec<Vec<Series>>,
}

impl<'a> Evaluated<'a> {
    /// Those of `point`, which was bound into `graph`. Once `stop` says so it ends soon, and what it gives means nothing.
    pub fn new(
        portfolio: &'a Portfolio<'a>,
        graph: &Graph,
        point: &'a Point,
        stop: &dyn Fn() -> bool,
    ) -> Result<Self, RuleError> {
        let roots: Vec<Id> = point.roots().collect();
        Ok(Self { portfolio, point, series: series::evaluate(portfolio, graph, &roots, stop)? })
    }

    /// What it decides on the range of `calendar`, and what stands for each symbol's slot at its end.
    pub fn dealings(&self, calendar: &Market) -> Result<(Dealings, Vec<State>), RuleError> {
        let &Self { portfolio, point, ref series } = self;
        Ok(match point.portfolio.as_ref().expect("it is a portfolio's point").method {
            Method::Slots { positions, scores } => {
                let (taken, states) =
                    slots::walk(portfolio, calendar, point, (positions, scores), series)?;
                (Dealings::Slots(taken), states)
            }
            Method::Weights { weight, rebalance } => {
                let times = calendar.range.clone().filter(|&time| {
                    series[portfolio.listings.len()][rebalance].at(time) == Some(1.0)
                });
                let targets = |time: usize| {
                    let listed = portfolio
                        .listings
                        .iter()
                        .enumerate()
                        .filter(|(_, own)| own.listed.contains(&time));
                    let weights = listed
                        .filter_map(|(symbol, _)| Some((symbol, series[symbol][weight].at(time)?)));
                    (time, weights.filter(|&(_, weight)| weight != 0.0).collect())
                };
                (Dealings::Weights(times.map(targets).collect()), Vec::new())
            }
        })
    }

    /// Each symbol's costs.
    pub fn costs(&self) -> Vec<Costs> {
        let own = |(listing, series): (&Listing, &Vec<Series>)| {
            Costs::of(&listing.market, self.point, &series::OnBars { listing, series })
        };
        self.portfolio.listings.iter().zip(&self.series).map(own).collect()
    }
}

impl Dealings {
    /// Counts their money. It lists the trades and the holdings only if it `has_details`.
    pub fn books(&self, terms: Terms, has_details: bool) -> (Books, Details) {
        let ledger = Ledger::new(terms, has_details);
        match self {
            Self::Slots(taken) => legs::books(ledger, taken),
            Self::Weights(rebalances) => {
                let mut account = Account::new(ledger);
                rebalances.iter().for_each(|(time, targets)| account.rebalance(*time, targets));
                account.finish()
            }
        }
    }
}

/// The benchmark from the first close of the range of `calendar`, without costs. Unless it is one symbol, it is all that
/// are listed in equal weights, rebalanced at each month's last close.
pub fn buy_and_hold(portfolio: &Portfolio, calendar: &Market) -> Books {
    let (mut at_closes, listings) =
        (calendar.on(calendar.range.clone(), false), &portfolio.listings);
    at_closes.fill = Fill::Close;
    let (start, month_ends) = (calendar.range.start, calendar.month_ends());
    let equal = |time: usize| {
        let listed = (0..listings.len()).filter(|&at| {
            listings[at].listed.contains(&time) && listings[at].delisting() != Some(time)
        });
        let weight = 1.0 / listed.clone().count() as f64;
        (time, listed.map(|symbol| (symbol, weight)).collect())
    };
    let times = calendar.range.clone();
    let rebalances = match portfolio.benchmark {
        Some(symbol) => times
            .filter(|time| listings[symbol].listed.contains(time))
            .take(1)
            .map(|time| (time, vec![(symbol, 1.0)]))
            .collect(),
        None => times.filter(|&time| time == start || month_ends[time]).map(equal).collect(),
    };
    let terms =
        Terms { portfolio, calendar: &at_closes, costs: &[Costs::default()], leverage: 1.0 };
    Dealings::Weights(rebalances).books(terms, false).0
}

/// Its total return, if any of the `wanted` metrics reads that.
pub fn hold_return(portfolio: &Portfolio, calendar: &Market, wanted: &[Metric]) -> f64 {
    if wanted.contains(&Metric::ExcessReturn) {
        buy_and_hold(portfolio, calendar).total_return()
    } else {
        f64::NAN
    }
}
