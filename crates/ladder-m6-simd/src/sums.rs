//! The running sums that forms tap, for one strip of bars, and the bound on a form's error.
//!
//! A running sum that never restarts loses a digit each time that it grows tenfold. These start
//! from 0 in the middle of each strip and run both ways, over the series less its value there. A
//! window's taps cancel any starting values, so that choice changes nothing but the rounding.

use std::ops::Range;

use ladder_core::ties;
use ladder_rules::Id;

use crate::bits::WORD_BARS;
use crate::form::{Form, MAX_ORDER, ROUNDING, Source};
use crate::simd::{Lanes, larger, magnitude, vectorized};
use crate::store::Store;

/// Covers whatever underflow loses, the squares of a standard deviation included.
const ERROR_FLOOR: f64 = 1e-100;
/// Covers the products of two roundings, which the bounds leave out.
const SLACK: f64 = 1.01;
/// The roundings that one operation on a form adds to a tap's weight, merging aside.
const ROUNDINGS_PER_STEP: f64 = 4.0;
/// Rows start on a cache line, so that a tap with no lag never loads across two.
const LINE_VALUES: usize = 8;

/// Two constants have no tables, and are still read a strip at a time.
const STRIP_ROOM: usize = crate::screen::STRIP_BARS;

/// One source's rows in the arena. Row `k` is its running sum of order `k`.
#[derive(Debug)]
struct Table {
    source: Source,
    order: usize,
    /// The bars before the strip that each row holds.
    halo: usize,
    /// Where each row starts. A series with a `Std` has the sum of squares as one more.
    rows: Vec<usize>,
    has_squares: bool,
}

/// What bounds a table's values in one strip.
#[derive(Clone, Copy, Debug, Default)]
struct Bounds {
    centre: f64,
    /// The magnitude of each row, and of the sum of squares last.
    rows: [f64; MAX_ORDER + 2],
    /// The magnitude of the series less its centre.
    deviation: f64,
    /// The error of row 0, which only a `Std` has.
    error: f64,
}

/// Where the tables of some forms lie in an arena.
#[derive(Debug, Default)]
pub(crate) struct Layout {
    tables: Vec<Table>,
    values: usize,
}

/// A form, with its taps as places in the arena.
#[derive(Debug)]
pub(crate) struct Taps {
    /// Where each tap reads for the strip's first bar, and its weight.
    taps: Vec<(usize, f64)>,
    constant: f64,
    constant_gain: f64,
    noise: f64,
    parts: Vec<Part>,
}

/// A term of a form, as the bound needs it.
#[derive(Debug)]
struct Part {
    table: usize,
    centres: f64,
    gain: f64,
    /// The error that the term takes on for each unit of each row's magnitude.
    error_per_row: [f64; MAX_ORDER + 1],
}

/// A form in one strip.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Scale {
    /// What to add to the taps.
    offset: f64,
    /// No value, of the reference or of the taps, is larger than this.
    pub(crate) magnitude: f64,
    /// The taps are never further than this from the reference's value.
    pub(crate) error: f64,
}

