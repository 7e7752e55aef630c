//! One backtest, as nodes of the [`Graph`](crate::Graph) that it was bound into.

use std::sync::Arc;

use ladder_core::Side;

use crate::formula::Formula;
use crate::graph::Id;

/// The rules of one grid point.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Point {
    /// The rules of a long.
    pub long: SideRules,
    /// The rules of a short.
    pub short: SideRules,
    /// The most bars to hold a position.
    pub max_bars: Option<usize>,
    /// The fee per side, or 0 where it varies.
    pub fee: f64,
    /// The slippage per fill, or 0 where it varies.
    pub slippage: f64,
    /// Set at every point of a strategy, or at none. So is the next.
    pub orders: Option<Box<Orders>>,
    /// The costs that are not one number.
    pub varying: Option<Box<VaryingCosts>>,
    /// How a portfolio shares its equity out.
    pub portfolio: Option<Box<Allocation>>,
}

/// How a portfolio's symbols share one account.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allocation {
    /// What decides the positions.
    pub method: Method,
    /// The most that they may come to, as a multiple of equity.
    pub leverage: f64,
}

/// The two kinds of portfolio.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each field is the setting of its name")]
pub enum Method {
    /// Entries compete for so many positions, by the long's score and the short's.
    Slots { positions: usize, scores: [Id; 2] },
    /// Each symbol is traded to its weight.
    Weights { weight: Id, rebalance: Id },
}

impl Allocation {
    /// The series that it reads.
    pub fn series(self) -> [Id; 2] {
        match self.method {
            Method::Slots { scores, .. } => scores,
            Method::Weights { weight, rebalance } => [weight, rebalance],
        }
    }
}

/// How one side is entered, left and sized.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SideRules {
    /// The entry condition.
    pub enter: Option<Id>,
    /// The exit condition, unless that reads the position.
    pub exit: Option<Id>,
    /// The stop-loss.
    pub stop_loss: Option<Amount>,
    /// The target.
    pub take_profit: Option<Amount>,
    /// The trailing stop.
    pub trail: Option<Amount>,
    /// The share of equity.
    pub size: Amount,
}

/// A number that may read bars.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    /// The same on every bar.
    Fixed(f64),
    /// A series.
    Series(Id),
}

/// Entries at a price, and all that depends on the position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Orders {
    /// The long's and the short's.
    pub sides: [SideOrders; 2],
    /// What an entry's price is.
    pub entry: Entry,
    /// Whether a stop price only ever tightens.
    pub ratchet: bool,
    /// Whether the other side's entry is false while a position is held.
    pub no_reverse: bool,
    /// The fewest bars from an exit to the next entry, or 0.
    pub cooldown: usize,
}

/// A kind of entry order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Entry {
    /// At whatever price the fill has.
    #[default]
    Market,
    /// At a price or better.
    Limit,
    /// Once the market has come to a price.
    Stop,
}

/// The orders of one side. One that is never entered has none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SideOrders {
    /// The price of its limit or stop entry.
    pub entry_price: Option<Id>,
    /// Its exit condition, where that reads the position.
    pub exit: Option<HeldRule>,
    /// The stop price.
    pub stop_price: Option<HeldRule>,
    /// The target price.
    pub target_price: Option<HeldRule>,
}

/// A rule that is read while a position is held.
#[derive(Clone, Debug, PartialEq)]
pub struct HeldRule {
    /// Its steps.
    pub formula: Arc<Formula>,
    /// What their inputs are at this point.
    pub inputs: Vec<Amount>,
}

/// The costs that read bars, and that of holding.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VaryingCosts {
    /// The fee per side.
    pub fee: Option<Id>,
    /// The slippage per fill.
    pub slippage: Option<Id>,
    /// The yearly rate of a long and of a short.
    pub carry: [Option<Amount>; 2],
}

impl Default for SideRules {
    /// A side that is never entered.
    fn default() -> Self {
        let size = Amount::Fixed(1.0);
        Self { enter: None, exit: None, stop_loss: None, take_profit: None, trail: None, size }
    }
}

impl SideRules {
    /// The stop-loss, target, trailing stop and size, in that order. Each is read at the entry's decision,
    /// and skips that entry where it is not yet defined, or is 0 or less.
    pub fn amounts(&self) -> [Option<Amount>; 4] {
        [self.stop_loss, self.take_profit, self.trail, Some(self.size)]
    }
}

impl Amount {
    /// Its node, if it reads bars.
    pub fn series(self) -> Option<Id> {
        match self {
            Amount::Series(id) => Some(id),
            Amount::Fixed(_) => None,
        }
    }
}

impl HeldRule {
    /// The series among the inputs of `rule`.
    fn series(rule: &Option<Self>) -> impl Iterator<Item = Id> {
        rule.iter().flat_map(|rule| &rule.inputs).filter_map(|input| input.series())
    }
}

impl Point {
    /// The rules of `side`.
    pub fn side(&self, side: Side) -> &SideRules {
        if side == Side::Long { &self.long } else { &self.short }
    }

    /// The most that a portfolio's positions may come to, as a multiple of equity.
    pub fn leverage(&self) -> f64 {
        self.portfolio.as_ref().map_or(1.0, |own| own.leverage)
    }

    /// The orders of `side`.
    pub fn orders_of(&self, side: Side) -> &SideOrders {
        const NONE: &SideOrders =
            &SideOrders { entry_price: None, exit: None, stop_price: None, target_price: None };
        self.orders.as_ref().map_or(NONE, |orders| &orders.sides[side as usize])
    }

    /// The series of the exit of `side`. Its entry condition is false before they have all started.
    pub fn exit_series(&self, side: Side) -> impl Iterator<Item = Id> {
        self.side(side).exit.into_iter().chain(HeldRule::series(&self.orders_of(side).exit))
    }

    /// The series of the stop price, the target price and the costs of `side`. An entry is skipped before they
    /// have all started.
    pub fn awaited(&self, side: Side) -> impl Iterator<Item = Id> {
        let orders = self.orders_of(side);
        let costs = self.varying.iter().flat_map(move |costs| {
            [costs.fee, costs.slippage, costs.carry[side as usize].and_then(Amount::series)]
        });
        let levels =
            HeldRule::series(&orders.stop_price).chain(HeldRule::series(&orders.target_price));
        levels.chain(costs.flatten())
    }

    /// The numbers that its orders and its varying costs read.
    pub fn order_series(&self) -> impl Iterator<Item = Id> {
        let count = if self.orders.is_some() || self.varying.is_some() { 2 } else { 0 };
        [Side::Long, Side::Short].into_iter().take(count).flat_map(|side| {
            let orders = self.orders_of(side);
            self.awaited(side).chain(orders.entry_price).chain(HeldRule::series(&orders.exit))
        })
    }

    /// Every series that the trades and their costs read.
    pub fn roots(&self) -> impl Iterator<Item = Id> {
        let plain = [self.long, self.short].into_iter().flat_map(|rules| {
            let series = rules.amounts().map(|amount| amount?.series());
            [rules.enter, rules.exit].into_iter().chain(series).flatten()
        });
        plain.chain(self.order_series()).chain(self.portfolio.iter().flat_map(|own| own.series()))
    }
}
