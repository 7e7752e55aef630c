//! The first test of a comparison: the sign of its gap in f32.
//!
//! A gap is a weighted sum of a few rows that many comparisons share, such as a close, a mean and a
//! deviation. `docs/bounds.md` derives its margin.

use std::ops::Range;

use ladder_core::ties;
use ladder_rules::{Binary, Graph, Id, Node};
use ladder_simd::{BITS, Bits, Lanes, Vector, inlined};

use super::form::scaling;
use super::store::{Bounds, Store};
use super::sums::Extent;
use super::taps::{BLOCK, Linear, Taps};
use crate::tile::{TILE_WORDS, Tile, WORD_BARS, Words, set_bits};

const MAX_PARTS: usize = 4;
/// The operations that are opened up to find a side's parts. Each adds a tie to the gap's noise.
const MAX_OPERATIONS: usize = 3;
/// Within these, no product of a weight and a value overflows f32, and underflow loses next to nothing.
const WEIGHTS: Range<f64> = 1e-6..1e6;
const MAGNITUDES: Range<f64> = 1e-30..1e30;
/// The roundings to f32 that a part meets: its own, its weight's, its product's, and one in each sum.
const ROUNDINGS: f64 = 3.0 + MAX_PARTS as f64;
/// Covers the rounding of a margin, and of the gap that it is held against.
pub(super) const MARGIN_SLACK: f64 = 1.001;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Part {
    /// Its f32 row, or its node until it has one.
    pub(super) row: u32,
    weight: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Gap {
    parts: [Part; MAX_PARTS],
    count: usize,
    constant: f64,
    /// The sum of the magnitudes that were added to make `constant`.
    constant_gain: f64,
    /// Its one row is the gap itself, whose sign rounding keeps.
    is_whole: bool,
}

/// A form's tile in f32.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Rounded {
    values: [[f32; WORD_BARS]; TILE_WORDS],
    /// The lowest and the highest value of each word, where `has_ranges`.
    ranges: [[f32; TILE_WORDS]; 2],
    has_ranges: bool,
    bounds: Bounds,
}

impl Gap {
    /// The first of `sides` less the second, with as many parts as fit.
    pub(super) fn of(graph: &Graph, is_exact: &[bool], [a, b]: [Id; 2]) -> Self {
        let with = |operations: usize| {
            let mut gap = Self::default();
            gap.add(graph, is_exact, (a, 1.0), operations)?;
            gap.add(graph, is_exact, (b, -1.0), operations).map(|()| gap)
        };
        with(MAX_OPERATIONS).or_else(|| with(0)).expect("two parts fit")
    }

    pub(super) fn whole(row: u32) -> Self {
        Self {
            parts: [Part { row, weight: 1.0 }; MAX_PARTS],
            count: 1,
            is_whole: true,
            ..Self::default()
        }
    }

    fn add(
        &mut self,
        graph: &Graph,
        is_exact: &[bool],
        (id, weight): (Id, f64),
        operations: usize,
    ) -> Option<()> {
        let node = graph.nodes()[id];
        let mut add = |x: Id, weight: f64| self.add(graph, is_exact, (x, weight), operations - 1);
        match (node, scaling(graph, node)) {
            (Node::Constant(bits), _) => {
                let value = weight * f64::from_bits(bits);
                (self.constant, self.constant_gain) =
                    (self.constant + value, self.constant_gain + value.abs());
                return Some(());
            }
            _ if is_exact[id] || operations == 0 => {}
            (_, Some((x, factor))) if WEIGHTS.contains(&(weight * factor).abs()) => {
                return add(x, weight * factor);
            }
            (Node::Binary(Binary::Add, [a, b]), _) => return add(a, weight).and(add(b, weight)),
            (Node::Binary(Binary::Subtract, [a, b]), _) => {
                return add(a, weight).and(add(b, -weight));
            }
            _ => {}
        }
        *self.parts.get_mut(self.count)? = Part { row: id as u32, weight: weight as f32 };
        self.count += 1;
        Some(())
    }

    pub(super) fn parts(&self) -> &[Part] {
        &self.parts[..self.count]
    }

    pub(super) fn parts_mut(&mut self) -> &mut [Part] {
        &mut self.parts[..self.count]
    }

    /// Writes the bars at which it is below 0 and above. Returns a bit for each word that has a bar
    /// too close to tell.
    #[inline(always)]
    pub(super) fn signs<S: Lanes>(
        &self,
        simd: S,
        rows: &[Rounded],
        tile: Tile,
        order: &mut [Words; 2],
    ) -> u64 {
        match self.count {
            1 => self.signs_of::<S, 1>(simd, rows, tile, order),
            2 => self.signs_of::<S, 2>(simd, rows, tile, order),
            3 => self.signs_of::<S, 3>(simd, rows, tile, order),
            _ => self.signs_of::<S, MAX_PARTS>(simd, rows, tile, order),
        }
    }

