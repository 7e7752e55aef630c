//! A buffered destination whose errors are [`Failure`]s that name it.

use std::io::{self, BufWriter, Stdout, Write};
use std::path::PathBuf;

use ladder::OutFile;

use crate::failure::Failure;

const BUFFER_BYTES: usize = 1 << 16;

pub(crate) struct Sink(Target);

enum Target {
    Stdout {
        writer: BufWriter<Stdout>,
        beside_a_file: bool,
    },
    File(OutFile),
    /// Standard output, after its reader left while a file was still to be written.
    Closed,
}

impl Sink {
    pub(crate) fn stdout(beside_a_file: bool) -> Self {
        let writer = BufWriter::with_capacity(BUFFER_BYTES, io::stdout());
        Self(Target::Stdout { writer, beside_a_file })
    }

    pub(crate) fn file(file: OutFile) -> Self {
        crate::interrupt::remove_on_exit(file.temporary_path());
        Self(Target::File(file))
    }

    pub(crate) fn is_file(&self) -> bool {
        matches!(self.0, Target::File(_))
    }

    pub(crate) fn write(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        match &mut self.0 {
            Target::Stdout { writer, beside_a_file } => {
                match write(writer).map_err(Failure::of_stdout) {
                    Err(Failure::ClosedPipe) if *beside_a_file => self.0 = Target::Closed,
                    outcome => return outcome,
                }
                Ok(())
            }
            Target::File(file) => Ok(file.write(write)?),
            Target::Closed => Ok(()),
        }
    }

    /// Passes what is buffered to a reader who may be waiting. A file has none until it is whole.
    pub(crate) fn flush(&mut self) -> Result<(), Failure> {
        if self.is_file() { Ok(()) } else { self.write(|out| out.flush()) }
    }

    /// Has `write` make all of the output.
    pub(crate) fn all(
        mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        self.write(write)?;
        self.finish()
    }

    /// Ends the output of an interrupted run. A file takes another name, which it returns.
    pub(crate) fn finish_as_partial(mut self) -> Result<Option<PathBuf>, Failure> {
        match self.0 {
            Target::File(file) => Ok(Some(file.commit_as_partial()?)),
            _ => self.flush().map(|()| None),
        }
    }

    /// Ends the output. A file that is dropped without this never takes its name.
    pub(crate) fn finish(mut self) -> Result<(), Failure> {
        match self.0 {
            Target::File(file) => Ok(file.commit()?),
            _ => self.flush(),
        }
    }
}

/// Writes all of a command's output, where that is one short text.
pub(crate) fn print(text: &[u8]) -> Result<(), Failure> {
    Sink::stdout(false).all(|out| out.write_all(text))
}
