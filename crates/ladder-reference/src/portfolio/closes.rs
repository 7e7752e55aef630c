//! A portfolio's equity from close to close, as sums that need no earlier close. An engine can keep them as it goes.

use ladder_core::ties;

use crate::books::{LEAST_DIP, Summary};

/// Those of one account, or of one in each SIMD lane.
#[derive(Clone, Copy)]
pub struct Closes<T = f64> {
    /// At the last close. It is 0 from a ruin on.
    pub equity: T,
    /// The first return. The others' distances from it keep their digits when squared.
    pub first: T,
    /// The largest of those distances.
    pub widest: T,
    /// The sum of their squares.
    pub squares: T,
    /// The sum of the returns.
    pub sum: T,
    /// That of the squares of those below 0.
    pub downside: T,
    /// The highest equity.
    pub peak: T,
    /// The least that equity has been of the highest before it.
    pub trough: T,
    /// The closes since equity was last at its peak.
    pub dip: T,
    /// The most of those.
    pub longest_dip: T,
    /// The sum of each time's fills over equity at the close before.
    pub traded: T,
}

impl<T: Copy> Closes<T> {
    /// Before the first close.
    pub fn new(zero: T, one: T) -> Self {
        let (
            [equity, peak, trough],
            [first, widest, squares, sum, downside, dip, longest_dip, traded],
        ) = ([one; _], [zero; _]);
        Self {
            equity,
            first,
            widest,
            squares,
            sum,
            downside,
            peak,
            trough,
            dip,
            longest_dip,
            traded,
        }
    }

    /// Those of one lane.
    pub fn of_lane(&self, own: impl Fn(T) -> f64) -> Closes {
        let Self {
            equity,
            first,
            widest,
            squares,
            sum,
            downside,
            peak,
            trough,
            dip,
            longest_dip,
            traded,
        } = *self;
        let [equity, first, widest, squares, sum, downside, peak, trough, dip, longest_dip, traded] =
            [equity, first, widest, squares, sum, downside, peak, trough, dip, longest_dip, traded]
                .map(own);
        Closes {
            equity,
            first,
            widest,
            squares,
            sum,
            downside,
            peak,
            trough,
            dip,
            longest_dip,
            traded,
        }
    }
}

impl Closes {
    /// Takes in a close at which cash and positions come to `level`, and returns its return.
    pub(super) fn add(&mut self, level: f64, traded: f64, is_first: bool) -> f64 {
        let (before, mut change) = (self.equity, 0.0);
        if before != 0.0 {
            self.equity = if level <= 0.0 { 0.0 } else { level };
            change = ties::difference(self.equity, before) / before;
            self.traded += traded / before;
        }
        if is_first {
            self.first = change;
        }
        let distance = change - self.first;
        self.widest = self.widest.max(distance.abs());
        self.squares += distance * distance;
        self.sum += change;
        self.downside += change.min(0.0) * change;
        self.peak = self.peak.max(self.equity);
        if self.equity < self.trough * self.peak {
            self.trough = self.equity / self.peak;
        }
        self.dip = if self.equity < (1.0 - LEAST_DIP) * self.peak { self.dip + 1.0 } else { 0.0 };
        self.longest_dip = self.longest_dip.max(self.dip);
        change
    }

    /// That of so many closes.
    pub fn summary(&self, closes: usize) -> Summary {
        let (bars, has_overflowed) = (closes as f64, !(self.peak + self.equity).is_finite());
        let distances = self.sum - bars * self.first;
        let variance = (self.squares - distances * distances / bars) / (bars - 1.0);
        let is_steady =
            !has_overflowed && ties::equal(1.0 + self.first + self.widest, 1.0 + self.first);
        let known = |value: f64| if has_overflowed { f64::NAN } else { value };
        Summary {
            bars,
            final_log: self.equity.ln(),
            mean: self.sum / bars,
            deviation: if is_steady { 0.0 } else { variance.sqrt() },
            downside: self.downside,
            max_drawdown: known(ties::difference(1.0, self.trough)),
            drawdown_bars: known(self.longest_dip),
            traded: self.traded,
        }
    }
}
