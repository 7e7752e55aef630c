//! Some points as one graph of series, and as columns that say which series each point reads.

use std::ops::Range;

use ladder_rules::{Graph, Id, Point, Rebinder, SideRules, Strategy};

use crate::logic::{Logic, Operand};
use crate::parts::in_parts;
use crate::shared_enum::shared_enum;

/// The parameters' values of a point, from its place in a [`PointQueue`](crate::PointQueue).
pub type Values<'a> = &'a (dyn Fn(usize) -> Vec<f64> + Sync);

/// Binding stops at about this many distinct nodes, whose rows would outgrow any buffer.
const MAX_NODES: usize = 1 << 16;
pub(crate) const SIDE_AMOUNTS: usize = Amount::ALL.len();
/// After the operands' columns come a long's amounts, a short's, and then the settings.
pub(crate) const AMOUNTS: usize = 2 * SIDE_AMOUNTS;
pub(crate) const SETTINGS: usize = Setting::ALL.len();
/// An amount that is not set.
pub(crate) const UNSET: u32 = u32::MAX;

shared_enum! {
    /// A column of nodes that each side has.
    Amount { StopLoss, TakeProfit, Trail, Size }
}

shared_enum! {
    /// A column that holds numbers, and no node.
    Setting { MaxBars, Fee, Slippage }
}

impl Amount {
    fn of(self, side: &SideRules) -> Option<ladder_rules::Amount> {
        match self {
            Self::StopLoss => side.stop_loss,
            Self::TakeProfit => side.take_profit,
            Self::Trail => side.trail,
            Self::Size => Some(side.size),
        }
    }
}

impl Setting {
    fn cell(self, point: &Point) -> u32 {
        match self {
            Self::MaxBars => point.max_bars.unwrap_or(0) as u32,
            Self::Fee => (point.fee as f32).to_bits(),
            Self::Slippage => (point.slippage as f32).to_bits(),
        }
    }
}

/// A cell for each point, or one for all.
#[derive(Clone, Debug, Default)]
pub(crate) struct Column {
    pub(crate) cells: Vec<u32>,
    points: usize,
}

impl Column {
    pub(crate) fn at(&self, point: usize) -> u32 {
        self.cells[point.min(self.cells.len() - 1)]
    }

    fn push(&mut self, cell: u32) {
        if self.cells[..] != [cell] {
            self.spread();
            self.cells.push(cell);
        }
        self.points += 1;
    }

    fn append(&mut self, mut later: Column, map: impl Fn(u32) -> u32) {
        later.cells.iter_mut().for_each(|cell| *cell = map(*cell));
        if self.points == 0 {
            self.cells = later.cells;
        } else if later.points > 0 && (self.cells.len() > 1 || self.cells != later.cells) {
            self.spread();
            later.spread();
            self.cells.extend(later.cells);
        }
        self.points += later.points;
    }

    fn spread(&mut self) {
        if let [cell] = self.cells[..] {
            self.cells.resize(self.points, cell);
        }
    }
}

#[derive(Debug)]
pub(crate) struct Batch {
    pub(crate) graph: Graph,
    pub(crate) points: usize,
    pub(crate) operands: usize,
    pub(crate) columns: Vec<Column>,
}

impl Batch {
    /// As many of the first `count` points as it can. It ends before a point that is at fault, or that the
    /// shaders cannot run.
    pub(crate) fn bind(
        strategy: &Strategy,
        logic: &Logic,
        count: usize,
        values: Values,
        threads: usize,
    ) -> Self {
        let part =
            |operand: &Operand| if let Operand::Part(id) = *operand { Some(id) } else { None };
        let parts: Vec<Id> = logic.operands.iter().filter_map(part).collect();
        let (operands, width) = (logic.operands.len(), logic.operands.len() + AMOUNTS + SETTINGS);
        let bind = |points: Range<usize>| {
            let mut binder = Rebinder::new(strategy, &parts);
            let columns = columns(&mut binder, logic, parts.len(), points.clone().map(values));
            (binder, columns[0].points == points.len(), columns)
        };
        let mut batch = Self {
            graph: Graph::default(),
            points: 0,
            operands,
            columns: vec![Column::default(); width],
        };
        for (binder, is_whole, columns) in in_parts(count, threads, bind) {
            let ids = batch.graph.absorb(binder.graph());
            let merged = |cell: u32| ids.get(cell as usize).map_or(UNSET, |&id| id as u32);
            for (at, (all, column)) in batch.columns.iter_mut().zip(columns).enumerate() {
                all.append(column, |cell| if at < width - SETTINGS { merged(cell) } else { cell });
            }
            if !is_whole || batch.graph.nodes().len() > MAX_NODES {
                break;
            }
        }
        batch.points = batch.columns[0].points;
        batch
    }

