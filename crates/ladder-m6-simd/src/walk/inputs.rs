//! What a walk reads.

use ladder_rules::Market;
use ladder_simd::Lanes;

use super::rules::Rules;
use super::signals::Signals;
use crate::prices::Prices;
use crate::series::Store;

/// The vectors of points that a walk is given at a time.
pub(crate) const VECTORS: usize = 2;

pub(crate) struct Inputs<'a, S: Lanes> {
    pub(crate) simd: S,
    pub(crate) market: &'a Market<'a>,
    pub(crate) prices: &'a Prices,
    pub(crate) store: &'a Store<'a>,
    /// Those of one vector, or of two.
    pub(crate) rules: &'a [Rules<'a, S>],
    pub(crate) signals: &'a [Signals<S>; VECTORS],
}
