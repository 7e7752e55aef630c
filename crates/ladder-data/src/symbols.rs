//! Keeps one symbol's rows, and lists the others for the error that asks which.

use crate::error::{MAX_LISTED, ReadError, listed, quoted, refusal};

#[derive(Clone)]
pub(crate) struct Symbols {
    /// The column of symbols, or failing that one whose text may explain repeated times.
    column: Option<usize>,
    is_sure: bool,
    wanted: Option<String>,
    seen: Vec<String>,
    /// The last cell, and whether its row was wanted.
    last: Option<(Vec<u8>, bool)>,
}

impl Symbols {
    pub(crate) fn new(symbol: Option<usize>, label: Option<usize>, wanted: Option<&str>) -> Self {
        let (is_sure, wanted) = (symbol.is_some(), symbol.and(wanted).map(Into::into));
        Self { column: symbol.or(label), is_sure, wanted, seen: Vec::new(), last: None }
    }

    #[inline]
    pub(crate) fn wants<'a>(&mut self, cell: impl Fn(usize) -> &'a [u8]) -> bool {
        let Some(cell) = self.column.map(cell) else { return true };
        if let Some((_, is_wanted)) = self.last.as_ref().filter(|(last, _)| last == cell) {
            return *is_wanted;
        }
        let symbol = String::from_utf8_lossy(cell);
        if self.seen.len() <= MAX_LISTED
            && !symbol.is_empty()
            && !self.seen.iter().any(|seen| seen.eq_ignore_ascii_case(&symbol))
        {
            self.seen.push(symbol.to_string());
        }
        let is_wanted =
            self.wanted.as_ref().map_or(!self.is_sure || self.seen.len() <= 1, |wanted| {
                wanted.eq_ignore_ascii_case(&symbol)
            });
        self.last = Some((cell.into(), is_wanted));
        is_wanted
    }

    /// The column that decides whether a row is wanted, or that may yet add to the list.
    pub(crate) fn telling_column(&self) -> Option<usize> {
        self.column.filter(|_| self.is_sure || self.seen.len() <= MAX_LISTED)
    }

    /// Whether a row with this cell is wanted, unless it would add to the list or end the read.
    #[inline]
    pub(crate) fn would_want(&mut self, cell: &[u8]) -> Option<bool> {
        let count = self.count();
        let is_wanted = self.wants(|_| cell);
        if self.count() > count {
            self.seen.truncate(count);
            self.last = None;
            return None;
        }
        (is_wanted || self.wanted.is_some() || count <= MAX_LISTED).then_some(is_wanted)
    }

    pub(crate) fn count(&self) -> usize {
        self.seen.len()
    }

    /// Fails as soon as there are as many symbols as an error would list.
    pub(crate) fn check_count(&self) -> Result<(), ReadError> {
        if self.wanted.is_none() && self.seen.len() > MAX_LISTED { self.check(0) } else { Ok(()) }
    }

    pub(crate) fn check(&self, bars: usize) -> Result<(), ReadError> {
        match &self.wanted {
            Some(wanted)
                if bars == 0 && !self.seen.iter().any(|seen| seen.eq_ignore_ascii_case(wanted)) =>
            {
                Err(no_such_symbol(wanted, &self.seen))
            }
            None if self.is_sure && self.seen.len() > 1 => Err(several_symbols(&self.seen)),
            _ => Ok(()),
        }
    }

    /// The error for a file whose times repeat, if its labels may be the reason.
    pub(crate) fn explain_repeats(&self) -> Option<ReadError> {
        (!self.is_sure && self.seen.len() > 1).then(|| several_symbols(&self.seen))
    }
}

fn several_symbols(symbols: &[String]) -> ReadError {
    refusal!("there are several symbols: {}; choose one with --symbol", listed(symbols))
}

fn no_such_symbol(wanted: &str, symbols: &[String]) -> ReadError {
    refusal!("--symbol names {}, and the symbols are {}", quoted(wanted), listed(symbols))
}

/// The place among `symbols` of the one that is wanted, or of the only one.
pub(crate) fn choose(symbols: &[String], wanted: Option<&str>) -> Result<usize, ReadError> {
    let Some(wanted) = wanted else {
        return if symbols.len() == 1 { Ok(0) } else { Err(several_symbols(symbols)) };
    };
    let place = symbols.iter().position(|symbol| symbol.eq_ignore_ascii_case(wanted));
    place.ok_or_else(|| no_such_symbol(wanted, symbols))
}
