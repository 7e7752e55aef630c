//! The names that each role goes by, in the major European languages.

use std::collections::HashMap;
use std::iter::repeat;
use std::sync::LazyLock;

use super::cell::text;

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

/// Each role's names, in lower case without accents or spaces, the surest first. Those after the `|`
/// also mean other things, so a column's content must bear them out.
const NAMES: [(Role, &str); 9] = [
    (
        Role::Date,
        "date datum data fecha tradedate tradingdate dtyyyymmdd dato | day tag dia jour giorno dag d month monat",
    ),
    (
        Role::Time,
        "time datetime timestamp opentime starttime gmttime localtime utctime timeutc unix unixtime unixtimestamp epoch zeit uhrzeit \
         zeitstempel heure hora horario ora tijd czas vremia tid | ts dt t start period",
    ),
    (
        Role::Open,
        "open opening eroffnung eroffn abrir eroeffnung eroffnungskurs eroeffnungskurs erster ouverture ouv apertura abertura otwarcie otkrytie \
         otkr openingskoers oppning | first premier o",
    ),
    (
        Role::High,
        "high highest hoch tageshoch hochst hochstkurs haut plushaut maximo maxima massimo hoog hoogste najwyzszy maks maksimum hogsta \
         | max maximum alto alta h",
    ),
    (
        Role::Low,
        "low lowest tief tagestief tiefst tiefstkurs bas plusbas minimo minima laag laagste najnizszy lagsta | min minimum bajo baixa l",
    ),
    (
        Role::Close,
        "close closing closelast schluss schlusskurs cloture fermeture cierre fechamento fecho chiusura slot slotkoers zamkniecie \
         zakrytie stangning | last zuletzt letzter dernier ultimo laatste ostatnio settle settlement price kurs preis cours prix precio \
         preco prezzo koers cena tsena c value rate",
    ),
    (
        Role::Volume,
        "volume vol volumen wolumen obem obiom volym stuck stucke stueck basevolume realvolume totalvolume volumefrom sharestraded \
         | tickvol tickvolume v",
    ),
    (
        Role::AdjClose,
        "adjclose adjustedclose closeadj closeadjusted adjclosing cierreajustado cierreajus fechamentoajustado clotureajustee |",
    ),
    (
        Role::Symbol,
        "symbol ticker pair instrument symbole simbolo sym isin | name code asset stock security market coin",
    ),
];

/// Words that add nothing beside a name, as in `Close Price (USD)` and `4. close`.
const FILLERS: [&str; 14] = [
    "price", "px", "usd", "eur", "gbp", "usdt", "cours", "prix", "precio", "preco", "prezzo", "de",
    "di", "kurs",
];
/// A name with one of these is about another bar, or is no price.
const NOT_THIS_BAR: [&str; 16] = [
    "adj",
    "adjusted",
    "prev",
    "previous",
    "pre",
    "next",
    "time",
    "date",
    "timestamp",
    "interest",
    "change",
    "chg",
    "pct",
    "return",
    "log",
    "week",
];

/// How a column's name fits a role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fit {
    pub(crate) is_weak: bool,
    /// The name's place in the role's list.
    rank: usize,
}

fn look_up(role: Role, name: &str) -> Option<Fit> {
    static FITS: LazyLock<HashMap<&str, (Role, Fit)>> = LazyLock::new(|| {
        let of_role = |(role, names): (Role, &'static str)| {
            let (sure, weak) = names.split_once('|').unwrap_or((names, ""));
            let marked =
                |names: &'static str, is_weak| names.split_whitespace().zip(repeat(is_weak));
            let ranked = marked(sure, false).chain(marked(weak, true)).enumerate();
            ranked.map(move |(rank, (name, is_weak))| (name, (role, Fit { is_weak, rank })))
        };
        NAMES.into_iter().flat_map(of_role).collect()
    });
    FITS.get(name).filter(|(known, _)| *known == role).map(|&(_, fit)| fit)
}

/// A column's name, as words.
pub(crate) struct Name(Vec<String>);

