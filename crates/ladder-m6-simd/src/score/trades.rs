//! The money of each fill. While a position is held, equity is `cash + slope · price`.

use ladder_simd::{Lanes, Mask, Vector, inlined};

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
    /// Each is 0 where it varies.
    pub(super) fixed: Cost<S>,
    pub(super) sides: [Terms<S>; 2],
    /// 1, or 0 for a lane whose equity is no longer followed.
    pub(super) stake: Vector<S>,
}

/// What one fill pays.
#[derive(Clone, Copy)]
pub(super) struct Cost<S: Lanes> {
    pub(super) fee: Vector<S>,
    pub(super) slippage: Vector<S>,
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
    /// The sum of each trade's move over its entry price, less the fees that vary.
    pub(super) moves: Vector<S>,

    /// Where costs vary: the cash that the entry left, the part of its fee that
    /// varies, and what holding one unit has cost.
    pub(super) entry_cash: Vector<S>,
    entry_fee: Vector<S>,
    pub(super) carried: Vector<S>,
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
    /// The sum of each fill's value over equity at the close before.
    pub(super) traded: Vector<S>,
}

/// The lanes that enter on one bar.
#[derive(Clone, Copy)]
pub(super) struct Entry<S: Lanes> {
    pub(super) enters: Mask<S>,
    pub(super) is_short: Mask<S>,
    pub(super) size: Vector<S>,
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
        Self {
            fixed: Cost { fee, slippage },
            stake: one,
            sides: [terms(1.0, one), terms(-1.0, (fee - one) / (fee + one))],
        }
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
            entry_cash: one,
            entry_fee: zero,
            carried: zero,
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

    /// It takes the `inverse` of the price.
    #[inline(always)]
    pub(super) fn enter(
        &mut self,
        simd: S,
        with_equity: bool,
        costs: &Costs<S>,
        entry: Entry<S>,
        inverse: Vector<S>,
    ) {
        let (Entry { enters, is_short, size }, [long, short]) = (entry, &costs.sides);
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

    /// As [`enter`](Self::enter), at each lane's own cost.
    #[inline(always)]
    pub(super) fn enter_at(
        &mut self,
        simd: S,
        costs: &Costs<S>,
        entry: Entry<S>,
        price: Vector<S>,
        cost: Cost<S>,
    ) {
        let (Entry { enters, is_short, size }, one) = (entry, Vector::splat(simd, 1.0));
        let (sign, equity, stake) =
            (is_short.pick(one.negated(), one), self.cash, size * costs.stake);
        let paid = price * (one + sign * cost.slippage);
        let inverse = one / (paid * (one + cost.fee));
        let renew =
            inlined!(|kept: &mut Vector<S>, new: Vector<S>| *kept = enters.pick(new, *kept));
        renew(&mut self.sign, sign);
        renew(&mut self.move_slope, sign * (one + cost.fee) * inverse);
        renew(&mut self.entry_fee, cost.fee - costs.fixed.fee);
        renew(&mut self.carried, Vector::splat(simd, 0.0));
        renew(&mut self.slope, equity * (sign * stake * inverse));
        renew(
            &mut self.cash,
            equity * (one - stake * is_short.pick((cost.fee - one) * paid * inverse, one)),
        );
        renew(&mut self.entry_cash, self.cash);
        self.gross = enters.pick(self.gross.max(equity.max(self.cash.abs())), self.gross);
    }

    /// Ends a position of [`enter_at`](Self::enter_at).
    #[inline(always)]
    pub(super) fn exit_at(
        &mut self,
        simd: S,
        costs: &Costs<S>,
        exits: Mask<S>,
        price: Vector<S>,
        cost: Cost<S>,
    ) {
        let one = Vector::splat(simd, 1.0);
        self.moves = self.moves - exits.keep(self.entry_fee + (cost.fee - costs.fixed.fee));
        self.exit_slope = self.slope * (one - self.sign * cost.fee);
        self.exit(simd, true, exits, price * (one - self.sign * cost.slippage));
    }

    /// Takes this `charge` for each unit that is `held`. The small charges are summed apart, to keep their digits.
    #[inline(always)]
    pub(super) fn carry(&mut self, held: Mask<S>, charge: Vector<S>) {
        self.carried = held.pick(self.carried + charge, self.carried);
        self.cash = held.pick(self.entry_cash - self.slope.abs() * self.carried, self.cash);
        self.gross =
            held.pick(self.gross.max(self.cash.abs().max(self.entry_cash.abs())), self.gross);
    }
}

impl<S: Lanes> Returns<S> {
    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        let zero = Vector::splat(simd, 0.0);
        Self { basis: zero, units: zero, wins: zero, gains: zero, losses: zero, traded: zero }
    }

    /// `book` has the positions that end.
    #[inline(always)]
    pub(super) fn exit(
        &mut self,
        simd: S,
        book: &Book<S>,
        exits: Mask<S>,
        price: Vector<S>,
        cost: Cost<S>,
    ) {
        let (zero, one, sign) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0), book.sign);
        let basis = price * (one - sign * cost.slippage) * (one - sign * cost.fee);
        let gain = exits.keep(self.units * (basis.difference(self.basis) - sign * book.carried));
        self.wins = self.wins + gain.above(zero).keep(one);
        (self.gains, self.losses) = (self.gains + gain.max(zero), self.losses - gain.min(zero));
    }

    /// `book` has the new positions.
    #[inline(always)]
    pub(super) fn enter(
        &mut self,
        simd: S,
        book: &Book<S>,
        entry: Entry<S>,
        price: Vector<S>,
        cost: Cost<S>,
    ) {
        let (one, sign) = (Vector::splat(simd, 1.0), book.sign);
        let price = price * (one + sign * cost.slippage);
        self.basis = entry.enters.pick(price * (one + sign * cost.fee), self.basis);
        self.units =
            entry.enters.pick(sign * (entry.size / (price * (one + cost.fee))), self.units);
    }
}
