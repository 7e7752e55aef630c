//! The positions that the device lists for the gate, in the layout of `walk.wgsl`.
//!
//! A list has room for the worst case, and is nearly empty. So the lists stay on the device until one
//! could overflow, and only what they hold is brought back.

use ladder_core::{Reason, Side};
use ladder_gpu::{Buffer, Gpu, GpuError, Stream};

use crate::market::Quad;

/// A bar ends no more positions than this.
const BAR_POSITIONS: usize = 2;
/// What a batch's lists may take beyond their need, in order to be read less often.
const ROOMY_BYTES: usize = 64 << 20;
/// Flags beside a position's reason.
pub(crate) const TOUCHED_BOTH: u32 = 16;
pub(crate) const SHORT: u32 = 1 << 31;
/// 0 stands for no reason.
pub(crate) const FIRST_REASON: u32 = 1;
pub(crate) const REASONS: [Reason; 8] = {
    use Reason::*;
    [Signal, StopLoss, Trail, TakeProfit, Time, Session, End, Open]
};

/// A position as the device found it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Listed {
    /// The side held.
    pub side: Side,
    /// The bar on which the entry filled.
    pub entry_bar: usize,
    /// The bar on which the exit filled, or the last bar if it is still open.
    pub exit_bar: usize,
    /// The exit's price, before slippage.
    pub exit_price: f32,
    /// Why it ended.
    pub reason: Reason,
    /// Its exit bar touched both the stop and the target.
    pub ambiguous: bool,
}

impl Listed {
    /// None where the device wrote nothing.
    fn read(&[entry_bar, exit_bar, how, price]: &Quad) -> Option<Self> {
        Some(Self {
            side: if how & SHORT == 0 { Side::Long } else { Side::Short },
            entry_bar: entry_bar as usize,
            exit_bar: exit_bar as usize,
            exit_price: f32::from_bits(price),
            reason: *REASONS.get((how % TOUCHED_BOTH).checked_sub(FIRST_REASON)? as usize)?,
            ambiguous: how & TOUCHED_BOTH != 0,
        })
    }
}

/// The positions that each list has room for: those of one tile at the least.
pub(crate) fn room(points: usize, tile_bars: usize, end_bar: usize, most_bytes: usize) -> usize {
    let quads_each = ROOMY_BYTES.min(most_bytes) / size_of::<Quad>() / points;
    quads_each.saturating_sub(1).clamp(BAR_POSITIONS * tile_bars, BAR_POSITIONS * end_bar)
}

pub(crate) struct Lists {
    /// Each point's positions so far. It is empty where none are listed.
    pub(crate) positions: Vec<Vec<Listed>>,
    room: usize,
    /// The bars that were walked since the device's lists were empty.
    unread_bars: usize,
}

impl Lists {
    pub(crate) fn new(points: usize, room: usize) -> Self {
        Self {
            positions: vec![Vec::new(); if room > 0 { points } else { 0 }],
            room,
            unread_bars: 0,
        }
    }

    /// Comes before each walk, and empties the device's lists if so many `bars` could overflow one.
    pub(crate) fn reserve(
        &mut self,
        gpu: &Gpu,
        stream: &mut Stream,
        buffer: &Buffer,
        bars: usize,
    ) -> Result<(), GpuError> {
        if self.room > 0 && BAR_POSITIONS * (self.unread_bars + bars) > self.room {
            stream.drain()?;
            self.read(gpu, buffer)?;
            stream.write(buffer, &vec![Quad::default(); self.positions.len()])?;
            self.unread_bars = 0;
        }
        self.unread_bars += bars;
        Ok(())
    }

    /// Appends what the device's lists hold. Its work must have been drained.
    pub(crate) fn read(&mut self, gpu: &Gpu, buffer: &Buffer) -> Result<(), GpuError> {
        let (points, room) = (self.positions.len(), self.room);
        let ranges = gpu.read(buffer, 0..points, |lengths: &[Quad]| {
            let range = |(point, length): (usize, &Quad)| {
                let start = points + point * room;
                start..start + length[0] as usize
            };
            lengths.iter().enumerate().map(range).collect::<Vec<_>>()
        })?;
        gpu.gather(buffer, &ranges, |quads: &[Quad]| {
            let mut quads = quads.iter();
            for (list, range) in self.positions.iter_mut().zip(&ranges) {
                list.extend(quads.by_ref().take(range.len()).filter_map(Listed::read));
            }
        })
    }
}
