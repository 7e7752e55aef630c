//! Parquet files. The decoder allocates what they declare, so that is checked first.

use std::collections::BTreeMap;
use std::fs::File;

use arrow_schema::{DataType, Field, Schema};
use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

use super::batches::{BATCH_ROWS, Batches, bytes_at, end_within};
use super::cells;
use crate::unwind::Decoded;

/// Room for five numbers and their tags.
const PAGE_HEAD_BYTES: u64 = 32;

pub(super) fn open(file: File) -> Decoded<Batches> {
    let size = file.metadata()?.len();
    if bytes_at(&file, size.saturating_sub(4), 4)? != b"PAR1" {
        return Err("its end is missing".into());
    }
    let metadata = ArrowReaderMetadata::load(&file, Default::default())?;
    let metadata = with_stored_zones(metadata)?;
    let mut chunks = BTreeMap::new();
    for chunk in metadata.metadata().row_groups().iter().flat_map(|group| group.columns()) {
        let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
        let end = end_within(size, start, chunk.compressed_size())?;
        chunks.insert(end, chunk.uncompressed_size());
    }
    let rows = metadata.metadata().file_metadata().num_rows();
    let rows = rows.try_into().map_err(|_| "it declares a negative number of rows")?;
    let pages = CheckedPages { file, chunks };
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(pages, metadata);
    Ok(Batches { reader: Box::new(builder.with_batch_size(BATCH_ROWS).build()?), rows })
}

/// Parquet itself knows only UTC. The decoder takes a column's zone from Arrow's schema only where
/// their units agree, and never from pandas' notes, which are all that fastparquet writes.
fn with_stored_zones(metadata: ArrowReaderMetadata) -> Decoded<ArrowReaderMetadata> {
    let pairs = metadata.metadata().file_metadata().key_value_metadata();
    let stored = |key: &str| pairs?.iter().find(|pair| pair.key == key)?.value.as_ref();
    let arrow = stored("ARROW:schema").and_then(|text| BASE64_STANDARD.decode(text).ok());
    let arrow = arrow.and_then(|bytes| arrow_ipc::convert::try_schema_from_ipc_buffer(&bytes).ok());
    let pandas = stored("pandas").and_then(|text| text.parse::<serde_json::Value>().ok());
    let zone_of = |name: &str| match arrow.as_ref().map(|schema| schema.field_with_name(name)) {
        Some(Ok(field)) if let DataType::Timestamp(_, zone) = field.data_type() => zone.clone(),
        _ => {
            let mut columns = pandas.as_ref()?["columns"].as_array()?.iter();
            let column = columns.find(|one| one["field_name"] == name || one["name"] == name)?;
            let zone = column["metadata"]["timezone"].as_str();
            cells::zone(zone).ok().and(zone.map(Into::into))
        }
    };
    let zoned = |field: &Field| match (field.data_type(), zone_of(field.name())) {
        (&DataType::Timestamp(unit, Some(_)), zone @ Some(_)) => {
            field.clone().with_data_type(DataType::Timestamp(unit, zone))
        }
        _ => field.clone(),
    };
    let schema =
        Schema::new(metadata.schema().fields().iter().map(|one| zoned(one)).collect::<Vec<_>>());
    if schema.fields() == metadata.schema().fields() {
        return Ok(metadata);
    }
    let options = ArrowReaderOptions::new().with_schema(schema.into());
    Ok(ArrowReaderMetadata::try_new(metadata.metadata().clone(), options)?)
}

/// A file that refuses a page whose header claims more bytes than the footer gives its whole chunk.
struct CheckedPages {
    file: File,
    /// Where each column chunk ends, and its bytes once unpacked.
    chunks: BTreeMap<u64, i64>,
}

impl Length for CheckedPages {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for CheckedPages {
    type T = <File as ChunkReader>::T;

    /// The decoder reads each page's header through this.
    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        let most = self.chunks.range(start + 1..).next().map_or(0, |(_, &bytes)| bytes);
        match claimed_bytes(&bytes_at(&self.file, start, PAGE_HEAD_BYTES)?) {
            Some(claimed) if claimed > most => {
                Err(ParquetError::General("a page is larger than its column".into()))
            }
            _ => self.file.get_read(start),
        }
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<bytes::Bytes, ParquetError> {
        self.file.get_bytes(start, length)
    }
}

/// The least that a page unpacks to, by the start of its header in Thrift's compact encoding.
fn claimed_bytes(mut head: &[u8]) -> Option<i64> {
    const NEXT_I32: u8 = 0x15;
    const DICTIONARY_PAGE: i64 = 2;
    let mut number_after = |tags: &[u8]| {
        let rest = head.strip_prefix(tags)?;
        let (digits, rest) = rest.split_at(rest.iter().take(5).position(|byte| *byte < 0x80)? + 1);
        head = rest;
        let zigzag = digits.iter().rfold(0, |high, byte| high << 7 | i64::from(byte & 0x7f));
        Some((zigzag >> 1) ^ -(zigzag & 1))
    };
    let kind = number_after(&[NEXT_I32]).filter(|kind| (0..=3).contains(kind))?;
    let unpacked = number_after(&[NEXT_I32])?;
    let _packed = number_after(&[NEXT_I32])?;
    // A dictionary's own header is field 7, which follows field 3, or a checksum as field 4.
    let to_dictionary = if number_after(&[NEXT_I32]).is_some() { 0x3c } else { 0x4c };
    let entries = number_after(&[to_dictionary, NEXT_I32]).filter(|_| kind == DICTIONARY_PAGE);
    // Each entry takes a byte or more.
    Some(unpacked.max(entries.unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_claims_its_unpacked_size_or_its_dictionarys_entries() {
        assert_eq!(claimed_bytes(b"\x15\x00\x15\x80\x01\x15\x10\x2c\x15\xfe\x7f"), Some(64));
        assert_eq!(claimed_bytes(b"\x15\x04\x15\x80\x01\x15\x10\x4c\x15\xfe\x7f"), Some(8_191));
        assert_eq!(claimed_bytes(b"\x15\x04\x15\x02\x15\x02\x15\x07\x3c\x15\x12"), Some(9));
        assert_eq!(claimed_bytes(b"\x15\x04\x15\x80"), None);
    }
}
