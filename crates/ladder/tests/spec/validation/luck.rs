//! The checks tell noise from an edge.

use ladder::{Bars, Check, Grade, Validation};

use super::{mean, noise, validate, verdict};
use crate::support::closes;

/// Each point follows the one return of `n` bars before.
const LAGS: &str = "--long 'close[n] > close[n + 1]' --short 'close[n] < close[n + 1]' \
    --fill close --param n=0..29";

fn both(found: &Validation) -> [f64; 2] {
    [found.overfitting.as_ref().unwrap().probability, found.deflated_sharpe.unwrap().probability]
}

/// Noise in which each return keeps a part of the one before.
fn planted(seed: u64, count: usize) -> Bars {
    let (mut price, mut own) = (100.0, 0.0);
    let next = |pair: &[f64]| {
        own = 0.35 * own + (pair[1] / pair[0] - 1.0);
        price *= 1.0 + own;
        price
    };
    closes(&noise(seed, count + 1).close().windows(2).map(next).collect::<Vec<_>>())
}

#[test]
fn on_noise_overfitting_averages_a_half_and_the_deflated_sharpe_ratio_rarely_passes() {
    let (pbo, deflated): (Vec<f64>, Vec<f64>) =
        (0..100).map(|seed| both(&validate(&noise(seed, 1_500), LAGS)).into()).unzip();
    assert!((0.43..0.57).contains(&mean(&pbo)), "{}", mean(&pbo));
    assert!(deflated.iter().filter(|&&ratio| ratio > 0.95).count() <= 5, "{deflated:?}");
}

#[test]
fn both_find_a_planted_edge_and_so_does_the_walk_forward() {
    for seed in 0..10 {
        let found = validate(&planted(seed, 3_000), LAGS);
        let [pbo, deflated] = both(&found);
        assert!(pbo < 0.05 && deflated > 0.95, "{pbo} {deflated}");
        for check in [Check::WalkForward, Check::DeflatedSharpe, Check::Overfitting] {
            assert_eq!(verdict(&found, check).0, Grade::Good);
        }
    }
}

#[test]
fn nothing_is_good_about_a_grid_that_only_loses() {
    let found =
        validate(&noise(1, 1_500), &format!("{LAGS} --fee '(n + 20) * 0.1bp' --size 'n + 1'"));
    assert!(both(&found)[0] < 0.05, "the dearest points stay the worst");
    assert!(found.verdicts.iter().all(|verdict| verdict.grade != Grade::Good), "{found:?}");
}
