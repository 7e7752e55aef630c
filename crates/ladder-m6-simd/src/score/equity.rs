//! Equity at each close of a tile: the bars' returns, and the drawdown.
//!
//! A flat bar changes no bit of any sum, so the spans in which every lane is flat are passed over.

use ladder_simd::{Bits, Lanes, Vector, inlined, kernel};

use super::spans::{SPAN_BARS, Spans, Summary};
use super::worst::Extremes;
use crate::tile::{TILE_BARS, TILE_WORDS, WORD_BARS, Words, bit, set_bits};

/// Equity within this share of its largest part, on either side of 0, has lost too many digits.
pub(super) const NEAR_RUIN: f64 = 1e-5;
/// Closes that share one division.
const QUAD: usize = 4;
/// Room for a line as the tile starts, one for each bar, and any index of a byte past the last.
const LINES: usize = TILE_BARS + 256;

/// For eight bars' fills, how many there have been by each, as a byte.
static COUNTS: [u64; 256] = {
    let (mut counts, mut at) = ([0; 256], 0);
    while at < 8 * 256 {
        counts[at / 8] |= ((at / 8 % (2 << (at % 8))).count_ones() as u64) << (8 * (at % 8));
        at += 1;
    }
    counts
};

/// The positions through a tile. There is a line of them as it starts, and after each bar that has a
/// fill in any lane.
pub(super) struct Holdings<S: Lanes> {
    /// The bars that have a fill.
    pub(super) fills: Words,
    /// The line on which each word starts.
    pub(super) first_line: [usize; TILE_WORDS],
    /// Each lane's bars that must be valued one by one: its fills, and the end of the range.
    pub(super) by_bar: [Bits<S>; TILE_WORDS],
    /// A bit for each span in which any lane holds a position.
    pub(super) busy_spans: u64,
    /// The cash and the slope.
    pub(super) lines: Vec<[Vector<S>; 2]>,
    /// For a lane that comes near ruin: the least equity after an exit or at the worst price on the line's
    /// bar, and the largest part of equity there.
    pub(super) margins: Vec<[Vector<S>; 2]>,
}

/// Where equity stands, and what one tile added.
#[derive(Clone, Copy)]
pub(super) struct Curve<S: Lanes> {
    pub(super) equity: Vector<S>,
    /// The highest close so far, and the least that any close has been of the highest before it.
    pub(super) peak: Vector<S>,
    pub(super) trough: Vector<S>,
    /// The tile's least equity.
    pub(super) least: Vector<S>,
    /// The tile's sums of returns, of their squares, and of the squares of those below 0.
    pub(super) sums: [Vector<S>; 3],
}

/// How much of a [`Curve`] is worked out, as the number of its sums.
#[derive(Clone, Copy, Debug)]
pub(super) enum Depth {
    Equity = 0,
    Returns = 2,
    Downside = 3,
}

/// How one lane's tile ended, where it may have come near ruin.
pub(super) enum Outcome {
    /// With the most times that a part of equity was of the whole.
    Solvent(f64),
    /// With the same, and the bar of the tile.
    Ruined(f64, usize),
    /// Too near to tell.
    Doubtful,
}

/// The closes of each word.
pub(super) type Closes<'a> = [&'a [f64; WORD_BARS]; TILE_WORDS];

/// Four bars whose division is under way.
#[derive(Clone, Copy)]
struct Quad<S: Lanes> {
    /// Each bar's change in equity, times the equity that the other bar of its pair starts from.
    changes: [Vector<S>; QUAD],
    /// For each pair, the product of the equities that its bars start from, and 1 over that of both.
    pairs: [Vector<S>; 2],
    inverse: Vector<S>,
}

impl<S: Lanes> Holdings<S> {
    pub(super) fn new(simd: S) -> Self {
        let lines = vec![[Vector::splat(simd, 0.0); 2]; LINES];
        Self {
            fills: [0; TILE_WORDS],
            first_line: [0; TILE_WORDS],

            by_bar: [Bits::splat(simd, 0); TILE_WORDS],
            busy_spans: 0,
            lines,
            margins: Vec::new(),
        }
    }

    /// The least equity at any price that a position lived through. It needs the margins.
    #[inline(always)]
    pub(super) fn least_at_worst(&self, simd: S, extremes: &Extremes) -> Vector<S> {
        let (mut least, mut from, mut line) = (Vector::splat(simd, f64::MAX), 0, 0);
        for bar in (0..TILE_WORDS)
            .flat_map(|word| set_bits(self.fills[word]).map(move |at| word * WORD_BARS + at))
        {
            if from < bar {
                least = least.min(extremes.least(simd, from..bar, self.lines[line]));
            }
            (from, line) = (bar + 1, line + 1);
            least = least.min(self.margins[line][0]);
        }
        match from..extremes.bars() {
            rest if rest.is_empty() => least,
            rest => least.min(extremes.least(simd, rest, self.lines[line])),
        }
    }

