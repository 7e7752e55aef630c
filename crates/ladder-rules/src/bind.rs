//! A strategy at one grid point: parameters filled in, constants folded, and their values checked.

use ladder_core::{Side, ties};

use crate::error::RuleError;
use crate::graph::{Graph, Id, Node};
use crate::ops::Unary;
use crate::spec::Key;
use crate::strategy::Strategy;

/// A cost of this much, typed without a unit, was more likely meant as percent.
const SUSPECT_COST: f64 = 0.01;
/// And so was a stop or target of this much.
const SUSPECT_STOP: f64 = 1.0;

/// One backtest, as nodes of the [`Graph`] that it was bound into.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Point {
    /// The rules of a long.
    pub long: SideRules,
    /// The rules of a short.
    pub short: SideRules,
    /// The most bars to hold a position.
    pub max_bars: Option<usize>,
    /// The fee per side.
    pub fee: f64,
    /// The slippage per fill.
    pub slippage: f64,
}

/// How one side is entered, left and sized.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SideRules {
    /// The entry condition.
    pub enter: Option<Id>,
    /// The exit condition.
    pub exit: Option<Id>,
    /// The stop-loss.
    pub stop_loss: Option<Amount>,
    /// The target.
    pub take_profit: Option<Amount>,
    /// The trailing stop.
    pub trail: Option<Amount>,
    /// The share of equity.
    pub size: Amount,
}

/// A stop, target or size. The entry is skipped where it is not yet defined, or is 0 or less.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    /// The same for every trade.
    Fixed(f64),
    /// A series, read at the bar of the entry's decision.
    Series(Id),
}

impl Default for SideRules {
    /// A side that is never entered.
    fn default() -> Self {
        let size = Amount::Fixed(1.0);
        Self { enter: None, exit: None, stop_loss: None, take_profit: None, trail: None, size }
    }
}

impl SideRules {
    /// The stop-loss, target, trailing stop and size, in that order.
    pub fn amounts(&self) -> [Option<Amount>; 4] {
        [self.stop_loss, self.take_profit, self.trail, Some(self.size)]
    }
}

impl Point {
    /// The rules of `side`.
    pub fn side(&self, side: Side) -> &SideRules {
        if side == Side::Long { &self.long } else { &self.short }
    }

    /// Every series that the trades read.
    pub fn roots(&self) -> impl Iterator<Item = Id> {
        [self.long, self.short].into_iter().flat_map(|rules| {
            let series = rules.amounts().map(|amount| match amount {
                Some(Amount::Series(id)) => Some(id),
                _ => None,
            });
            [rules.enter, rules.exit].into_iter().chain(series).flatten()
        })
    }
}

/// What a template's node is at one point. A constant joins the graph only if a series reads it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Bound {
    Constant(f64),
    Series(Id),
}

pub(crate) struct Binder<'a> {
    pub(crate) strategy: &'a Strategy,
    pub(crate) values: &'a [f64],
    pub(crate) graph: &'a mut Graph,
    pub(crate) bound: &'a mut [Bound],
}

impl Strategy {
    /// Adds the series of the point with these parameter `values` to `graph`, which keeps each
    /// distinct series once across all the points bound into it.
    pub fn bind(&self, values: &[f64], graph: &mut Graph) -> Result<Point, RuleError> {
        let bound = &mut vec![Bound::Constant(0.0); self.template.nodes().len()];
        let mut binder = Binder { strategy: self, values, graph, bound };
        let steps = || self.steps.iter().copied();
        binder.run(Side::Long, steps())?;
        let long = binder.rules(Side::Long, true)?;
        if self.rules.values().any(|value| value.reads_side) {
            binder.run(Side::Short, steps())?;
        }
        let short = binder.rules(Side::Short, true)?;
        binder.point(long, short)
    }

    /// The rules with their parameters still open.
    pub fn template(&self) -> &Graph {
        &self.template
    }

    /// The entry and exit conditions of `side`, in the template. A side that is never entered has neither.
    pub fn conditions(&self, side: Side) -> [Option<Id>; 2] {
        let keys = match side {
            Side::Long => [Key::Long, Key::ExitLong],
            Side::Short => [Key::Short, Key::ExitShort],
        };
        let [enter, exit] = keys.map(|key| self.rules.get(&key).map(|rule| rule.id));
        [enter, enter.and(exit)]
    }
}

