//! The gate's and the benchmark's results, laid out for reading.

use ladder_core::gate::Tier;
use ladder_core::kernel::Windows;

use crate::bench::{BenchReport, RungTime};
use crate::equiv::{GateReport, Outcome};
use crate::peers::Peer;
use crate::rung::Rung;
use crate::text::{count, duration, figure, paragraphs, table, times};

/// Faults listed for a rung that fails. `--json` has them all.
const SHOWN_FAULTS: usize = 5;

/// What ran, and on what.
fn setting(report: &GateReport) -> String {
    let GateReport { data, threads, machine, .. } = report;
    let [bars, lengths] = [report.bars, report.lengths.len()].map(|n| count(n as u64));
    let trades = count(report.trades);
    format!(
        "Workload: {data}, {bars} bars × {lengths} lengths, {trades} trades; {threads} threads.\n\
         Machine: {machine}"
    )
}

pub(crate) fn gate(report: &GateReport) -> String {
    let mut details = Vec::new();
    let rows = report.verdicts.iter().map(|verdict| {
        let rung = verdict.rung;
        let word = match &verdict.outcome {
            Outcome::Pass => "pass".into(),
            Outcome::Skipped { reason } => {
                details.push(format!("- {rung:?} was skipped: {reason}"));
                "skipped".into()
            }
            Outcome::Fail { faults } => {
                details.extend(
                    faults.iter().take(SHOWN_FAULTS).map(|fault| format!("- {rung:?}: {fault}")),
                );
                format!("FAIL ({})", faults.len())
            }
        };
        let against = match (rung, report.committed_rows) {
            (Rung::M0, 0) => "nothing: it is the oracle".into(),
            (Rung::M0, rows) => format!("{rows} committed answers"),
            _ => "M0".into(),
        };
        let tier = if verdict.tier == Tier::Exact { "exact" } else { "parity" };
        vec![label(report, rung), tier.into(), against, word]
    });
    let verdicts = table(&["rung", "tier", "held against", "verdict"], 4, rows);
    paragraphs([setting(report), verdicts, details.join("\n"), parity(report)])
}

fn parity(report: &GateReport) -> String {
    report.parity.as_ref().map_or_else(String::new, |parity| {
        format!(
            "M5's parity: at worst a length is off by {:.3} percentage points and by {} trades. \
             {} of {} trades moved\nto another bar, and the counts differ by {} in all. \
             The worst WMA error is {:.1e}, relative.",
            parity.worst_pnl_gap_pp,
            parity.worst_trade_gap,
            count(parity.moved_trades),
            count(parity.total_trades),
            count(parity.total_trade_gap),
            parity.worst_wma_error,
        )
    })
}

pub(crate) fn bench(report: &BenchReport) -> String {
    if report.times.is_empty() {
        return paragraphs([gate(&report.gate), peers(report)]);
    }
    paragraphs([gate(&report.gate), figures(report)])
}

/// [`bench`] for the docs, without the verdicts: only a rung that passed has a time.
pub(crate) fn bench_page(report: &BenchReport) -> String {
    paragraphs([setting(&report.gate), figures(report), parity(&report.gate)])
}

/// The peers for the docs, beside the rungs that ran on the same machine.
pub(crate) fn peers_page(report: &BenchReport) -> String {
    paragraphs([setting(&report.gate), peers(report), ladder(report)])
}

fn figures(report: &BenchReport) -> String {
    paragraphs([ladder(report), rates(report), findings(report), races(report), peers(report)])
}

/// A rung's name and idea. A GPU rung on a software adapter says so wherever it stands.
pub(crate) fn label(report: &GateReport, rung: Rung) -> String {
    let software = rung.needs_gpu() && report.machine.has_software_adapter();
    format!("{rung:?} {}{}", rung.idea(), if software { " (software adapter)" } else { "" })
}

