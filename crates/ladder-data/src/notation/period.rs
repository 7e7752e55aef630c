//! The periods of coarser bars, counted from 1970.

use jiff::civil::Date;

use super::calendar::{DAY_NS, HOUR_NS, SECOND_NS, civil, midnight_ns};

/// 1970 began on a Thursday, and weeks begin on a Monday.
const FIRST_MONDAY_NS: i64 = -3 * DAY_NS;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Period {
    Fixed { ns: i64, origin_ns: i64 },
    Months(i32),
}

impl Period {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        let count = count.parse::<i32>().ok().filter(|&count| count > 0)?;
        let (unit_ns, origin_ns) = match unit.trim() {
            "s" => (SECOND_NS, 0),
            "m" | "min" => (60 * SECOND_NS, 0),
            "h" | "H" => (HOUR_NS, 0),
            "d" | "D" => (DAY_NS, 0),
            "w" | "W" => (7 * DAY_NS, FIRST_MONDAY_NS),
            "mo" => return Some(Period::Months(count)),
            _ => return None,
        };
        Some(Period::Fixed { ns: unit_ns.checked_mul(count.into())?, origin_ns })
    }

    /// The start of the period that holds `local_ns`, on the same clock.
    pub(crate) fn start(self, local_ns: i64) -> Option<i64> {
        match self {
            Period::Fixed { ns, origin_ns } => {
                local_ns.checked_sub(local_ns.checked_sub(origin_ns)?.rem_euclid(ns))
            }
            Period::Months(months) => {
                let date = civil(local_ns).date();
                let since = 12 * (i32::from(date.year()) - 1970) + i32::from(date.month()) - 1;
                let since = since.div_euclid(months).checked_mul(months)?;
                let year = (1970 + since.div_euclid(12)).try_into().ok()?;
                midnight_ns(Date::new(year, since.rem_euclid(12) as i8 + 1, 1).ok()?)
            }
        }
    }
}
