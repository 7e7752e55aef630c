//! Work on a thread of its own, while the caller's shows its progress and listens for Ctrl-C.
//!
//! Python runs signal handlers only on its main thread, and only when asked.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use ladder::{Progress, RunOptions};
use pyo3::prelude::*;

use crate::error::RunError;
use crate::options::Options;

const POLL_PERIOD: Duration = Duration::from_millis(50);

/// A function of the work done and the whole, which is 0 where it is not known.
pub(crate) type Watcher<'py> = Option<Bound<'py, PyAny>>;

/// What the two threads share.
#[derive(Default)]
pub(crate) struct Watch {
    cancel: AtomicBool,
    done: AtomicU64,
    total: AtomicU64,
    /// Those that the user has yet to hear.
    notes: Mutex<Vec<String>>,
}

impl Watch {
    pub(crate) fn show(&self, done: u64, total: u64) {
        self.done.store(done, Relaxed);
        self.total.store(total, Relaxed);
    }

    /// Calls `run` with `options` that report to this watch, and stop when it does.
    pub(crate) fn over<T>(&self, options: &Options, run: impl FnOnce(RunOptions) -> T) -> T {
        let show = |progress: Progress| self.show(progress.done, progress.total);
        let tell = |note: &str| self.notes().push(note.into());
        run(options.get().cancel_on(&self.cancel).on_progress(&show).on_note(&tell))
    }

    fn notes(&self) -> MutexGuard<'_, Vec<String>> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Work under way. Dropping it cancels the work, and leaves its thread to end alone.
pub(crate) struct Background<T> {
    watch: Arc<Watch>,
    result: Receiver<T>,
}

impl<T: Send + 'static> Background<T> {
    pub(crate) fn start(work: impl FnOnce(&Watch) -> T + Send + 'static) -> PyResult<Self> {
        let (watch, (send, result)) = (Arc::<Watch>::default(), mpsc::channel());
        let shared = Arc::clone(&watch);
        std::thread::Builder::new()
            .spawn(move || drop(send.send(work(&shared))))
            .map_err(|error| crate::error::raised(ladder::Error::Thread(error)))?;
        Ok(Self { watch, result })
    }

    /// Fails as soon as a signal's handler or `watcher` raises.
    pub(crate) fn wait(&mut self, py: Python, watcher: &Watcher) -> PyResult<T> {
        loop {
            let result = &mut self.result;
            match py.detach(move || result.recv_timeout(POLL_PERIOD)) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Timeout) => py.check_signals()?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(RunError::new_err("a thread ended without its result"));
                }
            }
            self.tell(py)?;
            if let Some(watcher) = watcher {
                watcher.call1((self.watch.done.load(Relaxed), self.watch.total.load(Relaxed)))?;
            }
        }
    }

    fn tell(&self, py: Python) -> PyResult<()> {
        let notes = std::mem::take(&mut *self.watch.notes());
        if !notes.is_empty() {
            py.import("ladder._errors")?.call_method1("tell", (notes,))?;
        }
        Ok(())
    }

    /// As `wait`, but the first exception cancels the work and comes back beside what it has done.
    pub(crate) fn wind_down(
        &mut self,
        py: Python,
        watcher: &Watcher,
    ) -> PyResult<(T, Option<PyErr>)> {
        match self.wait(py, watcher) {
            Ok(result) => self.tell(py).map(|()| (result, None)),
            Err(error) => {
                self.watch.cancel.store(true, Relaxed);
                Ok((self.wait(py, &None)?, Some(error)))
            }
        }
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        self.watch.cancel.store(true, Relaxed);
    }
}
