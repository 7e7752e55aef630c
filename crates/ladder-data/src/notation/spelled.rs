//! A date and a time of day in any usual spelling: its numbers and words are read in turn, and their
//! lengths and order say what each is.

use jiff::civil::Date;
use jiff::fmt::strtime;
use jiff::tz::TimeZone;
use ladder_core::calendar::WEEKDAYS;
use ladder_core::clock::zone;

use super::calendar::{OUT_OF_RANGE, SECOND_NS, is_in_range, midnight_ns};

pub(crate) const NOT_A_TIME: &str = "is not a date or a time";
const MAX_BYTES: usize = 80;
/// How each month's name starts, without accents, in English, German, French, Spanish, Portuguese,
/// Italian and Dutch.
const MONTHS: [&[&str]; 12] = [
    &["jan", "ene", "gen"],
    &["feb", "fev"],
    &["mar", "mrz", "maa", "mrt", "maer"],
    &["apr", "avr", "abr"],
    &["may", "mai", "mag", "mei"],
    &["jun", "juin", "giu"],
    &["jul", "juil", "lug"],
    &["aug", "aou", "ago"],
    &["sep", "set"],
    &["oct", "okt", "out", "ott"],
    &["nov"],
    &["dec", "dez", "dic"],
];
const FILLERS: [&str; 11] = ["t", "st", "nd", "rd", "th", "de", "of", "at", "uhr", "ri", "il"];
/// Only names that mean one offset the world over.
const ZONES: [(&[&str], i32); 9] = [
    (&["pst"], -8),
    (&["pdt"], -7),
    (&["est"], -5),
    (&["edt"], -4),
    (&["z", "utc", "gmt"], 0),
    (&["cet"], 1),
    (&["cest", "eet"], 2),
    (&["eest"], 3),
    (&["jst", "kst"], 9),
];

/// What a time cell says. Errors complete the sentence "this cell …".
#[derive(Default)]
pub(crate) struct Written {
    /// Nanoseconds since 1970 on the cell's own clock, read day first and read month first. The two
    /// are equal where the spelling leaves no doubt, and at least one is there.
    pub(crate) local_ns: [Option<i64>; 2],
    /// How far that clock is ahead of UTC, if the cell says.
    pub(crate) offset_seconds: Option<i32>,
    /// The zone that it names in place of that.
    pub(crate) zone: Option<TimeZone>,
    /// The year has two digits.
    pub(crate) has_short_year: bool,
    pub(crate) positions: Positions,
}

/// How many of a cell's bytes follow the two digits of its hour, of its minutes and of its seconds.
/// Any others of a sound time of day in their place would move the time by just that much.
pub(crate) type Positions = [Option<u8>; 3];

impl Written {
    pub(super) fn at(local_ns: i64, offset_seconds: Option<i32>) -> Self {
        Self { local_ns: [Some(local_ns); 2], offset_seconds, ..Self::default() }
    }

    pub(crate) fn names_a_zone(&self) -> bool {
        self.offset_seconds.is_some() || self.zone.is_some()
    }

    pub(crate) fn any(&self) -> i64 {
        self.local_ns[0].or(self.local_ns[1]).unwrap_or_default()
    }
}

/// The rest of a cell.
struct Cursor<'a>(&'a [u8]);

/// A run of digits: its value, and how many there are.
type Digits = (i64, usize);

impl<'a> Cursor<'a> {
    fn run(&mut self, belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (run, rest) = self.0.split_at(self.0.iter().take_while(|byte| belongs(byte)).count());
        self.0 = rest;
        run
    }

    fn take(&mut self, any: &[u8]) -> bool {
        let is_next = self.0.first().is_some_and(|byte| any.contains(byte));
        self.0 = &self.0[usize::from(is_next)..];
        is_next
    }

    fn digits(&mut self) -> Option<Digits> {
        let run = self.run(u8::is_ascii_digit);
        (1..=18).contains(&run.len()).then(|| {
            (run.iter().fold(0, |value, digit| 10 * value + i64::from(digit - b'0')), run.len())
        })
    }

