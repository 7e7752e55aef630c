//! The walk's parameters, in the layout of `batch.wgsl`.

use bytemuck::{Pod, Zeroable};
use ladder_core::Fill;
use ladder_gpu::Gpu;
use ladder_m6_simd::TILE_BARS;
use ladder_rules::Market;

use crate::batch::{AMOUNTS, SETTINGS};
use crate::layout::Layout;
use crate::logic::{Logic, MAX_STEPS};
use crate::market::{Quad, WORD_BARS};

/// lavapipe silently ends an invocation's loops after 65,535 turns in all.
const MAX_LOOP_TURNS: usize = 60_000;
/// Each comparison takes two steps, and brings two operands at the most.
pub(crate) const MAX_COLUMNS: usize = MAX_STEPS + AMOUNTS + SETTINGS;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Parameters {
    first_workgroup: u32,
    points: u32,
    series: u32,
    operands: u32,
    pub(crate) first_bar: u32,
    pub(crate) end_bar: u32,
    range_start: u32,
    range_end: u32,
    fill: u32,
    close_at_end: u32,
    list_room: u32,
    step_count: u32,
    roots: Quad,
    steps: [Quad; MAX_STEPS],
    columns: [Quad; MAX_COLUMNS],
}

impl Parameters {
    pub(crate) fn new(market: &Market, logic: &Logic, layout: &Layout) -> Self {
        let mut parameters = Self {
            points: layout.batch.points as u32,
            series: layout.compared.len() as u32,
            operands: logic.operands.len() as u32,
            range_start: market.range.start as u32,
            range_end: market.range.end as u32,
            // These are the fills that `walk.wgsl` knows.
            fill: match market.fill {
                fill @ (Fill::NextOpen | Fill::NextClose | Fill::Close) => fill as u32,
            },
            close_at_end: market.close_at_end.into(),
            list_room: layout.sizes.list_room as u32,
            step_count: logic.steps.len() as u32,
            roots: logic.roots,
            ..Self::zeroed()
        };
        parameters.steps[..logic.steps.len()].copy_from_slice(&logic.steps);
        parameters.columns[..layout.columns.len()].copy_from_slice(&layout.columns);
        parameters
    }
}

/// The most bars that one walk may take on `gpu`.
pub(crate) fn most_bars(gpu: &Gpu, logic: &Logic) -> usize {
    // A comparison loops over eight quads and at the worst every bar. Up to 16 invocations share the
    // count of turns, and each may hold through the word while the others wait.
    let word_turns = 48 * logic.comparisons() + logic.steps.len() + (16 + 6) * WORD_BARS;
    if gpu.is_software() { MAX_LOOP_TURNS / word_turns * WORD_BARS } else { TILE_BARS }
}
