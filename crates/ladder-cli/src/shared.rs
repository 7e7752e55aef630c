//! What the Python package does as the command does. It may change in any release.

use std::path::{Path, PathBuf};

use ladder::{Bars, Key, Run, Settings, Study};

use crate::commands::sweep::records;
pub use crate::failure::Failure;
pub use crate::input::read_strategy;
use crate::output::{json, page_sink};

/// The names of a sweep's columns: the parameters', then the metrics'.
pub fn headings(study: &Study) -> Vec<String> {
    records::headings(false, &study.param_names(), study.metrics())
}

/// The `run` of the command's JSON.
pub fn run_json(run: &Run) -> String {
    json::run(run).to_string()
}

/// The study of a replay. A file's `where` shapes its grid and should not forbid a look at a point
/// outside it, so it goes, unless it is the only rule that uses some parameter or `keeps_where`.
pub fn replay_study<'a>(
    bars: &'a Bars,
    settings: &Settings,
    keeps_where: bool,
) -> Result<Study<'a>, ladder::Error> {
    let unfiltered = (!keeps_where && settings.get(Key::Where).is_some())
        .then(|| Study::new(bars, &settings.clone().without(Key::Where)).ok());
    unfiltered.flatten().map_or_else(|| Study::new(bars, settings), Ok)
}

/// Writes a report as `--report` does. Without a `page`, it only finds out whether it could.
pub fn write_page(path: &Path, inputs: &[PathBuf], page: Option<&str>) -> Result<(), Failure> {
    let mut sink = page_sink(path, inputs.iter().map(PathBuf::as_path))?;
    let Some(page) = page else { return Ok(()) };
    sink.write(|out| out.write_all(page.as_bytes()))?;
    sink.finish()
}
