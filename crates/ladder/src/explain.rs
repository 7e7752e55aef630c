//! Why one point traded where it did, and what it would do next.

use std::ops::Range;

use ladder_core::{Position, Reason, Side, Unit, Value};
use ladder_reference::portfolio::Evaluated;
use ladder_reference::positions::{self, State};
use ladder_reference::series::{self, Series};
use ladder_rules::{Graph, Id, Market, Point, RuleError};

use crate::backend::Reading;
use crate::history::{Dealt, Kind};
use crate::traded::Traded;
use crate::{Columns, Engine, Error, RunOptions, Study};

const SIDES: [Side; 2] = [Side::Long, Side::Short];

/// What stands for one symbol after the last close.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Next {
    /// In a portfolio, its place among the study's [symbols](Study::symbols).
    pub symbol: Option<usize>,
    /// The side that is held.
    pub position: Option<Side>,
    /// What one more bar would try to fill.
    pub order: Option<Order>,
    /// That order's limit or stop. One at the market has none.
    pub price: Option<f64>,
    /// The position's stop through that bar.
    pub stop: Option<f64>,
    /// Its target.
    pub target: Option<f64>,
    /// Where an order waits on each side, `price` is the long's and this is the short's.
    pub short_price: Option<f64>,
    /// The weight that the order trades to, in a portfolio of weights.
    pub weight: Option<f64>,
}

/// What an order does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// Holds this side, and closes the other.
    Enter(Side),
    /// Closes the position.
    Close,
}

impl Next {
    fn of(symbol: Option<usize>, State { side, levels: [stop, target], waiting }: State) -> Self {
        let mut entries = waiting.entries.into_iter().flatten();
        let (first, short_price) = (entries.next(), entries.next().and_then(|plan| plan.price));
        let order = first
            .map(|plan| Order::Enter(plan.side))
            .or(side.and(waiting.exit).map(|_| Order::Close));
        Self {
            symbol,
            position: side,
            order,
            price: first.and_then(|plan| plan.price),
            stop,
            target,
            short_price,
            weight: None,
        }
    }

    /// The columns of `all`, which `study` gave. The last two are there only if some row has them.
    pub fn columns<'a>(study: &Study<'a>, all: &[Self]) -> Columns<'a, Self> {
        let (symbols, mut columns) = (study.symbols(), Columns::<Self>::default());
        let word =
            |word: Option<&'static str>| word.map_or(Value::Null, |word| Value::Text(word.into()));
        if !symbols.is_empty() {
            columns = columns.with("symbol", Unit::Text, move |own| {
                own.symbol.map_or(Value::Null, |at| Value::Text(symbols[at].name.clone().into()))
            });
        }
        columns = columns
            .with("position", Unit::Text, move |own| {
                word(Some(own.position.map_or("flat", Side::name)))
            })
            .with("order", Unit::Text, move |own| {
                word(own.order.map(|order| {
                    if let Order::Enter(side) = order { side.name() } else { "close" }
                }))
            })
            .with_number("price", Unit::Price, |own| own.price)
            .with_number("stop", Unit::Price, |own| own.stop)
            .with_number("target", Unit::Price, |own| own.target);
        type Get = fn(&Next) -> Option<f64>;
        let rare: [(_, _, Get); 2] = [
            ("short_price", Unit::Price, |own| own.short_price),
            ("weight", Unit::Fraction, |own| own.weight),
        ];
        rare.into_iter()
            .filter(|(.., get)| all.iter().any(|own| get(own).is_some()))
            .fold(columns, |all, (name, unit, get)| all.with_number(name, unit, get))
    }
}

