//! The commands, one module each.

mod devices;
mod inspect;
mod merge;
mod presets;
mod replay;
mod sweep;
mod synth;
mod validate;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  ladder synth --bars 5000 --interval 1h --out prices.csv
  ladder inspect prices.csv
  ladder sweep prices.csv --preset sma-cross --fee 0.05%
  ladder replay prices.csv --preset sma-cross --param fast=10 --param slow=50
  ladder validate prices.csv --preset sma-cross --fee 0.05%

Exit codes: 0 done, 1 failed while running, 2 bad flags, rule or file, 130 interrupted";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  ladder completions bash > ladder.bash
  ladder completions zsh > _ladder";

/// Backtest parameter sweeps, with exactly the trades of a plain reference
#[derive(Debug, Parser)]
#[command(name = "ladder", bin_name = "ladder", version, after_help = EXAMPLES)]
#[command(max_term_width = 120)]
pub(crate) enum Cli {
    /// Run a strategy over a grid of parameters, and rank the results
    Sweep(sweep::Sweep),
    /// Show one point of a grid trade by trade
    Replay(replay::Replay),
    /// Check in seven ways whether the winner of a sweep is luck
    Validate(validate::Validate),
    /// Join the JSON of a sweep's shards into that of the whole
    Merge(merge::Merge),
    /// Show how a price file is read, or write its bars as clean CSV or Parquet
    Inspect(inspect::Inspect),
    /// Make seeded synthetic bars, as CSV
    Synth(synth::Synth),
    /// List the built-in strategies, or print one as a strategy file
    Presets(presets::Presets),
    /// List the GPUs that a sweep can run on
    #[command(after_help = devices::EXAMPLES)]
    Devices,
    /// Print a shell's completion script
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions {
        /// The shell to complete for
        shell: Shell,
    },
}

impl Cli {
    /// `command` is the whole command line, for a report to show.
    pub(crate) fn run(self, command: &str) -> Result<(), Failure> {
        match self {
            Self::Sweep(sweep) => sweep.run(command),
            Self::Replay(replay) => replay.run(command),
            Self::Validate(validate) => validate.run(command),
            Self::Merge(merge) => merge.run(),
            Self::Inspect(inspect) => inspect.run(),
            Self::Synth(synth) => synth.run(),
            Self::Presets(presets) => presets.run(),
            Self::Devices => devices::run(),
            Self::Completions { shell } => {
                // The generator panics on a failed write, so it writes to memory.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "ladder", &mut script);
                crate::output::sink::print(&script)
            }
        }
    }
}