impl Layout {
    pub(crate) fn new<'a>(forms: impl Iterator<Item = &'a Form>, strip_bars: usize) -> Self {
        let mut wants = std::collections::BTreeMap::<Source, (usize, usize, bool)>::new();
        for term in forms.flat_map(|form| &form.terms) {
            let mut want = |source, order: usize, halo: usize, squares: bool| {
                let wanted = wants.entry(source).or_default();
                *wanted = (wanted.0.max(order), wanted.1.max(halo), wanted.2 || squares);
            };
            want(term.source, term.order(), term.reach(), false);
            if let Source::Std(x, bars) = term.source {
                want(Source::Exact(x), 1, bars, true);
            }
        }
        let mut layout = Self::default();
        for (source, (order, halo, has_squares)) in wants {
            let halo = halo.next_multiple_of(LINE_VALUES);
            let count = order + 1 + usize::from(has_squares);
            let rows = (0..count).map(|row| layout.values + row * (halo + strip_bars)).collect();
            layout.values += count * (halo + strip_bars);
            layout.tables.push(Table { source, order, halo, rows, has_squares });
        }
        layout
    }

    pub(crate) fn bytes(&self) -> usize {
        8 * self.values
    }

    /// Each exact series that the tables read, and how many bars before a strip they read it.
    pub(crate) fn reads(&self) -> impl Iterator<Item = (Id, usize)> {
        self.tables.iter().map(|table| (table.source.series(), table.halo))
    }

    fn table(&self, source: Source) -> usize {
        self.tables.partition_point(|table| table.source < source)
    }

    pub(crate) fn taps(&self, form: &Form) -> Taps {
        // A weight is rounded as it is made and as it is merged, and its product as it is added.
        let roundings = 2.0 * form.tap_count() as f64 + ROUNDINGS_PER_STEP * form.depth as f64;
        let mut taps = Vec::with_capacity(form.tap_count());
        let parts = form.terms.iter().map(|term| {
            let at = self.table(term.source);
            let Table { halo, rows, .. } = &self.tables[at];
            taps.extend(term.taps.iter().map(|tap| (rows[tap.order] + halo - tap.lag, tap.weight)));
            // Each step of a running sum is rounded once. That slip reaches the result through the
            // running sum of the weights on its row and on those above. Those weights add up to 0,
            // so their running sum is at most half their magnitude, for each bar that they span.
            let (mut error_per_row, mut carried) = ([0.0; MAX_ORDER + 1], 0.0);
            for order in (0..=term.order()).rev() {
                let gross: f64 =
                    term.taps.iter().filter(|tap| tap.order == order).map(|tap| tap.gross).sum();
                carried =
                    if order > 0 { (carried + gross) * term.reach() as f64 / 2.0 } else { 0.0 };
                error_per_row[order] = ROUNDING * (carried + roundings * gross);
            }
            Part { table: at, centres: term.centres, gain: term.gain, error_per_row }
        });
        let parts = parts.collect();
        // The further roundings are those of the centres and the constant.
        let noise = form.noise + (roundings + 4.0) * ROUNDING;
        Taps { taps, constant: form.constant, constant_gain: form.constant_gain, noise, parts }
    }
}

/// The tables of one strip.
#[derive(Debug)]
pub(crate) struct Sums<'a> {
    layout: &'a Layout,
    buffer: Vec<f64>,
    /// Where the arena starts in `buffer`, on a cache line.
    origin: usize,
    bounds: Vec<Bounds>,
}

impl<'a> Sums<'a> {
    pub(crate) fn new(layout: &'a Layout) -> Self {
        let buffer = vec![0.0; layout.values.max(STRIP_ROOM) + LINE_VALUES];
        let origin = buffer.as_ptr().align_offset(8 * LINE_VALUES).min(LINE_VALUES);
        Self { layout, buffer, origin, bounds: vec![Bounds::default(); layout.tables.len()] }
    }

    /// Fills the tables for the bars of `strip`, rounded up to whole words.
    pub(crate) fn load<S: Lanes>(&mut self, simd: S, store: &Store, strip: Range<usize>) {
        let bars = strip.len().next_multiple_of(WORD_BARS);
        let arena = &mut self.buffer[self.origin..];
        for (at, table) in self.layout.tables.iter().enumerate() {
            self.bounds[at] = match table.source {
                Source::Exact(id) => {
                    store.copy_clamped(
                        id,
                        strip.clone(),
                        table.halo,
                        &mut arena[table.rows[0]..][..table.halo + bars],
                    );
                    vectorized!(simd, integrate(arena, table, table.halo + bars))
                }
                Source::Std(x, window_bars) => {
                    // Exact sources sort first, so this one's sums are ready.
                    let of = self.layout.table(Source::Exact(x));
                    let (before, row) = arena.split_at_mut(table.rows[0]);
                    let (sums, bounds) = (&self.layout.tables[of], &self.bounds[of]);
                    vectorized!(simd, deviate(before, sums, bounds, window_bars, &mut row[..bars]))
                }
            };
        }
    }

