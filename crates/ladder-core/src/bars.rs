//! Price bars in time order, one column a field.

pub(crate) mod times;

pub use self::times::Times;

/// The columns whose values are prices, and so positive at every bar.
const PRICE_COLUMNS: [&str; 4] = ["open", "high", "low", "close"];

/// Bars that hold what every engine relies on: at least one bar, a `close` column, positive finite
/// prices, highs and lows that cover the opens and closes, and times that rise.
#[derive(Clone, Debug, PartialEq)]
pub struct Bars {
    times: Option<Times>,
    columns: Vec<Column>,
    close_at: usize,
}

/// A named series with one value a bar. It may start late, and may have holes.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    name: String,
    values: Vec<f64>,
    first_bar: usize,
    /// The bars after the first whose values are missing.
    holes: Vec<usize>,
}

/// Why columns do not make [`Bars`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum BarsError {
    #[error("there is no `close` column")]
    NoClose,
    #[error("there are no bars")]
    Empty,
    #[error("two columns are named `{0}`")]
    RepeatedName(String),
    #[error("`{column}` has {values} values for {bars} bars")]
    #[non_exhaustive]
    Ragged { column: String, values: usize, bars: usize },
    #[error("`{column}` at bar {bar} is {value}, and a price must be a positive finite number")]
    #[non_exhaustive]
    BadPrice { column: String, bar: usize, value: f64 },
    #[error("the high and low at bar {0} do not cover its open and close")]
    Uncovered(usize),
    #[error("the time at bar {0} is not after the one before it")]
    TimeOrder(usize),
}

impl Column {
    /// A column in which each value that is not finite is missing.
    pub fn new(name: impl Into<String>, mut values: Vec<f64>) -> Self {
        let first_bar = values.iter().position(|v| v.is_finite()).unwrap_or(values.len());
        let mut holes = Vec::new();
        if !all_finite(&values) {
            holes.extend((first_bar..values.len()).filter(|&bar| !values[bar].is_finite()));
            values.iter_mut().filter(|v| !v.is_finite()).for_each(|v| *v = 0.0);
        }
        Self { name: name.into(), values, first_bar, holes }
    }

    /// The name that rules call it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is the open, the high, the low or the close.
    pub fn is_price(&self) -> bool {
        PRICE_COLUMNS.contains(&self.name())
    }

    /// One value a bar. A missing one is 0.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The first bar with a value, or the number of bars if none has one.
    pub fn first_bar(&self) -> usize {
        self.first_bar
    }

    /// The first bar after [`first_bar`](Self::first_bar) whose value is missing. A late start is no
    /// hole, so a column without one can be read at every bar from its first.
    pub fn first_hole(&self) -> Option<usize> {
        self.holes.first().copied()
    }

    /// The value at `bar`, unless it is missing.
    pub fn get(&self, bar: usize) -> Option<f64> {
        let is_there = bar >= self.first_bar && self.holes.binary_search(&bar).is_err();
        self.values.get(bar).copied().filter(|_| is_there)
    }
}

impl Bars {
    /// Checks the columns and makes bars of them.
    pub fn new(times: Option<Times>, columns: Vec<Column>) -> Result<Self, BarsError> {
        let close_at = columns.iter().position(|c| c.name == "close").ok_or(BarsError::NoClose)?;
        let bars = Self { times, columns, close_at };
        bars.check_shape()?;
        bars.check_prices()?;
        Ok(bars)
    }

    /// Bars with closes only, and no times.
    pub fn from_closes(closes: Vec<f64>) -> Result<Self, BarsError> {
        Self::new(None, vec![Column::new("close", closes)])
    }

    /// The number of bars, which is at least 1.
    pub fn count(&self) -> usize {
        self.close().len()
    }

    /// The closes.
    pub fn close(&self) -> &[f64] {
        &self.columns[self.close_at].values
    }

    /// The column of this name.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    /// Every column, prices included.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The bars' times, where their source has them.
    pub fn times(&self) -> Option<&Times> {
        self.times.as_ref()
    }

    /// The bars less one, over their span in years of 365.25 days. It is 1 without a span.
    ///
    /// Under four weeks of intraday bars that pause for nights or weekends have their session's own
    /// rate: a usual day's bars times 252, or more if they trade on six or seven days of the week.
    pub fn bars_per_year(&self) -> f64 {
        self.times().filter(|_| self.count() > 1).map_or(1.0, Times::per_year)
    }

