//! Metrics and parameters, as a page names and lists them.

use ladder::{Columns, Field, Key, Metric, Metrics, Replay, Row, Study, Unit, Value};
use serde::Serialize;

/// Stands for a figure that has no value.
pub(crate) const DASH: &str = "–";

/// What `pnl_pp` is.
const POINTS: &str = "the closed trades' price moves after costs, added up in percentage points (pp), with no sizing or compounding";

/// A metric, for an axis or a legend.
#[derive(Debug, Serialize)]
pub(crate) struct Measure {
    pub(crate) name: &'static str,
    pub(crate) label: &'static str,
    unit: &'static str,
    percent: bool,
    whole: bool,
    is_score: bool,
    lower_is_better: bool,
}

impl Measure {
    pub(crate) fn new(study: &Study, metric: Metric) -> Self {
        let has_years =
            study.bars().times().is_some() || study.settings().get(Key::BarsPerYear).is_some();
        let (ratio, rate) =
            if has_years { ("annualised", "% a year") } else { ("per bar", "% a bar") };
        let unit = match metric.unit() {
            Unit::Count => "count",
            Unit::Points => "percentage points",
            Unit::AnnualFraction => rate,
            Unit::AnnualRatio => ratio,
            Unit::Flag => "1 is yes",
            Unit::Fraction => "%",
            Unit::Number => "bars",
            Unit::Score => "as written",
            _ => "ratio",
        };
        Self {
            name: metric.name(),
            label: metric.label(),
            unit,
            percent: metric.unit().is_percent(),
            whole: matches!(metric.unit(), Unit::Count | Unit::Flag | Unit::Number),
            is_score: metric == Metric::Score,
            lower_is_better: metric.lower_is_better(),
        }
    }
}

/// Its label within a sentence. The ratios are named after people or firms.
pub(crate) fn noun(metric: Metric) -> String {
    let label = metric.label();
    if label.ends_with(" ratio") { label.into() } else { label.to_lowercase() }
}

/// A metric with its unit, or a dash.
pub(crate) fn text(metrics: &Metrics, metric: Metric) -> String {
    match (metric.unit(), metrics.get(metric)) {
        (_, None) => DASH.into(),
        (Unit::Flag, Some(value)) => if value == 0.0 { "no" } else { "yes" }.into(),
        (Unit::Count, Some(value)) => grouped(value as u64),
        (Unit::Points, value) => Unit::Points.show(value) + " pp",
        (unit, value) => unit.show(value),
    }
}

/// Why `metric` has no value.
fn why_none(metrics: &Metrics, metric: Metric) -> &'static str {
    use Metric::{
        AvgBars, AvgTrade, Calmar, MaxDrawdown, ProfitFactor, Sharpe, Sortino, Trades, WinRate,
    };
    match metric {
        _ if metrics.is_unbounded(metric) => "it gained and never lost",
        _ if !metrics.held_a_position() => "no position was held",
        Metric::Score => "a figure that it reads has no value",
        Metric::Turnover if metrics.is_ruined() => "it was ruined",
        WinRate | ProfitFactor | AvgTrade | AvgBars if metrics.get(Trades) == Some(0.0) => {
            "no trade was closed"
        }
        Calmar | Sortino if metrics.get(MaxDrawdown) == Some(0.0) => "equity never fell",
        ProfitFactor => "no losses to divide by",
        Sharpe => "returns have no measurable spread",
        _ => "too large to compute",
    }
}

/// `1,000,000`.
pub(crate) fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// `1 bar`, `2,000 bars`.
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// Each parameter's name, and its value as the user would type it.
pub(crate) fn params<'a>(study: &'a Study, values: &[f64]) -> Vec<(&'a str, String)> {
    let params = study.settings().params().zip(values);
    params.map(|((name, typed), &value)| (name, Unit::of_param(typed).show(value))).collect()
}

/// `fast = 40, slow = 190`.
pub(crate) fn point(study: &Study, values: &[f64]) -> String {
    let pair = |(name, value)| format!("{name}\u{a0}=\u{a0}{value}");
    params(study, values).into_iter().map(pair).collect::<Vec<_>>().join(", ")
}

/// One figure in large type.
pub(crate) struct Tile {
    pub(crate) label: &'static str,
    pub(crate) value: String,
    pub(crate) aside: String,
}

