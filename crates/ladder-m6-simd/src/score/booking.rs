//! Books a tile's fills, going only to the bars on which some lane has one.

use std::cell::Cell;

use ladder_core::Fill;
use ladder_simd::{Bits, Lanes, Mask, Vector, inlined, kernel};

use super::equity::{Holdings, span_bits};
use super::ledger::Stretch;
use super::rates::Rates;
use super::spans::SPAN_BARS;
use super::trades::{Book, Cost, Costs, Entry, Returns};
use super::worst::Extremes;
use crate::tile::{TILE_BARS, TILE_WORDS, WORD_BARS};
use crate::walk::{AmountRows, SIZE, amounts};

/// Bars are listed so many at a time, so that most words need no loop whose end could be mispredicted.
const AT_ONCE: usize = 4;

/// The bars of a tile that have a fill in any lane.
pub(super) struct FillBars {
    /// There is room to write past the last.
    bars: [u16; TILE_BARS + AT_ONCE],
    count: usize,
    /// The range's last bar, where it is in the tile and closes what is held.
    closing: Option<usize>,
}

/// What [`FillBars::book`] keeps, besides the trades and their moves. Each takes in those before it.
pub(super) const EQUITY: u8 = 1;
pub(super) const RETURNS: u8 = 2;
pub(super) const MARGINS: u8 = 3;

impl FillBars {
    pub(super) fn new() -> Self {
        Self { bars: [0; TILE_BARS + AT_ONCE], count: 0, closing: None }
    }

    /// Lists those within the range, here and in `holdings`. Returns the lanes that hold any position.
    /// A carry makes each close of a position count as a fill.
    #[inline(always)]
    pub(super) fn list<S: Lanes>(
        &mut self,
        simd: S,
        stretch: &Stretch<S>,
        has_carry: bool,
        holdings: &mut Holdings<S>,
    ) -> Mask<S> {
        let (tile, end) = (stretch.prices.tile, stretch.market.range.end);
        self.closing =
            (end <= tile.end && stretch.market.close_at_end).then(|| end - 1 - tile.start);
        let (mut count, mut busy, mut busy_spans) = (0, Bits::splat(simd, 0), 0);
        for (word, own) in stretch.fills.words.iter().enumerate() {
            let [within, before_last] = if end > tile.end {
                [!0; 2]
            } else {
                [end, end - 1].map(|end| tile.within(word, 0..end))
            };
            let exits = own.left | own.stopped;
            let own_fills =
                exits | if has_carry { own.held } else { own.entered[0] | own.entered[1] };
            let mut fills = own_fills.union() & within;
            let is_busy = (exits | own.held) & Bits::splat(simd, within);
            for span in 0..WORD_BARS / SPAN_BARS {
                let is_busy = (is_busy & Bits::splat(simd, span_bits(span))).any().bits() != 0;
                busy_spans |= u64::from(is_busy) << (word * WORD_BARS / SPAN_BARS + span);
            }
            (busy, holdings.by_bar[word]) =
                (busy | is_busy, own_fills | Bits::splat(simd, !before_last));
            (holdings.fills[word], holdings.first_line[word]) = (fills, count);
            let mut written = count;
            count += fills.count_ones() as usize;
            loop {
                for out in &mut self.bars[written..written + AT_ONCE] {
                    (*out, fills) = (
                        (word * WORD_BARS) as u16 + fills.trailing_zeros() as u16,
                        fills & fills.wrapping_sub(1),
                    );
                }
                written += AT_ONCE;
                if fills == 0 {
                    break;
                }
            }
        }
        (self.count, holdings.busy_spans) = (count, busy_spans);
        busy.any()
    }

