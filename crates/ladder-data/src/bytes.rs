//! Takes off gzip, zip and the encoding, and tells text from the binary formats, by their first bytes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::GzDecoder;

use crate::error::{ReadError, listed, refusal};
use crate::options::{Choices, Progress, ReadProgress};
use crate::report::Report;

/// The bytes that the encoding and the separator are found from.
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
    /// In UTF-8.
    Text { head: Vec<u8>, rest: Stream<'a> },
    #[cfg(feature = "workbook")]
    Workbook(File),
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

/// Hands the content to `then`, since that of a zip borrows from its archive.
pub(crate) fn unpack<T>(
    input: Input,
    choices: &Choices,
    report: &mut Report,
    then: &dyn Fn(Content, &mut Report) -> Result<T, ReadError>,
) -> Result<T, ReadError> {
    let progress = choices.given.progress;
    let mut archives = [const { None }; MAX_WRAPPERS + 1];
    // A file on disk can be read again from its start, and any other must be copied to be.
    let (mut on_disk, mut stream): (Option<File>, Stream) = match input {
        Input::File(file) if file.metadata()?.is_file() => {
            (Some(file.try_clone()?), counted(file.metadata()?.len().into(), file, progress))
        }
        Input::File(pipe) => (None, counted(None, pipe, progress)),
        Input::Stream(stream) => (None, counted(None, stream, progress)),
        #[cfg(feature = "columnar")]
        Input::Frame(frame) => return then(Content::Frame(frame), report),
    };
    for archive in &mut archives {
        let (head, on_disk) = (head_of(&mut stream)?, on_disk.take());
        let whole = Cursor::new(head.clone()).chain(stream);
        #[cfg(feature = "columnar")]
        if let Some(format) = Format::of(&head) {
            return then(Content::Columnar(format, seekable(on_disk, whole)?), report);
        }
        stream = match head[..] {
            [0x1f, 0x8b, ..] => {
                report.found("packing", "gzip");
                Box::new(Explained(Members(Some(GzDecoder::new(BufReader::new(whole)))), "gzip"))
            }
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => {
                let file = BufReader::new(seekable(on_disk, whole)?);
                let zip = zip::ZipArchive::new(file).map_err(damaged_zip)?;
                #[cfg(feature = "workbook")]
                if zip.index_for_name("xl/workbook.xml").is_some() {
                    return then(Content::Workbook(checked(zip)?), report);
                }
                report.found("packing", "zip");
                only_member(archive.insert(zip), progress)?
            }
            _ => return then(decode(&head, whole, choices, report)?, report),
        };
    }
    Err(refusal!("this is packed more than {MAX_WRAPPERS} times over; unpack it first"))
}

fn head_of(stream: impl Read) -> io::Result<Vec<u8>> {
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
    start: &[u8],
    whole: impl Read + 'a,
    choices: &Choices,
    report: &mut Report,
) -> Result<Content<'a>, ReadError> {
    let marked = Encoding::for_bom(start).map(|(encoding, _)| encoding);
    let encoding = marked.or(choices.encoding).unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(start, false);
        detector.guess(None, Utf8Detection::Allow)
    });
    report.found("encoding", encoding.name());
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding((encoding != UTF_8).then_some(encoding)).utf8_passthru(true).strip_bom(true);
    let mut rest = Box::new(decoder.build(whole));
    let head = head_of(&mut rest)?;
    if !head.iter().take(1_024).any(|byte| matches!(byte, 0..=8 | 14..=25 | 28..=31)) {
        return Ok(Content::Text { head, rest });
    }
    Err(ReadError::new(match start {
        [0xd0, 0xcf, 0x11, 0xe0, ..] => SPREADSHEET,
        [b'B', b'Z', b'h', ..]
        | [0xfd, b'7', b'z', ..]
        | [0x28, 0xb5, 0x2f, 0xfd, ..]
        | [b'7', b'z', 0xbc, ..] => "only gzip and zip are unpacked; unpack this first",
        _ => "this is a binary file of no known format; if it is text, try --encoding utf-16le",
    }))
}

const SPREADSHEET: &str = "this is a spreadsheet of a kind that is not read; save it as CSV";

fn damaged_zip(error: zip::result::ZipError) -> ReadError {
    refusal!("the zip is damaged or cut short: {error}")
}

/// A workbook's decoder stops short of each member's checksum, and holds some members whole.
#[cfg(feature = "workbook")]
fn checked(mut zip: zip::ZipArchive<BufReader<File>>) -> Result<File, ReadError> {
    const MAX_UNPACKED_MB: u64 = 500;
    let mut left = MAX_UNPACKED_MB << 20;
    for at in 0..zip.len() {
        let member = Explained(zip.by_index(at).map_err(damaged_zip)?, "workbook");
        left -= io::copy(&mut member.take(left), &mut io::sink())?;
    }
    let too_large = || refusal!("the workbook unpacks to the limit of {MAX_UNPACKED_MB} MB");
    (left > 0).then(|| zip.into_inner().into_inner()).ok_or_else(too_large)
}

fn only_member<'a>(
    archive: &'a mut zip::ZipArchive<BufReader<File>>,
    progress: Progress<'a>,
) -> Result<Stream<'a>, ReadError> {
    let mut members = Vec::new();
    for at in 0..archive.len() {
        let entry = archive.by_index_raw(at).map_err(damaged_zip)?;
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
        let (count, names) = (members.len(), listed(members.iter().map(|(_, name)| name)));
        return Err(refusal!("a zip must hold one file, and this holds {count}: {names}"));
    };
    let unread = |error| refusal!("the zip cannot be read ({error}); unpack it first");
    let member = archive.by_index(at).map_err(unread)?;
    Ok(counted(Some(member.size()), Explained(member, "zip"), progress))
}

/// The members of a gzip file, each of which may be padded with zeros. None after the last.
struct Members<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let read = member.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            let rest = member.get_mut().fill_buf()?;
            match (rest.len(), rest.iter().take_while(|&&byte| byte == 0).count()) {
                (0, _) => self.0 = None,
                (_, 0) => self.0 = self.0.take().map(|done| GzDecoder::new(done.into_inner())),
                (_, zeros) => member.get_mut().consume(zeros),
            }
        }
        Ok(0)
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
