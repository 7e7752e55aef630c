//! From the suite's flags to what it runs.

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Args, ValueEnum};

use super::prices::{Kind, Prices};
use super::strategies::{self, Strategy};
use super::workloads::{FULL_POINTS, Workload};
use crate::workload::WorkloadArgs;

#[derive(Args)]
pub(crate) struct SuiteArgs {
    /// Instead, time users' strategies on M6 beside the peers, and the fixed cases a to e, which M7 runs widened: all, or those named
    #[arg(long, value_delimiter = ',', num_args = 0.., value_name = "NAMES", ignore_case = true,
          value_parser = names(), conflicts_with_all = ["seed", "lengths", "rungs", "peers"])]
    suite: Option<Vec<String>>,
    /// The synthetic prices of --suite's strategies [default: all]
    #[arg(
        long,
        value_delimiter = ',',
        requires = "suite",
        conflicts_with = "data",
        value_name = "KINDS"
    )]
    prices: Vec<Kind>,
    /// Parts of --suite to leave out
    #[arg(long, value_delimiter = ',', requires = "suite", value_name = "PARTS")]
    skip: Vec<Part>,
    /// The most points of a wide workload. With it a software adapter runs them too [default: 1000000]
    #[arg(long, requires = "suite", value_name = "N", value_parser = clap::value_parser!(u64).range(1..=FULL_POINTS))]
    wide_points: Option<u64>,
}

/// A part of the suite.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(super) enum Part {
    Baseline,
    Vectorbt,
    Scaling,
    /// The fixed cases
    Fixed,
    /// M7 beside M6, on wide grids
    Wide,
    /// All but that
    Narrow,
}

pub(crate) struct Plan {
    pub(super) strategies: Vec<&'static Strategy>,
    pub(super) prices: Vec<Prices>,
    pub(super) workloads: Vec<Workload>,
    /// Whether the user picked the strategies and fixed cases.
    pub(super) is_picked: bool,
    /// Of the fixed cases and the minute prices.
    pub(super) bars: usize,
    pub(super) threads: NonZeroUsize,
    pub(super) wide_points: Option<u64>,
    skip: Vec<Part>,
}

fn names() -> PossibleValuesParser {
    let fixed = Workload::value_variants().iter().filter_map(Workload::to_possible_value);
    PossibleValuesParser::new(
        strategies::ALL.iter().map(|s| PossibleValue::new(s.name)).chain(fixed),
    )
}

impl SuiteArgs {
    pub(crate) fn is_asked_for(&self) -> bool {
        self.suite.is_some()
    }

    /// It reads every file, so that a bad one is found before any timing.
    pub(crate) fn plan(self, input: &WorkloadArgs, threads: NonZeroUsize) -> Result<Plan> {
        let Self { suite, prices: kinds, mut skip, wide_points } = self;
        let (names, bars) = (suite.unwrap_or_default(), input.bar_count());
        let is_picked = !names.is_empty();
        let mut strategies = strategies::ALL.to_vec();
        strategies.retain(|s| !is_picked || names.iter().any(|n| n.eq_ignore_ascii_case(s.name)));
        let mut workloads: Vec<Workload> =
            names.iter().filter_map(|name| Workload::from_str(name, true).ok()).collect();
        if skip.contains(&Part::Narrow) {
            strategies.clear();
            skip.extend([Part::Baseline, Part::Vectorbt, Part::Scaling, Part::Fixed]);
        }

        let prices: Vec<Prices> = if input.data.is_empty() {
            if !is_picked {
                workloads.extend(Workload::value_variants());
            }
            let is_wanted = |kind: &&Kind| kinds.is_empty() || kinds.contains(kind);
            let kinds = Kind::value_variants().iter().filter(is_wanted);
            let kinds = kinds.filter(|_| !strategies.is_empty());
            kinds.map(|&kind| Prices::synthetic(kind, bars)).collect::<Result<_>>()?
        } else {
            ensure!(workloads.is_empty(), "a fixed case has its own bars, and takes no --data");
            skip.push(Part::Scaling);
            input.data.iter().map(|path| Prices::read(path)).collect::<Result<_>>()?
        };
        for (at, Prices { label, .. }) in prices.iter().enumerate() {
            let is_new = prices[..at].iter().all(|earlier| earlier.label != *label);
            ensure!(
                is_new,
                "two files are named {label}, and the results could not tell them apart"
            );
        }
        Ok(Plan { strategies, prices, workloads, is_picked, bars, threads, wide_points, skip })
    }
}

impl Plan {
    pub(super) fn runs(&self, part: Part) -> bool {
        !self.skip.contains(&part)
    }
}
