//! The money of slots, with an account in each SIMD lane. It goes a stretch of times at a time, so that all it writes stays
//! in cache.

use std::ops::Range;

use ladder_reference::portfolio::ledger::Terms;
use ladder_reference::portfolio::legs::Leg;
use ladder_reference::series::Values;
use ladder_rules::{Amount, Point};
use ladder_simd::{BITS, Bits, Lanes, Mask, Vector, inlined, kernel};

use crate::candidates::STRETCH_TIMES;
use crate::ledger::{Ledger, Wanted};
use crate::signals::{OfSymbol, SIDES, Signals};

/// A trade, and the points of a group that take it.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub(crate) leg: Leg,
    pub(crate) points: u64,
    /// The bar of its decision.
    pub(crate) bar: usize,
    /// From its entry to its exit: the closes, and the prices at the moments of the fills.
    pub(crate) closes: &'a [f64],
    pub(crate) fills: &'a [f64],
}

/// What the positions so far come to at one time.
#[derive(Clone, Copy)]
pub(crate) struct Worth<S: Lanes> {
    at_close: Vector<S>,
    /// At the moment of the fills: their value, and the sum of their absolute values.
    value: Vector<S>,
    gross: Vector<S>,
    traded: Vector<S>,
    /// What comes in before the entries, and after them.
    cash: [Vector<S>; 2],
}

/// Room to work in, which all the accounts share.
pub(crate) struct Scratch<S: Lanes> {
    worths: [Worth<S>; STRETCH_TIMES],
    /// The places of the entries that any lane takes.
    taken: Vec<u32>,
}

/// The accounts of some neighbours in a group.
pub(crate) struct Accounts<'a, S: Lanes> {
    pub(crate) ledger: Ledger<S>,
    points: Vec<&'a Point>,
    /// The place of the first in its group.
    first: usize,
    leverage: Vector<S>,
    /// For each side, unless they are series.
    sizes: [Option<Vector<S>>; 2],
    /// There is no short and no carry, so the sum of the absolute values is the value.
    is_plain: bool,
    /// The positions that outlast the stretches so far, in the order of their entries.
    lasting: Vec<(Entry<'a>, Stake<S>)>,
}

#[derive(Clone, Copy)]
struct Stake<S: Lanes> {
    commitment: Vector<S>,
    /// A unit's so far, with the sign of its side.
    carry: f64,
}

impl<S: Lanes> Scratch<S> {
    pub(crate) fn new(simd: S) -> Box<Self> {
        Box::new(Self { worths: [Worth::none(simd); _], taken: Vec::new() })
    }
}

impl<S: Lanes> Worth<S> {
    #[inline(always)]
    fn none(simd: S) -> Self {
        let zero = Vector::splat(simd, 0.0);
        Self { at_close: zero, value: zero, gross: zero, traded: zero, cash: [zero; 2] }
    }
}

