//! The prices' columns, where no name says which they are.

use super::sheet::Sheet;
use crate::notation::names::Role;
use crate::notation::number::{self, Decimal};
use crate::notation::spelled::time_of_day;
use crate::notation::time::{TimeColumns, TimeReader};
use crate::table::rows::Row;

/// The roles of some of `numeric`, the columns of numbers that have none yet. Empty if content cannot tell.
pub(super) fn roles(
    sheet: &Sheet,
    numeric: &[usize],
    time: Option<TimeColumns>,
) -> Vec<(Role, usize)> {
    if let [only] = *numeric {
        return vec![(Role::Close, only)];
    }
    let is_newest_first = time.is_some_and(|time| {
        let mut reader = TimeReader::new(time.form);
        let time_of = |row: &Row| {
            let clock = time.clock.and_then(|(column, _)| time_of_day(row.cell(column)));
            Some(
                reader.read(row.cell(time.date)).ok()?.any() + clock.map_or(0, |clock| clock.any()),
            )
        };
        let times: Vec<i64> = sheet.rows.iter().filter_map(time_of).collect();
        let steps = |is_back: bool| {
            times
                .windows(2)
                .filter(|pair| pair[0] != pair[1] && (pair[0] > pair[1]) == is_back)
                .count()
        };
        steps(true) > steps(false)
    });
    // One long row is a series on its side.
    if time.is_none() && sheet.rows.len() == 1 {
        return Vec::new();
    }
    for (at, four) in numeric.windows(4).enumerate() {
        let (decimal, mut bars) = smoothest(sheet, four);
        if is_newest_first {
            bars.reverse();
        }
        let Some(places) = order(&bars).filter(|_| 2 * bars.len() > sheet.rows.len()) else {
            continue;
        };
        let prices = places.map(|place| four[place]);
        let volume = match numeric[at + 4..] {
            _ if sheet.has_names() && !opens_near_closes(&bars, places) => continue,
            _ if sheet.has_names() => None,
            [fifth, sixth, ..] if follows_prices(sheet, fifth, prices, decimal) => Some(sixth),
            ref rest => rest.first().copied(),
        };
        return Role::PRICES
            .into_iter()
            .zip(prices)
            .chain(volume.map(|column| (Role::Volume, column)))
            .collect();
    }
    Vec::new()
}

/// The rows' values in `four` columns, under the decimal mark that reads the most of them with the
/// smallest moves. The file's mark is not settled yet, and the wrong one puts `1.002` far below `998`.
fn smoothest(sheet: &Sheet, four: &[usize]) -> (Decimal, Vec<[f64; 4]>) {
    let [point, comma] = [Decimal::Point, Decimal::Comma].map(|decimal| {
        let bar = |row: &Row| {
            let price = |place: usize| {
                number::parse(row.cell(four[place]), decimal).filter(|&price| price > 0.0)
            };
            Some([price(0)?, price(1)?, price(2)?, price(3)?])
        };
        (decimal, sheet.rows.iter().filter_map(bar).collect::<Vec<_>>())
    });
    let fit = |bars: &[[f64; 4]]| {
        (bars.len(), -(0..4).map(|place| jumps(bars, place, place)).sum::<f64>())
    };
    if fit(&comma.1) > fit(&point.1) { comma } else { point }
}

/// The places of the open, high, low and close, if these four are a bar's prices.
fn order(bars: &[[f64; 4]]) -> Option<[usize; 4]> {
    let nearly_all = |test: &dyn Fn(&[f64; 4]) -> bool| {
        10 * bars.iter().filter(|bar| test(bar)).count() >= 8 * bars.len()
    };
    let count = |place: usize, sign: f64| {
        bars.iter().filter(|bar| bar.iter().all(|other| sign * (bar[place] - other) >= 0.0)).count()
    };
    // Where flat bars leave it open, the usual order wins.
    let high = [3, 0, 2, 1].into_iter().max_by_key(|&place| count(place, 1.0))?;
    let low = [3, 0, 1, 2]
        .into_iter()
        .filter(|&place| place != high)
        .max_by_key(|&place| count(place, -1.0))?;
    let is_bar = |bar: &[f64; 4]| {
        bar.iter().all(|&price| bar[low] <= price && price <= bar[high])
            && bar[high] < 3.0 * bar[low]
    };
    let mut body = (0..4).filter(|&place| place != high && place != low);
    let (first, second) = (body.next()?, body.next()?);
    // A bar opens near the close before it, and closes two moves away from the open before it.

    let is_close_first =
        bars.len() >= 5 && 1.5 * jumps(bars, second, first) < jumps(bars, first, second);
    nearly_all(&is_bar).then_some(if is_close_first {
        [second, high, low, first]
    } else {
        [first, high, low, second]
    })
}

/// How far, in all, each bar's `later` value lies from the `earlier` value of the bar before it.
fn jumps<const N: usize>(bars: &[[f64; N]], later: usize, earlier: usize) -> f64 {
    bars.windows(2).map(|pair| (pair[1][later] / pair[0][earlier]).ln().abs()).sum()
}

/// Four symbols' closes can bound each other too, but lie further apart than any of them moves.
fn opens_near_closes(bars: &[[f64; 4]], [open, _, _, close]: [usize; 4]) -> bool {
    jumps(bars, open, close) <= 3.0 * jumps(bars, close, close)
}

/// Whether `column` is one more price: a mean within each bar's range, or a multiple of its close.
fn follows_prices(
    sheet: &Sheet,
    column: usize,
    [_, high, low, close]: [usize; 4],
    decimal: Decimal,
) -> bool {
    let bar = |row: &Row| {
        let [value, high, low, close] =
            [column, high, low, close].map(|column| number::parse(row.cell(column), decimal));
        Some((low? <= value? && value? <= high?, [value? / close?, close?]))
    };
    let (within, ratios): (Vec<bool>, Vec<[f64; 2]>) = sheet.rows.iter().filter_map(bar).unzip();
    ratios.len() >= 5
        && (within.iter().all(|&within| within)
            || 5.0 * jumps(&ratios, 0, 0) < jumps(&ratios, 1, 1))
}
