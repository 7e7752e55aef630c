//! The worker process of rung M4. A `ladder_m4::Pool` starts it and talks to it over its pipes.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

fn main() -> ExitCode {
    if io::stdin().is_terminal() {
        eprintln!("ladder-m4-worker is started by rung M4's pool; try `cargo xtask bench`");
        return ExitCode::from(2);
    }
    match ladder_m4::serve(io::stdin().lock(), io::stdout().lock()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("ladder-m4-worker: lost its pool: {error}");
            ExitCode::FAILURE
        }
    }
}
