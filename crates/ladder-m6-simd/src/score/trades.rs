//! The money of each fill. While a position is held, equity is `cash + slope · price`.

use crate::simd::{Lanes, inlined};
use crate::vector::{Mask, Vector};
use crate::walk::Rules;

/// What is the same for every trade of one side, given the points' costs.
#[derive(Clone, Copy)]
pub(super) struct Terms<S: Lanes> {
    sign: Vector<S>,
    /// For a stake of 1: the slope at an entry price of 1, and the cash that the entry takes.
    pub(super) slope: Vector<S>,
    pub(super) spent: Vector<S>,
    /// The share of a price that an exit gets.
    exit: Vector<S>,
    /// The signed ratio of the exit price to the entry price after slippage, over that before it.
    moved: Vector<S>,
}

#[derive(Clone, Copy)]
pub(super) struct Costs<S: Lanes> {
    fee: Vector<S>,
    slippage: Vector<S>,
    pub(super) sides: [Terms<S>; 2],
}

/// The positions of a vector of points, and the sums over their closed trades.
#[derive(Clone, Copy)]
pub(super) struct Book<S: Lanes> {
    pub(super) cash: Vector<S>,
    /// It is 0 while flat. The second gives the equity after an exit at some price.
    pub(super) slope: Vector<S>,
    pub(super) exit_slope: Vector<S>,
    /// The least equity after an exit, and the most that any part of equity has been, in this tile.
    pub(super) least: Vector<S>,
    pub(super) gross: Vector<S>,

    /// It is 0 while flat.
    pub(super) sign: Vector<S>,
    move_slope: Vector<S>,
    pub(super) trades: Vector<S>,
    /// The sum of each trade's move over its entry price.
    pub(super) moves: Vector<S>,
}

/// Each trade's return, in the reference's order of operations: one that just breaks even there
/// does so here.
#[derive(Clone, Copy)]
pub(super) struct Returns<S: Lanes> {
    /// The price at which the trade has just earned its entry fee, and its signed units.
    basis: Vector<S>,
    units: Vector<S>,
    pub(super) wins: Vector<S>,
    pub(super) gains: Vector<S>,
    pub(super) losses: Vector<S>,
}

/// The lanes that enter at one price.
#[derive(Clone, Copy)]
pub(super) struct Entry<S: Lanes> {
    pub(super) enters: Mask<S>,
    pub(super) is_short: Mask<S>,
    pub(super) size: Vector<S>,
    pub(super) price: f64,
}

impl<S: Lanes> Costs<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, rules: &Rules<S>) -> Self {
        let fee = Vector::from_lanes(simd, |lane| rules.point(lane).fee);
        let slippage = Vector::from_lanes(simd, |lane| rules.point(lane).slippage);
        let one = Vector::splat(simd, 1.0);
        let terms = inlined!(|sign: f64, spent| {
            let sign = Vector::splat(simd, sign);
            let (entry, exit) = (one + sign * slippage, one - sign * slippage);
            Terms {
                sign,
                slope: sign / (entry * (one + fee)),
                spent,
                exit: exit * (one - sign * fee),
                moved: sign * exit / entry,
            }
        });
        Self { fee, slippage, sides: [terms(1.0, one), terms(-1.0, (fee - one) / (fee + one))] }
    }
}

impl<S: Lanes> Book<S> {
    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
        Self {
            cash: one,
            slope: zero,
            exit_slope: zero,
            least: one,
            gross: one,
            sign: zero,
            move_slope: zero,
            trades: zero,
            moves: zero,
        }
    }

    #[inline(always)]
    pub(super) fn exit(&mut self, simd: S, with_equity: bool, exits: Mask<S>, price: Vector<S>) {
        let zero = Vector::splat(simd, 0.0);
        self.moves = exits
            .pick(self.moves + self.move_slope.mul_add(price, self.sign.negated()), self.moves);
        self.trades = exits.pick(self.trades + Vector::splat(simd, 1.0), self.trades);
        self.sign = exits.pick(zero, self.sign);
        if with_equity {
            self.cash = exits.pick(self.exit_slope.mul_add(price, self.cash), self.cash);
            self.least = exits.pick(self.least.min(self.cash), self.least);
            self.slope = exits.pick(zero, self.slope);
        }
    }

    #[inline(always)]
    pub(super) fn enter(&mut self, simd: S, with_equity: bool, costs: &Costs<S>, entry: Entry<S>) {
        let (Entry { enters, is_short, size, price }, [long, short]) = (entry, &costs.sides);
        let inverse = Vector::splat(simd, 1.0 / price);
        self.sign = enters.pick(is_short.pick(short.sign, long.sign), self.sign);
        self.move_slope =
            enters.pick(is_short.pick(short.moved, long.moved) * inverse, self.move_slope);
        if with_equity {
            let (equity, slope) =
                (self.cash, is_short.pick(short.slope, long.slope) * (size * inverse));
            self.slope = enters.pick(equity * slope, self.slope);
            self.exit_slope = enters
                .pick(equity * (slope * is_short.pick(short.exit, long.exit)), self.exit_slope);
            let kept = Vector::splat(simd, 1.0) - size * is_short.pick(short.spent, long.spent);
            self.cash = enters.pick(equity * kept, equity);
            self.gross = enters.pick(self.gross.max(equity.max(self.cash.abs())), self.gross);
        }
    }
}

impl<S: Lanes> Returns<S> {
    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        let zero = Vector::splat(simd, 0.0);
        Self { basis: zero, units: zero, wins: zero, gains: zero, losses: zero }
    }

    /// `sign` is that of the positions that end.
    #[inline(always)]
    pub(super) fn exit(
        &mut self,
        simd: S,
        costs: &Costs<S>,
        exits: Mask<S>,
        [sign, price]: [Vector<S>; 2],
    ) {
        let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
        let basis = price * (one - sign * costs.slippage) * (one - sign * costs.fee);
        let gain = exits.keep(self.units * basis.difference(self.basis));
        self.wins = self.wins + gain.above(zero).keep(one);
        (self.gains, self.losses) = (self.gains + gain.max(zero), self.losses - gain.min(zero));
    }

    /// `sign` is that of the new positions.
    #[inline(always)]
    pub(super) fn enter(&mut self, simd: S, costs: &Costs<S>, entry: Entry<S>, sign: Vector<S>) {
        let one = Vector::splat(simd, 1.0);
        let price = Vector::splat(simd, entry.price) * (one + sign * costs.slippage);
        self.basis = entry.enters.pick(price * (one + sign * costs.fee), self.basis);
        self.units =
            entry.enters.pick(sign * (entry.size / (price * (one + costs.fee))), self.units);
    }
}
