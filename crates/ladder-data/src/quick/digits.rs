//! Plain numbers, read a word at a time. No branch depends on where the mark is, which no predictor
//! could follow.

use super::plan::Span;
use crate::notation::number::Decimal;

/// A cell of up to 16 bytes that is digits alone, or with a decimal mark before some of them.
#[derive(Clone, Copy)]
pub(super) struct Digits {
    /// Without the mark.
    pub(super) whole: i64,
    pub(super) places: usize,
}

const POWERS: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// Defines a function from the bytes that end with a cell of `length` to a word with a digit in each
/// byte, and the places. There is one byte more than the word holds, since the mark takes one.
macro_rules! digits_in {
    ($name:ident, $word:ty, $bytes:literal) => {
        #[inline(always)]
        fn $name(window: &[u8; $bytes + 1], length: usize, mark: u8) -> Option<($word, usize)> {
            const ONES: $word = <$word>::MAX / 0xff;
            /// For each count, ones in that many high bytes.
            const HIGH: [$word; $bytes + 2] = {
                let (mut masks, mut bytes) = ([0; $bytes + 2], 1);
                while bytes < masks.len() {
                    masks[bytes] = masks[bytes - 1] >> 8 | !(<$word>::MAX >> 8);
                    bytes += 1;
                }
                masks
            };
            let load = |bytes: &[u8; $bytes]| <$word>::from_le_bytes(*bytes) ^ (ONES * 0x30);
            // The top bit of each byte over 9. A carry comes only from such a byte.
            let others = |word: $word| (word.wrapping_add(ONES * 0x76) | word) & (ONES * 0x80);
            let last = load(window.last_chunk()?) & HIGH[length];
            if others(last) == 0 {
                return (length <= $bytes).then_some((last, 0));
            }
            // Up to the first other byte, which must be the mark, each gives way to the one before it.
            let to_mark = others(last) ^ (others(last) - 1);
            let digits = load(window.first_chunk()?) & HIGH[length - 1] & to_mark | last & !to_mark;
            let places = to_mark.leading_zeros() as usize / 8;
            let is_plain = others(digits) == 0 && places > 0 && window[$bytes - places] == mark;
            is_plain.then_some((digits, places))
        }
    };
}
digits_in!(short, u64, 8);
digits_in!(long, u128, 16);

impl Digits {
    #[inline(always)]
    pub(super) fn of(cell: Span, decimal: Decimal) -> Option<Self> {
        let window = cell.text.get(..cell.end)?.last_chunk::<17>()?;
        let length = cell.end.wrapping_sub(cell.start);
        let mark = if decimal == Decimal::Point { b'.' } else { b',' };
        if (1..=9).contains(&length)
            && let Some((digits, places)) = short(window.last_chunk()?, length, mark)
        {
            return Some(Self { whole: eight(digits), places });
        }
        let (digits, places) = (9..=16).contains(&length).then(|| long(window, length, mark))??;
        Some(Self {
            whole: 100_000_000 * eight(digits as u64) + eight((digits >> 64) as u64),
            places,
        })
    }

    /// Correctly rounded. With a mark there are at most 15 digits, so both sides of the division are
    /// exact. Without one, only the conversion rounds.
    #[inline(always)]
    pub(super) fn value(self) -> f64 {
        self.whole as f64 / POWERS[self.places]
    }
}

/// The number whose eight digits are these bytes, lowest byte first. Neighbours are joined three times.
#[inline(always)]
fn eight(digits: u64) -> i64 {
    let twos = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = twos.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64
}

#[cfg(test)]
mod tests {
    use rand_chacha::ChaCha8Rng;
    use rand_chacha::rand_core::{Rng, SeedableRng};

    use super::*;

    fn value(cell: &[u8], decimal: Decimal) -> Option<f64> {
        let text = [b"1.2,3\xff9876543210.", cell].concat();
        let span = Span { text: &text, start: text.len() - cell.len(), end: text.len() };
        Digits::of(span, decimal).map(Digits::value)
    }

    #[test]
    fn digits_of_every_length_round_as_the_standard_library_does() {
        let mut random = ChaCha8Rng::seed_from_u64(5);
        for _ in 0..20_000 {
            let length = 1 + random.next_u32() as usize % 16;
            let mut cell = format!("{:020}", random.next_u64())[20 - length..].to_owned();
            let at = random.next_u32() as usize % length;
            if at + 1 < length {
                cell.replace_range(at..=at, ".");
            }
            let expected = cell.parse().ok();
            assert_eq!(value(cell.as_bytes(), Decimal::Point), expected, "{cell}");
            assert_eq!(value(cell.replace('.', ",").as_bytes(), Decimal::Comma), expected);
        }
    }

    #[test]
    fn any_other_byte_is_left_to_the_general_parser() {
        for cell in ["", ".", "1.", "1.2.3", "12345678901234567"] {
            assert_eq!(value(cell.as_bytes(), Decimal::Point), None, "{cell}");
        }
        for byte in (0..=255u8).filter(|byte| !byte.is_ascii_digit() && *byte != b'.') {
            for (cell, at) in ["1234567890123.56", "123456.89", "123456789", "12"]
                .iter()
                .flat_map(|cell| (0..cell.len()).map(move |at| (cell, at)))
            {
                let mut cell = cell.as_bytes().to_vec();
                cell[at] = byte;
                assert_eq!(value(&cell, Decimal::Point), None, "{byte} at {at}");
            }
        }
    }
}
