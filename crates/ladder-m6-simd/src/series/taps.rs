//! Forms that are ready to run: their values, and the bound on their error in a tile.

use std::ops::Range;

use ladder_rules::Id;

use super::form::{Form, MAX_ORDER, MAX_TAPS, Tap};
use super::store::{Bounds, Store};
use super::sums::Extent;
use crate::simd::Lanes;
use crate::tile::{TILE_BARS, WORD_BARS};
use crate::vector::{ROUNDING, Vector};

/// Covers whatever underflow loses, the squares of a standard deviation included.
pub(super) const ERROR_FLOOR: f64 = 1e-100;
/// Covers the products of two roundings, which the bounds leave out.
pub(super) const SLACK: f64 = 1.01;
/// The roundings that one operation on a form adds to a tap's weight, merging aside.
const ROUNDINGS_PER_STEP: f64 = 4.0;
/// The vectors in flight, which hide the latency of two multiply-add ports.
pub(super) const BLOCK: usize = 8;

/// A form's places in [`Taps`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Linear {
    reads: (u32, u32),
    terms: (u32, u32),
    constant: f64,
    constant_gain: f64,
    /// It is 0 for a form that is one stored series or a constant.
    noise: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Read {
    pub(super) series: Id,
    pub(super) lag: usize,
    weight: f64,
}

/// All that a form takes from one source, as the bound needs it.
#[derive(Clone, Copy, Debug)]
struct Term {
    source: Id,
    table: Option<usize>,
    centres: f64,
    gain: f64,
    /// The error that it takes on for each unit of the magnitude of each order.
    error_per_order: [f64; MAX_ORDER + 1],
}

/// A form in one tile.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Scale {
    /// What to add to the taps.
    offset: f64,
    pub(super) bounds: Bounds,
}

#[derive(Debug, Default)]
pub(super) struct Taps {
    reads: Vec<Read>,
    terms: Vec<Term>,
}

impl Taps {
    /// `table` is given a source, the order and the reach of its taps. It returns a table that has
    /// those, and the series that hold its sums.
    pub(super) fn add(
        &mut self,
        form: &Form,
        taps: &[Tap],
        mut table: impl FnMut(Id, usize, usize) -> (usize, [Id; MAX_ORDER + 2]),
    ) -> Linear {
        let starts = (self.reads.len() as u32, self.terms.len() as u32);
        // A weight is rounded as it is made and as it is merged, and its product as it is added.
        let roundings = 2.0 * taps.len() as f64 + ROUNDINGS_PER_STEP * form.depth as f64;
        let roundings = if form.depth == 0 { 0.0 } else { roundings + 4.0 };
        for taps in taps.chunk_by(|a, b| a.source == b.source) {
            let Tap { source, order, .. } = taps[taps.len() - 1];
            let reach = taps.iter().map(|tap| tap.lag).max().unwrap_or(0);
            let table = (order > 0).then(|| table(source, order, reach));
            let (mut centres, mut gain, mut gross) = (0.0, 0.0, [0.0; MAX_ORDER + 1]);
            for tap in taps {
                let sums = table.filter(|_| tap.order > 0).map(|(_, sums)| sums[tap.order]);
                self.reads.push(Read {
                    series: sums.unwrap_or(source),
                    lag: tap.lag,
                    weight: tap.weight,
                });
                (centres, gain) = (centres + tap.centres, gain + tap.gain);
                gross[tap.order] += tap.gross;
            }
            // Each step of a running sum is rounded once. That slip reaches the result through the
            // running sum of the weights on its order and on those above. Those weights add up to 0,
            // so their running sum is at most half their magnitude, for each bar that they span.
            let (mut error_per_order, mut carried) = ([0.0; MAX_ORDER + 1], 0.0);
            for order in (0..=order).rev() {
                let spread = (carried + gross[order]) * reach as f64 / 2.0;
                carried = if order > 0 { spread } else { 0.0 };
                error_per_order[order] = ROUNDING * (carried + roundings * gross[order]);
            }
            let table = table.map(|(at, _)| at);
            self.terms.push(Term { source, table, centres, gain, error_per_order });
        }
        Linear {
            reads: (starts.0, self.reads.len() as u32),
            terms: (starts.1, self.terms.len() as u32),
            constant: form.constant,
            constant_gain: form.constant_gain,
            noise: form.noise + roundings * ROUNDING,
        }
    }

    #[inline(always)]
    pub(super) fn reads(&self, form: &Linear) -> &[Read] {
        &self.reads[form.reads.0 as usize..form.reads.1 as usize]
    }

    /// The stored series that `form` is made from.
    pub(super) fn sources(&self, form: &Linear) -> impl Iterator<Item = Id> {
        self.terms[form.terms.0 as usize..form.terms.1 as usize].iter().map(|term| term.source)
    }

    #[inline(always)]
    pub(super) fn scale(&self, form: &Linear, store: &Store, extents: &[Extent]) -> Scale {
        let (mut offset, mut magnitude) = (form.constant, form.constant_gain);
        let mut error = if form.noise > 0.0 { ERROR_FLOOR } else { 0.0 };
        for term in &self.terms[form.terms.0 as usize..form.terms.1 as usize] {
            let source = store.row(term.source).bounds();
            magnitude += term.gain * (source.magnitude + source.error);
            error += term.gain * source.error + term.error_per_order[0] * source.magnitude;
            if let Some(table) = term.table {
                let Extent { centre, magnitudes } = &extents[table];
                offset += term.centres * centre;
                let orders = term.error_per_order.iter().zip(magnitudes).skip(1);
                error += orders.map(|(per, magnitude)| per * magnitude).sum::<f64>();
            }
        }
        let error = SLACK * (error + form.noise * magnitude);
        Scale { offset, bounds: Bounds { magnitude: magnitude + error, error } }
    }

    /// Hands `each` the form's values over `bars` of the tile, which are whole words, a block at a time.
    #[inline(always)]
    pub(super) fn blocks<S: Lanes>(
        &self,
        simd: S,
        store: &Store,
        (form, scale): (&Linear, &Scale),
        bars: Range<usize>,
        mut each: impl FnMut(usize, [Vector<S>; BLOCK]),
    ) {
        const { assert!(WORD_BARS.is_multiple_of(BLOCK * S::F64_LANES)) };
        static NOTHING: [f64; TILE_BARS] = [0.0; TILE_BARS];
        let (reads, mut taps) = (self.reads(form), [(&NOTHING, 0.0); 2 * MAX_TAPS]);
        for (tap, read) in taps.iter_mut().zip(reads) {
            *tap = (store.number(read.series, read.lag), read.weight);
        }
        let block_bars = BLOCK * S::F64_LANES;
        for at in (bars.start / block_bars..bars.end.min(TILE_BARS) / block_bars)
            .map(|block| block * block_bars)
        {
            let mut sums = [Vector::splat(simd, scale.offset); BLOCK];
            for &(values, weight) in &taps[..reads.len()] {
                for (place, sum) in sums.iter_mut().enumerate() {
                    *sum = Vector::splat(simd, weight)
                        .mul_add(Vector::load(simd, values, at + place * S::F64_LANES), *sum);
                }
            }
            each(at, sums);
        }
    }
}
