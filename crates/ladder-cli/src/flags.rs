//! The flags that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches, ValueHint, value_parser};
use ladder::{Command, Engine, Key, Reader, RunOptions, Settings};

use crate::failure::Failure;
use crate::terminal;

/// A constant parameter cannot be an enum, so [`SettingFlags`] takes a place in this list.
const COMMANDS: [Command; 4] =
    [Command::Inspect, Command::Replay, Command::Sweep, Command::Validate];
pub(crate) type InspectFlags = SettingFlags<0>;
pub(crate) type ReplayFlags = SettingFlags<1>;
pub(crate) type SweepFlags = SettingFlags<2>;
pub(crate) type ValidateFlags = SettingFlags<3>;

/// A flag for each setting that one command takes.
#[derive(Debug)]
pub(crate) struct SettingFlags<const COMMAND: usize>(pub(crate) Typed);

/// The settings as they were typed.
#[derive(Debug)]
pub(crate) struct Typed {
    command: Command,
    pub(crate) preset: Option<String>,
    pub(crate) file: Option<PathBuf>,
    pub(crate) flags: Settings,
    /// A parameter, a let or a symbol that was given twice, with its flag.
    repeated: Option<String>,
}

impl Typed {
    /// The preset or file, with the flags laid over it, and with the other symbols' bars.
    pub(crate) fn settings(&self) -> Result<Settings, Failure> {
        if let Some(flag) = &self.repeated {
            return Err(Failure::Input(format!("`{flag}` is given twice")));
        }
        let base = match (&self.preset, &self.file) {
            (Some(name), _) => Settings::preset(name)?,
            (_, Some(path)) => Settings::from_file(path)?,
            _ => Settings::new(),
        };
        let (settings, notes) =
            Reader::new(&base.for_command(self.command).overridden_by(&self.flags))
                .read_others()?;
        notes.iter().for_each(|note| terminal::note(note));
        Ok(settings)
    }

    /// The strategy file, the other symbols' files and the checkpoint, which no output may replace.
    pub(crate) fn inputs<'a>(
        &'a self,
        settings: &'a Settings,
    ) -> impl Iterator<Item = &'a Path> + Clone {
        self.file
            .iter()
            .chain(settings.others().iter().flat_map(|other| &other.path))
            .map(PathBuf::as_path)
            .chain(settings.get(Key::Checkpoint).map(Path::new))
    }
}

fn keys_of(command: Command) -> impl Iterator<Item = Key> {
    Key::ALL.iter().copied().filter(move |key| key.is_for(command))
}

fn setting_arg(key: Key) -> Arg {
    let default = key.default_text().filter(|_| !key.is_switch());
    let help =
        default.map_or(key.help().into(), |text| format!("{} [default: {text}]", key.help()));
    let arg = Arg::new(key.name()).long(key.name()).value_name(key.value_name());
    let arg = arg.help(help).help_heading(key.heading());
    match key.is_switch() {
        true => arg.num_args(0..=1).require_equals(true).default_missing_value("true"),
        false => arg.allow_hyphen_values(true),
    }
}

/// Those that give a strategy its start, its parameters, its lets and its other symbols.
fn strategy_args(command: Command) -> [Arg; 5] {
    let arg = |name: &'static str, value: &'static str, help: &'static str| {
        Arg::new(name).long(name).value_name(value).help(help).help_heading(Key::Long.heading())
    };
    let pairs = |arg: Arg| arg.action(ArgAction::Append).value_parser(name_and_text);
    let file = arg("strategy", "FILE.toml", "Start from a strategy file");
    [
        arg("preset", "NAME", "Start from a built-in strategy: see `ladder presets`"),
        file.value_parser(value_parser!(PathBuf))
            .value_hint(ValueHint::FilePath)
            .conflicts_with("preset"),
        pairs(match command {
            Command::Replay => arg("param", "NAME=VALUE", "The value of a parameter"),
            _ => arg(
                "param",
                "NAME=VALUES",
                "Values to try: n=5,10,20  n=6..200  x=1%..5%:1%  n=6..200/80",
            ),
        }),
        pairs(arg("let", "NAME=EXPR", "Name an expression, for rules and later lets")),
        pairs(arg("with", "NAME=FILE", "Another symbol's prices, which rules read as of(NAME, x)")),
    ]
}

impl<const COMMAND: usize> Args for SettingFlags<COMMAND> {
    fn augment_args(parser: clap::Command) -> clap::Command {
        let command = COMMANDS[COMMAND];
        let strategy = Key::Long.is_for(command).then(|| strategy_args(command));
        parser.args(strategy.into_iter().flatten().chain(keys_of(command).map(setting_arg)))
    }

    fn augment_args_for_update(parser: clap::Command) -> clap::Command {
        Self::augment_args(parser)
    }
}

impl<const COMMAND: usize> FromArgMatches for SettingFlags<COMMAND> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let (command, text) = (COMMANDS[COMMAND], |name| matches.get_one::<String>(name));
        let values = keys_of(command).filter_map(|key| Some((key, text(key.name())?)));
        let mut flags = values.fold(Settings::new(), |all, (key, text)| all.with(key, text));
        if !Key::Long.is_for(command) {
            return Ok(Self(Typed { command, preset: None, file: None, flags, repeated: None }));
        }
        let mut repeated = None;
        for flag in ["param", "let", "with"] {
            let mut seen = std::collections::HashSet::new();
            for (name, text) in matches.get_many::<(String, String)>(flag).into_iter().flatten() {
                if !seen.insert(name) {
                    repeated.get_or_insert(format!("--{flag} {name}"));
                }
                flags = match flag {
                    "let" => flags.with_let(name, text),
                    "with" => flags.with_other_file(name, text),
                    _ => flags.with_param(name, text),
                };
            }
        }
        let (preset, file) = (text("preset").cloned(), matches.get_one("strategy").cloned());
        Ok(Self(Typed { command, preset, file, flags, repeated }))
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
