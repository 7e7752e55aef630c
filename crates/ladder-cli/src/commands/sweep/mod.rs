//! `ladder sweep`.

mod rows;
mod summary;

use std::cell::RefCell;
use std::io::IsTerminal;
use std::ops::ControlFlow;

use clap::{Args, ValueHint};
use ladder::{Key, Leaderboard, Row, Run, RunOptions, Settings, Study};
use ladder_report::Sweeps;

use self::rows::Rows;
use crate::failure::Failure;
use crate::flags::{EngineFlags, GpuFlags, SweepFlags};
use crate::input::{DataFile, Input, Prices};
use crate::interrupt::Deferred;
use crate::output::destination::{Format, OutputFlags};
use crate::output::report::{ReportFile, ReportFlag};
use crate::output::{replay_command, table};
use crate::{progress, terminal};

/// The rows of a table, where `top` is not set.
const TABLE_ROWS: usize = 20;

const EXAMPLES: &str = "\
Examples:
  ladder sweep prices.csv --preset sma-cross --fee 0.05%

  ladder sweep prices.csv --long 'rsi(close, n) < 30' --exit-long 'rsi(close, n) > 60' \\
    --stop-loss stop --param n=2..20 --param stop=1%..3%:1% --top 5

  ladder sweep prices.csv --preset macd --metrics all --out rows.csv --report sweep.html

  ladder sweep etfs/ --weight 'if(rank(roc(close, n)) <= k, 1 / k, 0)' --rebalance 'ends(1mo)' \\
    --param n=21..252:21 --param k=1..4";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Sweep {
    /// Price files or folders, or - for standard input. They are swept one by one, unless they are a portfolio or pooled
    #[arg(value_name = "FILE", required = true, value_hint = ValueHint::FilePath)]
    data: Vec<DataFile>,
    #[command(flatten)]
    strategy: SweepFlags,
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
        let settings = self.strategy.0.settings()?;
        let all = Input::all(&self.data, &settings)?;
        let has_several = all.len() > 1;
        let inputs = all.iter().flat_map(Input::on_disk).chain(self.strategy.0.inputs(&settings));
        let report = self.report.file(command, &mut self.output, inputs.clone())?;
        let report = report.map(|file| (file, Sweeps::new(all.len())));
        self.output.check_apart(
            "--checkpoint",
            settings.get(ladder::Key::Checkpoint).map(AsRef::as_ref),
        )?;
        let file = self.output.file(OutputFlags::ENDINGS, inputs)?;
        let format = self.output.stdout_format();
        let stdout = format.filter(|&f| f != Format::Table).map(|f| (f, self.output.stdout()));
        let written = Rows::new(stdout.into_iter().chain(file), has_several);
        let mut files = Files {
            sweep: &self,
            settings: &settings,
            has_several,
            written,
            report,
            interrupt: Deferred::begin(),
            failed: Vec::new(),
        };

        // Without `--format`, a run to a file shows its tables only if it is interrupted.
        let (mut tables, mut screen) = (String::new(), self.output.stdout());
        let mut total: Option<Run> = None;
        for (place, file) in (0..).zip(&all) {
            let swept = file.read_unless_pressed(&settings, self.engine.threads, &files.interrupt);
            let swept = swept.and_then(|loaded| {
                loaded.map(|loaded| files.file(file, &loaded, place)).transpose()
            });
            let (table, run) = match swept {
                Ok(Some(swept)) => swept,
                Ok(None) => {
                    total.iter_mut().for_each(|total| total.partial = true);
                    tables += &format!(
                        "\npartial: interrupted before {}\n",
                        terminal::printable(&file.name())
                    );
                    break;
                }
                Err(Failure::Input(why)) if has_several => {
                    files.pass_over(file, why);
                    continue;
                }
                Err(failure) => return Err(failure),
            };
            if total.is_some() && !table.is_empty() {
                tables.push('\n');
            }
            tables += &table;
            match &mut total {
                Some(total) => total.merge(&run),
                None => total = Some(run.clone()),
            }
            if run.partial {
                break;
            } else if format == Some(Format::Table) {
                screen.write(|out| out.write_all(std::mem::take(&mut tables).as_bytes()))?;
                screen.flush()?;
            }
        }
        let names: Vec<_> = files.failed.iter().map(|(name, _)| name.as_str()).collect();
        let (count, all) = (names.len(), all.len());
        let failure = (count > 0).then(|| {
            Failure::Input(format!("{count} of the {all} files failed: {}", names.join(", ")))
        });
        let Some(total) = total else {
            return Err(failure.filter(|_| count == all).unwrap_or(Failure::Interrupted));
        };

        let rows = files.written.finish(&total, &files.failed);
        let write_report = || {
            let Some((file, sweeps)) = files.report else { return Ok(()) };
            sweeps.page().map_or(Ok(()), |page| file.write(&page, total.partial))
        };
        if total.partial {
            // The exit code is 130 even if the reader has gone.
            if self.output.has_table() {
                let _ = screen.all(|out| out.write_all(tables.as_bytes()));
            }
            self.output.tell_interrupted(&total, "the rows are partial");
            if let Ok((count, Some(path))) = &rows {
                terminal::wrote(&format!("the {} so far", terminal::count(*count, "row")), path);
            }
            terminal::note(match settings.get(Key::Checkpoint) {
                Some(_) => "the same command goes on from the checkpoint",
                None => {
                    "with --checkpoint FILE, the same command would go on from where it stopped"
                }
            });
            return write_report().and(Err(Failure::Interrupted));
        }
        let (rows, _) = rows?;
        if self.output.has_table() {
            terminal::say(&table::timing(&total));
        }
        self.output.tell_written(&terminal::count(rows, "row"));
        write_report().and(failure.map_or(Ok(()), Err))
    }
}

