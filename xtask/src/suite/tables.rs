//! The suite's results, laid out for reading.

use super::peers::{Peer, PeerResult};
use super::report::{Case, FixedCase, Measured, SuiteReport};
use crate::text::{count, duration, figure, paragraphs, table, times};

/// The aims for the speed-up over the baseline: the geometric mean, and the worst case.
const TARGET_MEAN: f64 = 5.0;
const TARGET_WORST: f64 = 2.0;
const SUMMARY_HEADER: [&str; 5] = ["prices", "bars", "mean", "worst case", "its strategy"];
const MEASURED_HEADER: [&str; 7] = [
    "points",
    "bars per trade",
    "Ladder",
    "ns per bar × point",
    "baseline",
    "speed-up",
    "rows that differ",
];

pub(crate) fn suite(report: &SuiteReport) -> String {
    let narrow = paragraphs([
        cases(report),
        filled_table(&SUMMARY_HEADER, 1, summary_rows(report)),
        overall(report).unwrap_or_default(),
        fixed_cases(report),
        vectorbt(report),
        scaling(report),
        windows(report),
    ]);
    let about = if narrow.is_empty() { String::new() } else { about(report) };
    paragraphs([about, narrow, report.wide.as_ref().map(super::wide::tables).unwrap_or_default()])
}

/// The mean and the worst speed-up over the baseline, for each kind of prices.
pub(crate) fn headline(reports: &[&SuiteReport]) -> String {
    filled_table(&SUMMARY_HEADER, 1, reports.iter().flat_map(|report| summary_rows(report)))
}

fn about(report: &SuiteReport) -> String {
    let mut lines = vec![
        format!("Machine: {}", report.machine),
        format!("Clock: about {:.1} GHz, measured.", report.clock_ghz),
    ];
    let baseline = labelled(report).find_map(|(_, measured)| measured.peer(Peer::Baseline));
    lines.extend(baseline.map(|baseline| format!("Baseline: {}.", baseline.name)));
    if !report.results.is_empty() {
        lines.push(format!("Fixed cases: {} bars each.", count(report.bars as u64)));
    }
    lines.join("\n")
}

fn cases(report: &SuiteReport) -> String {
    let row = |Case { strategy, prices, bars, measured }: &Case| {
        [vec![strategy.clone(), prices.clone()], measured_cells(measured, *bars)].concat()
    };
    let header = [&["strategy", "prices"][..], &MEASURED_HEADER].concat();
    filled_table(&header, 2, report.cases.iter().map(row))
}

fn fixed_cases(report: &SuiteReport) -> String {
    let row = |FixedCase { workload, measured }: &FixedCase| {
        let target =
            measured.speed_up(Peer::Baseline).map(|ratio| verdict(ratio, workload.target()));
        let cells = measured_cells(measured, report.bars);
        [vec![workload.label().into()], cells, vec![target.unwrap_or_default()]].concat()
    };
    let header = [&["fixed case"][..], &MEASURED_HEADER, &["target"]].concat();
    filled_table(&header, 1, report.results.iter().map(row))
}

fn measured_cells(measured: &Measured, bars: usize) -> Vec<String> {
    let (best, baseline) = (measured.seconds.best(), measured.peer(Peer::Baseline));
    vec![
        count(measured.points),
        figure(bars as f64 / measured.trades_per_point.max(1.0)),
        duration(best),
        figure(1e9 * best / bars as f64 / measured.points as f64),
        baseline.map(|baseline| duration(baseline.seconds.best())).unwrap_or_default(),
        measured.speed_up(Peer::Baseline).map(times).unwrap_or_default(),
        baseline.map(rows_that_differ).unwrap_or_default(),
    ]
}

fn rows_that_differ(peer: &PeerResult) -> String {
    format!("{} of {}", count(peer.wrong_rows as u64), count(peer.rows as u64))
}

fn verdict(ratio: f64, target: f64) -> String {
    format!("{target}×, {}", if ratio >= target { "met" } else { "missed" })
}

/// The geometric mean of the speed-ups over the baseline, the least of them, and its case.
fn summary<'a>(cases: impl Iterator<Item = &'a Case>) -> Option<(f64, f64, &'a Case)> {
    let ratios: Vec<(f64, &Case)> =
        cases.filter_map(|case| Some((case.measured.speed_up(Peer::Baseline)?, case))).collect();
    let &(worst, case) = ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    let mean_log = ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64;
    Some((mean_log.exp(), worst, case))
}

