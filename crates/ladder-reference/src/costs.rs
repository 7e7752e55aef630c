//! What each fill costs, and what holding does.

use ladder_core::{Fill, Position, Reason, Side};
use ladder_rules::{Amount, Graph, Market, Point, RuleError};

use crate::series::{self, Series, Values};

/// A rate at each close.
#[derive(Clone, Debug)]
enum Rate {
    Fixed(f64),
    Series(Series),
}

/// The costs of one point on one market. The default is none at all.
#[derive(Clone, Debug, Default)]
pub struct Costs {
    fee: Rate,
    slippage: Rate,
    /// What one unit of a long, and of a short, loses at each close.
    carry: [Option<Vec<f64>>; 2],
    /// Whether the rules' orders, and stops, fill at a close.
    at_close: [bool; 2],
}

/// What one fill pays.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// As a fraction of the traded value.
    pub fee: f64,
    /// As a fraction of the price.
    pub slippage: f64,
}

impl Default for Rate {
    fn default() -> Self {
        Rate::Fixed(0.0)
    }
}

impl Rate {
    /// No entry is taken while it is warming up.
    #[inline]
    fn at(&self, bar: usize) -> f64 {
        match self {
            Rate::Fixed(rate) => *rate,
            Rate::Series(series) => series.at(bar).unwrap_or(0.0),
        }
    }
}

impl Costs {
    /// Those of `point`, which was bound into `graph`.
    pub fn new(market: &Market, graph: &Graph, point: &Point) -> Result<Self, RuleError> {
        let varying = Point { varying: point.varying.clone(), ..Point::default() };
        let all = match varying.roots().collect::<Vec<_>>() {
            roots if roots.is_empty() => Vec::new(),
            roots => series::evaluate(market.source(), graph, &roots, &|| false)?,
        };
        Ok(Self::of(market, point, &all[..]))
    }

    /// Those of `point`, given its series.
    pub fn of(market: &Market, point: &Point, all: &(impl Values + ?Sized)) -> Self {
        let (varying, end) =
            (point.varying.as_deref().cloned().unwrap_or_default(), market.range.end);
        let whole =
            |id| Series::ending_at(end, (0..end).filter_map(|bar| all.at(id, bar)).collect());
        let rate =
            |id: Option<usize>, fixed| id.map_or(Rate::Fixed(fixed), |id| Rate::Series(whole(id)));
        let charges = |yearly: Amount| {
            let closes = market.bars.close()[..market.range.end].iter().enumerate();
            closes
                .map(|(bar, close)| {
                    all.read(yearly, bar).unwrap_or(0.0) * (close / market.bars_per_year)
                })
                .collect()
        };
        Self {
            fee: rate(varying.fee, point.fee),
            slippage: rate(varying.slippage, point.slippage),
            carry: varying.carry.map(|yearly| yearly.map(charges)),
            at_close: [market.fill != Fill::NextOpen, market.open_high_low().is_none()],
        }
    }

    /// The same with one `fee` on every fill.
    #[must_use]
    pub fn with_fee(self, fee: f64) -> Self {
        Self { fee: Rate::Fixed(fee), ..self }
    }

    /// The fee, unless it varies.
    pub fn fixed_fee(&self) -> Option<f64> {
        match self.fee {
            Rate::Fixed(fee) => Some(fee),
            Rate::Series(_) => None,
        }
    }

    /// Those of the entry and of the exit. A fill at a close has that close's, and any other has those of the
    /// close before. A position that is still open has paid for no exit.
    #[inline(always)]
    pub fn of_fills(&self, position: &Position) -> [Cost; 2] {
        let ([orders_at_close, stops_at_close], cost) =
            (self.at_close, |bar, is_at_close| self.of_fill(bar, is_at_close));
        let exit = match position.reason {
            Reason::Open => Cost::default(),
            Reason::Signal | Reason::Time => cost(position.exit_bar, orders_at_close),
            Reason::StopLoss | Reason::Trail | Reason::TakeProfit => {
                cost(position.exit_bar, stops_at_close)
            }
            _ => cost(position.exit_bar, true),
        };
        [cost(position.entry_bar, orders_at_close), exit]
    }

    /// That of a fill on `bar`.
    #[inline]
    pub fn of_fill(&self, bar: usize, is_at_close: bool) -> Cost {
        let bar = if is_at_close { bar } else { bar.saturating_sub(1) };
        Cost { fee: self.fee.at(bar), slippage: self.slippage.at(bar) }
    }

    /// Whether the fee and the slippage have warmed up by `bar`.
    #[inline]
    pub fn are_known(&self, bar: usize) -> bool {
        [&self.fee, &self.slippage]
            .iter()
            .all(|rate| !matches!(rate, Rate::Series(series) if series.first_bar() > bar))
    }

    /// What one unit of `side` loses at each close, if there is a carry.
    #[inline]
    pub fn charges(&self, side: Side) -> Option<&[f64]> {
        self.carry[side as usize].as_deref()
    }

    /// What one unit of `position` loses at each close after which it is held. It is empty without a carry.
    pub(crate) fn carry(&self, position: &Position) -> &[f64] {
        let end = position.exit_bar + usize::from(position.reason == Reason::Open);
        self.charges(position.side).map_or(&[], |charges| &charges[position.entry_bar..end])
    }
}
