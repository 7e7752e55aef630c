//! From conditions to fills, with a grid point in each lane.
//!
//! `signals` turns the points' conditions into vectors of words. Then `general` goes through them a
//! bar at a time, or `latch` a word at a time where no exit depends on an entry. Both give `fills`.

mod amounts;
mod bar;
mod fills;
mod general;
mod latch;
mod signals;

use ladder_core::{Fill, Side};
use ladder_rules::{Market, Point};

pub(crate) use self::amounts::Amounts;
pub(crate) use self::bar::VECTORS;
pub(crate) use self::fills::{Fills, WordOfFills};
use self::general::{Features, Inputs, Levels};
pub(crate) use self::signals::{Signal, Signals};
use crate::prices::Prices;
use crate::series::Store;
use crate::simd::Lanes;

pub(crate) const SIDES: [Side; 2] = [Side::Long, Side::Short];

/// Which walks M6 may take. They give the same trades and the same bits of every metric.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tier {
    /// The quickest that can run the strategy.
    #[default]
    Fastest,
    /// The general walk with every feature on.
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
    pub(crate) sides: [bool; 2],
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
            || (market.fill == Fill::NextClose && (stop || target || trail));
        let general = match tier {
            Tier::Fastest => (stop || target || trail || clock).then_some(Features {
                stop,
                target,
                trail,
                clock,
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
#[derive(Clone, Copy)]
pub(crate) struct Walker<S: Lanes> {
    latches: [latch::Latch<S>; VECTORS],
    general: general::Walker<S>,
}

/// Room to work in, which all the points of a batch share.
pub(crate) struct Scratch<S: Lanes>(Box<Levels<S>>);

impl<S: Lanes> Scratch<S> {
    pub(crate) fn new(simd: S) -> Self {
        Self(Box::new(Levels::new(simd)))
    }
}

impl<S: Lanes> Walker<S> {
    pub(crate) fn new(simd: S) -> Self {
        Self { latches: [latch::Latch::new(simd); VECTORS], general: general::Walker::new(simd) }
    }

    /// Walks the tile, as a part of `market`'s range. `points` has those of each vector.
    pub(crate) fn walk(
        &mut self,
        (simd, method, Scratch(levels)): (S, Method, &mut Scratch<S>),
        (market, prices, store): (&Market, &Prices, &Store),
        points: [&[Point]; VECTORS],
        signals: &[Signals<S>; VECTORS],
        fills: &mut [Fills<S>; VECTORS],
    ) {
        let inputs = Inputs { simd, market, prices, store, points, signals, sides: method.sides };
        match method.general {
            Some(features) => self.general.walk(features, &inputs, levels, fills),
            None => {
                for vector in (0..VECTORS).filter(|&vector| !points[vector].is_empty()) {
                    self.latches[vector].walk(
                        simd,
                        market,
                        prices.tile,
                        &signals[vector],
                        &mut fills[vector],
                    );
                }
            }
        }
    }
}
