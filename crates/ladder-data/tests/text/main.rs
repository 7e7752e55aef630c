//! Text and JSON price files, read through the public interface.

mod containers;
mod dialects;
mod doubts;
mod exports;
mod headers;
mod json;
mod layouts;
mod limits;
mod mutations;
mod numbers;
mod quick;
mod resample;
mod rows;
mod support;
mod times;
#[cfg(feature = "workbook")]
mod workbook;
