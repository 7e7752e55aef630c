//! JSON rows: arrays or objects, in one array or one to a line.
//!
//! Each row is cut out by its brackets before it is parsed, so that none can outgrow the limit.

use std::io::{BufRead, BufReader, Read};

use csv::ByteRecord;
use serde_json::{Map, Value};

use super::rows::{DecimalHint, Rows};
use crate::error::{ReadError, quoted, refusal};
use crate::limits::MAX_LINE_BYTES;

pub(super) fn is_json(head: &[u8]) -> bool {
    let mut marks = head.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'['), None | Some(b'[' | b'{' | b']' | b'"' | b'-' | b'0'..=b'9'))
            | (Some(b'{'), Some(b'"'))
    )
}

pub(super) struct Json<R> {
    source: BufReader<R>,
    /// Whether the rows lie in an outer array that has not yet closed. None before the first.
    in_array: Option<bool>,
    text: Vec<u8>,
    rows: u64,
    /// The first object's keys, and that object until it is handed over after them.
    keys: Vec<String>,
    waiting: Option<Map<String, Value>>,
}

impl<R: Read> Json<R> {
    pub(super) fn new(source: R) -> Self {
        Self {
            source: BufReader::new(source),
            in_array: None,
            text: Vec::new(),
            rows: 0,
            keys: Vec::new(),
            waiting: None,
        }
    }

    /// The next byte that is neither white space nor one of `skipped`, which is left unread.
    fn peek(&mut self, skipped: &[u8]) -> Result<Option<u8>, ReadError> {
        loop {
            match self.source.fill_buf()?.first() {
                Some(byte) if byte.is_ascii_whitespace() || skipped.contains(byte) => {
                    self.source.consume(1)
                }
                next => return Ok(next.copied()),
            }
        }
    }

    /// Cuts out the next row's text, and returns whether there was one.
    fn cut(&mut self) -> Result<bool, ReadError> {
        self.text.clear();
        if self.in_array.is_none() {
            let opens = self.peek(b"")? == Some(b'[');
            self.source.consume(usize::from(opens));
            self.in_array =
                Some(opens && matches!(self.peek(b"")?, None | Some(b'[' | b'{' | b']')));
            self.text.extend((opens && self.in_array == Some(false)).then_some(b'['));
        }
        while self.text.is_empty() {
            match (self.peek(b",")?, self.in_array) {
                (None, Some(true)) => return Err(ReadError::new("the JSON is cut short")),
                (None, _) => return Ok(false),
                (Some(b']'), Some(true)) => self.in_array = Some(false),
                (Some(opening @ (b'[' | b'{')), _) => self.text.push(opening),
                (Some(_), _) => {
                    return Err(ReadError::new("a JSON row must be an array or an object"));
                }
            }
            self.source.consume(1);
        }
        let (mut depth, mut in_string, mut escaped) = (1usize, false, false);
        for byte in self.source.by_ref().bytes() {
            let byte = byte?;
            self.text.push(byte);
            match (byte, in_string) {
                _ if std::mem::take(&mut escaped) => {}
                (b'\\', true) => escaped = true,
                (b'"', _) => in_string = !in_string,
                (b'[' | b'{', false) => depth += 1,
                (b']' | b'}', false) => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                return Ok(true);
            }
            if self.text.len() >= MAX_LINE_BYTES {
                return Err(
                    ReadError::new("the JSON row is longer than the limit of 1 MB").advise(SHAPE)
                );
            }
        }
        Err(ReadError::new("the JSON is cut short"))
    }

    fn fill(&mut self, cells: &mut ByteRecord) -> Result<bool, ReadError> {
        cells.clear();
        let mut object = match self.waiting.take() {
            Some(object) => object,
            None if !self.cut()? => return Ok(false),
            None => match serde_json::from_slice(&self.text)
                .map_err(|error| refusal!("this is not JSON: {error}"))?
            {
                Value::Object(object) if self.rows == 0 => {
                    self.keys = object.keys().cloned().collect();
                    cells.extend(&self.keys);
                    self.waiting = Some(object);
                    return Ok(true);
                }
                Value::Object(object) => object,
                Value::Array(values) => {
                    return values.iter().try_for_each(|value| push(cells, value)).map(|()| true);
                }
                _ => unreachable!("the text starts with a bracket"),
            },
        };
        self.keys
            .iter()
            .try_for_each(|key| push(cells, &object.swap_remove(key).unwrap_or_default()))?;
        match object.keys().next() {
            Some(key) => Err(refusal!("the key {} is not in the first row", quoted(key))),
            None => Ok(true),
        }
    }
}

const SHAPE: &str = "JSON must be a list of rows, as pandas writes with orient=\"records\"";

fn push(cells: &mut ByteRecord, value: &Value) -> Result<(), ReadError> {
    match value {
        Value::String(text) => cells.push_field(text.as_bytes()),
        Value::Array(_) | Value::Object(_) => {
            return Err(ReadError::new("this row holds a list or an object").advise(SHAPE));
        }
        plain => cells.push_field(plain.to_string().as_bytes()),
    }
    Ok(())
}

impl<R: Read> Rows for Json<R> {
    fn decimal(&self) -> DecimalHint {
        DecimalHint::CommaSeparated
    }

    fn next(&mut self, cells: &mut ByteRecord) -> Result<Option<u64>, ReadError> {
        let more = self.fill(cells).map_err(|error| error.at_line(self.rows + 1))?;
        // An object's keys are no row of their own.
        self.rows += u64::from(self.waiting.is_none());
        Ok(more.then_some(self.rows.max(1)))
    }
}
