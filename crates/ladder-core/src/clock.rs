//! Instants and time zones, in jiff's types. They are for the crates here, and no part of `ladder`'s API.

use jiff::civil::DateTime;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use crate::bars::times::Times;
pub use crate::bars::times::{DAY_NS, SECOND_NS, YEAR_DAYS};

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

/// How far ahead of UTC the run's clock is at `bar`. That is the clock of `zone`, or else of the
/// times' source. No zone moves a bare date.
pub fn offset(times: &Times, bar: usize, zone: Option<&TimeZone>) -> Offset {
    match zone.filter(|_| !times.are_dates()) {
        Some(zone) => zone.to_offset(instant(times.epoch_ns()[bar])),
        None => Offset::from_seconds(times.offset_seconds(bar)).unwrap_or(Offset::UTC),
    }
}

/// The date and time of `bar` on that clock.
pub fn local(times: &Times, bar: usize, zone: Option<&TimeZone>) -> DateTime {
    offset(times, bar, zone).to_datetime(instant(times.epoch_ns()[bar]))
}

/// An offset without its seconds, as of an old local mean time. RFC 3339 has no room for them.
pub fn whole_minutes(offset: Offset) -> Offset {
    Offset::from_seconds(offset.seconds() / 60 * 60).unwrap_or(offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_moves_a_time_and_never_a_bare_date() {
        let in_new_york = |times: Times| local(&times, 0, zone("America/New_York").as_ref());
        let [midnight, noon] = [0, 43_200_000_000_000].map(|ns| Times::utc(vec![ns]));
        assert_eq!(in_new_york(midnight.clone()).to_string(), "1969-12-31T19:00:00");
        assert_eq!(in_new_york(midnight.without_zone()).to_string(), "1970-01-01T00:00:00");
        assert_eq!(in_new_york(noon.without_zone()).to_string(), "1970-01-01T07:00:00");
    }

    #[test]
    fn a_zone_is_a_known_name_or_an_offset() {
        let seconds = |name| Some(zone(name)?.to_offset(instant(0)).seconds());
        assert_eq!(
            ["america/new_york", "US/Eastern", "+05:30", "UTC"].map(seconds),
            [-18_000, -18_000, 19_800, 0].map(Some)
        );
        assert_eq!(
            ["Mars/Olympus", "Etc/Unknown", "EST5EDT,M3.2.0,M11.1.0", ""].map(seconds),
            [None; 4]
        );
    }
}
