//! **M4: M2 in a pool of worker processes.** Each worker is sent the closes once, warms up, and is
//! then handed one length at a time over a pipe.
//!
//! It costs a copy of the closes for each worker, and a round trip for each length. It gives up
//! shared memory, and gains isolation: a worker that dies or hangs is replaced and its length is run
//! again. The answers are M2's bit for bit.
//!
//! One thread drives each worker with blocking reads, which keeps the round trip short. The calling
//! thread is the watchdog: it kills a worker that is overdue, and that ends the blocked read.

mod protocol;
mod worker;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use ladder_core::Row;
pub use protocol::serve;
use worker::{Worker, locked};

/// How many workers a length, or a start, may use up before the run fails.
const MAX_ATTEMPTS: usize = 3;
/// How often the watchdog looks for overdue workers.
const WATCHDOG_PERIOD: Duration = Duration::from_millis(50);

/// How to start a [`Pool`].
#[derive(Clone, Debug)]
pub struct Config {
    program: PathBuf,
    args: Vec<String>,
    workers: NonZeroUsize,
    patience: Duration,
}

impl Config {
    /// `workers` processes of `program`, the `ladder-m4-worker` binary.
    pub fn new(program: impl Into<PathBuf>, workers: NonZeroUsize) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            workers,
            patience: Duration::from_secs(10),
        }
    }

    /// Arguments for a `program` that wraps the worker, such as `nice`. It must `exec` the worker,
    /// since only the process that the pool started is killed.
    pub fn args(self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { args: args.into_iter().map(Into::into).collect(), ..self }
    }

    /// How long a worker may stay silent, beyond the time that its work needs. Ten seconds by default.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }
}

/// Why a pool could not finish.
#[derive(Debug, thiserror::Error)]
#[error("{task} failed in {MAX_ATTEMPTS} workers in a row; the last one {cause}")]
pub struct PoolError {
    task: String,
    cause: String,
}

/// Warm worker processes that hold one series of closes. Dropping the pool ends them.
#[derive(Debug)]
pub struct Pool<'a> {
    workers: Vec<Worker<'a>>,
}

impl<'a> Pool<'a> {
    /// Starts the workers, sends them `closes`, and waits until each is warm.
    pub fn start(config: &Config, closes: &'a [f64]) -> Result<Self, PoolError> {
        let workers = (0..config.workers.get()).map(|_| Worker::new(config.clone(), closes));
        let mut pool = Self { workers: workers.collect() };
        pool.on_every_worker(|worker| retry(|| "starting".into(), || worker.ensure_started()))?;
        Ok(pool)
    }

    /// One row for each length, in their order.
    pub fn sweep(&mut self, lengths: &[usize]) -> Result<Vec<Row>, PoolError> {
        let mut rows: Vec<Row> = lengths.iter().map(|&length| Row::new(length)).collect();
        // Popped longest first, which leaves only a short one to wait for at the end.
        let mut queue: Vec<&mut Row> = rows.iter_mut().collect();
        queue.sort_by_key(|row| row.length);
        let queue = Mutex::new(queue);
        let next = || locked(&queue).pop();
        self.on_every_worker(|worker| {
            while let Some(row) = next() {
                let length = row.length;
                *row = retry(|| format!("length {length}"), || worker.run(length))
                    .inspect_err(|_| locked(&queue).clear())?;
            }
            Ok(())
        })?;
        Ok(rows)
    }

    /// The process ids of the workers.
    pub fn process_ids(&self) -> Vec<u32> {
        self.workers.iter().filter_map(Worker::process_id).collect()
    }

    /// Runs `job` for each worker on a thread of its own, and keeps watch until all have ended.
    fn on_every_worker(
        &mut self,
        job: impl Fn(&mut Worker<'a>) -> Result<(), PoolError> + Sync,
    ) -> Result<(), PoolError> {
        let watches: Vec<_> = self.workers.iter().map(Worker::watch).collect();
        let (done, outcomes) = mpsc::channel();
        std::thread::scope(|scope| {
            for worker in &mut self.workers {
                let (done, job) = (done.clone(), &job);
                scope.spawn(move || done.send(job(worker)));
            }
            drop(done);
            let mut result = Ok(());
            loop {
                match outcomes.recv_timeout(WATCHDOG_PERIOD) {
                    Ok(outcome) => result = result.and(outcome),
                    Err(mpsc::RecvTimeoutError::Disconnected) => return result,
                    Err(mpsc::RecvTimeoutError::Timeout) => {
                        watches.iter().for_each(|watch| locked(watch).kill_if_overdue());
                    }
                }
            }
        })
    }
}

/// A failed attempt has already ended its process, so the next one starts a new one.
fn retry<T>(
    task: impl Fn() -> String,
    mut attempt: impl FnMut() -> Result<T, String>,
) -> Result<T, PoolError> {
    let mut outcome = attempt();
    for _ in 1..MAX_ATTEMPTS {
        outcome = outcome.or_else(|_| attempt());
    }
    outcome.map_err(|cause| PoolError { task: task(), cause })
}
