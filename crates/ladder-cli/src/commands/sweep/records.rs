//! A sweep's rows as CSV, JSON and Parquet, on standard output, in a file, or both.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use ladder::{Loaded, Metric, Row, Run, Study};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::output::number::Exact;
use crate::output::parquet::{self, Cell, Kind};
use crate::output::{Format, Sink, csv, json};

const FLUSH_PERIOD: Duration = Duration::from_millis(50);

pub(super) struct Records {
    sinks: Vec<(Format, Sink)>,
    layout: Layout,
    /// Nothing is written before the first row, so that a run that fails early leaves no output.
    rows: u64,
    flushed: Instant,
}

/// What the formats need to know, besides the row.
#[derive(Default)]
struct Layout {
    several_files: bool,
    metrics: Vec<Metric>,
    headings: Vec<String>,
    json_keys: Vec<String>,
    /// The current file's path as each format starts a row with it. All are empty for a lone file.
    csv_path: String,
    json_path: String,
    path: String,
    data: Vec<Value>,
    strategy: Value,
    /// From the first row of a Parquet file.
    parquet: Option<parquet::Writer>,
}

impl Records {
    pub(super) fn new(sinks: Vec<(Format, Sink)>, several_files: bool) -> Self {
        let layout = Layout { several_files, ..Layout::default() };
        Self { sinks, layout, rows: 0, flushed: Instant::now() }
    }

    pub(super) fn is_unused(&self) -> bool {
        self.sinks.is_empty()
    }

    pub(super) fn begin_file(&mut self, path: &str, loaded: &Loaded, study: &Study) {
        let (layout, names) = (&mut self.layout, study.param_names());
        layout.metrics = study.metrics().to_vec();
        layout.headings = headings(layout.several_files, &names, &layout.metrics);
        layout.json_keys = names.into_iter().map(json::text).collect();
        if layout.several_files {
            layout.path = path.into();
            layout.csv_path = csv::text(path) + ",";
            layout.json_path = format!("\"data\":{},", json::text(path));
        }
        layout.data.push(json::data(path, loaded, study.bars_per_year()));
        let strategy = json!(study.settings());
        match layout.strategy.as_object_mut() {
            // A default such as the fill can differ from file to file.
            Some(common) => common.retain(|key, value| strategy[key] == *value),
            None => layout.strategy = strategy,
        }
    }

    pub(super) fn write(&mut self, row: &Row) -> Result<(), Failure> {
        let (layout, is_first) = (&mut self.layout, self.rows == 0);
        for (format, sink) in &mut self.sinks {
            sink.write(|out| {
                if is_first {
                    layout.open(*format, out)?;
                }
                layout.row(*format, out, row, is_first)
            })?;
        }
        self.rows += 1;
        Ok(())
    }

    pub(super) fn flush(&mut self) -> Result<(), Failure> {
        self.flushed = Instant::now();
        self.sinks.iter_mut().try_for_each(|(_, sink)| sink.flush())
    }

    /// Keeps a slow sweep's reader supplied, and costs a fast one few system calls.
    pub(super) fn flush_if_due(&mut self) -> Result<(), Failure> {
        if self.flushed.elapsed() < FLUSH_PERIOD { Ok(()) } else { self.flush() }
    }

    pub(super) fn abandon_file(&mut self) {
        self.sinks.retain(|(_, sink)| !sink.is_file());
    }

    /// Returns the number of rows. A partial run never replaces a file.
    pub(super) fn finish(mut self, run: &Run) -> Result<u64, Failure> {
        if run.partial {
            self.abandon_file();
        }
        for (format, mut sink) in self.sinks {
            sink.write(|out| {
                if self.rows == 0 {
                    self.layout.open(format, out)?;
                }
                self.layout.close(format, out, run)
            })?;
            sink.finish()?;
        }
        Ok(self.rows)
    }
}

/// The file where there are several, then the parameters, then the metrics.
pub(crate) fn headings(several_files: bool, params: &[&str], metrics: &[Metric]) -> Vec<String> {
    let data = several_files.then_some("data");
    let metrics = metrics.iter().map(|metric| metric.name());
    let others: Vec<&str> = data.into_iter().chain(metrics.clone()).collect();
    let params = csv::param_headings(params, &others);
    data.map(String::from).into_iter().chain(params).chain(metrics.map(String::from)).collect()
}

impl Layout {
    fn open(&mut self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        if format == Format::Csv {
            return csv::line(out, self.headings.iter().map(Some));
        }
        if format == Format::Parquet {
            // Whether all of a parameter's values are whole is not known until the last row.
            let params = self.json_keys.iter().map(|_| Kind::Float);
            let metrics = self.metrics.iter().map(|&metric| Kind::of_metric(metric));
            let kinds =
                self.several_files.then_some(Kind::Text).into_iter().chain(params).chain(metrics);
            self.parquet = Some(parquet::Writer::new(self.headings.iter().zip(kinds))?);
            return Ok(());
        }
        out.write_all(json::OPENING.as_bytes())?;
        if !self.several_files {
            self.sources(out)?;
        }
        write!(out, "  \"rows\": [")
    }

    fn row(
        &mut self,
        format: Format,
        out: &mut dyn Write,
        row: &Row,
        first: bool,
    ) -> io::Result<()> {
        if let (Format::Parquet, Some(parquet)) = (format, &mut self.parquet) {
            let path = self.several_files.then_some(Cell::Text(&self.path));
            let params = row.params.iter().map(|&value| Cell::Float(value));
            let metrics = self.metrics.iter().map(|&m| Exact::metric(&row.metrics, m).into());
            return parquet.row(out, path.into_iter().chain(params).chain(metrics));
        }
        if format == Format::Csv {
            let params = row.params.iter().map(|&value| Some(Exact::param(value)));
            let metrics = self.metrics.iter().map(|&metric| Exact::metric(&row.metrics, metric));
            out.write_all(self.csv_path.as_bytes())?;
            return csv::line(out, params.chain(metrics));
        }
        json::before_item(out, first)?;
        write!(out, "{{{}\"params\":", self.json_path)?;
        json::params(out, &self.json_keys, &row.params)?;
        out.write_all(b",")?;
        json::metrics(out, &self.metrics, &row.metrics)?;
        out.write_all(b"}")
    }

    fn close(&mut self, format: Format, out: &mut dyn Write, run: &Run) -> io::Result<()> {
        if let Some(parquet) = self.parquet.take_if(|_| format == Format::Parquet) {
            return parquet.finish(out);
        }
        if format == Format::Csv {
            return Ok(());
        }
        writeln!(out, "\n  ],")?;
        // Files are read one at a time, so these are not known until the last has been.
        if self.several_files {
            self.sources(out)?;
        }
        writeln!(out, "  \"run\": {}\n}}", json::run(run))
    }

    fn sources(&self, out: &mut dyn Write) -> io::Result<()> {
        json::member(out, "data", self.data.clone())?;
        json::member(out, "strategy", self.strategy.clone())
    }
}
