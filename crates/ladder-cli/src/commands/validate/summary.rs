//! A validation on one screen.

use ladder::{Check, Key, Metrics, Verdict};

use super::Page;
use crate::commands::sweep::{records, replay_command};
use crate::output::{number, table};

/// The columns of a verdict's sentence, which with its title and grade make 100.
const SENTENCE_COLUMNS: usize = 73;

impl Page<'_> {
    pub(super) fn table(&self) -> String {
        let Self { command, loaded, study, validation } = self;
        let heading = table::heading(&command.data.name(), &loaded.bars, study);
        let points = number::count(validation.run.points, "point");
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
        text += &self.runs();
        if !validation.run.partial {
            let rows: Vec<_> = validation.verdicts.iter().flat_map(verdict_rows).collect();
            text += &table::aligned(&rows, 3);
            text += "The first three test for luck. A lucky winner can pass the last three.\n\n";
        }
        text += &table::buy_and_hold(study, &study.ranked_metrics());
        if let Some(replay) = self.replay_command() {
            text += &format!("replay the winner:\n  {replay}\n");
        }
        text
    }

    /// The command that replays the winner, if there is one.
    pub(super) fn replay_command(&self) -> Option<String> {
        let Self { command, loaded, study, validation } = self;
        let row = validation.winner.as_ref()?;
        Some(replay_command::of(&command.strategy, &command.data, &loaded.bars, study, row))
    }

    /// The winner, and the runs to hold it against. It is empty if there are none.
    fn runs(&self) -> String {
        let Self { study, validation, .. } = self;
        let metrics = study.ranked_metrics();
        let line = |label: &str, params: &[f64], figures: &Metrics| -> Vec<String> {
            let params = study.settings().params().enumerate().map(|(at, (_, values))| {
                params.get(at).map_or(String::new(), |&value| number::typed_param(value, values))
            });
            let figures = metrics.iter().map(|&metric| number::short_metric(figures, metric));
            [label.into()].into_iter().chain(params).chain(figures).collect()
        };
        let (winner, plateau) = (validation.winner.as_ref(), validation.plateau.as_ref());
        let lines = [
            winner.map(|row| line("winner", &row.params, &row.metrics)),
            winner
                .zip(validation.delay)
                .map(|(row, late)| line("one bar late", &row.params, &late)),
            plateau.map(|found| line("best plateau", &found.row.params, &found.row.metrics)),
            validation.walk_forward.as_ref().map(|w| line("out of sample", &[], &w.out_of_sample)),
        ];
        let mut headings = records::headings(false, &study.param_names(), &metrics);
        headings.insert(0, String::new());
        let rows: Vec<_> = [headings].into_iter().chain(lines.into_iter().flatten()).collect();
        if rows.len() > 1 { table::aligned(&rows, 1) + "\n" } else { String::new() }
    }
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
