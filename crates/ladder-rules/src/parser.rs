//! Tokens to typed nodes, by recursive descent. Each operator is checked and added to the template
//! as it is read, so no tree is built, and a long flat sum needs no recursion.

mod forms;

use std::ops::Range;

use crate::error::{Place, RuleError};
use crate::functions::{Argument, Body, FUNCTIONS, Function, our_spelling};
use crate::graph::{Graph, Id, Node};
use crate::lexer::{self, Token};
use crate::ops::{Binary, Compare, Unary};
use crate::scope::{Scope, Type, Value};
use crate::{MAX_RULE_BYTES, MAX_RULE_DEPTH};

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

/// Reads the whole of `place` as one expression.
pub(crate) fn parse(graph: &mut Graph, scope: &Scope, place: &Place) -> Result<Value, RuleError> {
    if place.span.len() > MAX_RULE_BYTES {
        return Err(RuleError::new(format!(
            "{} is longer than the limit of 64 KB",
            place.source.name
        )));
    }
    Parser { graph, scope, tokens: lexer::tokens(place)?, next: 0, depth: 0, place, call: None }
        .whole()
}

struct Parser<'a> {
    graph: &'a mut Graph,
    scope: &'a Scope<'a>,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    next: usize,
    depth: usize,
    place: &'a Place,
    /// Inside a function's definition: the user's call, which takes the blame for all of it.
    call: Option<&'a Place>,
}

type Parsed = Result<Value, RuleError>;

impl<'a> Parser<'a> {
    fn whole(mut self) -> Parsed {
        let value = self.or()?;
        match self.tokens[self.next].0 {
            Token::End => Ok(value),
            Token::Name(name) => Err(self.unexpected("an operator").suggest(name, lexer::KEYWORDS)),
            _ => Err(self.unexpected("an operator")),
        }
    }

    fn or(&mut self) -> Parsed {
        self.chain(&["or"], Type::Condition, Self::and, |_, operands| Node::Or(operands))
    }

    fn and(&mut self) -> Parsed {
        self.chain(&["and"], Type::Condition, Self::not, |_, operands| Node::And(operands))
    }

    fn not(&mut self) -> Parsed {
        self.prefix("not", Type::Condition, Self::not, Node::Not)
            .unwrap_or_else(|| self.comparison())
    }

    fn comparison(&mut self) -> Parsed {
        let start = self.next;
        let left = self.sum()?;
        let Some(symbol) = self.take(&COMPARISONS) else { return Ok(left) };
        let (a, b) = (left.expect(Type::Number)?, self.sum()?.expect(Type::Number)?);
        if self.take(&COMPARISONS).is_some() {
            let error = self.since(self.next - 1).error("comparisons cannot be chained");
            return Err(error.with_help("write `a < b and b < c`"));
        }
        let node = match symbol {
            "<" | ">=" => Node::Compare(Compare::Less, [a.id, b.id]),
            ">" | "<=" => Node::Compare(Compare::Less, [b.id, a.id]),
            _ => Node::Compare(Compare::Equal, [a.id, b.id]),
        };
        let value = self.add(node, Type::Condition, start, &[a, b]);
        let negated = matches!(symbol, "<=" | ">=" | "!=");
        Ok(if negated {
            self.add(Node::Not(value.id), Type::Condition, start, &[value])
        } else {
            value
        })
    }

    fn sum(&mut self) -> Parsed {
        self.chain(&["+", "-"], Type::Number, Self::product, |symbol, operands| {
            Node::Binary(if symbol == "+" { Binary::Add } else { Binary::Subtract }, operands)
        })
    }

    fn product(&mut self) -> Parsed {
        self.chain(&["*", "/"], Type::Number, Self::negation, |symbol, operands| {
            Node::Binary(if symbol == "*" { Binary::Multiply } else { Binary::Divide }, operands)
        })
    }

    fn negation(&mut self) -> Parsed {
        let negate = |x| Node::Unary(Unary::Negate, x);
        self.prefix("-", Type::Number, Self::negation, negate).unwrap_or_else(|| self.lagged())
    }

    fn lagged(&mut self) -> Parsed {
        let start = self.next;
        let mut value = self.atom()?;
        while self.take(&["["]).is_some() {
            let lag = self.nested(Self::or)?;
            let lag = self.whole_bars(lag, Unary::Lag, "a lag")?;
            self.close("]")?;
            self.refuse_position(&value, "a lag")?;
            value = self.add(Node::Lag([value.id, lag.id]), value.kind, start, &[value, lag]);
        }
        Ok(value)
    }

