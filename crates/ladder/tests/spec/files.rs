//! Strategy files and presets.

use ladder::{Bars, Key, Metric, PRESETS, Settings};
use ladder_cases::Prices;

use crate::support::*;

#[test]
fn a_file_holds_the_flags_in_any_fitting_toml_type() {
    let text = "\u{feff}long = 'z > a'\nexit-long = false\nfee = 0.001\nclose-at-end = true\n\
        start = 2024-01-31\nsample = 1_000\nmetrics = ['cagr', 'trades']\n\
        [let]\nz = 'close'\na = 'z[n]'\n[params]\nn = '5..50'\nk = [1, 2.5, '3%']\n";
    let line = "--long 'z > a' --exit-long false --fee 0.001 --close-at-end true \
        --start 2024-01-31 --sample 1000 --metrics cagr,trades \
        --let z=close --let a=z[n] --param n=5..50 --param k=1,2.5,3%";
    assert_eq!(Settings::from_toml(text, "s.toml").unwrap(), flags(line));
}

#[test]
fn an_override_keeps_a_parameters_place_in_the_grid() {
    let settings = Settings::preset("sma-cross").unwrap().with_param("fast", 7);
    assert_eq!(settings.params().collect::<Vec<_>>(), [("fast", "7"), ("slow", "20..200:10")]);
}

#[test]
fn faults_in_a_file_have_its_name_line_and_column() {
    for (text, place, wanted) in [
        ("long = 'true'\nexit_long = 'false'", "s.toml:2:1", "did you mean `exit-long`?"),
        ("\n[param]\nn = 1", "s.toml:2:2", "did you mean `params`?"),
        ("params = 3", "s.toml:1:1", "headed `[params]`"),
        ("fee = {a = 1}", "s.toml:1:7", "not a table"),
        ("top = 1\ntop = 2", "s.toml:2:1", "duplicate"),
    ] {
        let error = Settings::from_toml(text, "s.toml").unwrap_err().to_string();
        assert!(error.contains(place) && error.contains(wanted), "{error}");
    }
}

#[test]
fn a_studys_settings_repeat_it_through_toml() {
    for case in (0..60).map(ladder_cases::case) {
        let first = study(&case.bars, &case.settings);
        let read = Settings::from_toml(&toml::to_string(first.settings()).unwrap(), "s").unwrap();
        assert_eq!(&read, first.settings(), "{case}");
        assert!(read.get(Key::Fill).is_some() && read.get(Key::Fee).is_some());
        assert_eq!(rows(&study(&case.bars, &read)).unwrap(), rows(&first).unwrap(), "{case}");
    }
}

#[test]
fn every_preset_trades() {
    let bars = ladder_cases::bars(Prices::Wild, 1, 1_000);
    for preset in PRESETS {
        let settings = Settings::preset(preset.name()).unwrap().with(Key::Sample, 10);
        let rows = rows(&study(&bars, &settings)).unwrap();
        let trading = rows.iter().filter(|row| row.metrics.get(Metric::Trades) > Some(1.0));
        assert!(trading.count() >= 5, "{}", preset.name());
    }
    let error = Settings::preset("sma_cross").unwrap_err();
    assert_eq!(error.help(), Some("did you mean `sma-cross`?"));
}

#[test]
fn hma_cross_is_an_ordinary_file() {
    let line = "--long 'hma(close, n) <  hma3(close, n)' --short 'hma(close, n) >= hma3(close, n)' \
        --fill close --fee 0.045% --rank pnl_pp --param n=6..200/80";
    assert_eq!(Settings::preset("hma-cross").unwrap(), flags(line));
    // A tie is short, so a flat market is entered once and never left.
    let bars = Bars::from_closes(vec![100.1; 20]).unwrap();
    assert_eq!(trades(&bars, &format!("{line} --param n=6")), ["short 6@100.1 19@100.1 open"]);
}
