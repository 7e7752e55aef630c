//! A batch that is ready for the device: its series planned, its table written, its sizes known.

use ladder_m6_simd::TILE_BARS;
use ladder_rules::{Id, Node};

use crate::batch::{AMOUNTS, Batch, UNSET};
use crate::lists;
use crate::logic::Logic;
use crate::market::{Quad, WORD_BARS};
use crate::op::Value;
use crate::series::Series;
use crate::tally::FIELDS;

/// The quads of one word of a series' f32 copy: its bounds, and then its values.
pub(crate) const COARSE_QUADS: usize = 1 + WORD_BARS / 4;
/// The quads of what a point keeps between walks.
pub(crate) const STATE_QUADS: usize = 9;
/// The fields that a point has for each step of its conditions, after those of its tally.
pub(crate) const STEP_FIELDS: usize = 2;

/// The length of each buffer that grows with the batch.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sizes {
    pub(crate) coarse_quads: usize,
    pub(crate) uploaded_values: usize,
    pub(crate) field_words: usize,
    pub(crate) state_quads: usize,
    pub(crate) listed_quads: usize,
    /// The room in one point's list of positions, which is 0 where none are listed.
    pub(crate) list_room: usize,
}

/// What all the batches of a sweep must fit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) end_bar: usize,
    pub(crate) lists: bool,
    /// Of any one buffer.
    pub(crate) most_bytes: usize,
}

impl Sizes {
    /// None if a buffer would be too large.
    fn of(
        batch: &Batch,
        series: &Series,
        compared: usize,
        logic: &Logic,
        Limits { end_bar, lists, most_bytes }: Limits,
    ) -> Option<Self> {
        let (points, tile_bars) = (batch.points, end_bar.min(TILE_BARS));
        let list_room = if lists { lists::room(points, tile_bars, end_bar, most_bytes) } else { 0 };
        let sizes = Self {
            coarse_quads: compared * tile_bars.div_ceil(WORD_BARS) * COARSE_QUADS,
            uploaded_values: series.uploaded.len() * tile_bars,
            field_words: points * (FIELDS + STEP_FIELDS * logic.steps.len()),
            state_quads: points * STATE_QUADS,
            listed_quads: if lists { points * (1 + list_room) } else { 0 },
            list_room,
        };
        let table_words: usize = batch.columns.iter().map(|column| column.cells.len()).sum();
        // The CPU holds a tile of all that the uploaded series are made from, and what they look back on.
        let held_bars = |id: Id| match batch.graph.nodes()[id] {
            Node::Lag([_, n]) | Node::Window(_, [_, n]) => {
                tile_bars + batch.graph.bars(n).min(end_bar)
            }
            _ => tile_bars,
        };
        let on_host: usize =
            batch.graph.needed_by(series.uploaded.iter().copied()).into_iter().map(held_bars).sum();
        let bytes = [
            series.values * size_of::<Value>(),
            size_of_val(&series.ops[..]),
            sizes.coarse_quads.max(sizes.state_quads).max(sizes.listed_quads) * size_of::<Quad>(),
            sizes.field_words.max(compared + table_words) * size_of::<u32>(),
            4 * on_host * size_of::<f64>(),
        ];
        bytes.iter().all(|&bytes| bytes <= most_bytes).then_some(sizes)
    }
}

#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) batch: Batch,
    pub(crate) series: Series,
    /// The nodes that some point compares.
    pub(crate) compared: Vec<Id>,
    pub(crate) sizes: Sizes,
    /// The row of each compared series, and then the points' columns.
    pub(crate) table: Vec<u32>,
    /// For each column, its start in the table and a mask for a point's place in it.
    pub(crate) columns: Vec<Quad>,
}

impl Layout {
    /// Halves `batch` until it fits. None if it has no point, or the first is too large alone.
    pub(crate) fn new(mut batch: Batch, logic: &Logic, limits: Limits) -> Option<Self> {
        while batch.points > 0 {
            let compared = batch.nodes_in(&batch.columns[..batch.operands]);
            if let Some(series) = Series::new(&batch, limits.end_bar)
                && let Some(sizes) = Sizes::of(&batch, &series, compared.len(), logic, limits)
            {
                let (table, columns) = Self::table(&batch, &series, &compared);
                return Some(Self { batch, series, compared, sizes, table, columns });
            }
            batch.truncate(batch.points / 2);
        }
        None
    }

    fn table(batch: &Batch, series: &Series, compared: &[Id]) -> (Vec<u32>, Vec<Quad>) {
        let mut table: Vec<u32> = compared.iter().map(|&id| series.row(id)).collect();
        let mut places = vec![0; batch.graph.nodes().len()];
        (0..).zip(compared).for_each(|(place, &id)| places[id] = place);
        let row = |&cell: &u32| if cell == UNSET { 0 } else { series.row(cell as usize) };
        let mut starts = Vec::new();
        for (at, column) in batch.columns.iter().enumerate() {
            let mask = if column.cells.len() > 1 { u32::MAX } else { 0 };
            starts.push([table.len() as u32, mask, 0, 0]);
            match at.checked_sub(batch.operands) {
                None => table.extend(column.cells.iter().map(|&cell| places[cell as usize])),
                Some(..AMOUNTS) => table.extend(column.cells.iter().map(row)),
                Some(_) => table.extend(&column.cells),
            }
        }
        (table, starts)
    }

    /// The points that read a series which depends on one of the ops that are `in_doubt`.
    pub(crate) fn doubtful_points(&self, in_doubt: &[u32]) -> Vec<usize> {
        let doubtful = self.series.doubtful(in_doubt);
        if !doubtful.contains(&true) {
            return Vec::new();
        }
        let is_doubtful = |cell: u32| doubtful.get(cell as usize) == Some(&true);
        let reads = |&point: &usize| {
            self.batch.node_columns().iter().any(|column| is_doubtful(column.at(point)))
        };
        (0..self.batch.points).filter(reads).collect()
    }
}
