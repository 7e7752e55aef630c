//! A study that is asked for a few points at a time, as an optimiser asks.

use ladder_core::Metrics;
use ladder_m6_simd::Cache;

use crate::{Engine, Error, RunOptions, Study};

/// This many bars × points take about as long as starting threads for them.
const MOST_BAR_POINTS_IN_PLACE: usize = 1 << 18;

impl Study<'_> {
    /// Keeps up to `budget_bytes` of price tables and series from one call to the next, which makes
    /// [`evaluate`](Self::evaluate) on a few points several times as fast. No result changes by a bit.
    ///
    /// The tables take 16 to 144 bytes a bar, and up to half of the budget. A series takes 8 bytes a
    /// bar, and a condition 1 bit. Each is kept from its second use, and the stalest make way.
    #[must_use]
    pub fn with_cache(mut self, budget_bytes: usize) -> Self {
        self.cache = Some(Cache::new(&self.market, budget_bytes));
        self
    }

    /// The memory that the cache now takes.
    pub fn cache_bytes(&self) -> usize {
        self.cache.as_ref().map_or(0, Cache::bytes)
    }

    /// Evaluates `points` on this thread, if others would not help and none has to report progress.
    pub(crate) fn evaluate_in_place(
        &self,
        points: &[Vec<f64>],
        options: &RunOptions,
    ) -> Option<Result<Vec<Metrics>, Error>> {
        let is_small = points.len() <= (MOST_BAR_POINTS_IN_PLACE / self.range().end).max(1);
        let is_cpu = matches!(options.engine, Engine::Auto | Engine::Cpu);
        (is_small && is_cpu && options.progress.is_none()).then(|| {
            let (metrics, outcome) =
                Engine::Cpu.evaluate(self, points, self.metrics(), &options.cancelled());
            Ok(outcome.map(|()| metrics)?)
        })
    }
}
