//! The width that pays, and a device that fails in the middle of a sweep.

use std::ops::ControlFlow;

use ladder_cases::{Prices, bars};

use super::*;
use crate::points::Points;
use crate::{Key, Metric, Row, Run, Settings, Study, sweep};

#[test]
fn a_sweep_is_wide_by_its_points_and_bars_for_each_thread() {
    let points = 16 * BREAK_EVEN_BAR_POINTS_PER_THREAD.div_ceil(1_000);
    assert!(is_wide(points, 1_000, 16));
    assert!(!is_wide(points - 1, 1_000, 16));
    assert!(!is_wide(points, 1_000, 17));
    assert!(!is_wide(1_000, 1_000_000_000, 1));
    assert!(is_wide(1_000_000_000_000, 100_000_000, 1));
}

type RowList = Vec<Row>;

/// The right rows of 200 points, the rows given and how the run went, where the device is lost after some of them.
fn sweep_with_a_loss(engine: Engine) -> Option<(RowList, RowList, Result<Run, Error>)> {
    let device =
        ladder_m7_gpu::Device::new(ladder_gpu::for_test()?).unwrap().limited_to(1 << 18, 64);
    let bars = bars(Prices::Calm, 1, 500);
    let settings = Settings::new()
        .with(Key::Long, "close > sma(close, n)")
        .with(Key::Short, "close < sma(close, n)")
        .with(Key::Metrics, "trades")
        .with_param("n", "2..201");
    let study = Study::new(&bars, &settings).unwrap();
    let (mut want, mut rows) = (Vec::new(), Vec::new());
    let collect = |rows: &mut Vec<Row>, row| {
        rows.push(row);
        ControlFlow::Continue(())
    };
    study.stream(&RunOptions::new(), |row| collect(&mut want, row)).unwrap();

    let (options, metrics) = (RunOptions::new().engine(engine), [Metric::Trades]);
    let wanted = Wanted::Every { metrics: metrics.into(), in_f32: false };
    let gpu = Gpu::new(&device, study.inputs(), wanted, 0, &options).unwrap();
    let points = Points::of_grid(study.strategy.grid(), ladder_rules::Subset::Range(0..200));
    let run = sweep::rows(&gpu, points, &metrics, &options, |row, _| {
        if row.index == 60 {
            device.gpu().destroy();
        }
        collect(&mut rows, row)
    });
    Some((want, rows, run))
}

#[test]
fn under_auto_the_cpu_carries_on_and_no_row_is_missing() {
    let Some((want, rows, run)) = sweep_with_a_loss(Engine::Auto) else { return };
    let run = run.unwrap();
    assert_eq!((rows, run.points, run.partial), (want, 200, false));
    assert!((1..150).contains(&run.gpu.unwrap().unsettled_points));
    let note = run.notes.last().unwrap();
    assert!(note.starts_with("the CPU took over, since the GPU failed"), "{note}");
}

#[test]
fn a_gpu_that_was_asked_for_fails_after_rows_that_are_right() {
    let Some((want, rows, run)) = sweep_with_a_loss(Engine::Gpu) else { return };
    assert!((50..200).contains(&rows.len()) && want.starts_with(&rows));
    let error = run.unwrap_err();
    assert!(!error.is_bad_input() && error.to_string().starts_with("the GPU failed"), "{error}");
}
