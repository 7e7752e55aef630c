//! The values of one parameter, worked out on demand: `5,10,20`, `6..200`, `1%..5%:0.5%`, `6..200/80`.

use ladder_core::Unit;

use crate::MAX_GRID_POINTS;
use crate::decimal::{Decimal, nearest};
use crate::error::{Place, RuleError};

/// With at most 10^12 values a run, this keeps every product below within i128.
const MAX_DIGITS: i128 = 10i128.pow(24);

#[derive(Clone, Debug)]
pub(crate) struct Param {
    pub(crate) name: String,
    pub(crate) place: Place,
    pub(crate) has_unit: bool,
    pub(crate) count: u64,
    /// Each run of values, with the position of its first.
    runs: Vec<(u64, Run)>,
}

/// Value `k` is `(from + k · span / parts) · 10^exponent`.
#[derive(Clone, Copy, Debug)]
struct Run {
    from: i128,
    span: i128,
    parts: i128,
    exponent: i32,
    whole: bool,
    count: u64,
}

impl Param {
    pub(crate) fn parse(name: &str, text: &str) -> Result<Self, RuleError> {
        let place = Place::new(format!("--param {name}"), text);
        let (mut runs, mut count) = (Vec::new(), 0u64);
        for piece in place.split(',') {
            let run = Run::parse(&piece)?;
            runs.push((count, run));
            count = count.saturating_add(run.count);
        }
        let has_unit = Unit::of_param(text).is_percent();
        Ok(Self { name: name.into(), place, has_unit, count, runs })
    }

    pub(crate) fn value(&self, position: u64) -> f64 {
        let (first, run) =
            self.runs[self.runs.partition_point(|&(first, _)| first <= position) - 1];
        let Run { from, span, parts, exponent, whole, .. } = run;
        let scaled = from * parts + i128::from(position - first) * span;
        if parts == 1 {
            return nearest(scaled, exponent);
        }
        let (floor, rest) = (scaled.div_euclid(parts), scaled.rem_euclid(parts));
        if whole {
            return (floor + i128::from(2 * rest + (floor & 1) > parts)) as f64;
        }
        // Twelve more digits at a time, until the value is exact or has more than f64 keeps.
        let (mut digits, mut rest, mut exponent) = (floor, rest, exponent);
        while rest != 0 && digits.abs() < MAX_DIGITS {
            let shifted = rest * 10i128.pow(12);
            (digits, rest, exponent) =
                (digits * 10i128.pow(12) + shifted / parts, shifted % parts, exponent - 12);
        }
        nearest(digits, exponent)
    }
}

impl Run {
    fn parse(place: &Place) -> Result<Self, RuleError> {
        let number = |text: &str| {
            Decimal::parse(text.trim()).ok_or_else(|| {
                place
                    .error(format!("`{}` is not a number", text.trim()))
                    .with_help("values look like 20, 5,10,20, 6..200, 1%..5%:0.5% or 6..200/80")
            })
        };
        let Some((from_text, rest)) = place.text().split_once("..") else {
            let Decimal { digits, exponent, .. } = number(place.text())?;
            return Ok(Run { from: digits, span: 0, parts: 1, exponent, whole: false, count: 1 });
        };
        let (to_text, rest) = rest.split_at(rest.find([':', '/']).unwrap_or(rest.len()));
        let (from, to) = (number(from_text)?, number(to_text)?);
        let step = number(rest.strip_prefix(':').unwrap_or("1"))?;
        let exponent = [from, to, step].iter().map(|end| end.exponent).min().unwrap_or(0);
        let digits = |end: Decimal| {
            let digits = end
                .digits_at(exponent)
                .filter(|digits| digits.unsigned_abs() < MAX_DIGITS.unsigned_abs());
            digits.ok_or_else(|| place.error("this range needs more than 24 digits"))
        };
        let (first, span, stride) = (digits(from)?, digits(to)? - digits(from)?, digits(step)?);
        let (from_text, to_text) = (from_text.trim(), to_text.trim());
        if span < 0 {
            return Err(place
                .error("this range runs backwards")
                .with_help(format!("did you mean `{to_text}..{from_text}{rest}`?")));
        }
        let whole = from.is_integer && to.is_integer;
        let (span, parts, count) = if let Some(count) = rest.strip_prefix('/') {
            let count = count
                .trim()
                .parse::<u64>()
                .ok()
                .filter(|&count| count > 1 || (count == 1 && span == 0));
            let count =
                i128::from(count.ok_or_else(|| {
                    place.error("after `/` comes the number of values, 2 or more")
                })?);
            if whole && count > span + 1 {
                let error = place.error(format!(
                    "there are not {count} whole numbers from {from_text} to {to_text}"
                ));
                return Err(error.with_help(format!(
                    "for fractions, write `{from_text}.0..{to_text}.0/{count}`"
                )));
            }
            (span, (count - 1).max(1), count)
        } else if stride <= 0 {
            return Err(place.error("the step must be above 0"));
        } else if rest.is_empty()
            && (from.has_unit || to.has_unit || first % stride != 0 || span % stride != 0)
        {
            let error = place.error("a range whose ends are not whole numbers needs a step");
            return Err(error.with_help(format!(
                "write `{from_text}..{to_text}:STEP`, or `{from_text}..{to_text}/COUNT`"
            )));
        } else {
            (stride, 1, span / stride + 1)
        };
        let count = u64::try_from(count).ok().filter(|&count| count <= MAX_GRID_POINTS);
        let count = count.ok_or_else(|| {
            place.error("this has more values than the limit of 10^12 grid points")
        })?;
        Ok(Run { from: first, span, parts, exponent, whole, count })
    }
}
