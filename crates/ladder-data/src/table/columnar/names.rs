//! Columns' names, without what pandas adds to store them.

use std::collections::HashSet;

use crate::notation::names::is_known_name;

/// The place in the file of each column to yield, and the header's rows. Both are as in pandas' CSV:
/// an unnamed index comes first, and yfinance's tickers have a row of their own.
pub(super) fn of<'a>(stored: impl Iterator<Item = &'a str>) -> (Vec<usize>, Vec<Vec<String>>) {
    let mut columns: Vec<(usize, Vec<&str>)> = stored.map(levels).enumerate().collect();
    let layered: Vec<Vec<&str>> =
        columns.iter().map(|(_, levels)| levels.clone()).filter(|l| l.len() > 1).collect();
    let roles = |at: usize| layered.iter().filter(|l| is_known_name(l[at].as_bytes())).count();
    // A ticker such as `LOW` names as many roles as the other level does, but only one kind.
    let kinds = |at: usize| layered.iter().map(|l| l[at]).collect::<HashSet<_>>().len();
    let ticker = usize::from((roles(0), kinds(0)) >= (roles(1), kinds(1)));
    // Only the times' column may lack a ticker, since it holds that row's label.
    let has_ticker_row = roles(1 - ticker) > 0 && layered.len() + 1 == columns.len();
    let has_one_ticker = layered.iter().all(|levels| levels[ticker] == layered[0][ticker]);
    columns.sort_by_key(|(_, levels)| levels.len() > usize::from(has_ticker_row));

    let (mut names, mut tickers) = (Vec::new(), vec!["Ticker".to_owned()]);
    for (_, levels) in &mut columns {
        // A lone ticker tells no columns apart, and one such as `LOW` would pass for a role.
        if levels.len() > 1 && (has_ticker_row || has_one_ticker) {
            tickers.push(levels.remove(ticker).into());
        }
        names.push(levels.join(" "));
    }
    let rows = [names].into_iter().chain(has_ticker_row.then_some(tickers)).collect();
    (columns.into_iter().map(|(at, _)| at).collect(), rows)
}

/// The parts of `('Close', 'SPY')` that are not empty. An unnamed index has none, and any other name
/// is its own one part.
fn levels(name: &str) -> Vec<&str> {
    match name.strip_prefix("('").and_then(|rest| rest.strip_suffix("')")) {
        Some(inner) => inner.split("', '").filter(|part| !part.is_empty()).collect(),
        None if name.starts_with("__index_level_") && name.ends_with("__") => Vec::new(),
        None => vec![name],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header(stored: &[&str]) -> Vec<String> {
        of(stored.iter().copied()).1.iter().map(|row| row.join(",")).collect()
    }

    #[test]
    fn an_unnamed_index_comes_first() {
        let stored = ["a", "b (c)", "__index_level_0__"];
        assert_eq!(of(stored.into_iter()).0, [2, 0, 1]);
        assert_eq!(header(&stored), [",a,b (c)"]);
    }

    #[test]
    fn tickers_get_a_row_from_either_level() {
        let rows = ["Date,Close,Close", "Ticker,SPY,LOW"];
        assert_eq!(header(&["('Close', 'SPY')", "('Close', 'LOW')", "Date"]), rows);
        assert_eq!(header(&["('Date', '')", "('SPY', 'Close')", "('LOW', 'Close')"]), rows);
        let lone = ["Date", "('LOW', 'Open')", "('LOW', 'Close')"];
        assert_eq!(header(&lone), ["Date,Open,Close", "Ticker,LOW,LOW"]);
    }

    #[test]
    fn beside_other_columns_a_ticker_stays_only_where_it_tells_columns_apart() {
        let one = ["('Date', '')", "('Close', 'LOW')", "('Adj Close', 'LOW')", "('x', '')"];
        assert_eq!(header(&one), ["Date,Close,Adj Close,x"]);
        let two = ["('Close', 'SPY')", "('Close', 'QQQ')", "x", "Date"];
        assert_eq!(header(&two), ["Close SPY,Close QQQ,x,Date"]);
    }
}
