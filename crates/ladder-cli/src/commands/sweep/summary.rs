//! A sweep's best rows, for people to read.

use ladder::{Key, Metric, Row, Run, RunOptions, Study, Unit};

use super::rows;
use crate::output::table;
use crate::terminal::count;

/// A table of up to this many rows replays each, to show its open trade beside the metrics that leave that out.
const MOST_REPLAYED_ROWS: usize = 100;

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
    let mut columns = rows::columns(is_one_of_several.then(|| path.into()), study, &metrics);
    let omits_open_trade =
        metrics.contains(&Metric::WinRate) || metrics.contains(&Metric::ProfitFactor);
    if omits_open_trade
        && best.len() <= MOST_REPLAYED_ROWS
        && !run.partial
        && study.symbols().is_empty()
    {
        let open = |row: &Row| study.replay(&row.params, &RunOptions::new()).ok()?.open_return();
        columns = columns.with_number("open_trade", Unit::Fraction, open);
    }
    let columns = table::marking_ruin(columns, best);
    text += &match study.min_trades() {
        _ if !best.is_empty() => table::of(&columns, best, |_| false),
        _ if run.points > 0 && study.settings().get(Key::Keep).is_some() => {
            "no row meets --keep\n".into()
        }
        Some(least) if run.points > 0 => format!("no row meets --min-trades {least}\n"),
        _ => "no rows\n".into(),
    };
    text += "\n";
    text += &table::buy_and_hold(study, &metrics);
    text + &replay.map_or(String::new(), |command| format!("replay the best row:\n  {command}\n"))
}
