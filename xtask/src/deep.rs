//! `cargo xtask equiv --deep`: M6 against the reference, on generated strategies and prices.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ladder_cases::agreement::compare;
use ladder_m6_simd::Level;
use serde::Serialize;

use crate::text::{Progress, count};

const CASES_PER_PROGRESS_LINE: u64 = 10_000;
/// A thread gives up after this many, since more of one fault say nothing new.
const MAX_FAULTS: usize = 5;

#[derive(Serialize)]
pub(crate) struct DeepReport {
    schema: u32,
    seeds: Range<u64>,
    levels: Vec<&'static str>,
    positions: u64,
    pub(crate) faults: Vec<String>,
}

pub(crate) fn run(seeds: Range<u64>, threads: NonZeroUsize) -> DeepReport {
    let (next, positions, progress) = (AtomicU64::new(0), AtomicU64::new(0), Progress::default());
    let total = seeds.end - seeds.start;
    let work = || {
        let taken =
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&done| done < total);
        let faults = taken.filter_map(|done| {
            if done % CASES_PER_PROGRESS_LINE == 0 {
                progress.step(format!("deep: {} of {} cases", count(done), count(total)));
            }
            let case = ladder_cases::case(seeds.start + done);
            let outcome = std::panic::catch_unwind(|| compare(&case))
                .unwrap_or_else(|_| Err(format!("a panic\n{case}")));
            outcome.map(|found| positions.fetch_add(found as u64, Relaxed)).err()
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
    let levels = Level::available().into_iter().map(Level::name).collect();
    DeepReport { schema: 1, seeds, levels, positions: positions.into_inner(), faults }
}

impl std::fmt::Display for DeepReport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if !self.faults.is_empty() {
            return write!(f, "{}\n\nM6: FAIL", self.faults.join("\n\n"));
        }
        let (cases, positions) = (count(self.seeds.end - self.seeds.start), count(self.positions));
        write!(
            f,
            "M6: pass. {cases} cases with {positions} positions, at each of: {}.",
            self.levels.join(", ")
        )
    }
}
