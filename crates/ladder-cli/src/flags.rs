//! The flags that several commands share.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueHint, value_parser};
use ladder::{Engine, Key, RunOptions, Settings};

use crate::failure::Failure;
use crate::input;

/// A setting, the name of its value, and its help.
type Flag = (Key, &'static str, &'static str);

const RULES: &[Flag] = &[
    (Key::Long, "RULE", "When to be long, such as 'close > sma(close, n)'"),
    (Key::Short, "RULE", "When to be short"),
    (Key::ExitLong, "RULE", "When to leave a long"),
    (Key::ExitShort, "RULE", "When to leave a short"),
    (Key::Where, "RULE", "Keep only the points that meet this, such as 'fast < slow'"),
];

const EXECUTION: &[Flag] = &[
    (Key::Fill, "WHEN", "next-open, next-close or close [default: next-open, if there are opens]"),
    (Key::StopLoss, "EXPR", "Stop as a fraction of the entry price: 2%, '2 * atr(14) / close'"),
    (Key::TakeProfit, "EXPR", "Target as a fraction of the entry price"),
    (Key::Trail, "EXPR", "Trailing stop as a fraction of the best price since the entry"),
    (Key::MaxBars, "EXPR", "Leave a position after this many bars"),
    (Key::FlatAt, "HH:MM", "Be flat by this time of each day"),
    (Key::CloseAtEnd, "BOOL", "Close the last position at the last close"),
    (Key::Fee, "EXPR", "Fee on each side, such as 0.05% or 5bp [default: 0]"),
    (Key::Slippage, "EXPR", "How far each fill moves against you [default: 0]"),
    (Key::Size, "EXPR", "Fraction of equity in each trade [default: 1]"),
    (Key::Start, "WHEN", "First date, time or bar number to trade"),
    (Key::End, "WHEN", "Last date, time or bar number to trade"),
    (Key::Tz, "ZONE", "The clock, such as America/New_York [default: the file's]"),
    (Key::BarsPerYear, "N", "For annual figures [default: from the file's times]"),
];

const READING: &[Flag] = &[
    (Key::Columns, "ROLES", "Columns by name or position from 1: time=Datum,close=5"),
    (Key::DateOrder, "ORDER", "dmy or mdy, where the dates do not show which"),
    (Key::Decimal, "MARK", "The decimal mark, . or , where the numbers do not show which"),
    (Key::FileTz, "ZONE", "The zone of times that name none [default: UTC]"),
    (Key::Symbol, "NAME", "The symbol to read, from a file with several"),
    (Key::Adjusted, "BOOL", "Scale the prices to the adjusted close"),
    (Key::SkipBadRows, "BOOL", "Drop faulty rows, and count them in a note"),
    (Key::Holes, "FILL", "hold or zero, to fill holes in the other columns"),
    (Key::Resample, "SPAN", "Build coarser bars, such as 15m, 1h, 1d, 1w or 1mo"),
];
const READING_HEADING: &str = "Reading";

/// `--tz` where there is no strategy.
const CLOCK: Flag =
    (Key::Tz, "ZONE", "The clock for --resample and the table's times [default: the file's]");

/// These choose points and rows, so they mean nothing to a single point.
const SELECTION: &[Flag] = &[
    (Key::Sample, "N", "Run N distinct points drawn from the grid"),
    (Key::Seed, "S", "Seed of that draw [default: 0]"),
    (Key::Shard, "I/N", "Run the I-th of N parts of the grid, counted from 1"),
    (Key::Rank, "METRIC", "Sort by this metric, best first [default: sharpe]"),
    (Key::Top, "K", "Keep the K best rows [default: 20 in a table, otherwise all]"),
    (Key::MinTrades, "N", "Drop rows with fewer closed trades"),
    (
        Key::Metrics,
        "LIST",
        "Names with commas, or all [default: trades,pnl_pp,total_return,sharpe,max_drawdown]",
    ),
];