    #[inline(always)]
    fn signs_of<S: Lanes, const PARTS: usize>(
        &self,
        simd: S,
        all: &[Rounded],
        tile: Tile,
        order: &mut [Words; 2],
    ) -> u64 {
        let (mut rows, mut weights) = ([&all[0]; PARTS], [simd.splat_f32s(0.0); PARTS]);
        let (mut error, mut magnitude, mut largest, mut has_ranges) =
            (0.0, self.constant_gain, self.constant_gain, true);
        for (at, part) in self.parts[..PARTS].iter().enumerate() {
            (rows[at], weights[at]) = (&all[part.row as usize], simd.splat_f32s(part.weight));
            let (weight, bounds) = (f64::from(part.weight.abs()), rows[at].bounds);
            (error, magnitude) =
                (error + weight * bounds.error, magnitude + weight * bounds.magnitude);
            (largest, has_ranges) = (largest + bounds.magnitude, has_ranges & rows[at].has_ranges);
        }
        if largest >= MAGNITUDES.end {
            return !0;
        }
        let noise = ROUNDINGS * f64::from(f32::EPSILON) / 2.0
            + (MAX_OPERATIONS + 1) as f64 * ties::TOLERANCE;
        let error = if self.is_whole { error } else { error + noise * magnitude };
        let margin = simd.splat_f32s((MARGIN_SLACK * error + MAGNITUDES.start) as f32);
        let sum = inlined!(|values: [&[f32]; PARTS], at: usize| {
            let mut sum = simd.splat_f32s(self.constant as f32);
            for (values, weight) in values.into_iter().zip(weights) {
                sum = simd.mul_add_e_f32s(weight, S::as_simd_f32s(values).0[at], sum);
            }
            sum
        });

        // Each step of the sum keeps order, so the ends of the parts' ranges give the ends of its own.
        let (mut below, mut above) = (0, 0);
        if has_ranges {
            let (mut lowest, mut highest) = ([&[][..]; PARTS], [&[][..]; PARTS]);
            for (at, row) in rows.into_iter().enumerate() {
                let flips = usize::from(self.parts[at].weight < 0.0);
                (lowest[at], highest[at]) = (&row.ranges[flips], &row.ranges[1 - flips]);
            }
            for at in 0..TILE_WORDS / S::F32_LANES {
                below |=
                    simd.sign_bits(simd.add_f32s(sum(highest, at), margin)) << (at * S::F32_LANES);
                above |=
                    simd.sign_bits(simd.sub_f32s(margin, sum(lowest, at))) << (at * S::F32_LANES);
            }
        }
        let ([less, greater], mut close_words) = (order, 0);
        for at in (0..TILE_WORDS / S::F64_LANES).map(|place| place * S::F64_LANES) {
            let is_below = Bits::splat(simd, below).has(Vector::load(simd, &BITS, at).bits());
            let words = is_below.pick_bits(Bits::splat(simd, !0), Bits::splat(simd, 0));
            words.number().store(less, at);
            (!words).number().store(greater, at);
        }
        for word in
            set_bits(!(below | above) & ((1 << tile.words()) - 1)).map(|word| word % TILE_WORDS)
        {
            let mut values = [&[][..]; PARTS];
            values.iter_mut().zip(rows).for_each(|(values, row)| *values = &row.values[word]);
            let (mut signs, mut least) = (0, margin);
            for at in 0..WORD_BARS / S::F32_LANES {
                let gap = sum(values, at);
                signs |= simd.sign_bits(gap) << (at * S::F32_LANES);
                least = if at == 0 {
                    simd.abs_f32s(gap)
                } else {
                    simd.min_f32s(least, simd.abs_f32s(gap))
                };
            }
            (less[word], greater[word]) = (signs, !signs);
            close_words |= u64::from(simd.sign_bits(simd.sub_f32s(least, margin)) != 0) << word;
        }
        close_words
    }
}

impl Rounded {
    pub(super) const ZERO: Self = Self {
        values: [[0.0; WORD_BARS]; TILE_WORDS],
        ranges: [[0.0; TILE_WORDS]; 2],
        has_ranges: false,
        bounds: Bounds { magnitude: 0.0, error: 0.0 },
    };

    #[inline(always)]
    pub(super) fn fill<S: Lanes>(
        &mut self,
        simd: S,
        (store, taps, extents): (&Store, &Taps, &[Extent]),
        form: &Linear,
        with_ranges: bool,
    ) {
        let scale = taps.scale(form, store, extents);
        (self.bounds, self.has_ranges) = (scale.bounds, with_ranges);
        let out = self.values.as_flattened_mut();
        let round = inlined!(|at: usize, block: [Vector<S>; BLOCK]| {
            for (out, values) in
                out[at..][..BLOCK * S::F64_LANES].chunks_exact_mut(S::F64_LANES).zip(&block)
            {
                out.iter_mut().zip(values.lanes()).for_each(|(out, &value)| *out = value as f32);
            }
        });
        taps.blocks(simd, store, (form, &scale), 0..store.tile.padded_bars(), round);
        for word in 0..if with_ranges { store.tile.words() } else { 0 } {
            let values = S::as_simd_f32s(&self.values[word]).0;
            let (mut low, mut high) = (values[0], values[0]);
            for &values in &values[1..] {
                (low, high) = (simd.min_f32s(low, values), simd.max_f32s(high, values));
            }
            (self.ranges[0][word], self.ranges[1][word]) =
                (simd.reduce_min_f32s(low), simd.reduce_max_f32s(high));
        }
    }
}
