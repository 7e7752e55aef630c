//! What the user should hear of settings that run, and may not do what was meant.

mod symbols;

use std::ops::Range;

use ladder_core::{Bars, Fill, Side};
use ladder_reference::series::{self, Series};
use ladder_rules::{
    Across, Amount, Binary, Graph, Held, Id, Key, Market, Node, Spec, Strategy, Unary, View,
    Window, names_the_position,
};

pub(crate) use self::symbols::{by_symbol, in_file, lacking_column, of_portfolio};
use crate::warm_up::{FirstBars, Probe};

/// A wait is worth a word where it is more than one in this many of the range's bars.
const LONG_WAIT_SHARE: usize = 10;
/// The bars at which a stop is looked at.
const SAMPLED_BARS: usize = 64;
/// The most bars × windows that the plain evaluator is asked for, which is some tenths of a second.
const MOST_WORK: usize = 200_000_000;

const STOPS: [Key; 3] = [Key::StopLoss, Key::TakeProfit, Key::Trail];
/// The settings that are prices, and what to write for a fraction.
const PRICES: [(Key, &str); 4] = [
    (Key::StopPrice, "--stop-loss takes a fraction"),
    (Key::TargetPrice, "--take-profit takes a fraction"),
    (Key::EntryLimit, "write `close * (1 - side * 1%)` for an order 1% away"),
    (Key::EntryStop, "write `close * (1 + side * 1%)` for an order 1% away"),
];
/// Each side's entry and exit.
const SIDES: [(Side, Key, Key); 2] =
    [(Side::Long, Key::Long, Key::ExitLong), (Side::Short, Key::Short, Key::ExitShort)];

#[derive(Clone, Copy)]
pub(crate) struct Review<'a> {
    pub(crate) spec: &'a Spec,
    pub(crate) strategy: &'a Strategy,
    pub(crate) market: &'a Market<'a>,
    /// A calendar has none.
    pub(crate) has_prices: bool,
}

