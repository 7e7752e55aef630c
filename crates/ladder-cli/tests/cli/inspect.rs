//! `ladder inspect`.

use serde_json::json;

use crate::support::Folder;

/// Newest first, with a holiday, a weekend, a 2-for-1 split, and a column with a late start and a hole.
const EXPORT: &str = "\
Kurse der Muster AG
Datum;Schluss;Eröffnung;Hoch;Tief;Mein Signal
02.04.2024;612,5;610,0;615,0;605,0;0,5
01.04.2024;;;;;
28.03.2024;1.220,0;1.200,0;1.225,0;1.190,0;
27.03.2024;1.201,25;1.195,0;1.210,0;1.180,0;-1,5
26.03.2024;1.201,25;1.190,0;1.205,0;1.185,0;2
25.03.2024;1.190,0;1.180,0;1.195,0;1.175,0;
";

fn with_export() -> Folder {
    let folder = Folder::new();
    folder.write("export.csv", EXPORT);
    folder
}

#[test]
fn the_table_shows_the_layout_gaps_moves_and_notes() {
    let ran = with_export().run("ladder inspect export.csv");
    assert_eq!((ran.code, &*ran.stderr), (Some(0), ""));
    insta::assert_snapshot!(ran.stdout);
}

#[test]
fn a_lone_close_has_no_interval_gaps_or_moves() {
    insta::assert_snapshot!(Folder::new().ok("printf 'close\\n5\\n' | ladder inspect -"));
}

#[test]
fn json_adds_to_what_a_sweep_says_of_its_file() {
    let folder = with_export();
    insta::assert_snapshot!(folder.ok("ladder inspect export.csv --format json"));
    let inspected = &folder.json("ladder inspect export.csv")["data"][0];
    let swept = folder.json("ladder sweep export.csv --long true --max-bars 1");
    for (key, value) in swept["data"][0].as_object().unwrap() {
        assert_eq!(&inspected[key], value, "{key}");
    }
}

#[test]
fn a_halving_outranks_a_larger_rise_and_a_long_month_is_no_gap() {
    let folder = Folder::new();
    folder.write("a.csv", "date,close\n2023-02-01,10\n2023-03-01,16\n2023-04-01,8\n");
    let data = &folder.json("ladder inspect a.csv")["data"][0];
    assert_eq!([&data["moves"][0]["bar"], &data["moves"][1]["bar"]], [2, 1]);
    assert_eq!((&data["gaps"], &data["interval_seconds"]), (&json!([]), &json!(28.0 * 86_400.0)));
}

#[test]
fn tz_sets_the_clock_of_the_table_and_of_resampling() {
    let table = Folder::new().ok("ladder inspect data/example.csv --resample 1d --tz -05:00");
    let span = "22 bars, 2019-12-31T00:00:00-05:00 to 2020-01-21T00:00:00-05:00\n";
    assert!(table.contains(span), "{table}");
}

#[test]
fn the_clean_csv_has_the_prices_in_order_and_empty_cells_for_missing_values() {
    let folder = with_export();
    let ran = folder.run("ladder inspect export.csv --file-tz Europe/Berlin --out clean.csv");
    assert!(
        ran.stdout.is_empty() && ran.stderr.ends_with("wrote 5 bars to clean.csv\n"),
        "{ran:?}"
    );
    assert!(ran.stderr.contains("note: rows without prices dropped: 1"), "{ran:?}");
    let expected = "\
time,open,high,low,close,mein_signal
2024-03-25T00:00:00+01:00,1180,1195,1175,1190,
2024-03-26T00:00:00+01:00,1190,1205,1185,1201.25,2
2024-03-27T00:00:00+01:00,1195,1210,1180,1201.25,-1.5
2024-03-28T00:00:00+01:00,1200,1225,1190,1220,
2024-04-02T00:00:00+02:00,610,615,605,612.5,0.5
";
    assert_eq!(folder.read("clean.csv"), expected);
    assert_eq!(folder.ok("ladder inspect clean.csv --format csv"), expected);
}

#[test]
fn what_is_written_reads_back_as_the_same_bars() {
    let folder = with_export();
    let clocks = |[a, b]: [&str; 2]| {
        format!("time,close\n2024-03-08T09:30:00.000000001{a},1.234\n2024-03-11T09:30:00{b},1e-9\n")
    };
    folder.write("fixed.csv", &clocks(["-03:30"; 2]));
    folder.write("saving.csv", &clocks(["-05:00", "-04:00"]));
    folder.write("odd.csv", &clocks(["+01:00", "+07:00"]));
    folder.write("timeless.csv", "close,x\n1.234,\n0.30000000000000004,1e300\n");
    folder.write("lone.csv", "close\n1.2340\n5.6780\n");
    let files = ["data/example", "export", "fixed", "saving", "odd", "timeless", "lone"];
    for name in files.map(|stem| format!("{stem}.csv")) {
        for copy in ["copy.csv", "copy.parquet"] {
            let ran = folder.run(&format!("ladder inspect {name} --out {copy}"));
            assert_eq!(folder.bars(copy), folder.bars(&name), "{name} as {copy}");
            let is_text = name == "odd.csv" && copy == "copy.parquet";
            assert_eq!(
                ran.stderr.contains("times are written as text"),
                is_text,
                "{name}: {ran:?}"
            );
        }
    }
}

#[test]
fn a_files_text_carries_no_escape() {
    let folder = Folder::new();
    folder.write("\u{1b}[2J.csv", "close,a\u{9b}b\n1,\u{202e}x\n");
    for flags in ["", "--format json"] {
        let shown = folder.ok(&format!("CLICOLOR_FORCE=1 ladder inspect *.csv {flags}"));
        assert!(
            shown.contains("a_b") && !shown.contains(['\u{1b}', '\u{9b}', '\u{202e}']),
            "{shown:?}"
        );
    }
}
