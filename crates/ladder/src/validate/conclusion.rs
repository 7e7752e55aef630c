//! The one sentence that a validation opens with.

use ladder_core::{Metric, Unit};

use super::result::Grade::{Bad, Doubtful, Good, Unknown};
use super::result::{Check, Conclusion, Validation};

/// `found` has its verdicts.
pub(super) fn of(found: &Validation) -> Conclusion {
    let [shuffle, walk] =
        [Check::Shuffle, Check::WalkForward].map(|check| &found.verdicts[check as usize]);
    // The order of the bars also moves the score of a position that is merely held.
    let only_holds =
        found.winner.as_ref().is_some_and(|row| row.metrics.number(Metric::Trades) < 2.0);
    let (grade, opening) = match (shuffle.grade, walk.grade) {
        (Bad, _) | (_, Bad) => (Bad, "No edge was found"),
        (Good, Good | Doubtful) if only_holds => (Doubtful, "The winner does little but hold"),
        (Good, Good | Doubtful) => (Good, "The edge looks real"),
        (Unknown, _) => (Unknown, "An edge cannot be told from drift"),
        _ => (Doubtful, "The edge may be luck"),
    };
    let on_shuffles = match found.shuffle {
        Some(own) => format!(
            "the same search did as well on {} of {} shuffles of these bars",
            own.as_good, own.shuffles
        ),
        None => shuffle.sentence[..1].to_lowercase() + shuffle.sentence[1..].trim_end_matches('.'),
    };
    let out_of_sample = found.walk_forward.as_ref().filter(|_| walk.grade != Unknown).map(|walk| {
        let [own, held] = [walk.out_of_sample, walk.buy_and_hold]
            .map(|run| Unit::Fraction.show(run.get(Metric::TotalReturn)));
        format!(", and out of sample it returned {own} against {held} for buy and hold")
    });
    let unmade = if grade == Doubtful { ", and there is no walk-forward" } else { "" };
    Conclusion {
        grade,
        sentence: format!("{opening}: {on_shuffles}{}.", out_of_sample.unwrap_or(unmade.into())),
    }
}
