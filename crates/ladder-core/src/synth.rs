//! Seeded synthetic prices, the same on every machine.
//!
//! Only `+ − × ÷` touch the random words. `exp`, `ln` and `cos` differ in their last bit between
//! maths libraries, and a walk would carry that difference to every later bar.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const START_PRICE: f64 = 30_000.0;
/// The standard deviation of one bar's return, as in the reference closes.
const VOLATILITY: f64 = 0.0008;

/// One synthetic bar.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candle {
    /// Near the close before it.
    pub open: f64,
    /// At least the open and the close.
    pub high: f64,
    /// At most the open and the close.
    pub low: f64,
    /// One step of the walk.
    pub close: f64,
    /// A whole number, larger on a larger move.
    pub volume: f64,
}

/// An endless geometric random walk from 30,000.
pub fn candles(seed: u64) -> impl Iterator<Item = Candle> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut close = START_PRICE;
    std::iter::repeat_with(move || {
        let [gap, step, up, down, busy] = [(); 5].map(|()| normal(&mut rng));
        let open = close * growth(0.1 * VOLATILITY * gap);
        close = open * growth(VOLATILITY * step);
        Candle {
            open,
            high: open.max(close) * growth(0.5 * VOLATILITY * up.abs()),
            low: open.min(close) / growth(0.5 * VOLATILITY * down.abs()),
            close,
            volume: (100.0 + 400.0 * step.abs() + 300.0 * busy.abs()).round(),
        }
    })
}

/// The closes of the first `bars` of [`candles`].
pub fn closes(seed: u64, bars: usize) -> Vec<f64> {
    candles(seed).take(bars).map(|candle| candle.close).collect()
}

/// Close to a standard normal: the sum of twelve uniform numbers, less its mean.
fn normal(rng: &mut ChaCha8Rng) -> f64 {
    let sum: u64 = (0..12).map(|_| u64::from(rng.next_u32())).sum();
    sum as f64 / f64::from(u32::MAX) - 6.0
}

/// `exp(x)` for a small `x`. Like `exp`, opposite steps cancel, so the walk has no drift.
fn growth(x: f64) -> f64 {
    (2.0 + x) / (2.0 - x)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_fixes_the_series() {
        assert_eq!(closes(7, 50), closes(7, 100)[..50]);
        assert_ne!(closes(7, 50), closes(8, 50));
    }

    #[test]
    fn returns_have_the_stated_volatility() {
        let closes = closes(1, 20_001);
        let squares: f64 = closes.windows(2).map(|w| (w[1] / w[0] - 1.0).powi(2)).sum();
        assert!(((squares / 20_000.0).sqrt() / VOLATILITY - 1.0).abs() < 0.03);
    }

    #[test]
    fn high_and_low_cover_open_and_close() {
        for c in candles(3).take(5_000) {
            assert!(0.0 < c.low && c.low <= c.open.min(c.close) && c.open.max(c.close) <= c.high);
        }
    }
}
