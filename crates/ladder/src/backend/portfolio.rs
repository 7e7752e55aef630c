//! A portfolio's engine, or its reference.

use ladder_core::{Metric, Metrics};
use ladder_m6_simd::Level;
use ladder_portfolio::{BATCH_POINTS, Outcome, Tier, Wanted};
use ladder_reference::portfolio::hold_return;
use ladder_reference::split::{Pieces, Split};
use ladder_rules::{Market, RuleError};

use super::{Backend, Inputs, Reading, score_each};
use crate::history::{Dealt, History, Kind};
use crate::options::Engine;
use crate::points::BatchSize;
use crate::schedule::Stop;
use crate::traded::Traded;

pub(super) struct OfPortfolio<'a> {
    pub(super) inputs: Inputs<'a>,
    pub(super) engine: Engine,
}

impl OfPortfolio<'_> {
    fn get(&self) -> ladder_portfolio::Engine<'_> {
        let Traded::Portfolio(portfolio) = self.inputs.traded else {
            unreachable!("it was chosen for a portfolio")
        };
        let tier = if self.engine == Engine::Reference { Tier::Reference } else { Tier::Fastest };
        ladder_portfolio::Engine {
            portfolio,
            strategy: self.inputs.strategy,
            tier,
            level: Level::best(),
        }
    }

    /// From an outcome on the range of `calendar` to the `wanted` metrics.
    fn scorer(&self, calendar: &Market, wanted: &[Metric]) -> impl Fn(&Outcome) -> Metrics + use<> {
        let (year, held, wanted) = (
            calendar.bars_per_year,
            hold_return(self.get().portfolio, calendar, wanted),
            wanted.to_vec(),
        );
        move |outcome| outcome.metrics(&wanted, year, held)
    }
}

impl Backend for OfPortfolio<'_> {
    fn engine(&self) -> Engine {
        self.engine
    }

    fn batch_size(&self) -> BatchSize {
        // Each batch works its series out again, so batches stay as large as they can.
        let most = if self.engine == Engine::Reference { 1 } else { BATCH_POINTS };
        BatchSize { least: most, ..BatchSize::up_to(most) }
    }

    fn score(
        &self,
        points: &[Vec<f64>],
        metrics: &[Metric],
        stop: Stop,
        found: &mut Vec<Metrics>,
    ) -> Result<(), RuleError> {
        let score = self.scorer(self.inputs.market, metrics);
        self.get().evaluate(
            points,
            (&[self.inputs.market], Wanted::of(metrics)),
            stop,
            &|all| score(&all[0]),
            found,
        )
    }

    fn score_on(
        &self,
        others: &[Inputs],
        points: &[Vec<f64>],
        metrics: &[Metric],
        stop: Stop,
    ) -> Result<Vec<Vec<Metrics>>, RuleError> {
        score_each(
            others,
            |inputs| OfPortfolio { inputs, engine: self.engine },
            points,
            metrics,
            stop,
        )
    }

    fn score_split(
        &self,
        points: &[Vec<f64>],
        split: &Split,
        stop: Stop,
        found: &mut Vec<Pieces>,
    ) -> Result<(), RuleError> {
        let (whole, calendars) = (
            self.inputs.market,
            Vec::from_iter([self.inputs.market].into_iter().chain(split.parts)),
        );
        let of_whole = self.scorer(whole, &split.wanted_of_whole());
        let of_parts =
            Vec::from_iter(split.parts.iter().map(|part| self.scorer(part, split.wanted)));
        let pieces = |all: &[Outcome]| Pieces {
            whole: of_whole(&all[0]),
            parts: of_parts.iter().zip(&all[1..]).map(|(score, own)| score(own)).collect(),
            blocks: split.blocks(whole, &all[0].returns),
        };
        self.get().evaluate(
            points,
            (&calendars, Wanted::of(split.wanted).with_returns()),
            stop,
            &pieces,
            found,
        )
    }

    fn history<'s>(
        &'s self,
        market: &Market<'s>,
        point: Reading,
        stop: Stop,
    ) -> Result<History<'s>, RuleError> {
        self.inputs.bound(point, |graph, point| {
            let (dealings, costs) = self.get().dealings(graph, point, market, stop)?;
            let leverage = point.leverage();
            let dealt = Dealt {
                portfolio: self.get().portfolio,
                calendar: market.clone(),
                costs,
                leverage,
                dealings,
            };
            Ok(History {
                metrics: self.scorer(market, Metric::ALL)(&Outcome::of(dealt.books(None, false).0)),
                kind: Kind::Portfolio(dealt),
            })
        })
    }
}
