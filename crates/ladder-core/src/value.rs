//! The values in a result's cells, and their units: exact for programs, and short for people.

use std::borrow::Cow;
use std::fmt;

use serde::{Serialize, Serializer};

use crate::clock::instant;

/// One cell of a result. It displays as CSV has it, and a number then reads back as the same f64.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A figure that is undefined, or a time that the bars do not have.
    Null,
    /// A finite number.
    Float(f64),
    /// A count, or a parameter that is whole.
    Integer(i64),
    /// Yes or no.
    Boolean(bool),
    /// Words.
    Text(Cow<'static, str>),
    /// Nanoseconds since 1970 UTC.
    Time(i64),
}

/// What a file with typed columns stores a [`Unit`] as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the `Value` of its name")]
pub enum Type {
    Float,
    Integer,
    Boolean,
    Text,
    Time,
}

/// What a column measures, which says how it is stored and how people read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// A whole number of things.
    Count,
    /// 1 for yes, and 0 for no.
    Flag,
    /// A ratio, shown to two decimals.
    Ratio,
    /// A ratio that is scaled to a year.
    AnnualRatio,
    /// Percentage points.
    Points,
    /// A fraction, shown as a percentage.
    Fraction,
    /// A fraction a year.
    AnnualFraction,
    /// A price, shown to eight significant digits.
    Price,
    /// So many a year, such as bars.
    Frequency,
    /// A number that is shown with all its digits, such as a parameter.
    Number,
    /// The same, where the user wrote it in percent or basis points.
    Percentage,
    /// Words.
    Text,
    /// An instant.
    Time,
    /// A figure of the user's own making, shown to four significant digits.
    Score,
}

impl Value {
    /// The value as a number, with 1 for true, if it is one.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Float(number) => Some(number),
            Self::Integer(number) => Some(number as f64),
            Self::Boolean(is_true) => Some(is_true.into()),
            Self::Null | Self::Text(_) | Self::Time(_) => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => Ok(()),
            // Unlike `Display`, `Debug` turns to an exponent before the zeros get long.
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Integer(number) => number.fmt(f),
            Self::Boolean(is_true) => is_true.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Time(epoch_ns) => instant(*epoch_ns).fmt(f),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Null => serializer.serialize_none(),
            Self::Float(number) => serializer.serialize_f64(number),
            Self::Integer(number) => serializer.serialize_i64(number),
            Self::Boolean(is_true) => serializer.serialize_bool(is_true),
            Self::Text(_) | Self::Time(_) => serializer.collect_str(self),
        }
    }
}

impl Unit {
    /// That of a parameter with these `values`. The unit has to stay with each, because a fee of `1%`
    /// is taken and one of `0.01` is questioned.
    pub fn of_param(values: &str) -> Self {
        if values.contains('%') || values.contains("bp") { Self::Percentage } else { Self::Number }
    }

    /// How it is stored.
    pub fn stored_as(self) -> Type {
        use Unit::*;
        match self {
            Count => Type::Integer,
            Flag => Type::Boolean,
            Text => Type::Text,
            Time => Type::Time,
            Ratio | AnnualRatio | Points | Fraction | AnnualFraction => Type::Float,
            Price | Frequency | Number | Percentage | Score => Type::Float,
        }
    }

    /// Whether people read it as a percentage.
    pub fn is_percent(self) -> bool {
        matches!(self, Self::Fraction | Self::AnnualFraction | Self::Percentage)
    }

    /// A `number` of this unit, as a cell.
    pub fn value(self, number: impl Into<Option<f64>>) -> Value {
        let Some(number) = number.into() else { return Value::Null };
        let is_whole = || number.fract() == 0.0 && number.abs() < i64::MAX as f64;
        match self {
            Self::Flag => Value::Boolean(number != 0.0),
            Self::Count | Self::Number | Self::Percentage if is_whole() => {
                Value::Integer(number as i64)
            }
            _ => Value::Float(number),
        }
    }

    /// A `number` of this unit for people to read, or `-` for none.
    pub fn show(self, number: impl Into<Option<f64>>) -> String {
        use Unit::*;
        let Some(number) = number.into() else { return "-".into() };
        let short = |x: f64| if x.abs() < 1e9 { format!("{x:.2}") } else { format!("{x:.2e}") };
        match self {
            Fraction | AnnualFraction if (100.0 * number).is_finite() => {
                short(100.0 * number) + "%"
            }
            Ratio | AnnualRatio | Points | Fraction | AnnualFraction => short(number),
            Frequency if number >= 1.0 => short(number).trim_end_matches(".00").into(),
            // This rounding never swaps the order of two prices.
            Price | Frequency => format!("{:?}", format!("{number:.7e}").parse().unwrap_or(number)),
            Score => Number.show(format!("{number:.3e}").parse().unwrap_or(number)),
            Percentage => exact_percent(number),
            Count | Flag | Number | Text | Time => self.value(number).to_string(),
        }
    }
}

/// Moving the decimal point is exact, and multiplying by 100 is not.
fn exact_percent(fraction: f64) -> String {
    let scientific = format!("{fraction:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let percent = format!("{digits}e{}", exponent.parse().unwrap_or(0) + 2);
    match percent.parse::<f64>() {
        Ok(plain) if fraction == 0.0 || format!("{plain:e}") == percent => {
            Unit::Number.show(plain) + "%"
        }
        _ => percent + "%",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percent_keeps_its_digits() {
        let typed = [0.07, 0.0005, 0.0, -1.5, 0.1 + 0.2].map(|value| Unit::Percentage.show(value));
        assert_eq!(typed, ["7%", "0.05%", "0%", "-150%", "30.000000000000004%"]);
    }

    #[test]
    fn every_percent_reads_back_as_the_same_value() {
        for value in (1..2_000).map(|step| f64::from(step) / 2_999.0).chain([1e308, 5e-324]) {
            let typed = Unit::of_param("5bp").show(value);
            let number = typed.strip_suffix('%').unwrap();
            let (digits, exponent) = number.split_once('e').unwrap_or((number, "0"));
            let fraction = format!("{digits}e{}", exponent.parse::<i32>().unwrap() - 2);
            assert_eq!(fraction.parse(), Ok(value), "{typed}");
        }
    }

    #[test]
    fn whole_parameters_are_integers() {
        let typed = [6.0, -0.0, 2.5, 1e300].map(|value| Unit::Number.show(value));
        assert_eq!(typed, ["6", "0", "2.5", "1e300"]);
    }
}
