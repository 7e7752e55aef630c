//! Moves a batch's stored series on by one tile, and keeps the state that some carry between tiles.

use ladder_reference::formulas::{Adx, Average, Supertrend};
use ladder_rules::{Graph, Id, Market, Node};

use crate::bits::{self, Finder, WORD_BARS, Words};
use crate::cache::Recorder;
use crate::plan::{Plan, operands_start, warm_up_bars};
use crate::screen::Screener;
use crate::simd::{Lanes, inlined, magnitude, vectorized};
use crate::store::{NOT_STARTED, Store, Tile};
use crate::{Halt, exact};

/// While stored values stay below this, no form of them can overflow, nor can their squares.
const HUGE: f64 = 1e100;
/// Recursive averages that run in one loop. Each step of one waits for its last, so a single one
/// leaves the core mostly idle.
const CHAINS: usize = 4;

/// What a node carries from bar to bar.
#[derive(Clone, Copy)]
enum State {
    None,
    Average(Average),
    Adx(Adx),
    Supertrend(Supertrend),
    Kept(f64),
    WasBelow(bool),
}

pub(crate) struct Series<'a> {
    pub(crate) store: Store,
    plan: &'a Plan<'a>,
    graph: &'a Graph,
    market: &'a Market<'a>,
    screeners: Vec<Screener<'a>>,
    states: Vec<State>,
    with_history: Vec<Id>,
    recorder: Recorder<'a>,
}

impl<'a> Series<'a> {
    pub(crate) fn new(plan: &'a Plan<'a>, market: &'a Market<'a>) -> Self {
        let graph = plan.graph;
        let state = |node: &Node| match *node {
            Node::Recursive(kind, [_, n]) => State::Average(Average::new(kind, graph.bars(n))),
            Node::Adx([.., n]) => State::Adx(Adx::new(graph.bars(n))),
            Node::Supertrend(_) => State::Supertrend(Supertrend::default()),
            Node::ValueWhen(_) | Node::SumSince(_) => State::Kept(0.0),
            Node::Cross(_) => State::WasBelow(false),
            _ => State::None,
        };
        let has_history =
            |&id: &Id| plan.number_history[id].max(plan.condition_history[id]) > Some(0);
        let store = Store::new(plan);
        Self {
            recorder: Recorder::new(&plan.reuse, &store),
            store,
            plan,
            graph,
            market,
            screeners: plan
                .stages
                .iter()
                .map(|stage| Screener::new(&stage.screens, graph))
                .collect(),
            states: graph.nodes().iter().map(state).collect(),
            with_history: (0..graph.nodes().len()).filter(has_history).collect(),
        }
    }

    pub(crate) fn advance<S: Lanes>(&mut self, simd: S, tile: Tile) -> Result<(), Halt> {
        self.store.move_to(tile, &self.with_history);
        self.plan.reuse.read(&mut self.store);
        for (at, stage) in self.plan.stages.iter().enumerate() {
            self.screeners[at].advance(simd, &mut self.store);
            let mut steps = &stage.steps[..];
            while let [id, ..] = *steps {
                let chains = steps
                    .iter()
                    .take(CHAINS)
                    .take_while(|&&later| self.is_chain(later, steps))
                    .count();
                match chains {
                    0 => self.step(simd, id),
                    _ => self.chains(simd, &steps[..chains]),
                }
                let (done, rest) = steps.split_at(chains.max(1));
                done.iter().try_for_each(|&id| self.check(simd, id))?;
                steps = rest;
            }
        }
        self.recorder.record(&self.store);
        Ok(())
    }

    fn check<S: Lanes>(&self, simd: S, id: Id) -> Result<(), Halt> {
        let (tile, first_bar) = (self.store.tile, self.store.first_bar[id]);
        if first_bar >= tile.end() || !self.store.has(id, tile.start) {
            return Ok(());
        }
        let values = self.store.values(id, first_bar.max(tile.start)..tile.end());
        if vectorized!(simd, magnitude(values)) < HUGE { Ok(()) } else { Err(Halt::Huge) }
    }