pub(crate) fn ladder(report: &BenchReport) -> String {
    let rows = report.times.iter().enumerate().map(|(at, RungTime { rung, seconds, .. })| {
        let over =
            |base: Option<f64>| base.map_or("–".into(), |base| times(base / seconds.best()));
        vec![
            label(&report.gate, *rung),
            duration(seconds.best()),
            duration(seconds.median()),
            format!("{:.0}%", 100.0 * seconds.spread()),
            over(report.seconds(Rung::M0)),
            over(report.seconds(Rung::M1)),
            over(report.times[..at].last().map(|before| before.seconds.best())),
        ]
    });
    table(
        &["rung", "best", "median", "spread", "over M0", "over M1", "over the row above"],
        1,
        rows,
    )
}

fn rates(report: &BenchReport) -> String {
    let gate = &report.gate;
    let rows = report.times.iter().map(|time| {
        let rate = gate.lengths.len() as f64 / time.seconds.best();
        vec![
            label(gate, time.rung),
            figure(rate),
            format!("{:.2e}", rate * gate.bars as f64),
            if time.rung >= Rung::M6 {
                "–".into()
            } else {
                figure(Work::of(gate, false).flop / 1e9 / time.seconds.best())
            },
            duration(1e4 / rate),
            duration(1e5 / rate),
        ]
    });
    let header =
        ["rung", "lengths/s", "bars × lengths/s", "GFLOP/s", "10^4 backtests", "10^5 backtests"];
    table(&header, 1, rows)
        + "\n\nThe last two columns are extrapolated from the rate. GFLOP/s counts the six windows; M6 and M7 do not convolve them."
}

fn findings(report: &BenchReport) -> String {
    let mut lines = Vec::new();
    let seconds = |rung| report.seconds(rung);
    let pools = [Rung::M3, Rung::M4].map(|rung| Some((rung, seconds(rung)?)));
    let best_pool = pools.iter().flatten().min_by(|a, b| a.1.total_cmp(&b.1));
    if let (Some(m0), Some(m2), Some((rung, pool))) =
        (seconds(Rung::M0), seconds(Rung::M2), best_pool)
    {
        let [total, engine, orchestration] = [m0 / pool, m0 / m2, m2 / pool].map(times);
        lines.push(format!(
            "- {total} in all: {engine} from the engine (M0 to M2), {orchestration} from orchestration (M2 to {rung:?})."
        ));
    }
    for ((rung, pool), m2) in
        pools.iter().flatten().filter_map(|pool| Some((pool, seconds(Rung::M2)?)))
    {
        let threads = report.gate.threads;
        lines.push(format!(
            "- {rung:?} reaches {:.2} of {threads} × M2.",
            m2 / pool / threads as f64
        ));
    }
    if let Some(split) = &report.m2_split {
        let (indicators, trades) =
            (split.indicator_seconds.best(), split.trade_loop_seconds.best());
        let share = 100.0 * indicators / (indicators + trades);
        lines.push(format!(
            "- M2 spends {share:.1}% on indicators and {:.1}% on the trade loop.",
            100.0 - share
        ));
    }
    let (six, seven) = (Work::of(&report.gate, false), Work::of(&report.gate, true));
    lines.push(format!(
        "- Arithmetic intensity: {:.2} GFLOP over {:.0} MB = {:.2} FLOP/byte for the six windows, \
         and {:.2} for the seven\n  passes that M0 and M1 run.",
        six.flop / 1e9,
        six.bytes / 1e6,
        six.flop / six.bytes,
        seven.flop / seven.bytes,
    ));
    lines.extend(report.times.iter().filter_map(|time| m5_parts(&report.gate, time)));
    lines.join("\n")
}

/// Each part's best, where the run recorded it.
fn m5_parts(gate: &GateReport, time: &RungTime) -> Option<String> {
    let (name, total) = (label(gate, time.rung), duration(time.seconds.best()));
    let shaders = duration(time.convolution_seconds.as_ref()?.best());
    let Some(parts) = &time.host_parts else {
        return Some(format!("- {name}: {total} in all, of which shaders {shaders}."));
    };
    let [upload, read_back, trades] =
        [&parts.upload_seconds, &parts.read_back_seconds, &parts.trade_seconds]
            .map(|seconds| duration(seconds.best()));
    Some(format!(
        "- {name}: {total} in all, of which upload {upload}, shaders {shaders},\n  \
         read-back {read_back} and trades {trades}. It reads back {} bytes.",
        count(parts.read_back_bytes)
    ))
}

