//! The shaders' sources, and a device with the pipelines that it has compiled from them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use ladder_gpu::{Gpu, GpuError, Kernel};

use crate::op::Shape;
use crate::tally::WalkParts;

macro_rules! source {
    ($($file:literal)*) => { concat!($(include_str!(concat!("shaders/", $file, ".wgsl")), "\n"),*) };
}

/// Each entry point and its source: the three shapes of series in their order, then the other two.
const SOURCES: [(&str, &str); 5] = [
    ("each_bar", source!("f64" "value" "op" "each_bar")),
    ("window", source!("f64" "value" "op" "window")),
    ("chain", source!("f64" "value" "op" "chain")),
    ("coarsen", source!("f64" "value" "coarse" "coarsen")),
    ("walk", source!("f64" "value" "coarse" "batch" "conditions" "tally" "money" "stops" "walk")),
];

fn with_constants(source: &str) -> String {
    crate::constants::wgsl() + source
}

/// An open device with M7's pipelines. Making one takes far longer than a narrow sweep, and its
/// clones share it.
#[derive(Clone, Debug)]
pub struct Device {
    pub(crate) gpu: Gpu,
    pipelines: Arc<Pipelines>,
}

#[derive(Debug)]
struct Pipelines {
    fixed: Vec<Kernel>,
    walks: Mutex<HashMap<WalkParts, Arc<Kernel>>>,
}

impl Device {
    /// Compiles the shaders that every strategy needs.
    pub fn new(gpu: Gpu) -> Result<Self, GpuError> {
        let fixed = SOURCES[..4]
            .iter()
            .map(|&(entry_point, source)| gpu.compile(&with_constants(source), entry_point));
        let pipelines =
            Pipelines { fixed: fixed.collect::<Result<_, _>>()?, walks: Mutex::default() };
        Ok(Self { gpu, pipelines: Arc::new(pipelines) })
    }

    /// The device underneath.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The same device and pipelines, under the limits of [`Gpu::limited_to`].
    #[must_use]
    pub fn limited_to(&self, binding_bytes: u64, workgroups: u32) -> Self {
        Self {
            gpu: self.gpu.limited_to(binding_bytes, workgroups),
            pipelines: Arc::clone(&self.pipelines),
        }
    }

    pub(crate) fn series(&self, shape: Shape) -> &Kernel {
        &self.pipelines.fixed[shape as usize]
    }

    pub(crate) fn coarsen(&self) -> &Kernel {
        &self.pipelines.fixed[3]
    }

    /// A walk that works out no more than it `needs` to.
    pub(crate) fn walk(&self, needs: WalkParts) -> Result<Arc<Kernel>, GpuError> {
        let mut walks = self.pipelines.walks.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = walks.get(&needs) {
            return Ok(Arc::clone(known));
        }
        let (entry_point, source) = SOURCES[4];
        let source = with_constants(source);
        let walk = Arc::new(self.gpu.compile_with(&source, entry_point, &needs.constants())?);
        walks.insert(needs, Arc::clone(&walk));
        Ok(walk)
    }
}

#[cfg(test)]
mod tests;
