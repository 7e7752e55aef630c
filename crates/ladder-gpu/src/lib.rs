//! What the GPU rungs share: an adapter, buffers, kernels, and errors in place of wgpu's panics.
//!
//! Every call but a [`Stream`]'s blocks until the device has answered, and wgpu's own types stay inside this crate.
//! A rung cuts its work to fit [`Gpu::limits`]; work that does not fit is an error.

mod adapter;
mod buffer;
mod counts;
mod device;
mod error;
mod kernel;
mod pace;
mod portable;
mod stream;

use std::io::Write;

pub use adapter::{Adapter, Choice, Kind, adapters};
pub use buffer::Buffer;
pub use counts::Counts;
pub use device::{Gpu, Limits};
pub use error::GpuError;
pub use kernel::{Kernel, WORKGROUP_SIZE, with_prelude};
pub use portable::assert_portable;
pub use stream::{Stream, Task};

/// The adapter for a test, or `None` after saying on stderr that the test is skipped.
///
/// # Panics
/// If there is no adapter and `LADDER_REQUIRE_GPU` is set, or if an adapter is there and fails.
pub fn for_test() -> Option<Gpu> {
    match Gpu::new() {
        Ok(gpu) => Some(gpu),
        Err(error @ GpuError::NoAdapter(_)) => {
            let required = std::env::var_os("LADDER_REQUIRE_GPU").is_some();
            assert!(!required, "LADDER_REQUIRE_GPU is set, but there is {error}");
            let thread = std::thread::current();
            let test = thread.name().unwrap_or("a GPU test");
            // Not `eprintln!`, which libtest hides when the test passes.
            let _ = writeln!(std::io::stderr(), "SKIPPED {test}: {error}");
            None
        }
        Err(error) => panic!("{error}"),
    }
}
