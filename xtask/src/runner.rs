//! A rung that is ready to run, and what it gives.

use anyhow::Result;
use ladder_core::Row;
use ladder_m5_gpu::Cost;

/// What one run of a rung gives.
pub(crate) struct Swept {
    pub(crate) rows: Vec<Row>,
    /// For M5, the parts of the run.
    pub(crate) cost: Option<Cost>,
}

impl From<Vec<Row>> for Swept {
    fn from(rows: Vec<Row>) -> Self {
        Self { rows, cost: None }
    }
}

/// A rung that is ready: its threads, processes or pipelines exist, and it takes the lengths.
pub(crate) type Runner<'a> = Box<dyn FnMut(&[usize]) -> Result<Swept> + 'a>;
