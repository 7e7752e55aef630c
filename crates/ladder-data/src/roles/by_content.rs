//! The prices' columns, where no name says which they are.

use super::sheet::Sheet;
use crate::notation::names::Role;
use crate::notation::number::{self, Decimal, Readings};
use crate::notation::time::{TimeColumns, TimeReader};
use crate::table::rows::Row;

/// The mean move of a price from one trade to the next is below this, and that of a size far above.
const MAX_TRADE_MOVE: f64 = 0.05;

/// The roles of some of `numeric`, the columns that may be prices. Empty if content cannot tell.
/// `may_be` says whether a column's name allows it a role.
pub(super) fn roles(
    sheet: &Sheet,
    numeric: &[usize],
    time: Option<&TimeColumns>,
    may_be: &dyn Fn(Role, usize) -> bool,
) -> Vec<(Role, usize)> {
    if let [only] = *numeric {
        return may_be(Role::Close, only).then_some((Role::Close, only)).into_iter().collect();
    }
    let is_newest_first = time.is_some_and(|time| {
        let mut reader = TimeReader::new(&time.form);
        let time_of = |row: &Row| Some(time.read(&mut reader, |at| row.cell(at)).ok()?.any());
        let times: Vec<i64> = sheet.rows.iter().filter_map(time_of).collect();
        times.windows(2).map(|pair| pair[0].cmp(&pair[1]) as i64).sum::<i64>() > 0
    });
    // One long row is a series on its side.
    if time.is_none() && sheet.rows.len() == 1 {
        return Vec::new();
    }
    let repeats = |later: usize, earlier: usize| {
        let (from, to) = if is_newest_first { (1, 0) } else { (0, 1) };
        let is_same = |pair: &&[Row]| {
            Readings::of(pair[from].cell(earlier)) == Readings::of(pair[to].cell(later))
        };
        2 * sheet.rows.windows(2).filter(is_same).count() >= sheet.rows.len()
    };
    let reading = numeric.windows(4).enumerate().find_map(|(at, four)| {
        let (decimal, mut bars) = smoothest(sheet, four);
        if is_newest_first {
            bars.reverse();
        }
        let places = order(&bars).filter(|_| 2 * bars.len() > sheet.rows.len())?;
        let prices = places.map(|place| four[place]);
        // The previous close repeats the true one, which then lies outside these four.
        let nearby =
            numeric[at.saturating_sub(4)..].iter().take(12).filter(|at| !four.contains(at));
        let is_stale =
            |at: usize| nearby.clone().any(|&other| repeats(at, other)) && !repeats(at, prices[3]);
        let volume = match numeric[at + 4..] {
            _ if is_stale(prices[0]) || is_stale(prices[3]) => return None,
            _ if !Role::PRICES.into_iter().zip(prices).all(|(role, at)| may_be(role, at)) => {
                return None;
            }
            _ if sheet.has_names() && !opens_near_closes(&bars, places) => return None,
            _ if sheet.has_names() => None,
            [fifth, sixth, ..] if follows_prices(sheet, fifth, prices, decimal) => Some(sixth),
            ref rest => rest.iter().copied().find(|&at| !repeats(at, prices[3])),
        };
        Some((at, decimal, prices, volume))
    });
    let Some((at, decimal, prices, volume)) = reading else {
        let found = time.filter(|_| !sheet.has_names()).and_then(|_| of_trades(sheet, numeric));
        return found.filter(|found| may_be(Role::Close, found[0].1)).unwrap_or_default();
    };
    // A previous close passes for an open, with the true open beside the four. But the open of a
    // market that never shuts is the previous close, and a mean may follow the usual order.
    let after = numeric.get(at + 4).filter(|_| !prices.is_sorted());
    let mut beside = numeric[..at].last().into_iter().chain(after);
    if repeats(prices[0], prices[3]) && beside.any(|&at| follows_prices(sheet, at, prices, decimal))
    {
        return Vec::new();
    }
    Role::PRICES.into_iter().zip(prices).chain(volume.map(|at| (Role::Volume, at))).collect()
}

/// The one column that moves as a price does, or the lower of a bid and an ask, and the size after it.
fn of_trades(sheet: &Sheet, numeric: &[usize]) -> Option<Vec<(Role, usize)>> {
    let values =
        |at: usize| sheet.rows.iter().filter_map(move |row| Readings::of(row.cell(at)).any());
    let is_price = |&at: &usize| {
        let values: Vec<[f64; 1]> = values(at).map(|value| [value]).collect();
        let is_id = values.is_sorted_by(|a, b| a < b && a[0].fract() == 0.0)
            && values.first() > Some(&[1e5]);
        values.len() >= 5
            && !is_id
            && values.iter().any(|value| *value != values[0])
            && jumps(&values, 0, 0) < MAX_TRADE_MOVE * values.len() as f64
    };
    let is_spread = |(bid, ask): (f64, f64)| (1.0..1.01).contains(&(ask / bid));
    let (price, last) = match numeric.iter().copied().filter(is_price).collect::<Vec<_>>()[..] {
        [price] => (price, price),
        [bid, ask] if values(bid).zip(values(ask)).all(is_spread) => (bid, ask),
        _ => return None,
    };
    let size = numeric.contains(&(last + 1)).then_some((Role::Volume, last + 1));
    Some([(Role::Close, price)].into_iter().chain(size).collect())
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
