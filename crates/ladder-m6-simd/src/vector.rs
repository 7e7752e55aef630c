//! A vector of f64 with operators, so that a kernel reads as its formula.

use std::ops::{Add, Div, Mul, Sub};

use ladder_core::ties;
use pulp::Simd;

#[derive(Clone, Copy)]
pub(crate) struct Vector<S: Simd>(S, S::f64s);

macro_rules! operators {
    ($($name:ident $method:ident $lanes:ident,)*) => {$(
        impl<S: Simd> $name for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$lanes(self.1, other.1))
            }
        }
    )*};
}

operators! {
    Add add add_f64s,
    Sub sub sub_f64s,
    Mul mul mul_f64s,
    Div div div_f64s,
}

impl<S: Simd> Vector<S> {
    #[inline(always)]
    pub(crate) fn splat(simd: S, value: f64) -> Self {
        Self(simd, simd.splat_f64s(value))
    }

    /// The vector at `values[at..]`, which need not be aligned.
    #[inline(always)]
    pub(crate) fn load(simd: S, values: &[f64], at: usize) -> Self {
        Self(simd, S::as_simd_f64s(&values[at..at + S::F64_LANES]).0[0])
    }

    #[inline(always)]
    pub(crate) fn store(self, values: &mut [f64], at: usize) {
        S::as_mut_simd_f64s(&mut values[at..at + S::F64_LANES]).0[0] = self.1;
    }

    /// Ones in the first `count` lanes, and zeros after. `count` is at most 16.
    #[inline(always)]
    pub(crate) fn leading_ones(simd: S, count: usize, from_lane: usize) -> Self {
        static STEP: [[f64; 16]; 2] = [[1.0; 16], [0.0; 16]];
        Self::load(simd, STEP.as_flattened(), 16 - count + from_lane)
    }

    /// `self · factor + addend`, fused where the level can.
    #[inline(always)]
    pub(crate) fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(self.0, self.0.mul_add_e_f64s(self.1, factor.1, addend.1))
    }

    #[inline(always)]
    pub(crate) fn min(self, other: Self) -> Self {
        Self(self.0, self.0.min_f64s(self.1, other.1))
    }

    #[inline(always)]
    pub(crate) fn max(self, other: Self) -> Self {
        Self(self.0, self.0.max_f64s(self.1, other.1))
    }

    #[inline(always)]
    pub(crate) fn abs(self) -> Self {
        Self(self.0, self.0.abs_f64s(self.1))
    }

    /// `then` in the lanes where `self` is above `limit`, and `otherwise` in the rest.
    #[inline(always)]
    pub(crate) fn if_above(self, limit: Self, then: Self, otherwise: Self) -> Self {
        Self(
            self.0,
            self.0.select_f64s(self.0.greater_than_f64s(self.1, limit.1), then.1, otherwise.1),
        )
    }

    /// [`ties::difference`], for lanes that are not below 0.
    #[inline(always)]
    pub(crate) fn less_tied(self, other: Self) -> Self {
        let (gap, threshold) =
            (self - other, Self::splat(self.0, ties::TOLERANCE) * self.max(other));
        gap.abs().if_above(threshold, gap, Self::splat(self.0, 0.0))
    }

    #[inline(always)]
    pub(crate) fn sum(self) -> f64 {
        self.0.reduce_sum_f64s(self.1)
    }

    #[inline(always)]
    pub(crate) fn least(self) -> f64 {
        self.0.reduce_min_f64s(self.1)
    }

    #[inline(always)]
    pub(crate) fn greatest(self) -> f64 {
        self.0.reduce_max_f64s(self.1)
    }
}
