//! A rule's text as tokens.

use std::ops::Range;

use crate::decimal::Decimal;
use crate::error::{Place, RuleError};

const SYMBOLS: [&str; 15] =
    ["<=", ">=", "==", "!=", "<", ">", "+", "-", "*", "/", "(", ")", "[", "]", ","];
pub(crate) const KEYWORDS: [&str; 3] = ["and", "or", "not"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    Number(Decimal),
    Name(&'a str),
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
        let (token, bytes) =
            if rest.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit()) {
                let word = number_word(rest);
                let number = Decimal::parse(word).ok_or_else(|| {
                    here(word.len())
                        .error(format!("`{word}` is not a number, or is too long or too large"))
                        .with_help(
                            "numbers look like 20, 0.5, 1e-3, 2% or 5bp, and a product needs `*`",
                        )
                })?;
                (Token::Number(number), word.len())
            } else if is_name_char(first) {
                let word = &rest[..rest.find(|c| !is_name_char(c)).unwrap_or(rest.len())];
                (
                    if KEYWORDS.contains(&word) { Token::Symbol(word) } else { Token::Name(word) },
                    word.len(),
                )
            } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
                (Token::Symbol(symbol), symbol.len())
            } else {
                return Err(stray(&here(first.len_utf8()), first));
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

fn stray(place: &Place, c: char) -> RuleError {
    let error = place.error(format!("`{}` has no meaning in a rule", c.escape_debug()));
    match c {
        '&' => error.with_help("did you mean `and`?"),
        '|' => error.with_help("did you mean `or`?"),
        '!' | '~' => error.with_help("did you mean `not`?"),
        '=' => error
            .with_help("did you mean `==`, `<=` or `>=`? Arguments go by position, without names"),
        '%' => error.with_help("`%` goes straight after a number, as in `2%`"),
        '^' => error.with_help("there are no powers: multiply, or use `sqrt`"),
        '.' => error.with_help("functions have no prefix: write `sma(close, 20)`"),
        _ => error,
    }
}
