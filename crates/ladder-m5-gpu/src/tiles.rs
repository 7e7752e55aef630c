//! Cutting a series that is too long for one buffer into tiles that overlap.

use ladder_gpu::{GpuError, WORKGROUP_SIZE};

/// The bars of one workgroup, at a `vec4f` for each invocation. Rows and tiles are whole blocks, so
/// no shader has a ragged end to guard.
pub(crate) const BLOCK_BARS: usize = 4 * WORKGROUP_SIZE;

/// The blocks that are on the device together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tile {
    pub(crate) first_block: usize,
    pub(crate) blocks: usize,
    /// How many of them repeat the end of the tile before, as this one's warm-up.
    pub(crate) repeated_blocks: usize,
}

impl Tile {
    /// Its part of a whole series.
    pub(crate) fn of(self, series: &[f32]) -> &[f32] {
        let rest = &series[self.first_block * BLOCK_BARS..];
        &rest[..rest.len().min(self.blocks * BLOCK_BARS)]
    }
}

/// Tiles of at most `max_blocks` that cover `bars`.
pub(crate) fn cut(
    bars: usize,
    warm_up_bars: usize,
    max_blocks: usize,
) -> Result<Vec<Tile>, GpuError> {
    let (blocks, overlap) = (bars.div_ceil(BLOCK_BARS), warm_up_bars.div_ceil(BLOCK_BARS));
    if blocks <= max_blocks {
        return Ok(vec![Tile { first_block: 0, blocks, repeated_blocks: 0 }]);
    }
    if max_blocks <= overlap {
        let [needed, limit] =
            [blocks.min(overlap + 1), max_blocks].map(|n| (n * BLOCK_BARS) as u64);
        return Err(GpuError::TooLarge { unit: "bars in a tile", needed, limit });
    }
    let tile = |first_block| Tile {
        first_block,
        blocks: max_blocks.min(blocks - first_block),
        repeated_blocks: if first_block == 0 { 0 } else { overlap },
    };
    Ok((0..blocks - overlap).step_by(max_blocks - overlap).map(tile).collect())
}
