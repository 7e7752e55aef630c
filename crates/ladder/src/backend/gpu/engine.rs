//! M7 as an engine. One worker drives the device, and the CPU scores whatever that hands back.

use std::num::NonZeroUsize;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ladder_core::{Metric, Metrics};
use ladder_gpu::GpuError;
use ladder_m7_gpu::{BatchOutcome, Device, M7, Outcome, PointQueue, Wanted};
use ladder_reference::split::{Pieces, Split};
use ladder_rules::{Market, RuleError};

use super::adapter;
use crate::backend::cpu::Cpu;
use crate::backend::{Backend, Inputs, Reading, Step, Work};
use crate::device::GpuRun;
use crate::error::Error;
use crate::history::History;
use crate::options::{Engine, Progress, Run, RunOptions};
use crate::points::{Batch, BatchSize, Points};
use crate::row::Row;
use crate::schedule::{Stop, Worker};
use crate::sweep;
use crate::traded::Traded;

/// Rows are sent on after about this many of the CPU's batches for each thread, or this many rows.
const SENT_BATCHES_PER_THREAD: usize = 4;
const MOST_SENT_ROWS: usize = 1 << 16;
/// M7 is given this many of its batches at a time, and binds all but the first while another runs.
const QUEUED_BATCHES: usize = 4;

pub(super) struct Gpu<'a> {
    cpu: Cpu<'a>,
    threads: NonZeroUsize,
    batch_points: usize,
    /// Whether only the best rows are wanted.
    screens: bool,
    /// Whether the CPU carries on after the device has failed.
    falls_back: bool,
    state: Mutex<State<'a>>,
}

struct State<'a> {
    /// None once the device has failed.
    m7: Option<M7<'a>>,
    counts: GpuRun,
    notes: Vec<String>,
}

impl<'a> Gpu<'a> {
    pub(super) fn new(
        device: &Device,
        inputs: Inputs<'a>,
        wanted: Wanted,
        min_trades: u64,
        options: &RunOptions,
    ) -> Result<Self, GpuError> {
        let (screens, threads) = (matches!(wanted, Wanted::Best { .. }), options.thread_count());
        let m7 = M7::new(device, inputs.market, inputs.strategy, wanted, min_trades, threads)?;
        let device = adapter::describe(device.gpu().adapter());
        let notes = Vec::from_iter(device.is_software().then(|| {
            let name = &device.name;
            format!(
                "{name} is a software adapter: it runs on the CPU, far slower than --engine cpu"
            )
        }));
        let counts = GpuRun { device, unsettled_points: 0, rescored_points: 0 };
        Ok(Self {
            cpu: Cpu(inputs),
            threads: NonZeroUsize::new(threads).unwrap_or(NonZeroUsize::MIN),
            batch_points: m7.batch_points(),
            screens,
            falls_back: options.engine == Engine::Auto,
            state: Mutex::new(State { m7: Some(m7), counts, notes }),
        })
    }

