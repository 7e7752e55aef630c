//! What the pages hold. `../browser` tests how they behave.

mod maps;
mod size;
mod support;
