//! Puts the bars in time order, and drops or refuses those that share a time.

use crate::cells::columns::{Columns, Series};
use crate::error::{ReadError, refusal};
use crate::notation::calendar::{DAY_NS, format_time};
use crate::options::Choices;
use crate::report::Report;

/// Trades of one symbol seldom lie further apart than this, from one to the next.
const MAX_TRADE_RATIO: f64 = 1.05;

/// Returns whether the rows are trades or quotes to resample, all of which are kept. They are if
/// they have one price each, and either that is not named a close or several share their times.
pub(super) fn put_in_order(
    columns: &mut Columns,
    may_be_trades: bool,
    choices: &Choices,
    report: &mut Report,
) -> Result<bool, ReadError> {
    let Columns { times: Some(instants), series, lines, dropped, several_symbols, .. } = columns
    else {
        return Ok(false);
    };
    let (times, first_price) = (&instants.epoch_ns, &series[0].values);
    let has_one_price = series.iter().filter(|one| one.is_price()).count() == 1;
    let is_soon = |pair: &[i64]| (1..DAY_NS as u64 / 2).contains(&pair[0].abs_diff(pair[1]));
    let could_be_trades = has_one_price && times.windows(2).any(is_soon);
    let may_merge = could_be_trades && choices.resample.is_some();
    if times.is_sorted_by(|a, b| a < b) && !(may_merge && several_symbols.is_some()) {
        return Ok(may_merge && may_be_trades);
    }
    let order = time_order(times, report);
    let pairs = || order.windows(2).map(|pair| [pair[0] as usize, pair[1] as usize]);
    let clashes =
        pairs().filter(|&[a, b]| times[a] == times[b] && first_price[a] != first_price[b]);
    let are_trades = may_merge && (may_be_trades || clashes.count() >= 2);
    let is_far = |&[a, b]: &[usize; 2]| first_price[a] > MAX_TRADE_RATIO * first_price[b];
    // A trade's label is mostly its side or its venue.
    let several_symbols = several_symbols.take().filter(|_| match are_trades {
        true => 100 * pairs().filter(is_far).count() > order.len(),
        false => is_crowded(times, &order),
    });
    let (mut kept, mut repeats, mut revised) = (Vec::with_capacity(order.len()), 0, 0);
    for rows in order.chunk_by(|&a, &b| times[a as usize] == times[b as usize]) {
        let (first, last) = (rows[0], rows[rows.len() - 1]);
        let bits = |series: &Series, bar: u32| series.values.get(bar as usize).map(|v| v.to_bits());
        let differing = |in_prices: bool| {
            let compared = series.iter().filter(|one| one.is_price() == in_prices);
            rows[1..]
                .iter()
                .find(|&&bar| compared.clone().any(|one| bits(one, bar) != bits(one, first)))
        };
        if are_trades {
            several_symbols.clone().map_or(Ok(()), Err)?;
            kept.extend(rows);
        } else if let Some(&other) = differing(true) {
            let advised = |error: ReadError| match could_be_trades && !may_merge {
                true => error.advise("if the rows are trades, --resample 1m makes bars of them"),
                false => error,
            };
            several_symbols.clone().map(advised).map_or(Ok(()), Err)?;
            let [earlier, later] =
                [first.min(other), first.max(other)].map(|bar| lines.of(bar as usize));
            let (time, unit) = (format_time(times[first as usize]), report.unit());
            let error =
                refusal!("{time} is also the time of {unit} {earlier}, whose prices differ");
            // Nothing says which of them is right, so none is kept.
            dropped.add_bad(advised(error).at_line(later), rows.len())?;
        } else {
            kept.push(last);
            *if differing(false).is_some() { &mut revised } else { &mut repeats } += rows.len() - 1;
        }
    }
    report.count("exact repeats dropped", repeats, " of the rows");
    report.count("rows dropped for a later one with the same time and prices", revised, "");
    drop(order);
    // One column at a time, so that only one is ever held twice.
    pick(&mut instants.epoch_ns, &kept);
    pick(&mut instants.offsets, &kept);
    series.iter_mut().for_each(|series| pick(&mut series.values, &kept));
    Ok(are_trades)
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
