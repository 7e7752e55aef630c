//! The WMAs that a batch of lengths needs, as convolutions for the shaders.

use std::collections::BTreeSet;

use bytemuck::{Pod, Zeroable};
use ladder_core::kernel::Windows;

/// One WMA. Its twin is `Convolution` in `shaders/convolutions.wgsl`, which describes the fields.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Convolution {
    blend: [u32; 3],
    pub(crate) window_bars: u32,
    unit_weight: f32,
}

impl Convolution {
    fn new(blend: [u32; 3], window_bars: usize) -> Self {
        let p = window_bars as f64;
        Self { blend, window_bars: window_bars as u32, unit_weight: (2.0 / (p * (p + 1.0))) as f32 }
    }
}

#[derive(Debug)]
pub(crate) struct Plan {
    /// One for each row, and then `hma` and `hma3` of each length.
    pub(crate) convolutions: Vec<Convolution>,
    /// The distinct WMAs of the closes. They are the only series that the device stores.
    pub(crate) rows: usize,
    pub(crate) lengths: usize,
    /// The first bar at which every output is defined.
    pub(crate) warm_up_bars: usize,
}

impl Plan {
    /// One row, and no lengths.
    pub(crate) fn wma(window_bars: usize) -> Self {
        let convolutions = vec![Convolution::new([0; 3], window_bars)];
        Self { convolutions, rows: 1, lengths: 0, warm_up_bars: window_bars - 1 }
    }

    pub(crate) fn hulls(batch: &[Windows]) -> Self {
        let distinct: BTreeSet<usize> = batch.iter().flat_map(windows_of_closes).collect();
        let distinct = Vec::from_iter(distinct);
        let row = |window_bars| distinct.partition_point(|&other| other < window_bars) as u32;

        let mut convolutions: Vec<Convolution> =
            distinct.iter().map(|&p| Convolution::new([0; 3], p)).collect();
        for w in batch {
            // A blend is 3a − b − c, so hma's 2a − b is the blend of a, b and a.
            convolutions.push(Convolution::new([w.half, w.full, w.half].map(row), w.root));
            convolutions.push(Convolution::new([w.sixth, w.quarter, w.half].map(row), w.half));
        }
        let warm_up_bars = batch.iter().map(Windows::first_bar).max().unwrap_or(0);
        Self { convolutions, rows: distinct.len(), lengths: batch.len(), warm_up_bars }
    }
}

fn windows_of_closes(w: &Windows) -> [usize; 4] {
    [w.full, w.half, w.quarter, w.sixth]
}

/// Cuts `lengths` into runs whose plans have at most `max_rows` rows, and as many lengths. A length's
/// convolutions and sides are smaller than a row, so they then fit too. A length that needs more rows by
/// itself is a run of one.
pub(crate) fn batches(
    mut lengths: &[Windows],
    max_rows: usize,
) -> impl Iterator<Item = &[Windows]> {
    std::iter::from_fn(move || {
        let mut distinct = BTreeSet::new();
        let fitting = lengths.iter().take(max_rows).take_while(|windows| {
            distinct.extend(windows_of_closes(windows));
            distinct.len() <= max_rows
        });
        lengths.split_off(..fitting.count().max(1))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(lengths: &[Windows], max_rows: usize) -> Vec<usize> {
        batches(lengths, max_rows).map(<[_]>::len).collect()
    }

    #[test]
    fn lengths_share_their_wmas_and_a_batch_fills_its_rows() {
        // 24 needs 24, 12, 6 and 4, and 12 adds only 3 and 2.
        let lengths = [24, 12].map(Windows::new);
        assert_eq!(Plan::hulls(&lengths).rows, 6);
        assert_eq!(sizes(&lengths, 6), [2]);
        assert_eq!(sizes(&lengths, 5), [1, 1]);
        assert_eq!(sizes(&lengths, 0), [1, 1]);
    }

    #[test]
    fn a_repeated_length_adds_no_row_and_still_fills_a_batch() {
        assert_eq!(sizes(&[Windows::new(24); 9], 4), [4, 4, 1]);
    }
}
