//! Times as nanoseconds since 1970.

use jiff::civil::Date;
pub(crate) use ladder_core::calendar::civil;
use ladder_core::clock::instant;
pub(crate) use ladder_core::clock::{DAY_NS, SECOND_NS};

pub(crate) const OUT_OF_RANGE: &str = "is outside the years 1678 to 2261";

/// From 1678 to 2261, which leaves room in an i64 to add offsets and times of day.
pub(crate) fn is_in_range(epoch_ns: i64) -> bool {
    (-9_214_560_000 * SECOND_NS..9_214_646_400 * SECOND_NS).contains(&epoch_ns)
}

/// The start of `date`, in nanoseconds since 1970 on its own clock.
pub(crate) fn midnight_ns(date: Date) -> Option<i64> {
    let since = date.duration_since(jiff::civil::date(1970, 1, 1));
    since.as_secs().checked_mul(SECOND_NS).filter(|&ns| is_in_range(ns))
}

/// A time as RFC 3339, in UTC.
pub fn format_time(epoch_ns: i64) -> String {
    instant(epoch_ns).to_string()
}

/// Whether times only rise or only fall. By the day, since a local clock can step back within one.
pub(crate) fn is_in_order(times_ns: &[i64]) -> bool {
    let days = times_ns.iter().map(|ns| ns.div_euclid(DAY_NS));
    days.clone().is_sorted() || days.rev().is_sorted()
}
