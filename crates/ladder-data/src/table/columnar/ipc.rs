//! Arrow IPC files and streams. The decoder allocates what they declare, so that is checked first.

use std::fs::File;
use std::io::Seek;

use arrow_ipc::reader::{FileReader, StreamReader, read_footer_length};

use super::batches::{Batches, bytes_at, end_within};
use crate::unwind::Decoded;

/// The footer's length, and `ARROW1`.
const TAIL_BYTES: u64 = 10;
/// Comes before each message's length, except in files from before Arrow 0.15.
const MARKER: [u8; 4] = [0xff; 4];
const NO_END: &str = "its end is missing";

pub(super) fn open_file(file: File) -> Decoded<Batches> {
    let size = file.metadata()?.len();
    let tail_at = size.checked_sub(TAIL_BYTES).ok_or(NO_END)?;
    let tail = bytes_at(&file, tail_at, TAIL_BYTES)?[..].try_into()?;
    let footer_bytes = read_footer_length(tail).map_err(|_| NO_END)? as u64;
    let footer_at = tail_at.checked_sub(footer_bytes).ok_or("its footer is longer than it is")?;
    let footer = bytes_at(&file, footer_at, footer_bytes)?;
    let footer = arrow_ipc::root_as_footer(&footer).map_err(|_| "its footer is unreadable")?;
    let mut rows = 0u64;
    for block in [footer.dictionaries(), footer.recordBatches()].into_iter().flatten().flatten() {
        let body_at = end_within(size, block.offset(), block.metaDataLength().into())?;
        end_within(size, body_at as i64, block.bodyLength())?;
        let message =
            message_at(&file, size, block.offset() as u64)?.ok_or("a batch is missing")?;
        rows = rows.saturating_add(message.rows);
    }
    Ok(Batches { reader: Box::new(FileReader::try_new_buffered(file, None)?), rows })
}

pub(super) fn open_stream(mut file: File) -> Decoded<Batches> {
    let (size, mut start, mut rows) = (file.metadata()?.len(), 0, 0u64);
    // The mark at its end is optional.
    while start < size
        && let Some(message) = message_at(&file, size, start)?
    {
        (start, rows) = (message.end, rows.saturating_add(message.rows));
    }
    if size - start > 8 {
        return Err("more follows its end".into());
    }
    file.rewind()?;
    Ok(Batches { reader: Box::new(StreamReader::try_new_buffered(file, None)?), rows })
}

struct Message {
    rows: u64,
    end: u64,
}

/// None at the mark that ends a stream.
fn message_at(file: &File, size: u64, start: u64) -> Decoded<Option<Message>> {
    let length_at = if bytes_at(file, start, 4)? == MARKER { start + 4 } else { start };
    let length = i32::from_le_bytes(bytes_at(file, length_at, 4)?.try_into().map_err(|_| NO_END)?);
    if length == 0 {
        return Ok(None);
    }
    let body_at = end_within(size, length_at as i64 + 4, length.into())?;
    let header = bytes_at(file, length_at + 4, length as u64)?;
    let header = arrow_ipc::root_as_message(&header).map_err(|_| "a header is unreadable")?;
    let rows = header.header_as_record_batch().map_or(0, |batch| batch.length());
    Ok(Some(Message {
        rows: rows.try_into().map_err(|_| "a batch has a negative length")?,
        end: end_within(size, body_at as i64, header.bodyLength())?,
    }))
}
