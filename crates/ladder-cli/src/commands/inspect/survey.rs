//! The figures that show a fault in a file at a glance: its pace, its gaps and its jumps.

use ladder::{Bars, Times};

const SHOWN: usize = 5;

pub(super) struct Survey {
    /// The median step between bars, which is one that the file has.
    pub(super) interval_ns: Option<u64>,
    /// The bar after each of the longest gaps, and the gap's nanoseconds.
    pub(super) gaps: Vec<(usize, u64)>,
    /// The bars whose closes are furthest from the ones before, and their returns.
    pub(super) moves: Vec<(usize, f64)>,
}

impl Survey {
    pub(super) fn of(bars: &Bars) -> Self {
        let times = bars.times().map_or(&[][..], Times::epoch_ns);
        let steps = (1..times.len()).map(|bar| (bar, times[bar].abs_diff(times[bar - 1])));
        let interval_ns = bars.times().and_then(Times::usual_interval_ns).map(i64::unsigned_abs);
        // A long month, or a day on which the clocks go back, is no gap.
        let longest_step = interval_ns.map_or(0, |usual| usual.saturating_add(usual / 2));
        let gaps = largest(steps.filter(|&(_, step)| step > longest_step));

        let close = bars.close();
        let ratio = |bar: usize| close[bar].max(close[bar - 1]) / close[bar].min(close[bar - 1]);
        let ratios = (1..close.len()).map(|bar| (bar, ratio(bar))).filter(|&(_, r)| r > 1.0);
        let change = |(bar, _): (usize, f64)| (bar, close[bar] / close[bar - 1] - 1.0);
        Self { interval_ns, gaps, moves: largest(ratios).into_iter().map(change).collect() }
    }
}

/// The few bars of greatest size, greatest first, and the earlier first where two are equal.
fn largest<T: PartialOrd>(sizes: impl Iterator<Item = (usize, T)>) -> Vec<(usize, T)> {
    let mut kept: Vec<(usize, T)> = Vec::new();
    for (bar, size) in sizes {
        let place = kept.partition_point(|(_, other)| *other >= size);
        if place < SHOWN {
            kept.insert(place, (bar, size));
            kept.truncate(SHOWN);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_come_first_and_ties_keep_their_order() {
        let sizes = [1, 7, 3, 7, 2, 9, 3, 3].into_iter().enumerate();
        assert_eq!(largest(sizes), [(5, 9), (1, 7), (3, 7), (2, 3), (6, 3)]);
    }
}