    /// Gives equity at each bar of a span, which starts on `line` and has these `fills`.
    #[inline(always)]
    fn equities(
        &self,
        simd: S,
        line: usize,
        fills: u64,
        closes: &[f64; SPAN_BARS],
    ) -> impl Fn(usize) -> Vector<S> {
        let lines: &[_; 256] = self.lines[line..].first_chunk().expect("there is room");
        let (mut line_of, mut before) = ([0; SPAN_BARS], 0);
        for (lines, fills) in line_of.as_chunks_mut().0.iter_mut().zip(fills.to_le_bytes()) {
            let counts = COUNTS[usize::from(fills)] + before * 0x0101_0101_0101_0101;
            (*lines, before) = (counts.to_le_bytes(), counts >> 56);
        }
        inlined!(move |bar: usize| {
            let [cash, slope] = lines[usize::from(line_of[bar])];
            slope.mul_add(Vector::splat(simd, closes[bar]), cash)
        })
    }
}

/// The bits of a span within its word.
#[inline(always)]
pub(super) fn span_bits(span: usize) -> u64 {
    !0 >> (WORD_BARS - SPAN_BARS) << (span * SPAN_BARS % WORD_BARS)
}

impl<S: Lanes> Curve<S> {
    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        let (zero, one) = (Vector::splat(simd, 0.0), Vector::splat(simd, 1.0));
        Self { equity: one, peak: one, trough: one, least: one, sums: [zero; 3] }
    }

    /// Moves on by a tile.
    #[inline(always)]
    pub(super) fn follow(
        &mut self,
        simd: S,
        (depth, drawdown): (Depth, bool),
        inputs: (&Holdings<S>, &Closes, &Spans),
    ) {
        let follow = match depth {
            Depth::Equity => Self::closes::<{ Depth::Equity as usize }>,
            Depth::Returns => Self::closes::<{ Depth::Returns as usize }>,
            Depth::Downside => Self::closes::<{ Depth::Downside as usize }>,
        };
        follow(self, simd, drawdown, inputs)
    }

    fn closes<const SUMS: usize>(
        &mut self,
        simd: S,
        drawdown: bool,
        (holdings, closes, spans): (&Holdings<S>, &Closes, &Spans),
    ) {
        kernel!(S, {
            let Self { mut equity, mut peak, mut trough, .. } = *self;
            let (mut least, mut sums) = (equity, [Vector::splat(simd, 0.0); 3]);
            for span in set_bits(holdings.busy_spans) {
                let (word, from) =
                    (span * SPAN_BARS / WORD_BARS % TILE_WORDS, span * SPAN_BARS % WORD_BARS);
                let line = holdings.first_line[word]
                    + (holdings.fills[word] & ((1 << from) - 1)).count_ones() as usize;
                let closes: &[f64; SPAN_BARS] =
                    closes[word][from..].first_chunk().expect("a word has whole spans");
                let by_bar = inlined!(|| holdings.equities(
                    simd,
                    line,
                    holdings.fills[word] >> from,
                    closes
                ));
                let ([cash, slope], before) = (holdings.lines[line], equity);
                let mut summary = spans.summary::<S, SUMS>(simd, span, [cash, slope]);
                let has_fill = (holdings.by_bar[word] & Bits::splat(simd, span_bits(span))).any();
                let needs_bars = has_fill | !summary.holds;
                // The first test is known long before the second, and so costs less when it is mispredicted.
                if holdings.fills[word] & span_bits(span) == 0 && needs_bars.bits() == 0 {
                    equity = slope.mul_add(Vector::splat(simd, closes[SPAN_BARS - 1]), cash);
                } else {
                    let (ends, own) = add_bars::<S, SUMS>(simd, before, by_bar());
                    (equity, summary.low, summary.high) = (ends[0], ends[1], ends[2]);
                    for (sum, own) in summary.sums.iter_mut().zip(own).take(SUMS) {
                        *sum = needs_bars.pick(own, *sum);
                    }
                }
                let Summary { low, high, .. } = summary;
                least = least.min(low);
                for (sum, own) in sums.iter_mut().zip(summary.sums).take(SUMS) {
                    *sum = *sum + own;
                }
                if drawdown {
                    trough = trough.min(low / peak);
                    // After a new peak with a fall that deep, only the order of the closes can tell.
                    let needs_order = high.above(peak) & trough.above(low / high);
                    if needs_order.bits() != 0 {
                        let (at, mut top, mut deepest) = (by_bar(), peak, trough);
                        for bar in 0..SPAN_BARS {
                            top = top.max(at(bar));
                            deepest = deepest.min(at(bar) / top);
                        }
                        trough = needs_order.pick(deepest, trough);
                    }
                    peak = peak.max(high);
                }
            }
            *self = Self { equity, peak, trough, least, sums };
        })
    }

    /// Does one lane's tile again from `before`, a bar at a time, and stops at a ruin.
    #[cold]
    pub(super) fn follow_lane(
        &mut self,
        lane: usize,
        before: &Self,
        holdings: &Holdings<S>,
        (closes, extremes): (&Closes, &Extremes),
    ) -> Outcome {
        let own = |vector: &Vector<S>| vector.lanes()[lane];
        let [mut equity, mut peak, mut trough] =
            [&before.equity, &before.peak, &before.trough].map(own);
        let (mut sums, mut line, mut leverage, mut ruin) = ([0.0; 3], 0, 1.0_f64, None);
        for bar in
            set_bits(holdings.busy_spans).flat_map(|span| span * SPAN_BARS..(span + 1) * SPAN_BARS)
        {
            let has_fill = bit(&holdings.fills, bar);
            line += usize::from(has_fill);
            let [cash, slope] = holdings.lines[line].each_ref().map(own);
            let now = cash + slope * closes[bar / WORD_BARS][bar % WORD_BARS];
            let [exited, gross] = if has_fill {
                holdings.margins[line].each_ref().map(own)
            } else {
                [extremes.least_of_lane(bar, [cash, slope]), 0.0]
            };
            let gross = gross.max(cash.abs()).max(equity);
            // After an exit at or below 0, what follows on that bar has no meaning.
            let least = if exited > NEAR_RUIN * gross { now.min(exited) } else { exited };
            let is_ruined = least < -NEAR_RUIN * gross;
            if !(is_ruined || (least > NEAR_RUIN * gross && now.is_normal())) {
                return Outcome::Doubtful;
            }
            let change = if is_ruined { -1.0 } else { (now - equity) / equity };
            sums =
                [sums[0] + change, sums[1] + change * change, sums[2] + change.min(0.0) * change];
            if is_ruined {
                (trough, ruin) = (0.0, Some(bar));
                break;
            }
            (equity, peak, leverage) = (now, peak.max(now), leverage.max(gross / least));
            trough = trough.min(equity / peak);
        }
        let [a, b, c] = &mut self.sums;
        let fields = [&mut self.equity, &mut self.peak, &mut self.trough, a, b, c];
        for (field, value) in fields.into_iter().zip([equity, peak, trough].into_iter().chain(sums))
        {
            *field.lane_mut(lane) = value;
        }
        ruin.map_or(Outcome::Solvent(leverage), |bar| Outcome::Ruined(leverage, bar))
    }
}

