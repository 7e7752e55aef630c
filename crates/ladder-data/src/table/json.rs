//! JSON: a long list of rows is read a row at a time, and any other document whole.
//!
//! Each item of the outer list, or of a file of JSON lines, is cut out by its brackets before it is
//! parsed, so that none can outgrow the limit.

mod cells;
mod search;

use std::io::{BufRead, BufReader, Read};

use serde_json::Value;

use super::rows::{Listed, Row};
use crate::error::{ReadError, refusal};
use crate::limits::{MAX_DOCUMENT_MB, MAX_LINE_BYTES};

/// The keys of a long list are taken from this much of it.
const FIRST_BYTES: usize = 8 << 20;
/// Each takes many times its text's size in memory.
const MAX_VALUES: usize = 5_000_000;
const CUT_SHORT: &str = "the JSON is cut short";

pub(super) fn is_json(head: &[u8]) -> bool {
    let mut marks = head.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'['), None | Some(b'[' | b'{' | b']' | b'"' | b'-' | b'0'..=b'9'))
            | (Some(b'{'), Some(b'"'))
    )
}

pub(super) fn open<'a>(
    source: impl Read + 'a,
    symbol: Option<&str>,
) -> Result<Listed<'a>, ReadError> {
    let mut items = Items { source: BufReader::new(source), in_list: None, text: Vec::new() };
    let mut items = (1..)
        .map_while(move |line| items.next().map_err(|error| error.at_line(line)).transpose())
        .peekable();
    let (mut first, mut bytes) = (Vec::new(), 0);
    let is_flat = |row: &Value| row.as_array().is_some_and(|row| !row.iter().any(cells::is_nested));
    while bytes < FIRST_BYTES
        && !first.first().is_some_and(is_flat)
        && let Some((item, length)) = items.next().transpose()?
    {
        first.push(item);
        bytes += length;
    }
    if items.peek().is_none() {
        return search::table(&Value::Array(first), symbol);
    }
    let headings = cells::headings(&first);
    let header = Row { line: 0, cells: headings.iter().collect() };
    let rows = first.into_iter().map(Ok).chain(items.map(|item| Ok(item?.0)));
    let rows = rows
        .zip(1..)
        .map(move |(row, line): (Result<_, ReadError>, _)| cells::row(line, [], &row?, &headings));
    Ok(Listed { rows: Box::new([Ok(header)].into_iter().chain(rows)), is_chosen: false })
}

struct Items<R> {
    source: BufReader<R>,
    /// Whether they lie in an outer list that has not yet closed. None before the first.
    in_list: Option<bool>,
    text: Vec<u8>,
}

impl<R: Read> Items<R> {
    /// The next byte that is neither white space nor one of `skipped`, which is left unread.
    fn peek(&mut self, skipped: &[u8]) -> Result<Option<u8>, ReadError> {
        for _ in 0..MAX_LINE_BYTES {
            match self.source.fill_buf()?.first() {
                Some(byte) if byte.is_ascii_whitespace() || skipped.contains(byte) => {
                    self.source.consume(1)
                }
                next => return Ok(next.copied()),
            }
        }
        Err(ReadError::new("the JSON is blank for more than the limit of 1 MB"))
    }

    /// The next item, and its bytes. Only the first may be a whole document.
    fn next(&mut self) -> Result<Option<(Value, usize)>, ReadError> {
        self.text.clear();
        let most_mb = if self.in_list.is_none() { MAX_DOCUMENT_MB } else { MAX_LINE_BYTES >> 20 };
        if self.in_list.is_none() {
            let opens = self.peek(b"")? == Some(b'[');
            self.source.consume(usize::from(opens));
            self.in_list =
                Some(opens && matches!(self.peek(b"")?, None | Some(b'[' | b'{' | b']')));
            self.text.extend((opens && self.in_list == Some(false)).then_some(b'['));
        }
        while self.text.is_empty() {
            match (self.peek(b",")?, self.in_list) {
                (None, Some(true)) => return Err(ReadError::new(CUT_SHORT)),
                (None, _) => return Ok(None),
                (Some(b']'), Some(true)) => self.in_list = Some(false),
                (Some(opening @ (b'[' | b'{')), _) => self.text.push(opening),
                _ => return Err(ReadError::new("a JSON row must be an array or an object")),
            }
            self.source.consume(1);
        }
        let (text, mut depth, mut in_string, mut escaped) = (&mut self.text, 1usize, false, false);
        let mut commas = 0;
        for byte in self.source.by_ref().bytes() {
            let byte = byte?;
            text.push(byte);
            match (byte, in_string) {
                _ if std::mem::take(&mut escaped) => {}
                (b'\\', true) => escaped = true,
                (b'"', _) => in_string = !in_string,
                (b'[' | b'{', false) => depth += 1,
                (b']' | b'}', false) => depth -= 1,
                (b',', false) => commas += 1,
                // Python writes these, though JSON has no such numbers.
                (b'N' | b'y', false) => {
                    let words = ["NaN", "-Infinity", "Infinity"];
                    if let Some(word) = words.iter().find(|word| text.ends_with(word.as_bytes())) {
                        text.insert(text.len() - word.len(), b'"');
                        text.push(b'"');
                    }
                }
                _ => {}
            }
            if depth == 0 {
                let item = serde_json::from_slice(text);
                let item = item.map_err(|error| refusal!("this is not JSON: {error}"))?;
                return Ok(Some((item, text.len())));
            }
            if text.len() >= most_mb << 20 {
                return Err(refusal!("the JSON row is longer than the limit of {most_mb} MB"));
            } else if commas == MAX_VALUES {
                return Err(refusal!("the JSON has more values than the limit of {MAX_VALUES}"));
            }
        }
        Err(ReadError::new(CUT_SHORT))
    }
}
