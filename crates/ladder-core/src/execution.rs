//! The words of the execution model: when orders fill, and what became of each position.

use crate::Side;

/// When the decision made at a bar's close fills. The engines match on this, with no wildcard, and
/// `ladder` has a copy for programs, which may grow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`ladder::Fill` documents each")]
pub enum Fill {
    NextOpen,
    NextClose,
    Close,
}

impl Fill {
    /// Every choice, in the order declared.
    pub const ALL: [Fill; 3] = [Fill::NextOpen, Fill::NextClose, Fill::Close];

    /// What `--fill` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Fill::NextOpen => "next-open",
            Fill::NextClose => "next-close",
            Fill::Close => "close",
        }
    }

    /// The bars from a decision to its fill.
    pub fn delay_bars(self) -> usize {
        match self {
            Fill::NextOpen | Fill::NextClose => 1,
            Fill::Close => 0,
        }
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
    /// Its symbol has no later bar, and the portfolio's calendar has.
    Delisted,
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
            Reason::Delisted => "delisted",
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
    /// The path of its entry bar or its exit bar had to be guessed.
    pub ambiguous: bool,
}
