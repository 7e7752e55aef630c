//! **M6: any strategy, at the CPU's limit.** Be fast where the answer is clear, and exact where it
//! is close.
//!
//! A batch of points moves through the bars one tile at a time (`pass`), in three stages:
//!
//! 1. `series` works each distinct series out once, with bars across the SIMD lanes. One that only
//!    meets a comparison may be approximate, with a bound on its error. A bar whose margin is inside
//!    that bound is worked out again, exactly. Conditions come out as bits.
//! 2. `walk` turns those into fills, with grid points across the lanes.
//! 3. `score` turns the fills into metrics, in the same lanes.
//!
//! It costs a plan for each batch, and far more code than the reference. It gives up the last bits
//! of the metrics, and nothing of the trades.

mod cache;
mod engine;
mod pass;
mod prices;
mod score;
mod series;
mod tile;
mod tiles;
mod walk;

pub use ladder_simd::Level;

pub use crate::cache::Cache;
pub use crate::engine::{BATCH_POINTS, M6};
pub use crate::tiles::{Evaluator, TILE_BARS, Values, exact_tiles, whole_series};
pub use crate::walk::Tier;
