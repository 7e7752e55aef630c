//! Numbers as people write them: `1,234.5`, `1.234,5`, `$12`, `1.2K`, `(3)`, `4%`, `1e-3`.

use super::cell::is_missing;

/// The mark before a fraction. The other one, if it is there at all, separates thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decimal {
    Point,
    Comma,
}

/// What a cell is under each mark. `1,5` is a number under one, `15` is the same under both, and
/// `1,500` is two different numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Readings {
    pub(crate) point: Option<f64>,
    pub(crate) comma: Option<f64>,
}

impl Readings {
    pub(crate) fn of(cell: &[u8]) -> Self {
        Self { point: parse(cell, Decimal::Point), comma: parse(cell, Decimal::Comma) }
    }

    pub(crate) fn any(self) -> Option<f64> {
        self.point.or(self.comma)
    }

    /// The mark that this cell proves.
    pub(crate) fn proves(self) -> Option<Decimal> {
        match (self.point, self.comma) {
            // `NaN` and `inf` have no mark, though only the plain parser takes them.
            (Some(value), None) if value.is_finite() => Some(Decimal::Point),
            (None, Some(_)) => Some(Decimal::Comma),
            _ => None,
        }
    }
}

#[inline]
pub(crate) fn parse(cell: &[u8], decimal: Decimal) -> Option<f64> {
    if decimal == Decimal::Point
        && let Ok(value) = fast_float2::parse(cell)
    {
        return Some(value);
    }
    parse_dressed(cell, decimal)
}

/// NaN for a cell that says that there is no value, and 1 and 0 for true and false.
pub(crate) fn of_word(cell: &[u8]) -> Option<f64> {
    let truth = [&b"false"[..], b"true"].iter().position(|word| cell.eq_ignore_ascii_case(word));
    if is_missing(cell) { Some(f64::NAN) } else { truth.map(|truth| truth as f64) }
}

#[inline]
pub(crate) fn is_price(value: f64) -> bool {
    value > 0.0 && value.is_finite()
}

/// `Ł` is how `£` is decoded where it is all that an encoding is guessed from.
const CURRENCY_SIGNS: &[char] =
    &['$', '€', '£', 'Ł', '¥', '₹', '₽', '₩', '₺', '₿', '元', '円', '원'];
const CURRENCY_WORDS: [&str; 14] =
    ["USDT", "USD", "EUR", "GBP", "CHF", "JPY", "US$", "R$", "C$", "A$", "HK$", "kr", "zł", "Fr."];
const SUFFIXES: [(&[&str], i32); 7] = [
    (&["%"], -2),
    (&["K", "k", "千", "천"], 3),
    (&["万", "萬", "만"], 4),
    (&["M"], 6),
    (&["亿", "億", "억"], 8),
    (&["B", "bn"], 9),
    (&["T"], 12),
];
/// Longer cells are not numbers that anyone means.
const MAX_BYTES: usize = 64;

fn parse_dressed(cell: &[u8], decimal: Decimal) -> Option<f64> {
    if cell.len() > MAX_BYTES {
        return None;
    }
    let text = String::from_utf8_lossy(cell);
    let (negative, body, shift) = match text.as_bytes() {
        [b'0'..=b'9'] | [b'0'..=b'9', .., b'0'..=b'9'] => (false, &*text, 0),
        _ => undress(&text)?,
    };
    let (mantissa, power) = body
        .split_once(['e', 'E'])
        .map_or(Some((body, 0)), |(m, power)| Some((m, power.parse::<i16>().ok()?)))?;
    let (mark, thousands) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = mantissa.split_once(mark).unwrap_or((mantissa, ""));
    let groups = whole.split([thousands, ' ', '\'', '’', '\u{a0}', '\u{202f}', '\u{2009}']);
    if groups.clone().nth(1).is_some() && !is_grouped(groups.clone()) {
        return None;
    }
    // The digits and an exponent, so that there is one rounding, as for a plain number.
    let mut plain = String::with_capacity(MAX_BYTES + 8);
    groups.chain([fraction]).for_each(|digits| plain.push_str(digits));
    if plain.is_empty() || !plain.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    plain.push('e');
    plain.push_str(itoa::Buffer::new().format(i32::from(power) + shift - fraction.len() as i32));
    fast_float2::parse(plain).ok().map(|value: f64| if negative { -value } else { value })
}

/// Whether it is negative, its digits and marks, and the power of ten of its suffix.
fn undress(text: &str) -> Option<(bool, &str, i32)> {
    let bare = |text| {
        let text = str::trim(text);
        let word = CURRENCY_WORDS
            .iter()
            .find_map(|word| text.strip_prefix(word).or_else(|| text.strip_suffix(word)));
        word.unwrap_or(text).trim_matches(CURRENCY_SIGNS).trim()
    };
    let text = bare(text);
    let unsigned =
        text.strip_prefix(['-', '−']).or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    let body = bare(unsigned.unwrap_or_else(|| text.strip_prefix('+').unwrap_or(text)));
    let suffixed = SUFFIXES.iter().find_map(|&(marks, shift)| {
        Some((marks.iter().find_map(|mark| body.strip_suffix(mark))?.trim_end(), shift))
    });
    let (body, shift) = suffixed.unwrap_or((body, 0));
    Some((unsigned.is_some(), body, shift))
}

/// Groups of three, or the Indian twos before a last three. A number in thousands starts with no 0.
fn is_grouped<'a>(mut groups: impl DoubleEndedIterator<Item = &'a str> + Clone) -> bool {
    let (first, last) = (groups.next().unwrap_or_default(), groups.next_back().unwrap_or_default());
    let all = |digits: usize| groups.clone().all(|group| group.len() == digits);
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && (all(3) || (all(2) && first.len() < 3))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_has_its_readings() {
        for (cell, point, comma) in [
            ("15", Some(15.0), Some(15.0)),
            ("1,5", None, Some(1.5)),
            ("0.125", Some(0.125), None),
            ("1,500", Some(1500.0), Some(1.5)),
            ("1.234.567,8", None, Some(1_234_567.8)),
            ("12,34,567.8", Some(1_234_567.8), None),
            ("1\u{a0}234,56 €", None, Some(1234.56)),
            ("1'234.5", Some(1234.5), None),
            ("-$1,234.50", Some(-1234.5), None),
            ("(2.5)", Some(-2.5), None),
            ("105.76K", Some(105_760.0), None),
            ("−0,26%", None, Some(-0.0026)),
            ("1,5E-3", None, Some(0.0015)),
            ("01.07.2020", None, None),
            ("1,2,3", None, None),
            ("$", None, None),
        ] {
            assert_eq!(Readings::of(cell.as_bytes()), Readings { point, comma }, "{cell}");
        }
    }
}
