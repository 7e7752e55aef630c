//! `ladder synth`.

use std::path::PathBuf;

use clap::Args;
use ladder::{
    Candle, MAX_BARS, OutFile, Unit, Volatility, format_time, synthetic_candles, volatile_candles,
};

use crate::failure::Failure;
use crate::output::sink::Sink;
use crate::terminal;

/// 2020-01-01T00:00:00Z.
const FIRST_EPOCH_SECONDS: u64 = 1_577_836_800;
/// 2262-01-01T00:00:00Z. Nanoseconds since 1970 outgrow an i64 during that year.
const END_EPOCH_SECONDS: u64 = 9_214_646_400;
const UNIT_SECONDS: [(char, u64); 5] =
    [('s', 1), ('m', 60), ('h', 3_600), ('d', 86_400), ('w', 604_800)];

const EXAMPLES: &str = "\
Examples:
  ladder synth --bars 2000 --seed 7 --interval 1d --out prices.csv
  ladder synth --bars 6000 --interval 1d --volatility 1.5% --out daily.csv
  ladder synth --bars 2000 | ladder sweep - --preset rsi-reversion";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Synth {
    /// How many bars to make
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    bars: u64,
    /// The same seed gives the same prices on every machine
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// The length of a bar, such as 30s, 5m, 1h, 1d or 1w
    #[arg(long = "interval", value_name = "SPAN", default_value = "1m", value_parser = seconds)]
    interval_seconds: u64,
    /// A bar's standard deviation, such as 1.5%. It brings fat tails, calm and wild spells, and gaps
    #[arg(long, value_name = "X", allow_hyphen_values = true, value_parser = volatility)]
    volatility: Option<Volatility>,
    /// Write a .csv file, whole or not at all
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Synth {
    pub(super) fn run(self) -> Result<(), Failure> {
        if !(1..=MAX_BARS as u64).contains(&self.bars) {
            return Err(Failure::Input(format!(
                "--bars must be from 1 to the limit of {MAX_BARS}"
            )));
        }
        let most = (END_EPOCH_SECONDS - 1 - FIRST_EPOCH_SECONDS) / self.interval_seconds + 1;
        if self.bars > most {
            return Err(Failure::Input(format!(
                "these bars would pass the year 2261: at this --interval, --bars is at most {most}"
            )));
        }
        let sink = match &self.out {
            Some(path) => Sink::file(OutFile::create("--out", path, &["csv"], [])?),
            None => Sink::stdout(false),
        };
        let candles: Box<dyn Iterator<Item = Candle>> = match self.volatility {
            Some(volatility) => Box::new(volatile_candles(self.seed, volatility)),
            None => Box::new(synthetic_candles(self.seed)),
        };
        sink.all(|out| {
            writeln!(out, "time,open,high,low,close,volume")?;
            for (bar, candle) in (0..self.bars).zip(candles) {
                let seconds = FIRST_EPOCH_SECONDS + bar * self.interval_seconds;
                let time = format_time(seconds as i64 * 1_000_000_000);
                let [open, high, low, close] = [candle.open, candle.high, candle.low, candle.close]
                    .map(|price| Unit::Price.show(price));
                writeln!(out, "{time},{open},{high},{low},{close},{}", candle.volume)?;
            }
            Ok(())
        })?;
        if let Some(path) = &self.out {
            terminal::wrote(&terminal::count(self.bars, "bar"), path);
        }
        Ok(())
    }
}

fn volatility(text: &str) -> Result<Volatility, String> {
    // Moving the decimal point is exact, so every way to write a value gives the same prices.
    let in_unit = |(unit, power)| Some(format!("{}e{power}", text.strip_suffix(unit)?));
    let fraction = [("%", -2), ("bp", -4)].into_iter().find_map(in_unit);
    fraction.as_deref().unwrap_or(text).parse().ok().and_then(Volatility::new).ok_or_else(|| {
        let [least, most] = [Volatility::RANGE.start(), Volatility::RANGE.end()].map(|x| 100.0 * x);
        format!("write a bar's standard deviation, from {least}% to {most}%, such as 1.5%")
    })
}

fn seconds(span: &str) -> Result<u64, &'static str> {
    let in_unit = |&(unit, seconds): &(char, u64)| {
        span.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(seconds)
    };
    let seconds = UNIT_SECONDS.iter().find_map(in_unit).filter(|&seconds| seconds > 0);
    seconds.ok_or("write a whole number above 0 and then s, m, h, d or w, such as 5m")
}
