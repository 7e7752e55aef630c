//! `ladder validate`.

mod summary;

use std::io::{self, Write};

use clap::{Args, ValueHint};
use ladder::{Fold, Study, Validation};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::flags::{EngineFlags, ValidateFlags};
use crate::input::{DataFile, Input};
use crate::interrupt::Deferred;
use crate::output::destination::{Format, OutputFlags};
use crate::output::records::Records;
use crate::output::report::{ReportFile, ReportFlag};
use crate::output::{json, replay_command, table};
use crate::{progress, terminal};

const EXAMPLES: &str = "\
Examples:
  ladder validate prices.csv --preset sma-cross --fee 0.05%
  ladder validate prices.csv --preset macd --folds 6 --anchored --report checks.html";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Validate {
    /// A price file, or - for standard input. A portfolio or a pool takes several, or a folder
    #[arg(value_name = "FILE", required = true, value_hint = ValueHint::FilePath)]
    data: Vec<DataFile>,
    #[command(flatten)]
    strategy: ValidateFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    engine: EngineFlags,
}

impl Validate {
    pub(super) fn run(mut self, command: &str) -> Result<(), Failure> {
        let (typed, settings) = (&self.strategy.0, self.strategy.0.settings()?);
        let input = Input::only(&self.data, &settings, "--pool, --positions or --weight")?;
        let inputs = typed.inputs(&settings).chain(input.on_disk());
        let report = self.report.file(command, &mut self.output, inputs.clone())?;
        let file = self.output.file(OutputFlags::ENDINGS, inputs)?;
        let interrupt = Deferred::begin();
        let loaded = input.read_unless_pressed(&settings, self.engine.threads, &interrupt)?;
        let loaded = loaded.ok_or(Failure::Interrupted)?;
        loaded.notes().iter().for_each(|note| terminal::note(note));
        let study = Study::of(loaded.data(), &settings)?;
        study.notes().iter().for_each(|note| terminal::note(note));

        let bar = progress::Bar::new(true);
        let show = |progress| bar.show(progress);
        let tell = |note: &str| bar.note(note);
        let options = self.engine.options().cancel_on(interrupt.flag()).on_note(&tell);
        let validation = study.validate(&options.on_progress(&show))?;
        drop(bar);
        validation.run.notes.iter().for_each(|note| terminal::note(note));

        let (run, name) = (&validation.run, input.name());
        let winner = validation.winner.as_ref();
        let command =
            winner.map(|row| replay_command::new((typed, &settings), &input, &study, row));
        let replay = command.as_ref().zip(winner).map(|(command, row)| command.of(row));
        let folds = validation.walk_forward.as_ref().map_or(&[][..], |walk| &walk.folds);
        let write = |format, out: &mut dyn Write| match format {
            Format::Table => {
                out.write_all(summary::table(&name, &study, &validation, &replay).as_bytes())
            }
            Format::Json => write_json(out, json::all_data(&name, &loaded, &study), &validation),
            _ => {
                Records::all(format, out, &Fold::columns(study.settings(), study.metrics()), folds)
            }
        };
        let write_report = |file: ReportFile| {
            let about = file.about(&input, &loaded, command.as_ref().zip(winner));
            file.write(&ladder_report::validation(&about, &study, &validation), run.partial)
        };
        if run.partial {
            // The exit code is 130 even if the reader has gone.
            let format = self.output.stdout_format().unwrap_or(Format::Table);
            let _ = self.output.stdout().all(|out| write(format, out));
            self.output.tell_interrupted(run, "no check was made");
            return report.map_or(Ok(()), write_report).and(Err(Failure::Interrupted));
        }
        self.output.write(file, write)?;
        if self.output.has_table() {
            terminal::say(&table::timing(run));
        }
        self.output.tell_written("the validation");
        report.map_or(Ok(()), write_report)
    }
}

fn write_json(out: &mut dyn Write, data: Vec<Value>, validation: &Validation) -> io::Result<()> {
    out.write_all(json::OPENING.as_bytes())?;
    json::members(out, &json!({"data": data, "strategy": validation.settings}))?;
    let mut members = json!(validation);
    if let Some(members) = members.as_object_mut() {
        // Keys keep their places from one release to the next.
        let place = members.keys().take_while(|key| *key != "verdicts").count() + 1;
        members.shift_insert(place, "run".into(), json!(validation.run));
    }
    json::members(out, &members)?;
    out.write_all(json::CLOSING.as_bytes())
}
