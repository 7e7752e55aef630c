//! The SIMD levels. Every kernel is generic over [`Lanes`], so a level adds a few functions here.

use pulp::Simd;

/// The most f64 lanes of any level.
pub const MAX_LANES: usize = 8;

/// pulp's portable operations, and the few that it lacks.
pub trait Lanes: Simd {
    /// A type that is aligned as a vector should be.
    type Alignment: Copy;

    /// The x86-64 level that its kernels are compiled for, or 0 if they need no more than the build.
    const X86_LEVEL: u8 = 0;

    /// The sign of each lane, with the first lane lowest.
    #[inline(always)]
    fn sign_bits(self, vector: Self::f32s) -> u64 {
        let lanes: &[u32] = bytemuck::cast_slice(std::slice::from_ref(&vector));
        lanes.iter().enumerate().fold(0, |bits, (at, lane)| bits | u64::from(lane >> 31) << at)
    }

    /// A bit for each lane of `mask`, with the first lane lowest.
    #[inline(always)]
    fn mask_bits(self, mask: Self::m64s) -> u64 {
        let ones = self.select_u64s(mask, self.splat_u64s(1), self.splat_u64s(0));
        let lanes: &[u64] = bytemuck::cast_slice(std::slice::from_ref(&ones));
        lanes.iter().enumerate().fold(0, |bits, (at, lane)| bits | lane << at)
    }

    /// Starts to bring `values` into the cache, where the level can.
    #[inline(always)]
    fn prefetch<T>(self, _values: &[T]) {}

    /// The larger magnitude in each lane.
    #[inline(always)]
    fn larger_size(self, a: Self::f64s, b: Self::f64s) -> Self::f64s {
        self.max_f64s(self.abs_f64s(a), self.abs_f64s(b))
    }

    /// The vector that starts so many `lanes` into `low`, and goes on into `high`.
    #[inline(always)]
    fn splice(self, low: Self::f64s, high: Self::f64s, lanes: usize) -> Self::f64s {
        Self::as_simd_f64s(&bytemuck::cast_slice(&[low, high])[lanes..]).0[0]
    }

    /// Transposes each run of as many vectors as there are lanes.
    #[inline(always)]
    fn transpose(self, mut block: [Self::f64s; MAX_LANES]) -> [Self::f64s; MAX_LANES] {
        let lanes = Self::F64_LANES;
        for square in bytemuck::cast_slice_mut::<_, f64>(&mut block).chunks_mut(lanes * lanes) {
            for row in 0..lanes {
                (0..row).for_each(|lane| square.swap(row * lanes + lane, lane * lanes + row));
            }
        }
        block
    }
}

impl Lanes for pulp::Scalar {
    type Alignment = f64;
}

/// It stands in for AVX-512 in tests, and is compiled for AVX2 to keep them short.
impl Lanes for pulp::Scalar512b {
    type Alignment = f64;
    const X86_LEVEL: u8 = 3;
}

#[cfg(target_arch = "aarch64")]
impl Lanes for pulp::aarch64::Neon {
    type Alignment = u128;
}

#[cfg(target_arch = "x86_64")]
impl Lanes for pulp::x86::V3 {
    type Alignment = std::arch::x86_64::__m256d;
    const X86_LEVEL: u8 = 3;

    #[inline(always)]
    fn sign_bits(self, vector: Self::f32s) -> u64 {
        u64::from(self.avx._mm256_movemask_ps(pulp::cast(vector)) as u32)
    }

    #[inline(always)]
    fn mask_bits(self, mask: Self::m64s) -> u64 {
        u64::from(self.avx._mm256_movemask_pd(pulp::cast(mask)) as u32)
    }

    #[inline(always)]
    fn prefetch<T>(self, values: &[T]) {
        for byte in (0..size_of_val(values)).step_by(64) {
            let line = values.as_ptr().cast::<i8>().wrapping_add(byte);
            self.sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(line);
        }
    }

    #[inline(always)]
    fn transpose(self, block: [Self::f64s; MAX_LANES]) -> [Self::f64s; MAX_LANES] {
        let (avx, mut rows) = (self.avx, pulp::cast::<_, [std::arch::x86_64::__m256d; 8]>(block));
        for (a, b) in [(0, 1), (2, 3), (4, 5), (6, 7)] {
            let (x, y) = (rows[a], rows[b]);
            (rows[a], rows[b]) = (avx._mm256_unpacklo_pd(x, y), avx._mm256_unpackhi_pd(x, y));
        }
        for (a, b) in [(0, 2), (1, 3), (4, 6), (5, 7)] {
            let (x, y) = (rows[a], rows[b]);
            rows[a] = avx._mm256_permute2f128_pd::<0x20>(x, y);
            rows[b] = avx._mm256_permute2f128_pd::<0x31>(x, y);
        }
        pulp::cast(rows)
    }
}

