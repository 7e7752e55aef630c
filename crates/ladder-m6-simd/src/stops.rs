//! The first bar at which a position meets its stop or its target.
//!
//! Prices here are multiplied by the side's sign, which changes no bit but that one, so a short is
//! handled as a long. A loose test finds the bars worth a look, and the exact one decides.

use std::collections::BTreeMap;

use ladder_core::{Reason, Side, ties};
use ladder_rules::{Amount, Point, SideRules};

use crate::prices::{Prices, SKIP_BARS};
use crate::simd::larger;
use crate::store::TILE_BARS;

/// The loose test moves each level towards the price by this share, which is well past any tie.
const LOOSENESS: f64 = 4.0 * ties::TOLERANCE;
/// With fewer points than this on the same stops, too few of them enter on the same bars.
const LEAST_MEMO_POINTS: usize = 32;

/// A stop-loss, a target and a trail, as fractions of price. 0 means none.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fractions([f64; 3]);

impl Fractions {
    /// Those of `rules` by `read`, unless that refuses one.
    pub(crate) fn read(rules: &SideRules, read: impl Fn(Amount) -> Option<f64>) -> Option<Self> {
        let one = |amount: Option<Amount>| amount.map_or(Some(0.0), &read);
        Some(Self([one(rules.stop_loss)?, one(rules.take_profit)?, one(rules.trail)?]))
    }

    /// Those of `rules`, unless one is a series.
    pub(crate) fn fixed(rules: &SideRules) -> Option<Self> {
        Self::read(
            rules,
            |amount| if let Amount::Fixed(value) = amount { Some(value) } else { None },
        )
    }
}

/// One position's levels. A level that it does not have is infinitely far away.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stops {
    sign: f64,
    stop_loss: f64,
    target: f64,
    /// What `best` is multiplied by to give the trailing level. NaN without one, which no test passes.
    trail: f64,
    best: f64,
}

/// How a stop or a target ends a position.
#[derive(Clone, Copy)]
pub(crate) struct Hit {
    /// Past the tile where there is none.
    pub(crate) bar: u16,
    /// The answer stands for any search that ends before this bar.
    holds_before: u16,
    pub(crate) price: f64,
    /// The reason, and whether the bar touched both stop and target.
    pub(crate) ending: (Reason, bool),
}

impl Hit {
    const UNKNOWN: Self =
        Self { bar: u16::MAX, holds_before: 0, price: 0.0, ending: (Reason::Open, false) };
}

impl Stops {
    /// The levels of an entry at `price`.
    #[inline(always)]
    pub(crate) fn new(
        sign: f64,
        price: f64,
        Fractions([stop_loss, target, trail]): Fractions,
    ) -> Self {
        let best = sign * price;
        let level = |fraction: f64, way: f64| {
            let level = best * (1.0 + sign * (way * fraction));
            if fraction > 0.0 && level.is_finite() { level } else { way * f64::INFINITY }
        };
        let trail = if trail > 0.0 { 1.0 + sign * -trail } else { f64::NAN };
        Self { sign, stop_loss: level(stop_loss, -1.0), target: level(target, 1.0), trail, best }
    }

    /// Looks at the bars from `from` to just before `to`. The hit's price is not mirrored.
    #[inline(always)]
    pub(crate) fn first_hit(
        &mut self,
        prices: &Prices,
        side: usize,
        mut from: usize,
        to: usize,
    ) -> Hit {
        // Only a level with the sign of the prices can be reached, so that sign says which way is nearer.
        let (up, down) = (1.0 + self.sign * LOOSENESS, 1.0 - self.sign * LOOSENESS);
        let (stop_loss, target, trail) = (self.stop_loss * up, self.target * down, self.trail * up);
        let near = |best: f64, [worst, reach]: [f64; 2]| {
            worst <= larger(best * trail, stop_loss) || reach >= target
        };
        let (mirrored, mut best) = (&prices.mirrored[side], self.best);
        while from < to {
            // A span may run past `to`. The position or its tile then ends there, so the `best` that
            // the span leaves is never too high for a later bar.
            let (span, end) = (mirrored.ahead[from], to.min(from + SKIP_BARS));
            let raised = larger(best, span[1]);
            if !near(raised, span) {
                (best, from) = (raised, end);
                continue;
            }
            for (bar, &range) in (from..).zip(&mirrored.bar[from..end]) {
                if near(best, range)
                    && let Some((price, ending)) =
                        self.on_bar(best, self.sign * prices.stop_open[bar], range)
                {
                    return Hit {
                        bar: bar as u16,
                        holds_before: u16::MAX,
                        price: self.sign * price,
                        ending,
                    };
                }
                best = larger(best, range[1]);
            }
            from = end;
        }
        self.best = best;
        Hit { holds_before: to as u16 + 1, ..Hit::UNKNOWN }
    }

