//! From text to a checked strategy and its grid.
//!
//! [`Settings`] holds what the user wrote, and [`Spec`] the same as typed values.
//! [`Strategy::compile`] parses and type-checks its rules into a
//! template of [`Node`]s, and [`Strategy::bind`] fills that template in for one grid point, into a
//! [`Graph`] that many points can share. [`Market`] is the bars as those settings see them.
//!
//! This crate serves Ladder's engines. Programs use the `ladder` crate.

mod allocation;
mod bind;
mod compile;
mod decimal;
mod delay;
mod error;
mod folds;
mod formula;
mod functions;
mod graph;
mod grid;
mod lexer;
mod market;
mod objective;
mod ops;
mod others;
mod param;
mod parser;
mod point;
mod portfolio;
mod presets;
mod rebind;
mod scope;
mod settings;
mod settings_file;
mod spec;
mod strategy;
mod subset;
mod timeline;
mod values;
mod views;

pub use compile::{compile, compile_portfolio};
pub use error::{Place, RuleError};
pub use folds::Folds;
pub use formula::{Formula, Input};
pub use graph::{Across, Clock, Graph, Held, Id, Node, Recursive, View, Window};
pub use grid::Grid;
pub use market::{Market, Session};
pub use objective::Objective;
pub use ops::{Binary, Compare, Unary};
pub use others::Other;
pub use point::{
    Allocation, Amount, Entry, HeldRule, Method, Orders, Point, SideOrders, SideRules, VaryingCosts,
};
pub use portfolio::{Listing, Portfolio};
pub use presets::{PRESETS, Preset};
pub use rebind::Rebinder;
pub use scope::names_the_position;
pub use settings::Settings;
pub use spec::{Command, Key, Spec};
pub use strategy::Strategy;
pub use subset::{Subset, Walk};
pub use values::{Placed, Pooling, Shard};
pub use views::Source;

/// The longest rule.
pub const MAX_RULE_BYTES: usize = 64 << 10;
/// The deepest nesting of brackets, calls and prefix operators in a rule.
pub const MAX_RULE_DEPTH: usize = 100;
/// The most parameters.
pub const MAX_PARAMS: usize = 32;
/// The most points in a grid, before `where`.
pub const MAX_GRID_POINTS: u64 = 1_000_000_000_000;
/// The most points in a sample, whose indices are held in memory to put them in grid order.
pub const MAX_SAMPLE_POINTS: u64 = 50_000_000;
/// The most points in a row that a sample draws and `where` drops.
pub const MAX_SAMPLE_MISSES: u64 = 50_000_000;
/// The most folds, and the most training blocks, of a walk-forward check.
pub const MAX_FOLDS: u64 = 1_000;
