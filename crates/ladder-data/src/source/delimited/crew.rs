//! Threads that read chunks, and hand them back in the order that they were given.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use super::chunk::Chunk;
use crate::batch::Plan;

struct Job {
    chunk: Chunk,
    separator: u8,
    plan: Arc<Plan>,
    done: SyncSender<Chunk>,
}

impl Job {
    fn run(mut self) {
        self.chunk.read(self.separator, &self.plan);
        // Nobody waits for it once the file is refused.
        drop(self.done.send(self.chunk));
    }
}

pub(super) struct Crew {
    /// None only while it is dropped.
    giving: Option<Sender<Job>>,
    jobs: Arc<Mutex<Receiver<Job>>>,
    given: VecDeque<Receiver<Chunk>>,
    threads: Vec<JoinHandle<()>>,
}

impl Crew {
    /// With as many of `threads` as the system will start. The caller works too, so none is needed.
    pub(super) fn new(threads: usize) -> Self {
        let (giving, jobs) = mpsc::channel::<Job>();
        let jobs = Arc::new(Mutex::new(jobs));
        let start = |_| {
            let jobs = jobs.clone();
            let next = move || jobs.lock().ok()?.recv().ok();
            thread::Builder::new().spawn(|| std::iter::from_fn(next).for_each(Job::run)).ok()
        };
        let threads = (0..threads).map_while(start).collect();
        Self { giving: Some(giving), jobs, given: VecDeque::new(), threads }
    }

    /// The chunks that were given and are not yet back.
    pub(super) fn held(&self) -> usize {
        self.given.len()
    }

    pub(super) fn give(&mut self, chunk: Chunk, separator: u8, plan: Arc<Plan>) {
        let (done, back) = mpsc::sync_channel(1);
        self.given.push_back(back);
        if let Some(giving) = &self.giving {
            drop(giving.send(Job { chunk, separator, plan, done }));
        }
    }

    /// The earliest chunk. Until it is ready, this thread reads those that no other has begun.
    pub(super) fn next(&mut self) -> Option<Chunk> {
        let back = self.given.pop_front()?;
        loop {
            if let Ok(chunk) = back.try_recv() {
                return Some(chunk);
            }
            // A thread that holds the lock is waiting for a job, or about to take the earliest.
            match self.jobs.try_lock().ok().and_then(|jobs| jobs.try_recv().ok()) {
                Some(job) => job.run(),
                None => return Some(back.recv().expect("no thread panics")),
            }
        }
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.giving = None;
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}
