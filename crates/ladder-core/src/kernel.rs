//! The fixed strategy that rungs M0 to M5 run: long while `hma < hma3`, short otherwise.
//!
//! ```text
//! hma(x, n)  = wma(2·wma(x, half) − wma(x, n), root)
//! hma3(x, n) = wma(3·wma(x, sixth) − wma(x, quarter) − wma(x, half), half)
//! ```

use crate::{Side, ties};

/// The windows of one length, in bars. Each is rounded half to even, and is at least 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Windows {
    /// The length `n` itself.
    pub full: usize,
    /// `n / 2`.
    pub half: usize,
    /// `√n`.
    pub root: usize,
    /// `n / 4`.
    pub quarter: usize,
    /// `n / 6`.
    pub sixth: usize,
}

impl Windows {
    /// The windows of `length`.
    pub fn new(length: usize) -> Self {
        let n = length as f64;
        let round = |bars: f64| (bars.round_ties_even() as usize).max(1);
        Self {
            full: length.max(1),
            half: round(n / 2.0),
            root: round(n.sqrt()),
            quarter: round(n / 4.0),
            sixth: round(n / 6.0),
        }
    }

    /// The first bar at which both `hma` and `hma3` are defined.
    pub fn first_bar(&self) -> usize {
        let hma = (self.full - 1).saturating_add(self.root - 1);
        let hma3 = (self.half - 1).saturating_mul(2);
        hma.max(hma3)
    }
}

/// The side to hold at a bar. A tie is short.
#[inline]
pub fn side(hma: f64, hma3: f64) -> Side {
    if ties::less(hma, hma3) { Side::Long } else { Side::Short }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_round_half_to_even() {
        assert_eq!(Windows::new(13).half, 6);
        assert_eq!(Windows::new(11).half, 6);
        assert_eq!(Windows::new(10).quarter, 2);
        assert_eq!(Windows::new(15).sixth, 2);
    }

    #[test]
    fn no_window_is_below_one_bar() {
        let w = Windows::new(1);
        assert_eq!([w.full, w.half, w.root, w.quarter, w.sixth], [1; 5]);
        assert_eq!(w.first_bar(), 0);
    }

    #[test]
    fn length_200_first_trades_at_bar_212() {
        assert_eq!(Windows::new(200).first_bar(), 199 + 13);
    }
}