/// What lasts from one file to the next.
struct Files<'a> {
    sweep: &'a Sweep,
    settings: &'a Settings,
    has_several: bool,
    written: Rows,
    report: Option<(ReportFile, Sweeps)>,
    interrupt: Deferred,
    /// The name of each file that was bad input, and why.
    failed: Vec<(String, String)>,
}

impl Files<'_> {
    /// Tells of a file that failed. A fault in the rules is told once, and not for each file.
    fn pass_over(&mut self, file: &Input, why: String) {
        if self.failed.last().is_none_or(|(_, last)| *last != why) {
            Failure::Input(why.clone()).in_file(&file.name()).report();
        }
        self.report.iter_mut().for_each(|(_, sweeps)| sweeps.leave_out(&file.name()));
        self.failed.push((file.name(), why));
    }

    /// Sweeps one file into the output. Returns its table, which is empty if none is wanted.
    fn file(
        &mut self,
        file: &Input,
        loaded: &Prices,
        place: u32,
    ) -> Result<(String, Run), Failure> {
        let (sweep, settings) = (self.sweep, self.settings);
        let source = if self.has_several { file.name() + ": " } else { String::new() };
        let note = |note: &String| terminal::note(&format!("{source}{note}"));
        loaded.notes().iter().for_each(note);
        let study = Study::of(loaded.data(), settings)?.with_checkpoint_section(place);
        study.notes().iter().for_each(note);
        self.written.begin_file(&file.name(), loaded, &study);

        let survey = self.report.as_ref().map(|(_, sweeps)| sweeps.survey(&study));
        let (has_table, typed) = (sweep.output.has_table(), &sweep.strategy.0);
        let top = study.top().or(self.written.is_unused().then_some(TABLE_ROWS));
        let is_ranked = top.is_some() || typed.flags.get(Key::Rank).is_some();
        // Rows that are written as they come pass by here too, for the sake of the table.
        let leaders = RefCell::new(Leaderboard::new(study.rank(), Some(TABLE_ROWS)));
        let needs_leaders = has_table && !is_ranked;
        let watch = |row: &Row| {
            survey.iter().for_each(|survey| survey.add(row));
            if needs_leaders {
                leaders.borrow_mut().push(row.clone());
            }
        };
        let tell = |text: &str| note(&text.into());
        let options = sweep.gpu.over(sweep.engine.options()).on_note(&tell);
        let options =
            if needs_leaders || survey.is_some() { options.on_row(&watch) } else { options };
        let (mut best, mut run) = match is_ranked {
            true => self.ranked(&study, top, options)?,
            false => self
                .streamed(&study, options)
                .map(|run| (leaders.borrow().clone().into_rows(), run))?,
        };
        best.truncate(study.top().unwrap_or(TABLE_ROWS));
        run.partial |= self.interrupt.pressed();
        run.notes.iter().for_each(note);

        let first = best.first().cloned().or_else(|| survey.as_ref()?.best());
        let command =
            first.as_ref().map(|row| replay_command::new((typed, settings), file, &study, row));
        let replay = command.as_ref().zip(first.as_ref());
        if let Some(((report, sweeps), survey)) = self.report.as_mut().zip(survey) {
            let about = report.about(file, loaded, replay);
            sweeps.add(&about, &study, survey, &run)?;
        }
        let table = has_table.then(|| {
            summary::table(
                &file.name(),
                self.has_several,
                &study,
                &best,
                &run,
                replay.map(|(command, row)| command.of(row)).as_deref(),
            )
        });
        Ok((table.unwrap_or_default(), run))
    }

    fn ranked(
        &mut self,
        study: &Study,
        top: Option<usize>,
        options: RunOptions,
    ) -> Result<(Vec<Row>, Run), Failure> {
        let bar = progress::Bar::new(true);
        let show = |progress| bar.show(progress);
        let options = options.cancel_on(self.interrupt.flag());
        let (rows, run) = study.best(top, &options.on_progress(&show))?;
        drop(bar);
        self.written.note_standings(study, &rows);
        let outcome = rows.iter().try_for_each(|row| self.written.write(row));
        self.flush_after(outcome)?;
        Ok((rows, run))
    }

    /// Writes every row as it comes.
    fn streamed(&mut self, study: &Study, options: RunOptions) -> Result<Run, Failure> {
        // Rows and a bar on one terminal would write over each other.
        let bar =
            progress::Bar::new(self.sweep.output.has_table() || !std::io::stdout().is_terminal());
        let shared = RefCell::new((&mut self.written, Ok(())));
        let attempt = |step: &dyn Fn(&mut Rows) -> Result<(), Failure>| {
            let (written, outcome) = &mut *shared.borrow_mut();
            if outcome.is_ok() {
                *outcome = step(written);
            }
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let show = |progress| {
            bar.show(progress);
            // A failure here stops the run at its next row.
            let _ = attempt(&Rows::flush_if_due);
        };
        let options = options.cancel_on(self.interrupt.flag()).on_progress(&show);
        let run = study.stream(&options, |row| attempt(&|written| written.write(&row)))?;
        let (_, outcome) = shared.into_inner();
        self.flush_after(outcome)?;
        Ok(run)
    }

    /// Flushes a file's rows. Ctrl-C ends the pipe's reader too, so a write may fail after it.
    fn flush_after(&mut self, written: Result<(), Failure>) -> Result<(), Failure> {
        let flushed = written.and_then(|()| self.written.flush());
        if self.interrupt.pressed() { Ok(()) } else { flushed }
    }
}
