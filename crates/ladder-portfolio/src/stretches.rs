//! Takes a batch of slots through the times. Several groups go through each stretch in turn, while its prices are in cache.

use std::ops::Range;

use ladder_reference::costs::Costs;
use ladder_reference::portfolio::ledger::Terms;
use ladder_reference::portfolio::legs::Leg;
use ladder_reference::portfolio::slots::Taken;
use ladder_reference::series::Values;
use ladder_rules::{Listing, Market, Point};
use ladder_simd::{Lanes, inlined, kernel};

use crate::batch::{Batch, Halt};
use crate::candidates::{Candidates, STRETCH_TIMES};
use crate::course::{BarByBar, ByBits, Symbol};
use crate::groups::{self, Group};
use crate::ledger::{Outcome, Wanted};
use crate::legs::{Accounts, Entry, Scratch};
use crate::signals::{OfSymbol, Signals};
use crate::slots::{Slots, Trades};

/// The groups that go together. Each keeps something for every symbol.
const MOST_GROUPS: usize = 32;
/// Prices are fetched this far ahead of the decisions, which covers most trades that are too short to wait for them.
const TRADE_TIMES: usize = 16;

/// A batch with its series worked out.
pub(crate) struct Prepared<'a, S> {
    batch: &'a Batch<'a, S>,
    signals: Signals<'a>,
    groups: Vec<Group<'a>>,
    lists: Vec<Candidates>,
    takes_shortcut: bool,
    has_holes: bool,
}

/// One group on its way through a range.
struct Running<'a, S: Lanes> {
    slots: Slots<'a>,
    terms: Terms<'a>,
    accounts: Vec<Accounts<'a, S>>,
    /// The entries that fill after the stretches so far.
    waiting: Vec<Entry<'a>>,
    /// Those that filled in the last.
    filled: usize,
}

/// The parts of `range` that each lie in one stretch.
fn stretches(range: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let starts = (range.start - range.start % STRETCH_TIMES..range.end).step_by(STRETCH_TIMES);
    starts.map(|start| start.max(range.start)..range.end.min(start + STRETCH_TIMES))
}

impl<'a, S: Lanes> Prepared<'a, S> {
    pub(crate) fn new(
        batch: &'a Batch<'a, S>,
        points: &[&'a Point],
        may_take_shortcut: bool,
    ) -> Result<Self, Halt> {
        let calendar = &batch.portfolio.calendar.market;
        let takes_shortcut =
            may_take_shortcut && calendar.sessions().is_none() && points[0].orders.is_none();
        let (groups, mut lists) = groups::of(points, takes_shortcut, calendar.range.end);
        let reads_entries = |point: &Point| !takes_shortcut || groups::rules_of(point).count() > 1;
        let signals = Signals::new(batch, points, &reads_entries, &mut lists)?;
        let has_holes = batch.portfolio.listings.iter().any(Listing::has_holes);
        Ok(Self { batch, signals, groups, lists, takes_shortcut, has_holes })
    }

    /// Shows `work` a way to start each group on the range of `calendar`.
    fn on_range<T>(&self, calendar: &Market, work: impl for<'b> FnOnce(&Start<'b>) -> T) -> T {
        let (signals, listings) = (&self.signals, &self.batch.portfolio.listings);
        let values = Vec::from_iter((0..listings.len()).map(|symbol| OfSymbol(signals, symbol)));
        let symbols = Vec::from_iter(listings.iter().map(|listing| Symbol::new(listing, calendar)));
        work(&|group| {
            let Group { points, list, .. } = &self.groups[group];
            let trades = match self.takes_shortcut {
                true => Trades::Shared(ByBits::new(signals, &symbols, points[0], calendar)),
                false => Trades::Own(BarByBar::new(&values, points[0], calendar)),
            };
            let terms =
                Terms::new(signals.portfolio, calendar, points[0], signals.costs(points[0]));
            (Slots::new(signals, points, &self.lists[*list], trades), terms)
        })
    }

