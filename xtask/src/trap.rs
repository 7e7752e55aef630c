//! The precision trap: both shaders' WMA against M0's, as bars and price level grow.

use std::num::NonZeroUsize;

use anyhow::{Context, Result};
use ladder_core::gate;
use ladder_gpu::Gpu;
use ladder_m5_gpu::{M5, Shader};
use serde::{Deserialize, Serialize};

use crate::machine::Adapter;
use crate::text::{self, Progress, count};

const BARS: [usize; 4] = [150, 1_500, 15_000, 150_000];
const PRICES: [u32; 3] = [1, 100, 30_000];
const WINDOWS: [usize; 3] = [6, 20, 100];

#[derive(Serialize, Deserialize)]
pub(crate) struct TrapReport {
    schema: u32,
    adapter: Adapter,
    rows: Vec<Errors>,
}

/// Each shader's worst error over [`WINDOWS`].
#[derive(Serialize, Deserialize)]
struct Errors {
    bars: usize,
    price: u32,
    direct: Error,
    prefix_sum: Error,
}

#[derive(Default, Serialize, Deserialize)]
struct Error {
    relative: f64,
    in_price: f64,
}

pub(crate) fn run() -> Result<TrapReport> {
    let gpu = Gpu::new().context("the trap runs real shaders")?;
    let m5 = |shader| M5::new(&gpu, shader, NonZeroUsize::MIN);
    let (mut direct, mut prefix_sum) = (m5(Shader::Direct)?, m5(Shader::PrefixSum)?);
    let reference = ladder_fixture::closes();
    let _progress = Progress::start("trap: both shaders");
    let mut rows = Vec::new();
    for bars in BARS {
        for price in PRICES {
            let scale = f64::from(price) / 30_000.0;
            let closes: Vec<f64> = reference[..bars].iter().map(|close| scale * close).collect();
            let (direct, prefix_sum) =
                (error(&mut direct, &closes)?, error(&mut prefix_sum, &closes)?);
            rows.push(Errors { bars, price, direct, prefix_sum });
        }
    }
    Ok(TrapReport { schema: 1, adapter: Adapter::of(&gpu), rows })
}

fn error(shader: &mut M5, closes: &[f64]) -> Result<Error> {
    let mut worst = Error::default();
    for window_bars in WINDOWS {
        let (want, got) = (ladder_m0::wma(closes, window_bars), shader.wma(closes, window_bars)?);
        let gaps = want.iter().zip(&got).map(|(want, &got)| (f64::from(got) - want).abs());
        worst.in_price = gaps.fold(worst.in_price, f64::max);
        worst.relative = worst.relative.max(gate::worst_relative_error(&want, &got));
    }
    Ok(worst)
}

pub(crate) fn table(report: &TrapReport) -> String {
    let rows = report.rows.iter().map(|Errors { bars, price, direct, prefix_sum }| {
        let errors = [direct.relative, prefix_sum.relative, direct.in_price, prefix_sum.in_price];
        let place = [count(*bars as u64), count((*price).into())];
        place.into_iter().chain(errors.map(|error| format!("{error:.1e}"))).collect()
    });
    let header = [
        "bars",
        "price",
        "direct, relative",
        "prefix sum, relative",
        "direct, in price",
        "prefix sum, in price",
    ];
    format!(
        "The worst error against M0 over windows of {WINDOWS:?} bars, on the reference closes scaled to each price.\n\
         Adapter: {}.\n\n{}",
        report.adapter,
        text::table(&header, 0, rows)
    )
}
