//! `cargo xtask portfolio`: both kinds of portfolio beside their peers, and what pools, objectives and checkpoints cost.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use anyhow::{Context, Result, bail, ensure};
use ladder::{
    Bars, Candle, Column, Data, Engine, Key, Metric, Row, RunOptions, Settings, Study, Symbol,
    Times, Universe, Volatility, volatile_candles,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::load::peak_memory_bytes;
use crate::machine::{self, Machine};
use crate::peers::Python;
use crate::text::{Progress, count, duration, paragraphs, table, times};
use crate::timing::{RUNS, Samples};

type Price = fn(&Candle) -> f64;

const COLUMNS: [(&str, Price); 2] = [("open", |c| c.open), ("close", |c| c.close)];
const METRICS: [Metric; 4] =
    [Metric::Trades, Metric::TotalReturn, Metric::Sharpe, Metric::MaxDrawdown];
/// 2000-01-03, a Monday.
const FIRST_DAY: i64 = 10_959;
/// The rows of a sweep that the reference works out again.
const GATED_ROWS: usize = 3;
/// `peers/portfolio.py` has each of these, written out by name. Then comes the speed-up that is aimed at.
const STRATEGIES: [(&str, f64, &str); 2] = [
    (
        "slots",
        5.0,
        r#"long = "close > sma(close, trend) and rsi(close, n) < level"
        exit-long = "close > sma(close, quick)"
        positions = "k"
        score = "-rsi(close, n)"
        params = { n = "2..6", trend = "100,200", level = "5..25:5", quick = "3,5,7,10", k = "3,5,10,15,20" }"#,
    ),
    (
        "weights",
        3.0,
        r#"weight = "if(rank(roc(close, n)) <= k, 1 / k, 0)"
        rebalance = "ends(1mo)"
        params = { n = "10..255:5", k = "1..20" }"#,
    ),
];

#[derive(Serialize, Deserialize)]
pub(crate) struct PortfolioReport {
    schema: u32,
    machine: Machine,
    symbols: usize,
    bars: usize,
    threads: usize,
    /// The whole process's, on systems that tell it.
    peak_bytes: Option<u64>,
    cases: Vec<Case>,
    costs: Vec<Cost>,
}

#[derive(Serialize, Deserialize)]
struct Case {
    strategy: String,
    points: usize,
    target: f64,
    seconds: Samples,
    threaded_seconds: Samples,
    tenth_of_symbols_seconds: Samples,
    /// The baseline comes first.
    peers: Vec<Peer>,
}

/// What `peers/portfolio.py` prints for each.
#[derive(Serialize, Deserialize)]
struct Peer {
    name: String,
    points: usize,
    seconds: Samples,
}

/// One sweep's time with a feature, and another's without.
#[derive(Serialize, Deserialize)]
struct Cost {
    names: [String; 2],
    seconds: [Samples; 2],
}

/// The weekdays' bars of so many symbols.
fn universe(symbols: usize, bars: usize) -> Result<Universe> {
    let volatility = Volatility::new(0.02).context("2% is a volatility")?;
    let day = |bar: i64| (FIRST_DAY + bar / 5 * 7 + bar % 5) * 86_400_000_000_000;
    let times = Times::utc(Vec::from_iter((0..bars as i64).map(day)));
    let symbol = |at: usize| {
        let candles = Vec::from_iter(volatile_candles(at as u64, volatility).take(bars));
        let columns = COLUMNS.map(|(name, of)| Column::new(name, candles.iter().map(of).collect()));
        Ok(Symbol::new(format!("S{at:05}"), Bars::new(Some(times.clone()), columns.into())?))
    };
    Ok(Universe::new((0..symbols).map(symbol).collect::<Result<Vec<_>>>()?)?)
}

/// From the settings' text to the last row.
fn sweep<'a>(data: impl Into<Data<'a>>, settings: &Settings, threads: usize) -> Result<Vec<Row>> {
    let options = RunOptions::new().engine(Engine::Cpu);
    let options = NonZeroUsize::new(threads).into_iter().fold(options, RunOptions::threads);
    let (study, mut rows) = (Study::of(data, settings)?, Vec::new());
    if study.top().is_some() {
        return Ok(study.ranked(&options)?.0);
    }
    study.stream(&options, |row| {
        rows.push(row);
        ControlFlow::Continue(())
    })?;
    Ok(rows)
}

