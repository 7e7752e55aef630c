//! The scheduler. Workers take batches of any work, and the calling thread gets the results in order.
//!
//! Each batch has a channel of its own, queued in the order that the batches were cut. The queue and
//! the channels are bounded, so a slow batch or a slow reader holds the workers back, and memory
//! stays flat.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use crate::error::Error;
use crate::options::{Progress, RunOptions};

const PROGRESS_PERIOD: Duration = Duration::from_millis(100);
const QUEUED_BATCHES_PER_WORKER: usize = 4;
/// A batch's rows and its end, so that a worker need not wait for the reader before it moves on.
const QUEUED_RESULTS_PER_BATCH: usize = 2;

/// Says whether the run is over.
pub(crate) type Stop<'a> = &'a dyn Fn() -> bool;

/// What the work on one batch has of its run.
pub(crate) struct Worker<'a, T> {
    pub(crate) stop: Stop<'a>,
    /// Hands on a result ahead of the batch's last.
    pub(crate) send: &'a dyn Fn(T),
}

/// Does `work` on each batch that `next` cuts, and gives `take` all that it sends and then what it
/// returns, batch by batch. `progress` is read after each result, and ten times a second.
///
/// It ends early once `take` breaks or the run is cancelled. A cancelled run still gives `take` the
/// results of the batches that were begun.
pub(crate) fn run<B, T: Send>(
    workers: usize,
    options: &RunOptions,
    progress: impl Fn() -> Progress,
    mut next: impl FnMut(Stop) -> Option<B> + Send,
    work: impl Fn(B, Worker<T>) -> T + Sync,
    mut take: impl FnMut(T) -> ControlFlow<()>,
) -> Result<(), Error> {
    let (is_over, cancelled) = (AtomicBool::new(false), options.cancelled());
    let stop = || is_over.load(Ordering::Relaxed) || cancelled();

    // Only another thread can promise progress while a batch is under way.
    if workers <= 1 && options.progress.is_none() {
        let take = RefCell::new(take);
        let send = |result| {
            if !is_over.load(Ordering::Relaxed) && take.borrow_mut()(result).is_break() {
                is_over.store(true, Ordering::Relaxed);
            }
        };
        while !stop()
            && let Some(batch) = next(&stop)
        {
            send(work(batch, Worker { stop: &stop, send: &send }));
        }
        return Ok(());
    }

    let next = Mutex::new(&mut next);
    let worker = |queue: SyncSender<Receiver<(T, bool)>>| {
        loop {
            let mut next = next.lock().unwrap_or_else(PoisonError::into_inner);
            let Some(batch) = (!stop()).then(|| next(&stop)).flatten() else { return };
            let (sender, results) = mpsc::sync_channel(QUEUED_RESULTS_PER_BATCH);
            if queue.send(results).is_err() {
                return;
            }
            drop(next);
            // Sending fails only once the run is over.
            let send = |result, is_last| _ = sender.send((result, is_last));
            send(work(batch, Worker { stop: &stop, send: &|result| send(result, false) }), true);
        }
    };
    let report = || _ = options.progress.inspect(|report| report(progress()));
    std::thread::scope(|scope| {
        let (queue, batches) = mpsc::sync_channel(QUEUED_BATCHES_PER_WORKER * workers);
        let started = std::iter::repeat_n(queue, workers).try_for_each(|queue| {
            std::thread::Builder::new().spawn_scoped(scope, || worker(queue)).map(drop)
        });
        if started.is_ok() {
            gather(&batches, &report, &mut take);
        }
        is_over.store(true, Ordering::Relaxed);
        started.map_err(Error::Thread)
    })
}

/// Each result comes with whether it is its batch's last. Only a panic leaves a batch without one.
fn gather<T>(
    batches: &Receiver<Receiver<(T, bool)>>,
    report: &dyn Fn(),
    take: &mut dyn FnMut(T) -> ControlFlow<()>,
) -> Option<()> {
    loop {
        let results = wait(batches, report)?;
        loop {
            let (result, is_last) = wait(&results, report)?;
            take(result).continue_value()?;
            report();
            if is_last {
                break;
            }
        }
    }
}

fn wait<T>(receiver: &Receiver<T>, report: &dyn Fn()) -> Option<T> {
    loop {
        match receiver.recv_timeout(PROGRESS_PERIOD) {
            Ok(message) => return Some(message),
            Err(RecvTimeoutError::Timeout) => report(),
            Err(RecvTimeoutError::Disconnected) => return None,
        }
    }
}

#[cfg(test)]
mod tests;
