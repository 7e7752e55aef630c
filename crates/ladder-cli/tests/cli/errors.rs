//! Refusals, and streams that cannot be written.

use crate::support::{Folder, SMA};

#[test]
fn each_refusal_names_its_cause_and_place() {
    let folder = Folder::new();
    folder.write("bad.csv", "close\n1\nx\n");
    folder.write("bare.csv", "close\n1\n2\n");
    folder.write("typo.toml", "long = 'true'\nstop_loss = '2%'\n");
    folder.write("huge.toml", &"#".repeat((1 << 20) + 1));
    std::fs::write(folder.path("binary.toml"), [0xff, 0xfe]).unwrap();
    std::fs::create_dir(folder.path("empty")).unwrap();
    let sweep = "ladder sweep data/example.csv";
    let scripts = [
        format!("{sweep} --long 'close > smaa(close, 9)' --max-bars 3"),
        format!("{sweep} --long 'close > open'"),
        format!("{sweep} --strategy typo.toml"),
        format!("{sweep} --strategy huge.toml"),
        format!("{sweep} --strategy binary.toml"),
        format!("{sweep} --strategy absent.toml"),
        format!("{SMA} --strategy typo.toml"),
        format!("{SMA} --param fast"),
        format!("{SMA} --param fast=1 --param fast=2"),
        format!("{SMA} --let a=1 --let a=2"),
        format!("{SMA} --fee 0.1"),
        format!("{SMA} --rank sharp"),
        format!("{SMA} --top -1"),
        format!("{SMA} --where 'fast > 99' --format json"),
        format!("{SMA} --where 'fast > 99' --format csv"),
        format!("{SMA} absent.csv --format csv"),
        format!("{SMA} empty"),
        format!("{SMA} - -"),
        format!("{SMA} --out rows.xlsx"),
        format!("{SMA} --out absent/rows.csv"),
        "ladder sweep bad.csv --preset macd".into(),
        "ladder sweep bare.csv bare.csv --preset macd --fill next-open".into(),
        "ladder replay data/example.csv --preset sma-cross".into(),
        "ladder inspect bad.csv".into(),
        "ladder inspect data".into(),
        "ladder inspect bare.csv --out bars.json".into(),
        "ladder inspect bare.csv --out bare.csv".into(),
        "ladder inspect bare.csv --format parquet".into(),
        "ladder inspect bare.csv --tz Mars/Olympus".into(),
        "ladder inspect bare.csv --resample 1h".into(),
        "ladder inspect bare.csv --date-order ydm".into(),
        "ladder inspect bare.csv --adjusted=yes".into(),
        "ladder presets mcd".into(),
        "ladder synth --bars 0".into(),
        "ladder synth --bars 200000001 --interval 1s".into(),
        "ladder synth --interval 0m".into(),
        "ladder synth --out bars.json".into(),
    ];
    let refusals = scripts.map(|script| format!("$ {script}\n{}", folder.refused(&script)));
    insta::assert_snapshot!(refusals.join("\n"));
}

#[test]
fn no_color_is_honoured() {
    let folder = Folder::new();
    let message = |setting| folder.refused(&format!("CLICOLOR_FORCE=1 {setting} ladder presets x"));
    assert!(message("").contains('\u{1b}'));
    assert!(!message("NO_COLOR=1").contains('\u{1b}'));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_stream_is_no_panic() {
    let folder = Folder::new();
    let replay = "ladder replay data/example.csv --long true --max-bars 9";
    let csv = format!("{SMA} --format csv");
    for script in [SMA, &csv, replay, "ladder synth", "ladder completions zsh", "ladder --help"] {
        let ran = folder.run(&format!("{script} > /dev/full"));
        assert_eq!(ran.code, Some(1), "{script}");
        assert!(ran.stderr.starts_with("error: cannot write to standard output"), "{ran:?}");
    }
    folder.ok(&format!("{SMA} --fill close 2> /dev/full"));
    folder.refused("ladder sweep 2> /dev/full");
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let folder = Folder::new();
    let replay = "ladder replay data/example.csv --long true --max-bars 9";
    for script in [SMA, replay, "ladder synth", "ladder presets", "ladder --help"] {
        let closed = std::io::pipe().unwrap().1;
        let output = folder.shell(script).stdout(closed).output().unwrap();
        assert_eq!(output.status.code(), Some(0), "{script}");
        assert!(!output.stderr.starts_with(b"error"), "{script}");
    }
}
