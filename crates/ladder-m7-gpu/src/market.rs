//! One tile of prices, in the layout of `batch.wgsl`.

use std::ops::{Range, RangeInclusive};

use ladder_core::ties;
use ladder_rules::{Market, Session};

use crate::shared_enum::shared_enum;

shared_enum! {
    /// The prices that the device has of each bar.
    Price { Fill, Open, High, Low, Close }
}

pub(crate) const WORD_BARS: usize = 32;
pub(crate) const PRICES: usize = Price::ALL.len();
/// A word's sessions, its bars' summaries, and then their prices.
pub(crate) const MARKET_QUADS: usize = 1 + WORD_BARS * (1 + PRICES);
/// Within these, neither a price's moves nor its stop levels leave f32's range.
pub(crate) const PRICE_RANGE: RangeInclusive<f64> = 1e-12..=1e12;

pub(crate) type Quad = [u32; 4];

fn columns<'a>(market: &Market<'a>) -> [&'a [f64]; PRICES] {
    let [open, high, low] = market.stop_prices();
    std::array::from_fn(|at| match Price::ALL[at] {
        Price::Fill => market.fill_prices(),
        Price::Open => open,
        Price::High => high,
        Price::Low => low,
        Price::Close => market.bars.close(),
    })
}

pub(crate) fn price_outside_f32(market: &Market) -> Option<f64> {
    let prices = columns(market).into_iter().flat_map(|prices| &prices[market.range.clone()]);
    prices.copied().find(|price| !PRICE_RANGE.contains(price))
}

/// Replaces `quads` with the words of `bars`. Bars before the range are never read, and stay 0.
pub(crate) fn load(market: &Market, bars: Range<usize>, quads: &mut Vec<Quad>) {
    let columns = columns(market);
    quads.clear();
    quads.resize(bars.len().div_ceil(WORD_BARS) * MARKET_QUADS, [0; 4]);
    for bar in bars.start.max(market.range.start)..bars.end {
        let (word, bit) = ((bar - bars.start) / WORD_BARS, bar % WORD_BARS);
        let word = &mut quads[word * MARKET_QUADS..][..MARKET_QUADS];
        let session = market.sessions().map_or(Session::Open, |sessions| sessions[bar]);
        word[0][0] |= u32::from(session == Session::Closing) << bit;
        word[0][1] |= u32::from(session == Session::Closed) << bit;

        let prices = columns.map(|column| column[bar]);
        let [open, high, low, close] =
            [Price::Open, Price::High, Price::Low, Price::Close].map(|at| prices[at as usize]);
        let before = columns[Price::Close as usize][bar.max(market.range.start + 1) - 1];
        let change = ties::difference(close, before);
        let summary = [change, close, open.min(high).min(low), open.max(high).max(low)];
        word[1 + bit] = summary.map(|value| (value as f32).to_bits());
        for (quad, price) in word[1 + WORD_BARS + PRICES * bit..].iter_mut().zip(prices) {
            let (bits, near) = (price.to_bits(), price as f32);
            let rest = (price - f64::from(near)) as f32;
            *quad = [bits as u32, (bits >> 32) as u32, near.to_bits(), rest.to_bits()];
        }
    }
}
