//! The built-in strategies. Each is an ordinary strategy file, and gets no special code.

/// A built-in strategy file.
#[derive(Clone, Copy, Debug)]
pub struct Preset {
    name: &'static str,
    toml: &'static str,
}

macro_rules! presets {
    ($($name:literal),*) => {
        &[$(Preset { name: $name, toml: include_str!(concat!("../presets/", $name, ".toml")) }),*]
    };
}

/// Every built-in strategy.
pub const PRESETS: &[Preset] = presets![
    "hma-cross",
    "sma-cross",
    "ema-cross",
    "rsi-reversion",
    "bollinger-reversion",
    "donchian-breakout",
    "macd"
];

impl Preset {
    /// What `--preset` calls it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in one line.
    pub fn about(&self) -> &'static str {
        self.toml.lines().next().unwrap_or_default().trim_start_matches("# ")
    }

    /// The file's text.
    pub fn toml(&self) -> &'static str {
        self.toml
    }
}
