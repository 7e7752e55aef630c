//! The rule language and the execution model, through the library's API on the reference engine.

mod cases;
mod clock;
mod costs;
mod engines;
mod entries;
mod errors;
mod expressions;
mod files;
mod functions;
#[cfg(feature = "gpu")]
mod gpu;
mod grid;
mod held;
mod indicators;
mod money;
mod orders;
mod parts;
mod peers;
mod properties;
mod ranks;
mod recipes;
mod running;
mod slips;
mod stops;
mod support;
mod text;
mod validation;
mod views;
