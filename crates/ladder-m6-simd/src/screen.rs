//! Comparisons, settled by the cheapest test that is sure of the answer.
//!
//! 1. Both sides in f32, a word at a time. This settles nearly every word.
//! 2. A bar whose inputs all repeat the bar before has that bar's answer. This settles flat markets.
//! 3. Both sides in f64, against the tie threshold itself. This settles most ties.
//! 4. The reference's own values for that one bar.

mod close;
mod gaps;

use std::collections::BTreeMap;
use std::ops::Range;

use ladder_core::ties;
use ladder_rules::{Graph, Id};

use self::close::Close;
use self::gaps::{Gaps, Rounded, ZEROS};
use crate::bits::{self, WORD_BARS};
use crate::form::Form;
use crate::simd::{Lanes, inlined, vectorized};
use crate::store::Store;
use crate::sums::{Layout, Scale, Sums, Taps};

/// The bars that share one start of the running sums. Longer strips lose more digits, and shorter
/// ones spend more on the bars before them.
pub(crate) const STRIP_BARS: usize = 1024;
const STRIP_WORDS: usize = STRIP_BARS / WORD_BARS;

/// Two numbers, and the conditions that compare them.
#[derive(Clone, Debug)]
pub(crate) struct Pair {
    sides: [Id; 2],
    pub(crate) less: Option<Id>,
    pub(crate) greater: Option<Id>,
    pub(crate) equal: Vec<Id>,
}

impl Pair {
    pub(crate) fn new(sides: [Id; 2]) -> Self {
        Self { sides, less: None, greater: None, equal: Vec::new() }
    }
}

#[derive(Debug)]
struct Screen {
    pair: Pair,
    /// The places of its two sides in [`Screens::sides`].
    sides: [usize; 2],
    /// The first side less the second, where that is less work than sharing the sides.
    difference: Option<Taps>,
    /// Both sides are stored exactly, or constant.
    is_exact: bool,
    /// The series that the answer depends on, and over how many earlier bars.
    inputs: Vec<Id>,
    lookback: usize,
}

#[derive(Debug)]
struct Side {
    taps: Taps,
    /// Where its f32 values are kept, if a screen reads them.
    slot: Option<usize>,
}

/// The comparisons of one stage.
#[derive(Debug)]
pub(crate) struct Screens {
    screens: Vec<Screen>,
    sides: Vec<Side>,
    slots: usize,
    layout: Layout,
}

impl Screens {
    pub(crate) fn new<'a>(
        pairs: Vec<Pair>,
        form: impl Fn(Id) -> &'a Form,
        tile_bars: usize,
    ) -> Self {
        let mut uses = BTreeMap::<Id, usize>::new();
        pairs.iter().flat_map(|pair| pair.sides).for_each(|id| *uses.entry(id).or_default() += 1);
        let ids: Vec<Id> = uses.keys().copied().collect();
        let layout = Layout::new(ids.iter().map(|&id| form(id)), STRIP_BARS.min(tile_bars));
        let mut sides: Vec<Side> =
            ids.iter().map(|&id| Side { taps: layout.taps(form(id)), slot: None }).collect();
        let mut slots = 0;
        let screen = |pair: Pair| {
            let [a, b] = pair.sides.map(&form);
            let places = pair.sides.map(|id| ids.partition_point(|&known| known < id));
            let is_shared = pair.sides.iter().any(|id| uses[id] > 1);
            for &place in places.iter().filter(|_| is_shared) {
                sides[place].slot.get_or_insert_with(|| {
                    slots += 1;
                    slots - 1
                });
            }
            let mut inputs: Vec<Id> =
                a.terms.iter().chain(&b.terms).map(|term| term.source.series()).collect();
            inputs.dedup();
            Screen {
                pair,
                sides: places,
                difference: (!is_shared).then(|| layout.taps(&a.plus(b, -1.0))),
                is_exact: a.depth + b.depth == 0,
                inputs,
                lookback: a.lookback.max(b.lookback),
            }
        };
        let screens = pairs.into_iter().map(screen).collect();
        Self { screens, sides, slots, layout }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.layout.bytes() + 4 * STRIP_BARS * self.slots
    }

    /// Each exact series that the screens read, and how many bars before a tile they read it.
    pub(crate) fn reads(&self) -> impl Iterator<Item = (Id, usize)> {
        self.layout.reads()
    }
}

/// The bits at which the first side is below the second, and those at which it is above.
type Order = [u64; 2];

/// The buffers of one stage's screens.
pub(crate) struct Screener<'a> {
    plan: &'a Screens,
    graph: &'a Graph,
    sums: Sums<'a>,
    scales: Vec<Scale>,
    rounded: Vec<Rounded>,
    /// Each screen's answer at the last bar of the strip before.
    last: Vec<Order>,
}

