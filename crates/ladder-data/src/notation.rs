//! How people write numbers, times and the names of columns.

pub(crate) mod calendar;
pub(crate) mod cell;
pub(crate) mod kind;
pub(crate) mod names;
pub(crate) mod number;
pub(crate) mod spelled;
pub(crate) mod time;
