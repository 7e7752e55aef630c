//! `ladder replay`.

use std::io::{self, Write};

use clap::{Args, ValueHint};
use ladder::{Bars, Key, Loaded, Metric, Study, Trade};
use serde_json::json;

use crate::failure::Failure;
use crate::flags::{EngineFlags, StrategyFlags, without_selection};
use crate::input::{self, DataFile};
use crate::output::number::{self, Exact};
use crate::output::parquet::{self, Cell, Kind};
use crate::output::{Format, OutputFlags, ReportFlag, csv, json, table};
use crate::shared::replay_study;
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  ladder replay prices.csv --preset sma-cross --param fast=10 --param slow=50
  ladder replay prices.csv --long 'rsi(close, 2) < 10' --max-bars 5 --out trades.csv";

const COLUMNS: [&str; 9] = [
    "side",
    "entry_bar",
    "entry_time",
    "entry_price",
    "exit_bar",
    "exit_time",
    "exit_price",
    "return",
    "reason",
];

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Replay {
    /// A price file, or - for standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    data: DataFile,
    #[command(flatten)]
    strategy: StrategyFlags<false>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    engine: EngineFlags,
}

impl Replay {
    pub(super) fn run(mut self, command: &str) -> Result<(), Failure> {
        let settings = without_selection(self.strategy.settings()?);
        input::check_all(std::slice::from_ref(&self.data))?;
        let inputs = self.strategy.file.as_deref().into_iter().chain([self.data.on_disk()]);
        let report = self.report.file(command, &mut self.output, inputs.clone())?;
        let file = self.output.file(inputs)?;
        let loaded = self.data.read(&settings, self.engine.threads)?;
        loaded.notes.iter().for_each(|note| terminal::note(note));

        let study = replay_study(&loaded.bars, &settings, self.strategy.is_typed(Key::Where))?;
        let replay = study.replay(&study.only_point()?, &self.engine.options())?;
        study.notes().iter().for_each(|note| terminal::note(note));

        let page = Page { path: self.data.name(), loaded: &loaded, study: &study, replay: &replay };
        let stdout = self.output.stdout_format().map(|format| (format, self.output.stdout()));
        for (format, mut sink) in stdout.into_iter().chain(file) {
            sink.write(|out| match format {
                Format::Table => page.table(out),
                Format::Csv => page.csv(out),
                Format::Json => page.json(out),
                Format::Parquet => page.parquet(out),
            })?;
            sink.finish()?;
        }
        self.output.tell_written(&number::count(replay.trades.len() as u64, "trade"));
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
        write!(out, "{}", table::heading(path, bars, study))?;
        for ((name, values), &value) in study.settings().params().zip(&replay.params) {
            write!(out, ", {name}={}", number::typed_param(value, values))?;
        }
        // Bars without times have no cells for them, and so no headings.
        let headings = COLUMNS.iter().filter(|c| bars.times().is_some() || !c.ends_with("_time"));
        let mut rows = vec![headings.map(ToString::to_string).collect()];
        rows.extend(replay.trades.iter().map(|trade| {
            let trade_return = Some(number::percent(trade.trade_return));
            cells(trade, bars, number::price, trade_return).into_iter().flatten().collect()
        }));
        let trades = if rows.len() > 1 { table::aligned(&rows, 1) } else { "no trades\n".into() };
        let figure = |&m: &Metric| vec![m.name().into(), number::short_metric(&replay.metrics, m)];
        let figures = table::aligned(&Metric::ALL.iter().map(figure).collect::<Vec<_>>(), 1);
        write!(out, "\n\n{trades}\n{figures}\n{}", table::buy_and_hold(study, Metric::ALL))
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        csv::line(out, COLUMNS.map(Some))?;
        self.replay.trades.iter().try_for_each(|trade| {
            let trade_return = trade.trade_return.map(|value| Exact::Float(value).to_string());
            csv::line(out, cells(trade, &self.loaded.bars, Exact::Float, trade_return))
        })
    }

    fn parquet(&self, out: &mut dyn Write) -> io::Result<()> {
        use Kind::{Float, Integer, Text};
        let time = Kind::Time { zone: "UTC" };
        let kinds = [Text, Integer, time, Float, Integer, time, Float, Float, Text];
        let mut parquet = parquet::Writer::new(COLUMNS.into_iter().zip(kinds))?;
        let times = self.loaded.bars.times();
        let time = |bar: usize| times.map_or(Cell::Null, |times| Cell::Time(times.epoch_ns()[bar]));
        for trade in &self.replay.trades {
            let cells = [
                Cell::Text(trade.side.name()),
                Cell::Integer(trade.entry_bar as i64),
                time(trade.entry_bar),
                Cell::Float(trade.entry_price),
                Cell::Integer(trade.exit_bar as i64),
                time(trade.exit_bar),
                Cell::Float(trade.exit_price),
                trade.trade_return.map_or(Cell::Null, Cell::Float),
                Cell::Text(trade.reason.name()),
            ];
            parquet.row(out, cells)?;
        }
        parquet.finish(out)
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { path, loaded, study, replay } = self;
        out.write_all(json::OPENING.as_bytes())?;
        json::member(out, "data", vec![json::data(path, loaded, study.bars_per_year())])?;
        json::member(out, "strategy", json!(without_selection(study.settings().clone())))?;
        write!(out, "  \"params\": ")?;
        let keys: Vec<String> = study.param_names().into_iter().map(json::text).collect();
        json::params(out, &keys, &replay.params)?;
        write!(out, ",\n  \"metrics\": {{")?;
        json::metrics(out, Metric::ALL, &replay.metrics)?;
        write!(out, "}},\n  \"trades\": [")?;
        for (at, trade) in replay.trades.iter().enumerate() {
            let trade = json!({
                "side": trade.side.name(),
                "entry_bar": trade.entry_bar,
                "entry_time": json::time(&loaded.bars, trade.entry_bar),
                "entry_price": trade.entry_price,
                "exit_bar": trade.exit_bar,
                "exit_time": json::time(&loaded.bars, trade.exit_bar),
                "exit_price": trade.exit_price,
                "return": trade.trade_return,
                "reason": trade.reason.name(),
            });
            json::before_item(out, at == 0)?;
            write!(out, "{trade}")?;
        }
        writeln!(out, "\n  ]\n}}")
    }
}

/// A trade in the order of [`COLUMNS`].
fn cells(
    trade: &Trade,
    bars: &Bars,
    price: fn(f64) -> Exact,
    trade_return: Option<String>,
) -> [Option<String>; COLUMNS.len()] {
    [
        Some(trade.side.name().into()),
        Some(trade.entry_bar.to_string()),
        json::time(bars, trade.entry_bar),
        Some(price(trade.entry_price).to_string()),
        Some(trade.exit_bar.to_string()),
        json::time(bars, trade.exit_bar),
        Some(price(trade.exit_price).to_string()),
        trade_return,
        Some(trade.reason.name().into()),
    ]
}
