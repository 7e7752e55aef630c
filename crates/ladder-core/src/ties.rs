//! The tie rule: two values within 1e-12 of each other, relative to the larger, are equal.
//!
//! Without it a flat market trades on rounding noise, differently in every engine.

/// The largest gap between two equal values, as a share of the larger magnitude.
pub const TOLERANCE: f64 = 1e-12;

/// Whether `a` and `b` tie.
#[inline]
pub fn equal(a: f64, b: f64) -> bool {
    (a - b).abs() <= threshold(a, b)
}

/// Whether `a` is below `b` by more than a tie.
#[inline]
pub fn less(a: f64, b: f64) -> bool {
    b - a > threshold(a, b)
}

/// `a − b`, and exactly 0 where they tie.
#[inline]
pub fn difference(a: f64, b: f64) -> f64 {
    if equal(a, b) { 0.0 } else { a - b }
}

/// The low bits of a [`descending_key`], which are 0.
pub const KEY_SPARE_BITS: u32 = 16;

/// A key that sorts the highest value first, and is the same for values that agree to 11 digits. Unlike a
/// tie, that is transitive, so an order does not depend on which other values are sorted.
#[inline]
pub fn descending_key(value: f64) -> u64 {
    let half = 1 << (KEY_SPARE_BITS - 1);
    let size = (value.abs().to_bits() + half) & !(2 * half - 1);
    if value < 0.0 { (1 << 63) + size } else { (1 << 63) - size }
}

#[inline]
fn threshold(a: f64, b: f64) -> f64 {
    let (a, b) = (a.abs(), b.abs());
    // Not `f64::max`, whose care for NaN costs three more instructions in the hottest loops.
    TOLERANCE * if a > b { a } else { b }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_noise_is_a_tie() {
        assert!(equal(0.1 + 0.2, 0.3));
        assert!(!less(0.3, 0.1 + 0.2));
        assert!(equal(0.0, 0.0));
    }

    #[test]
    fn the_threshold_follows_the_magnitude() {
        for scale in [1e-9, 1.0, 6e4] {
            assert!(equal(scale, scale * (1.0 + 0.9e-12)));
            assert!(less(scale, scale * (1.0 + 1.1e-12)));
            assert!(less(-scale * (1.0 + 1.1e-12), -scale));
        }
        assert!(less(0.0, 1e-300));
    }
}
