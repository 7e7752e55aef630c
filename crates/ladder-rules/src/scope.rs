//! What a name in a rule stands for: a parameter, a let, a column or a built-in name.

use std::cell::RefCell;

use ladder_core::Bars;

use crate::error::{Place, RuleError};
use crate::functions::{FUNCTIONS, our_spelling};
use crate::graph::{Clock, Held, Id, Node};
use crate::lexer;
use crate::others::Other;

const BAR_COLUMNS: [&str; 5] = ["open", "high", "low", "close", "volume"];
const BUILT_IN: [(&str, Node, Type); 13] = [
    ("true", Node::Constant(1f64.to_bits()), Type::Condition),
    ("false", Node::Constant(0), Type::Condition),
    ("side", Node::Side, Type::Number),
    ("hour", Node::Clock(Clock::Hour), Type::Number),
    ("minute", Node::Clock(Clock::Minute), Type::Number),
    ("weekday", Node::Clock(Clock::Weekday), Type::Number),
    ("day", Node::Clock(Clock::Day), Type::Number),
    ("month", Node::Clock(Clock::Month), Type::Number),
    ("year", Node::Clock(Clock::Year), Type::Number),
    ("entry_price", Node::Held(Held::EntryPrice), Type::Number),
    ("bars_held", Node::Held(Held::BarsHeld), Type::Number),
    ("gain", Node::Held(Held::Gain), Type::Number),
    ("best_price", Node::Held(Held::BestPrice), Type::Number),
];

/// Whether `name` is that of a fact of the position, unless something hides it.
pub fn names_the_position(name: &str) -> bool {
    BUILT_IN.iter().any(|&(known, node, _)| known == name && matches!(node, Node::Held(_)))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Type {
    Number,
    Condition,
}

/// A checked expression.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub(crate) id: Id,
    pub(crate) kind: Type,
    pub(crate) place: Place,
    pub(crate) reads_bars: bool,
    pub(crate) reads_side: bool,
    /// Where it first reads the position.
    pub(crate) position: Option<Place>,
    /// A number or parameter in it was written with `%` or `bp`.
    pub(crate) has_unit: bool,
}

impl Value {
    /// One that reads nothing but parameters.
    pub(crate) fn number(id: Id, place: Place) -> Self {
        Self {
            id,
            kind: Type::Number,
            place,
            reads_bars: false,
            reads_side: false,
            position: None,
            has_unit: false,
        }
    }

    pub(crate) fn expect(self, kind: Type) -> Result<Self, RuleError> {
        match (self.kind, kind) {
            (Type::Number, Type::Condition) => Err(self
                .place
                .error("this is a number, where a condition is needed")
                .with_help("compare it with something, as in `x > 0`")),
            (Type::Condition, Type::Number) => Err(self
                .place
                .error("this is a condition, where a number is needed")
                .with_help("`if(condition, 1, 0)` makes a number of it")),
            _ => Ok(self),
        }
    }

    /// Requires an expression of parameters and numbers. `what` names its use.
    pub(crate) fn expect_fixed(self, what: &str) -> Result<Self, RuleError> {
        if self.reads_bars || self.reads_side {
            return Err(self.place.error(format!("{what} can use only parameters and numbers")));
        }
        Ok(self)
    }
}

/// The names that a rule can use, beyond the built-in ones.
#[derive(Clone)]
pub(crate) struct Scope<'a> {
    pub(crate) bars: &'a Bars,
    pub(crate) others: &'a [Other],
    /// The calls that the user wrote of the traded bars, in order.
    pub(crate) calls: RefCell<Vec<Value>>,
    /// Within `of`, the bars whose columns the lets name.
    pub(crate) bars_of_lets: Option<&'a Bars>,
    /// Parameters and lets, or a function's arguments inside its definition.
    pub(crate) values: Vec<(&'a str, Value)>,
    /// Every let, those that are not yet defined included.
    pub(crate) lets: &'a [(String, Place)],
}

