//! The settings' rules, parsed and checked as a whole.

use std::collections::BTreeMap;
use std::sync::Arc;

use ladder_core::{Bars, Column, Side};

use crate::allocation;
use crate::error::RuleError;
use crate::formula::Formula;
use crate::graph::{Clock, Graph, Id, Node, View};
use crate::grid::Grid;
use crate::objective::Objective;
use crate::ops::Unary;
use crate::param::Param;
use crate::parser::parse;
use crate::point::{Entry, Orders};
use crate::scope::{Scope, Type, Value};
use crate::spec::{Key, Spec};

const STOPS: [Key; 5] =
    [Key::StopLoss, Key::TakeProfit, Key::Trail, Key::StopPrice, Key::TargetPrice];

/// A checked strategy, for bars with the columns that it was compiled against.
#[derive(Debug)]
pub struct Strategy {
    pub(crate) template: Graph,
    pub(crate) rules: BTreeMap<Key, Value>,
    /// Those of the rules that are read while a position is held.
    pub(crate) formulas: BTreeMap<Key, Arc<Formula>>,
    /// What every point's orders have in common, if they have any.
    pub(crate) orders: Option<Orders>,
    pub(crate) has_varying_costs: bool,
    pub(crate) reads_side: bool,
    /// The nodes that a point binds, in order.
    pub(crate) steps: Vec<Id>,
    pub(crate) grid: Grid,
    /// The lets and the calls that a replay shows, each with its heading.
    pub(crate) shown: Vec<(String, Value)>,
    objective: Objective,
}

/// What an expression may read.
#[derive(Clone, Copy, PartialEq)]
enum Reads {
    Params,
    Bars,
    BarsAndSide,
    Position,
}

impl Strategy {
    /// Parses and checks every rule of `spec`.
    pub fn compile(spec: &Spec, bars: &Bars) -> Result<Self, RuleError> {
        let mut grid = Grid::new(spec)?;
        let (mut template, mut scope) =
            (Graph::default(), Scope::new(bars, &spec.others, &spec.lets));
        // Parameters come first, so that each one's id is its position.
        for (at, Param { name, place, has_unit, .. }) in spec.params.iter().enumerate() {
            let value = Value {
                has_unit: *has_unit,
                ..Value::number(template.add(Node::Param(at), place), place.clone())
            };
            scope.define("--param", name, value)?;
        }
        for (name, rule) in &spec.lets {
            let value = parse(&mut template, &scope, rule)?;
            scope.define("--let", name, value)?;
        }
        let (mut rules, mut formulas) = (BTreeMap::new(), BTreeMap::new());
        for (key, place, kind, reads) in [
            (Key::Long, spec.long.as_ref(), Type::Condition, Reads::Bars),
            (Key::Short, spec.short.as_ref(), Type::Condition, Reads::Bars),
            (Key::ExitLong, spec.exit_long.as_ref(), Type::Condition, Reads::Position),
            (Key::ExitShort, spec.exit_short.as_ref(), Type::Condition, Reads::Position),
            (Key::StopLoss, spec.stop_loss.as_ref(), Type::Number, Reads::BarsAndSide),
            (Key::TakeProfit, spec.take_profit.as_ref(), Type::Number, Reads::BarsAndSide),
            (Key::Trail, spec.trail.as_ref(), Type::Number, Reads::BarsAndSide),
            (Key::Positions, spec.positions.as_ref(), Type::Number, Reads::Params),
            (Key::Size, Some(&spec.size), Type::Number, Reads::BarsAndSide),
            (Key::MaxBars, spec.max_bars.as_ref(), Type::Number, Reads::Params),
            (Key::Fee, Some(&spec.fee), Type::Number, Reads::Bars),
            (Key::Slippage, Some(&spec.slippage), Type::Number, Reads::Bars),
            (Key::StopPrice, spec.stop_price.as_ref(), Type::Number, Reads::Position),
            (Key::TargetPrice, spec.target_price.as_ref(), Type::Number, Reads::Position),
            (Key::EntryLimit, spec.entry_limit.as_ref(), Type::Number, Reads::BarsAndSide),
            (Key::EntryStop, spec.entry_stop.as_ref(), Type::Number, Reads::BarsAndSide),
            (Key::Cooldown, spec.cooldown.as_ref(), Type::Number, Reads::Params),
            (Key::Carry, spec.carry.as_ref(), Type::Number, Reads::BarsAndSide),
            (Key::Score, spec.score.as_ref(), Type::Number, Reads::BarsAndSide),
            (Key::Weight, spec.weight.as_ref(), Type::Number, Reads::Bars),
            (Key::Rebalance, spec.rebalance.as_ref(), Type::Condition, Reads::Bars),
            (Key::Leverage, spec.leverage.as_ref(), Type::Number, Reads::Params),
            (Key::Where, spec.only_where.as_ref(), Type::Condition, Reads::Params),
        ] {
            let Some(place) = place else { continue };
            let mut value = parse(&mut template, &scope, place)?.expect(kind)?;
            if let Some(name) = value.position.as_ref().filter(|_| reads != Reads::Position) {
                return Err(name
                    .error(format!("`{}` reads the position, which --{} cannot", name.text(), key.name()))
                    .with_help("it may stand in --exit-long, --exit-short, --stop-price and --target-price"));
            } else if reads == Reads::Params {
                value = value.expect_fixed(&place.source.name)?;
            } else if reads == Reads::Bars && value.reads_side {
                return Err(place.error("`side` is known only in an exit, a stop, a target, a size, an entry's price, a score or --carry"));
            }
            let is_held = value.position.is_some() || value.reads_side || kind == Type::Number;
            if reads == Reads::Position && is_held {
                formulas.insert(key, Arc::new(Formula::new(&mut template, &value)));
            } else if matches!(key, Key::Fee | Key::Slippage) && value.reads_bars {
                let check = if key == Key::Fee { Unary::Fee } else { Unary::Slippage };
                value.id = template.add(Node::Unary(check, value.id), place);
            }
            rules.insert(key, value);
        }
        allocation::check(&rules, spec, &template)?;
        if spec.weight.is_none() {
            check_sides(&rules, spec)?;
        }
        let (objective, shown) = (Objective::new(spec)?, shown(&scope, spec.params.len()));

        let used = template.reached_by(rules.values().map(|value| value.id), |_| true);
        if let Some((_, Param { name, place, .. })) =
            grid.params().iter().enumerate().find(|&(id, _)| !used.contains(&id))
        {
            return Err(place.error(format!("no rule uses the parameter `{name}`")));
        }
        if let Some(Value { id, place, .. }) = rules.remove(&Key::Where) {
            grid.keep_where(&template, id, place);
        }
        let has_varying_costs =
            spec.carry.is_some() || rules[&Key::Fee].reads_bars || rules[&Key::Slippage].reads_bars;
        let (orders, reads_side) =
            (orders(spec, !formulas.is_empty())?, rules.values().any(|value| value.reads_side));
        let mut strategy = Self {
            template,
            rules,
            formulas,
            orders,
            has_varying_costs,
            reads_side,
            steps: Vec::new(),
            grid,
            shown,
            objective,
        };
        strategy.steps = strategy.template.reached_by(strategy.roots().map(|(_, id)| id), |_| true);
        Ok(strategy)
    }