impl Review<'_> {
    /// All but [`never_left`](Self::never_left), given the bar and the index of the earliest and the latest
    /// point to be ready.
    pub(crate) fn notes(self, extremes: Option<[(usize, u64); 2]>) -> Vec<String> {
        let Self { spec, strategy, market, .. } = self;
        let plain = [
            (
                market.fill == Fill::Close,
                "fills are at the close that made the decision, which is optimistic",
            ),
            (
                market.fill == Fill::NextClose && spec.fill.is_none(),
                "there are no opens, so fills are at the next close",
            ),
            (
                strategy.has_stops() && market.open_high_low().is_none(),
                "without all of open, high and low, stops see closes only and fill at the close",
            ),
            (
                spec.day_starts.as_ref().or(spec.week_starts.as_ref()).is_some()
                    && spec.resample.is_none()
                    && !strategy.has_periods(),
                "--day-starts and --week-starts change nothing without --resample or a period in a rule",
            ),
        ];
        let mut notes: Vec<String> =
            plain.into_iter().filter(|note| note.0).map(|note| note.1.into()).collect();
        for (_, entry, exit) in SIDES {
            if strategy.rule(exit).is_some() && strategy.rule(entry).is_none() {
                let (entry, exit) = (entry.name(), exit.name());
                notes.push(format!("--{exit} does nothing, since no {entry} is ever entered: add `--{entry} RULE`, or leave it out"));
            }
        }
        let hidden = strategy
            .columns(market.bars)
            .map(|column| column.name())
            .filter(|name| names_the_position(name));
        notes.extend(hidden.map(|name| format!("`{name}` is the file's column here, which hides the position's `{name}`: rename the column to read that")));
        notes.extend(
            (0..spec.others.len())
                .filter(|&at| !spec.others[at].is_traded())
                .filter_map(|at| self.other_symbol(at)),
        );
        notes.extend(PRICES.into_iter().filter_map(|(key, cure)| self.no_price(key, cure)));
        let Some([(earliest, first), (latest, last)]) = extremes else { return notes };
        notes.extend(
            STOPS.into_iter().chain([Key::Size]).filter_map(|key| self.wrong_unit(key, first)),
        );
        notes.extend(self.late_event(first).or_else(|| self.late_event(last)));
        let [earliest, latest] =
            [earliest, latest].map(|bar| bar.clamp(market.range.start, market.range.end));
        if self.is_long(latest - earliest) {
            let (gap, bars) = (latest - earliest, market.range.len());
            let cure = if latest < market.range.end {
                "`--start warm` starts them all together"
            } else {
                "some are never ready, so shorten their windows"
            };
            notes.push(format!(
                "points warm up at least {gap} bars apart in a range of {bars}, so short windows are scored on more of the market than long ones: {cure}"
            ));
        }
        notes
    }

    /// Where all that could end a position is set, and yet comes to nothing at this point.
    pub(crate) fn never_left(self, Probe { values, point, graph }: Probe) -> Option<String> {
        let enters =
            |side| point.side(side).enter.is_some_and(|id| graph.constant(id) != Some(0.0));
        let is_forced =
            point.max_bars.is_some() || self.spec.flat_at.is_some() || self.market.close_at_end;
        let (side, entry, exit) = SIDES.into_iter().find(|&(side, ..)| enters(side))?;
        let has_stop = point.side(side).amounts()[..STOPS.len()].iter().any(Option::is_some);
        let orders = point.orders_of(side);
        if is_forced
            || has_stop
            || [&orders.exit, &orders.stop_price, &orders.target_price]
                .iter()
                .any(|rule| rule.is_some())
            || point.side(side).exit.is_some()
            || enters(Side::Long) == enters(Side::Short)
        {
            return None;
        }
        let keys = [Key::Long, Key::Short, Key::MaxBars]
            .into_iter()
            .chain(STOPS)
            .filter(|&key| key != entry);
        let idle: Vec<_> = keys
            .filter_map(|key| Some(format!("`--{} {}`", key.name(), self.strategy.rule(key)?.1)))
            .collect();
        let is_constant = |key| {
            self.strategy
                .rule(key)
                .is_none_or(|(id, _)| self.strategy.template().constant(id).is_some())
        };
        let is_everywhere = [Key::MaxBars].into_iter().chain(STOPS).all(is_constant);
        let pairs = self
            .strategy
            .grid()
            .axes()
            .zip(values)
            .map(|((name, _), value)| format!(" {name}={value}"));
        let place = if is_everywhere {
            String::new()
        } else {
            format!(" with{}", pairs.collect::<String>())
        };
        let (side, exit, idle) = (side.name(), exit.name(), idle.join(" and "));
        Some(format!(
            "a {side} is entered and never left{place}, since {idle} can end none: add `--{exit} RULE`, or `--{exit} false` to hold on purpose"
        ))
    }

    /// Another symbol that no rule reads, or whose bars do not last through the range.
    fn other_symbol(self, at: usize) -> Option<String> {
        let (name, source, Range { start, end }) =
            (&self.spec.others[at].name, self.market.source(), self.market.range.clone());
        if !self.strategy.reads_other(at) {
            return Some(format!(
                "no rule reads --with {name}: write `of({name}, close)` for its close"
            ));
        }
        let (other, ended) = source.view(source.views().find(|&view| view == View::Other(at))?);
        let shows_all = ended.partition_point(|&count| (count as usize) < other.bars.count());
        // Its last bar is as fresh as its others were, for as long as one of them lasted.
        let longest_wait = ended[..shows_all]
            .chunk_by(|a, b| a == b)
            .filter(|run| run[0] > 0)
            .map(<[u32]>::len)
            .max();
        if ended[end - 1] == 0 {
            return Some(format!(
                "no bar of `{name}` ends within the range, so `of({name}, …)` has no value"
            ));
        }
        (shows_all + longest_wait.unwrap_or(1) < end).then(|| format!(
            "the bars of `{name}` end early, so `of({name}, …)` keeps its last value from {} on: --end stops the run there",
            self.market.label(shows_all.max(start))
        ))
    }

    /// A price that is written as a fraction.
    fn no_price(self, key: Key, cure: &str) -> Option<String> {
        let ((id, text), template) = (self.strategy.rule(key)?, self.strategy.template());
        let is_fraction = match template.nodes()[id] {
            Node::Constant(_) | Node::Param(_) => self.strategy.has_unit(key),
            _ => {
                price_powers(template, self.market.bars)[id] == Some(0.0)
                    && template
                        .needed_by([id])
                        .iter()
                        .any(|&id| matches!(template.nodes()[id], Node::Column(_)))
            }
        };
        is_fraction.then(|| {
            format!(
                "--{} `{text}` is read as a price, and is not in the unit of the prices: {cure}",
                key.name()
            )
        })
    }

    /// A stop, a target or a size that is no fraction. `index` is a point to try it at.
    fn wrong_unit(self, key: Key, index: u64) -> Option<String> {
        let ((id, text), name) = (self.strategy.rule(key)?, key.name());
        let power = price_powers(self.strategy.template(), self.market.bars)[id];
        if key == Key::Size {
            return power.filter(|&power| power != 0.0).map(|_| format!(
                "--size `{text}` depends on the unit of the prices, and is read as a fraction of equity: divide each distance by the close, as in `1% / (2 * atr(14) / close)`"
            ));
        } else if power == Some(1.0) {
            return Some(format!(
                "--{name} `{text}` is in price units, and is read as a fraction of the entry price, so from 1 up it is 100% or more away: write `({text}) / close` for a distance, or `abs(close - ({text})) / close` for a level"
            ));
        }
        let mut graph = Graph::default();
        let point = self.strategy.bind(&self.strategy.grid().values(index), &mut graph).ok()?;
        let at = STOPS.iter().position(|&stop| stop == key)?;
        let Amount::Series(id) = point.long.amounts()[at].or(point.short.amounts()[at])? else {
            return None;
        };
        let first = self.first_bars(&graph)[id];
        let all = self.evaluate(&graph, &[id], first.saturating_add(SAMPLED_BARS))?;
        let least = (first..).map_while(|bar| all[id].at(bar)).reduce(f64::min)?;
        if key != Key::TakeProfit && (0.8..1.0).contains(&least) {
            return Some(format!(
                "--{name} `{text}` is a distance from the price, and starts 80% or more away: write `1 - ({text})` if it is a level over the close"
            ));
        }
        (least >= 1.0).then(|| format!(
            "--{name} `{text}` is a fraction of the entry price, and starts at 100% or more: write `({text}) / 100` if it is in percent, or `({text}) / close` if it is in price units"
        ))
    }

    /// A call whose wait for its first event keeps a rule silent far into the range, at the point `index`.
    fn late_event(self, index: u64) -> Option<String> {
        let waits = |node: &Node| matches!(node, Node::ValueWhen(_) | Node::SumSince(_));
        self.strategy.template().nodes().iter().find(|node| waits(node))?;
        let (mut graph, range) = (Graph::default(), &self.market.range);
        let point = self.strategy.bind(&self.strategy.grid().values(index), &mut graph).ok()?;
        let mut calls = graph.needed_by(point.roots());
        calls.retain(|&id| waits(&graph.nodes()[id]));
        let first_bars = self.first_bars(&graph);
        let ready = point.roots().map(|id| first_bars[id]).max()?.max(range.start);
        let (mut end, mut first, mut call) = (ready, ready, 0);
        while first == end && end < range.end {
            end = (2 * end + 1_024).min(range.end);
            let all = self.evaluate(&graph, &calls, end)?;
            // Of two that start together, the first is the one inside the other.
            (first, call) = calls
                .iter()
                .rev()
                .map(|&id| (all[id].first_bar(), id))
                .max_by_key(|call| call.0)?;
        }
        let place = graph.place(call);
        let (rule, text) = (place.source_name(), place.text());
        let until = if first < range.end {
            format!("until {}", self.market.label(first))
        } else {
            "for the whole range".into()
        };
        self.is_long(first.saturating_sub(ready)).then(|| format!(
            "`{text}` in {rule} has no value before its first event, and so silences all of its rule, `or` included, {until}: for an event within the last n bars, write `highest(if(condition, 1, 0), n) > 0`"
        ))
    }

    fn is_long(self, wait_bars: usize) -> bool {
        wait_bars > self.market.range.len() / LONG_WAIT_SHARE
    }

    fn first_bars(self, graph: &Graph) -> Vec<usize> {
        let mut first_bars = FirstBars::new(self.market.source());
        first_bars.extend(graph);
        first_bars.of
    }

    /// The series of `roots` before the bar `end`, unless that is much work.
    fn evaluate(self, graph: &Graph, roots: &[Id], end: usize) -> Option<Vec<Series>> {
        let (end, needed) =
            (end.min(self.market.range.end), graph.needed_by(roots.iter().copied()));
        let work = |&id: &Id| match graph.nodes()[id] {
            window @ Node::Window(..) => 1 + graph.warm_up_bars(window).min(end),
            _ => 1,
        };
        (needed.iter().map(work).sum::<usize>().saturating_mul(end) <= MOST_WORK
            && self.has_prices)
            .then_some(())?;
        series::evaluate(self.market.on(0..end, false).source(), graph, roots, &|| false).ok()
    }
}

