//! Changes to values: zero and adjusted prices, times at the end, highs and lows that fall short, and holes.

use ladder_core::Times;

use crate::cells::columns::{Instants, Series};
use crate::error::ReadError;
use crate::notation::calendar::{DAY_NS, is_in_range};
use crate::notation::names::Role;
use crate::options::{Choices, Holes};
use crate::report::Report;

/// The values of the columns that have these two roles.
fn both(series: &mut [Series], roles: [Role; 2]) -> Option<[&mut Vec<f64>; 2]> {
    let [a, b] = roles.map(|role| series.iter().position(|series| series.role == Some(role)));
    Some(series.get_disjoint_mut([a?, b?]).ok()?.map(|series| &mut series.values))
}

/// Vendors write 0 for the open, high and low of a halted day, and for those that they lack.
pub(super) fn replace_zeros(series: &mut [Series], report: &mut Report) {
    let mut count = 0;
    for role in [Role::Open, Role::High, Role::Low] {
        let Some([prices, close]) = both(series, [role, Role::Close]) else { continue };
        for (price, close) in prices.iter_mut().zip(close).filter(|(price, _)| **price == 0.0) {
            (*price, count) = (*close, count + 1);
        }
    }
    report.count("zero opens, highs and lows set to their close", count, "");
}

/// Moves each time back by the median step between them.
pub(super) fn move_to_starts(
    times: Option<&mut Instants>,
    report: &mut Report,
) -> Result<(), ReadError> {
    let times = times.map_or(&mut [][..], |times| &mut times.epoch_ns);
    let step = Times::utc(times.to_vec()).usual_interval_ns();
    let step = step.filter(|&step| is_in_range(times[0].saturating_sub(step)));
    let step =
        step.ok_or(ReadError::new("--stamped end needs times that show a usual interval"))?;
    if step > 7 * DAY_NS {
        return Err(ReadError::new(
            "--stamped end is for bars of up to a week, since months differ in length",
        ));
    }
    times.iter_mut().for_each(|ns| *ns -= step);
    report.note(format!(
        "times moved back by {:#}, to their bars' starts",
        jiff::SignedDuration::from_nanos(step)
    ));
    Ok(())
}

pub(super) fn adjust(series: &mut [Series], choices: &Choices, report: &mut Report) {
    let Some([close, adjusted]) = both(series, [Role::Close, Role::AdjClose]) else { return };
    if !choices.given.adjusted {
        let note =
            "the close is used, and not the adjusted close; --adjusted scales the bars to that";
        return report.note(note);
    }
    report.note("prices scaled to the adjusted close");
    let (close, adjusted) = (close.clone(), adjusted.clone());
    for series in series.iter_mut().filter(|series| series.is_price()) {
        for (price, (close, adjusted)) in series.values.iter_mut().zip(close.iter().zip(&adjusted))
        {
            // So that a price that was the close is the adjusted close, to the last bit.
            *price = *price / close * adjusted;
        }
    }
}

/// Vendors round each price on its own, so a high can fall just short of its close.
pub(super) fn cover_open_and_close(series: &mut [Series], report: &mut Report) {
    let place = |role| series.iter().position(|series| series.role == Some(role));
    let Some(close) = place(Role::Close) else { return };
    let [open, high, low] = [Role::Open, Role::High, Role::Low].map(place);
    let bars = series[close].values.len();
    let column = |at: Option<usize>| &series[at.unwrap_or(close)].values[..bars];
    let [opens, highs, lows, closes] = [open, high, low, None].map(column);
    let is_short = |bar: usize| {
        (high.is_some() & ((highs[bar] < opens[bar]) | (highs[bar] < closes[bar])))
            | (low.is_some() & ((lows[bar] > opens[bar]) | (lows[bar] > closes[bar])))
    };
    let short: Vec<usize> = (0..bars).filter(|&bar| is_short(bar)).collect();
    for &bar in &short {
        let body = [open.unwrap_or(close), close].map(|at| series[at].values[bar]);
        for (edge, outer) in [(high, f64::max as fn(f64, f64) -> f64), (low, f64::min)] {
            let Some(edge) = edge.map(|at| &mut series[at].values[bar]) else { continue };
            *edge = body.into_iter().fold(*edge, outer);
        }
    }
    report.count("high or low widened to cover the open and close", short.len(), " of the bars");
}

/// Whether a column has numbers. Its holes are then filled, if the user asked.
pub(super) fn is_kept(series: &mut Series, choices: &Choices, report: &mut Report) -> bool {
    let Series { name, values, fault, .. } = series;
    if !values.iter().any(|value| value.is_finite()) {
        let fault = fault.as_deref().unwrap_or("it has no values");
        report.note(format!("column `{name}` left out: {fault}"));
        return false;
    }
    let filled = choices.holes.map_or(0, |holes| fill_holes(values, holes));
    report.count(format!("holes filled in `{name}`"), filled, "");
    true
}

/// Fills the missing values after the first that is there, and returns how many.
fn fill_holes(values: &mut [f64], holes: Holes) -> usize {
    let (mut last, mut filled) = (None, 0);
    for value in values {
        if let Some(last) = last.filter(|_| !value.is_finite()) {
            (*value, filled) = (if holes == Holes::Hold { last } else { 0.0 }, filled + 1);
        }
        last = Some(*value).filter(|value| value.is_finite());
    }
    filled
}
