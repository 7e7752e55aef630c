//! Takes a run's points through an engine on the scheduler, and counts how far they came.

use std::cell::Cell;
use std::ops::{ControlFlow, Range};
use std::time::Instant;

use ladder_core::Metric;

use crate::backend::{Backend, Step};
use crate::error::Error;
use crate::options::{Progress, Run, RunOptions};
use crate::points::{Batch, Points};
use crate::row::Row;
use crate::schedule::{self, Stop, Worker};

/// What the calling thread hears of a batch.
enum Event<T> {
    Step(Step<T>),
    End(Result<(), Error>),
}

/// A batch's part of the run.
#[derive(Clone)]
struct Span {
    progress: Range<u64>,
    points: usize,
}

impl Span {
    fn progress_after(&self, points: f64) -> u64 {
        let Range { start, end } = self.progress;
        start + ((end - start) as f64 * points / self.points.max(1) as f64) as u64
    }
}

/// Gives `each` the rows of `points` in their order, with these `metrics`.
pub(crate) fn rows(
    backend: &dyn Backend,
    points: Points,
    metrics: &[Metric],
    options: &RunOptions,
    each: impl FnMut(Row, u64) -> ControlFlow<()>,
) -> Result<Run, Error> {
    run(backend, points, options, |batch, worker| backend.evaluate(batch, metrics, worker), each)
}

/// Gives `each` the results of `points` in their order, as `evaluate` gets them from `backend`, each with the
/// points that are finished by then. What it gives of a run that ends early are the results of the first [`Run::points`].
pub(crate) fn run<T>(
    backend: &dyn Backend,
    mut points: Points,
    options: &RunOptions,
    evaluate: impl Fn(&Batch, Worker<Step<T>>) -> Result<(), Error> + Sync,
    mut each: impl FnMut(T, u64) -> ControlFlow<()>,
) -> Result<Run, Error> {
    let (began, total, size) = (Instant::now(), points.remaining(), backend.batch_size());
    let workers = size.workers(total, options.thread_count());
    let next = |stop: Stop| {
        let start = total - points.remaining();
        let batch = (start < total).then(|| points.cut(size, workers, stop))?;
        let count = batch.as_ref().map_or(0, |batch| batch.indices.len());
        Some((Span { progress: start..total - points.remaining(), points: count }, batch))
    };
    let work = |(span, batch): (Span, Result<Batch, _>), worker: Worker<(Span, Event<T>)>| {
        let send = |step| (worker.send)((span.clone(), Event::Step(step)));
        let outcome = match batch {
            Ok(batch) if batch.indices.is_empty() => Ok(()),
            Ok(batch) => evaluate(&batch, Worker { stop: worker.stop, send: &send }),
            Err(fault) => Err(Error::Rule(fault)),
        };
        (span, Event::End(outcome))
    };

    let (done, mut outcome, mut is_whole) = (Cell::new(0), Ok(()), total == 0);
    // The points of the batches that have ended, and those finished of the one that is being read.
    let (mut ended, mut finished) = (0, 0);
    let take = |(span, event): (Span, Event<T>)| {
        let advance = |points| done.set(done.get().max(span.progress_after(points)));
        match event {
            Event::Step(Step::Results(results)) => {
                for (place, result) in results {
                    finished = place + 1;
                    each(result, ended + finished as u64)?;
                }
            }
            Event::Step(Step::Finished(points)) => finished = points,
            Event::Step(Step::Progress(points)) => advance(points),
            Event::End(Ok(())) if finished == span.points => {
                ended += std::mem::take(&mut finished) as u64;
                done.set(span.progress.end);
                is_whole = span.progress.end == total;
            }
            // The results of later batches would leave a gap.
            Event::End(early) => {
                outcome = early;
                return ControlFlow::Break(());
            }
        }
        advance(finished as f64);
        ControlFlow::Continue(())
    };
    schedule::run(workers, options, || Progress { done: done.get(), total }, next, work, take)?;
    outcome?;
    let seconds = began.elapsed().as_secs_f64();
    let mut run = Run::new(backend.engine(), workers, ended + finished as u64, seconds, !is_whole);
    backend.complete(&mut run);
    Ok(run)
}
