//! What is kept and told where a part of a run goes wrong, or its figures would mislead.

use serde_json::{Value, json};

use crate::support::{Folder, SMA, table_cells};

#[test]
fn the_files_beside_a_bad_one_are_swept_and_written() {
    let folder = Folder::new();
    folder.write("bad.csv", "close\n1\n-2\n");
    folder.write("bare.csv", "close\n1\n2\n");
    let files = "bad.csv data/example.csv bare.csv data/example.csv";
    let ran = folder.run(&format!(
        "ladder sweep {files} --long 'close > open' --max-bars 1 --format json --out rows.csv --report page.html"
    ));
    assert_eq!(ran.code, Some(2));
    assert!(
        ran.stderr.ends_with("error: 2 of the 4 files failed: bad.csv, bare.csv\n"),
        "{}",
        ran.stderr
    );
    let found: Value = ran.stdout.parse().unwrap();
    assert_eq!(
        (found["rows"].as_array().unwrap().len(), &found["failed"][1]["path"]),
        (2, &json!("bare.csv"))
    );
    assert_eq!(folder.read("rows.csv").lines().count(), 3);
    assert!(folder.read("page.html").contains("bad.csv failed, and is left out"));
}

#[test]
fn a_fault_in_the_rules_is_told_once_and_replaces_no_file() {
    let folder = Folder::new();
    folder.write("rows.csv", "earlier");
    let error = folder.refused(
        "ladder sweep data/example.csv data/example.csv --long 'clsoe > 1' --out rows.csv",
    );
    assert_eq!(
        (error.matches("unknown name").count(), folder.read("rows.csv")),
        (1, "earlier".into())
    );
}

#[test]
fn a_sample_that_cannot_find_its_points_ends_at_a_stated_limit() {
    let grid = "--param fast=1..1000000 --param slow=1..1000000 --where 'fast < 4 and slow < 4' --sample 20";
    assert!(
        Folder::new().refused(&format!("{SMA} {grid}")).contains("the limit of 50000000 points")
    );
}

#[test]
fn looking_for_a_gpu_without_a_desktop_is_quiet() {
    let ran = Folder::new().run("unset XDG_RUNTIME_DIR; ladder devices");
    assert!(ran.code == Some(0) && !ran.stderr.contains("error"), "{}", ran.stderr);
}

#[test]
fn a_table_marks_ruined_rows_and_shows_the_open_trade_beside_the_win_rate() {
    let flags = "--param fast=40 --param slow=190 --size s --param s=300,1 --metrics win_rate";
    let table = Folder::new().ok(&format!("{SMA} {flags}"));
    let cells = table_cells(&table);
    assert_eq!(cells[0][3..], ["win_rate", "sharpe", "open_trade"]);
    assert_eq!([cells[1][2], cells[2][2], cells[2][6]], ["1", "300", "ruined"]);
    assert_eq!(cells[1].len(), 6);
}

#[test]
fn the_replay_command_of_a_warm_start_repeats_its_row() {
    let folder = Folder::new();
    let table = folder.ok(&format!("{SMA} --start warm"));
    let replay = folder.json(table.lines().last().unwrap());
    let row = &folder.json(&format!("{SMA} --start warm --top 1"))["rows"][0];
    assert_eq!(replay["strategy"]["start"], "2020-01-03T02:00:00Z");
    assert_eq!(replay["metrics"]["sharpe"], row["sharpe"]);
}
