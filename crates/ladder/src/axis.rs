//! The values of each parameter, worked out on demand.

use ladder_rules::Grid;

use crate::Study;

/// One parameter of a study's grid.
#[derive(Clone, Copy, Debug)]
pub struct Axis<'a> {
    grid: &'a Grid,
    param: usize,
    name: &'a str,
    count: u64,
    /// The points from one of its values to the next.
    stride: u64,
}

impl Study<'_> {
    /// The parameters, in the order of each row's values.
    pub fn axes(&self) -> Vec<Axis<'_>> {
        let grid = self.strategy.grid();
        let mut stride = grid.product();
        let axis = |(param, (name, count))| {
            stride /= count;
            Axis { grid, param, name, count, stride }
        };
        grid.axes().enumerate().map(axis).collect()
    }
}

impl<'a> Axis<'a> {
    /// The parameter's name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// How many values it has, which is at least 1.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Its value at `position`, counted from 0 in the order written.
    pub fn value(&self, position: u64) -> Option<f64> {
        (position < self.count).then(|| self.grid.values(position * self.stride)[self.param])
    }
}
