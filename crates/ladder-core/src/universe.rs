//! Several symbols' bars on one calendar.

use std::sync::Arc;

use crate::bars::times::DAY_NS;
use crate::bars::{Bars, Column, Times};

/// The most symbols in a universe.
pub const MAX_SYMBOLS: usize = 30_000;
/// The most symbols × bars of the calendar.
pub const MAX_SYMBOL_BARS: usize = 100_000_000;

/// One symbol's bars.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Symbol {
    /// What rules and trades call it.
    pub name: String,
    /// Its bars.
    pub bars: Arc<Bars>,
    /// What messages call the place that it came from. It is its name, unless a file's path is known.
    pub source: String,
    /// What reading it changed.
    pub notes: Vec<String>,
}

/// Symbols in the order of their names, and the union of their bars' times.
#[derive(Clone, Debug)]
pub struct Universe {
    symbols: Vec<Symbol>,
    aligned: Vec<Aligned>,
    /// Its columns are those that every symbol has, and each value is 1.
    calendar: Bars,
    is_by_date: bool,
}

/// How one symbol of a [`Universe`] lies on its calendar.
#[derive(Clone, Debug)]
pub struct Aligned {
    /// Its bars with the calendar's columns, in their order.
    pub bars: Arc<Bars>,
    /// For each of those, the calendar's bar.
    pub times: Vec<u32>,
}

/// Why symbols do not make a [`Universe`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum UniverseError {
    #[error("there are no symbols")]
    Empty,
    #[error("{first} and {second} are both the symbol `{name}`")]
    #[non_exhaustive]
    Repeated { name: String, first: String, second: String },
    #[error("{without} has no times to line it up with {other}")]
    #[non_exhaustive]
    NoTimes { without: String, other: String },
    #[error(
        "{symbols} symbols × {bars} bars are more than the limit of {MAX_SYMBOLS} symbols, or of {MAX_SYMBOL_BARS} symbols × bars: take fewer, or coarser bars with --resample"
    )]
    #[non_exhaustive]
    TooLarge { symbols: usize, bars: usize },
}

impl Symbol {
    /// The symbol of this `name`.
    pub fn new(name: impl Into<String>, bars: impl Into<Arc<Bars>>) -> Self {
        let name = name.into();
        Self { source: name.clone(), name, bars: bars.into(), notes: Vec::new() }
    }

    /// The same, as it was read from `source` with these `notes`.
    #[must_use]
    pub fn read_from(self, source: impl Into<String>, notes: Vec<String>) -> Self {
        Self { source: source.into(), notes, ..self }
    }
}

impl Universe {
    /// Lines `symbols` up, in whatever order they come. Bars without times line up by their numbers.
    pub fn new(symbols: impl IntoIterator<Item = Symbol>) -> Result<Self, UniverseError> {
        let mut symbols: Vec<Symbol> = symbols.into_iter().collect();
        Self::check_names(symbols.iter().map(|own| (own.name.as_str(), own.source.as_str())))?;
        symbols.sort_by(|a, b| a.name.cmp(&b.name));
        let first = symbols.first().ok_or(UniverseError::Empty)?;
        if let Some((without, other)) = symbols
            .iter()
            .find(|own| own.bars.times().is_none())
            .zip(symbols.iter().find(|own| own.bars.times().is_some()))
        {
            return Err(UniverseError::NoTimes {
                without: without.source.clone(),
                other: other.source.clone(),
            });
        }
        let instants = |own: &Symbol| {
            own.bars.times().map_or_else(
                || (0..own.bars.count() as i64).collect(),
                |times| times.epoch_ns().to_vec(),
            )
        };
        let dates = |own: &Symbol| {
            let times = own.bars.times()?;
            let dates: Vec<i64> = (0..own.bars.count())
                .map(|bar| times.local_ns(bar).div_euclid(DAY_NS).saturating_mul(DAY_NS))
                .collect();
            dates.is_sorted_by(|a, b| a < b).then_some(dates)
        };
        // Daily bars of different zones, or stamped at different hours, are the same days.
        let (by_instant, by_date) = (
            symbols.iter().map(instants).collect::<Vec<_>>(),
            symbols.iter().map(dates).collect::<Option<Vec<_>>>(),
        );
        let of_instants = union(&by_instant);
        let of_dates = by_date.as_deref().and_then(|all| union(all).ok());
        let of_dates =
            of_dates.filter(|days| of_instants.as_ref().map_or(true, |all| days.len() < all.len()));
        let is_by_date = of_dates.is_some();
        let (all, stamps) =
            of_dates.zip(by_date).map_or_else(|| Ok((of_instants?, by_instant)), Ok)?;

        let is_common = |name: &&str| symbols.iter().all(|own| own.bars.column(name).is_some());
        let names: Vec<&str> =
            first.bars.columns().iter().map(Column::name).filter(is_common).collect();
        let aligned: Vec<_> = symbols
            .iter()
            .zip(&stamps)
            .map(|(own, stamps)| Aligned::new(&own.bars, &names, stamps, &all))
            .collect();
        let columns = names.iter().map(|&name| Column::new(name, vec![1.0; all.len()])).collect();
        let times = match first.bars.times() {
            None => None,
            Some(_) if is_by_date => Some(Times::utc(all).without_zone()),
            Some(_) => Some(on_their_clocks(all, &aligned)),
        };
        let calendar =
            Bars::new(times, columns).expect("the times rise, and every symbol has a close");
        Ok(Self { symbols, aligned, calendar, is_by_date })
    }