#[cfg(target_arch = "x86_64")]
impl Lanes for pulp::x86::V4 {
    type Alignment = std::arch::x86_64::__m512d;
    const X86_LEVEL: u8 = 4;

    #[inline(always)]
    fn sign_bits(self, vector: Self::f32s) -> u64 {
        self.avx512dq._mm512_movepi32_mask(pulp::cast(vector)).into()
    }

    #[inline(always)]
    fn mask_bits(self, mask: Self::m64s) -> u64 {
        mask.0.into()
    }

    #[inline(always)]
    fn prefetch<T>(self, values: &[T]) {
        pulp::x86::V3::prefetch(*self, values)
    }

    #[inline(always)]
    fn larger_size(self, a: Self::f64s, b: Self::f64s) -> Self::f64s {
        pulp::cast(self.avx512dq._mm512_range_pd::<0b1011>(pulp::cast(a), pulp::cast(b)))
    }

    #[inline(always)]
    fn splice(self, low: Self::f64s, high: Self::f64s, lanes: usize) -> Self::f64s {
        let places =
            self.add_u64s(pulp::cast([0_u64, 1, 2, 3, 4, 5, 6, 7]), self.splat_u64s(lanes as u64));
        pulp::cast(self.avx512f._mm512_permutex2var_pd(
            pulp::cast(low),
            pulp::cast(places),
            pulp::cast(high),
        ))
    }

    #[inline(always)]
    fn transpose(self, block: [Self::f64s; MAX_LANES]) -> [Self::f64s; MAX_LANES] {
        let avx = self.avx512f;
        let mut rows = pulp::cast::<_, [std::arch::x86_64::__m512d; 8]>(block);
        for (a, b) in [(0, 1), (2, 3), (4, 5), (6, 7)] {
            let (x, y) = (rows[a], rows[b]);
            (rows[a], rows[b]) = (avx._mm512_unpacklo_pd(x, y), avx._mm512_unpackhi_pd(x, y));
        }
        for (a, b) in [(0, 2), (1, 3), (4, 6), (5, 7), (0, 4), (1, 5), (2, 6), (3, 7)] {
            let (x, y) = (rows[a], rows[b]);
            rows[a] = avx._mm512_shuffle_f64x2::<0x88>(x, y);
            rows[b] = avx._mm512_shuffle_f64x2::<0xdd>(x, y);
        }
        pulp::cast(rows)
    }
}

/// Compiles a block, and all that is inlined into it, for the level `$S`.
///
/// Each use declares its own entry point, so a profile names the function that it stands in.
#[macro_export]
macro_rules! kernel {
    ($S:ident, $body:expr) => {{
        let body = $crate::once(
            #[inline(always)]
            || $body,
        );
        #[cfg(target_arch = "x86_64")]
        let result = {
            pulp::simd_type!({
                struct Avx2 {
                    a: f!("avx2"),
                    b: f!("fma"),
                    c: f!("bmi1"),
                    d: f!("bmi2"),
                    e: f!("lzcnt"),
                    f: f!("popcnt"),
                }
                struct Avx512 {
                    a: f!("avx512bw"),
                    b: f!("avx512cd"),
                    c: f!("avx512dq"),
                    d: f!("avx512vl"),
                    e: f!("bmi1"),
                    f: f!("bmi2"),
                    g: f!("lzcnt"),
                    h: f!("popcnt"),
                }
            });
            if const { $S::X86_LEVEL == 4 } {
                Avx512::try_new().expect("the level was detected").vectorize(body)
            } else if const { $S::X86_LEVEL == 3 } {
                Avx2::try_new().expect("the level was detected").vectorize(body)
            } else {
                body()
            }
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = body();
        result
    }};
}

/// The bound makes the closure itself an `FnOnce`. Without it, it is called through a shim that is
/// not inlined, and each SIMD operation becomes a function call.
#[inline(always)]
pub fn once<T, F: FnOnce() -> T>(block: F) -> F {
    block
}

/// A closure that is always inlined, and so compiled for the level of its caller.
#[macro_export]
macro_rules! inlined {
    ($closure:expr) => {
        std::convert::identity(
            #[inline(always)]
            $closure,
        )
    };
}

/// Work that can run at any level.
pub trait AtLevel {
    /// What it gives.
    type Output;

    /// Does it with these instructions.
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
    /// code, so that other machines test the kernels at that width.
    pub fn available() -> Vec<Level> {
        let kinds = [
            #[cfg(not(target_arch = "x86_64"))]
            Some(Kind::Wide),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::is_available().then_some(Kind::Wide),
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

    /// Does `work` at this level.
    pub fn run<W: AtLevel>(self, work: W) -> W::Output {
        match self.0 {
            Kind::Scalar => work.run(pulp::Scalar),
            Kind::Wide => work.run(pulp::Scalar512b),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(simd) => work.run(simd),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(simd) => work.run(simd),
            #[cfg(target_arch = "aarch64")]
            Kind::Neon(simd) => work.run(simd),
        }
    }
}