impl Study<'_> {
    /// What stands after the last close of one point: for its one symbol, or for each of a portfolio's that has a position or
    /// an order.
    pub fn next_orders(&self, params: &[f64], options: &RunOptions) -> Result<Vec<Next>, Error> {
        self.check_point(params)?;
        let (point, market) = (Reading { values: params, is_late: false }, &self.market);
        let mut all = match &self.traded {
            Traded::Pool(_) => return Ok(Vec::new()),
            Traded::One if market.close_at_end => return Ok(vec![Next::default()]),
            Traded::One => {
                return Ok(self.inputs().bound(point, |graph, point| {
                    let series = evaluate(market, graph, point, &[], options)?;
                    Ok(vec![Next::of(
                        None,
                        positions::walk(market, point, &series[..], |_, _| Ok(()))?.state(),
                    )])
                })?);
            }
            Traded::Portfolio(_) if self.spec.weight.is_some() => {
                self.with_dealt(params, options, next_weights)?
            }
            Traded::Portfolio(portfolio) => {
                let (_, states) = self.inputs().bound(point, |graph, point| {
                    Evaluated::new(portfolio, graph, point, &|| false)?.dealings(market)
                })?;
                states
                    .into_iter()
                    .enumerate()
                    .map(|(symbol, state)| Next::of(Some(symbol), state))
                    .collect()
            }
        };
        all.retain(|own| own.position.is_some() || own.order.is_some());
        Ok(all)
    }

    /// The columns of a table with a row for each bar of the [range](Self::range), each of which reads its cell by that bar.
    ///
    /// One symbol has its prices, the lets, the indicators that the rules call, the four conditions, the position after each
    /// close, the stop and the target through each bar, and equity. A portfolio has equity and each symbol's weight.
    pub fn bar_columns(
        &self,
        params: &[f64],
        options: &RunOptions,
    ) -> Result<Columns<'_, usize>, Error> {
        let (bars, Range { start, .. }) = (self.bars(), self.range());
        let time = move |&bar: &usize| {
            bars.times().map_or(Value::Null, |all| Value::Time(all.epoch_ns()[bar]))
        };
        let columns = Columns::default()
            .with_number("bar", Unit::Count, |&bar| Some(bar as f64))
            .with("time", Unit::Time, time);
        let equity: Vec<f64> =
            self.log_equity(params, options)?.into_iter().map(f64::exp).collect();
        let (ours, users) = match self.traded {
            Traded::One => self
                .one_symbol(params, options)
                .map_err(|error| self.strategy.grid().at_point(error, params))?,
            _ => (Vec::new(), self.with_dealt(params, options, |dealt| weights(dealt, &equity))?),
        };
        let mut all = [ours, vec![("equity".into(), Unit::Number, equity)]].concat();
        // The user's own columns stand before the first condition, and give way to any other of their names.
        let place = all.iter().position(|own| own.1 == Unit::Flag).unwrap_or(all.len());
        for (at, (mut name, unit, values)) in (place..).zip(users) {
            while ["bar", "time"].contains(&&*name) || all.iter().any(|own| own.0 == name) {
                name.push('_');
            }
            all.insert(at, (name, unit, values));
        }
        let cell = move |values: Vec<f64>| {
            move |bar: &usize| {
                values.get(bar.checked_sub(start)?).copied().filter(|value| value.is_finite())
            }
        };
        Ok(all
            .into_iter()
            .fold(columns, |all, (name, unit, values)| all.with_number(&name, unit, cell(values))))
    }

    /// Our own columns but for equity, and the user's.
    fn one_symbol(
        &self,
        params: &[f64],
        options: &RunOptions,
    ) -> Result<(Vec<Listed>, Vec<Listed>), RuleError> {
        let (market, mut graph, range) =
            (&self.market.for_shown(&self.spec, &self.strategy)?, Graph::default(), self.range());
        let point = self.strategy.bind(params, &mut graph)?;
        let shown = self.strategy.bind_shown(params, &mut graph)?;
        let series = evaluate(market, &graph, &point, &shown, options)?;
        let listed = |name: &str, id: Option<Id>, is_condition: bool| {
            let values = range.clone().map(|bar| {
                id.and_then(|id| series[id].at(bar)).unwrap_or(if is_condition {
                    0.0
                } else {
                    f64::NAN
                })
            });
            (
                name.to_owned(),
                if is_condition { Unit::Flag } else { Unit::Number },
                values.collect(),
            )
        };
        let mut traced = [(); 4].map(|()| Vec::new());
        let mut trader = positions::walk(market, &point, &series[..], |trader, bar| {
            let [stop, target] = trader.levels_met().map(|level| level.unwrap_or(f64::NAN));
            let cells = [
                trader.exits(Side::Long, bar)?.into(),
                trader.exits(Side::Short, bar)?.into(),
                stop,
                target,
            ];
            traced.iter_mut().zip(cells).for_each(|(all, cell)| all.push(cell));
            Ok(())
        })?;
        trader.finish(range.end - 1, market.close_at_end);
        let mut sides = vec![0.0; range.len()];
        for &Position { side, entry_bar, exit_bar, reason, .. } in &trader.positions {
            sides[entry_bar - range.start
                ..exit_bar + usize::from(reason == Reason::Open) - range.start]
                .fill(side.sign());
        }
        let prices = ["open", "high", "low", "close", "volume"]
            .into_iter()
            .filter_map(|name| market.bars.column(name))
            .map(|own| {
                (
                    own.name().into(),
                    if own.is_price() { Unit::Price } else { Unit::Frequency },
                    range.clone().map(|bar| own.get(bar).unwrap_or(f64::NAN)).collect(),
                )
            });
        let [exit_long, exit_short, stop, target] = traced;
        let last = [
            ("exit_long", Unit::Flag, exit_long),
            ("exit_short", Unit::Flag, exit_short),
            ("position", Unit::Count, sides),
            ("stop", Unit::Price, stop),
            ("target", Unit::Price, target),
        ];
        let ours =
            prices.chain(SIDES.map(|side| listed(side.name(), point.side(side).enter, true)));
        let users =
            shown.iter().map(|&(name, id, is_condition)| listed(name, Some(id), is_condition));
        Ok((
            ours.chain(last.map(|(name, unit, values)| (name.into(), unit, values))).collect(),
            users.collect(),
        ))
    }

    /// What `then` makes of a portfolio's dealings. A pool has none.
    fn with_dealt<T>(
        &self,
        params: &[f64],
        options: &RunOptions,
        then: impl FnOnce(&Dealt) -> Vec<T>,
    ) -> Result<Vec<T>, Error> {
        self.with_history(params, options, |history| {
            if let Kind::Portfolio(dealt) = &history.kind { then(dealt) } else { Vec::new() }
        })
    }
}

