//! Numbers as text: exact for programs, and short for people.
//!
//! This serves the command and the report, and may change in any release.

use std::fmt;

use crate::{Metric, Metrics};

/// The metrics that need no closed trade, and so mean something for buy-and-hold.
pub const HOLD_METRICS: [Metric; 6] = {
    use Metric::{Cagr, Calmar, MaxDrawdown, Sharpe, Sortino, TotalReturn};
    [TotalReturn, Cagr, Sharpe, Sortino, MaxDrawdown, Calmar]
};

/// A value that reads back as the same f64, in a form that CSV, JSON and `--param` all take.
#[derive(Clone, Copy)]
pub enum Exact {
    Float(f64),
    Integer(i64),
    Boolean(bool),
}

impl Exact {
    pub fn param(value: f64) -> Self {
        let whole = value.fract() == 0.0 && value.abs() < i64::MAX as f64;
        if whole { Self::Integer(value as i64) } else { Self::Float(value) }
    }

    pub fn metric(metrics: &Metrics, metric: Metric) -> Option<Self> {
        metrics.get(metric).map(|value| Self::typed_as(metric, value))
    }

    pub fn typed_as(metric: Metric, value: f64) -> Self {
        match metric {
            Metric::Trades | Metric::Ambiguous => Self::Integer(value as i64),
            Metric::Ruined => Self::Boolean(value != 0.0),
            _ => Self::Float(value),
        }
    }
}

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // Unlike `Display`, `Debug` turns to an exponent before the zeros get long.
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Integer(value) => write!(f, "{value}"),
            Self::Boolean(value) => write!(f, "{value}"),
        }
    }
}

/// One of a parameter's `values` as the user would type it. The unit has to stay, because a fee of
/// `1%` is taken and one of `0.01` is questioned.
pub fn typed_param(value: f64, values: &str) -> String {
    if !has_unit(values) {
        return Exact::param(value).to_string();
    }
    // Moving the decimal point is exact, and multiplying by 100 is not.
    let scientific = format!("{value:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let percent = format!("{digits}e{}", exponent.parse().unwrap_or(0) + 2);
    match percent.parse::<f64>() {
        Ok(plain) if format!("{plain:e}") == percent => format!("{}%", Exact::param(plain)),
        _ if value == 0.0 => "0%".into(),
        _ => format!("{percent}%"),
    }
}

/// Whether a parameter's `values` were typed in percent or basis points.
pub fn has_unit(values: &str) -> bool {
    values.contains('%') || values.contains("bp")
}

/// A metric for a table.
pub fn short_metric(metrics: &Metrics, metric: Metric) -> String {
    match Exact::metric(metrics, metric) {
        Some(Exact::Float(value)) if is_percent(metric) => percent(Some(value)),
        Some(Exact::Float(value)) => short(value),
        Some(exact) => exact.to_string(),
        None => "-".into(),
    }
}

/// Whether people read `metric` as a percentage.
pub fn is_percent(metric: Metric) -> bool {
    use Metric::{Cagr, Exposure, MaxDrawdown, TotalReturn, WinRate};
    matches!(metric, TotalReturn | Cagr | MaxDrawdown | WinRate | Exposure)
}

pub fn percent(fraction: Option<f64>) -> String {
    fraction.map_or("-".into(), |fraction| match 100.0 * fraction {
        percent if percent.is_finite() => short(percent) + "%",
        _ => short(fraction),
    })
}

pub fn short(value: f64) -> String {
    if value.abs() < 1e9 { format!("{value:.2}") } else { format!("{value:.2e}") }
}

/// A price to eight significant digits. The rounding never swaps the order of two prices.
pub fn price(value: f64) -> Exact {
    Exact::Float(format!("{value:.7e}").parse().unwrap_or(value))
}

pub fn bars_per_year(bars: f64) -> String {
    if bars < 1.0 { price(bars).to_string() } else { short(bars).trim_end_matches(".00").into() }
}

/// `1 row`, `2 rows`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percent_keeps_its_digits() {
        let typed = [0.07, 0.0005, 0.0, -1.5, 0.1 + 0.2].map(|value| typed_param(value, "1%"));
        assert_eq!(typed, ["7%", "0.05%", "0%", "-150%", "30.000000000000004%"]);
    }

    #[test]
    fn every_percent_reads_back_as_the_same_value() {
        for value in (1..2_000).map(|step| f64::from(step) / 2_999.0).chain([1e308, 5e-324]) {
            let typed = typed_param(value, "5bp");
            let number = typed.strip_suffix('%').unwrap();
            let (digits, exponent) = number.split_once('e').unwrap_or((number, "0"));
            let fraction = format!("{digits}e{}", exponent.parse::<i32>().unwrap() - 2);
            assert_eq!(fraction.parse(), Ok(value), "{typed}");
        }
    }

    #[test]
    fn whole_parameters_are_integers() {
        let typed = [6.0, -0.0, 2.5, 1e300].map(|value| typed_param(value, ""));
        assert_eq!(typed, ["6", "0", "2.5", "1e300"]);
    }
}
