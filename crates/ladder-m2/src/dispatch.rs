//! The ways into the generic code. pulp compiles each kernel here once for every SIMD level.

use ladder_core::kernel::Windows;
use pulp::{Simd, WithSimd};

use crate::buffers::Buffers;
use crate::{Kernel, convolve, fill_sides};

impl Kernel {
    /// The first half of [`run`](Self::run): `hma`, `hma3` and so the side at every bar.
    pub fn indicators(&mut self, closes: &[f64], length: usize) {
        let windows = Windows::new(length);
        self.buffers.sides.clear();
        if windows.first_bar() < closes.len() {
            self.level.dispatch(Indicators { buffers: &mut self.buffers, closes, windows });
        }
    }

    /// Fills `out` with the WMA of the last `out.len()` bars of `x`.
    ///
    /// # Panics
    /// If `window_bars` is 0, or `x` has fewer full windows than `out` has places.
    pub fn wma(&mut self, x: &[f64], window_bars: usize, out: &mut [f64]) {
        self.buffers.grow(window_bars, 0);
        self.level.dispatch(Wma { x, weights: &self.buffers.weights[..window_bars], out });
    }
}

struct Indicators<'a> {
    buffers: &'a mut Buffers,
    closes: &'a [f64],
    windows: Windows,
}

impl WithSimd for Indicators<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        fill_sides(simd, self.buffers, self.closes, self.windows);
    }
}

struct Wma<'a> {
    x: &'a [f64],
    weights: &'a [f64],
    out: &'a mut [f64],
}

impl WithSimd for Wma<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        convolve::wma(simd, self.x, self.weights, self.out);
    }
}
