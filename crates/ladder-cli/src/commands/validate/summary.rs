//! A validation on one screen.

use ladder::{Check, Columns, Key, Row, Study, Unit, Validation, Value, Verdict};

use crate::output::table;
use crate::terminal::count;

/// The columns of a verdict's sentence, which with its title and grade make 100.
const SENTENCE_COLUMNS: usize = 73;

/// `replay` is the command that replays the winner.
pub(super) fn table(
    path: &str,
    study: &Study,
    validation: &Validation,
    replay: &Option<String>,
) -> String {
    let (heading, points) = (table::heading(path, study), count(validation.run.points, "point"));
    let mut text = format!("{heading}, rank: {}\n", study.rank().name());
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
        let rows: Vec<_> = validation.verdicts.iter().flat_map(verdict_rows).collect();
        text += &table::aligned(&rows, 3);
        text += "The first three test for luck. A lucky winner can pass the last three.\n\n";
    }
    text += &table::buy_and_hold(study, &study.ranked_metrics());
    if let Some(replay) = replay {
        text += &format!("replay the winner:\n  {replay}\n");
    }
    text
}

/// The winner, and the runs to hold it against. It is empty if there are none.
fn runs(study: &Study, validation: &Validation) -> String {
    const NAMES: [&str; 4] = ["winner", "one bar late", "best plateau", "out of sample"];
    let (winner, plateau) = (validation.winner.as_ref(), validation.plateau.as_ref());
    let runs = [
        winner.map(|row| (row.params.clone(), row.metrics)),
        winner.map(|row| row.params.clone()).zip(validation.delay),
        plateau.map(|found| (found.row.params.clone(), found.row.metrics)),
        validation.walk_forward.as_ref().map(|walk| (Vec::new(), walk.out_of_sample)),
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
    if rows.is_empty() { String::new() } else { table::of(&columns, &rows, |_| false) + "\n" }
}

/// The title, the grade and the sentence, which is wrapped onto further rows.
fn verdict_rows(Verdict { check, grade, sentence, .. }: &Verdict) -> Vec<Vec<String>> {
    let mut rows = vec![vec![Check::title(*check).into(), grade.name().into(), String::new()]];
    for word in sentence.split(' ') {
        let last = rows.len() - 1;
        match &mut rows[last][2] {
            line if line.is_empty() => *line = word.into(),
            line if line.len() + word.len() < SENTENCE_COLUMNS => line.extend([" ", word]),
            _ => rows.push(vec![String::new(), String::new(), word.into()]),
        }
    }
    rows
}
