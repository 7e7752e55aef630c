//! A validation as JSON, in the forms that a sweep's rows have.

use std::ops::Range;

use ladder_core::{Metric, Metrics};
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::{Check, Fold, Validation};
use crate::Row;
use crate::number::Exact;

impl Serialize for Validation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let verdicts = self.verdicts.iter().map(|verdict| {
            let words = json!({"grade": verdict.grade.name(), "sentence": verdict.sentence});
            (verdict.check.key().into(), words)
        });
        let checks = Check::ALL.iter().map(|&check| (check.key(), self.check(check)));
        let winner = ("winner", json!(self.winner.as_ref().map(|row| self.row(row))));
        let verdicts = ("verdicts", Value::Object(verdicts.collect()));
        serializer.collect_map([winner].into_iter().chain(checks).chain([verdicts]))
    }
}

impl Validation {
    fn check(&self, check: Check) -> Value {
        match check {
            Check::WalkForward => json!(self.walk_forward.as_ref().map(|walk| {
                let folds: Vec<_> = walk.folds.iter().map(|fold| self.fold(fold)).collect();
                json!({"folds": folds, "out_of_sample": all(&walk.out_of_sample)})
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
        }
    }

    fn fold(&self, Fold { train, test, choice }: &Fold) -> Value {
        let both_ends = |bars: &Range<usize>| [bars.start, bars.end - 1];
        let choice = choice.as_ref();
        json!({
            "train": both_ends(train),
            "test": both_ends(test),
            "params": choice.map(|choice| self.params(&choice.params)),
            "in_sample": choice.map(|choice| all(&choice.in_sample)),
            "out_of_sample": choice.map(|choice| all(&choice.out_of_sample)),
        })
    }

    fn row(&self, row: &Row) -> Value {
        let params = ("params".into(), self.params(&row.params).into());
        Value::Object([params].into_iter().chain(some(&row.metrics, &self.row_metrics)).collect())
    }

    fn params(&self, values: &[f64]) -> Map<String, Value> {
        let pairs = self.settings.params().zip(values);
        pairs.map(|((name, _), &value)| (name.into(), typed(Exact::param(value)))).collect()
    }
}

fn all(metrics: &Metrics) -> Map<String, Value> {
    some(metrics, Metric::ALL)
}

fn some(metrics: &Metrics, wanted: &[Metric]) -> Map<String, Value> {
    let value = |metric| Exact::metric(metrics, metric).map_or(Value::Null, typed);
    wanted.iter().map(|&metric| (metric.name().into(), value(metric))).collect()
}

fn typed(exact: Exact) -> Value {
    match exact {
        Exact::Float(value) => value.into(),
        Exact::Integer(value) => value.into(),
        Exact::Boolean(value) => value.into(),
    }
}
