//! The figures by which a backtest is judged.

use crate::value::Unit;

/// What an engine has to follow, for the sake of one metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    /// The number of trades.
    Trades,
    /// The bars held, and the ambiguous exits.
    Counts,
    /// Each trade's move in price.
    Moves,
    /// Each trade's return.
    TradeReturns,
    /// Equity at each close. So does each of those below.
    Equity,
    /// Its peaks.
    Drawdown,
    /// Each bar's return.
    Returns,
    /// Those, and the ones below 0 apart.
    Downside,
    /// Equity at each close in turn, and at each fill.
    Path,
}

impl Needs {
    /// Whether any of `metrics` needs one of `these`.
    pub fn any(metrics: &[Metric], these: &[Needs]) -> bool {
        metrics.iter().any(|&metric| these.contains(&Self::of(metric)))
    }
}

/// Which value of a metric ranks first.
enum Best {
    Lowest,
    Highest,
    /// It divides by losses, and a gain with none beats every value.
    HighestOverLosses,
}

macro_rules! metrics {
    ($($(#[$doc:meta])* $variant:ident: $name:literal, $label:literal, $unit:ident, $best:ident, $needs:ident;)*) => {
        /// Those of [`Metric::ALL`], and then those that only some studies have.
        pub const EVERY_METRIC: &[Metric] = &[$(Metric::$variant,)*];

        /// One figure of a backtest.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Metric {
            $($(#[$doc])* $variant,)*
        }

        /// A [`Metric`] that an engine can match on with no wildcard, so that it has a formula for each.
        #[derive(Clone, Copy, Debug)]
        pub enum Formula {
            $($(#[$doc])* $variant,)*
        }

        impl Metric {
            /// Every metric that any backtest has.
            pub const ALL: &[Metric] = EVERY_METRIC.split_at(Metric::Symbols as usize).0;

            /// What flags and output call it.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// Its name for people.
            pub fn label(self) -> &'static str {
                [$($label),*][self as usize]
            }

            /// What it measures.
            pub fn unit(self) -> Unit {
                [$(Unit::$unit),*][self as usize]
            }

            /// Whether the lowest value ranks first.
            pub fn lower_is_better(self) -> bool {
                [$(matches!(Best::$best, Best::Lowest)),*][self as usize]
            }

            fn is_over_losses(self) -> bool {
                [$(matches!(Best::$best, Best::HighestOverLosses)),*][self as usize]
            }

            /// Whether it is a figure of equity alone, and so means something for buy and hold.
            pub fn is_of_equity(self) -> bool {
                let is_of_trades = matches!(self, Metric::Turnover | Metric::ExcessReturn);
                Needs::of(self) >= Needs::Equity && self != Metric::Ruined && !is_of_trades
            }
        }

        impl Formula {
            /// That of `metric`.
            pub fn of(metric: Metric) -> Self {
                [$(Self::$variant),*][metric as usize]
            }
        }

        impl Needs {
            /// Those of `metric`.
            pub fn of(metric: Metric) -> Self {
                [$(Self::$needs),*][metric as usize]
            }
        }
    };
}

// The name, the label, the unit, which value is best, and what it needs. A new one goes before `Symbols`.
metrics! {
    /// Closed trades.
    Trades: "trades", "Trades", Count, Highest, Trades;
    /// The sum of the closed trades' returns after costs, in percentage points, with no compounding.
    PnlPp: "pnl_pp", "Profit and loss", Points, Highest, Moves;
    /// Final equity, less 1.
    TotalReturn: "total_return", "Total return", Fraction, Highest, Equity;
    /// The compound annual growth rate.
    Cagr: "cagr", "Compound growth", AnnualFraction, Highest, Equity;
    /// The annual Sharpe ratio of the per-bar returns, with no risk-free rate.
    Sharpe: "sharpe", "Sharpe ratio", AnnualRatio, Highest, Returns;
    /// The annual Sortino ratio of the per-bar returns.
    Sortino: "sortino", "Sortino ratio", AnnualRatio, HighestOverLosses, Downside;
    /// The largest fall of closing equity from its peak, as a positive fraction.
    MaxDrawdown: "max_drawdown", "Max drawdown", Fraction, Lowest, Drawdown;
    /// `cagr / max_drawdown`.
    Calmar: "calmar", "Calmar ratio", AnnualRatio, HighestOverLosses, Drawdown;
    /// The share of closed trades that left equity higher.
    WinRate: "win_rate", "Win rate", Fraction, Highest, TradeReturns;
    /// The winning trades' returns over the losing trades' returns.
    ProfitFactor: "profit_factor", "Profit factor", Ratio, HighestOverLosses, TradeReturns;
    /// The share of bars at whose close a position is held.
    Exposure: "exposure", "Exposure", Fraction, Highest, Counts;
    /// Trades on a bar whose path had to be guessed, as where it touched both stop and target.
    Ambiguous: "ambiguous", "Ambiguous exits", Count, Lowest, Counts;
    /// 1 if equity fell to 0 or less, and otherwise 0.
    Ruined: "ruined", "Ruined", Flag, Lowest, Equity;
    /// The mean number of positions held at a close.
    Positions: "positions", "Positions held", Ratio, Highest, Counts;
    /// A year's traded value, with each fill as a share of equity at the close before it.
    Turnover: "turnover", "Turnover", AnnualRatio, Lowest, Path;
    /// The closed trades' mean return.
    AvgTrade: "avg_trade", "Average trade", Fraction, Highest, TradeReturns;
    /// The closed trades' mean bars from entry to exit.
    AvgBars: "avg_bars", "Average bars held", Ratio, Highest, Counts;
    /// The annual standard deviation of the per-bar returns.
    Volatility: "volatility", "Volatility", AnnualFraction, Lowest, Returns;
    /// The most closes in a row below an earlier peak.
    DrawdownBars: "drawdown_bars", "Longest drawdown", Number, Lowest, Path;
    /// `total_return`, less that of buy and hold.
    ExcessReturn: "excess_return", "Excess return", Fraction, Highest, Equity;
    /// The files of a pooled row.
    Symbols: "symbols", "Symbols", Count, Highest, Trades;
    /// The share of those on which it gained.
    Profitable: "profitable", "Profitable symbols", Fraction, Highest, Trades;
    /// The value of a `rank` that is an expression.
    Score: "score", "Score", Score, Highest, Trades;
}

/// A backtest's figures. One that is undefined, overflows or was not asked for has no value.
#[derive(Clone, Copy, Debug)]
pub struct Metrics {
    /// NaN for none, and +∞ for one that is unbounded.
    values: [f64; EVERY_METRIC.len()],
    held_a_position: bool,
    is_ruined: bool,
}

/// Two are equal if their values are, and both or neither held a position.
impl PartialEq for Metrics {
    fn eq(&self, other: &Self) -> bool {
        self.held_a_position == other.held_a_position
            && EVERY_METRIC.iter().all(|&metric| self.get(metric) == other.get(metric))
    }
}

impl Metrics {
    /// The `wanted` metrics, each from `value`. A value that is not finite becomes none, and +∞ makes a
    /// ratio over losses [unbounded](Self::is_unbounded).
    pub fn new(held_a_position: bool, wanted: &[Metric], value: impl Fn(Metric) -> f64) -> Self {
        let mut values = [f64::NAN; EVERY_METRIC.len()];
        for &metric in wanted {
            // Adding 0 turns −0 into 0.
            let value = value(metric) + 0.0;
            if value.is_finite() || value == f64::INFINITY && metric.is_over_losses() {
                values[metric as usize] = value;
            }
        }
        Self { values, held_a_position, is_ruined: values[Metric::Ruined as usize] > 0.0 }
    }

    /// The value of `metric`, which is finite.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        Some(self.values[metric as usize]).filter(|value| value.is_finite())
    }

    /// The same as [`new`](Self::new) takes it: NaN for none, and +∞ where it is unbounded.
    pub fn number(&self, metric: Metric) -> f64 {
        self.values[metric as usize]
    }

    /// Whether `metric` has no value only because the run gained and never lost. It then ranks first.
    pub fn is_unbounded(&self, metric: Metric) -> bool {
        self.number(metric) == f64::INFINITY
    }

    /// Whether any position was ever opened. A row that opened none ranks last.
    pub fn held_a_position(&self) -> bool {
        self.held_a_position
    }

    /// Whether equity is known to have reached 0. That is known of a ranked row and of one with any figure
    /// of equity, whether or not [`Metric::Ruined`] was asked for.
    pub fn is_ruined(&self) -> bool {
        self.is_ruined
    }

    /// The same figures, with `metric` at `value`, which is taken as [`new`](Self::new) takes it.
    #[must_use]
    pub fn with(mut self, metric: Metric, value: f64) -> Self {
        self.values[metric as usize] = Self::new(false, &[metric], |_| value).number(metric);
        self
    }

    /// The same figures, with only those `wanted`.
    #[must_use]
    pub fn only(&self, wanted: &[Metric]) -> Self {
        let only = Self::new(self.held_a_position, wanted, |metric| self.number(metric));
        Self { is_ruined: self.is_ruined, ..only }
    }
}
