//! A strategy at one grid point: parameters filled in, constants folded, and their values checked.

use std::sync::Arc;

use ladder_core::{Side, ties};

use crate::error::RuleError;
use crate::graph::{Graph, Id, Node};
use crate::ops::{FEES, Unary};
use crate::point::{
    Allocation, Amount, HeldRule, Method, Orders, Point, SideOrders, SideRules, VaryingCosts,
};
use crate::scope::Type;
use crate::spec::Key;
use crate::strategy::Strategy;

/// A cost of this much, typed without a unit, was more likely meant as percent.
const SUSPECT_COST: f64 = 0.01;
/// And so was a stop or target of this much.
const SUSPECT_STOP: f64 = 1.0;
/// And a yearly rate.
const SUSPECT_RATE: f64 = 1.0;

pub(crate) struct Binder<'a> {
    pub(crate) strategy: &'a Strategy,
    pub(crate) values: &'a [f64],
    pub(crate) graph: &'a mut Graph,
    /// What each node of the template is. A constant joins the graph only if a series reads it.
    pub(crate) bound: &'a mut [Amount],
}

impl Strategy {
    /// Adds the series of the point with these parameter `values` to `graph`, which keeps each
    /// distinct series once across all the points bound into it.
    pub fn bind(&self, values: &[f64], graph: &mut Graph) -> Result<Point, RuleError> {
        let bound = &mut vec![Amount::Fixed(0.0); self.template.nodes().len()];
        let steps = || self.steps.iter().copied();
        Binder { strategy: self, values, graph, bound }.point([steps(), steps()], true)
    }

    /// Adds the series that a replay of the point with these `values` shows, each with its heading and whether it
    /// is a condition.
    pub fn bind_shown(
        &self,
        values: &[f64],
        graph: &mut Graph,
    ) -> Result<Vec<(&str, Id, bool)>, RuleError> {
        let bound = &mut vec![Amount::Fixed(0.0); self.template.nodes().len()];
        let mut binder = Binder { strategy: self, values, graph, bound };
        let steps =
            self.template.reached_by(self.shown.iter().map(|(_, value)| value.id), |_| true);
        binder.run(Side::Long, steps.into_iter())?;
        Ok(self
            .shown
            .iter()
            .map(|(name, value)| {
                (name.as_str(), binder.id_of(value.id), value.kind == Type::Condition)
            })
            .collect())
    }

    /// The rules with their parameters still open.
    pub fn template(&self) -> &Graph {
        &self.template
    }

    /// The entry and exit conditions of `side`, in the template. A side that is never entered has neither,
    /// and an exit that reads the position is none.
    pub fn conditions(&self, side: Side) -> [Option<Id>; 2] {
        let [enter, exit] = Key::conditions(side).map(|key| Some(self.plain_rule(key)?.id));
        [enter, enter.and(exit)]
    }
}