    pub(super) fn with_note(self, note: String) -> Self {
        self.state().notes.push(note);
        self
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What the device makes of as many points as it can take from `queue`, which has the `rest` of a
    /// batch, and its share of the work on them. None if it was stopped.
    fn run_batch(
        &self,
        queue: &mut PointQueue,
        rest: Range<usize>,
        worker: &Worker<Step<Row>>,
    ) -> Result<Option<(BatchOutcome, f64)>, Error> {
        let mut state = self.state();
        if let Some(m7) = &mut state.m7 {
            // The device and the CPU each have half of the work, unless the CPU has little to do.
            let share = if self.screens { 1.0 } else { 0.5 };
            let watch = &mut |points: f64| {
                (worker.send)(Step::Progress(rest.start as f64 + share * points));
                !(worker.stop)()
            };
            let error = match m7.run_batch(queue, watch) {
                Ok(found) => return Ok(found.map(|found| (found, share))),
                Err(error) => error,
            };
            adapter::forget();
            if !self.falls_back {
                return Err(Error::Gpu { why: error.to_string() });
            }
            state.m7 = None;
            state.notes.push(format!("the CPU took over, since {error}"));
        }
        Ok(Some((BatchOutcome::unsettled(rest.len().min(self.batch_points)), 0.0)))
    }

    /// Sends the rows of the points from `first` on that the device has walked. False if it was stopped.
    fn settle(
        &self,
        batch: &Batch,
        first: usize,
        (found, device_share): (&BatchOutcome, f64),
        metrics: &[Metric],
        worker: &Worker<Step<Row>>,
    ) -> Result<bool, Error> {
        // A point was dropped for the sake of others anywhere among them, so a part is no result.
        let is_all_or_none = self.screens && found.outcomes.len() < found.points;
        let rows_at_once =
            SENT_BATCHES_PER_THREAD * self.threads.get() * self.cpu.batch_size().most;
        let at_once = if is_all_or_none { found.points } else { rows_at_once.min(MOST_SENT_ROWS) };
        for (chunk, outcomes) in found.outcomes.chunks(at_once).enumerate() {
            let for_cpu =
                outcomes.iter().filter(|(_, outcome)| !matches!(outcome, Outcome::Row(_)));
            let points = Points::at(batch.source, for_cpu.map(|(at, _)| batch.indices[first + at]));
            let report = |part: f64| {
                let scored = (chunk * at_once) as f64 + part * outcomes.len() as f64;
                let share =
                    device_share + (1.0 - device_share) * scored / found.outcomes.len() as f64;
                (worker.send)(Step::Progress(first as f64 + share * found.points as f64));
            };
            let (scored, ending) = self.score(points, metrics, &report, worker.stop);

            let mut scored = scored.into_iter();
            let row = |(at, outcome): &(usize, Outcome)| {
                let place = first + at;
                let row = match outcome {
                    Outcome::Row(metrics) => {
                        Row::new(batch.indices[place], batch.values(place), **metrics)
                    }
                    Outcome::Rescored | Outcome::Unsettled => scored.next()?,
                };
                Some((place, row))
            };
            let rows: Vec<_> = outcomes.iter().map_while(row).collect();
            let is_whole = rows.len() == outcomes.len();
            if is_whole || !is_all_or_none {
                let counts = &mut self.state().counts;
                for (_, outcome) in &outcomes[..rows.len()] {
                    counts.unsettled_points += u64::from(*outcome == Outcome::Unsettled);
                    counts.rescored_points += u64::from(*outcome == Outcome::Rescored);
                }
                (worker.send)(Step::Results(Box::new(rows.into_iter())));
            }
            if !is_whole {
                return ending.map(|()| false);
            }
        }
        (worker.send)(Step::Finished(first + found.points));
        Ok(true)
    }

    /// The CPU's rows of `points`, up to a fault or a stop. `report` hears what part is done.
    fn score(
        &self,
        points: Points,
        metrics: &[Metric],
        report: &dyn Fn(f64),
        stop: Stop,
    ) -> (Vec<Row>, Result<(), Error>) {
        let (mut rows, cancel) = (Vec::new(), AtomicBool::new(stop()));
        let watch = |Progress { done, total }| {
            report(done as f64 / total.max(1) as f64);
            cancel.store(stop(), Ordering::Relaxed);
        };
        let options =
            RunOptions::new().threads(self.threads).cancel_on(&cancel).on_progress(&watch);
        let run = sweep::rows(&self.cpu, points, metrics, &options, |row, _| {
            rows.push(row);
            ControlFlow::Continue(())
        });
        (rows, run.map(drop))
    }
}

/// Fails, with the reason in a user's words, for work that a GPU cannot do.
pub(super) fn supports(inputs: Inputs, work: Work) -> Result<(), String> {
    match (work, inputs.traded) {
        (_, Traded::Portfolio(_) | Traded::Pool(_)) => {
            Err("a GPU takes one symbol, and no portfolio or pool".into())
        }
        (Work::Sweep(..), Traded::One) => ladder_m7_gpu::supports(inputs.market, inputs.strategy),
        (Work::Validation, Traded::One) => Err("a GPU takes sweeps, and not validations".into()),
        (Work::Replay, Traded::One) => Err("a GPU takes sweeps, and not replays".into()),
    }
}

impl Backend for Gpu<'_> {
    fn engine(&self) -> Engine {
        Engine::Gpu
    }

    fn batch_size(&self) -> BatchSize {
        // There is one device, and it has to see the points in their order.
        BatchSize { per_worker: u64::MAX, ..BatchSize::up_to(QUEUED_BATCHES * self.batch_points) }
    }

    fn evaluate(
        &self,
        batch: &Batch,
        metrics: &[Metric],
        worker: Worker<Step<Row>>,
    ) -> Result<(), Error> {
        let (count, values) = (batch.indices.len(), |place| batch.values(place));
        let (mut queue, mut first) = (PointQueue::new(count, &values), 0);
        while first < count
            && !(worker.stop)()
            && let Some((found, share)) = self.run_batch(&mut queue, first..count, &worker)?
            && self.settle(batch, first, (&found, share), metrics, &worker)?
        {
            first += found.points;
        }
        Ok(())
    }

    fn score(
        &self,
        points: &[Vec<f64>],
        metrics: &[Metric],
        stop: Stop,
        found: &mut Vec<Metrics>,
    ) -> Result<(), RuleError> {
        self.cpu.score(points, metrics, stop, found)
    }

    fn score_on(
        &self,
        others: &[Inputs],
        points: &[Vec<f64>],
        metrics: &[Metric],
        stop: Stop,
    ) -> Result<Vec<Vec<Metrics>>, RuleError> {
        self.cpu.score_on(others, points, metrics, stop)
    }

    fn score_split(
        &self,
        points: &[Vec<f64>],
        split: &Split,
        stop: Stop,
        found: &mut Vec<Pieces>,
    ) -> Result<(), RuleError> {
        self.cpu.score_split(points, split, stop, found)
    }

    fn history<'s>(
        &'s self,
        market: &Market<'s>,
        point: Reading,
        stop: Stop,
    ) -> Result<History<'s>, RuleError> {
        self.cpu.history(market, point, stop)
    }

    fn complete(&self, run: &mut Run) {
        let State { m7, counts, notes } = &*self.state();
        (run.threads, run.gpu) = (self.threads.get(), Some(counts.clone()));
        run.notes.clone_from(notes);
        if m7.is_some() && counts.unsettled_points > run.points / 2 {
            run.notes.push(format!(
                "the GPU left {} of {} points to the CPU: it cannot settle one that comes near ruin, or has a huge value, a very long window or a near tie",
                counts.unsettled_points, run.points
            ));
        }
    }
}