/// For each node, the power of the prices' unit that it is in: 1 for a distance or a level, and 0 for a
/// ratio. It is none where that cannot be told.
fn price_powers(template: &Graph, bars: &Bars) -> Vec<Option<f64>> {
    let mut powers: Vec<Option<f64>> = Vec::new();
    for &node in template.nodes() {
        let is_number = |id: Id| matches!(template.nodes()[id], Node::Constant(_) | Node::Param(_));
        // A bare number takes the unit of what it stands beside.
        let common = |a: Id, b: Id| match (is_number(a), is_number(b)) {
            (true, _) => powers[b],
            (_, true) => powers[a],
            _ => powers[a].filter(|_| powers[a] == powers[b]),
        };
        powers.push(match node {
            Node::Column(at) => {
                bars.columns().get(at).filter(|column| column.is_price()).map(|_| 1.0)
            }
            Node::Held(Held::EntryPrice | Held::BestPrice) => Some(1.0),
            // Another symbol has columns of its own.
            Node::View(View::Other(_), _)
            | Node::Unary(Unary::Exp, _)
            | Node::Binary(Binary::Power, _)
            | Node::Obv(_) => None,
            Node::Window(Window::AtOrBelow | Window::SinceHighest, _) => Some(0.0),
            Node::Across(Across::Sum | Across::Mean, [x, _]) => powers[x],
            Node::View(_, x) | Node::AtEntry(x) | Node::Adaptive([x, ..]) | Node::Sar([x, ..]) => {
                powers[x]
            }
            Node::Unary(Unary::Sqrt, x) => powers[x].map(|power| power / 2.0),
            Node::Unary(Unary::Log, _) => Some(0.0),
            Node::Binary(Binary::Multiply, [a, b]) => powers[a].zip(powers[b]).map(|(a, b)| a + b),
            Node::Binary(Binary::Divide, [a, b]) => powers[a].zip(powers[b]).map(|(a, b)| a - b),
            Node::Binary(_, [a, b]) | Node::If([_, a, b]) => common(a, b),
            Node::Unary(_, x)
            | Node::Lag([x, _])
            | Node::Window(_, [x, _])
            | Node::Recursive(_, [x, _]) => powers[x],
            Node::ValueWhen([_, x]) | Node::SumSince([_, x]) | Node::Supertrend([x, ..]) => {
                powers[x]
            }
            _ => Some(0.0),
        });
    }
    powers
}
