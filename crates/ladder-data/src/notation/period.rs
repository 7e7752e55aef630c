//! The periods of coarser bars, counted from 1970.

use jiff::civil::Date;

use super::calendar::{DAY_NS, HOUR_NS, SECOND_NS, civil, midnight_ns};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Period {
    Fixed { ns: i64 },
    Weeks { ns: i64 },
    Months(i32),
}

impl Period {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        let count = count.parse::<i32>().ok().filter(|&count| count > 0)?;
        let of = |unit_ns: i64| unit_ns.checked_mul(count.into());
        Some(match unit.trim() {
            "s" => Period::Fixed { ns: of(SECOND_NS)? },
            "m" | "min" => Period::Fixed { ns: of(60 * SECOND_NS)? },
            "h" | "H" => Period::Fixed { ns: of(HOUR_NS)? },
            "d" | "D" => Period::Fixed { ns: of(DAY_NS)? },
            "w" | "W" => Period::Weeks { ns: of(7 * DAY_NS)? },
            "mo" => Period::Months(count),
            _ => return None,
        })
    }

    /// The start of the period that holds `local_ns`, on the same clock. Weeks start `week_start`
    /// days after Monday. Where days have a start of their own, shorter periods count from that.
    pub(crate) fn start(
        self,
        local_ns: i64,
        day_start_ns: Option<i64>,
        week_start: i64,
    ) -> Option<i64> {
        let shifted_ns = local_ns.checked_sub(day_start_ns.unwrap_or(0))?;
        let past_ns = match self {
            Period::Fixed { ns } if ns < DAY_NS && day_start_ns.is_some() => {
                shifted_ns.rem_euclid(DAY_NS) % ns
            }
            Period::Fixed { ns } => shifted_ns.rem_euclid(ns),
            // 1970 began on a Thursday.
            Period::Weeks { ns } => {
                shifted_ns.checked_add((3 - week_start) * DAY_NS)?.rem_euclid(ns)
            }
            Period::Months(months) => {
                let date = civil(shifted_ns).date();
                let since = 12 * (i32::from(date.year()) - 1970) + i32::from(date.month()) - 1;
                let since = since.div_euclid(months).checked_mul(months)?;
                let year = (1970 + since.div_euclid(12)).try_into().ok()?;
                shifted_ns.checked_sub(midnight_ns(
                    Date::new(year, since.rem_euclid(12) as i8 + 1, 1).ok()?,
                )?)?
            }
        };
        local_ns.checked_sub(past_ns)
    }
}