    #[inline(always)]
    pub(crate) fn scale(&self, form: &Taps) -> Scale {
        let (mut offset, mut magnitude, mut error) =
            (form.constant, form.constant_gain, ERROR_FLOOR);
        for part in &form.parts {
            let bounds = &self.bounds[part.table];
            offset += part.centres * bounds.centre;
            magnitude += part.gain * (bounds.rows[0] + bounds.error);
            error += part.gain * bounds.error;
            error +=
                part.error_per_row.iter().zip(bounds.rows).map(|(per, row)| per * row).sum::<f64>();
        }
        let error = SLACK * (error + form.noise * magnitude);
        Scale { offset, magnitude: magnitude + error, error }
    }

    /// The form's value at bar `at` of the strip.
    #[inline(always)]
    pub(crate) fn value(&self, form: &Taps, scale: &Scale, at: usize) -> f64 {
        form.taps.iter().fold(scale.offset, |sum, &(from, weight)| {
            sum + weight * self.buffer[self.origin + from + at]
        })
    }

    /// A word of values from bar `at` of the strip, for a form that is one series or a constant.
    #[inline(always)]
    pub(crate) fn exact_word(&self, form: &Taps, scale: &Scale, at: usize) -> [f64; WORD_BARS] {
        let series = form
            .taps
            .first()
            .and_then(|&(from, _)| self.buffer[self.origin + from + at..].first_chunk());
        series.copied().unwrap_or([scale.offset; WORD_BARS])
    }

    /// The form's value at each bar of the strip, rounded to f32. `out` is whole words long.
    #[inline(always)]
    pub(crate) fn values<S: Lanes>(&self, simd: S, form: &Taps, scale: &Scale, out: &mut [f32]) {
        // Eight vectors in flight hide the latency of two multiply-add ports. Twelve spread the cost
        // of fetching each tap further, and still fit 16 registers.
        let done = self.blocks::<S, 12>(simd, form, scale, 0, out);
        self.blocks::<S, 4>(simd, form, scale, done, out);
    }

    /// Fills as many whole blocks of `out` as there are from `start` on, and returns their end.
    #[inline(always)]
    fn blocks<S: Lanes, const ROWS: usize>(
        &self,
        simd: S,
        form: &Taps,
        scale: &Scale,
        mut start: usize,
        out: &mut [f32],
    ) -> usize {
        let block_bars = ROWS * S::F64_LANES;
        for out in out[start..].chunks_exact_mut(block_bars) {
            let arena = &self.buffer[self.origin + start..];
            let last = arena.len().checked_sub(block_bars).expect("the arena holds a strip");
            let mut sums = [simd.splat_f64s(scale.offset); ROWS];
            for &(from, weight) in &form.taps {
                // One test, from which the compiler can tell that the whole block is in bounds.
                assert!(from <= last);
                let (values, weight) =
                    (S::as_simd_f64s(&arena[from..][..block_bars]).0, simd.splat_f64s(weight));
                for row in 0..ROWS {
                    sums[row] = simd.mul_add_e_f64s(weight, values[row], sums[row]);
                }
            }
            for (out, &sum) in out.iter_mut().zip(bytemuck::cast_slice::<_, f64>(&sums)) {
                *out = sum as f32;
            }
            start += block_bars;
        }
        start
    }
}

