//! When a sweep goes to the GPU, and which device is started for it.

mod adapter;
mod engine;

use ladder_gpu::GpuError;
use ladder_m7_gpu::Wanted;

pub(super) use self::adapter::devices;
use self::engine::Gpu;
use super::{Inputs, Offer, Rows, Work};
use crate::error::Error;
use crate::options::{Engine, RunOptions};

/// `auto` takes a GPU from this many bars × points for each thread that the CPU would use. It is an
/// estimate of where the CPU takes as long as a device's start and sweep. On a GPU,
/// `cargo xtask bench --suite --skip narrow` ends by printing the measured value.
const BREAK_EVEN_BAR_POINTS_PER_THREAD: u64 = 4_000_000_000;
/// With fewer points a GPU is mostly idle, however many bars there are.
const LEAST_POINTS_PER_THREAD: u64 = 1_024;

/// Starts a device for `work`, if the GPU supports it and, under `auto`, pays.
pub(super) fn offer<'a>(
    inputs: Inputs<'a>,
    work: Work,
    options: &RunOptions,
) -> Result<Offer<'a>, Error> {
    let (is_auto, is_asked) = (options.engine == Engine::Auto, options.asks_for_a_gpu());
    let declined = |why: String| Ok(Err(is_asked.then_some(why)));
    let Work::Sweep(points, rows) = work else {
        return Ok(Err(engine::supports(inputs, work).err().filter(|_| is_asked)));
    };
    let (wanted, threads) = (wanted(rows, options.f32_metrics), options.thread_count());
    let keeps_most = rows.best.is_some_and(|(top, _)| top as u64 > points.remaining() / 2);
    let rescores_all = wanted.rescores_all() || keeps_most;
    let is_wide = |points| is_wide(points, inputs.market.range.len(), threads);
    let is_worth_it =
        !is_auto || !rescores_all && is_wide(points.remaining()) && is_wide(points.likely_kept());
    // The check reads every price, which a small sweep should not pay for unasked.
    if (is_worth_it || is_asked)
        && let Err(why) = engine::supports(inputs, work)
    {
        return declined(why);
    } else if !is_worth_it {
        return declined(
            "a GPU would be no faster here, and --engine gpu takes it all the same".into(),
        );
    }

    let started = match adapter::start(options.device, is_auto) {
        Ok(device) if is_auto && device.gpu().is_software() => {
            return declined("that device is a software adapter".into());
        }
        Ok(device) => Gpu::new(&device, inputs, wanted, rows.min_trades, options),
        Err(GpuError::NoAdapter(why)) if options.device.is_some() => {
            return Err(Error::NoSuchDevice { why });
        }
        Err(GpuError::NoAdapter(_)) if is_auto => return Ok(Err(None)),
        Err(error) => Err(error),
    };
    match started.inspect_err(|_| adapter::forget()) {
        Ok(gpu) if rescores_all => {
            let cure = if keeps_most { "lower --top" } else { "add --top or --f32-metrics" };
            let note = format!("the CPU scores most rows again, so the GPU saves no time: {cure}");
            Ok(Ok(Box::new(gpu.with_note(note))))
        }
        Ok(gpu) => Ok(Ok(Box::new(gpu))),
        Err(error) if is_auto => Ok(Err(Some(error.to_string()))),
        Err(error) => Err(Error::Gpu { why: error.to_string() }),
    }
}

fn wanted(rows: Rows, in_f32: bool) -> Wanted {
    match rows.best {
        Some((top, rank)) => Wanted::Best { rank, top },
        None => Wanted::Every { metrics: rows.metrics.to_vec(), in_f32 },
    }
}

fn is_wide(points: u64, bars: usize, threads: usize) -> bool {
    let each = points / threads as u64;
    each >= LEAST_POINTS_PER_THREAD
        && each.saturating_mul(bars as u64) >= BREAK_EVEN_BAR_POINTS_PER_THREAD
}

#[cfg(test)]
mod tests;
