//! The figures by which a backtest is judged.

macro_rules! metrics {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// One figure of a backtest.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Metric {
            $($(#[$doc])* $variant,)*
        }

        impl Metric {
            /// Every metric.
            pub const ALL: &[Metric] = &[$(Metric::$variant,)*];

            /// What flags and output call it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Metric::$variant => $name,)*
                }
            }
        }
    };
}

metrics! {
    /// Closed trades.
    Trades = "trades",
    /// The sum of the closed trades' returns after costs, in percentage points, with no compounding.
    PnlPp = "pnl_pp",
    /// Final equity, less 1.
    TotalReturn = "total_return",
    /// The compound annual growth rate.
    Cagr = "cagr",
    /// The annual Sharpe ratio of the per-bar returns, with no risk-free rate.
    Sharpe = "sharpe",
    /// The annual Sortino ratio of the per-bar returns.
    Sortino = "sortino",
    /// The largest fall of closing equity from its peak, as a positive fraction.
    MaxDrawdown = "max_drawdown",
    /// `cagr / max_drawdown`.
    Calmar = "calmar",
    /// The share of closed trades that left equity higher.
    WinRate = "win_rate",
    /// The winning trades' returns over the losing trades' returns.
    ProfitFactor = "profit_factor",
    /// The share of bars at whose close a position is held.
    Exposure = "exposure",
    /// Exits on a bar that touched both stop and target.
    Ambiguous = "ambiguous",
    /// 1 if equity fell to 0 or less, and otherwise 0.
    Ruined = "ruined",
}

impl Metric {
    /// Whether the lowest value ranks first.
    pub fn lower_is_better(self) -> bool {
        matches!(self, Metric::MaxDrawdown | Metric::Ambiguous | Metric::Ruined)
    }
}

/// A backtest's figures. One that is undefined, overflows or was not asked for has no value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Metrics {
    values: [Option<f64>; Metric::ALL.len()],
    held_a_position: bool,
}

impl Metrics {
    /// The `wanted` metrics, each from `value`. A value that is not finite becomes none.
    pub fn new(held_a_position: bool, wanted: &[Metric], value: impl Fn(Metric) -> f64) -> Self {
        let mut values = [None; Metric::ALL.len()];
        for &metric in wanted {
            // Adding 0 turns −0 into 0.
            values[metric as usize] = Some(value(metric) + 0.0).filter(|value| value.is_finite());
        }
        Self { values, held_a_position }
    }

    /// The value of `metric`, which is finite.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.values[metric as usize]
    }

    /// Whether any position was ever opened. A row that opened none ranks last.
    pub fn held_a_position(&self) -> bool {
        self.held_a_position
    }

    /// The same figures, with only those `wanted`.
    #[must_use]
    pub fn only(&self, wanted: &[Metric]) -> Self {
        Self::new(self.held_a_position, wanted, |metric| self.get(metric).unwrap_or(f64::NAN))
    }
}
