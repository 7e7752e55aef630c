//! The progress bars, which show only where standard error is a terminal.

use std::fmt::Write;
use std::time::{Duration, Instant};

use indicatif::{
    DecimalBytes, HumanCount, HumanDuration, ProgressBar, ProgressFinish, ProgressState,
    ProgressStyle,
};
use ladder::{Progress, ReadProgress};

/// A file that loads sooner than this shows no bar, which would only flicker.
const QUIET_LOAD: Duration = Duration::from_millis(250);

/// A sweep's bar. It clears its line when it is dropped.
pub(crate) struct Bar(ProgressBar);

impl Bar {
    pub(crate) fn new(visible: bool) -> Self {
        let template = "{wide_bar} {percent}% of {human_len} points, {rate}/s, {left}";
        let style = ProgressStyle::with_template(template)
            .expect("the template is well formed")
            .with_key("rate", |state: &ProgressState, out: &mut dyn Write| {
                let _ = match state.per_sec() {
                    rate if rate < 10.0 => write!(out, "{rate:.1}"),
                    rate => write!(out, "{}", HumanCount(rate as u64)),
                };
            })
            .with_key("left", |state: &ProgressState, out: &mut dyn Write| {
                let _ = match state.pos() {
                    0 => write!(out, "starting"),
                    _ => write!(out, "{} left", HumanDuration(state.eta())),
                };
            });
        let bar = if visible { ProgressBar::no_length() } else { ProgressBar::hidden() };
        Self(bar.with_style(style).with_finish(ProgressFinish::AndClear))
    }

    pub(crate) fn note(&self, note: &str) {
        self.0.suspend(|| crate::terminal::note(note));
    }

    pub(crate) fn show(&self, progress: Progress) {
        if !self.0.is_hidden() {
            self.0.update(|state| {
                state.set_len(progress.total);
                state.set_pos(progress.done);
            });
        }
    }
}

/// The bar of a file that is being read. Dropping any clone of it clears its line for good.
#[derive(Clone)]
pub(crate) struct Loading {
    bar: ProgressBar,
    started: Instant,
}

impl Loading {
    pub(crate) fn new() -> Self {
        let style = ProgressStyle::with_template("reading {wide_bar} {status}")
            .expect("the template is well formed")
            .with_key("status", |state: &ProgressState, out: &mut dyn Write| {
                let _ = match state.len() {
                    Some(_) => {
                        let (percent, left) =
                            (100.0 * state.fraction(), HumanDuration(state.eta()));
                        let rate = percent / state.elapsed().as_secs_f32();
                        write!(out, "{percent:.0}%, {rate:.1}%/s, {left} left")
                    }
                    // Only a stream has no known end, and it is counted in bytes.
                    None => {
                        let rate = DecimalBytes(state.per_sec() as u64);
                        write!(out, "{}, {rate}/s", DecimalBytes(state.pos()))
                    }
                };
            });
        Self { bar: ProgressBar::no_length().with_style(style), started: Instant::now() }
    }

    pub(crate) fn show(&self, progress: ReadProgress) {
        if self.started.elapsed() >= QUIET_LOAD && !self.bar.is_hidden() {
            self.bar.update(|state| {
                if let Some(total) = progress.total {
                    state.set_len(total);
                }
                state.set_pos(progress.done);
            });
        }
    }
}

impl Drop for Loading {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
