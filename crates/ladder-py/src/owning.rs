//! A study that owns its bars, as all that Python holds must.

use std::sync::Arc;

type Borrowing<'a> = ladder::Study<'a>;

self_cell::self_cell! {
    pub(crate) struct Owning {
        owner: Arc<ladder::Bars>,
        #[covariant]
        dependent: Borrowing,
    }
}
