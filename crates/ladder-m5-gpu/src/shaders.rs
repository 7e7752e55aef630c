//! The shaders' sources. Each starts with the layout in `rows.wgsl`.

/// How the GPU works out a WMA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shader {
    /// A weighted sum over each window. This is the rung.
    Direct,
    /// Differences of running sums, which f32 cannot hold. **It gives wrong answers** on real
    /// prices, and is here to show that.
    PrefixSum,
}

pub(crate) const BLEND: &str =
    concat!(include_str!("shaders/rows.wgsl"), include_str!("shaders/blend.wgsl"));
pub(crate) const DIRECT: &str =
    concat!(include_str!("shaders/rows.wgsl"), include_str!("shaders/direct.wgsl"));
pub(crate) const PREFIX_SUM: &str =
    concat!(include_str!("shaders/rows.wgsl"), include_str!("shaders/prefix_sum.wgsl"));

#[cfg(test)]
mod tests {
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;

    #[test]
    fn every_shader_is_valid_with_no_optional_feature() {
        for wgsl in [BLEND, DIRECT, PREFIX_SUM].map(ladder_gpu::with_prelude) {
            let module = naga::front::wgsl::parse_str(&wgsl)
                .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&wgsl)));
            Validator::new(ValidationFlags::all(), Capabilities::empty())
                .validate(&module)
                .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&wgsl)));
        }
    }
}
