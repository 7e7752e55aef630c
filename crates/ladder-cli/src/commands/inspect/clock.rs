//! Bars' times on the clock of their file, or of a zone.

use jiff::tz::{Offset, TimeZone};
use ladder::Times;
use ladder_core::clock::{instant, offset, whole_minutes, zone};

/// One zone for each of the daylight-saving rules that large exchanges and brokers keep.
const EXCHANGE_ZONES: [&str; 10] = [
    "America/New_York",
    "America/Chicago",
    "America/Denver",
    "America/Los_Angeles",
    "America/Sao_Paulo",
    "Europe/London",
    "Europe/Berlin",
    "Europe/Athens",
    "Australia/Sydney",
    "Pacific/Auckland",
];

/// A bar's time as RFC 3339, on the clock of `zone` or else of its file.
pub(super) fn text(times: &Times, bar: usize, zone: Option<&TimeZone>) -> String {
    let instant = instant(times.epoch_ns()[bar]);
    match whole_minutes(offset(times, bar, zone)) {
        Offset::UTC => instant.to_string(),
        offset => instant.display_with_offset(offset).to_string(),
    }
}

/// Arrow's name for a zone that gives every bar its offset. The `preferred` names are tried first.
pub(super) fn fitting_zone<'a>(
    times: &Times,
    mut preferred: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let (bars, first) = (0..times.epoch_ns().len(), times.offset_seconds(0));
    let is_fixed = first % 60 == 0 && bars.clone().all(|bar| times.offset_seconds(bar) == first);
    let fits = |zone: &TimeZone| {
        let offset = |bar| zone.to_offset(instant(times.epoch_ns()[bar])).seconds();
        bars.clone().all(|bar| offset(bar) == times.offset_seconds(bar))
    };
    let named = |name: &str| zone(name.trim()).filter(fits)?.iana_name().map(String::from);
    let fixed = || match first / 60 {
        0 => "UTC".into(),
        minutes => {
            let sign = if minutes < 0 { '-' } else { '+' };
            format!("{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60)
        }
    };
    let unnamed =
        || if is_fixed { Some(fixed()) } else { EXCHANGE_ZONES.into_iter().find_map(named) };
    preferred.find_map(named).or_else(unnamed)
}
