//! Which series a batch of lengths needs, and where each lives on the device.
//!
//! All series are rows of one buffer. The closes are row 0 and the outputs come last, so that one
//! copy brings them all back.

use std::collections::{BTreeMap, BTreeSet};

use bytemuck::{Pod, Zeroable};
use ladder_core::kernel::Windows;

/// The two blends of a length, and `hma` and `hma3` themselves.
const ROWS_PER_LENGTH: usize = 4;

/// The making of one row. Its twin is `Job` in `shaders/rows.wgsl`, which describes the fields.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Job {
    a: u32,
    b: u32,
    c: u32,
    output: u32,
    first_bar: u32,
    pub(crate) window_bars: u32,
    unit_weight: f32,
}

/// Jobs of one kind, none of which reads another's row.
#[derive(Debug)]
pub(crate) enum Stage {
    Wma(Vec<Job>),
    Blend(Vec<Job>),
}

#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) rows: usize,
    pub(crate) stages: Vec<Stage>,
    /// For each output row, the first bar that is wanted from it.
    pub(crate) first_bars: Vec<usize>,
}

/// A row, and the bar at which its warm-up is over. Nothing reads the bars before that.
#[derive(Clone, Copy)]
struct Series {
    row: u32,
    first_bar: u32,
}

const CLOSES: Series = Series { row: 0, first_bar: 0 };

impl Plan {
    /// One output: a WMA of the closes.
    pub(crate) fn wma(window_bars: usize) -> Self {
        let mut plan = Self { rows: 1, stages: Vec::new(), first_bars: vec![window_bars - 1] };
        plan.add_wmas([(CLOSES, window_bars)]);
        plan
    }

    /// Two outputs for each length: `hma`, then `hma3`.
    pub(crate) fn hulls(batch: &[Windows]) -> Self {
        let first_bars = batch.iter().flat_map(|w| [w.first_bar(); 2]).collect();
        let mut plan = Self { rows: 1, stages: Vec::new(), first_bars };

        let distinct: BTreeSet<usize> = batch.iter().flat_map(windows_of_closes).collect();
        let wmas = plan.add_wmas(distinct.iter().map(|&window_bars| (CLOSES, window_bars)));
        let wma: BTreeMap<usize, Series> = distinct.into_iter().zip(wmas).collect();

        // A blend is 3a − b − c, so hma's 2a − b is the blend of a, b and a.
        let terms = |w: &Windows| [[w.half, w.full, w.half], [w.sixth, w.quarter, w.half]];
        let blends = plan.add_blends(batch.iter().flat_map(terms).map(|t| t.map(|p| wma[&p])));
        plan.add_wmas(blends.into_iter().zip(batch.iter().flat_map(|w| [w.root, w.half])));
        plan
    }

    fn add_wmas(&mut self, inputs: impl IntoIterator<Item = (Series, usize)>) -> Vec<Series> {
        let (jobs, series) = inputs.into_iter().map(|(x, p)| self.job([x; 3], p)).unzip();
        self.stages.push(Stage::Wma(jobs));
        series
    }

    fn add_blends(&mut self, inputs: impl Iterator<Item = [Series; 3]>) -> Vec<Series> {
        let (jobs, series) = inputs.map(|terms| self.job(terms, 1)).unzip();
        self.stages.push(Stage::Blend(jobs));
        series
    }

    fn job(&mut self, [a, b, c]: [Series; 3], window_bars: usize) -> (Job, Series) {
        let (output, window_bars) = (self.rows as u32, window_bars as u32);
        self.rows += 1;
        let first_bar = a.first_bar.max(b.first_bar).max(c.first_bar) + window_bars - 1;
        let p = f64::from(window_bars);
        let unit_weight = (2.0 / (p * (p + 1.0))) as f32;
        let job = Job { a: a.row, b: b.row, c: c.row, output, first_bar, window_bars, unit_weight };
        (job, Series { row: output, first_bar })
    }
}

fn windows_of_closes(w: &Windows) -> [usize; 4] {
    [w.full, w.half, w.quarter, w.sixth]
}

/// Cuts `lengths` into runs whose plans have at most `max_rows` rows. A length that needs more
/// than that by itself is a run of one.
pub(crate) fn batches(
    mut lengths: &[Windows],
    max_rows: usize,
) -> impl Iterator<Item = &[Windows]> {
    std::iter::from_fn(move || {
        let mut distinct = BTreeSet::new();
        let fitting = lengths.iter().zip(1..).take_while(|&(windows, count)| {
            distinct.extend(windows_of_closes(windows));
            1 + distinct.len() + ROWS_PER_LENGTH * count <= max_rows
        });
        lengths.split_off(..fitting.count().max(1))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_share_their_wmas_and_a_batch_fills_its_rows() {
        // 24 needs 24, 12, 6 and 4, and 12 adds only 3 and 2: with the closes, 1 + 6 + 2·4 rows.
        let lengths = [24, 12].map(Windows::new);
        assert_eq!(Plan::hulls(&lengths).rows, 15);
        let sizes = |max_rows| batches(&lengths, max_rows).map(<[_]>::len).collect::<Vec<_>>();
        assert_eq!(sizes(15), [2]);
        assert_eq!(sizes(14), [1, 1]);
        assert_eq!(sizes(0), [1, 1]);
    }
}
