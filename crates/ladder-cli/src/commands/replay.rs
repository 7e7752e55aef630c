//! `ladder replay`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueHint};
use ladder::{Columns, Command, Contribution, Key, Metric, Next, Row, Study, Unit};
use serde_json::json;

use crate::failure::Failure;
use crate::flags::{EngineFlags, ReplayFlags};
use crate::input::{DataFile, Input, Prices};
use crate::output::destination::{Format, OutputFlags, claim};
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
    /// A price file, or - for standard input. A portfolio takes several, or a folder
    #[arg(value_name = "FILE", required = true, value_hint = ValueHint::FilePath)]
    data: Vec<DataFile>,
    #[command(flatten)]
    strategy: ReplayFlags,
    #[command(flatten)]
    output: OutputFlags,
    /// Also write each bar's indicators, conditions, position, stop and target, or a portfolio's weights
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Output")]
    bars_out: Option<PathBuf>,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    engine: EngineFlags,
}

impl Replay {
    pub(super) fn run(mut self, command: &str) -> Result<(), Failure> {
        let (typed, settings) = (&self.strategy.0, self.strategy.0.settings()?);
        let input = Input::only(&self.data, &settings, "--positions or --weight")?;
        let inputs = typed.inputs(&settings).chain(input.on_disk());
        let report = self.report.file(command, &mut self.output, inputs.clone())?;
        let file = self.output.file(OutputFlags::ENDINGS, inputs.clone())?;
        self.output.check_apart("--bars-out", self.bars_out.as_deref())?;
        let bars_file = self
            .bars_out
            .as_ref()
            .map(|path| claim("--bars-out", path, OutputFlags::ENDINGS, inputs))
            .transpose()?;
        let loaded = input.read(&settings, self.engine.threads)?;
        loaded.notes().iter().for_each(|note| terminal::note(note));

        let study =
            Study::of_replay(loaded.data(), &settings, typed.flags.get(Key::Where).is_some())?;
        let replay = study.replay(&study.only_point()?, &self.engine.options())?;
        study
            .notes()
            .iter()
            .chain(&replay.notes(Metric::ALL))
            .for_each(|note| terminal::note(note));

        let next = study.next_orders(&replay.params, &self.engine.options())?;
        let page = Page {
            path: input.name(),
            loaded: &loaded,
            study: &study,
            replay: &replay,
            next: &next,
        };
        self.output.write(file, |format, out| match format {
            Format::Table => page.table(out),
            Format::Json => page.json(out),
            _ => Records::all(format, out, &study.trade_columns(), &replay.trades),
        })?;
        self.output.tell_written(&terminal::count(replay.trades.len() as u64, "trade"));
        if let Some(((format, sink), path)) = bars_file.zip(self.bars_out.as_ref()) {
            let columns = study.bar_columns(&replay.params, &self.engine.options())?;
            sink.all(|out| Records::all(format, out, &columns, &Vec::from_iter(study.range())))?;
            terminal::wrote(&terminal::count(study.range().len() as u64, "bar"), path);
        }
        if let Some(report) = report {
            let page =
                ladder_report::replay(&report.about(&input, &loaded, None), &study, &replay)?;
            report.write(&page, false)?;
        }
        Ok(())
    }
}

struct Page<'a> {
    path: String,
    loaded: &'a Prices,
    study: &'a Study<'a>,
    replay: &'a ladder::Replay,
    next: &'a [Next],
}

impl Page<'_> {
    fn table(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { path, study, replay, next, .. } = self;
        write!(out, "{}", table::heading(path, study))?;
        for ((name, values), &value) in study.settings().params().zip(&replay.params) {
            write!(out, ", {name}={}", Unit::of_param(values).show(value))?;
        }
        let is_blank = |unit| unit == Unit::Time && study.bars().times().is_none();
        let trades = match replay.trades.is_empty() {
            true => "no trades\n".into(),
            false => table::of(&study.trade_columns(), &replay.trades, is_blank),
        };
        let figure = |&m: &Metric| vec![m.name().into(), m.unit().show(replay.metrics.get(m))];
        let mut figures: Vec<_> = Metric::ALL.iter().map(figure).collect();
        if let Some(open) = replay.open_return() {
            let line = vec!["open trade".into(), Unit::Fraction.show(open)];
            figures.insert(Metric::ProfitFactor as usize + 1, line);
        }
        let figures = table::aligned(&figures, 1);
        let symbols = (!replay.symbols.is_empty())
            .then(|| table::of(&Contribution::columns(), &replay.symbols, |_| false) + "\n");
        write!(
            out,
            "\n\n{trades}\n{}{figures}\n{}",
            symbols.unwrap_or_default(),
            table::buy_and_hold(study, Metric::ALL)
        )?;
        match next.is_empty() {
            true => writeln!(out, "\nafter the last close: no position and no order"),
            false => write!(
                out,
                "\nafter the last close:\n{}",
                table::of(&Next::columns(study, next), next, |_| false)
            ),
        }
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { path, loaded, study, replay, next } = self;
        let row = Row::new(0, replay.params.clone(), replay.metrics);
        let columns = Row::columns(Columns::default(), study.settings(), Metric::ALL);
        let mut metrics = json!(columns.record(&row));
        let head = json!({
            "data": json::all_data(path, loaded, study),
            "strategy": study.settings().clone().for_command(Command::Replay),
            "params": metrics.as_object_mut().and_then(|row| row.shift_remove("params")),
            "metrics": metrics,
        });
        out.write_all(json::OPENING.as_bytes())?;
        json::members(out, &head)?;
        json::key(out, "trades")?;
        Records::all(Format::Json, out, &study.trade_columns(), &replay.trades)?;
        json::key(out, "next")?;
        if study.symbols().is_empty() {
            json::value(out, Next::columns(study, next).record(&next[0]))?;
        } else {
            Records::all(Format::Json, out, &Next::columns(study, next), next)?;
            json::key(out, "symbols")?;
            Records::all(Format::Json, out, &Contribution::columns(), &replay.symbols)?;
        }
        out.write_all(json::CLOSING.as_bytes())
    }
}
