//! The best and the median of each metric in each cell, for every axis and every pair of axes.
//!
//! A best is a running one, and so always exact. A median needs its points, which are kept up to a
//! limit. Past it they are halved by a hash, so that those left are an even sample of the grid.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// The cells of one axis, or of two. The cell of bins `x` and `y` is `y · columns + x`.
#[derive(Debug)]
pub(super) struct View {
    pub(super) x: usize,
    pub(super) y: Option<usize>,
    columns: usize,
    pub(super) points: Vec<u64>,
    /// Each cell's highest score for each metric, or NaN.
    best: Vec<f64>,
    /// Each cell's point that ranks first.
    pub(super) leaders: Vec<Option<Leader>>,
}

#[derive(Clone, Debug)]
pub(super) struct Leader {
    index: u64,
    /// Its score by the metric that ranks, which is −∞ for none.
    score: f64,
    /// Its parameters, and then its metrics.
    pub(super) numbers: Vec<f64>,
}

/// Scores are metrics with the sign that makes higher better, and NaN for none.
#[derive(Debug)]
pub(super) struct Cells {
    pub(super) views: Vec<View>,
    /// The kept points: the bin of each on each axis, each of their scores, and their luck.
    bins: Vec<Vec<u16>>,
    scores: Vec<Vec<f64>>,
    luck: Vec<u8>,
    most_kept: usize,
    /// A point is kept if it has this much luck, as one in 2^halvings does.
    pub(super) halvings: u8,
}

impl View {
    fn cell(&self, bin: impl Fn(usize) -> u16) -> usize {
        usize::from(self.y.map_or(0, &bin)) * self.columns + usize::from(bin(self.x))
    }

    pub(super) fn best(&self, metric: usize) -> impl Iterator<Item = f64> {
        self.best.iter().copied().skip(metric).step_by(self.best.len() / self.points.len())
    }
}

impl Cells {
    /// `axes` has the number of bins on each.
    pub(super) fn new(axes: &[usize], metrics: usize, most_kept: usize) -> Self {
        let view = |x: usize, y: Option<usize>| {
            let cells = axes[x] * y.map_or(1, |y| axes[y]);
            let (points, best) = (vec![0; cells], vec![f64::NAN; cells * metrics]);
            View { x, y, columns: axes[x], points, best, leaders: vec![None; cells] }
        };
        let views = (0..axes.len())
            .flat_map(|x| (x + 1..axes.len()).map(Some).chain([None]).map(move |y| view(x, y)));
        Self {
            views: views.collect(),
            bins: vec![Vec::new(); axes.len()],
            scores: vec![Vec::new(); metrics],
            luck: Vec::new(),
            most_kept,
            halvings: 0,
        }
    }

    /// Lets the point of this `index` and `score` lead each of its cells in which none ranks before it.
    pub(super) fn contest(&mut self, index: u64, bins: &[u16], score: f64, numbers: &[f64]) {
        let score = score.max(f64::NEG_INFINITY);
        for view in &mut self.views {
            let cell = view.cell(|axis| bins[axis]);
            if view.leaders[cell].as_ref().is_none_or(|own| (own.score, index) < (score, own.index))
            {
                view.leaders[cell] = Some(Leader { index, score, numbers: numbers.into() });
            }
        }
    }

    pub(super) fn add(&mut self, index: u64, bins: &[u16], scores: &[f64]) {
        for view in &mut self.views {
            let cell = view.cell(|axis| bins[axis]);
            view.points[cell] += 1;
            for (best, &score) in view.best[cell * scores.len()..].iter_mut().zip(scores) {
                *best = best.max(score);
            }
        }
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(index);
        let luck = hash.trailing_zeros() as u8;
        if luck < self.halvings {
            return;
        }
        self.bins.iter_mut().zip(bins).for_each(|(kept, &bin)| kept.push(bin));
        self.scores.iter_mut().zip(scores).for_each(|(kept, &score)| kept.push(score));
        self.luck.push(luck);
        if self.luck.len() > self.most_kept {
            self.halve();
        }
    }

    fn halve(&mut self) {
        fn sift<T>(values: &mut Vec<T>, luck: &[u8], least: u8) {
            let mut luck = luck.iter();
            values.retain(|_| luck.next().is_some_and(|&luck| luck >= least));
        }
        self.halvings += 1;
        let least = self.halvings;
        self.bins.iter_mut().for_each(|bins| sift(bins, &self.luck, least));
        self.scores.iter_mut().for_each(|scores| sift(scores, &self.luck, least));
        self.luck.retain(|&luck| luck >= least);
    }

    /// For each view, each cell's median score among the kept points that have one, or NaN.
    pub(super) fn medians(&self, metric: usize) -> Vec<Vec<f64>> {
        // One sort serves every view: each cell then meets its own points in order.
        let scores = self.scores[metric].iter().copied().zip(0..);
        let mut sorted: Vec<(f64, usize)> = scores.filter(|(score, _)| !score.is_nan()).collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let in_order = |bins: &Vec<u16>| sorted.iter().map(|&(_, at)| bins[at]).collect();
        let bins: Vec<Vec<u16>> = self.bins.iter().map(in_order).collect();

        let medians = |view: &View| {
            let cells = (0..sorted.len()).map(|at| view.cell(|axis| bins[axis][at]));
            let mut totals = vec![0u32; view.points.len()];
            cells.clone().for_each(|cell| totals[cell] += 1);
            let (mut seen, mut medians) = (vec![0; totals.len()], vec![f64::NAN; totals.len()]);
            for (cell, &(score, _)) in cells.zip(&sorted) {
                if seen[cell] == (totals[cell] - 1) / 2 {
                    medians[cell] = score;
                } else if seen[cell] == totals[cell] / 2 {
                    medians[cell] = medians[cell].midpoint(score);
                }
                seen[cell] += 1;
            }
            medians
        };
        self.views.iter().map(medians).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_limit_memory_stays_put_and_only_the_medians_are_estimates() {
        let mut cells = Cells::new(&[2], 1, 4_000);
        for index in 0..100_000 {
            cells.add(index, &[(index % 2) as u16], &[index as f64]);
            assert!(cells.scores[0].len() <= 4_000);
        }
        assert_eq!(cells.halvings, 5);
        assert_eq!(cells.views[0].points, [50_000, 50_000]);
        assert_eq!(cells.views[0].best(0).collect::<Vec<_>>(), [99_998.0, 99_999.0]);
        // The median of 1,560 even draws has a standard error of 1,270.
        assert!(cells.medians(0)[0].iter().all(|median| (median - 50_000.0).abs() < 5_000.0));
    }
}