impl<'a> Scope<'a> {
    pub(crate) fn new(bars: &'a Bars, others: &'a [Other], lets: &'a [(String, Place)]) -> Self {
        Self {
            bars,
            others,
            calls: RefCell::default(),
            bars_of_lets: None,
            values: Vec::new(),
            lets,
        }
    }

    /// Names a parameter or a let, which `flag` brought.
    pub(crate) fn define(
        &mut self,
        flag: &str,
        name: &'a str,
        value: Value,
    ) -> Result<(), RuleError> {
        let fault = if !lexer::is_name(name) {
            "is not a name: use letters, digits and `_`, no digit first, and not `and`, `or` or `not`"
        } else if BAR_COLUMNS.contains(&name) {
            "would hide the bar column of that name"
        } else if self.values.iter().any(|(earlier, _)| *earlier == name) {
            "is defined twice"
        } else {
            self.values.push((name, value));
            return Ok(());
        };
        Err(Place::new(flag, name).error(format!("`{name}` {fault}")))
    }

    /// The parameter, let or argument of this name.
    pub(crate) fn value(&self, name: &str) -> Option<&Value> {
        self.values.iter().find(|(defined, _)| *defined == name).map(|(_, value)| value)
    }

    /// Fails unless the bars have the times that `name` needs.
    pub(crate) fn require_times(&self, name: &str, place: &Place) -> Result<(), RuleError> {
        let fault = || place.error(format!("`{name}` needs times, and the bars have none"));
        self.bars.times().map(drop).ok_or_else(fault)
    }

    /// The column or the built-in of this name.
    pub(crate) fn node(&self, name: &str, place: &Place) -> Result<(Node, Type), RuleError> {
        if let Some(at) = self.bars.columns().iter().position(|column| column.name() == name) {
            return Ok((Node::Column(at), Type::Number));
        }
        match BUILT_IN.iter().find(|(built_in, ..)| *built_in == name) {
            Some(&(_, node @ Node::Clock(_), kind)) => {
                self.require_times(name, place).map(|()| (node, kind))
            }
            Some(&(_, node, kind)) => Ok((node, kind)),
            None => Err(self.unknown_name(name, place)),
        }
    }

    fn unknown_name(&self, name: &str, place: &Place) -> RuleError {
        let columns: Vec<&str> = self.bars.columns().iter().map(|column| column.name()).collect();
        if BAR_COLUMNS.contains(&name) {
            let error =
                place.error(format!("this needs the column `{name}`, which the bars do not have"));
            return error.with_help(format!("the columns are {}", columns.join(", ")));
        }
        let error = place.error(format!("unknown name `{name}`"));
        if let Some(function) = FUNCTIONS.iter().find(|function| function.name() == name) {
            return error.with_help(format!("it is a function: `{}`", function.signature));
        }
        if self.lets.iter().any(|(later, _)| later == name) {
            return error.with_help("a let can use only those before it");
        }
        if self.others.iter().any(|other| other.name == name) {
            return error.with_help(format!("it is a symbol: `of({name}, close)` reads its close"));
        }
        if place.source.is_of_metrics() {
            let known = || self.values.iter().map(|(name, _)| *name);
            let all = known().collect::<Vec<_>>().join(", ");
            return error.with_help(format!("it may read {all}")).suggest(name, known());
        }
        if let Some(ours) = our_spelling(name) {
            return error.with_help(ours);
        }
        // A value that this place would take.
        let example = match place.source.name.as_str() {
            "--fee" | "--slippage" | "--carry" => "0.05%",
            "--stop-loss" | "--take-profit" | "--trail" if !place.source.text.contains('(') => "2%",
            "--stop-loss" | "--take-profit" | "--trail" | "--size" | "--leverage" => "2",
            _ => "10",
        };
        let defined = self.values.iter().map(|(name, _)| *name);
        let known = defined.chain(columns).chain(BUILT_IN.map(|(name, ..)| name));
        let hint =
            format!("if it is a parameter, give it values, as in `--param {name}={example}`");
        error.with_help(hint).suggest(name, known)
    }
}
