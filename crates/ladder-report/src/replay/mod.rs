//! The page of one point: price, trades, equity and months.

mod detail;
mod months;
mod trades;

use askama::Template;
use ladder::{Contribution, Error, Metric, Next, Replay, RunOptions, Study};

use self::detail::Detail;
use self::months::Year;
use self::trades::Trades;
use crate::About;
use crate::figures::{self, Table, Tile};
use crate::page::{self, Head};
use crate::timeline::Timeline;

/// 1.8 MB of the page.
const MOST_SAMPLES: usize = 40_000;
/// The rows of a table of symbols.
const MOST_SYMBOLS: usize = 500;

/// The figures that a reader looks for first. The others follow in their usual order.
const LEADING: [Metric; 4] =
    [Metric::TotalReturn, Metric::Sharpe, Metric::MaxDrawdown, Metric::Trades];

#[derive(Template)]
#[template(path = "replay.html")]
struct Page {
    head: Head,
    point: String,
    warning: Option<String>,
    tiles: Vec<Tile>,
    timeline: Timeline,
    /// Empty without times.
    years: Vec<Year>,
    trades: Trades,
    /// A portfolio has none, and has its symbols instead.
    detail: Option<Detail>,
    symbols: Table,
    next: Table,
}

/// The page of a `replay` that `study` gave. It runs that point once more, for its equity.
pub fn replay(about: &About, study: &Study, replay: &Replay) -> Result<String, Error> {
    let log_equity = study.log_equity(&replay.params, &RunOptions::new())?;
    let (next, mut symbols) =
        (study.next_orders(&replay.params, &RunOptions::new())?, replay.symbols.clone());
    symbols.sort_by(|a, b| b.profit.abs().total_cmp(&a.profit.abs()));
    // The warning tells of a ruin.
    let rest = Metric::ALL.iter().filter(|&m| !LEADING.contains(m) && *m != Metric::Ruined);
    let shown: Vec<Metric> = LEADING.iter().chain(rest).copied().collect();
    Ok(page::render(&Page {
        head: Head::new("Replay", about, study, Some(&replay.params)),
        point: figures::point(study, &replay.params),
        warning: figures::warning(&replay.metrics),
        tiles: figures::tiles_of(replay, &study.buy_and_hold(), &shown),
        timeline: Timeline::new("Strategy", study, study.range().start, &log_equity, MOST_SAMPLES),
        years: months::years(study, &log_equity),
        trades: Trades::new(study, &replay.trades),
        detail: study.symbols().is_empty().then(|| Detail::new(study, replay)).transpose()?,
        symbols: Table::of(&Contribution::columns(), &symbols[..symbols.len().min(MOST_SYMBOLS)]),
        next: Table::of(&Next::columns(study, &next), &next[..next.len().min(MOST_SYMBOLS)]),
    }))
}
