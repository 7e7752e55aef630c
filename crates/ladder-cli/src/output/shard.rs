//! What a shard's JSON holds for the sake of `ladder merge`.

use ladder::{Metric, Row};
use ladder_core::ranking::{Class, Standing};
use serde::{Deserialize, Serialize};

const CLASSES: [Class; 3] = [Class::Solvent, Class::Ruined, Class::Unscored];

#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Shard {
    /// Of each file's prices, with its symbol.
    pub(crate) digests: Vec<(String, String)>,
    /// If the rows are ranked: each one's class, and its score with the sign that makes less better.
    standings: Option<Vec<(usize, Option<f64>)>>,
}

impl Shard {
    pub(crate) fn add_standings(&mut self, rank: Metric, rows: &[Row]) {
        let standings = rows.iter().map(|row| Standing::of(rank, &row.metrics));
        self.standings.get_or_insert_default().extend(
            standings.map(|own| {
                (own.class as usize, Some(own.badness).filter(|value| value.is_finite()))
            }),
        );
    }

    pub(crate) fn standings(&self) -> Option<Vec<Standing>> {
        // Within a class, a score that has no value is unbounded, or else all of them are missing.
        let standing = |&(class, badness): &(usize, Option<f64>)| {
            Some(Standing {
                class: *CLASSES.get(class)?,
                badness: badness.unwrap_or(f64::NEG_INFINITY),
            })
        };
        self.standings.as_ref()?.iter().map(standing).collect()
    }
}
