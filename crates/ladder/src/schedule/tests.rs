//! The scheduler on batches that are only numbers.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::thread;

use super::*;

/// What is taken of the batches `0..count`, up to and with the result `last`.
fn taken(
    workers: usize,
    options: &RunOptions,
    count: usize,
    last: Option<usize>,
    work: impl Fn(usize, Worker<usize>) -> usize + Sync,
) -> Vec<usize> {
    let (mut batches, mut taken) = (0..count, Vec::new());
    let take = |result| {
        taken.push(result);
        if Some(result) == last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let progress = || Progress { done: 0, total: 0 };
    run(workers, options, progress, |_| batches.next(), work, take).unwrap();
    taken
}

/// Batch `n` gives `5n` to `5n + 4`, which is more than its channel holds.
fn five_each(batch: usize, worker: Worker<usize>) -> usize {
    (5 * batch..5 * batch + 4).for_each(worker.send);
    5 * batch + 4
}

fn wait_until(holds: impl Fn() -> bool) {
    while !holds() {
        thread::yield_now();
    }
}

#[test]
fn results_come_in_order_and_none_comes_after_a_break() {
    for workers in [1, 2, 7] {
        let up_to = |last| taken(workers, &RunOptions::new(), 40, last, five_each);
        assert_eq!(up_to(None), Vec::from_iter(0..200));
        for last in [0, 4, 5, 102] {
            assert_eq!(up_to(Some(last)), Vec::from_iter(0..=last));
        }
    }
}

#[test]
fn a_slow_batch_keeps_its_place_and_holds_the_other_workers_back() {
    let (begun, most) = (AtomicUsize::new(0), 1 + 2 * QUEUED_BATCHES_PER_WORKER);
    let work = |batch, _: Worker<usize>| {
        begun.fetch_add(1, Ordering::Relaxed);
        wait_until(|| batch > 0 || begun.load(Ordering::Relaxed) >= most);
        batch
    };
    assert_eq!(taken(2, &RunOptions::new(), usize::MAX, Some(0), work), [0]);
    assert_eq!(begun.into_inner(), most);
}

#[test]
fn cancelling_stops_the_batch_under_way_and_keeps_its_result() {
    for workers in [1, 3] {
        let cancel = AtomicBool::new(false);
        let work = |batch, worker: Worker<usize>| {
            cancel.fetch_or(batch == 5, Ordering::Relaxed);
            wait_until(|| batch < 5 || (worker.stop)());
            batch
        };
        let taken = taken(workers, &RunOptions::new().cancel_on(&cancel), usize::MAX, None, work);
        assert!((6..6 + workers).contains(&taken.len()), "{taken:?}");
        assert_eq!(taken, Vec::from_iter(0..taken.len()));
    }
}

#[test]
fn one_worker_is_the_calling_thread_unless_progress_has_to_come_during_a_batch() {
    let caller = thread::current().id();
    let is_caller = || usize::from(thread::current().id() == caller);
    assert_eq!(taken(1, &RunOptions::new(), 2, None, |_, _| is_caller()), [1, 1]);

    let reports = AtomicUsize::new(0);
    let count = |_| _ = reports.fetch_add(is_caller(), Ordering::Relaxed);
    let work = |_, _: Worker<usize>| {
        wait_until(|| reports.load(Ordering::Relaxed) >= 2);
        is_caller()
    };
    assert_eq!(taken(1, &RunOptions::new().on_progress(&count), 1, None, work), [0]);
}

#[test]
fn a_workers_panic_reaches_the_caller_and_no_later_batch_is_taken() {
    let (mut batches, last) = (0.., Cell::new(None));
    let work = |batch: usize, _: Worker<usize>| if batch == 3 { panic!("a bug") } else { batch };
    let take = |result| {
        last.set(Some(result));
        ControlFlow::Continue(())
    };
    let progress = || Progress { done: 0, total: 0 };
    let run = || run(2, &RunOptions::new(), progress, |_| batches.next(), work, take);
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).is_err());
    assert_eq!(last.get(), Some(2));
}
