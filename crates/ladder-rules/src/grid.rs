//! The grid: the product of the parameters, narrowed by `where`, `sample` and `shard`.
//!
//! A point is an index, with the last parameter changing fastest. The grid is never held in memory.

use std::ops::Range;

use crate::error::{Place, RuleError};
use crate::graph::{Graph, Id, Node};
use crate::param::Param;
use crate::settings::{Key, Settings};
use crate::{MAX_GRID_POINTS, MAX_PARAMS, MAX_SAMPLE_POINTS};

/// The points of a sweep.
#[derive(Debug)]
pub struct Grid {
    params: Vec<Param>,
    product: u64,
    filter: Option<Filter>,
    sample: Option<u64>,
    seed: u64,
    /// The part, from 0, and the number of parts.
    shard: (u64, u64),
}

/// The `where` condition, as steps that each read earlier steps.
#[derive(Debug)]
struct Filter {
    steps: Vec<Node>,
    place: Place,
    /// This many points in a row share every parameter that it reads, and so its verdict.
    block_points: u64,
}

/// A pass over the points in grid order.
#[derive(Debug)]
pub struct Walk<'a> {
    grid: &'a Grid,
    /// The sampled points, if there is a sample. Positions are then indices into it.
    sampled: Option<Vec<u64>>,
    positions: Range<u64>,
    scratch: Vec<f64>,
}

impl Grid {
    pub(crate) fn new(params: Vec<Param>, settings: &Settings) -> Result<Self, RuleError> {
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
        let shard = settings.place(Key::Shard).map(|place| {
            let (part, parts) = place.text().split_once('/').unwrap_or_default();
            match (part.trim().parse::<u64>(), parts.trim().parse::<u64>()) {
                (Ok(part), Ok(parts)) if (1..=parts).contains(&part) => Ok((part - 1, parts)),
                _ => Err(place.error("a shard is `I/N`, with I from 1 to N")),
            }
        });
        let sample = settings.whole_number(Key::Sample, 1)?.filter(|&sample| sample < product);
        if sample.is_some_and(|sample| sample > MAX_SAMPLE_POINTS) {
            return Err(RuleError::new(format!(
                "--sample is more than the limit of {MAX_SAMPLE_POINTS} points"
            )));
        }
        let seed = settings.whole_number(Key::Seed, 0)?.unwrap_or(0);
        Ok(Self {
            params,
            product,
            filter: None,
            sample,
            seed,
            shard: shard.transpose()?.unwrap_or((0, 1)),
        })
    }

    pub(crate) fn keep_where(&mut self, template: &Graph, condition: Id, place: Place) {
        let ids = template.needed_by([condition]);
        let step =
            |&id: &Id| template.nodes()[id].map(|operand| ids.partition_point(|&id| id < operand));
        let steps: Vec<Node> = ids.iter().map(step).collect();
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

    fn keeps_with(&self, values: &[f64], results: &mut Vec<f64>) -> Result<bool, RuleError> {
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

    /// Starts a pass over this shard. Drawing a sample ends early once `cancelled` says so.
    pub fn walk(&self, cancelled: impl Fn() -> bool) -> Result<Walk<'_>, RuleError> {
        let mut scratch = Vec::new();
        let mut sampled = self.sample.map(|_| Vec::new());
        if let Some((sampled, wanted)) = sampled.as_mut().zip(self.sample) {
            for index in self.scattered(u64::MAX) {
                if self.filter.is_none() || self.keeps_with(&self.values(index), &mut scratch)? {
                    sampled.push(index);
                }
                if sampled.len() as u64 == wanted || cancelled() {
                    break;
                }
            }
            sampled.sort_unstable();
        }
        let total = sampled.as_ref().map_or(self.product, |sampled| sampled.len() as u64);
        let (part, parts) = self.shard;
        let edge = |part: u64| (u128::from(total) * u128::from(part) / u128::from(parts)) as u64;
        Ok(Walk { grid: self, sampled, positions: edge(part)..edge(part + 1), scratch })
    }

    /// Fails if `where` keeps no point of the whole grid. One shard alone may well be empty.
    pub fn require_a_point(&self, cancelled: impl Fn() -> bool) -> Result<(), RuleError> {
        let Some(filter) = &self.filter else { return Ok(()) };
        let mut walk =
            Walk { grid: self, sampled: None, positions: 0..self.product, scratch: Vec::new() };
        while walk.remaining() > 0 {
            if cancelled() || !walk.take(1)?.is_empty() {
                return Ok(());
            }
        }
        Err(filter.place.error("the grid is empty: no point meets this condition"))
    }
}

impl Walk<'_> {
    /// The most points that one [`take`](Self::take) looks at and passes over.
    const MAX_MISSES: usize = 1 << 16;

    /// The positions not yet looked at. `where` may drop some of them.
    pub fn remaining(&self) -> u64 {
        self.positions.end - self.positions.start
    }

    /// About how many of those `where` will keep, from a few thousand points all over the grid.
    pub fn likely_kept(&self) -> u64 {
        if self.sampled.is_some() || self.grid.filter.is_none() {
            return self.remaining();
        }
        let tried = self.grid.product.min(4096);
        let keeps = |&index: &u64| self.grid.keeps(&self.grid.values(index)) == Ok(true);
        self.remaining() * self.grid.scattered(tried).filter(keeps).count() as u64 / tried
    }

    /// The indices of the next `count` points. It returns in bounded time, so where `where` keeps
    /// few, it may return fewer or none before the end.
    pub fn take(&mut self, count: usize) -> Result<Vec<u64>, RuleError> {
        let Self { grid, sampled, positions, scratch } = self;
        if let Some(sampled) = sampled {
            return Ok(positions.take(count).map(|position| sampled[position as usize]).collect());
        }
        let Some(Filter { block_points, .. }) = &grid.filter else {
            return Ok(positions.take(count).collect());
        };
        let (mut taken, mut misses) = (Vec::new(), 0);
        while taken.len() < count && misses < Self::MAX_MISSES && !positions.is_empty() {
            let block_end =
                (positions.start + 1).next_multiple_of(*block_points).min(positions.end);
            if grid.keeps_with(&grid.values(positions.start), scratch)? {
                let wanted = (block_end - positions.start).min((count - taken.len()) as u64);
                taken.extend(positions.take(wanted as usize));
            } else {
                (positions.start, misses) = (block_end, misses + 1);
            }
        }
        Ok(taken)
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
fn mix(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}
