//! Numbers as they were typed, so that `3%` and `1% + 4 steps of 0.5%` are both the f64 nearest 0.03.

/// `digits · 10^exponent`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Decimal {
    pub(crate) digits: i128,
    pub(crate) exponent: i32,
    /// Written with `%` or `bp`.
    pub(crate) has_unit: bool,
    /// Written as digits alone.
    pub(crate) is_integer: bool,
}

impl Decimal {
    /// Reads `-12`, `.5`, `1e-3`, `2%` or `5bp`. `None` for anything else, or if f64 cannot hold it.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (number, shift) = [("%", 2), ("bp", 4)]
            .into_iter()
            .find_map(|(unit, shift)| Some((text.strip_suffix(unit)?, shift)))
            .unwrap_or((text, 0));
        let (mantissa, power) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let decimal = Self {
            digits: format!("{whole}{fraction}").parse().ok()?,
            exponent: i32::from(power.parse::<i16>().ok()?)
                - i32::try_from(fraction.len()).ok()?
                - shift,
            has_unit: shift > 0,
            is_integer: text.len() == whole.len(),
        };
        decimal.value().is_finite().then_some(decimal)
    }

    pub(crate) fn value(self) -> f64 {
        nearest(self.digits, self.exponent)
    }

    /// The digits that this number has at a finer `exponent`.
    pub(crate) fn digits_at(self, exponent: i32) -> Option<i128> {
        self.digits.checked_mul(10i128.checked_pow((self.exponent - exponent).try_into().ok()?)?)
    }
}

/// The f64 nearest `digits · 10^exponent`.
pub(crate) fn nearest(digits: i128, exponent: i32) -> f64 {
    // Both operands are exact here, so the division is the only rounding.
    if digits.unsigned_abs() < 1 << 53 && (-15..=0).contains(&exponent) {
        return digits as i64 as f64 / 10i64.pow(exponent.unsigned_abs()) as f64;
    }
    format!("{digits}e{exponent}").parse().expect("digits and an exponent are a float")
}
