//! Short ways to write bars and settings, and to read what they give.

use std::ops::ControlFlow;

use ladder::{Bars, Column, Engine, Key, Metric, Replay, Row, RunOptions, Settings, Study};
use ladder_rules::{Amount, Graph, compile};

/// Enters a long at the first close, and holds it.
pub(crate) const HOLD: &str = "--long 'bar == 0' --exit-long false --fill close";

pub(crate) fn reference() -> RunOptions<'static> {
    RunOptions::new().engine(Engine::Reference)
}

/// The bars of a CSV text, with a column `bar` that counts them.
pub(crate) fn csv(text: &str) -> Bars {
    numbered(
        &ladder::Reader::new(&ladder::Settings::new())
            .read_from(text.as_bytes(), "test.csv")
            .unwrap()
            .bars,
    )
}

/// Closes only, and `bar`.
pub(crate) fn closes(closes: &[f64]) -> Bars {
    numbered(&Bars::from_closes(closes.to_vec()).unwrap())
}

/// Bars of `[open, high, low, close]`, and `bar`.
pub(crate) fn candles(rows: &[[f64; 4]]) -> Bars {
    let column =
        |(at, name)| Column::new(name, rows.iter().map(|row: &[f64; 4]| row[at]).collect());
    let columns = ["open", "high", "low", "close"].into_iter().enumerate().map(column);
    numbered(&Bars::new(None, columns.collect()).unwrap())
}

/// Bar `i` opens at `100 + 10i` and closes 5 higher, so a price tells its bar and its fill.
pub(crate) fn stairs(count: u8) -> Bars {
    let opens = (0..count).map(|bar| 100.0 + 10.0 * f64::from(bar));
    candles(&opens.map(|open| [open, open + 5.0, open, open + 5.0]).collect::<Vec<_>>())
}

pub(crate) fn with_column(bars: &Bars, name: &str, values: &[f64]) -> Bars {
    let columns = [bars.columns(), &[Column::new(name, values.to_vec())]].concat();
    Bars::new(bars.times().cloned(), columns).unwrap()
}

fn numbered(bars: &Bars) -> Bars {
    with_column(bars, "bar", &(0..bars.count()).map(|bar| bar as f64).collect::<Vec<_>>())
}

/// Flags as a shell would split them. Each takes a value, and a later one wins.
pub(crate) fn flags(line: &str) -> Settings {
    settings_of(&shlex::split(line).unwrap())
}

pub(crate) fn settings_of(words: &[String]) -> Settings {
    words.chunks(2).fold(Settings::new(), |settings, pair| {
        let (flag, text) = (pair[0].strip_prefix("--").unwrap(), &pair[1]);
        match (flag, text.split_once('=')) {
            ("param", Some((name, values))) => settings.with_param(name, values),
            ("let", Some((name, rule))) => settings.with_let(name, rule),
            _ => settings.with(Key::named(flag).expect(flag), text),
        }
    })
}

pub(crate) fn study<'a>(bars: &'a Bars, settings: &Settings) -> Study<'a> {
    Study::new(bars, settings).unwrap_or_else(|error| panic!("{error}"))
}

pub(crate) fn replay(bars: &Bars, line: &str) -> Replay {
    let study = study(bars, &flags(line));
    study.replay(&study.only_point().unwrap(), &reference()).unwrap()
}

/// Each trade as `side bar@price bar@price reason`, with prices to six decimals.
pub(crate) fn trades(bars: &Bars, line: &str) -> Vec<String> {
    let fill = |bar, price: f64| format!("{bar}@{}", (price * 1e6).round() / 1e6);
    let describe = |trade: &ladder::Trade| {
        let entry = fill(trade.entry_bar, trade.entry_price);
        let exit = fill(trade.exit_bar, trade.exit_price);
        format!("{} {entry} {exit} {}", trade.side.name(), trade.reason.name())
    };
    replay(bars, line).trades.iter().map(describe).collect()
}

pub(crate) const NO_TRADES: [&str; 0] = [];

pub(crate) fn metric(bars: &Bars, line: &str, metric: Metric) -> Option<f64> {
    replay(bars, line).metrics.get(metric)
}

/// Every row, in grid order.
pub(crate) fn rows(study: &Study) -> Result<Vec<Row>, ladder::Error> {
    let mut rows = Vec::new();
    study.stream(&reference(), |row| {
        rows.push(row);
        ControlFlow::Continue(())
    })?;
    Ok(rows)
}

/// What these settings fail with, at once or while they run.
#[track_caller]
pub(crate) fn error_of(bars: &Bars, settings: &Settings) -> String {
    let error = Study::new(bars, settings).and_then(|study| rows(&study)).unwrap_err();
    assert!(error.is_bad_input());
    error.to_string()
}

#[track_caller]
pub(crate) fn assert_fails(bars: &Bars, line: &str, wanted: &str) {
    let error = error_of(bars, &flags(line));
    assert!(error.contains(wanted), "{line} should say {wanted:?}:\n{error}");
}

/// A number's value at each bar, or none during its warm-up. `line` holds any further flags.
pub(crate) fn values_with(bars: &Bars, number: &str, line: &str) -> Vec<Option<f64>> {
    values_of(bars, number, flags(line))
}

pub(crate) fn values_of(bars: &Bars, number: &str, more: Settings) -> Vec<Option<f64>> {
    let settings =
        flags("--long true --exit-long false").overridden_by(&more).with(Key::Size, number);
    let (strategy, market) = compile(&settings, bars).unwrap_or_else(|error| panic!("{error}"));
    let mut graph = Graph::default();
    match strategy.bind(&strategy.grid().values(0), &mut graph).unwrap().long.size {
        Amount::Fixed(value) => vec![Some(value); bars.count()],
        Amount::Series(id) => {
            let series =
                ladder_reference::series::evaluate(market.source(), &graph, &[id], &|| false)
                    .unwrap();
            (0..bars.count()).map(|bar| series[id].at(bar)).collect()
        }
    }
}

pub(crate) fn values(bars: &Bars, number: &str) -> Vec<Option<f64>> {
    values_with(bars, number, "")
}

/// A number's values to six decimals, with `.` for each bar of its warm-up.
pub(crate) fn shown(bars: &Bars, number: &str) -> String {
    show(values(bars, number))
}

pub(crate) fn show(values: Vec<Option<f64>>) -> String {
    let show = |value: f64| ((value * 1e6).round() / 1e6 + 0.0).to_string();
    let cells = values.into_iter().map(|value| value.map_or(".".into(), show));
    cells.collect::<Vec<_>>().join(" ")
}

/// A condition as one character a bar: `1`, `0`, or `.` during its warm-up.
pub(crate) fn holds(bars: &Bars, condition: &str) -> String {
    shown(bars, &format!("if({condition}, 1, 0)")).replace(' ', "")
}

/// Within `tolerance`, which is relative above 1 and absolute below.
pub(crate) fn near(got: f64, wanted: f64, tolerance: f64) -> bool {
    (got - wanted).abs() <= tolerance * wanted.abs().max(1.0)
}

#[track_caller]
pub(crate) fn assert_near(got: Option<f64>, wanted: f64) {
    assert!(got.is_some_and(|got| near(got, wanted, 1e-10)), "{got:?} is not {wanted}");
}
