//! What stands in for `gpu` in a build without that feature.

use super::{Inputs, Offer, Work};
use crate::device::Device;
use crate::error::Error;
use crate::options::{Engine, RunOptions};

pub(super) fn devices() -> Vec<Device> {
    Vec::new()
}

pub(super) fn offer<'a>(
    _: Inputs<'a>,
    work: Work,
    options: &RunOptions,
) -> Result<Offer<'a>, Error> {
    let why = || "this build has no `gpu` feature".to_string();
    if options.engine == Engine::Gpu && matches!(work, Work::Sweep(..)) {
        return Err(Error::Gpu { why: why() });
    }
    Ok(Err(options.asks_for_a_gpu().then(why)))
}