impl<'a> Screener<'a> {
    pub(crate) fn new(plan: &'a Screens, graph: &'a Graph) -> Self {
        Self {
            plan,
            graph,
            sums: Sums::new(&plan.layout),
            scales: vec![Scale::default(); plan.sides.len()],
            // One more than the slots, for a difference.
            rounded: vec![Rounded([0.0; STRIP_BARS]); plan.slots + 1],
            last: vec![[0; 2]; plan.screens.len()],
        }
    }

    /// Writes every comparison's words for the store's tile.
    pub(crate) fn advance<S: Lanes>(&mut self, simd: S, store: &mut Store) {
        let tile = store.tile;
        for start in (tile.start..tile.end()).step_by(STRIP_BARS) {
            let strip = start..tile.end().min(start + STRIP_BARS);
            self.sums.load(simd, store, strip.clone());
            vectorized!(simd, self.strip(simd, store, strip));
        }
    }

    #[inline(always)]
    fn strip<S: Lanes>(&mut self, simd: S, store: &mut Store, strip: Range<usize>) {
        let words = strip.len().div_ceil(WORD_BARS);
        for (side, scale) in self.plan.sides.iter().zip(&mut self.scales) {
            *scale = self.sums.scale(&side.taps);
            if let Some(slot) = side.slot {
                self.sums.values(
                    simd,
                    &side.taps,
                    scale,
                    &mut self.rounded[slot].0[..words * WORD_BARS],
                );
            }
        }
        for (at, screen) in self.plan.screens.iter().enumerate() {
            let first_bar =
                store.first_bar[screen.pair.sides[0]].max(store.first_bar[screen.pair.sides[1]]);
            if first_bar >= strip.end {
                continue;
            }
            // A series ties with itself, which no bound on an error could show.
            if screen.sides[0] == screen.sides[1] {
                write(store, &screen.pair, strip.start, first_bar, [&[0; STRIP_WORDS]; 2]);
                continue;
            }
            let gaps = match &screen.difference {
                None => self.gaps_of_sides(screen),
                Some(difference) => {
                    let (scale, slot) = (self.sums.scale(difference), self.plan.slots);
                    self.sums.values(
                        simd,
                        difference,
                        &scale,
                        &mut self.rounded[slot].0[..words * WORD_BARS],
                    );
                    // Its error takes in the tie threshold, as that of any difference does.
                    Gaps::new(&self.rounded[slot], &ZEROS, scale.error, scale.magnitude)
                }
            };
            let mut less = [0; STRIP_WORDS];
            let is_clear = gaps.signs(simd, &mut less[..words]);
            let mut greater = less;
            greater.iter_mut().for_each(|word| *word = !*word);
            if !is_clear {
                let close =
                    Close { screener: self, screen, store, strip: strip.clone(), first_bar };
                close.settle(simd, &gaps, self.last[at], &mut less, &mut greater);
            }
            self.last[at] = [less[words - 1] >> 63, greater[words - 1] >> 63];
            write(store, &screen.pair, strip.start, first_bar, [&less, &greater]);
        }
    }

    #[inline(always)]
    fn gaps_of_sides(&self, screen: &Screen) -> Gaps<'_> {
        let [a, b] = screen.sides;
        let rounded = |side: usize| {
            &self.rounded[self.plan.sides[side].slot.expect("a shared side has a slot")]
        };
        let magnitude = self.scales[a].magnitude + self.scales[b].magnitude;
        let rounding = f64::from(f32::EPSILON) / 2.0 + ties::TOLERANCE;
        Gaps::new(
            rounded(a),
            rounded(b),
            self.scales[a].error + self.scales[b].error + rounding * magnitude,
            magnitude,
        )
    }
}

/// Stores a strip's answers, as 0 before `first_bar`.
#[inline(always)]
fn write(
    store: &mut Store,
    pair: &Pair,
    strip_start: usize,
    first_bar: usize,
    [less, greater]: [&[u64; STRIP_WORDS]; 2],
) {
    let at = (strip_start - store.tile.start) / WORD_BARS;
    let mut put = inlined!(|id: Id, answers: &[u64; STRIP_WORDS]| {
        let row = &mut store.conditions[id];
        let row = &mut row.items[row.history + at..][..STRIP_WORDS];
        row.copy_from_slice(answers);
        if first_bar >= strip_start {
            bits::clear_before(row, first_bar - strip_start);
            store.first_bar[id] = first_bar;
        }
    });
    if let Some(id) = pair.less {
        put(id, less);
    }
    if let Some(id) = pair.greater {
        put(id, greater);
    }
    for &id in &pair.equal {
        put(id, &std::array::from_fn(|word| !(less[word] | greater[word])));
    }
}