    /// The reference's rule for one bar.
    #[inline(always)]
    fn on_bar(
        &self,
        best: f64,
        open: f64,
        [worst, reach]: [f64; 2],
    ) -> Option<(f64, (Reason, bool))> {
        let trailing = best * self.trail;
        let trails = trailing.is_finite()
            && (self.stop_loss.is_infinite() || ties::less(self.stop_loss, trailing));
        let (stop, reason) =
            if trails { (trailing, Reason::Trail) } else { (self.stop_loss, Reason::StopLoss) };
        let stopped = |price: f64| stop.is_finite() && !ties::less(stop, price);
        let on_target = |price: f64| self.target.is_finite() && !ties::less(price, self.target);
        if stopped(open) {
            Some((open, (reason, false)))
        } else if on_target(open) {
            Some((open, (Reason::TakeProfit, false)))
        } else if stopped(worst) {
            Some((stop, (reason, on_target(reach))))
        } else {
            on_target(reach).then_some((self.target, (Reason::TakeProfit, false)))
        }
    }
}

/// Where fixed stops end an entry depends on its bar and not on its rules. So the points of a batch
/// that have the same stops share their searches, for the length of a tile.
pub(crate) struct Memos {
    keys: Vec<Key>,
    /// For each key, by the first bar that the stops apply to.
    hits: Vec<Vec<Hit>>,
}

type Key = (bool, [u64; 3]);

fn key(side: Side, rules: &SideRules) -> Option<Key> {
    let bits = Fractions::fixed(rules)?.0.map(f64::to_bits);
    (bits != [0; 3]).then_some((side == Side::Long, bits))
}

impl Memos {
    pub(crate) fn new(points: &[Point]) -> Self {
        let mut users = BTreeMap::<Key, usize>::new();
        let keys = points
            .iter()
            .flat_map(|point| [Side::Long, Side::Short].map(|side| key(side, point.side(side))));
        keys.flatten().for_each(|key| *users.entry(key).or_default() += 1);
        let keys: Vec<Key> = users
            .into_iter()
            .filter(|&(_, users)| users >= LEAST_MEMO_POINTS)
            .map(|(key, _)| key)
            .collect();
        Self { hits: vec![Vec::new(); keys.len()], keys }
    }

    pub(crate) fn find(&self, side: Side, rules: &SideRules) -> Option<usize> {
        self.keys.binary_search(&key(side, rules)?).ok()
    }

    pub(crate) fn forget(&mut self, tile_bars: usize) {
        for hits in &mut self.hits {
            hits.clear();
            hits.resize(tile_bars + 1, Hit::UNKNOWN);
        }
    }

    /// As [`Stops::first_hit`] for a new position, but the hit may also lie at or after `to`.
    #[inline(always)]
    pub(crate) fn first_hit(
        &mut self,
        memo: usize,
        prices: &Prices,
        side: usize,
        from: usize,
        to: usize,
        stops: impl FnOnce() -> Stops,
    ) -> Hit {
        let known = &mut self.hits[memo][from];
        if usize::from(known.holds_before) <= to {
            // Well past what was asked, so that the next point to enter here seldom searches again.
            let further = (to + 3 * to.saturating_sub(from) + 4 * SKIP_BARS)
                .min(prices.tile.bars.min(TILE_BARS));
            *known = stops().first_hit(prices, side, from, further);
        }
        *known
    }
}
