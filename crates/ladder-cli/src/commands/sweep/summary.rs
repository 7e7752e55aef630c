//! A sweep's best rows, for people to read.

use ladder::{Row, Run, Study};

use super::rows;
use crate::output::table;
use crate::terminal::count;

/// `replay` is the command that replays the best row.
pub(super) fn table(
    path: &str,
    is_one_of_several: bool,
    study: &Study,
    best: &[Row],
    run: &Run,
    replay: Option<&str>,
) -> String {
    let (metrics, points) = (study.ranked_metrics(), count(run.points, "point"));
    let mut text = format!("{}, rank: {}\n", table::heading(path, study), study.rank().name());
    text += &match run.partial {
        true => format!("partial: the best {} of the first {points}\n\n", best.len()),
        false => format!("the best {} of {points}\n\n", best.len()),
    };
    let columns = rows::columns(is_one_of_several.then(|| path.into()), study, &metrics);
    text += &match study.min_trades() {
        _ if !best.is_empty() => table::of(&columns, best, |_| false),
        Some(least) if run.points > 0 => format!("no row meets --min-trades {least}\n"),
        _ => "no rows\n".into(),
    };
    text += "\n";
    text += &table::buy_and_hold(study, &metrics);
    text + &replay.map_or(String::new(), |command| format!("replay the best row:\n  {command}\n"))
}