    fn step<S: Lanes>(&mut self, simd: S, id: Id) {
        let (node, tile) = (self.graph.nodes()[id], self.store.tile);
        let start = operands_start(&self.store.first_bar, &node);
        if start >= tile.end() {
            return;
        }
        if self.store.first_bar[id] == NOT_STARTED {
            self.store.first_bar[id] = match node {
                Node::ValueWhen([condition, _]) | Node::SumSince([condition, _]) => {
                    let bar = tile.start
                        + Finder::new(*self.store.words(condition))
                            .next(start.saturating_sub(tile.start));
                    if bar < tile.end() { bar } else { NOT_STARTED }
                }
                _ => start + warm_up_bars(self.graph, node),
            };
        }
        if !self.store.conditions[id].items.is_empty() {
            vectorized!(simd, {
                let mut words = self.condition(id);
                bits::clear_before(&mut words, self.store.first_bar[id].saturating_sub(tile.start));
                *self.store.conditions[id]
                    .items
                    .last_chunk_mut()
                    .expect("the condition is stored") = words;
            });
        }
        // These two warm up on bars at which they have no value yet.
        let from = if matches!(node, Node::Recursive(..) | Node::Adx(_)) {
            start
        } else {
            self.store.first_bar[id]
        };
        let from = from.max(tile.start);
        if from < tile.end() && self.store.has(id, tile.start) {
            let mut row = std::mem::take(&mut self.store.numbers[id]);
            self.number(
                simd,
                id,
                from,
                &mut row.items[row.history..][from - tile.start..tile.bars],
            );
            self.store.numbers[id] = row;
        }
    }

    #[inline(always)]
    fn condition(&mut self, id: Id) -> Words {
        let store = &self.store;
        let pair = inlined!(|[a, b]: [Id; 2]| (store.words(a), store.words(b)));
        match (self.graph.nodes()[id], &mut self.states[id]) {
            (Node::Not(x), _) => {
                let x = store.words(x);
                bits::map(|at| !x[at])
            }
            (Node::And(operands), _) => {
                let (a, b) = pair(operands);
                bits::map(|at| a[at] & b[at])
            }
            (Node::Or(operands), _) => {
                let (a, b) = pair(operands);
                bits::map(|at| a[at] | b[at])
            }
            (Node::Cross(operands), State::WasBelow(state)) => {
                let (above, below) = pair(operands);
                let was_below = bits::latch(below, above, state);
                bits::map(|at| above[at] & was_below[at])
            }
            (Node::Lag([x, lag]), _) if store.first_bar[id] < store.tile.end() => {
                let (row, lag) = (&store.conditions[x], self.graph.bars(lag));
                let (words, shift) =
                    (&row.items[row.history - lag / WORD_BARS - 1..], lag % WORD_BARS);
                bits::map(|at| words[at + 1] << shift | words[at] >> 1 >> (WORD_BARS - 1 - shift))
            }
            (node, _) => bits::map(|_| if node == Node::constant(1.0) { !0 } else { 0 }),
        }
    }

