//! Any text, in any setting, gives a result or an error that can be displayed.

use std::ops::ControlFlow;

use ladder::{Bars, Key, PRESETS, Settings, Study};
use ladder_cases::{Dice, Prices};

use crate::support::*;

const WORDS: &str = "close high volume signal hour side n true false and or not sma( ema( hma( \
    rsi( adx( atr( if( log( supertrend( crosses_above( bars_since( ( ) [ ] , + - * / < <= == != = \
    0 1 2 14 0.5 -1 2% 5bp 1e308 1e-320 1e-32768 9999999999999999999999999 18446744073709551615 \
    170141183460469231731687303715884105727 .. : . % e _ # \" ' \\ { } é 界 İ ² 🙂 e\u{301} \
    \u{0} \u{1b}[1m \u{200b} \u{202e} \u{feff} 2024-02-30 2024-03-01 9999-12-31 -009999-01-01 \
    T 23:59:60 15:55 Z +25:59 [UTC] America/New_York all sharpe next-open long params let";
const NUMBERS: &str = "0 1 -1 2 3 80 0.5 1% 1e-20 1e23 1e308 1e-400 0e999 1000000000000 \
    999999999999999999999999 -999999999999999999999999 18446744073709551615";

fn soup(dice: &mut Dice, most: usize) -> String {
    let words: Vec<&str> = WORDS.split(' ').collect();
    let gaps = ["", "", "", " ", " ", "\n", "\t", "\r\n", "\r", "\u{a0}"];
    (0..dice.below(most + 1)).flat_map(|_| [dice.pick(&words), dice.pick(&gaps)]).collect()
}

/// `text` with a few characters somewhere replaced by soup.
fn mutated(dice: &mut Dice, text: &str) -> String {
    let from = text.floor_char_boundary(dice.below(text.len() + 1));
    let to = text.ceil_char_boundary(from + dice.below(4));
    format!("{}{}{}", &text[..from], soup(dice, 2), &text[to..])
}

/// Whether the settings ran. A grid may be vast, so only its first row is waited for.
fn runs(bars: &Bars, settings: &Settings) -> bool {
    let outcome = std::panic::catch_unwind(|| {
        let run = Study::new(bars, settings)
            .and_then(|study| study.stream(&reference(), |_| ControlFlow::Break(())));
        let shown = run.as_ref().err().map(ToString::to_string).unwrap_or_default();
        let short = shown.lines().all(|line| line.chars().count() < 300);
        assert!(short && shown.lines().count() < 16, "{shown}");
        run.is_ok()
    });
    outcome.unwrap_or_else(|_| panic!("{settings:?}"))
}

#[test]
fn token_soup_in_any_setting_never_panics() {
    let timed = ladder_cases::bars(Prices::Gaps, 1, 40);
    let (mut dice, base, mut ran) = (Dice::new(1), flags("--long true --exit-long false"), 0);
    for round in 0..15_000 {
        let text = soup(&mut dice, if round % 20 == 0 { 300 } else { 4 });
        let settings = match dice.below(12) {
            0 => base.clone().with_let(&text, soup(&mut dice, 2)),
            1 => base.clone().with_param(&text, 1),
            2 => base.clone().with_param("n", text).with(Key::Size, "n"),
            _ => match dice.pick(Key::ALL) {
                // A path is the system's to read, and the run would make that file.
                Key::Checkpoint => continue,
                key => base.clone().with(key, text),
            },
        };
        ran += usize::from(runs(&timed, &settings));
    }
    assert!(ran > 100, "{ran}");
}

#[test]
fn a_fault_anywhere_in_a_long_line_of_wide_characters_can_be_displayed() {
    let (bars, mut dice) = (stairs(2), Dice::new(5));
    let base = flags(HOLD).with_let("界", 1).with_let("é", 2);
    let terms = ["界+", "é+", "1\t+", "close\u{3000}+", "    1 + "];
    for _ in 0..250 {
        let [before, after]: [String; 2] =
            [(); 2].map(|()| (0..dice.below(90)).map(|_| dice.pick(&terms)).collect());
        let rule = format!("{before}{}{after}1", soup(&mut dice, 2));
        assert!(!runs(&bars, &base.clone().with(Key::Long, rule + " and 1")));
    }
}

#[test]
fn extreme_ranges_give_finite_values_or_an_error() {
    let (bars, numbers) = (stairs(2), NUMBERS.split_whitespace().collect::<Vec<_>>());
    let (mut dice, mut ran) = (Dice::new(2), 0);
    for _ in 0..2_000 {
        let [from, to, last] = [(); 3].map(|()| dice.pick(&numbers));
        let values = format!("{from}..{to}{}{last}", dice.pick(&[":", "/", ","]));
        let settings = flags(HOLD).with_param("n", values).with(Key::Size, "n");
        ran += usize::from(runs(&bars, &settings));
    }
    assert!(ran > 100, "{ran}");
}

#[test]
fn mutated_strategies_never_panic() {
    let (mut dice, mut ran) = (Dice::new(3), 0);
    for case in (0..400).map(ladder_cases::case).filter(|case| case.bars.count() < 700) {
        let set: Vec<_> = case.settings.iter().collect();
        for _ in 0..30 {
            let (key, text) = dice.pick(&set);
            let settings = case.settings.clone().with(key, mutated(&mut dice, text));
            ran += usize::from(runs(&case.bars, &settings));
        }
    }
    assert!(ran > 100, "{ran}");
}

#[test]
fn any_strategy_file_is_read_or_refused() {
    let (bars, mut dice, mut ran) = (ladder_cases::bars(Prices::Wild, 1, 30), Dice::new(4), 0);
    let mut texts = vec![
        format!("long = {}", "[".repeat(60_000)),
        format!("long = {}1{}", "[".repeat(30_000), "]".repeat(30_000)),
        format!("long = {}", "{a = ".repeat(10_000)),
        format!("{}a = 1", "a.".repeat(30_000)),
    ];
    for _ in 0..1_500 {
        let preset = dice.pick(PRESETS).toml();
        texts.extend([mutated(&mut dice, preset), soup(&mut dice, 12)]);
    }
    for text in texts {
        match Settings::from_toml(&text, "s.toml") {
            Ok(settings) => ran += usize::from(runs(&bars, &settings)),
            Err(error) => assert!(error.to_string().contains("s.toml"), "{text:?}"),
        }
    }
    assert!(ran > 100, "{ran}");
}
