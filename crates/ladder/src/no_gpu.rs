//! What stands in for `gpu` in a build without that feature.

use crate::driver::{Job, Sink};
use crate::{Device, Engine, Error, Run, RunOptions, Study};

pub(crate) fn devices() -> Vec<Device> {
    Vec::new()
}

pub(crate) fn run(study: &Study, job: Job, options: &RunOptions, sink: Sink) -> Result<Run, Error> {
    if options.engine == Engine::Gpu || options.device.is_some() {
        return Err(Error::Gpu { why: "this build has no `gpu` feature".into() });
    }
    job.on_cpu(study, options, sink)
}
