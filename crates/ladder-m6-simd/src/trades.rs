//! One point's positions in one tile, a column for each field. Bars count from the tile's start.

use ladder_core::{Position, Reason, Side};

use crate::prices::Prices;
use crate::simd::Lanes;
use crate::store::TILE_BARS;

/// At most one position starts on each bar, and one comes from the tile before. The rest is room to
/// write past the end.
pub(crate) const CAPACITY: usize = TILE_BARS + 72;

pub(crate) type Column<T> = Box<[T; CAPACITY]>;

pub(crate) fn column<T: Copy>(value: T) -> Column<T> {
    vec![value; CAPACITY].into_boxed_slice().try_into().ok().expect("the length is the capacity")
}

pub(crate) struct Trades {
    pub(crate) count: usize,
    /// The first was entered in an earlier tile. Its entry bar here is 0, and its price is its own.
    pub(crate) continues_first: bool,
    /// The last is still held. Its exit is one bar past the tile, at the tile's last close.
    pub(crate) holds_last: bool,
    pub(crate) entry_bar: Column<u16>,
    pub(crate) exit_bar: Column<u16>,
    /// Room for a walk to list entries and exits together.
    pub(crate) fills: Column<u16>,
    pub(crate) entry_price: Column<f64>,
    pub(crate) exit_price: Column<f64>,
    pub(crate) sign: Column<f64>,
    pub(crate) size: Column<f64>,
    /// Why each ended, and whether that was ambiguous.
    pub(crate) ending: Column<(Reason, bool)>,
}

impl Trades {
    pub(crate) fn new() -> Self {
        Self {
            count: 0,
            continues_first: false,
            holds_last: false,
            entry_bar: column(0),
            exit_bar: column(0),
            fills: column(0),
            entry_price: column(0.0),
            exit_price: column(0.0),
            sign: column(0.0),
            size: column(0.0),
            ending: column((Reason::Signal, false)),
        }
    }
}

/// Takes a point's positions, a tile at a time.
pub(crate) trait Ledger {
    /// Room to work in, which all the points of a batch share.
    type Scratch: Default;

    /// There is at least one position. The columns past the last may be written over.
    fn take<S: Lanes>(
        &mut self,
        simd: S,
        prices: &Prices,
        trades: &mut Trades,
        scratch: &mut Self::Scratch,
    );
}

impl Ledger for Vec<Position> {
    type Scratch = ();

    fn take<S: Lanes>(&mut self, _: S, prices: &Prices, trades: &mut Trades, (): &mut ()) {
        let tile = prices.tile;
        for at in 0..trades.count {
            let earlier = if at == 0 && trades.continues_first { self.pop() } else { None };
            let (reason, ambiguous) = trades.ending[at];
            self.push(Position {
                side: if trades.sign[at] > 0.0 { Side::Long } else { Side::Short },
                entry_bar: earlier
                    .map_or(tile.start + usize::from(trades.entry_bar[at]), |earlier| {
                        earlier.entry_bar
                    }),
                entry_price: trades.entry_price[at],
                exit_bar: tile.start + usize::from(trades.exit_bar[at]).min(tile.bars - 1),
                exit_price: trades.exit_price[at],
                size: trades.size[at],
                reason,
                ambiguous,
            });
        }
    }
}
