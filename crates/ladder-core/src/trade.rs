//! Sides, trades, what a trade books, and the loop that turns sides into trades.

use serde::{Deserialize, Serialize};

/// The fixed kernel's fee on each side of a trade, as a fraction of the traded value.
const FEE_PER_SIDE: f64 = 0.00045;

/// The direction of a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// Gains when the price rises.
    Long,
    /// Gains when the price falls.
    Short,
}

impl Side {
    /// `long` or `short`.
    pub fn name(self) -> &'static str {
        if self == Side::Long { "long" } else { "short" }
    }

    /// +1 for a long, −1 for a short.
    #[inline]
    pub fn sign(self) -> f64 {
        match self {
            Side::Long => 1.0,
            Side::Short => -1.0,
        }
    }
}

/// A closed trade of the fixed kernel, filled at the closes of its two bars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Trade {
    /// The side held.
    pub side: Side,
    /// The bar at whose close it opened.
    pub entry_bar: usize,
    /// The bar at whose close it closed.
    pub exit_bar: usize,
}

/// What a closed trade books, in percentage points, after `fee` (a fraction) on each side.
#[inline]
pub fn trade_pnl_pp(side: Side, entry_price: f64, exit_price: f64, fee: f64) -> f64 {
    (side.sign() * (exit_price - entry_price) / entry_price - 2.0 * fee) * 100.0
}

/// Hands `closed` each trade of an always-in strategy whose side at `first_bar`, and at each bar
/// after it, comes from `sides`. The position still open at the end is no trade.
#[inline]
pub fn extract_trades(
    first_bar: usize,
    sides: impl IntoIterator<Item = Side>,
    mut closed: impl FnMut(Trade),
) {
    let mut sides = sides.into_iter().enumerate();
    let Some((_, mut held)) = sides.next() else {
        return;
    };
    let mut entry_bar = first_bar;
    for (offset, side) in sides {
        if side != held {
            let exit_bar = first_bar + offset;
            closed(Trade { side: held, entry_bar, exit_bar });
            (held, entry_bar) = (side, exit_bar);
        }
    }
}

/// A fingerprint of a list of trades: their bars, their sides and their order.
///
/// It is FNV-1a over 64-bit words, which a peer can repeat in three lines. Each step is a
/// bijection, so two lists that differ in one word never collide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TradeDigest(pub u64);

impl TradeDigest {
    /// The digest of no trades.
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    /// Takes in the next trade.
    #[inline]
    pub fn push(&mut self, trade: Trade) {
        let long = u64::from(trade.side == Side::Long);
        for word in [trade.entry_bar as u64, 2 * trade.exit_bar as u64 + long] {
            self.0 = (self.0 ^ word).wrapping_mul(0x0100_0000_01b3);
        }
    }
}

/// The result of the fixed kernel for one length.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The length `n`.
    pub length: usize,
    /// Closed trades.
    pub trades: u64,
    /// The sum of what they booked, in percentage points.
    pub pnl_pp: f64,
    /// Their fingerprint.
    pub digest: TradeDigest,
}

impl Row {
    /// The row of a length that has not traded yet.
    pub fn new(length: usize) -> Self {
        Self { length, trades: 0, pnl_pp: 0.0, digest: TradeDigest::EMPTY }
    }

    /// The row of a length that made `trades` on `closes`.
    pub fn from_trades(
        length: usize,
        closes: &[f64],
        trades: impl IntoIterator<Item = Trade>,
    ) -> Self {
        let mut row = Self::new(length);
        trades.into_iter().for_each(|trade| row.book(closes, trade));
        row
    }

    /// Adds one closed trade.
    #[inline]
    pub fn book(&mut self, closes: &[f64], trade: Trade) {
        let (entry, exit) = (closes[trade.entry_bar], closes[trade.exit_bar]);
        self.trades += 1;
        self.pnl_pp += trade_pnl_pp(trade.side, entry, exit, FEE_PER_SIDE);
        self.digest.push(trade);
    }
}

#[cfg(test)]
mod tests {
    use super::Side::{Long, Short};
    use super::*;

    fn trades_of(first_bar: usize, sides: &[Side]) -> Vec<Trade> {
        let mut trades = Vec::new();
        extract_trades(first_bar, sides.iter().copied(), |trade| trades.push(trade));
        trades
    }

    #[test]
    fn each_flip_closes_a_trade_and_the_last_position_is_not_counted() {
        assert_eq!(
            trades_of(5, &[Long, Long, Short, Long, Long]),
            [
                Trade { side: Long, entry_bar: 5, exit_bar: 7 },
                Trade { side: Short, entry_bar: 7, exit_bar: 8 },
            ]
        );
        assert_eq!(trades_of(5, &[]), []);
        assert_eq!(trades_of(5, &[Short, Short]), []);
    }

    #[test]
    fn a_trade_books_its_move_less_two_fees() {
        // Long 100 → 110 is +10, short 110 → 99 is +10, and each pays 0.09.
        let row = Row::from_trades(6, &[100.0, 110.0, 99.0], trades_of(0, &[Long, Short, Long]));
        assert_eq!(row.trades, 2);
        assert!((row.pnl_pp - 19.82).abs() < 1e-12);
    }

    #[test]
    fn the_digest_sees_bars_and_sides() {
        let digest = |first_bar, sides: &[Side]| {
            Row::from_trades(6, &[1.0; 8], trades_of(first_bar, sides)).digest
        };
        let base = digest(0, &[Long, Long, Short]);
        assert_ne!(base, digest(0, &[Short, Short, Long]));
        assert_ne!(base, digest(0, &[Long, Short, Short]));
        assert_ne!(base, digest(1, &[Long, Short]));
    }
}
