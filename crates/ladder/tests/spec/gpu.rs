//! The GPU through the library: batches, cancellation, what it declines and the choice of `auto`.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};

use ladder::{Bars, Engine, Key, Progress, RunOptions, Settings, Study};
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

/// Strategies that a GPU cannot take, each with a part of the reason.
fn declined() -> [(Bars, Settings, &'static str); 2] {
    let tiny = (1..100).map(|bar| f64::from(bar % 7 + 1) * 1e-40).collect();
    let slow = "close > close[fast] * (1 + gap) or close > sma(close, 2 * 4097)";
    [
        (Bars::from_closes(tiny).unwrap(), momentum("0"), "prices from 1e-12 to 1e12"),
        (bars(Prices::Calm, 4, 8_300), momentum("0").with(Key::Long, slow), "has one of 8194"),
    ]
}

#[test]
fn a_sweep_that_the_gpu_declines_gives_the_cpus_rows_and_the_reason() {
    for (bars, settings, reason) in declined() {
        let study = Study::new(&bars, &settings).unwrap();
        let (want, on_cpu) = study.ranked(&on(Engine::Cpu)).unwrap();
        for options in [on(Engine::Gpu), on(Engine::Auto).device("0")] {
            let (got, run) = study.ranked(&options).unwrap();
            assert_eq!(
                (&got, run.engine, &run.notes[1..]),
                (&want, Engine::Cpu, &on_cpu.notes[..])
            );
            let note = &run.notes[0];
            assert!(note.starts_with("this ran on the CPU: ") && note.contains(reason), "{note}");
        }
    }
}

#[test]
fn auto_passes_a_wide_sweep_that_the_gpu_declines_on_to_the_cpu() {
    for (bars, settings, reason) in declined() {
        let study = Study::new(&bars, &settings.with_param("gap", "0..1%/10000000000")).unwrap();
        let cancel = AtomicBool::new(true);
        let auto = RunOptions::new().cancel_on(&cancel);
        let (_, unasked) = study.ranked(&auto).unwrap();
        assert_eq!((unasked.engine, unasked.notes), (Engine::Cpu, Vec::new()));
        // Had it looked for this device, it would have failed.
        let (_, asked) = study.ranked(&auto.device("abacus")).unwrap();
        assert!(asked.engine == Engine::Cpu && asked.notes[0].contains(reason), "{asked:?}");
    }
}

#[test]
fn the_gpu_takes_the_longest_sum_that_it_can_settle_and_any_highest() {
    let Some(_) = ladder_gpu::for_test() else { return };
    let rule = "close * (1 + gap) > sma(close, 8192) or close > highest(close, 8193)";
    let (bars, settings) = (bars(Prices::Calm, 4, 8_300), momentum("0").with(Key::Long, rule));
    let (_, run) = Study::new(&bars, &settings).unwrap().ranked(&on(Engine::Gpu)).unwrap();
    assert_eq!((run.engine, run.gpu.unwrap().unsettled_points), (Engine::Gpu, 0));
}

#[test]
fn a_validation_and_a_replay_run_on_the_cpu_where_a_gpu_is_asked_for() {
    let bars = bars(Prices::Calm, 5, 200);
    let study = Study::new(&bars, &momentum("0")).unwrap();
    let [want, got] = [Engine::Cpu, Engine::Gpu].map(|e| study.validate(&on(e)).unwrap());
    assert_eq!((got.winner, got.run.engine), (want.winner, Engine::Cpu));
    assert_eq!(got.run.notes, ["this ran on the CPU: a GPU takes sweeps, and not validations"]);
    let [want, got] = [Engine::Cpu, Engine::Gpu].map(|e| study.replay(&[0.0, 3.0], &on(e)));
    assert_eq!(got.unwrap(), want.unwrap());
}
