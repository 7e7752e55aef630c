//! Backtest parameter sweeps, with exactly the trades of a plain reference.
//!
//! Write a strategy as [`Settings`], check it against some [`Bars`] as a [`Study`], and run that.
//!
//! ```
//! use ladder::{Bars, Key, Metric, RunOptions, Settings, Study};
//!
//! let bars = Bars::from_closes(ladder::synthetic_candles(7).take(2_000).map(|c| c.close).collect())?;
//! let settings = Settings::new()
//!     .with(Key::Long, "sma(close, fast) > sma(close, slow)")
//!     .with(Key::ExitLong, "sma(close, fast) < sma(close, slow)")
//!     .with_param("fast", "5..20:5")
//!     .with_param("slow", "30,60")
//!     .with(Key::Fee, "0.05%")
//!     .with(Key::Top, 3);
//! let study = Study::new(&bars, &settings)?;
//!
//! let (rows, run) = study.ranked(&RunOptions::new())?;
//! assert_eq!((rows.len(), run.points), (3, 8));
//!
//! let replay = study.replay(&rows[0].params, &RunOptions::new())?;
//! assert_eq!(replay.metrics.get(Metric::Sharpe), rows[0].metrics.get(Metric::Sharpe));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Reader`] loads a price file. [`Study::stream`] hands over every row in grid order without
//! holding them, and [`RunOptions`] carries the engine, threads, progress and cancellation.
//! [`Columns`] lays out any result as a table, and a [`Part`] carries rows between processes.
//! [`Study::of`] takes a [`Universe`] of several symbols, for a portfolio or a pool.

mod axis;
mod backend;
mod checkpoint;
mod columns;
mod device;
mod error;
mod explain;
mod fill;
mod frame;
mod history;
mod identity;
mod notes;
mod options;
mod out_file;
mod part;
mod points;
mod ranking;
mod reader;
mod replay;
mod row;
mod running;
mod schedule;
mod study;
mod sweep;
mod traded;
mod validate;
mod warm_up;

pub use axis::Axis;
pub use backend::choice::devices;
pub use columns::{Columns, Field};
pub use device::{Device, GpuRun};
pub use error::Error;
pub use explain::{Next, Order};
pub use fill::Fill;
pub use frame::Cells;
pub use ladder_core::synth::{Candle, Volatility, candles as synthetic_candles, volatile_candles};
pub use ladder_core::{
    Bars, BarsError, Column, Metric, Metrics, Reason, Side, Symbol, Times, Type, Unit, Universe,
    UniverseError, Value,
};
pub use ladder_data::{Loaded, MAX_BARS, ReadError, ReadProgress, format_time};
pub use ladder_rules::{Command, Key, Other, PRESETS, Preset, RuleError, Settings};
pub use options::{Engine, Progress, Run, RunOptions};
pub use out_file::OutFile;
pub use part::{Part, Slice};
pub use ranking::Leaderboard;
pub use reader::{Reader, price_files};
pub use replay::{Contribution, Replay, Trade};
pub use row::Row;
pub use study::Study;
pub use traded::Data;
pub use validate::{
    Check, Conclusion, DeflatedSharpe, Fold, FoldChoice, Grade, Overfitting, Plateau, Shuffle,
    Validation, Verdict, WalkForward,
};
