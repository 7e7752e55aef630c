//! What one bar does to an entry order, and to a position with stops.
//!
//! Prices here are multiplied by the side's sign, which makes a short a long.

use ladder_core::{Reason, Side, ties};
use ladder_rules::Entry;

/// A bar as one side sees it.
#[derive(Clone, Copy)]
pub struct Bar {
    pub(crate) open: f64,
    /// The high of a long.
    pub best: f64,
    pub(crate) worst: f64,
    pub(crate) close: f64,
}

/// Where a position ends.
#[derive(Clone, Copy)]
pub struct Levels {
    pub(crate) stop: Option<(f64, Reason)>,
    pub(crate) target: Option<f64>,
}

/// The price and the reason of an exit, and whether the bar's path had to be guessed.
pub type Exit = (f64, Reason, bool);

impl Bar {
    /// The bar of these prices.
    #[inline]
    pub fn new(side: Side, [open, high, low, close]: [f64; 4]) -> Self {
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
    /// Those of a position with this entry price and best price, these fractions, and a stop and a target at a price.
    #[inline]
    pub fn new(
        side: Side,
        [entry, best]: [f64; 2],
        [stop_loss, take_profit, trail]: [Option<f64>; 3],
        [stop_price, target_price]: [Option<f64>; 2],
    ) -> Self {
        let level = |from: f64, fraction: f64| {
            Some(from * (1.0 + side.sign() * fraction)).filter(|level| level.is_finite())
        };
        let fixed = stop_loss
            .and_then(|stop| level(entry, -stop))
            .into_iter()
            .chain(stop_price)
            .reduce(f64::max);
        let trailing = trail.and_then(|trail| level(best, -trail));
        let stop =
            match trailing.filter(|&trail| fixed.is_none_or(|fixed| ties::less(fixed, trail))) {
                Some(trail) => Some((trail, Reason::Trail)),
                None => fixed.map(|fixed| (fixed, Reason::StopLoss)),
            };
        Self {
            stop,
            target: take_profit
                .and_then(|target| level(entry, target))
                .into_iter()
                .chain(target_price)
                .reduce(f64::min),
        }
    }

    /// `inside` is the kind of order that has just filled inside the bar, if one has.
    #[inline]
    pub fn exit(self, bar: Bar, inside: Option<Entry>) -> Option<Exit> {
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
