//! Each point on each file alone, and one row of those.

use ladder_core::{Metric, Metrics};
use ladder_reference::split::{Pieces, Split};
use ladder_rules::{Market, RuleError};

use super::cpu::Cpu;
use super::reference::Reference;
use super::{Backend, Inputs, Reading, score_each};
use crate::history::History;
use crate::options::Engine;
use crate::points::BatchSize;
use crate::schedule::Stop;
use crate::traded::{Pool, Traded};

/// The most results that are held for pooling at a time, which take some 100 MB.
const MOST_RESULTS: usize = 1 << 19;

pub(super) struct Pooled<'a> {
    pool: &'a Pool<'a>,
    engine: Engine,
    files: Vec<Box<dyn Backend + 'a>>,
}

/// The `engine` of one symbol, which is not the GPU.
pub(super) fn of_one<'a>(inputs: Inputs<'a>, engine: Engine) -> Box<dyn Backend + 'a> {
    if engine == Engine::Reference { Box::new(Reference(inputs)) } else { Box::new(Cpu(inputs)) }
}

impl<'a> Pooled<'a> {
    pub(super) fn new(inputs: Inputs<'a>, engine: Engine) -> Self {
        let Traded::Pool(pool) = inputs.traded else { unreachable!("it was chosen for a pool") };
        let files = pool.members.iter().map(|own| {
            of_one(
                Inputs {
                    strategy: &own.strategy,
                    market: &own.market,
                    traded: &Traded::One,
                    cache: None,
                },
                engine,
            )
        });
        Self { pool, engine, files: files.collect() }
    }

    /// Appends to `found` what `pool` makes of each point's place among what `run` gives for each file. That is so many
    /// `results` for a point.
    fn each<T>(
        &self,
        (points, results): (&[Vec<f64>], usize),
        found: &mut Vec<T>,
        run: impl Fn(usize, &[Vec<f64>], &mut Vec<T>) -> Result<(), RuleError>,
        pool: impl Fn(&[Vec<T>], usize) -> T,
    ) -> Result<(), RuleError> {
        for points in points.chunks((MOST_RESULTS / results / self.files.len()).max(1)) {
            let mut files = Vec::new();
            for (at, member) in self.pool.members.iter().enumerate() {
                let mut own = Vec::with_capacity(points.len());
                run(at, points, &mut own).map_err(|error| error.in_symbol(member.name))?;
                if own.len() < points.len() {
                    return Ok(());
                }
                files.push(own);
            }
            found.extend((0..points.len()).map(|point| pool(&files, point)));
        }
        Ok(())
    }
}

impl Backend for Pooled<'_> {
    fn engine(&self) -> Engine {
        self.engine
    }

    fn batch_size(&self) -> BatchSize {
        BatchSize { per_worker: 1, ..self.files[0].batch_size() }
    }

    fn score(
        &self,
        points: &[Vec<f64>],
        metrics: &[Metric],
        stop: Stop,
        found: &mut Vec<Metrics>,
    ) -> Result<(), RuleError> {
        let needs = Pool::needs(metrics);
        let run = |file: usize, points: &[_], own: &mut _| {
            self.files[file].score(points, &needs, stop, own)
        };
        self.each((points, 1), found, run, |files, point| {
            self.pool.pooled(files.iter().map(|own| &own[point]), metrics)
        })
    }

    fn score_on(
        &self,
        others: &[Inputs],
        points: &[Vec<f64>],
        metrics: &[Metric],
        stop: Stop,
    ) -> Result<Vec<Vec<Metrics>>, RuleError> {
        score_each(others, |inputs| Pooled::new(inputs, self.engine), points, metrics, stop)
    }

    /// Each range and block is cut by time. A file with no bar in one has no part in it.
    fn score_split(
        &self,
        points: &[Vec<f64>],
        split: &Split,
        stop: Stop,
        found: &mut Vec<Pieces>,
    ) -> Result<(), RuleError> {
        let (members, needs, of_whole) =
            (&self.pool.members, Pool::needs(split.wanted), split.wanted_of_whole());
        let parts = Vec::from_iter(
            members.iter().map(|own| Vec::from_iter(split.parts.iter().map(|part| own.on(part)))),
        );
        let ends = Vec::from_iter(members.iter().map(|own| {
            Vec::from_iter(split.block_ends.iter().map(|&end| own.within(&(0..end)).end))
        }));
        let own_ends = |file: usize| {
            let mut own = ends[file].clone();
            own.retain(|&end| end > members[file].market.range.start);
            own.dedup();
            own
        };
        let own_ends = Vec::from_iter((0..members.len()).map(own_ends));
        let run = |file: usize, points: &[_], own: &mut _| {
            let parts = Vec::from_iter(parts[file].iter().flatten().cloned());
            self.files[file].score_split(
                points,
                &Split { parts: &parts, wanted: &needs, block_ends: &own_ends[file] },
                stop,
                own,
            )
        };
        self.each((points, 3 + split.parts.len()), found, run, |files, point| {
            let (mut pooled, mut blocks) =
                (vec![Vec::new(); split.parts.len()], vec![[0.0; 2]; split.block_ends.len()]);
            for (file, own) in files.iter().map(|own| &own[point]).enumerate() {
                let places =
                    pooled.iter_mut().zip(&parts[file]).filter(|(_, market)| market.is_some());
                places.zip(&own.parts).for_each(|((all, _), metrics)| all.push(metrics));
                for (end, sums) in own_ends[file].iter().zip(&own.blocks) {
                    let block = &mut blocks[ends[file].partition_point(|other| other < end)];
                    *block = [0, 1].map(|at| block[at] + sums[at] / files.len() as f64);
                }
            }
            let parts = pooled
                .iter()
                .map(|own| self.pool.pooled(own.iter().copied(), split.wanted))
                .collect();
            Pieces {
                whole: self.pool.pooled(files.iter().map(|own| &own[point].whole), &of_whole),
                parts,
                blocks,
            }
        })
    }

    fn history<'s>(
        &'s self,
        market: &Market<'s>,
        point: Reading,
        stop: Stop,
    ) -> Result<History<'s>, RuleError> {
        History::pooled(self.pool, market, |file, market| {
            self.files[file]
                .history(market, point, stop)
                .map_err(|error| error.in_symbol(self.pool.members[file].name))
        })
    }
}