/// A column's heading, its unit, and its value at each bar of the range, with NaN for none.
type Listed = (String, Unit, Vec<f64>);

/// The series of `point`, and those `shown`.
fn evaluate(
    market: &Market,
    graph: &Graph,
    point: &Point,
    shown: &[(&str, Id, bool)],
    options: &RunOptions,
) -> Result<Vec<Series>, RuleError> {
    let rules = [point.long, point.short];
    let of_shown = |kind: bool| shown.iter().filter(move |own| own.2 == kind).map(|own| own.1);
    let conditions = Vec::from_iter(
        rules.iter().flat_map(|own| [own.enter, own.exit]).flatten().chain(of_shown(true)),
    );
    let amounts = rules.iter().flat_map(|own| own.amounts()).filter_map(|amount| amount?.series());
    let numbers = Vec::from_iter(amounts.chain(point.order_series()).chain(of_shown(false)));
    let fast = (options.engine != Engine::Reference)
        .then(|| ladder_m6_simd::whole_series(market.source(), graph, &numbers, &conditions));
    fast.flatten().map_or_else(
        || series::evaluate(market.source(), graph, &[numbers, conditions].concat(), &|| false),
        Ok,
    )
}

/// Each symbol's value over `equity`, at each close.
fn weights(dealt: &Dealt, equity: &[f64]) -> Vec<Listed> {
    let (listings, start) = (&dealt.portfolio.listings, dealt.calendar.range.start);
    let mut all = Vec::from_iter(
        listings.iter().map(|own| (own.name.to_owned(), Unit::Fraction, vec![0.0; equity.len()])),
    );
    for (symbol, times, units) in dealt.books(None, true).1.holdings {
        for (time, close) in times.clone().zip(listings[symbol].closes(times)) {
            all[symbol].2[time - start] = units * close / equity[time - start] + 0.0;
        }
    }
    all
}

fn next_weights(dealt: &Dealt) -> Vec<Next> {
    let details = dealt.books(None, true).1;
    let mut all = Vec::from_iter(
        (0..dealt.portfolio.listings.len())
            .map(|symbol| Next { symbol: Some(symbol), ..Next::default() }),
    );
    for deal in details.deals.iter().filter(|deal| deal.position.reason == Reason::Open) {
        all[deal.symbol].position = Some(deal.position.side);
    }
    for (symbol, weight) in details.waiting {
        let order = if weight == 0.0 {
            Order::Close
        } else {
            Order::Enter(SIDES[usize::from(weight < 0.0)])
        };
        // A symbol that has been delisted has no bar to come.
        if dealt.portfolio.listings[symbol].listed.end >= dealt.calendar.range.end {
            (all[symbol].order, all[symbol].weight) = (Some(order), Some(weight));
        }
    }
    all
}
