//! `ladder inspect`.

mod clean;
mod clock;
mod report;
mod survey;

use clap::{Args, ValueHint};
use ladder::{Key, Reader};

use self::report::Report;
use crate::failure::Failure;
use crate::flags::InspectFlags;
use crate::input::{self, DataFile};
use crate::output::destination::{Format, OutputFlags};
use crate::progress::Loading;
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
    reading: InspectFlags,
    #[command(flatten)]
    output: OutputFlags,
}

impl Inspect {
    pub(super) fn run(self) -> Result<(), Failure> {
        let settings = &self.reading.0.flags;
        input::check_all(std::slice::from_ref(&self.data))?;
        let file = self.output.file(&["csv", "parquet"], [self.data.on_disk()])?;
        let bar = Loading::new();
        let loaded =
            self.data.read(Reader::new(settings).on_progress(&|progress| bar.show(progress)))?;
        drop(bar);
        let zone = settings.get(Key::Tz).and_then(|name| ladder_core::clock::zone(name.trim()));
        // The table has the notes in it.
        if self.output.stdout_format() != Some(Format::Table) {
            loaded.notes.iter().for_each(|note| terminal::note(note));
        }

        let report = || Report::new(self.data.name(), &loaded, zone.as_ref());
        self.output.write(file, |format, out| match format {
            Format::Table => report().table(out),
            Format::Json => report().json(out),
            Format::Csv | Format::Parquet => clean::write(format, out, &loaded.bars, settings),
        })?;
        self.output.tell_written(&terminal::count(loaded.bars.count() as u64, "bar"));
        Ok(())
    }
}
