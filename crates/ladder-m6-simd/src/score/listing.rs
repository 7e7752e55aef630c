//! A ledger that lists each point's positions.

use ladder_core::{Fill, Position, Reason};
use ladder_rules::Amount;
use ladder_simd::{Bits, Lanes};

use super::ledger::{Ledger, Stretch};
use crate::tile::{WORD_BARS, set_bits};
use crate::walk::{Rules, SIDES, WordOfFills};

/// Each lane's positions. The last may be open.
#[derive(Clone)]
pub(crate) struct Listing(Vec<Vec<Position>>);

impl<S: Lanes> Ledger<S> for Listing {
    type Wanted = ();
    type Scratch = ();
    type Result = Vec<Position>;

    fn scratch(_: S) {}

    fn needs_reasons((): ()) -> bool {
        true
    }

    fn new(_: S, rules: &Rules<S>, (): ()) -> Self {
        Self(vec![Vec::new(); rules.points.len()])
    }

    fn take(&mut self, stretch: &Stretch<S>, (): &mut ()) {
        let (market, tile) = (stretch.market, stretch.prices.tile);
        for (lane, positions) in self.0.iter_mut().enumerate() {
            for word in 0..tile.words() {
                let WordOfFills { left, entered, stopped, .. } = stretch.fills.words[word];
                let fills = [left, entered[0], entered[1], stopped]
                    .iter()
                    .fold(0, |all, bits| all | bits.lanes()[lane]);
                for at in set_bits(fills & tile.within(word, market.range.clone())) {
                    let bar = Bar { stretch, lane, word, at };
                    match market.fill {
                        Fill::NextOpen => {
                            bar.orders(positions);
                            bar.stops(positions);
                        }
                        Fill::NextClose | Fill::Close => {
                            bar.stops(positions);
                            bar.orders(positions);
                        }
                    }
                }
            }
            let last = market.range.end - 1;
            if last < tile.end {
                let reason = if market.close_at_end { Reason::End } else { Reason::Open };
                end(positions, last, market.bars.close()[last], reason, false);
            }
        }
    }

    fn result(&mut self, lane: usize) -> Vec<Position> {
        std::mem::take(&mut self.0[lane])
    }
}

/// One bar of one lane.
struct Bar<'a, S: Lanes> {
    stretch: &'a Stretch<'a, S>,
    lane: usize,
    word: usize,
    at: usize,
}

impl<S: Lanes> Bar<'_, S> {
    fn has(&self, bits: Bits<S>) -> bool {
        bits.lanes()[self.lane] >> self.at & 1 == 1
    }

    fn number(&self) -> usize {
        self.stretch.prices.tile.start + self.word * WORD_BARS + self.at
    }

    fn orders(&self, positions: &mut Vec<Position>) {
        let Stretch { market, rules, prices, store, signals, fills, .. } = self.stretch;
        let (names_signals, entry_price) = (
            fills.names_signals,
            fills.entry_prices.get(self.word).map(|word| word[self.at].lanes()[self.lane]),
        );
        let (fills, point, bar) = (&fills.words[self.word], rules.point(self.lane), self.number());
        let price = prices.fill[self.word][self.at];
        if let Some(held) = positions.last().filter(|_| self.has(fills.left)) {
            let (word, side) = (self.word, usize::from(held.side != SIDES[0]));
            let (own, other) = (&signals[side], &signals[1 - side]);
            let by_rules = own.exit[word] | (other.wanted[word] & !own.wanted[word]);
            let reason = if self.has(if names_signals { fills.by_signal } else { by_rules }) {
                Reason::Signal
            } else if point.max_bars.is_some_and(|most| bar - held.entry_bar >= most) {
                Reason::Time
            } else {
                Reason::Session
            };
            end(positions, bar, price, reason, false);
        }
        for (side, _) in SIDES.into_iter().zip(fills.entered).filter(|&(_, bits)| self.has(bits)) {
            let size = match point.side(side).size {
                Amount::Fixed(size) => size,
                Amount::Series(id) => {
                    store.number(id, market.fill.delay_bars())[bar - prices.tile.start]
                }
            };
            let (exit_bar, exit_price, reason) = (bar, price, Reason::Open);
            positions.push(Position {
                side,
                entry_bar: bar,
                entry_price: entry_price.unwrap_or(price),
                exit_bar,
                exit_price,
                size,
                reason,
                ambiguous: entry_price.is_some() && self.has(fills.ambiguous),
            });
        }
    }

    fn stops(&self, positions: &mut [Position]) {
        let fills = &self.stretch.fills.words[self.word];
        if self.has(fills.stopped) {
            let reason =
                match [fills.by_stop, fills.by_trail, fills.by_target].map(|bits| self.has(bits)) {
                    [true, true, _] => Reason::Trail,
                    [true, false, _] => Reason::StopLoss,
                    [false, _, true] => Reason::TakeProfit,
                    [false, _, false] => Reason::Session,
                };
            let price = self.stretch.fills.stop_prices[self.word][self.at].lanes()[self.lane];
            end(positions, self.number(), price, reason, self.has(fills.ambiguous));
        }
    }
}

/// Ends the last position, if it is open.
fn end(
    positions: &mut [Position],
    exit_bar: usize,
    exit_price: f64,
    reason: Reason,
    ambiguous: bool,
) {
    if let Some(open) = positions.last_mut().filter(|last| last.reason == Reason::Open) {
        *open = Position {
            exit_bar,
            exit_price,
            reason,
            ambiguous: ambiguous || open.ambiguous,
            ..*open
        };
    }
}
