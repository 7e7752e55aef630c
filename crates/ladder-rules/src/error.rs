//! A fault in the settings, with a caret under its place.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// The longest message, hint or name of a source.
const MAX_LINE_CHARS: usize = 200;
/// The most characters of a place's first line that are marked.
const MAX_CARETS: usize = 60;

pub(crate) const EMPTY_RANGE: &str = "no bar lies between --start and --end";

/// A piece of text that the user wrote, and what to call it.
#[derive(Debug, PartialEq)]
pub(crate) struct Source {
    pub(crate) name: String,
    pub(crate) text: String,
}

impl Source {
    /// Whether its names are metrics and parameters.
    pub(crate) fn is_of_metrics(&self) -> bool {
        matches!(self.name.as_str(), "--keep" | "--rank")
    }
}

/// Some bytes of a text that the user wrote.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub(crate) source: Arc<Source>,
    pub(crate) span: Range<usize>,
}

impl Place {
    /// The whole of `text`.
    pub(crate) fn new(name: impl Into<String>, text: &str) -> Self {
        Self {
            source: Arc::new(Source { name: name.into(), text: text.into() }),
            span: 0..text.len(),
        }
    }

    pub(crate) fn at(&self, span: Range<usize>) -> Self {
        Self { source: Arc::clone(&self.source), span }
    }

    /// The pieces between each `separator`.
    pub(crate) fn split(&self, separator: char) -> impl Iterator<Item = Self> {
        self.text().split(separator).scan(self.span.start, move |start, piece| {
            let place = self.at(*start..*start + piece.len());
            *start = place.span.end + separator.len_utf8();
            Some(place)
        })
    }

    /// What the whole text is called, such as `--long`.
    pub fn source_name(&self) -> &str {
        &self.source.name
    }

    /// Those bytes.
    pub fn text(&self) -> &str {
        &self.source.text[self.span.clone()]
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> RuleError {
        RuleError { place: Some(self.clone()), ..RuleError::new(message) }
    }
}

/// What is wrong with a rule or another setting. It displays as the message, the text with a caret
/// under the place, and a hint.
#[derive(Clone, Debug, PartialEq)]
pub struct RuleError {
    message: String,
    place: Option<Place>,
    help: Option<String>,
}

impl RuleError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: one_line(&message.into()), place: None, help: None }
    }

    pub(crate) fn with_suffix(self, suffix: &str) -> Self {
        Self { message: self.message + suffix, ..self }
    }

    /// The same error, naming the symbol that it arose on.
    #[must_use]
    pub fn in_symbol(self, name: &str) -> Self {
        self.with_suffix(&format!(", in {}", one_line(name)))
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(one_line(&help.into())), ..self }
    }

    /// Suggests the one of `known` that `typed` is a near miss of, and otherwise keeps the hint.
    pub(crate) fn suggest<'a>(self, typed: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let typed = typed.to_lowercase();
        let typed_chars = typed.chars().count();
        let most_edits = (typed_chars + 1) / 3;
        // Lengths rule most names out, and a distance costs the product of the two.
        let distances = known
            .into_iter()
            .filter(|name| name.chars().count().abs_diff(typed_chars) <= most_edits)
            .map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name));
        match distances.min_by_key(|&(distance, _)| distance) {
            Some((distance, name)) if distance <= most_edits => {
                self.with_help(format!("did you mean `{name}`?"))
            }
            _ => self,
        }
    }

    /// Whether the cause is that no bar lies within the range.
    pub fn is_of_an_empty_range(&self) -> bool {
        self.message == EMPTY_RANGE
    }

    /// The cause, in one line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it, where that is known.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }
}

/// A message may quote a whole rule. Its two ends are kept, since they hold our own words.
fn one_line(text: &str) -> String {
    let mut chars: Vec<char> =
        text.chars().map(|c| if c.is_whitespace() { ' ' } else { c }).collect();
    if chars.len() > MAX_LINE_CHARS {
        chars.splice(MAX_LINE_CHARS / 2 - 1..chars.len() - MAX_LINE_CHARS / 2, ['…']);
    }
    chars.into_iter().collect()
}

impl fmt::Display for RuleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let snippet = self.place.as_ref().map(|Place { source, span }| {
            // The renderer trims a long line around the carets, but not always between them.
            let marked = source.text[span.clone()].lines().next().unwrap_or_default();
            let end =
                span.start + marked.chars().take(MAX_CARETS).map(char::len_utf8).sum::<usize>();
            Snippet::source(&source.text)
                .path(one_line(&source.name))
                .annotation(AnnotationKind::Primary.span(span.start..end))
        });
        let group = Group::with_title(Level::ERROR.no_name().primary_title(&self.message))
            .elements(snippet)
            .elements(self.help.as_ref().map(|help| Level::HELP.message(help)));
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

impl std::error::Error for RuleError {}
