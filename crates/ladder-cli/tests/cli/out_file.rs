//! `--out` is written whole or not at all, and never over an input.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Folder, SMA};

#[test]
fn the_file_holds_what_standard_output_would() {
    let folder = Folder::new();
    let ran = folder.run(&format!("{SMA} --out rows.CSV"));
    assert!(
        ran.stdout.is_empty() && ran.stderr.ends_with("wrote 174 rows to rows.CSV\n"),
        "{ran:?}"
    );
    assert_eq!(folder.read("rows.CSV"), folder.ok(&format!("{SMA} --format csv")));
    let printed = folder.ok(&format!("{SMA} --format json --out rows.json"));
    assert_eq!(folder.read("rows.json"), printed);
    assert!(folder.temporary_files().is_empty());
}

#[test]
fn a_new_file_follows_the_umask_and_a_replaced_one_keeps_its_mode() {
    let folder = Folder::new();
    let mode = || folder.path("a.csv").metadata().unwrap().permissions().mode() & 0o777;
    folder.ok("umask 027; ladder synth --bars 1 --out a.csv");
    assert_eq!(mode(), 0o640);
    folder.ok("chmod 604 a.csv; ladder synth --bars 2 --out a.csv");
    assert_eq!((mode(), folder.read("a.csv").lines().count()), (0o604, 3));
    assert!(folder.refused("chmod 444 a.csv; ladder synth --out a.csv").contains("read-only"));
}

#[test]
fn a_link_is_written_through() {
    let folder = Folder::new();
    folder.ok("echo old > real.csv; ln -s real.csv link.csv; ladder synth --bars 1 --out link.csv");
    assert!(folder.path("link.csv").is_symlink() && folder.read("real.csv").starts_with("time,"));
}

#[test]
fn no_name_of_an_input_is_overwritten() {
    let folder = Folder::new();
    folder.ok("ln -s data/example.csv soft.csv; ln data/example.csv hard.csv; ln -s data dir");
    folder.ok("ladder presets macd > macd.toml; ln -s macd.toml macd.json");
    let before = [folder.read("data/example.csv"), folder.read("macd.toml")];
    for command in ["sweep", "replay"] {
        for flags in [
            "data/example.csv --out data/../data/example.csv",
            "data/example.csv --out soft.csv",
            "data/example.csv --out hard.csv",
            "data/example.csv --out dir/example.csv",
            "data/example.csv --out macd.json",
            "soft.csv --out data/example.csv",
            "- --out data/example.csv < data/example.csv",
        ] {
            let message = folder.refused(&format!("ladder {command} --strategy macd.toml {flags}"));
            assert!(message.contains("would overwrite the input"), "{message}");
        }
    }
    assert_eq!([folder.read("data/example.csv"), folder.read("macd.toml")], before);
}

#[test]
fn a_full_disk_or_an_error_leaves_the_earlier_file() {
    let folder = Folder::new();
    folder.write("bad.csv", "close\nx\n");
    let full = "trap '' XFSZ; ulimit -f 1;";
    for (script, code) in [
        // The first fails as the file is closed, and the second while rows are written.
        (format!("{full} {SMA}"), 1),
        (format!("{full} {SMA} --param fast=2..40 --metrics all"), 1),
        (format!("{full} ladder replay data/example.csv --long true --max-bars 9"), 1),
        (format!("{full} ladder synth"), 1),
        ("ladder sweep bad.csv bad.csv --preset macd".into(), 2),
    ] {
        folder.write("rows.csv", "earlier");
        let ran = folder.run(&format!("{script} --out rows.csv"));
        assert_eq!(ran.code, Some(code), "{script}: {ran:?}");
        assert_eq!(ran.stderr.contains("cannot write rows.csv"), code == 1, "{ran:?}");
        assert_eq!(folder.read("rows.csv"), "earlier");
        assert!(folder.temporary_files().is_empty());
    }
}

#[test]
fn a_closed_pipe_does_not_cost_the_file() {
    let folder = Folder::new();
    let closed = std::io::pipe().unwrap().1;
    let script = format!("{SMA} --format json --out rows.csv");
    assert!(folder.shell(&script).stdout(closed).status().unwrap().success());
    assert_eq!(folder.read("rows.csv").lines().count(), 1 + 174);
}
