//! The settings' rules, parsed and checked as a whole.

use std::collections::BTreeMap;

use ladder_core::Bars;

use crate::error::{Place, RuleError};
use crate::graph::{Graph, Id, Node};
use crate::grid::Grid;
use crate::param::Param;
use crate::parser::{Scope, Type, Value, parse};
use crate::settings::{Key, Settings};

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

const RULES: [(Key, Type, Reads); 12] = [
    (Key::Long, Type::Condition, Reads::Bars),
    (Key::Short, Type::Condition, Reads::Bars),
    (Key::ExitLong, Type::Condition, Reads::Bars),
    (Key::ExitShort, Type::Condition, Reads::Bars),
    (Key::StopLoss, Type::Number, Reads::BarsAndSide),
    (Key::TakeProfit, Type::Number, Reads::BarsAndSide),
    (Key::Trail, Type::Number, Reads::BarsAndSide),
    (Key::Size, Type::Number, Reads::BarsAndSide),
    (Key::MaxBars, Type::Number, Reads::Params),
    (Key::Fee, Type::Number, Reads::Params),
    (Key::Slippage, Type::Number, Reads::Params),
    (Key::Where, Type::Condition, Reads::Params),
];

impl Strategy {
    /// Parses and checks every rule and parameter of `settings`.
    pub fn compile(settings: &Settings, bars: &Bars) -> Result<Self, RuleError> {
        let params = settings.params().map(|(name, values)| Param::parse(name, values));
        let mut grid = Grid::new(params.collect::<Result<_, _>>()?, settings)?;
        let (mut template, mut scope) = (Graph::default(), Scope::new(bars));
        // Parameters come first, so that each one's id is its position.
        for (at, ((name, _), Param { place, has_unit, .. })) in
            settings.params().zip(grid.params()).enumerate()
        {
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
        for (name, rule) in settings.lets() {
            let value = parse(&mut template, &scope, &Place::new(format!("--let {name}"), rule))?;
            scope.define("--let", name, value)?;
        }
        let mut rules = BTreeMap::new();
        for (key, kind, reads) in RULES {
            let Some(place) = settings.place(key) else { continue };
            let mut value = parse(&mut template, &scope, &place)?.expect(kind)?;
            if reads == Reads::Params {
                value = value.expect_fixed(&place.source.name)?;
            } else if reads == Reads::Bars && value.reads_side {
                return Err(place.error("`side` is known only in a stop, a target or a size"));
            }
            rules.insert(key, value);
        }
        check_sides(settings)?;

        let used = template.needed_by(rules.values().map(|value| value.id));
        if let Some((_, Param { name, place, .. })) =
            grid.params().iter().enumerate().find(|(id, _)| !used.contains(id))
        {
            return Err(place.error(format!("no rule uses the parameter `{name}`")));
        }
        for &id in &used {
            if let Node::Column(at) = template.nodes()[id]
                && let Some(bar) = bars.columns()[at].first_hole()
            {
                let name = bars.columns()[at].name();
                return Err(template
                    .place(id)
                    .error(format!("the column `{name}` has no value at bar {bar}"))
                    .with_help("--holes hold or --holes zero fills such gaps"));
            }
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

    /// Whether any stop or target is set.
    pub fn has_stops(&self) -> bool {
        [Key::StopLoss, Key::TakeProfit, Key::Trail].iter().any(|key| self.rules.contains_key(key))
    }
}

/// Some side can be entered, and each that can be entered can be left.
fn check_sides(settings: &Settings) -> Result<(), RuleError> {
    let has = |key| settings.get(key).is_some();
    if !has(Key::Long) && !has(Key::Short) {
        return Err(RuleError::new("the strategy never enters")
            .with_help("add --long or --short, or start from a --preset"));
    }
    let forced = [Key::StopLoss, Key::TakeProfit, Key::Trail, Key::MaxBars, Key::FlatAt]
        .into_iter()
        .any(has)
        || settings.get(Key::CloseAtEnd) == Some("true");
    for (entry, exit, opposite) in
        [(Key::Long, Key::ExitLong, Key::Short), (Key::Short, Key::ExitShort, Key::Long)]
    {
        let (side, exit_flag, other) = (entry.name(), exit.name(), opposite.name());
        let can_leave = forced || has(exit) || has(opposite);
        if let Some(place) = settings.place(entry).filter(|_| !can_leave) {
            return Err(place.error(format!("a {side} can be entered but never left")).with_help(format!(
                "add --{exit_flag}, --{other}, a stop, --max-bars or --flat-at; `--{exit_flag} false` holds on purpose"
            )));
        }
    }
    Ok(())
}
