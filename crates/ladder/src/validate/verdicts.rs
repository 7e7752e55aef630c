//! Each check's grade, and what it found in plain words. `docs/validation.md` lists the lines
//! between the grades, which are rules of thumb.

use ladder_core::ranking::{Standing, rounded};
use ladder_core::{Metric, Metrics};
use ladder_rules::{Folds, Spec};

use super::Grade::{Bad, Doubtful, Good, Unknown};
use super::overfitting::BLOCKS;
use super::trial::Trial;
use super::{Check, Grade, Validation, Verdict};
use crate::Study;

/// Luck gives a mean this many standard errors above 0 one time in twenty.
const CLEAR_STANDARD_ERRORS: f64 = 1.645;
/// What a winner must bear twice over where no fee is set.
const STAND_IN_FEE: f64 = 0.0005;

/// A grade and its sentence, or why the check could not be made.
type Finding = Result<(Grade, String), String>;

struct Judge<'a> {
    found: &'a Validation,
    study: &'a Study<'a>,
    spec: &'a Spec,
    winner: Option<&'a Trial<'a>>,
    /// Buy and hold over the range.
    held: Metrics,
}

pub(super) fn of(
    found: &Validation,
    study: &Study,
    spec: &Spec,
    winner: Option<&Trial>,
) -> Vec<Verdict> {
    let judge = Judge { found, study, spec, winner, held: study.buy_and_hold() };
    let verdict = |&check| {
        let finding = match check {
            _ if found.run.partial => Err("The run was interrupted before its checks.".into()),
            _ if found.run.points == 0 => Err("This shard has no points.".into()),
            Check::WalkForward => judge.walk_forward(),
            _ if winner.is_some_and(|winner| winner.metrics.is_ruined()) => {
                Ok((Bad, "Even the best point was ruined.".into()))
            }
            Check::Shuffle => judge.shuffle(),
            Check::DeflatedSharpe => judge.deflated_sharpe(),
            Check::Overfitting => judge.overfitting(),
            Check::Plateau => judge.plateau(),
            Check::Delay => judge.delay(),
            Check::Costs => judge.costs(),
        };
        let (grade, mut sentence) = finding.unwrap_or_else(|why| (Unknown, why));
        if matches!(grade, Good | Doubtful)
            && check != Check::Shuffle
            && judge.holding_did_as_well(check)
        {
            sentence += " But buy and hold did as well.";
        }
        Verdict { check, grade, sentence }
    };
    Check::ALL.iter().map(verdict).collect()
}

