//! A point whose rules are all read one bar late.

use crate::graph::{Graph, Id, Node};
use crate::point::{Amount, Method, Point};

impl Point {
    /// The same point with `[1]` after each condition, and after all that a stop, a size or an order reads
    /// of the bars. It was bound into `graph`.
    #[must_use]
    pub fn delayed(mut self, graph: &mut Graph) -> Point {
        let (mut ids, mut amounts) = (Vec::new(), Vec::new());
        for rules in [&mut self.long, &mut self.short] {
            ids.extend([&mut rules.enter, &mut rules.exit].into_iter().flatten());
            let stops = [&mut rules.stop_loss, &mut rules.take_profit, &mut rules.trail];
            amounts.extend(stops.into_iter().flatten().chain([&mut rules.size]));
        }
        for orders in self.orders.iter_mut().flat_map(|orders| &mut orders.sides) {
            ids.extend(&mut orders.entry_price);
            let rules = [&mut orders.exit, &mut orders.stop_price, &mut orders.target_price];
            amounts.extend(rules.into_iter().flatten().flat_map(|rule| &mut rule.inputs));
        }
        match self.portfolio.as_mut().map(|own| &mut own.method) {
            Some(Method::Slots { scores, .. }) => ids.extend(scores),
            Some(Method::Weights { weight, rebalance }) => ids.extend([weight, rebalance]),
            None => {}
        }
        let series = amounts.into_iter().filter_map(|amount| match amount {
            Amount::Series(id) => Some(id),
            Amount::Fixed(_) => None,
        });
        ids.into_iter().chain(series).for_each(|id: &mut Id| {
            let place = graph.place(*id).clone();
            let one = graph.add(Node::constant(1.0), &place);
            *id = graph.add(Node::Lag([*id, one]), &place);
        });
        self
    }
}
