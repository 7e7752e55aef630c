//! The page of a sweep, over one file or several.

mod bins;
mod cells;
mod section;
mod survey;

use askama::Template;
use ladder::{Error, Leaderboard, Metric, Run, Study};

use self::section::Section;
pub use self::survey::Survey;
use crate::About;
use crate::figures::{self, Cell, DASH, Table, count, grouped};
use crate::page::{self, Head};

/// The files that have charts, and those that have a line in the overview.
const MOST_SECTIONS: usize = 20;
const MOST_LINES: usize = 250;

#[derive(Template)]
#[template(path = "sweep.html")]
struct One<'a> {
    head: &'a Head,
    section: &'a Section,
}

#[derive(Template)]
#[template(path = "sweeps.html")]
struct Several<'a> {
    head: Head,
    overview: Table,
    overview_caption: String,
    sections: Vec<&'a Section>,
}

/// The page of a `run` of `study`, whose rows `survey` watched. It replays the best row.
pub fn sweep(about: &About, study: &Study, survey: Survey, run: &Run) -> Result<String, Error> {
    let mut sweeps = Sweeps::new(1);
    sweeps.add(about, study, survey, run)?;
    Ok(sweeps.page().expect("a sweep was added"))
}

/// One page for the sweeps of one strategy over several files. Each file's bars may be dropped once
/// it is added.
pub struct Sweeps {
    expected: usize,
    added: usize,
    left_out: Vec<String>,
    points: u64,
    partial: bool,
    rank: Metric,
    headings: Vec<String>,
    /// The settings that all the files share.
    settings: Vec<(String, String)>,
    /// Best first.
    files: Vec<File>,
}

struct File {
    /// Its best row, whose index is the file's place in the run.
    best: Option<ladder::Row>,
    line: Vec<Cell>,
    section: Option<Section>,
}

impl Sweeps {
    /// Makes room for this many files. The page is marked partial if fewer are added.
    pub fn new(files: usize) -> Self {
        Self {
            expected: files,
            added: 0,
            left_out: Vec::new(),
            points: 0,
            partial: false,
            rank: Metric::Sharpe,
            headings: Vec::new(),
            settings: Vec::new(),
            files: Vec::new(),
        }
    }

    /// An empty survey of `study`'s grid, with one file's share of the page.
    pub fn survey(&self, study: &Study) -> Survey {
        Survey::sharing(study, self.shares())
    }

    /// Takes in one file's sweep, as [`sweep`] does.
    pub fn add(
        &mut self,
        about: &About,
        study: &Study,
        survey: Survey,
        run: &Run,
    ) -> Result<(), Error> {
        let section = Section::new(about, study, survey, run, self.shares())?;
        let (shown, hold) = (study.ranked_metrics(), study.buy_and_hold());
        let mut held = vec![Metric::TotalReturn];
        held.extend(
            Some(study.rank()).filter(|&rank| rank.is_of_equity() && rank != Metric::TotalReturn),
        );
        if self.added == 0 {
            self.rank = study.rank();
            self.headings = figures::headings(&["File"], study, &shown);
            self.headings.extend(
                held.iter().map(|&metric| format!("Buy and hold, {}", figures::noun(metric))),
            );
            self.settings.clone_from(&section.head.settings);
        }
        self.settings.retain(|setting| section.head.settings.contains(setting));

        let mut best = section.winner.as_ref().map(|winner| winner.row.clone());
        best.iter_mut().for_each(|row| row.index = self.added as u64);
        let mut line = vec![Cell::word(&about.title)];
        line.extend(best.iter().flat_map(|row| Cell::row(study, row, &shown)));
        line.resize_with(self.headings.len().saturating_sub(held.len()), || Cell::word(DASH));
        line.extend(held.iter().map(|&metric| Cell::metric(&hold, metric)));
        let at = self.place_of(best.as_ref());
        self.files.insert(at, File { best, line, section: Some(section) });
        self.files.truncate(MOST_LINES);
        self.files.iter_mut().skip(MOST_SECTIONS).for_each(|file| file.section = None);

        self.added += 1;
        self.points += run.points;
        self.partial |= run.partial;
        Ok(())
    }

    /// Notes that the file of this `name` failed.
    pub fn leave_out(&mut self, name: &str) {
        self.left_out.push(name.into());
    }

    /// The page, unless nothing was added.
    pub fn page(mut self) -> Option<String> {
        let line = |(at, file): (usize, &mut File)| {
            file.line[0].link = file.section.as_ref().map(|_| at);
            std::mem::take(&mut file.line)
        };
        let lines = self.files.iter_mut().enumerate().map(line).collect();
        let sections: Vec<_> = self.files.iter().filter_map(|file| file.section.as_ref()).collect();
        let section = *sections.first()?;
        if self.expected.max(self.added) == 1 {
            return Some(page::render(&One { head: &section.head, section }));
        }
        let files = count(self.expected.max(self.added) as u64, "file");
        let head = Head {
            kind: "Sweep",
            subtitle: format!("{} in all", count(self.points, "point")),
            partial: (self.partial || self.added + self.left_out.len() < self.expected).then(
                || {
                    format!(
                        "The sweep was interrupted, having reached {} of the {files}.",
                        self.added
                    )
                },
            ),
            title: files,
            command: section.head.command.clone(),
            settings: self.settings,
            notes: self
                .left_out
                .iter()
                .take(MOST_LINES)
                .map(|name| format!("{name} failed, and is left out"))
                .collect(),
        };
        let mut overview_caption = format!(
            "Each file's best row, by {}. A name leads to its charts.",
            figures::noun(self.rank)
        );
        if sections.len() < self.added {
            overview_caption += &format!(
                " Of the {} files, the best {} are listed here, and the best {} have charts below.",
                grouped(self.added as u64),
                self.files.len(),
                sections.len()
            );
        }
        let overview = Table { headings: self.headings, rows: lines };
        Some(page::render(&Several { head, overview, overview_caption, sections }))
    }

    fn shares(&self) -> usize {
        self.expected.clamp(1, MOST_SECTIONS)
    }

    /// Where a file with this `best` row ranks among those so far. One with none comes last.
    fn place_of(&self, best: Option<&ladder::Row>) -> usize {
        let Some(best) = best else { return self.files.len() };
        let mut board = Leaderboard::new(self.rank, None);
        let earlier = self.files.iter().filter_map(|file| file.best.as_ref());
        earlier.chain([best]).for_each(|row| board.push(row.clone()));
        board.into_rows().iter().take_while(|row| row.index != best.index).count()
    }
}
