//! Coarser bars, aligned to the epoch on the run's clock and labelled by their start.

use jiff::tz::TimeZone;
use ladder_core::{Times, clock};

use crate::cells::columns::{Instants, Series};
use crate::error::{ReadError, refusal};
use crate::notation::calendar::{HOUR_NS, OUT_OF_RANGE, SECOND_NS, civil};
use crate::notation::names::Role;
use crate::notation::period::Period;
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
) -> Result<Instants, ReadError> {
    // The file's zone knows the offset at a period's start, which its bars do not.
    let is_their_clock = |zone: &&TimeZone| {
        let offset = |bar| clock::offset(times, bar, Some(zone)).seconds();
        (0..times.epoch_ns().len()).all(|bar| offset(bar) == times.offset_seconds(bar))
    };
    let zone = choices.clock.as_ref().or_else(|| choices.file_zone.as_ref().filter(is_their_clock));
    let (mut firsts, labels) = periods(times, period, zone, choices)
        .ok_or(refusal!("the start of a --resample period {OUT_OF_RANGE}"))?;
    report.note(format!("resampled from {} bars to {}", times.epoch_ns().len(), firsts.len()));
    firsts.push(times.epoch_ns().len());
    for Series { name, values, .. } in series {
        let merged = firsts.windows(2).map(|span| {
            let mut values = values[span[0]..span[1]].iter().copied().filter(|v| v.is_finite());
            match name.as_str() {
                "open" => values.next(),
                "high" => values.reduce(f64::max),
                "low" => values.reduce(f64::min),
                "volume" => values.reduce(|sum, volume| sum + volume),
                _ => values.next_back(),
            }
        });
        *values = merged.map(|value| value.unwrap_or(f64::NAN)).collect();
    }
    Ok(labels)
}

/// The first bar of each period that has one, and the period's start.
fn periods(
    times: &Times,
    period: Period,
    zone: Option<&TimeZone>,
    choices: &Choices,
) -> Option<(Vec<usize>, Instants)> {
    // The hour that a clock repeats is two hours of short bars, but lies within one longer bar.
    let is_short = matches!(period, Period::Fixed { ns } if ns <= HOUR_NS) && !times.are_dates();
    // A bare date has no hour that could fall before its day's start.
    let day_start_ns = choices.day_start_ns.filter(|_| !times.are_dates());
    let (mut firsts, mut last_start) = (Vec::new(), i64::MIN);
    let mut labels = Instants { names_no_zone: times.names_no_zone(), ..Instants::default() };
    for (bar, &epoch_ns) in times.epoch_ns().iter().enumerate() {
        let mut offset = clock::offset(times, bar, zone).seconds();
        let local_ns = epoch_ns.checked_add(i64::from(offset) * SECOND_NS)?;
        let start = period.start(local_ns, day_start_ns, choices.week_start)?;
        if !is_short && start <= last_start {
            continue;
        }
        // The offset may have changed between the period's start and its first bar.
        if let Some(zone) = zone.filter(|_| !is_short) {
            let began = zone.to_timestamp(civil(start)).ok()?;
            offset =
                (i128::from(start) - began.as_nanosecond()).div_euclid(SECOND_NS.into()) as i32;
        }
        let label = start.checked_sub(i64::from(offset) * SECOND_NS)?;
        if labels.epoch_ns.last().is_none_or(|&last| label > last) {
            labels.epoch_ns.push(label);
            labels.offsets.push(offset);
            firsts.push(bar);
            last_start = start;
        }
    }
    Some((firsts, labels))
}
