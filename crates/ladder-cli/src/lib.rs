//! The `ladder` command: flags in, text out. Every strategy setting is checked by the library.

mod commands;
mod failure;
mod flags;
mod input;
mod interrupt;
mod output;
mod progress;
mod system;
mod terminal;

use std::ffi::OsString;
use std::panic;
use std::sync::{Mutex, PoisonError};

use clap::Parser;

use crate::commands::Cli;
use crate::failure::Failure;

/// Runs a command line, whose first word is the program's name, and returns the exit code.
///
/// It takes over the process's handling of signals and of panics, and must be called before any thread is started.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    // The library turns the panic of a decoder or a driver into an error, so one is told only if it gets here.
    static PANICS: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let panics = || PANICS.lock().unwrap_or_else(PoisonError::into_inner);
    panic::set_hook(Box::new(move |panic| panics().push(panic.to_string())));
    interrupt::install();
    let words: Vec<OsString> = args.into_iter().map(Into::into).collect();
    panic::catch_unwind(|| run_words(&words)).unwrap_or_else(|_| {
        Failure::Run(format!("Ladder has a bug: {}", panics().join("\n"))).report()
    })
}

fn run_words(words: &[OsString]) -> u8 {
    let outcome = match Cli::try_parse_from(words) {
        Ok(cli) => cli.run(&output::shell::command(words)),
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
    let code = outcome.map_or_else(Failure::report, |()| 0);
    interrupt::pass_on();
    code
}
