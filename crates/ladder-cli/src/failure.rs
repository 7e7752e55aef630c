//! The ways a command ends early, and the exit code of each.

use std::io;

use crate::terminal;

pub(crate) const FAILED: u8 = 1;
pub(crate) const BAD_INPUT: u8 = 2;
pub(crate) const INTERRUPTED: u8 = 130;

/// Why a command ends early.
#[derive(Debug)]
pub(crate) enum Failure {
    /// A flag, a rule or a file is at fault.
    Input(String),
    /// The machine is at fault.
    Run(String),
    /// Ctrl-C was pressed.
    Interrupted,
    /// Whoever reads standard output has all that they want, which is no error.
    ClosedPipe,
}

impl Failure {
    pub(crate) fn of_stdout(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Run(format!("cannot write to standard output: {error}")),
        }
    }

    /// Names the file that a message is about.
    pub(crate) fn in_file(self, name: &str) -> Self {
        match self {
            Self::Input(message) if !message.starts_with(name) => {
                Self::Input(format!("{name}: {message}"))
            }
            other => other,
        }
    }

    /// Tells the user, and returns the exit code.
    pub(crate) fn report(self) -> u8 {
        let (message, code) = match self {
            Self::Input(message) => (message, BAD_INPUT),
            Self::Run(message) => (message, FAILED),
            Self::Interrupted => return INTERRUPTED,
            Self::ClosedPipe => return 0,
        };
        terminal::error(&message);
        code
    }
}

impl From<ladder::Error> for Failure {
    fn from(error: ladder::Error) -> Self {
        let kind = if error.is_bad_input() { Self::Input } else { Self::Run };
        kind(error.to_string())
    }
}

impl From<ladder::RuleError> for Failure {
    fn from(error: ladder::RuleError) -> Self {
        Self::Input(error.to_string())
    }
}
