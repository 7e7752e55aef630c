//! The SIMD levels. Every kernel is generic over [`Lanes`], so a level adds one function here.

use pulp::Simd;

/// pulp's portable operations, and the one that it lacks.
pub(crate) trait Lanes: Simd {
    /// The sign of each lane, with the first lane lowest.
    #[inline(always)]
    fn sign_bits(self, vector: Self::f32s) -> u64 {
        let lanes: &[u32] = bytemuck::cast_slice(std::slice::from_ref(&vector));
        lanes.iter().enumerate().fold(0, |bits, (at, lane)| bits | u64::from(lane >> 31) << at)
    }
}

impl Lanes for pulp::Scalar {}
impl Lanes for pulp::Scalar512b {}
#[cfg(target_arch = "aarch64")]
impl Lanes for pulp::aarch64::Neon {}

#[cfg(target_arch = "x86_64")]
impl Lanes for pulp::x86::V3 {
    #[inline(always)]
    fn sign_bits(self, vector: Self::f32s) -> u64 {
        u64::from(self.avx._mm256_movemask_ps(pulp::cast(vector)) as u32)
    }
}

#[cfg(target_arch = "x86_64")]
impl Lanes for pulp::x86::V4 {
    #[inline(always)]
    fn sign_bits(self, vector: Self::f32s) -> u64 {
        self.avx512dq._mm512_movepi32_mask(pulp::cast(vector)).into()
    }
}

/// Compiles a block, and all that is inlined into it, for the level of `simd`.
macro_rules! vectorized {
    ($simd:expr, $body:expr) => {
        $crate::simd::vectorize(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use vectorized;

/// The bound makes the closure itself an `FnOnce`. Without it, it is called through a shim that is
/// not inlined, and each SIMD operation becomes a function call.
#[inline(always)]
pub(crate) fn vectorize<S: Simd, T>(simd: S, block: impl FnOnce() -> T) -> T {
    simd.vectorize(block)
}

/// A closure that is always inlined, and so compiled for the level of its caller.
macro_rules! inlined {
    ($closure:expr) => {
        std::convert::identity(
            #[inline(always)]
            $closure,
        )
    };
}
pub(crate) use inlined;

/// The larger, in one instruction. `f64::max` spends three more on NaN.
#[inline(always)]
pub(crate) fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The smaller, in one instruction.
#[inline(always)]
pub(crate) fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// The largest magnitude in `values`, and NaN if there is one. Magnitudes order as their bits do.
#[inline(always)]
pub(crate) fn magnitude(values: &[f64]) -> f64 {
    let (blocks, rest) = values.as_chunks::<16>();
    let bits = |value: &f64| value.abs().to_bits() as i64;
    let mut largest = [0; 16];
    for block in blocks {
        for lane in 0..16 {
            largest[lane] = largest[lane].max(bits(&block[lane]));
        }
    }
    f64::from_bits(rest.iter().map(bits).chain(largest).fold(0, i64::max) as u64)
}

/// Work that can run at any level.
pub(crate) trait Job {
    type Output;
    fn run<S: Lanes>(self, simd: S) -> Self::Output;
}

/// A SIMD level that this machine has.
#[derive(Clone, Copy, Debug)]
pub struct Level(Kind);

#[derive(Clone, Copy, Debug)]
enum Kind {
    Scalar,
    Wide,
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
}

impl Level {
    /// Every level that this machine has, slowest first. The first is AVX-512's width in plain
    /// code, so that every machine tests the kernels at that width.
    pub fn available() -> Vec<Level> {
        let kinds = [
            Some(Kind::Wide),
            Some(Kind::Scalar),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map(Kind::Avx2),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V4::try_new().map(Kind::Avx512),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new().map(Kind::Neon),
        ];
        kinds.into_iter().flatten().map(Level).collect()
    }

    /// The fastest level that this machine has.
    pub fn best() -> Level {
        Self::available().pop().unwrap_or(Level(Kind::Scalar))
    }

    /// Its usual name, such as `AVX2`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Kind::Scalar => "scalar",
            Kind::Wide => "emulated 512-bit",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(_) => "AVX2",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(_) => "AVX-512",
            #[cfg(target_arch = "aarch64")]
            Kind::Neon(_) => "NEON",
        }
    }

    pub(crate) fn run<J: Job>(self, job: J) -> J::Output {
        match self.0 {
            Kind::Scalar => job.run(pulp::Scalar),
            Kind::Wide => job.run(pulp::Scalar512b),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(simd) => job.run(simd),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(simd) => job.run(simd),
            #[cfg(target_arch = "aarch64")]
            Kind::Neon(simd) => job.run(simd),
        }
    }
}
