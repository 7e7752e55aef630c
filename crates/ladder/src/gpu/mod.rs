//! Sweeps on the GPU: when to take one there, and which device to start.

mod batches;

use std::sync::{Arc, Mutex, PoisonError};

use ladder_gpu::{Choice, Gpu, GpuError, Kind};
use ladder_m7_gpu::{M7, Wanted};

use crate::driver::{Job, Points, Sink};
use crate::{Device, Engine, Error, Run, RunOptions, Study};

/// `auto` takes a GPU from this many bars × points for each thread that the CPU would use. It is an
/// estimate of where the CPU takes as long as a device's start and sweep: see `docs/benchmarks.md`.
const BREAK_EVEN_BAR_POINTS_PER_THREAD: u64 = 4_000_000_000;
/// With fewer points a GPU is mostly idle, however many bars there are.
const LEAST_POINTS_PER_THREAD: u64 = 1_024;

type Started = Arc<ladder_m7_gpu::Device>;

/// The last device that was started, and the name that it was asked for by.
static STARTED: Mutex<Option<(Option<String>, Started)>> = Mutex::new(None);

pub(crate) fn devices() -> Vec<Device> {
    ladder_gpu::adapters().iter().map(describe).collect()
}

fn describe(adapter: &ladder_gpu::Adapter) -> Device {
    let kind = match adapter.kind {
        Kind::Discrete => "discrete",
        Kind::Integrated => "integrated",
        Kind::Other => "other",
        Kind::Software => Device::SOFTWARE,
    };
    Device { name: adapter.name.clone(), backend: adapter.backend.clone(), kind }
}

/// Runs `job` on a GPU where `options` call for one, and otherwise on the CPU.
pub(crate) fn run(study: &Study, job: Job, options: &RunOptions, sink: Sink) -> Result<Run, Error> {
    let wanted = match job.top {
        Some(top) => Wanted::Best { rank: study.rank(), top },
        None => Wanted::Every { metrics: job.metrics.to_vec(), in_f32: options.f32_metrics },
    };
    let (is_auto, threads) = (options.engine == Engine::Auto, options.thread_count());
    let keeps_most = job.top.is_some_and(|top| top as u64 > job.points.remaining() / 2);
    let rescores_all = wanted.rescores_all() || keeps_most;
    let is_wide = |points| is_wide(points, study.range().len(), threads);
    let pays =
        !rescores_all && is_wide(job.points.remaining()) && is_wide(likely_points(&job.points));
    let on_cpu = |job: Job, sink, why: Option<String>| {
        let notes = why.map(|why| format!("this ran on the CPU: {why}")).into_iter().collect();
        Ok(Run { notes, ..job.on_cpu(study, options, sink)? })
    };
    if options.engine != Engine::Gpu && !(is_auto && pays) {
        let why = "a GPU would be no faster here, and --engine gpu takes it all the same";
        return on_cpu(job, sink, options.device.filter(|_| is_auto).map(|_| why.into()));
    }

    let device = match start(options.device, is_auto) {
        Ok(device) if is_auto && device.gpu().is_software() => {
            return on_cpu(
                job,
                sink,
                options.device.map(|_| "that device is a software adapter".into()),
            );
        }
        Ok(device) => device,
        Err(GpuError::NoAdapter(why)) if options.device.is_some() => {
            return Err(Error::NoSuchDevice { why });
        }
        Err(GpuError::NoAdapter(_)) if is_auto => return on_cpu(job, sink, None),
        Err(error) if is_auto => return on_cpu(job, sink, Some(error.to_string())),
        Err(error) => return Err(failure(&error)),
    };
    let mut notes = Vec::new();
    if device.gpu().is_software() {
        let name = &device.gpu().adapter().name;
        notes.push(format!(
            "{name} is a software adapter: it runs on the CPU, far slower than --engine cpu"
        ));
    }
    if rescores_all {
        let cure = if keeps_most { "lower --top" } else { "add --top or --f32-metrics" };
        notes.push(format!("the CPU scores most rows again, so the GPU saves no time: {cure}"));
    }
    let m7 = M7::new(&device, &study.market, &study.strategy, wanted, job.min_trades, threads);
    let batches =
        batches::Batches { study, options, device: describe(device.gpu().adapter()), notes };
    batches.run(m7, job, sink)
}

fn likely_points(points: &Points) -> u64 {
    if let Points::Grid(walk) = points { walk.likely_kept() } else { points.remaining() }
}

fn is_wide(points: u64, bars: usize, threads: usize) -> bool {
    let each = points / threads as u64;
    each >= LEAST_POINTS_PER_THREAD
        && each.saturating_mul(bars as u64) >= BREAK_EVEN_BAR_POINTS_PER_THREAD
}

fn start(name: Option<&str>, hardware_only: bool) -> Result<Started, GpuError> {
    let mut started = STARTED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, device)) = started.as_ref().filter(|(known, _)| known.as_deref() == name) {
        return Ok(Arc::clone(device));
    }
    let choice =
        name.map_or(if hardware_only { Choice::Hardware } else { Choice::Fastest }, Choice::Named);
    let device = Arc::new(ladder_m7_gpu::Device::new(Gpu::open(choice)?)?);
    *started = Some((name.map(String::from), Arc::clone(&device)));
    Ok(device)
}

/// Also forgets the device, so that the next sweep starts a sound one.
fn failure(error: &GpuError) -> Error {
    STARTED.lock().unwrap_or_else(PoisonError::into_inner).take();
    Error::Gpu { why: error.to_string() }
}

#[test]
fn a_sweep_is_wide_by_its_points_and_bars_for_each_thread() {
    assert!(is_wide(1_000_000, 150_000, 16));
    assert!(!is_wide(1_000_000, 150_000, 128));
    assert!(!is_wide(10_000, 150_000, 2));
    assert!(!is_wide(1_000, 100_000_000, 1));
    assert!(is_wide(1_000_000_000_000, 100_000_000, 1));
}
