//! The table of settings. Flags, strategy files, Python's keywords and the docs' table all come from
//! it, and so does [`Spec`], which has each setting as a typed and checked value.

use jiff::civil::Time;
use jiff::tz::TimeZone;
use ladder_core::{Fill, Metric};

use crate::error::{Place, RuleError};
use crate::others::Other;
use crate::param::Param;
use crate::values::{self, Placed, Pooling, Shard};

/// A way to use some settings. Each takes only some of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Command {
    /// Reading a price file.
    Inspect,
    /// Running one point.
    Replay,
    /// Running a grid.
    Sweep,
    /// Checking a grid's winner for luck.
    Validate,
}

/// Some settings' heading, and the commands that take them.
type Group = (&'static str, &'static [Command]);

use Command::{Inspect, Replay, Sweep, Validate};
const STRATEGY: Group = ("Strategy", &[Replay, Sweep, Validate]);
const EXECUTION: Group = ("Execution", STRATEGY.1);
const ORDERS: Group = ("Orders", STRATEGY.1);
const PORTFOLIO: Group = ("Portfolio", STRATEGY.1);
const LONG_RUNS: Group = ("Points and rows", &[Sweep]);
const ROWS: Group = ("Points and rows", &[Sweep, Validate]);
const CHECKS: Group = ("Checks", &[Validate]);
const READING: Group = ("Reading", &[Inspect, Replay, Sweep, Validate]);

/// The type of a field of [`Spec`]. One with a default always has a value.
macro_rules! field {
    ($type:ty) => { Option<$type> };
    ($type:ty, $default:literal) => { $type };
}

macro_rules! settings {
    ($($key:ident, $name:literal $value:literal $(= $default:literal)?, $group:ident,
        $field:ident: $type:ty = $parse:ident, $help:literal;)*) => {
        /// A setting, by the name of its flag.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Key {
            $(#[doc = $help] $key,)*
        }

        impl Key {
            /// Every setting.
            pub const ALL: &[Key] = &[$(Key::$key,)*];

            /// The flag's name, without `--`. A strategy file uses the same.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// What stands for its value in help, such as `RULE` or `N`. A switch has `BOOL`.
            pub fn value_name(self) -> &'static str {
                [$($value),*][self as usize]
            }

            /// What it does, in one line.
            pub fn help(self) -> &'static str {
                [$($help),*][self as usize]
            }

            /// The text that stands for it while it is not set, if any does.
            pub fn default_text(self) -> Option<&'static str> {
                [$(None$(.or(Some($default)))?),*][self as usize]
            }

            fn group(self) -> Group {
                [$($group),*][self as usize]
            }
        }

        /// Settings as typed values. A rule stays text with its place, since it is read against the bars.
        #[derive(Clone, Debug)]
        pub struct Spec {
            $(#[doc = $help] pub $field: field!($type $(, $default)?),)*
            pub(crate) lets: Vec<(String, Place)>,
            pub(crate) params: Vec<Param>,
            /// The other symbols.
            pub others: Vec<Other>,
        }

        impl Spec {
            /// With no lets, parameters or other symbols yet. `place` has every setting that has a default.
            pub(crate) fn parse(place: impl Fn(Key) -> Option<Place>) -> Result<Self, RuleError> {
                Ok(Self {
                    $($field: place(Key::$key).map(values::$parse).transpose()?
                        $(.expect(concat!("the default is ", $default)))?,)*
                    lets: Vec::new(),
                    params: Vec::new(),
                    others: Vec::new(),
                })
            }
        }
    };
}

