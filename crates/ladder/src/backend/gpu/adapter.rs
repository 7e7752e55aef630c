//! This machine's adapters, and the one device that the process keeps started.

use std::sync::{Mutex, PoisonError};

use ladder_gpu::{Adapter, Choice, Gpu, GpuError, Kind};
use ladder_m7_gpu::Device as Started;

use crate::device::Device;

/// The last device that was started, and the name that it was asked for by.
static STARTED: Mutex<Option<(Option<String>, Started)>> = Mutex::new(None);

pub(crate) fn devices() -> Vec<Device> {
    ladder_gpu::adapters().iter().map(describe).collect()
}

pub(super) fn describe(adapter: &Adapter) -> Device {
    let kind = match adapter.kind {
        Kind::Discrete => "discrete",
        Kind::Integrated => "integrated",
        Kind::Other => "other",
        Kind::Software => Device::SOFTWARE,
    };
    Device { name: adapter.name.clone(), backend: adapter.backend.clone(), kind }
}

pub(super) fn start(name: Option<&str>, hardware_only: bool) -> Result<Started, GpuError> {
    let mut started = STARTED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, device)) = started.as_ref().filter(|(known, _)| known.as_deref() == name) {
        return Ok(device.clone());
    }
    let choice =
        name.map_or(if hardware_only { Choice::Hardware } else { Choice::Fastest }, Choice::Named);
    let device = Started::new(Gpu::open(choice)?)?;
    *started = Some((name.map(String::from), device.clone()));
    Ok(device)
}

/// After a failure, so that the next sweep starts a sound device.
pub(super) fn forget() {
    STARTED.lock().unwrap_or_else(PoisonError::into_inner).take();
}
