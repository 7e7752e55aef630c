//! From bars to conditions: each distinct series of a batch, a tile at a time.
//!
//! `needs`, `order` and `plan` decide what to do, and this file does it. Exact numbers come from
//! `exact` and `recursive`. Approximate ones come from `form`, `sums`, `taps` and `bounded`, and end
//! in `compare`.

mod bounded;
mod compare;
mod exact;
mod form;
mod gap;
mod logic;
mod needs;
mod order;
mod plan;
mod recursive;
mod store;
mod sums;
mod taps;

use ladder_rules::{Binary, Compare, Id, Node, Source};
use ladder_simd::{Lanes, Vector, inlined, kernel, magnitude};

use self::bounded::Steep;
use self::compare::Comparer;
use self::exact::Definitions;
use self::gap::Rounded;
use self::needs::{numbers, operands_start};
pub(crate) use self::plan::Plan;
use self::plan::{Rounding, Step, ViewPlan};
use self::recursive::{GROUP, Group, State};
pub(crate) use self::store::Store;
use self::store::{Bounds, Row};
use self::sums::Extent;
use self::taps::{BLOCK, Linear};
use crate::cache::{Choice, Recorder, Values};
use crate::tile::{NOT_STARTED, TILE_BARS, TILE_WORDS, Tile, WORD_BARS, Words, bit, words};

/// While stored values stay below this, no form of them can overflow, nor can their squares.
const HUGE: f64 = 1e100;

/// A value came near overflowing. Only the reference can say whether it does.
#[derive(Debug)]
pub(crate) struct Huge;

pub(crate) struct Series<'a, S> {
    pub(crate) store: Store<'a>,
    simd: S,
    plan: &'a Plan<'a>,
    source: Source<'a>,
    /// Those of each view's bars, and how many of these have ended by each close.
    views: Vec<(Self, &'a [u32])>,
    extents: Vec<Extent>,
    rounded: Vec<Rounded>,
    /// What each recursive node, condition and number carries from tile to tile.
    states: Vec<State>,
    was_below: Vec<bool>,
    last_values: Vec<[f64; 2]>,
    /// For spare lanes to write to, and for each bar's error.
    scratch: Vec<Row>,
    recorder: Recorder<'a>,
}

impl<'a, S: Lanes> Series<'a, S> {
    pub(crate) fn new(simd: S, plan: &'a Plan<'a>, source: Source<'a>) -> Self {
        let nodes = plan.graph.nodes().len();
        let of_view = |own: &'a ViewPlan<'a>| {
            let (other, ended) = source.view(own.view);
            (Self::new(simd, &own.plan, other), ended)
        };
        let scratch_rows = if plan.recursive.is_empty() { 1 } else { GROUP };
        Self {
            store: Store::new(&plan.layout, plan.needs.first_bar.clone()),
            simd,
            plan,
            views: plan.views.iter().map(of_view).collect(),
            source,
            extents: vec![Extent::default(); plan.tables.len()],
            rounded: vec![Rounded::ZERO; plan.rounded_rows],
            states: vec![State::default(); plan.recursive.len()],
            was_below: vec![false; nodes],
            last_values: vec![[0.0; 2]; nodes],
            scratch: (0..scratch_rows).map(|_| Row::new(0)).collect(),
            recorder: Recorder::new(&plan.reuse),
        }
    }

    /// Tiles come in order, from the first.
    pub(crate) fn advance(&mut self, tile: Tile) -> Result<(), Huge> {
        self.store.move_to(tile);
        let plan = self.plan;
        for step in &plan.steps {
            let has_started = |id: Id| self.store.first_bar[id] < tile.end;
            match *step {
                Step::Start(id) => self.start(id),
                Step::View(at) => self.view(at)?,
                Step::Logic(id) => self.logic(id),
                Step::Recursive(ref group) => self.recursive(group.clone())?,
                Step::Sums(at) => {
                    plan.tables[at].advance(self.simd, &mut self.store, &mut self.extents[at])
                }
                Step::Compare(at) => self.compare(at),
                Step::Comparison(id, pair) => self.comparison(id, pair),
                Step::Cached(id, choice) => self.cached(id, choice)?,
                Step::Defined(id) if has_started(id) => {
                    self.write(id, |series, out| series.defined(id, out))?
                }
                Step::Linear(id, ref form) if has_started(id) => {
                    self.write(id, |series, out| series.linear(form, out))?
                }
                Step::Steep(id, table) if has_started(id) => {
                    self.write(id, |series, out| series.steep(id, table, out))?
                }
                Step::Extreme { id, pick, from, lag, starts } if has_started(starts) => {
                    self.extreme(id, pick, (from, lag), starts)?
                }
                Step::Round(at) => self.round(at),
                Step::Positive(id) if has_started(id) => self.positive(id),
                Step::Defined(_)
                | Step::Linear(..)
                | Step::Steep(..)
                | Step::Extreme { .. }
                | Step::Positive(_) => {}
            }
        }
        Ok(())
    }

