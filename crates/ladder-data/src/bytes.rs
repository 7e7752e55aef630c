//! Takes off gzip, zip and UTF-16, and tells text from the columnar formats, by their first bytes.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};

use flate2::read::{DeflateDecoder, MultiGzDecoder};

use crate::error::{ReadError, listed, refusal};
use crate::options::{Choices, Progress, ReadProgress};
use crate::report::Report;

/// The bytes that the separator is found from.
const HEAD_BYTES: u64 = 64 << 10;
/// Nobody packs a file more often than this, and an archive can be made to hold itself.
const MAX_WRAPPERS: usize = 2;

type Stream<'a> = Box<dyn Read + 'a>;

pub(crate) enum Input<'a> {
    File(File),
    Stream(Stream<'a>),
    #[cfg(feature = "columnar")]
    Frame(arrow_array::RecordBatch),
}

pub(crate) enum Content<'a> {
    /// In an encoding whose ASCII is ASCII.
    Text { head: Vec<u8>, rest: Stream<'a> },
    #[cfg(feature = "columnar")]
    Columnar(Format, File),
    #[cfg(feature = "columnar")]
    Frame(arrow_array::RecordBatch),
}

#[cfg(feature = "columnar")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Parquet,
    /// Also known as Feather, from its version 2.
    ArrowFile,
    ArrowStream,
    FeatherV1,
}

#[cfg(feature = "columnar")]
impl Format {
    fn of(head: &[u8]) -> Option<Format> {
        // A header of text may start with the same letters, but has no control bytes after them.
        let is_binary = || head.iter().take(64).any(|byte| matches!(byte, 0..=8 | 14..=25));
        match head {
            [b'P', b'A', b'R', b'1', ..] if is_binary() => Some(Format::Parquet),
            [b'F', b'E', b'A', b'1', ..] if is_binary() => Some(Format::FeatherV1),
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] => Some(Format::ArrowFile),
            [0xff, 0xff, 0xff, 0xff, _, _, _, 0, ..] => Some(Format::ArrowStream),
            _ => None,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Format::Parquet => "Parquet",
            Format::ArrowFile => "Feather (Arrow IPC)",
            Format::ArrowStream => "Arrow IPC stream",
            Format::FeatherV1 => "Feather version 1",
        }
    }
}

pub(crate) fn unpack<'a>(
    input: Input<'a>,
    choices: &Choices<'a>,
    report: &mut Report,
) -> Result<Content<'a>, ReadError> {
    let progress = choices.given.progress;
    // A file on disk can be read again from its start, and any other must be copied to be.
    let (mut on_disk, mut stream): (Option<File>, Stream) = match input {
        Input::File(file) if file.metadata()?.is_file() => {
            (Some(file.try_clone()?), counted(file.metadata()?.len().into(), file, progress))
        }
        Input::File(pipe) => (None, counted(None, pipe, progress)),
        Input::Stream(stream) => (None, counted(None, stream, progress)),
        #[cfg(feature = "columnar")]
        Input::Frame(frame) => return Ok(Content::Frame(frame)),
    };
    for _ in 0..=MAX_WRAPPERS {
        let head = head_of(&mut stream)?;
        let (on_disk, is_zip) =
            (on_disk.take(), head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06"));
        #[cfg(feature = "columnar")]
        if let Some(format) = Format::of(&head) {
            return Ok(Content::Columnar(
                format,
                seekable(on_disk, Cursor::new(head).chain(stream))?,
            ));
        }
        if head.starts_with(b"\x1f\x8b") {
            report.found("packing", "gzip");
            stream =
                Box::new(Explained(MultiGzDecoder::new(Cursor::new(head).chain(stream)), "gzip"));
        } else if is_zip {
            report.found("packing", "zip");
            stream = unzip(seekable(on_disk, Cursor::new(head).chain(stream))?, progress)?;
        } else {
            return decode(head, stream, report);
        }
    }
    Err(refusal!("this is packed more than {MAX_WRAPPERS} times over; unpack it first"))
}

fn head_of(stream: &mut Stream) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    stream.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

/// A zip, Parquet or Feather file has its directory at its end, so a stream of one is copied to disk.
fn seekable(on_disk: Option<File>, mut whole: impl Read) -> io::Result<File> {
    let no_copy = |error: io::Error| {
        let folder = std::env::temp_dir();
        io::Error::other(format!("it could not be copied to {}: {error}", folder.display()))
    };
    let mut file = match on_disk {
        Some(file) => file,
        None => {
            let mut copy = tempfile::tempfile().map_err(no_copy)?;
            io::copy(&mut whole, &mut copy).map_err(|error| match error.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => no_copy(error),
                _ => error,
            })?;
            copy
        }
    };
    file.rewind()?;
    Ok(file)
}