impl Binder<'_> {
    pub(crate) fn point(&self, long: SideRules, short: SideRules) -> Result<Point, RuleError> {
        let max_bars =
            self.not_negative(Key::MaxBars)?.round_ties_even().min(i32::MAX.into()) as usize;
        let (fee, slippage) = (self.cost(Key::Fee)?, self.cost(Key::Slippage)?);
        Ok(Point { long, short, max_bars: (max_bars > 0).then_some(max_bars), fee, slippage })
    }

    pub(crate) fn run(
        &mut self,
        side: Side,
        steps: impl Iterator<Item = Id>,
    ) -> Result<(), RuleError> {
        let template = &self.strategy.template;
        for step in steps {
            let node = template.nodes()[step];
            let constant = |id: Id| match self.bound[id] {
                Bound::Constant(value) => Some(value),
                Bound::Series(_) => None,
            };
            let folded = match node {
                Node::Param(at) => Some(self.values[at]),
                Node::Side => Some(side.sign()),
                _ if node.operands().iter().any(|&id| constant(id).is_none()) => None,
                _ => node.bar_by_bar(|id| constant(id).unwrap_or_default()),
            };
            self.bound[step] = match folded {
                Some(value) => Bound::Constant(self.checked(step, value)?),
                None => {
                    let mut ids = [0; 5];
                    let operands = node.operands();
                    operands
                        .iter()
                        .zip(&mut ids)
                        .for_each(|(&operand, id)| *id = self.id_of(operand));
                    let id_of = |operand| {
                        operands.iter().position(|&id| id == operand).map_or(0, |at| ids[at])
                    };
                    Bound::Series(self.graph.add(node.map(id_of), template.place(step)))
                }
            };
        }
        Ok(())
    }

    fn checked(&self, step: Id, value: f64) -> Result<f64, RuleError> {
        let fault = match self.strategy.template.nodes()[step] {
            _ if !value.is_finite() => "this value overflows".into(),
            Node::Unary(Unary::Window, _) if value < 1.0 => {
                format!("a window must be at least 1, and this rounds to {}", value + 0.0)
            }
            Node::Unary(Unary::Lag, _) if value < 0.0 => {
                format!("a rule cannot see the future, and this lag is {value}")
            }
            _ => return Ok(value),
        };
        Err(self
            .strategy
            .grid
            .at_point(self.strategy.template.place(step).error(fault), self.values))
    }

    pub(crate) fn id_of(&mut self, step: Id) -> Id {
        match self.bound[step] {
            Bound::Constant(value) => {
                self.graph.add(Node::constant(value), self.strategy.template.place(step))
            }
            Bound::Series(id) => id,
        }
    }

    /// The stops and the size of `side`, with its conditions or without.
    pub(crate) fn rules(
        &mut self,
        side: Side,
        with_conditions: bool,
    ) -> Result<SideRules, RuleError> {
        let [enter @ Some(_), exit] = self.strategy.conditions(side) else {
            return Ok(SideRules::default());
        };
        let [enter, exit] =
            [enter, exit].map(|step| Some(self.id_of(step.filter(|_| with_conditions)?)));
        Ok(SideRules {
            enter,
            exit,
            stop_loss: self.stop(Key::StopLoss)?,
            take_profit: self.stop(Key::TakeProfit)?,
            trail: self.stop(Key::Trail)?,
            size: self.amount(Key::Size).unwrap_or(Amount::Fixed(1.0)),
        })
    }

    fn amount(&self, key: Key) -> Option<Amount> {
        Some(match self.bound[self.strategy.rules.get(&key)?.id] {
            Bound::Constant(value) => Amount::Fixed(value),
            Bound::Series(id) => Amount::Series(id),
        })
    }

    fn stop(&self, key: Key) -> Result<Option<Amount>, RuleError> {
        if let series @ Some(Amount::Series(_)) = self.amount(key) {
            return Ok(series);
        }
        let stop = self.fraction(key, SUSPECT_STOP)?;
        Ok((stop > 0.0).then_some(Amount::Fixed(stop)))
    }

    fn cost(&self, key: Key) -> Result<f64, RuleError> {
        match self.fraction(key, SUSPECT_COST)? {
            1.0.. => Err(self.error(key, "a cost must be below 100%, and this is not")),
            cost => Ok(cost),
        }
    }

    fn fraction(&self, key: Key, suspect: f64) -> Result<f64, RuleError> {
        let value = self.not_negative(key)?;
        if ties::less(value, suspect) || self.strategy.rules[&key].has_unit {
            return Ok(value);
        }
        // Through f32, so that 0.07 shows as 7 and not as 7.000000000000001.
        let (name, percent) = (key.name(), (100.0 * value) as f32);
        let error =
            self.error(key, &format!("--{name} is a fraction, so {value} means {percent}%"));
        Err(error.with_help(format!(
            "did you mean `{value}%`? If {percent}% is meant, write `{percent}%`"
        )))
    }

    /// The value of a setting that reads no bars, or 0 if it is not set.
    fn not_negative(&self, key: Key) -> Result<f64, RuleError> {
        match self.amount(key) {
            Some(Amount::Fixed(value)) if value < 0.0 => {
                Err(self.error(key, &format!("this must be 0 or more, and is {value}")))
            }
            Some(Amount::Fixed(value)) => Ok(value),
            _ => Ok(0.0),
        }
    }

    fn error(&self, key: Key, fault: &str) -> RuleError {
        self.strategy.grid.at_point(self.strategy.rules[&key].place.error(fault), self.values)
    }
}
