//! The best rows of a stream, in memory that does not grow with the stream.

use std::cmp::Ordering;

use ladder_core::{Metric, Metrics};

use crate::row::Row;

/// Keeps the best of the rows that it is given, in the order of [`Study::ranked`](crate::Study::ranked).
/// It also merges the rows of several shards.
#[derive(Clone, Debug)]
pub struct Leaderboard {
    rank: Metric,
    keep: usize,
    rows: Vec<Row>,
}

impl Leaderboard {
    /// Keeps the `top` rows by `rank`, or all of them.
    pub fn new(rank: Metric, top: Option<usize>) -> Self {
        Self { rank, keep: top.unwrap_or(usize::MAX), rows: Vec::new() }
    }

    /// Takes in a row, in any order.
    pub fn push(&mut self, row: Row) {
        self.rows.push(row);
        // Cutting back to `keep` each time there are twice as many costs a constant for each row.
        if self.rows.len() / 2 > self.keep {
            let rank = self.rank;
            self.rows.select_nth_unstable_by(self.keep, |a, b| order(rank, a, b));
            self.rows.truncate(self.keep);
        }
    }

    /// Best first.
    pub fn into_rows(mut self) -> Vec<Row> {
        self.rows.sort_unstable_by(|a, b| order(self.rank, a, b));
        self.rows.truncate(self.keep);
        self.rows
    }
}

/// Ties keep grid order.
fn order(rank: Metric, a: &Row, b: &Row) -> Ordering {
    badness(rank, &a.metrics).total_cmp(&badness(rank, &b.metrics)).then(a.index.cmp(&b.index))
}

/// The least ranks first. It is infinite for a row with no value, or that never held a position.
pub(crate) fn badness(rank: Metric, metrics: &Metrics) -> f64 {
    match metrics.get(rank).filter(|_| metrics.held_a_position()) {
        Some(value) if rank.lower_is_better() => value,
        Some(value) => -value,
        None => f64::INFINITY,
    }
}