    fn atom(&mut self) -> Parsed {
        let start = self.next;
        match self.tokens[start].0 {
            Token::Number(number) => {
                self.next += 1;
                let value = self.add(Node::constant(number.value()), Type::Number, start, &[]);
                Ok(Value { has_unit: number.has_unit, ..value })
            }
            Token::Name(name) => {
                self.next += 1;
                if self.take(&["("]).is_some() {
                    self.call(name, start).inspect(|value| self.keep_call(name, value))
                } else {
                    self.name(name, start)
                }
            }
            Token::Symbol("(") => {
                self.next += 1;
                let value = self.nested(Self::or)?;
                self.close(")")?;
                Ok(Value { place: self.since(start), ..value })
            }
            Token::Period(_) => Err(self.unexpected("a number, a name or `(`").with_help(
                "a period stands first in `on`, `starts` or `ends`, as in `on(1d, sma(close, 20))`",
            )),
            _ => Err(self.unexpected("a number, a name or `(`")),
        }
    }

    fn name(&mut self, name: &str, start: usize) -> Parsed {
        let place = self.since(start);
        if let Some(value) = self.scope.value(name) {
            let id = self.on_own_bars(value.id, &place)?;
            // An argument keeps the place that the user wrote.
            let position =
                value.position.as_ref().map(|own| if self.call.is_some() { own } else { &place });
            return Ok(Value { id, position: position.cloned(), place, ..value.clone() });
        }
        match self.scope.node(name, &place) {
            Ok((node, kind)) => Ok(self.add(node, kind, start, &[])),
            Err(error) => {
                let bare = self.functions().find(|f| f.signature.strip_suffix("()") == Some(name));
                self.apply(bare.ok_or(error)?, Vec::new(), start)
            }
        }
    }

    /// Keeps a call of an indicator, for a replay to show.
    #[inline(never)]
    fn keep_call(&self, name: &str, value: &Value) {
        let is_arithmetic = |function: &Function| match function.body {
            Body::Number(make) => function.name() == name && make(&[0; 5]).is_bar_by_bar(),
            _ => false,
        };
        if self.call.is_none() && value.reads_bars && !FUNCTIONS.iter().any(is_arithmetic) {
            self.scope.calls.borrow_mut().push(value.clone());
        }
    }

