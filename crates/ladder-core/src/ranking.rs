//! The order of rows. Every engine, shard and check ranks by this one key.

use std::cmp::Ordering;

use crate::metrics::{Metric, Metrics};

/// Scores are compared to this many binary digits, and below 1 to as many after the point. That is
/// steps of 2.3e-10, far above what rounding parts two engines by.
const SCORE_BITS: u32 = 32;

/// `score` as it is compared. It never falls as `score` rises.
pub fn rounded(score: f64) -> f64 {
    let (scale, half) =
        ((1_u64 << SCORE_BITS) as f64, 1 << (f64::MANTISSA_DIGITS - SCORE_BITS - 2));
    match score.abs() {
        ..1.0 => (score * scale).round_ties_even() / scale + 0.0,
        _ => f64::from_bits((score.to_bits() + half) & !(2 * half - 1)),
    }
}

/// The groups of a ranking, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// It has a score.
    Solvent,
    /// It has a score, which its ruin makes worthless.
    Ruined,
    /// It has none, or never held a position.
    Unscored,
}

/// Where a row stands. The least ranks first, and grid order decides between equals.
#[derive(Clone, Copy, Debug)]
pub struct Standing {
    /// Its group.
    pub class: Class,
    /// Its score, with the sign that makes less better. It is −∞ for one that is unbounded.
    pub badness: f64,
}

impl Standing {
    /// That of a row with these `metrics`, by `rank`.
    pub fn of(rank: Metric, metrics: &Metrics) -> Self {
        let score = metrics.number(rank);
        if score.is_nan() || !metrics.held_a_position() {
            return Self { class: Class::Unscored, badness: f64::INFINITY };
        }
        let class = if metrics.is_ruined() { Class::Ruined } else { Class::Solvent };
        Self { class, badness: if rank.lower_is_better() { score } else { -score } }
    }
}

impl Ord for Standing {
    fn cmp(&self, other: &Self) -> Ordering {
        self.class
            .cmp(&other.class)
            .then_with(|| rounded(self.badness).total_cmp(&rounded(other.badness)))
    }
}

impl PartialOrd for Standing {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Standing {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Standing {}

#[test]
fn rounding_ties_the_last_digits_and_keeps_the_order_of_the_rest() {
    for score in [0.0_f64, 0.1, 0.5, 1.0, 12.8, -7.25, 1e100] {
        let near = |gap: f64| rounded(score + gap * score.abs().max(1.0));
        assert_eq!(
            [near(-1e-15), near(1e-15)].map(f64::to_bits),
            [near(0.0).to_bits(); 2],
            "{score}"
        );
        assert!(near(-1e-9) < near(0.0) && near(0.0) < near(1e-9), "{score}");
    }
    assert_eq!(rounded(f64::NEG_INFINITY), f64::NEG_INFINITY);
}
