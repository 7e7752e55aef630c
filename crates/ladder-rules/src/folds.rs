//! How a walk-forward check cuts a range into training ranges and test blocks.

use std::ops::Range;

use crate::spec::Spec;

/// An order fills on the bar after its decision, so a shorter block could hold no trade.
const LEAST_BLOCK_BARS: u64 = 2;

/// The checked `folds`, `train` and `anchored`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Folds {
    /// The test blocks.
    pub folds: u64,
    /// The blocks before the first of them.
    pub train: u64,
    /// Whether every fold trains from the first block.
    pub anchored: bool,
}

impl Folds {
    /// Those of `spec`.
    pub fn new(spec: &Spec) -> Self {
        Self { folds: spec.folds, train: spec.train, anchored: spec.anchored }
    }

    /// The fewest bars that can be cut so.
    pub fn least_bars(&self) -> u64 {
        LEAST_BLOCK_BARS * (self.folds + self.train)
    }

    /// Each fold's training range and test block. There are none if `bars` are too few.
    pub fn ranges(&self, bars: &Range<usize>) -> Vec<[Range<usize>; 2]> {
        let start = |block| Self::block_start(bars, block, self.folds + self.train);
        let fold = |fold| {
            let test = fold + self.train;
            [start(if self.anchored { 0 } else { fold })..start(test), start(test)..start(test + 1)]
        };
        (0..self.folds).filter(|_| bars.len() as u64 >= self.least_bars()).map(fold).collect()
    }

    /// The first bar of `block`, where `bars` are cut into `blocks`.
    pub fn block_start(bars: &Range<usize>, block: u64, blocks: u64) -> usize {
        bars.start + (block * bars.len() as u64 / blocks) as usize
    }
}
