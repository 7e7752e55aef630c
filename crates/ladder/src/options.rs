//! How a study is run, and how that went. None of it changes a trade.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

use serde::{Serialize, Serializer};

use crate::device::GpuRun;
use crate::row::Row;

const MAX_THREADS: usize = 1024;
const GRACE: Duration = Duration::from_millis(500);

/// Asking reads files on Linux, which takes as long as a small sweep.
static CORES: LazyLock<NonZeroUsize> =
    LazyLock::new(|| std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN));

/// What evaluates the points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// The fastest one for the work.
    #[default]
    Auto,
    /// SIMD on every core: rung M6.
    Cpu,
    /// The GPU: rung M7. It takes a software adapter where there is no other. A replay, a validation
    /// and a sweep that it cannot take run on the CPU all the same, and [`Run::notes`] says why.
    Gpu,
    /// The plain evaluator, which defines every answer.
    Reference,
}

impl Engine {
    /// Every choice.
    pub const ALL: &[Engine] = &[Engine::Auto, Engine::Cpu, Engine::Gpu, Engine::Reference];

    /// What `--engine` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Engine::Auto => "auto",
            Engine::Cpu => "cpu",
            Engine::Gpu => "gpu",
            Engine::Reference => "reference",
        }
    }
}

/// The engine, threads, progress and cancellation of one run.
#[derive(Clone, Copy, Default)]
pub struct RunOptions<'a> {
    pub(crate) engine: Engine,
    pub(crate) device: Option<&'a str>,
    #[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "only a GPU has f32 metrics"))]
    pub(crate) f32_metrics: bool,
    threads: Option<NonZeroUsize>,
    cancel: Option<&'a AtomicBool>,
    pub(crate) progress: Option<&'a dyn Fn(Progress)>,
    pub(crate) on_row: Option<&'a dyn Fn(&Row)>,
    pub(crate) on_note: Option<&'a dyn Fn(&str)>,
}

impl<'a> RunOptions<'a> {
    /// The best engine, on all cores.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs on `engine`.
    #[must_use]
    pub fn engine(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    /// Where a GPU is used, takes this one: a position in [`devices`](crate::devices), or a part of a name.
    #[must_use]
    pub fn device(self, device: &'a str) -> Self {
        Self { device: Some(device), ..self }
    }

    /// Lets a GPU give the metrics of rows that `top` does not choose. They are then within 0.01 of
    /// the CPU's for `sharpe`, `sortino` and `calmar`, exact for counts and shares, and otherwise within
    /// 0.001. Above 1 those bounds are relative.
    #[must_use]
    pub fn f32_metrics(self, allowed: bool) -> Self {
        Self { f32_metrics: allowed, ..self }
    }

    /// Runs on at most this many threads. The rows are the same on any number.
    #[must_use]
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Ends the run soon after `flag` is set, with the rows so far and [`Run::partial`] set.
    #[must_use]
    pub fn cancel_on(self, flag: &'a AtomicBool) -> Self {
        Self { cancel: Some(flag), ..self }
    }

    /// Calls `progress` on the calling thread as points finish, and at least ten times a second.
    #[must_use]
    pub fn on_progress(self, progress: &'a dyn Fn(Progress)) -> Self {
        Self { progress: Some(progress), ..self }
    }

    /// Calls `watch` on the calling thread with each row of a sweep that has `min-trades`, in grid
    /// order, whatever `top` keeps. Each holds the ranking metric too. A GPU can then screen none out.
    #[must_use]
    pub fn on_row(self, watch: &'a dyn Fn(&Row)) -> Self {
        Self { on_row: Some(watch), ..self }
    }

    /// Calls `tell` on the calling thread with what the user should hear before the run ends, such as how long
    /// it may take.
    #[must_use]
    pub fn on_note(self, tell: &'a dyn Fn(&str)) -> Self {
        Self { on_note: Some(tell), ..self }
    }

    /// The CPU with the same threads, and nothing else of these.
    pub(crate) fn unwatched_on_cpu<'b>(&self) -> RunOptions<'b> {
        RunOptions { engine: Engine::Cpu, threads: self.threads, ..RunOptions::new() }
    }

    pub(crate) fn unwatched(&self) -> Self {
        Self { progress: None, ..*self }
    }

    pub(crate) fn asks_for_a_gpu(&self) -> bool {
        self.engine == Engine::Gpu || self.device.is_some()
    }

    pub(crate) fn thread_count(&self) -> usize {
        self.threads.unwrap_or_else(|| *CORES).get().min(MAX_THREADS)
    }

    /// Whether the run was cancelled a while ago, for the little work that lets it show its best so far.
    pub(crate) fn given_up(&self) -> impl Fn() -> bool + Sync + use<'a> {
        let (cancelled, since) = (self.cancelled(), OnceLock::new());
        move || cancelled() && since.get_or_init(Instant::now).elapsed() > GRACE
    }

    /// A test of the cancel flag that other threads can make.
    pub(crate) fn cancelled(&self) -> impl Fn() -> bool + Sync + use<'a> {
        let flag = self.cancel;
        move || flag.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }
}

/// How far a run has come. Both counts include the points that `where` drops.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The points behind it.
    pub done: u64,
    /// All its points.
    pub total: u64,
}

/// How a sweep went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// The engine that ran, which is never [`Engine::Auto`].
    pub engine: Engine,
    /// The threads that it used.
    pub threads: usize,
    /// The points that it finished.
    pub points: u64,
    /// The time from bars in memory to the last row.
    pub seconds: f64,
    /// Whether it was cancelled before the last point.
    pub partial: bool,
    /// The GPU's part, if it had one.
    pub gpu: Option<GpuRun>,
    /// What the user should know about the engine that ran.
    pub notes: Vec<String>,
}

impl Run {
    pub(crate) fn new(
        engine: Engine,
        threads: usize,
        points: u64,
        seconds: f64,
        partial: bool,
    ) -> Self {
        Self { engine, threads, points, seconds, partial, gpu: None, notes: Vec::new() }
    }

    /// Takes in a run of other points or bars, as if it had followed this one.
    pub fn merge(&mut self, other: &Run) {
        if self.engine == Engine::Cpu {
            self.engine = other.engine;
        }
        self.threads = self.threads.max(other.threads);
        self.points += other.points;
        self.seconds += other.seconds;
        self.partial |= other.partial;
        match (&mut self.gpu, &other.gpu) {
            (Some(own), Some(other)) => {
                own.unsettled_points += other.unsettled_points;
                own.rescored_points += other.rescored_points;
            }
            (own @ None, other) => own.clone_from(other),
            (Some(_), None) => {}
        }
        let new: Vec<_> = other.notes.iter().filter(|note| !self.notes.contains(note)).collect();
        self.notes.extend(new.into_iter().cloned());
    }
}

/// As the `run` of the command's JSON.
impl Serialize for Run {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { engine, threads, points, seconds, partial, .. } = self;
        let mut run = serde_json::json!({
            "engine": engine.name(), "threads": threads, "points": points, "seconds": seconds, "partial": partial
        });
        if let Some(gpu) = &self.gpu {
            run["device"] = gpu.device.name.as_str().into();
            run["unsettled_points"] = gpu.unsettled_points.into();
            run["rescored_points"] = gpu.rescored_points.into();
        }
        run.serialize(serializer)
    }
}