impl Judge<'_> {
    fn shuffle(&self) -> Finding {
        let (winner, name) = (self.winner()?, self.study.rank().name());
        let found = self.found.shuffle.ok_or_else(|| match self.spec.shuffles {
            0 => "The shuffle test is off, by --shuffles 0.".into(),
            _ if winner.metrics.number(self.study.rank()).is_nan() => {
                format!("The winner has no {name} to compare.")
            }
            _ => "A value overflows on the shuffled bars.".to_string(),
        })?;
        let grade = graded(found.p <= 0.05, found.p <= 0.2);
        let reading = match grade {
            Good => "The order of the bars matters to it.",
            _ if found.as_good == 0 => "A good grade needs --shuffles 19 or more.",
            Doubtful => "Drift and luck sometimes give that much.",
            _ => "Drift and luck explain the winner.",
        };
        Ok((
            grade,
            format!(
                "With the bars in a random order, the best point's {name} was as good in {} of {} shuffles, so p is {}. {reading}",
                found.as_good,
                found.shuffles,
                small_percent(found.p)
            ),
        ))
    }

    /// As the run that `check` judges, by the ranking metric where that means something for it.
    fn holding_did_as_well(&self, check: Check) -> bool {
        let rank = Some(self.study.rank())
            .filter(|rank| rank.is_of_equity() && check != Check::DeflatedSharpe);
        let runs = match check {
            Check::WalkForward => {
                self.found.walk_forward.as_ref().map(|walk| [walk.buy_and_hold, walk.out_of_sample])
            }
            _ => self.winner.map(|winner| [self.held, winner.metrics]),
        };
        runs.map(|runs| runs.map(|run| Standing::of(rank.unwrap_or(Metric::Sharpe), &run)))
            .is_some_and(|[held, own]| held <= own)
    }

    fn walk_forward(&self) -> Finding {
        let Spec { folds, train, .. } = self.spec;
        let walk = self.found.walk_forward.as_ref().ok_or_else(|| {
            let (bars, least) = (self.study.range().len(), Folds::new(self.spec).least_bars());
            format!(
                "Too few bars: --folds {folds} with --train {train} needs at least {least}, and the range has {bars}."
            )
        })?;
        let joined = &walk.out_of_sample;
        if walk.folds.iter().all(|fold| fold.choice.is_none()) {
            return Err("No point has --min-trades in any training range.".into());
        } else if !joined.held_a_position() {
            return Err("No fold's choice ever traded in its test block.".into());
        }
        let years = walk.equity.len() as f64 / self.study.bars_per_year();
        let errors = joined.get(Metric::Sharpe).unwrap_or(0.0) * years.sqrt();
        let (grade, reading) = match gains(joined) {
            true if errors >= CLEAR_STANDARD_ERRORS => {
                (Good, "That is more than luck usually gives.")
            }
            true => (Doubtful, "Luck alone often gives that much."),
            false => (Bad, "Picking the best point made no money."),
        };
        let [total, sharpe] =
            [Metric::TotalReturn, Metric::Sharpe].map(|m| shown(m, joined.get(m)));
        Ok((
            grade,
            format!(
                "On bars they had not seen, the folds' choices returned {total} with a Sharpe ratio of {sharpe}. {reading}"
            ),
        ))
    }

    fn deflated_sharpe(&self) -> Finding {
        let sharpe = self.winner()?.metrics.get(Metric::Sharpe);
        self.require_a_choice()?;
        let deflated = self
            .found
            .deflated_sharpe
            .ok_or("This needs a Sharpe ratio for the winner and for at least one other point.")?;
        let grade = graded(deflated.probability >= 0.95, rounded(deflated.probability) >= 0.5);
        let [own, luck] = [sharpe, Some(deflated.luck_sharpe)].map(|s| shown(Metric::Sharpe, s));
        let (points, chance) = (self.found.run.points, share(deflated.probability));
        Ok((
            grade,
            format!(
                "The winner's Sharpe ratio is {own}, and luck gives the best of {points} points about {luck}. The chance that it is truly above that is {chance}. Similar points count as independent, which is the cautious side."
            ),
        ))
    }

    fn overfitting(&self) -> Finding {
        let Some(found) = &self.found.overfitting else {
            self.winner()?;
            self.require_a_choice()?;
            return Err(match self.study.range().len() {
                bars @ ..BLOCKS => {
                    format!("Too few bars: this needs at least {BLOCKS}, and the range has {bars}.")
                }
                _ => "Fewer than two points ever traded, so there is nothing to rank.".into(),
            });
        };
        let sentence = format!(
            "In {} of the ways to halve the bars, the best point of one half was no better than the median in the other. Pure luck gives about 50%.",
            share(found.probability)
        );
        Ok(self.if_it_gains(graded(found.probability < 0.05, found.probability < 0.4), sentence))
    }

    fn plateau(&self) -> Finding {
        let (winner, rank) = (self.winner()?, self.study.rank());
        self.require_a_choice()?;
        let lone = "No neighbour of the winner has a score to compare it with.";
        let plateau = self.found.plateau.as_ref().ok_or(lone)?;
        let peak = winner.metrics.get(rank).ok_or("The winner's score has no value to compare.")?;
        let mean = plateau.winner_mean.ok_or(lone)?;
        let beyond = |share: f64| rounded((peak - mean).abs() - share * peak.abs());
        let grade = graded(beyond(0.25) <= 0.0, beyond(0.5) < 0.0);
        let shape = match grade {
            Good => "stands on a plateau",
            Doubtful => "stands on a slope",
            _ => "is a spike",
        };
        let [peak, mean, best] = [peak, mean, plateau.mean].map(|value| shown(rank, Some(value)));
        let elsewhere = match plateau.row.index == winner.index {
            true => "No neighbourhood does better.".into(),
            false => format!("The best neighbourhood averages {best}."),
        };
        let name = rank.name();
        Ok(self.if_it_gains(grade, format!(
            "The winner {shape}: its {name} is {peak}, and its neighbourhood averages {mean}. {elsewhere}"
        )))
    }

    fn delay(&self) -> Finding {
        let (prompt, late) = (&self.winner()?.metrics, self.found.delay.as_ref());
        let totals = [Some(prompt), late].map(|metrics| metrics?.get(Metric::TotalReturn));
        let [before, after] = totals.map(|total| shown(Metric::TotalReturn, total));
        let [growth, kept] = totals.map(|total| total.map_or(f64::INFINITY, f64::ln_1p));
        let (grade, reading) =
            match graded(rounded(kept) >= rounded(0.5 * growth), rounded(kept) > 0.0) {
                _ if !gains(prompt) => (Unknown, "There was no edge to lose."),
                Good => (Good, "The gain does not hang on a prompt fill."),
                Doubtful => (Doubtful, "Most of the gain needs a prompt fill."),
                _ => (Bad, "The edge lived in the fill."),
            };
        Ok((
            grade,
            format!(
                "With every rule read one bar later, the winner's return goes from {before} to {after}. {reading}"
            ),
        ))
    }

    fn costs(&self) -> Finding {
        let winner = self.winner()?;
        let Some(limit) = self.found.break_even_fee else {
            return Ok(match gains(&winner.metrics) {
                true => (Good, "No fee below 100% would take all of the winner's gain.".into()),
                false => (Bad, "The winner makes no money even without a fee.".into()),
            });
        };
        let fee = winner.history.usual_fee();
        let (usual, against) = match fee > 0.0 {
            true => (fee, format!("This run paid {}.", small_percent(fee))),
            false if fee < 0.0 => {
                (STAND_IN_FEE, format!("This run had a rebate of {}.", small_percent(-fee)))
            }
            false => (STAND_IN_FEE, "This run paid none.".into()),
        };
        let sentence = format!(
            "The winner breaks even at a fee of {} a side. {against}",
            small_percent(limit)
        );
        Ok((graded(rounded(limit - 2.0 * usual) >= 0.0, rounded(limit - fee) > 0.0), sentence))
    }

    /// The winner, if it ever traded.
    fn winner(&self) -> Result<&Trial<'_>, &'static str> {
        let winner = self.winner.ok_or(match self.spec.keep {
            Some(_) => "No point meets --keep, so there is no winner.",
            None => "No point has --min-trades, so there is no winner.",
        })?;
        let idle = "The winner never traded, so there is nothing to check.";
        winner.metrics.held_a_position().then_some(winner).ok_or(idle)
    }

    fn require_a_choice(&self) -> Result<(), &'static str> {
        let lone = "The grid has one point, so there is no other to compare it with.";
        if self.found.run.points > 1 { Ok(()) } else { Err(lone) }
    }

    /// Points that all lose can still keep their order, and that is no good news.
    fn if_it_gains(&self, grade: Grade, sentence: String) -> (Grade, String) {
        match grade == Good && self.winner.is_some_and(|winner| !gains(&winner.metrics)) {
            true => (Doubtful, sentence + " But the winner makes no money."),
            false => (grade, sentence),
        }
    }
}

fn graded(is_good: bool, is_passable: bool) -> Grade {
    match (is_good, is_passable) {
        (true, _) => Good,
        (_, true) => Doubtful,
        _ => Bad,
    }
}

/// A total return has no value only where it overflows.
fn gains(metrics: &Metrics) -> bool {
    metrics.get(Metric::TotalReturn).is_none_or(|total| rounded(total) > 0.0)
}

fn shown(metric: Metric, value: Option<f64>) -> String {
    value.map_or("an undefined amount".into(), |value| metric.unit().show(value))
}

/// Rounded down, so that a figure just short of a line does not show as on it.
fn share(fraction: f64) -> String {
    format!("{}%", (100.0 * fraction).floor())
}

/// To three significant digits.
fn small_percent(fraction: f64) -> String {
    let percent = 100.0 * fraction;
    format!("{}%", format!("{percent:.2e}").parse().unwrap_or(percent))
}
