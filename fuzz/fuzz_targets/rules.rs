//! Any text gives a strategy or an error that can be shown: as a rule, as a parameter's values, and
//! as a strategy file.

#![no_main]

use ladder_core::{Bars, Column, Times};
use ladder_rules::{Graph, Key, RuleError, Settings, compile};

fn check(settings: &Settings, bars: &Bars) -> Result<(), RuleError> {
    let (strategy, _) = compile(settings, bars)?;
    let grid = strategy.grid();
    for index in [0, grid.product() / 2, grid.product() - 1] {
        let values = grid.values(index);
        if grid.keeps(&values)? {
            strategy.bind(&values, &mut Graph::default())?;
        }
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let columns =
        ["open", "high", "low", "close", "volume"].map(|name| Column::new(name, vec![1.0, 2.0]));
    let bars = Bars::new(Some(Times::utc(vec![0, 60_000_000_000])), columns.into())
        .expect("they are sound");
    let (rule, values) = text.split_once(';').unwrap_or((text, "1..9"));
    let typed =
        Settings::new().with(Key::Long, rule).with(Key::MaxBars, "n").with_param("n", values);
    for settings in [Ok(typed), Settings::from_toml(text, "f")] {
        if let Err(error) = settings.and_then(|settings| check(&settings, &bars)) {
            assert!(!error.to_string().is_empty());
        }
    }
});
