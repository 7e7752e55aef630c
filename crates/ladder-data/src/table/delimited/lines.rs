//! A reader that holds lines to their limits, so that no small file can take much memory or time.

use std::io::{self, Read};

use crate::limits::{MAX_BLANK_LINES, MAX_LINE_BYTES};

/// Hands on its source's bytes with every line ending as `\n`, which is the only one that the CSV
/// parser counts lines by. Fails once a record's line is too long; a line break inside quotes does
/// not end that line.
pub(super) struct Lines<R> {
    pub(super) source: R,
    line_bytes: usize,
    pub(super) separator: u8,
    quoting: Quoting,
    pub(super) after_return: bool,
    /// The line breaks inside quotes, in the record so far.
    pub(super) quoted_breaks: u64,
    pub(super) ended_in_quotes: bool,
    /// The lines since the last that had something in a cell.
    pub(super) blank_lines: usize,
}

/// Where the CSV parser is. A quote opens only at a cell's start, and two in a row stand for one.
#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    MayOpen,
    Unquoted,
    Quoted,
}

impl<R> Lines<R> {
    pub(super) fn new(source: R, separator: u8) -> Self {
        Self {
            source,
            line_bytes: 0,
            separator,
            quoting: Quoting::MayOpen,
            after_return: false,
            quoted_breaks: 0,
            ended_in_quotes: false,
            blank_lines: 0,
        }
    }

    #[inline]
    fn step(&mut self, byte: u8) {
        self.quoting = match (self.quoting, byte) {
            (Quoting::Quoted, b'"') => Quoting::MayOpen,
            (Quoting::Quoted, _) | (Quoting::MayOpen, b'"') => Quoting::Quoted,
            _ if byte == self.separator || byte == b'\n' => Quoting::MayOpen,
            _ => Quoting::Unquoted,
        };
    }

    /// Rewrites `bytes` in place, and returns how many are left.
    fn scan(&mut self, bytes: &mut [u8]) -> usize {
        let plain = self.quoting != Quoting::Quoted && !self.after_return;
        if plain && memchr::memchr2(b'"', b'\r', bytes).is_none() {
            let last_break = memchr::memrchr(b'\n', bytes);
            self.line_bytes =
                last_break.map_or(self.line_bytes + bytes.len(), |at| bytes.len() - at - 1);
            self.quoted_breaks = last_break.map_or(self.quoted_breaks, |_| 0);
            bytes.last().inspect(|&&last| self.step(last));
            return bytes.len();
        }
        let mut kept = 0;
        for at in 0..bytes.len() {
            let byte = bytes[at];
            if std::mem::replace(&mut self.after_return, byte == b'\r') && byte == b'\n' {
                continue;
            }
            bytes[kept] = if byte == b'\r' { b'\n' } else { byte };
            self.step(bytes[kept]);
            let ends_line = bytes[kept] == b'\n' && self.quoting != Quoting::Quoted;
            self.line_bytes = if ends_line { 0 } else { self.line_bytes + 1 };
            if bytes[kept] == b'\n' {
                self.quoted_breaks = if ends_line { 0 } else { self.quoted_breaks + 1 };
            }
            kept += 1;
        }
        kept
    }
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if self.line_bytes > MAX_LINE_BYTES {
                let cause =
                    if self.quoting == Quoting::Quoted { "; is a quote left open?" } else { "" };
                return Err(io::Error::other(format!(
                    "the line is longer than the limit of 1 MB{cause}"
                )));
            }
            // Never past the first byte that could break the limit, so that the check above sees it.
            let room = buffer.len().min(MAX_LINE_BYTES + 1 - self.line_bytes);
            let read = self.source.read(&mut buffer[..room])?;
            if read == 0 && room > 0 && self.quoting == Quoting::Quoted {
                self.ended_in_quotes = true;
                return Err(io::Error::other("the file ends inside quotes; is it cut short?"));
            }
            let kept = self.scan(&mut buffer[..read]);
            let is_blank = |&byte: &u8| byte <= b' ' || byte == b'"' || byte == self.separator;
            self.blank_lines = match buffer[..kept].iter().all(is_blank) {
                true => self.blank_lines + usize::from(buffer[..kept].ends_with(b"\n")),
                false => 0,
            };
            if self.blank_lines > MAX_BLANK_LINES {
                let cause =
                    format!("more blank lines in a row than the limit of {MAX_BLANK_LINES}");
                return Err(io::Error::other(cause));
            }
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}
