//! Takes a sweep through M7 a batch at a time, and through M6 whatever the device hands back.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use ladder_gpu::GpuError;
use ladder_m7_gpu::{Fate, M7, Sifted};

use crate::driver::{self, Job, Points, Sink};
use crate::{Device, Engine, Error, GpuRun, Progress, Row, Run, RunOptions, Study};

/// The points that the CPU takes at a time once the device has failed.
const FALLBACK_BATCH_POINTS: usize = 1 << 16;

/// A `where` that keeps few points fills a batch slowly, and rows should not wait for that.
const MOST_FILLING_TIME: Duration = Duration::from_secs(1);

pub(super) struct Batches<'a> {
    pub(super) study: &'a Study<'a>,
    pub(super) options: &'a RunOptions<'a>,
    pub(super) device: Device,
    pub(super) notes: Vec<String>,
}

/// The points that have been taken from the job, and have no fate yet.
struct Pending<'a> {
    study: &'a Study<'a>,
    indices: Vec<u64>,
    /// Empty for points of the grid, whose values follow from their indices.
    values: Vec<Vec<f64>>,
}

impl Pending<'_> {
    fn fill(
        &mut self,
        points: &mut Points,
        count: usize,
        stop: impl Fn() -> bool,
    ) -> Result<(), Error> {
        let began = Instant::now();
        while self.indices.len() < count
            && points.remaining() > 0
            && began.elapsed() < MOST_FILLING_TIME
            && !stop()
        {
            let wanted = count - self.indices.len();
            match points {
                Points::Grid(walk) => self.indices.extend(walk.take(wanted)?),
                Points::Listed(listed) => listed.take(wanted).for_each(|(index, values)| {
                    self.indices.push(index);
                    self.values.push(values);
                }),
            }
        }
        Ok(())
    }

    fn values(&self, at: usize) -> Vec<f64> {
        self.values
            .get(at)
            .cloned()
            .unwrap_or_else(|| self.study.strategy.grid().values(self.indices[at]))
    }

    fn drop_first(&mut self, count: usize) {
        self.indices.drain(..count);
        self.values.drain(..count.min(self.values.len()));
    }
}

impl Batches<'_> {
    pub(super) fn run(
        mut self,
        m7: Result<M7, GpuError>,
        mut job: Job,
        sink: Sink,
    ) -> Result<Run, Error> {
        let (began, total, cancelled) =
            (Instant::now(), job.points.remaining(), self.options.cancelled());
        let (study, options) = (self.study, self.options);
        let mut m7 = self.unless_failed(m7)?;
        let mut pending = Pending { study, indices: Vec::new(), values: Vec::new() };
        let mut counts =
            GpuRun { device: self.device.clone(), unsettled_points: 0, rescored_points: 0 };
        let (mut points, mut done) = (0, 0);
        // The device and the CPU each have half of a batch's progress, unless the CPU has little to do.
        let device_share = if job.top.is_some() { 1.0 } else { 0.5 };
        while done < total {
            let report = |more: f64| {
                options
                    .progress
                    .inspect(|progress| progress(Progress { done: done + more as u64, total }));
                !cancelled()
            };
            let most = m7.as_ref().map_or(FALLBACK_BATCH_POINTS, M7::batch_points);
            pending.fill(&mut job.points, most, || !report(0.0))?;
            let count = pending.indices.len();
            if cancelled() {
                break;
            } else if count > 0 {
                let watch = &mut |points| report(points * device_share);
                let sifted = m7.as_mut().map(|m7| m7.sift(count, &|at| pending.values(at), watch));
                let sifted = match self.unless_failed(sifted.transpose())?.flatten() {
                    Some(Some(sifted)) => sifted,
                    Some(None) => break,
                    None => {
                        m7 = None;
                        Sifted::unsettled(count.min(FALLBACK_BATCH_POINTS))
                    }
                };
                let share = if m7.is_some() { device_share } else { 0.0 };
                let report = |scored: f64| {
                    _ = report(sifted.points as f64 * (share + (1.0 - share) * scored))
                };
                let mut flow = ControlFlow::Continue(());
                let finished = self.settle(&sifted, &pending, &job, &report, &mut |row| {
                    flow = sink(row);
                    flow
                })?;
                for (_, fate) in sifted.fates.iter().take_while(|&&(at, _)| at < finished) {
                    counts.unsettled_points += u64::from(*fate == Fate::Unsettled);
                    counts.rescored_points += u64::from(*fate == Fate::Rescored);
                }
                points += finished as u64;
                if finished < sifted.points || flow.is_break() {
                    break;
                }
                pending.drop_first(finished);
            }
            done = total - job.points.remaining() - pending.indices.len() as u64;
        }
        if done == total {
            options.progress.inspect(|progress| progress(Progress { done, total }));
        }
        Ok(Run {
            engine: Engine::Gpu,
            threads: options.thread_count(),
            points,
            seconds: began.elapsed().as_secs_f64(),
            partial: done < total,
            gpu: Some(counts),
            notes: self.notes,
        })
    }

    /// Under `auto` the CPU carries on after a failure, which gives none here.
    fn unless_failed<T>(&mut self, outcome: Result<T, GpuError>) -> Result<Option<T>, Error> {
        let error = match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(error) => error,
        };
        let failure = super::failure(&error);
        self.notes.push(format!("the CPU took over, since {error}"));
        if self.options.engine == Engine::Auto { Ok(None) } else { Err(failure) }
    }

    /// Hands `sink` the rows of one batch in order. Returns how many of its points are then finished.
    fn settle(
        &self,
        sifted: &Sifted,
        pending: &Pending,
        job: &Job,
        report: &dyn Fn(f64),
        sink: Sink,
    ) -> Result<usize, Error> {
        // A point was dropped for the sake of others anywhere in its batch, so a part of it is no result.
        let is_all_or_none = job.top.is_some() && sifted.fates.len() < sifted.points;
        let (mut fates, mut held, mut finished) = (sifted.fates.iter().peekable(), Vec::new(), 0);
        // Hands on the device's rows up to the next of the CPU's, and then that one if it is given.
        let mut hand_on = |mut scored: Option<Row>| {
            while let Some((at, fate)) =
                fates.next_if(|(_, fate)| scored.is_some() || matches!(fate, Fate::Row(_)))
            {
                let row = match fate {
                    Fate::Row(metrics) => {
                        Row::new(pending.indices[*at], pending.values(*at), **metrics)
                    }
                    _ => scored.take().expect("the loop's condition"),
                };
                if is_all_or_none {
                    held.push(row);
                } else {
                    finished = at + 1;
                    sink(row)?;
                }
            }
            ControlFlow::Continue(fates.peek().is_none())
        };

        let for_cpu = sifted.fates.iter().filter(|(_, fate)| !matches!(fate, Fate::Row(_)));
        let for_cpu: Vec<_> =
            for_cpu.map(|&(at, _)| (pending.indices[at], pending.values(at))).collect();
        let mut is_whole = hand_on(None);
        if is_whole == ControlFlow::Continue(false) {
            let progress = |Progress { done, total }| report(done as f64 / total as f64);
            let options = self.options.engine(Engine::Cpu).on_progress(&progress);
            driver::run(
                self.study,
                Points::Listed(for_cpu.into_iter()),
                job.metrics,
                &options,
                |row| {
                    is_whole = hand_on(Some(row));
                    is_whole.map_continue(drop)
                },
            )?;
        }
        let is_whole = is_whole == ControlFlow::Continue(true)
            && held.into_iter().try_for_each(sink).is_continue();
        Ok(if is_whole { sifted.points } else { finished })
    }
}

#[cfg(test)]
mod tests;
