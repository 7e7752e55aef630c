//! `ladder sweep`.

pub(crate) mod records;
pub(super) mod replay_command;
pub(super) mod summary;

use std::cell::RefCell;
use std::io::IsTerminal;
use std::ops::ControlFlow;

use clap::{Args, ValueHint};
use ladder::{Key, Leaderboard, Loaded, Row, Run, RunOptions, Settings, Study};
use ladder_report::{About, Sweeps};

use self::records::Records;
use crate::failure::Failure;
use crate::flags::{EngineFlags, GpuFlags, StrategyFlags, without_folds};
use crate::input::{self, DataFile};
use crate::interrupt::Deferred;
use crate::output::{Format, OutputFlags, ReportFile, ReportFlag, number};
use crate::{progress, terminal};

/// The rows of a table, where `top` is not set.
const TABLE_ROWS: usize = 20;

const EXAMPLES: &str = "\
Examples:
  ladder sweep prices.csv --preset sma-cross --fee 0.05%

  ladder sweep prices.csv --long 'rsi(close, n) < 30' --exit-long 'rsi(close, n) > 60' \\
    --stop-loss stop --param n=2..20 --param stop=1%..3%:1% --top 5

  ladder sweep prices.csv --preset macd --metrics all --out rows.csv --report sweep.html";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Sweep {
    /// Price files, swept one by one, or - for standard input
    #[arg(value_name = "FILE", required = true, value_hint = ValueHint::FilePath)]
    data: Vec<DataFile>,
    #[command(flatten)]
    strategy: StrategyFlags<true>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    report: ReportFlag,
    #[command(flatten)]
    engine: EngineFlags,
    #[command(flatten)]
    gpu: GpuFlags,
}

impl Sweep {
    pub(super) fn run(mut self, command: &str) -> Result<(), Failure> {
        let settings = without_folds(self.strategy.settings()?);
        input::check_all(&self.data)?;
        let inputs = self.data.iter().map(DataFile::on_disk).chain(self.strategy.file.as_deref());
        let report = self.report.file(command, &mut self.output, inputs.clone())?;
        let report = report.map(|file| (file, Sweeps::new(self.data.len())));
        let file = self.output.file(inputs)?;
        let format = self.output.stdout_format();
        let stdout = format.filter(|&f| f != Format::Table).map(|f| (f, self.output.stdout()));
        let records = Records::new(stdout.into_iter().chain(file).collect(), self.has_several());
        let mut job = Job {
            sweep: &self,
            settings: &settings,
            records,
            report,
            interrupt: Deferred::begin(),
        };

        // Without `--format`, a run to a file shows its tables only if it is interrupted.
        let (mut tables, mut screen) = (String::new(), self.output.stdout());
        let mut total: Option<Run> = None;
        for file in &self.data {
            let Some(loaded) =
                file.read_unless_pressed(&settings, self.engine.threads, &job.interrupt)?
            else {
                total.iter_mut().for_each(|total| total.partial = true);
                tables += &summary::not_reached(file);
                break;
            };
            let (table, run) = job.file(file, &loaded).map_err(|failure| {
                if self.has_several() { failure.in_file(&file.name()) } else { failure }
            })?;
            if total.is_some() && !table.is_empty() {
                tables.push('\n');
            }
            tables += &table;
            let partial = run.partial;
            total = Some(total.into_iter().fold(run, add));
            if partial {
                break;
            } else if format == Some(Format::Table) {
                screen.write(|out| out.write_all(std::mem::take(&mut tables).as_bytes()))?;
                screen.flush()?;
            }
        }
        let total = total.ok_or(Failure::Interrupted)?;

        let rows = job.records.finish(&total);
        let write_report = || {
            let Some((file, sweeps)) = job.report else { return Ok(()) };
            sweeps.page().map_or(Ok(()), |page| file.write(&page, total.partial))
        };
        if total.partial {
            // The exit code is 130 even if the reader has gone.
            if self.has_table() {
                let _ = screen.write(|out| out.write_all(tables.as_bytes()));
                let _ = screen.finish();
            }
            let untouched =
                self.output.out().map(|p| format!(", and {} is untouched", p.display()));
            let (points, untouched) =
                (number::count(total.points, "point"), untouched.unwrap_or_default());
            terminal::note(&format!("interrupted after {points}: the rows are partial{untouched}"));
            return write_report().and(Err(Failure::Interrupted));
        }
        let rows = rows?;
        if self.has_table() {
            terminal::say(&summary::timing(&total));
        }
        self.output.tell_written(&number::count(rows, "row"));
        write_report()
    }

    fn has_several(&self) -> bool {
        self.data.len() > 1
    }

    /// Whether standard output may come to hold a table.
    fn has_table(&self) -> bool {
        matches!(self.output.stdout_format(), None | Some(Format::Table))
    }
}

fn add(mut total: Run, run: Run) -> Run {
    total.points += run.points;
    total.seconds += run.seconds;
    total.threads = total.threads.max(run.threads);
    total.partial |= run.partial;
    match (&mut total.gpu, run.gpu) {
        (Some(total), Some(gpu)) => {
            total.unsettled_points += gpu.unsettled_points;
            total.rescored_points += gpu.rescored_points;
        }
        (None, gpu @ Some(_)) => (total.engine, total.gpu) = (run.engine, gpu),
        _ => {}
    }
    total
}

