//! The work that sweeps take. `--nocapture` prints the counts in `docs/benchmarks.md`.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ladder_cases::device::sweep;
use ladder_cases::sweeps::flips;
use ladder_cases::{Prices, bars};
use ladder_core::Bars;
use ladder_m7_gpu::{Device, M7, PointQueue, Wanted};
use ladder_rules::{Settings, compile};

#[test]
fn the_80_reference_lengths_bring_back_little_more_than_their_trades() {
    let Some(gpu) = ladder_gpu::for_test() else { return };
    let bars = Bars::from_closes(ladder_fixture::closes()).unwrap();
    let settings = Settings::preset("hma-cross").unwrap();
    let (strategy, market) = compile(&settings, &bars).unwrap();
    let points: Vec<_> =
        ladder_fixture::lengths().into_iter().map(|bars| vec![bars as f64]).collect();
    let device = Device::new(gpu.clone()).unwrap();
    let m7 = || {
        let wanted = Wanted::Every { metrics: Vec::new(), in_f32: false };
        M7::new(&device, &market, &strategy, wanted, 0, 1).unwrap().listing()
    };
    m7();
    assert_eq!(gpu.take_counts().compiles, 5);

    let found = sweep(m7(), &points).unwrap();
    let counts = gpu.take_counts();
    println!("{counts:#?}");
    let positions: usize = found.positions.iter().flatten().map(Vec::len).sum();
    assert_eq!(positions, 479_016 + 80, "each length ends with a position open");
    assert_eq!(counts.compiles, 0);
    assert_eq!(counts.read_bytes / positions as u64, 16, "{counts:?}");
    assert!(counts.idle_waits < 37, "fewer than the tiles: {counts:?}");
}

#[test]
fn the_next_batch_is_bound_during_this_one_and_not_again() {
    let Some(gpu) = ladder_gpu::for_test() else { return };
    let (bars, settings) =
        (bars(Prices::Calm, 1, 40), flips("close > k * open").with_param("k", "1,2"));
    let (strategy, market) = compile(&settings, &bars).unwrap();
    let wanted = Wanted::Every { metrics: Vec::new(), in_f32: false };
    let mut m7 = M7::new(&Device::new(gpu).unwrap(), &market, &strategy, wanted, 0, 1).unwrap();
    let (most, bound) = (m7.batch_points(), AtomicUsize::new(0));
    let values = |_| {
        bound.fetch_add(1, Relaxed);
        vec![1.0]
    };
    let mut queue = PointQueue::new(2 * most + 1, &values);
    let walked_and_bound = [(); 3].map(|()| {
        let batch = m7.run_batch(&mut queue, &mut |_| true).unwrap().unwrap();
        (batch.points, bound.load(Relaxed))
    });
    assert_eq!(walked_and_bound, [(most, 2 * most), (most, 2 * most + 1), (1, 2 * most + 1)]);
}
