//! Forms that are ready to run: their values, and the bound on their error in a tile.

use std::ops::Range;

use ladder_rules::Id;
use ladder_simd::{Lanes, ROUNDING, Vector};

use super::form::{Form, MAX_ORDER, MAX_TAPS, Tap};
use super::store::{Bounds, LINE_VALUES, Store};
use super::sums::Extent;
use crate::tile::{TILE_BARS, WORD_BARS};

/// Covers whatever underflow loses, the squares of a standard deviation included.
pub(super) const ERROR_FLOOR: f64 = 1e-100;
/// Covers the products of two roundings, which the bounds leave out.
pub(super) const SLACK: f64 = 1.01;
/// The roundings that one operation on a form adds to a tap's weight, merging aside.
const ROUNDINGS_PER_STEP: f64 = 4.0;
/// The vectors in flight, which hide the latency of two multiply-add ports.
pub(super) const BLOCK: usize = 8;
/// With fewer taps, shifting their sums costs more than their unaligned loads.
const LEAST_TAPS_BY_LINES: usize = 10;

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
        self.reads[starts.0 as usize..].sort_unstable_by_key(|read| read.lag % LINE_VALUES);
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
        static NOTHING: [f64; TILE_BARS + LINE_VALUES] = [0.0; _];
        let reads = self.reads(form);
        // Where a vector is a cache line, a load that is not aligned takes as long as two. So many taps
        // are added up on whole lines, and each sum of those with one offset is shifted once.
        let is_by_lines = S::F64_LANES == LINE_VALUES && reads.len() >= LEAST_TAPS_BY_LINES;
        let (mut taps, mut offsets) = ([(&NOTHING, 0.0); 2 * MAX_TAPS], [0; LINE_VALUES]);
        for (tap, read) in taps.iter_mut().zip(reads) {
            let lag = if is_by_lines { read.lag.next_multiple_of(LINE_VALUES) } else { read.lag };
            *tap = (store.row(read.series).lagged(lag), read.weight);
            offsets[read.lag % LINE_VALUES] += 1;
        }
        let block_bars = BLOCK * S::F64_LANES;
        for at in (bars.start / block_bars..bars.end.min(TILE_BARS) / block_bars)
            .map(|block| block * block_bars)
        {
            let mut sums = [Vector::splat(simd, scale.offset); BLOCK];
            let (plain, mut rest) =
                taps.split_at(if is_by_lines { offsets[0] } else { reads.len() });
            add_taps(simd, plain, at, &mut sums);
            for offset in (1..LINE_VALUES).filter(|&offset| is_by_lines && offsets[offset] > 0) {
                let mut lines = [Vector::splat(simd, 0.0); BLOCK + 1];
                add_taps(
                    simd,
                    rest.split_off(..offsets[offset]).unwrap_or_default(),
                    at,
                    &mut lines,
                );
                for (place, sum) in sums.iter_mut().enumerate() {
                    *sum = *sum + lines[place].splice(lines[place + 1], LINE_VALUES - offset);
                }
            }
            each(at, sums);
        }
    }
}

#[inline(always)]
fn add_taps<S: Lanes, const N: usize>(
    simd: S,
    taps: &[(&[f64; TILE_BARS + LINE_VALUES], f64)],
    at: usize,
    sums: &mut [Vector<S>; N],
) {
    for &(values, weight) in taps {
        for (place, sum) in sums.iter_mut().enumerate() {
            *sum = Vector::splat(simd, weight)
                .mul_add(Vector::load(simd, values, at + place * S::F64_LANES), *sum);
        }
    }
}