impl Name {
    pub(crate) fn new(name: &str) -> Self {
        Self(words(name))
    }

    fn telling(&self) -> impl Iterator<Item = &str> + Clone {
        let numbered = self.0.first().is_some_and(|word| word.parse::<u8>().is_ok());
        self.0
            .iter()
            .skip(usize::from(numbered))
            .map(String::as_str)
            .filter(|word| !FILLERS.contains(word))
    }

    /// Where the whole name is one of the role's.
    pub(crate) fn fits(&self, role: Role) -> Option<Fit> {
        let with_fillers = || {
            look_up(role, &self.telling().collect::<String>())
                .map(|fit| Fit { rank: fit.rank + 100, ..fit })
        };
        let only_fillers =
            || look_up(role, self.0.first().filter(|_| self.telling().next().is_none())?);
        look_up(role, &self.0.concat()).or_else(with_fillers).or_else(only_fillers)
    }

    /// The other words, where one word is surely the role's: `aapl` for `AAPL.Close`.
    pub(crate) fn qualifier(&self, role: Role) -> Option<String> {
        let is_role = |word: &str| look_up(role, word).is_some_and(|fit| !fit.is_weak);
        let others = self.telling().filter(|word| !is_role(word));
        let is_this_bar = !others.clone().any(|word| NOT_THIS_BAR.contains(&word));
        (self.telling().any(is_role) && is_this_bar).then(|| others.collect::<Vec<_>>().join(" "))
    }

    /// Whether it names a currency, as `Volume USD` does.
    pub(crate) fn is_in_money(&self) -> bool {
        self.0.iter().any(|word| ["usd", "eur", "gbp", "usdt"].contains(&word.as_str()))
    }

    /// Whether the whole name is a date's or a time's.
    pub(crate) fn is_time(&self) -> bool {
        [Role::Date, Role::Time].iter().any(|&role| self.fits(role).is_some())
    }

    /// Whether any word, or the whole, speaks of dates or times.
    pub(crate) fn mentions_time(&self) -> bool {
        let is_time = |word: &str| {
            [Role::Date, Role::Time]
                .iter()
                .any(|&role| look_up(role, word).is_some_and(|fit| !fit.is_weak))
        };
        self.0.iter().any(|word| is_time(word)) || self.is_time()
    }

    /// Whether it is a bar's end, as `close_time` is.
    pub(crate) fn mentions_end(&self) -> bool {
        self.0.iter().any(|word| {
            ["close", "closetime", "end", "high", "low", "expiry", "expiration"]
                .contains(&word.as_str())
        })
    }

    /// Whether a data frame made it up, or it has none.
    pub(crate) fn is_anonymous(&self) -> bool {
        matches!(self.0.first().map(String::as_str), None | Some("unnamed" | "index" | "level"))
    }
}

pub(crate) fn is_known_name(cell: &[u8]) -> bool {
    // The shortest test first: most cells that are asked about are numbers.
    cell.len() <= 64 && !cell.last().is_none_or(u8::is_ascii_digit) && {
        let name = Name::new(&text(cell));
        Role::ALL.into_iter().any(|role| name.fits(role).is_some())
    }
}

/// How many roles a row's cells name, and how many of those are prices.
pub(crate) fn named_roles<'a>(cells: impl Iterator<Item = &'a [u8]>) -> (usize, usize) {
    let names: Vec<Name> =
        cells.filter(|cell| is_known_name(cell)).map(|cell| Name::new(&text(cell))).collect();
    let count = |roles: &[Role]| {
        roles.iter().filter(|&&role| names.iter().any(|name| name.fits(role).is_some())).count()
    };
    (count(&Role::ALL), count(&Role::PRICES))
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
            || before.is_ascii_digit() != c.is_ascii_digit()
        {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        before = c;
    }
    deunicode::deunicode(&spaced)
        .to_lowercase()
        .split_whitespace()
        .map(|word| word.replace(['\'', '"'], ""))
        .collect()
}
