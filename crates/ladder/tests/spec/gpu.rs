//! The GPU through the library: batches, cancellation and the choice of `auto`.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use ladder::{Engine, Key, Progress, RunOptions, Settings, Study};
use ladder_cases::{Prices, bars};

fn momentum(gaps: &str) -> Settings {
    Settings::new()
        .with(Key::Long, "close > close[fast] * (1 + gap)")
        .with(Key::Short, "close < close[fast]")
        .with_param("gap", gaps)
        .with_param("fast", "1..50")
        .with(Key::Top, 7)
}

fn on(engine: Engine) -> RunOptions<'static> {
    RunOptions::new().engine(engine)
}

#[test]
fn the_best_of_a_filtered_grid_of_several_batches_are_the_cpus() {
    let Some(_) = ladder_gpu::for_test() else { return };
    let (bars, settings) =
        (bars(Prices::FineTicks, 1, 100), momentum("0..1%/200").with(Key::Where, "fast != 9"));
    let study = Study::new(&bars, &settings).unwrap();
    let [(want, _), (got, run)] =
        [Engine::Cpu, Engine::Gpu].map(|engine| study.ranked(&on(engine)).unwrap());
    assert_eq!((got, run.points, run.partial), (want, 9_800, false));
    assert!(run.gpu.unwrap().rescored_points < 500);
}

#[test]
fn a_cancelled_sweep_gives_the_best_of_the_points_that_it_counts() {
    let Some(_) = ladder_gpu::for_test() else { return };
    let (bars, settings) = (bars(Prices::Wild, 2, 100), momentum("0..1%/10000000"));
    let (cancel, latest) = (AtomicBool::new(false), Cell::new(0));
    let watch = |progress: Progress| {
        assert!(progress.done >= latest.replace(progress.done));
        cancel.store(progress.done > 9_000, Ordering::Relaxed);
    };
    let study = Study::new(&bars, &settings).unwrap();
    let (got, run) = study.ranked(&on(Engine::Gpu).cancel_on(&cancel).on_progress(&watch)).unwrap();
    assert!(run.partial && run.points <= latest.get());

    let mut best = ladder::Leaderboard::new(study.rank(), Some(7));
    let keep = |row: ladder::Row| {
        if row.index >= run.points {
            return ControlFlow::Break(());
        }
        best.push(row);
        ControlFlow::Continue(())
    };
    study.stream(&on(Engine::Cpu), keep).unwrap();
    assert_eq!(got, best.into_rows());
}

#[test]
fn a_break_ends_a_stream_on_either_side_of_a_batchs_edge() {
    let Some(_) = ladder_gpu::for_test() else { return };
    let (bars, settings) =
        (bars(Prices::Wild, 2, 40), momentum("0..1%/100").with(Key::Metrics, "trades"));
    for last in [4_095, 4_096, 4_097] {
        let mut rows = 0;
        let count = |_| {
            rows += 1;
            if rows == last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let run = Study::new(&bars, &settings).unwrap().stream(&on(Engine::Gpu), count).unwrap();
        assert_eq!((rows, run.points, run.partial), (last, last, true));
    }
}

#[test]
fn auto_keeps_a_narrow_sweep_off_the_gpu_and_a_wide_one_off_software() {
    let bars = bars(Prices::Calm, 3, 100);
    let narrow = Study::new(&bars, &momentum("0")).unwrap();
    // Had it looked for this device, it would have failed.
    let (_, run) = narrow.ranked(&RunOptions::new().device("abacus")).unwrap();
    assert_eq!((run.engine, run.notes.len()), (Engine::Cpu, 1));

    let gaps = "0..1%/1000000000";
    for few in
        [momentum(gaps).with(Key::Where, "gap == 0"), momentum(gaps).with(Key::Top, 1u64 << 40)]
    {
        let (study, cancel) = (Study::new(&bars, &few).unwrap(), AtomicBool::new(true));
        assert!(study.ranked(&RunOptions::new().device("abacus").cancel_on(&cancel)).is_ok());
    }

    let (wide, cancel) =
        (Study::new(&bars, &momentum("0..1%/10000000000")).unwrap(), AtomicBool::new(true));
    let (_, run) = wide.ranked(&RunOptions::new().cancel_on(&cancel)).unwrap();
    let has_hardware = ladder::devices().iter().any(|device| !device.is_software());
    assert_eq!(run.engine, if has_hardware { Engine::Gpu } else { Engine::Cpu });
}
