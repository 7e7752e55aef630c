//! What a result was measured on.

use std::hint::black_box;
use std::num::NonZeroUsize;

use ladder_gpu::Gpu;
use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Machine {
    pub(crate) cpu: String,
    pub(crate) cores: usize,
    pub(crate) simd: String,
    pub(crate) adapter: Option<Adapter>,
    pub(crate) compiler: String,
    pub(crate) commit: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Adapter {
    pub(crate) name: String,
    pub(crate) backend: String,
    pub(crate) software: bool,
}

pub(crate) fn cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// The clock rate, from a chain of 64-bit multiplications. Each takes three cycles on Intel's, AMD's
/// and Apple's current cores.
pub(crate) fn clock_ghz() -> f64 {
    const STEPS: u32 = 20_000_000;
    let mut seconds = crate::timing::Samples::default();
    for _ in 0..10 {
        seconds.time(|| black_box((0..STEPS).fold(black_box(3u64), |x, _| x.wrapping_mul(x))));
    }
    3.0 * f64::from(STEPS) / seconds.best() / 1e9
}

impl Machine {
    pub(crate) fn detect(gpu: Option<&Gpu>) -> Self {
        let system =
            System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        let [compiler, commit] = crate::programs::origin();
        Self {
            cpu: system.cpus().first().map_or("unknown CPU", |cpu| cpu.brand().trim()).into(),
            cores: cores().get(),
            simd: ladder_m2::Level::best().name().into(),
            adapter: gpu.map(Adapter::of),
            compiler,
            commit,
        }
    }

    pub(crate) fn has_software_adapter(&self) -> bool {
        self.adapter.as_ref().is_some_and(|adapter| adapter.software)
    }
}

impl Adapter {
    pub(crate) fn of(gpu: &Gpu) -> Self {
        let ladder_gpu::Adapter { name, backend, .. } = gpu.adapter().clone();
        Self { name, backend, software: gpu.is_software() }
    }
}

impl std::fmt::Display for Adapter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kind = if self.software { "a software adapter, not a GPU" } else { "a GPU" };
        write!(f, "{} on {}, {kind}", self.name, self.backend)
    }
}

impl std::fmt::Display for Machine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { cpu, cores, simd, compiler, commit, adapter } = self;
        write!(f, "{cpu}, {cores} cores, {simd}; {compiler}; commit {commit}.")?;
        adapter.iter().try_for_each(|adapter| write!(f, "\nAdapter: {adapter}."))
    }
}
