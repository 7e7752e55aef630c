//! The one pass over the grid, and the little that the checks keep of each point.

use std::ops::{ControlFlow, Range};

use ladder_core::Metric;
use ladder_core::ranking::{Class, Standing};
use ladder_reference::split::{Pieces, Split};
use ladder_rules::{Folds, Market};

use super::deflated::Spread;
use super::overfitting::{BLOCKS, Blocks};
use super::tracker::Tracker;
use super::trial::Runner;
use crate::backend::Step;
use crate::points::{Batch, Points};
use crate::schedule::Worker;
use crate::{Error, Run, Study, sweep};

/// Each point keeps its block sums, its index and its score, which makes 544 MB of this many.
const MAX_POINTS: u64 = 2_000_000;

/// The most ranges × points whose metrics are held at a time.
const MOST_PIECES: usize = 1 << 15;

/// The little that is kept of one point's [`Pieces`].
struct Summary {
    /// On the whole range and then on each part, and none where the row is dropped.
    standings: Vec<Option<Standing>>,
    sharpe: Option<f64>,
    blocks: Vec<[f64; 2]>,
}

/// The best point of a range so far.
#[derive(Clone, Copy)]
pub(super) struct Leader {
    pub(super) index: u64,
    standing: Standing,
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
    /// The places there of the ruined ones.
    ruined: Vec<u32>,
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
            ruined: Vec::new(),
            blocks: Vec::new(),
        };
        let run = runner
            .study
            .over_grid(&tracker.options, 0, |points| survey.run(runner, points, tracker))?;
        survey.bound_scores();
        Ok((survey, run))
    }

    fn run(&mut self, runner: Runner, points: Points, tracker: &Tracker) -> Result<Run, Error> {
        let (Runner { study, backend, .. }, market) = (runner, &runner.study.market);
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
        let objective = study.strategy.objective();
        let wanted = objective.needs(&[study.rank(), Metric::Ruined]);
        let split = Split { parts: &parts, wanted: &wanted, block_ends: &block_ends };
        let keep = |(values, Pieces { whole, parts, blocks }): (&Vec<f64>, Pieces)| Summary {
            standings: [whole]
                .iter()
                .chain(&parts)
                .map(|metrics| objective.standing(values, metrics))
                .collect(),
            sharpe: whole.get(Metric::Sharpe),
            blocks,
        };
        let evaluate = |batch: &Batch, worker: Worker<_>| {
            let (values, mut kept) = (batch.all_values(), Vec::new());
            let outcome = values
                .chunks(MOST_PIECES / (1 + parts.len()))
                .take_while(|_| !(worker.stop)())
                .try_for_each(|values| {
                    let mut found = Vec::new();
                    let outcome = backend.score_split(values, &split, worker.stop, &mut found);
                    kept.extend(values.iter().zip(found).map(keep));
                    outcome
                });
            let results = batch.indices.clone().into_iter().zip(kept);
            (worker.send)(Step::Results(Box::new(results.enumerate())));
            Ok(outcome?)
        };

        let surveyed = |progress| tracker.surveyed(progress);
        sweep::run(
            backend,
            points,
            &tracker.reporting_to(&surveyed),
            evaluate,
            |(index, seen), _| {
                self.add(index, seen);
                ControlFlow::Continue(())
            },
        )
    }

    pub(super) fn winner(&self) -> Option<u64> {
        self.leaders[0].map(|leader| leader.index)
    }

    /// For the sake of means: a row that never lost gets the best score that there is, and a ruined one the
    /// worst.
    fn bound_scores(&mut self) {
        let finite =
            self.scores.iter().map(|&(_, badness)| badness).filter(|badness| badness.is_finite());
        let [best, worst] = [f64::min, f64::max].map(|pick| finite.clone().reduce(pick));
        let Some((best, worst)) = best.zip(worst) else { return self.scores.clear() };
        self.scores.iter_mut().for_each(|(_, badness)| *badness = badness.max(best));
        self.ruined.iter().for_each(|&at| self.scores[at as usize].1 = worst);
    }

    /// Points come in grid order, so the first of a tie stays.
    fn add(&mut self, index: u64, seen: Summary) {
        for (leader, &standing) in self.leaders.iter_mut().zip(&seen.standings) {
            if let Some(standing) = standing
                && leader.is_none_or(|leader| standing < leader.standing)
            {
                *leader = Some(Leader { index, standing });
            }
        }
        if let Some(Standing { class, badness }) =
            seen.standings[0].filter(|own| own.class != Class::Unscored)
        {
            self.ruined.extend((class == Class::Ruined).then_some(self.scores.len() as u32));
            self.scores.push((index, badness));
        }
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
