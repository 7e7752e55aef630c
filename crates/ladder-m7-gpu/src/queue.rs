//! The points that wait for the device, and how the next batch is made of them.

use std::ops::Range;

use ladder_rules::Strategy;

use crate::batch::Batch;
use crate::batch::Values;
use crate::layout::{Layout, Limits};
use crate::logic::Logic;

/// The next points of one sweep, which its [`M7`](crate::M7) takes from the front.
pub struct PointQueue<'a> {
    pub(crate) values: Values<'a>,
    pub(crate) left: Range<usize>,
    /// The batch at the front, where it was bound while the one before it ran.
    pub(crate) bound: Option<Layout>,
}

impl<'a> PointQueue<'a> {
    /// `count` points, whose `values` are asked for by their places from 0.
    pub fn new(count: usize, values: Values<'a>) -> Self {
        Self { values, left: 0..count, bound: None }
    }
}

#[derive(Debug)]
pub(crate) struct Batcher<'a> {
    pub(crate) strategy: &'a Strategy,
    pub(crate) threads: usize,
    pub(crate) limits: Limits,
    pub(crate) most_points: usize,
    /// How many points to try next. It falls where their series do not fit.
    pub(crate) next_points: usize,
}

impl Batcher<'_> {
    /// As many of the first `points` as fit. None if the very first is at fault, or too large.
    pub(crate) fn bind(
        &mut self,
        logic: &Logic,
        points: Range<usize>,
        values: Values,
    ) -> Option<Layout> {
        let (count, values) = (points.len().min(self.next_points), |at| values(points.start + at));
        let batch = Batch::bind(self.strategy, logic, count, &values, self.threads);
        let bound = batch.points;
        let layout = Layout::new(batch, logic, self.limits);
        let fitted = layout.as_ref().map_or(0, |layout| layout.batch.points);
        self.next_points =
            if fitted < bound { fitted.max(1) } else { self.most_points.min(2 * self.next_points) };
        layout
    }
}
