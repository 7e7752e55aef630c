//! Runs that are killed, and go on from their checkpoints.

use std::fs::File;
use std::time::Duration;

use crate::support::{Folder, SMA};

/// 640,000 rows, which fill several records however quick the machine is.
const LONG: &str = "ladder sweep data/example.csv --end 2020-01-01T15:00 --long 'close > sma(close, a)' \
    --exit-long 'close < sma(close, b)' --max-bars c --param a=1..40 --param b=1..40 --param c=1..400";

fn size(folder: &Folder) -> u64 {
    folder.path("run.ckpt").metadata().map_or(0, |own| own.len())
}

fn cut_to(folder: &Folder, bytes: u64) {
    File::options().write(true).open(folder.path("run.ckpt")).unwrap().set_len(bytes).unwrap();
}

#[test]
fn a_run_that_is_killed_again_and_again_ends_with_the_bytes_of_an_unbroken_one() {
    let folder = Folder::new();
    let saving = format!("{LONG} --checkpoint run.ckpt --out rows.parquet");
    folder.ok(&format!("{LONG} --out whole.parquet"));
    let mut seed = 7_u64;
    let mut below = |end: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) % end
    };
    for round in 0..4 {
        let (mut child, until) = (
            folder.shell(&format!("exec {saving} --threads {}", 1 + round % 2)).spawn().unwrap(),
            size(&folder) + below(9_000_000),
        );
        while size(&folder) <= until && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(200));
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        // A kill seldom lands within a write, so this tears the last record as one would.
        if round % 2 == 1 {
            cut_to(&folder, size(&folder) - below(size(&folder).min(100_000)));
        }
    }
    let ran = folder.run(&format!("{saving} && cmp rows.parquet whole.parquet"));
    assert!(ran.code == Some(0) && ran.stderr.contains("going on from run.ckpt"), "{ran:?}");
}

#[test]
fn a_checkpoint_that_is_cut_or_damaged_anywhere_gives_the_same_rows() {
    let folder = Folder::new();
    for more in ["", "--top 3 --keep 'trades > 9' --rank 'sharpe / 2'", "data/example.csv --top 2"]
    {
        let sweep = format!("{SMA} {more} --format csv");
        let (wanted, saving) = (folder.ok(&sweep), format!("{sweep} --checkpoint run.ckpt"));
        assert_eq!(folder.ok(&format!("rm -f run.ckpt; {saving}")), wanted);
        let whole = std::fs::read(folder.path("run.ckpt")).unwrap();
        assert!(whole.starts_with(b"ladder checkpoint 1\n"));
        for at in [0, 7, 20, 25, 40, whole.len() / 2, whole.len() - 9, whole.len() - 1] {
            let mut damaged = whole.clone();
            damaged[at.max(20)] ^= 1;
            for bytes in [&whole[..at], &damaged] {
                std::fs::write(folder.path("run.ckpt"), bytes).unwrap();
                assert_eq!(folder.ok(&saving), wanted, "{more} at {at}");
            }
        }
    }
}

#[test]
fn another_runs_checkpoint_or_another_file_is_refused_and_left_alone() {
    let folder = Folder::new();
    folder.ok(&format!("{SMA} --checkpoint run.ckpt; cp run.ckpt before; sed '9s/,[0-9]*$/,1/' data/example.csv > b.csv"));
    folder.write("later.ckpt", "ladder checkpoint 2\n");
    let scripts = [
        format!("{SMA} --checkpoint run.ckpt --fee 1bp"),
        format!("{SMA} --checkpoint run.ckpt --param fast=5"),
        "ladder sweep b.csv --preset sma-cross --checkpoint run.ckpt".into(),
        format!("{SMA} --checkpoint b.csv"),
        format!("{SMA} --checkpoint later.ckpt"),
    ];
    let refusals = scripts.map(|script| format!("$ {script}\n{}", folder.refused(&script)));
    insta::assert_snapshot!(refusals.join("\n"));
    folder.ok("cmp run.ckpt before");
    assert!(
        folder
            .refused(&format!("{SMA} --checkpoint z.csv --out z.csv"))
            .contains("same file as --out")
    );
}
