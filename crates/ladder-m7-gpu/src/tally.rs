//! What the walk adds up for each point.

use ladder_core::{Metric, Needs};

use crate::shared_enum::shared_enum;

shared_enum! {
    Field {
        NextBar,
        Trades,
        HeldBars,
        Conditioning,
        Sum,
        SumDrift,
        Squares,
        GrossSquares,
        DownSquares,
        Ambiguous,
        LogEquity,
        LogError,
        Trough,
        DepthError,
        Moves,
        MovesError,
        Wins,
        UnsureWins,
        Gains,
        Losses,
        ResultsError,
    }
}

pub(crate) const FIELDS: usize = Field::ALL.len();
/// What [`Field::NextBar`] holds for a point that the device gave up.
pub(crate) const ABANDONED: u32 = u32::MAX;
/// The bit of [`Field::HeldBars`] that says a position was held at all.
pub(crate) const EVER_HELD: u32 = 1 << 31;

/// The parts of the walk that are compiled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct WalkParts {
    stops: bool,
    returns: bool,
    downside: bool,
    equity: bool,
    drawdown: bool,
    results: bool,
}

impl WalkParts {
    pub(crate) fn of(metrics: &[Metric], stops: bool) -> Self {
        use Needs::*;
        let any = |these: &[Needs]| Needs::any(metrics, these);
        Self {
            stops,
            returns: any(&[Returns, Downside]),
            downside: any(&[Downside]),
            equity: metrics.iter().any(|&m| m.is_of_equity() && Needs::of(m) <= Drawdown),
            drawdown: any(&[Drawdown]),
            results: any(&[Moves, TradeReturns]),
        }
    }

    pub(crate) fn constants(self) -> [(&'static str, f64); 6] {
        [
            ("STOPS", self.stops.into()),
            ("RETURNS", self.returns.into()),
            ("DOWNSIDE", self.downside.into()),
            ("EQUITY", self.equity.into()),
            ("DRAWDOWN", self.drawdown.into()),
            ("RESULTS", self.results.into()),
        ]
    }
}

/// How many of the first fields `metrics` are made from.
pub(crate) fn fields_for(metrics: &[Metric]) -> usize {
    let last = |&metric: &Metric| match Needs::of(metric) {
        Needs::Trades | Needs::Path => Field::HeldBars,
        Needs::Returns => Field::GrossSquares,
        Needs::Downside | Needs::Counts => Field::Ambiguous,
        Needs::Equity | Needs::Drawdown => Field::DepthError,
        Needs::Moves | Needs::TradeReturns => Field::ResultsError,
    } as usize;
    1 + metrics.iter().map(last).fold(Field::HeldBars as usize, usize::max)
}

/// The fields of a batch, one after another.
#[derive(Clone, Copy)]
pub(crate) struct Tallies<'a> {
    pub(crate) fields: &'a [u32],
    pub(crate) points: usize,
    /// The points that read a series in doubt, in order.
    pub(crate) doubtful: &'a [usize],
}

/// The fields of a point whose trades are the reference's.
#[derive(Clone, Copy)]
pub(crate) struct Tally<'a> {
    from_point: &'a [u32],
    points: usize,
}

impl<'a> Tallies<'a> {
    /// None for a point that the device could not settle.
    pub(crate) fn of(&self, point: usize) -> Option<Tally<'a>> {
        let tally = Tally { from_point: &self.fields[point..], points: self.points };
        let is_settled = tally.count(Field::NextBar) != ABANDONED
            && self.doubtful.binary_search(&point).is_err();
        is_settled.then_some(tally)
    }
}

impl Tally<'_> {
    pub(crate) fn count(self, field: Field) -> u32 {
        self.from_point[field as usize * self.points]
    }

    pub(crate) fn figure(self, field: Field) -> f64 {
        f32::from_bits(self.count(field)).into()
    }

    pub(crate) fn held_a_position(self) -> bool {
        self.count(Field::HeldBars) & EVER_HELD != 0
    }

    pub(crate) fn held_bars(self) -> u32 {
        self.count(Field::HeldBars) & !EVER_HELD
    }
}
