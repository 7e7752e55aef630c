//! `synth`, `presets`, `completions` and `--help`.

use crate::support::Folder;

#[test]
fn the_example_file_is_what_synth_makes() {
    let folder = Folder::new();
    let made = folder.ok("ladder synth --bars 2000 --seed 7 --interval 15m");
    assert!(made == folder.read("data/example.csv"));
}

#[test]
fn synth_rounds_the_librarys_candles_and_keeps_them_covered() {
    let csv = Folder::new().ok("ladder synth --bars 5000 --seed 3");
    let start = "time,open,high,low,close,volume\n2020-01-01T00:00:00Z,";
    assert!(csv.starts_with(start) && csv.contains("\n2020-01-01T00:01:00Z,"));
    let settings = ladder::Settings::new();
    let loaded = ladder::Reader::new(&settings).read_from(csv.as_bytes(), "synth").unwrap();
    assert_eq!((loaded.bars.count(), loaded.notes.len()), (5000, 0), "no high or low was widened");
    for (close, candle) in loaded.bars.close().iter().zip(ladder::synthetic_candles(3)) {
        assert!((close / candle.close - 1.0).abs() <= 5e-8);
    }
}

#[test]
fn synth_gives_the_librarys_volatile_candles_however_the_volatility_is_written() {
    let folder = Folder::new();
    let synth = |text| folder.ok(&format!("ladder synth --bars 5000 --seed 3 --volatility {text}"));
    let csv = synth("1.4%");
    assert!(csv == synth("140bp") && csv == synth("0.014"));
    let settings = ladder::Settings::new();
    let loaded = ladder::Reader::new(&settings).read_from(csv.as_bytes(), "synth").unwrap();
    assert_eq!((loaded.bars.count(), loaded.notes.len()), (5000, 0), "no high or low was widened");
    let candles = ladder::volatile_candles(3, ladder::Volatility::new(0.014).unwrap());
    for (close, candle) in loaded.bars.close().iter().zip(candles) {
        assert!((close / candle.close - 1.0).abs() <= 5e-8);
    }
}

#[test]
fn synth_takes_a_volatility_only_within_the_stated_range() {
    let folder = Folder::new();
    let synth = |text| format!("ladder synth --bars 3 --volatility '{text}'");
    for text in ["0.001%", "20%"] {
        assert_eq!(folder.ok(&synth(text)).lines().count(), 4);
    }
    for text in ["0", "0.0009%", "20.1%", "1.5", "-1%", "nan", "inf", "%", "", "high"] {
        assert!(
            folder.refused(&synth(text)).contains("from 0.001% to 20%, such as 1.5%"),
            "{text}"
        );
    }
}

#[test]
fn synth_stops_at_the_end_of_2261() {
    // The 242 years from 2020 have 59 leap days.
    let (folder, days) = (Folder::new(), 242 * 365 + 59);
    let synth = |days| format!("ladder synth --bars 2 --interval {days}d");
    assert!(folder.ok(&synth(days - 1)).contains("\n2261-12-31T00:00:00Z,"));
    assert!(folder.refused(&synth(days)).contains("--bars is at most 1\n"));
}

#[test]
fn every_listed_preset_prints_as_a_file_that_gives_its_rows() {
    let folder = Folder::new();
    let list = folder.ok("ladder presets");
    assert_eq!(list.lines().count(), ladder::PRESETS.len());
    for name in list.lines().map(|line| line.split(' ').next().unwrap()) {
        let sweep = "ladder sweep data/example.csv --sample 2 --format csv";
        assert_eq!(
            folder.ok(&format!("ladder presets {name} > a.toml; {sweep} --strategy a.toml")),
            folder.ok(&format!("{sweep} --preset {name}"))
        );
    }
}

#[test]
fn completions_know_the_strategy_flags() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(folder.ok(&format!("ladder completions {shell}")).contains("exit-long"), "{shell}");
    }
}

#[test]
fn the_examples_in_each_help_run() {
    let folder = Folder::new();
    folder.ok("ladder synth --symbols 5 --bars 600 --interval 1d --out etfs");
    for command in ["", "sweep", "replay", "validate", "synth", "presets", "completions"] {
        let help = folder.ok(&format!("ladder {command} --help"));
        let examples =
            help.split_once("Examples:\n").unwrap().1.split("Exit codes").next().unwrap();
        folder.ok(&format!("set -e; cp data/example.csv prices.csv\n{examples}"));
    }
}