    /// The nodes that a point takes from the template, each with the setting that it serves.
    pub(crate) fn roots(&self) -> impl Iterator<Item = (Key, Id)> {
        let plain = self.rules.keys().filter_map(|&key| Some((key, self.plain_rule(key)?.id)));
        let formulas = self.formulas.iter();
        plain.chain(
            formulas.flat_map(|(&key, formula)| {
                formula.inputs.iter().map(move |input| (key, input.id))
            }),
        )
    }

    /// The rule under `key`, unless it is a formula.
    pub(crate) fn plain_rule(&self, key: Key) -> Option<&Value> {
        self.rules.get(&key).filter(|_| !self.formulas.contains_key(&key))
    }

    /// Whether its points have [`Orders`], or costs that vary.
    pub fn has_orders_or_varying_costs(&self) -> bool {
        self.orders.is_some() || self.has_varying_costs
    }

    /// Whether any rule cuts time into periods.
    pub fn has_periods(&self) -> bool {
        self.steps.iter().any(|&id| {
            matches!(
                self.template.nodes()[id],
                Node::View(..) | Node::Clock(Clock::Starts(_) | Clock::Ends(_))
            )
        })
    }

    /// Whether any rule reads the other symbol at this place among the settings.
    pub fn reads_other(&self, at: usize) -> bool {
        self.steps.iter().any(|&id| matches!(self.template.nodes()[id], Node::View(view, _) if view == View::Other(at)))
    }

    /// Whether it trades several symbols in one account.
    pub fn is_portfolio(&self) -> bool {
        self.rules.contains_key(&Key::Positions) || self.rules.contains_key(&Key::Weight)
    }

    /// Which rows stay, and what ranks them.
    pub fn objective(&self) -> &Objective {
        &self.objective
    }

