//! Each parameter's values in rising order, in as many bins as a page has room for.

use ladder::{Axis, Key, Study, Unit};
use serde::Serialize;

use crate::figures::grouped;
use crate::pack::Packed;

/// A longer axis takes the edges of its bins from this many of its values, evenly spread.
const MOST_CANDIDATES: u64 = 1 << 16;
/// About as many as a screen can tell apart.
const MOST_MAP_BINS: usize = 500;
const MOST_LINE_BINS: usize = 2_000;
/// A sample coarsens a map no further than this.
const LEAST_SAMPLED_BINS: usize = 20;

/// A parameter with more than one value.
#[derive(Debug)]
pub(super) struct Bins {
    pub(super) param: usize,
    name: String,
    percent: bool,
    /// How many values there are, if some share a bin.
    merged: Option<u64>,
    /// The lowest and highest value in each bin.
    spans: Vec<(f64, f64)>,
}

#[derive(Serialize)]
pub(super) struct Labels {
    name: String,
    percent: bool,
    lowest: Packed,
    highest: Packed,
}

/// The axes of the maps, and the names of those that there is no room for.
///
/// The maps of every pair of axes and the line of each have `most_values` numbers between them.
pub(super) fn plan(study: &Study, metrics: usize, most_values: usize) -> (Vec<Bins>, Vec<String>) {
    let all = study.axes();
    let values = all.iter().map(distinct).enumerate();
    let varying: Vec<_> = values.filter(|(_, values)| values.len() > 1).collect();
    let counts: Vec<usize> = varying.iter().map(|(_, values)| values.len()).collect();
    let fits = |axes: usize, side: usize| cost(&counts, axes, side, metrics) <= most_values;
    let axes = (0..=counts.len()).rev().find(|&axes| fits(axes, 2)).unwrap_or(0);
    let side = (2..=most_bins(study, &counts)).rev().find(|&side| fits(axes, side)).unwrap_or(2);

    let bins = |(param, values): &(usize, Vec<f64>)| {
        let (axis, width) = (&all[*param], values.len().div_ceil(side));
        let typed = study.settings().params().nth(*param);
        let count = if axis.count() > MOST_CANDIDATES { axis.count() } else { values.len() as u64 };
        Bins {
            param: *param,
            name: axis.name().into(),
            percent: typed.is_some_and(|(_, values)| Unit::of_param(values).is_percent()),
            merged: (width > 1 || count > values.len() as u64).then_some(count),
            spans: values.chunks(width).map(|bin| (bin[0], bin[bin.len() - 1])).collect(),
        }
    };
    let left_out = varying[axes..].iter().map(|&(param, _)| all[param].name().into());
    (varying[..axes].iter().map(bins).collect(), left_out.collect())
}

fn distinct(axis: &Axis) -> Vec<f64> {
    let taken = axis.count().min(MOST_CANDIDATES);
    let position = |at: u64| at * (axis.count() - 1) / (taken - 1).max(1);
    let mut values: Vec<f64> = (0..taken).filter_map(|at| axis.value(position(at))).collect();
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}

/// A sample gets cells that are large enough to hold a few of its points each.
fn most_bins(study: &Study, counts: &[usize]) -> usize {
    let sample = study.settings().get(Key::Sample).and_then(|text| text.trim().parse().ok());
    let points = counts.iter().fold(1usize, |points, &count| points.saturating_mul(count));
    match sample.filter(|&sample: &usize| sample < points) {
        _ if counts.len() == 1 => MOST_LINE_BINS,
        Some(sample) => (sample / 3).isqrt().clamp(LEAST_SAMPLED_BINS, MOST_MAP_BINS),
        None => MOST_MAP_BINS,
    }
}

/// The numbers that the first `axes` of `counts` need, with at most `side` bins each.
fn cost(counts: &[usize], axes: usize, side: usize, metrics: usize) -> usize {
    /// What the brackets and keys around one list weigh, in numbers.
    const LIST: usize = 6;
    let bins = counts[..axes].iter().map(|&count| count.div_ceil(count.div_ceil(side)));
    let (sum, squares) = bins.fold((0, 0), |(sum, squares), n| (sum + n, squares + n * n));
    let (pair_cells, views) = ((sum * sum - squares) / 2, axes * (axes + 1) / 2);
    // Where a map's cell is one point, its median is its best, and is not stored.
    let is_plain = counts.len() == 2 && counts.iter().all(|&count| count <= side);
    // Each cell also holds its best point: that point's parameters, which are long numbers, and its figures.
    let per_cell = 1 + 3 * metrics + 2 * counts.len();
    let per_pair_cell = if is_plain { 1 + metrics } else { per_cell };
    pair_cells * per_pair_cell + sum * (per_cell + 2) + views * per_cell * LIST
}

impl Bins {
    pub(super) fn count(&self) -> usize {
        self.spans.len()
    }

    pub(super) fn is_merged(&self) -> bool {
        self.merged.is_some()
    }

    /// The bin of `value`, whose span grows to hold it if it lay between two candidates.
    pub(super) fn place(&mut self, value: f64) -> u16 {
        let at = self.spans.partition_point(|&(lowest, _)| lowest <= value).saturating_sub(1);
        let (lowest, highest) = &mut self.spans[at];
        (*lowest, *highest) = (lowest.min(value), highest.max(value));
        at as u16
    }

    /// How its values were merged, if they were.
    pub(super) fn merging(&self) -> Option<String> {
        let bins = grouped(self.count() as u64);
        self.merged
            .map(|count| format!("the {} values of {} into {bins}", grouped(count), self.name))
    }

    pub(super) fn labels(&self) -> Labels {
        Labels {
            name: self.name.clone(),
            percent: self.percent,
            lowest: Packed::exact(self.spans.iter().map(|span| span.0)),
            highest: Packed::exact(self.spans.iter().map(|span| span.1)),
        }
    }
}
