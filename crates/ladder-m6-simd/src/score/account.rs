//! A ledger that keeps the sums behind the metrics.
//!
//! It first books a tile's fills, and then values every close. A lane is touched by nothing but its own
//! fills, so its sums do not depend on its neighbours.

use ladder_core::ties;
use ladder_rules::{Amount, Point};
use ladder_simd::{Bits, Lanes, Mask, ROUNDING, Vector, inlined, kernel};

use super::booking::{EQUITY, FillBars, MARGINS, RETURNS};
use super::dips::Dips;
use super::equity::{Closes, Curve, Depth, Holdings, NEAR_RUIN, Outcome};
use super::ledger::{Ledger, Stretch};
use super::rates::Rates;
use super::spans::Spans;
use super::totals::{Totals, Wanted};
use super::trades::{Book, Costs, Returns};
use super::worst::Extremes;
use crate::tile::{TILE_BARS, TILE_WORDS, WORD_BARS, set_bits};
use crate::walk::Rules;

/// Equity is brought back to about 1 by a power of two, which changes no digit, once it leaves this range.
const SCALE: std::ops::Range<f64> = 1e-9..1e9;
/// With no part of equity above this, a product of four equities cannot overflow.
const LARGEST_PART: f64 = 1e30;
/// A peak this far above equity has made the drawdown 1 for good.
const HIGHEST_PEAK: f64 = 1e100;

#[derive(Clone)]
pub(crate) struct Account<S: Lanes> {
    simd: S,
    wanted: Wanted,
    costs: Costs<S>,
    /// Where the costs are not those of `costs`.
    rates: Option<Box<Rates<S>>>,
    book: Book<S>,
    returns: Returns<S>,
    /// Its sums are those of all the tiles so far.
    curve: Curve<S>,
    /// The powers of two that were taken out of equity.
    doublings: Vector<S>,
    /// See [`Totals`].
    compounded: Vector<S>,
    spread: Vector<S>,
    held_bars: Vector<S>,
    last_bars: Vector<S>,
    dips: Dips<S>,
    ambiguous: Vector<S>,
    /// A bit for each lane. The equity of either kind is no longer followed.
    ruined: u64,
    doubtful: u64,
    /// Those that may be short, stake more than their equity, or pay a carry. No price ruins the others.
    borrowers: u64,
    /// Those with a rebate or a carry, whose equity at a close says too little of that at the worst price.
    paid: u64,
}

pub(crate) struct Scratch<S: Lanes> {
    holdings: Holdings<S>,
    fill_bars: FillBars,
    spans: Spans,
    /// The end of the bars that it is of, and their [`Extremes::reach`].
    reach: (usize, f64),
}

impl<S: Lanes> Ledger<S> for Account<S> {
    type Wanted = Wanted;
    type Scratch = Box<Scratch<S>>;
    type Result = Totals;

    fn scratch(simd: S) -> Self::Scratch {
        Box::new(Scratch {
            holdings: Holdings::new(simd),
            fill_bars: FillBars::new(),
            spans: Spans::new(),
            reach: (0, 0.0),
        })
    }

    fn needs_reasons(wanted: Wanted) -> bool {
        wanted.counts
    }

    fn new(simd: S, rules: &Rules<S>, wanted: Wanted) -> Self {
        // The reference counts no cost that is within a tie of nothing.
        let is_tiny = |Point { fee, slippage, .. }: &Point| {
            fee.abs() + slippage > 0.0 && (fee + slippage).abs() < 10.0 * ties::TOLERANCE
        };
        let lanes = |holds: &dyn Fn(&Point) -> bool| {
            rules.points.iter().rev().fold(0, |bits, point| bits << 1 | u64::from(holds(point)))
        };
        let doubtful = lanes(&is_tiny);
        let paid = lanes(&|point| point.fee < 0.0 || point.varying.is_some());
        let rates = rules.point(0).varying.is_some().then(|| Box::new(Rates::new(simd, rules)));
        let carriers =
            if rates.as_ref().is_some_and(|rates| rates.carry.is_some()) { paid } else { 0 };
        let borrowers = carriers
            | lanes(&|point| {
                point.short.enter.is_some() || !matches!(point.long.size, Amount::Fixed(..=1.0))
            });
        kernel!(S, {
            let zero = Vector::splat(simd, 0.0);
            Self {
                simd,
                wanted,
                costs: Costs::new(simd, rules),
                rates,
                book: Book::new(simd),
                returns: Returns::new(simd),
                curve: Curve::new(simd),
                doublings: zero,
                compounded: zero,
                spread: zero,
                held_bars: zero,
                last_bars: zero,
                dips: Dips::new(simd),
                ambiguous: zero,
                ruined: 0,
                doubtful,
                borrowers,
                paid,
            }
        })
    }

