//! Ctrl-C, SIGTERM and SIGHUP. Each ends the process at once, unless a sweep has asked to wind down first.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use crate::failure::{Failure, INTERRUPTED};
use crate::system;

const POLL_PERIOD: Duration = Duration::from_millis(20);

static DEFERRED: AtomicBool = AtomicBool::new(false);
static PRESSED: AtomicBool = AtomicBool::new(false);
static SIGNAL: AtomicI32 = AtomicI32::new(0);
/// Exiting runs no destructors, so the handler has to remove these itself.
static TEMPORARY_FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(crate) fn install() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        system::quiet_gpu_probe();
        system::on_ending_signals(handle);
    });
}

/// Ends the process by the signal that it wound down for, if that was not Ctrl-C.
pub(crate) fn pass_on() {
    system::end_by(SIGNAL.load(SeqCst));
}

fn handle(signal: i32) {
    SIGNAL.store(signal, SeqCst);
    if DEFERRED.load(SeqCst) && !PRESSED.swap(true, SeqCst) {
        return;
    }
    let files = temporary_files();
    for file in files.iter() {
        let _ = std::fs::remove_file(file);
    }
    pass_on();
    std::process::exit(INTERRUPTED.into());
}

fn temporary_files() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARY_FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn remove_on_exit(path: &Path) {
    temporary_files().push(path.into());
}

/// While this lives, the first Ctrl-C only sets a flag. The second still ends the process.
pub(crate) struct Deferred(());

impl Deferred {
    pub(crate) fn begin() -> Self {
        PRESSED.store(false, SeqCst);
        DEFERRED.store(true, SeqCst);
        Self(())
    }

    pub(crate) fn flag(&self) -> &AtomicBool {
        &PRESSED
    }

    pub(crate) fn pressed(&self) -> bool {
        PRESSED.load(SeqCst)
    }

    /// Waits for `work`, which cannot look at the flag, and leaves it behind on Ctrl-C.
    pub(crate) fn unless_pressed<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<Option<T>, Failure> {
        let (send, receive) = mpsc::channel();
        std::thread::Builder::new()
            .spawn(move || drop(send.send(work())))
            .map_err(|error| Failure::Run(format!("cannot start a thread: {error}")))?;
        while !self.pressed() {
            match receive.recv_timeout(POLL_PERIOD) {
                Ok(done) => return Ok(Some(done)),
                Err(RecvTimeoutError::Timeout) => {}
                // Only a panic ends the thread without its result.
                Err(RecvTimeoutError::Disconnected) => std::panic::resume_unwind(Box::new(())),
            }
        }
        Ok(None)
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        DEFERRED.store(false, SeqCst);
    }
}