    /// The positions of its first point in the order of their fills, and its costs.
    pub(crate) fn taken(&self, calendar: &Market) -> Result<(Vec<Taken>, Vec<Costs>), Halt> {
        let (point, mut all) = (self.groups[0].points[0], Vec::new());
        self.on_range(calendar, |start| {
            let mut slots = start(0).0;
            stretches(&calendar.range).try_for_each(|times| {
                slots.hand_out(times, |&(mut taken), bar, _| {
                    let size = OfSymbol(&self.signals, taken.symbol)
                        .read(point.side(taken.position.side).size, bar);
                    taken.position.size = size.unwrap_or_default();
                    all.push(taken);
                })
            })
        })?;
        all.sort_by_key(|own| {
            self.batch.portfolio.listings[own.symbol].time(own.position.entry_bar)
        });
        Ok((all, self.signals.costs(point).to_vec()))
    }

    /// Gives `each` the place of each point, and its outcome on the range of `calendar`.
    pub(crate) fn run(
        &self,
        calendar: &Market,
        wanted: Wanted,
        each: &mut dyn FnMut(usize, Outcome),
    ) -> Result<(), Halt> {
        let simd = self.batch.simd;
        self.on_range(calendar, |start| {
            let mut scratch = (Scratch::new(simd), Vec::new());
            for (first, groups) in (0..).step_by(MOST_GROUPS).zip(self.groups.chunks(MOST_GROUPS)) {
                let running = |(Group { points, .. }, at): (&Group<'a>, usize)| {
                    let ((slots, terms), firsts) =
                        (start(at), (0..points.len()).step_by(S::F64_LANES));
                    let accounts = firsts
                        .map(|first| Accounts::new(simd, terms, points, first, wanted))
                        .collect();
                    Running { slots, terms, accounts, waiting: Vec::new(), filled: 0 }
                };
                let mut all = Vec::from_iter(groups.iter().zip(first..).map(running));
                for times in stretches(&calendar.range) {
                    self.batch.go_on()?;
                    if self.are_many(all.iter().map(|own| own.filled).sum()) {
                        let ahead = times.start + TRADE_TIMES..times.end + TRADE_TIMES;
                        kernel!(
                            S,
                            for symbol in 0..self.batch.portfolio.listings.len() {
                                self.batch.prefetch(symbol, ahead.clone(), ahead.clone());
                            }
                        );
                    }
                    all.iter_mut().try_for_each(|own| self.go_on(own, &times, &mut scratch))?;
                }
                for (group, own) in groups.iter().zip(&all) {
                    for (at, &place) in group.places.iter().enumerate() {
                        each(
                            place,
                            own.accounts[at / S::F64_LANES].ledger.outcome(at % S::F64_LANES)?,
                        );
                    }
                }
            }
            Ok(())
        })
    }

    /// Whether so many `trades` in a stretch pay for fetching something of every symbol ahead.
    fn are_many(&self, trades: usize) -> bool {
        4 * trades >= self.batch.portfolio.listings.len()
    }

    /// Takes one group through a stretch of `times`.
    fn go_on<'b>(
        &self,
        Running { slots, terms, accounts, waiting, filled }: &mut Running<'b, S>,
        times: &Range<usize>,
        (scratch, entries): &mut (Box<Scratch<S>>, Vec<Entry<'b>>),
    ) -> Result<(), Halt> {
        entries.clear();
        entries.append(waiting);
        let take = inlined!(|taken: &Taken, bar: usize, points: u64| {
            let leg = Leg::new(*terms, taken);
            let times = leg.entry.time..leg.exit.time + 1;
            let (closes, fills) = (
                terms.of(leg.symbol).0.closes(times.clone()),
                terms.fill_prices(leg.symbol, times),
            );
            entries.push(Entry { leg, points, bar, closes, fills });
        });
        kernel!(S, {
            if self.are_many(*filled) {
                slots.prefetch(self.batch.simd, times.start);
                accounts.iter().for_each(inlined!(|own: &Accounts<S>| own.prefetch()));
            }
            slots.hand_out(times.clone(), take)
        })?;
        // An order that waited for its symbol's next bar fills after later ones.
        if self.has_holes {
            entries.sort_by_key(|own| own.leg.entry.time);
        }
        *filled = entries.partition_point(|own| own.leg.entry.time < times.end);
        waiting.extend(entries.drain(*filled..));
        accounts
            .iter_mut()
            .for_each(|own| own.go_on((&self.signals, *terms), times.clone(), entries, scratch));
        Ok(())
    }
}

/// From the place of a group to its slots and its terms.
type Start<'a> = dyn Fn(usize) -> (Slots<'a>, Terms<'a>) + 'a;
