//! Seeded synthetic prices, the same on every machine.
//!
//! Only `+ − × ÷` and `sqrt` touch the random words. `exp`, `ln` and `cos` differ in their last bit
//! between maths libraries, and a walk would carry that difference to every later bar.

use std::ops::RangeInclusive;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const START_PRICE: f64 = 30_000.0;
/// The standard deviation of one bar's return, as in the reference closes.
const VOLATILITY: f64 = 0.0008;

/// GARCH(1, 1): the weights of a bar's squared return, and of its variance, in the next bar's
/// variance. Such values are usual for daily stock prices, and a shock halves in 34 bars.
const SHOCK_WEIGHT: f64 = 0.08;
const VARIANCE_WEIGHT: f64 = 0.90;
/// The share of a bar's variance that comes between the close before it and its open.
const GAP_SHARE: f64 = 0.1;
/// The largest gap, or move from open to close, in long-run standard deviations.
const MAX_MOVE: f64 = 25.0;
/// Beyond this factor from its start, the price only moves back, so no length can overflow it.
const MAX_PRICE_FACTOR: f64 = 1_000.0;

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

/// The long-run standard deviation of a bar's return, for [`volatile_candles`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Volatility(f64);

impl Volatility {
    /// The allowed fractions. Eight digits of a price show little of a smaller one, and above these
    /// a return and its logarithm no longer have about the same spread.
    pub const RANGE: RangeInclusive<f64> = 0.000_01..=0.2;

    /// None for a fraction outside [`RANGE`](Self::RANGE).
    pub fn new(fraction: f64) -> Option<Self> {
        Self::RANGE.contains(&fraction).then_some(Self(fraction))
    }
}

/// An endless walk from 30,000 with a market's fat tails, clusters of volatility and opening gaps.
pub fn volatile_candles(seed: u64, volatility: Volatility) -> impl Iterator<Item = Candle> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    // Variances and moves are in units of the long-run ones.
    let (mut close, mut variance) = (START_PRICE, 1.0);
    std::iter::repeat_with(move || {
        let [gap_variance, body_variance] = [GAP_SHARE * variance, (1.0 - GAP_SHARE) * variance];
        let [gap, body] = [gap_variance, body_variance]
            .map(|variance: f64| (variance.sqrt() * student(&mut rng)).clamp(-MAX_MOVE, MAX_MOVE));
        let [upper_wick, lower_wick] = [(); 2].map(|()| wick(&mut rng, body, body_variance));
        let range = upper_wick + body.abs() + lower_wick;
        let volume = (300.0 + 500.0 * range) * wide_growth(0.3 * normal(&mut rng));

        let shock = gap + body;
        variance = (1.0 - SHOCK_WEIGHT - VARIANCE_WEIGHT)
            + SHOCK_WEIGHT * shock * shock
            + VARIANCE_WEIGHT * variance;
        let factor = if shock > 0.0 { close / START_PRICE } else { START_PRICE / close };
        let scale = if factor > MAX_PRICE_FACTOR { -volatility.0 } else { volatility.0 };
        let open = close * wide_growth(scale * gap);
        close = open * wide_growth(scale * body);
        Candle {
            open,
            high: open.max(close) * wide_growth(volatility.0 * upper_wick),
            low: open.min(close) / wide_growth(volatility.0 * lower_wick),
            close,
            volume: volume.round(),
        }
    })
}

/// How far a Brownian path of this variance, which moves by `body` in all, passes its higher end.
fn wick(rng: &mut ChaCha8Rng, body: f64, variance: f64) -> f64 {
    let [a, b] = [(); 2].map(|()| normal(rng));
    ((body * body + variance * (a * a + b * b)).sqrt() - body.abs()) / 2.0
}

