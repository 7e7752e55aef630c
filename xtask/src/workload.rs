//! The closes and lengths that a run works on.

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use ladder::{Key, RunOptions, Settings, Study};
use ladder_core::gate::Answer;
use ladder_core::{Bars, synth};

/// The most lengths that `--lengths` may name.
const MAX_LENGTHS: usize = 100_000;

/// Marks an error as the user's flags or file, which exits with 2.
#[derive(Debug)]
pub(crate) struct BadInput;

impl std::fmt::Display for BadInput {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("bad input")
    }
}

#[derive(Args)]
pub(crate) struct WorkloadArgs {
    /// A price file, or raw little-endian closes named *.f64. With --suite it may be repeated [default: the reference closes]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["seed", "bars"])]
    pub(crate) data: Vec<PathBuf>,
    /// Use a seeded random walk [default with --bars: 42]
    #[arg(long, value_name = "S")]
    pub(crate) seed: Option<u64>,
    /// The bars of that walk [default with --seed: 150000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=ladder::MAX_BARS as u64))]
    bars: Option<u64>,
    /// The lengths: 20, 5,10,20, 6..200, 6..200:2 or 6..200/80
    #[arg(long, default_value = "6..200/80")]
    lengths: String,
}

pub(crate) struct Workload {
    pub(crate) name: String,
    pub(crate) closes: Vec<f64>,
    pub(crate) lengths: Vec<usize>,
}

impl WorkloadArgs {
    pub(crate) fn bar_count(&self) -> usize {
        self.bars.unwrap_or(150_000) as usize
    }

    pub(crate) fn load(&self) -> Result<Workload> {
        let lengths =
            parse_lengths(&self.lengths).with_context(|| format!("--lengths {}", self.lengths))?;
        let (name, closes) = match (&self.data[..], self.seed, self.bars) {
            ([_, _, ..], ..) => bail!("only --suite takes more than one --data"),
            ([path], ..) => (path.display().to_string(), read_bars(path)?.close().to_vec()),
            ([], None, None) => ("the reference closes".into(), ladder_fixture::closes()),
            ([], seed, _) => {
                let seed = seed.unwrap_or(42);
                let closes = synth::closes(seed, self.bar_count());
                (format!("a random walk from seed {seed}"), closes)
            }
        };
        Ok(Workload { name, closes, lengths })
    }
}

impl Workload {
    /// The committed answers that apply: those of its lengths, if these are the reference closes.
    pub(crate) fn committed_answers(&self) -> Vec<Answer> {
        if self.closes != ladder_fixture::closes() {
            return Vec::new();
        }
        let answers = ladder_fixture::lengths().into_iter().zip(ladder_fixture::answers());
        let answer = |length: &usize| answers.clone().find(|(n, _)| n == length).map(|(_, a)| a);
        self.lengths.iter().filter_map(answer).collect()
    }
}

pub(crate) fn read_bars(path: &std::path::Path) -> Result<Bars> {
    if path.extension().is_none_or(|extension| extension != "f64") {
        let loaded = ladder::Reader::new(&Settings::new()).read(path)?;
        loaded.notes.iter().for_each(|note| eprintln!("note: {note}"));
        return Ok(loaded.bars);
    }
    let name = || path.display().to_string();
    let bytes = std::fs::read(path).with_context(name)?;
    let (words, rest) = bytes.as_chunks();
    ensure!(rest.is_empty(), "{}: {} bytes are not a whole number of closes", name(), bytes.len());
    let bars = Bars::from_closes(words.iter().map(|word| f64::from_le_bytes(*word)).collect());
    bars.with_context(name)
}

/// Lengths are a parameter's values, so a study of a one-bar market reads them.
fn parse_lengths(text: &str) -> Result<Vec<usize>> {
    let bars = Bars::from_closes(vec![1.0])?;
    let settings = Settings::new()
        .with(Key::Long, "lengths > 0")
        .with(Key::ExitLong, "false")
        .with_param("lengths", text);
    let mut lengths = Vec::new();
    Study::new(&bars, &settings)?.stream(&RunOptions::new(), |row| {
        lengths.push(row.params[0]);
        if lengths.len() > MAX_LENGTHS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    ensure!(lengths.len() <= MAX_LENGTHS, "that is more than the limit of {MAX_LENGTHS} lengths");
    let whole = |length: f64| {
        ensure!(
            length >= 1.0 && length.fract() == 0.0,
            "{length} is not a whole number of 1 or more"
        );
        Ok(length as usize)
    };
    lengths.into_iter().map(whole).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_lengths_gives_its_values() {
        assert_eq!(parse_lengths("6..200/80").unwrap(), ladder_fixture::lengths());
        assert_eq!(parse_lengths("5,10").unwrap(), [5, 10]);
        assert_eq!(parse_lengths("6..8").unwrap(), [6, 7, 8]);
        assert_eq!(parse_lengths("6..11:2").unwrap(), [6, 8, 10]);
        for bad in ["", "0", "9..6", "1..3/4", "1.5", "1..4000000000"] {
            assert!(parse_lengths(bad).is_err(), "{bad}");
        }
    }
}
