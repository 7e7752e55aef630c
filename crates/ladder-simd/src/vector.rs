//! Vectors with operators, so that a kernel reads as its formula.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Sub};

use bytemuck::Pod;
use ladder_core::ties;

use crate::levels::{Lanes, MAX_LANES};

/// The most that one rounding changes a value, relative to it.
pub const ROUNDING: f64 = f64::EPSILON / 2.0;

/// Each bit of a word. A load spreads one over the lanes without the help of an arithmetic port.
pub static BITS: [u64; 64] = {
    let (mut bits, mut bar) = ([0; 64], 0);
    while bar < 64 {
        (bits[bar], bar) = (1 << bar, bar + 1);
    }
    bits
};

/// pulp's vectors are aligned like their lanes, so that most of them in memory would cross a cache line.
type Aligned<S> = [<S as Lanes>::Alignment; 0];

/// A number in each lane.
#[derive(Clone, Copy)]
pub struct Vector<S: Lanes>(S, S::f64s, Aligned<S>);

/// A truth in each lane.
#[derive(Clone, Copy)]
pub struct Mask<S: Lanes>(S, S::m64s, [(); 0]);

/// A word of 64 bars in each lane, with the earliest bar lowest.
#[derive(Clone, Copy)]
pub struct Bits<S: Lanes>(S, S::u64s, Aligned<S>);

macro_rules! operators {
    ($($type:ident $name:ident $method:ident $lanes:ident,)*) => {$(
        impl<S: Lanes> $name for $type<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$lanes(self.1, other.1), [])
            }
        }
    )*};
}

operators! {
    Vector Add add add_f64s,
    Vector Sub sub sub_f64s,
    Vector Mul mul mul_f64s,
    Vector Div div div_f64s,
    Mask BitAnd bitand and_m64s,
    Mask BitOr bitor or_m64s,
    Bits Add add add_u64s,
    Bits BitAnd bitand and_u64s,
    Bits BitOr bitor or_u64s,
    Bits BitXor bitxor xor_u64s,
}

impl<S: Lanes> Not for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(self.0, self.0.not_m64s(self.1), [])
    }
}

impl<S: Lanes> Not for Bits<S> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(self.0, self.0.not_u64s(self.1), [])
    }
}