    fn check_shape(&self) -> Result<(), BarsError> {
        let bars = self.count();
        if bars == 0 {
            return Err(BarsError::Empty);
        }
        let ragged =
            |column: &str, values| BarsError::Ragged { column: column.into(), values, bars };
        for (at, column) in self.columns.iter().enumerate() {
            if column.values.len() != bars {
                return Err(ragged(&column.name, column.values.len()));
            }
            if self.columns[..at].iter().any(|earlier| earlier.name == column.name) {
                return Err(BarsError::RepeatedName(column.name.clone()));
            }
        }
        let Some(times) = self.times().map(Times::epoch_ns) else {
            return Ok(());
        };
        if times.len() != bars {
            return Err(ragged("time", times.len()));
        }
        match times.windows(2).position(|pair| pair[0] >= pair[1]) {
            Some(before) => Err(BarsError::TimeOrder(before + 1)),
            None => Ok(()),
        }
    }

    /// In one pass, since a long file's columns do not fit in cache.
    fn check_prices(&self) -> Result<(), BarsError> {
        let (bars, columns) = (self.count(), PRICE_COLUMNS.map(|name| self.column(name)));
        let [open, high, low, close] =
            columns.map(|column| &column.map_or(self.close(), Column::values)[..bars]);
        let [_, has_high, has_low, _] = columns.map(|column| column.is_some());
        let is_faulty = |&bar: &usize| {
            let [open, high, low, close] = [open[bar], high[bar], low[bar], close[bar]];
            (open <= 0.0)
                | (high <= 0.0)
                | (low <= 0.0)
                | (close <= 0.0)
                | (has_high & ((open > high) | (close > high)))
                | (has_low & ((open < low) | (close < low)))
        };
        let Some(faulty) = (0..bars).find(is_faulty) else { return Ok(()) };
        for column in columns.into_iter().flatten() {
            if let Some(bar) = column.values.iter().position(|&price| price <= 0.0) {
                let value = column.get(bar).unwrap_or(f64::NAN);
                return Err(BarsError::BadPrice { column: column.name.clone(), bar, value });
            }
        }
        Err(BarsError::Uncovered(faulty))
    }
}

/// Whether every value is finite. Only those give a zero when multiplied by zero, which SIMD lanes test
/// much faster than `is_finite`.
pub fn all_finite(values: &[f64]) -> bool {
    values.iter().fold(0, |bits, value| bits | (value * 0.0).to_bits()) << 1 == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error_of(times: Option<Vec<i64>>, columns: &[(&str, &[f64])]) -> String {
        let columns = columns.iter().map(|&(name, values)| Column::new(name, values.to_vec()));
        Bars::new(times.map(Times::utc), columns.collect()).unwrap_err().to_string()
    }

    #[test]
    fn each_broken_invariant_is_named_with_its_place() {
        let close = ("close", &[2.0, 3.0][..]);
        assert_eq!(error_of(None, &[("open", &[1.0])]), "there is no `close` column");
        assert_eq!(error_of(None, &[("close", &[])]), "there are no bars");
        assert_eq!(error_of(None, &[close, close]), "two columns are named `close`");
        assert_eq!(error_of(None, &[close, ("x", &[1.0])]), "`x` has 1 values for 2 bars");
        assert!(
            error_of(None, &[("close", &[1.0, f64::NAN])]).starts_with("`close` at bar 1 is NaN")
        );
        assert!(
            error_of(None, &[close, ("low", &[-1.0, 1.0])]).starts_with("`low` at bar 0 is -1")
        );
        assert!(error_of(None, &[close, ("high", &[2.0, 2.9])]).contains("at bar 1 do not cover"));
        assert!(error_of(Some(vec![5, 5]), &[close]).starts_with("the time at bar 1"));
    }

    #[test]
    fn a_column_knows_its_late_start_and_its_first_hole() {
        let column = Column::new("x", vec![f64::NAN, 1.0, 2.0, f64::NAN, 3.0]);
        assert_eq!((column.first_bar(), column.first_hole()), (1, Some(3)));
    }
}