    /// The points to run.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The columns of `bars` that the rules read, as they are or resampled.
    pub fn columns<'a>(&self, bars: &'a Bars) -> impl Iterator<Item = &'a Column> {
        let is_own = |node| !matches!(node, Node::View(View::Other(_), _));
        let ids = self.template.reached_by(self.roots().map(|(_, id)| id), is_own);
        ids.into_iter().filter_map(|id| match self.template.nodes()[id] {
            Node::Column(at) => Some(&bars.columns()[at]),
            _ => None,
        })
    }

    /// The node of the rule under `key` in the template, and its text.
    pub fn rule(&self, key: Key) -> Option<(Id, &str)> {
        self.rules.get(&key).map(|value| (value.id, value.place.source.text.trim()))
    }

    /// Whether the rule under `key` has a number or a parameter that was written with `%` or `bp`.
    pub fn has_unit(&self, key: Key) -> bool {
        self.rules.get(&key).is_some_and(|value| value.has_unit)
    }

    /// Whether any stop or target is set.
    pub fn has_stops(&self) -> bool {
        STOPS.iter().any(|key| self.rules.contains_key(key))
    }
}

impl Key {
    /// Those of the entry and the exit condition of `side`.
    pub fn conditions(side: Side) -> [Key; 2] {
        match side {
            Side::Long => [Key::Long, Key::ExitLong],
            Side::Short => [Key::Short, Key::ExitShort],
        }
    }
}

/// The lets, which follow so many `params`, and then the calls. What depends on the position has no series.
fn shown(scope: &Scope, params: usize) -> Vec<(String, Value)> {
    let mut all: Vec<_> = scope.values[params..]
        .iter()
        .map(|(name, value)| (name.to_string(), value.clone()))
        .collect();
    for call in scope.calls.take() {
        if all.iter().all(|(_, known)| known.id != call.id) {
            all.push((call.place.text().into(), call));
        }
    }
    all.retain(|(_, value)| value.position.is_none() && !value.reads_side);
    all
}

/// What the orders of every point have in common. None for a strategy that needs none of them.
fn orders(spec: &Spec, has_formulas: bool) -> Result<Option<Orders>, RuleError> {
    let entry = match (&spec.entry_limit, &spec.entry_stop) {
        (Some(_), Some(place)) => {
            return Err(place
                .error("an entry is a limit order or a stop order, and --entry-limit is set too")
                .with_help(
                    "keep --entry-limit to buy under the market, or --entry-stop to buy over it",
                ));
        }
        (Some(_), None) => Entry::Limit,
        (None, Some(_)) => Entry::Stop,
        (None, None) => Entry::Market,
    };
    let [ratchet, no_reverse] = [spec.ratchet, spec.no_reverse].map(|switch| switch == Some(true));
    if ratchet && spec.stop_price.is_none() {
        return Err(RuleError::new("--ratchet keeps the tightest stop price, and there is none")
            .with_help("add --stop-price, as in `--stop-price 'best_price - 3 * atr(22)'`"));
    }
    let is_needed = has_formulas || entry != Entry::Market || no_reverse || spec.cooldown.is_some();
    Ok(is_needed.then(|| Orders { entry, ratchet, no_reverse, ..Orders::default() }))
}

/// Some side can be entered, and each that can be entered can be left.
fn check_sides(rules: &BTreeMap<Key, Value>, spec: &Spec) -> Result<(), RuleError> {
    let has = |key| rules.contains_key(&key);
    if !has(Key::Long) && !has(Key::Short) {
        return Err(RuleError::new("the strategy never enters")
            .with_help("add --long or --short, or start from a --preset"));
    }
    let forced = STOPS.into_iter().chain([Key::MaxBars]).any(has)
        || spec.flat_at.is_some()
        || spec.close_at_end == Some(true);
    for (entry, exit, opposite) in
        [(Key::Long, Key::ExitLong, Key::Short), (Key::Short, Key::ExitShort, Key::Long)]
    {
        let (side, exit_flag, other) = (entry.name(), exit.name(), opposite.name());
        let reverses = spec.no_reverse != Some(true);
        let other = if reverses { format!(" --{other},") } else { String::new() };
        let can_leave = forced || has(exit) || (has(opposite) && reverses);
        if let Some(Value { place, .. }) = rules.get(&entry).filter(|_| !can_leave) {
            return Err(place.error(format!("a {side} can be entered but never left")).with_help(format!(
                "add --{exit_flag},{other} a stop, --max-bars or --flat-at; `--{exit_flag} false` holds on purpose"
            )));
        }
    }
    Ok(())
}
