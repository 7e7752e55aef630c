//! The general walk, which runs every strategy: a block of eight bars at a time, with a grid point in each lane.
//!
//! A round through a block gives each flat lane its next entry, looks ahead as if every position lasted, and
//! ends each at the first bar that would. Only a lane that can enter again calls for another round. So the
//! rules that read the position take each step for eight bars at once, and a block with nothing held costs
//! next to nothing.

use ladder_core::Fill;
use ladder_rules::Entry;
use ladder_simd::{Bits, Lanes, Mask, Vector, kernel};

use super::fills::{Fills, WordOfFills};
use super::inputs::Inputs;
use super::rules::{Rules, SIDES};
use super::side::{Kept, Scratch, Trader};
use super::signals::{Signals, in_range};
use crate::prices::{BLOCK_BARS, Prices};
use crate::series::Huge;
use crate::tile::{WORD_BARS, set_bits};

/// The positions of one vector of points.
pub(super) struct Walker<S: Lanes> {
    sides: [Kept<S>; 2],
    state: State<S>,
}

/// What goes on from word to word.
#[derive(Clone, Copy)]
struct State<S: Lanes> {
    /// For each side, the bars that a position has yet to go through, if it lasts.
    live: [Bits<S>; 2],
    /// The lanes that hold that side.
    holds: [Mask<S>; 2],
    /// The bars of a trade whose entry was ambiguous, and so has been counted.
    counted: Bits<S>,
    /// The first bar on which `cooldown` lets an entry fill.
    free_bar: Vector<S>,
}

/// What is the same on every bar.
#[derive(Clone, Copy)]
struct Settings<S: Lanes> {
    simd: S,
    fill: Fill,
    has_orders: bool,
    /// The bars of a round: a block, or a whole word where no side looks ahead.
    round_bars: usize,
    /// All bits where the other side's entry ends a position, and otherwise none.
    reverses: Bits<S>,
    max_bars: Option<Vector<S>>,
    cooldown: Option<Vector<S>>,
}

/// One word as it is walked. The arrays are by side.
struct Word<'a, S: Lanes> {
    settings: &'a Settings<S>,
    state: State<S>,
    word: usize,
    first_bar: Vector<S>,
    closing: Bits<S>,
    /// The bars on which an entry would fill if the other side's had no say, and those on which one would from flat.
    ready: [Bits<S>; 2],
    enters: [Bits<S>; 2],
    /// Those of the last that are still open to a lane that is now flat.
    open: [Bits<S>; 2],
    /// The bars on which the conditions end a position.
    leaves: [Bits<S>; 2],
    out: WordOfFills<S>,
    /// The entries that were ambiguous.
    guessed: Bits<S>,
    stop_prices: &'a mut [Vector<S>; WORD_BARS],
    entry_prices: Option<&'a mut [Vector<S>; WORD_BARS]>,
}

type Traders<'a, S> = [Option<Trader<'a, S>>; 2];

impl<S: Lanes> Walker<S> {
    pub(super) fn new(simd: S, rules: &Rules<S>) -> Self {
        let none = Bits::splat(simd, 0);
        let state = State {
            live: [none; 2],
            holds: [Mask::none(simd); 2],
            counted: none,
            free_bar: Vector::splat(simd, 0.0),
        };
        Self { sides: SIDES.map(|side| Kept::new(simd, rules, side)), state }
    }

