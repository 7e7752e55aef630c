//! The `ladder` binary, run through a shell as a user runs it.
#![cfg(unix)]

mod checkpoint;
mod docs;
mod errors;
mod faults;
mod formats;
#[cfg(feature = "gpu")]
mod gpu;
mod inspect;
mod merge;
mod out_file;
mod parquet;
mod portfolio;
mod reading;
mod released;
mod replay;
mod report;
mod research;
mod signals;
mod small_commands;
mod support;
mod sweep;
mod validate;
