//! The deflated Sharpe ratio of Bailey and López de Prado (2014).

use std::f64::consts::{E, EULER_GAMMA};

use ladder_core::{Metric, Metrics};
use statrs::distribution::{ContinuousCDF, Normal};

use super::DeflatedSharpe;

/// The sample variance of a stream, by Welford's update.
#[derive(Default)]
pub(super) struct Spread {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Spread {
    pub(super) fn add(&mut self, value: f64) {
        let gap = value - self.mean;
        self.count += 1.0;
        self.mean += gap / self.count;
        self.squares += gap * (value - self.mean);
    }

    fn variance(&self) -> Option<f64> {
        (self.count > 1.0).then(|| self.squares / (self.count - 1.0))
    }
}

/// All that the ratio depends on. Sharpe ratios here are annual.
struct Figures {
    sharpe: f64,
    bars_per_year: f64,
    bars: f64,
    trials: f64,
    sharpe_variance: f64,
    skewness: f64,
    kurtosis: f64,
}

/// None unless the winner and some other of the `points` have a Sharpe ratio.
pub(super) fn of(
    winner: &Metrics,
    returns: &[f64],
    sharpes: &Spread,
    points: u64,
    bars_per_year: f64,
) -> Option<DeflatedSharpe> {
    let bars = returns.len() as f64;
    let mean = returns.iter().sum::<f64>() / bars;
    let moment = |unit: f64, power: i32| {
        returns.iter().map(|own| ((own - mean) / unit).powi(power)).sum::<f64>() / bars
    };
    let deviation = moment(1.0, 2).sqrt();
    deflate(Figures {
        sharpe: winner.get(Metric::Sharpe)?,
        bars_per_year,
        bars,
        trials: points as f64,
        sharpe_variance: sharpes.variance()?,
        skewness: moment(deviation, 3),
        kurtosis: moment(deviation, 4),
    })
}

fn deflate(figures: Figures) -> Option<DeflatedSharpe> {
    let Figures { sharpe, bars_per_year, bars, trials, sharpe_variance, skewness, kurtosis } =
        figures;
    let normal = Normal::standard();
    let best_of_trials = (1.0 - EULER_GAMMA) * normal.inverse_cdf(1.0 - 1.0 / trials)
        + EULER_GAMMA * normal.inverse_cdf(1.0 - 1.0 / (trials * E));
    let luck_sharpe = sharpe_variance.sqrt() * best_of_trials;
    let [own, luck] = [sharpe, luck_sharpe].map(|annual| annual / bars_per_year.sqrt());
    let variance = (1.0 - skewness * own + (kurtosis - 1.0) / 4.0 * own * own) / (bars - 1.0);
    let score = (own - luck) / variance.sqrt();
    let probability = score.is_finite().then(|| normal.cdf(score))?;
    Some(DeflatedSharpe { probability, luck_sharpe, skewness, kurtosis })
}

#[test]
fn the_papers_example_deflates_to_0_9004() {
    let deflated = deflate(Figures {
        sharpe: 2.5,
        bars_per_year: 250.0,
        bars: 1_250.0,
        trials: 100.0,
        sharpe_variance: 0.5,
        skewness: -3.0,
        kurtosis: 10.0,
    });
    assert!((deflated.unwrap().probability - 0.900_396_8).abs() < 5e-8, "{deflated:?}");
}
