//! A ledger that keeps the sums behind the metrics, a word of bars at a time.
//!
//! It first books the word's fills, on the bars where any lane has one, and then values every close.
//! A lane is touched by nothing but its own fills, so its sums do not depend on its neighbours.

use ladder_core::{Fill, ties};
use ladder_rules::Point;

use super::equity::{Curve, Depth, Holdings, NEAR_RUIN, Outcome};
use super::ledger::{Ledger, Stretch};
use super::totals::{Totals, Wanted};
use super::trades::{Book, Costs, Entry, Returns};
use crate::simd::{Lanes, inlined, kernel};
use crate::tile::{TILE_WORDS, WORD_BARS, set_bits};
use crate::vector::{Bits, Mask, ROUNDING, Vector};
use crate::walk::{Amounts, SIDES};

/// Equity is brought back to about 1 by a power of two, which changes no digit, once it leaves this range.
const SCALE: std::ops::Range<f64> = 1e-9..1e9;
/// With no part of equity above this, a product of four equities cannot overflow.
const LARGEST_PART: f64 = 1e30;
/// A peak this far above equity has made the drawdown 1 for good.
const LEAST_INVERSE_PEAK: f64 = 1e-100;

#[derive(Clone, Copy)]
pub(crate) struct Account<S: Lanes> {
    simd: S,
    wanted: Wanted,
    costs: Costs<S>,
    book: Book<S>,
    returns: Returns<S>,
    /// Its sums are those of all the words so far.
    curve: Curve<S>,
    /// The powers of two that were taken out of equity.
    doublings: Vector<S>,
    /// See [`Totals`].
    compounded: Vector<S>,
    spread: Vector<S>,
    held_bars: Vector<S>,
    ambiguous: Vector<S>,
    /// A bit for each lane. The equity of either kind is no longer followed.
    ruined: u64,
    doubtful: u64,
}

pub(crate) struct Scratch<S: Lanes> {
    holdings: Holdings<S>,
    sizes: [Amounts<S>; 2],
}

impl<S: Lanes> Ledger<S> for Account<S> {
    type Wanted = Wanted;
    type Scratch = Box<Scratch<S>>;
    type Result = Totals;

    fn scratch(simd: S) -> Self::Scratch {
        Box::new(Scratch {
            holdings: Holdings::new(simd),
            sizes: [Amounts::new(simd), Amounts::new(simd)],
        })
    }

    fn new(simd: S, points: &[Point], wanted: Wanted) -> Self {
        // The reference counts no cost that is within a tie of nothing.
        let is_tiny = |cost: f64| cost > 0.0 && cost < 10.0 * ties::TOLERANCE;
        let doubtful = points
            .iter()
            .rev()
            .fold(0, |bits, p| bits << 1 | u64::from(is_tiny(p.fee + p.slippage)));
        kernel!(S, {
            let zero = Vector::splat(simd, 0.0);
            Self {
                simd,
                wanted,
                costs: Costs::new(simd, points),
                book: Book::new(simd),
                returns: Returns::new(simd),
                curve: Curve::new(simd),
                doublings: zero,
                compounded: zero,
                spread: zero,
                held_bars: zero,
                ambiguous: zero,
                ruined: 0,
                doubtful,
            }
        })
    }

    fn take(&mut self, stretch: &Stretch<S>, scratch: &mut Self::Scratch) {
        match (self.wanted.depth.is_some(), self.wanted.trade_returns) {
            (false, false) => self.words::<false, false>(stretch, scratch),
            (true, false) => self.words::<true, false>(stretch, scratch),
            (_, true) => self.words::<true, true>(stretch, scratch),
        }
    }

    fn result(&mut self, lane: usize) -> Totals {
        let own = |vector: &Vector<S>| vector.lanes()[lane];
        let is_ruined = self.ruined >> lane & 1 == 1;
        let equity = if is_ruined { 0.0 } else { own(&self.curve.equity) };
        Totals {
            trades: own(&self.book.trades),
            is_held: own(&self.book.sign) != 0.0,
            moves: own(&self.book.moves),
            wins: own(&self.returns.wins),
            gains: own(&self.returns.gains),
            losses: own(&self.returns.losses),
            held_bars: own(&self.held_bars),
            ambiguous: own(&self.ambiguous),
            is_doubtful: self.doubtful >> lane & 1 == 1,
            equity,
            doublings: own(&self.doublings),
            trough: own(&self.curve.trough),
            sums: self.curve.sums.each_ref().map(own),
            compounded: own(&self.compounded),
            spread: own(&self.spread),
        }
    }
}

