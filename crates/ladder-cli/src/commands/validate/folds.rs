//! A validation as CSV or Parquet, which is a row for each fold.

use std::io::{self, Write};

use ladder::{Fold, Metric};

use super::Page;
use crate::output::csv;
use crate::output::number::Exact;
use crate::output::parquet::{self, Cell, Kind};

const BARS: [&str; 4] = ["train_first_bar", "train_last_bar", "test_first_bar", "test_last_bar"];
const SAMPLES: [&str; 2] = ["in_sample", "out_of_sample"];

impl Page<'_> {
    pub(super) fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        csv::line(out, self.headings().iter().map(Some))?;
        self.folds().try_for_each(|fold| csv::line(out, self.cells(fold, Exact::param)))
    }

    pub(super) fn parquet(&self, out: &mut dyn Write) -> io::Result<()> {
        let params = self.study.param_names().into_iter().map(|_| Kind::Float);
        let metrics = self.figures().map(|(_, metric)| Kind::of_metric(metric));
        let kinds = BARS.map(|_| Kind::Integer).into_iter().chain(params).chain(metrics);
        let mut parquet = parquet::Writer::new(self.headings().iter().zip(kinds))?;
        for fold in self.folds() {
            parquet.row(out, self.cells(fold, Exact::Float).into_iter().map(Cell::from))?;
        }
        parquet.finish(out)
    }

    fn folds(&self) -> impl Iterator<Item = &Fold> {
        self.validation.walk_forward.iter().flat_map(|walk| &walk.folds)
    }

    /// Each column of metrics, with its place in [`SAMPLES`].
    fn figures(&self) -> impl Iterator<Item = (usize, Metric)> {
        (0..SAMPLES.len()).flat_map(|at| self.study.metrics().iter().map(move |&m| (at, m)))
    }

    fn headings(&self) -> Vec<String> {
        let figures: Vec<String> = self
            .figures()
            .map(|(at, metric)| format!("{}_{}", SAMPLES[at], metric.name()))
            .collect();
        let others: Vec<&str> =
            BARS.into_iter().chain(figures.iter().map(String::as_str)).collect();
        let params = csv::param_headings(&self.study.param_names(), &others);
        BARS.map(String::from).into_iter().chain(params).chain(figures).collect()
    }

    fn cells(&self, fold: &Fold, param: fn(f64) -> Exact) -> Vec<Option<Exact>> {
        let (Fold { train, test, .. }, choice) = (fold, fold.choice.as_ref());
        let bars = [train.start, train.end - 1, test.start, test.end - 1];
        let params = (0..self.study.param_names().len()).map(|at| Some(param(choice?.params[at])));
        let figures = self.figures().map(|(at, metric)| {
            Exact::metric([&choice?.in_sample, &choice?.out_of_sample][at], metric)
        });
        let bars = bars.into_iter().map(|bar| Some(Exact::Integer(bar as i64)));
        bars.chain(params).chain(figures).collect()
    }
}
