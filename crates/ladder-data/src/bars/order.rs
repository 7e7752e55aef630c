//! Puts the bars in time order, and drops or refuses those that share a time.

use crate::cells::columns::{Columns, Series};
use crate::error::{ReadError, refusal};
use crate::notation::calendar::format_time;
use crate::report::Report;

pub(super) fn put_in_order(columns: &mut Columns, report: &mut Report) -> Result<(), ReadError> {
    let Columns { times: Some(instants), series, lines, dropped, several_symbols } = columns else {
        return Ok(());
    };
    let times = &instants.epoch_ns;
    if times.is_sorted_by(|a, b| a < b) {
        return Ok(());
    }
    let order = time_order(times, report);
    let several_symbols = several_symbols.take().filter(|_| is_crowded(times, &order));
    let (mut kept, mut repeats) = (Vec::with_capacity(order.len()), 0);
    for rows in order.chunk_by(|&a, &b| times[a as usize] == times[b as usize]) {
        let first = rows[0];
        let bits = |series: &Series, bar: u32| series.values.get(bar as usize).map(|v| v.to_bits());
        let differs = |&&bar: &&u32| series.iter().any(|one| bits(one, bar) != bits(one, first));
        let Some(&other) = rows[1..].iter().find(differs) else {
            kept.push(first);
            repeats += rows.len() - 1;
            continue;
        };
        several_symbols.clone().map_or(Ok(()), Err)?;
        let [earlier, later] =
            [first.min(other), first.max(other)].map(|bar| lines.of(bar as usize));
        let (time, unit) = (format_time(times[first as usize]), report.unit());
        let error = refusal!("{time} is also the time of {unit} {earlier}, whose values differ");
        // Nothing says which of them is right, so none is kept.
        dropped.add_bad(error.at_line(later), rows.len())?;
    }
    report.count("exact repeats dropped", repeats, " of the rows");
    drop(order);
    // One column at a time, so that only one is ever held twice.
    pick(&mut instants.epoch_ns, &kept);
    pick(&mut instants.offsets, &kept);
    series.iter_mut().for_each(|series| pick(&mut series.values, &kept));
    Ok(())
}

/// The bars' places in the file, in time order.
fn time_order(times: &[i64], report: &mut Report) -> Vec<u32> {
    let mut order: Vec<u32> = (0..times.len() as u32).collect();
    if times.iter().rev().is_sorted() && !times.is_sorted() {
        report.note("newest first: reversed");
        order.reverse();
    } else if !times.is_sorted() {
        report.note("not in time order: sorted");
        order.sort_unstable_by_key(|&bar| (times[bar as usize], bar));
    }
    order
}

/// Whether repeated times are the rule among the first bars that have one, as with several symbols.
fn is_crowded(times: &[i64], order: &[u32]) -> bool {
    let repeats = order.windows(2).map(|pair| times[pair[0] as usize] == times[pair[1] as usize]);
    repeats.skip_while(|&repeats| !repeats).take(8).filter(|&repeats| repeats).count() >= 2
}

fn pick<T: Copy>(values: &mut Vec<T>, kept: &[u32]) {
    if !values.is_empty() {
        *values = kept.iter().map(|&bar| values[bar as usize]).collect();
    }
}
