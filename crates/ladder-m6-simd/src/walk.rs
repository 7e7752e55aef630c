//! From conditions to fills, with a grid point in each lane.
//!
//! `signals` turns the points' conditions into vectors of words. Then `general` goes through them a
//! bar at a time, or `latch` a word at a time where no exit depends on an entry. Both give `fills`.

mod bar;
mod fills;
mod general;
mod latch;
mod rules;
mod signals;

use ladder_core::Fill;
use ladder_rules::{Market, Point};

pub(crate) use self::bar::VECTORS;
pub(crate) use self::fills::{Fills, WordOfFills};
use self::general::Features;
pub(crate) use self::general::{Inputs, Scratch};
pub(crate) use self::rules::{AmountRows, Rules, SIDES, SIZE, amounts};
pub(crate) use self::signals::{Decisions, Signal, Signals};
use crate::simd::Lanes;

/// Which walks M6 may take. They give the same trades and the same bits of every metric.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tier {
    /// The quickest that can run the strategy.
    #[default]
    Fastest,
    /// The general walk with every feature on, which passes over no bar.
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
    /// None for the latch.
    general: Option<Features>,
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
        let general = match tier {
            Tier::Fastest => (stop || target || trail || clock).then_some(Features {
                stop,
                target,
                trail,
                clock,
                skips_blocks: true,
            }),
            Tier::General => Some(Features::ALL),
        };
        Self { sides, general }
    }

    /// The sides whose prices must be mirrored.
    pub(crate) fn mirrors(self) -> [bool; 2] {
        self.sides.map(|is_entered| is_entered && self.general.is_some())
    }
}

/// The positions of some vectors of points, from tile to tile.
pub(crate) struct Walker<S: Lanes>(Kind<S>);

enum Kind<S: Lanes> {
    Latches([latch::Latch<S>; VECTORS]),
    General(Box<general::Walker<S>>),
}

impl<S: Lanes> Walker<S> {
    pub(crate) fn new(simd: S, method: Method) -> Self {
        Self(match method.general {
            None => Kind::Latches([latch::Latch::new(simd); VECTORS]),
            Some(features) => Kind::General(Box::new(general::Walker::new(simd, features))),
        })
    }

    /// Walks the tile, as a part of the market's range.
    pub(crate) fn walk(
        &mut self,
        inputs: &Inputs<S>,
        scratch: &mut Scratch<S>,
        fills: &mut [Fills<S>; VECTORS],
    ) {
        match &mut self.0 {
            Kind::General(walker) => walker.walk(inputs, scratch, fills),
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
    }
}
