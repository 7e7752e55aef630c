//! The adapters that can run a sweep, and what one did of it.

/// One way to run [`Engine::Gpu`](crate::Engine::Gpu). A card with two drivers is two devices.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Device {
    /// As its driver gives it.
    pub name: String,
    /// The graphics API: `vulkan`, `metal` or `dx12`.
    pub backend: String,
    /// `discrete`, `integrated`, `other` or `software`.
    pub kind: &'static str,
}

impl Device {
    pub(crate) const SOFTWARE: &'static str = "software";

    /// Whether the CPU is playing the GPU's part. `auto` never takes such a device.
    pub fn is_software(&self) -> bool {
        self.kind == Self::SOFTWARE
    }
}

/// A GPU's part in a sweep.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GpuRun {
    /// Where it ran.
    pub device: Device,
    /// The points whose trades it could not be sure of, and left to the CPU.
    pub unsettled_points: u64,
    /// The points whose trades it settled, and whose metrics the CPU then worked out in f64.
    pub rescored_points: u64,
}
