//! The best rows of a stream, in memory that does not grow with the stream.

use ladder_core::Metric;
use ladder_core::ranking::Standing;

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
            self.rows.select_nth_unstable_by_key(self.keep, |row| place(rank, row));
            self.rows.truncate(self.keep);
        }
    }

    /// Best first.
    pub fn into_rows(mut self) -> Vec<Row> {
        self.rows.sort_by_cached_key(|row| place(self.rank, row));
        self.rows.truncate(self.keep);
        self.rows
    }
}

/// Ties keep grid order.
fn place(rank: Metric, row: &Row) -> (Standing, u64) {
    (Standing::of(rank, &row.metrics), row.index)
}