    /// A time of day in nanoseconds, which starts with `first`: `9:30`, `09:30:00.25`, `0930`, `093000`.
    fn clock(&mut self, (first, length): Digits) -> Option<(i64, Positions)> {
        let two = |cursor: &mut Self| {
            cursor.digits().filter(|&(_, length)| length == 2).map(|(value, _)| value)
        };
        let before = self.0.len();
        let (hour, minute, second) = match length {
            1 | 2 if self.take(b":.h") => {
                (first, Some(two(self)?), if self.take(b":.") { Some(two(self)?) } else { None })
            }
            // Not the hour and an offset, in `09-15`.
            1 | 2 if self.0.starts_with(b"-") => return None,
            1 | 2 => (first, None, None),
            3 | 4 => (first / 100, Some(first % 100), None),
            5 | 6 => (first / 10_000, Some(first / 100 % 100), Some(first % 100)),
            // The digits after the sixth are a fraction of a second.
            7..=10 => {
                let split = 10i64.pow(length as u32 - 6);
                let (ns, _) = Cursor(b"").clock((first / split, 6))?;
                return Some((ns + first % split * (SECOND_NS / split), [None; 3]));
            }
            _ => return None,
        };
        // After an hour and its mark, the minutes end three bytes on. Otherwise they are in `first`.
        let after_minutes =
            if length <= 2 { before.saturating_sub(3) } else { before + (length - 3) / 2 * 2 };
        let position =
            |value: Option<i64>, after: usize| value.filter(|_| hour < 24).map(|_| after as u8);
        let of_hour = position(Some(hour).filter(|_| length % 2 == 0), before + length.max(2) - 2);
        let positions = [of_hour, position(minute, after_minutes), position(second, self.0.len())];
        let mut fraction_ns = 0;
        if second.is_some()
            && matches!(self.0, [b'.' | b',' | b':', b'0'..=b'9', ..])
            && self.take(b".,:")
        {
            let (value, length) = self.digits().filter(|&(_, length)| length <= 9)?;
            fraction_ns = value * 10i64.pow(9 - length as u32);
        }
        let (minute, second) = (minute.unwrap_or(0), second.unwrap_or(0));
        let ns = (3_600 * hour + 60 * minute + second) * SECOND_NS + fraction_ns;
        (minute < 60 && second < 60 && ns <= 86_400 * SECOND_NS).then_some((ns, positions))
    }

    /// `05`, `0530` or `05:30`, in seconds.
    fn offset(&mut self) -> Option<i32> {
        let first = self.digits().filter(|&(_, length)| length <= 4)?;
        self.clock(first).map(|(ns, _)| (ns / SECOND_NS) as i32).filter(|&seconds| seconds < 86_400)
    }
}

#[derive(Default)]
struct Parts {
    numbers: [Digits; 3],
    count: usize,
    month: Option<i64>,
    clock_ns: Option<i64>,
    positions: Positions,
    offset_seconds: Option<i32>,
    zone: Option<TimeZone>,
    is_year_first: bool,
}

impl Parts {
    /// With `has_date` false, the first number is the time of day.
    fn read(cell: &[u8], has_date: bool) -> Option<Self> {
        let (mut parts, mut cursor) = (Self::default(), Cursor(cell));
        while let Some(&next) = cursor.0.first() {
            if next.is_ascii_digit() {
                let digits = cursor.digits()?;
                let is_date_whole =
                    !has_date || parts.count + usize::from(parts.month.is_some()) == 3;
                if is_date_whole || cursor.0.starts_with(b":") {
                    let (ns, positions) =
                        cursor.clock(digits).filter(|_| parts.clock_ns.is_none())?;
                    (parts.clock_ns, parts.positions) = (Some(ns), positions);
                } else {
                    parts.push(digits, &mut cursor)?;
                }
            } else if next.is_ascii_alphabetic() {
                parts.word(&mut cursor)?;
            } else if parts.clock_ns.is_some() && cursor.take(b"+-") {
                // After `GMT` it is the offset from that.
                parts.offset_seconds.is_none_or(|zone| zone == 0).then_some(())?;
                parts.offset_seconds = Some(cursor.offset()? * if next == b'+' { 1 } else { -1 });
            } else if parts.offset_seconds.is_some() && cursor.take(b"[(") {
                // The zone's name, which adds nothing to its offset.
                break;
            } else if !cursor.take(b" -/.,_") {
                return None;
            }
        }
        Some(parts)
    }

