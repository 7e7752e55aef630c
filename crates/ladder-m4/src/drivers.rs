//! One thread for each worker, and the watchdog over them.
//!
//! A thread drives its worker with blocking reads, which keeps the round trip short. The threads last
//! as long as the pool, so that no worker waits for one to start. The calling thread is the watchdog:
//! it kills a worker that is overdue, and that ends the blocked read.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::PoolError;
use crate::worker::{Watch, Worker, locked};

/// How often the watchdog looks for overdue workers.
const WATCHDOG_PERIOD: Duration = Duration::from_millis(50);

type Task = Box<dyn FnOnce(&mut Worker) + Send>;

#[derive(Debug, Default)]
pub(crate) struct Drivers {
    inboxes: Vec<mpsc::Sender<Task>>,
    threads: Vec<JoinHandle<()>>,
    watches: Vec<Arc<Mutex<Watch>>>,
}

impl Drivers {
    pub(crate) fn start(workers: impl Iterator<Item = Worker>) -> Self {
        let mut drivers = Self::default();
        for mut worker in workers {
            let (inbox, tasks) = mpsc::channel::<Task>();
            drivers.inboxes.push(inbox);
            drivers.watches.push(worker.watch());
            drivers
                .threads
                .push(thread::spawn(move || tasks.iter().for_each(|task| task(&mut worker))));
        }
        drivers
    }

    /// Runs `work` once for each worker, on its thread, and keeps watch until all have ended.
    pub(crate) fn on_every_worker<T: Send + 'static>(
        &mut self,
        work: impl Fn(&mut Worker) -> Result<T, PoolError> + Send + Sync + 'static,
    ) -> Result<Vec<T>, PoolError> {
        let (work, (done, ended)) = (Arc::new(work), mpsc::channel());
        for inbox in &self.inboxes {
            let (work, done) = (Arc::clone(&work), done.clone());
            // A thread that is gone shows below, as an outcome that never comes.
            let _ = inbox.send(Box::new(move |worker| _ = done.send(work(worker))));
        }
        drop(done);

        let mut outcomes = Vec::new();
        while outcomes.len() < self.inboxes.len() {
            match ended.recv_timeout(WATCHDOG_PERIOD) {
                Ok(outcome) => outcomes.push(outcome),
                Err(RecvTimeoutError::Timeout) => {
                    self.watches.iter().for_each(|watch| locked(watch).kill_if_overdue());
                }
                Err(RecvTimeoutError::Disconnected) => panic!("a worker's thread panicked"),
            }
        }
        outcomes.into_iter().collect()
    }

    pub(crate) fn process_ids(&self) -> Vec<u32> {
        self.watches.iter().filter_map(|watch| locked(watch).process_id()).collect()
    }
}

impl Drop for Drivers {
    /// A thread ends when its inbox closes, and kills and reaps its worker as it does.
    fn drop(&mut self) {
        self.inboxes.clear();
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}
