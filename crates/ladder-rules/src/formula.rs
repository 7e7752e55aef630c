//! A rule that reads the position, as a few steps that an engine takes on each bar.
//!
//! All of it that reads only bars and parameters is worked out beforehand, and comes in as its inputs.

use crate::error::{Place, RuleError};
use crate::graph::{Graph, Id, Node};
use crate::scope::{Type, Value};

/// The steps, which are the same at every point.
#[derive(Debug, PartialEq)]
pub struct Formula {
    /// Each reads earlier steps, and the last is the result. [`Node::Param`] stands for an input, and a
    /// condition is 0 or 1.
    pub steps: Vec<Node>,
    /// What each input is.
    pub inputs: Vec<Input>,
    place: Place,
}

/// A number that a [`Formula`] reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Input {
    /// Its node in the template.
    pub(crate) id: Id,
    /// Whether it is read once, at the close that decided the entry.
    pub is_at_entry: bool,
}

impl Formula {
    /// That of `rule`, which is in `template`.
    pub(crate) fn new(template: &mut Graph, rule: &Value) -> Self {
        let is_held = reads_position(template);
        let enters = |node: Node| {
            !matches!(node, Node::AtEntry(_)) && node.operands().iter().any(|&id| is_held[id])
        };
        let ids = template.reached_by([rule.id], enters);
        let mut is_condition = vec![false; is_held.len()];
        is_condition[rule.id] = rule.kind == Type::Condition;
        for &id in &ids {
            match template.nodes()[id] {
                Node::Not(x) | Node::If([x, ..]) => is_condition[x] = true,
                Node::And(both) | Node::Or(both) => {
                    both.iter().for_each(|&x| is_condition[x] = true)
                }
                _ => {}
            }
        }
        let mut formula = Self { steps: Vec::new(), inputs: Vec::new(), place: rule.place.clone() };
        for &id in &ids {
            let input = match template.nodes()[id] {
                Node::AtEntry(id) => Input { id, is_at_entry: true },
                node if is_held[id] => {
                    formula.steps.push(node.map(|operand| ids.partition_point(|&id| id < operand)));
                    continue;
                }
                // `true` and 1 are one node, which is a number already.
                node if is_condition[id] && !matches!(node, Node::Constant(_)) => {
                    Input { id: template.as_number(id, &rule.place), is_at_entry: false }
                }
                _ => Input { id, is_at_entry: false },
            };
            formula.steps.push(Node::Param(formula.inputs.len()));
            formula.inputs.push(input);
        }
        formula
    }

    /// The error for a step that is too large for f64.
    pub fn overflow(&self, bar: usize) -> RuleError {
        self.place.error(format!("a value of this overflows at bar {bar}"))
    }
}

/// For each node, whether it depends on the position.
fn reads_position(template: &Graph) -> Vec<bool> {
    let mut reads: Vec<bool> = Vec::new();
    for node in template.nodes() {
        let is_own = matches!(node, Node::Held(_) | Node::AtEntry(_));
        reads.push(is_own || node.operands().iter().any(|&id| reads[id]));
    }
    reads
}