    /// Where costs vary, it takes `rates` and keeps equity at the least.
    pub(super) fn book<S: Lanes, const KEPT: u8, const VARIES: bool>(
        &self,
        (simd, costs, rates): (S, &Costs<S>, Option<&Rates<S>>),
        stretch @ Stretch { market, rules, prices, store, fills, .. }: &Stretch<S>,
        (kept_book, kept_returns): (&mut Book<S>, &mut Returns<S>),
        holdings: &mut Holdings<S>,
    ) {
        let rates = rates.filter(|_| VARIES).map(|rates| rates.read(simd, stretch));
        kernel!(S, {
            let rates = rates.as_ref().filter(|_| VARIES);
            let entry_prices = fills.entry_prices.as_flattened().first_chunk::<TILE_BARS>();
            let (mut book, mut returns) = (*kept_book, *kept_returns);
            let stop_prices = fills.stop_prices.as_flattened().first_chunk::<TILE_BARS>();
            let at_open = market.fill == Fill::NextOpen;
            let (stops_before, stops_after) =
                (stop_prices.filter(|_| !at_open), stop_prices.filter(|_| at_open));
            let [long, short] = &rules.sides;
            let sizes = inlined!(|ids| amounts::<S>(store, ids, market.fill.delay_bars()));
            let (long_sizes, short_sizes) =
                (long.series[SIZE].as_ref().map(sizes), short.series[SIZE].as_ref().map(sizes));
            let is_one_series =
                long.series[SIZE].is_some() && long.series[SIZE] == short.series[SIZE];

            // 1 over equity at the close before the bar that is being booked.
            let share = Cell::new(Vector::splat(simd, 1.0));
            let begin = inlined!(|book: &Book<S>, bar: usize| {
                if KEPT >= RETURNS {
                    let close = market.bars.close()[(prices.tile.start + bar).saturating_sub(1)];
                    share.set(
                        Vector::splat(simd, 1.0)
                            / book.slope.mul_add(Vector::splat(simd, close), book.cash),
                    );
                }
            });
            let exit = inlined!(|book: &mut Book<S>,
                                 returns: &mut Returns<S>,
                                 exits: Mask<S>,
                                 price: Vector<S>,
                                 cost: Cost<S>| {
                if KEPT >= RETURNS {
                    returns.exit(simd, book, exits, price, cost);
                    returns.traded =
                        returns.traded + exits.keep(book.slope.abs() * price * share.get());
                }
                match VARIES {
                    true => book.exit_at(simd, costs, exits, price, cost),
                    false => book.exit(simd, KEPT >= EQUITY, exits, price),
                }
            });
            let (lines, margins) = (&mut holdings.lines[..self.count + 2], &mut holdings.margins);
            let mut keep = inlined!(|line: usize, book: &mut Book<S>| {
                if KEPT >= EQUITY {
                    lines[line] = [book.cash, book.slope];
                }
                if KEPT >= MARGINS {
                    margins.push([book.least, book.gross]);
                    (book.least, book.gross) = (Vector::splat(simd, f64::MAX), book.cash.abs());
                }
            });
            let extremes = (KEPT >= MARGINS).then(|| Extremes::of(stretch));
            let meet = inlined!(|is_due: bool, bar: usize, book: &mut Book<S>| {
                if KEPT >= MARGINS
                    && is_due
                    && let Some(extremes) = &extremes
                {
                    extremes.meet(simd, stretch, bar, book);
                }
            });
            keep(0, &mut book);
            for (line, &bar) in self.bars[..self.count].iter().enumerate() {
                let bar = usize::from(bar) % TILE_BARS;
                let (own, bit) =
                    (&fills.words[bar / WORD_BARS % TILE_WORDS], Bits::of_bar(simd, bar));
                let price = prices.fill.as_flattened()[bar];
                let (cost, of_stop) = match rates {
                    Some(rates) => (rates.of_order(bar), rates.of_stop(bar, own)),
                    None => (costs.fixed, costs.fixed),
                };
                begin(&book, bar);
                meet(!at_open, bar, &mut book);
                if let Some(stop_prices) = stops_before {
                    exit(&mut book, &mut returns, own.stopped.has(bit), stop_prices[bar], of_stop);
                }
                exit(&mut book, &mut returns, own.left.has(bit), Vector::splat(simd, price), cost);
                let size = inlined!(|series: &Option<AmountRows>, fixed: Vector<S>| {
                    match series {
                        Some(rows) => Vector::from_lanes(simd, |lane| rows[lane][bar]),
                        None => fixed,
                    }
                });
                let (is_short, long_size) =
                    (own.entered[1].has(bit), size(&long_sizes, long.fixed[SIZE]));
                let size = if is_one_series {
                    long_size
                } else {
                    is_short.pick(size(&short_sizes, short.fixed[SIZE]), long_size)
                };
                let entry =
                    Entry { enters: (own.entered[0] | own.entered[1]).has(bit), is_short, size };
                let entry_price =
                    entry_prices.map_or(Vector::splat(simd, price), |prices| prices[bar]);
                match VARIES {
                    true => book.enter_at(simd, costs, entry, entry_price, cost),
                    false => {
                        let inverse = match entry_prices {
                            Some(_) => Vector::splat(simd, 1.0) / entry_price,
                            None => Vector::splat(simd, 1.0 / price),
                        };
                        book.enter(simd, KEPT >= EQUITY, costs, entry, inverse)
                    }
                }
                if KEPT >= RETURNS {
                    returns.enter(simd, &book, entry, entry_price, cost);
                    returns.traded = returns.traded
                        + entry.enters.keep(book.slope.abs() * entry_price * share.get());
                }
                meet(at_open, bar, &mut book);
                if let Some(stop_prices) = stops_after {
                    exit(&mut book, &mut returns, own.stopped.has(bit), stop_prices[bar], of_stop);
                }
                if let Some(rates) = rates.filter(|_| self.closing != Some(bar))
                    && let Some(charge) =
                        rates.charge(bar, Vector::splat(simd, 0.0).above(book.sign))
                {
                    book.carry(own.held.has(bit), charge);
                }
                keep(line + 1, &mut book);
            }
            if let Some(bar) = self.closing {
                let has_line = self.bars[..self.count].last() == Some(&(bar as u16));
                if !has_line {
                    begin(&book, bar);
                }
                meet(!has_line, bar, &mut book);
                let is_held = book.sign.abs().above(Vector::splat(simd, 0.0));
                exit(
                    &mut book,
                    &mut returns,
                    is_held,
                    Vector::splat(simd, prices.close.as_flattened()[bar]),
                    match rates {
                        Some(rates) => rates.cost(bar, false),
                        None => costs.fixed,
                    },
                );

                keep(self.count + usize::from(!has_line), &mut book);
                if KEPT >= MARGINS
                    && has_line
                    && let [.., earlier, later] = &mut holdings.margins[..]
                {
                    *earlier = [earlier[0].min(later[0]), earlier[1].max(later[1])];
                }
                holdings.fills[bar / WORD_BARS] |= 1 << (bar % WORD_BARS);
            }
            *kept_book = book;
            if KEPT >= RETURNS {
                *kept_returns = returns;
            }
        })
    }
}
