//! `cargo xtask equiv --deep`: an engine against the reference, on generated strategies and prices.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, anyhow};
use ladder::Metric;
use ladder_cases::device::Coverage;
use ladder_cases::{Case, agreement, device, portfolios};
use ladder_gpu::Gpu;
use ladder_m6_simd::Level;
use ladder_m7_gpu::Device;
use serde::Serialize;

use crate::machine::Adapter;
use crate::rung::Rung;
use crate::text::{Progress, count};
use crate::workload::BadInput;

const CASES_PER_PROGRESS_LINE: u64 = 10_000;
/// A thread gives up after this many, since more of one fault say nothing new.
const MAX_FAULTS: usize = 5;
/// One case in this many runs on M7 with buffers of this size, and one workgroup a dispatch.
const SMALL_LIMITS: (u64, u64) = (4, 512 << 10);

#[derive(Serialize)]
pub(crate) struct DeepReport {
    schema: u32,
    rung: Rung,
    seeds: Range<u64>,
    /// M6's SIMD levels, or M7's adapter.
    ran_on: Vec<String>,
    positions: u64,
    /// For M7: all the points, and those that it left to the CPU.
    points: Option<[u64; 2]>,
    pub(crate) faults: Vec<String>,
}

pub(crate) fn run(
    rungs: &[Rung],
    of_portfolios: bool,
    seeds: Range<u64>,
    threads: NonZeroUsize,
) -> Result<DeepReport> {
    let (rung, ran_on, (found, faults)) = match rungs {
        [] if of_portfolios => {
            let compare = |_, case: &portfolios::Case| {
                Ok(Coverage { positions: portfolios::compare(case)?, ..Coverage::default() })
            };
            let levels = Vec::from_iter(Level::available().into_iter().map(Level::name));
            let ran_on = format!("portfolios, with {}", levels.join(", "));
            (Rung::M6, vec![ran_on], each_case(&seeds, threads, portfolios::case, compare))
        }
        [] | [Rung::M6] => {
            let compare = |_, case: &Case| {
                Ok(Coverage { positions: agreement::compare(case)?, ..Coverage::default() })
            };
            let levels = Level::available().into_iter().map(|level| level.name().into());
            (Rung::M6, levels.collect(), each_case(&seeds, threads, ladder_cases::case, compare))
        }
        [Rung::M7] => {
            let device = Device::new(Gpu::new()?)?;
            let small = device.limited_to(SMALL_LIMITS.1, 1);
            let compare = |seed: u64, case: &Case| {
                let device = if seed.is_multiple_of(SMALL_LIMITS.0) { &small } else { &device };
                device::compare(device, case, Metric::ALL[seed as usize % Metric::ALL.len()])
            };
            (
                Rung::M7,
                vec![Adapter::of(device.gpu()).to_string()],
                each_case(&seeds, threads, ladder_cases::case, compare),
            )
        }
        _ => return Err(anyhow!("--deep takes one rung, m6 or m7").context(BadInput)),
    };
    let points = (rung == Rung::M7)
        .then_some([found.points, found.points - found.settled].map(|n| n as u64));
    Ok(DeepReport {
        schema: 1,
        rung,
        seeds,
        ran_on,
        positions: found.positions as u64,
        points,
        faults,
    })
}

fn each_case<C: std::fmt::Display>(
    seeds: &Range<u64>,
    threads: NonZeroUsize,
    case_of: fn(u64) -> C,
    compare: impl Fn(u64, &C) -> Result<Coverage, String> + Sync,
) -> (Coverage, Vec<String>) {
    let (next, found, progress) =
        (AtomicU64::new(0), Mutex::new(Coverage::default()), Progress::default());
    let total = seeds.end - seeds.start;
    let work = || {
        let taken =
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&done| done < total);
        let faults = taken.filter_map(|done| {
            if done % CASES_PER_PROGRESS_LINE == 0 {
                progress.step(format!("deep: {} of {} cases", count(done), count(total)));
            }
            let case = case_of(seeds.start + done);
            let outcome = catch_unwind(AssertUnwindSafe(|| compare(seeds.start + done, &case)))
                .unwrap_or_else(|_| Err(format!("a panic\n{case}")));
            outcome.map(|more| *found.lock().unwrap_or_else(PoisonError::into_inner) += more).err()
        });
        faults.take(MAX_FAULTS).collect::<Vec<String>>()
    };
    let faults = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads.get()).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().expect("a case's panic is caught"))
            .collect()
    });
    (found.into_inner().unwrap_or_else(PoisonError::into_inner), faults)
}

impl std::fmt::Display for DeepReport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { rung, seeds, ran_on, faults, .. } = self;
        if !faults.is_empty() {
            return write!(f, "{}\n\n{rung:?}: FAIL", faults.join("\n\n"));
        }
        let (cases, positions) = (count(seeds.end - seeds.start), count(self.positions));
        write!(
            f,
            "{rung:?}: pass. {cases} cases with {positions} positions, on: {}.",
            ran_on.join(", ")
        )?;
        self.points.iter().try_for_each(|&[all, left]| {
            write!(f, " It left {} of {} points to the CPU.", count(left), count(all))
        })
    }
}
