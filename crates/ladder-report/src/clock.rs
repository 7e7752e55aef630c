//! The bars' times, on the clock that the rules read.

use jiff::civil::{DateTime, Time};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use ladder::{Key, Study, Value};

use crate::pack::Packed;

/// The local time of `bar`, written as if it were UTC.
fn shifted(study: &Study, bar: usize) -> Option<Timestamp> {
    let since_1970 = SignedDuration::from_nanos(study.bars().times()?.epoch_ns()[bar]);
    let offset = SignedDuration::from_secs(study.utc_offset_seconds(bar)?.into());
    Some(Timestamp::UNIX_EPOCH + since_1970 + offset)
}

pub(crate) fn local(study: &Study, bar: usize) -> Option<DateTime> {
    shifted(study, bar).map(|time| Offset::UTC.to_datetime(time))
}

/// The bar whose time this is.
pub(crate) fn bar_at(study: &Study, time: &Value) -> Option<usize> {
    let Value::Time(epoch_ns) = time else { return None };
    study.bars().times()?.epoch_ns().binary_search(epoch_ns).ok()
}

/// Local times in milliseconds, which the page formats without the browser's own zone.
pub(crate) fn packed(study: &Study, bars: impl Iterator<Item = usize>) -> Option<Packed> {
    let times = bars.filter_map(|bar| shifted(study, bar));
    study.bars().times().map(|_| Packed::exact(times.map(|time| time.as_millisecond() as f64)))
}

/// What the clock is called, if there are times.
pub(crate) fn name(study: &Study) -> Option<String> {
    let times = study.bars().times()?;
    let offsets = study.range().map(|bar| times.offset_seconds(bar));
    let named = |seconds: Option<i32>| {
        format!("UTC{}", Offset::from_seconds(seconds.unwrap_or(0)).unwrap_or(Offset::UTC))
    };
    let written = || match [offsets.clone().min(), offsets.clone().max()] {
        [Some(0), Some(0)] => "UTC".into(),
        [least, most] if least == most => named(least),
        [least, most] => format!("{} and {}, as the file has it", named(least), named(most)),
    };
    Some(study.settings().get(Key::Tz).map_or_else(written, |zone| zone.trim().into()))
}

/// A bar's date and time, or its number.
pub(crate) fn label(study: &Study, bar: usize) -> String {
    let Some(time) = local(study, bar) else { return format!("bar {bar}") };
    let format = match time.second() {
        _ if time.time() == Time::MIN => "%Y-%m-%d",
        0 => "%Y-%m-%d %H:%M",
        _ => "%Y-%m-%d %H:%M:%S",
    };
    time.strftime(format).to_string()
}
