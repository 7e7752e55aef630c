//! The `ladder` binary, run through a shell as a user runs it.
#![cfg(unix)]

mod docs;
mod errors;
mod faults;
mod formats;
#[cfg(feature = "gpu")]
mod gpu;
mod inspect;
mod out_file;
mod parquet;
mod reading;
mod released;
mod replay;
mod report;
mod signals;
mod small_commands;
mod support;
mod sweep;
mod validate;