// The key, the flag with its value and default, the group, the field of `Spec` with the function
// of `values` that reads it, and the help. Results list them in this order, so a new one goes last.
settings! {
    Long, "long" "RULE", STRATEGY, long: Place = rule,
        "When to be long, such as 'close > sma(close, n)'";
    Short, "short" "RULE", STRATEGY, short: Place = rule, "When to be short";
    ExitLong, "exit-long" "RULE", STRATEGY, exit_long: Place = rule, "When to leave a long";
    ExitShort, "exit-short" "RULE", STRATEGY, exit_short: Place = rule, "When to leave a short";
    Fill, "fill" "FILL", EXECUTION, fill: Placed<Fill> = fill,
        "next-open, next-close or close. Unless set it is next-open, if there are opens";
    StopLoss, "stop-loss" "EXPR", EXECUTION, stop_loss: Place = rule,
        "Stop as a fraction of the entry price: 2%, '2 * atr(14) / close'";
    TakeProfit, "take-profit" "EXPR", EXECUTION, take_profit: Place = rule,
        "Target as a fraction of the entry price";
    Trail, "trail" "EXPR", EXECUTION, trail: Place = rule,
        "Trailing stop as a fraction of the best price since the entry";
    MaxBars, "max-bars" "EXPR", EXECUTION, max_bars: Place = rule,
        "Leave a position after this many bars";
    FlatAt, "flat-at" "HH:MM", EXECUTION, flat_at: Placed<Time> = time_of_day,
        "Be flat by this time of each day";
    CloseAtEnd, "close-at-end" "BOOL", EXECUTION, close_at_end: bool = switch,
        "Close the last position at the last close";
    Fee, "fee" "EXPR" = "0", EXECUTION, fee: Place = rule, "Fee on each side, such as 0.05%, 5bp or '0.005 / close'";
    Slippage, "slippage" "EXPR" = "0", EXECUTION, slippage: Place = rule,
        "How far each fill moves against you, as a fraction of the price";
    Size, "size" "EXPR" = "1", EXECUTION, size: Place = rule, "Fraction of equity in each trade";
    Start, "start" "WHEN", EXECUTION, start: Place = rule,
        "First date, time or bar number to trade, or warm for the first at which every point is ready";
    End, "end" "WHEN", EXECUTION, end: Place = rule, "Last date, time or bar number to trade";
    Tz, "tz" "ZONE", READING, tz: Placed<TimeZone> = zone,
        "The clock of the rules and of --resample, such as America/New_York, in place of the file's";
    BarsPerYear, "bars-per-year" "N", EXECUTION, bars_per_year: f64 = positive,
        "For annual figures, in place of what the file's times give";
    Where, "where" "RULE", STRATEGY, only_where: Place = rule,
        "Keep only the points that meet this, such as 'fast < slow'";
    Sample, "sample" "N", ROWS, sample: u64 = count, "Run N distinct points drawn from the grid";
    Seed, "seed" "N", ROWS, seed: u64 = whole, "Seed of that draw and of the shuffles, which is 0 unless set";
    Shard, "shard" "I/N", ROWS, shard: Shard = shard,
        "Run the I-th of N even parts of the grid, counted from 1";
    Rank, "rank" "METRIC" = "sharpe", ROWS, rank: Place = rule,
        "Sort by this metric, best first, or by an expression such as 'cagr - max_drawdown / 2'";
    Top, "top" "N", ROWS, top: u64 = count,
        "Keep the N best rows. Without it a table shows 20, and any other output has all";
    MinTrades, "min-trades" "N", ROWS, min_trades: u64 = whole, "Drop rows with fewer closed trades";
    Metrics, "metrics" "LIST" = "trades,pnl_pp,total_return,sharpe,max_drawdown", ROWS,
        metrics: Vec<Metric> = metrics, "Names with commas, or all";
    Folds, "folds" "N" = "12", CHECKS, folds: u64 = blocks,
        "Test blocks, each traded by the best point of the blocks before it";
    Train, "train" "N" = "3", CHECKS, train: u64 = blocks,
        "Blocks that each fold chooses its point on";
    Anchored, "anchored" "BOOL" = "false", CHECKS, anchored: bool = switch,
        "Choose on every block from the first";
    Columns, "columns" "ROLES", READING, columns: String = text,
        "Columns by name or position from 1: time=Datum,close=5";
    DateOrder, "date-order" "ORDER", READING, date_order: String = text,
        "dmy, mdy or ymd, where the dates do not show which";
    Decimal, "decimal" "MARK", READING, decimal: String = text,
        "The decimal mark, . or , where the numbers do not show which";
    FileTz, "file-tz" "ZONE", READING, file_tz: String = text,
        "The zone of times that name none, in place of UTC";
    Symbol, "symbol" "NAME", READING, symbol: String = text,
        "The symbol to read, from a file with several";
    Adjusted, "adjusted" "BOOL", READING, adjusted: bool = switch,
        "Scale the prices to the adjusted close";
    SkipBadRows, "skip-bad-rows" "BOOL", READING, skip_bad_rows: bool = switch,
        "Drop faulty rows, and count them in a note";
    Holes, "holes" "HOW", READING, holes: String = text,
        "hold or zero, to fill holes in the other columns";
    Resample, "resample" "SPAN", READING, resample: String = text,
        "Build coarser bars, such as 15m, 1h, 1d, 1w or 1mo";
    Shuffles, "shuffles" "N" = "199", CHECKS, shuffles: u64 = whole,
        "The most times to repeat the sweep on the bars in a random order, or 0 for none";
    Encoding, "encoding" "NAME", READING, encoding: String = text,
        "The text's encoding, such as gbk or shift_jis, where the guess is wrong";
    DateFormat, "date-format" "FORMAT", READING, date_format: String = text,
        "The form of the dates, such as '%b %y', where it is not found";
    Stamped, "stamped" "END", READING, stamped: String = text,
        "start or end: which end of its bar each time is";
    DayStarts, "day-starts" "HH:MM", READING, day_starts: Placed<i64> = day_start,
        "When the days of --resample and of the rules' periods start, and the shorter periods in them";
    WeekStarts, "week-starts" "DAY", READING, week_starts: Placed<i64> = week_start,
        "The day on which their weeks start, from mon to sun";
    StopPrice, "stop-price" "EXPR", ORDERS, stop_price: Place = rule,
        "Stop at a price, read at each close: 'at_entry(low)', 'best_price - 3 * atr(22)'";
    TargetPrice, "target-price" "EXPR", ORDERS, target_price: Place = rule,
        "Target at a price, read at each close";
    Ratchet, "ratchet" "BOOL", ORDERS, ratchet: bool = switch,
        "Keep the tightest stop price that the trade has had";
    EntryLimit, "entry-limit" "EXPR", ORDERS, entry_limit: Place = rule,
        "Enter by a limit order at this price, good for the next bar";
    EntryStop, "entry-stop" "EXPR", ORDERS, entry_stop: Place = rule,
        "Enter by a stop order at this price, good for the next bar";
    NoReverse, "no-reverse" "BOOL", ORDERS, no_reverse: bool = switch,
        "Pass over the other side's entry while a position is held";
    Cooldown, "cooldown" "EXPR", ORDERS, cooldown: Place = rule,
        "The fewest bars from an exit to the next entry";
    Carry, "carry" "EXPR", EXECUTION, carry: Place = rule,
        "Yearly cost of holding, such as 3% or 'if(side < 0, 2%, 0)'";
    Positions, "positions" "EXPR", PORTFOLIO, positions: Place = rule,
        "Trade the files in one account, with at most this many positions, each of 1/N unless --size is set";
    Score, "score" "EXPR", PORTFOLIO, score: Place = rule, "Which entries take the free slots: the highest first";
    Weight, "weight" "EXPR", PORTFOLIO, weight: Place = rule,
        "Trade the files in one account, to this share of equity for each symbol";
    Rebalance, "rebalance" "RULE", PORTFOLIO, rebalance: Place = rule,
        "The closes at which --weight is read, such as 'ends(1mo)'. Unless set it is every close";
    Leverage, "leverage" "EXPR", PORTFOLIO, leverage: Place = rule,
        "The most that all positions may come to, as a multiple of equity. Unless set it is 1";
    Benchmark, "benchmark" "SYMBOL", PORTFOLIO, benchmark: Place = rule,
        "The symbol to buy and hold, in place of all of them in equal weights";
    Keep, "keep" "RULE", ROWS, keep: Place = rule,
        "Drop rows that do not meet this, such as 'max_drawdown < 20% and trades >= 30'";
    Pool, "pool" "HOW", ROWS, pool: Placed<Pooling> = pooling,
        "median, mean or worst: run each file alone, and give one row a point";
    Checkpoint, "checkpoint" "FILE", LONG_RUNS, checkpoint: String = text,
        "Save finished work here every few seconds, and go on from it";
}

impl Spec {
    /// Whether `start` is `warm`, which only the whole grid can give a bar to.
    pub fn starts_warm(&self) -> bool {
        self.start.as_ref().is_some_and(|place| place.text().trim() == "warm")
    }
}

impl Key {
    /// The setting of this [name](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|key| key.name() == name)
    }

    /// The heading that help lists it under.
    pub fn heading(self) -> &'static str {
        self.group().0
    }

    /// Whether `command` takes it.
    pub fn is_for(self, command: Command) -> bool {
        self.group().1.contains(&command)
    }

    /// Whether it is `true` or `false`, and so is on where its flag stands alone.
    pub fn is_switch(self) -> bool {
        self.value_name() == "BOOL"
    }
}
