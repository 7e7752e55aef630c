//! Threads that read chunks, and hand them back in the order that they were given.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use super::chunk::Chunk;
use crate::quick::plan::Plan;

struct ChunkToRead {
    chunk: Chunk,
    separator: u8,
    plan: Arc<Plan>,
    done: SyncSender<Chunk>,
}

impl ChunkToRead {
    fn run(mut self) {
        self.chunk.read(self.separator, &self.plan);
        // Nobody waits for it once the file is refused.
        drop(self.done.send(self.chunk));
    }
}

pub(super) struct Workers {
    /// None only while it is dropped.
    giving: Option<Sender<ChunkToRead>>,
    queue: Arc<Mutex<Receiver<ChunkToRead>>>,
    given: VecDeque<Receiver<Chunk>>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    /// With as many of `threads` as the system will start. The caller works too, so none is needed.
    pub(super) fn new(threads: usize) -> Self {
        let (giving, queue) = mpsc::channel::<ChunkToRead>();
        let queue = Arc::new(Mutex::new(queue));
        let start = |_| {
            let queue = queue.clone();
            let next = move || queue.lock().ok()?.recv().ok();
            thread::Builder::new()
                .spawn(|| std::iter::from_fn(next).for_each(ChunkToRead::run))
                .ok()
        };
        let threads = (0..threads).map_while(start).collect();
        Self { giving: Some(giving), queue, given: VecDeque::new(), threads }
    }

    /// The chunks that were given and are not yet back.
    pub(super) fn held(&self) -> usize {
        self.given.len()
    }

    pub(super) fn give(&mut self, chunk: Chunk, separator: u8, plan: Arc<Plan>) {
        let (done, back) = mpsc::sync_channel(1);
        self.given.push_back(back);
        if let Some(giving) = &self.giving {
            drop(giving.send(ChunkToRead { chunk, separator, plan, done }));
        }
    }

    /// The earliest chunk. Until it is ready, this thread reads those that no other has begun.
    pub(super) fn next(&mut self) -> Option<Chunk> {
        let back = self.given.pop_front()?;
        loop {
            if let Ok(chunk) = back.try_recv() {
                return Some(chunk);
            }
            // A thread that holds the lock is waiting for a chunk, or about to take the earliest.
            match self.queue.try_lock().ok().and_then(|queue| queue.try_recv().ok()) {
                Some(chunk) => chunk.run(),
                None => return Some(back.recv().expect("no thread panics")),
            }
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.giving = None;
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}
