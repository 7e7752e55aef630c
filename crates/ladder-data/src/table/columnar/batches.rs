//! What the decoders of Parquet and Arrow share.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use arrow_array::RecordBatchReader;

use crate::unwind::Decoded;

/// A file's batches are cut to this many rows, so that the quick path's copy stays in cache.
pub(super) const BATCH_ROWS: usize = 2_048;

/// A file whose layout has been checked, and whose values are still to be decoded.
pub(super) struct Batches {
    pub(super) reader: Box<dyn RecordBatchReader>,
    /// As the file declares them.
    pub(super) rows: u64,
}

/// Up to `count` bytes from `start`. Room is taken only for those that the file has.
pub(super) fn bytes_at(mut file: &File, start: u64, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(count).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The end of `count` bytes from `start`, both as the file declares them, if its `size` has room.
pub(super) fn end_within(size: u64, start: i64, count: i64) -> Decoded<u64> {
    let end = u64::try_from(start).ok().zip(u64::try_from(count).ok()).map(|(a, b)| a + b);
    Ok(end.filter(|&end| end <= size).ok_or("a part of it lies past its end")?)
}
