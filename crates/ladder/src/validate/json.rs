//! A validation as JSON, in the forms that a sweep's rows have.

use std::ops::Range;

use ladder_core::{Metric, Metrics};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::result::{Check, Fold, FoldChoice, Validation};
use crate::{Columns, Row};

impl Serialize for Validation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let verdicts = self.verdicts.iter().map(|verdict| {
            let words = json!({"grade": verdict.grade.name(), "sentence": verdict.sentence});
            (verdict.check.key().into(), words)
        });
        let checks = Check::ALL.iter().map(|&check| (check.key(), self.check(check)));
        let mut members = vec![("winner", json!(self.winner.as_ref().map(|row| self.row(row))))];
        members.extend(checks);
        // Keys keep their places from one release to the next, and later checks came after this one.
        members.insert(Check::Costs as usize + 2, ("verdicts", Value::Object(verdicts.collect())));
        members.push((
            "verdict",
            json!({"grade": self.verdict.grade.name(), "sentence": self.verdict.sentence}),
        ));
        serializer.collect_map(members)
    }
}

impl Validation {
    fn check(&self, check: Check) -> Value {
        match check {
            Check::WalkForward => json!(self.walk_forward.as_ref().map(|walk| {
                let folds: Vec<_> = walk.folds.iter().map(|fold| self.fold(fold)).collect();
                json!({"folds": folds, "out_of_sample": all(&walk.out_of_sample), "buy_and_hold": all(&walk.buy_and_hold)})
            })),
            Check::DeflatedSharpe => json!(self.deflated_sharpe.map(|found| found.probability)),
            Check::Overfitting => json!(self.overfitting.as_ref().map(|found| found.probability)),
            Check::Plateau => json!(self.plateau.as_ref().map(|plateau| {
                let mut row = self.row(&plateau.row);
                row["mean"] = json!(plateau.mean);
                row["points"] = json!(plateau.points);
                row["winner_mean"] = json!(plateau.winner_mean);
                row
            })),
            Check::Delay => json!(self.delay.as_ref().map(all)),
            Check::Costs => json!(self.break_even_fee),
Check::Shuffle => json!(self.shuffle),
        }
    }

    fn fold(&self, Fold { train, test, choice }: &Fold) -> Value {
        let both_ends = |bars: &Range<usize>| [bars.start, bars.end - 1];
        let choice = choice.as_ref();
        json!({
            "train": both_ends(train),
            "test": both_ends(test),
            "params": choice.map(|choice| self.params(choice)),
            "in_sample": choice.map(|choice| all(&choice.in_sample)),
            "out_of_sample": choice.map(|choice| all(&choice.out_of_sample)),
        })
    }

    fn row(&self, row: &Row) -> Value {
        json!(Row::columns(Columns::default(), &self.settings, &self.row_metrics).record(row))
    }

    fn params(&self, choice: &FoldChoice) -> Value {
        self.row(&Row::new(choice.index, choice.params.clone(), choice.in_sample))["params"].take()
    }
}

fn all(metrics: &Metrics) -> Value {
    json!(Columns::default().with_metrics("", Metric::ALL, |all| Some(all)).record(metrics))
}
