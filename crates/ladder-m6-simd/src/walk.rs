//! From conditions to fills, with a grid point in each lane.
//!
//! `signals` turns the points' conditions into vectors of words, and a walk turns those into `fills`.
//! `general` runs every strategy. There are two shortcuts: `fixed` for market entries with stops that are
//! fractions, and `latch` where no exit depends on an entry.

mod bar;
mod fills;
mod fixed;
mod formula;
mod general;
mod inputs;
mod latch;
mod rules;
mod side;
mod signals;

use ladder_core::Fill;
use ladder_rules::{Entry, Market, Point};
use ladder_simd::Lanes;

pub(crate) use self::fills::{Fills, WordOfFills};
use self::fixed::Features;
pub(crate) use self::inputs::{Inputs, VECTORS};
pub(crate) use self::rules::{AmountRows, Operand, Reading, Rules, SIDES, SIZE, amounts};
pub(crate) use self::signals::{Decisions, Signal, Signals};
use crate::series::Huge;

/// Which walks M6 may take. They give the same trades and the same bits of every metric.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tier {
    /// The quickest that can run the strategy.
    #[default]
    Fastest,
    /// The general walk, and no shortcut.
    General,
}

impl Tier {
    /// Every choice.
    pub const ALL: [Tier; 2] = [Tier::Fastest, Tier::General];
}

/// How a batch is walked.
#[derive(Clone, Copy)]
pub(crate) struct Method {
    /// Whether the long and the short are ever entered.
    sides: [bool; 2],
    walk: Walk,
    has_entry_prices: bool,
}

#[derive(Clone, Copy)]
enum Walk {
    Latch,
    Fixed(Features),
    General,
}

impl Method {
    pub(crate) fn new(points: &[Point], market: &Market, tier: Tier) -> Self {
        let sides = SIDES.map(|side| points.iter().any(|point| point.side(side).enter.is_some()));
        let any = |at: usize| {
            points.iter().any(|p| p.long.amounts()[at].or(p.short.amounts()[at]).is_some())
        };
        let [stop, target, trail] = [0, 1, 2].map(any);
        let clock = market.sessions().is_some()
            || points.iter().any(|point| point.max_bars.is_some())
            || match market.fill {
                Fill::NextClose => stop || target || trail,
                Fill::NextOpen | Fill::Close => false,
            };
        let orders = points.first().and_then(|point| point.orders.as_deref());
        let walk = match (tier, orders) {
            (Tier::General, _) | (Tier::Fastest, Some(_)) => Walk::General,
            (Tier::Fastest, None) if stop || target || trail || clock => {
                Walk::Fixed(Features { stop, target, trail, clock })
            }
            (Tier::Fastest, None) => Walk::Latch,
        };
        Self {
            sides,
            walk,
            has_entry_prices: orders.is_some_and(|orders| orders.entry != Entry::Market),
        }
    }

    /// The sides whose prices must be mirrored.
    pub(crate) fn mirrors(self) -> [bool; 2] {
        self.sides.map(|is_entered| is_entered && !matches!(self.walk, Walk::Latch))
    }

    /// Room for one vector's fills.
    pub(crate) fn fills<S: Lanes>(self, simd: S, has_reasons: bool) -> Fills<S> {
        let mut fills =
            Fills::new(simd, [self.mirrors().contains(&true), self.has_entry_prices], has_reasons);
        fills.names_signals = matches!(self.walk, Walk::General);
        fills
    }
}

/// Room to work in, which all the points of a batch share.
pub(crate) struct Scratch<S: Lanes>(fixed::Scratch<S>, Box<[side::Scratch<S>; 2]>);

impl<S: Lanes> Scratch<S> {
    pub(crate) fn new(simd: S) -> Self {
        Self(fixed::Scratch::new(simd), SIDES.map(|_| side::Scratch::new(simd)).into())
    }
}

/// The positions of some vectors of points, from tile to tile.
pub(crate) struct Walker<S: Lanes>(Kind<S>);

enum Kind<S: Lanes> {
    Latches([latch::Latch<S>; VECTORS]),
    Fixed(Box<fixed::Walker<S>>),
    General(Vec<general::Walker<S>>),
}

impl<S: Lanes> Walker<S> {
    pub(crate) fn new(simd: S, method: Method, rules: &[Rules<S>]) -> Self {
        Self(match method.walk {
            Walk::Latch => Kind::Latches([latch::Latch::new(simd); VECTORS]),
            Walk::Fixed(features) => Kind::Fixed(Box::new(fixed::Walker::new(simd, features))),
            Walk::General => {
                Kind::General(rules.iter().map(|rules| general::Walker::new(simd, rules)).collect())
            }
        })
    }

    pub(crate) fn prefetch(&self, simd: S) {
        match &self.0 {
            Kind::Latches(latches) => simd.prefetch(latches),
            Kind::Fixed(walker) => simd.prefetch(std::slice::from_ref(&**walker)),
            Kind::General(walkers) => simd.prefetch(walkers),
        }
    }

    /// Walks the tile, as a part of the market's range.
    pub(crate) fn walk(
        &mut self,
        inputs: &Inputs<S>,
        scratch: &mut Scratch<S>,
        fills: &mut [Fills<S>; VECTORS],
    ) -> Result<(), Huge> {
        match &mut self.0 {
            Kind::General(walkers) => {
                for (vector, (walker, fills)) in walkers.iter_mut().zip(fills).enumerate() {
                    walker.walk(inputs, vector, &mut scratch.1, fills)?;
                }
            }
            Kind::Fixed(walker) => walker.walk(inputs, &mut scratch.0, fills),
            Kind::Latches(latches) => {
                for vector in 0..inputs.rules.len() {
                    latches[vector].walk(
                        inputs.simd,
                        inputs.market,
                        inputs.prices.tile,
                        &inputs.signals[vector],
                        &mut fills[vector],
                    );
                }
            }
        }
        Ok(())
    }
}
