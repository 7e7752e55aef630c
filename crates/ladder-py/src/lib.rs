//! `ladder._engine`: the library's calls, on text and buffers. The package around it knows pandas.
//!
//! `python/ladder/_engine.pyi` has the types. No call holds the GIL while the engine works.

mod bars;
mod buffer;
mod error;
mod frame;
mod options;
mod owning;
mod results;
mod rows;
mod settings;
mod study;
mod watch;

use pyo3::prelude::*;

#[pymodule]
mod _engine {
    use std::ffi::OsString;
    use std::io::Write;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::bars::Bars;
    #[pymodule_export]
    use crate::options::{Options, devices};
    #[pymodule_export]
    use crate::results::{Replay, Validation, write_page};
    #[pymodule_export]
    use crate::rows::{Rows, Slices};
    #[pymodule_export]
    use crate::settings::{
        extra_metrics, for_others, keys, metrics, param_text, preset, strategy_file,
    };
    #[pymodule_export]
    use crate::study::Study;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `ladder` command, and returns its exit code.
    #[pyfunction]
    fn main(py: Python, args: Vec<OsString>) -> u8 {
        py.detach(|| {
            let code = ladder_cli::run(args);
            // Rust's runtime would do this on its way out, and Python's does not know to.
            let _ = std::io::stdout().flush();
            code
        })
    }
}
