//! `ladder validate`.

mod folds;
mod summary;

use std::io::{self, Write};

use clap::{Args, ValueHint};
use ladder::{Key, Loaded, Settings, Study, Validation};
use ladder_report::About;
use serde_json::json;

use crate::failure::Failure;
use crate::flags::{EngineFlags, StrategyFlags};
use crate::input::{self, DataFile};
use crate::interrupt::Deferred;
use crate::output::{Format, OutputFlags, ReportFile, ReportFlag, Sink, json, number};
use crate::{progress, terminal};

const EXAMPLES: &str = "\
Examples:
  ladder validate prices.csv --preset sma-cross --fee 0.05%
  ladder validate prices.csv --preset macd --folds 6 --anchored --report checks.html";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Validate {
    /// A price file, or - for standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    data: DataFile,
    #[command(flatten)]
    strategy: StrategyFlags<true>,
    #[command(flatten)]
    folds: FoldFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    engine: EngineFlags,
}

/// They stay text, as a strategy file's do, and the library checks both.
#[derive(Args, Debug)]
#[command(next_help_heading = "Walk-forward")]
struct FoldFlags {
    /// Test blocks, each traded by the best point of the blocks before it [default: 12]
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    folds: Option<String>,
    /// Blocks that each fold chooses its point on [default: 3]
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    train: Option<String>,
    /// Choose on every block from the first
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true")]
    anchored: Option<String>,
}

impl FoldFlags {
    fn over(&self, base: Settings) -> Settings {
        let flags =
            [(Key::Folds, &self.folds), (Key::Train, &self.train), (Key::Anchored, &self.anchored)];
        let typed = flags.into_iter().filter_map(|(key, text)| Some((key, text.as_ref()?)));
        typed.fold(base, |all, (key, text)| all.with(key, text))
    }
}

impl Validate {
    pub(super) fn run(mut self, command: &str) -> Result<(), Failure> {
        let settings = self.folds.over(self.strategy.settings()?);
        input::check_all(std::slice::from_ref(&self.data))?;
        let inputs = self.strategy.file.as_deref().into_iter().chain([self.data.on_disk()]);
        let report = self.report.file(command, &mut self.output, inputs.clone())?;
        let file = self.output.file(inputs)?;
        let interrupt = Deferred::begin();
        let loaded = self.data.read_unless_pressed(&settings, self.engine.threads, &interrupt)?;
        let loaded = loaded.ok_or(Failure::Interrupted)?;
        loaded.notes.iter().for_each(|note| terminal::note(note));
        let study = Study::new(&loaded.bars, &settings)?;
        study.notes().iter().for_each(|note| terminal::note(note));

        let bar = progress::Bar::new(true);
        let show = |progress| bar.show(progress);
        let options = self.engine.options().cancel_on(interrupt.flag());
        let validation = study.validate(&options.on_progress(&show))?;
        drop(bar);
        validation.run.notes.iter().for_each(|note| terminal::note(note));

        let page = Page { command: &self, loaded: &loaded, study: &study, validation: &validation };
        let (format, run) = (self.output.stdout_format(), &validation.run);
        if run.partial {
            // The exit code is 130 even if the reader has gone.
            let _ = page.write(format.unwrap_or(Format::Table), self.output.stdout());
            let untouched =
                self.output.out().map(|p| format!(", and {} is untouched", p.display()));
            let (points, untouched) =
                (number::count(run.points, "point"), untouched.unwrap_or_default());
            terminal::note(&format!("interrupted after {points}: no check was made{untouched}"));
            report.map(|report| page.report(report)).transpose()?;
            return Err(Failure::Interrupted);
        }
        let stdout = format.map(|format| (format, self.output.stdout()));
        stdout.into_iter().chain(file).try_for_each(|(format, sink)| page.write(format, sink))?;
        if matches!(format, None | Some(Format::Table)) {
            terminal::say(&super::sweep::summary::timing(run));
        }
        self.output.tell_written("the validation");
        report.map_or(Ok(()), |report| page.report(report))
    }
}

struct Page<'a> {
    command: &'a Validate,
    loaded: &'a Loaded,
    study: &'a Study<'a>,
    validation: &'a Validation,
}

impl Page<'_> {
    fn write(&self, format: Format, mut sink: Sink) -> Result<(), Failure> {
        sink.write(|out| match format {
            Format::Table => out.write_all(self.table().as_bytes()),
            Format::Csv => self.csv(out),
            Format::Json => self.json(out),
            Format::Parquet => self.parquet(out),
        })?;
        sink.finish()
    }

    fn report(&self, file: ReportFile) -> Result<(), Failure> {
        let about = file.about(&self.command.data, self.loaded);
        let about = self.replay_command().into_iter().fold(about, About::replay_command);
        let page = ladder_report::validation(&about, self.study, self.validation);
        file.write(&page, self.validation.run.partial)
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { command, loaded, study, validation } = self;
        let data = json::data(&command.data.name(), loaded, study.bars_per_year());
        out.write_all(json::OPENING.as_bytes())?;
        json::member(out, "data", vec![data])?;
        json::member(out, "strategy", json!(validation.settings))?;
        for (key, value) in json!(validation).as_object().into_iter().flatten() {
            json::member(out, key, value.clone())?;
        }
        writeln!(out, "  \"run\": {}\n}}", json::run(&validation.run))
    }
}