impl<S: Lanes> Account<S> {
    fn words<const EQUITY: bool, const RETURNS: bool>(
        &mut self,
        stretch: &Stretch<S>,
        scratch: &mut Scratch<S>,
    ) {
        let (simd, Stretch { market, points, prices, store, fills, .. }) = (self.simd, stretch);
        kernel!(S, {
            for (sizes, side) in scratch.sizes.iter_mut().zip(SIDES).filter(|_| EQUITY) {
                sizes.choose(points.len(), |lane| Some(points[lane].side(side).size));
            }
            let size_sides = 2 - usize::from(scratch.sizes[1].repeats(&scratch.sizes[0]));
            for word in stretch.words.clone().map(|word| word % TILE_WORDS) {
                let (own, bars) =
                    (&fills.words[word], prices.tile.within(word, 0..market.range.end));
                let within = Bits::splat(simd, bars);
                let is_busy = ((own.held | own.left | own.stopped) & within).any();
                if is_busy.bits() == 0 {
                    continue;
                }
                if EQUITY && (own.entered[0] | own.entered[1]).any().bits() != 0 {
                    for sizes in &mut scratch.sizes[..size_sides] {
                        sizes.load(simd, store, word, market.fill.delay_bars());
                    }
                }
                let opened = self.book.trades + self.book.sign.abs();
                // The range's last bar, where this word has it.
                let last =
                    (market.range.end - 1).wrapping_sub(prices.tile.start + word * WORD_BARS);
                let ends_at = (last < WORD_BARS && market.close_at_end).then_some(last);
                let sizes = [&scratch.sizes[0], &scratch.sizes[size_sides - 1]];
                self.book_fills::<EQUITY, RETURNS>(
                    stretch,
                    (word, within, ends_at),
                    sizes,
                    &mut scratch.holdings,
                );
                if self.wanted.counts {
                    let held =
                        own.held & within & !Bits::splat(simd, ends_at.map_or(0, |bar| 1 << bar));
                    let count = inlined!(|bits: Bits<S>| Vector::from_lanes(simd, |lane| bits
                        .lanes()[lane]
                        .count_ones()
                        .into()));
                    (self.held_bars, self.ambiguous) = (
                        self.held_bars + count(held),
                        self.ambiguous + count(own.ambiguous & within),
                    );
                }
                if let Some(depth) = self.wanted.depth.filter(|_| EQUITY) {
                    let (mut close, mut padded) = (&prices.close[word], None);
                    if last < WORD_BARS {
                        close = padded.insert(std::array::from_fn(|bar| close[bar.min(last)]));
                    }
                    // The trades that it opened, or else the one that it closed.
                    let closed = (own.left | own.stopped) & within;
                    let trades = (self.book.trades + self.book.sign.abs() - opened)
                        .max(closed.any().keep(Vector::splat(simd, 1.0)));
                    self.value(
                        depth,
                        is_busy,
                        &scratch.holdings,
                        close,
                        [trades, Vector::splat(simd, prices.tied_moves[word])],
                    );
                }
            }
        })
    }

    /// Books the fills that are `within` the range, and closes what is held at the bar that it `ends_at`.
    #[inline(always)]
    fn book_fills<const EQUITY: bool, const RETURNS: bool>(
        &mut self,
        Stretch { market, prices, fills, .. }: &Stretch<S>,
        (word, within, ends_at): (usize, Bits<S>, Option<usize>),
        sizes: [&Amounts<S>; 2],
        holdings: &mut Holdings<S>,
    ) {
        let (simd, costs, own) = (self.simd, &self.costs, &fills.words[word]);
        let (entered, stop_prices) = (own.entered[0] | own.entered[1], fills.stop_prices.get(word));
        let at_open = market.fill == Fill::NextOpen;
        let (stops_before, stops_after) =
            (stop_prices.filter(|_| !at_open), stop_prices.filter(|_| at_open));
        let ((long_sizes, long_mask), (short_sizes, short_mask)) =
            (sizes[0].by_bar(), sizes[1].by_bar());
        let (mut book, mut returns) = (self.book, self.returns);
        (book.least, book.gross) = (self.curve.equity, self.curve.equity.max(book.cash.abs()));
        let exit = inlined!(|book: &mut Book<S>,
                             returns: &mut Returns<S>,
                             exits: Mask<S>,
                             price: Vector<S>| {
            if RETURNS {
                returns.exit(simd, costs, exits, [book.sign, price]);
            }
            book.exit::<EQUITY>(simd, exits, price);
        });
        let mut keep = inlined!(|line: usize, book: &Book<S>| if EQUITY {
            holdings.lines[line % (2 * WORD_BARS)] = [book.cash, book.slope];
            holdings.margins[line % (2 * WORD_BARS)] = [book.least, book.gross];
        });
        let (mut bars, mut line) = (((own.left | entered | own.stopped) & within).union(), 0);
        keep(line, &book);
        for bar in set_bits(bars) {
            let (bit, price) = (Bits::of_bar(simd, bar), prices.fill[word][bar]);
            if let Some(stop_prices) = stops_before {
                exit(&mut book, &mut returns, own.stopped.has(bit), stop_prices[bar]);
            }
            exit(&mut book, &mut returns, own.left.has(bit), Vector::splat(simd, price));
            let is_short = own.entered[1].has(bit);
            let size = is_short.pick(short_sizes[bar & short_mask], long_sizes[bar & long_mask]);
            let entry = Entry { enters: entered.has(bit), is_short, size, price };
            book.enter::<EQUITY>(simd, costs, entry);
            if RETURNS {
                returns.enter(simd, costs, entry, book.sign);
            }
            if let Some(stop_prices) = stops_after {
                exit(&mut book, &mut returns, own.stopped.has(bit), stop_prices[bar]);
            }
            line += 1;
            keep(line, &book);
        }
        if let Some(bar) = ends_at {
            let is_held = book.sign.abs().above(Vector::splat(simd, 0.0));
            exit(&mut book, &mut returns, is_held, Vector::splat(simd, prices.close[word][bar]));
            keep(line + usize::from(bars >> bar & 1 == 0), &book);
            bars |= 1 << bar;
        }
        (self.book, holdings.bars) = (book, bars);
        if RETURNS {
            self.returns = returns;
        }
    }

