//! A sweep's finished rows in a file that only grows, from which the same sweep goes on.
//!
//! After its first line the file is records. Each has its payload's length and CRC-32, its section, and its payload, with
//! numbers in little-endian order. A section's first payload is JSON that says what is run. Each later one is f64: the next
//! index, the points finished, whether any row was ruined, and then each row's index, whether it held a position, whether
//! it was ruined, and its metrics. A record that is cut short or damaged ends the file, and is dropped.

use std::fs::{File, TryLockError};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use ladder_core::{Metric, Metrics};
use serde_json::{Value, json};

use crate::error::Error;
use crate::identity;
use crate::options::RunOptions;
use crate::ranking::Leaderboard;
use crate::row::Row;
use crate::study::Study;

const FIRST_WORDS: &str = "ladder checkpoint ";
const VERSION: &str = "1\n";
const SAVE_PERIOD: Duration = Duration::from_secs(2);
/// Rows wait for no more than this many numbers.
const MOST_WAITING_NUMBERS: usize = 1 << 20;
/// The clock is read once in so many rows, unless they come slowly.
const ROWS_PER_LOOK: u64 = 16;
const HEAD_BYTES: u64 = 12;
const LEADING_NUMBERS: usize = 3;

pub(crate) struct Checkpoint<'a> {
    study: &'a Study<'a>,
    path: &'a str,
    file: File,
    metrics: &'a [Metric],
    /// Only so many of the best rows matter, if not all do.
    top: Option<usize>,
    /// Where each of its section's records of rows starts.
    records: Vec<u64>,
    state: Saved,
    /// The rows since the last save.
    numbers: Vec<f64>,
    best: Option<Leaderboard>,
    unsaved_rows: u64,
    saved_at: Instant,
}

/// How far the run had come.
#[derive(Clone, Copy, Default)]
pub(crate) struct Saved {
    pub(crate) next_index: u64,
    pub(crate) points: u64,
    pub(crate) has_ruin: bool,
    /// Whoever was given the saved rows wanted no more.
    pub(crate) is_given_up: bool,
}

