//! The rungs behind one interface, and what each needs before it can run.

use std::cell::OnceCell;
use std::num::NonZeroUsize;

use anyhow::Result;
use clap::ValueEnum;
use ladder::Engine;
use ladder_core::gate::Tier;
use ladder_gpu::{Gpu, GpuError};
use ladder_m5_gpu::{M5, Shader};
use serde::{Deserialize, Serialize};

use crate::runner::{Runner, Swept};
use crate::workload::Workload;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Rung {
    M0,
    M1,
    M2,
    M3,
    M4,
    M5,
    M6,
    M7,
    /// The reference evaluator, which is gated but is no rung to time.
    Reference,
}

impl Rung {
    pub(crate) fn idea(self) -> &'static str {
        match self {
            Rung::M0 => "the obvious code",
            Rung::M1 => "whole-array passes",
            Rung::M2 => "one SIMD kernel",
            Rung::M3 => "M2 on threads",
            Rung::M4 => "M2 in processes",
            Rung::M5 => "f32 shaders",
            Rung::M6 => "any rule, screened",
            Rung::M7 => "all on the GPU",
            Rung::Reference => "evaluator",
        }
    }

    pub(crate) fn needs_gpu(self) -> bool {
        matches!(self, Rung::M5 | Rung::M7)
    }

    pub(crate) fn tier(self) -> Tier {
        if self == Rung::M5 { Tier::Parity } else { Tier::Exact }
    }
}

/// What the rungs run on.
pub(crate) struct Stage<'a> {
    pub(crate) workload: &'a Workload,
    pub(crate) threads: NonZeroUsize,
    gpu: OnceCell<Result<Gpu, GpuError>>,
}

impl<'a> Stage<'a> {
    pub(crate) fn new(workload: &'a Workload, threads: NonZeroUsize) -> Self {
        Self { workload, threads, gpu: OnceCell::new() }
    }

    /// The adapter, if a rung has asked for one and got it.
    pub(crate) fn gpu(&self) -> Option<&Gpu> {
        self.gpu.get()?.as_ref().ok()
    }

    /// Why `rung` cannot run here, where that is no failure.
    pub(crate) fn reason_to_skip(&self, rung: Rung) -> Option<String> {
        if !rung.needs_gpu() || std::env::var_os("LADDER_REQUIRE_GPU").is_some() {
            return None;
        }
        match self.gpu.get_or_init(Gpu::new) {
            Err(error @ GpuError::NoAdapter(..)) => Some(error.to_string()),
            _ => None,
        }
    }

    fn open_gpu(&self) -> Result<&Gpu> {
        Ok(self.gpu.get_or_init(Gpu::new).as_ref().map_err(GpuError::clone)?)
    }

    pub(crate) fn m5(&self, shader: Shader) -> Result<M5> {
        Ok(M5::new(self.open_gpu()?, shader, self.threads)?)
    }

    pub(crate) fn start(&self, rung: Rung) -> Result<Runner<'a>> {
        let closes = &self.workload.closes[..];
        Ok(match rung {
            Rung::M0 => Box::new(|lengths| Ok(ladder_m0::sweep(closes, lengths).into())),
            Rung::M1 => Box::new(|lengths| Ok(ladder_m1::sweep(closes, lengths).into())),
            Rung::M2 => Box::new(|lengths| Ok(ladder_m2::sweep(closes, lengths).into())),
            Rung::M3 => {
                let pool = ladder_m3::Pool::new(self.threads)?;
                Box::new(move |lengths| Ok(pool.sweep(closes, lengths).into()))
            }
            Rung::M4 => {
                let config = ladder_m4::Config::new(crate::programs::worker()?, self.threads);
                let mut pool = ladder_m4::Pool::start(&config, closes)?;
                Box::new(move |lengths| Ok(pool.sweep(lengths)?.into()))
            }
            Rung::M6 => crate::preset::runner(self.workload, Engine::Cpu, self.threads)?,
            Rung::M7 => crate::m7::runner(self.workload, self.open_gpu()?, self.threads)?,
            Rung::Reference => {
                crate::preset::runner(self.workload, Engine::Reference, self.threads)?
            }
            Rung::M5 => {
                let mut m5 = self.m5(Shader::Direct)?;
                Box::new(move |lengths| {
                    let (rows, cost) = m5.sweep(closes, lengths)?;
                    Ok(Swept { rows, cost: Some(cost) })
                })
            }
        })
    }
}
