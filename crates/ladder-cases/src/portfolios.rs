//! Seeded universes and portfolios, and the engine held against the reference on them.

use std::fmt;

use ladder_core::{Bars, Column, Metric, Symbol, Times, Universe};
use ladder_m6_simd::Level;
use ladder_portfolio::{Engine, Outcome, Tier, Wanted};
use ladder_reference::portfolio::Dealings;
use ladder_rules::{Graph, Key, Settings};

use crate::dice::Dice;
use crate::prices::{Prices, bars};
use crate::rules::{Unit, Writer};

/// Symbols that start late, end early and have holes, and a portfolio of them. It displays as its seed and its flags.
#[derive(Clone, Debug)]
pub struct Case {
    /// The symbols. Those of [`case`] are named `a`, `b` and so on.
    pub universe: Universe,
    /// The strategy and its grid.
    pub settings: Settings,
    seed: u64,
}

/// Conditions across the symbols.
const FILTERS: &[&str] = &[
    "rank($x) <= 2 * $k",
    "rank(roc(close, $n), $c) <= 2",
    "sma(rank($x), $n) < 2.5",
    "crosses_above(2.5, rank(close[$l] / close))",
    "count_all($c) >= 2",
    "$x > mean_all($x)",
    "not is(a)",
    "of(b, close > sma(close, $n))",
    "(rank(-$x) > 1)[$l]",
    "every($n) or rank(rank($x) + rank($x)) == 1",
];
const SCORES: &[&str] = &[
    "$x",
    "-rsi(close, $n)",
    "side * roc(close, $n)",
    "round($x)",
    "if($c, 1, 0)",
    "-rank($x)",
    "$k",
];
const WEIGHTS: &[&str] = &[
    "if(rank($x) <= 2 * $k, 1 / (2 * $k), 0)",
    "if(rank(roc(close, $n), $c) <= 2, 50%, 0)",
    "if($c, 1 / count_all(true), 0)",
    "if($c, 0.4, -0.3) * $k",
    "1 / std(close, $n) / sum_all(1 / std(close, $n))",
    "if(is(a), 60%, if(is(b), -40%, 0))",
    "($x - mean_all($x)) / 2",
    "sma(if(rank(close[$l][1] / close) == 1, 1, 0), $n)",
    "if(of(b, close > close[1]) or every(3), 0.3, 0)",
    "$k",
];
const REBALANCES: &[&str] = &[
    "every($n)",
    "every(7)[$l]",
    "ends(1d)",
    "weekday == 5",
    "count_all($c) > 1",
    "of(a, close > sma(close, $n))",
    "false",
];

/// The case of `seed`.
pub fn case(seed: u64) -> Case {
    let mut dice = Dice::new(seed);
    let count = if dice.percent(4) { 1_020 + dice.below(80) } else { 2 + dice.below(260) };
    let kept = if dice.percent(12) {
        &["close"][..]
    } else {
        &["open", "high", "low", "close", "volume", "signal", "score"]
    };
    let whole = bars(Prices::Calm, dice.seed(), count);
    let mut prices = (Prices::Calm, 0);
    let symbols = (b'a'..).take(2 + dice.below(6)).map(|name| {
        // Some have the prices of the one before, so that scores tie.
        prices = if name > b'a' && dice.percent(20) {
            prices
        } else {
            (dice.pick(&Prices::ALL), dice.seed())
        };
        let mut ends =
            [0, count - 1].map(|end| if dice.percent(35) { dice.below(count) } else { end });
        ends.sort_unstable();
        let holes = dice.pick(&[0, 0, 2, 15]);
        let own: Vec<usize> =
            (ends[0]..=ends[1]).filter(|&bar| bar == ends[0] || !dice.percent(holes)).collect();
        Symbol::new(
            char::from(name),
            some_bars(&whole, &bars(prices.0, prices.1, count), kept, &own),
        )
    });
    let universe = Universe::new(symbols).expect("the names differ");
    let (other, calendar) = ((Prices::Wild, dice.seed(), count), universe.calendar().clone());
    let settings = Writer::new(dice, &calendar, other, false).portfolio();
    Case { universe, settings, seed }
}

/// These `settings` on many short `symbols`, which start late, end early and have holes.
pub fn wide_case(seed: u64, symbols: usize, settings: Settings) -> Case {
    const BARS: usize = 80;
    let mut dice = Dice::new(seed);
    let whole = bars(Prices::Calm, dice.seed(), BARS);
    let symbol = |at: usize| {
        let (start, end) = (dice.pick(&[0, 0, 0, 0, 9]), dice.pick(&[BARS, BARS, BARS, BARS, 50]));
        let own = Vec::from_iter((start..end).filter(|_| !dice.percent(2)));
        let prices = bars(Prices::Calm, dice.seed(), BARS);
        Symbol::new(
            format!("s{at}"),
            some_bars(&whole, &prices, &["open", "high", "low", "close"], &own),
        )
    };
    Case {
        universe: Universe::new((0..symbols).map(symbol)).expect("the names differ"),
        settings,
        seed,
    }
}