    /// Values the word's closes, in the lanes that have a position in it.
    #[inline(always)]
    fn value(
        &mut self,
        depth: Depth,
        is_busy: Mask<S>,
        holdings: &Holdings<S>,
        close: &[f64; WORD_BARS],
        [trades, tied_moves]: [Vector<S>; 2],
    ) {
        let (simd, gross) = (self.simd, self.book.gross);
        let splat = inlined!(|value: f64| Vector::splat(simd, value));
        let mut word = self.curve;
        word.follow(simd, depth, &self.curve, holdings, close);
        let least = word.least.min(self.book.least);
        let mut leverage = gross / least;
        let is_clear = least.above(splat(NEAR_RUIN) * gross) & splat(LARGEST_PART).above(gross);
        for lane in set_bits((is_busy & !is_clear).bits()) {
            *leverage.lane_mut(lane) = self.near_ruin(lane, &mut word, holdings, close);
        }

        let curve = &mut self.curve;
        curve.equity = is_busy.pick(word.equity, curve.equity);
        curve.inverse = is_busy.pick(word.inverse, curve.inverse);
        curve.inverse_peak = is_busy.pick(word.inverse_peak, curve.inverse_peak);
        curve.trough = is_busy.pick(word.trough, curve.trough);
        for (total, sum) in curve.sums.iter_mut().zip(word.sums) {
            *total = *total + is_busy.keep(sum);
        }
        // The sum of the magnitudes of a word's returns is at most 8 times the root of their squares.
        let sizes = splat(8.0).mul_add(word.sums[1].sqrt(), word.sums[1]);
        self.compounded = self.compounded + is_busy.keep(leverage * trades);
        self.spread =
            self.spread + is_busy.keep(leverage * tied_moves.mul_add(splat(1.0 / ROUNDING), sizes));

        let is_in_scale =
            curve.equity.above(splat(SCALE.start)) & splat(SCALE.end).above(curve.equity);
        for lane in set_bits((is_busy & !is_in_scale).bits()) {
            self.rescale(lane);
        }
    }

    /// Does a lane's word again, and returns the most times that a part of its equity was of the whole.
    #[cold]
    fn near_ruin(
        &mut self,
        lane: usize,
        word: &mut Curve<S>,
        holdings: &Holdings<S>,
        close: &[f64; WORD_BARS],
    ) -> f64 {
        let leverage = match word.follow_lane(lane, &self.curve, holdings, close) {
            Outcome::Solvent(leverage) if self.book.gross.lanes()[lane] < LARGEST_PART => {
                return leverage;
            }
            Outcome::Ruined(leverage) => {
                self.ruined |= 1 << lane;
                leverage
            }
            Outcome::Solvent(_) | Outcome::Doubtful => {
                self.doubtful |= 1 << lane;
                1.0
            }
        };
        // From here on it stakes nothing, on an equity of 1.
        let ([long, short], book) = (&mut self.costs.sides, &mut self.book);
        for field in [
            &mut book.slope,
            &mut book.exit_slope,
            &mut long.slope,
            &mut long.spent,
            &mut short.slope,
            &mut short.spent,
        ] {
            *field.lane_mut(lane) = 0.0;
        }
        for field in [&mut book.cash, &mut word.equity, &mut word.inverse, &mut word.inverse_peak] {
            *field.lane_mut(lane) = 1.0;
        }
        leverage
    }

    #[cold]
    fn rescale(&mut self, lane: usize) {
        let (book, curve) = (&mut self.book, &mut self.curve);
        let doublings = curve.equity.lanes()[lane].log2().round();
        let factor = 2.0_f64.powi(doublings as i32);
        for field in [&mut book.cash, &mut book.slope, &mut book.exit_slope, &mut curve.equity] {
            *field.lane_mut(lane) /= factor;
        }
        *curve.inverse.lane_mut(lane) *= factor;
        let inverse_peak = curve.inverse_peak.lane_mut(lane);
        *inverse_peak = (*inverse_peak * factor).max(LEAST_INVERSE_PEAK);
        *self.doublings.lane_mut(lane) += doublings;
    }
}
