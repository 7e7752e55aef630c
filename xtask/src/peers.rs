//! The Python peers: their virtual environment, their runs, and their turn at the gate.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use ladder_core::Row;
use ladder_core::gate::{self, Mismatch, Tier};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::text::Progress;
use crate::timing::{RUNS, Samples};
use crate::workload::Workload;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Peer {
    Pandas,
    Numpy,
    Numba,
    NumbaFastmath,
    Talib,
}

impl Peer {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Peer::Pandas => "pandas",
            Peer::Numpy => "NumPy",
            Peer::Numba => "Numba",
            Peer::NumbaFastmath => "Numba, fastmath",
            Peer::Talib => "TA-Lib + Numba",
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PeerTime {
    pub(crate) peer: Peer,
    pub(crate) version: String,
    pub(crate) seconds: Samples,
    /// From the run that had the most.
    pub(crate) mismatches: Vec<String>,
}

/// What `peers/kernel.py` prints.
#[derive(Deserialize)]
struct Printed {
    version: String,
    seconds: Samples,
    runs: Vec<Vec<PrintedRow>>,
}

/// The length, trades, PnL (null if it is not finite) and digest.
type PrintedRow = (usize, u64, Option<f64>, ladder_core::TradeDigest);

/// An interpreter that has the peers' packages.
pub(crate) struct Python(PathBuf);

impl Python {
    /// Makes the virtual environment under `target`, unless it is there with today's requirements.
    pub(crate) fn set_up() -> Result<Self> {
        let home = crate::programs::root().join("target/peers");
        let python = home.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
        let requirements = crate::programs::root().join("xtask/peers/requirements.txt");
        let (wanted, installed) = (std::fs::read(&requirements)?, home.join("installed.txt"));
        if !python.exists() || std::fs::read(&installed).ok().as_ref() != Some(&wanted) {
            let _progress = Progress::start(format!("peers: installing into {}", home.display()));
            let usual = if cfg!(windows) { "python" } else { "python3" };
            let system = std::env::var_os("PYTHON").unwrap_or(usual.into());
            output_of(Command::new(system).args(["-m", "venv", "--clear"]).arg(&home))
                .context("the peers need Python 3.11 or later with venv; PYTHON names another")?;
            output_of(
                Command::new(&python).args(["-m", "pip", "install", "-qr"]).arg(&requirements),
            )?;
            std::fs::write(installed, wanted)?;
        }
        Ok(Self(python))
    }

    /// Builds the package in `folder` as it now is, and installs it.
    pub(crate) fn install(&self, folder: &Path) -> Result<()> {
        output_of(Command::new(&self.0).args(["-m", "pip", "install", "-q"]).arg(folder)).map(drop)
    }

    /// Runs a script of `xtask/peers` on one core, and reads the JSON that it prints.
    pub(crate) fn run<T: DeserializeOwned>(&self, script: &str, args: &[&OsStr]) -> Result<T> {
        let one_core =
            ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"].map(|v| (v, "1"));
        let path = crate::programs::root().join("xtask/peers").join(script);
        let printed = output_of(Command::new(&self.0).arg(path).args(args).envs(one_core))?;
        serde_json::from_slice(&printed)
            .with_context(|| format!("{script} printed something else than its result"))
    }
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} failed ({})", output.status);
    Ok(output.stdout)
}

/// Times `peers`, or all of them if none is named. One that fails the gate keeps its time.
pub(crate) fn time(
    python: &Python,
    peers: &[Peer],
    workload: &Workload,
    oracle: &[Row],
) -> Result<Vec<PeerTime>> {
    let folder = tempfile::tempdir()?;
    let (closes, lengths) = (folder.path().join("closes.f64"), folder.path().join("lengths.json"));
    std::fs::write(&closes, bytemuck::cast_slice(&workload.closes))?;
    std::fs::write(&lengths, serde_json::to_string(&workload.lengths)?)?;
    let progress = Progress::default();
    let time_one = |&peer: &Peer| {
        progress.step(format!("clock: {}, {RUNS} runs", peer.label()));
        let name = peer.to_possible_value().expect("no peer is hidden");
        let runs = RUNS.to_string();
        let args =
            [name.get_name().as_ref(), closes.as_os_str(), lengths.as_os_str(), runs.as_ref()];
        let Printed { version, seconds, runs } = python.run("kernel.py", &args)?;
        let checked = runs.into_iter().map(|run| {
            let row = |(length, trades, pnl_pp, digest): PrintedRow| Row {
                length,
                trades,
                pnl_pp: pnl_pp.unwrap_or(f64::NAN),
                digest,
            };
            gate::check(Tier::Exact, oracle, &run.into_iter().map(row).collect::<Vec<_>>())
        });
        let worst = checked.max_by_key(Vec::len).context("the peer made no run")?;
        Ok(PeerTime {
            peer,
            version,
            seconds,
            mismatches: worst.iter().map(Mismatch::to_string).collect(),
        })
    };
    if peers.is_empty() { Peer::value_variants() } else { peers }.iter().map(time_one).collect()
}