fn summary_rows(report: &SuiteReport) -> Vec<Vec<String>> {
    let mut labels = Vec::new();
    for Case { prices, .. } in &report.cases {
        if !labels.contains(&prices) {
            labels.push(prices);
        }
    }
    let row = |label: &String| {
        let (mean, worst, case) =
            summary(report.cases.iter().filter(|case| case.prices == *label))?;
        let bars = count(case.bars as u64);
        Some(vec![label.clone(), bars, times(mean), times(worst), case.strategy.clone()])
    };
    labels.into_iter().filter_map(row).collect()
}

fn overall(report: &SuiteReport) -> Option<String> {
    let (mean, worst, Case { strategy, prices, .. }) = summary(report.cases.iter())?;
    Some(format!(
        "Over all cases, the geometric mean is {} (target {}).\nThe worst is {strategy} on {prices}, at {} (target {}).",
        times(mean),
        verdict(mean, TARGET_MEAN),
        times(worst),
        verdict(worst, TARGET_WORST),
    ))
}

/// Every case, fixed or not, with its name.
fn labelled(report: &SuiteReport) -> impl Iterator<Item = (&str, &Measured)> {
    let fixed = report.results.iter().map(|case| (case.workload.label(), &case.measured));
    report.cases.iter().map(|case| (case.strategy.as_str(), &case.measured)).chain(fixed)
}

fn vectorbt(report: &SuiteReport) -> String {
    let rows = labelled(report).filter_map(|(label, measured)| {
        let peer = measured.peer(Peer::Vectorbt)?;
        Some(vec![
            label.into(),
            peer.name.clone(),
            count(peer.points),
            duration(peer.seconds.best()),
            times(measured.speed_up(Peer::Vectorbt)?),
            rows_that_differ(peer),
        ])
    });
    filled_table(&["fixed case", "peer", "points", "time", "speed-up", "rows that differ"], 2, rows)
}

fn scaling(report: &SuiteReport) -> String {
    let rows = labelled(report).filter_map(|(label, measured)| {
        let scaling = measured.scaling.as_ref()?;
        let plain = scaling.plain.best();
        Some(vec![
            label.into(),
            format!("{:.2}", plain / scaling.threaded.best() / report.threads as f64),
            times(scaling.flat.best() / plain),
            times(scaling.ticks.best() / plain),
            times(scaling.tenfold_bars.best() / plain),
            times(plain / (scaling.in_tenths.best() / 10.0)),
        ])
    });
    let threads = format!("share of {} cores", report.threads);
    let header = [
        "scaling",
        &threads,
        "time, half flat",
        "time, in ticks",
        "time, 10× bars",
        "time, 10× points",
    ];
    filled_table(&header, 1, rows)
}

fn windows(report: &SuiteReport) -> String {
    let rows = report.windows.iter().map(|windows| {
        let (plain, tenfold) = (windows.plain.best(), windows.tenfold_window.best());
        let (rule, window) = (format!("`{}`", windows.rule), count(windows.window_bars as u64));
        vec![rule, window, duration(plain), times(tenfold / plain)]
    });
    filled_table(&["entry", "windows from", "time", "time, 10× the window"], 1, rows)
}

/// A table without the columns that no row fills, and nothing at all without rows.
fn filled_table(
    header: &[&str],
    text_columns: usize,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let rows: Vec<Vec<String>> = rows.into_iter().collect();
    if rows.is_empty() {
        return String::new();
    }
    let filled = (0..header.len()).filter(|&at| rows.iter().any(|row| !row[at].is_empty()));
    let header: Vec<&str> = filled.clone().map(|at| header[at]).collect();
    let cells = |row: &Vec<String>| filled.clone().map(|at| row[at].clone()).collect();
    table(&header, text_columns, rows.iter().map(cells))
}

#[test]
fn a_summary_has_the_geometric_mean_and_the_least_speed_up() {
    use crate::timing::Samples;
    let case = |strategy: &str, theirs| {
        let (name, seconds) = (Peer::Baseline.library().into(), Samples(vec![theirs]));
        let peers = vec![PeerResult { name, points: 10, seconds, rows: 10, wrong_rows: 0 }];
        let measured =
            Measured { points: 10, seconds: Samples(vec![0.5]), peers, ..Measured::default() };
        Case { strategy: strategy.into(), prices: String::new(), bars: 1, measured }
    };
    let cases = [case("eightfold", 4.0), case("twofold", 1.0)];
    let (mean, worst, case) = summary(cases.iter()).unwrap();
    assert_eq!((times(mean), worst, case.strategy.as_str()), ("4.00×".into(), 2.0, "twofold"));
}