    /// Keeps the first `points`. The graph keeps the nodes of the others.
    pub(crate) fn truncate(&mut self, points: usize) {
        self.points = points;
        for column in &mut self.columns {
            column.cells.truncate(points);
            column.points = points;
        }
    }

    /// The columns of the operands and the amounts.
    pub(crate) fn node_columns(&self) -> &[Column] {
        &self.columns[..self.operands + AMOUNTS]
    }

    /// The distinct nodes of `columns`, in order.
    pub(crate) fn nodes_in(&self, columns: &[Column]) -> Vec<Id> {
        let mut is_read = vec![false; self.graph.nodes().len()];
        let cells = columns.iter().flat_map(|column| &column.cells);
        cells.filter(|&&cell| cell != UNSET).for_each(|&cell| is_read[cell as usize] = true);
        (0..is_read.len()).filter(|&id| is_read[id]).collect()
    }
}

fn columns(
    binder: &mut Rebinder,
    logic: &Logic,
    parts: usize,
    points: impl Iterator<Item = Vec<f64>>,
) -> Vec<Column> {
    let mut columns = vec![Column::default(); logic.operands.len() + AMOUNTS + SETTINGS];
    let (half, mut parts) = (binder.node(ladder_rules::Amount::Fixed(0.5)), vec![0; parts]);
    // Neighbours mostly share their amounts, which saves looking each up.
    let mut amounts = [(None, UNSET); AMOUNTS];
    for values in points {
        let Ok(point) = binder.bind(values, &mut parts) else { break };
        if point.orders.is_some() || point.varying.is_some() || point.fee < 0.0 {
            break;
        }
        for (at, known) in amounts.iter_mut().enumerate() {
            let side = if at < SIDE_AMOUNTS { &point.long } else { &point.short };
            let amount = Amount::ALL[at % SIDE_AMOUNTS].of(side);
            if known.0 != amount {
                *known = (amount, amount.map_or(UNSET, |amount| binder.node(amount) as u32));
            }
        }
        let mut parts = parts.iter().copied();
        let operands = logic.operands.iter().filter_map(|operand| match operand {
            Operand::Part(_) => parts.next(),
            Operand::Half => Some(half),
        });
        let settings = Setting::ALL.iter().map(|setting| setting.cell(&point));
        let cells =
            operands.map(|id| id as u32).chain(amounts.map(|known| known.1)).chain(settings);
        let mut columns = columns.iter_mut();
        cells.for_each(|cell| columns.next().expect("each cell has a column").push(cell));
        if binder.graph().nodes().len() > MAX_NODES {
            break;
        }
    }
    columns
}

#[test]
fn a_column_holds_one_cell_until_its_points_differ() {
    let column = |cells: &[u32]| {
        let mut column = Column::default();
        cells.iter().for_each(|&cell| column.push(cell));
        column
    };
    assert_eq!(column(&[7, 7, 7]).cells, [7]);
    assert_eq!(column(&[7, 7, 8, 8]).cells, [7, 7, 8, 8]);
    let mut joined = column(&[7, 7]);
    joined.append(column(&[6]), |cell| cell + 1);
    joined.append(column(&[]), |cell| cell);
    assert_eq!(joined.cells, [7]);
    joined.append(column(&[9, 9]), |cell| cell);
    assert_eq!(joined.cells, [7, 7, 7, 9, 9]);
}