/// Makes a table's running sums from its row 0.
#[inline(always)]
fn integrate(arena: &mut [f64], table: &Table, bars: usize) -> Bounds {
    let (series, sums) = arena.split_at_mut(table.rows[0] + bars);
    let series = &series[table.rows[0]..];
    let mut bounds = Bounds { centre: series[bars / 2], ..Bounds::default() };
    bounds.rows[0] = magnitude(series);
    if table.order == 0 {
        return bounds;
    }
    let (stride, centre) = (table.rows[1] - table.rows[0], bounds.centre);
    let sums = &mut sums[stride - bars..];
    let step = |x: f64| x - centre;
    match table.order {
        1 => sum_outwards::<1>(series, step, sums, stride),
        2 => sum_outwards::<2>(series, step, sums, stride),
        3 => sum_outwards::<3>(series, step, sums, stride),
        _ => sum_outwards::<MAX_ORDER>(series, step, sums, stride),
    }
    for order in 1..=table.order {
        bounds.rows[order] = magnitude(&sums[(order - 1) * stride..][..bars]);
    }
    if table.has_squares {
        let squares = &mut sums[table.order * stride..];
        sum_outwards::<1>(series, |x| step(x) * step(x), squares, stride);
        bounds.rows[MAX_ORDER + 1] = magnitude(&squares[..bars]);
        bounds.deviation = series.iter().fold(0.0, |most, &x| larger(most, step(x).abs()));
    }
    bounds
}

/// Running sums of `step(x)`, of each order to `ORDERS`, that are all 0 at the middle bar. The two
/// directions share a loop, which hides half the latency of the additions. The length is even.
#[inline(always)]
fn sum_outwards<const ORDERS: usize>(
    series: &[f64],
    step: impl Fn(f64) -> f64,
    sums: &mut [f64],
    stride: usize,
) {
    let middle = series.len() / 2;
    let mut rows = sums.chunks_mut(stride);
    let rows: [_; ORDERS] = std::array::from_fn(|_| {
        rows.next().expect("a row for each order")[..2 * middle].split_at_mut(middle)
    });
    let (earlier, later) = series[..2 * middle].split_at(middle);
    let (mut up, mut down) = ([0.0; ORDERS], [0.0; ORDERS]);
    for (away, &x) in later.iter().enumerate().take(middle) {
        let back = middle - 1 - away;
        let (mut rise, mut fall) = (step(x), step(earlier[back]));
        for order in 0..ORDERS {
            up[order] += rise;
            (rows[order].1[away], rows[order].0[back]) = (up[order], down[order]);
            (rise, fall, down[order]) = (up[order], down[order], down[order] - fall);
        }
    }
}

/// Fills `out` with the standard deviation over `window_bars`, from the sums of `table`.
#[inline(always)]
fn deviate(
    arena: &[f64],
    table: &Table,
    of: &Bounds,
    window_bars: usize,
    out: &mut [f64],
) -> Bounds {
    let (n, bars) = (window_bars as f64, out.len());
    let row = |row: usize, lag: usize| &arena[table.rows[row] + table.halo - lag..][..bars];
    let [sum, sum_before, squares, squares_before] = [
        row(1, 0),
        row(1, window_bars),
        row(table.order + 1, 0),
        row(table.order + 1, window_bars),
    ];
    let share = 1.0 / n;
    for at in 0..bars {
        let mean = (sum[at] - sum_before[at]) * share;
        out[at] = larger((squares[at] - squares_before[at]) * share - mean * mean, 0.0).sqrt();
    }
    // Two variances that differ by e have roots that differ by at most √e. The reference's own mean
    // is off by up to n roundings, and it snaps to 0 where the window's ends tie.
    let (sums, squares, deviation) = (of.rows[1], of.rows[MAX_ORDER + 1], of.deviation);
    let variance_error =
        2.0 * ROUNDING * (squares + 2.0 * deviation * sums + 10.0 * deviation * deviation);
    let error =
        variance_error.sqrt() + ((3.0 * n + 16.0) * ROUNDING + ties::TOLERANCE) * of.rows[0];
    let mut bounds = Bounds { error, ..Bounds::default() };
    bounds.rows[0] = SLACK * deviation + error;
    bounds
}
