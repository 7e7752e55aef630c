//! Coarser bars, aligned to the epoch on the run's clock and labelled by their start.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use ladder_core::clock::instant;
use ladder_core::{Bars, Column, Times};

use crate::cell::time::{DAY_NS, OUT_OF_RANGE, SECOND_NS, civil, midnight_ns};
use crate::options::Choices;
use crate::{Loaded, ReadError};

const HOUR_NS: i64 = 3_600 * SECOND_NS;
/// 1970 began on a Thursday, and weeks begin on a Monday.
const FIRST_MONDAY_NS: i64 = -3 * DAY_NS;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Period {
    Fixed { ns: i64, origin_ns: i64 },
    Months(i32),
}

impl Period {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        let count = count.parse::<i32>().ok().filter(|&count| count > 0)?;
        let (unit_ns, origin_ns) = match unit.trim() {
            "s" => (SECOND_NS, 0),
            "m" | "min" => (60 * SECOND_NS, 0),
            "h" | "H" => (HOUR_NS, 0),
            "d" | "D" => (DAY_NS, 0),
            "w" | "W" => (7 * DAY_NS, FIRST_MONDAY_NS),
            "mo" => return Some(Period::Months(count)),
            _ => return None,
        };
        Some(Period::Fixed { ns: unit_ns.checked_mul(count.into())?, origin_ns })
    }

    /// The start of the period that holds `local_ns`, on the same clock.
    fn start(self, local_ns: i64) -> Option<i64> {
        match self {
            Period::Fixed { ns, origin_ns } => {
                local_ns.checked_sub(local_ns.checked_sub(origin_ns)?.rem_euclid(ns))
            }
            Period::Months(months) => {
                let date = civil(local_ns).date();
                let since = (12 * (i32::from(date.year()) - 1970) + i32::from(date.month()) - 1)
                    .div_euclid(months)
                    .checked_mul(months)?;
                midnight_ns(
                    Date::new(
                        (1970 + since.div_euclid(12)).try_into().ok()?,
                        since.rem_euclid(12) as i8 + 1,
                        1,
                    )
                    .ok()?,
                )
            }
        }
    }
}

pub(crate) fn apply(
    loaded: &mut Loaded,
    period: Period,
    choices: &Choices,
) -> Result<(), ReadError> {
    let fine = &loaded.bars;
    let times = fine
        .times()
        .ok_or_else(|| ReadError::new("--resample needs times, and the bars have none"))?;
    // The file's zone knows the offset at a period's start, which its bars do not.
    let is_their_clock = |zone: &&TimeZone| {
        let mut bars = times.epoch_ns().iter().enumerate();
        bars.all(|(bar, &ns)| zone.to_offset(instant(ns)).seconds() == times.offset_seconds(bar))
    };
    let zone = choices.clock.as_ref().or_else(|| choices.file_zone.as_ref().filter(is_their_clock));
    let (firsts, labels) = periods(times, period, zone).ok_or_else(|| {
        ReadError::new(format!("the start of a --resample period {OUT_OF_RANGE}"))
    })?;
    let spans = firsts
        .iter()
        .zip(firsts[1..].iter().chain([&fine.count()]).copied().collect::<Vec<_>>())
        .map(|(&from, to)| from..to);
    let spans: Vec<_> = spans.collect();
    let combine = |column: &Column| {
        let merged = spans.iter().map(|span| {
            let mut values = span.clone().filter_map(|bar| column.get(bar));
            match column.name() {
                "open" => values.next(),
                "high" => values.reduce(f64::max),
                "low" => values.reduce(f64::min),
                "volume" => values.reduce(|sum, volume| sum + volume),
                _ => values.next_back(),
            }
        });
        Column::new(column.name(), merged.map(|value| value.unwrap_or(f64::NAN)).collect())
    };
    let coarse = Bars::new(Some(labels), fine.columns().iter().map(combine).collect())
        .map_err(|error| ReadError::new(error.to_string()))?;
    loaded.notes.push(format!("resampled from {} bars to {}", fine.count(), coarse.count()));
    loaded.bars = coarse;
    Ok(())
}

/// The first bar of each period that has one, and the period's start.
fn periods(times: &Times, period: Period, zone: Option<&TimeZone>) -> Option<(Vec<usize>, Times)> {
    // The hour that a clock repeats is two hours of short bars, but lies within one longer bar.
    let is_short = matches!(period, Period::Fixed { ns, .. } if ns <= HOUR_NS);
    let (mut firsts, mut labels, mut last_start) = (Vec::new(), Times::default(), i64::MIN);
    for (bar, &epoch_ns) in times.epoch_ns().iter().enumerate() {
        let mut offset = zone
            .map_or(times.offset_seconds(bar), |zone| zone.to_offset(instant(epoch_ns)).seconds());
        let start = period.start(epoch_ns.checked_add(i64::from(offset) * SECOND_NS)?)?;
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
        if labels.epoch_ns().last().is_none_or(|&last| label > last) {
            labels.push(label, offset);
            firsts.push(bar);
            last_start = start;
        }
    }
    Some((firsts, labels))
}
