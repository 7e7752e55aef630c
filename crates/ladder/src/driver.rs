//! Runs batches of points on threads, and hands their rows back in order on the calling thread.
//!
//! Each batch gets a channel of its own, queued in the order that the batches were cut. The queue is
//! bounded, so a slow batch or a slow reader holds the threads back, and memory stays flat.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use ladder_core::Metric;
use ladder_rules::{RuleError, Walk};

use crate::engine::Evaluated;
use crate::{Error, Progress, Row, Run, RunOptions, Study};

const PROGRESS_PERIOD: Duration = Duration::from_millis(100);
const MAX_THREADS: usize = 1024;
const QUEUED_BATCHES_PER_THREAD: usize = 4;

/// Where the points come from.
pub(crate) enum Points<'a> {
    Grid(Walk<'a>),
    /// Each point's index and values.
    Listed(std::vec::IntoIter<(u64, Vec<f64>)>),
}

impl Points<'_> {
    pub(crate) fn remaining(&self) -> u64 {
        match self {
            Points::Grid(walk) => walk.remaining(),
            Points::Listed(points) => points.len() as u64,
        }
    }

    fn take(
        &mut self,
        study: &Study,
        count: usize,
    ) -> Result<(Vec<u64>, Vec<Vec<f64>>), RuleError> {
        Ok(match self {
            Points::Grid(walk) => walk
                .take(count)?
                .into_iter()
                .map(|at| (at, study.strategy.grid().values(at)))
                .unzip(),
            Points::Listed(points) => points.take(count).unzip(),
        })
    }
}

/// Takes each row, and may end the run.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(Row) -> ControlFlow<()>;

/// A sweep that any engine may take.
#[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "only a GPU screens"))]
pub(crate) struct Job<'a> {
    pub(crate) points: Points<'a>,
    pub(crate) metrics: &'a [Metric],
    /// Rows that are not among so many best, or have fewer trades, may be left out.
    pub(crate) top: Option<usize>,
    pub(crate) min_trades: u64,
}

impl Job<'_> {
    pub(crate) fn on_cpu(
        self,
        study: &Study,
        options: &RunOptions,
        sink: Sink,
    ) -> Result<Run, Error> {
        run(study, self.points, self.metrics, options, sink)
    }
}

/// A batch's rows, then the points left after it if it was not stopped, or the fault that ended it.
type Finished<T> = (Vec<((u64, Vec<f64>), T)>, Result<Option<u64>, RuleError>);

/// Says whether the run is over.
pub(crate) type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

pub(crate) fn run(
    study: &Study,
    points: Points,
    wanted: &[Metric],
    options: &RunOptions,
    mut sink: impl FnMut(Row) -> ControlFlow<()>,
) -> Result<Run, Error> {
    let engine = options.engine.resolve();
    let evaluate = |points: &[_], stop: Stop| engine.evaluate(study, points, wanted, stop);
    let row = |(index, params), metrics| sink(Row { index, params, metrics });
    run_with(study, points, options, evaluate, row)
}

