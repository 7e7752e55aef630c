//! The progress and cancellation of a validation, across its passes.

use std::cell::Cell;
use std::ops::ControlFlow;

use ladder_rules::RuleError;

use crate::{Error, Progress, RunOptions, schedule};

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

pub(super) struct Tracker<'a> {
    pub(super) options: RunOptions<'a>,
    /// The survey's share of the work. Ranking the halves is the rest.
    survey_share: f64,
    last: Cell<Progress>,
}

impl<'a> Tracker<'a> {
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

    /// Does `work` on each of `items` on the scheduler, and hands on the results in order.
    pub(super) fn each<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&I) -> T + Sync,
        mut take: impl FnMut(T),
    ) -> Result<(), Halt> {
        let (workers, mut items) =
            (self.options.thread_count().min(items.len()).max(1), items.iter());
        let take = |result| {
            take(result);
            ControlFlow::Continue(())
        };
        let progress = || self.last.get();
        schedule::run(
            workers,
            &self.options,
            progress,
            |_| items.next(),
            |item, _| work(item),
            take,
        )
        .map_err(Halt::Failed)?;
        if items.len() > 0 { Err(Halt::Cancelled) } else { self.go_on() }
    }
}
