//! A study that owns its prices, as all that Python holds must.

use std::sync::Arc;

use ladder::{Bars, Data, Universe};

#[derive(Clone)]
pub(crate) enum Prices {
    Bars(Arc<Bars>),
    Universe(Arc<Universe>),
}

impl Prices {
    pub(crate) fn data(&self) -> Data<'_> {
        match self {
            Self::Bars(bars) => Data::Bars(bars),
            Self::Universe(universe) => Data::Universe(universe),
        }
    }
}

type Borrowing<'a> = ladder::Study<'a>;

self_cell::self_cell! {
    pub(crate) struct Owning {
        owner: Prices,
        #[covariant]
        dependent: Borrowing,
    }
}