impl<S: Lanes> Vector<S> {
    /// `value` in every lane.
    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        Self(simd, simd.splat_f64s(value), [])
    }

    /// Each lane's own `value`.
    #[inline(always)]
    pub fn from_lanes(simd: S, value: impl Fn(usize) -> f64) -> Self {
        let mut vector = Self::splat(simd, 0.0);
        (0..S::F64_LANES).for_each(|lane| *vector.lane_mut(lane) = value(lane));
        vector
    }

    /// The vector at `values[at..]`, which need not be aligned.
    #[inline(always)]
    pub fn load<T: Pod>(simd: S, values: &[T], at: usize) -> Self {
        Self(simd, S::as_simd_f64s(bytemuck::cast_slice(&values[at..at + S::F64_LANES])).0[0], [])
    }

    /// The inverse of [`load`](Self::load).
    #[inline(always)]
    pub fn store<T: Pod>(self, values: &mut [T], at: usize) {
        S::as_mut_simd_f64s(bytemuck::cast_slice_mut(&mut values[at..at + S::F64_LANES])).0[0] =
            self.1;
    }

    /// Eight items from `at` on, each as a vector with a lane for each of the first `rows`.
    #[inline(always)]
    pub fn columns<T: Pod, const N: usize>(
        simd: S,
        rows: &[&[T; N]],
        at: usize,
    ) -> [Self; MAX_LANES] {
        let mut block = [simd.splat_f64s(0.0); MAX_LANES];
        for (place, vector) in block.iter_mut().enumerate() {
            let lane = place % S::F64_LANES;
            *vector = Self::load(simd, rows[lane], at + place - lane).1;
        }
        let mut columns = [Self::splat(simd, 0.0); MAX_LANES];
        for (column, vector) in columns.iter_mut().zip(simd.transpose(block)) {
            column.1 = vector;
        }
        columns
    }

    /// The inverse of [`columns`](Self::columns).
    #[inline(always)]
    pub fn store_columns<const N: usize>(
        columns: [Self; MAX_LANES],
        rows: &mut [&mut [f64; N]],
        at: usize,
    ) {
        let (simd, mut block) = (columns[0].0, [columns[0].1; MAX_LANES]);
        for (vector, column) in block.iter_mut().zip(columns) {
            *vector = column.1;
        }
        for (place, vector) in simd.transpose(block).into_iter().enumerate() {
            let lane = place % S::F64_LANES;
            Self(simd, vector, []).store(rows[lane], at + place - lane);
        }
    }

    /// Its numbers.
    #[inline(always)]
    pub fn lanes(&self) -> &[f64] {
        bytemuck::cast_slice(std::slice::from_ref(&self.1))
    }

    /// One of its numbers.
    #[inline(always)]
    pub fn lane_mut(&mut self, lane: usize) -> &mut f64 {
        &mut bytemuck::cast_slice_mut(std::slice::from_mut(&mut self.1))[lane]
    }

    /// The bits of its numbers.
    #[inline(always)]
    pub fn bits(self) -> Bits<S> {
        Bits(self.0, self.0.transmute_u64s_f64s(self.1), [])
    }

    /// `self · factor + addend`, fused where the level can.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(self.0, self.0.mul_add_e_f64s(self.1, factor.1, addend.1), [])
    }

    /// The lower in each lane.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        Self(self.0, self.0.min_f64s(self.1, other.1), [])
    }

    /// The higher in each lane.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self(self.0, self.0.max_f64s(self.1, other.1), [])
    }

    /// Without their signs.
    #[inline(always)]
    pub fn abs(self) -> Self {
        Self(self.0, self.0.abs_f64s(self.1), [])
    }

    /// With their signs turned.
    #[inline(always)]
    pub fn negated(self) -> Self {
        Self(self.0, self.0.neg_f64s(self.1), [])
    }

    /// See [`Lanes::splice`].
    #[inline(always)]
    pub fn splice(self, high: Self, lanes: usize) -> Self {
        Self(self.0, self.0.splice(self.1, high.1, lanes), [])
    }

    /// The square roots.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(self.0, self.0.sqrt_f64s(self.1), [])
    }

    /// `>`, with no regard for ties.
    #[inline(always)]
    pub fn above(self, other: Self) -> Mask<S> {
        Mask(self.0, self.0.greater_than_f64s(self.1, other.1), [])
    }

    /// `>=`, with no regard for ties.
    #[inline(always)]
    pub fn at_least(self, other: Self) -> Mask<S> {
        Mask(self.0, self.0.greater_than_or_equal_f64s(self.1, other.1), [])
    }

    /// The largest gap at which the two tie.
    #[inline(always)]
    pub fn tie_threshold(self, other: Self) -> Self {
        Self::splat(self.0, ties::TOLERANCE) * Self(self.0, self.0.larger_size(self.1, other.1), [])
    }

    /// [`ties::less`].
    #[inline(always)]
    pub fn clearly_below(self, other: Self) -> Mask<S> {
        (other - self).above(self.tie_threshold(other))
    }

    /// [`ties::difference`].
    #[inline(always)]
    pub fn difference(self, other: Self) -> Self {
        let gap = self - other;
        gap.abs().above(self.tie_threshold(other)).keep(gap)
    }

    /// Of its lanes.
    #[inline(always)]
    pub fn sum(self) -> f64 {
        self.0.reduce_sum_f64s(self.1)
    }

    /// Of its lanes.
    #[inline(always)]
    pub fn greatest(self) -> f64 {
        self.0.reduce_max_f64s(self.1)
    }
}

impl<S: Lanes> Mask<S> {
    /// False in every lane.
    #[inline(always)]
    pub fn none(simd: S) -> Self {
        Bits::splat(simd, 0).has(Bits::splat(simd, 1))
    }

    /// `then` where it holds, and `otherwise` in the other lanes.
    #[inline(always)]
    pub fn pick(self, then: Vector<S>, otherwise: Vector<S>) -> Vector<S> {
        Vector(self.0, self.0.select_f64s(self.1, then.1, otherwise.1), [])
    }

    /// `values` where it holds, and 0 in the other lanes.
    #[inline(always)]
    pub fn keep(self, values: Vector<S>) -> Vector<S> {
        self.pick(values, Vector::splat(self.0, 0.0))
    }

    /// As [`pick`](Self::pick), for words.
    #[inline(always)]
    pub fn pick_bits(self, then: Bits<S>, otherwise: Bits<S>) -> Bits<S> {
        Bits(self.0, self.0.select_u64s(self.1, then.1, otherwise.1), [])
    }

    /// Sets `bit` in the lanes of `words` where it holds.
    #[inline(always)]
    pub fn record(self, words: &mut Bits<S>, bit: Bits<S>) {
        *words = self.pick_bits(*words | bit, *words);
    }

    /// A bit for each lane, with the first lane lowest.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.0.mask_bits(self.1)
    }
}

impl<S: Lanes> Bits<S> {
    /// `word` in every lane.
    #[inline(always)]
    pub fn splat(simd: S, word: u64) -> Self {
        Self(simd, simd.splat_u64s(word), [])
    }

