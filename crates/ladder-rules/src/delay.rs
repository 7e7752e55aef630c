//! A point whose rules are all read one bar late.

use crate::bind::{Amount, Point, SideRules};
use crate::graph::{Graph, Id, Node};

impl Point {
    /// The same point with `[1]` after each condition, and after each stop and size that reads bars.
    /// It was bound into `graph`.
    #[must_use]
    pub fn delayed(&self, graph: &mut Graph) -> Point {
        let mut late = |id: Id| {
            let place = graph.place(id).clone();
            let one = graph.add(Node::constant(1.0), &place);
            graph.add(Node::Lag([id, one]), &place)
        };
        let [long, short] = [self.long, self.short].map(|rules| {
            let [enter, exit] = [rules.enter, rules.exit].map(|id| id.map(&mut late));
            let mut amount = |amount| match amount {
                Amount::Series(id) => Amount::Series(late(id)),
                fixed => fixed,
            };
            SideRules {
                enter,
                exit,
                stop_loss: rules.stop_loss.map(&mut amount),
                take_profit: rules.take_profit.map(&mut amount),
                trail: rules.trail.map(&mut amount),
                size: amount(rules.size),
            }
        });
        Point { long, short, ..*self }
    }
}
