//! What the user wrote, before any of it is checked.

use std::collections::BTreeMap;

use crate::error::{Place, RuleError};

macro_rules! keys {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// A setting, by the name of its flag.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Key {
            $($(#[$doc])* $variant,)*
        }

        impl Key {
            /// Every setting.
            pub const ALL: &[Key] = &[$(Key::$variant,)*];

            /// The flag's name, without `--`. A strategy file uses the same.
            pub fn name(self) -> &'static str {
                match self {
                    $(Key::$variant => $name,)*
                }
            }
        }
    };
}

keys! {
    /// The condition to be long.
    Long = "long",
    /// The condition to be short.
    Short = "short",
    /// The condition to leave a long.
    ExitLong = "exit-long",
    /// The condition to leave a short.
    ExitShort = "exit-short",
    /// When a decision fills: `next-open`, `next-close` or `close`.
    Fill = "fill",
    /// The stop-loss, as a fraction of the entry price.
    StopLoss = "stop-loss",
    /// The target, as a fraction of the entry price.
    TakeProfit = "take-profit",
    /// The trailing stop, as a fraction of the best price since the entry.
    Trail = "trail",
    /// The most bars to hold a position.
    MaxBars = "max-bars",
    /// The time of day by which to be flat, such as `15:55`.
    FlatAt = "flat-at",
    /// Whether to close the last position at the last close: `true` or `false`.
    CloseAtEnd = "close-at-end",
    /// The fee per side, as a fraction of the traded value.
    Fee = "fee",
    /// How far each fill moves against the trader, as a fraction of price.
    Slippage = "slippage",
    /// The fraction of equity put into a trade.
    Size = "size",
    /// The first date, time or bar number to trade.
    Start = "start",
    /// The last date, time or bar number to trade.
    End = "end",
    /// The zone of the clock, such as `America/New_York`.
    Tz = "tz",
    /// The bars in a year, for annual figures.
    BarsPerYear = "bars-per-year",
    /// A condition on parameters that a point must meet.
    Where = "where",
    /// How many distinct points to draw from the grid.
    Sample = "sample",
    /// The seed of that draw.
    Seed = "seed",
    /// The part of the grid to run, as `I/N`.
    Shard = "shard",
    /// The metric that orders the rows.
    Rank = "rank",
    /// How many of the best rows to keep.
    Top = "top",
    /// The fewest closed trades that a row must have.
    MinTrades = "min-trades",
    /// The metrics to work out, separated by commas, or `all`.
    Metrics = "metrics",
    /// For validation: how many test blocks to walk forward through.
    Folds = "folds",
    /// For validation: how many blocks each fold trains on.
    Train = "train",
    /// For validation: whether every fold trains from the first block, `true` or `false`.
    Anchored = "anchored",
    /// For reading: roles for columns, as `time=Datum,close=5`.
    Columns = "columns",
    /// For reading: `dmy` or `mdy`.
    DateOrder = "date-order",
    /// For reading: the decimal mark, `.` or `,`.
    Decimal = "decimal",
    /// For reading: the zone of times that name none.
    FileTz = "file-tz",
    /// For reading: the one symbol to take.
    Symbol = "symbol",
    /// For reading: whether to scale prices to the adjusted close, `true` or `false`.
    Adjusted = "adjusted",
    /// For reading: whether to drop faulty rows, `true` or `false`.
    SkipBadRows = "skip-bad-rows",
    /// For reading: `hold` or `zero`, to fill holes in the other columns.
    Holes = "holes",
    /// For reading: the period of coarser bars to build, such as `1h`.
    Resample = "resample",
}

/// A strategy, its grid and the rows wanted, as text in the flags' own syntax.
///
/// It serialises as a strategy file: each setting under its flag's name, then `let` and `params`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    values: BTreeMap<Key, String>,
    lets: Vec<(String, String)>,
    params: Vec<(String, String)>,
}

impl Settings {
    /// No settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `key` to `text`, as `--key text` does.
    #[must_use]
    pub fn with(mut self, key: Key, text: impl ToString) -> Self {
        self.values.insert(key, text.to_string());
        self
    }

    /// Unsets `key`.
    #[must_use]
    pub fn without(mut self, key: Key) -> Self {
        self.values.remove(&key);
        self
    }

    /// Adds a parameter, as `--param name=values` does. One of the same name is replaced in place.
    #[must_use]
    pub fn with_param(mut self, name: &str, values: impl ToString) -> Self {
        put(&mut self.params, name, values.to_string());
        self
    }

    /// Names an expression, as `--let name=rule` does. One of the same name is replaced in place.
    #[must_use]
    pub fn with_let(mut self, name: &str, rule: impl ToString) -> Self {
        put(&mut self.lets, name, rule.to_string());
        self
    }

    /// The text of `key`, if it is set.
    pub fn get(&self, key: Key) -> Option<&str> {
        self.values.get(&key).map(String::as_str)
    }

    /// Each setting that is set, with its text.
    pub fn iter(&self) -> impl Iterator<Item = (Key, &str)> {
        self.values.iter().map(|(&key, text)| (key, text.as_str()))
    }

    /// Each parameter's name and values, in order.
    pub fn params(&self) -> impl Iterator<Item = (&str, &str)> {
        self.params.iter().map(|(name, text)| (name.as_str(), text.as_str()))
    }

    /// Each let's name and rule, in order.
    pub fn lets(&self) -> impl Iterator<Item = (&str, &str)> {
        self.lets.iter().map(|(name, text)| (name.as_str(), text.as_str()))
    }

    /// Whether `key` is `true`. It fails unless that is unset, `true` or `false`.
    #[doc(hidden)]
    pub fn is_on(&self, key: Key) -> Result<bool, RuleError> {
        let read = |place: Place| {
            choose(&place, "value", &[true, false], |on| if on { "true" } else { "false" })
        };
        self.place(key).map_or(Ok(false), read)
    }

    pub(crate) fn place(&self, key: Key) -> Option<Place> {
        self.get(key).map(|text| Place::new(format!("--{}", key.name()), text))
    }

    pub(crate) fn whole_number(&self, key: Key, least: u64) -> Result<Option<u64>, RuleError> {
        let read = |place: Place| {
            let number = place.text().trim().parse().ok().filter(|&number| number >= least);
            number
                .ok_or_else(|| place.error(format!("this must be a whole number, {least} or more")))
        };
        self.place(key).map(read).transpose()
    }
}

/// The one of `choices` that `place` names. `what` is the kind of thing that they are.
pub(crate) fn choose<T: Copy>(
    place: &Place,
    what: &str,
    choices: &[T],
    name: fn(T) -> &'static str,
) -> Result<T, RuleError> {
    let (typed, names) = (place.text().trim(), choices.iter().map(|&choice| name(choice)));
    choices.iter().copied().find(|&choice| name(choice) == typed).ok_or_else(|| {
        let all = names.clone().collect::<Vec<_>>().join(", ");
        place
            .error(format!("unknown {what} `{typed}`"))
            .with_help(format!("it is one of {all}"))
            .suggest(typed, names)
    })
}

fn put(pairs: &mut Vec<(String, String)>, name: &str, text: String) {
    match pairs.iter_mut().find(|(known, _)| known == name) {
        Some((_, old)) => *old = text,
        None => pairs.push((name.into(), text)),
    }
}
