//! Compiling a shader, and running it with proof that it finished.

use std::time::{Duration, Instant};

use bytemuck::Pod;
use wgpu::BufferUsages;

use crate::{Buffer, Gpu, GpuError};

/// The invocations in a workgroup. Shaders have a constant of the same name.
pub const WORKGROUP_SIZE: usize = 64;

/// One compiled entry point.
#[derive(Debug)]
pub struct Kernel {
    pub(crate) entry_point: &'static str,
    pub(crate) pipeline: wgpu::ComputePipeline,
}

/// `wgsl` as [`Gpu::compile`] sees it: after `WORKGROUP_SIZE`, `opaque()` and `finish()`.
pub fn with_prelude(wgsl: &str) -> String {
    format!("const WORKGROUP_SIZE = {WORKGROUP_SIZE}u;\n{}\n{wgsl}", include_str!("prelude.wgsl"))
}

impl Gpu {
    /// Compiles one entry point of `wgsl`.
    ///
    /// It must have `@workgroup_size(WORKGROUP_SIZE)`, and each invocation must end by calling
    /// `finish()`. In group 0, binding 0 is its uniform parameters and its buffers follow.
    pub fn compile(&self, wgsl: &str, entry_point: &'static str) -> Result<Kernel, GpuError> {
        self.compile_with(wgsl, entry_point, &[])
    }

    /// The same, with values for its `override` constants.
    pub fn compile_with(
        &self,
        wgsl: &str,
        entry_point: &'static str,
        constants: &[(&str, f64)],
    ) -> Result<Kernel, GpuError> {
        let label = Some(entry_point);
        let source = wgpu::ShaderSource::Wgsl(with_prelude(wgsl).into());
        let pipeline = self.capture(|| {
            self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: None,
                module: &self
                    .device
                    .create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
                entry_point: Some(entry_point),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants,
                    ..Default::default()
                },
                cache: None,
            })
        })?;
        self.count(|counts| counts.compiles += 1);
        Ok(Kernel { entry_point, pipeline })
    }

    /// Runs `kernel` on a grid of `workgroups`, as one submission, and returns how long that took
    /// by the host's clock. `buffers` are exactly those that the entry point uses.
    pub fn dispatch(
        &self,
        kernel: &Kernel,
        parameters: &impl Pod,
        buffers: &[&Buffer],
        workgroups: [usize; 2],
    ) -> Result<Duration, GpuError> {
        let [x, y] = workgroups.map(|count| count as u64);
        let limit = self.limits().workgroups_per_dimension.into();
        GpuError::check_limit("workgroups in a dimension", x.max(y), limit)?;
        let launched = x * y;
        GpuError::check_limit("workgroups in a dispatch", launched, u32::MAX.into())?;

        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let uniform = Buffer(self.allocate(size_of_val(parameters) as u64, usage)?);
        self.write(&uniform, std::slice::from_ref(parameters))?;
        let counter = self.zeroed::<u32>(1)?;
        let groups = self.bind(kernel, uniform.0.as_entire_binding(), buffers, &counter)?;

        let start = Instant::now();
        self.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&kernel.pipeline);
            pass.set_bind_group(0, &groups[0], &[]);
            pass.set_bind_group(1, &groups[1], &[]);
            pass.dispatch_workgroups(x as u32, y as u32, 1);
        })?;
        let elapsed = start.elapsed();
        self.count(|counts| counts.dispatches += 1);

        let finished = self.read(&counter, 0..1, |count: &[u32]| u64::from(count[0]))?;
        if finished != launched {
            return Err(GpuError::Unfinished { kernel: kernel.entry_point, finished, launched });
        }
        Ok(elapsed)
    }

    /// The kernel's own group, and the prelude's.
    pub(crate) fn bind(
        &self,
        kernel: &Kernel,
        parameters: wgpu::BindingResource,
        buffers: &[&Buffer],
        counter: &Buffer,
    ) -> Result<[wgpu::BindGroup; 2], GpuError> {
        let group = |index, resources: Vec<wgpu::BindingResource>| {
            let entries: Vec<_> = (0..)
                .zip(resources)
                .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
                .collect();
            self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: Some(kernel.entry_point),
                layout: &kernel.pipeline.get_bind_group_layout(index),
                entries: &entries,
            })
        };
        let own = [parameters].into_iter().chain(buffers.iter().map(|b| b.0.as_entire_binding()));
        let prelude = vec![counter.0.as_entire_binding(), self.zero.as_entire_binding()];
        self.capture(|| [group(0, own.collect()), group(1, prelude)])
    }
}
