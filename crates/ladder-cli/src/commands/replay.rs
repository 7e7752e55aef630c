//! `ladder replay`.

use std::io::{self, Write};

use clap::{Args, ValueHint};
use ladder::{Columns, Command, Key, Loaded, Metric, Row, Study, Trade, Unit};
use serde_json::json;

use crate::failure::Failure;
use crate::flags::{EngineFlags, ReplayFlags};
use crate::input::{self, DataFile};
use crate::output::destination::{Format, OutputFlags};
use crate::output::records::Records;
use crate::output::report::ReportFlag;
use crate::output::{json, table};
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  ladder replay prices.csv --preset sma-cross --param fast=10 --param slow=50
  ladder replay prices.csv --long 'rsi(close, 2) < 10' --max-bars 5 --out trades.csv";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Replay {
    /// A price file, or - for standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    data: DataFile,
    #[command(flatten)]
    strategy: ReplayFlags,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    engine: EngineFlags,
}

impl Replay {
    pub(super) fn run(mut self, command: &str) -> Result<(), Failure> {
        let (typed, settings) = (&self.strategy.0, self.strategy.0.settings()?);
        input::check_all(std::slice::from_ref(&self.data))?;
        let inputs = typed.inputs(&settings).chain([self.data.on_disk()]);
        let report = self.report.file(command, &mut self.output, inputs.clone())?;
        let file = self.output.file(OutputFlags::ENDINGS, inputs)?;
        let loaded = self.data.read(&settings, self.engine.threads)?;
        loaded.notes.iter().for_each(|note| terminal::note(note));

        let study =
            Study::for_replay(&loaded.bars, &settings, typed.flags.get(Key::Where).is_some())?;
        let replay = study.replay(&study.only_point()?, &self.engine.options())?;
        study
            .notes()
            .iter()
            .chain(&replay.open_loss_note(Metric::ALL))
            .for_each(|note| terminal::note(note));

        let page = Page { path: self.data.name(), loaded: &loaded, study: &study, replay: &replay };
        self.output.write(file, |format, out| match format {
            Format::Table => page.table(out),
            Format::Json => page.json(out),
            _ => Records::all(format, out, &Trade::columns(&loaded.bars), &replay.trades),
        })?;
        self.output.tell_written(&terminal::count(replay.trades.len() as u64, "trade"));
        if let Some(report) = report {
            let page = ladder_report::replay(&report.about(&self.data, &loaded), &study, &replay)?;
            report.write(&page, false)?;
        }
        Ok(())
    }
}

struct Page<'a> {
    path: String,
    loaded: &'a Loaded,
    study: &'a Study<'a>,
    replay: &'a ladder::Replay,
}

impl Page<'_> {
    fn table(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { path, loaded: Loaded { bars, .. }, study, replay } = self;
        write!(out, "{}", table::heading(path, study))?;
        for ((name, values), &value) in study.settings().params().zip(&replay.params) {
            write!(out, ", {name}={}", Unit::of_param(values).show(value))?;
        }
        let is_blank = |unit| unit == Unit::Time && bars.times().is_none();
        let trades = match replay.trades.is_empty() {
            true => "no trades\n".into(),
            false => table::of(&Trade::columns(bars), &replay.trades, is_blank),
        };
        let figure = |&m: &Metric| vec![m.name().into(), m.unit().show(replay.metrics.get(m))];
        let mut figures: Vec<_> = Metric::ALL.iter().map(figure).collect();
        if let Some(open) = replay.open_return() {
            let line = vec!["open trade".into(), Unit::Fraction.show(open)];
            figures.insert(Metric::ProfitFactor as usize + 1, line);
        }
        let figures = table::aligned(&figures, 1);
        write!(out, "\n\n{trades}\n{figures}\n{}", table::buy_and_hold(study, Metric::ALL))
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { path, loaded, study, replay } = self;
        let row = Row::new(0, replay.params.clone(), replay.metrics);
        let columns = Row::columns(Columns::default(), study.settings(), Metric::ALL);
        let mut metrics = json!(columns.record(&row));
        let head = json!({
            "data": [json::data(path, loaded, study.bars_per_year())],
            "strategy": study.settings().clone().for_command(Command::Replay),
            "params": metrics.as_object_mut().and_then(|row| row.shift_remove("params")),
            "metrics": metrics,
        });
        out.write_all(json::OPENING.as_bytes())?;
        json::members(out, &head)?;
        json::key(out, "trades")?;
        Records::all(Format::Json, out, &Trade::columns(&loaded.bars), &replay.trades)?;
        out.write_all(json::CLOSING.as_bytes())
    }
}
