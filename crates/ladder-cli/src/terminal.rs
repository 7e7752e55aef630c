//! Messages on standard error, and text that is safe to show there.

use std::io::Write;

use clap::builder::styling::{AnsiColor, Style};

/// Whether a terminal would act on `c`, or reorder the text around it.
pub(crate) fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line of a user's text, with nothing that a terminal would act on.
pub(crate) fn printable(text: &str) -> String {
    text.chars().map(|c| if is_active(c) { '\u{fffd}' } else { c }).collect()
}

pub(crate) fn error(message: &str) {
    let style = AnsiColor::Red.on_default().bold();
    write(&format!("{style}error:{style:#} "), message);
}

pub(crate) fn note(message: &str) {
    let style = Style::new().bold();
    write(&format!("{style}note:{style:#} "), message);
}

pub(crate) fn wrote(what: &str, path: &std::path::Path) {
    say(&format!("wrote {what} to {}", path.display()));
}

/// `1 row`, `2 rows`.
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(crate) fn say(message: &str) {
    write("", message);
}

fn write(label: &str, message: &str) {
    let lines: Vec<String> = message.split('\n').map(printable).collect();
    // There is nowhere left to report a failure of standard error.
    let _ = anstream::stderr().write_all(format!("{label}{}\n", lines.join("\n")).as_bytes());
}