/// These `bars` of `prices`, at the times of `whole`.
fn some_bars(whole: &Bars, prices: &Bars, kept: &[&str], bars: &[usize]) -> Bars {
    let times = whole.times().map(|all| {
        Times::with_offsets(
            bars.iter().map(|&bar| all.epoch_ns()[bar]).collect(),
            bars.iter().map(|&bar| all.offset_seconds(bar)),
        )
    });
    let columns = prices.columns().iter().filter(|column| kept.contains(&column.name()));
    let columns = columns.map(|own| {
        Column::new(own.name(), bars.iter().map(|&bar| own.get(bar).unwrap_or(f64::NAN)).collect())
    });
    Bars::new(times, columns.collect()).expect("fewer bars are still sound")
}

impl Writer<'_> {
    fn portfolio(mut self) -> Settings {
        self.set_one(30, Key::Leverage, &["0.5", "2", "10"]);
        if self.dice.percent(35) {
            for (chance, key, forms) in
                [(100, Key::Weight, WEIGHTS), (70, Key::Rebalance, REBALANCES)]
            {
                if self.dice.percent(chance) {
                    let rule = self.one_of(forms, Unit::Price, 1);
                    self.set(key, rule);
                }
            }
            self.costs();
            self.timing();
            return self.settings.without(Key::FlatAt);
        }
        let (leverage, filter) = (std::mem::take(&mut self.settings), self.dice.percent(50));
        self.trading();
        self.set_constant(100, Key::Positions, &["1", "2", "3", "10"]);
        if self.dice.percent(75) {
            let score = self.one_of(SCORES, Unit::Price, 1);
            self.set(Key::Score, score);
        }
        let key = self.dice.pick(&[Key::Long, Key::Long, Key::Short, Key::ExitLong]);
        if let Some(rule) = self.settings.get(key).filter(|_| filter).map(String::from) {
            let more = self.one_of(FILTERS, Unit::Price, 1);
            self.set(key, format!("({rule}) and ({more})"));
        }
        self.settings.overridden_by(&leverage)
    }
}

/// Runs every point of `case` on the reference and at each tier, alone, and in a batch at each SIMD level on the whole
/// range and on its second half. Returns how many positions or targets the reference found, or the first disagreement.
pub fn compare(case: &Case) -> Result<usize, String> {
    let Ok((strategy, whole, portfolio)) =
        ladder_rules::compile_portfolio(&case.settings, &case.universe)
    else {
        return Ok(0);
    };
    let half = whole.on(whole.range.start.midpoint(whole.range.end - 1)..whole.range.end, true);
    let (engine, grid) = (
        |tier| Engine { portfolio: &portfolio, strategy: &strategy, tier, level: Level::best() },
        strategy.grid(),
    );
    let (mut points, mut found) = (Vec::new(), 0);
    for values in (0..grid.product()).map(|index| grid.values(index)) {
        let mut graph = Graph::default();
        let Ok(point) = strategy.bind(&values, &mut graph) else { continue };
        let dealings = |tier| {
            engine(tier).dealings(&graph, &point, &whole, &|| false).map(|(dealings, _)| dealings)
        };
        // The engine works out only the values that are read, and so may pass by one that overflows.
        let Ok(want) = dealings(Tier::Reference) else { continue };
        if let Some(tier) = [Tier::Fastest, Tier::General]
            .into_iter()
            .find(|&tier| dealings(tier).as_ref() != Ok(&want))
        {
            return Err(format!(
                "{tier:?} at {values:?} gives {:?}\nand the reference {want:?}\n{case}",
                dealings(tier)
            ));
        }
        found += match want {
            Dealings::Slots(taken) => taken.len(),
            Dealings::Weights(all) => all.iter().map(|(_, targets)| targets.len()).sum(),
        };
        points.push(values);
    }
    let outcomes = |engine: Engine, wanted: &[Metric]| {
        let keep = |all: &[Outcome]| {
            let returns = Vec::from_iter(all[0].returns.iter().map(|own| (own + 0.0).to_bits()));
            (Vec::from_iter(all.iter().map(|own| own.metrics(wanted, 1.0, 0.0))), returns)
        };
        let (ranges, mut all) =
            ((&[&whole, &half][..], Wanted::of(wanted).with_returns()), Vec::new());
        engine.evaluate(&points, ranges, &|| false, &keep, &mut all).map(|()| all)
    };
    for wanted in [Metric::ALL, &[Metric::ALL[case.seed as usize % Metric::ALL.len()]]] {
        let Ok(want) = outcomes(engine(Tier::Reference), wanted) else { break };
        for level in Level::available() {
            let got = outcomes(Engine { level, ..engine(Tier::Fastest) }, wanted);
            if got.as_ref() != Ok(&want) {
                return Err(format!(
                    "a batch on {} gives {got:?}\nand the reference {want:?}\n{case}",
                    level.name()
                ));
            }
        }
    }
    Ok(found)
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "ladder_cases::portfolios::case({}): {} symbols",
            self.seed,
            self.universe.symbols().len()
        )?;
        crate::strategy::write_flags(&self.settings, f)
    }
}
