//! The settings of a portfolio that do not go together.

use std::collections::BTreeMap;

use crate::error::RuleError;
use crate::graph::{Across, Graph, Node, View};
use crate::others::NO_PORTFOLIO;
use crate::scope::Value;
use crate::spec::{Key, Spec};

/// What has no meaning where each symbol is traded to its weight.
const OF_SLOTS: [Key; 15] = [
    Key::Positions,
    Key::Long,
    Key::Short,
    Key::ExitLong,
    Key::ExitShort,
    Key::StopLoss,
    Key::TakeProfit,
    Key::Trail,
    Key::MaxBars,
    Key::StopPrice,
    Key::TargetPrice,
    Key::EntryLimit,
    Key::EntryStop,
    Key::Cooldown,
    Key::Score,
];

pub(crate) fn check(
    rules: &BTreeMap<Key, Value>,
    spec: &Spec,
    template: &Graph,
) -> Result<(), RuleError> {
    let is_portfolio = spec.positions.is_some() || spec.weight.is_some();
    if let Some((_, place)) = spec.pool.as_ref().filter(|_| is_portfolio) {
        return Err(place
            .error("--pool runs each file alone, and a portfolio trades them together")
            .with_help("keep either --pool, or --positions or --weight"));
    }
    if let Some(place) = spec.rebalance.as_ref().filter(|_| spec.weight.is_none()) {
        return Err(place
            .error("--rebalance says when --weight is read, and there is none")
            .with_help("add --weight, or put this in the entry rule"));
    }
    if !is_portfolio {
        let ids = template.reached_by(rules.values().map(|value| value.id), |_| true);
        let across = ids.into_iter().find(|&id| matches!(template.nodes()[id], Node::Across(..)));
        let mut places = [&spec.score, &spec.leverage, &spec.benchmark]
            .into_iter()
            .flatten()
            .chain(across.map(|id| template.place(id)));
        return places.next().map_or(Ok(()), |place| {
            Err(place.error("this is for a portfolio").with_help(NO_PORTFOLIO))
        });
    }
    let Some(weight) = &spec.weight else { return Ok(()) };
    let of_slots = OF_SLOTS.iter().find_map(|key| Some((*key, &rules.get(key)?.place)));
    let others = [
        spec.flat_at.as_ref().map(|(_, place)| (Key::FlatAt, place)),
        (spec.size.text().trim() != "1").then_some((Key::Size, &spec.size)),
        (spec.no_reverse == Some(true)).then_some((Key::NoReverse, weight)),
    ];
    if let Some((key, place)) = of_slots.into_iter().chain(others.into_iter().flatten()).next() {
        return Err(place.error(format!("--{} cannot stand with --weight, which alone decides what is held", key.name()))
            .with_help("say it in the weight, as in `if(close > sma(close, 200), 20%, 0)`, or use --positions in place of --weight"));
    }
    let Some(rebalance) = rules.get(&Key::Rebalance) else { return Ok(()) };
    let is_for_all = |node| {
        matches!(node, Node::Across(Across::Sum | Across::Mean, _) | Node::View(View::Other(_), _))
    };
    let mut ids = template.reached_by([rebalance.id], |node| !is_for_all(node)).into_iter();
    match ids.any(|id| matches!(template.nodes()[id], Node::Column(_) | Node::Is(_) | Node::Across(Across::Rank, _))) {
        true => Err(rebalance.place.error("--rebalance is one condition for all the symbols, and this differs from one to the next")
            .with_help("it may read the calendar, `of(SYMBOL, x)`, `count_all`, `sum_all` and `mean_all`")),
        false => Ok(()),
    }
}