/// What lasts from one file to the next.
struct Job<'a> {
    sweep: &'a Sweep,
    settings: &'a Settings,
    records: Records,
    report: Option<(ReportFile, Sweeps)>,
    interrupt: Deferred,
}

impl Job<'_> {
    /// Sweeps one file into the records. Returns its table, which is empty if none is wanted.
    fn file(&mut self, file: &DataFile, loaded: &Loaded) -> Result<(String, Run), Failure> {
        let (sweep, settings) = (self.sweep, self.settings);
        let source = if sweep.has_several() { file.name() + ": " } else { String::new() };
        let note = |note: &String| terminal::note(&format!("{source}{note}"));
        loaded.notes.iter().for_each(note);
        let study = Study::new(&loaded.bars, settings)?;
        study.notes().iter().for_each(note);
        self.records.begin_file(&file.name(), loaded, &study);

        let survey = self.report.as_ref().map(|(_, sweeps)| sweeps.survey(&study));
        let watch = survey.as_ref().map(|survey| |row: &Row| survey.add(row));
        let options = sweep.gpu.over(sweep.engine.options());
        let options = watch.as_ref().map_or(options, |watch| options.on_row(watch));

        let has_top = settings.get(Key::Top).is_some();
        let (mut best, mut run) = if self.records.is_unused() && !has_top {
            let with_top = settings.clone().with(Key::Top, TABLE_ROWS);
            self.ranked(&Study::new(&loaded.bars, &with_top)?, options)?
        } else if has_top || sweep.strategy.is_typed(Key::Rank) {
            self.ranked(&study, options)?
        } else if self.needs_best() && !study.metrics().contains(&study.rank()) {
            let names: Vec<_> = study.ranked_metrics().iter().map(|m| m.name()).collect();
            let with_rank = settings.clone().with(Key::Metrics, names.join(","));
            self.streamed(&Study::new(&loaded.bars, &with_rank)?, options)?
        } else {
            self.streamed(&study, options)?
        };
        run.partial |= self.interrupt.pressed();
        run.notes.iter().for_each(note);
        if let Some(((report, sweeps), survey)) = self.report.as_mut().zip(survey) {
            let replay = |row| replay_command::of(&sweep.strategy, file, &loaded.bars, &study, row);
            let about = report.about(file, loaded);
            let about = best.first().map(replay).into_iter().fold(about, About::replay_command);
            sweeps.add(&about, &study, survey, &run)?;
        }
        if !sweep.has_table() {
            return Ok((String::new(), run));
        }
        if !has_top {
            best.truncate(TABLE_ROWS);
        }
        Ok((summary::table(sweep, file, &loaded.bars, &study, &best, &run), run))
    }

    /// Whether a table or a report will name the best row.
    fn needs_best(&self) -> bool {
        self.sweep.has_table() || self.report.is_some()
    }

    fn ranked(&mut self, study: &Study, options: RunOptions) -> Result<(Vec<Row>, Run), Failure> {
        let bar = progress::Bar::new(true);
        let show = |progress| bar.show(progress);
        let options = options.cancel_on(self.interrupt.flag());
        let (rows, run) = study.ranked(&options.on_progress(&show))?;
        drop(bar);
        if run.partial {
            self.records.abandon_file();
        }
        let written = rows.iter().try_for_each(|row| self.records.write(row));
        self.flush_after(written)?;
        Ok((rows, run))
    }

    /// Writes every row as it comes, and returns the few that a table would show.
    fn streamed(&mut self, study: &Study, options: RunOptions) -> Result<(Vec<Row>, Run), Failure> {
        let has_table = self.sweep.has_table();
        // Rows and a bar on one terminal would write over each other.
        let bar = progress::Bar::new(has_table || !std::io::stdout().is_terminal());
        let mut leaders =
            self.needs_best().then(|| Leaderboard::new(study.rank(), Some(TABLE_ROWS)));
        let shared = RefCell::new((&mut self.records, Ok(())));
        let attempt = |step: &dyn Fn(&mut Records) -> Result<(), Failure>| {
            let (records, outcome) = &mut *shared.borrow_mut();
            if outcome.is_ok() {
                *outcome = step(records);
            }
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let show = |progress| {
            bar.show(progress);
            // A failure here stops the run at its next row.
            let _ = attempt(&Records::flush_if_due);
        };
        let options = options.cancel_on(self.interrupt.flag());
        let run = study.stream(&options.on_progress(&show), |row| {
            attempt(&|records| records.write(&row))?;
            if let Some(leaders) = &mut leaders {
                leaders.push(row);
            }
            ControlFlow::Continue(())
        })?;
        let (_, written) = shared.into_inner();
        self.flush_after(written)?;
        Ok((leaders.map(Leaderboard::into_rows).unwrap_or_default(), run))
    }

    /// Flushes a file's rows. Ctrl-C ends the pipe's reader too, so a write may fail after it.
    fn flush_after(&mut self, written: Result<(), Failure>) -> Result<(), Failure> {
        let flushed = written.and_then(|()| self.records.flush());
        if self.interrupt.pressed() { Ok(()) } else { flushed }
    }
}