fn gated(universe: &Universe, settings: &Settings) -> Result<Vec<Row>> {
    let rows = sweep(universe, settings, 1)?;
    let picked = Vec::from_iter(rows.iter().step_by(rows.len().div_ceil(GATED_ROWS) | 1));
    let points = Vec::from_iter(picked.iter().map(|row| row.params.clone()));
    let reference = RunOptions::new().engine(Engine::Reference).threads(NonZeroUsize::MIN);
    for (row, want) in
        picked.iter().zip(Study::of(universe, settings)?.evaluate(&points, &reference)?)
    {
        if let Some(fault) = ladder_cases::agreement::metric_mismatch(&want, &row.metrics, &METRICS)
        {
            bail!("the engine failed the gate at {:?}: {fault}", row.params);
        }
    }
    Ok(rows)
}

pub(crate) fn run(symbols: usize, bars: usize, has_slow_peers: bool) -> Result<PortfolioReport> {
    let (python, threads, progress) =
        (Python::set_up()?, machine::cores().get(), Progress::default());
    let (whole, tenth) = (universe(symbols, bars)?, universe(symbols / 10, bars)?);
    let folder = tempfile::tempdir()?;
    for (name, _) in COLUMNS {
        let own = whole.symbols().iter().filter_map(|symbol| symbol.bars.column(name));
        let values = Vec::from_iter(own.flat_map(Column::values).copied());
        std::fs::write(folder.path().join(name), bytemuck::cast_slice(&values))?;
    }
    let base = Settings::new()
        .with(Key::Fee, "0.02%")
        .with(Key::Metrics, METRICS.map(Metric::name).join(","));
    let mut cases = Vec::new();
    for (strategy, target, text) in STRATEGIES {
        progress.step(format!("clock: {strategy}"));
        let settings = Settings::from_toml(text, strategy)?.overridden_by(&base);
        let (rows, mut samples) = (gated(&whole, &settings)?, <[Samples; 3]>::default());
        for _ in 0..RUNS {
            for (threads, samples) in [1, threads].into_iter().zip(&mut samples) {
                let again = samples.time(|| sweep(&whole, &settings, threads))?;
                ensure!(again == rows, "a timed run did not repeat the rows that passed the gate");
            }
            samples[2].time(|| sweep(&tenth, &settings, 1))?;
        }
        let request = json!({
            "strategy": strategy,
            "runs": RUNS,
            "has_slow_peers": has_slow_peers,
            "times": whole.calendar().times().map(Times::epoch_ns),
            "bars_per_year": whole.calendar().bars_per_year(),
            "points": Vec::from_iter(rows.iter().map(|row| &row.params)),
            "rows": Vec::from_iter(rows.iter().map(|row| METRICS.map(|own| row.metrics.get(own)))),
        });
        std::fs::write(folder.path().join("request.json"), request.to_string())?;
        let peers = python.run("portfolio.py", &[folder.path().as_os_str()])?;
        let [seconds, threaded_seconds, tenth_of_symbols_seconds] = samples;
        cases.push(Case {
            strategy: strategy.into(),
            points: rows.len(),
            target,
            seconds,
            threaded_seconds,
            tenth_of_symbols_seconds,
            peers,
        });
    }
    let peak_bytes = peak_memory_bytes();
    progress.step("clock: pools, objectives and checkpoints".to_owned());
    let costs = costs(&whole, &base, &folder.path().join("checkpoint"))?;
    Ok(PortfolioReport {
        schema: 1,
        machine: Machine::detect(None),
        symbols,
        bars,
        threads,
        peak_bytes,
        cases,
        costs,
    })
}

