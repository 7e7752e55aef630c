//! Which engine takes a piece of work: the GPU if it can, and otherwise the CPU or the reference.

use super::pool::{self, Pooled};
use super::portfolio::OfPortfolio;
use super::{Backend, Inputs, Work, gpu};
use crate::device::Device;
use crate::error::Error;
use crate::options::{Engine, RunOptions};
use crate::traded::Traded;

/// This machine's devices, the likely fastest first. There are none without the `gpu` feature.
pub fn devices() -> Vec<Device> {
    gpu::devices()
}

/// The first engine that takes `work`, from the one that `options` name on, and the notes that say
/// why those before it did not.
pub(crate) fn choose<'a>(
    inputs: Inputs<'a>,
    work: Work,
    options: &RunOptions,
) -> Result<(Box<dyn Backend + 'a>, Vec<String>), Error> {
    let mut notes = Vec::new();
    if matches!(options.engine, Engine::Auto | Engine::Gpu) {
        match gpu::offer(inputs, work, options)? {
            Ok(gpu) => return Ok((gpu, notes)),
            Err(why) => notes.extend(why.map(|why| format!("this ran on the CPU: {why}"))),
        }
    }
    let engine = if options.engine == Engine::Reference { Engine::Reference } else { Engine::Cpu };
    let backend: Box<dyn Backend> = match inputs.traded {
        Traded::One => pool::of_one(inputs, engine),
        Traded::Portfolio(_) => Box::new(OfPortfolio { inputs, engine }),
        Traded::Pool(_) => Box::new(Pooled::new(inputs, engine)),
    };
    Ok((backend, notes))
}
