//! Bars written in seeded dialects come back exactly, or are refused with the flag that brings them back.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use ladder_core::synth;

use crate::support::{Dice, Look, attempt, gzip, seeds, start_of, utf16, windows_1252, zip};

const NAMES: [[&str; 7]; 7] = [
    ["Date", "Time", "Open", "High", "Low", "Close", "Volume"],
    ["<DATE>", "<TIME>", "<OPEN>", "<HIGH>", "<LOW>", "<CLOSE>", "<VOL>"],
    ["d", "t", "o", "h", "l", "c", "v"],
    ["Datum", "Uhrzeit", "Eröffnung", "Hoch", "Tief", "Schluss", "Volumen"],
    ["Date", "Heure", "Ouverture", "Plus haut", "Plus bas", "Clôture", "Volume"],
    ["Fecha", "Hora", "Apertura", "Máximo", "Mínimo", "Último", "Vol."],
    ["Data", "Ora", "Apertura", "Massimo", "Minimo", "Chiusura", "Volume"],
];
const DATES: [&str; 11] = [
    "%Y-%m-%d",
    "%Y.%m.%d",
    "%Y/%m/%d",
    "%Y%m%d",
    "%d/%m/%Y",
    "%d.%m.%Y",
    "%m/%d/%Y",
    "%-m/%-d/%Y",
    "%b %d, %Y",
    "%d-%b-%Y",
    "%A, %-d %B %Y",
];
const CLOCKS: [&str; 5] = ["%H:%M", "%H:%M:%S", "%H:%M:%S.000", "%H%M%S", "%-I:%M %p"];
/// Spellings that say which instant they mean on any clock.
const INSTANTS: [&str; 6] = ["%s", "%s000", "%s000000", "%s000000000", "%FT%T%:z", "%F %T%z"];

/// A bar whose values are whole numbers of their last digit, so that every spelling is exact.
struct Bar {
    time: Timestamp,
    prices: [u64; 4],
    volume: u64,
}

struct Dialect {
    separator: &'static str,
    quotes_all: bool,
    decimal: &'static str,
    thousands: &'static str,
    currency: &'static str,
    places: u32,
    trims_zeros: bool,
    /// One pattern for each column of the time.
    time: Vec<String>,
    zone: TimeZone,
    names: Option<[&'static str; 7]>,
}

impl Dialect {
    fn new(dice: &mut Dice, is_daily: bool) -> Self {
        let (date, clock) = (dice.pick(&DATES), dice.pick(&CLOCKS));
        let (time, zone) = match dice.below(4) {
            0 => (vec![dice.pick(&INSTANTS).into()], dice.pick(&["UTC", "America/New_York"])),
            _ if is_daily => (vec![date.into()], "UTC"),
            1 => (vec![date.into(), clock.into()], "UTC"),
            _ => (vec![format!("{date} {clock}")], "UTC"),
        };
        let (decimal, other_mark) = dice.pick(&[(".", ","), (",", ".")]);
        let (separator, places) = (dice.pick(&[",", ";", "\t", "|"]), dice.pick(&[0, 2, 3, 3, 5]));
        // Between commas, with no fraction anywhere, everyone takes `30.000` for thirty.
        let other_mark =
            if (separator, other_mark, places) == (",", ".", 0) { "" } else { other_mark };
        Self {
            separator,
            quotes_all: dice.one_in(4),
            decimal,
            thousands: dice.pick(&["", "", "", other_mark, other_mark, "\u{a0}", "'"]),
            currency: dice.pick(&["", "", "", "$", "€"]),
            places,
            trims_zeros: dice.one_in(2),
            time,
            zone: TimeZone::get(zone).unwrap(),
            names: Some(dice.pick(&NAMES)).filter(|_| !dice.one_in(4)),
        }
    }

    fn number(&self, units: u64, places: u32) -> String {
        let digits = format!("{units:0width$}", width = places as usize + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places as usize);
        let groups = whole.as_bytes().rchunks(3).rev().map(|group| str::from_utf8(group).unwrap());
        let fraction = if self.trims_zeros { fraction.trim_end_matches('0') } else { fraction };
        let mark = if fraction.is_empty() { "" } else { self.decimal };
        format!("{}{mark}{fraction}", groups.collect::<Vec<_>>().join(self.thousands))
    }

    fn cells(&self, bar: &Bar) -> Vec<String> {
        let time = bar.time.to_zoned_datetime(self.zone.clone());
        let times = self.time.iter().map(|pattern| time.strftime(pattern).to_string());
        let prices =
            bar.prices.map(|price| format!("{}{}", self.currency, self.number(price, self.places)));
        times.chain(prices).chain([self.number(bar.volume, 0)]).collect()
    }

    fn line(&self, cells: &[String], order: &[usize]) -> String {
        let quoted = order.iter().map(|&at| &cells[at]).map(|cell| {
            let is_quoted = self.quotes_all || cell.contains(self.separator);
            if is_quoted { format!("\"{cell}\"") } else { cell.clone() }
        });
        quoted.collect::<Vec<_>>().join(self.separator)
    }

