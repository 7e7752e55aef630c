//! An open device, and catching what goes wrong on it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use pollster::block_on;

use crate::adapter::choose;
use crate::pace::Pace;
use crate::{Adapter, Choice, Counts, GpuError, Kind};

/// Submissions are cut to take milliseconds, so one that takes this long will never end.
pub(crate) const MAX_WAIT: Duration = Duration::from_secs(120);

/// An open device. Clones are cheap and share it.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    /// The uniform behind the prelude's `opaque()`. Nothing writes to it.
    pub(crate) zero: wgpu::Buffer,
    adapter: Adapter,
    pub(crate) pace: Arc<Pace>,
    pub(crate) counts: Arc<Mutex<Counts>>,
    limits: Limits,
    /// The first failure that belongs to no one call. Nothing after it can be trusted.
    fault: Arc<OnceLock<String>>,
}

/// What a rung must cut its work to fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of the largest [`Buffer`](crate::Buffer).
    pub binding_bytes: u64,
    /// The most workgroups along one dimension of a dispatch.
    pub workgroups_per_dimension: u32,
}

impl Gpu {
    /// Opens the fastest adapter, which is a software one only if there is no hardware.
    ///
    /// wgpu's variables apply: `WGPU_BACKEND`, `WGPU_ADAPTER_NAME`, `WGPU_POWER_PREF` and the rest.
    pub fn new() -> Result<Self, GpuError> {
        Self::open(Choice::Fastest)
    }

    /// Opens the adapter of that `choice`.
    pub fn open(choice: Choice) -> Result<Self, GpuError> {
        let adapter = choose(choice).map_err(GpuError::NoAdapter)?;
        let offered = adapter.limits();
        let limits = Limits {
            binding_bytes: offered.max_storage_buffer_binding_size.min(offered.max_buffer_size),
            workgroups_per_dimension: offered.max_compute_workgroups_per_dimension,
        };
        let descriptor = wgpu::DeviceDescriptor { required_limits: offered, ..Default::default() };
        let (device, queue) =
            block_on(adapter.request_device(&descriptor)).map_err(GpuError::device)?;

        let fault = Arc::new(OnceLock::new());
        let (uncaptured, lost) = (Arc::clone(&fault), Arc::clone(&fault));
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            uncaptured.get_or_init(|| error.to_string());
        }));
        device.set_device_lost_callback(move |reason, message| {
            lost.get_or_init(|| format!("the device was lost ({reason:?}) {message}"));
        });
        let zero = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 16,
            usage: wgpu::BufferUsages::UNIFORM,
            mapped_at_creation: false,
        });
        let adapter = Adapter::of(&adapter);
        let pace = Arc::new(Pace::new(adapter.kind));
        Ok(Self { device, queue, zero, adapter, pace, counts: Arc::default(), limits, fault })
    }

    /// The adapter that it runs on.
    pub fn adapter(&self) -> &Adapter {
        &self.adapter
    }

    /// Whether the CPU is playing the GPU's part. Its times are then no GPU result.
    pub fn is_software(&self) -> bool {
        self.adapter.kind == Kind::Software
    }

    /// The limits that this handle enforces.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// The same device under lower limits, so that a small test reaches the edges of batches.
    #[must_use]
    pub fn limited_to(&self, binding_bytes: u64, workgroups_per_dimension: u32) -> Self {
        let own = self.limits;
        let limits = Limits {
            binding_bytes: binding_bytes.min(own.binding_bytes),
            workgroups_per_dimension: workgroups_per_dimension
                .clamp(1, own.workgroups_per_dimension),
        };
        Self { limits, ..self.clone() }
    }

    /// The counts since the last call, or since the device was opened.
    pub fn take_counts(&self) -> Counts {
        self.count(std::mem::take)
    }

    pub(crate) fn count<T>(&self, change: impl FnOnce(&mut Counts) -> T) -> T {
        change(&mut self.counts.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Loses the device, as a driver's reset would. It is for tests of what follows.
    pub fn destroy(&self) {
        self.device.destroy();
    }

    /// Runs `calls`, and returns as an error whatever wgpu reports meanwhile.
    pub(crate) fn capture<T>(&self, calls: impl FnOnce() -> T) -> Result<T, GpuError> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        self.check_fault()?;
        // Scopes pop last first. Exhausted memory leads, as it causes validation errors in turn.
        let scopes = [Validation, Internal, OutOfMemory].map(|f| self.device.push_error_scope(f));
        let value = calls();
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|s| block_on(s.pop())).collect();
        self.check_fault()?;
        errors.first().map_or(Ok(value), |error| Err(GpuError::device(error)))
    }

    /// Submits what `record` encodes, and returns at once.
    pub(crate) fn enqueue(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<wgpu::SubmissionIndex, GpuError> {
        self.count(|counts| counts.submissions += 1);
        self.capture(|| {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            record(&mut encoder);
            self.queue.submit([encoder.finish()])
        })?
        .ok_or_else(|| GpuError::device("it refused a submission"))
    }

    /// Submits what `record` encodes, and waits until the device has done it.
    pub(crate) fn submit(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder),
    ) -> Result<(), GpuError> {
        self.enqueue(record)?;
        self.wait(None)
    }

    /// Waits for that submission, or else for all of them.
    pub(crate) fn wait(
        &self,
        submission_index: Option<wgpu::SubmissionIndex>,
    ) -> Result<(), GpuError> {
        self.count(|counts| counts.idle_waits += u64::from(submission_index.is_none()));
        let wait = wgpu::PollType::Wait { submission_index, timeout: Some(MAX_WAIT) };
        // `poll` bypasses error scopes, and panics if the driver loses the device under it.
        let failure = match catch_unwind(AssertUnwindSafe(|| self.device.poll(wait))) {
            Ok(Ok(_)) => return self.check_fault(),
            Ok(Err(error)) => error.to_string(),
            Err(_) => "the driver failed while work was running".to_owned(),
        };
        Err(GpuError::device(self.fault.get_or_init(|| failure)))
    }

    fn check_fault(&self) -> Result<(), GpuError> {
        self.fault.get().map_or(Ok(()), |fault| Err(GpuError::device(fault)))
    }
}

#[cfg(test)]
mod tests {
    use crate::{GpuError, for_test};

    #[test]
    fn a_lost_device_is_an_error() {
        let Some(gpu) = for_test() else { return };
        let buffer = gpu.upload(&[1_u32]).unwrap();
        gpu.destroy();
        assert!(matches!(gpu.read(&buffer, 0..1, <[u32]>::to_vec), Err(GpuError::Device(_))));
    }

    /// No software adapter fails under a wait, so a callback that `poll` runs panics in its place.
    #[test]
    fn a_panic_under_a_wait_is_an_error() {
        let Some(gpu) = for_test() else { return };
        let staging = gpu.allocate(4, wgpu::BufferUsages::MAP_READ).unwrap();
        staging.map_async(wgpu::MapMode::Read, .., |_| panic!("under the wait"));
        let failed = GpuError::device("the driver failed while work was running");
        assert_eq!(gpu.wait(None), Err(failed.clone()));
        assert_eq!(gpu.upload(&[1_u32]).err(), Some(failed));
    }

    #[test]
    fn an_error_outside_any_scope_fails_the_next_call() {
        let Some(gpu) = for_test() else { return };
        let _too_large = gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::MAX,
            usage: wgpu::BufferUsages::STORAGE,
            mapped_at_creation: false,
        });
        assert!(matches!(gpu.upload(&[1_u32]), Err(GpuError::Device(_))));
    }
}
