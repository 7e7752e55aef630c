//! When decisions fill, as programs see it.

use ladder_core::Fill as Exhaustive;

/// When the decision made at a bar's close fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fill {
    /// At the next bar's open.
    NextOpen,
    /// At the next bar's close.
    NextClose,
    /// At that same close, which no real order can get.
    Close,
}

impl Fill {
    /// What `--fill` calls it.
    pub fn name(self) -> &'static str {
        Exhaustive::ALL[self as usize].name()
    }

    pub(crate) fn of(fill: Exhaustive) -> Self {
        match fill {
            Exhaustive::NextOpen => Self::NextOpen,
            Exhaustive::NextClose => Self::NextClose,
            Exhaustive::Close => Self::Close,
        }
    }
}
