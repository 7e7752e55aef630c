//! Which engine takes a piece of work: the GPU, then the CPU, then the reference.

use super::cpu::Cpu;
use super::reference::Reference;
use super::{Backend, Inputs, Work, gpu};
use crate::device::Device;
use crate::error::Error;
use crate::options::{Engine, RunOptions};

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
    let (tries_gpu, tries_cpu) = match options.engine {
        Engine::Auto | Engine::Gpu => (true, true),
        Engine::Cpu => (false, true),
        Engine::Reference => (false, false),
    };
    let mut reasons = Vec::new();
    let notes = |reasons: Vec<String>, engine| {
        reasons.iter().map(|why| format!("this ran on {engine}: {why}")).collect()
    };
    if tries_gpu {
        match gpu::offer(inputs, work, options)? {
            Ok(gpu) => return Ok((gpu, Vec::new())),
            Err(why) => reasons.extend(why),
        }
    }
    if tries_cpu {
        match Cpu::supports(inputs, work) {
            Ok(()) => return Ok((Box::new(Cpu(inputs)), notes(reasons, "the CPU"))),
            Err(why) => reasons.push(why),
        }
    }
    Ok((Box::new(Reference(inputs)), notes(reasons, "the reference engine")))
}
