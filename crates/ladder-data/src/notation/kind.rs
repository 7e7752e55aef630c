//! What sort of thing a cell is.

use super::cell::is_missing;
use super::number::{Readings, of_word};
use super::spelled::{date_time, time_of_day};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Empty,
    /// Numbers, or true and false. Epoch times and `20200102` are among them.
    Number,
    Date,
    /// A time of day, with a colon.
    Clock,
    Text,
}

impl Kind {
    pub(crate) fn of(cell: &[u8]) -> Kind {
        match cell {
            _ if is_missing(cell) => Kind::Empty,
            _ if Readings::of(cell).any().or_else(|| of_word(cell)).is_some() => Kind::Number,
            _ if date_time(cell, false).or_else(|_| date_time(cell, true)).is_ok() => Kind::Date,
            _ if cell.contains(&b':') && time_of_day(cell).is_some() => Kind::Clock,
            _ => Kind::Text,
        }
    }
}

/// Whether a cell is a number, a date or a time of day.
pub(crate) fn is_value(cell: &[u8]) -> bool {
    !matches!(Kind::of(cell), Kind::Empty | Kind::Text)
}
