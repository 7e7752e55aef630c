//! A scratch folder that holds `data/example.csv`, and a shell with `ladder` on its path.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const SMA: &str = "ladder sweep data/example.csv --preset sma-cross";

/// 10^9 points, so it never ends by itself. Its fill draws a note as the sweep starts.
pub(crate) const ENDLESS: &str = "ladder sweep data/example.csv --end 2020-01-02 --fill close \
    --long 'close > sma(close, a)' --exit-long 'close < sma(close, b)' --max-bars c \
    --param a=1..1000 --param b=1..1000 --param c=1..1000";

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub(crate) struct Folder(TempDir);

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Folder {
    pub(crate) fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(folder.path("data")).unwrap();
        let example = "data/example.csv";
        std::fs::copy(repository().join(example), folder.path(example)).unwrap();
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// A file's bars, as the library reads them with no settings.
    #[track_caller]
    pub(crate) fn bars(&self, name: &str) -> ladder::Bars {
        ladder::Reader::new(&ladder::Settings::new()).read(self.path(name)).unwrap().bars
    }

    pub(crate) fn temporary_files(&self) -> Vec<PathBuf> {
        let paths = self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.extension().is_some_and(|ending| ending == "tmp")).collect()
    }

    pub(crate) fn shell(&self, script: &str) -> Command {
        let binaries = Path::new(env!("CARGO_BIN_EXE_ladder")).parent().unwrap();
        let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).current_dir(&self.0).stdin(Stdio::null());
        shell.env("PATH", path).env("HOME", self.0.path()).env("COLUMNS", "100");
        shell.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        shell
    }

    pub(crate) fn run(&self, script: &str) -> Ran {
        let output = self.shell(script).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// The standard output of a script that must succeed.
    #[track_caller]
    pub(crate) fn ok(&self, script: &str) -> String {
        let ran = self.run(script);
        assert_eq!(ran.code, Some(0), "{script}\n{}", ran.stderr);
        ran.stdout
    }

    #[track_caller]
    pub(crate) fn json(&self, script: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{script} --format json"))).unwrap()
    }

    /// The message of a script that must be refused as bad input, with nothing on standard output.
    #[track_caller]
    pub(crate) fn refused(&self, script: &str) -> String {
        let ran = self.run(script);
        assert_eq!((ran.code, &*ran.stdout), (Some(2), ""), "{script}\n{}", ran.stderr);
        ran.stderr
    }
}

/// The cells of a table's first block of columns, with its headings.
pub(crate) fn table_cells(table: &str) -> Vec<Vec<&str>> {
    let block = table.split("\n\n").nth(1).unwrap();
    block.lines().map(|line| line.split_whitespace().collect()).collect()
}

/// Twelve symbols' daily bars, in the folder `stocks`.
pub(crate) const STOCKS: &str =
    "ladder synth --symbols 12 --bars 700 --interval 1d --volatility 1.5% --out stocks";

#[track_caller]
pub(crate) fn assert_near(got: &Value, wanted: f64) {
    assert!(
        got.as_f64().is_some_and(|got| (got - wanted).abs() <= 1e-9 * wanted.abs().max(1.0)),
        "{got} is not {wanted}"
    );
}

/// These keys of each object of `list`, as words, with a comma between objects.
pub(crate) fn listed(list: &Value, keys: &[&str]) -> String {
    let words = |own: &Value| {
        Vec::from_iter(keys.iter().map(|&key| own[key].to_string().replace('"', ""))).join(" ")
    };
    Vec::from_iter(list.as_array().unwrap().iter().map(words)).join(", ")
}
