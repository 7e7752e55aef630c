//! Reading with flags, looking at the result, packing bytes, and seeded choices.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use ladder_data::{Loaded, ReadError, ReadOptions, format_time, read_from};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

/// The options that a command line would give. `--max-bars` lowers that limit.
pub(crate) fn options(flags: &str) -> ReadOptions<'_> {
    options_of(flags.split_whitespace())
}

pub(crate) fn options_of<'a>(mut words: impl Iterator<Item = &'a str>) -> ReadOptions<'a> {
    let mut options = ReadOptions::default();
    while let Some(flag) = words.next() {
        match flag {
            "--columns" => options.columns = words.next(),
            "--date-order" => options.date_order = words.next(),
            "--date-format" => options.date_format = words.next(),
            "--encoding" => options.encoding = words.next(),
            "--stamped" => options.stamped = words.next(),
            "--day-starts" => options.day_starts = words.next(),
            "--week-starts" => options.week_starts = words.next(),
            "--decimal" => options.decimal = words.next(),
            "--file-tz" => options.file_tz = words.next(),
            "--symbol" => options.symbol = words.next(),
            "--holes" => options.holes = words.next(),
            "--resample" => options.resample = words.next(),
            "--tz" => options.tz = words.next(),
            "--skip-bad-rows" => options.skip_bad_rows = true,
            "--adjusted" => options.adjusted = true,
            "--max-bars" => options.max_bars = words.next().map(|bars| bars.parse().unwrap()),
            _ => panic!("there is no flag {flag}"),
        }
    }
    options
}

pub(crate) fn attempt(file: impl AsRef<[u8]>, flags: &str) -> Result<Loaded, ReadError> {
    read_from(file.as_ref(), "f.csv", &options(flags))
}

/// The start of a file, for a failure to show.
pub(crate) fn start_of(file: &[u8]) -> String {
    String::from_utf8_lossy(&file[..file.len().min(600)]).into()
}

#[track_caller]
pub(crate) fn read(file: impl AsRef<[u8]>, flags: &str) -> Loaded {
    match attempt(&file, flags) {
        Ok(loaded) => loaded,
        Err(error) => panic!("{error}\n{}", start_of(file.as_ref())),
    }
}

/// Asserts that the file is refused with a message that holds every one of `parts`.
#[track_caller]
pub(crate) fn assert_refused(file: impl AsRef<[u8]>, flags: &str, parts: &[&str]) {
    match attempt(&file, flags) {
        Ok(loaded) => panic!("read as {:?}\n{}", loaded.layout, start_of(file.as_ref())),
        Err(error) => assert_says(&error, parts),
    }
}

#[track_caller]
pub(crate) fn assert_says(error: &ReadError, parts: &[&str]) {
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} should hold {parts:?}");
}

pub(crate) trait Look {
    fn names(&self) -> Vec<&str>;
    fn values(&self, column: &str) -> &[f64];
    fn times(&self) -> Vec<String>;
    /// Each bar's time, prices and volume, those that there are, with spaces between.
    fn rows(&self) -> Vec<String>;
    fn assert_noted(&self, part: &str);
}

impl Look for Loaded {
    fn names(&self) -> Vec<&str> {
        self.bars.columns().iter().map(|column| column.name()).collect()
    }

    #[track_caller]
    fn values(&self, column: &str) -> &[f64] {
        assert!(self.names().contains(&column), "{:?} lack {column}", self.names());
        self.bars.column(column).unwrap().values()
    }

    fn times(&self) -> Vec<String> {
        let times = self.bars.times().map_or(&[][..], |times| times.epoch_ns());
        times.iter().map(|&ns| format_time(ns)).collect()
    }

    fn rows(&self) -> Vec<String> {
        let times = self.times();
        let columns = ["open", "high", "low", "close", "volume"].map(|name| self.bars.column(name));
        let row = |bar: usize| {
            let values = columns.iter().flatten().map(|column| column.values()[bar].to_string());
            times.get(bar).cloned().into_iter().chain(values).collect::<Vec<_>>().join(" ")
        };
        (0..self.bars.count()).map(row).collect()
    }

    #[track_caller]
    fn assert_noted(&self, part: &str) {
        let notes = &self.notes;
        assert!(notes.iter().any(|note| note.contains(part)), "{notes:?} should hold {part:?}");
    }
}

pub(crate) fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub(crate) fn zip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    zip_of(&[("prices.csv", bytes.as_ref())])
}

pub(crate) fn zip_of(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for &(name, bytes) in members {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub(crate) fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes_of).collect()
}

pub(crate) fn windows_1252(text: &str) -> Vec<u8> {
    encoding_rs::WINDOWS_1252.encode(text).0.into()
}

pub(crate) struct Dice(ChaCha8Rng);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub(crate) fn below(&mut self, limit: usize) -> usize {
        (self.0.next_u64() % limit as u64) as usize
    }

    pub(crate) fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// The seeds of a property test: `usual` of them, or as many as `LADDER_SEEDS` says.
pub(crate) fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("LADDER_SEEDS").map_or(usual, |count| count.parse().unwrap())
}
