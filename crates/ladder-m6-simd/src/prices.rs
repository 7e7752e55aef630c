//! What all the points of a batch look up about one tile's prices. Bars count from the tile's start.
//!
//! Most tables have a whole tile's length whatever the tile, so that an index needs no bounds check.

mod shelf;

use std::sync::{Arc, LazyLock};

use ladder_core::{Fill, Side, ties};
use ladder_rules::{Amount, Market, Point, Session};

pub(crate) use self::shelf::{Shelf, Wants};
use crate::Cache;
use crate::bits::{Finder, WORD_BARS, Words};
use crate::moments::Moments;
use crate::score::Needs;
use crate::simd::{Lanes, larger, smaller, vectorized};
use crate::store::{TILE_BARS, TILE_WORDS, Tile};
use crate::trades::{CAPACITY, column};
use crate::vector::Vector;

/// The bars that the search for a stop can pass over in one step.
pub(crate) const SKIP_BARS: usize = 16;
/// Up to this many points read their trades' closes sooner than the table of extremes is made.
const MOST_SCANNING_POINTS: usize = 8;

/// A table that a [`Shelf`] may hold too. It is then copied before it is written.
type Shared<T> = Arc<[T; CAPACITY]>;

/// What each table is until its first tile. A batch that finds its tiles kept allocates none.
static BLANK: LazyLock<(Shared<f64>, Shared<[f64; 4]>)> =
    LazyLock::new(|| (column(0.0).into(), column([0.0; 4]).into()));

/// A bar's prices times a side's sign, which makes a short look like a long.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mirrored {
    /// The worst and the best price of each bar.
    pub(crate) bar: Vec<[f64; 2]>,
    /// The same over the [`SKIP_BARS`] bars from each bar on.
    pub(crate) ahead: Vec<[f64; 2]>,
}

pub(crate) struct Prices<'a> {
    pub(crate) market: &'a Market<'a>,
    pub(crate) tile: Tile,
    pub(crate) close: Shared<f64>,
    pub(crate) fill: Shared<f64>,
    pub(crate) stop_open: &'a [f64],
    /// The last close of the tile before, and the lowest and highest of this one.
    pub(crate) close_before: f64,
    pub(crate) lowest: f64,
    pub(crate) highest: f64,
    /// Each close less the one before it. The first is never read.
    pub(crate) moves: Shared<f64>,
    /// For a long of size 1, up to and with each bar: the sum of the returns, of their squares, and
    /// of the squares of those below 0. A fourth value fills a vector.
    pub(crate) return_sums: Shared<[f64; 4]>,
    /// The magnitude of each of those sums.
    pub(crate) return_scale: [f64; 3],
    /// The like for any other leg. They are left empty if the batch has none.
    pub(crate) moments: Arc<Moments>,
    /// Row `k` has the lowest close, and minus the highest, of the `2^k` bars from each bar on.
    extremes: Vec<[f64; 2]>,
    /// For a long, and for a short.
    pub(crate) mirrored: Arc<[Mirrored; 2]>,
    /// The bars on which an entry may fill, and those at whose close the session ends.
    pub(crate) may_enter: Words,
    pub(crate) closing: Option<Finder>,
    /// Whether `extremes` is filled. If not, each trade's closes are scanned.
    pub(crate) has_extremes: bool,
    wants: Wants,
    shelf: Option<Arc<Shelf>>,
}

impl<'a> Prices<'a> {
    pub(crate) fn new(market: &'a Market<'a>, needs: Needs, points: &[Point]) -> Self {
        let has_stops = |side| {
            points.iter().any(|point| point.side(side).amounts()[..3].iter().any(Option::is_some))
        };
        Self {
            market,
            tile: Tile::default(),
            close: BLANK.0.clone(),
            fill: BLANK.0.clone(),
            stop_open: &[],
            close_before: 0.0,
            lowest: 0.0,
            highest: 0.0,
            moves: BLANK.0.clone(),
            return_sums: BLANK.1.clone(),
            return_scale: [0.0; 3],
            moments: Arc::default(),
            extremes: Vec::new(),
            mirrored: Default::default(),
            may_enter: [!0; TILE_WORDS],
            closing: None,
            has_extremes: needs.drawdown && points.len() > MOST_SCANNING_POINTS,
            wants: Wants {
                equity: needs.equity,
                returns: needs.returns,
                moments: points.iter().any(|point| {
                    point.short.enter.is_some() || point.long.size != Amount::Fixed(1.0)
                }),
                stops: [Side::Long, Side::Short].map(has_stops),
            },
            shelf: None,
        }
    }

    /// Takes its tables from `cache` where they are there, and leaves them there where they fit.
    pub(crate) fn kept_in(self, cache: Option<&Cache>) -> Self {
        let shelf = cache.map(|cache| cache.shelf(self.market, self.wants));
        Self { wants: shelf.as_ref().map_or(self.wants, |shelf| shelf.wants), shelf, ..self }
    }

    pub(crate) fn load<S: Lanes>(&mut self, simd: S, tile: Tile) {
        let (bars, close) = (tile.start..tile.end(), self.market.bars.close());
        (self.tile, self.close_before) = (tile, close[tile.start.saturating_sub(1)]);
        self.stop_open = &self.market.stop_prices()[0][bars];
        let shelf = self.shelf.clone();
        if !shelf.as_ref().is_some_and(|shelf| shelf.lend(self)) {
            self.load_tables(simd);
            shelf.inspect(|shelf| shelf.keep(self));
        }
        if self.has_extremes {
            vectorized!(simd, self.load_extremes());
        }
    }