    fn definitions(&self) -> Definitions<'_, S> {
        let (graph, is_exact) = (self.plan.graph, &self.plan.needs.is_exact);
        Definitions { simd: self.simd, graph, store: &self.store, is_exact }
    }

    /// Fills the tile of number `id`. `fill` returns the bound on its error.
    fn write(
        &mut self,
        id: Id,
        fill: impl FnOnce(&mut Self, &mut [f64; TILE_BARS]) -> f64,
    ) -> Result<(), Huge> {
        let mut row = std::mem::take(self.store.row_mut(id));
        let error = fill(self, row.tile_mut());
        self.put(id, row, self.store.first_bar[id], (None, error))
    }

    /// Puts a row back with its new tile, whose magnitude may be known.
    fn put(
        &mut self,
        id: Id,
        mut row: Row,
        first_bar: usize,
        (known, error): (Option<f64>, f64),
    ) -> Result<(), Huge> {
        let (simd, tile, mut largest) = (self.simd, self.store.tile, 0.0);
        if first_bar < tile.end {
            row.pad(tile, first_bar);
            largest = known.unwrap_or_else(|| {
                kernel!(S, magnitude(simd, &row.lagged::<TILE_BARS>(0)[..tile.padded_bars()]))
            });
            row.note(Bounds { magnitude: largest, error });
        }
        *self.store.row_mut(id) = row;
        if largest + error < HUGE { Ok(()) } else { Err(Huge) }
    }

    /// Takes the other bars as far as they have ended, and shows each of their numbers from its end on.
    fn view(&mut self, at: usize) -> Result<(), Huge> {
        let (pairs, (other, ended), tile) =
            (&self.plan.views[at].pairs, &mut self.views[at], self.store.tile);
        let after = |count: usize, from: usize| {
            from + ended[from..tile.end].partition_point(|&own| own as usize <= count)
        };
        let mut from = tile.start;
        loop {
            let (theirs, to) = (other.store.tile, after(other.store.tile.end, from));
            for &[id, x] in pairs {
                let start = after(other.store.first_bar[x], from);
                if start < to {
                    self.store.first_bar[id] = self.store.first_bar[id].min(start);
                    let (out, values) =
                        (self.store.row_mut(id).tile_mut(), other.store.number(x, 0));
                    for (out, &count) in out[start - tile.start..].iter_mut().zip(&ended[start..to])
                    {
                        *out = values[(count as usize - 1) % TILE_BARS];
                    }
                }
            }
            if to == tile.end {
                break;
            }
            other.advance(Tile {
                start: theirs.end,
                end: other.source.end.min(theirs.end + TILE_BARS),
            })?;
            from = to;
        }
        pairs.iter().try_for_each(|&[id, _]| self.write(id, |_, _| 0.0))
    }

    fn start(&mut self, id: Id) {
        let (node, store) = (self.plan.graph.nodes()[id], &mut self.store);
        let (start, tile) = (operands_start(&store.first_bar, &node), store.tile);
        if store.first_bar[id] == NOT_STARTED && start < tile.end {
            store.first_bar[id] = match node {
                Node::ValueWhen([condition, _]) | Node::SumSince([condition, _]) => {
                    let holds = |bar: &usize| bit(store.condition(condition), bar - tile.start);
                    (start.max(tile.start)..tile.end).find(holds).unwrap_or(NOT_STARTED)
                }
                _ => start + self.plan.graph.warm_up_bars(node),
            };
        }
    }

    #[inline(always)]
    fn set_condition(&mut self, id: Id, mut words: Words) {
        self.store.tile.clear_before(&mut words, self.store.first_bar[id]);
        *self.store.condition_mut(id) = words;
    }

    fn logic(&mut self, id: Id) {
        kernel!(S, {
            let words = logic::condition(
                self.simd,
                self.plan.graph,
                &self.store,
                id,
                &mut self.was_below[id],
            );
            self.set_condition(id, words);
        })
    }

    fn positive(&mut self, id: Id) {
        kernel!(S, self.set_condition(id, logic::positive(self.simd, &self.store, id)))
    }

    fn defined(&mut self, id: Id, out: &mut [f64; TILE_BARS]) -> f64 {
        let (node, store, tile) = (self.plan.graph.nodes()[id], &self.store, self.store.tile);
        let bars = store.first_bar[id].max(tile.start)..tile.end;
        let out = &mut out[bars.start - tile.start..bars.end - tile.start];
        match node {
            Node::Column(at) => out.copy_from_slice(&self.source.bars.columns()[at].values()[bars]),
            Node::Clock(field) => self.source.clock(field, bars, out),
            Node::ValueWhen([condition, x]) | Node::SumSince([condition, x]) => {
                let (adds, mut kept) = (matches!(node, Node::SumSince(_)), self.last_values[id][0]);
                for ((out, &x), bar) in out.iter_mut().zip(store.values(x, bars.clone())).zip(bars)
                {
                    let carried = if adds { kept + x } else { kept };
                    kept =
                        if bit(store.condition(condition), bar - tile.start) { x } else { carried };
                    *out = kept;
                }
                self.last_values[id][0] = kept;
            }
            _ => self
                .definitions()
                .apply(id, bars.start, out, |x, bars| store.values(x, bars).into()),
        }
        if self.plan.needs.is_exact[id] { 0.0 } else { bounded::passed_on(node, &self.store) }
    }

    fn extreme(
        &mut self,
        id: Id,
        pick: Binary,
        (from, lag): (Id, usize),
        starts: Id,
    ) -> Result<(), Huge> {
        let (mut row, store) = (std::mem::take(self.store.row_mut(id)), &self.store);
        let out = &mut row.tile_mut()[..store.tile.padded_bars()];
        exact::binary::<S>(pick, store.number(from, 0), store.number(from, lag), out);
        self.put(id, row, store.first_bar[starts], (None, store.row(from).bounds().error))
    }

    fn linear(&self, form: &Linear, out: &mut [f64; TILE_BARS]) -> f64 {
        let (taps, store) = (&self.plan.taps, &self.store);
        let scale = taps.scale(form, store, &self.extents);
        let store_block = inlined!(|at: usize, block: [Vector<S>; BLOCK]| {
            for (place, values) in block.into_iter().enumerate() {
                values.store(out, at + place * S::F64_LANES);
            }
        });
        kernel!(
            S,
            taps.blocks(self.simd, store, (form, &scale), 0..store.tile.padded_bars(), store_block)
        );
        scale.bounds.error
    }

    fn steep(&mut self, id: Id, table: Option<usize>, values: &mut [f64; TILE_BARS]) -> f64 {
        let (graph, mut errors) = (self.plan.graph, std::mem::take(&mut self.scratch[0]));
        let (node, mut steep) = (graph.nodes()[id], Steep { values, errors: errors.tile_mut() });
        match table {
            None => steep.operator(self.simd, node, &self.store),
            Some(at) => {
                let table = (&self.plan.tables[at], &self.extents[at]);
                steep.deviation(self.simd, &self.store, table, graph.warm_up_bars(node) + 1)
            }
        }
        let mut last = self.last_values[id];
        let error = steep.mend(self.definitions(), id, &mut last);
        (self.scratch[0], self.last_values[id]) = (errors, last);
        error
    }

    fn recursive(&mut self, group: std::ops::Range<usize>) -> Result<(), Huge> {
        let (plan, lanes) = (self.plan, Group::<S>::LANES);
        for from in group.clone().step_by(lanes) {
            let places = from..group.end.min(from + lanes);
            let (ids, states) = (&plan.recursive[places.clone()], &mut self.states[places]);
            let is_waiting = |&id: &Id| {
                let operands = numbers(&plan.graph.nodes()[id]);
                operands.iter().any(|&x| self.store.first_bar[x] >= self.store.tile.end)
            };
            if ids.iter().all(is_waiting) {
                continue;
            }
            for (&id, spare) in ids.iter().zip(&mut self.scratch) {
                std::mem::swap(self.store.row_mut(id), spare);
            }
            let mut rows = self.scratch.iter_mut().map(Row::tile_mut);
            let out = std::array::from_fn(|_| rows.next().expect("a row for each lane"));
            let magnitudes =
                Group { simd: self.simd, graph: plan.graph, store: &self.store, ids, states, out }
                    .advance();
            for (lane, &id) in ids.iter().enumerate() {
                let row = std::mem::replace(
                    &mut self.scratch[lane],
                    std::mem::take(self.store.row_mut(id)),
                );
                self.put(
                    id,
                    row,
                    self.store.first_bar[id],
                    (magnitudes.map(|all| all[lane]), 0.0),
                )?;
            }
        }
        Ok(())
    }

    fn round(&mut self, at: usize) {
        let (store, Rounding { form, row, with_ranges, starts }) =
            (&self.store, &self.plan.roundings[at]);
        if starts.iter().all(|&id| store.first_bar[id] < store.tile.end) {
            let inputs = (store, &self.plan.taps, &self.extents[..]);
            kernel!(S, self.rounded[*row].fill(self.simd, inputs, form, *with_ranges))
        }
    }

    fn compare(&mut self, at: usize) {
        let (pair, first_bars, tile) =
            (&self.plan.pairs[at], &self.store.first_bar, self.store.tile);
        let first_bar = first_bars[pair.sides[0]].max(first_bars[pair.sides[1]]);
        if first_bar >= tile.end {
            return;
        }
        kernel!(S, {
            let order = self.store.order_mut(pair.words_at);
            let last = [order[0][TILE_WORDS - 1] >> 63, order[1][TILE_WORDS - 1] >> 63];
            let close_words = pair.gap.signs(self.simd, &self.rounded, tile, order);
            if close_words != 0 {
                let (mut order, taps, forms) = (*order, &self.plan.taps, &self.plan.sides[at]);
                let comparer =
                    Comparer { exact: self.definitions(), taps, forms, extents: &self.extents };
                comparer.settle(pair, first_bar, close_words, last, &mut order);
                *self.store.order_mut(pair.words_at) = order;
            }
            if first_bar > tile.start {
                self.store
                    .order_mut(pair.words_at)
                    .iter_mut()
                    .for_each(|words| tile.clear_before(words, first_bar));
            }
        })
    }

    /// Makes a comparison that needs words of its own from those of its pair.
    fn comparison(&mut self, id: Id, pair: usize) {
        let Node::Compare(op, [a, b]) = self.plan.graph.nodes()[id] else {
            unreachable!("it is one")
        };
        kernel!(S, {
            let order = self.store.order_mut(self.plan.pairs[pair].words_at);
            let words = match op {
                Compare::Less => order[usize::from(a > b)],
                Compare::Equal => words(|at| !(order[0][at] | order[1][at])),
            };
            self.set_condition(id, words);
        })
    }

    fn cached(&mut self, id: Id, choice: Choice) -> Result<(), Huge> {
        let (tile, store) = (self.store.tile, &mut self.store);
        match choice {
            Choice::Keep(at) if self.plan.needs.of[id].is_stored => {
                self.recorder.add(at, bytemuck::cast_slice(store.values(id, tile.bars())))
            }
            Choice::Keep(at) => self.recorder.add(at, store.condition(id)),
            Choice::Read(at) => match self.plan.reuse.values(at) {
                Values::Condition(words) => store
                    .condition_mut(id)
                    .copy_from_slice(&words[tile.start / WORD_BARS..][..TILE_WORDS]),
                Values::Number(values) => self.write(id, |_, out| {
                    out[..tile.bars().len()]
                        .copy_from_slice(bytemuck::cast_slice(&values[tile.bars()]));
                    0.0
                })?,
            },
        }
        Ok(())
    }
}
