//! Vectors of any width, and the SIMD levels that the engines' kernels are compiled for.

mod levels;
mod vector;

pub use crate::levels::{AtLevel, Lanes, Level, MAX_LANES, once};
pub use crate::vector::{BITS, Bits, Mask, ROUNDING, Vector, magnitude};