fn costs(universe: &Universe, base: &Settings, checkpoint: &std::path::Path) -> Result<Vec<Cost>> {
    let cross = base.clone().with(Key::Long, "sma(close, fast) > sma(close, slow)");
    let cross = cross.with(Key::ExitLong, "sma(close, fast) < sma(close, slow)");
    let few = cross.clone().with_param("fast", "2..50:2").with_param("slow", "55..250:5");
    let many = cross
        .with_param("fast", format!("2..{}", universe.symbols().len()))
        .with_param("slow", "2..1000");
    let (first, top) = (&*universe.symbols()[0].bars, many.clone().with(Key::Top, "10"));
    let own = top
        .clone()
        .with(Key::Keep, "max_drawdown < 60% and trades >= 30")
        .with(Key::Rank, "total_return - max_drawdown / 2");
    let saved = top.clone().with(Key::Checkpoint, checkpoint.to_string_lossy());
    let cost = |names: [&str; 2], runs: [&dyn Fn() -> Result<Vec<Row>>; 2]| {
        let mut seconds = <[Samples; 2]>::default();
        for turn in 0..2 * RUNS {
            seconds[turn % 2].time(runs[turn % 2])?;
        }
        Ok(Cost { names: names.map(String::from), seconds })
    };
    let one_by_one =
        || universe.symbols().iter().try_fold(Vec::new(), |_, own| sweep(&*own.bars, &few, 1));
    let pooled = |how| sweep(universe, &few.clone().with(Key::Pool, how), 1);
    let plain = || sweep(first, &top, 1);
    let afresh = || Ok((sweep(first, &saved, 1)?, std::fs::remove_file(checkpoint)?).0);
    [
        cost(["`--pool median`", "each symbol in turn"], [&|| pooled("median"), &one_by_one]),
        cost(
            ["`--keep` and a `--rank` of two metrics", "`--top` alone"],
            [&|| sweep(first, &own, 1), &plain],
        ),
        cost(["`--checkpoint`", "`--top` alone"], [&afresh, &plain]),
    ]
    .into_iter()
    .collect()
}

pub(crate) fn tables(report: &PortfolioReport) -> String {
    let of_case = |case: &Case| {
        let (ours, theirs) = (case.seconds.best(), case.peers[0].seconds.best());
        let verdict = if theirs / ours >= case.target { "met" } else { "missed" };
        vec![
            case.strategy.clone(),
            duration(ours),
            duration(theirs),
            times(theirs / ours),
            format!("{}×, {verdict}", case.target),
            format!("{:.2}", ours / case.threaded_seconds.best() / report.threads as f64),
            times(ours / case.tenth_of_symbols_seconds.best()),
        ]
    };
    let slow_peers = report.cases.iter().flat_map(|case| {
        case.peers[1..].iter().map(move |peer| {
            let each = peer.seconds.best() / peer.points as f64;
            let ours = case.seconds.best() / case.points as f64;
            vec![
                case.strategy.clone(),
                peer.name.clone(),
                duration(each),
                duration(ours),
                times(each / ours),
            ]
        })
    });
    let of_cost = |Cost { names, seconds }: &Cost| {
        let [with, without] = seconds.each_ref().map(Samples::best);
        [names.to_vec(), vec![duration(with), duration(without), times(with / without)]].concat()
    };
    let peak = report
        .peak_bytes
        .map_or("unmeasured".into(), |peak| format!("{} MB", count(peak / 1_000_000)));
    let [symbols, bars, points] =
        [report.symbols, report.bars, report.cases[0].points].map(|n| count(n as u64));
    let per_core = format!("speed per core, of {}", report.threads);
    paragraphs([
        format!(
            "{symbols} symbols × {bars} daily bars × {points} points. Peak memory: {peak}.\nMachine: {}",
            report.machine
        ),
        table(
            &[
                "strategy",
                "Ladder",
                &report.cases[0].peers[0].name,
                "speed-up",
                "target",
                &per_core,
                "10× symbols",
            ],
            1,
            report.cases.iter().map(of_case),
        ),
        table(&["strategy", "peer", "its time for a point", "Ladder's", "speed-up"], 2, slow_peers),
        table(
            &["with", "beside", "time", "time beside", "ratio"],
            2,
            report.costs.iter().map(of_cost),
        ),
    ])
}
