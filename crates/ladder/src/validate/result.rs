//! What a validation finds.

use std::ops::Range;

use ladder_core::{Metric, Metrics, Unit};

use crate::{Columns, Row, Run, Settings};

/// Seven checks of whether a sweep's winner is luck. One that could not be made is none, and its
/// [`Verdict`] says why. Every number is finite, and every [`Metrics`] holds all the metrics.
///
/// It serialises as the members that `ladder validate` adds to its JSON: `winner`, a member for each
/// [`Check::key`], `verdicts` and `verdict`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Validation {
    /// The first row of a ranked sweep. None if no row has `min-trades`.
    pub winner: Option<Row>,
    /// The answer, in one sentence.
    pub verdict: Conclusion,
    /// The winner against the best points of the same bars in a random order.
    pub shuffle: Option<Shuffle>,
    /// One for each check, in the order of [`Check::ALL`].
    pub verdicts: Vec<Verdict>,
    /// The best point of each training range, traded on the bars after it.
    pub walk_forward: Option<WalkForward>,
    /// The winner's Sharpe ratio against the best that luck would give.
    pub deflated_sharpe: Option<DeflatedSharpe>,
    /// How the best point of each half of the bars ranks in the other half.
    pub overfitting: Option<Overfitting>,
    /// The point with the best neighbourhood.
    pub plateau: Option<Plateau>,
    /// The winner's metrics with every rule, stop and size read one bar later.
    pub delay: Option<Metrics>,
    /// The fee per side at which the winner's total return is 0.
    pub break_even_fee: Option<f64>,
    /// How it went. A partial run has the winner so far, and no checks.
    pub run: Run,
    /// The settings that repeat it, with their defaults written out.
    pub settings: Settings,
    /// The metrics that a sweep's row would show.
    pub(super) row_metrics: Vec<Metric>,
}

/// One of the checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Check {
    /// [`Validation::walk_forward`].
    WalkForward,
    /// [`Validation::deflated_sharpe`].
    DeflatedSharpe,
    /// [`Validation::overfitting`].
    Overfitting,
    /// [`Validation::plateau`].
    Plateau,
    /// [`Validation::delay`].
    Delay,
    /// [`Validation::break_even_fee`].
    Costs,
    /// [`Validation::shuffle`].
    Shuffle,
}

impl Check {
    /// Every check.
    pub const ALL: &[Check] = &[
        Check::WalkForward,
        Check::DeflatedSharpe,
        Check::Overfitting,
        Check::Plateau,
        Check::Delay,
        Check::Costs,
        Check::Shuffle,
    ];

    /// Its key in JSON.
    pub fn key(self) -> &'static str {
        match self {
            Check::WalkForward => "walk_forward",
            Check::DeflatedSharpe => "deflated_sharpe",
            Check::Overfitting => "pbo",
            Check::Plateau => "plateau",
            Check::Delay => "delay",
            Check::Costs => "break_even_fee",
            Check::Shuffle => "shuffle",
        }
    }

    /// Its name for people.
    pub fn title(self) -> &'static str {
        match self {
            Check::WalkForward => "Walk-forward",
            Check::DeflatedSharpe => "Deflated Sharpe",
            Check::Overfitting => "Overfitting",
            Check::Plateau => "Plateau",
            Check::Delay => "Delay",
            Check::Costs => "Costs",
            Check::Shuffle => "Shuffle",
        }
    }
}

/// What a check makes of the winner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Grade {
    /// It passes.
    Good,
    /// It neither passes nor fails.
    Doubtful,
    /// It fails.
    Bad,
    /// The check could not be made.
    Unknown,
}

impl Grade {
    /// What the output calls it.
    pub fn name(self) -> &'static str {
        match self {
            Grade::Good => "good",
            Grade::Doubtful => "doubtful",
            Grade::Bad => "bad",
            Grade::Unknown => "unknown",
        }
    }
}

/// A check's outcome in plain words.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The check.
    pub check: Check,
    /// Its grade.
    pub grade: Grade,
    /// What it found, or why it could not be made, with a capital and a full stop.
    pub sentence: String,
}

impl Validation {
    /// The verdicts as they are best read: the shuffle test, and then the others in their order.
    pub fn verdicts_in_reading_order(&self) -> impl Iterator<Item = &Verdict> {
        let of = |is_shuffle| {
            self.verdicts.iter().filter(move |own| (own.check == Check::Shuffle) == is_shuffle)
        };
        of(true).chain(of(false))
    }
}

