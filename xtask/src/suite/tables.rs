//! The suite's results, laid out for reading.

use super::{Measured, SuiteReport};
use crate::text::{count, duration, figure, paragraphs, table, times};

pub(crate) fn suite(report: &SuiteReport) -> String {
    let narrow = (!report.results.is_empty()).then(|| narrow(report));
    paragraphs(
        [narrow, report.wide.as_ref().map(super::wide::tables)].map(Option::unwrap_or_default),
    )
}

fn narrow(report: &SuiteReport) -> String {
    let about = format!(
        "Workloads: {} bars each, on one core unless a column says otherwise.\nMachine: {}\nClock: about {:.1} GHz, measured.",
        count(report.bars as u64),
        report.machine,
        report.clock_ghz
    );
    paragraphs([about, headline(report), speeds(report), peers(report), scaling(report)])
}

/// M6 beside each peer, by the time for one point.
pub(crate) fn headline(report: &SuiteReport) -> String {
    let rows = report.results.iter().map(|result| {
        let over = |name: &str| {
            let peer = result.peers.iter().find(|peer| peer.name.starts_with(name))?;
            Some(
                peer.seconds.best()
                    / peer.points as f64
                    / (result.seconds.best() / result.points as f64),
            )
        };
        let (baseline, target) = (over("TA-Lib"), result.workload.target());
        let verdict =
            baseline.map_or("", |ratio| if ratio >= target { ", met" } else { ", missed" });
        let [baseline, vectorbt] =
            [baseline, over("vectorbt")].map(|ratio| ratio.map_or("–".into(), times));
        let (label, time) = (result.workload.label().into(), duration(result.seconds.best()));
        vec![label, count(result.points), time, baseline, format!("{target}×{verdict}"), vectorbt]
    });
    table(&["workload", "points", "M6", "over TA-Lib + Numba", "target", "over vectorbt"], 1, rows)
}

fn speeds(report: &SuiteReport) -> String {
    let rows = report.results.iter().map(
        |Measured { workload, points, trades_per_point, seconds, .. }| {
            let rate = report.bars as f64 * *points as f64 / seconds.best();
            vec![
                workload.label().into(),
                duration(seconds.median()),
                format!("{rate:.2e}"),
                figure(report.clock_ghz * 1e9 / rate),
                figure(report.bars as f64 / trades_per_point.max(1.0)),
            ]
        },
    );
    table(
        &["M6", "median", "bars × points/s", "cycles per bar and point", "bars per trade"],
        1,
        rows,
    )
}

fn peers(report: &SuiteReport) -> String {
    let all = report
        .results
        .iter()
        .flat_map(|result| result.peers.iter().map(move |peer| (result, peer)));
    let rows = all.map(|(result, peer)| {
        vec![
            result.workload.label().into(),
            peer.name.clone(),
            count(peer.points),
            duration(peer.seconds.best()),
            format!("{:.2e}", report.bars as f64 * peer.points as f64 / peer.seconds.best()),
            format!("{} of {}", count(peer.wrong_rows as u64), count(peer.rows as u64)),
        ]
    });
    let rows: Vec<_> = rows.collect();
    if rows.is_empty() {
        String::new()
    } else {
        table(
            &["workload", "peer", "points", "best", "bars × points/s", "rows that differ"],
            2,
            rows,
        )
    }
}

fn scaling(report: &SuiteReport) -> String {
    let rows = report.results.iter().filter_map(|result| {
        let scaling = result.scaling.as_ref()?;
        let plain = scaling.plain.best();
        let costs = [&scaling.flat, &scaling.ticks, &scaling.tenfold_bars]
            .map(|samples| times(samples.best() / plain));
        let efficiency = format!("{:.2}", plain / scaling.threaded.best() / report.threads as f64);
        let points = times(plain / (scaling.in_tenths.best() / 10.0));
        Some(
            [result.workload.label().into(), efficiency]
                .into_iter()
                .chain(costs)
                .chain([points])
                .collect(),
        )
    });
    let rows: Vec<Vec<String>> = rows.collect();
    let threads = format!("share of {} cores", report.threads);
    let header = [
        "scaling",
        &threads,
        "time, half flat",
        "time, in ticks",
        "time, 10× bars",
        "time, 10× points",
    ];
    if rows.is_empty() { String::new() } else { table(&header, 1, rows) }
}
