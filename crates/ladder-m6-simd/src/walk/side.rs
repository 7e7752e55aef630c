//! One side of a vector of points in the general walk: its entries, and the bars that would end them.
//!
//! Its prices are mirrored, which makes a short a long.

use ladder_core::Side;
use ladder_rules::{Entry, Held, HeldRule, Id, SideOrders};
use ladder_simd::{Bits, Lanes, MAX_LANES, Mask, Vector, inlined, kernel};
use rustc_hash::FxHashMap;

use super::fills::WordOfFills;
use super::formula::{Block, Facts, Program, Run};
use super::inputs::Inputs;
use super::rules::{Operand, PRICE, Reading, Rules};
use crate::prices::{BLOCK_BARS, Column, Mirrored, Prices};
use crate::tile::{TILE_BARS, TILE_WORDS, WORD_BARS, Words, set_bits};

/// What lasts from tile to tile.
pub(super) struct Kept<S: Lanes> {
    position: Position<S>,
    /// The exit, the stop price and the target price.
    programs: [Option<Program<S>>; 3],
    /// Whether any lane has a stop-loss, a target and a trail, as fractions.
    has: [bool; 3],
}

/// These mean nothing in a lane that does not hold the side.
#[derive(Clone, Copy)]
struct Position<S: Lanes> {
    price: Vector<S>,
    bar: Vector<S>,
    best: Vector<S>,
    /// The levels of the stop-loss and the target, and the trailing level over the best price.
    stop: Vector<S>,
    target: Vector<S>,
    trail_factor: Vector<S>,
    /// Under `ratchet`, the tightest stop price so far.
    tightest: Vector<S>,
}

/// Room to work in for one side, which all the points of a batch share.
pub(super) struct Scratch<S: Lanes> {
    /// For the steps of the exit, the stop price and the target price.
    values: [Vec<Block<S>>; 3],
    seen: Seen<S>,
    /// By series, the bars that reach an order at that price, in the tile that starts on `reached_from`.
    reached: FxHashMap<u32, Words>,
    reached_from: usize,
}

/// The block that was last looked at.
struct Seen<S: Lanes> {
    stops: Block<S>,
    targets: Block<S>,
    best: [Vector<S>; BLOCK_BARS + 1],
}

