//! Ladder's results as one HTML page that needs no network, and is under 5 MB however large the run.
//!
//! A sweep's page maps every row, so a [`Survey`] has to watch the run.
//!
//! ```
//! use ladder::{Bars, RunOptions, Settings, Study};
//! use ladder_report::{About, Survey};
//!
//! let bars = Bars::from_closes(ladder::synthetic_candles(7).take(500).map(|c| c.close).collect())?;
//! let study = Study::new(&bars, &Settings::preset("sma-cross")?)?;
//! let about = About::new("a random walk").command("cargo run --example walk");
//!
//! let survey = Survey::new(&study);
//! let (rows, run) = study.ranked(&RunOptions::new().on_row(&|row| survey.add(row)))?;
//! let page = ladder_report::sweep(&about, &study, survey, &run)?;
//! assert!(page.contains("a random walk"));
//!
//! let replay = study.replay(&rows[0].params, &RunOptions::new())?;
//! let page = ladder_report::replay(&about, &study, &replay)?;
//! assert!(page.starts_with("<!doctype html>"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod clock;
mod figures;
mod pack;
mod page;
mod replay;
mod sweep;
mod thin;
mod timeline;
mod validation;

pub use replay::replay;
pub use sweep::{Survey, Sweeps, sweep};
pub use validation::validation;

/// The endings that a page's file may have.
pub const ENDINGS: &[&str] = &["html", "htm"];

/// What a page says of a run that its study cannot. All of it is shown as text, never as markup.
#[derive(Clone, Debug)]
pub struct About {
    title: String,
    command: Option<String>,
    replay_command: Option<String>,
    replay_pieces: Vec<String>,
    notes: Vec<String>,
}

impl About {
    /// `title` names the prices, as a file's path does.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            command: None,
            replay_command: None,
            replay_pieces: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// The command or code that repeats the run.
    #[must_use]
    pub fn command(self, command: impl Into<String>) -> Self {
        Self { command: Some(command.into()), ..self }
    }

    /// The command or code that replays the best row.
    #[must_use]
    pub fn replay_command(self, command: impl Into<String>) -> Self {
        Self { replay_command: Some(command.into()), ..self }
    }

    /// The command or code that replays any point: the text before each parameter's value, and after the last.
    #[must_use]
    pub fn replay_pieces(self, pieces: Vec<String>) -> Self {
        Self { replay_pieces: pieces, ..self }
    }

    /// What reading the prices changed. The study's own notes are shown without asking.
    #[must_use]
    pub fn notes(self, notes: &[String]) -> Self {
        Self { notes: notes.to_vec(), ..self }
    }
}
