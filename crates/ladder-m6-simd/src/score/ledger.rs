//! What takes a vector of points' fills.

use std::ops::Range;

use ladder_rules::{Market, Point};

use crate::prices::Prices;
use crate::series::Store;
use crate::simd::Lanes;
use crate::walk::{Fills, Signals};

/// Some words of a tile, for one vector of points.
pub(crate) struct Stretch<'a, S: Lanes> {
    /// Its range ends in the last of the words, or later.
    pub(crate) market: &'a Market<'a>,
    pub(crate) words: Range<usize>,
    pub(crate) points: &'a [Point],
    pub(crate) prices: &'a Prices,
    pub(crate) store: &'a Store<'a>,
    pub(crate) signals: &'a Signals<S>,
    pub(crate) fills: &'a Fills<S>,
}

pub(crate) trait Ledger<S: Lanes>: Clone {
    /// What the caller wants of it.
    type Wanted: Copy;
    /// Room to work in, which all the points of a batch share.
    type Scratch;
    /// What it knows of one point at the end.
    type Result: Clone + Default;

    fn scratch(simd: S) -> Self::Scratch;

    /// Flat, for up to a vector of points.
    fn new(simd: S, points: &[Point], wanted: Self::Wanted) -> Self;

    /// Stretches come in order.
    fn take(&mut self, stretch: &Stretch<S>, scratch: &mut Self::Scratch);

    /// Once it has taken the end of the range.
    fn result(&mut self, lane: usize) -> Self::Result;
}
