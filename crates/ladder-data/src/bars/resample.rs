//! Coarser bars, aligned to the epoch on the run's clock and labelled by their start.

use jiff::tz::TimeZone;
use ladder_core::calendar::{Calendar, Period};
use ladder_core::{Times, clock};

use crate::cells::columns::Series;
use crate::error::{ReadError, refusal};
use crate::notation::calendar::OUT_OF_RANGE;
use crate::notation::names::Role;
use crate::options::Choices;
use crate::report::Report;

/// Gives trades or quotes an open, a high and a low, which are their one price.
pub(super) fn add_prices(series: &mut Vec<Series>, report: &mut Report) {
    for role in [Role::Low, Role::High, Role::Open] {
        let values = series[0].values.clone();
        series
            .insert(0, Series { name: role.name().into(), role: Some(role), values, fault: None });
    }
    report.note("the rows are taken for trades or quotes, which give each bar its four prices");
}

/// Merges the values of each period, and returns the periods' starts.
pub(super) fn apply(
    times: &Times,
    series: &mut [Series],
    period: Period,
    choices: &Choices,
    report: &mut Report,
) -> Result<Times, ReadError> {
    // The file's zone knows the offset at a period's start, which its bars do not.
    let is_their_clock = |zone: &&TimeZone| {
        let offset = |bar| clock::offset(times, bar, Some(zone)).seconds();
        (0..times.epoch_ns().len()).all(|bar| offset(bar) == times.offset_seconds(bar))
    };
    let zone = choices
        .calendar
        .zone
        .as_ref()
        .or_else(|| choices.file_zone.as_ref().filter(is_their_clock));
    let calendar = Calendar { zone: zone.cloned(), ..choices.calendar };
    let cut = calendar.cut(times, period);
    let cut = cut.ok_or(refusal!("the start of a --resample period {OUT_OF_RANGE}"))?;
    let [fine, coarse] = [times, &cut.starts].map(|times| times.epoch_ns().len());
    report.note(format!("resampled from {fine} bars to {coarse}"));
    for Series { name, values, .. } in series {
        *values = cut.merged(name, |bar| values[bar]);
    }
    Ok(cut.starts)
}
