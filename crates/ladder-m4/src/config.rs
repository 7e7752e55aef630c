//! The pool's settings.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

/// How to start a [`Pool`](crate::Pool).
#[derive(Clone, Debug)]
pub struct Config {
    pub(crate) program: PathBuf,
    pub(crate) args: Vec<String>,
    pub(crate) workers: NonZeroUsize,
    pub(crate) patience: Duration,
}

impl Config {
    /// `workers` processes of `program`, the `ladder-m4-worker` binary.
    pub fn new(program: impl Into<PathBuf>, workers: NonZeroUsize) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            workers,
            patience: Duration::from_secs(10),
        }
    }

    /// Arguments for a `program` that wraps the worker, such as `nice`. It must `exec` the worker,
    /// since only the process that the pool started is killed.
    pub fn args(self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { args: args.into_iter().map(Into::into).collect(), ..self }
    }

    /// How long a worker may stay silent, beyond the time that its work needs. Ten seconds by default.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }
}
