//! `cargo xtask`: builds the rungs, gates them and times them.

mod bench;
mod chart;
mod deep;
mod docs;
mod equiv;
mod load;
mod m7;
mod machine;
mod peers;
mod portfolio;
mod preset;
mod programs;
mod python;
mod rung;
mod runner;
mod settings;
mod suite;
mod tables;
mod text;
mod timing;
mod trap;
mod validate;
mod workload;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Parser};
use serde::Serialize;

use crate::rung::{Rung, Stage};
use crate::workload::{BadInput, Workload, WorkloadArgs};

/// Builds the rungs, gates them and times them.
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Command {
    /// Runs every rung through the gate, and prints a verdict for each
    Equiv {
        #[command(flatten)]
        ladder: LadderArgs,
        /// Instead, hold M6, or with --rungs m7 M7, against the reference on this many generated cases, from --seed on
        #[arg(long, value_name = "CASES", num_args = 0..=1, default_missing_value = "100000",
              value_parser = clap::value_parser!(u64).range(1..), conflicts_with_all = ["data", "bars", "lengths"])]
        deep: Option<u64>,
        /// With --deep, hold the engine for portfolios against the reference, on generated universes
        #[arg(long, requires = "deep", conflicts_with = "rungs")]
        portfolios: bool,
    },
    /// Runs the gate, then times the rungs that pass and prints the ladder
    Bench {
        #[command(flatten)]
        ladder: LadderArgs,
        /// Also time the Python peers: all of them, or those named. Needs Python 3.11 or later
        #[arg(long, value_delimiter = ',', num_args = 0.., value_name = "NAMES")]
        peers: Option<Vec<peers::Peer>>,
        #[command(flatten)]
        suite: suite::SuiteArgs,
    },
    /// Prints both shaders' errors side by side, as bars and price level grow
    Trap {
        /// Also write the results here
        #[arg(long, value_name = "FILE")]
        json: Option<PathBuf>,
    },
    /// Times the reading of a long CSV, beside pandas
    Load {
        /// The rows of the file
        #[arg(long, value_name = "N", default_value_t = 5_000_000, value_parser = clap::value_parser!(u32).range(1..=100_000_000))]
        bars: u32,
        /// Also write the results here
        #[arg(long, value_name = "FILE")]
        json: Option<PathBuf>,
    },
    /// Times a validation beside the plain sweep, on the suite's workloads
    Validate {
        /// The bars of each workload
        #[arg(long, value_name = "N", default_value_t = 150_000, value_parser = clap::value_parser!(u32).range(2_000..=100_000_000))]
        bars: u32,
        /// The threads of both
        #[arg(long, value_name = "N", default_value = "1")]
        threads: NonZeroUsize,
        /// Also write the results here
        #[arg(long, value_name = "FILE")]
        json: Option<PathBuf>,
    },
    /// Times portfolios beside their peers, and what pools, objectives and checkpoints cost
    Portfolio {
        /// The symbols of the universe
        #[arg(long, value_name = "N", default_value_t = 500, value_parser = clap::value_parser!(u16).range(20..=10_000))]
        symbols: u16,
        /// The bars of each
        #[arg(long, value_name = "N", default_value_t = 5_000, value_parser = clap::value_parser!(u16).range(500..=10_000))]
        bars: u16,
        /// Leave out vectorbt and bt
        #[arg(long)]
        baseline_only: bool,
        /// Also write the results here
        #[arg(long, value_name = "FILE")]
        json: Option<PathBuf>,
    },
    /// Installs the Python package, and times its sweep beside the engine and one point beside Numba
    Python {
        /// The bars of the workload
        #[arg(long, value_name = "N", default_value_t = 150_000, value_parser = clap::value_parser!(u32).range(10_000..=100_000_000))]
        bars: u32,
        /// Also write the results here
        #[arg(long, value_name = "FILE")]
        json: Option<PathBuf>,
    },
    /// Builds this program, the worker and `ladder` into a folder, to run on a machine without Rust
    Pack {
        /// Where to put them
        folder: PathBuf,
    },
    /// Rewrites the docs' tables and chart from the results in data/bench
    Docs {
        /// Change nothing, and fail if anything is out of date
        #[arg(long)]
        check: bool,
    },
}