/// Only `validate` has flags for these, but any command may find them in a strategy file.
const FOLDS: [Key; 3] = [Key::Folds, Key::Train, Key::Anchored];

/// `settings` less those that only a validation reads.
pub(crate) fn without_folds(settings: Settings) -> Settings {
    FOLDS.into_iter().fold(settings, Settings::without)
}

/// `settings` less those that only a sweep or a validation reads.
pub(crate) fn without_selection(settings: Settings) -> Settings {
    SELECTION.iter().fold(without_folds(settings), |settings, &(key, ..)| settings.without(key))
}

/// Whether `key` is on when it is typed alone, and takes a value only after `=`.
pub(crate) fn is_switch(key: Key) -> bool {
    matches!(key, Key::CloseAtEnd | Key::Adjusted | Key::SkipBadRows)
}

fn setting_arg(heading: &'static str, &(key, value, help): &Flag) -> Arg {
    let arg = Arg::new(key.name()).long(key.name()).value_name(value);
    let arg = arg.help(help).help_heading(heading);
    match is_switch(key) {
        true => arg.num_args(0..=1).require_equals(true).default_missing_value("true"),
        false => arg.allow_hyphen_values(true),
    }
}

/// The flags for reading a file, for a command that has no strategy.
#[derive(Debug)]
pub(crate) struct ReadingFlags(pub(crate) Settings);

