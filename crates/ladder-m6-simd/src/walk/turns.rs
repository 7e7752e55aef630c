//! The walk for a strategy with two states: in and out of one side, or long and short by turns.
//!
//! With nothing but the conditions to change it, the state at every bar is one latch of them, and
//! each change of it is a fill.

use ladder_core::Reason;

use super::{Held, SIGNS, Walker};
use crate::bits::{self, WORD_BARS, Words};
use crate::prices::Prices;
use crate::store::{Store, TILE_BARS};
use crate::trades::{CAPACITY, Trades};

impl Walker<'_> {
    /// For a strategy that enters only `side`.
    #[inline(always)]
    pub(super) fn in_and_out(
        &mut self,
        side: usize,
        store: &Store,
        prices: &Prices,
        trades: &mut Trades,
    ) {
        let signals = self.signals(side, store, prices);
        let fills = self.list_fills(
            &signals.enter,
            &signals.exit,
            self.held.is_some(),
            &mut trades.fills[..],
        );
        trades.count = fills.div_ceil(2).min(CAPACITY / 2);
        let Trades { entry_bar, exit_bar, .. } = trades;
        for ((entry, exit), pair) in entry_bar
            .iter_mut()
            .zip(&mut **exit_bar)
            .zip(trades.fills[..2 * trades.count].as_chunks::<2>().0)
        {
            [*entry, *exit] = *pair;
        }
        self.fill_in(prices, trades, [side; 2], fills % 2 == 1);
    }

    /// For a strategy with no exit conditions, which already holds `side`.
    #[inline(always)]
    pub(super) fn by_turns(
        &mut self,
        side: usize,
        store: &Store,
        prices: &Prices,
        trades: &mut Trades,
    ) {
        let (long, short) =
            (self.signals(0, store, prices).enter, self.signals(1, store, prices).enter);
        let (be_long, be_short) =
            (bits::map(|at| long[at] & !short[at]), bits::map(|at| short[at] & !long[at]));
        trades.count = self.list_fills(&be_long, &be_short, side == 0, &mut trades.entry_bar[..]);
        trades.exit_bar[..trades.count].copy_from_slice(&trades.entry_bar[1..=trades.count]);
        self.fill_in(prices, trades, [side, 1 - side], true);
    }

    /// Lists the bars at which the latch changes, after a 0 for a position that is already held.
    #[inline(always)]
    fn list_fills(&self, set: &Words, reset: &Words, mut state: bool, out: &mut [u16]) -> usize {
        let was = bits::latch(set, reset, &mut state);
        let first = usize::from(self.held.is_some());
        out[0] = 0;
        first
            + list(&bits::map(|at| (set[at] & !was[at]) | (reset[at] & was[at])), &mut out[first..])
    }

    /// Fills in all but the bars, for positions whose sides alternate as `sides`.
    #[inline(always)]
    fn fill_in(
        &mut self,
        prices: &Prices,
        trades: &mut Trades,
        sides: [usize; 2],
        holds_last: bool,
    ) {
        let (count, fill) = (trades.count.min(CAPACITY - 4), &*prices.fill);
        let look_up = |bars: &[u16], out: &mut [f64]| {
            for (out, &bar) in out.iter_mut().zip(bars) {
                *out = fill[usize::from(bar) % TILE_BARS];
            }
        };
        look_up(&trades.entry_bar[..count], &mut trades.entry_price[..]);
        if sides[0] == sides[1] {
            look_up(&trades.exit_bar[..count], &mut trades.exit_price[..]);
        } else {
            trades.exit_price[..count].copy_from_slice(&trades.entry_price[1..=count]);
        }
        let size = |side: usize| self.terms[side].fixed.map_or(0.0, |(_, size)| size);
        let (signs, sizes) = ([SIGNS[sides[0]], SIGNS[sides[1]]], [size(sides[0]), size(sides[1])]);
        trades.sign.as_chunks_mut().0[..count.div_ceil(2)].fill(signs);
        trades.size.as_chunks_mut().0[..count.div_ceil(2)].fill(sizes);
        trades.ending[..count].fill((Reason::Signal, false));
        if let Some(held) = self.held {
            trades.entry_price[0] = held.price;
        }
        // Such a strategy stays on this walk, which reads no more of it than this.
        self.held = holds_last.then(|| Held {
            side: sides[(count - 1) % 2],
            price: trades.entry_price[count - 1],
            ..Held::default()
        });
    }
}

/// Writes the place of each set bit, and returns how many there are. It writes a few more, of no
/// meaning, so that most words need no loop whose end could be mispredicted.
#[inline(always)]
fn list(words: &Words, out: &mut [u16]) -> usize {
    const AT_ONCE: usize = 4;
    let (mut occupied, mut count) = (bits::summary(|at| words[at] != 0), 0);
    while occupied != 0 {
        let at = occupied.trailing_zeros() as usize;
        let (mut word, mut written) = (words[at], count);
        count += word.count_ones() as usize;
        while word != 0 {
            for out in &mut out[written..written + AT_ONCE] {
                *out = (at * WORD_BARS) as u16 + word.trailing_zeros() as u16;
                word &= word.wrapping_sub(1);
            }
            written += AT_ONCE;
        }
        occupied &= occupied - 1;
    }
    count
}
