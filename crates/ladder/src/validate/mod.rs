//! Whether a sweep's winner is luck.

mod result;

pub use self::result::{
    Check, Choice, DeflatedSharpe, Fold, Grade, Overfitting, Plateau, Validation, Verdict,
    WalkForward,
};
use crate::{Error, RunOptions, Study};

impl Study<'_> {
    /// Sweeps the grid, and checks in six ways whether its winner is luck. `folds`, `train` and
    /// `anchored` shape the walk-forward check, and `top` plays no part.
    pub fn validate(&self, _options: &RunOptions) -> Result<Validation, Error> {
        todo!("the checks follow their types")
    }
}
