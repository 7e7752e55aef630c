//! Seeded settings around the rules: sides, fills, stops, size, costs, the clock and the range.

use ladder_rules::{Key, Settings};

use crate::rules::Writer;

const FRACTIONS: [&str; 8] = ["0", "5bp", "0.2%", "1%", "0.02", "5%", "10%", "120%"];

impl Writer<'_> {
    pub(crate) fn strategy(mut self) -> Settings {
        self.trading();
        self.settings.with(Key::Metrics, "all")
    }

    pub(crate) fn trading(&mut self) {
        self.stops();
        self.sides();
        self.money();
        self.timing();
        if self.dice.percent(35) {
            self.orders();
        }
        if let [first, second, ..] = &self.windows[..]
            && self.dice.percent(25)
        {
            // Each of the two has several values, so some point is always kept.
            self.set(Key::Where, format!("{first} != {second} + 1"));
        }
    }

    pub(crate) fn set(&mut self, key: Key, text: impl ToString) {
        self.settings = std::mem::take(&mut self.settings).with(key, text);
    }

    pub(crate) fn set_constant(&mut self, chance: usize, key: Key, choices: &[&str]) {
        if self.dice.percent(chance) {
            let text = self.constant(choices);
            self.set(key, text);
        }
    }

    pub(crate) fn set_one(&mut self, chance: usize, key: Key, choices: &[&str]) {
        if self.dice.percent(chance) {
            let text = self.dice.pick(choices);
            self.set(key, text);
        }
    }

    fn rule(&mut self) -> String {
        let depth = self.dice.pick(&[0, 0, 0, 1, 1, 1, 2, 2, 3]);
        self.condition(depth)
    }

    fn sides(&mut self) {
        let mut sides = [(Key::Long, Key::ExitLong), (Key::Short, Key::ExitShort)];
        sides.rotate_left(self.dice.below(2));
        let [(enter, exit), (opposite, opposite_exit)] = sides;
        let has_stop = self.settings.iter().next().is_some();
        let entry = self.rule();
        let (reverse, both) = (format!("not {entry}"), self.dice.percent(55));
        self.set(enter, entry);
        if both {
            let entry = if self.dice.percent(35) { reverse.clone() } else { self.rule() };
            self.set(opposite, entry);
            if self.dice.percent(40) {
                let rule = self.rule();
                self.set(opposite_exit, rule);
            }
        }
        if !(both || has_stop) || self.dice.percent(40) {
            let rule = if self.dice.percent(30) { reverse } else { self.rule() };
            self.set(exit, rule);
        }
    }

    fn stops(&mut self) {
        if self.dice.percent(50) {
            for key in [Key::StopLoss, Key::TakeProfit, Key::Trail] {
                let text = match self.dice.below(20) {
                    0..=6 => self.constant(&FRACTIONS),
                    7 => "if(side > 0, 1%, 0)".into(),
                    8..=10 => self.distance(),
                    _ => continue,
                };
                self.set(key, text);
            }
        }
        self.set_constant(20, Key::MaxBars, &["0", "1", "2", "5", "20", "64", "100"]);
    }

    pub(crate) fn costs(&mut self) {
        if self.dice.percent(12) {
            self.varying_costs();
        } else {
            self.set_constant(50, Key::Fee, &["-1bp", "0", "0.0001", "0.045%", "10bp", "2%"]);
            self.set_constant(30, Key::Slippage, &["0", "1bp", "0.02%", "1%"]);
        }
    }

    fn money(&mut self) {
        self.costs();
        self.set_constant(22, Key::Size, &["0", "0.1", "0.5", "1", "2", "5", "40"]);
        if self.settings.get(Key::Size).is_none() && self.dice.percent(12) {
            let size = match self.dice.below(4) {
                0 => "1 + side / 2".into(),
                _ => format!("1% / ({})", self.distance()),
            };
            self.set(Key::Size, size);
        }
    }

    pub(crate) fn timing(&mut self) {
        let fills = ["next-open", "next-close", "close"];
        self.set_one(75, Key::Fill, &fills[usize::from(!self.has("open"))..]);
        self.set_one(25, Key::CloseAtEnd, &["true"]);
        self.set_one(20, Key::BarsPerYear, &["1", "252", "525600"]);
        if self.bars.times().is_some() {
            self.set_one(8, Key::DayStarts, &["17:00", "09:15"]);
            self.set_one(20, Key::Tz, &["America/New_York", "UTC"]);
            // Some bar must start before that time, and at +05:30 the first starts at 20:00.
            let ahead = self.bars.times().is_some_and(|times| times.offset_seconds(0) > 0);
            self.set_one(18, Key::FlatAt, &["15:55", "20:30", "23:59"][usize::from(ahead)..]);
        }
        let mut ends = [(); 2].map(|()| self.dice.below(self.bars.count()));
        ends.sort_unstable();
        for (key, bar) in [Key::Start, Key::End].into_iter().zip(ends) {
            if self.dice.percent(14) {
                let time = self.bars.times().map(|times| utc(times.epoch_ns()[bar]));
                self.set(key, time.unwrap_or(bar.to_string()));
            }
        }
    }
}

pub(crate) fn write_flags(settings: &Settings, f: &mut std::fmt::Formatter) -> std::fmt::Result {
    settings.params().try_for_each(|(name, text)| write!(f, "\n  --param '{name}={text}'"))?;
    settings.lets().try_for_each(|(name, text)| write!(f, "\n  --let '{name}={text}'"))?;
    settings.iter().try_for_each(|(key, text)| write!(f, "\n  --{} '{text}'", key.name()))
}

/// A whole minute of the years 1970 to 2099, in RFC 3339.
fn utc(epoch_ns: i64) -> String {
    let minutes = epoch_ns / 60_000_000_000;
    let (mut year, mut month, mut day) = (1970, 0, minutes / 1_440);
    loop {
        let february = 28 + i64::from(year % 4 == 0);
        let days = [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if day < days {
            let (hour, minute) = (minutes / 60 % 24, minutes % 60);
            return format!("{year}-{:02}-{:02}T{hour:02}:{minute:02}:00Z", month + 1, day + 1);
        }
        (year, month, day) = (year + i32::from(month == 11), (month + 1) % 12, day - days);
    }
}
