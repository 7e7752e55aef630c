//! The settings' rules, parsed and checked as a whole.

use std::collections::BTreeMap;

use ladder_core::{Bars, Column};

use crate::error::RuleError;
use crate::graph::{Graph, Id, Node};
use crate::grid::Grid;
use crate::market::Market;
use crate::param::Param;
use crate::parser::parse;
use crate::scope::{Scope, Type, Value};
use crate::spec::{Key, Spec};

/// A checked strategy, for bars with the columns that it was compiled against.
#[derive(Debug)]
pub struct Strategy {
    pub(crate) template: Graph,
    pub(crate) rules: BTreeMap<Key, Value>,
    /// The nodes that the rules need, in order.
    pub(crate) steps: Vec<Id>,
    pub(crate) grid: Grid,
}

/// What an expression may read.
#[derive(Clone, Copy, PartialEq)]
enum Reads {
    Params,
    Bars,
    BarsAndSide,
}

impl Strategy {
    /// Parses and checks every rule of `spec`.
    pub fn compile(spec: &Spec, bars: &Bars) -> Result<Self, RuleError> {
        let mut grid = Grid::new(spec)?;
        let (mut template, mut scope) = (Graph::default(), Scope::new(bars, &spec.lets));
        // Parameters come first, so that each one's id is its position.
        for (at, Param { name, place, has_unit, .. }) in spec.params.iter().enumerate() {
            let (id, place) = (template.add(Node::Param(at), place), place.clone());
            let value = Value {
                id,
                kind: Type::Number,
                place,
                reads_bars: false,
                reads_side: false,
                has_unit: *has_unit,
            };
            scope.define("--param", name, value)?;
        }
        for (name, rule) in &spec.lets {
            let value = parse(&mut template, &scope, rule)?;
            scope.define("--let", name, value)?;
        }
        let mut rules = BTreeMap::new();
        for (key, place, kind, reads) in [
            (Key::Long, spec.long.as_ref(), Type::Condition, Reads::Bars),
            (Key::Short, spec.short.as_ref(), Type::Condition, Reads::Bars),
            (Key::ExitLong, spec.exit_long.as_ref(), Type::Condition, Reads::Bars),
            (Key::ExitShort, spec.exit_short.as_ref(), Type::Condition, Reads::Bars),
            (Key::StopLoss, spec.stop_loss.as_ref(), Type::Number, Reads::BarsAndSide),
            (Key::TakeProfit, spec.take_profit.as_ref(), Type::Number, Reads::BarsAndSide),
            (Key::Trail, spec.trail.as_ref(), Type::Number, Reads::BarsAndSide),
            (Key::Size, Some(&spec.size), Type::Number, Reads::BarsAndSide),
            (Key::MaxBars, spec.max_bars.as_ref(), Type::Number, Reads::Params),
            (Key::Fee, Some(&spec.fee), Type::Number, Reads::Params),
            (Key::Slippage, Some(&spec.slippage), Type::Number, Reads::Params),
            (Key::Where, spec.only_where.as_ref(), Type::Condition, Reads::Params),
        ] {
            let Some(place) = place else { continue };
            let mut value = parse(&mut template, &scope, place)?.expect(kind)?;
            if reads == Reads::Params {
                value = value.expect_fixed(&place.source.name)?;
            } else if reads == Reads::Bars && value.reads_side {
                return Err(place.error("`side` is known only in a stop, a target or a size"));
            }
            rules.insert(key, value);
        }
        check_sides(&rules, spec)?;

        let used = template.needed_by(rules.values().map(|value| value.id));
        if let Some((_, Param { name, place, .. })) =
            grid.params().iter().enumerate().find(|(id, _)| !used.contains(id))
        {
            return Err(place.error(format!("no rule uses the parameter `{name}`")));
        }
        if let Some(Value { id, place, .. }) = rules.remove(&Key::Where) {
            grid.keep_where(&template, id, place);
        }
        let steps = template.needed_by(rules.values().map(|value| value.id));
        Ok(Self { template, rules, steps, grid })
    }

    /// The points to run.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The columns that the rules read, each with its node in the template.
    pub fn columns<'a>(&self, bars: &'a Bars) -> impl Iterator<Item = (Id, &'a Column)> {
        self.steps.iter().filter_map(|&id| match self.template.nodes()[id] {
            Node::Column(at) => Some((id, &bars.columns()[at])),
            _ => None,
        })
    }

    /// Fails if one of those has a hole before the range's end.
    pub fn check_holes(&self, market: &Market) -> Result<(), RuleError> {
        for (id, column) in self.columns(market.bars) {
            if let Some(bar) = column.first_hole().filter(|&bar| bar < market.range.end) {
                let fault = format!("the column `{}` has no value at bar {bar}", column.name());
                return Err(self
                    .template
                    .place(id)
                    .error(fault)
                    .with_help("--holes hold or --holes zero fills such gaps"));
            }
        }
        Ok(())
    }

    /// The node of the rule under `key` in the template, and its text.
    pub fn rule(&self, key: Key) -> Option<(Id, &str)> {
        self.rules.get(&key).map(|value| (value.id, value.place.source.text.trim()))
    }

    /// Whether any stop or target is set.
    pub fn has_stops(&self) -> bool {
        [Key::StopLoss, Key::TakeProfit, Key::Trail].iter().any(|key| self.rules.contains_key(key))
    }
}

/// Some side can be entered, and each that can be entered can be left.
fn check_sides(rules: &BTreeMap<Key, Value>, spec: &Spec) -> Result<(), RuleError> {
    let has = |key| rules.contains_key(&key);
    if !has(Key::Long) && !has(Key::Short) {
        return Err(RuleError::new("the strategy never enters")
            .with_help("add --long or --short, or start from a --preset"));
    }
    let forced = [Key::StopLoss, Key::TakeProfit, Key::Trail, Key::MaxBars].into_iter().any(has)
        || spec.flat_at.is_some()
        || spec.close_at_end == Some(true);
    for (entry, exit, opposite) in
        [(Key::Long, Key::ExitLong, Key::Short), (Key::Short, Key::ExitShort, Key::Long)]
    {
        let (side, exit_flag, other) = (entry.name(), exit.name(), opposite.name());
        let can_leave = forced || has(exit) || has(opposite);
        if let Some(Value { place, .. }) = rules.get(&entry).filter(|_| !can_leave) {
            return Err(place.error(format!("a {side} can be entered but never left")).with_help(format!(
                "add --{exit_flag}, --{other}, a stop, --max-bars or --flat-at; `--{exit_flag} false` holds on purpose"
            )));
        }
    }
    Ok(())
}
