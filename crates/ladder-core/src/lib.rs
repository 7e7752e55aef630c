//! What every Ladder engine shares: bars, sides, trades, fees, the tie rule, and the gate that
//! compares one engine's answers with another's.
//!
//! No moving average lives here. A shared one would let a single bug pass the gate everywhere.

mod bars;
pub mod calendar;
pub mod clock;
mod execution;
pub mod gate;
pub mod kernel;
mod metrics;
pub mod ranking;
pub mod synth;
pub mod ties;
mod trade;
mod universe;
mod value;

pub use bars::{Bars, BarsError, Column, Times, all_finite};
pub use execution::{Fill, Position, Reason};
pub use metrics::{EVERY_METRIC, Formula, Metric, Metrics, Needs};
pub use trade::{Row, Side, Trade, TradeDigest, extract_trades, trade_pnl_pp};
pub use universe::{Aligned, MAX_SYMBOL_BARS, MAX_SYMBOLS, Symbol, Universe, UniverseError};
pub use value::{Type, Unit, Value};
