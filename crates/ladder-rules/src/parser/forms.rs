//! The calls that take a period or a symbol, or that read their argument at another time.

use ladder_core::calendar::Period;

use super::{Parsed, Parser};
use crate::error::{Place, RuleError};
use crate::functions::{Form, Function};
use crate::graph::{Clock, Id, Node, View};
use crate::lexer::Token;
use crate::ops::Compare;
use crate::others::NO_PORTFOLIO;
use crate::scope::{Scope, Type, Value};

impl Parser<'_> {
    /// The rest of a call, after its `(`.
    #[inline(never)]
    pub(super) fn form(&mut self, form: Form, function: &Function, start: usize) -> Parsed {
        if !matches!(form, Form::AtEntry | Form::Is) {
            self.scope
                .require_times(function.name(), &self.place.at(self.tokens[start].1.clone()))?;
        }
        let expect = |parser: &mut Self, symbol| {
            parser
                .close(symbol)
                .map_err(|error| error.with_help(format!("it is `{}`", function.signature)))
        };
        let calls = self.scope.calls.borrow().len();
        let (view, x) = match form {
            Form::Starts | Form::Ends => {
                let period = self.period()?;
                let field = if form == Form::Starts { Clock::Starts } else { Clock::Ends };
                expect(self, ")")?;
                let number = self.add(Node::Clock(field(period)), Type::Number, start, &[]);
                return Ok(self.is_positive(number, start));
            }
            Form::Is => {
                let at = self.symbol(true)?;
                expect(self, ")")?;
                let number = self.add(
                    Node::Is(self.scope.others[at].place.unwrap_or(0)),
                    Type::Number,
                    start,
                    &[],
                );
                return Ok(self.is_positive(number, start));
            }
            Form::AtEntry => (None, self.nested(Self::or)?),
            Form::On => {
                let period = self.period()?;
                expect(self, ",")?;
                (Some(View::Coarser(period)), self.nested(Self::or)?)
            }
            Form::Of => {
                let at = self.symbol(false)?;
                expect(self, ",")?;
                (Some(View::Other(at)), self.within(at)?)
            }
        };
        expect(self, ")")?;
        self.refuse_position(&x, &format!("`{}`", function.name()))?;
        if view.is_some() {
            self.scope.calls.borrow_mut().truncate(calls);
            self.refuse_across(&x, function.name())?;
        }
        // A condition goes through as a number, so that the engines need only one kind.
        let id =
            if x.kind == Type::Condition { self.graph.as_number(x.id, &x.place) } else { x.id };
        let (node, kind) = (view.map_or(Node::AtEntry(id), |view| Node::View(view, id)), x.kind);
        let number = self.add(node, Type::Number, start, &[x]);
        Ok(if kind == Type::Condition { self.is_positive(number, start) } else { number })
    }

    fn is_positive(&mut self, number: Value, start: usize) -> Value {
        let half = self.graph.add(Node::constant(0.5), &number.place);
        self.add(Node::Compare(Compare::Less, [half, number.id]), Type::Condition, start, &[number])
    }

    fn period(&mut self) -> Result<Period, RuleError> {
        let Token::Period(period) = self.tokens[self.next].0 else {
            return Err(self.unexpected("a period").with_help(format!("write {}", Period::FORM)));
        };
        self.next += 1;
        Ok(period)
    }

    /// The place among the others of the symbol that is named next, which may have to be one that `is_traded`.
    fn symbol(&mut self, is_traded: bool) -> Result<usize, RuleError> {
        let (Token::Name(name) | Token::Quoted(name)) = self.tokens[self.next].0 else {
            return Err(self
                .unexpected("a symbol's name")
                .with_help("one such as 7203 or BTC-USD goes in quotes"));
        };
        self.next += 1;
        let (others, place) = (self.scope.others, self.since(self.next - 1));
        let mut known =
            others.iter().enumerate().filter(|(_, other)| !is_traded || other.place.is_some());
        let error = match others.iter().any(|other| other.place.is_some()) {
            true => place.error(format!("no symbol is named `{name}`")).with_help(
                "a symbol is named as its file is, and one such as BTC-USD goes in quotes",
            ),
            false if is_traded => {
                place.error("`is` tells a portfolio's symbols apart").with_help(NO_PORTFOLIO)
            }
            false => place
                .error(format!("no file is named `{name}`"))
                .with_help(format!("add `--with {name}=FILE`")),
        };
        let error = error.suggest(name, known.clone().map(|(_, other)| other.name.as_str()));
        known.find(|(_, other)| other.is_named(name)).map(|(at, _)| at).ok_or(error)
    }

    /// Other bars are one symbol's alone.
    fn refuse_across(&self, x: &Value, inside: &str) -> Result<(), RuleError> {
        let is_across = |&id: &Id| matches!(self.graph.nodes()[id], Node::Across(..) | Node::Is(_));
        self.graph.needed_by([x.id]).into_iter().find(is_across).map_or(Ok(()), |_| {
            Err(x.place.error(format!("a function across symbols cannot stand inside `{inside}`")).with_help(
                "put it outside, as in `rank(on(1mo, roc(close, 12)))` or `sum_all(if(is(SPY), rank(close), 0))`",
            ))
        })
    }

    /// An expression whose columns are those of the other symbol `at`.
    fn within(&mut self, at: usize) -> Parsed {
        let (other, place) = (&self.scope.others[at], self.since(self.next - 2));
        let refuse = |fault: &str| place.error(format!("the bars of `{}` {fault}", other.name));
        let bars = other.bars.as_deref().ok_or_else(|| refuse("have not been read"))?;
        bars.times().ok_or_else(|| refuse("have no times to line them up by"))?;
        let bars_of_lets = self.scope.bars_of_lets.or(Some(self.scope.bars));
        let scope = Scope { bars, bars_of_lets, ..self.scope.clone() };
        let Self { next, depth, place, call, .. } = *self;
        let (graph, tokens) = (&mut *self.graph, self.tokens.clone());
        let mut inner = Parser { graph, scope: &scope, tokens, next, depth, place, call };
        let value = inner.nested(Parser::or);
        self.next = inner.next;
        value
    }

    /// The let `id`, which is named at `place`. Within `of`, it reads the other symbol's columns of the same names.
    pub(super) fn on_own_bars(&mut self, id: Id, place: &Place) -> Result<Id, RuleError> {
        let Some(written_for) = self.scope.bars_of_lets else { return Ok(id) };
        let is_own = |node| !matches!(node, Node::View(View::Other(_), _));
        let mut moved: Vec<Id> = (0..=id).collect();
        for at in self.graph.reached_by([id], is_own) {
            let node = match self.graph.nodes()[at] {
                Node::Column(column) => {
                    let name = written_for.columns()[column].name();
                    let found = self.scope.bars.columns().iter().position(|own| own.name() == name);
                    let fault = format!(
                        "this needs the column `{name}`, which the other symbol does not have"
                    );
                    Node::Column(found.ok_or_else(|| place.error(fault))?)
                }
                node if is_own(node) => node.map(|operand| moved[operand]),
                node => node,
            };
            moved[at] = self.graph.add(node, place);
        }
        Ok(moved[id])
    }
}
