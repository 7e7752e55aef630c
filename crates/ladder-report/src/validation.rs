//! The page of a validation: its verdicts, then the evidence for them.

use askama::Template;
use ladder::{Fold, Metric, Metrics, Overfitting, Study, Validation, Verdict, WalkForward};
use serde::Serialize;

use crate::figures::{self, Cell, DASH, Table, Tile, count, grouped};
use crate::pack::Packed;
use crate::page::{self, Head};
use crate::thin::thin;
use crate::timeline::Timeline;
use crate::{About, clock};

/// 1.3 MB of the page.
const MOST_SAMPLES: usize = 30_000;
/// With the most parameters, 1 MB of the page.
const MOST_FOLDS: usize = 500;

#[derive(Template)]
#[template(path = "validation.html")]
struct Page<'a> {
    head: Head,
    verdict: &'a ladder::Conclusion,
    verdicts: Vec<&'a Verdict>,
    /// The winner's parameters and figures.
    winner: Option<(String, Vec<Tile>)>,
    replay_command: Option<&'a str>,
    /// The winner beside its delayed self and the plateau.
    variants: Table,
    walk: Option<Walk>,
    ranks: Option<Ranks>,
}

struct Walk {
    warning: Option<String>,
    tiles: Vec<Tile>,
    timeline: Timeline,
    folds: Table,
    caption: String,
}

#[derive(Serialize)]
struct Ranks {
    first: Packed,
    second: Packed,
    counts: Vec<u32>,
    #[serde(skip)]
    scatter_caption: String,
    #[serde(skip)]
    splits: String,
}

/// The page of a `validation` that `study` gave.
pub fn validation(about: &About, study: &Study, validation: &Validation) -> String {
    let Validation { run, winner, .. } = validation;
    let shown = study.ranked_metrics();
    let hold = study.buy_and_hold();
    page::render(&Page {
        head: Head::new("Validation", about, study, None).of_run(run),
        verdict: &validation.verdict,
        verdicts: validation.verdicts_in_reading_order().collect(),
        winner: winner.as_ref().filter(|row| row.metrics.held_a_position()).map(|row| {
            (figures::point(study, &row.params), figures::tiles(&row.metrics, &hold, &shown))
        }),
        replay_command: about.replay_command.as_deref(),
        variants: variants(study, validation, &shown),
        walk: validation.walk_forward.as_ref().map(|walk| Walk::new(study, walk, &shown)),
        ranks: validation.overfitting.as_ref().map(|found| Ranks::new(found, run.points)),
    })
}

fn variants(study: &Study, validation: &Validation, shown: &[Metric]) -> Table {
    let (winner, plateau) = (validation.winner.as_ref(), validation.plateau.as_ref());
    let variants = [
        ("The winner", winner.map(|row| (&row.params, &row.metrics))),
        ("The winner, a bar late", winner.map(|row| &row.params).zip(validation.delay.as_ref())),
        ("The best plateau", plateau.map(|found| (&found.row.params, &found.row.metrics))),
    ];
    let row = |(name, found): (&str, Option<(&Vec<f64>, &Metrics)>)| {
        let (params, metrics) = found?;
        let figures = shown.iter().map(|&metric| Cell::metric(metrics, metric));
        Some(
            [Cell::word(name)]
                .into_iter()
                .chain(Cell::params(study, params))
                .chain(figures)
                .collect(),
        )
    };
    let rows = variants.into_iter().filter_map(row).collect();
    Table { headings: figures::headings(&["Point"], study, shown), rows }
}

impl Walk {
    fn new(study: &Study, walk: &WalkForward, shown: &[Metric]) -> Self {
        let log_equity: Vec<f64> = walk.equity.iter().map(|equity| equity.ln()).collect();
        let mut timeline =
            Timeline::new("Out of sample", study, walk.first_bar, &log_equity, MOST_SAMPLES);
        let gain = |fold: &Fold| fold.choice.as_ref()?.out_of_sample.get(Metric::TotalReturn);
        let gains: Vec<f64> = walk.folds.iter().map(|fold| gain(fold).unwrap_or(0.0)).collect();
        let kept = thin(&[&gains], MOST_FOLDS).kept;

        let rank = study.rank();
        let mut caption = format!(
            "Each fold picks the best point by {} on its training bars (“in”), then trades it on the test bars that follow (“out”).",
            figures::noun(rank)
        );
        if walk.folds.iter().any(|fold| fold.choice.is_none()) {
            caption += " A fold with no choice had no point that met min-trades and keep, and stayed out of the market.";
        }
        if kept.len() < walk.folds.len() {
            let (kept, all) = (kept.len(), count(walk.folds.len() as u64, "fold"));
            caption += &format!(
                " Thinned: {kept} of the {all} are listed, the best and worst of each stretch."
            );
        } else {
            timeline.folds = walk.folds.iter().map(|fold| fold.test.start).collect();
        }

        let mut tested = vec![rank, Metric::TotalReturn];
        tested.dedup();
        let mut headings = figures::headings(&["Fold"], study, &[]);
        headings.push(format!("{} in", rank.label()));
        headings.extend(tested.iter().map(|&metric| format!("{} out", metric.label())));
        headings.extend(["Trained from", "Tested from", "Tested to"].map(String::from));
        let time =
            |bar: usize| Cell { text: clock::label(study, bar), key: Some(bar as f64), link: None };
        let row = |&at: &usize| {
            let fold = &walk.folds[at];
            let mut cells = vec![Cell::place(at)];
            if let Some(choice) = &fold.choice {
                cells.extend(Cell::params(study, &choice.params));
                cells.push(Cell::metric(&choice.in_sample, rank));
                cells.extend(tested.iter().map(|&m| Cell::metric(&choice.out_of_sample, m)));
            }
            cells.resize_with(headings.len() - 3, || Cell::word(DASH));
            cells.extend([fold.train.start, fold.test.start, fold.test.end - 1].map(time));
            cells
        };
        let rows = kept.iter().map(row).collect();
        Self {
            warning: figures::warning(&walk.out_of_sample),
            tiles: figures::tiles(&walk.out_of_sample, &walk.buy_and_hold, shown),
            timeline,
            folds: Table { headings, rows },
            caption,
        }
    }
}

impl Ranks {
    fn new(found: &Overfitting, points: u64) -> Self {
        let half = |half: usize| Packed::rounded(found.half_ranks.iter().map(|ranks| ranks[half]));
        let dots = found.half_ranks.len() as u64;
        let scatter_caption = match dots < points {
            true => format!("{} of the {} are shown.", grouped(dots), count(points, "point")),
            false => String::new(),
        };
        Self {
            first: half(0),
            second: half(1),
            counts: found.winner_ranks.clone(),
            scatter_caption,
            splits: grouped(found.winner_ranks.iter().copied().map(u64::from).sum()),
        }
    }
}