    /// The bit of `bar` in every lane.
    #[inline(always)]
    pub fn of_bar(simd: S, bar: usize) -> Self {
        Self::splat(simd, BITS[bar % 64])
    }

    /// Its words.
    #[inline(always)]
    pub fn lanes(&self) -> &[u64] {
        bytemuck::cast_slice(std::slice::from_ref(&self.1))
    }

    /// `>`, of the words as numbers.
    #[inline(always)]
    pub fn above(self, other: Self) -> Mask<S> {
        Mask(self.0, self.0.greater_than_u64s(self.1, other.1), [])
    }

    /// The lanes that have the one bit of `bit`.
    #[inline(always)]
    pub fn has(self, bit: Self) -> Mask<S> {
        // AVX-512 tests bits in one instruction, and the others can only test for equality.
        if S::X86_LEVEL == 4 {
            (self & bit).any()
        } else {
            Mask(self.0, self.0.equal_u64s((self & bit).1, bit.1), [])
        }
    }

    /// The lanes that have any bit.
    #[inline(always)]
    pub fn any(self) -> Mask<S> {
        !Mask(self.0, self.0.equal_u64s(self.1, self.0.splat_u64s(0)), [])
    }

    /// The bits that any lane has.
    #[inline(always)]
    pub fn union(self) -> u64 {
        self.lanes().iter().fold(0, |union, word| union | word)
    }

    /// Each lane's own `word`.
    #[inline(always)]
    pub fn from_lanes(simd: S, word: impl Fn(usize) -> u64) -> Self {
        Vector::from_lanes(simd, |lane| f64::from_bits(word(lane))).bits()
    }

    #[inline(always)]
    fn map(mut self, change: impl Fn(u64) -> u64) -> Self {
        for word in bytemuck::cast_slice_mut::<_, u64>(std::slice::from_mut(&mut self.1)) {
            *word = change(*word);
        }
        self
    }

    /// The inverse of [`Vector::bits`].
    #[inline(always)]
    pub fn number(self) -> Vector<S> {
        Vector(self.0, self.0.transmute_f64s_u64s(self.1), [])
    }

    /// The bits of `then` where it has one, and those of `otherwise` elsewhere.
    #[inline(always)]
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        (self & then) | (!self & otherwise)
    }

    /// Moves the bit of `bar` to where a number has its sign.
    #[inline(always)]
    pub fn as_sign(self, bar: usize) -> Self {
        self.map(|word| word << (63 - bar))
    }

    /// All ones in the lanes that have that bit, and 0 in the others.
    #[inline(always)]
    pub fn spread_sign(self) -> Self {
        self.map(|word| (word as i64 >> 63) as u64)
    }

    /// Each lane's earliest bit alone.
    #[inline(always)]
    pub fn first(self) -> Self {
        self & self.onwards()
    }

    /// Of a lane with one bit, that bit and all the later ones.
    #[inline(always)]
    pub fn onwards(self) -> Self {
        Self(self.0, self.0.sub_u64s(self.0.splat_u64s(0), self.1), [])
    }

    /// The bits of the bars from each lane's `first_bar` on, which counts from the word's start.
    #[inline(always)]
    pub fn from_bar(first_bar: Vector<S>) -> Self {
        // Adding 2^52 leaves a whole number in the low bits.
        let splat = crate::inlined!(|value: f64| Vector::splat(first_bar.0, value));
        let bar = first_bar.max(splat(0.0)).min(splat(64.0)) + splat((1_u64 << 52) as f64);
        bar.bits().map(|word| u64::MAX.unbounded_shl(word as u32))
    }

    /// The place in the word of each lane's one bit.
    #[inline(always)]
    pub fn place(self) -> Vector<S> {
        Vector::from_lanes(self.0, |lane| self.lanes()[lane].trailing_zeros().into())
    }

    /// The last bar's bit, as the first.
    #[inline(always)]
    pub fn carry(self) -> Self {
        self.map(|word| word >> 63)
    }

    /// The bits one bar later, given the word `before`.
    #[inline(always)]
    pub fn delayed(self, before: Self) -> Self {
        (self + self) | before.carry()
    }
}

/// The largest magnitude of `values`, which are whole words long.
#[inline(always)]
pub fn magnitude<S: Lanes>(simd: S, values: &[f64]) -> f64 {
    let mut largest = [Vector::splat(simd, 0.0); 4];
    for block in values.chunks_exact(4 * S::F64_LANES) {
        for (at, largest) in largest.iter_mut().enumerate() {
            *largest = largest.max(Vector::load(simd, block, at * S::F64_LANES).abs());
        }
    }
    largest[0].max(largest[1]).max(largest[2].max(largest[3])).greatest()
}
