//! A sweep's best rows, for people to read.

use ladder::{Bars, Key, Row, Run, Study};

use super::{Sweep, records, replay_command};
use crate::input::DataFile;
use crate::output::{number, table};
use crate::terminal::printable;

pub(super) fn table(
    sweep: &Sweep,
    file: &DataFile,
    bars: &Bars,
    study: &Study,
    best: &[Row],
    run: &Run,
) -> String {
    let (metrics, points) = (study.ranked_metrics(), number::count(run.points, "point"));
    let heading = table::heading(&file.name(), bars, study);
    let mut text = format!("{heading}, rank: {}\n", study.rank().name());
    text += &match run.partial {
        true => format!("partial: the best {} of the first {points}\n\n", best.len()),
        false => format!("the best {} of {points}\n\n", best.len()),
    };

    let path = sweep.has_several().then(|| printable(&file.name()));
    let mut rows = vec![records::headings(path.is_some(), &study.param_names(), &metrics)];
    rows.extend(best.iter().map(|row| {
        let params = study.settings().params().zip(&row.params);
        let params = params.map(|((_, values), &value)| number::typed_param(value, values));
        let figures = metrics.iter().map(|&metric| number::short_metric(&row.metrics, metric));
        path.iter().cloned().chain(params).chain(figures).collect()
    }));
    text += &match study.settings().get(Key::MinTrades) {
        _ if !best.is_empty() => table::aligned(&rows, path.iter().len()),
        Some(least) if run.points > 0 => format!("no row meets --min-trades {}\n", least.trim()),
        _ => "no rows\n".into(),
    };

    text += "\n";
    text += &table::buy_and_hold(study, &metrics);
    if let Some(row) = best.first() {
        let command = replay_command::of(&sweep.strategy, file, bars, study, row);
        text += &format!("replay the best row:\n  {command}\n");
    }
    text
}

pub(super) fn not_reached(file: &DataFile) -> String {
    format!("\npartial: interrupted before {}\n", printable(&file.name()))
}

pub(crate) fn timing(run: &Run) -> String {
    let threads = number::count(run.threads as u64, "thread");
    let place = run.gpu.as_ref().map_or(threads, |gpu| {
        let on_cpu = number::count(gpu.unsettled_points + gpu.rescored_points, "point");
        format!("{}, {on_cpu} on the CPU", printable(&gpu.device.name))
    });
    let points = number::count(run.points, "point");
    format!("swept {points} in {:.2} s ({} engine, {place})", run.seconds, run.engine.name())
}
