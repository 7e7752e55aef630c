//! **M4: M2 in a pool of worker processes.** Each worker is sent the closes once, warms up, and is
//! then handed one length at a time over a pipe.
//!
//! It costs a copy of the closes for each worker, and a round trip for each length. It gives up
//! shared memory, and gains isolation: a worker that dies or hangs is replaced and its length is run
//! again. The answers are M2's bit for bit.
//!
//! `protocol.rs` has what goes over the pipes and the worker's loop, `worker.rs` one process's
//! upkeep, and `drivers.rs` the threads that wait on them.

mod config;
mod drivers;
mod protocol;
mod retry;
mod worker;

use std::sync::{Arc, Mutex};

use ladder_core::Row;

pub use config::Config;
use drivers::Drivers;
pub use protocol::serve;
pub use retry::PoolError;
use retry::retry;
use worker::{Worker, locked};

/// Warm worker processes that hold one series of closes. Dropping the pool ends them.
#[derive(Debug)]
pub struct Pool {
    drivers: Drivers,
}

impl Pool {
    /// Starts the workers, sends them `closes`, and waits until each is warm.
    pub fn start(config: &Config, closes: &[f64]) -> Result<Self, PoolError> {
        let closes: Arc<[f64]> = closes.into();
        let worker = |_| Worker::new(config.clone(), Arc::clone(&closes));
        let mut drivers = Drivers::start((0..config.workers.get()).map(worker));
        drivers
            .on_every_worker(|worker| retry(|| "starting".into(), || worker.ensure_started()))?;
        Ok(Self { drivers })
    }

    /// One row for each length, in their order.
    pub fn sweep(&mut self, lengths: &[usize]) -> Result<Vec<Row>, PoolError> {
        // Popped longest first, which leaves only a short one to wait for at the end.
        let mut queue: Vec<(usize, usize)> = lengths.iter().copied().enumerate().collect();
        queue.sort_by_key(|&(_, length)| length);
        let queue = Mutex::new(queue);

        let answers = self.drivers.on_every_worker(move |worker| {
            let next = || locked(&queue).pop();
            let mut answers = Vec::new();
            while let Some((at, length)) = next() {
                let row = retry(|| format!("length {length}"), || worker.run(length))
                    .inspect_err(|_| locked(&queue).clear())?;
                answers.push((at, row));
            }
            Ok(answers)
        })?;

        let mut answers = answers.concat();
        answers.sort_by_key(|&(at, _)| at);
        Ok(answers.into_iter().map(|(_, row)| row).collect())
    }

    /// The process ids of the workers.
    pub fn process_ids(&self) -> Vec<u32> {
        self.drivers.process_ids()
    }
}
