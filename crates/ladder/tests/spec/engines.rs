//! What must not depend on the engine or the number of threads.

use std::ops::ControlFlow;

use ladder::{Engine, Key, Row, RunOptions, Settings, Study};
use ladder_cases::{Prices, bars};

fn options(engine: Engine, threads: usize) -> RunOptions<'static> {
    RunOptions::new().engine(engine).threads(threads.try_into().unwrap())
}

/// The rows that stream out, and the message of the fault that ends them.
fn streamed(study: &Study, options: &RunOptions) -> (Vec<Row>, Option<String>) {
    let mut rows = Vec::new();
    let run = study.stream(options, |row| {
        rows.push(row);
        ControlFlow::Continue(())
    });
    (rows, run.err().map(|error| error.to_string()))
}

#[test]
fn rows_are_the_same_on_any_threads() {
    let bars = bars(Prices::Gaps, 1, 4_500);
    let settings = Settings::preset("sma-cross")
        .unwrap()
        .with_param("fast", "2..30")
        .with(Key::Metrics, "all");
    let study = Study::new(&bars, &settings).unwrap();
    let (one, _) = streamed(&study, &options(Engine::Cpu, 1));
    assert_eq!(one.len(), 539);
    for threads in [2, 3, 7, 64] {
        assert_eq!(streamed(&study, &options(Engine::Cpu, threads)).0, one, "{threads} threads");
    }
}

#[test]
fn the_top_rows_are_the_first_of_all_the_ranked_rows() {
    let (bars, settings) =
        (bars(Prices::Calm, 2, 1_000), Settings::preset("rsi-reversion").unwrap());
    let ranked = |settings: &Settings| {
        Study::new(&bars, settings).unwrap().ranked(&RunOptions::new()).unwrap().0
    };
    assert_eq!(ranked(&settings.clone().with(Key::Top, 3)), ranked(&settings)[..3]);
}

#[test]
fn the_first_faulty_point_ends_the_run_after_every_row_before_it() {
    let bars = bars(Prices::Calm, 3, 50);
    let settings = Settings::new()
        .with(Key::Long, "sma(close, abs(n - 301)) * if(n == 300, 1e305, 1) > 0")
        .with(Key::ExitLong, "false")
        .with_param("n", "1..100000");
    let study = Study::new(&bars, &settings).unwrap();
    for (engine, threads) in [(Engine::Reference, 2), (Engine::Cpu, 1), (Engine::Cpu, 3)] {
        let (rows, fault) = streamed(&study, &options(engine, threads));
        assert_eq!(rows.len(), 299, "{engine:?} on {threads}");
        assert!(fault.unwrap().contains("overflows at bar 0 (with n=300)"));
    }
}

#[test]
fn a_fault_in_where_ends_the_run_after_the_same_rows_on_any_threads() {
    let bars = bars(Prices::Calm, 3, 500);
    let settings = Settings::new()
        .with(Key::Long, "close > n")
        .with(Key::ExitLong, "false")
        .with(Key::Where, "if(n == 3001, 1e305, 1) * 1e9 > 0")
        .with_param("n", "1..100000");
    let study = Study::new(&bars, &settings).unwrap();
    let (rows, fault) = streamed(&study, &options(Engine::Cpu, 1));
    assert!((2_000..=3_000).contains(&rows.len()), "{}", rows.len());
    assert!(fault.as_ref().unwrap().contains("overflows (with n=3001)"), "{fault:?}");
    assert_eq!(streamed(&study, &options(Engine::Cpu, 3)), (rows, fault));
}
