//! A buffered destination whose errors are [`Failure`]s that name it.

use std::io::{self, BufWriter, Stdout, Write};
use std::path::Path;

use super::out_file::OutFile;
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

    pub(crate) fn file<'a>(
        flag: &str,
        path: &Path,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self, Failure> {
        OutFile::create(flag, path, inputs, BUFFER_BYTES).map(|file| Self(Target::File(file)))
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
            Target::File(file) => file.write(write),
            Target::Closed => Ok(()),
        }
    }

    /// Passes what is buffered to a reader who may be waiting. A file has none until it is whole.
    pub(crate) fn flush(&mut self) -> Result<(), Failure> {
        if self.is_file() { Ok(()) } else { self.write(|out| out.flush()) }
    }

    /// Ends the output. A file that is dropped without this never takes its name.
    pub(crate) fn finish(mut self) -> Result<(), Failure> {
        match self.0 {
            Target::File(file) => file.commit(),
            _ => self.flush(),
        }
    }
}