fn races(report: &BenchReport) -> String {
    let Some(widest) = report.races.last() else { return String::new() };
    let rows = report.races.iter().map(|race| {
        let (cpu, m5) = (race.cpu_seconds.best(), race.m5_seconds.best());
        vec![count(race.lengths as u64), duration(cpu), duration(m5), times(cpu / m5)]
    });
    let cpu = format!("{:?}", widest.cpu_rung);
    let wins = report
        .races
        .iter()
        .rev()
        .take_while(|race| race.m5_seconds.best() < race.cpu_seconds.best());
    let verdict = match wins.last() {
        _ if report.gate.machine.has_software_adapter() => {
            "The width at which a GPU overtakes the CPU is unmeasured: this adapter is software."
                .into()
        }
        Some(race) => format!("The GPU is ahead of {cpu} from {} lengths on.", race.lengths),
        None => format!("The GPU is still behind {cpu} at {} lengths.", widest.lengths),
    };
    let header = ["lengths", &cpu, &label(&report.gate, Rung::M5), &format!("M5 over {cpu}")];
    paragraphs([table(&header, 0, rows), verdict])
}

fn peers(report: &BenchReport) -> String {
    if report.peers.is_empty() {
        return String::new();
    }
    let rows = report.peers.iter().map(|time| {
        let verdict = match time.mismatches.len() {
            0 => "pass".into(),
            wrong => format!("FAIL on {wrong} of {} lengths", report.gate.lengths.len()),
        };
        let seconds = &time.seconds;
        vec![
            time.peer.label().into(),
            time.version.clone(),
            verdict,
            duration(seconds.best()),
            duration(seconds.median()),
            format!("{:.0}%", 100.0 * seconds.spread()),
            report.seconds(Rung::M2).map_or("–".into(), |m2| times(seconds.best() / m2)),
        ]
    });
    let header =
        ["peer, one core", "version", "exact tier", "best", "median", "spread", "M2 over it"];
    let first_fault = |peer: Peer, faults: &[String]| {
        Some(format!("- {} first fails at {}", peer.label(), faults.first()?))
    };
    let faults: Vec<_> =
        report.peers.iter().filter_map(|time| first_fault(time.peer, &time.mismatches)).collect();
    paragraphs([table(&header, 3, rows), faults.join("\n")])
}

/// A direct convolution's cost: 2p FLOP and one 8-byte read for each bar of a window of p.
struct Work {
    flop: f64,
    bytes: f64,
}

impl Work {
    /// `hma` and `hma3` both read `wma(close, half)`. The seventh pass computes it again.
    fn of(report: &GateReport, seventh_pass: bool) -> Self {
        Self::count(report.bars, &report.lengths, seventh_pass)
    }

    fn count(bars: usize, lengths: &[usize], seventh_pass: bool) -> Self {
        let windows = lengths.iter().flat_map(|&length| {
            let w = Windows::new(length);
            [w.half, w.full, w.root, w.sixth, w.quarter, w.half]
                .into_iter()
                .chain(seventh_pass.then_some(w.half))
        });
        let (passes, taps) =
            windows.fold((0.0, 0.0), |(passes, taps), p| (passes + 1.0, taps + p as f64));
        Self { flop: 2.0 * taps * bars as f64, bytes: 8.0 * passes * bars as f64 }
    }
}

#[test]
fn the_reference_workload_has_the_published_intensity() {
    let work = |seventh_pass| Work::count(150_000, &ladder_fixture::lengths(), seventh_pass);
    let (six, seven) = (work(false), work(true));
    assert_eq!(format!("{:.2} {}", six.flop / 1e9, six.bytes / 1e6), "6.21 576");
    assert_eq!(
        format!("{:.2} {:.2}", six.flop / six.bytes, seven.flop / seven.bytes),
        "10.78 11.07"
    );
}
