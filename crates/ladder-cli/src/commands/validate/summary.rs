//! A validation on one screen.

use ladder::{Columns, Conclusion, Key, Row, Study, Unit, Validation, Value, Verdict};

use crate::output::table;
use crate::terminal::count;

const SCREEN_COLUMNS: usize = 100;
/// Those that a check's title and grade leave for its sentence.
const SENTENCE_COLUMNS: usize = 73;

/// `replay` is the command that replays the winner.
pub(super) fn table(
    path: &str,
    study: &Study,
    validation: &Validation,
    replay: &Option<String>,
) -> String {
    let (heading, points) = (table::heading(path, study), count(validation.run.points, "point"));
    let Conclusion { grade, sentence, .. } = &validation.verdict;
    let verdict =
        wrapped(&format!("Verdict: {}. {sentence}", grade.name()), SCREEN_COLUMNS).join("\n");
    let opening = if validation.run.partial { String::new() } else { verdict + "\n\n" };
    let mut text = format!("{opening}{heading}, rank: {}\n", study.rank().name());
    let setting = |key| validation.settings.get(key).unwrap_or_default();
    text += &match validation.run.partial {
        true => format!("partial: the best of the first {points}, with no checks\n\n"),
        false => format!(
            "{points}, folds: {}, train: {}{}\n\n",
            setting(Key::Folds),
            setting(Key::Train),
            if setting(Key::Anchored) == "true" { ", anchored" } else { "" },
        ),
    };
    text += &runs(study, validation);
    if !validation.run.partial {
        let rows: Vec<_> = validation.verdicts_in_reading_order().flat_map(verdict_rows).collect();
        text += &table::aligned(&rows, 3);
        text += "The first four test for luck. A lucky winner can pass the last three.\n\n";
    }
    text += &table::buy_and_hold(study, &study.ranked_metrics());
    if let Some(replay) = replay {
        text += &format!("replay the winner:\n  {replay}\n");
    }
    text
}

/// The winner, and the runs to hold it against. It is empty if there are none.
fn runs(study: &Study, validation: &Validation) -> String {
    const NAMES: [&str; 5] =
        ["winner", "one bar late", "best plateau", "out of sample", "buy and hold there"];
    let (winner, plateau) = (validation.winner.as_ref(), validation.plateau.as_ref());
    let of_equity: Vec<_> =
        study.ranked_metrics().into_iter().filter(|metric| metric.is_of_equity()).collect();
    let runs = [
        winner.map(|row| (row.params.clone(), row.metrics)),
        winner.map(|row| row.params.clone()).zip(validation.delay),
        plateau.map(|found| (found.row.params.clone(), found.row.metrics)),
        validation.walk_forward.as_ref().map(|walk| (Vec::new(), walk.out_of_sample)),
        validation
            .walk_forward
            .as_ref()
            .map(|walk| (Vec::new(), walk.buy_and_hold.only(&of_equity))),
    ];
    let row =
        |(at, run): (u64, Option<_>)| run.map(|(params, metrics)| Row::new(at, params, metrics));
    let rows: Vec<Row> = (0..).zip(runs).filter_map(row).collect();
    let name = |row: &Row| Value::Text(NAMES[row.index as usize].into());
    let columns = Row::columns(
        Columns::default().with("", Unit::Text, name),
        study.settings(),
        &study.ranked_metrics(),
    );
    if rows.is_empty() {
        String::new()
    } else {
        table::of(&table::marking_ruin(columns, &rows), &rows, |_| false) + "\n"
    }
}

/// The title, the grade and the sentence, which is wrapped onto further rows.
fn verdict_rows(Verdict { check, grade, sentence, .. }: &Verdict) -> Vec<Vec<String>> {
    let mut labels = [check.title(), grade.name()].map(String::from);
    let row = |line| labels.iter_mut().map(std::mem::take).chain([line]).collect();
    wrapped(sentence, SENTENCE_COLUMNS).into_iter().map(row).collect()
}

fn wrapped(text: &str, columns: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < columns => line.extend([" ", word]),
            _ => lines.push(word.into()),
        }
    }
    lines
}
