//! The rules of a vector of points, with a point in each lane.

use ladder_core::Side;
use ladder_rules::{Amount, Id, Point};
use ladder_simd::{Lanes, MAX_LANES, Vector};

use crate::series::Store;
use crate::tile::TILE_BARS;

pub(crate) const SIDES: [Side; 2] = [Side::Long, Side::Short];
/// The place of the size among a side's amounts, after the stop-loss, the target and the trail.
pub(crate) const SIZE: usize = 3;
/// After those comes the price of an entry order, which is always a series.
pub(super) const PRICE: usize = 4;
/// A fraction that puts a level beyond every price. It stands for no level at all.
const OUT_OF_REACH: f64 = 1e150;

/// A series for each lane.
pub(crate) type Ids = [u32; MAX_LANES];
/// A tile of a stop or a size for each lane.
pub(crate) type AmountRows<'a> = [&'a [f64; TILE_BARS]; MAX_LANES];

/// Whether a condition is set, and whether an amount reads bars, is the same at every point of a strategy.
#[derive(Clone, Copy)]
pub(crate) struct SideRules<S: Lanes> {
    pub(super) enter: Option<Ids>,
    pub(super) exit: Option<Ids>,
    /// Each amount is a series, or else fixed.
    pub(crate) series: [Option<Ids>; 5],
    pub(crate) fixed: [Vector<S>; 4],
}

/// A number for each lane: a series, or else fixed.
#[derive(Clone, Copy)]
pub(crate) struct Operand<S: Lanes> {
    pub(crate) series: Option<Ids>,
    pub(crate) fixed: Vector<S>,
}

/// An [`Operand`] through one tile.
#[derive(Clone, Copy)]
pub(crate) enum Reading<'a, S: Lanes> {
    Fixed(Vector<S>),
    /// One series for every lane.
    Shared(&'a [f64; TILE_BARS]),
    Own(AmountRows<'a>),
}

impl<S: Lanes> Operand<S> {
    /// Each bar gets the value of so many bars before.
    #[inline(always)]
    pub(crate) fn read<'a>(&self, store: &'a Store, late: usize) -> Reading<'a, S> {
        match &self.series {
            None => Reading::Fixed(self.fixed),
            Some(ids) if ids[..S::F64_LANES].iter().all(|&id| id == ids[0]) => {
                Reading::Shared(store.number(ids[0] as Id, late))
            }
            Some(ids) => Reading::Own(amounts::<S>(store, ids, late)),
        }
    }
}

impl<S: Lanes> Reading<'_, S> {
    #[inline(always)]
    pub(crate) fn at(&self, simd: S, bar: usize) -> Vector<S> {
        match self {
            Self::Fixed(fixed) => *fixed,
            Self::Shared(row) => Vector::splat(simd, row[bar % TILE_BARS]),
            Self::Own(rows) => Vector::from_lanes(simd, |lane| rows[lane][bar % TILE_BARS]),
        }
    }

    /// At eight bars from `bar` on.
    #[inline(always)]
    pub(super) fn block(&self, simd: S, bar: usize) -> [Vector<S>; MAX_LANES] {
        let bar = bar.min(TILE_BARS - MAX_LANES);
        if let Self::Own(rows) = self {
            return Vector::columns(simd, rows, bar);
        }
        let mut block = [self.at(simd, bar); MAX_LANES];
        for (at, out) in block.iter_mut().enumerate() {
            *out = self.at(simd, bar + at);
        }
        block
    }
}

pub(crate) struct Rules<'a, S: Lanes> {
    /// Spare lanes repeat the last of these.
    pub(crate) points: &'a [Point],
    pub(crate) sides: [SideRules<S>; 2],
    pub(super) max_bars: Vector<S>,
}

impl<'a, S: Lanes> Rules<'a, S> {
    /// There is at least one point.
    pub(crate) fn new(simd: S, points: &'a [Point]) -> Self {
        let none = SideRules {
            enter: None,
            exit: None,
            series: [None; 5],
            fixed: [Vector::splat(simd, OUT_OF_REACH); 4],
        };
        let mut rules = Self { points, sides: [none; 2], max_bars: Vector::splat(simd, f64::MAX) };
        for lane in 0..S::F64_LANES {
            let (point, put) = (rules.point(lane), |ids: &mut Option<Ids>, id: Id| {
                ids.get_or_insert([0; MAX_LANES])[lane] = id as u32
            });
            for (out, side) in rules.sides.iter_mut().zip(SIDES) {
                let own = point.side(side);
                point.orders_of(side).entry_price.inspect(|&id| put(&mut out.series[PRICE], id));
                own.enter.inspect(|&id| put(&mut out.enter, id));
                own.exit.inspect(|&id| put(&mut out.exit, id));
                for (kind, amount) in own.amounts().into_iter().enumerate() {
                    match amount {
                        Some(Amount::Series(id)) => put(&mut out.series[kind], id),
                        Some(Amount::Fixed(size)) if kind == SIZE => {
                            *out.fixed[kind].lane_mut(lane) = size
                        }
                        Some(Amount::Fixed(fraction)) => {
                            *out.fixed[kind].lane_mut(lane) = fraction.min(OUT_OF_REACH)
                        }
                        None => {}
                    }
                }
            }
            point.max_bars.inspect(|&bars| *rules.max_bars.lane_mut(lane) = bars as f64);
        }
        rules
    }

    /// Something of each lane's point, which is a series at all of them or at none.
    pub(crate) fn operand(&self, simd: S, of: impl Fn(&Point) -> Amount) -> Operand<S> {
        let amount = |lane: usize| of(self.point(lane));
        let fixed = |lane| if let Amount::Fixed(value) = amount(lane) { value } else { 0.0 };
        let ids = || std::array::from_fn(|lane| amount(lane).series().unwrap_or_default() as u32);
        Operand {
            series: amount(0).series().map(|_| ids()),
            fixed: Vector::from_lanes(simd, fixed),
        }
    }

    #[inline(always)]
    pub(crate) fn point(&self, lane: usize) -> &'a Point {
        &self.points[lane.min(self.points.len() - 1)]
    }
}

/// Each lane's amounts for the tile's fills, which come `late` bars after their decisions.
#[inline(always)]
pub(crate) fn amounts<'a, S: Lanes>(store: &'a Store, ids: &Ids, late: usize) -> AmountRows<'a> {
    let mut rows = [store.number(ids[0] as Id, late); MAX_LANES];
    for (row, &id) in rows.iter_mut().zip(ids).take(S::F64_LANES).skip(1) {
        *row = store.number(id as Id, late);
    }
    rows
}