/// The `shown` metrics, with buy-and-hold's beside those that need no closed trade.
pub(crate) fn tiles(metrics: &Metrics, hold: &Metrics, shown: &[Metric]) -> Vec<Tile> {
    let tile = |&metric: &Metric| {
        let hold = Some(hold).filter(|_| metric.is_of_equity());
        let aside = match (metrics.get(metric), hold) {
            (None, _) => why_none(metrics, metric).into(),
            (_, Some(hold)) => format!("buy and hold {}", text(hold, metric)),
            _ if metric == Metric::PnlPp => POINTS.into(),
            _ => String::new(),
        };
        Tile { label: metric.label(), value: text(metrics, metric), aside }
    };
    shown.iter().map(tile).collect()
}

/// The same, with the trade that is still open beside the figures that leave it out.
pub(crate) fn tiles_of(replay: &Replay, hold: &Metrics, shown: &[Metric]) -> Vec<Tile> {
    let mut tiles = tiles(&replay.metrics, hold, shown);
    for (tile, metric) in tiles.iter_mut().zip(shown) {
        if let (Metric::WinRate | Metric::ProfitFactor, Some(open)) = (metric, replay.open_return())
        {
            tile.aside = format!("without the open trade, at {}", Unit::Fraction.show(open));
        }
    }
    tiles
}

/// What a reader must be told before trusting one run's figures.
pub(crate) fn warning(metrics: &Metrics) -> Option<String> {
    if !metrics.held_a_position() {
        Some("The strategy never opened a position, so equity stays where it began. Its entry rule never held, or a window is longer than the prices.".into())
    } else if metrics.get(Metric::Ruined) == Some(1.0) {
        Some("This run was ruined: equity reached zero and stays there. Later trades are still counted.".into())
    } else {
        None
    }
}

/// Rows that a click on a heading sorts.
#[derive(Default)]
pub(crate) struct Table {
    pub(crate) headings: Vec<String>,
    pub(crate) rows: Vec<Vec<Cell>>,
}

impl Table {
    /// The cells of `rows` under their `columns`.
    pub(crate) fn of<T>(columns: &Columns<T>, rows: &[T]) -> Self {
        let cell = |field: &Field<T>, row| match field.value(row) {
            Value::Null => Cell::word(DASH),
            value => Cell { key: value.number(), ..Cell::word(field.show(row)) },
        };
        let heading = |name: String| name[..1].to_uppercase() + &name[1..].replace('_', " ");
        let rows =
            rows.iter().map(|row| columns.fields().iter().map(|field| cell(field, row)).collect());
        Self {
            headings: columns.headings().into_iter().map(heading).collect(),
            rows: rows.collect(),
        }
    }

    /// What to say of `pnl_pp`, if it has that.
    pub(crate) fn points_note(&self) -> Option<String> {
        let label = Metric::PnlPp.label();
        self.headings
            .iter()
            .any(|heading| heading.starts_with(label))
            .then(|| format!("{label} is pnl_pp: {POINTS}."))
    }

    pub(crate) fn has_a_dash(&self) -> bool {
        self.rows.iter().flatten().any(|cell| cell.text == DASH)
    }
}

pub(crate) struct Cell {
    pub(crate) text: String,
    /// What it sorts by. A dash has none and sorts last, and a word sorts by its letters.
    pub(crate) key: Option<f64>,
    /// The place of the file whose charts it leads to.
    pub(crate) link: Option<usize>,
}

impl Cell {
    pub(crate) fn word(text: impl Into<String>) -> Self {
        Self { text: text.into(), key: None, link: None }
    }

    /// The place of a row, from 1.
    pub(crate) fn place(at: usize) -> Self {
        Self { text: (at + 1).to_string(), key: Some(at as f64), link: None }
    }

    pub(crate) fn metric(metrics: &Metrics, metric: Metric) -> Self {
        Self { text: text(metrics, metric), key: metrics.get(metric), link: None }
    }

    pub(crate) fn params(study: &Study, values: &[f64]) -> Vec<Self> {
        let cell = |((_, text), &value)| Self { text, key: Some(value), link: None };
        params(study, values).into_iter().zip(values).map(cell).collect()
    }

    pub(crate) fn row(study: &Study, row: &Row, shown: &[Metric]) -> Vec<Self> {
        let mut metrics: Vec<_> =
            shown.iter().map(|&metric| Self::metric(&row.metrics, metric)).collect();
        if let Some(first) = metrics.first_mut().filter(|_| row.metrics.is_ruined()) {
            first.text.insert_str(0, "ruined · ");
        }
        Self::params(study, &row.params).into_iter().chain(metrics).collect()
    }
}

/// `first`, then the headings of [`Cell::row`].
pub(crate) fn headings(first: &[&str], study: &Study, shown: &[Metric]) -> Vec<String> {
    let names = first.iter().copied().chain(study.param_names());
    names.chain(shown.iter().map(|&metric| metric.label())).map(String::from).collect()
}
