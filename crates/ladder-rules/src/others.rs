//! The other symbols that rules read with `of`.

use std::path::PathBuf;
use std::sync::Arc;

use ladder_core::Bars;

use crate::error::{Place, RuleError};
use crate::lexer;

/// The hint for a setting that only a portfolio has.
pub(crate) const NO_PORTFOLIO: &str =
    "add --positions or --weight, which make the files one portfolio";

/// A symbol that rules can read with `of`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Other {
    /// What `of` calls it.
    pub name: String,
    /// Its price file, unless it was given as bars.
    pub path: Option<PathBuf>,
    /// Its bars, once they are read.
    pub bars: Option<Arc<Bars>>,
    /// Its place in the universe, if it is one of a portfolio's own.
    pub(crate) place: Option<usize>,
}

/// Bars hold no NaN.
impl Eq for Other {}

impl Other {
    /// Its path for people, which is empty if it has none.
    pub fn path_text(&self) -> String {
        self.path.as_ref().map_or_else(String::new, |path| path.to_string_lossy().into())
    }

    /// The error for a file that could not be read, for this `cause`.
    pub fn unreadable(&self, cause: &str) -> RuleError {
        let (name, text) = (&self.name, format!("{}={}", self.name, self.path_text()));
        let place = Place::new("--with", &text).at(name.len() + 1..text.len());
        place.error("this file cannot be read").with_suffix(&format!(": {cause}")).with_help(format!(
            "write `--with {name}=FILE` with the path of a price file. In a strategy file, it counts from that file's folder"
        ))
    }

    /// A file's name has no certain case.
    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.name == name
            || (self.place.is_some() && self.name.to_lowercase() == name.to_lowercase())
    }

    /// Whether it is one of a portfolio's own symbols, and not a `with` file.
    pub fn is_traded(&self) -> bool {
        self.place.is_some()
    }

    pub(crate) fn checked(&self) -> Result<Self, RuleError> {
        let fault = format!(
            "`{}` is not a name: use letters, digits and `_`, and no digit first",
            self.name
        );
        let is_name = lexer::is_name(&self.name);
        is_name.then(|| self.clone()).ok_or_else(|| Place::new("--with", &self.name).error(fault))
    }
}