    fn text(&self, bars: &[Bar], dice: &mut Dice) -> String {
        let mut order: Vec<usize> = (0..self.time.len() + 5).collect();
        if self.names.is_some() && dice.one_in(2) {
            (1..order.len()).for_each(|at| order.swap(at, dice.below(at + 1)));
        }
        let mut lines: Vec<String> =
            bars.iter().map(|bar| self.line(&self.cells(bar), &order)).collect();
        if dice.one_in(3) {
            lines.reverse();
        }
        if let Some(names) = self.names {
            let case = dice.pick(&[str::to_owned, str::to_lowercase, str::to_uppercase]);
            let names = names[..self.time.len()].iter().chain(&names[2..]);
            lines.insert(0, self.line(&names.map(|name| case(name)).collect::<Vec<_>>(), &order));
        }
        // A spreadsheet fills every row out to the width of the sheet.
        let padding = self.separator.repeat(dice.pick(&[0, order.len() - 1]));
        for _ in 0..dice.pick(&[0, 0, 1, 2]) {
            let titles = ["Price history", "https://example.com/xyz", "XYZ, 2021-03-15", "Close"];
            lines.insert(0, format!("{}{padding}", dice.pick(&titles)));
        }
        if dice.one_in(4) {
            lines.push(format!(
                "{}{padding}",
                dice.pick(&["Source: the exchange", "As of 1 May 2024"])
            ));
        }
        for _ in 0..dice.pick(&[0, 0, 3]) {
            lines.insert(dice.below(lines.len() + 1), padding.clone());
        }
        let ending = dice.pick(&["\n", "\r\n", "\r"]);
        lines.join(ending) + dice.pick(&["", ending])
    }
}

fn bars(seed: u64, dice: &mut Dice, minutes: i64, places: u32) -> Vec<Bar> {
    let first_day = 5_000 + dice.below(15_000) as i64;
    // Prices of about 30,000, 1,000 or 30, the last only where there are digits for it to move in.
    let divisor = dice.pick(&[1.0, 30.0, if places >= 3 { 1_000.0 } else { 1.0 }]);
    let (count, lot) = (dice.pick(&[8, 30, 120]), dice.pick(&[0.1, 1.0, 5_000.0]));
    let units = |price: f64| (price / divisor * 10f64.powi(places as i32)).round() as u64;
    let bar = |(candle, at): (synth::Candle, i64)| Bar {
        time: Timestamp::UNIX_EPOCH + SignedDuration::from_mins(1_440 * first_day + minutes * at),
        prices: [candle.open, candle.high, candle.low, candle.close].map(units),
        volume: (lot * candle.volume) as u64,
    };
    synth::candles(seed).zip(0..count).map(bar).collect()
}

/// Some bars' text in the dialect of `seed`, the rows that it holds, and the flags that say how it is spelled.
pub(crate) fn written(seed: u64) -> (String, Vec<String>, [String; 2]) {
    let dice = &mut Dice::new(seed);
    let minutes = dice.pick(&[1, 60, 240, 1_440]);
    let dialect = Dialect::new(dice, minutes == 1_440);
    let bars = bars(seed, dice, minutes, dialect.places);
    let row = |bar: &Bar| {
        let prices =
            bar.prices.map(|units| (units as f64 / 10u64.pow(dialect.places) as f64).to_string());
        format!("{} {} {}", bar.time, prices.join(" "), bar.volume)
    };
    let order = if dialect.time[0].starts_with("%d") { "dmy" } else { "mdy" };
    let flags = [format!("--date-order {order}"), format!("--decimal {}", dialect.decimal)];
    (dialect.text(&bars, dice), bars.iter().map(row).collect(), flags)
}

pub(crate) fn saved(text: &str, dice: &mut Dice) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    let bytes = match dice.below(8) {
        0 => marked.into(),
        1 => utf16(&marked, u16::to_le_bytes),
        2 => utf16(&marked, u16::to_be_bytes),
        3 => windows_1252(text),
        _ => text.into(),
    };
    match dice.below(8) {
        0 => gzip(bytes),
        1 => zip(bytes),
        _ => bytes,
    }
}

#[test]
fn bars_come_back_from_any_dialect() {
    let (seeds, mut asked) = (seeds(600), 0);
    for seed in seeds.clone() {
        let (text, rows, settling) = written(seed);
        let (file, mut flags) = (saved(&text, &mut Dice::new(!seed)), String::new());
        let context = format!("seed {seed}\n{}\n", start_of(text.as_bytes()).replace('\r', "\n"));
        let loaded = loop {
            let message = match attempt(&file, &flags) {
                Ok(loaded) => break loaded,
                Err(error) => error.to_string(),
            };
            let is_asked_for =
                |flag: &&String| message.contains("settles it") && message.contains(*flag);
            let flag = settling.iter().find(is_asked_for).filter(|flag| !flags.contains(*flag));
            flags += &format!(" {}", flag.unwrap_or_else(|| panic!("{context}{message}")));
        };
        assert_eq!(loaded.rows(), rows, "{context}{:?}", loaded.notes);
        asked += u64::from(!flags.is_empty());
    }
    assert!((1..seeds.end / 4).contains(&asked), "{asked} of the files needed a flag");
}
