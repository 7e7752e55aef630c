//! The functions that rules can call: a few primitives, and the rest defined from them as rules.

use crate::graph::{Across, Clock, Id, Node, Recursive, Window};
use crate::ops::{Binary, Unary};

pub(crate) struct Function {
    /// Its name and its arguments' names. An argument's name gives its [`Argument`] type. A name
    /// that starts with `_` is for definitions only. One without arguments needs no brackets.
    pub(crate) signature: &'static str,
    pub(crate) body: Body,
}

pub(crate) enum Body {
    Number(fn(&[Id]) -> Node),
    Condition(fn(&[Id]) -> Node),
    Rule(&'static str),
    /// The parser reads its arguments in a way of their own.
    Form(Form),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    On,
    Of,
    Starts,
    Ends,
    AtEntry,
    Is,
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

const fn form(signature: &'static str, form: Form) -> Function {
    Function { signature, body: Body::Form(form) }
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
    rule("true_range()", "max(high - low, max(abs(high - close[1]), abs(low - close[1])))"),
    rule("atr(n)", "rma(true_range(), n)"),
    rule("macd(x, fast, slow)", "ema(x, fast) - ema(x, slow)"),
    rule("macd_signal(x, fast, slow, signal)", "ema(macd(x, fast, slow), signal)"),
    rule("stoch(n)", "_stoch(close, lowest(low, n), highest(high, n))"),
    rule("_stoch(x, bottom, top)", "if(top == bottom, 50, 100 * (x - bottom) / (top - bottom))"),
    rule(
        "adx(n)",
        "_adx(_move(high - high[1], low[1] - low), _move(low[1] - low, high - high[1]), true_range(), close, n)",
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
    form("on(period, x)", Form::On),
    form("of(name, x)", Form::Of),
    form("starts(period)", Form::Starts),
    form("ends(period)", Form::Ends),
    form("at_entry(x)", Form::AtEntry),
    number("_bar()", |_| Node::Clock(Clock::Bar)),
    rule("every(n)", "_bar() == n * floor(_bar() / n)"),
    rule("hl2()", "(high + low) / 2"),
    rule("hlc3()", "(high + low + close) / 3"),
    rule("ohlc4()", "(open + high + low + close) / 4"),
    number("exp(x)", |a| Node::Unary(Unary::Exp, a[0])),
    number("pow(x, y)", |a| Node::Binary(Binary::Power, [a[0], a[1]])),
    number("round(x)", |a| Node::Unary(Unary::Round, a[0])),
    rule("sign(x)", "if(x > 0, 1, if(x < 0, -1, 0))"),
    rule("dema(x, n)", "2 * ema(x, n) - ema(ema(x, n), n)"),
    rule("tema(x, n)", "3 * ema(x, n) - 3 * ema(ema(x, n), n) + ema(ema(ema(x, n), n), n)"),
    rule(
        "kama(x, n)",
        "_kama(x, _share(abs(change(x, n)), sum(abs(x - x[1]), n)) * (2 / 3 - 2 / 31) + 2 / 31)",
    ),
    rule("_share(part, whole)", "if(whole == 0, 1, part / whole)"),
    rule("_kama(x, root)", "_adaptive(x, root * root, x[1])"),
    number("_adaptive(x, weight, before)", |a| Node::Adaptive([a[0], a[1], a[2]])),
    rule("cci(n)", "(hlc3() - sma(hlc3(), n)) / (0.015 * _deviation(hlc3(), n))"),
    number("_deviation(x, n)", |a| Node::Window(Window::Deviation, [a[0], a[1]])),
    rule("willr(n)", "stoch(n) - 100"),
    rule("mfi(n)", "_percent(_flow(hlc3() > hlc3()[1], n), _flow(hlc3() != hlc3()[1], n))"),
    rule("_flow(condition, n)", "sum(if(condition, hlc3() * volume, 0), n)"),
    rule("_percent(part, whole)", "if(whole == 0, 50, 100 * part / whole)"),
    rule(
        "plus_di(n)",
        "_di(_move(high - high[1], low[1] - low), _directional(true_range(), n), n)",
    ),
    rule(
        "minus_di(n)",
        "_di(_move(low[1] - low, high - high[1]), _directional(true_range(), n), n)",
    ),
    rule(
        "_di(move, range, n)",
        "if(range <= 1e-12 * close, 50, 100 * _directional(move, n) / range)",
    ),
    number("_directional(x, n)", |a| Node::Recursive(Recursive::Directional, [a[0], a[1]])),
    rule("aroon_up(n)", "_aroon(high, n)"),
    rule("aroon_down(n)", "_aroon(-low, n)"),
    rule("_aroon(x, n)", "if(_is_flat(x, n + 1), 50, 100 * (n - _since_highest(x, n + 1)) / n)"),
    rule("_is_flat(x, n)", "highest(x, n) == lowest(x, n)"),
    number("_since_highest(x, n)", |a| Node::Window(Window::SinceHighest, [a[0], a[1]])),
    rule("obv()", "_obv(close, volume)"),
    number("_obv(x, size)", |a| Node::Obv([a[0], a[1]])),
    rule("sar(step, most)", "_sar(high, low, min(step, most), most)"),
    number("_sar(top, bottom, step, most)", |a| Node::Sar([a[0], a[1], a[2], a[3]])),
    rule("linreg(x, n)", "3 * wma(x, n) - 2 * sma(x, n)"),
    rule("slope(x, n)", "6 * (wma(x, n) - sma(x, n)) / (n - 1)"),
    rule(
        "correl(x, y, n)",
        "max(-1, min(1, (sma(x * y, n) - sma(x, n) * sma(y, n)) / (std(x, n) * std(y, n))))",
    ),
    rule("r2(x, n)", "_r2(slope(x, n) / std(x, n), n)"),
    rule("_r2(rate, n)", "min(1, rate * rate * ((n * n - 1) / 12))"),
    number("median(x, n)", |a| Node::Window(Window::Median, [a[0], a[1]])),
    rule(
        "percent_rank(x, n)",
        "if(_is_flat(x, n + 1), 50, 100 * (_at_or_below(x, n + 1) - 1) / n)",
    ),
    number("_at_or_below(x, n)", |a| Node::Window(Window::AtOrBelow, [a[0], a[1]])),
    rule("count(condition, n)", "sum(if(condition, 1, 0), n)"),
    rule(
        "cmf(n)",
        "sum(((close - low) - (high - close)) / (high - low) * volume, n) / sum(volume, n)",
    ),
    rule("rank(x)", "_rank(x, 1)"),
    rule("rank(x, condition)", "_rank(x, if(condition, 1, 0))"),
    number("_rank(x, among)", |a| Node::Across(Across::Rank, [a[0], a[1]])),
    number("sum_all(x)", |a| Node::Across(Across::Sum, [a[0], a[0]])),
    number("mean_all(x)", |a| Node::Across(Across::Mean, [a[0], a[0]])),
    rule("count_all(condition)", "sum_all(if(condition, 1, 0))"),
    form("is(symbol)", Form::Is),
];

/// What Pine Script and TA-Lib call some of them, in lower case, and how each is written here.
const SPELLINGS: &[(&str, &str)] = &[
    ("stdev stddev", "std(x, n)"),
    ("smma", "rma(x, n)"),
    ("mom", "change(x, n)"),
    ("rocp", "pct_change(x, n)"),
    ("tr trange", "true_range"),
    ("medprice", "hl2"),
    ("typprice", "hlc3"),
    ("avgprice", "ohlc4"),
    ("bb bbands", "bb_upper(x, n, k)` and `bb_lower(x, n, k)"),
    ("dmi", "plus_di(n)`, `minus_di(n)` and `adx(n)"),
    ("aroon aroonosc", "aroon_up(n)` and `aroon_down(n)"),
    ("stochf", "stoch(n)"),
    ("wpr", "willr(n)"),
    ("psar", "sar(step, most)"),
    ("linearreg", "linreg(x, n)"),
    ("linearreg_slope", "slope(x, n)"),
    ("correlation", "correl(x, y, n)"),
    ("percentrank", "percent_rank(x, n)"),
    ("barssince", "bars_since(condition)"),
    ("valuewhen", "value_when(condition, x)"),
    ("cum", "sum_since(condition, x)"),
    ("vwap", "sum_since(starts(1d), hlc3 * volume) / sum_since(starts(1d), volume)"),
    ("iff", "if(condition, a, b)"),
    ("security", "on(period, x)` or `of(name, x)"),
    ("dayofweek", "weekday"),
    ("dayofmonth", "day"),
    ("position_avg_price", "entry_price"),
];

/// The hint for a function that was `typed` in another case, or as another library spells it.
pub(crate) fn our_spelling(typed: &str) -> Option<String> {
    let typed = typed.to_lowercase();
    let own = FUNCTIONS.iter().find(|function| function.name() == typed && !typed.starts_with('_'));
    let foreign = || SPELLINGS.iter().find(|(names, _)| names.split(' ').any(|name| name == typed));
    let ours =
        own.map(|own| own.signature.trim_end_matches("()")).or_else(|| Some(foreign()?.1))?;
    Some(format!("write `{ours}`"))
}
