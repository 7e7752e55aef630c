//! The steps on a row, which has a value for each symbol at one time. NaN stands for one that has not started.

use ladder_core::ties;
use ladder_reference::portfolio::series::UNRANKED;
use ladder_rules::{Across, Binary, Compare, Node};
use ladder_simd::{Lanes, kernel};

use crate::places::Places;

/// In place of the latest bar of a symbol that is not listed.
pub(crate) const UNLISTED: u32 = u32::MAX;

/// For each of `lags`, fills its row of `rows` with a column so many bars before each symbol's latest. Each of `columns` has
/// a symbol's values from a first bar on. A few symbols go at a time, whose values then stay in cache.
pub(crate) fn read(
    columns: &[(&[f64], usize)],
    bars: &[u32],
    lags: &[(usize, usize)],
    rows: &mut [Vec<f64>],
) {
    const SYMBOLS: usize = 8;
    for (first, (columns, bars)) in
        (0..).step_by(SYMBOLS).zip(columns.chunks(SYMBOLS).zip(bars.chunks(SYMBOLS)))
    {
        let mut known = [&[][..]; SYMBOLS];
        for ((known, &(values, start)), &bar) in
            known.iter_mut().zip(columns).zip(bars).filter(|own| *own.1 != UNLISTED)
        {
            *known = &values[..(bar as usize + 1).saturating_sub(start)];
        }
        for &(lag, row) in lags {
            for (out, known) in rows[row][first..].iter_mut().zip(&known) {
                *out = known.get(known.len().wrapping_sub(lag + 1)).copied().unwrap_or(f64::NAN);
            }
        }
    }
}

/// Fills `out` with `node`, which reads nothing but its `operands`, the last of which may be repeated. Returns whether every value is finite or NaN.
pub(crate) fn bar_by_bar(node: Node, operands: [&[f64]; 3], out: &mut [f64]) -> bool {
    pulp::Arch::new().dispatch(BarByBar(node, operands, out))
}

struct BarByBar<'a>(Node, [&'a [f64]; 3], &'a mut [f64]);

impl pulp::WithSimd for BarByBar<'_> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) -> bool {
        let Self(node, operands, out) = self;
        // A loop for each of the usual operators, so that each is vectorised with its operator known.
        macro_rules! one_of {
            ($($kind:ident::$op:ident),*) => {
                match node {
                    $(Node::$kind($kind::$op, _) => apply(operands, out, |a, b, _| f64::from($kind::$op.apply(a, b))),)*
                    Node::Not(_) => apply(operands, out, |a, _, _| 1.0 - a),
                    Node::And(_) => apply(operands, out, |a, b, _| a * b),
                    Node::Or(_) => apply(operands, out, |a, b, _| a + b - a * b),
                    Node::If(_) => apply(operands, out, |a, b, c| if a != 0.0 { b } else { c }),
                    Node::Unary(op, _) => apply(operands, out, |a, _, _| op.apply(a)),
                    Node::Binary(op, _) => apply(operands, out, |a, b, _| op.apply(a, b)),
                    node => unreachable!("{node:?} reads more than one time"),
                }
            };
        }
        one_of!(
            Compare::Less,
            Compare::Equal,
            Binary::Add,
            Binary::Subtract,
            Binary::Multiply,
            Binary::Divide
        )
    }
}

#[inline(always)]
fn apply([a, b, c]: [&[f64]; 3], out: &mut [f64], op: impl Fn(f64, f64, f64) -> f64) -> bool {
    let mut has_overflowed = false;
    for (((out, &a), &b), &c) in out.iter_mut().zip(a).zip(b).zip(c) {
        let value = op(a, b, c);
        *out = if a.is_nan() | b.is_nan() | c.is_nan() { f64::NAN } else { value };
        has_overflowed |= out.abs() == f64::INFINITY;
    }
    !has_overflowed
}

/// The same for a function across the symbols, given each one's latest bar. Ranks past `most_rank` may be
/// wrong, but are past it too. It is given room to work in.
pub(crate) fn across<S: Lanes>(
    simd: S,
    kind: Across,
    [x, among]: [&[f64]; 2],
    bars: &[u32],
    most_rank: usize,
    (keys, places): &mut (Vec<u64>, Places),
    out: &mut [f64],
) -> bool {
    let has_started =
        |symbol: usize| (bars[symbol] != UNLISTED) & !x[symbol].is_nan() & !among[symbol].is_nan();
    if kind != Across::Rank {
        let (sum, count) = (0..out.len())
            .filter(|&at| has_started(at))
            .fold((0.0, 0.0_f64), |(sum, count), at| (sum + x[at], count + 1.0));
        out.fill(if kind == Across::Mean { sum / count.max(1.0) } else { sum });
        return sum.is_finite();
    }
    keys.resize(out.len(), 0);
    kernel!(S, {
        let inputs = x.iter().zip(among).zip(bars).enumerate();
        for ((out, key), (symbol, ((x, among), &bar))) in out.iter_mut().zip(&mut *keys).zip(inputs)
        {
            let has_started = (bar != UNLISTED) & !x.is_nan() & !among.is_nan();
            *out = if has_started { UNRANKED } else { f64::NAN };
            *key = if has_started & (*among != 0.0) {
                ties::descending_key(*x) | symbol as u64
            } else {
                u64::MAX
            };
        }
        places.take_lowest(simd, keys, most_rank);
        for (key, place) in places.find(simd) {
            out[(key % (1 << ties::KEY_SPARE_BITS)) as usize] = (place + 1) as i64 as f64;
        }
    });
    true
}

/// Lists the values of `row` that have started, are not 0 and are at `most` so large, of the symbols that are listed.
pub(crate) fn targets(row: &[f64], bars: &[u32], most: f64, out: &mut Vec<(usize, f64)>) {
    out.clear();
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            for (chunk, values) in row.chunks(64).enumerate() {
                let mut wanted = values.iter().enumerate().fold(0, |bits, (at, value)| {
                    bits | u64::from((value.abs() > 0.0) & (*value <= most)) << at
                });
                while wanted != 0 {
                    let symbol = 64 * chunk + wanted.trailing_zeros() as usize;
                    out.extend((bars[symbol] != UNLISTED).then_some((symbol, row[symbol])));
                    wanted &= wanted - 1;
                }
            }
        },
    )
}
