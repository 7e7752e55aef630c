//! What a column's name says, by the lists in `names.txt`.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

/// Longer headings are prose.
const MAX_NAME_BYTES: usize = 64;

/// What a column can be for, as `--columns` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// The date, where the time of day has a column of its own.
    Date,
    Time,
    Open,
    High,
    Low,
    Close,
    Volume,
    AdjClose,
    Symbol,
}

impl Role {
    pub(crate) const ALL: [Role; 9] = {
        use Role::*;
        [Date, Time, Open, High, Low, Close, Volume, AdjClose, Symbol]
    };
    pub(crate) const PRICES: [Role; 4] = [Role::Open, Role::High, Role::Low, Role::Close];

    pub(crate) fn name(self) -> &'static str {
        ["date", "time", "open", "high", "low", "close", "volume", "adj_close", "symbol"]
            [self as usize]
    }
}

/// How a column's name fits a role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fit {
    pub(crate) is_weak: bool,
    /// The name's place in the role's list.
    rank: usize,
}

fn look_up(list: &str, name: &str) -> Option<Fit> {
    static FITS: LazyLock<HashMap<String, Vec<(&str, Fit)>>> = LazyLock::new(|| {
        let (mut fits, mut rank) = (HashMap::<_, Vec<_>>::new(), 0);
        for line in include_str!("names.txt").lines().filter(|line| !line.starts_with('#')) {
            let (list, names) = line.split_once(' ').unwrap_or_default();
            for name in names.split_whitespace() {
                let fit = Fit { is_weak: list.ends_with('?'), rank };
                fits.entry(words(name).concat())
                    .or_default()
                    .push((list.trim_end_matches('?'), fit));
                rank += 1;
            }
        }
        fits
    });
    FITS.get(name)?.iter().find(|(known, _)| *known == list).map(|&(_, fit)| fit)
}

/// A column's name.
pub(crate) struct Name {
    words: Vec<String>,
    /// Those words joined, and the same without the ones that add nothing.
    whole: String,
    telling: String,
    /// It ends as `Volume BTC` and `Volume (lots)` do.
    pub(crate) has_unit: bool,
}

impl Name {
    pub(crate) fn new(name: &str) -> Self {
        // Some vendors number their names: `4. close`.
        let is_number =
            |text: &str| text.len() <= 2 && text.starts_with(|c: char| c.is_ascii_digit());
        let name =
            name.split_once(". ").filter(|(first, _)| is_number(first)).map_or(name, |cut| cut.1);
        let (words, last) = (words(name), name.rsplit([' ', '_']).next().unwrap_or_default());
        let tells = |word: &&String| look_up("filler", word).or(look_up("money", word)).is_none();
        Self {
            whole: words.concat(),
            telling: words.iter().filter(tells).map(String::as_str).collect(),
            has_unit: name.ends_with([')', '）'])
                || (last.len() >= 3 && last.bytes().all(|byte| byte.is_ascii_uppercase())),
            words,
        }
    }

    /// Where the whole name is one of the role's.
    pub(crate) fn fits(&self, role: Role) -> Option<Fit> {
        // `Price (USD)` has nothing but fillers.
        let telling =
            self.words.first().filter(|_| self.telling.is_empty()).unwrap_or(&self.telling);
        let dressed =
            || look_up(role.name(), telling).map(|fit| Fit { rank: fit.rank + 1_000, ..fit });
        look_up(role.name(), &self.whole).or_else(dressed)
    }

    /// Whether the whole name is on this list.
    pub(crate) fn is(&self, list: &str) -> bool {
        look_up(list, &self.whole).is_some()
    }

    /// Whether a word of it is a sure name on this list.
    pub(crate) fn has(&self, list: &str) -> bool {
        self.words.iter().any(|word| look_up(list, word).is_some_and(|fit| !fit.is_weak))
    }

    /// Whether it is this bar's `role` with a qualifier, as `AAPL.Close` is and `Prev Close` is not.
    pub(crate) fn mentions(&self, role: Role) -> bool {
        self.has(role.name()) && !self.has("other")
    }

