//! A replay's trades, as columns that the page lists and marks on the price.

use ladder::{Study, Trade};
use serde::Serialize;

use crate::clock;
use crate::figures::{count, grouped};
use crate::pack::Packed;
use crate::thin::{Thinned, thin};

/// At 68 characters each, 1.4 MB of the page.
const MOST_TRADES: usize = 20_000;

#[derive(Serialize)]
pub(super) struct Trades {
    /// Each one's place among all the trades, from 1.
    number: Packed,
    entry_bar: Packed,
    entry_time: Option<Packed>,
    entry_price: Packed,
    exit_bar: Packed,
    exit_time: Option<Packed>,
    exit_price: Packed,
    gain: Packed,
    /// Each one's place in `kinds`.
    kind: Packed,
    /// The sides and reasons that occur together.
    kinds: Vec<[&'static str; 2]>,
    #[serde(skip)]
    pub(super) is_empty: bool,
    /// What was left out, if anything was.
    #[serde(skip)]
    pub(super) thinning: Option<String>,
}

impl Trades {
    pub(super) fn new(study: &Study, all: &[Trade]) -> Self {
        let gains: Vec<f64> = all.iter().map(|t| t.trade_return.unwrap_or(f64::NAN)).collect();
        let Thinned { kept, stretch } = thin(&[&gains], MOST_TRADES);
        let trades = kept.iter().map(|&at| &all[at]);
        let column = |value: &dyn Fn(&Trade) -> f64| Packed::rounded(trades.clone().map(value));
        let kind = |trade: &Trade| [trade.side.name(), trade.reason.name()];
        let mut kinds: Vec<_> = trades.clone().map(kind).collect();
        kinds.sort_unstable();
        kinds.dedup();
        Self {
            number: Packed::rounded(kept.iter().map(|&at| (at + 1) as f64)),
            entry_bar: column(&|trade| trade.entry_bar as f64),
            entry_time: clock::packed(study, trades.clone().map(|trade| trade.entry_bar)),
            entry_price: column(&|trade| trade.entry_price),
            exit_bar: column(&|trade| trade.exit_bar as f64),
            exit_time: clock::packed(study, trades.clone().map(|trade| trade.exit_bar)),
            exit_price: column(&|trade| trade.exit_price),
            gain: Packed::rounded(kept.iter().map(|&at| gains[at])),
            kind: column(&|trade| kinds.partition_point(|&known| known < kind(trade)) as f64),
            kinds,
            is_empty: all.is_empty(),
            thinning: (stretch > 1).then(|| {
                format!(
                    "Thinned: the list and the marks hold {} of the {}, namely the first, the last, and the best and worst of every {}. The figures and the equity count them all.",
                    grouped(kept.len() as u64),
                    count(all.len() as u64, "trade"),
                    grouped(stretch as u64),
                )
            }),
        }
    }
}
