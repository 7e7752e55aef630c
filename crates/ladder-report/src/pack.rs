//! Lists of numbers as text of a fixed size for each, which is what bounds a page's size.

use base64::Engine;
use serde::Serialize;

/// The leading `width` bytes of each f64, in base 64. NaN stands for no value.
#[derive(Debug, Serialize)]
pub(crate) struct Packed {
    width: usize,
    bytes: String,
}

impl Packed {
    /// Keeps the whole range of f64, eight digits, and every whole number up to 2^29.
    pub(crate) fn rounded(values: impl IntoIterator<Item = f64>) -> Self {
        Self::new(5, values)
    }

    pub(crate) fn exact(values: impl IntoIterator<Item = f64>) -> Self {
        Self::new(8, values)
    }

    fn new(width: usize, values: impl IntoIterator<Item = f64>) -> Self {
        let half = (1u64 << (64 - 8 * width)) / 2;
        let bytes = values.into_iter().flat_map(|value| {
            let rounded = f64::from_bits(value.to_bits().wrapping_add(half));
            let kept = if rounded.is_finite() && value.is_finite() { rounded } else { value };
            kept.to_be_bytes().into_iter().take(width)
        });
        let bytes = base64::prelude::BASE64_STANDARD.encode(bytes.collect::<Vec<u8>>());
        Self { width, bytes }
    }
}
