//! The gate: whether one engine's rows are another's.
//!
//! Every comparison is written so that a NaN fails it.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Row, Trade, TradeDigest};

/// The exact tier's bound on a length's PnL gap, in percentage points.
pub const EXACT_PNL_PP: f64 = 1e-6;
/// The parity tier's bound on a length's PnL gap, in percentage points.
pub const PARITY_PNL_PP: f64 = 5.0;
/// The parity tier's bound on a length's trade count gap, as a share of its trades.
pub const PARITY_TRADE_SHARE: f64 = 0.01;

/// How close a rung must come to the oracle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    /// The same trades, bar for bar, and the PnL within [`EXACT_PNL_PP`].
    Exact,
    /// For f32: within [`PARITY_PNL_PP`] and [`PARITY_TRADE_SHARE`].
    Parity,
}

/// What a row is held against: an oracle's row, or a committed answer, which has no digest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Answer {
    /// The length `n`.
    pub length: usize,
    /// Closed trades.
    pub trades: u64,
    /// What they booked, in percentage points.
    pub pnl_pp: f64,
    /// Their fingerprint.
    pub digest: Option<TradeDigest>,
}

impl From<Row> for Answer {
    fn from(row: Row) -> Self {
        let Row { length, trades, pnl_pp, digest } = row;
        Self { length, trades, pnl_pp, digest: Some(digest) }
    }
}

/// One length at which the gate failed.
#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    /// The length.
    pub length: usize,
    /// The first thing found wrong with it.
    pub fault: Fault,
}

/// What is wrong with a row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Fault {
    /// There is no row for a length that was asked for.
    Missing,
    /// There is a row that was not asked for, or that is out of order.
    Extra,
    /// The PnL is NaN or infinite, in the row or in its answer.
    NotFinite,
    /// The trade counts: the row's, then the answer's.
    Trades(u64, u64),
    /// The PnL: the row's, then the answer's.
    Pnl(f64, f64),
    /// The count and PnL agree, but the trades' bars or sides do not.
    Digest,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "length {}: ", self.length)?;
        match self.fault {
            Fault::Missing => write!(f, "the row is missing"),
            Fault::Extra => write!(f, "an extra row"),
            Fault::NotFinite => write!(f, "the PnL is not a finite number"),
            Fault::Trades(got, want) => write!(f, "{got} trades, expected {want}"),
            Fault::Pnl(got, want) => write!(f, "PnL {got:.9}, expected {want:.9}"),
            Fault::Digest => write!(f, "the trades' bars or sides differ"),
        }
    }
}

/// Every length at which `rows` fails `tier` against `answers`. Empty means a pass.
#[must_use]
pub fn check<A: Copy + Into<Answer>>(tier: Tier, answers: &[A], rows: &[Row]) -> Vec<Mismatch> {
    let mut mismatches = Vec::new();
    let extra = |row: &Row| Mismatch { length: row.length, fault: Fault::Extra };
    let mut rest = rows;
    for answer in answers.iter().map(|&answer| answer.into()) {
        let length = answer.length;
        let fault = match rest.iter().position(|row| row.length == length) {
            None => Some(Fault::Missing),
            Some(at) => {
                mismatches.extend(rest[..at].iter().map(extra));
                let row = &rest[at];
                rest = &rest[at + 1..];
                fault_of(tier, &answer, row)
            }
        };
        mismatches.extend(fault.map(|fault| Mismatch { length, fault }));
    }
    mismatches.extend(rest.iter().map(extra));
    mismatches
}

fn fault_of(tier: Tier, answer: &Answer, row: &Row) -> Option<Fault> {
    let (max_trade_gap, max_pnl_gap_pp) = match tier {
        Tier::Exact => (0.0, EXACT_PNL_PP),
        Tier::Parity => (PARITY_TRADE_SHARE * answer.trades as f64, PARITY_PNL_PP),
    };
    if !row.pnl_pp.is_finite() || !answer.pnl_pp.is_finite() {
        Some(Fault::NotFinite)
    } else if row.trades.abs_diff(answer.trades) as f64 > max_trade_gap {
        Some(Fault::Trades(row.trades, answer.trades))
    } else if (row.pnl_pp - answer.pnl_pp).abs() > max_pnl_gap_pp {
        Some(Fault::Pnl(row.pnl_pp, answer.pnl_pp))
    } else if tier == Tier::Exact && answer.digest.is_some_and(|digest| digest != row.digest) {
        Some(Fault::Digest)
    } else {
        None
    }
}

/// How far an f32 rung's trades are from the oracle's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parity {
    /// The largest PnL gap of any length, in percentage points.
    pub worst_pnl_gap_pp: f64,
    /// The largest trade count gap of any length.
    pub worst_trade_gap: u64,
    /// The trade count gaps of all lengths, added up.
    pub total_trade_gap: u64,
    /// The oracle's trades that the rung does not have with the same bars and side.
    pub moved_trades: u64,
    /// The oracle's trades.
    pub total_trades: u64,
    /// The largest relative error of any WMA of the closes.
    pub worst_wma_error: f64,
}