    /// Fails if two of these names, each with its source, are one symbol. Case does not count.
    pub fn check_names<'a>(
        named: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<(), UniverseError> {
        let mut named: Vec<_> =
            named.map(|(name, source)| (name.to_lowercase(), source, name)).collect();
        named.sort();
        named.windows(2).find(|pair| pair[0].0 == pair[1].0).map_or(Ok(()), |pair| {
            Err(UniverseError::Repeated {
                name: pair[0].2.into(),
                first: pair[0].1.into(),
                second: pair[1].1.into(),
            })
        })
    }

    /// Fails if so many `symbols` on a calendar of so many `bars` are over the limits.
    pub fn check_size(symbols: usize, bars: usize) -> Result<(), UniverseError> {
        let fits = symbols <= MAX_SYMBOLS && symbols.saturating_mul(bars) <= MAX_SYMBOL_BARS;
        fits.then_some(()).ok_or(UniverseError::TooLarge { symbols, bars })
    }

    /// Each symbol, by name.
    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    /// The calendar's times, with the columns that every symbol has. Their values mean nothing.
    pub fn calendar(&self) -> &Bars {
        &self.calendar
    }

    /// Whether the symbols' bars were lined up by their dates, since their times of day differ.
    pub fn is_lined_up_by_date(&self) -> bool {
        self.is_by_date
    }
}

impl Aligned {
    /// One for each symbol of `universe`.
    pub fn all(universe: &Universe) -> &[Self] {
        &universe.aligned
    }

    fn new(bars: &Arc<Bars>, names: &[&str], stamps: &[i64], calendar: &[i64]) -> Self {
        let mut at = 0;
        let place = |stamp: &i64| {
            at += calendar[at..].iter().take_while(|&time| time < stamp).count();
            at as u32
        };
        let narrowed = || {
            let columns = names.iter().filter_map(|name| bars.column(name).cloned());
            Bars::new(bars.times().cloned(), columns.collect())
                .expect("fewer columns are still sound")
                .into()
        };
        let is_same = bars.columns().iter().map(Column::name).eq(names.iter().copied());
        Self {
            bars: if is_same { Arc::clone(bars) } else { narrowed() },
            times: stamps.iter().map(place).collect(),
        }
    }

    /// Its bars that lie within these of the calendar.
    pub fn within(&self, range: &std::ops::Range<usize>) -> std::ops::Range<usize> {
        let before = |end: usize| self.times.partition_point(|&time| (time as usize) < end);
        before(range.start)..before(range.end)
    }
}

fn union(stamps: &[Vec<i64>]) -> Result<Vec<i64>, UniverseError> {
    let mut all = Vec::new();
    for own in stamps {
        if all != *own {
            all.extend(own);
            // A stable sort merges the two runs in one pass.
            all.sort();
            all.dedup();
        }
        Universe::check_size(stamps.len(), all.len())?;
    }
    Ok(all)
}

/// Each of `instants` has the offset of the first symbol with a bar then.
fn on_their_clocks(instants: Vec<i64>, aligned: &[Aligned]) -> Times {
    let (mut offsets, mut names_no_zone) = (vec![None; instants.len()], true);
    for own in aligned {
        let Some(times) = own.bars.times() else { continue };
        names_no_zone &= times.names_no_zone();
        for (bar, &time) in own.times.iter().enumerate() {
            offsets[time as usize].get_or_insert_with(|| times.offset_seconds(bar));
        }
    }
    let times = Times::with_offsets(instants, offsets.into_iter().flatten());
    if names_no_zone { times.without_zone() } else { times }
}
