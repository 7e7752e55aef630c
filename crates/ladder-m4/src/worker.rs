//! One place in the pool: the process that fills it now, its pipes, and its deadline.

use std::io;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ladder_core::Row;

use crate::{Config, protocol};

/// The bars × length that a worker is trusted to do in a second. It is a small fraction of what M2
/// does without SIMD, so that a long length on a busy machine is not taken for a hang.
const SLOWEST_BAR_TAPS_PER_SECOND: f64 = 2e7;

type Pipes = (ChildStdin, ChildStdout);

/// A failure is a phrase that completes "the worker …".
#[derive(Debug)]
pub(crate) struct Worker {
    config: Config,
    closes: Arc<[f64]>,
    pipes: Option<Pipes>,
    watch: Arc<Mutex<Watch>>,
}

/// What the watchdog shares with the thread that drives the worker.
#[derive(Debug, Default)]
pub(crate) struct Watch {
    child: Option<Child>,
    /// When the exchange under way began, and how long it may take.
    exchange: Option<(Instant, Duration)>,
    killed_after: Option<Duration>,
}

/// Nothing guarded here can be left half changed, so a poisoned lock is as good as any.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Watch {
    pub(crate) fn process_id(&self) -> Option<u32> {
        self.child.as_ref().map(Child::id)
    }

    pub(crate) fn kill_if_overdue(&mut self) {
        if let (Some(child), Some((began, allowed))) = (&mut self.child, self.exchange)
            && began.elapsed() > allowed
        {
            self.killed_after = Some(allowed);
            // It fails only where the process has already ended.
            let _ = child.kill();
        }
    }

    /// Ends and reaps the process, and says how it ended.
    fn end(&mut self) -> String {
        let Watch { child, killed_after, .. } = std::mem::take(self);
        let status = child.map(|mut child| {
            let _ = child.kill();
            child.wait()
        });
        match (killed_after, status) {
            (Some(allowed), _) => format!("gave no answer in {allowed:.1?} and was killed"),
            (None, Some(Ok(status))) => format!("ended without an answer ({status})"),
            (None, _) => "ended without an answer".into(),
        }
    }
}

impl Worker {
    pub(crate) fn new(config: Config, closes: Arc<[f64]>) -> Self {
        Self { config, closes, pipes: None, watch: Arc::default() }
    }

    pub(crate) fn watch(&self) -> Arc<Mutex<Watch>> {
        Arc::clone(&self.watch)
    }

    pub(crate) fn ensure_started(&mut self) -> Result<(), String> {
        if self.pipes.is_some() {
            return Ok(());
        }
        let Config { program, args, .. } = &self.config;
        let mut child = Command::new(program)
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("could not be started from {}: {error}", program.display()))?;
        self.pipes = child.stdin.take().zip(child.stdout.take());
        locked(&self.watch).child = Some(child);
        let closes = Arc::clone(&self.closes);
        self.exchange(protocol::WARM_UP_LENGTH, |(to, from)| {
            protocol::send_closes(to, from, &closes)
        })
    }

    pub(crate) fn run(&mut self, length: usize) -> Result<Row, String> {
        self.ensure_started()?;
        self.exchange(length, |(to, from)| protocol::ask_row(to, from, length))
    }

    /// Runs `talk` under the deadline for `length`. If it fails, the process is ended.
    fn exchange<T>(
        &mut self,
        length: usize,
        talk: impl FnOnce(&mut Pipes) -> io::Result<T>,
    ) -> Result<T, String> {
        let bars = self.closes.len();
        let bar_taps = bars as f64 * length.min(bars) as f64;
        let work = Duration::from_secs_f64(bar_taps / SLOWEST_BAR_TAPS_PER_SECOND);
        locked(&self.watch).exchange =
            Some((Instant::now(), self.config.patience.saturating_add(work)));

        let outcome = talk(self.pipes.as_mut().expect("a started worker has pipes"));

        let mut watch = locked(&self.watch);
        watch.exchange = None;
        outcome.map_err(|error| {
            self.pipes = None;
            let ending = watch.end();
            if error.kind() == io::ErrorKind::InvalidData { error.to_string() } else { ending }
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        locked(&self.watch).end();
    }
}
