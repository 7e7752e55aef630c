//! `ladder presets`.

use clap::Args;
use ladder::{PRESETS, Settings};

use crate::failure::Failure;
use crate::output::{sink, table};

const EXAMPLES: &str = "\
Examples:
  ladder presets
  ladder presets macd > mine.toml";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Presets {
    /// The one to print
    name: Option<String>,
}

impl Presets {
    pub(super) fn run(self) -> Result<(), Failure> {
        let text = match self.name {
            Some(name) => {
                // The library's refusal names the near miss.
                Settings::preset(&name)?;
                let named = PRESETS.iter().filter(|preset| preset.name() == name.trim());
                named.map(|preset| preset.toml()).collect()
            }
            None => {
                let rows = PRESETS.iter().map(|p| vec![p.name().into(), p.about().into()]);
                table::aligned(&rows.collect::<Vec<_>>(), 2)
            }
        };
        sink::print(text.as_bytes())
    }
}