    /// Walks the tile, for this `vector` of the inputs.
    pub(super) fn walk(
        &mut self,
        inputs: &Inputs<S>,
        vector: usize,
        [for_long, for_short]: &mut [Scratch<S>; 2],
        fills: &mut Fills<S>,
    ) -> Result<(), Huge> {
        let (&Inputs { simd, market, prices, .. }, rules, [long, short]) =
            (inputs, &inputs.rules[vector], &mut self.sides);
        let mut traders = [
            long.start(inputs, (rules, SIDES[0]), for_long),
            short.start(inputs, (rules, SIDES[1]), for_short),
        ];
        let orders = |lane: usize| rules.point(lane).orders.as_deref();
        let cooldown = |lane: usize| orders(lane).map_or(0, |orders| orders.cooldown);
        let settings = Settings {
            simd,
            fill: market.fill,
            has_orders: orders(0).is_some_and(|orders| orders.entry != Entry::Market),
            round_bars: if traders.iter().flatten().any(Trader::looks_ahead) {
                BLOCK_BARS
            } else {
                WORD_BARS
            },
            reverses: Bits::splat(
                simd,
                if orders(0).is_some_and(|orders| orders.no_reverse) { 0 } else { !0 },
            ),
            max_bars: rules
                .points
                .iter()
                .any(|point| point.max_bars.is_some())
                .then_some(rules.max_bars),
            cooldown: (0..S::F64_LANES)
                .any(|lane| cooldown(lane) > 0)
                .then(|| Vector::from_lanes(simd, |lane| cooldown(lane) as f64)),
        };
        kernel!(S, {
            for word in 0..prices.tile.words() {
                let may_enter = prices.may_enter[word] & in_range(market, prices.tile, word);
                let inputs = (prices, &inputs.signals[vector], may_enter);
                let mut own = Word::new(&settings, self.state, word, inputs, &mut traders, fills);
                own.walk(&mut traders);
                (self.state, fills.words[word]) = (own.state, own.out);
            }
        });
        if traders.iter().flatten().any(Trader::has_overflowed) { Err(Huge) } else { Ok(()) }
    }
}

impl<'a, S: Lanes> Word<'a, S> {
    #[inline(always)]
    fn new(
        settings: &'a Settings<S>,
        mut state: State<S>,
        word: usize,
        (prices, signals, may_enter): (&Prices, &Signals<S>, u64),
        traders: &mut Traders<S>,
        fills: &'a mut Fills<S>,
    ) -> Self {
        let simd = settings.simd;
        let (none, first_bar) = (
            Bits::splat(simd, 0),
            Vector::splat(simd, (prices.tile.start + word * WORD_BARS) as i64 as f64),
        );
        let held = (state.holds[0] | state.holds[1]).pick_bits(!none, none);
        let free = if settings.cooldown.is_some() {
            Bits::from_bar(state.free_bar - first_bar)
        } else {
            !none
        };
        let [mut ready, mut enters, mut open, mut leaves] = [[none; 2]; 4];
        for side in 0..2 {
            let Some(trader) = &mut traders[side] else { continue };
            let (own, other) = (&signals[side], signals[1 - side].wanted[word]);
            ready[side] = trader
                .reached(word, own.wanted[word] & own.allowed[word] & Bits::splat(simd, may_enter));
            enters[side] = if settings.has_orders { ready[side] } else { ready[side] & !other };
            open[side] = enters[side] & free & !held;
            leaves[side] = own.exit[word] | (other & !own.wanted[word] & settings.reverses);
            (state.live[side], trader.inside) = (state.holds[side].pick_bits(!none, none), none);
        }
        state.counted = state.counted.spread_sign();
        Self {
            settings,
            state,
            word,
            first_bar,
            closing: Bits::splat(simd, prices.closing[word]),
            ready,
            enters,
            open,
            leaves,
            out: WordOfFills { held, ..WordOfFills::none(simd) },
            guessed: none,
            stop_prices: &mut fills.stop_prices[word],
            entry_prices: fills.entry_prices.get_mut(word),
        }
    }

    #[inline(always)]
    fn walk(&mut self, traders: &mut Traders<S>) {
        let (Settings { simd, round_bars, .. }, mut from) = (*self.settings, 0);
        while from < WORD_BARS {
            let (block, open) = (
                Bits::splat(simd, u64::MAX >> (WORD_BARS - round_bars) << from),
                self.open[0] | self.open[1],
            );
            if (open & block).any().bits() != 0 {
                self.enter((open & block).first(), traders);
            } else if (self.state.holds[0] | self.state.holds[1]).bits() == 0 {
                from = open.union().trailing_zeros() as usize & !(round_bars - 1);
                continue;
            }
            let [long, short] = traders;
            if let Some(long) = long {
                self.hold::<0>(long, from, block);
            }
            if let Some(short) = short {
                self.hold::<1>(short, from, block);
            }
            if ((self.open[0] | self.open[1]) & block).any().bits() == 0 {
                from += round_bars;
            }
        }
        self.out.ambiguous = (self.out.ambiguous & !self.state.counted) | self.guessed;
    }