impl Args for ReadingFlags {
    fn augment_args(command: Command) -> Command {
        command.args(READING.iter().chain([&CLOCK]).map(|flag| setting_arg(READING_HEADING, flag)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ReadingFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let typed = |&(key, ..): &Flag| Some((key, matches.get_one::<String>(key.name())?));
        let values = READING.iter().chain([&CLOCK]).filter_map(typed);
        Ok(Self(values.fold(Settings::new(), |all, (key, text)| all.with(key, text))))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

/// The strategy's flags, kept as text. With `SWEEP`, also those that choose points and rows.
#[derive(Debug)]
pub(crate) struct StrategyFlags<const SWEEP: bool> {
    pub(crate) preset: Option<String>,
    pub(crate) file: Option<PathBuf>,
    values: Vec<(Key, String)>,
    params: Vec<(String, String)>,
    lets: Vec<(String, String)>,
}

impl<const SWEEP: bool> StrategyFlags<SWEEP> {
    pub(crate) fn is_typed(&self, key: Key) -> bool {
        self.values.iter().any(|&(typed, _)| typed == key)
    }

    /// The preset or file, with the flags laid over it.
    pub(crate) fn settings(&self) -> Result<Settings, Failure> {
        for (flag, pairs) in [("param", &self.params), ("let", &self.lets)] {
            let mut seen = std::collections::HashSet::new();
            if let Some((name, _)) = pairs.iter().find(|(name, _)| !seen.insert(name)) {
                return Err(Failure::Input(format!("`--{flag} {name}` is given twice")));
            }
        }
        Ok(self.over(match (&self.preset, &self.file) {
            (Some(name), _) => Settings::preset(name)?,
            (_, Some(path)) => input::read_strategy(path)?,
            _ => Settings::new(),
        }))
    }

    pub(crate) fn over(&self, base: Settings) -> Settings {
        let settings = self.values.iter().fold(base, |all, (key, text)| all.with(*key, text));
        let settings =
            self.lets.iter().fold(settings, |all, (name, text)| all.with_let(name, text));
        self.params.iter().fold(settings, |all, (name, text)| all.with_param(name, text))
    }

    fn groups() -> impl Iterator<Item = (&'static str, &'static Flag)> {
        let selection = if SWEEP { SELECTION } else { &[] };
        [
            ("Strategy", RULES),
            ("Execution", EXECUTION),
            ("Points and rows", selection),
            (READING_HEADING, READING),
        ]
        .into_iter()
        .flat_map(|(heading, flags)| flags.iter().map(move |flag| (heading, flag)))
    }
}

impl<const SWEEP: bool> Args for StrategyFlags<SWEEP> {
    fn augment_args(command: Command) -> Command {
        let arg = |name: &'static str, value: &'static str, help: &'static str| {
            Arg::new(name).long(name).value_name(value).help(help).help_heading("Strategy")
        };
        let pairs = |arg: Arg| arg.action(ArgAction::Append).value_parser(name_and_text);
        let param = if SWEEP {
            arg(
                "param",
                "NAME=VALUES",
                "Values to try: n=5,10,20  n=6..200  x=1%..5%:1%  n=6..200/80",
            )
        } else {
            arg("param", "NAME=VALUE", "The value of a parameter")
        };
        let command = command
            .arg(arg("preset", "NAME", "Start from a built-in strategy: see `ladder presets`"))
            .arg(
                arg("strategy", "FILE.toml", "Start from a strategy file")
                    .value_parser(value_parser!(PathBuf))
                    .value_hint(ValueHint::FilePath)
                    .conflicts_with("preset"),
            )
            .arg(pairs(param))
            .arg(pairs(arg("let", "NAME=EXPR", "Name an expression, for rules and later lets")));
        command.args(Self::groups().map(|(heading, flag)| setting_arg(heading, flag)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const SWEEP: bool> FromArgMatches for StrategyFlags<SWEEP> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let text = |name| matches.get_one::<String>(name).cloned();
        let pairs = |name| matches.get_many(name).into_iter().flatten().cloned().collect();
        let values = Self::groups().filter_map(|(_, &(key, ..))| Some((key, text(key.name())?)));
        Ok(Self {
            preset: text("preset"),
            file: matches.get_one("strategy").cloned(),
            values: values.collect(),
            params: pairs("param"),
            lets: pairs("let"),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

fn name_and_text(typed: &str) -> Result<(String, String), &'static str> {
    let (name, text) = typed.split_once('=').ok_or("write a name, then `=`, then its value")?;
    Ok((name.trim().into(), text.into()))
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Engine")]
pub(crate) struct EngineFlags {
    /// What evaluates the points. Every engine finds the same trades
    #[arg(long, default_value = Engine::default().name(), value_parser = engines())]
    engine: Engine,
    /// The most threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    pub(crate) threads: Option<NonZeroUsize>,
}

impl EngineFlags {
    pub(crate) fn options<'a>(&self) -> RunOptions<'a> {
        let options = RunOptions::new().engine(self.engine);
        self.threads.map_or(options, |threads| options.threads(threads))
    }
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Engine")]
pub(crate) struct GpuFlags {
    /// The GPU to use, by its number or a part of its name in `ladder devices` [default: the first]
    #[arg(long, value_name = "DEVICE")]
    device: Option<String>,
    /// Let a GPU give every row's metrics from f32 sums. Trades and counts stay exact; sharpe, sortino
    /// and calmar are within 0.01 and the others within 0.001, relative above 1
    #[arg(long)]
    f32_metrics: bool,
}

impl GpuFlags {
    pub(crate) fn over<'a>(&'a self, options: RunOptions<'a>) -> RunOptions<'a> {
        let options = options.f32_metrics(self.f32_metrics);
        self.device.as_deref().map_or(options, |device| options.device(device))
    }
}

fn engines() -> impl TypedValueParser<Value = Engine> {
    PossibleValuesParser::new(Engine::ALL.iter().map(|engine| engine.name())).try_map(|name| {
        Engine::ALL.iter().copied().find(|engine| engine.name() == name).ok_or("unknown engine")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_setting_has_one_flag() {
        let mut keys: Vec<Key> = StrategyFlags::<true>::groups().map(|(_, flag)| flag.0).collect();
        keys.extend(FOLDS);
        keys.sort();
        assert_eq!(keys, Key::ALL);
    }
}
