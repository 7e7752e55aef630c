//! The first test of a comparison: the sign of its gap in f32.

use std::ops::Range;

use super::STRIP_BARS;
use crate::bits::WORD_BARS;
use crate::simd::Lanes;

/// Magnitudes beyond this range overflow f32, or lose their digits in it.
const F32_RANGE: Range<f64> = 1e-36..1e36;

/// A strip of f32 values, on cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Rounded(pub(super) [f32; STRIP_BARS]);

pub(super) static ZEROS: Rounded = Rounded([0.0; STRIP_BARS]);

/// One side less the other in f32. Where that is beyond `margin`, its sign is the answer.
pub(super) struct Gaps<'a> {
    a: &'a Rounded,
    b: &'a Rounded,
    /// None where f32 cannot hold the sides.
    margin: Option<f32>,
}

impl<'a> Gaps<'a> {
    #[inline(always)]
    pub(super) fn new(a: &'a Rounded, b: &'a Rounded, error: f64, magnitude: f64) -> Self {
        // The factor covers the rounding of the gap, and that of the margin itself.
        let margin = (1.001 * error + F32_RANGE.start) as f32;
        Self { a, b, margin: (magnitude < F32_RANGE.end).then_some(margin) }
    }

    /// Writes the signs, and returns whether all of them are answers.
    #[inline(always)]
    pub(super) fn signs<S: Lanes>(&self, simd: S, words: &mut [u64]) -> bool {
        let mut least = [simd.splat_f32s(f32::MAX); 2];
        let sides =
            self.a.0.as_chunks::<WORD_BARS>().0.iter().zip(self.b.0.as_chunks::<WORD_BARS>().0);
        for (word, (a, b)) in words.iter_mut().zip(sides) {
            let (a, b, mut signs) = (S::as_simd_f32s(a).0, S::as_simd_f32s(b).0, 0);
            for at in 0..WORD_BARS / S::F32_LANES {
                let gap = simd.sub_f32s(a[at], b[at]);
                signs |= simd.sign_bits(gap) << (at * S::F32_LANES);
                least[at % 2] = simd.min_f32s(least[at % 2], simd.abs_f32s(gap));
            }
            *word = signs;
        }
        let least = simd.min_f32s(least[0], least[1]);
        self.margin.is_some_and(|margin| {
            simd.sign_bits(simd.sub_f32s(least, simd.splat_f32s(margin))) == 0
        })
    }

    /// The bars of a word whose signs are no answers.
    #[inline(always)]
    pub(super) fn unsure<S: Lanes>(&self, simd: S, word: usize) -> u64 {
        let Some(margin) = self.margin else { return !0 };
        let [a, b] = [self.a, self.b]
            .map(|side| S::as_simd_f32s(&side.0.as_chunks::<WORD_BARS>().0[word]).0);
        let mut unsure = 0;
        for at in 0..WORD_BARS / S::F32_LANES {
            let room =
                simd.sub_f32s(simd.abs_f32s(simd.sub_f32s(a[at], b[at])), simd.splat_f32s(margin));
            unsure |= simd.sign_bits(room) << (at * S::F32_LANES);
        }
        unsure
    }
}
