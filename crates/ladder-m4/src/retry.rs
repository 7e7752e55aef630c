//! Trying again in a new process, and giving up.

/// How many workers a length, or a start, may use up before the run fails.
const MAX_ATTEMPTS: usize = 3;

/// Why a pool could not finish.
#[derive(Debug, thiserror::Error)]
#[error("{task} failed in {MAX_ATTEMPTS} workers in a row; the last one {cause}")]
pub struct PoolError {
    task: String,
    cause: String,
}

/// A failed attempt has already ended its process, so the next one starts a new one.
pub(crate) fn retry<T>(
    task: impl Fn() -> String,
    mut attempt: impl FnMut() -> Result<T, String>,
) -> Result<T, PoolError> {
    let mut outcome = attempt();
    for _ in 1..MAX_ATTEMPTS {
        outcome = outcome.or_else(|_| attempt());
    }
    outcome.map_err(|cause| PoolError { task: task(), cause })
}
