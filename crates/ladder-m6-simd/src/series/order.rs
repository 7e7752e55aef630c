//! The order in which a tile's nodes are worked out, and the rows that they take turns in.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ladder_rules::{Graph, Id, Node};

use super::recursive::GROUP;

/// Recursive nodes of one class can share a vector. That of every other node is 0.
pub(super) fn class(node: Node) -> u8 {
    match node {
        Node::Recursive(..) => 1,
        Node::Adx(_) => 2,
        Node::Supertrend(_) => 3,
        Node::Adaptive(_) => 4,
        Node::Sar(_) => 5,
        Node::Obv(_) => 6,
        _ => 0,
    }
}

/// `ids` point by point as they are, so that a row is read soon after it is written, but with
/// recursive nodes brought forward to fill groups. Each has the most recursive nodes on a path to it.
pub(super) fn of(graph: &Graph, ids: &[Id]) -> Vec<(Id, usize)> {
    let nodes = graph.nodes();
    let mut depth = vec![0; nodes.len()];
    for &id in ids {
        let deepest = nodes[id].own_operands().iter().map(|&x| depth[x]).max().unwrap_or(0);
        depth[id] = deepest + usize::from(class(nodes[id]) > 0);
    }
    let mut recursive: Vec<Id> = ids.iter().copied().filter(|&id| class(nodes[id]) > 0).collect();
    recursive.sort_by_key(|&id| Reverse(depth[id]));
    let mut due: Vec<Id> = (0..nodes.len()).collect();
    for level in recursive.chunk_by_mut(|&a, &b| depth[a] == depth[b]) {
        level.sort_by_key(|&id| (class(nodes[id]), due[id]));
        let classes = level.chunk_by(|&a, &b| class(nodes[a]) == class(nodes[b]));
        for group in classes.flat_map(|class| class.chunks(GROUP)) {
            let first = due[group[0]];
            group.iter().for_each(|&id| due[id] = first);
        }
        for &id in ids.iter().rev() {
            nodes[id].own_operands().iter().for_each(|&x| due[x] = due[x].min(due[id]));
        }
    }
    let mut order: Vec<_> = ids.iter().map(|&id| (id, depth[id])).collect();
    if !recursive.is_empty() {
        order.sort_by_key(|&(id, depth)| (due[id], depth, Reverse(class(nodes[id]))));
    }
    order
}

/// Rows that are each lent from one step to a later one.
#[derive(Default)]
pub(super) struct Turns {
    /// The last step of each row that is lent.
    lent: BinaryHeap<Reverse<(usize, usize)>>,
    /// The one that came back last is the likeliest to be in cache.
    free: Vec<usize>,
}

impl Turns {
    /// A row for the steps from `first` to `last`, which is a `new` one unless some row is free.
    /// `first` never falls from call to call.
    pub(super) fn take(&mut self, first: usize, last: usize, new: impl FnOnce() -> usize) -> usize {
        while let Some(&Reverse((_, row))) = self.lent.peek().filter(|lent| lent.0.0 < first) {
            self.lent.pop();
            self.free.push(row);
        }
        let row = self.free.pop().unwrap_or_else(new);
        self.lent.push(Reverse((last, row)));
        row
    }
}