#[derive(Args)]
struct LadderArgs {
    #[command(flatten)]
    workload: WorkloadArgs,
    /// The rungs to run [default: all]. M0 always runs, as the oracle
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    rungs: Vec<Rung>,
    /// Threads for M3, M5 and M6, and worker processes for M4 [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Also write the results here
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(if error.is::<BadInput>() { 2 } else { 1 })
        }
    }
}

/// Whether every check passed.
fn run(command: Command) -> Result<bool> {
    match command {
        Command::Equiv { ladder: args, deep: Some(cases), portfolios } => {
            args.check_json()?;
            let first = args.workload.seed.unwrap_or(0);
            let report = deep::run(
                &args.rungs,
                portfolios,
                first..first.saturating_add(cases),
                args.threads(),
            )?;
            text::print(&report.to_string())?;
            save(args.json.as_deref(), &report)?;
            Ok(report.faults.is_empty())
        }
        Command::Bench { ladder: args, suite, .. } if suite.is_asked_for() => {
            args.check_json()?;
            let plan = suite.plan(&args.workload, args.threads()).context(BadInput)?;
            let report = suite::run(&plan)?;
            text::print(&suite::tables::suite(&report))?;
            save(args.json.as_deref(), &report).map(|()| true)
        }
        Command::Equiv { ladder: args, .. } => {
            let workload = args.load()?;
            let gated = equiv::run(&Stage::new(&workload, args.threads()), &args.rungs)?;
            text::print(&tables::gate(&gated.report))?;
            save(args.json.as_deref(), &gated.report)?;
            Ok(gated.report.passed())
        }
        Command::Bench { ladder: args, peers, .. } => {
            let workload = args.load()?;
            let stage = Stage::new(&workload, args.threads());
            let report = bench::run(&stage, &args.rungs, peers.as_deref())?;
            text::print(&tables::bench(&report))?;
            save(args.json.as_deref(), &report)?;
            Ok(report.gate.passed())
        }
        Command::Trap { json } => {
            let report = trap::run()?;
            text::print(&trap::table(&report))?;
            save(json.as_deref(), &report).map(|()| true)
        }
        Command::Load { bars, json } => {
            let report = load::run(bars as usize)?;
            text::print(&load::tables(&report))?;
            save(json.as_deref(), &report).map(|()| true)
        }
        Command::Validate { bars, threads, json } => {
            let report = validate::run(bars as usize, threads)?;
            text::print(&validate::tables(&report))?;
            save(json.as_deref(), &report).map(|()| true)
        }
        Command::Portfolio { symbols, bars, baseline_only, json } => {
            let report = portfolio::run(symbols.into(), bars.into(), !baseline_only)?;
            text::print(&portfolio::tables(&report))?;
            save(json.as_deref(), &report).map(|()| true)
        }
        Command::Python { bars, json } => {
            let report = python::run(bars as usize)?;
            text::print(&python::tables(&report))?;
            save(json.as_deref(), &report).map(|()| true)
        }
        Command::Pack { folder } => programs::pack(&folder).map(|()| true),
        Command::Docs { check } => docs::run(check),
    }
}

impl LadderArgs {
    fn load(&self) -> Result<Workload> {
        self.check_json()?;
        self.workload.load().context(BadInput)
    }

    fn threads(&self) -> NonZeroUsize {
        self.threads
            .and_then(|threads| NonZeroUsize::new(threads.into()))
            .unwrap_or_else(machine::cores)
    }

    /// Finds out now, and not after minutes of timing, whether the results can be written.
    fn check_json(&self) -> Result<()> {
        if let Some(path) = &self.json {
            let same_file = |data: &PathBuf| {
                path.canonicalize()
                    .is_ok_and(|path| data.canonicalize().is_ok_and(|data| data == path))
            };
            if self.workload.data.iter().any(same_file) {
                return Err(anyhow::anyhow!("--json would overwrite --data").context(BadInput));
            }
            draft_beside(path).context(BadInput)?;
        }
        Ok(())
    }
}

fn draft_beside(path: &Path) -> Result<tempfile::NamedTempFile> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    tempfile::Builder::new()
        .make_in(folder, |draft| std::fs::File::create_new(draft))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Writes the report whole or not at all.
fn save(path: Option<&Path>, report: &impl Serialize) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    let draft = draft_beside(path)?;
    std::fs::write(&draft, serde_json::to_string_pretty(report)? + "\n")?;
    draft.persist(path).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(())
}
