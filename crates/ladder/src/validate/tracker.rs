//! The progress and cancellation of a validation, across its passes.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use ladder_rules::RuleError;

use crate::{Error, Progress, RunOptions, schedule};

/// Ranking a point in every half takes about as long as the survey takes over this many bars.
const HALVES_AS_BARS: f64 = 5_000.0;

/// The survey of a long range takes about as long as this many shuffles.
const SURVEY_AS_SHUFFLES: f64 = 4.0;
/// A run says how long it may take if that is over a minute, once it has gone on long enough to tell.
const LONG_RUN_SECONDS: f64 = 60.0;
const TIME_TO_TELL: Duration = Duration::from_secs(2);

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

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub(super) struct Tracker<'a> {
    pub(super) options: RunOptions<'a>,
    /// The shares of the work that are done after the survey, and after the halves. The shuffles are the rest.
    after: [f64; 2],
    shuffles: u64,
    /// The share that is done, and the points that stand for the whole.
    done: Cell<f64>,
    total: Cell<u64>,
    /// When it began, until it has said how long it may take.
    began: Cell<Option<Instant>>,
}

impl<'a> Tracker<'a> {
    pub(super) fn new(options: RunOptions<'a>, bars: usize, shuffles: u64) -> Self {
        let halves = SURVEY_AS_SHUFFLES * HALVES_AS_BARS / bars as f64;
        let (survey, began) = (SURVEY_AS_SHUFFLES + halves, Some(Instant::now()).into());
        let after =
            [survey, survey + halves].map(|work| work / (survey + halves + shuffles as f64));
        Self { options, after, shuffles, done: 0.0.into(), total: 0.into(), began }
    }

    /// The options of a pass that tells `report` of its own progress, if anyone is listening.
    pub(super) fn reporting_to<'b>(&'b self, report: &'b dyn Fn(Progress)) -> RunOptions<'b> {
        let is_heard = self.options.progress.is_some() || self.options.on_note.is_some();
        if is_heard { self.options.on_progress(report) } else { self.options }
    }

    /// Passes on the survey's progress, as a part of all the work.
    pub(super) fn surveyed(&self, Progress { done, total }: Progress) {
        self.total.set(total);
        self.done.set(self.after[0] * done as f64 / total.max(1) as f64);
        self.report();
    }

    /// Notes that this `share` of the halves' work is done.
    pub(super) fn ranked(&self, share: f64) {
        self.done.set(self.after[1] - (self.after[1] - self.after[0]) * (1.0 - share));
    }

    /// Passes on that this `share` of the shuffles is done.
    pub(super) fn shuffled(&self, share: f64) {
        self.done.set(1.0 - (1.0 - self.after[1]) * (1.0 - share));
        self.report();
    }

    fn progress(&self) -> Progress {
        Progress {
            done: (self.done.get() * self.total.get() as f64) as u64,
            total: self.total.get(),
        }
    }

    fn report(&self) {
        self.options.progress.inspect(|progress| progress(self.progress()));
        let Some(taken) =
            self.began.get().map(|began| began.elapsed()).filter(|&taken| taken > TIME_TO_TELL)
        else {
            return;
        };
        if let Some(note) = time_note(taken.as_secs_f64() / self.done.get(), self.shuffles) {
            self.began.set(None);
            self.options.on_note.inspect(|tell| tell(&note));
        }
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
        let progress = || self.progress();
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

fn time_note(seconds: f64, shuffles: u64) -> Option<String> {
    let time = match (seconds / 60.0).ceil() {
        minutes @ ..120.0 => format!("{minutes} minutes"),
        minutes => format!("{} hours", (minutes / 60.0).round()),
    };
    (seconds > LONG_RUN_SECONDS && seconds.is_finite()).then(|| match shuffles {
        0 => format!("this may take about {time}: --sample runs fewer points"),
        _ => format!("this may take about {time} if all {shuffles} shuffles run, and ends sooner if the winner is luck: --shuffles and --sample shorten it"),
    })
}

#[test]
fn a_run_of_over_a_minute_says_so_once() {
    let told = std::cell::RefCell::new(Vec::new());
    let tell = |note: &str| told.borrow_mut().push(note.to_owned());
    let after = |seconds, share| {
        let tracker = Tracker::new(RunOptions::new().on_note(&tell), 6_000, 199);
        tracker.began.set(Instant::now().checked_sub(Duration::from_secs(seconds)));
        (0..2).for_each(|_| tracker.shuffled(share));
        told.take()
    };
    assert!(after(3, 0.5).is_empty());
    assert!(
        matches!(&after(290, 0.5)[..], [note] if note.contains("10 minutes if all 199 shuffles"))
    );
}