impl Binder<'_> {
    /// Takes the steps that have changed for a long, and then those that a short changes.
    pub(crate) fn point(
        &mut self,
        [for_long, for_short]: [impl Iterator<Item = Id>; 2],
        with_conditions: bool,
    ) -> Result<Point, RuleError> {
        let strategy = self.strategy;
        self.run(Side::Long, for_long)?;
        let mut point = Point {
            long: self.rules(Side::Long, with_conditions)?,
            orders: strategy.orders.clone().map(Box::new),
            varying: strategy.has_varying_costs.then(Box::default),
            ..Point::default()
        };
        self.add_orders(Side::Long, &mut point);
        let long_score = strategy.is_portfolio().then(|| self.series_or(Key::Score, 0.0));
        if strategy.reads_side {
            self.run(Side::Short, for_short)?;
        }
        point.short = self.rules(Side::Short, with_conditions)?;
        self.add_orders(Side::Short, &mut point);
        point.portfolio =
            long_score.map(|score| self.allocation(score).map(Box::new)).transpose()?;
        point.max_bars = Some(self.bars(Key::MaxBars)?).filter(|&bars| bars > 0);
        (point.fee, point.slippage) = (self.cost(Key::Fee)?, self.cost(Key::Slippage)?);
        if let Some(orders) = &mut point.orders {
            orders.cooldown = self.bars(Key::Cooldown)?;
        }
        if let Some(costs) = &mut point.varying {
            [costs.fee, costs.slippage] =
                [Key::Fee, Key::Slippage].map(|key| self.amount(key)?.series());
            for rate in costs.carry {
                if let Some(Amount::Fixed(rate)) = rate {
                    self.refuse_percent(Key::Carry, rate, SUSPECT_RATE)?;
                }
            }
        }
        Ok(point)
    }

    fn allocation(&mut self, long_score: Id) -> Result<Allocation, RuleError> {
        let leverage = match self.amount(Key::Leverage) {
            Some(Amount::Fixed(..=0.0)) => {
                return Err(self.error(Key::Leverage, "leverage must be above 0"));
            }
            Some(Amount::Fixed(leverage)) => leverage,
            _ => 1.0,
        };
        let method = match self.bars(Key::Positions)? {
            _ if self.amount(Key::Weight).is_some() => Method::Weights {
                weight: self.series_or(Key::Weight, 0.0),
                rebalance: self.series_or(Key::Rebalance, 1.0),
            },
            0 => return Err(self.error(Key::Positions, "a portfolio needs at least 1 position")),
            positions => {
                Method::Slots { positions, scores: [long_score, self.series_or(Key::Score, 0.0)] }
            }
        };
        Ok(Allocation { method, leverage })
    }

    /// The node of the rule under `key`, or else of the constant `default`.
    fn series_or(&mut self, key: Key, default: f64) -> Id {
        match self.strategy.rules.get(&key) {
            Some(rule) => self.id_of(rule.id),
            None => self.graph.add(Node::constant(default), self.strategy.template.place(0)),
        }
    }

    /// Adds the orders and the carry of `side`, if it can be entered.
    fn add_orders(&mut self, side: Side, Point { orders, varying, .. }: &mut Point) {
        let (strategy, [enter, exit]) = (self.strategy, Key::conditions(side));
        let is_entered = || [enter, Key::Weight].iter().any(|key| strategy.rules.contains_key(key));
        if (orders.is_none() && varying.is_none()) || !is_entered() {
            return;
        }
        if let Some(VaryingCosts { carry, .. }) = varying.as_deref_mut() {
            carry[side as usize] = self.amount(Key::Carry);
        }
        if let Some(Orders { sides, .. }) = orders.as_deref_mut() {
            let [exit, stop_price, target_price] =
                [exit, Key::StopPrice, Key::TargetPrice].map(|key| {
                    let formula = Arc::clone(strategy.formulas.get(&key)?);
                    let inputs = formula.inputs.iter().map(|input| self.bound[input.id]).collect();
                    Some(HeldRule { formula, inputs })
                });
            let price =
                [Key::EntryLimit, Key::EntryStop].iter().find_map(|key| strategy.rules.get(key));
            let entry_price = price.map(|price| self.id_of(price.id));
            sides[side as usize] = SideOrders { entry_price, exit, stop_price, target_price };
        }
    }

    fn run(&mut self, side: Side, steps: impl Iterator<Item = Id>) -> Result<(), RuleError> {
        let template = &self.strategy.template;
        for step in steps {
            let node = template.nodes()[step];
            let constant = |id: Id| match self.bound[id] {
                Amount::Fixed(value) => Some(value),
                Amount::Series(_) => None,
            };
            let folded = match node {
                Node::Param(at) => Some(self.values[at]),
                Node::Side => Some(side.sign()),
                _ if node.operands().iter().any(|&id| constant(id).is_none()) => None,
                _ => node.bar_by_bar(|id| constant(id).unwrap_or_default()),
            };
            self.bound[step] = match folded {
                Some(value) => Amount::Fixed(self.checked(step, value)?),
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
                    Amount::Series(self.graph.add(node.map(id_of), template.place(step)))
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
            Amount::Fixed(value) => {
                self.graph.add(Node::constant(value), self.strategy.template.place(step))
            }
            Amount::Series(id) => id,
        }
    }

    /// The stops and the size of `side`, with its conditions or without.
    fn rules(&mut self, side: Side, with_conditions: bool) -> Result<SideRules, RuleError> {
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
        Some(self.bound[self.strategy.rules.get(&key)?.id])
    }

    fn stop(&self, key: Key) -> Result<Option<Amount>, RuleError> {
        if let series @ Some(Amount::Series(_)) = self.amount(key) {
            return Ok(series);
        }
        let stop = self.not_negative(key)?;
        self.refuse_percent(key, stop, SUSPECT_STOP)?;
        Ok((stop > 0.0).then_some(Amount::Fixed(stop)))
    }

    /// A number of bars, which is 0 if it is not set.
    fn bars(&self, key: Key) -> Result<usize, RuleError> {
        Ok(self.not_negative(key)?.round_ties_even().min(i32::MAX.into()) as usize)
    }

    /// It is 0 where it reads bars.
    fn cost(&self, key: Key) -> Result<f64, RuleError> {
        let cost = match (key, self.amount(key)) {
            (Key::Fee, Some(Amount::Fixed(fee))) => fee,
            _ => self.not_negative(key)?,
        };
        self.refuse_percent(key, cost, SUSPECT_COST)?;
        match cost {
            _ if FEES.contains(&cost) => Ok(cost),
            1.0.. => Err(self.error(key, "a cost must be below 100%, and this is not")),
            _ => Err(self.error(key, "a rebate can be 1% at the most, and this is more")),
        }
    }

    /// Fails for a `value` that is as large as `suspect`, and was written with no unit.
    fn refuse_percent(&self, key: Key, value: f64, suspect: f64) -> Result<(), RuleError> {
        if ties::less(value.abs(), suspect) || self.strategy.rules[&key].has_unit {
            return Ok(());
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
