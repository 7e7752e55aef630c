//! Equity's change over each calendar month and year.

use std::collections::BTreeMap;

use ladder::{Study, Unit};

use crate::clock;
use crate::figures::DASH;

/// The strongest of the page's tints.
const SHADES: f64 = 4.0;

pub(super) struct Year {
    pub(super) number: i16,
    /// The months, then the whole year. A month without bars has nothing.
    pub(super) changes: [Option<Change>; 13],
}

pub(super) struct Change {
    pub(super) text: String,
    /// The style of its cell: `up1` to `up4`, `down1` to `down4`, or `flat`.
    pub(super) tint: String,
}

pub(super) fn years(study: &Study, log_equity: &[f64]) -> Vec<Year> {
    // The logarithm of equity before and after each period.
    let mut spans: BTreeMap<i16, [Option<(f64, f64)>; 13]> = BTreeMap::new();
    let mut before = 0.0;
    for (bar, &after) in study.range().zip(log_equity) {
        let Some(time) = clock::local(study, bar) else { return Vec::new() };
        let year = spans.entry(time.year()).or_default();
        for period in [time.month() as usize - 1, 12] {
            year[period].get_or_insert((before, after)).1 = after;
        }
        before = after;
    }
    let gain =
        |(before, after): (f64, f64)| Some((after - before).exp_m1()).filter(|g| g.is_finite());
    let months = spans.values().flat_map(|year| &year[..12]);
    let largest = months.filter_map(|&span| gain(span?)).map(f64::abs).fold(0.0, f64::max);
    let change = |span| match gain(span) {
        None => Change { text: DASH.into(), tint: "flat".into() },
        Some(gain) => {
            let shade = (SHADES * gain.abs() / largest).ceil().min(SHADES);
            let side = if gain > 0.0 { "up" } else { "down" };
            let tint = if gain == 0.0 { "flat".into() } else { format!("{side}{shade}") };
            Change { text: Unit::Fraction.show(gain), tint }
        }
    };
    let year = |(number, spans): (i16, [_; 13])| Year {
        number,
        changes: spans.map(|span: Option<_>| span.map(change)),
    };
    spans.into_iter().map(year).collect()
}
