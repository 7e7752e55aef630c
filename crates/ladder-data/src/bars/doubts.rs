//! Notes on bars that are read as they are written, and may still not be what the user means.

use jiff::tz::TimeZone;
use ladder_core::{Times, clock};

use crate::cells::columns::Series;
use crate::notation::names::Role;
use crate::options::Choices;
use crate::report::Report;

/// The market moves too on the day of a split, so one of 2 for 1 may show as this little.
const LEAST_SPLIT: f64 = 1.8;
/// A fall of a third is often real, so a split of 3 for 2 must show nearly as it is.
const THREE_FOR_TWO: std::ops::Range<f64> = 1.47..1.53;
/// A jump is this many times the median move of so many bars on each side of it.
const LEAST_USUAL_MOVES: f64 = 8.0;
const NEARBY_BARS: usize = 20;

pub(super) fn note_shifted_clock(times: &Times, choices: &Choices, report: &mut Report) {
    let Some(name) = choices.given.tz.map(str::trim) else { return };
    let is_read_as_utc = times.names_no_zone() && choices.file_zone.is_none();
    let shifts = |zone: TimeZone| {
        (0..times.epoch_ns().len()).any(|bar| !clock::offset(times, bar, Some(&zone)).is_zero())
    };
    if is_read_as_utc && !times.are_dates() && clock::zone(name).is_some_and(shifts) {
        report.note(format!(
            "the times name no zone, so they are read as UTC and --tz shifts them; if they are \
             on that clock already, add --file-tz{}{name}",
            if name.starts_with('-') { "=" } else { " " }
        ));
    }
}

pub(super) fn note_jumps(
    series: &[Series],
    times: Option<&Times>,
    choices: &Choices,
    report: &mut Report,
) {
    let values = |role| Some(&series.iter().find(|one| one.role == Some(role))?.values[..]);
    let Some(close) = values(Role::Close) else { return };
    let open = values(Role::Open).unwrap_or(close);
    let is_large = |pair: &[f64]| (pair[0] > 1.3 * pair[1]) | (pair[1] > 1.3 * pair[0]);
    let large = close.windows(2).zip(1..).filter(|(pair, _)| is_large(pair));
    let jumps: Vec<usize> =
        large.map(|(_, bar)| bar).filter(|&bar| is_jump(open, close, bar)).collect();
    let (Some(&first), Some(&last)) = (jumps.first(), jumps.last()) else { return };
    let place = |bar: usize| match times.map(|times| (times, clock::local(times, bar, None))) {
        None => bar.to_string(),
        Some((times, local)) if times.are_dates() => local.date().to_string(),
        Some((_, local)) => local.to_string(),
    };
    let (before, after) = (close[first - 1], close[first]);
    let is_hundredfold = ((before / after).log10().abs() - 2.0).abs() < 0.1;
    let cause = if is_hundredfold { "pence mixed with pounds" } else { "an unadjusted split" };
    let count = if jumps.len() > 1 { format!(" ({} such moves)", jumps.len()) } else { "".into() };
    let can_adjust = values(Role::AdjClose).is_some() && !choices.given.adjusted;
    report.note(format!(
        "the close jumps from {before} to {after} at {}{}{count}, which looks like {cause} and \
         counts as a real move; use {}, or --start {}",
        if times.is_none() { "bar " } else { "" },
        place(first),
        if can_adjust { "--adjusted" } else { "adjusted prices" },
        place(last)
    ));
}

/// Whether `bar` opens and stays at a split's distance from the close before, among far smaller moves.
fn is_jump(open: &[f64], close: &[f64], bar: usize) -> bool {
    let gap = close[bar - 1] / open[bar];
    if gap.max(1.0 / gap) < LEAST_SPLIT && !THREE_FOR_TWO.contains(&gap) {
        return false;
    }
    let size = |bar: usize| (close[bar] / close[bar - 1]).ln().abs();
    let nearby = bar.saturating_sub(NEARBY_BARS).max(1)..close.len().min(bar + NEARBY_BARS);
    let mut sizes: Vec<f64> = nearby.map(size).collect();
    sizes.sort_unstable_by(f64::total_cmp);
    size(bar) > LEAST_USUAL_MOVES * sizes[sizes.len() / 2]
}
