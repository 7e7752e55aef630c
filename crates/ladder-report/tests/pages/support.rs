//! Prices to run on, and the data inside a page.

use base64::Engine;
use ladder::{Bars, Column, Key, RunOptions, Settings, Study, Times};
use ladder_report::{About, Survey};
use serde_json::Value;

/// A random walk, with a bar every `step_seconds` from 1970.
pub(crate) fn walk(count: usize, step_seconds: i64) -> Bars {
    let closes = ladder::synthetic_candles(7).take(count).map(|candle| candle.close);
    let times = (0..count as i64).map(|bar| bar * step_seconds * 1_000_000_000);
    Bars::new(Some(Times::utc(times.collect())), vec![Column::new("close", closes.collect())])
        .unwrap()
}

/// A strategy whose parameters `p0`, `p1`, … have these values.
pub(crate) fn grid(axes: &[&str]) -> Settings {
    let names: Vec<String> = (0..axes.len()).map(|at| format!("p{at}")).collect();
    let settings = Settings::new()
        .with(Key::Long, "close > sma(close, 3)")
        .with(Key::MaxBars, names.join(" + "))
        .with(Key::Metrics, "all");
    names.iter().zip(axes).fold(settings, |all, (name, values)| all.with_param(name, values))
}

pub(crate) fn sweep_page(study: &Study) -> String {
    let survey = Survey::new(study);
    let (_, run) = study.ranked(&RunOptions::new().on_row(&|row| survey.add(row))).unwrap();
    ladder_report::sweep(&About::new("prices"), study, survey, &run).unwrap()
}

pub(crate) fn data(page: &str, name: &str) -> Value {
    let (_, rest) = page.split_once(&format!("json\" data-name=\"{name}\">")).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

pub(crate) fn numbers(packed: &Value) -> Vec<f64> {
    let bytes = base64::prelude::BASE64_STANDARD.decode(packed["bytes"].as_str().unwrap()).unwrap();
    let number = |leading: &[u8]| {
        f64::from_be_bytes(std::array::from_fn(|at| leading.get(at).copied().unwrap_or(0)))
    };
    bytes.chunks(packed["width"].as_u64().unwrap() as usize).map(number).collect()
}

/// Whether a page's number is `expected` to eight digits, with NaN for none.
pub(crate) fn is_close(shown: f64, expected: Option<f64>) -> bool {
    expected.map_or(shown.is_nan(), |value| (shown - value).abs() <= 1e-8 * value.abs())
}
