//! `ladder synth`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use ladder::{
    Candle, MAX_BARS, OutFile, Unit, Volatility, format_time, synthetic_candles, volatile_candles,
};
use ladder_core::MAX_SYMBOLS;

use crate::failure::Failure;
use crate::output::sink::Sink;
use crate::terminal;

const HEADER: &str = "time,open,high,low,close,volume";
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
  ladder synth --symbols 12 --bars 2500 --interval 1d --volatility 1.5% --out stocks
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
    /// Make a universe of so many symbols: one file with a column of them, or a folder with a file for each
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_SYMBOLS as u64))]
    symbols: Option<u64>,
    /// Write a .csv file, whole or not at all. With --symbols, a name without an ending is a new or empty folder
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
        let count = self.symbols.unwrap_or(1);
        let name =
            |symbol: u64| format!("S{:0width$}", symbol + 1, width = count.to_string().len());
        let open = |path: &Path| {
            Ok::<_, Failure>(Sink::file(OutFile::create("--out", path, &["csv"], [])?))
        };
        match &self.out {
            Some(folder) if self.symbols.is_some() && folder.extension().is_none() => {
                let refuse =
                    |cause: String| Failure::Input(format!("--out {}: {cause}", folder.display()));
                let is_empty = std::fs::create_dir_all(folder)
                    .and_then(|()| Ok(folder.read_dir()?.next().is_none()));
                if !is_empty.map_err(|error| refuse(error.to_string()))? {
                    return Err(refuse("this folder is not empty".into()));
                }
                for symbol in 0..count {
                    open(&folder.join(name(symbol) + ".csv"))?.all(|out| {
                        writeln!(out, "{HEADER}").and_then(|()| self.write(out, symbol, ""))
                    })?;
                }
            }
            path => path.as_deref().map_or(Ok(Sink::stdout(false)), open)?.all(|out| {
                let cell = |text: String| self.symbols.map_or(String::new(), |_| text + ",");
                writeln!(out, "{}{HEADER}", cell("symbol".into()))?;
                (0..count).try_for_each(|symbol| self.write(out, symbol, &cell(name(symbol))))
            })?,
        }
        if let Some(path) = &self.out {
            let symbols = self
                .symbols
                .map(|count| format!(" of each of {}", terminal::count(count, "symbol")));
            terminal::wrote(
                &(terminal::count(self.bars, "bar") + &symbols.unwrap_or_default()),
                path,
            );
        }
        Ok(())
    }

    /// The bars of the symbol of this number, each after `prefix`.
    fn write(&self, out: &mut dyn Write, symbol: u64, prefix: &str) -> io::Result<()> {
        let seed = self.seed.wrapping_add(symbol << 32);
        let candles: Box<dyn Iterator<Item = Candle>> = match self.volatility {
            Some(volatility) => Box::new(volatile_candles(seed, volatility)),
            None => Box::new(synthetic_candles(seed)),
        };
        for (bar, candle) in (0..self.bars).zip(candles) {
            let time = format_time(
                (FIRST_EPOCH_SECONDS + bar * self.interval_seconds) as i64 * 1_000_000_000,
            );
            let [open, high, low, close] = [candle.open, candle.high, candle.low, candle.close]
                .map(|price| Unit::Price.show(price));
            writeln!(out, "{prefix}{time},{open},{high},{low},{close},{}", candle.volume)?;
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
