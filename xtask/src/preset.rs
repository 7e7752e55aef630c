//! The fixed kernel as the library runs it: the preset `hma-cross`, like any other rule.

use std::collections::HashMap;
use std::num::NonZeroUsize;

use anyhow::{Context, Result};
use ladder::{Bars, Engine, Key, Metric, Reason, RunOptions, Settings, Study};
use ladder_core::{Row, Trade, TradeDigest};

use crate::runner::Runner;
use crate::workload::Workload;

/// A sweep gives figures and no trade lists. So each length's digest comes from its replay on the
/// same engine, made here and off the clock, and each run gives the count and the PnL.
pub(crate) fn runner<'a>(
    workload: &Workload,
    engine: Engine,
    threads: NonZeroUsize,
) -> Result<Runner<'a>> {
    let bars = Bars::from_closes(workload.closes.clone())?;
    let settings = Settings::preset("hma-cross")?.with(Key::Metrics, "trades,pnl_pp");
    let options = RunOptions::new().engine(engine).threads(threads);
    let study = Study::new(&bars, &settings)?;
    let mut digests = HashMap::new();
    for &length in &workload.lengths {
        let mut digest = TradeDigest::EMPTY;
        for trade in study
            .replay(&[length as f64], &options)?
            .trades
            .iter()
            .filter(|trade| trade.reason != Reason::Open)
        {
            digest.push(Trade {
                side: trade.side,
                entry_bar: trade.entry_bar,
                exit_bar: trade.exit_bar,
            });
        }
        digests.insert(length, digest);
    }
    Ok(Box::new(move |lengths| {
        let points: Vec<Vec<f64>> = lengths.iter().map(|&length| vec![length as f64]).collect();
        let metrics = Study::new(&bars, &settings)?.evaluate(&points, &options)?;
        let rows = lengths.iter().zip(metrics).map(|(&length, metrics)| {
            let trades = metrics.get(Metric::Trades).context("a row has no trade count")? as u64;
            let pnl_pp = metrics.get(Metric::PnlPp).unwrap_or(f64::NAN);
            Ok(Row { length, trades, pnl_pp, digest: digests[&length] })
        });
        Ok(rows.collect::<Result<Vec<Row>>>()?.into())
    }))
}
