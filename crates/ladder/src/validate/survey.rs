//! The one pass over the grid, and the little that the checks keep of each point.

use std::ops::{ControlFlow, Range};

use ladder_core::{Metric, Metrics};
use ladder_reference::split::{Pieces, Split};
use ladder_rules::{Folds, Grid, Market};

use super::crew::Crew;
use super::deflated::Spread;
use super::overfitting::{BLOCKS, Blocks};
use super::trial::Runner;
use crate::driver::{self, Points};
use crate::ranking::badness;
use crate::{Error, Run};

/// Each point keeps its block sums, its index and its score, which makes 544 MB of this many.
const MAX_POINTS: u64 = 2_000_000;

/// The best point of a range so far.
#[derive(Clone, Copy)]
pub(super) struct Leader {
    pub(super) index: u64,
    badness: f64,
}

pub(super) struct Survey {
    /// Each fold's training range and test block.
    pub(super) folds: Vec<[Range<usize>; 2]>,
    /// For the whole range, and then for each training range.
    pub(super) leaders: Vec<Option<Leader>>,
    /// Of the annual Sharpe ratios on the whole range.
    pub(super) sharpes: Spread,
    /// The index and badness of each row that has a score, in grid order.
    pub(super) scores: Vec<(u64, f64)>,
    /// Of each point whose equity ever moved, in grid order.
    pub(super) blocks: Vec<Blocks>,
}

/// What a thread hands back of one point.
#[derive(Clone)]
struct Seen {
    /// In the order of the leaders, and none where the row lacks `min-trades`.
    badness: Vec<Option<f64>>,
    sharpe: Option<f64>,
    blocks: Option<Blocks>,
}

impl Survey {
    pub(super) fn take(runner: Runner, folds: &Folds, crew: &Crew) -> Result<(Self, Run), Error> {
        let (study, cancelled) = (runner.study, crew.options.cancelled());
        let (market, grid) = (&study.market, study.strategy.grid());
        let walk = grid.walk(&cancelled)?;
        if walk.remaining() > MAX_POINTS {
            refuse_if_too_wide(grid, crew)?;
        }
        let cut_short = cancelled();

        let folds = folds.ranges(&market.range);
        let parts: Vec<Market> =
            folds.iter().map(|[train, _]| market.on(train.clone(), market.close_at_end)).collect();
        let block_ends: Vec<usize> = (1..=BLOCKS as u64)
            .filter(|_| market.range.len() >= BLOCKS)
            .map(|block| Folds::block_start(&market.range, block, BLOCKS as u64))
            .collect();
        let wanted = [study.rank(), Metric::Trades];
        let split = Split { parts: &parts, wanted: &wanted, block_ends: &block_ends };
        let min_trades = Some(study.selection.min_trades as f64);
        let standing = |metrics: &Metrics| {
            (metrics.get(Metric::Trades) >= min_trades).then(|| badness(study.rank(), metrics))
        };
        let keep = |Pieces { whole, parts, blocks }| Seen {
            badness: [whole].iter().chain(&parts).map(standing).collect(),
            sharpe: whole.get(Metric::Sharpe),
            blocks: Blocks::try_from(blocks).ok().filter(|blocks| {
                blocks.iter().map(|[_, squares]| squares).sum::<f64>().is_normal()
            }),
        };

        // Reserved at once, since growing would hold the old and the new together.
        let most = walk.remaining().min(MAX_POINTS) as usize;
        let mut survey = Self {
            leaders: vec![None; 1 + folds.len()],
            folds,
            sharpes: Spread::default(),
            scores: Vec::with_capacity(most),
            blocks: Vec::with_capacity(most),
        };
        let surveyed = |progress| crew.surveyed(progress);
        let mut run = driver::run_with(
            study,
            Points::Grid(walk),
            &crew.options.on_progress(&surveyed),
            |points, stop| runner.split(points, &split, stop, keep),
            |(index, _), seen| {
                survey.add(index, seen);
                ControlFlow::Continue(())
            },
        )?;
        run.partial |= cut_short;
        if run.points == 0 && !run.partial {
            grid.require_a_point(cancelled)?;
        }
        Ok((survey, run))
    }

    pub(super) fn winner(&self) -> Option<u64> {
        self.leaders[0].map(|leader| leader.index)
    }

    /// Points come in grid order, so the first of a tie stays.
    fn add(&mut self, index: u64, seen: Seen) {
        for (leader, &badness) in self.leaders.iter_mut().zip(&seen.badness) {
            if let Some(badness) = badness
                && leader.is_none_or(|leader| badness < leader.badness)
            {
                *leader = Some(Leader { index, badness });
            }
        }
        self.scores.extend(seen.badness[0].filter(|b| b.is_finite()).map(|score| (index, score)));
        seen.sharpe.inspect(|&sharpe| self.sharpes.add(sharpe));
        self.blocks.extend(seen.blocks);
    }
}

/// Counts the points that `where` keeps, so that the refusal comes before any is run.
fn refuse_if_too_wide(grid: &Grid, crew: &Crew) -> Result<(), Error> {
    let (mut walk, mut kept) = (grid.walk(crew.options.cancelled())?, 0);
    while walk.remaining() > 0 && crew.go_on().is_ok() {
        kept += walk.take(1 << 16)?.len() as u64;
        if kept > MAX_POINTS {
            return Err(Error::TooWideToValidate { limit: MAX_POINTS });
        }
    }
    Ok(())
}
