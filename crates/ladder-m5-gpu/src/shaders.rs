//! The shaders' sources. Each starts with the host's constants and the layout in `convolutions.wgsl`.

use crate::sides::{BLOCK_WORDS, WORD_BARS};
use crate::tiles::BLOCK_BARS;

/// How the GPU works out the WMAs of the closes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shader {
    /// A weighted sum over each window. This is the rung.
    Direct,
    /// Differences of running sums, which f32 cannot hold. **It gives wrong answers** on real
    /// prices, and is here to show that.
    PrefixSum,
}

/// The bars that one dispatch adds to the running sums, which lavapipe's loops must outlast.
pub(crate) const SCAN_BARS: usize = 1 << 14;

const CONVOLVE: &str = include_str!("shaders/convolve.wgsl");

pub(crate) fn direct() -> String {
    source(&[CONVOLVE, include_str!("shaders/direct.wgsl")])
}

pub(crate) fn sides() -> String {
    source(&[CONVOLVE, include_str!("shaders/sides.wgsl")])
}

pub(crate) fn prefix_sum() -> String {
    source(&[include_str!("shaders/prefix_sum.wgsl")])
}

fn source(files: &[&str]) -> String {
    let constants = format!(
        "const BLOCK_BARS = {BLOCK_BARS}u; const BLOCK_WORDS = {BLOCK_WORDS}u;\n\
         const WORD_BARS = {WORD_BARS}u; const SCAN_BARS = {SCAN_BARS}u;"
    );
    [&[&constants, include_str!("shaders/convolutions.wgsl")], files].concat().join("\n")
}

#[test]
fn every_shader_is_portable() {
    for wgsl in [direct(), sides(), prefix_sum()] {
        ladder_gpu::assert_portable(&wgsl);
    }
}
