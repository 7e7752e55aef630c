//! One file's part of a sweep's page.

use ladder::{Error, Key, Metric, Row, Run, RunOptions, Study};

use super::survey::{Grid, Survey};
use crate::About;
use crate::figures::{self, Cell, Table, Tile, count, grouped};
use crate::page::Head;
use crate::timeline::Timeline;

/// The samples in all of a page's curves, which take 0.7 MB.
const MOST_SAMPLES: usize = 16_000;

pub(super) struct Section {
    pub(super) head: Head,
    /// Why there is no winner or no map.
    pub(super) explanation: Option<String>,
    pub(super) winner: Option<Winner>,
    pub(super) grid: Option<Grid>,
    pub(super) table: Table,
    pub(super) table_caption: String,
}

pub(super) struct Winner {
    pub(super) row: Row,
    pub(super) heading: String,
    pub(super) point: String,
    pub(super) warning: Option<String>,
    pub(super) tiles: Vec<Tile>,
    pub(super) timeline: Timeline,
    pub(super) command: Option<String>,
}

impl Section {
    pub(super) fn new(
        about: &About,
        study: &Study,
        survey: Survey,
        run: &Run,
        shares: usize,
    ) -> Result<Self, Error> {
        let mut gathered = survey.finish();
        let (best, shown) = (gathered.best.clone().into_rows(), gathered.metrics.clone());
        let first = best.first().filter(|row| row.metrics.held_a_position());
        let grid = Some(gathered.grid(study, run, first, &about.replay_pieces))
            .filter(|grid| !grid.axes.is_empty());

        let points = count(run.points, "point");
        let row = |(at, row)| [Cell::place(at)].into_iter().chain(Cell::row(study, row, &shown));
        let rows = best.iter().enumerate().map(|ranked| row(ranked).collect());
        let winner = |row| Winner::new(about, study, row, &shown, run, MOST_SAMPLES / shares);
        Ok(Self {
            head: Head::new("Sweep", about, study, None).of_run(run),
            explanation: explanation(study, run, best.first(), grid.is_some()),
            winner: first.map(winner).transpose()?,
            grid: grid.filter(|_| first.is_some()),
            table: Table {
                headings: figures::headings(&["#"], study, &shown),
                rows: rows.collect(),
            },
            table_caption: format!(
                "The best {} of {points}, by {}.",
                grouped(best.len() as u64),
                figures::noun(study.rank())
            ),
        })
    }
}

impl Winner {
    fn new(
        about: &About,
        study: &Study,
        row: &Row,
        shown: &[Metric],
        run: &Run,
        most_samples: usize,
    ) -> Result<Self, Error> {
        // The row may lack the metrics that tell of a ruin, or of why another has no value.
        let replay = study.replay(&row.params, &RunOptions::new())?;
        let log_equity = study.log_equity(&row.params, &RunOptions::new())?;
        let heading = match run.points {
            1 => "The only point".into(),
            points => format!("Best of {}", count(points, "point")),
        };
        Ok(Self {
            row: row.clone(),
            heading,
            point: figures::point(study, &row.params),
            warning: figures::warning(&replay.metrics),
            tiles: figures::tiles_of(&replay, &study.buy_and_hold(), shown),
            timeline: Timeline::new(
                "Best row",
                study,
                study.range().start,
                &log_equity,
                most_samples,
            ),
            command: about.replay_command.clone(),
        })
    }
}

fn explanation(study: &Study, run: &Run, best: Option<&Row>, has_map: bool) -> Option<String> {
    let rank = study.rank();
    Some(match (best, study.min_trades()) {
        (None, _) if run.points > 0 && study.settings().get(Key::Keep).is_some() => "No point met the condition of keep, so there is nothing to show.".into(),
        (None, Some(least)) if run.points > 0 => {
            format!("No point made the minimum of {least} closed trades, so there is nothing to show.")
        }
        (None, _) => "No point was run, so there is nothing to show.".into(),
        (Some(row), _) if !row.metrics.held_a_position() => "No point ever opened a position, so there is no winner and nothing to map. The entry rule never held, or a window is longer than the prices.".into(),
        (Some(row), _) if row.metrics.number(rank).is_nan() => format!(
            "No point has a value for {}, so the rows are in the grid's order and the first is no better than the rest.",
            figures::noun(rank)
        ),
        _ if has_map => return None,
        _ if study.param_names().is_empty() => "The strategy has no parameters, so there is one result and nothing to map.".into(),
        _ => "Each parameter has one value, so the grid is one point and there is nothing to map.".into(),
    })
}
