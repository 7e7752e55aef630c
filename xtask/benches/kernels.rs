//! Criterion benches of the parts: each rung's WMA, and trade extraction.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput};
use ladder_m2::{Kernel, Level};

fn wma(criterion: &mut Criterion, closes: &[f64]) {
    let mut group = criterion.benchmark_group("wma");
    group.throughput(Throughput::Elements(closes.len() as u64)).sample_size(20);
    for window in [6, 50, 200] {
        group.bench_function(BenchmarkId::new("m0", window), |b| {
            b.iter(|| ladder_m0::wma(black_box(closes), window))
        });
        group.bench_function(BenchmarkId::new("m1", window), |b| {
            b.iter(|| ladder_m1::wma(black_box(closes), window))
        });
        for level in Level::available() {
            let (mut kernel, mut out) = (Kernel::new(level), vec![0.0; closes.len() - window + 1]);
            group.bench_function(BenchmarkId::new(format!("m2-{}", level.name()), window), |b| {
                b.iter(|| kernel.wma(black_box(closes), window, black_box(&mut out)));
            });
        }
    }
}

/// Length 6 flips every third bar, and length 200 every ninetieth.
fn trade_extraction(criterion: &mut Criterion, closes: &[f64]) {
    let mut group = criterion.benchmark_group("trade_extraction");
    group.throughput(Throughput::Elements(closes.len() as u64));
    for length in [6, 200] {
        let mut kernel = Kernel::new(Level::best());
        kernel.indicators(closes, length);
        group.bench_function(BenchmarkId::from_parameter(length), |b| {
            b.iter(|| kernel.trade_loop(black_box(closes), length))
        });
    }
}

fn main() {
    let (mut criterion, closes) =
        (Criterion::default().configure_from_args(), ladder_fixture::closes());
    wma(&mut criterion, &closes);
    trade_extraction(&mut criterion, &closes);
    criterion.final_summary();
}
