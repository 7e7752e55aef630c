//! The one pass over the grid, and the little that the checks keep of each point.

use std::ops::{ControlFlow, Range};

use ladder_core::{Metric, Metrics};
use ladder_reference::split::{Pieces, Split};
use ladder_rules::{Folds, Market};

use super::deflated::Spread;
use super::overfitting::{BLOCKS, Blocks};
use super::tracker::Tracker;
use super::trial::Runner;
use crate::backend::{Step, Summary};
use crate::points::{Batch, Points};
use crate::ranking::badness;
use crate::schedule::Worker;
use crate::{Error, Run, Study, sweep};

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

impl Survey {
    pub(super) fn take(
        runner: Runner,
        folds: &Folds,
        tracker: &Tracker,
    ) -> Result<(Self, Run), Error> {
        let folds = folds.ranges(&runner.study.market.range);
        let mut survey = Self {
            leaders: vec![None; 1 + folds.len()],
            folds,
            sharpes: Spread::default(),
            scores: Vec::new(),
            blocks: Vec::new(),
        };
        let run = runner
            .study
            .over_grid(&tracker.options, |points| survey.run(runner, points, tracker))?;
        Ok((survey, run))
    }

    fn run(&mut self, runner: Runner, points: Points, tracker: &Tracker) -> Result<Run, Error> {
        let (Runner { study, backend }, market) = (runner, &runner.study.market);
        if points.remaining() > MAX_POINTS {
            refuse_if_too_wide(study, tracker)?;
        }
        // Reserved at once, since growing would hold the old and the new together.
        let most = points.remaining().min(MAX_POINTS) as usize;
        self.scores.reserve_exact(most);
        self.blocks.reserve_exact(most);

        let folds = &self.folds;
        let parts: Vec<Market> =
            folds.iter().map(|[train, _]| market.on(train.clone(), market.close_at_end)).collect();
        let block_ends: Vec<usize> = (1..=BLOCKS as u64)
            .filter(|_| market.range.len() >= BLOCKS)
            .map(|block| Folds::block_start(&market.range, block, BLOCKS as u64))
            .collect();
        let wanted = [study.rank(), Metric::Trades];
        let split = Split { parts: &parts, wanted: &wanted, block_ends: &block_ends };
        let min_trades = Some(study.min_trades().unwrap_or(0) as f64);
        let standing = |metrics: &Metrics| {
            (metrics.get(Metric::Trades) >= min_trades).then(|| badness(study.rank(), metrics))
        };
        let keep = |Pieces { whole, parts, blocks }| Summary {
            badness: [whole].iter().chain(&parts).map(standing).collect(),
            sharpe: whole.get(Metric::Sharpe),
            blocks,
        };
        let evaluate = |batch: &Batch, worker: Worker<_>| {
            let (values, mut kept) = (batch.all_values(), Vec::new());
            let outcome = backend.evaluate_split(&values, &split, worker.stop, &keep, &mut kept);
            let results = batch.indices.clone().into_iter().zip(kept);
            (worker.send)(Step::Results(Box::new(results.enumerate())));
            Ok(outcome?)
        };

        let (mut options, surveyed) = (tracker.options, |progress| tracker.surveyed(progress));
        options.progress = options.progress.and(Some(&surveyed));
        sweep::run(backend, points, &options, evaluate, |(index, seen)| {
            self.add(index, seen);
            ControlFlow::Continue(())
        })
    }

    pub(super) fn winner(&self) -> Option<u64> {
        self.leaders[0].map(|leader| leader.index)
    }

    /// Points come in grid order, so the first of a tie stays.
    fn add(&mut self, index: u64, seen: Summary) {
        for (leader, &badness) in self.leaders.iter_mut().zip(&seen.badness) {
            if let Some(badness) = badness
                && leader.is_none_or(|leader| badness < leader.badness)
            {
                *leader = Some(Leader { index, badness });
            }
        }
        self.scores.extend(seen.badness[0].filter(|b| b.is_finite()).map(|score| (index, score)));
        seen.sharpe.inspect(|&sharpe| self.sharpes.add(sharpe));
        let has_moved = seen.blocks.iter().map(|[_, squares]| squares).sum::<f64>().is_normal();
        self.blocks.extend(Blocks::try_from(seen.blocks).ok().filter(|_| has_moved));
    }
}

/// Counts the points that `where` keeps, so that the refusal comes before any is run.
fn refuse_if_too_wide(study: &Study, tracker: &Tracker) -> Result<(), Error> {
    let (mut walk, mut kept) = (study.strategy.grid().walk(study.subset(&tracker.options)?), 0);
    while walk.remaining() > 0 && tracker.go_on().is_ok() {
        kept += walk.take(1 << 16)?.len() as u64;
        if kept > MAX_POINTS {
            return Err(Error::TooWideToValidate { limit: MAX_POINTS });
        }
    }
    Ok(())
}
