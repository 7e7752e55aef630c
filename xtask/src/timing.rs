//! Samples of one timed thing.

use std::time::Instant;

use serde::{Deserialize, Serialize};

/// Timed runs of each thing, after its warm-up.
pub(crate) const RUNS: usize = 3;

/// The seconds of each run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Samples(pub(crate) Vec<f64>);

impl Samples {
    /// Runs `work` on the clock.
    pub(crate) fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = work();
        self.0.push(began.elapsed().as_secs_f64());
        result
    }

    pub(crate) fn best(&self) -> f64 {
        self.0.iter().copied().fold(f64::INFINITY, f64::min)
    }

    pub(crate) fn median(&self) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted.get(sorted.len() / 2).copied().unwrap_or(f64::INFINITY)
    }

    /// How much slower the worst run was than the best, as a fraction.
    pub(crate) fn spread(&self) -> f64 {
        self.0.iter().copied().fold(0.0, f64::max) / self.best() - 1.0
    }
}

#[test]
fn best_median_and_spread_are_of_the_samples() {
    let samples = Samples(vec![3.0, 2.0, 2.5]);
    assert_eq!((samples.best(), samples.median(), samples.spread()), (2.0, 2.5, 0.5));
}
