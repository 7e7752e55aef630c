//! The memory that every length reuses. It only ever grows, so a warm kernel does not allocate.

use ladder_core::Side;

#[derive(Debug, Default)]
pub(crate) struct Buffers {
    /// 1, 2, 3, …: a window of `p` uses the first `p`.
    pub(crate) weights: Vec<f64>,
    /// One tile of each series that the kernel needs at once.
    pub(crate) series: [Vec<f64>; 5],
    /// The side at each bar, from the first that has one.
    pub(crate) sides: Vec<Side>,
}

impl Buffers {
    pub(crate) fn grow(&mut self, window_bars: usize, series_bars: usize) {
        self.weights.extend((self.weights.len()..window_bars).map(|k| (k + 1) as f64));
        for series in &mut self.series {
            series.resize(series.len().max(series_bars), 0.0);
        }
    }
}
