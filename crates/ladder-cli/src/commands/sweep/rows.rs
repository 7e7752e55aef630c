//! A sweep's rows as they come, on standard output, in a file, or both.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use ladder::{Columns, Key, Metric, Row, Run, Study, Unit};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::input::Prices;
use crate::output::destination::Format;
use crate::output::json;
use crate::output::records::Records;
use crate::output::shard::Shard;
use crate::output::sink::Sink;

const FLUSH_PERIOD: Duration = Duration::from_millis(50);

pub(super) struct Rows {
    /// Nothing is written before the first row, so that a run that fails early leaves no output.
    sinks: Vec<(Format, Sink, Option<Records>)>,
    sources: Sources,
    count: u64,
    flushed: Instant,
}

/// The files so far.
#[derive(Default)]
struct Sources {
    are_several: bool,
    /// Those of the last file.
    columns: Columns<'static, Row>,
    data: Vec<Value>,
    strategy: Value,
    shard: Option<Shard>,
}

/// The file's `path` where there are several, then the parameters, then the `metrics`.
pub(super) fn columns(
    path: Option<String>,
    study: &Study,
    metrics: &[Metric],
) -> Columns<'static, Row> {
    let data = |path: String| {
        Columns::default()
            .with("data", Unit::Text, move |_| ladder::Value::Text(path.clone().into()))
    };
    Row::columns(path.map(data).unwrap_or_default(), study.settings(), metrics)
}

impl Rows {
    pub(super) fn new(sinks: impl Iterator<Item = (Format, Sink)>, are_several: bool) -> Self {
        let sinks = sinks.map(|(format, sink)| (format, sink, None)).collect();
        Self {
            sinks,
            sources: Sources { are_several, ..Sources::default() },
            count: 0,
            flushed: Instant::now(),
        }
    }

    pub(super) fn is_unused(&self) -> bool {
        self.sinks.is_empty()
    }

    pub(super) fn begin_file(&mut self, path: &str, prices: &Prices, study: &Study) {
        let sources = &mut self.sources;
        sources.columns = columns(sources.are_several.then(|| path.into()), study, study.metrics());
        sources.data.extend(json::all_data(path, prices, study));
        if study.settings().get(Key::Shard).is_some()
            && self.sinks.iter().any(|(format, ..)| *format == Format::Json)
        {
            sources.shard.get_or_insert_default().digests.extend(study.digests());
        }
        let strategy = json!(study.settings());
        match sources.strategy.as_object_mut() {
            // A default such as the fill can differ from file to file.
            Some(common) => common.retain(|key, value| strategy[key] == *value),
            None => sources.strategy = strategy,
        }
    }

    pub(super) fn write(&mut self, row: &Row) -> Result<(), Failure> {
        self.count += 1;
        self.sinks.iter_mut().try_for_each(|(format, sink, records)| {
            sink.write(|out| {
                let begun = records.take().map_or_else(|| self.sources.open(*format, out), Ok)?;
                records.insert(begun).row(out, &self.sources.columns, row)
            })
        })
    }

    pub(super) fn flush(&mut self) -> Result<(), Failure> {
        self.flushed = Instant::now();
        self.sinks.iter_mut().try_for_each(|(_, sink, _)| sink.flush())
    }

    /// Keeps a slow sweep's reader supplied, and costs a fast one few system calls.
    pub(super) fn flush_if_due(&mut self) -> Result<(), Failure> {
        if self.flushed.elapsed() < FLUSH_PERIOD { Ok(()) } else { self.flush() }
    }

    /// Notes where each of the ranked `rows` that come next stands.
    pub(super) fn note_standings(&mut self, study: &Study, rows: &[Row]) {
        if let Some(shard) = &mut self.sources.shard {
            shard.add_standings(study.rank(), rows);
        }
    }

    /// Returns the number of rows. A partial run never replaces a file: its rows take another name, which it returns too.
    /// JSON lists the name of each file that `failed`, and why.
    pub(super) fn finish(
        mut self,
        run: &Run,
        failed: &[(String, String)],
    ) -> Result<(u64, Option<PathBuf>), Failure> {
        let mut kept = None;
        self.sinks.retain(|(_, sink, _)| !(run.partial && sink.is_file() && self.count == 0));
        for (format, mut sink, records) in self.sinks {
            let written = sink.write(|out| {
                records.map_or_else(|| self.sources.open(format, out), Ok)?.close(out)?;
                if format == Format::Json {
                    self.sources.close_json(out, run, failed)
                } else {
                    Ok(())
                }
            });
            match run.partial {
                // Ctrl-C ends a pipe's reader too, and the file is still wanted.
                true => {
                    kept =
                        kept.or(written.and_then(|()| sink.finish_as_partial()).unwrap_or_default())
                }
                false => written.and_then(|()| sink.finish())?,
            }
        }
        Ok((self.count, kept))
    }
}

impl Sources {
    fn open(&self, format: Format, out: &mut dyn Write) -> io::Result<Records> {
        if format == Format::Json {
            out.write_all(json::OPENING.as_bytes())?;
            self.write_if(!self.are_several, out)?;
            json::key(out, "rows")?;
        }
        Records::open(format, out, &self.columns, "UTC")
    }

    fn close_json(
        &self,
        out: &mut dyn Write,
        run: &Run,
        failed: &[(String, String)],
    ) -> io::Result<()> {
        // Files are read one at a time, so they are not all known until the last has been.
        self.write_if(self.are_several, out)?;
        json::members(out, &json!({"run": run}))?;
        if !failed.is_empty() {
            let failed: Vec<_> =
                failed.iter().map(|(path, why)| json!({"path": path, "error": why})).collect();
            json::members(out, &json!({"failed": failed}))?;
        }
        self.shard.iter().try_for_each(|shard| json::members(out, &json!({"shard": shard})))?;
        out.write_all(json::CLOSING.as_bytes())
    }

    fn write_if(&self, is_due: bool, out: &mut dyn Write) -> io::Result<()> {
        if is_due {
            json::members(out, &json!({"data": self.data, "strategy": self.strategy}))
        } else {
            Ok(())
        }
    }
}
