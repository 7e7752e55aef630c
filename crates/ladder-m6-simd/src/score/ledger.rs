//! What takes a vector of points' fills.

use ladder_rules::Market;
use ladder_simd::Lanes;

use crate::prices::Prices;
use crate::series::Store;
use crate::walk::{Fills, Rules, Signals};

/// One tile of one vector of points.
pub(crate) struct Stretch<'a, S: Lanes> {
    /// Its range ends in the tile, or later.
    pub(crate) market: &'a Market<'a>,
    pub(crate) rules: &'a Rules<'a, S>,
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

    /// Whether it reads why each position was stopped.
    fn needs_reasons(wanted: Self::Wanted) -> bool;

    /// With every lane flat.
    fn new(simd: S, rules: &Rules<S>, wanted: Self::Wanted) -> Self;

    /// Tiles come in order.
    fn take(&mut self, stretch: &Stretch<S>, scratch: &mut Self::Scratch);

    /// Once it has taken the end of the range.
    fn result(&mut self, lane: usize) -> Self::Result;
}