    /// Whether it has a number, as `52W High` does.
    pub(crate) fn has_number(&self) -> bool {
        self.telling.contains(|c: char| c.is_ascii_digit())
    }

    /// Each way to read it as a close's name with text before or after: `bid` and nothing for `bidclose`.
    pub(crate) fn around_close(&self) -> Vec<[&str; 2]> {
        let name = if self.telling.len() <= MAX_NAME_BYTES { &self.telling[..] } else { "" };
        let cuts = (0..name.len()).flat_map(|from| (from + 1..=name.len()).map(move |to| from..to));
        let cuts = cuts
            .filter(|cut| cut.len() < name.len() && look_up("close", &name[cut.clone()]).is_some());
        cuts.map(|cut| [&name[..cut.start], &name[cut.end..]]).collect()
    }

    /// Whether it is a name of `role` between such texts.
    pub(crate) fn fits_between(&self, role: Role, around: &[[&str; 2]]) -> bool {
        let middle =
            |[before, after]: &[&str; 2]| self.telling.strip_prefix(before)?.strip_suffix(after);
        around.iter().filter_map(middle).any(|name| look_up(role.name(), name).is_some())
    }

    pub(crate) fn is_bid(&self) -> bool {
        self.telling.starts_with("bid") || self.telling.ends_with("bid")
    }

    /// Whether the whole name is a date's or a time's.
    pub(crate) fn is_time(&self) -> bool {
        self.fits(Role::Date).or(self.fits(Role::Time)).is_some()
    }

    /// Whether any word, or the whole, speaks of dates or times.
    pub(crate) fn mentions_time(&self) -> bool {
        self.has("date") || self.has("time") || self.is_time()
    }

    /// Whether a data frame made it up, or it has none.
    pub(crate) fn is_anonymous(&self) -> bool {
        matches!(self.words.first().map(String::as_str), None | Some("unnamed" | "index" | "level"))
    }
}

/// The roles that a cell names.
fn roles_of(cell: &[u8]) -> impl Iterator<Item = Role> + use<> {
    // The shortest test first: most cells that are asked about are numbers.
    let may_be =
        cell.len() <= MAX_NAME_BYTES && !matches!(cell, [] | [b'0'..=b'9', .., b'0'..=b'9']);
    let name = may_be.then(|| Name::new(&String::from_utf8_lossy(cell)));
    Role::ALL
        .into_iter()
        .filter(move |&role| name.as_ref().is_some_and(|name| name.fits(role).is_some()))
}

pub(crate) fn is_known_name(cell: &[u8]) -> bool {
    roles_of(cell).next().is_some()
}

/// How many roles a row's cells name, and how many of those are prices.
pub(crate) fn named_roles<'a>(cells: impl Iterator<Item = &'a [u8]>) -> (usize, usize) {
    let roles: BTreeSet<Role> = cells.flat_map(roles_of).collect();
    (roles.len(), Role::PRICES.iter().filter(|role| roles.contains(role)).count())
}

/// What rules call a column: lower case, with each other character as `_`, and `_` before a leading digit.
pub(crate) fn rule_name(title: &str) -> String {
    let lower = title
        .strip_prefix('<')
        .and_then(|title| title.strip_suffix('>'))
        .unwrap_or(title)
        .to_lowercase();
    let spelled = lower.chars().map(|c| if c.is_alphanumeric() { c } else { '_' });
    lower
        .starts_with(|c: char| c.is_ascii_digit())
        .then_some('_')
        .into_iter()
        .chain(spelled)
        .collect()
}

/// The lower-case words of a name, without accents. `adjClose`, `Adj. Close` and `<ADJ_CLOSE>` have the same.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut before = ' ';
    for c in name.chars() {
        if (before.is_lowercase() && c.is_uppercase())
            || (!before.is_ascii_digit() && c.is_ascii_digit())
        {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        before = c;
    }
    let ascii = |word| deunicode::deunicode(word).to_lowercase().replace([' ', '\'', '"'], "");
    spaced.split_whitespace().map(ascii).collect()
}