/// A side through one tile.
pub(super) struct Trader<'a, S: Lanes> {
    simd: S,
    position: &'a mut Position<S>,
    runs: [Option<Run<'a, S>>; 3],
    prices: &'a Prices,
    mirrored: &'a Mirrored,
    /// The stop-loss, the target and the trail, as fractions, and the price of an entry order.
    fractions: [Reading<'a, S>; 3],
    order_price: Reading<'a, S>,
    entry: Entry,
    /// Whether any lane has a stop of any kind, a target, and a trail.
    has: [bool; 3],
    has_fractions: bool,
    reads_best: bool,
    ratchet: bool,
    seen: &'a mut Seen<S>,
    by_trail: Bits<S>,
    /// For each lane, the bars that reach the price of its order.
    reached: Option<[&'a Words; MAX_LANES]>,
    /// The bars of the word on which an order filled after the open.
    pub(super) inside: Bits<S>,
}

/// How one bar would end a position. At most one of the first two holds in a lane.
struct Ending<S: Lanes> {
    by_stop: Mask<S>,
    by_target: Mask<S>,
    at_open: Mask<S>,
    is_ambiguous: Mask<S>,
    price: Vector<S>,
}

impl<S: Lanes> Scratch<S> {
    pub(super) fn new(simd: S) -> Self {
        let zero = Vector::splat(simd, 0.0);
        let seen = Seen { stops: [zero; _], targets: [zero; _], best: [zero; _] };
        Self { values: Default::default(), seen, reached: FxHashMap::default(), reached_from: 0 }
    }
}

/// The bars of the tile that reach an `entry` at these `prices`.
fn reaches<S: Lanes>(
    simd: S,
    entry: Entry,
    mirrored: &Mirrored,
    prices: &[f64; TILE_BARS],
) -> Words {
    // A limit is reached as a stop is, and a stop as a target is.
    let (limits, way) = match entry {
        Entry::Limit => (&mirrored.stop_in_bar, 1.0),
        Entry::Stop | Entry::Market => (&mirrored.target_in_bar, -1.0),
    };
    kernel!(S, {
        let (sign, way) = (Vector::splat(simd, way * mirrored.sign), Vector::splat(simd, way));
        let mut words = [0; TILE_WORDS];
        for ((out, prices), limits) in
            words.iter_mut().zip(prices.as_chunks::<WORD_BARS>().0).zip(limits)
        {
            for at in (0..WORD_BARS / S::F64_LANES).map(|place| place * S::F64_LANES) {
                let price = sign * Vector::load(simd, prices, at);
                *out |= price.at_least(way * Vector::load(simd, limits, at)).bits() << at;
            }
        }
        words
    })
}

impl<S: Lanes> Kept<S> {
    pub(super) fn new(simd: S, rules: &Rules<S>, side: Side) -> Self {
        let rules_of: [fn(&SideOrders) -> &Option<HeldRule>; 3] =
            [|own| &own.exit, |own| &own.stop_price, |own| &own.target_price];
        let [stop, target] = [f64::MIN, f64::MAX].map(|level| Vector::splat(simd, level));
        let [price, bar, best, trail_factor, tightest] = [Vector::splat(simd, side.sign()); 5];
        Self {
            position: Position { price, bar, best, stop, target, trail_factor, tightest },
            programs: rules_of.map(|of| Program::new(simd, rules, side, of)),
            has: [0, 1, 2].map(|kind| {
                rules.points.iter().any(|point| point.side(side).amounts()[kind].is_some())
            }),
        }
    }

    /// None for a side that is never entered.
    #[inline(always)]
    pub(super) fn start<'a>(
        &'a mut self,
        &Inputs { simd, market, prices, store, .. }: &Inputs<'a, S>,
        (rules, side): (&Rules<S>, Side),
        Scratch { values, seen, reached, reached_from }: &'a mut Scratch<S>,
    ) -> Option<Trader<'a, S>> {
        let (own, orders, delay) = (
            &rules.sides[side as usize],
            rules.point(0).orders.as_deref(),
            market.fill.delay_bars(),
        );
        let (mirrored, entry) = (
            prices.mirrored[side as usize].as_deref()?,
            orders.map_or(Entry::Market, |orders| orders.entry),
        );
        if std::mem::replace(reached_from, prices.tile.start) != prices.tile.start {
            reached.clear();
        }
        for &id in own.series[PRICE].iter().flat_map(|ids| &ids[..S::F64_LANES]) {
            reached
                .entry(id)
                .or_insert_with(|| reaches(simd, entry, mirrored, store.number(id as Id, delay)));
        }
        let read = |kind: usize| {
            Operand { series: own.series[kind], fixed: own.fixed[kind % PRICE] }.read(store, delay)
        };
        let [stop, target, trail] = self.has;
        let [_, has_stop_price, has_target_price] = self.programs.each_ref().map(Option::is_some);
        let reads_best =
            trail || self.programs.iter().flatten().any(|program| program.reads(Held::BestPrice));
        (seen.stops, seen.targets) = (
            [Vector::splat(simd, f64::MIN); BLOCK_BARS],
            [Vector::splat(simd, f64::MAX); BLOCK_BARS],
        );
        let mut runs = self.programs.iter_mut().zip(values).zip([delay, 1, 1]);
        Some(Trader {
            simd,
            mirrored,
            position: &mut self.position,
            runs: [(); 3].map(|()| {
                let ((program, values), late) = runs.next()?;
                Some(program.as_mut()?.start(simd, store, [late, delay], values))
            }),
            prices,
            fractions: [0, 1, 2].map(read),
            order_price: read(PRICE),
            entry,
            has: [stop || trail || has_stop_price, target || has_target_price, trail],
            has_fractions: stop || target || trail,
            reads_best,
            ratchet: orders.is_some_and(|orders| orders.ratchet),
            seen,
            by_trail: Bits::splat(simd, 0),
            reached: own.series[PRICE]
                .map(|ids| std::array::from_fn(|lane| &reached[&ids[lane % S::F64_LANES]])),
            inside: Bits::splat(simd, 0),
        })
    }
}

