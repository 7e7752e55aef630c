//! A device that fails in the middle of a sweep.

use ladder_cases::{Prices, bars};
use ladder_m7_gpu::Wanted;

use super::*;
use crate::{Key, Metric, Settings};

type Rows = Vec<Row>;

/// The right rows of 200 points, the rows given and how the run went, where the device is lost after some of them.
fn sweep_with_a_loss(engine: Engine) -> Option<(Rows, Rows, Result<Run, Error>)> {
    let device =
        ladder_m7_gpu::Device::new(ladder_gpu::for_test()?).unwrap().limited_to(1 << 18, 64);
    let bars = bars(Prices::Calm, 1, 500);
    let settings = Settings::new()
        .with(Key::Long, "close > sma(close, n)")
        .with(Key::Short, "close < sma(close, n)")
        .with(Key::Metrics, "trades")
        .with_param("n", "2..201");
    let study = Study::new(&bars, &settings).unwrap();
    let mut want = Vec::new();
    let collect = |rows: &mut Vec<Row>, row| {
        rows.push(row);
        ControlFlow::Continue(())
    };
    study.stream(&RunOptions::new(), |row| collect(&mut want, row)).unwrap();

    let lose = |progress: Progress| {
        if progress.done > 60 {
            device.gpu().destroy()
        }
    };
    let options = RunOptions::new().engine(engine).on_progress(&lose);
    let metrics = [Metric::Trades];
    let wanted = Wanted::Every { metrics: metrics.into(), in_f32: false };
    let m7 = M7::new(&device, &study.market, &study.strategy, wanted, 0, 1);
    let points = Points::Grid(study.strategy.grid().walk(|| false).unwrap());
    let job = Job { points, metrics: &metrics, top: None, min_trades: 0 };
    let device = super::super::describe(device.gpu().adapter());
    let mut rows = Vec::new();
    let batches = Batches { study: &study, options: &options, device, notes: Vec::new() };
    let run = batches.run(m7, job, &mut |row| collect(&mut rows, row));
    Some((want, rows, run))
}

#[test]
fn under_auto_the_cpu_carries_on_and_no_row_is_missing() {
    let Some((want, rows, run)) = sweep_with_a_loss(Engine::Auto) else { return };
    let run = run.unwrap();
    assert_eq!((rows, run.points, run.partial), (want, 200, false));
    assert!((1..150).contains(&run.gpu.unwrap().unsettled_points));
    assert!(run.notes[0].starts_with("the CPU took over, since the GPU failed"), "{:?}", run.notes);
}

#[test]
fn a_gpu_that_was_asked_for_fails_after_rows_that_are_right() {
    let Some((want, rows, run)) = sweep_with_a_loss(Engine::Gpu) else { return };
    assert!((50..200).contains(&rows.len()) && want.starts_with(&rows));
    let error = run.unwrap_err();
    assert!(!error.is_bad_input() && error.to_string().starts_with("the GPU failed"), "{error}");
}