fn decode<'a>(
    mut head: Vec<u8>,
    mut rest: Stream<'a>,
    report: &mut Report,
) -> Result<Content<'a>, ReadError> {
    let utf16 = match head[..] {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => Some(encoding_rs::UTF_16LE),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => Some(encoding_rs::UTF_16BE),
        _ => None,
    };
    if utf16.is_some() {
        let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
        rest =
            Box::new(decoder.encoding(utf16).strip_bom(true).build(Cursor::new(head).chain(rest)));
        head = head_of(&mut rest)?;
    }
    while head.starts_with("\u{feff}".as_bytes()) {
        head.drain(..3);
    }
    if head.iter().take(1_024).any(|byte| matches!(byte, 0..=8 | 14..=25 | 28..=31)) {
        let cause = match head[..] {
            [0xd0, 0xcf, 0x11, 0xe0, ..] => SPREADSHEET,
            [b'B', b'Z', b'h', ..]
            | [0xfd, b'7', b'z', ..]
            | [0x28, 0xb5, 0x2f, 0xfd, ..]
            | [b'7', b'z', 0xbc, ..] => "only gzip and zip are unpacked; unpack this first",
            _ => "this is a binary file, and not text, JSON, Parquet or Feather",
        };
        return Err(ReadError::new(cause));
    }
    // The head may end within a character.
    let is_utf8 = str::from_utf8(&head).err().is_none_or(|error| error.error_len().is_none());
    report.found(
        "encoding",
        utf16.map_or(if is_utf8 { "UTF-8" } else { "Windows-1252" }, |encoding| encoding.name()),
    );
    Ok(Content::Text { head, rest })
}

const SPREADSHEET: &str = "this is a spreadsheet; save its sheet as CSV";

/// The one file of a zip, as a stream that owns its source. The zip crate's own reader borrows it.
fn unzip<'a>(file: File, progress: Progress<'a>) -> Result<Stream<'a>, ReadError> {
    let damaged =
        |error: zip::result::ZipError| refusal!("the zip is damaged or cut short: {error}");
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    let mut members = Vec::new();
    for at in 0..archive.len() {
        let entry = archive.by_index_raw(at).map_err(damaged)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if name == "[Content_Types].xml" || name == "mimetype" {
            return Err(ReadError::new(SPREADSHEET));
        }
        // macOS adds its own notes beside a file.
        if !entry.is_dir() && !name.starts_with("__MACOSX/") && !name.ends_with(".DS_Store") {
            members.push((at, name));
        }
    }
    let [(at, _)] = members[..] else {
        let names = listed(members.iter().map(|(_, name)| name));
        return Err(refusal!(
            "a zip must hold one file, and this holds {}: {names}",
            members.len()
        ));
    };
    let entry = archive.by_index_raw(at).map_err(damaged)?;
    let (start, bytes, crc) =
        (entry.data_start().unwrap_or_default(), entry.compressed_size(), entry.crc32());
    let is_deflated = entry.compression() == zip::CompressionMethod::DEFLATE;
    if entry.encrypted() || !(is_deflated || entry.compression() == zip::CompressionMethod::STORE) {
        return Err(ReadError::new(
            "this zip is encrypted, or packed by another method than deflate; unpack it first",
        ));
    }
    drop(entry);
    let mut file = archive.into_inner();
    file.seek(io::SeekFrom::Start(start))?;
    let packed = counted(Some(bytes), file.take(bytes), progress);
    let plain: Stream = if is_deflated { Box::new(DeflateDecoder::new(packed)) } else { packed };
    Ok(Box::new(Explained(Checked(flate2::CrcReader::new(plain), crc), "zip")))
}

/// Fails at its end unless its bytes had this CRC.
struct Checked<R>(flate2::CrcReader<R>, u32);

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() && self.0.crc().sum() != self.1 => {
                Err(io::Error::other("its checksum is wrong"))
            }
            read => Ok(read),
        }
    }
}

/// Says which packing an error came from.
struct Explained<R>(R, &'static str);

impl<R: Read> Read for Explained<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            io::Error::other(format!("the {} is damaged or cut short: {error}", self.1))
        })
    }
}

/// Reports the bytes that pass through it.
fn counted<'a>(total: Option<u64>, source: impl Read + 'a, progress: Progress<'a>) -> Stream<'a> {
    struct Counted<'a, R>(R, ReadProgress, Progress<'a>);
    impl<R: Read> Read for Counted<'_, R> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let read = self.0.read(buffer)?;
            self.1.done += read as u64;
            self.2.inspect(|progress| progress(self.1));
            Ok(read)
        }
    }
    Box::new(Counted(source, ReadProgress { done: 0, total }, progress))
}