impl<S: Lanes> Trader<'_, S> {
    pub(super) fn has_overflowed(&self) -> bool {
        self.runs.iter().flatten().any(Run::has_overflowed)
    }

    #[inline(always)]
    pub(super) fn entry_bar(&self) -> Vector<S> {
        self.position.bar
    }

    /// `column` at this `bar` of the tile.
    #[inline(always)]
    fn at(&self, column: &Column, bar: usize) -> Vector<S> {
        Vector::splat(self.simd, column[bar / WORD_BARS % TILE_WORDS][bar % WORD_BARS])
    }

    #[inline(always)]
    pub(super) fn open(&self, bar: usize) -> Vector<S> {
        self.at(&self.mirrored.open, bar)
    }

    #[inline(always)]
    fn sign(&self) -> Vector<S> {
        Vector::splat(self.simd, self.mirrored.sign)
    }

    /// Those of the bars `placed` in a word that reach the price of the entry's order.
    #[inline(always)]
    pub(super) fn reached(&self, word: usize, placed: Bits<S>) -> Bits<S> {
        match &self.reached {
            Some(words) => {
                placed & Bits::from_lanes(self.simd, |lane| words[lane][word % TILE_WORDS])
            }
            None => placed,
        }
    }

    /// Whether anything that depends on the position can end it.
    #[inline(always)]
    pub(super) fn looks_ahead(&self) -> bool {
        self.has[0] || self.has[1] || self.runs[0].is_some()
    }

    /// The price at which an entry on this `bar` of the tile would fill, and the lanes where that is after the open.
    #[inline(always)]
    pub(super) fn fill_price(&self, bar: usize) -> (Vector<S>, Mask<S>) {
        let (price, own) = (self.sign() * self.order_price.at(self.simd, bar), self.mirrored);
        let is_inside = match self.entry {
            Entry::Market => Mask::none(self.simd),
            Entry::Limit => self.at(&own.stop_at_open, bar).above(price),
            Entry::Stop => price.above(self.at(&own.target_at_open, bar)),
        };
        (is_inside.pick(price, self.at(&own.fill, bar)), is_inside)
    }

    /// Opens a position in these `lanes`.
    #[inline(always)]
    pub(super) fn enter(
        &mut self,
        lanes: Mask<S>,
        bar: usize,
        (price, is_inside): (Vector<S>, Mask<S>),
    ) {
        let (simd, sign, looks_ahead) = (self.simd, self.sign(), self.looks_ahead());
        let (position, splat) =
            (&mut *self.position, inlined!(|value: f64| Vector::splat(simd, value)));
        let factor = inlined!(|kind: usize, way: Vector<S>| way
            .mul_add(self.fractions[kind].at(simd, bar), splat(1.0)));
        let renew = inlined!(|kept: &mut Vector<S>, new: Vector<S>| *kept = lanes.pick(new, *kept));
        renew(&mut position.bar, splat((self.prices.tile.start + bar) as i64 as f64));
        if !looks_ahead {
            return;
        }
        renew(&mut position.price, price);
        renew(&mut position.best, price);
        renew(&mut position.tightest, splat(f64::MIN));
        if self.has_fractions {
            renew(&mut position.stop, price * factor(0, sign.negated()));
            renew(&mut position.target, price * factor(1, sign));
            renew(&mut position.trail_factor, factor(2, sign.negated()));
        }
        (lanes & is_inside).record(&mut self.inside, Bits::of_bar(simd, bar));
        for run in self.runs.iter_mut().flatten() {
            run.enter(simd, lanes, bar);
        }
    }

    /// Goes through the block that starts at this `bar` of the tile, as if each lane held on through its `live` bars.
    /// Returns those that touch a level, and those on which the exit that reads the position would fill.
    #[inline(always)]
    pub(super) fn look_ahead(&mut self, bar: usize, live: Bits<S>) -> [Bits<S>; 2] {
        let (simd, sign, mirrored) = (self.simd, self.sign(), self.mirrored);
        let splat = inlined!(|value: f64| Vector::splat(simd, value));
        let bit = inlined!(|at: usize| Bits::of_bar(simd, bar + at));
        let (zero, none) = (splat(0.0), Bits::splat(simd, 0));
        let [mut touched, mut exits] = [none; 2];
        if self.reads_best {
            self.follow_best(bar, live);
        }
        if self.runs.iter().any(Option::is_some) {
            let before = splat((self.prices.tile.start + bar) as i64 as f64 - 1.0);
            let bars_held = live.any().keep(before - self.position.bar);
            let facts = Facts {
                sign: mirrored.sign,
                entry_price: self.position.price,
                bars_held,
                best: &self.seen.best,
                closes: self.prices.closes_around(bar),
            };
            for run in self.runs.iter_mut().flatten() {
                run.work_out(simd, bar, &facts);
            }
        }
        let ([exit, stop_price, target_price], position) = (&self.runs, &mut *self.position);
        if let Some(run) = exit {
            for at in 0..BLOCK_BARS {
                run.result()[if run.is_steady() { 0 } else { at }]
                    .above(zero)
                    .record(&mut exits, bit(at));
            }
        }

        let level = inlined!(|price: Vector<S>, none: f64| price
            .above(zero)
            .pick(sign * price, splat(none)));
        let (mut stop, mut target) = (position.stop, position.target);
        if let Some(run) = stop_price.as_ref().filter(|run| run.is_steady()) {
            stop = stop.max(level(run.result()[0], f64::MIN));
        }
        if let Some(run) = target_price.as_ref().filter(|run| run.is_steady()) {
            target = target.min(level(run.result()[0], f64::MAX));
        }
        let (stop_price, target_price) = (
            stop_price.as_ref().filter(|run| !run.is_steady()),
            target_price.as_ref().filter(|run| !run.is_steady()),
        );
        let ([has_stop, has_target, has_trail], inside) = (self.has, self.inside & live);
        if stop_price.is_none() && target_price.is_none() && !has_trail {
            let [lowest, highest, _] = mirrored.blocks[bar / BLOCK_BARS % mirrored.blocks.len()];
            let may_touch = stop.at_least(splat(lowest)) | splat(highest).at_least(target);
            if ((may_touch & live.any()) | inside.any()).bits() == 0 {
                return [none, exits];
            }
        }

        let of_block = inlined!(|column: &Column| -> [f64; BLOCK_BARS] {
            column[bar / WORD_BARS % TILE_WORDS].as_chunks().0[bar % WORD_BARS / BLOCK_BARS]
        });
        if has_stop {
            let mut stops = [stop; BLOCK_BARS];
            if let Some(run) = stop_price {
                // Each bar waits for the last only in one `max`.
                let mut tightest = position.tightest;
                for (at, (stop, &price)) in stops.iter_mut().zip(run.result()).enumerate() {
                    let own =
                        (price.above(zero) & live.has(bit(at))).pick(sign * price, splat(f64::MIN));
                    tightest = if self.ratchet { tightest.max(own) } else { own };
                    *stop = stop.max(tightest);
                }
                position.tightest = tightest;
            }
            if has_trail {
                self.by_trail = none;
                for (at, stop) in stops.iter_mut().enumerate() {
                    let trail = self.seen.best[at] * position.trail_factor;
                    let is_tighter = stop.clearly_below(trail);
                    is_tighter.record(&mut self.by_trail, bit(at));
                    *stop = is_tighter.pick(trail, *stop);
                }
            }
            for (at, (stop, lowest)) in
                stops.iter().zip(of_block(&mirrored.stop_in_bar)).enumerate()
            {
                stop.at_least(splat(lowest)).record(&mut touched, bit(at));
            }
            self.seen.stops = stops;
        }
        if has_target {
            let mut targets = [target; BLOCK_BARS];
            if let Some(run) = target_price {
                for (target, &price) in targets.iter_mut().zip(run.result()) {
                    *target = target.min(level(price, f64::MAX));
                }
            }
            for (at, (&target, highest)) in
                targets.iter().zip(of_block(&mirrored.target_in_bar)).enumerate()
            {
                splat(highest).at_least(target).record(&mut touched, bit(at));
            }
            self.seen.targets = targets;
        }
        if self.entry != Entry::Market {
            touched = touched & !inside;
            for at in set_bits(inside.union()) {
                let (ending, bit) =
                    (self.ending(bar - bar % WORD_BARS + at), Bits::of_bar(simd, at));
                ((ending.by_stop | ending.by_target) & inside.has(bit)).record(&mut touched, bit);
            }
        }
        [touched, exits]
    }

    /// Finds the best price before each bar of a block, and after its last.
    #[inline(always)]
    fn follow_best(&mut self, bar: usize, live: Bits<S>) {
        let (mut best, lowest) = (self.position.best, Vector::splat(self.simd, f64::MIN));
        for at in 0..BLOCK_BARS {
            let (bit, mut own) =
                (Bits::of_bar(self.simd, bar + at), self.at(&self.mirrored.best, bar + at));
            if self.entry == Entry::Limit {
                own = self
                    .inside
                    .has(bit)
                    .pick(self.sign() * self.at(&self.prices.close, bar + at), own);
            }
            (self.seen.best[at], best) = (best, best.max(live.has(bit).pick(own, lowest)));
        }
        (self.seen.best[BLOCK_BARS], self.position.best) = (best, best);
    }

    /// For this `bar` of the tile, which is in the block that was last looked at.
    #[inline(always)]
    fn ending(&self, bar: usize) -> Ending<S> {
        let (simd, own) = (self.simd, self.mirrored);
        let (stop, target) =
            (self.seen.stops[bar % BLOCK_BARS], self.seen.targets[bar % BLOCK_BARS]);
        let (mut open, stop_in_bar) =
            (self.at(&own.open, bar), stop.at_least(self.at(&own.stop_in_bar, bar)));
        let (mut stop_at_open, mut target_at_open) = (
            stop.at_least(self.at(&own.stop_at_open, bar)),
            self.at(&own.target_at_open, bar).at_least(target),
        );
        let (mut target_in_bar, mut low_may_be_earlier) =
            (self.at(&own.target_in_bar, bar).at_least(target), Mask::none(simd));
        if self.entry != Entry::Market {
            // What is left of the bar after a fill inside it starts at that fill.
            let (is_inside, close) = (
                self.inside.has(Bits::of_bar(simd, bar)),
                self.sign() * self.at(&self.prices.close, bar),
            );
            let best = if self.entry == Entry::Stop { self.at(&own.best, bar) } else { close };
            open = is_inside.pick(self.position.price, open);
            stop_at_open = !stop.clearly_below(open);
            target_at_open = !open.clearly_below(target) & !(is_inside & stop_in_bar);
            target_in_bar =
                (is_inside & !best.max(open).clearly_below(target)) | (!is_inside & target_in_bar);
            if self.entry == Entry::Stop {
                low_may_be_earlier = is_inside & stop.clearly_below(close);
            }
        }
        let (at_open, by_stop) =
            (stop_at_open | target_at_open, stop_at_open | (stop_in_bar & !target_at_open));
        Ending {
            by_stop,
            by_target: (target_at_open | target_in_bar) & !by_stop,
            at_open,
            is_ambiguous: stop_in_bar & !at_open & (target_in_bar | low_may_be_earlier),
            price: at_open.pick(open, by_stop.pick(stop, target)).abs(),
        }
    }

    /// Gives each exit that is `stopped` in a word its price and its reason. One that has not `touched` a level
    /// is for `flat-at`.
    #[inline(always)]
    pub(super) fn settle(
        &self,
        word: usize,
        [stopped, touched]: [Bits<S>; 2],
        out: &mut WordOfFills<S>,
        prices: &mut [Vector<S>; WORD_BARS],
    ) {
        for at in set_bits(stopped.union()) {
            let (bar, bit) = (word * WORD_BARS + at, Bits::of_bar(self.simd, at));
            let (ending, lanes) = (self.ending(bar), (stopped & touched).has(bit));
            prices[at] = stopped
                .has(bit)
                .pick(lanes.pick(ending.price, self.at(&self.prices.close, bar)), prices[at]);
            (lanes & ending.by_stop).record(&mut out.by_stop, bit);
            (lanes & ending.by_target).record(&mut out.by_target, bit);
            (lanes & ending.is_ambiguous).record(&mut out.ambiguous, bit);
            (lanes & (ending.by_stop | ending.at_open)).record(&mut out.spared, bit);
        }
        out.by_trail = out.by_trail | (stopped & self.by_trail);
    }
}
