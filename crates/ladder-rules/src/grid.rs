//! The grid: the product of the parameters, and which of its points `where` keeps.
//!
//! A point is an index, with the last parameter changing fastest. The grid is never held in memory.

use crate::error::{Place, RuleError};
use crate::graph::{Graph, Id, Node};
use crate::param::Param;
use crate::spec::Spec;
use crate::values::Shard;
use crate::{MAX_GRID_POINTS, MAX_PARAMS, MAX_SAMPLE_POINTS};

/// The points of a sweep.
#[derive(Debug)]
pub struct Grid {
    params: Vec<Param>,
    product: u64,
    pub(crate) filter: Option<Filter>,
    pub(crate) sample: Option<u64>,
    seed: u64,
    pub(crate) shard: Shard,
}

/// The `where` condition, as steps that each read earlier steps.
#[derive(Debug)]
pub(crate) struct Filter {
    steps: Vec<Node>,
    pub(crate) place: Place,
    /// This many points in a row share every parameter that it reads, and so its verdict.
    pub(crate) block_points: u64,
}

impl Grid {
    pub(crate) fn new(spec: &Spec) -> Result<Self, RuleError> {
        let params = spec.params.clone();
        if params.len() > MAX_PARAMS {
            return Err(RuleError::new(format!(
                "{} parameters are more than the limit of {MAX_PARAMS}",
                params.len()
            )));
        }
        let product =
            params.iter().fold(1u64, |product, param| product.saturating_mul(param.count));
        if product > MAX_GRID_POINTS {
            let counts: Vec<String> = params.iter().map(|param| param.count.to_string()).collect();
            return Err(RuleError::new(format!(
                "a grid of {} is more than the limit of 10^12 points",
                counts.join(" × ")
            )));
        }
        let sample = spec.sample.filter(|&sample| sample < product);
        if sample.is_some_and(|sample| sample > MAX_SAMPLE_POINTS) {
            return Err(RuleError::new(format!(
                "--sample is more than the limit of {MAX_SAMPLE_POINTS} points"
            )));
        }
        let (seed, shard) = (spec.seed.unwrap_or(0), spec.shard.unwrap_or((0, 1)));
        Ok(Self { params, product, filter: None, sample, seed, shard })
    }

    pub(crate) fn keep_where(&mut self, template: &Graph, condition: Id, place: Place) {
        let steps = template.steps_to(condition);
        let unread =
            (0..self.params.len()).rev().take_while(|&at| !steps.contains(&Node::Param(at)));
        let block_points = unread.map(|at| self.params[at].count).product();
        self.filter = Some(Filter { steps, place, block_points });
    }

    pub(crate) fn params(&self) -> &[Param] {
        &self.params
    }

    /// Each parameter's name and number of values, in order.
    pub fn axes(&self) -> impl Iterator<Item = (&str, u64)> {
        self.params.iter().map(|param| (param.name.as_str(), param.count))
    }

    /// The number of points before `where`, `sample` and `shard`.
    pub fn product(&self) -> u64 {
        self.product
    }

    /// The parameters' values at the point `index`.
    pub fn values(&self, mut index: u64) -> Vec<f64> {
        let mut values = vec![0.0; self.params.len()];
        for (value, param) in values.iter_mut().zip(&self.params).rev() {
            *value = param.value(index % param.count);
            index /= param.count;
        }
        values
    }

    /// Whether `where` keeps the point with these values.
    pub fn keeps(&self, values: &[f64]) -> Result<bool, RuleError> {
        self.keeps_with(values, &mut Vec::new())
    }

    pub(crate) fn keeps_with(
        &self,
        values: &[f64],
        results: &mut Vec<f64>,
    ) -> Result<bool, RuleError> {
        let Some(filter) = &self.filter else { return Ok(true) };
        results.clear();
        for &step in &filter.steps {
            let result = match step {
                Node::Param(at) => values[at],
                step => step.bar_by_bar(|at| results[at]).expect("`where` reads no bars"),
            };
            if !result.is_finite() {
                return Err(self.at_point(filter.place.error("a value overflows"), values));
            }
            results.push(result);
        }
        Ok(results.last() != Some(&0.0))
    }

    /// The same error, naming the point at which it arose.
    pub fn at_point(&self, error: RuleError, values: &[f64]) -> RuleError {
        let pairs: Vec<String> = self
            .params
            .iter()
            .zip(values)
            .map(|(p, value)| format!("{}={value}", p.name))
            .collect();
        if pairs.is_empty() {
            error
        } else {
            error.with_suffix(&format!(" (with {})", pairs.join(", ")))
        }
    }

    /// Up to `count` distinct points from all over the grid, with no regard to `where`.
    pub fn scattered(&self, count: u64) -> impl Iterator<Item = u64> {
        (0..count.min(self.product)).map(|position| shuffled(position, self.product, self.seed))
    }
}

/// A seeded permutation of `0..total`: a Feistel network on just enough bits, applied until the
/// result is in range. Stored samples depend on it, so it must never change.
fn shuffled(position: u64, total: u64, seed: u64) -> u64 {
    let half_bits = total.next_power_of_two().ilog2().div_ceil(2).max(3);
    let mask = (1 << half_bits) - 1;
    let mut index = position;
    loop {
        let (mut left, mut right) = (index >> half_bits, index & mask);
        for round in 0..8 {
            (left, right) = (right, left ^ (mix(mix(seed) ^ (round << 56) ^ right) & mask));
        }
        index = left << half_bits | right;
        if index < total {
            return index;
        }
    }
}

/// SplitMix64's output function.
pub(crate) fn mix(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}