impl<'a> Checkpoint<'a> {
    /// That of `study`, if it has one. Its rows have these `metrics`, and only the `top` best matter.
    pub(crate) fn open(
        study: &'a Study,
        metrics: &'a [Metric],
        top: Option<usize>,
    ) -> Result<Option<Self>, Error> {
        let Some(path) = study.spec.checkpoint.as_deref() else { return Ok(None) };
        let refuse = |cause: &str| Error::Refused { why: format!("--checkpoint {path}: {cause}") };
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)
            .map_err(|error| refuse(&error.to_string()))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(refuse("another run is using it"));
        }
        let (first_line, mut found) = (FIRST_WORDS.to_owned() + VERSION, Vec::new());
        (&file)
            .take(first_line.len() as u64)
            .read_to_end(&mut found)
            .map_err(|error| refuse(&error.to_string()))?;
        if !first_line.as_bytes().starts_with(&found)
            || !file.metadata().is_ok_and(|own| own.is_file())
        {
            let is_ours = found.starts_with(FIRST_WORDS.as_bytes());
            return Err(refuse(if is_ours {
                "a later release of Ladder wrote it"
            } else {
                "this is not a checkpoint, and is left as it is"
            }));
        }
        let best = top.map(|top| Leaderboard::new(study.rank(), Some(top)));
        let mut own = Self {
            study,
            path,
            file,
            metrics,
            top,
            records: Vec::new(),
            state: Saved::default(),
            numbers: Vec::new(),
            best,
            unsaved_rows: 0,
            saved_at: Instant::now(),
        };
        let names: Vec<_> = metrics.iter().map(|metric| metric.name()).collect();
        let what = json!({"data": identity::of_data(study), "strategy": study.settings(), "rows": {"metrics": names, "top": top}});
        let mut begin = || {
            own.file.write_all(&first_line.as_bytes()[found.len()..])?;
            let earlier = own.scan()?;
            earlier.map_or_else(
                || own.append(what.to_string().as_bytes()).map(|()| None),
                |earlier| Ok(Some(earlier)),
            )
        };
        match begin()
            .map_err(|error| cannot_write(path, &error))?
            .and_then(|earlier| identity::difference(&earlier, &what))
        {
            Some(difference) => Err(refuse(&format!(
                "it is of another run, since {difference}: give that run's command, or name a new file"
            ))),
            None => Ok(Some(own)),
        }
    }

    /// Finds its section's records, drops any damaged end, and returns what the section says was run.
    fn scan(&mut self) -> io::Result<Option<Value>> {
        let (length, mut place) =
            (self.file.metadata()?.len(), (FIRST_WORDS.len() + VERSION.len()) as u64);
        let (mut reader, mut what) = (BufReader::new(&self.file), None);
        reader.seek(SeekFrom::Start(place))?;
        while place + HEAD_BYTES <= length {
            let [bytes, sum, section] = read_head(&mut reader)?;
            if bytes == 0 || place + HEAD_BYTES + u64::from(bytes) > length {
                break;
            } else if section == self.study.section {
                let payload = read_payload(&mut reader, bytes)?;
                match what {
                    _ if crc32fast::hash(&payload) != sum => break,
                    None => what = Some(serde_json::from_slice(&payload)?),
                    Some(_) => self.records.push(place),
                }
            } else {
                reader.seek_relative(bytes.into())?;
            }
            place += HEAD_BYTES + u64::from(bytes);
        }
        self.file.set_len(place).map(|()| what)
    }

    /// Gives `each` the rows that were saved.
    pub(crate) fn give_saved(
        &mut self,
        options: &RunOptions,
        each: &mut dyn FnMut(Row) -> ControlFlow<()>,
    ) -> Result<Saved, Error> {
        let (metrics, with_ruin) = (self.metrics, [self.metrics, &[Metric::Ruined]].concat());
        for place in std::mem::take(&mut self.records) {
            let mut read = || {
                self.file.seek(SeekFrom::Start(place))?;
                let [bytes, ..] = read_head(&mut self.file)?;
                read_payload(&mut self.file, bytes)
            };
            let payload = read().map_err(|error| cannot_write(self.path, &error))?;
            let numbers: Vec<f64> =
                payload.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
            let Some((&[next_index, points, has_ruin], rows)) = numbers.split_first_chunk() else {
                continue;
            };
            self.state = Saved {
                next_index: next_index as u64,
                points: points as u64,
                has_ruin: has_ruin != 0.0,
                is_given_up: false,
            };
            for row in rows.chunks_exact(LEADING_NUMBERS + metrics.len()) {
                let value = |metric| {
                    metrics
                        .iter()
                        .position(|&own| own == metric)
                        .map_or(row[2], |at| row[LEADING_NUMBERS + at])
                };
                let (index, metrics) =
                    (row[0] as u64, Metrics::new(row[1] != 0.0, &with_ruin, value).only(metrics));
                if each(Row::new(index, self.study.strategy.grid().values(index), metrics))
                    .is_break()
                {
                    return Ok(Saved { is_given_up: true, ..self.state });
                }
            }
        }
        if let Some(tell) = options.on_note.filter(|_| self.state.points > 0) {
            tell(&format!(
                "going on from {}, in which {} points are finished",
                self.path, self.state.points
            ));
        }
        Ok(self.state)
    }

    /// Takes in the next row, which is saved if it `is_kept`, and with which so many `points` are finished.
    pub(crate) fn add(&mut self, row: &Row, is_kept: bool, points: u64) -> Result<(), Error> {
        let has_ruin = self.state.has_ruin || (is_kept && row.metrics.is_ruined());
        (self.state, self.unsaved_rows) = (
            Saved { next_index: row.index + 1, points, has_ruin, is_given_up: false },
            self.unsaved_rows + 1,
        );
        match &mut self.best {
            _ if !is_kept => {}
            Some(best) => best.push(Row::new(row.index, Vec::new(), row.metrics)),
            None => self.pack(row),
        }
        let is_due = (self.unsaved_rows < ROWS_PER_LOOK
            || self.unsaved_rows.is_multiple_of(ROWS_PER_LOOK))
            && self.saved_at.elapsed() >= SAVE_PERIOD;
        if is_due || self.numbers.len() >= MOST_WAITING_NUMBERS {
            self.save(is_due)
        } else {
            Ok(())
        }
    }

    /// Saves what is left. A run that `is_whole` does not wait for the disk.
    pub(crate) fn close(mut self, is_whole: bool) -> Result<(), Error> {
        if self.unsaved_rows > 0 { self.save(!is_whole) } else { Ok(()) }
    }

    fn pack(&mut self, Row { index, metrics, .. }: &Row) {
        self.numbers.extend([
            *index as f64,
            metrics.held_a_position().into(),
            metrics.is_ruined().into(),
        ]);
        self.numbers.extend(self.metrics.iter().map(|&own| metrics.number(own)));
    }

    fn save(&mut self, waits_for_disk: bool) -> Result<(), Error> {
        if let Some(best) = &mut self.best {
            let rows =
                std::mem::replace(best, Leaderboard::new(self.study.rank(), self.top)).into_rows();
            rows.iter().for_each(|row| self.pack(row));
        }
        let Saved { next_index, points, has_ruin, .. } = self.state;
        let numbers = [next_index as f64, points as f64, has_ruin.into()]
            .into_iter()
            .chain(self.numbers.drain(..));
        let payload = Vec::from_iter(numbers.map(f64::to_le_bytes));
        self.append(payload.as_flattened()).map_err(|error| cannot_write(self.path, &error))?;
        self.unsaved_rows = 0;
        if waits_for_disk {
            // Some file systems cannot sync.
            let _ = self.file.sync_data();
            self.saved_at = Instant::now();
        }
        Ok(())
    }

    fn append(&mut self, payload: &[u8]) -> io::Result<()> {
        let head = [
            u32::try_from(payload.len()).map_err(io::Error::other)?,
            crc32fast::hash(payload),
            self.study.section,
        ];
        self.file.seek(SeekFrom::End(0))?;
        self.file.write_all(head.map(u32::to_le_bytes).as_flattened())?;
        self.file.write_all(payload)
    }
}

fn read_head(reader: &mut impl Read) -> io::Result<[u32; 3]> {
    let mut head = [[0; 4]; 3];
    reader.read_exact(head.as_flattened_mut()).map(|()| head.map(u32::from_le_bytes))
}

fn read_payload(reader: &mut impl Read, bytes: u32) -> io::Result<Vec<u8>> {
    let mut payload = vec![0; bytes as usize];
    reader.read_exact(&mut payload).map(|()| payload)
}

fn cannot_write(path: &str, error: &io::Error) -> Error {
    Error::Write { why: format!("cannot keep the checkpoint {path}: {error}") }
}
