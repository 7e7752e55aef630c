//! What one bar does to an entry order, and to a position with stops.
//!
//! Prices here are multiplied by the side's sign, which makes a short a long.

use ladder_core::{Reason, Side, ties};
use ladder_rules::Entry;

/// A bar as one side sees it.
#[derive(Clone, Copy)]
pub(crate) struct Bar {
    pub(crate) open: f64,
    pub(crate) best: f64,
    pub(crate) worst: f64,
    pub(crate) close: f64,
}

/// Where a position ends.
#[derive(Clone, Copy)]
pub(crate) struct Levels {
    pub(crate) stop: Option<(f64, Reason)>,
    pub(crate) target: Option<f64>,
}

/// The price and the reason of an exit, and whether the bar's path had to be guessed.
pub(crate) type Exit = (f64, Reason, bool);

impl Bar {
    pub(crate) fn new(side: Side, [open, high, low, close]: [f64; 4]) -> Self {
        match side {
            Side::Long => Self { open, best: high, worst: low, close },
            Side::Short => Self { open: -open, best: -low, worst: -high, close: -close },
        }
    }

    /// The price at which an order of this `kind` at `level` fills, if it does.
    pub(crate) fn fill(self, kind: Entry, level: f64) -> Option<f64> {
        let reaches = |price| match kind {
            Entry::Market => true,
            Entry::Limit => !ties::less(level, price),
            Entry::Stop => !ties::less(price, level),
        };
        if reaches(self.open) {
            Some(self.open)
        } else {
            (reaches(self.worst) || reaches(self.best)).then_some(level)
        }
    }

    /// What is left of it after a fill at `price` inside it. A limit order may have filled after the high.
    pub(crate) fn after(self, kind: Entry, price: f64) -> Self {
        let best = if kind == Entry::Stop { self.best } else { self.close };
        Self { open: price, best: best.max(price), ..self }
    }
}

impl Levels {
    /// `inside` is the kind of order that has just filled inside the bar, if one has.
    pub(crate) fn exit(self, bar: Bar, inside: Option<Entry>) -> Option<Exit> {
        let stop_at = |price: f64| self.stop.filter(|&(level, _)| !ties::less(level, price));
        let target_at = |price: f64| self.target.filter(|&level| !ties::less(price, level));
        if let Some((_, reason)) = stop_at(bar.open) {
            Some((bar.open, reason, false))
        } else if target_at(bar.open).is_some()
            && (inside.is_none() || stop_at(bar.worst).is_none())
        {
            Some((bar.open, Reason::TakeProfit, false))
        } else if let Some((level, reason)) = stop_at(bar.worst) {
            let low_may_be_earlier = inside == Some(Entry::Stop) && stop_at(bar.close).is_none();
            Some((level, reason, target_at(bar.best).is_some() || low_may_be_earlier))
        } else {
            target_at(bar.best).map(|level| (level, Reason::TakeProfit, false))
        }
    }
}
