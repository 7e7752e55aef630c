//! The functions that rules can call: a few primitives, and the rest defined from them as rules.

use crate::graph::{Id, Node, Recursive, Window};
use crate::ops::{Binary, Unary};

pub(crate) struct Function {
    /// Its name and its arguments' names. An argument's name gives its [`Argument`] type. A name
    /// that starts with `_` is for definitions only.
    pub(crate) signature: &'static str,
    pub(crate) body: Body,
}

pub(crate) enum Body {
    Number(fn(&[Id]) -> Node),
    Condition(fn(&[Id]) -> Node),
    Rule(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Argument {
    Number,
    Condition,
    Window,
}

impl Argument {
    pub(crate) fn named(name: &str) -> Self {
        match name {
            "n" | "fast" | "slow" | "signal" => Argument::Window,
            "condition" | "above" | "below" => Argument::Condition,
            _ => Argument::Number,
        }
    }
}

impl Function {
    pub(crate) fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or_default()
    }

    pub(crate) fn arguments(&self) -> Vec<&'static str> {
        self.signature[self.name().len()..]
            .trim_matches(['(', ')'])
            .split(", ")
            .filter(|a| !a.is_empty())
            .collect()
    }
}

const fn number(signature: &'static str, make: fn(&[Id]) -> Node) -> Function {
    Function { signature, body: Body::Number(make) }
}

const fn rule(signature: &'static str, text: &'static str) -> Function {
    Function { signature, body: Body::Rule(text) }
}

pub(crate) const FUNCTIONS: &[Function] = &[
    number("sma(x, n)", |a| Node::Window(Window::Sma, [a[0], a[1]])),
    number("sum(x, n)", |a| Node::Window(Window::Sum, [a[0], a[1]])),
    number("wma(x, n)", |a| Node::Window(Window::Wma, [a[0], a[1]])),
    number("std(x, n)", |a| Node::Window(Window::Std, [a[0], a[1]])),
    number("highest(x, n)", |a| Node::Window(Window::Highest, [a[0], a[1]])),
    number("lowest(x, n)", |a| Node::Window(Window::Lowest, [a[0], a[1]])),
    number("ema(x, n)", |a| Node::Recursive(Recursive::Ema, [a[0], a[1]])),
    number("rma(x, n)", |a| Node::Recursive(Recursive::Rma, [a[0], a[1]])),
    number("value_when(condition, x)", |a| Node::ValueWhen([a[0], a[1]])),
    number("sum_since(condition, x)", |a| Node::SumSince([a[0], a[1]])),
    number("abs(x)", |a| Node::Unary(Unary::Abs, a[0])),
    number("sqrt(x)", |a| Node::Unary(Unary::Sqrt, a[0])),
    number("log(x)", |a| Node::Unary(Unary::Log, a[0])),
    number("floor(x)", |a| Node::Unary(Unary::Floor, a[0])),
    number("min(a, b)", |a| Node::Binary(Binary::Min, [a[0], a[1]])),
    number("max(a, b)", |a| Node::Binary(Binary::Max, [a[0], a[1]])),
    number("if(condition, a, b)", |a| Node::If([a[0], a[1], a[2]])),
    rule("hma(x, n)", "wma(2 * wma(x, max(1, n / 2)) - wma(x, n), sqrt(n))"),
    rule(
        "hma3(x, n)",
        "wma(3 * wma(x, max(1, n / 6)) - wma(x, max(1, n / 4)) - wma(x, max(1, n / 2)), max(1, n / 2))",
    ),
    rule("zscore(x, n)", "(x - sma(x, n)) / std(x, n)"),
    rule("bb_upper(x, n, k)", "sma(x, n) + k * std(x, n)"),
    rule("bb_lower(x, n, k)", "sma(x, n) - k * std(x, n)"),
    rule("change(x, n)", "x - x[n]"),
    rule("pct_change(x, n)", "change(x, n) / x[n]"),
    rule("roc(x, n)", "100 * pct_change(x, n)"),
    rule("rsi(x, n)", "_rsi(x, rma(max(x - x[1], 0), n), rma(max(x[1] - x, 0), n))"),
    rule("_rsi(x, up, down)", "if(up + down <= 1e-12 * abs(x), 50, 100 * up / (up + down))"),
    rule("_true_range()", "max(high - low, max(abs(high - close[1]), abs(low - close[1])))"),
    rule("atr(n)", "rma(_true_range(), n)"),
    rule("macd(x, fast, slow)", "ema(x, fast) - ema(x, slow)"),
    rule("macd_signal(x, fast, slow, signal)", "ema(macd(x, fast, slow), signal)"),
    rule("stoch(n)", "_stoch(close, lowest(low, n), highest(high, n))"),
    rule("_stoch(x, bottom, top)", "if(top == bottom, 50, 100 * (x - bottom) / (top - bottom))"),
    rule(
        "adx(n)",
        "_adx(_move(high - high[1], low[1] - low), _move(low[1] - low, high - high[1]), _true_range(), close, n)",
    ),
    rule("_move(a, b)", "if(a > b and a > 0, a, 0)"),
    number("_adx(plus, minus, range, x, n)", |a| Node::Adx([a[0], a[1], a[2], a[3], a[4]])),
    rule(
        "supertrend(n, k)",
        "_supertrend((high + low) / 2 + k * atr(n), (high + low) / 2 - k * atr(n), close)",
    ),
    number("_supertrend(upper, lower, x)", |a| Node::Supertrend([a[0], a[1], a[2]])),
    rule("vwma(x, n)", "sum(x * volume, n) / sum(volume, n)"),
    rule("crosses_above(a, b)", "_cross(a > b, a < b)"),
    rule("crosses_below(a, b)", "_cross(a < b, a > b)"),
    Function {
        signature: "_cross(above, below)",
        body: Body::Condition(|a| Node::Cross([a[0], a[1]])),
    },
    rule("crossover(a, b)", "a > b and (a <= b)[1]"),
    rule("crossunder(a, b)", "a < b and (a >= b)[1]"),
    rule("bars_since(condition)", "sum_since(condition, 1) - 1"),
];