    fn functions(&self) -> impl Iterator<Item = &'static Function> + use<> {
        let in_definition = self.call.is_some();
        FUNCTIONS.iter().filter(move |function| in_definition || !function.name().starts_with('_'))
    }

    /// The rest of a call, after its `(`.
    fn call(&mut self, name: &str, start: usize) -> Parsed {
        let Some(function) = self.functions().find(|function| function.name() == name) else {
            let place = self.place.at(self.tokens[start].1.clone());
            let error = place.error(format!("unknown function `{name}`"));
            return Err(match our_spelling(name) {
                Some(ours) => error.with_help(ours),
                None => error.suggest(name, self.functions().map(Function::name)),
            });
        };
        if let Body::Form(form) = function.body {
            return self.form(form, function, start);
        }
        let mut given = Vec::new();
        if self.take(&[")"]).is_none() {
            given.push(self.nested(Self::or)?);
            while self.take(&[","]).is_some() {
                given.push(self.nested(Self::or)?);
            }
            self.close(")")?;
        }
        let mut alike = self.functions().filter(|other| other.name() == name);
        self.apply(
            alike.find(|other| other.arguments().len() == given.len()).unwrap_or(function),
            given,
            start,
        )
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
        let primitive = |parser: &mut Self, node: Node, kind| {
            if !node.is_bar_by_bar() {
                let inside = format!("`{}`", place.text());
                arguments.iter().try_for_each(|value| parser.refuse_position(value, &inside))?;
            }
            Ok(parser.add(node, kind, start, &arguments))
        };
        match function.body {
            Body::Number(make) => primitive(self, make(&ids), Type::Number),
            Body::Condition(make) => primitive(self, make(&ids), Type::Condition),
            Body::Form(_) => unreachable!("a form reads its own arguments"),
            Body::Rule(text) => {
                let values = names.into_iter().zip(arguments).collect();
                let scope = Scope { values, ..Scope::new(self.scope.bars, &[], &[]) };
                let definition = Place::new(function.signature, text);
                let tokens = lexer::tokens(&definition)?;
                let (graph, call) = (&mut *self.graph, Some(&place));
                Parser { graph, scope: &scope, tokens, next: 0, depth: 0, place: &definition, call }
                    .whole()
            }
        }
    }

    /// Only the bars have a past, so what reads the position cannot stand `inside` what looks back.
    fn refuse_position(&self, value: &Value, inside: &str) -> Result<(), RuleError> {
        value.position.as_ref().map_or(Ok(()), |place| {
            Err(place
                .error(format!("`{}` reads the position, and cannot stand inside {inside}", place.text()))
                .with_help("put it beside what reads the bars, as in `close < entry_price - 2 * atr(14)`; `best_price` is the best since the entry"))
        })
    }

    /// Operands of one type, joined from the left by any of `symbols`.
    fn chain(
        &mut self,
        symbols: &[&str],
        kind: Type,
        operand: fn(&mut Self) -> Parsed,
        join: fn(&str, [Id; 2]) -> Node,
    ) -> Parsed {
        let start = self.next;
        let mut value = operand(self)?;
        while let Some(symbol) = self.take(symbols) {
            let (a, b) = (value.expect(kind)?, operand(self)?.expect(kind)?);
            value = self.add(join(symbol, [a.id, b.id]), kind, start, &[a, b]);
        }
        Ok(value)
    }

    /// `None` unless `symbol` comes next.
    fn prefix(
        &mut self,
        symbol: &str,
        kind: Type,
        operand: fn(&mut Self) -> Parsed,
        node: fn(Id) -> Node,
    ) -> Option<Parsed> {
        let start = self.next;
        self.take(&[symbol])?;
        let operand = self.nested(operand).and_then(|value| value.expect(kind));
        Some(operand.map(|operand| self.add(node(operand.id), kind, start, &[operand])))
    }

    fn nested(&mut self, inner: fn(&mut Self) -> Parsed) -> Parsed {
        if self.depth == MAX_RULE_DEPTH {
            let message = format!("this is nested deeper than the limit of {MAX_RULE_DEPTH}");
            return Err(self.since(self.next - 1).error(message));
        }
        self.depth += 1;
        let value = inner(self);
        self.depth -= 1;
        value
    }

    /// A window or a lag, rounded.
    fn whole_bars(&mut self, value: Value, round: Unary, what: &str) -> Parsed {
        let value = value.expect(Type::Number)?.expect_fixed(what)?;
        Ok(Value { id: self.graph.add(Node::Unary(round, value.id), &value.place), ..value })
    }

    /// Adds the node for the tokens from `start` on.
    fn add(&mut self, node: Node, kind: Type, start: usize, operands: &[Value]) -> Value {
        let place = self.since(start);
        let fixed = matches!(node, Node::Side) || node.is_bar_by_bar();
        Value {
            id: self.graph.add(node, &place),
            kind,
            position: match node {
                Node::Held(_) | Node::AtEntry(_) => Some(place.clone()),
                _ => operands.iter().find_map(|value| value.position.clone()),
            },
            place,
            reads_bars: !fixed || operands.iter().any(|value| value.reads_bars),
            reads_side: node == Node::Side || operands.iter().any(|value| value.reads_side),
            has_unit: operands.iter().any(|value| value.has_unit),
        }
    }

    fn take(&mut self, symbols: &[&str]) -> Option<&'a str> {
        let Token::Symbol(symbol) = self.tokens[self.next].0 else { return None };
        symbols.contains(&symbol).then(|| {
            self.next += 1;
            symbol
        })
    }

    fn close(&mut self, bracket: &str) -> Result<(), RuleError> {
        self.take(&[bracket]).map(drop).ok_or_else(|| self.unexpected(&format!("`{bracket}`")))
    }

    /// The place from token `start` to the last one read.
    fn since(&self, start: usize) -> Place {
        let span = self.tokens[start].1.start..self.tokens[self.next - 1].1.end;
        self.call.cloned().unwrap_or_else(|| self.place.at(span))
    }

    fn unexpected(&self, wanted: &str) -> RuleError {
        let (token, span) = &self.tokens[self.next];
        let place = self.place.at(span.clone());
        let found = if *token == Token::End {
            "the end of the rule".into()
        } else {
            format!("`{}`", place.text())
        };
        place.error(format!("expected {wanted}, and found {found}"))
    }
}
