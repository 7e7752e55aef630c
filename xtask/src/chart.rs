//! The ladder as an SVG chart: one dot for each rung and peer, on a logarithmic axis of rate.

use crate::bench::BenchReport;
use crate::tables::label;
use crate::text::{count, duration, figure};

const WIDTH: f64 = 780.0;
const PLOT_LEFT: f64 = 250.0;
const PLOT_RIGHT: f64 = 690.0;
const TOP: f64 = 50.0;
const ROW_HEIGHT: f64 = 26.0;
/// Blue and orange from the Okabe–Ito palette, which stay apart for colour-blind readers.
const RUNG_COLOUR: &str = "#0072b2";
const PEER_COLOUR: &str = "#e69f00";

pub(crate) fn svg(report: &BenchReport) -> String {
    let gate = &report.gate;
    let peers = report.peers.iter().map(|time| {
        let mark = if time.mismatches.is_empty() { "" } else { " (fails the gate)" };
        (format!("{}{mark}", time.peer.label()), time.seconds.best(), PEER_COLOUR)
    });
    let rungs =
        report.times.iter().map(|time| (label(gate, time.rung), time.seconds.best(), RUNG_COLOUR));
    let rows: Vec<_> = peers.chain(rungs).collect();

    let decade = |seconds: f64| (gate.lengths.len() as f64 / seconds).log10();
    let first = rows.iter().map(|row| decade(row.1)).fold(f64::INFINITY, f64::min).floor();
    let last = rows.iter().map(|row| decade(row.1)).fold(first, f64::max).floor() + 1.0;
    let x = |decade: f64| PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * (decade - first) / (last - first);
    let bottom = TOP + ROW_HEIGHT * rows.len() as f64;
    let text = |x: f64, y: f64, anchor: &str, words: &str| {
        format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{words}</text>"#)
    };

    let height = bottom + 50.0;
    let title = format!(
        "{} lengths on {} bars: Python peers (orange) and rungs (blue)",
        gate.lengths.len(),
        count(gate.bars as u64)
    );
    let mut parts = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" font-family="sans-serif" font-size="13" fill="#222">"##
        ),
        r##"<rect width="100%" height="100%" fill="#fff"/>"##.into(),
        text(WIDTH / 2.0, 28.0, "middle", &title),
        text(
            (PLOT_LEFT + PLOT_RIGHT) / 2.0,
            bottom + 38.0,
            "middle",
            "lengths per second (log scale)",
        ),
    ];
    for tick in (first as i32..=last as i32).map(f64::from) {
        let rate = 10f64.powf(tick);
        let words = if rate < 100.0 { rate.to_string() } else { figure(rate) };
        parts.push(format!(r##"<path d="M{:.1} {TOP}V{bottom}" stroke="#ddd"/>"##, x(tick)));
        parts.push(text(x(tick), bottom + 17.0, "middle", &words));
    }
    for (at, (name, seconds, colour)) in rows.iter().enumerate() {
        let (dot, y) = (x(decade(*seconds)), TOP + ROW_HEIGHT * (at as f64 + 0.5));
        parts.push(text(PLOT_LEFT - 10.0, y + 4.0, "end", name));
        parts.push(format!(
            r#"<path d="M{PLOT_LEFT} {y}H{dot:.1}" stroke="{colour}" stroke-dasharray="1 3"/>"#
        ));
        parts.push(format!(r#"<circle cx="{dot:.1}" cy="{y}" r="6" fill="{colour}"/>"#));
        parts.push(text(dot + 11.0, y + 4.0, "start", &duration(*seconds)));
    }
    parts.join("\n") + "\n</svg>\n"
}
