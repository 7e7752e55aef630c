//! The threads, progress and cancellation of a validation.

use std::thread::{self, ScopedJoinHandle};

use ladder_rules::RuleError;

use crate::{Error, Progress, RunOptions};

/// Ranking a point in every half takes about as long as the survey takes over this many bars.
const HALVES_AS_BARS: f64 = 5_000.0;

/// Why the checks ended early.
pub(super) enum Halt {
    Cancelled,
    Failed(Error),
}

impl From<RuleError> for Halt {
    fn from(error: RuleError) -> Self {
        Self::Failed(error.into())
    }
}

pub(super) struct Crew<'a> {
    pub(super) options: RunOptions<'a>,
    /// The survey's share of the work. Ranking the halves is the rest.
    survey_share: f64,
    last: std::cell::Cell<Progress>,
}

impl<'a> Crew<'a> {
    pub(super) fn new(options: RunOptions<'a>, bars: usize) -> Self {
        let survey_share = 1.0 - HALVES_AS_BARS / (2.0 * HALVES_AS_BARS + bars as f64);
        Self { options, survey_share, last: Progress { done: 0, total: 0 }.into() }
    }

    /// Passes on the survey's progress, as a part of all the work.
    pub(super) fn surveyed(&self, Progress { done, total }: Progress) {
        self.last.set(Progress { done: (done as f64 * self.survey_share) as u64, total });
        self.report();
    }

    /// Notes that this `share` of the halves' work is done.
    pub(super) fn ranked(&self, share: f64) {
        let total = self.last.get().total;
        let left = total as f64 * (1.0 - self.survey_share) * (1.0 - share);
        self.last.set(Progress { done: total - left.ceil() as u64, total });
    }

    fn report(&self) {
        self.options.progress.inspect(|progress| progress(self.last.get()));
    }

    /// Reports the progress, and fails if the run was cancelled.
    pub(super) fn go_on(&self) -> Result<(), Halt> {
        self.report();
        if self.options.cancelled()() { Err(Halt::Cancelled) } else { Ok(()) }
    }

    /// Does `work` on each of `jobs`, a round of threads at a time, and hands on the results in order.
    pub(super) fn each<J: Sync, T: Send>(
        &self,
        jobs: &[J],
        work: impl Fn(&J) -> T + Sync,
        mut take: impl FnMut(T),
    ) -> Result<(), Halt> {
        let work = &work;
        for round in jobs.chunks(self.options.thread_count()) {
            thread::scope(|scope| {
                let start =
                    |job| thread::Builder::new().spawn_scoped(scope, move || work(job)).ok();
                let others: Vec<_> = round[1..].iter().map(start).collect();
                take(work(&round[0]));
                for (job, started) in round[1..].iter().zip(others) {
                    take(match started.map(ScopedJoinHandle::join) {
                        Some(done) => done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                        None => work(job),
                    });
                }
            });
            self.go_on()?;
        }
        Ok(())
    }
}
