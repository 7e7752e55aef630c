//! What a read tells the user beside the bars.

use std::fmt::Display;

use ladder_core::Bars;

/// A file as it was read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// Its bars, in time order.
    pub bars: Bars,
    /// Everything that was changed or left out on the way, in words for the user.
    pub notes: Vec<String>,
    /// How the file was understood, as pairs of a topic and a finding, in words for the user.
    pub layout: Vec<(String, String)>,
}

impl Loaded {
    pub(crate) fn new(bars: Bars, report: &Report) -> Self {
        Self { bars, notes: report.notes.clone(), layout: report.layout.clone() }
    }
}

/// The notes and layout of [`Loaded`], which each stage adds to.
#[derive(Clone, Default)]
pub(crate) struct Report {
    pub(crate) notes: Vec<String>,
    pub(crate) layout: Vec<(String, String)>,
    /// Places are counted in rows, since the file has no lines.
    pub(crate) counts_rows: bool,
}

impl Report {
    pub(crate) fn found(&mut self, topic: &str, finding: impl Into<String>) {
        self.layout.push((topic.into(), finding.into()));
    }

    pub(crate) fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    /// Notes how often `what` was done, unless it never was.
    pub(crate) fn count(&mut self, what: impl Display, count: usize, of: &str) {
        self.notes.extend((count > 0).then(|| format!("{what}: {count}{of}")));
    }

    pub(crate) fn unit(&self) -> &'static str {
        if self.counts_rows { "row" } else { "line" }
    }
}
