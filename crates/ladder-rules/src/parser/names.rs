//! What a name in a rule stands for: a parameter, a let, a column, a built-in name or a function.

use ladder_core::Bars;

use super::{Parsed, Parser, Type, Value};
use crate::error::{Place, RuleError};
use crate::functions::{Argument, Body, FUNCTIONS, Function};
use crate::graph::{Clock, Node};
use crate::lexer;
use crate::ops::Unary;

const BAR_COLUMNS: [&str; 5] = ["open", "high", "low", "close", "volume"];
const BUILT_IN: [(&str, Node, Type); 8] = [
    ("true", Node::Constant(1f64.to_bits()), Type::Condition),
    ("false", Node::Constant(0), Type::Condition),
    ("side", Node::Side, Type::Number),
    ("hour", Node::Clock(Clock::Hour), Type::Number),
    ("minute", Node::Clock(Clock::Minute), Type::Number),
    ("weekday", Node::Clock(Clock::Weekday), Type::Number),
    ("day", Node::Clock(Clock::Day), Type::Number),
    ("month", Node::Clock(Clock::Month), Type::Number),
];

/// The names that a rule can use, beyond the built-in ones.
pub(crate) struct Scope<'a> {
    bars: &'a Bars,
    /// Parameters and lets, or a function's arguments inside its definition.
    values: Vec<(&'a str, Value)>,
}

impl<'a> Scope<'a> {
    pub(crate) fn new(bars: &'a Bars) -> Self {
        Self { bars, values: Vec::new() }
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
}

impl Parser<'_> {
    pub(super) fn name(&mut self, name: &str, start: usize) -> Parsed {
        let (place, Scope { bars, values }) = (self.since(start), self.scope);
        if let Some((_, value)) = values.iter().find(|(defined, _)| *defined == name) {
            return Ok(Value { place, ..value.clone() });
        }
        if let Some(at) = bars.columns().iter().position(|column| column.name() == name) {
            return Ok(self.add(Node::Column(at), Type::Number, start, &[]));
        }
        match BUILT_IN.iter().find(|(built_in, ..)| *built_in == name) {
            Some((_, Node::Clock(_), _)) if bars.times().is_none() => {
                Err(place.error(format!("`{name}` needs times, and the bars have none")))
            }
            Some(&(_, node, kind)) => Ok(self.add(node, kind, start, &[])),
            None => Err(self.unknown_name(name, &place)),
        }
    }

    fn unknown_name(&self, name: &str, place: &Place) -> RuleError {
        let columns: Vec<&str> =
            self.scope.bars.columns().iter().map(|column| column.name()).collect();
        if BAR_COLUMNS.contains(&name) {
            let error =
                place.error(format!("this needs the column `{name}`, which the bars do not have"));
            return error.with_help(format!("the columns are {}", columns.join(", ")));
        }
        let error = place.error(format!("unknown name `{name}`"));
        if let Some(function) = self.functions().find(|function| function.name() == name) {
            return error.with_help(format!("it is a function: `{}`", function.signature));
        }
        let defined = self.scope.values.iter().map(|(name, _)| *name);
        let known = defined.chain(columns).chain(BUILT_IN.map(|(name, ..)| name));
        error
            .with_help(format!("if it is a parameter, add `--param {name}=…`"))
            .suggest(name, known)
    }

    fn functions(&self) -> impl Iterator<Item = &'static Function> + use<> {
        let in_definition = self.call.is_some();
        FUNCTIONS.iter().filter(move |function| in_definition || !function.name().starts_with('_'))
    }

    /// The rest of a call, after its `(`.
    pub(super) fn call(&mut self, name: &str, start: usize) -> Parsed {
        let Some(function) = self.functions().find(|function| function.name() == name) else {
            let place = self.place.at(self.tokens[start].1.clone());
            return Err(place
                .error(format!("unknown function `{name}`"))
                .suggest(name, self.functions().map(Function::name)));
        };
        let mut given = Vec::new();
        if self.take(&[")"]).is_none() {
            given.push(self.nested(Self::or)?);
            while self.take(&[","]).is_some() {
                given.push(self.nested(Self::or)?);
            }
            self.close(")")?;
        }
        self.apply(function, given, start)
    }

    // Apart from `call`, whose frame is on the stack once for each level of nesting.
    #[inline(never)]
    fn apply(&mut self, function: &Function, given: Vec<Value>, start: usize) -> Parsed {
        let (place, names) = (self.since(start), function.arguments());
        if given.len() != names.len() {
            let (name, wanted, plural) =
                (function.name(), names.len(), if names.len() == 1 { "" } else { "s" });
            let error = place
                .error(format!("`{name}` takes {wanted} argument{plural}, not {}", given.len()));
            return Err(error.with_help(format!("it is `{}`", function.signature)));
        }
        let check = |(name, value): (&&str, Value)| match Argument::named(name) {
            Argument::Number => value.expect(Type::Number),
            Argument::Condition => value.expect(Type::Condition),
            Argument::Window => self.whole_bars(value, Unary::Window, "a window"),
        };
        let arguments: Vec<Value> = names.iter().zip(given).map(check).collect::<Result<_, _>>()?;
        let ids: Vec<_> = arguments.iter().map(|value| value.id).collect();
        match function.body {
            Body::Number(make) => Ok(self.add(make(&ids), Type::Number, start, &arguments)),
            Body::Condition(make) => Ok(self.add(make(&ids), Type::Condition, start, &arguments)),
            Body::Rule(text) => {
                let scope = Scope {
                    bars: self.scope.bars,
                    values: names.into_iter().zip(arguments).collect(),
                };
                let definition = Place::new(function.signature, text);
                let tokens = lexer::tokens(&definition)?;
                let (graph, call) = (&mut *self.graph, Some(&place));
                Parser { graph, scope: &scope, tokens, next: 0, depth: 0, place: &definition, call }
                    .whole()
            }
        }
    }
}
