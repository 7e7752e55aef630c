//! Whether a sweep's winner is luck.
//!
//! One pass over the grid (`survey`) finds each fold's choice, and keeps a few numbers of each
//! point. The checks are made from those, and from replays of the few points that were chosen.

mod conclusion;
mod costs;
mod deflated;
mod halves;
mod json;
mod overfitting;
mod plateau;
mod result;
mod shuffle;
mod survey;
mod tracker;
mod trial;
mod verdicts;
mod walk_forward;

use std::time::Instant;

use ladder_core::ranking::{Class, Standing};
use ladder_rules::{Command, Folds, Key, Spec};

pub use self::result::{
    Check, Conclusion, DeflatedSharpe, Fold, FoldChoice, Grade, Overfitting, Plateau, Shuffle,
    Validation, Verdict, WalkForward,
};
use self::survey::Survey;
use self::tracker::{Halt, Tracker};
use self::trial::{Runner, Trial};
use crate::backend::choice::choose;
use crate::backend::{Inputs, Work};
use crate::{Error, RunOptions, Study};

impl Study<'_> {
    /// Sweeps the grid, and checks in seven ways whether its winner is luck. `folds`, `train` and
    /// `anchored` shape the walk-forward check, `shuffles` limits the shuffle test, and `top` plays no part.
    ///
    /// It runs on the CPU, unless the engine is [`Engine::Reference`](crate::Engine::Reference). It keeps about 300 bytes of
    /// each point, and refuses more than 2,000,000 points.
    ///
    /// ```
    /// use ladder::{Bars, Grade, RunOptions, Settings, Study};
    ///
    /// let noise = ladder::synthetic_candles(7).take(2_000).map(|candle| candle.close);
    /// let bars = Bars::from_closes(noise.collect())?;
    /// let study = Study::new(&bars, &Settings::preset("sma-cross")?)?;
    ///
    /// let validation = study.validate(&RunOptions::new())?;
    /// assert_eq!(validation.verdict.grade, Grade::Bad);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn validate(&self, options: &RunOptions) -> Result<Validation, Error> {
        let (began, spec) = (Instant::now(), Spec::new(self.settings(), Command::Validate)?);
        let (folds, given_up) = (Folds::new(&spec), options.given_up());
        // The cache is of the whole range alone.
        let inputs = Inputs { cache: None, ..self.inputs() };
        let (backend, notes) = choose(inputs, Work::Validation, options)?;
        let runner = Runner { study: self, backend: &*backend, stop: &given_up };
        let tracker = Tracker::new(*options, self.range().len(), spec.shuffles);
        let (survey, mut run) = Survey::take(runner, &folds, &tracker)?;
        run.notes.extend(notes);
        let winner = survey
            .winner()
            .map(|index| runner.on_whole(index))
            .filter(|_| !given_up())
            .transpose()?;

        let unchecked = Validation {
            winner: winner.as_ref().map(Trial::row),
            verdict: Conclusion { grade: Grade::Unknown, sentence: String::new() },
            verdicts: Vec::new(),
            shuffle: None,
            walk_forward: None,
            deflated_sharpe: None,
            overfitting: None,
            plateau: None,
            delay: None,
            break_even_fee: None,
            run,
            settings: self.settings().clone().without(Key::Top).with_defaults(Command::Validate),
            row_metrics: self.metrics().to_vec(),
        };
        let mut validation = unchecked.clone();
        let checked = match validation.run.partial {
            true => Err(Halt::Cancelled),
            false => {
                check(&mut validation, runner, survey, winner.as_ref(), spec.shuffles, &tracker)
            }
        };
        match checked.inspect(|()| tracker.shuffled(1.0)).and_then(|()| tracker.go_on()) {
            Ok(()) => {
                validation
                    .run
                    .notes
                    .extend(self.notes_of_best(validation.winner.as_ref(), options));
            }
            Err(Halt::Failed(error)) if !options.cancelled()() => return Err(error),
            Err(_) => {
                validation = unchecked;
                validation.run.partial = true;
            }
        }
        validation.verdicts = verdicts::of(&validation, self, &spec, winner.as_ref());
        validation.verdict = conclusion::of(&validation);
        validation.run.seconds = began.elapsed().as_secs_f64();
        Ok(validation)
    }
}

fn check(
    found: &mut Validation,
    runner: Runner,
    survey: Survey,
    winner: Option<&Trial>,
    shuffles: u64,
    tracker: &Tracker,
) -> Result<(), Halt> {
    let Survey { folds, leaders, sharpes, scores, blocks, .. } = survey;
    let market = &runner.study.market;
    found.overfitting = overfitting::of(&blocks, tracker)?;
    drop(blocks);
    found.walk_forward = walk_forward::of(runner, &folds, &leaders[1..], tracker)?;
    let Some(winner) = winner.filter(|winner| winner.metrics.held_a_position()) else {
        return Ok(());
    };
    found.plateau = plateau::of(runner, &scores, winner.index, tracker)?;
    let returns = winner.history.books(None).curve.returns;
    found.deflated_sharpe =
        deflated::of(&winner.metrics, &returns, &sharpes, found.run.points, market.bars_per_year);
    found.delay = Some(runner.on(market, winner.index, true)?.metrics);
    found.break_even_fee = costs::break_even_fee(&winner.history);
    let standing = Standing::of(runner.study.rank(), &winner.metrics);
    if standing.class == Class::Solvent {
        found.shuffle = shuffle::of(runner, standing, shuffles, tracker)?;
    }
    Ok(())
}