impl<'a, S: Lanes> Accounts<'a, S> {
    /// Those of the points of `group` from the `first` on.
    pub(crate) fn new(
        simd: S,
        terms: Terms,
        group: &[&'a Point],
        first: usize,
        wanted: Wanted,
    ) -> Self {
        let points = Vec::from_iter(
            (0..S::F64_LANES).map(|lane| group[(first + lane).min(group.len() - 1)]),
        );
        let sizes = SIDES.map(|side| {
            let fixed = |point: &Point| match point.side(side).size {
                Amount::Fixed(size) => Some(size),
                Amount::Series(_) => None,
            };
            let sizes: Vec<f64> = points.iter().copied().map(fixed).collect::<Option<_>>()?;
            Some(Vector::load(simd, &sizes, 0))
        });
        Self {
            ledger: Ledger::new(simd, wanted),
            first,
            leverage: Vector::from_lanes(simd, |lane| points[lane].leverage()),
            sizes,
            is_plain: points[0].short.enter.is_none() && terms.costs[0].charges(SIDES[0]).is_none(),
            lasting: Vec::new(),
            points,
        }
    }

    /// Asks for the positions that it will go on with.
    #[inline(always)]
    pub(crate) fn prefetch(&self) {
        self.ledger.simd.prefetch(&self.lasting);
    }

    /// Goes through a stretch of `times`, given all the `entries` that fill in it, in order.
    pub(crate) fn go_on(
        &mut self,
        (signals, terms): (&Signals, Terms),
        times: Range<usize>,
        entries: &[Entry<'a>],
        scratch: &mut Scratch<S>,
    ) {
        let go_on = match (self.is_plain, self.ledger.all_sums) {
            (true, false) => Self::through::<true, false>,
            (true, true) => Self::through::<true, true>,
            (false, _) => Self::through::<false, true>,
        };
        go_on(self, (signals, terms), times, entries, scratch)
    }

    fn through<const IS_PLAIN: bool, const ALL_SUMS: bool>(
        &mut self,
        (signals, terms): (&Signals, Terms),
        times: Range<usize>,
        entries: &[Entry<'a>],
        Scratch { worths, taken }: &mut Scratch<S>,
    ) {
        let &mut Self {
            ref mut ledger, ref points, first, leverage, sizes, ref mut lasting, ..
        } = self;
        let simd = ledger.simd;
        taken.resize(entries.len() + 1, 0);
        let mut count = 0;
        for (at, entry) in entries.iter().enumerate() {
            taken[count] = at as u32;
            count += usize::from(entry.points >> first << (64 - S::F64_LANES) != 0);
        }
        kernel!(S, {
            let splat = inlined!(|value: f64| Vector::splat(simd, value));
            let (zero, one, own_bits) =
                (splat(0.0), splat(1.0), Vector::load(simd, &BITS, first).bits());
            let lanes_of = inlined!(|entry: &Entry| Bits::splat(simd, entry.points).has(own_bits));
            let mut kept = 0;
            for at in 0..lasting.len() {
                let (entry, stake) = &mut lasting[at];
                if hold::<S, IS_PLAIN, ALL_SUMS>(simd, terms, entry, stake, &times, worths) {
                    (lasting[kept], kept) = (lasting[at], kept + 1);
                }
            }
            lasting.truncate(kept);
            let mut taken = &taken[..count];
            for time in times.clone() {
                let now = time % STRETCH_TIMES;
                let due = inlined!(|taken: &[u32]| {
                    taken
                        .first()
                        .map(|&at| &entries[at as usize])
                        .filter(|own| own.leg.entry.time == time)
                });
                ledger.cash = ledger.cash + worths[now].cash[0];
                if due(taken).is_some() {
                    let Worth { value, gross, .. } = worths[now];
                    let enter = inlined!(|| {
                        let mut lanes = Mask::none(simd);
                        for entry in (0..).map_while(|at| due(&taken[at..])) {
                            lanes = lanes | lanes_of(entry);
                        }
                        lanes
                    });
                    let equity = ledger.equity(value, enter);
                    let (mut used, mut paid) = (if IS_PLAIN { value } else { gross }, zero);
                    while let Some(entry @ Entry { leg, .. }) = due(taken) {
                        let lanes = lanes_of(entry);
                        let size = match sizes[leg.side as usize] {
                            Some(sizes) => sizes,
                            None => Vector::from_lanes(simd, |lane| {
                                let size = points[lane].side(leg.side).size;
                                OfSymbol(signals, leg.symbol).read(size, entry.bar).unwrap_or(0.0)
                            }),
                        };
                        let (whole, room) =
                            (lanes.keep(size * equity), (leverage * equity).difference(used));
                        let commitment = whole.min(room.max(zero));
                        (used, paid) = (used + commitment, paid + commitment * splat(leg.paid));
                        ledger.tally.entries = ledger.tally.entries + lanes.keep(one);
                        ledger.tally.trades =
                            ledger.tally.trades + lanes.keep(splat(f64::from(!leg.is_open)));
                        if ALL_SUMS {
                            let share = commitment
                                .above(zero)
                                .keep(room.at_least(whole).pick(size, room / equity));
                            count_trade(ledger, lanes, leg, share);
                        }
                        let mut stake = Stake { commitment, carry: 0.0 };
                        if hold::<S, IS_PLAIN, ALL_SUMS>(
                            simd,
                            terms,
                            entry,
                            &mut stake,
                            &(time..times.end),
                            worths,
                        ) {
                            lasting.push((*entry, stake));
                        }
                        taken = &taken[1..];
                    }
                    ledger.cash = ledger.cash.difference(paid);
                }
                let Worth { at_close, traded, cash, .. } =
                    std::mem::replace(&mut worths[now], Worth::none(simd));
                ledger.cash = ledger.cash + cash[1];
                ledger.close(at_close, traded);
            }
        })
    }
}

/// Counts `leg` in the `lanes` that take it, each with this `share` of equity.
#[inline(always)]
fn count_trade<S: Lanes>(ledger: &mut Ledger<S>, lanes: Mask<S>, leg: &Leg, share: Vector<S>) {
    ledger.count_held(lanes, leg.closes());
    ledger.tally.ambiguous =
        ledger.tally.ambiguous + lanes.keep(ledger.splat(leg.ambiguous.into()));
    if !leg.is_open {
        let (pnl_pp, bars) = (
            ledger.splat(leg.pnl_pp()),
            ledger.splat((leg.exit.time - leg.entry.time) as i64 as f64),
        );
        ledger.add_exit(lanes, [pnl_pp, share * ledger.splat(leg.profit()), bars]);
    }
}

/// Adds a position to those of `times` that it has. Returns whether it outlasts them.
#[inline(always)]
fn hold<S: Lanes, const IS_PLAIN: bool, const ALL_SUMS: bool>(
    simd: S,
    terms: Terms,
    Entry { leg, closes, fills, .. }: &Entry,
    Stake { commitment, carry }: &mut Stake<S>,
    times: &Range<usize>,
    worths: &mut [Worth<S>; STRETCH_TIMES],
) -> bool {
    let splat = inlined!(|value: f64| Vector::splat(simd, value));
    let (units, entered, left) = (*commitment * splat(leg.units), leg.entry.time, leg.exit.time);
    let net = inlined!(
        |price: f64, carry: f64| units * splat(if IS_PLAIN { price } else { price - carry })
    );
    let at_fill = inlined!(|worth: &mut Worth<S>, price: f64, carry: f64| {
        worth.value = worth.value + net(price, carry);
        if !IS_PLAIN {
            worth.gross = worth.gross + units.abs() * splat(price);
        }
    });
    let at_close = inlined!(|worth: &mut Worth<S>, time: usize, close: f64, carry: &mut f64| {
        if !IS_PLAIN {
            *carry += leg.side.sign() * leg.charge(terms, time);
        }
        worth.at_close = worth.at_close + net(close, *carry);
    });
    let end = leg.closes().end.min(times.end);
    if times.start == entered {
        let worth = &mut worths[entered % STRETCH_TIMES];
        if ALL_SUMS {
            worth.traded = worth.traded + units.abs() * splat(leg.entry.price);
        }
        if entered < end {
            at_close(worth, entered, closes[0], carry);
        }
    }
    for time in times.start.max(entered + 1)..end {
        let worth = &mut worths[time % STRETCH_TIMES];
        at_fill(worth, fills[time - entered], *carry);
        at_close(worth, time, closes[time - entered], carry);
    }
    if left < times.end && !leg.is_open {
        let worth = &mut worths[left % STRETCH_TIMES];
        if !leg.is_early && left > entered {
            at_fill(worth, fills[left - entered], *carry);
        }
        let cash = &mut worth.cash[usize::from(!leg.is_early)];
        *cash = *cash + *commitment * splat(leg.received);
        if ALL_SUMS {
            worth.traded = worth.traded + units.abs() * splat(leg.exit.price);
        }
    }
    left >= times.end
}
