//! The words of the execution model: when orders fill, and what became of each position.

use crate::Side;

/// When the decision made at a bar's close fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fill {
    /// At the next bar's open.
    NextOpen,
    /// At the next bar's close.
    NextClose,
    /// At that same close, which no real order can get.
    Close,
}

impl Fill {
    /// What `--fill` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Fill::NextOpen => "next-open",
            Fill::NextClose => "next-close",
            Fill::Close => "close",
        }
    }

    /// The bars from a decision to its fill.
    #[doc(hidden)]
    pub fn delay_bars(self) -> usize {
        usize::from(self != Fill::Close)
    }
}

/// Why a position ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// Its exit condition, or the opposite entry.
    Signal,
    /// The stop-loss.
    StopLoss,
    /// The trailing stop.
    Trail,
    /// The target.
    TakeProfit,
    /// `max-bars`.
    Time,
    /// `flat-at`.
    Session,
    /// `close-at-end`.
    End,
    /// It has not: it is still held at the last close.
    Open,
}

impl Reason {
    /// What the output calls it.
    pub fn name(self) -> &'static str {
        match self {
            Reason::Signal => "signal",
            Reason::StopLoss => "stop-loss",
            Reason::Trail => "trail",
            Reason::TakeProfit => "take-profit",
            Reason::Time => "time",
            Reason::Session => "session",
            Reason::End => "end",
            Reason::Open => "open",
        }
    }
}

/// One position from entry to exit, before any money is counted. Every engine finds the same ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    /// The side held.
    pub side: Side,
    /// The bar on which the entry filled.
    pub entry_bar: usize,
    /// Its price, before slippage.
    pub entry_price: f64,
    /// The bar on which the exit filled, or the last bar if it is still open.
    pub exit_bar: usize,
    /// Its price before slippage, or the last close if it is still open.
    pub exit_price: f64,
    /// The share of equity put in.
    pub size: f64,
    /// Why it ended.
    pub reason: Reason,
    /// Its exit bar touched both the stop and the target, after opening between them.
    pub ambiguous: bool,
}
