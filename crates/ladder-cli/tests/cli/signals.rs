//! Ctrl-C and kills. Each test waits for a sign that the run is under way, and never for a time.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use crate::support::{ENDLESS, Folder, table_cells};

/// A process that does not outlive a failed test.
struct Running(Child);

impl Running {
    fn start(folder: &Folder, command: &str) -> Self {
        // A child inherits an ignored signal, as tests in the background have, but not a handled one.
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            signal_hook::flag::register_conditional_default(signal, Arc::new(true.into())).unwrap();
        }
        let mut shell = folder.shell(&format!("exec {command}"));
        shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self(shell.spawn().unwrap())
    }

    /// Starts `command`, and waits until it has written some of `rows.csv`'s replacement.
    fn writing(folder: &Folder, command: &str) -> Self {
        folder.write("rows.csv", "earlier");
        let mut running = Self::start(folder, &format!("{command} --out rows.csv"));
        while !folder.temporary_files().iter().any(|file| file.metadata().unwrap().len() > 0) {
            assert!(running.is_alive());
        }
        running
    }

    fn is_alive(&mut self) -> bool {
        std::thread::sleep(Duration::from_millis(10));
        self.0.try_wait().unwrap().is_none()
    }

    fn await_note(&mut self) {
        let mut note = String::new();
        BufReader::new(self.0.stderr.as_mut().unwrap()).read_line(&mut note).unwrap();
        assert!(note.starts_with("note: "), "{note}");
    }

    fn press_ctrl_c(&self) {
        self.send("INT");
    }

    fn send(&self, signal: &str) {
        let kill = format!("kill -{signal} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// The standard output that is left after one Ctrl-C.
    fn interrupted(mut self) -> String {
        self.press_ctrl_c();
        let stdout = std::io::read_to_string(self.0.stdout.as_mut().unwrap()).unwrap();
        assert_eq!(self.0.wait().unwrap().code(), Some(130));
        stdout
    }

    /// Writes more than a pipe holds, so the reader has started, and leaves the pipe open.
    fn feed_without_end(&mut self) {
        let bars = format!("close\n{}", "1\n".repeat(1 << 20));
        self.0.stdin.as_mut().unwrap().write_all(bars.as_bytes()).unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn a_kill_leaves_the_earlier_file() {
    let folder = Folder::new();
    drop(Running::writing(&folder, ENDLESS));
    assert_eq!(folder.read("rows.csv"), "earlier");
}

#[test]
fn ctrl_c_while_streaming_to_a_file_prints_the_best_rows_and_keeps_the_earlier_file() {
    let folder = Folder::new();
    let table = Running::writing(&folder, ENDLESS).interrupted();
    assert!(table.contains("\npartial: the best 20 of the first "), "{table}");
    assert_eq!(table_cells(&table).len(), 1 + 20);
    assert_eq!((&*folder.read("rows.csv"), folder.temporary_files().len()), ("earlier", 0));
    let kept = folder.read("rows.partial.csv");
    assert!(kept.starts_with("a,b,c,trades,") && kept.lines().count() > 20 && kept.ends_with('\n'));
}

#[test]
fn ctrl_c_marks_a_ranked_table_as_partial() {
    let folder = Folder::new();
    for flags in ["", "--top 3 --out rows.csv"] {
        let mut running = Running::start(&folder, &format!("{ENDLESS} {flags}"));
        running.await_note();
        assert!(running.interrupted().contains("\npartial: the best "));
        assert!(!folder.path("rows.csv").exists());
    }
}

#[test]
fn ctrl_c_writes_a_report_that_is_marked_as_partial() {
    let folder = Folder::new();
    Running::writing(&folder, &format!("{ENDLESS} --report page.html")).interrupted();
    let page = folder.read("page.html");
    assert!(page.contains("The run was interrupted after") && page.contains("Best rows"));
    assert!(page.trim_end().ends_with("</html>") && folder.temporary_files().is_empty());

    let script = "ladder sweep data/example.csv - --preset sma-cross --report page.html";
    let mut running = Running::start(&folder, script);
    running.feed_without_end();
    running.interrupted();
    assert!(folder.read("page.html").contains("having reached 1 of the 2 files"));
}

#[test]
fn ctrl_c_leaves_whole_json_that_is_marked_as_partial() {
    let folder = Folder::new();
    let mut running = Running::start(&folder, &format!("{ENDLESS} --format json"));
    let mut first = [0];
    running.0.stdout.as_mut().unwrap().read_exact(&mut first).unwrap();
    let text = format!("{}{}", char::from(first[0]), running.interrupted());
    let json: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!(json["run"]["partial"], true);
    assert_eq!(json["run"]["points"], json["rows"].as_array().unwrap().len());
}

#[test]
fn a_second_ctrl_c_ends_a_run_that_cannot_wind_down() {
    let folder = Folder::new();
    // With the pipe full and unread, not even the end of the document can be written.
    let (_unread, full) = std::io::pipe().unwrap();
    let filler =
        Running(folder.shell("exec yes").stdout(full.try_clone().unwrap()).spawn().unwrap());
    let mut shell = folder.shell(&format!("exec {ENDLESS} --format json --out rows.csv"));
    let mut running = Running(shell.stdout(full).stderr(Stdio::piped()).spawn().unwrap());
    running.await_note();
    // Two signals that are pending together count as one.
    while running.is_alive() {
        running.press_ctrl_c();
    }
    assert_eq!(running.0.wait().unwrap().code(), Some(130));
    assert!(folder.temporary_files().is_empty() && !folder.path("rows.csv").exists());
    drop(filler);
}

#[test]
fn ctrl_c_ends_the_reading_of_a_file() {
    let folder = Folder::new();
    for command in ["sweep", "replay"] {
        let script = format!("ladder {command} - --preset macd --out rows.csv");
        let mut running = Running::start(&folder, &script);
        running.feed_without_end();
        assert_eq!(running.interrupted(), "");
        assert!(folder.temporary_files().is_empty());
    }
}

#[test]
fn ctrl_c_while_reading_a_later_file_keeps_the_rows_of_the_earlier_ones() {
    let folder = Folder::new();
    let script = "ladder sweep data/example.csv - --preset sma-cross --top 2 --format json";
    let mut running = Running::start(&folder, script);
    running.feed_without_end();
    let json: serde_json::Value = serde_json::from_str(&running.interrupted()).unwrap();
    assert_eq!(json["run"]["partial"], true);
    assert_eq!(json["rows"].as_array().unwrap().len(), 2);
}

#[test]
fn ctrl_c_during_synth_keeps_the_earlier_file() {
    let folder = Folder::new();
    Running::writing(&folder, "ladder synth --bars 100000000").interrupted();
    assert_eq!((&*folder.read("rows.csv"), folder.temporary_files().len()), ("earlier", 0));
}

#[test]
fn ctrl_c_leaves_a_validation_partial_and_its_file_alone() {
    let folder = Folder::new();
    let long = ENDLESS.replace("sweep", "validate") + " --sample 2000000 --engine reference";
    for (flags, mark) in
        [("--report page.html", "\npartial: the best of "), ("--format json", "\"partial\":true")]
    {
        let mut running = Running::start(&folder, &format!("{long} {flags} --out checks.json"));
        running.await_note();
        assert!(running.interrupted().contains(mark));
        assert!(folder.temporary_files().is_empty() && !folder.path("checks.json").exists());
    }
    assert!(folder.read("page.html").contains("The run was interrupted before its checks."));
}

#[test]
fn a_schedulers_signal_winds_down_as_ctrl_c_does_and_then_ends_the_process() {
    for (name, number) in [("TERM", 15), ("HUP", 1)] {
        let folder = Folder::new();
        let mut running = Running::writing(&folder, ENDLESS);
        running.send(name);
        let stdout = std::io::read_to_string(running.0.stdout.as_mut().unwrap()).unwrap();
        assert_eq!(running.0.wait().unwrap().signal(), Some(number));
        assert!(stdout.contains("partial: the best"), "{stdout}");
        assert_eq!((folder.read("rows.csv"), folder.temporary_files()), ("earlier".into(), vec![]));
    }
}

#[test]
fn a_signal_that_was_ignored_at_the_start_stays_ignored() {
    let folder = Folder::new();
    let mut running = Running::writing(&folder, &format!("nohup {ENDLESS}"));
    running.send("HUP");
    assert!((0..30).all(|_| running.is_alive()));
    running.interrupted();
}

#[test]
fn ctrl_c_stops_the_reference_within_a_window_that_would_take_hours() {
    let folder = Folder::new();
    folder.write("long.csv", &format!("close\n{}", "1\n2\n".repeat(3_000_000)));
    for command in ["sweep", "validate"] {
        let rule = "--long 'close > std(close, 3000000)' --max-bars 1 --engine reference";
        let mut running = Running::start(&folder, &format!("ladder {command} long.csv {rule}"));
        running.await_note();
        assert!((0..30).all(|_| running.is_alive()));
        assert!(running.interrupted().contains("partial"));
    }
}
