//! From a setting's text to its value. The table in `spec` names one of these for each.

use jiff::civil::Time;
use jiff::tz::TimeZone;
use ladder_core::calendar::Calendar;
use ladder_core::{Fill, Metric, clock};

use crate::MAX_FOLDS;
use crate::error::{Place, RuleError};

type Parsed<T> = Result<T, RuleError>;

/// A value that the bars may yet turn out not to suit, with the place to show then.
pub type Placed<T> = (T, Place);

/// The part, from 0, and the number of parts.
pub type Shard = (u64, u64);

/// How the files' figures become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the word that `pool` takes")]
pub enum Pooling {
    Median,
    Mean,
    Worst,
}

pub(crate) fn pooling(place: Place) -> Parsed<Placed<Pooling>> {
    let name = |how| ["median", "mean", "worst"][how as usize];
    Ok((choose(&place, "pooling", &[Pooling::Median, Pooling::Mean, Pooling::Worst], name)?, place))
}

pub(crate) fn rule(place: Place) -> Parsed<Place> {
    Ok(place)
}

/// For the reader, which has its own words for each fault.
pub(crate) fn text(place: Place) -> Parsed<String> {
    Ok(place.text().into())
}

pub(crate) fn switch(place: Place) -> Parsed<bool> {
    choose(&place, "value", &[true, false], |on| if on { "true" } else { "false" })
}

pub(crate) fn whole(place: Place) -> Parsed<u64> {
    at_least(&place, 0)
}

pub(crate) fn count(place: Place) -> Parsed<u64> {
    at_least(&place, 1)
}

pub(crate) fn blocks(place: Place) -> Parsed<u64> {
    let blocks = Some(at_least(&place, 1)?).filter(|&blocks| blocks <= MAX_FOLDS);
    blocks.ok_or_else(|| place.error(format!("this is more than the limit of {MAX_FOLDS}")))
}

fn at_least(place: &Place, least: u64) -> Parsed<u64> {
    let number = place.text().trim().parse().ok().filter(|&number| number >= least);
    number.ok_or_else(|| place.error(format!("this must be a whole number, {least} or more")))
}

pub(crate) fn positive(place: Place) -> Parsed<f64> {
    let number = place.text().trim().parse().ok().filter(|&x: &f64| x.is_normal() && x > 0.0);
    number.ok_or_else(|| place.error("this must be a number above 0"))
}

pub(crate) fn shard(place: Place) -> Parsed<Shard> {
    let (part, parts) = place.text().split_once('/').unwrap_or_default();
    match (part.trim().parse::<u64>(), parts.trim().parse::<u64>()) {
        (Ok(part), Ok(parts)) if (1..=parts).contains(&part) => Ok((part - 1, parts)),
        _ => Err(place.error("a shard is `I/N`, with I from 1 to N")),
    }
}

pub(crate) fn fill(place: Place) -> Parsed<Placed<Fill>> {
    Ok((choose(&place, "fill", &Fill::ALL, Fill::name)?, place))
}

fn metric(place: Place) -> Parsed<Metric> {
    choose(&place, "metric", Metric::ALL, Metric::name)
}

/// Each once, in the order asked.
pub(crate) fn metrics(place: Place) -> Parsed<Vec<Metric>> {
    if place.text().trim() == "all" {
        return Ok(Metric::ALL.into());
    }
    let mut metrics = Vec::new();
    for named in place.split(',').map(metric) {
        metrics.extend(Some(named?).filter(|named| !metrics.contains(named)));
    }
    Ok(metrics)
}

pub(crate) fn time_of_day(place: Place) -> Parsed<Placed<Time>> {
    let parse = |format| Time::strptime(format, place.text().trim()).ok();
    let time = ["%H:%M", "%H:%M:%S"].into_iter().find_map(parse).filter(|&time| time > Time::MIN);
    let fault = || place.error("this must be a time of day after 00:00, such as 15:55");
    Ok((time.ok_or_else(fault)?, place))
}

pub(crate) fn day_start(place: Place) -> Parsed<Placed<i64>> {
    let start = Calendar::parse_day_start(place.text().trim());
    Ok((start.ok_or_else(|| place.error("this must be a time of day, such as 09:15"))?, place))
}

pub(crate) fn week_start(place: Place) -> Parsed<Placed<i64>> {
    let start = Calendar::parse_week_start(place.text().trim());
    Ok((start.ok_or_else(|| place.error("this must be a day from mon to sun"))?, place))
}

pub(crate) fn zone(place: Place) -> Parsed<Placed<TimeZone>> {
    let name = place.text().trim();
    let zone = clock::zone(name).ok_or_else(|| {
        let known: Vec<String> = jiff::tz::db().available().map(|name| name.to_string()).collect();
        let error = place
            .error(format!("unknown time zone `{name}`"))
            .with_help("write a name such as America/New_York, or an offset such as -05:00");
        error.suggest(name, known.iter().map(String::as_str))
    });
    Ok((zone?, place))
}

/// The one of `choices` that `place` names. `what` is the kind of thing that they are.
pub(crate) fn choose<T: Copy>(
    place: &Place,
    what: &str,
    choices: &[T],
    name: fn(T) -> &'static str,
) -> Result<T, RuleError> {
    let (typed, names) = (place.text().trim(), choices.iter().map(|&choice| name(choice)));
    choices.iter().copied().find(|&choice| name(choice) == typed).ok_or_else(|| {
        let all = names.clone().collect::<Vec<_>>().join(", ");
        place
            .error(format!("unknown {what} `{typed}`"))
            .with_help(format!("it is one of {all}"))
            .suggest(typed, names)
    })
}
