//! Written-out sweeps that the tests of both engines run.

use ladder_rules::{Key, Settings};

/// Long while `long` holds, and otherwise short.
pub fn flips(long: &str) -> Settings {
    Settings::new().with(Key::Long, long).with(Key::Short, format!("not ({long})"))
}

/// Grids that are wider than the generated ones. Four have stops and Bollinger bands of `width`, and
/// the last has MACDs of `lengths`.
pub fn wide(width: f64, lengths: &str) -> [Settings; 5] {
    let stops = Settings::new()
        .with(Key::Long, format!("close < bb_lower(close, n, {width})"))
        .with(Key::ExitLong, "close > sma(close, n)")
        .with(Key::Trail, "stop")
        .with(Key::TakeProfit, "2 * stop")
        .with_param("n", "3..36")
        .with_param("stop", "0.3%,3%");
    let both_sides = stops.clone().with(Key::Short, format!("close > bb_upper(close, n, {width})"));
    [
        stops.clone(),
        stops.with(Key::Fill, "close").with(Key::MaxBars, "n"),
        both_sides.clone().with(Key::Fill, "next-close"),
        both_sides.with(Key::FlatAt, "15:00"),
        flips("macd(close, n, 2 * n) * k > macd_signal(close, n, 2 * n, 9)")
            .with_param("n", lengths)
            .with_param("k", "1,2"),
    ]
}