/// Goes through a span a bar at a time, given the `equity` before it and `at` each of its bars. Returns
/// the last, the lowest and the highest equity, and so many `SUMS`.
#[inline(always)]
fn add_bars<S: Lanes, const SUMS: usize>(
    simd: S,
    mut equity: Vector<S>,
    at: impl Fn(usize) -> Vector<S>,
) -> ([Vector<S>; 3], [Vector<S>; 3]) {
    let (zero, mut low, mut high) = (Vector::splat(simd, 0.0), at(0), at(0));
    let mut start = inlined!(|quad: usize| {
        let (before, [a, b, c, d]) = (
            equity,
            [at(QUAD * quad), at(QUAD * quad + 1), at(QUAD * quad + 2), at(QUAD * quad + 3)],
        );
        (low, high, equity) =
            (low.min(a.min(b).min(c.min(d))), high.max(a.max(b).max(c.max(d))), d);
        let changes = [(a - before) * a, (b - a) * before, (c - b) * c, (d - c) * b];
        Quad {
            changes,
            pairs: [before * a, b * c],
            inverse: Vector::splat(simd, 1.0) / ((before * a) * (b * c)),
        }
    });
    // Each pair of a quad has sums of its own, so that no addition waits long for the last.
    let mut sums = [[zero; 3]; 2];
    let mut finish = inlined!(|quad: Quad<S>| {
        for bar in 0..if SUMS >= 2 { QUAD } else { 0 } {
            let (change, sums) =
                (quad.changes[bar] * (quad.inverse * quad.pairs[1 - bar / 2]), &mut sums[bar / 2]);
            (sums[0], sums[1]) = (sums[0] + change, change.mul_add(change, sums[1]));
            if SUMS >= 3 {
                sums[2] = change.min(zero).mul_add(change, sums[2]);
            }
        }
    });
    // Two quads take turns, so that one's division is under way while the other is added up.
    let (mut even, mut odd) = (start(0), start(1));
    for pair in 1..SPAN_BARS / QUAD / 2 {
        finish(even);
        even = start(2 * pair);
        finish(odd);
        odd = start(2 * pair + 1);
    }
    finish(even);
    finish(odd);
    let [a, b] = sums;
    ([equity, low, high], [a[0] + b[0], a[1] + b[1], a[2] + b[2]])
}
