//! The host's share of a batch, spread over its threads.

use std::ops::Range;
use std::thread::ScopedJoinHandle;

/// Fewer points than this take less time than a thread takes to start.
const LEAST_PART_POINTS: usize = 4096;

/// What `work` makes of each of some ranges that together are `0..count`, in their order.
pub(crate) fn in_parts<T: Send>(
    count: usize,
    threads: usize,
    work: impl Fn(Range<usize>) -> T + Sync,
) -> Vec<T> {
    let parts = threads.min(count / LEAST_PART_POINTS).max(1);
    let part = |at: usize| work(at * count / parts..(at + 1) * count / parts);
    std::thread::scope(|scope| {
        let start = |at| (at, std::thread::Builder::new().spawn_scoped(scope, move || part(at)));
        let others: Vec<_> = (1..parts).map(start).collect();
        let mut results = vec![part(0)];
        results.extend(others.into_iter().map(|(at, started)| match started {
            Ok(thread) => join(thread),
            Err(_) => part(at),
        }));
        results
    })
}

/// What `thread` returned. Its panic goes on in the caller.
pub(crate) fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
