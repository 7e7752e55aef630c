//! Each limit is met exactly, and passing it stops the read there and then.

use std::cell::Cell;
use std::io::{self, Read};

use ladder_data::{MAX_COLUMNS, MAX_LINE_BYTES, ReadProgress, read_from};

use crate::support::{assert_refused, assert_says, gzip, options, read, zip};

const FLAGS: &str = "--max-bars 2000 --skip-bad-rows";

/// A file's start, what then repeats, and the refusal.
fn excesses() -> [(&'static str, String, &'static str); 8] {
    let wide = "1,".repeat(MAX_COLUMNS) + "1";
    [
        ("close\n", "1.5\n".into(), "line 2002: there are more bars than the limit of 2000"),
        ("[", "[1.5],".into(), "row 2001: there are more bars than the limit of 2000"),
        ("close\n1\n", "1".into(), "line 3: the line is longer than the limit of 1 MB"),
        ("", ",".into(), "line 1: the line is longer than the limit of 1 MB"),
        ("close\n\"", "1\n".into(), "limit of 1 MB; is a quote left open?"),
        ("[[1],", "[".into(), "row 2: the JSON row is longer than the limit of 1 MB"),
        ("", format!("{wide}\n"), "line 1: 1001 columns are more than the limit of 1000"),
        ("[", format!("[{wide}],"), "row 1: 1001 columns are more than the limit of 1000"),
    ]
}

/// Repeats its bytes without end, and fails the test once it has been read far past any limit.
struct Endless(Vec<u8>, usize);

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        assert!(self.1 < 2 * MAX_LINE_BYTES, "the read went on past the limit");
        let read = (&self.0[self.1 % self.0.len()..]).read(buffer)?;
        self.1 += read;
        Ok(read)
    }
}

#[test]
fn an_endless_stream_is_refused_at_the_limit() {
    for (start, unit, cause) in excesses() {
        let block = unit.repeat(100_000 / unit.len());
        for (start, block) in [(start.into(), block.clone().into()), (gzip(start), gzip(&block))] {
            let stream = start.as_slice().chain(Endless(block, 0));
            assert_says(&read_from(stream, "-", &options(FLAGS)).unwrap_err(), &[cause]);
        }
    }
}

#[test]
fn a_zip_is_refused_before_its_end() {
    for (start, unit, cause) in excesses() {
        // More bytes follow the excess, so that the progress shows where the read stopped.
        let excess = start.to_owned() + &unit.repeat(5 * MAX_LINE_BYTES / 4 / unit.len());
        let file = zip(excess + &" ".repeat(2 * MAX_LINE_BYTES));
        let last = Cell::new(None);
        let record = |progress: ReadProgress| last.set(Some(progress));
        let mut options = options(FLAGS);
        options.progress = Some(&record);
        assert_says(&read_from(&file[..], "-", &options).unwrap_err(), &[cause]);
        let last = last.get().unwrap();
        assert!(2 * last.done < last.total.unwrap(), "{cause}: {last:?}");
    }
}

#[test]
fn a_file_at_each_limit_is_read() {
    assert_eq!(read("1.5\n".repeat(2_000), FLAGS).bars.count(), 2_000);

    let names: String = (1..MAX_COLUMNS).map(|column| format!(",x{column}")).collect();
    let wide = format!("close{names}\n1.5{}\n", ",2".repeat(MAX_COLUMNS - 1));
    assert_eq!(read(wide, "").bars.columns().len(), MAX_COLUMNS);

    for ending in ["\n", "\r\n"] {
        let long = |bytes: usize| {
            ["close,note", "1,a", &format!("2,{}", "a".repeat(bytes - 2)), ""].join(ending)
        };
        assert_eq!(read(long(MAX_LINE_BYTES), "").bars.close(), [1.0, 2.0]);
        assert_refused(long(MAX_LINE_BYTES + 1), "", &["line 3", "limit of 1 MB"]);
    }
}

#[test]
fn blank_lines_are_refused_at_their_limit() {
    for blank in ["\n", " ,\r\n"] {
        let file = |count: usize| format!("open,close\n1,1\n{}2,2\n", blank.repeat(count));
        assert_eq!(read(file(2_000_000), "").bars.close(), [1.0, 2.0]);
        assert_refused(gzip(file(2_000_001)), FLAGS, &["blank lines", "limit of 2000000"]);
    }
    let file = format!("[[1],{}[2]]", "\n".repeat(MAX_LINE_BYTES));
    assert_refused(file, "", &["row 2", "blank for more than the limit of 1 MB"]);
}
