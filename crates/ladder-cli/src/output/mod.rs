//! Where results go, and the pieces of each format.

mod csv;
pub(crate) mod destination;
pub(crate) mod json;
mod parquet;
pub(crate) mod records;
pub(crate) mod replay_command;
pub(crate) mod report;
pub(crate) mod shard;
pub(crate) mod shell;
pub(crate) mod sink;
pub(crate) mod table;
