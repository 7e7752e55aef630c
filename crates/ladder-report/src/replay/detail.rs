//! What a zoomed chart shows of each bar: its candle, the rules' indicators, and the stop and the target.

use std::collections::BTreeSet;

use ladder::{Error, Field, Replay, RunOptions, Study, Unit};
use serde::Serialize;

use crate::figures::{count, grouped};
use crate::pack::Packed;

/// 1.3 MB of the page.
const MOST_NUMBERS: usize = 195_000;
const MOST_INDICATORS: usize = 8;
/// Where not all bars fit, those within this many of a trade's entry or exit are kept.
const NEAR_BARS: usize = 40;

#[derive(Serialize)]
pub(super) struct Detail {
    bars: Packed,
    /// The open, high, low and close, or nothing if the bars lack one.
    candles: Vec<Packed>,
    /// The stop and the target, if there is ever one.
    levels: Vec<(String, Packed)>,
    indicators: Vec<Indicator>,
    /// What was left out.
    #[serde(skip)]
    pub(super) notes: Vec<String>,
}

#[derive(Serialize)]
struct Indicator {
    name: String,
    values: Packed,
    /// Whether it moves with the price, and so can share its chart.
    is_price: bool,
}

impl Detail {
    pub(super) fn new(study: &Study, replay: &Replay) -> Result<Self, Error> {
        let columns = study.bar_columns(&replay.params, &RunOptions::new())?;
        let (fields, range, mut notes) = (columns.fields(), study.range(), Vec::new());
        let named = |name: &str| fields.iter().find(|field| field.name == name);
        let candles: Vec<_> = ["open", "high", "low", "close"]
            .into_iter()
            .map(named)
            .collect::<Option<_>>()
            .unwrap_or_default();
        let has_values =
            |field: &&Field<usize>| range.clone().any(|bar| field.value(&bar).number().is_some());
        let levels: Vec<_> =
            ["stop", "target"].into_iter().filter_map(named).filter(has_values).collect();
        let mut indicators: Vec<_> = fields
            .iter()
            .filter(|field| field.unit == Unit::Number && field.name != "equity")
            .filter(has_values)
            .collect();
        if indicators.len() > MOST_INDICATORS {
            notes.push(format!(
                "The charts have the first {MOST_INDICATORS} of the {}.",
                count(indicators.len() as u64, "indicator")
            ));
            indicators.truncate(MOST_INDICATORS);
        }
        let most = MOST_NUMBERS / (1 + candles.len() + levels.len() + indicators.len());
        let mut bars =
            BTreeSet::from_iter(range.clone().take(if range.len() <= most { most } else { 0 }));
        if bars.is_empty() {
            let mut trades = replay.trades.clone();
            trades.sort_by(|a, b| {
                a.trade_return.unwrap_or(0.0).total_cmp(&b.trade_return.unwrap_or(0.0))
            });
            let fills = [range.end]
                .into_iter()
                .chain(trades.iter().flat_map(|trade| [trade.entry_bar, trade.exit_bar]));
            for fill in fills {
                if bars.len() + 2 * NEAR_BARS > most {
                    break;
                }
                bars.extend(
                    fill.saturating_sub(NEAR_BARS).max(range.start)
                        ..range.end.min(fill + NEAR_BARS),
                );
            }
            notes.push(format!(
                "Candles, indicators and stops are kept for {} bars: the last, and those around the fills of the worst trades.",
                grouped(bars.len() as u64)
            ));
        }
        let values = |field: &Field<usize>| {
            Vec::from_iter(bars.iter().map(|bar| field.value(bar).number().unwrap_or(f64::NAN)))
        };
        let indicator = |field: &&Field<usize>| {
            let (values, close) = (values(field), study.bars().close());
            let ratios = values
                .iter()
                .zip(&bars)
                .map(|(value, &bar)| value / close[bar])
                .filter(|ratio| !ratio.is_nan());
            let is_price = 10 * ratios.clone().filter(|ratio| (0.6..1.6).contains(ratio)).count()
                >= 9 * ratios.count();
            Indicator {
                name: field.name.chars().take(80).collect(),
                values: Packed::rounded(values),
                is_price,
            }
        };
        Ok(Self {
            candles: candles.into_iter().map(|field| Packed::rounded(values(field))).collect(),
            levels: levels
                .into_iter()
                .map(|field| (field.name.clone(), Packed::rounded(values(field))))
                .collect(),
            indicators: indicators.iter().map(indicator).collect(),
            bars: Packed::rounded(bars.iter().map(|&bar| bar as f64)),
            notes,
        })
    }
}
