//! Instants and time zones, in jiff's types. They are for the crates here, and no part of `ladder`'s API.

use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

/// The instant this many nanoseconds after the start of 1970, in UTC.
pub fn instant(epoch_ns: i64) -> Timestamp {
    Timestamp::UNIX_EPOCH + SignedDuration::from_nanos(epoch_ns)
}

/// The zone of a name such as `America/New_York`, in any case, or of an offset such as `-05:00`.
pub fn zone(name: &str) -> Option<TimeZone> {
    let zone = match name.starts_with(['+', '-']) {
        true => DateTimeParser::new().parse_time_zone(name),
        false => TimeZone::get(name),
    };
    zone.ok().filter(|zone| !zone.is_unknown())
}

/// An offset without its seconds, as of an old local mean time. RFC 3339 has no room for them.
pub fn whole_minutes(offset: Offset) -> Offset {
    Offset::from_seconds(offset.seconds() / 60 * 60).unwrap_or(offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_is_a_known_name_or_an_offset() {
        let seconds = |name| Some(zone(name)?.to_offset(instant(0)).seconds());
        assert_eq!(
            ["america/new_york", "+05:30", "UTC"].map(seconds),
            [-18_000, 19_800, 0].map(Some)
        );
        assert_eq!(
            ["Mars/Olympus", "Etc/Unknown", "EST5EDT,M3.2.0,M11.1.0", ""].map(seconds),
            [None; 4]
        );
    }
}
