//! The fixed kernel on M7, with every trade from the device.
//!
//! A sweep's rows are scored on the CPU, so gating those would gate M6 twice. Here the device lists its
//! trades, and the host only books them.

use std::num::NonZeroUsize;

use anyhow::{Context, Result};
use ladder::{Bars, Reason, Settings};
use ladder_core::{Row, Trade};
use ladder_gpu::Gpu;
use ladder_m7_gpu::{Device, Listed, M7, Wanted};

use crate::runner::Runner;
use crate::workload::Workload;

pub(crate) fn runner<'a>(
    workload: &Workload,
    gpu: &Gpu,
    threads: NonZeroUsize,
) -> Result<Runner<'a>> {
    let (bars, settings) =
        (Bars::from_closes(workload.closes.clone())?, Settings::preset("hma-cross")?);
    let device = Device::new(gpu.clone())?;
    Ok(Box::new(move |lengths| {
        let (strategy, market) = ladder_rules::compile(&settings, &bars)?;
        let wanted = Wanted::Every { metrics: Vec::new(), in_f32: false };
        let m7 = M7::new(&device, &market, &strategy, wanted, 0, threads.get())?.listing();
        let points: Vec<Vec<f64>> = lengths.iter().map(|&length| vec![length as f64]).collect();
        let swept = ladder_cases::device::sweep(m7, &points).map_err(anyhow::Error::msg)?;
        let rows = lengths.iter().zip(swept.positions).map(|(&length, listed)| {
            let listed =
                listed.with_context(|| format!("the device left length {length} to the CPU"))?;
            let closed = listed.into_iter().filter(|position| position.reason != Reason::Open);
            let trade =
                |Listed { side, entry_bar, exit_bar, .. }| Trade { side, entry_bar, exit_bar };
            Ok(Row::from_trades(length, bars.close(), closed.map(trade)))
        });
        Ok(rows.collect::<Result<Vec<Row>>>()?.into())
    }))
}