    fn take(&mut self, stretch: &Stretch<S>, scratch: &mut Self::Scratch) {
        kernel!(S, {
            let (simd, Scratch { holdings, fill_bars, .. }) = (self.simd, &mut **scratch);
            let has_carry = self.rates.as_ref().is_some_and(|rates| rates.carry.is_some());
            let is_busy = fill_bars.list(simd, stretch, has_carry, holdings);
            if holdings.busy_spans == 0 {
                let tile = stretch.prices.tile;
                return self.dips.wait(simd, tile.end.min(stretch.market.range.end) - tile.start);
            }
            let equity = self.curve.equity;
            (self.book.least, self.book.gross) = (equity, equity.max(self.book.cash.abs()));
            let before = self.book;
            let book = match (self.rates.is_some(), self.wanted.depth, self.wanted.trade_returns) {
                (false, None, false) => FillBars::book::<S, 0, false>,
                (false, Some(_), false) => FillBars::book::<S, EQUITY, false>,
                (false, _, true) => FillBars::book::<S, RETURNS, false>,
                (true, _, false) => FillBars::book::<S, EQUITY, true>,
                (true, _, true) => FillBars::book::<S, RETURNS, true>,
            };
            book(
                fill_bars,
                (simd, &self.costs, self.rates.as_deref()),
                stretch,
                (&mut self.book, &mut self.returns),
                holdings,
            );
            if self.wanted.counts {
                self.count(stretch);
            }
            if let Some(depth) = self.wanted.depth {
                self.value(depth, is_busy, &before, stretch, scratch);
            }
        })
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
            last_bars: own(&self.last_bars),
            longest_dip: own(&self.dips.longest),
            traded: own(&self.returns.traded),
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
    /// Counts the closes at which a position is held, and the ambiguous exits.
    #[inline(always)]
    fn count(&mut self, Stretch { market, prices, fills, .. }: &Stretch<S>) {
        let (simd, end) = (self.simd, market.range.end);
        let count = inlined!(|bits: Bits<S>, word: usize, end: usize| {
            let within = prices.tile.within(word, 0..end);
            Vector::from_lanes(simd, |lane| (bits.lanes()[lane] & within).count_ones().into())
        });
        for (word, own) in fills.words.iter().enumerate().take(prices.tile.words()) {
            self.held_bars =
                self.held_bars + count(own.held, word, end - usize::from(market.close_at_end));
            self.ambiguous = self.ambiguous + count(own.ambiguous, word, end);
            let (within, entered) =
                (prices.tile.within(word, 0..end), own.entered[0] | own.entered[1]);
            self.last_bars =
                Vector::from_lanes(simd, |lane| match entered.lanes()[lane] & within {
                    0 => {
                        self.last_bars.lanes()[lane]
                            + f64::from((own.held.lanes()[lane] & within).count_ones())
                    }
                    entries => {
                        ((own.held.lanes()[lane] & within) >> entries.ilog2()).count_ones().into()
                    }
                });
        }
    }

    /// Values the tile's closes. Its fills have been booked, starting from `before`.
    #[inline(always)]
    fn value(
        &mut self,
        depth: Depth,
        is_busy: Mask<S>,
        before: &Book<S>,
        stretch: &Stretch<S>,
        scratch: &mut Scratch<S>,
    ) {
        let (simd, prices, gross) = (self.simd, stretch.prices, self.book.gross);
        let splat = inlined!(|value: f64| Vector::splat(simd, value));
        // The bars after the range's last repeat its close.
        let last = (stretch.market.range.end - prices.tile.start).min(TILE_BARS) - 1;
        let (mut closes, mut last_word) = ([&prices.close[0]; TILE_WORDS], None);
        closes.iter_mut().zip(&*prices.close).for_each(|(own, shared)| *own = shared);
        if stretch.market.range.end < prices.tile.end {
            let word = last_word.insert(prices.close[last / WORD_BARS]);
            word[last % WORD_BARS..].fill(prices.close.as_flattened()[last]);
            closes[last / WORD_BARS] = word;
        }

        let mut tile = self.curve;
        scratch.spans.cover(simd, prices, depth as usize);
        tile.follow(
            simd,
            (depth, self.wanted.drawdown),
            (&scratch.holdings, &closes, &scratch.spans),
        );
        let least = tile.least.min(self.book.least);
        let mut leverage = gross / least;
        let is_clear = least.above(splat(NEAR_RUIN) * gross) & splat(LARGEST_PART).above(gross);
        let mut unclear = (is_busy & !is_clear).bits();
        let mut may_dip = is_busy.bits() & self.borrowers & !(self.ruined | self.doubtful);
        if may_dip != 0 {
            let end = prices.tile.start + last + 1;
            if scratch.reach.0 != end {
                scratch.reach = (end, Extremes::of(stretch).reach());
            }
            let at_worst = least - (least + gross) * splat(scratch.reach.1);
            may_dip &= self.paid | (!at_worst.above(splat(2.0 * NEAR_RUIN) * gross)).bits();
        }
        if unclear | may_dip != 0 {
            let extremes = Extremes::of(stretch);
            scratch.holdings.margins.clear();
            let books = (&mut { *before }, &mut { self.returns });
            let book = match self.rates {
                Some(_) => FillBars::book::<S, MARGINS, true>,
                None => FillBars::book::<S, MARGINS, false>,
            };
            book(
                &scratch.fill_bars,
                (simd, &self.costs, self.rates.as_deref()),
                stretch,
                books,
                &mut scratch.holdings,
            );
            let at_worst = scratch.holdings.least_at_worst(simd, &extremes);
            unclear |= may_dip & (!at_worst.above(splat(NEAR_RUIN) * gross)).bits();
            for lane in set_bits(unclear) {
                *leverage.lane_mut(lane) =
                    self.near_ruin(lane, &mut tile, &scratch.holdings, (&closes, &extremes));
            }
        }

        if self.wanted.path {
            self.dips.follow(simd, last + 1, self.curve.peak, &scratch.holdings, &closes);
        }
        // The sum of the magnitudes of the returns is at most the root of their count times their squares.
        let sizes = (splat(TILE_BARS as f64) * tile.sums[1]).sqrt() + tile.sums[1];
        let tied_moves: f64 =
            prices.tied_moves.iter().filter(|tied| tied.0 <= last).map(|tied| tied.1).sum();
        let trades = self.book.trades - before.trades + self.book.sign.abs();
        self.compounded = self.compounded + is_busy.keep(leverage * trades);
        self.spread = self.spread + is_busy.keep(leverage * (sizes + splat(tied_moves / ROUNDING)));
        for (sum, total) in tile.sums.iter_mut().zip(self.curve.sums) {
            *sum = total + *sum;
        }
        self.curve = tile;
        let is_in_scale =
            tile.equity.above(splat(SCALE.start)) & splat(SCALE.end).above(tile.equity);
        set_bits((is_busy & !is_in_scale).bits()).for_each(|lane| self.rescale(lane));
    }

    /// Does a lane's tile again, and returns the most times that a part of its equity was of the whole.
    #[cold]
    fn near_ruin(
        &mut self,
        lane: usize,
        tile: &mut Curve<S>,
        holdings: &Holdings<S>,
        prices: (&Closes, &Extremes),
    ) -> f64 {
        let leverage = match tile.follow_lane(lane, &self.curve, holdings, prices) {
            Outcome::Solvent(leverage) if self.book.gross.lanes()[lane] < LARGEST_PART => {
                return leverage;
            }
            Outcome::Ruined(leverage, bar) => {
                *self.dips.ruin.lane_mut(lane) = bar as f64;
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
            &mut self.costs.stake,
            &mut long.slope,
            &mut long.spent,
            &mut short.slope,
            &mut short.spent,
        ] {
            *field.lane_mut(lane) = 0.0;
        }
        for field in [&mut book.cash, &mut book.entry_cash, &mut tile.equity, &mut tile.peak] {
            *field.lane_mut(lane) = 1.0;
        }
        leverage
    }

    #[cold]
    fn rescale(&mut self, lane: usize) {
        let (book, curve) = (&mut self.book, &mut self.curve);
        let doublings = curve.equity.lanes()[lane].log2().round();
        for field in [
            &mut book.cash,
            &mut book.entry_cash,
            &mut book.slope,
            &mut book.exit_slope,
            &mut curve.equity,
            &mut curve.peak,
        ] {
            *field.lane_mut(lane) /= 2.0_f64.powi(doublings as i32);
        }
        let peak = curve.peak.lane_mut(lane);
        *peak = peak.min(HIGHEST_PEAK);
        *self.doublings.lane_mut(lane) += doublings;
    }
}