    /// A number of the date, or all of them at once as in `20200314` and `202003141509`.
    fn push(&mut self, (value, length): Digits, cursor: &mut Cursor) -> Option<()> {
        // Ten digits or more that start below 19… may be an epoch time of our own day.
        let is_late = value / 10i64.pow(length.max(2) as u32 - 2) >= 19;
        let is_whole_date = matches!((length, is_late), (8 | 12 | 14, _) | (10 | 15.., true));
        if self.count > 0 || self.month.is_some() || !is_whole_date {
            *self.numbers.get_mut(self.count)? = (value, length);
            self.count += 1;
            return Some(());
        }
        let split = 10i64.pow(length as u32 - 8);
        let date = value / split;
        (self.numbers, self.count) =
            ([(date / 10_000, 4), (date / 100 % 100, 2), (date % 100, 2)], 3);
        if length > 8 {
            let (ns, positions) = cursor.clock((value % split, length - 8))?;
            (self.clock_ns, self.positions) = (Some(ns), positions);
        }
        Some(())
    }

    fn word(&mut self, cursor: &mut Cursor) -> Option<()> {
        let word = cursor.run(u8::is_ascii_alphabetic);
        let is = |name: &str| word.eq_ignore_ascii_case(name.as_bytes());
        let starts = |name: &&str| {
            word.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name.as_bytes()))
        };
        if is("am") || is("pm") || ((is("a") || is("p")) && cursor.take(b".") && cursor.take(b"mM"))
        {
            self.positions[0] = None;
            let half_day = 43_200 * SECOND_NS;
            let ns = self.clock_ns.filter(|&ns| ns < half_day + 3_600 * SECOND_NS)?;
            self.clock_ns = Some(
                ns % half_day + if word[0].eq_ignore_ascii_case(&b'p') { half_day } else { 0 },
            );
        } else if let Some((_, hours)) =
            ZONES.iter().find(|(names, _)| names.iter().any(|name| is(name)))
        {
            // `-0500 EST` says one thing twice, and the number is the surer.
            self.offset_seconds.get_or_insert(3_600 * hours);
        } else if is("nian") || is("nyeon") {
            // 年 and 년 follow a year, and 月 and 월 a month.
            self.is_year_first = true;
        } else if (is("yue") || is("weol")) && self.count == 2 && self.numbers[1].0 <= 12 {
            (self.month, self.count) = (Some(self.numbers[1].0), 1);
        } else if let Some(month) = MONTHS.iter().position(|names| names.iter().any(starts)) {
            self.month.replace(month as i64 + 1).is_none().then_some(())?;
        } else if !FILLERS.iter().any(|filler| is(filler)) && !WEEKDAYS.iter().any(starts) {
            return None;
        }
        Some(())
    }

    /// The year, and the month and day as read day first and as read month first.
    fn dates(&self, cell: &[u8]) -> Option<(Digits, [(i64, i64); 2])> {
        Some(match (self.month, &self.numbers[..self.count]) {
            (Some(month), &[year @ (_, 2), (day, 1 | 2)])
            | (None, &[year @ (_, 2), (month, 1 | 2), (day, 1 | 2)])
                if self.is_year_first =>
            {
                (year, [(month, day); 2])
            }
            (Some(month), &[year @ (_, 4), (day, 1 | 2)] | &[(day, 1 | 2), year @ (_, 2 | 4)]) => {
                (year, [(month, day); 2])
            }
            (Some(month), &[year @ (_, 4)]) => (year, [(month, 1); 2]),
            (None, &[year @ (_, 4), (month, 1 | 2), (day, 1 | 2)]) => (year, [(month, day); 2]),
            (None, &[(a, 1 | 2), (b, 1 | 2), year @ (_, 2 | 4)]) => (year, [(b, a), (a, b)]),
            // Not with a dot, which would make a month of many a price.
            (None, &[year @ (_, 4), (month, 2)])
                if matches!(cell, [_, _, _, _, b'-' | b'/', _, _]) =>
            {
                (year, [(month, 1); 2])
            }
            _ => return None,
        })
    }
}

