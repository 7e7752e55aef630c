//! A rule's text as tokens.

use std::ops::Range;

use ladder_core::calendar::Period;

use crate::decimal::Decimal;
use crate::error::{Place, RuleError};
use crate::functions::our_spelling;

const SYMBOLS: [&str; 15] =
    ["<=", ">=", "==", "!=", "<", ">", "+", "-", "*", "/", "(", ")", "[", "]", ","];
pub(crate) const KEYWORDS: [&str; 3] = ["and", "or", "not"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    Number(Decimal),
    Period(Period),
    Name(&'a str),
    /// A symbol's name, without its quotes.
    Quoted(&'a str),
    /// An operator, a bracket or a keyword.
    Symbol(&'a str),
    End,
}

/// Whether a rule could spell `text` as one name.
pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(is_name_char)
        && !KEYWORDS.contains(&text)
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Every token with its bytes. The last is [`Token::End`].
pub(crate) fn tokens(place: &Place) -> Result<Vec<(Token<'_>, Range<usize>)>, RuleError> {
    let text = &place.source.text;
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let here = |bytes: usize| place.at(start..start + bytes);
        let (token, bytes) = if rest
            .trim_start_matches('.')
            .starts_with(|c: char| c.is_ascii_digit())
        {
            let word = number_word(rest);
            let number = Decimal::parse(word).map(Token::Number);
            let token = number.or_else(|| Period::parse(word).map(Token::Period)).ok_or_else(|| {
                    here(word.len())
                        .error(format!("`{word}` is not a number, or is too long or too large"))
                        .with_help(
                            "numbers look like 20, 0.5, 1e-3, 2% or 5bp, periods like 15m, 1d or 1mo, and a product needs `*`",
                        )
                })?;
            (token, word.len())
        } else if is_name_char(first) {
            let word = &rest[..rest.find(|c| !is_name_char(c)).unwrap_or(rest.len())];
            (
                if KEYWORDS.contains(&word) { Token::Symbol(word) } else { Token::Name(word) },
                word.len(),
            )
        } else if let Some((name, _)) =
            rest.strip_prefix(['"', '\'']).and_then(|after| after.split_once(first))
        {
            (Token::Quoted(name), name.len() + 2)
        } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            (Token::Symbol(symbol), symbol.len())
        } else {
            return Err(stray(&here(first.len_utf8()), first, &rest[first.len_utf8()..]));
        };
        tokens.push((token, start..start + bytes));
        rest = rest[bytes..].trim_start();
    }
    let end = text.trim_end().len();
    tokens.push((Token::End, end..end));
    Ok(tokens)
}

/// All that is joined to the number, so that `2x` is one fault and not two tokens.
fn number_word(text: &str) -> &str {
    let mut before = ' ';
    let end = text.find(|c: char| {
        let in_exponent =
            matches!(std::mem::replace(&mut before, c), 'e' | 'E') && matches!(c, '+' | '-');
        !(is_name_char(c) || c == '.' || c == '%' || in_exponent)
    });
    &text[..end.unwrap_or(text.len())]
}

fn stray(place: &Place, c: char, after: &str) -> RuleError {
    let error = place.error(format!("`{}` has no meaning in a rule", c.escape_debug()));
    match c {
        '&' => error.with_help("did you mean `and`?"),
        '|' => error.with_help("did you mean `or`?"),
        '!' | '~' => error.with_help("did you mean `not`?"),
        '=' => error
            .with_help("did you mean `==`, `<=` or `>=`? Arguments go by position, without names"),
        '%' => error.with_help("`%` goes straight after a number, as in `2%`"),
        '"' | '\'' => error.with_help("a symbol's name needs a quote at each end"),
        '^' => error.with_help("write `pow(x, y)`"),
        '?' | ':' => error.with_help("for `a ? b : c`, write `if(a, b, c)`"),
        '.' => {
            let ours = after.split(|c| !is_name_char(c)).next().and_then(our_spelling);
            let ours = ours.unwrap_or("write `sma(close, 20)`".into());
            error.with_help(format!(
                "functions have no prefix: {ours}. A symbol such as BRK.B goes in quotes"
            ))
        }
        _ => error,
    }
}
