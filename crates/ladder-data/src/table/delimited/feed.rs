//! A file's text in chunks, shared between the quick path and the CSV parser.

use std::io::{self, Read};
use std::sync::Arc;

use super::chunk::Chunk;
use super::workers::Workers;
use crate::quick::Take;
use crate::quick::plan::Plan;

/// The calling thread fetches the text and fills the columns, and cannot keep more than these busy.
/// Each also takes address space, which may be capped.
const MAX_THREADS: usize = 4;
const CHUNKS_AHEAD_PER_THREAD: usize = 4;
/// No more than this part of what is done is read ahead. So a short file starts no thread, and a
/// refusal comes soon after its cause.
const DONE_PER_CHUNK_AHEAD: usize = 8;

/// As a reader, it hands on a line at a time, so that the parser holds nothing past a record's end.
pub(super) struct Feed<R> {
    source: R,
    /// How the source ended. A failure is kept back until the bytes before it are used.
    end: Option<io::Result<()>>,
    separator: u8,
    chunk_bytes: usize,
    threads: usize,
    /// The last that rows were offered under.
    plan: Option<Arc<Plan>>,
    chunk: Chunk,
    /// The bytes of `chunk` that are used, and the chunks before it.
    used: usize,
    done: usize,
    workers: Option<Workers>,
    spare: Vec<Chunk>,
}

impl<R: Read> Feed<R> {
    pub(super) fn new(source: R, separator: u8, chunk_bytes: usize, threads: usize) -> Self {
        let (chunk, spare) = (Chunk::default(), Vec::new());
        Self {
            source,
            end: None,
            separator,
            chunk_bytes,
            threads,
            plan: None,
            chunk,
            used: 0,
            done: 0,
            workers: None,
            spare,
        }
    }

    /// Offers the rows that come next, the first of them on `line`, and returns how many were taken.
    /// The parser must be between two records.
    pub(super) fn offer(&mut self, plan: &Arc<Plan>, take: Take, line: u64) -> usize {
        if self.plan.is_none() {
            self.chunk.read(self.separator, plan);
        }
        self.plan = Some(plan.clone());
        let Some(rows) = self.chunk.rows_from(self.used) else { return 0 };
        let taken = take(&self.chunk.batch, rows.clone(), line);
        if taken > 0 {
            self.used = self.chunk.end_of(rows.start + taken - 1);
        }
        taken
    }

    /// The next chunk of the source, unless that has ended.
    fn fetch(&mut self) -> Option<Chunk> {
        if self.end.is_some() {
            return None;
        }
        let mut chunk = self.spare.pop().unwrap_or_default();
        chunk.forget();
        chunk.text.resize(self.chunk_bytes, 0);
        let mut filled = 0;
        while filled < chunk.text.len() && self.end.is_none() {
            match self.source.read(&mut chunk.text[filled..]) {
                Ok(0) => self.end = Some(Ok(())),
                Ok(read) => filled += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => self.end = Some(Err(error)),
            }
        }
        chunk.text.truncate(filled);
        Some(chunk)
    }

    /// Moves to the next chunk, and returns whether there was one.
    fn advance(&mut self) -> bool {
        self.spare.push(std::mem::take(&mut self.chunk));
        (self.used, self.done) = (0, self.done + 1);
        let threads = self.threads.min(MAX_THREADS);
        let ahead = (self.done / DONE_PER_CHUNK_AHEAD).min(CHUNKS_AHEAD_PER_THREAD * threads);
        while threads > 1
            && self.workers.as_ref().map_or(0, Workers::held) < ahead
            && let Some(plan) = self.plan.clone()
            && let Some(chunk) = self.fetch()
        {
            let workers = self.workers.get_or_insert_with(|| Workers::new(threads - 1));
            workers.give(chunk, self.separator, plan);
        }
        let Some(chunk) = self.workers.as_mut().and_then(Workers::next).or_else(|| self.fetch())
        else {
            return false;
        };
        self.chunk = chunk;
        // Only here, so that no file can have a chunk read once for each of its rows.
        if let Some(plan) = self.plan.as_ref().filter(|plan| !self.chunk.is_read_by(plan)) {
            self.chunk.read(self.separator, plan);
        }
        true
    }
}

impl<R: Read> Read for Feed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.used == self.chunk.text.len() {
            if !self.advance() {
                return self.end.replace(Ok(())).unwrap_or(Ok(())).map(|()| 0);
            }
        }
        let rest = &self.chunk.text[self.used..];
        let rest = &rest[..rest.len().min(buffer.len())];
        let length = memchr::memchr2(b'\n', b'\r', rest)
            .map_or(rest.len(), |at| at + if rest[at..].starts_with(b"\r\n") { 2 } else { 1 });
        buffer[..length].copy_from_slice(&rest[..length]);
        self.used += length;
        Ok(length)
    }
}
