//! The `ladder` command: flags in, text out. Every strategy setting is checked by the library.

mod commands;
mod failure;
mod flags;
mod input;
mod interrupt;
mod output;
mod progress;
#[doc(hidden)]
pub mod shared;
mod terminal;

use std::ffi::OsString;

use clap::Parser;

use crate::commands::Cli;
use crate::failure::Failure;

/// Runs a command line, whose first word is the program's name, and returns the exit code.
///
/// It takes over the process's handling of Ctrl-C.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    interrupt::install();
    let words: Vec<OsString> = args.into_iter().map(Into::into).collect();
    let outcome = match Cli::try_parse_from(&words) {
        Ok(cli) => cli.run(&output::shell::command(&words)),
        Err(usage) if usage.use_stderr() => {
            let text = usage.render().to_string();
            match text.trim_end().strip_prefix("error: ") {
                Some(message) => Err(Failure::Input(message.into())),
                None => {
                    terminal::say(text.trim_end());
                    return failure::BAD_INPUT;
                }
            }
        }
        Err(help) => help.print().map_err(Failure::of_stdout),
    };
    outcome.map_or_else(Failure::report, |()| 0)
}