    fn load_tables<S: Lanes>(&mut self, simd: S) {
        let (bars, close) = (self.tile.start..self.tile.end(), self.market.bars.close());
        let fill = &self.market.fill_prices()[bars.clone()];
        Arc::make_mut(&mut self.close)[..bars.len()].copy_from_slice(&close[bars.clone()]);
        Arc::make_mut(&mut self.fill)[..bars.len()].copy_from_slice(fill);
        vectorized!(simd, {
            if self.wants.equity {
                // Positive numbers order as their bits do, and a loop over integers is vectorised.
                let bits = close[bars].iter().map(|close| close.to_bits() as i64);
                let (low, high) =
                    bits.fold((i64::MAX, 0), |(low, high), bits| (bits.min(low), bits.max(high)));
                (self.lowest, self.highest) =
                    (f64::from_bits(low as u64), f64::from_bits(high as u64));
            }
            if self.wants.returns {
                self.load_returns();
            }
            self.load_stops();
        });
        self.load_sessions();
    }

    /// The lowest and the highest close from bar `first` to bar `last`.
    #[inline(always)]
    pub(crate) fn extremes(&self, first: usize, last: usize) -> [f64; 2] {
        let level = ((last + 1 - first) | 1).ilog2() as usize;
        let row = level * self.tile.bars;
        let (a, b) = (self.extremes[row + first], self.extremes[row + last + 1 - (1 << level)]);
        [smaller(a[0], b[0]), -smaller(a[1], b[1])]
    }

    /// The same without the table.
    #[inline(always)]
    pub(crate) fn scan_extremes<S: Lanes>(&self, simd: S, first: usize, last: usize) -> [f64; 2] {
        let close = &self.close[first..=last];
        let Some(last_start) = close.len().checked_sub(S::F64_LANES) else {
            let widen = |[low, high]: [f64; 2], &close| [smaller(low, close), larger(high, close)];
            return close.iter().fold([close[0]; 2], widen);
        };
        let [mut low, mut high] = [Vector::load(simd, close, last_start); 2];
        for close in close.chunks_exact(S::F64_LANES) {
            let close = Vector::load(simd, close, 0);
            (low, high) = (low.min(close), high.max(close));
        }
        [low.least(), high.greatest()]
    }

    #[inline(always)]
    fn load_returns(&mut self) {
        let close = &self.close[..self.tile.bars.min(TILE_BARS)];
        let (moves, rows) = (Arc::make_mut(&mut self.moves), Arc::make_mut(&mut self.return_sums));
        for (out, (&close, &before)) in moves[1..].iter_mut().zip(close[1..].iter().zip(close)) {
            *out = ties::difference(close, before);
        }
        let (mut sums, mut largest) = ([0.0; 4], 0.0);
        for (out, (change, before)) in
            rows[1..close.len()].iter_mut().zip(moves[1..].iter().zip(close))
        {
            let (own, loss) = (change / before, smaller(change / before, 0.0));
            sums = [sums[0] + own, sums[1] + own * own, sums[2] + loss * loss, 0.0];
            (*out, largest) = (sums, larger(largest, sums[0].abs()));
        }
        self.return_scale = [largest, sums[1], sums[2]];
        if self.wants.moments {
            Arc::make_mut(&mut self.moments).load(close, moves, self.lowest, self.highest);
        }
    }

    #[inline(always)]
    fn load_extremes(&mut self) {
        let bars = self.tile.bars;
        let levels = bars.ilog2() as usize + 1;
        self.extremes.resize(levels * bars, [0.0; 2]);
        for (out, &close) in self.extremes.iter_mut().zip(&self.close[..bars]) {
            *out = [close, -close];
        }
        for level in 1..levels {
            let (narrow, wide) = self.extremes[(level - 1) * bars..].split_at_mut(bars);
            let (narrow, wide) = (narrow.as_flattened(), wide.as_flattened_mut());
            for (out, (&a, &b)) in wide.iter_mut().zip(narrow.iter().zip(&narrow[1 << level..])) {
                *out = smaller(a, b);
            }
        }
    }

    #[inline(always)]
    fn load_stops(&mut self) {
        let [_, high, low] =
            self.market.stop_prices().map(|prices| &prices[self.tile.start..self.tile.end()]);
        for at in (0..2).filter(|&at| self.wants.stops[at]) {
            let Mirrored { bar, ahead } = &mut Arc::make_mut(&mut self.mirrored)[at];
            bar.clear();
            bar.extend(
                low.iter()
                    .zip(high)
                    .map(|(&low, &high)| if at == 0 { [low, high] } else { [-high, -low] }),
            );
            ahead.clone_from(bar);
            for span in (0..SKIP_BARS.ilog2()).map(|level| 1 << level) {
                for from in 0..ahead.len().saturating_sub(span) {
                    let (near, far) = (ahead[from], ahead[from + span]);
                    ahead[from] = [smaller(near[0], far[0]), larger(near[1], far[1])];
                }
            }
        }
    }

    fn load_sessions(&mut self) {
        let Some(sessions) = self.market.sessions() else { return };
        let fills_at_open = self.market.fill == Fill::NextOpen;
        let [mut may_enter, mut closing] = [[0; TILE_WORDS]; 2];
        for (at, &session) in sessions[self.tile.start..self.tile.end()].iter().enumerate() {
            let closes = session == Session::Closing;
            may_enter[at / WORD_BARS] |=
                u64::from(session == Session::Open || (closes && fills_at_open))
                    << (at % WORD_BARS);
            closing[at / WORD_BARS] |= u64::from(closes) << (at % WORD_BARS);
        }
        (self.may_enter, self.closing) = (may_enter, Some(Finder::new(closing)));
    }
}