/// Student's t with 8 degrees of freedom, scaled to a variance of 1, by Bailey's polar method. For 8,
/// the power that it needs is two square roots.
fn student(rng: &mut ChaCha8Rng) -> f64 {
    loop {
        // An odd number over an odd number, so never 0.
        let [u, v] = [(); 2].map(|()| 2.0 * f64::from(rng.next_u32()) / f64::from(u32::MAX) - 1.0);
        let w = u * u + v * v;
        if w <= 1.0 {
            return u * (6.0 * (1.0 / w.sqrt().sqrt() - 1.0) / w).sqrt();
        }
    }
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

/// Like [`growth`], but positive for a step of any size.
fn wide_growth(x: f64) -> f64 {
    x + (1.0 + x * x).sqrt()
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

    fn volatile(seed: u64, fraction: f64, bars: usize) -> Vec<Candle> {
        volatile_candles(seed, Volatility::new(fraction).unwrap()).take(bars).collect()
    }

    fn log_returns(candles: &[Candle]) -> Vec<f64> {
        candles.windows(2).map(|w| (w[1].close / w[0].close).ln()).collect()
    }

    fn moment(values: &[f64], power: i32) -> f64 {
        values.iter().map(|value| value.powi(power)).sum::<f64>() / values.len() as f64
    }

    fn correlation(a: &[f64], b: &[f64]) -> f64 {
        let products: Vec<f64> = a.iter().zip(b).map(|(a, b)| a * b).collect();
        let spread = |values| (moment(values, 2) - moment(values, 1).powi(2)).sqrt();
        (moment(&products, 1) - moment(a, 1) * moment(b, 1)) / (spread(a) * spread(b))
    }

    #[test]
    fn volatile_returns_have_the_volatility_that_was_asked_for() {
        for (seed, fraction) in [(1, 0.000_01), (2, 0.0008), (3, 0.015), (4, 0.2)] {
            let got = moment(&log_returns(&volatile(seed, fraction, 300_000)), 2).sqrt();
            assert!((got / fraction - 1.0).abs() < 0.06, "{got} for {fraction}");
        }
    }

    #[test]
    fn volatile_returns_have_fat_tails() {
        // A normal's kurtosis is 3, and that of the t alone is 4.5.
        let returns = log_returns(&volatile(5, 0.015, 300_000));
        let kurtosis = moment(&returns, 4) / moment(&returns, 2).powi(2);
        assert!((5.5..20.0).contains(&kurtosis), "{kurtosis}");
    }

    #[test]
    fn the_size_of_a_return_persists_and_its_direction_does_not() {
        let returns = log_returns(&volatile(6, 0.015, 300_000));
        let sizes: Vec<f64> = returns.iter().map(|value| value.abs()).collect();
        let at_lag =
            |values: &[f64], lag| correlation(&values[lag..], &values[..values.len() - lag]);
        assert!(at_lag(&sizes, 1) > 0.12 && at_lag(&sizes, 20) > 0.08);
        assert!(at_lag(&sizes, 1_000).abs() < 0.03 && at_lag(&returns, 1).abs() < 0.01);
    }

    #[test]
    fn volatile_bars_have_gaps_a_brownian_range_and_volume_that_follows_it() {
        let candles = volatile(7, 0.015, 100_000);
        let each = |of: fn(&Candle) -> f64| candles.iter().map(of).collect::<Vec<_>>();
        let gaps: Vec<f64> = candles.windows(2).map(|w| (w[1].open / w[0].close).ln()).collect();
        assert!((moment(&gaps, 2) / moment(&log_returns(&candles), 2) - 0.1).abs() < 0.01);
        // Parkinson: the mean squared range is 4 ln 2 times the variance.
        let (ranges, bodies) = (each(|c| (c.high / c.low).ln()), each(|c| (c.close / c.open).ln()));
        assert!((moment(&ranges, 2) / moment(&bodies, 2) / (4.0 * 2f64.ln()) - 1.0).abs() < 0.05);
        assert!(correlation(&ranges, &each(|c| c.volume)) > 0.5);
    }

    #[test]
    fn volatile_bars_stay_bounded_and_covered_at_both_ends_of_the_range() {
        for fraction in [*Volatility::RANGE.start(), *Volatility::RANGE.end()] {
            // Unchecked, the wilder walk would wander over a factor of e^200.
            for c in volatile(8, fraction, 1_000_000) {
                assert!(1e-3 < c.low && c.low <= c.open.min(c.close), "{c:?}");
                assert!(c.open.max(c.close) <= c.high && c.high < 1e12, "{c:?}");
                assert!(c.volume >= 1.0 && c.volume.fract() == 0.0, "{c:?}");
            }
        }
    }

    #[test]
    fn a_volatility_outside_the_range_is_refused() {
        for fraction in [0.0, -0.01, 0.000_009, 0.21, f64::NAN, f64::INFINITY] {
            assert_eq!(Volatility::new(fraction), None);
        }
    }
}
