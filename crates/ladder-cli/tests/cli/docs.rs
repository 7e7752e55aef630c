//! The commands that the README and the docs show.
//!
//! Each page runs from top to bottom in a folder of its own. A `toml` block that starts with
//! `# NAME.toml` is saved under that name. In an `sh` block, each `ladder` command must succeed,
//! and the lines of a `text` block that comes next must be among those that the commands print.

use crate::support::{Folder, repository};

/// Each fenced block's language and text.
fn blocks(page: &str) -> Vec<(&str, String)> {
    let (mut blocks, mut lines) = (Vec::new(), page.lines());
    while let Some(line) = lines.next() {
        if let Some(language) = line.trim().strip_prefix("```") {
            let body: Vec<_> = lines.by_ref().take_while(|line| line.trim() != "```").collect();
            blocks.push((language, body.join("\n")));
        }
    }
    blocks
}

fn commands(block: &str) -> Vec<String> {
    let command = |line: &str| {
        let starts = ["ladder ", "cargo quick "];
        let rest = starts.iter().find_map(|start| line.trim_start().strip_prefix(start))?;
        Some(format!("ladder {rest}"))
    };
    block.replace("\\\n", "").lines().filter_map(command).collect()
}

/// Whether a shown line depends on the machine, or stands for lines left out.
fn varies(line: &str) -> bool {
    line.starts_with("swept ") || line.contains("\"seconds\"") || ["", "…", "..."].contains(&line)
}

/// How many commands ran, and what went wrong.
fn check(page: &str) -> (usize, Vec<String>) {
    let (folder, blocks) = (Folder::new(), blocks(page));
    let (mut count, mut faults) = (0, Vec::new());
    for (at, (language, body)) in blocks.iter().enumerate() {
        let title = body.lines().next().and_then(|line| line.strip_prefix("# "));
        if let Some(name) = title.filter(|name| *language == "toml" && name.ends_with(".toml")) {
            folder.write(name, body);
        }
        let commands = if *language == "sh" { commands(body) } else { Vec::new() };
        let mut printed = String::new();
        for command in &commands {
            // A pipeline's status is that of its last command, which would hide a failure of ours.
            let watched = "ladder() { command ladder \"$@\" || echo $? > .failed; }";
            let ran = folder.run(&format!("{watched}\n{command}"));
            if std::fs::remove_file(folder.path(".failed")).is_ok() || ran.code != Some(0) {
                faults.push(format!("`{command}` failed:\n{}", ran.stderr));
            }
            printed.extend([ran.stdout, ran.stderr]);
        }
        count += commands.len();
        if let Some(("text", shown)) = blocks.get(at + 1).filter(|_| !commands.is_empty()) {
            let is_printed = |line: &str| printed.lines().any(|printed| printed.trim() == line);
            let mut lines = shown.lines().map(str::trim);
            if let Some(line) = lines.find(|line| !varies(line) && !is_printed(line)) {
                faults.push(format!("`{line}` is not in the output of\n{body}\n{printed}"));
            }
        }
    }
    (count, faults)
}

#[test]
fn every_command_in_the_docs_runs_and_prints_what_they_show() {
    let pages = repository().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    let mut all_faults = Vec::new();
    for path in pages.chain([repository().join("README.md")]) {
        let (count, faults) = check(&std::fs::read_to_string(&path).unwrap());
        let name = path.file_name().unwrap().to_string_lossy();
        assert!(count > 0 || !["README.md", "tutorial.md", "cli.md"].contains(&&*name), "{name}");
        all_faults.extend(faults.iter().map(|fault| format!("{name}: {fault}")));
    }
    assert!(all_faults.is_empty(), "{}", all_faults.join("\n\n"));
}

#[test]
fn a_failing_command_and_a_stale_line_are_both_caught() {
    let page = "```sh\nladder presets \\\n  absent | cat\n```\n\
        ```sh\ncargo quick synth --bars 1\n```\n```text\ntime,close\n```\n";
    let (count, faults) = check(page);
    assert_eq!((count, faults.len()), (2, 2), "{faults:?}");
}