/// What the shuffle test and the walk-forward check say together.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conclusion {
    /// It is good only where the shuffle test is and the walk-forward gained, and bad where either is bad.
    pub grade: Grade,
    /// Why, with a capital and a full stop.
    pub sentence: String,
}

/// How often the same search did as well on the bars in a random order.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Shuffle {
    /// The chance that bars with the same drift and no order give a winner this good.
    pub p: f64,
    /// How many shuffles ran.
    pub shuffles: u64,
    /// How many of them had a point that ranks at least as well as the winner.
    pub as_good: u64,
}

/// The folds, and their test blocks joined into one run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WalkForward {
    /// In time order. Each test block starts where the one before ends.
    pub folds: Vec<Fold>,
    /// The metrics of the joined test blocks.
    pub out_of_sample: Metrics,
    /// Those of buy and hold over the same bars.
    pub buy_and_hold: Metrics,
    /// The first bar of the first test block, counted over all the bars.
    pub first_bar: usize,
    /// Equity at each close from `first_bar` to the end of the range. It is 1 before the first.
    pub equity: Vec<f64>,
}

/// A training range, and the block after it. Bars count over all the bars, and ranges leave out their ends.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fold {
    /// The bars that the point is chosen on.
    pub train: Range<usize>,
    /// The bars that it is then traded on, with `close-at-end`.
    pub test: Range<usize>,
    /// None if no row has `min-trades` in training. The test block is then spent flat.
    pub choice: Option<FoldChoice>,
}

impl Fold {
    /// The columns of a list of folds: their bars, the parameters of `settings`, and `metrics` in and
    /// out of sample.
    pub fn columns(settings: &Settings, metrics: &[Metric]) -> Columns<'static, Self> {
        Columns::<Self>::default()
            .with_number("train_first_bar", Unit::Count, |fold| Some(fold.train.start as f64))
            .with_number("train_last_bar", Unit::Count, |fold| Some(fold.train.end as f64 - 1.0))
            .with_number("test_first_bar", Unit::Count, |fold| Some(fold.test.start as f64))
            .with_number("test_last_bar", Unit::Count, |fold| Some(fold.test.end as f64 - 1.0))
            .with_params(settings, |fold| fold.choice.as_ref().map_or(&[], |choice| &choice.params))
            .with_metrics("in_sample_", metrics, |fold| Some(&fold.choice.as_ref()?.in_sample))
            .with_metrics("out_of_sample_", metrics, |fold| {
                Some(&fold.choice.as_ref()?.out_of_sample)
            })
    }
}

/// The first row of a ranked sweep of a fold's training range.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FoldChoice {
    /// The point's place in the whole grid.
    pub index: u64,
    /// The parameters' values, in their order.
    pub params: Vec<f64>,
    /// Its metrics on the training range.
    pub in_sample: Metrics,
    /// Its metrics on the test block.
    pub out_of_sample: Metrics,
}

/// The deflated Sharpe ratio of Bailey and López de Prado (2014).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DeflatedSharpe {
    /// The ratio itself: the probability that the winner's true Sharpe ratio is above `luck_sharpe`.
    pub probability: f64,
    /// The best annual Sharpe ratio to expect from as many independent points with no edge.
    pub luck_sharpe: f64,
    /// The skewness of the winner's returns.
    pub skewness: f64,
    /// Their kurtosis, which is 3 for a normal distribution.
    pub kurtosis: f64,
}

/// Combinatorially symmetric cross-validation. A rank here is by Sharpe ratio, from 0 for the worst
/// point to 1 for the best.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Overfitting {
    /// The share of halves whose best point is at or below the median in the other half.
    pub probability: f64,
    /// How many halves' best points have each rank in the other half, in equal bins from 0 to 1.
    pub winner_ranks: Vec<u32>,
    /// Each point's ranks on the first and on the second half of the bars. Of a wide grid it has
    /// 2,000 points at even steps of the first rank, with the best among them.
    pub half_ranks: Vec<[f64; 2]>,
}

/// The point whose neighbourhood has the best mean of the ranking metric.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plateau {
    /// That point.
    pub row: Row,
    /// The mean over its neighbourhood, which includes it.
    pub mean: f64,
    /// The points in that mean.
    pub points: u64,
    /// The like mean around the winner. None if no neighbour of the winner has a score.
    pub winner_mean: Option<f64>,
}
