//! **M3: M2 on every core.** Lengths are independent, so rayon hands them to a pool of threads,
//! each with a kernel of its own, all reading the same closes.
//!
//! It costs a set of buffers for each thread. It gives up nothing in the answers, which are M2's
//! bit for bit, but a crash in one length takes the whole process with it.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::num::NonZeroUsize;

use ladder_core::Row;
use ladder_m2::{Kernel, Level};
pub use rayon::ThreadPoolBuildError;
use rayon::prelude::*;

thread_local! {
    /// It lasts as long as its thread. A new one for each sweep would fault its pages in again.
    static KERNEL: RefCell<Kernel> = RefCell::new(Kernel::new(Level::best()));
}

/// A pool of threads that run M2.
#[derive(Debug)]
pub struct Pool(rayon::ThreadPool);

impl Pool {
    /// Starts `threads` threads.
    pub fn new(threads: NonZeroUsize) -> Result<Self, ThreadPoolBuildError> {
        rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build().map(Self)
    }

    /// One row for each length, in their order.
    pub fn sweep(&self, closes: &[f64], lengths: &[usize]) -> Vec<Row> {
        let mut rows: Vec<Row> = lengths.iter().map(|&length| Row::new(length)).collect();
        // Work grows with the length. Handing out the longest first, one at a time, leaves only a
        // short one to wait for at the end.
        let mut queue: Vec<&mut Row> = rows.iter_mut().collect();
        queue.sort_by_key(|row| Reverse(row.length));
        self.0.install(|| {
            queue.into_iter().par_bridge().for_each(|row| {
                *row = KERNEL.with_borrow_mut(|kernel| kernel.run(closes, row.length));
            });
        });
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_m2s_bit_for_bit_on_any_thread_count_and_after_other_closes() {
        let closes = ladder_core::synth::closes(3, 5_000);
        let lengths = [40, 6, 200, 6, 13, 9_000, 77];
        for threads in [1, 2, 9] {
            let pool = Pool::new(NonZeroUsize::new(threads).unwrap()).unwrap();
            for closes in [&closes[..], &closes[100..400]] {
                assert_eq!(pool.sweep(closes, &lengths), ladder_m2::sweep(closes, &lengths));
            }
        }
    }
}