    /// Fills each lane's entry on the one bar of `first`, if it has that.
    #[inline(always)]
    fn enter(&mut self, first: Bits<S>, traders: &mut Traders<S>) {
        let simd = self.settings.simd;
        for at in set_bits(first.union()) {
            let (bar, bit) = (self.word * WORD_BARS + at, Bits::of_bar(simd, at));
            let mut lanes = [(first & self.open[0]).has(bit), (first & self.open[1]).has(bit)];
            if let [Some(long), Some(short)] = traders
                && self.settings.has_orders
                && (lanes[0] & lanes[1]).bits() != 0
            {
                // Of two orders that the bar reaches, the one nearer to the open fills.
                let ((long_price, long_inside), (short_price, short_inside)) =
                    (long.fill_price(bar), short.fill_price(bar));
                let (open, both) = (long.open(bar), lanes[0] & lanes[1]);
                let is_short = (open + (short_price + open).abs())
                    .clearly_below(open + (long_price - open).abs());
                lanes = [lanes[0] & !(both & is_short), lanes[1] & !(both & !is_short)];
                (both & long_inside & short_inside).record(&mut self.guessed, bit);
            }
            let after =
                if self.settings.fill == Fill::NextOpen { bit } else { bit + bit }.onwards();
            for side in 0..2 {
                let Some(trader) = traders[side].as_mut().filter(|_| lanes[side].bits() != 0)
                else {
                    continue;
                };
                let (lanes, fill) = (lanes[side], trader.fill_price(bar));
                trader.enter(lanes, bar, fill);
                if let Some(prices) = &mut self.entry_prices {
                    prices[at] = lanes.pick(fill.0.abs(), prices[at]);
                }
                lanes.record(&mut self.out.entered[side], bit);
                lanes.record(&mut self.state.live[side], after);
                self.state.holds[side] = self.state.holds[side] | lanes;
            }
        }
        let (none, lanes, onwards) = (Bits::splat(simd, 0), first.any(), first.onwards());
        self.open = [lanes.pick_bits(none, self.open[0]), lanes.pick_bits(none, self.open[1])];
        self.out.held = self.out.held | onwards;
        self.state.counted = (self.state.counted & !onwards) | (first & self.guessed).onwards();
    }

    /// Takes one side's positions through what is left of the `block` that starts at this bar of the word.
    #[inline(always)]
    fn hold<const SIDE: usize>(&mut self, trader: &mut Trader<S>, from: usize, block: Bits<S>) {
        let (Settings { simd, fill, reverses, max_bars, cooldown, .. }, live) =
            (*self.settings, self.state.live[SIDE] & block);
        if live.any().bits() == 0 {
            return;
        }
        let none = Bits::splat(simd, 0);
        let [touched, exits] = if trader.looks_ahead() {
            trader.look_ahead(self.word * WORD_BARS + from, live)
        } else {
            [none; 2]
        };
        let by_rules = self.leaves[SIDE] | exits;
        let overdue = match max_bars {
            Some(bars) => Bits::from_bar(trader.entry_bar() + bars - self.first_bar),
            None => none,
        };
        // No order acts on the bar of its position's entry.
        let orders = (by_rules | overdue) & !self.out.entered[SIDE];
        let end = ((touched | orders | self.closing) & live).first();
        let lanes = end.any();
        self.state.live[SIDE] = lanes.pick_bits(none, self.state.live[SIDE] & !block);
        if lanes.bits() == 0 {
            return;
        }
        let stopped = end & if fill == Fill::NextOpen { !orders } else { touched };
        trader.settle(self.word, [stopped, touched], &mut self.out, self.stop_prices);
        self.out.stopped = self.out.stopped | stopped;
        self.out.left = self.out.left | (end & !stopped);
        self.out.by_signal = self.out.by_signal | (end & by_rules & !stopped);
        self.out.held = self.out.held & !end.onwards();
        self.state.holds[SIDE] = self.state.holds[SIDE] & !lanes;

        // A decision that was made while the position was held can only reverse it.
        let decides_flat = if fill == Fill::Close { stopped } else { none };
        let mut free = (end + end).onwards() | decides_flat;
        let mut reversal = end & orders & !decides_flat & reverses;
        if let Some(bars) = cooldown {
            self.state.free_bar =
                lanes.pick(self.first_bar + end.place() + bars, self.state.free_bar);
            let cooled = Bits::from_bar(self.state.free_bar - self.first_bar);
            (free, reversal) = (free & cooled, reversal & cooled);
        }
        self.open[SIDE] = self.open[SIDE] | (self.enters[SIDE] & free);
        self.open[1 - SIDE] = self.open[1 - SIDE]
            | (self.enters[1 - SIDE] & free)
            | (self.ready[1 - SIDE] & reversal);
    }
}