/// The same, for any result that `evaluate` gives of each point.
pub(crate) fn run_with<T: Clone + Send>(
    study: &Study,
    points: Points,
    options: &RunOptions,
    evaluate: impl Fn(&[Vec<f64>], Stop) -> Evaluated<T> + Sync,
    mut sink: impl FnMut((u64, Vec<f64>), T) -> ControlFlow<()>,
) -> Result<Run, Error> {
    let (began, engine, total) = (Instant::now(), options.engine.resolve(), points.remaining());
    let threads = (options.thread_count().min(MAX_THREADS) as u64).min(total).max(1) as usize;
    let (workers, hands) = if engine.deals(total, threads) { (1, threads) } else { (threads, 1) };
    let (over, cancelled) = (AtomicBool::new(false), options.cancelled());
    let stop = || over.load(Ordering::Relaxed) || cancelled();
    let points = Mutex::new(points);
    let (enqueue, queue) =
        mpsc::sync_channel::<Receiver<Finished<T>>>(QUEUED_BATCHES_PER_THREAD * threads);

    let work = |enqueue: mpsc::SyncSender<_>| {
        loop {
            let mut points = points.lock().unwrap_or_else(PoisonError::into_inner);
            let (finish, finished) = mpsc::sync_channel(1);
            if points.remaining() == 0 || stop() || enqueue.send(finished).is_err() {
                return;
            }
            let count = if hands > 1 {
                total as usize
            } else {
                engine.batch_points(study, points.remaining(), total, workers)
            };
            let (batch, left) = (points.take(study, count), points.remaining());
            drop(points);
            let finished = batch.map_or_else(
                |fault| (Vec::new(), Err(fault)),
                |(indices, values)| {
                    let (metrics, outcome) = deal(&values, hands, |hand| evaluate(hand, &stop));
                    let left = (metrics.len() == values.len()).then_some(left);
                    (indices.into_iter().zip(values).zip(metrics).collect(), outcome.map(|()| left))
                },
            );
            // Sending fails only once the run is over.
            let _ = finish.send(finished);
        }
    };

    let mut run = Run::new(engine, threads, 0, 0.0, false);
    let mut done = 0;
    let gather = |queue: Receiver<Receiver<Finished<T>>>| -> Result<(), Error> {
        let report = |done| options.progress.inspect(|progress| progress(Progress { done, total }));
        for finished in queue {
            let (rows, left) = loop {
                match finished.recv_timeout(PROGRESS_PERIOD) {
                    Ok(rows) => break rows,
                    Err(RecvTimeoutError::Timeout) => report(done),
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                };
            };
            for (point, result) in rows {
                run.points += 1;
                if sink(point, result).is_break() {
                    return Ok(());
                }
            }
            let Some(left) = left? else { break };
            done = total - left;
            report(done);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let (work, mut gather) = (&work, gather);
        let started = (0..workers).try_for_each(|_| {
            let enqueue = enqueue.clone();
            std::thread::Builder::new().spawn_scoped(scope, move || work(enqueue)).map(drop)
        });
        drop(enqueue);
        let outcome = started.map_err(Error::Thread).and_then(|()| gather(queue));
        over.store(true, Ordering::Relaxed);
        outcome
    })?;
    Ok(Run { seconds: began.elapsed().as_secs_f64(), partial: done < total, ..run })
}

/// Deals `points` out in turn to as many threads as there are `hands`, this one included.
fn deal<T: Clone + Send>(
    points: &[Vec<f64>],
    hands: usize,
    evaluate: impl Fn(&[Vec<f64>]) -> Evaluated<T> + Sync,
) -> Evaluated<T> {
    if hands == 1 {
        return evaluate(points);
    }
    let play = |hand: usize| {
        evaluate(&points.iter().skip(hand).step_by(hands).cloned().collect::<Vec<_>>())
    };
    let mut played: Vec<Evaluated<T>> = std::thread::scope(|scope| {
        let start =
            |hand| (hand, std::thread::Builder::new().spawn_scoped(scope, move || play(hand)));
        let others: Vec<_> = (1..hands).map(start).collect();
        let finish =
            |(hand, started): (usize, std::io::Result<std::thread::ScopedJoinHandle<_>>)| {
                match started {
                    Ok(thread) => {
                        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                    }
                    Err(_) => play(hand),
                }
            };
        std::iter::once(play(0)).chain(others.into_iter().map(finish)).collect()
    });
    // As on one thread: the points up to the first that has no row, and that one's fault.
    let metrics: Vec<_> =
        (0..points.len()).map_while(|at| played[at % hands].0.get(at / hands).cloned()).collect();
    let (_, outcome) = played.swap_remove(metrics.len() % hands);
    (metrics, outcome)
}
