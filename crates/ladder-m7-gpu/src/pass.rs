//! One batch's trip through the bars. For each tile the device makes the series, copies those that
//! are compared into f32, and walks every point.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use bytemuck::Pod;
use ladder_gpu::{Buffer, Gpu, GpuError, Kernel, Stream, Task, WORKGROUP_SIZE};
use ladder_m6_simd::TILE_BARS;
use ladder_rules::Market;

use crate::layout::Layout;
use crate::lists::Lists;
use crate::logic::Logic;
use crate::market::{self, Quad, WORD_BARS};
use crate::op::{Op, Shape, Value};
use crate::shaders::Device;
use crate::tally::{ABANDONED, Tallies};
use crate::walk;

/// Is told often how many points' worth of a batch is done, and says whether to go on.
pub type OnProgress<'a> = &'a mut dyn FnMut(f64) -> bool;

/// The bars of one op that a workgroup of `each_bar` takes, and that an invocation of `window` takes.
const EACH_BAR_STRETCH: usize = 256;
const WINDOW_STRETCH: usize = 128;
/// What a few f64 operations cost, in bars of the walk.
const F64_WORK: usize = 10;

/// Why a pass gave no tallies.
pub(crate) enum Abort {
    Stopped,
    /// An uploaded series came near overflowing.
    Huge,
    Failed(GpuError),
}

impl From<GpuError> for Abort {
    fn from(error: GpuError) -> Self {
        Self::Failed(error)
    }
}

/// What all the passes of a sweep share.
#[derive(Debug)]
pub(crate) struct Setup<'a> {
    pub(crate) device: Device,
    pub(crate) market: &'a Market<'a>,
    pub(crate) logic: Logic,
    pub(crate) walk: Arc<Kernel>,
}

struct Buffers {
    values: Buffer,
    ops: Buffer,
    in_doubt: Buffer,
    uploaded: Buffer,
    coarse: Buffer,
    table: Buffer,
    market: Buffer,
    fields: Buffer,
    states: Buffer,
    listed: Buffer,
}

impl Buffers {
    fn new(gpu: &Gpu, layout: &Layout, end_bar: usize) -> Result<Self, GpuError> {
        let Layout { series, sizes, .. } = layout;
        let words = end_bar.min(TILE_BARS).div_ceil(WORD_BARS);
        // wgpu binds no empty buffer.
        Ok(Self {
            values: gpu.zeroed::<Value>(series.values)?,
            ops: gpu.zeroed::<Op>(series.ops.len().max(1))?,
            in_doubt: gpu.zeroed::<u32>(series.ops.len().max(1))?,
            uploaded: gpu.zeroed::<f64>(sizes.uploaded_values.max(1))?,
            coarse: gpu.zeroed::<Quad>(sizes.coarse_quads)?,
            table: gpu.zeroed::<u32>(layout.table.len())?,
            market: gpu.zeroed::<Quad>(words * market::MARKET_QUADS)?,
            fields: gpu.zeroed::<u32>(sizes.field_words)?,
            states: gpu.zeroed::<Quad>(sizes.state_quads)?,
            listed: gpu.zeroed::<Quad>(sizes.listed_quads.max(1))?,
        })
    }
}

pub(crate) struct Pass<'a> {
    setup: &'a Setup<'a>,
    layout: &'a Layout,
    buffers: Buffers,
    parameters: walk::Parameters,
    pub(crate) lists: Lists,
}

/// Where the tasks go, and who is told how far they have come.
struct Queue<'a, 'b> {
    stream: Stream<'a>,
    on_progress: OnProgress<'b>,
    points_done: f64,
}

impl Queue<'_, '_> {
    fn run<P: Pod>(&mut self, task: Task<P>) -> Result<(), Abort> {
        let is_whole = self.stream.run(task, &mut || (self.on_progress)(self.points_done))?;
        is_whole.then_some(()).ok_or(Abort::Stopped)
    }
}

impl<'a> Pass<'a> {
    pub(crate) fn run(
        setup: &'a Setup<'a>,
        layout: &'a Layout,
        on_progress: OnProgress,
    ) -> Result<Self, Abort> {
        let (gpu, market, points) = (&setup.device.gpu, setup.market, layout.batch.points);
        let buffers = Buffers::new(gpu, layout, market.range.end)?;
        let mut queue = Queue { stream: gpu.stream()?, on_progress, points_done: 0.0 };
        queue.stream.write(&buffers.values, &layout.series.constants)?;
        queue.stream.write(&buffers.ops, &layout.series.ops)?;
        queue.stream.write(&buffers.table, &layout.table)?;

        let parameters = walk::Parameters::new(market, &setup.logic, layout);
        let lists = Lists::new(points, layout.sizes.list_room);
        let mut pass = Self { setup, layout, buffers, parameters, lists };
        let (mut abort, mut quads) = (Abort::Huge, Vec::new());
        let mut each_tile = |bars: Range<usize>, uploaded: &[f64]| {
            market::load(market, bars.clone(), &mut quads);
            queue.points_done = points as f64 * bars.start as f64 / market.range.end as f64;
            match pass.tile(&mut queue, bars, uploaded, &quads) {
                Ok(()) => ControlFlow::Continue(()),
                Err(why) => {
                    abort = why;
                    ControlFlow::Break(())
                }
            }
        };
        if !ladder_m6_simd::exact_tiles(
            market,
            &layout.batch.graph,
            &layout.series.uploaded,
            &mut each_tile,
        ) {
            return Err(abort);
        }
        queue.stream.drain()?;
        pass.lists.read(gpu, &pass.buffers.listed)?;
        Ok(pass)
    }

