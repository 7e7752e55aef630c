//! The `ladder` command.

fn main() -> std::process::ExitCode {
    ladder_cli::run(std::env::args_os()).into()
}
