//! A replay's trades, as columns that the page lists and marks on the price.

use std::collections::BTreeMap;

use ladder::{Field, Study, Trade, Type, Value};
use serde::Serialize;

use crate::clock;
use crate::figures::{count, grouped};
use crate::pack::Packed;
use crate::thin::{Thinned, thin};

/// At 75 characters each, 1.5 MB of the page.
const MOST_TRADES: usize = 20_000;

#[derive(Serialize)]
pub(super) struct Trades {
    /// Each one's place among all the trades, from 1.
    number: Packed,
    /// By name. Text is its place in `words`, and bars without times have no columns of them.
    #[serde(flatten)]
    columns: BTreeMap<String, Packed>,
    words: Vec<String>,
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
        let mut words = Vec::new();
        let mut pack = |field: &Field<Trade>| {
            let values = trades.clone().map(|trade| field.value(trade));
            let place = |word: Value| {
                let word = word.to_string();
                let place = words.iter().position(|known| *known == word).unwrap_or(words.len());
                words.extend((place == words.len()).then_some(word));
                place as f64
            };
            match field.unit.stored_as() {
                Type::Text => Some(Packed::rounded(values.map(place))),
                Type::Time => {
                    clock::packed(study, values.filter_map(|time| clock::bar_at(study, &time)))
                }
                _ => Some(Packed::rounded(values.map(|value| value.number().unwrap_or(f64::NAN)))),
            }
        };
        let all_columns = study.trade_columns();
        let columns = all_columns
            .fields()
            .iter()
            .filter(|f| !matches!(&*f.name, "mae" | "mfe" | "size"))
            .filter_map(|f| Some((f.name.clone(), pack(f)?)));
        Self {
            number: Packed::rounded(kept.iter().map(|&at| (at + 1) as f64)),
            columns: columns.collect(),
            words,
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
