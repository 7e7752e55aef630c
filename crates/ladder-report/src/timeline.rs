//! Price, equity and drawdown over the bars, thinned to fit a page.

use ladder::Study;
use serde::Serialize;

use crate::clock;
use crate::figures::{count, grouped};
use crate::pack::Packed;
use crate::thin::{Thinned, thin};

/// Every series at the same bars, so that what the pointer shows was all true at one close.
/// A sample takes 44 characters.
#[derive(Serialize)]
pub(crate) struct Timeline {
    /// What the equity is of.
    name: &'static str,
    clock: Option<String>,
    bars: Packed,
    times: Option<Packed>,
    /// A symbol's close, or for several the equity of buy and hold.
    close: Packed,
    log_equity: Packed,
    drawdown: Packed,
    hold_drawdown: Packed,
    /// The first bar of each fold, if there are folds.
    pub(crate) folds: Vec<usize>,
    /// What was left out, if anything was.
    #[serde(skip)]
    pub(crate) thinning: Option<String>,
}

impl Timeline {
    /// `log_equity` starts at `first_bar`, and is not empty.
    pub(crate) fn new(
        name: &'static str,
        study: &Study,
        first_bar: usize,
        log_equity: &[f64],
        most_samples: usize,
    ) -> Self {
        let close: Vec<f64> = match study.symbols() {
            [] => study.bars().close()[first_bar..][..log_equity.len()].into(),
            _ => study.buy_and_hold_log_equity(first_bar).into_iter().map(f64::exp).collect(),
        };
        let close = &close[..];
        let drawdown = drawdowns(log_equity.iter().copied(), 0.0);
        let hold_drawdown = drawdowns(close.iter().map(|close| close.ln()), f64::NEG_INFINITY);
        let Thinned { kept, stretch } =
            thin(&[close, log_equity, &drawdown, &hold_drawdown], most_samples);
        let pack = |values: &[f64]| Packed::rounded(kept.iter().map(|&at| values[at]));
        let bars = kept.iter().map(|at| first_bar + at);
        Self {
            name,
            clock: clock::name(study),
            bars: Packed::rounded(bars.clone().map(|bar| bar as f64)),
            times: clock::packed(study, bars),
            close: pack(close),
            log_equity: pack(log_equity),
            drawdown: pack(&drawdown),
            hold_drawdown: pack(&hold_drawdown),
            folds: Vec::new(),
            thinning: (stretch > 1).then(|| {
                format!(
                    "Thinned: the charts hold {} of the {}. In every stretch of {} they keep the highest and lowest point of each line. Narrow the run with start and end to see every bar.",
                    grouped(kept.len() as u64),
                    count(close.len() as u64, "bar"),
                    count(stretch as u64, "bar"),
                )
            }),
        }
    }
}

/// How far each level is below the highest so far, as a fraction from −1 to 0.
fn drawdowns(log_levels: impl Iterator<Item = f64>, mut peak: f64) -> Vec<f64> {
    let fall = |level: f64| {
        peak = peak.max(level);
        (level - peak).exp_m1()
    };
    log_levels.map(fall).collect()
}
