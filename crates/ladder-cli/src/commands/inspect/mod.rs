//! `ladder inspect`.

mod clean;
mod clock;
mod report;
mod survey;

use clap::{Args, ValueHint};
use ladder::Key;

use self::report::Report;
use crate::failure::Failure;
use crate::flags::ReadingFlags;
use crate::input::{self, DataFile};
use crate::output::{Format, OutputFlags, number};
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  ladder inspect export.csv
  ladder inspect export.csv --columns time=Datum,close=Schluss --date-order dmy
  ladder inspect minutes.csv.gz --resample 1h --out hours.parquet";

const OUT_HELP: &str = "Write the bars as read to a .csv or .parquet file, whole or not at all";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES, mut_arg("out", |out| out.help(OUT_HELP)))]
pub(crate) struct Inspect {
    /// A price file, or - for standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    data: DataFile,
    #[command(flatten)]
    reading: ReadingFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Inspect {
    pub(super) fn run(self) -> Result<(), Failure> {
        let ReadingFlags(settings) = &self.reading;
        let zone = settings.get(Key::Tz).map(clock::of_flag).transpose()?;
        input::check_all(std::slice::from_ref(&self.data))?;
        let known = [("csv", Format::Csv), ("parquet", Format::Parquet)];
        let file = self.output.file_of(&known, [self.data.on_disk()])?;
        let loaded = self.data.read(settings, None)?;
        let format = self.output.stdout_format();
        // The table has the notes in it.
        if format != Some(Format::Table) {
            loaded.notes.iter().for_each(|note| terminal::note(note));
        }

        let report = || Report::new(self.data.name(), &loaded, zone.as_ref());
        let stdout = format.map(|format| (format, self.output.stdout()));
        for (format, mut sink) in stdout.into_iter().chain(file) {
            sink.write(|out| match format {
                Format::Table => report().table(out),
                Format::Json => report().json(out),
                Format::Csv => clean::csv(out, &loaded.bars),
                Format::Parquet => clean::parquet(out, &loaded.bars, settings),
            })?;
            sink.finish()?;
        }
        self.output.tell_written(&number::count(loaded.bars.count() as u64, "bar"));
        Ok(())
    }
}
