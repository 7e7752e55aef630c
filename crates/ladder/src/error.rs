//! Why a study could not be made or run.

use ladder_rules::RuleError;

/// Why a study could not be made or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A rule or another setting is at fault, everywhere or at one point of the grid.
    #[error(transparent)]
    Rule(#[from] RuleError),
    /// A price file, or a setting for reading it, is at fault.
    #[error(transparent)]
    Read(#[from] ladder_data::ReadError),
    /// Some symbols do not make a universe.
    #[error(transparent)]
    Universe(#[from] ladder_core::UniverseError),
    /// A point was given with the wrong number of values, or with one that is not finite.
    #[error(
        "a point needs one finite value for each of the {params} parameters, and {given:?} was given"
    )]
    #[non_exhaustive]
    Point {
        /// How many parameters there are.
        params: usize,
        /// The values.
        given: Vec<f64>,
    },
    /// A replay was asked of a grid.
    #[error(
        "a replay runs one point, and `{param}` has {values} values: give each parameter one, as in `{example}`"
    )]
    #[non_exhaustive]
    NotOnePoint {
        /// The first parameter with more than one value.
        param: String,
        /// How many it has.
        values: u64,
        /// Flags that choose a point of the grid.
        example: String,
    },
    /// A validation was asked of more points than it can hold.
    #[error(
        "the grid has more than the limit of {limit} points for a validation: draw some of them with `--sample N`"
    )]
    #[non_exhaustive]
    TooWideToValidate {
        /// The most points.
        limit: u64,
    },
    /// No device goes by the name that was given.
    #[error("no such device: {why}")]
    #[non_exhaustive]
    NoSuchDevice {
        /// Which ones there are.
        why: String,
    },
    /// The GPU that was asked for is missing, or failed.
    #[error("{why}; --engine cpu needs no GPU")]
    #[non_exhaustive]
    Gpu {
        /// What the driver said.
        why: String,
    },
    /// Something else that the caller gave is at fault, such as a column or the place of a file to write.
    #[error("{why}")]
    #[non_exhaustive]
    Refused {
        /// The cause and the place.
        why: String,
    },
    /// The system would not write a file.
    #[error("{why}")]
    #[non_exhaustive]
    Write {
        /// The cause, and what became of the file.
        why: String,
    },
    /// The system would not start a thread.
    #[error("cannot start a thread: {0}")]
    Thread(#[source] std::io::Error),
}

impl Error {
    /// Whether the caller's settings or values are the cause, and not the machine.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Error::Thread(_) | Error::Gpu { .. } | Error::Write { .. })
    }
}
