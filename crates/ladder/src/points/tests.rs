//! The batches that an engine with lanes gets.

use ladder_cases::{Prices, bars};
use ladder_rules::{Key, Settings};

use super::*;

const SIZE: BatchSize = BatchSize { most: 4_096, least: 128, group: 32, lanes: 8, per_worker: 1 };

fn batches(mut points: Points, threads: usize) -> Vec<Vec<u64>> {
    let workers = SIZE.workers(points.remaining(), threads);
    let next = || (points.remaining() > 0).then(|| points.cut(SIZE, workers, &|| false).unwrap());
    std::iter::from_fn(next).map(|batch| batch.indices).collect()
}

fn sizes(count: u64, threads: usize) -> Vec<usize> {
    let batches = batches(Points::at(Source::List(&[]), 0..count), threads);
    assert_eq!(batches.concat(), Vec::from_iter(0..count));
    batches.iter().map(Vec::len).collect()
}

#[test]
fn a_small_grid_is_split_evenly_in_whole_vectors() {
    assert_eq!(sizes(80, 2), [40, 40]);
    assert_eq!(sizes(80, 3), [32, 24, 24]);
    assert_eq!(sizes(80, 16), [8; 10]);
    assert_eq!(sizes(3, 16), [1; 3]);
    assert_eq!([80, 3, 0].map(|points| SIZE.workers(points, 16)), [10, 3, 1]);
}

#[test]
fn one_worker_gets_the_largest_batches() {
    assert_eq!(sizes(4_096, 1), [4_096]);
    assert_eq!(sizes(10_000, 1), [4_096, 4_096, 1_808]);
}

#[test]
fn workers_finish_together_on_few_batches_of_whole_groups() {
    for count in [1_000, 2_500, 10_000, 32_767, 32_769, 300_000] {
        for threads in [2, 3, 8, 16] {
            let (sizes, mut loads) = (sizes(count, threads), vec![0; threads]);
            sizes.iter().for_each(|size| *loads.iter_mut().min().unwrap() += size);
            let (share, longest) = (count as usize / threads, loads.into_iter().max().unwrap());
            assert!(10 * share >= 9 * longest, "{count} on {threads}: {sizes:?}");
            assert!(sizes.len() <= threads * (5 + share / SIZE.most), "{sizes:?}");
            let multiple = if share >= 320 { 32 } else { 8 };
            let is_whole = |size: &usize| size.is_multiple_of(multiple) && *size <= SIZE.most;
            assert!(sizes[..sizes.len() - 1].iter().all(is_whole), "{sizes:?}");
        }
    }
}

#[test]
fn the_points_that_where_keeps_are_split_evenly() {
    let settings = Settings::new()
        .with(Key::Long, "close > n")
        .with(Key::MaxBars, 1)
        .with(Key::Where, "n < 80")
        .with_param("n", "0..9999");
    let strategy = ladder_rules::compile(&settings, &bars(Prices::Calm, 1, 10)).unwrap().0;
    let points = Points::of_grid(strategy.grid(), Subset::Range(0..10_000));
    assert_eq!(batches(points, 2), [Vec::from_iter(0..40), Vec::from_iter(40..80)]);
}