    /// Fills `out` with number `id`, from bar `from` to the end of the tile.
    fn number<S: Lanes>(&mut self, simd: S, id: Id, from: usize, out: &mut [f64]) {
        let (store, bars) = (&self.store, from..self.store.tile.end());
        let values = |x: Id| store.values(x, bars.clone());
        let flags = |condition: Id| {
            let words = store.words(condition);
            (from - store.tile.start..).map(move |at| bits::get(words, at))
        };
        match (self.graph.nodes()[id], &mut self.states[id]) {
            (Node::Column(at), _) => {
                out.copy_from_slice(&self.market.bars.columns()[at].values()[bars])
            }
            (Node::Clock(field), _) => {
                out.iter_mut().zip(bars).for_each(|(out, bar)| *out = self.market.clock(field, bar))
            }
            (Node::If([condition, a, b]), _) => {
                for ((out, holds), (&a, &b)) in
                    out.iter_mut().zip(flags(condition)).zip(values(a).iter().zip(values(b)))
                {
                    *out = f64::from_bits(std::hint::select_unpredictable(
                        holds,
                        a.to_bits(),
                        b.to_bits(),
                    ));
                }
            }
            (
                node @ (Node::ValueWhen([condition, x]) | Node::SumSince([condition, x])),
                State::Kept(state),
            ) => {
                let (adds, mut kept) = (matches!(node, Node::SumSince(_)), *state);
                for ((out, holds), &x) in out.iter_mut().zip(flags(condition)).zip(values(x)) {
                    kept = if holds {
                        x
                    } else if adds {
                        kept + x
                    } else {
                        kept
                    };
                    *out = kept;
                }
                *state = kept;
            }
            (Node::Recursive(_, [x, _]), State::Average(average)) => {
                out.iter_mut()
                    .zip(values(x))
                    .for_each(|(out, &x)| *out = average.next(x).unwrap_or(0.0));
            }
            (Node::Adx([up, down, range, close, _]), State::Adx(adx)) => {
                let [up, down, range, close] = [up, down, range, close].map(values);
                for (at, out) in out.iter_mut().enumerate() {
                    *out = adx.next([up[at], down[at], range[at]], close[at]).unwrap_or(0.0);
                }
            }
            (Node::Supertrend(operands), State::Supertrend(line)) => {
                let [upper, lower, close] = operands.map(values);
                for (at, out) in out.iter_mut().enumerate() {
                    *out = line.next(upper[at], lower[at], close[at]);
                }
            }
            _ => exact::compute(simd, self.graph, store, id, from, out),
        }
    }

    /// Whether `id` is a warm recursive average that reads none of the first few `steps`.
    fn is_chain(&self, id: Id, steps: &[Id]) -> bool {
        let Node::Recursive(_, [x, _]) = self.graph.nodes()[id] else { return false };
        self.store.first_bar[id] < self.store.tile.start
            && !steps.iter().take(CHAINS).any(|&step| step == x)
    }

    fn chains<S: Lanes>(&mut self, simd: S, ids: &[Id]) {
        match *ids {
            [a] => self.chains_of(simd, [a]),
            [a, b] => self.chains_of(simd, [a, b]),
            [a, b, c] => self.chains_of(simd, [a, b, c]),
            [a, b, c, d] => self.chains_of(simd, [a, b, c, d]),
            _ => unreachable!("there are 1 to {CHAINS} chains"),
        }
    }

    /// The step of [`Average::next`], for several averages over the whole tile.
    fn chains_of<S: Lanes, const N: usize>(&mut self, simd: S, ids: [Id; N]) {
        let tile = self.store.tile;
        let mut rows = ids.map(|id| std::mem::take(&mut self.store.numbers[id]));
        let inputs = ids.map(|id| {
            self.store.values(self.graph.nodes()[id].operands()[0], tile.start..tile.end())
        });
        let mut averages = ids.map(|id| match self.states[id] {
            State::Average(average) => average,
            _ => unreachable!("a chain is an average"),
        });
        let outs = rows.each_mut().map(|row| &mut row.items[row.history..][..tile.bars]);
        vectorized!(
            simd,
            for at in 0..tile.bars {
                for chain in 0..N {
                    let Average { value, weight, .. } = &mut averages[chain];
                    *value += (inputs[chain][at] - *value) * *weight;
                    if value.abs() < f64::MIN_POSITIVE {
                        flush(value);
                    }
                    outs[chain][at] = *value;
                }
            }
        );
        for ((id, row), average) in ids.into_iter().zip(rows).zip(averages) {
            (self.store.numbers[id], self.states[id]) = (row, State::Average(average));
        }
    }
}

/// Through `black_box`, so that it stays a branch and off the chain of dependent operations.
#[inline(always)]
fn flush(value: &mut f64) {
    *value = std::hint::black_box(0.0);
}