impl Parity {
    /// Takes in one length's trades, from the oracle and from the rung.
    pub fn add_trades(&mut self, closes: &[f64], oracle: &[Trade], rung: &[Trade]) {
        let pnl_pp = |trades: &[Trade]| Row::from_trades(0, closes, trades.iter().copied()).pnl_pp;
        let trade_gap = oracle.len().abs_diff(rung.len()) as u64;
        let kept: HashSet<&Trade> = rung.iter().collect();
        self.worst_pnl_gap_pp = worse(self.worst_pnl_gap_pp, (pnl_pp(oracle) - pnl_pp(rung)).abs());
        self.worst_trade_gap = self.worst_trade_gap.max(trade_gap);
        self.total_trade_gap += trade_gap;
        self.moved_trades += oracle.iter().filter(|trade| !kept.contains(trade)).count() as u64;
        self.total_trades += oracle.len() as u64;
    }

    /// Takes in one WMA's defined values, from the oracle and from the rung.
    pub fn add_wma(&mut self, oracle: &[f64], rung: &[f32]) {
        self.worst_wma_error = worse(self.worst_wma_error, worst_relative_error(oracle, rung));
    }
}

/// The largest `|got − want| / |want|`. Infinite for a NaN, or where the two differ in length.
pub fn worst_relative_error(want: &[f64], got: &[f32]) -> f64 {
    if want.len() != got.len() {
        return f64::INFINITY;
    }
    let errors = want.iter().zip(got).map(|(want, &got)| ((f64::from(got) - want) / want).abs());
    errors.fold(0.0, worse)
}

/// `f64::max` would drop a NaN.
fn worse(so_far: f64, error: f64) -> f64 {
    if error.is_nan() { f64::INFINITY } else { so_far.max(error) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Side;

    fn row(length: usize, trades: u64, pnl_pp: f64) -> Row {
        Row { trades, pnl_pp, ..Row::new(length) }
    }

    fn faults(tier: Tier, answers: &[Row], rows: &[Row]) -> Vec<Fault> {
        check(tier, answers, rows).into_iter().map(|m| m.fault).collect()
    }

    #[test]
    fn each_tier_passes_inside_its_bounds_and_fails_outside() {
        let answers = [row(6, 1000, 1.0)];
        let passes =
            |tier, trades, pnl_pp| faults(tier, &answers, &[row(6, trades, pnl_pp)]).is_empty();
        assert!(passes(Tier::Exact, 1000, 1.000_000_9));
        assert!(!passes(Tier::Exact, 1000, 1.000_001_1));
        assert!(!passes(Tier::Exact, 1001, 1.0));
        assert!(passes(Tier::Parity, 1010, 5.9));
        assert!(!passes(Tier::Parity, 989, 1.0));
        assert!(!passes(Tier::Parity, 1000, 6.1));
    }

    #[test]
    fn rows_must_be_the_ones_asked_for_in_order() {
        let (a, b) = (row(6, 0, 0.0), row(8, 0, 0.0));
        assert_eq!(faults(Tier::Parity, &[a, b], &[b]), [Fault::Missing]);
        assert_eq!(faults(Tier::Parity, &[a], &[a, a]), [Fault::Extra]);
        assert_eq!(faults(Tier::Parity, &[a, b], &[b, a]), [Fault::Extra, Fault::Missing]);
    }

    #[test]
    fn two_equal_infinities_still_fail() {
        let rows = [row(6, 1, f64::INFINITY)];
        assert_eq!(faults(Tier::Exact, &rows, &rows), [Fault::NotFinite]);
    }

    #[test]
    fn a_nan_is_the_worst_error() {
        assert_eq!(worst_relative_error(&[2.0, 4.0], &[2.0, 5.0]), 0.25);
        assert_eq!(worst_relative_error(&[2.0, 4.0], &[f32::NAN, 4.0]), f64::INFINITY);
        assert_eq!(worst_relative_error(&[2.0, 4.0], &[2.0]), f64::INFINITY);
    }

    #[test]
    fn a_crossing_one_bar_late_moves_two_trades_and_no_count() {
        let trades = |flip| {
            [
                Trade { side: Side::Long, entry_bar: 0, exit_bar: flip },
                Trade { side: Side::Short, entry_bar: flip, exit_bar: 3 },
            ]
        };
        let mut parity = Parity::default();
        parity.add_trades(&[100.0, 100.0, 125.0, 100.0], &trades(1), &trades(2));
        assert_eq!((parity.moved_trades, parity.total_trade_gap, parity.total_trades), (2, 0, 2));
        assert!((parity.worst_pnl_gap_pp - 45.0).abs() < 1e-9);
    }
}