/// In ASCII, so that month names lose their accents and odd spaces become plain ones.
fn parts(cell: &[u8], has_date: bool) -> Option<Parts> {
    if cell.len() > MAX_BYTES {
        return None;
    } else if !cell.is_ascii() {
        let ascii = deunicode::deunicode(&String::from_utf8_lossy(cell));
        return Some(Parts { positions: [None; 3], ..Parts::read(ascii.as_bytes(), has_date)? });
    }
    Parts::read(cell, has_date).or_else(|| {
        let (time, name) =
            str::from_utf8(cell).ok()?.trim_end_matches([']', ')']).rsplit_once([' ', '[', '('])?;
        let parts = Parts::read(time.as_bytes(), has_date)
            .filter(|parts| parts.clock_ns.is_some() || parts.count > 1)?;
        let zone = Some(zone(name)?).filter(|_| parts.offset_seconds.is_none());
        Some(Parts { positions: [None; 3], zone, ..parts })
    })
}

/// With `is_year_first`, a year of two digits is the first number and not the last.
pub(super) fn date_time(cell: &[u8], is_year_first: bool) -> Result<Written, &'static str> {
    let mut parts = parts(cell, true).ok_or(NOT_A_TIME)?;
    parts.is_year_first |= is_year_first;
    let ((year, year_digits), readings) = parts.dates(cell).ok_or(NOT_A_TIME)?;
    // As POSIX reads two digits.
    let year = if year_digits == 4 { year } else { year + if year < 69 { 2_000 } else { 1_900 } };
    let dates = readings.map(|(month, day)| Date::new(year as i16, month as i8, day as i8).ok());
    let local_ns = dates.map(|date| Some(midnight_ns(date?)? + parts.clock_ns.unwrap_or(0)));
    match (dates, local_ns) {
        ([None, None], _) => Err(NOT_A_TIME),
        (_, [None, None]) => Err(OUT_OF_RANGE),
        _ => Ok(Written {
            local_ns,
            offset_seconds: parts.offset_seconds,
            zone: parts.zone,
            has_short_year: year_digits == 2,
            positions: parts.positions,
        }),
    }
}

/// A time in the form that `strptime` calls `format`. A month or day that it lacks is the first.
pub(super) fn by_format(cell: &[u8], format: &str) -> Option<Written> {
    let time = strtime::parse(format, cell).ok()?;
    if let Some(instant) = time.timestamp() {
        let epoch_ns = instant.as_nanosecond().try_into().ok().filter(|&ns| is_in_range(ns))?;
        return Some(Written::at(epoch_ns, Some(0)));
    }
    let first = || Date::new(time.year()?, time.month().unwrap_or(1), time.day().unwrap_or(1)).ok();
    let date = if time.day().or(time.month()).is_some() {
        first()
    } else {
        time.to_date().ok().or_else(first)
    };
    let clock_ns = time.to_time().ok()?.duration_since(jiff::civil::Time::MIN).as_nanos() as i64;
    Some(Written {
        zone: time
            .iana_time_zone()
            .filter(|_| time.offset().is_none())
            .map_or(Some(None), |name| zone(name).map(Some))?,
        has_short_year: format.contains("%y"),
        ..Written::at(midnight_ns(date?)? + clock_ns, time.offset().map(|offset| offset.seconds()))
    })
}

/// A time of day alone, as that time on the first day of 1970.
pub(crate) fn time_of_day(cell: &[u8]) -> Option<Written> {
    let parts = parts(cell, false).filter(|parts| parts.month.is_none())?;
    Some(Written {
        positions: parts.positions,
        zone: parts.zone,
        ..Written::at(parts.clock_ns?, parts.offset_seconds)
    })
}

/// A time of day, with zeros put before it to make `digits`. A spreadsheet drops those of 093000.
pub(crate) fn padded_time_of_day(cell: &[u8], digits: usize) -> Option<Written> {
    match digits.checked_sub(cell.iter().take_while(|&&byte| byte != b' ').count()) {
        Some(zeros @ 1..) if !cell.is_empty() => time_of_day(&[&vec![b'0'; zeros], cell].concat()),
        _ => time_of_day(cell),
    }
}