    /// Lends `visit` the first `fields` of every point.
    pub(crate) fn tallies<T>(
        &self,
        fields: usize,
        visit: impl FnOnce(Tallies) -> T,
    ) -> Result<T, GpuError> {
        let (gpu, layout, points) = (&self.setup.device.gpu, self.layout, self.layout.batch.points);
        let ops = 0..layout.series.ops.len();
        let doubtful =
            gpu.read(&self.buffers.in_doubt, ops, |in_doubt| layout.doubtful_points(in_doubt))?;
        let end = self.setup.market.range.end.next_multiple_of(WORD_BARS) as u32;
        gpu.read(&self.buffers.fields, 0..fields * points, |fields: &[u32]| {
            let finished =
                fields[..points].iter().filter(|&&bar| bar == end || bar == ABANDONED).count();
            if finished < points {
                let cut_short = points - finished;
                return Err(GpuError::Device(format!(
                    "it cut the walk of {cut_short} points short"
                )));
            }
            Ok(visit(Tallies { fields, points, doubtful: &doubtful }))
        })?
    }

    fn tile(
        &mut self,
        queue: &mut Queue,
        bars: Range<usize>,
        uploaded: &[f64],
        quads: &[Quad],
    ) -> Result<(), Abort> {
        let Buffers { values, coarse, table, market, fields, states, listed, .. } = &self.buffers;
        let Self { setup, layout, .. } = *self;
        queue.stream.write(&self.buffers.uploaded, uploaded)?;
        queue.stream.write(market, quads)?;
        self.series(queue, &bars)?;

        let compared = layout.compared.len();
        queue.run(Task {
            kernel: setup.device.coarsen(),
            parameters: &[0, compared, bars.start, bars.end].map(|word| word as u32),
            buffers: &[values, coarse, table],
            workgroups: (compared * bars.len().div_ceil(WORD_BARS)).div_ceil(WORKGROUP_SIZE),
            work_each: 2 * WORKGROUP_SIZE * WORD_BARS,
        })?;

        let (points, most_bars) =
            (layout.batch.points, walk::most_bars(&setup.device.gpu, &setup.logic));
        for first in bars.clone().step_by(most_bars) {
            let end = bars.end.min(first + most_bars);
            self.lists.reserve(&setup.device.gpu, &mut queue.stream, listed, end - first)?;
            (self.parameters.first_bar, self.parameters.end_bar) = (first as u32, end as u32);
            queue.run(Task {
                kernel: &setup.walk,
                parameters: &self.parameters,
                buffers: &[values, coarse, table, market, fields, states, listed],
                workgroups: points.div_ceil(WORKGROUP_SIZE),
                work_each: WORKGROUP_SIZE * (end - first) * (1 + setup.logic.comparisons() / 4),
            })?;
        }
        Ok(())
    }

    fn series(&self, queue: &mut Queue, bars: &Range<usize>) -> Result<(), Abort> {
        let Buffers { values, ops, in_doubt, uploaded, .. } = &self.buffers;
        for stage in &self.layout.series.stages {
            let (count, buffers) = (stage.ops.len(), [values, ops, in_doubt, uploaded]);
            // The bars of a stretch, the invocations that share one, and what each of them does.
            let (stretch, lanes, steps) = match stage.shape {
                Shape::EachBar => {
                    (EACH_BAR_STRETCH, WORKGROUP_SIZE, EACH_BAR_STRETCH / WORKGROUP_SIZE)
                }
                Shape::Window => (WINDOW_STRETCH, 1, 3 * WINDOW_STRETCH + stage.longest_window),
                Shape::Chain => (TILE_BARS, 1, bars.len()),
            };
            queue.run(Task {
                kernel: self.setup.device.series(stage.shape),
                parameters: &[0, stage.ops.start, count, bars.start, bars.end, stretch]
                    .map(|word| word as u32),
                buffers: &buffers[..3 + usize::from(stage.shape == Shape::EachBar)],
                workgroups: (count * bars.len().div_ceil(stretch) * lanes).div_ceil(WORKGROUP_SIZE),
                work_each: WORKGROUP_SIZE * steps * F64_WORK,
            })?;
        }
        Ok(())
    }
}
