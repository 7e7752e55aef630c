//! Each strategy file of `docs/recipes.md` does what the page says.

use ladder::{Bars, Column, Key, Reason, Settings, Side, Times, Trade};
use ladder_cases::Prices;

use crate::indicators::pine_supertrend;
use crate::support::*;

const PAGE: &str = include_str!("../../../../docs/recipes.md");
const BELL: usize = 9 * 60 + 30;
const LAST_BAR: usize = 15 * 60 + 55;

fn recipe(name: &str) -> Settings {
    let (_, block) = PAGE.split_once(&format!("```toml\n# {name}.toml\n")).expect(name);
    Settings::from_toml(block.split_once("```").unwrap().0, name).unwrap()
}

/// The trades of a recipe at one point, without its fee.
#[track_caller]
fn run(bars: &Bars, settings: Settings, params: &[f64]) -> Vec<Trade> {
    let study = study(bars, &settings.without(Key::Fee));
    let trades = study.replay(params, &reference()).unwrap().trades;
    assert!(trades.len() >= 10, "{} trades", trades.len());
    trades
}

fn prices(bars: &Bars) -> [&[f64]; 5] {
    ["open", "high", "low", "close", "volume"].map(|name| bars.column(name).unwrap().values())
}

fn highest(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MIN, f64::max)
}

fn lowest(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MAX, f64::min)
}

#[test]
fn rsi_2_buys_dips_above_the_long_average_and_sells_above_the_short_one() {
    let bars = ladder_cases::bars(Prices::Calm, 2, 3_000);
    let (close, rsi) = (bars.close(), values(&bars, "rsi(close, 2)"));
    let mean = |bar: usize, n: usize| close[bar + 1 - n..=bar].iter().sum::<f64>() / n as f64;
    for trade in run(&bars, recipe("rsi2"), &[10.0, 5.0]) {
        let (entry, exit) = (trade.entry_bar - 1, trade.exit_bar - 1);
        assert!(trade.side == Side::Long && rsi[entry].unwrap() < 10.0);
        assert!(close[entry] > mean(entry, 200));
        assert!(trade.reason == Reason::Open || close[exit] > mean(exit, 5));
    }
}

#[test]
fn a_turtle_enters_on_a_breakout_and_loses_one_percent_at_its_stop() {
    let bars = ladder_cases::bars(Prices::Wild, 2, 3_000);
    let ([open, high, low, close, _], atr) = (prices(&bars), values(&bars, "atr(20)"));
    let mut stopped = 0;
    for trade in run(&bars, recipe("turtle"), &[20.0, 2.0]) {
        let (bar, long) = (trade.entry_bar - 1, trade.side == Side::Long);
        let (top, bottom) = (highest(&high[bar - 20..bar]), lowest(&low[bar - 20..bar]));
        assert!(if long { close[bar] > top } else { close[bar] < bottom });
        if trade.reason == Reason::StopLoss && trade.exit_price != open[trade.exit_bar] {
            assert_near(trade.trade_return, -0.01);
            let distance = (trade.exit_price / trade.entry_price - 1.0).abs();
            assert_near(Some(distance), 2.0 * atr[bar].unwrap() / close[bar]);
            stopped += 1;
        }
    }
    assert!(stopped >= 5);
}

#[test]
fn the_supertrend_recipe_flips_exactly_when_pines_direction_does() {
    let bars = ladder_cases::bars(Prices::Wild, 2, 3_000);
    let trend = pine_supertrend(&bars, 10, 3.0);
    let flips = (11..bars.count() - 1).filter(|&bar| trend[bar].1 != trend[bar - 1].1);
    let trades = run(&bars, recipe("supertrend"), &[10.0, 3.0]);
    assert!(
        trades
            .iter()
            .map(|t| (t.entry_bar - 1, t.side == Side::Long))
            .eq(flips.map(|bar| (bar, trend[bar].1)))
    );
    assert!(trades.windows(2).all(|pair| pair[0].exit_bar == pair[1].entry_bar));
}

#[test]
fn the_swing_stop_sits_just_beyond_the_last_confirmed_swing() {
    let bars = ladder_cases::bars(Prices::Calm, 2, 6_000);
    let [open, high, low, close, _] = prices(&bars);
    let mut stopped = Vec::new();
    for trade in run(&bars, recipe("swing-stop"), &[20.0, 3.0]) {
        if trade.reason != Reason::StopLoss || trade.exit_price == open[trade.exit_bar] {
            continue;
        }
        let bar = trade.entry_bar - 1;
        let (series, extreme): (_, fn(&[f64]) -> f64) =
            if trade.side == Side::Long { (low, lowest) } else { (high, highest) };
        let swing = (3..=bar - 3).rfind(|&at| series[at] == extreme(&series[at - 3..=at + 3]));
        let share = series[swing.unwrap()] / close[bar] - trade.side.sign() * 0.0001;
        assert_near(Some(trade.exit_price), trade.entry_price * share);
        stopped.push(trade.side);
    }
    assert!(stopped.contains(&Side::Long) && stopped.contains(&Side::Short));
}

/// Forty days of five-minute bars in UTC across New York's change of clocks, round the clock or in
/// regular hours only, with each bar's local day and minute.
fn intraday(regular_only: bool) -> (Bars, Vec<(usize, usize)>) {
    /// 2024-02-20T05:00Z, which is midnight in New York. Its clocks go forward 19 days later.
    const FIRST_MINUTE: usize = 28_473_420;
    let local = |minute: usize| minute + if minute >= 19 * 1_440 + 120 { 60 } else { 0 };
    let kept =
        |&minute: &usize| !regular_only || (BELL..=LAST_BAR).contains(&(local(minute) % 1_440));
    let minutes: Vec<usize> = (0..40 * 1_440 - 60).step_by(5).filter(kept).collect();
    let candles: Vec<_> = ladder::synthetic_candles(1).take(minutes.len()).collect();
    let rows = candles.iter().map(|c| [c.open, c.high, c.low, c.close, c.volume]);
    let column = |(at, name)| Column::new(name, rows.clone().map(|row| row[at]).collect());
    let columns = ["open", "high", "low", "close", "volume"].into_iter().enumerate().map(column);
    let epoch_ns = minutes.iter().map(|minute| (FIRST_MINUTE + minute) as i64 * 60_000_000_000);
    let bars = Bars::new(Some(Times::utc(epoch_ns.collect())), columns.collect()).unwrap();
    (bars, minutes.iter().map(|&minute| (local(minute) / 1_440, local(minute) % 1_440)).collect())
}

/// Asserts that the trade was decided, entered and left within one day's regular hours. Returns
/// that day's opening bar.
fn opening_bar(clock: &[(usize, usize)], trade: &Trade) -> usize {
    let (decided, left) = (clock[trade.entry_bar - 1], clock[trade.exit_bar]);
    assert!(decided.0 == left.0 && decided.1 >= BELL && left.1 <= LAST_BAR, "{trade:?}");
    assert!(
        trade.reason != Reason::Open && (trade.reason != Reason::Session || left.1 == LAST_BAR)
    );
    clock.binary_search(&(decided.0, BELL)).unwrap()
}

#[test]
fn vwap_reversion_fades_the_days_vwap_and_is_flat_by_the_close() {
    for (bars, clock) in [false, true].map(intraday) {
        let [_, high, low, close, volume] = prices(&bars);
        let trades = run(&bars, recipe("vwap"), &[0.002]);
        for trade in &trades {
            let (first, d) = (opening_bar(&clock, trade), trade.side.sign());
            let stretch = |bar: usize| {
                let value = |at: usize| (high[at] + low[at] + close[at]) / 3.0 * volume[at];
                let vwap =
                    (first..=bar).map(value).sum::<f64>() / volume[first..=bar].iter().sum::<f64>();
                d * (1.0 - close[bar] / vwap)
            };
            assert!(stretch(trade.entry_bar - 1) > 0.002);
            assert!(trade.reason != Reason::Signal || stretch(trade.exit_bar - 1) <= 0.0);
        }
        assert!(trades.iter().any(|trade| trade.reason == Reason::Session));
    }
}

#[test]
fn the_opening_range_recipe_takes_the_days_first_break_and_is_flat_by_the_close() {
    for (bars, clock) in [false, true].map(intraday) {
        let [open, high, low, ..] = prices(&bars);
        let trades = run(&bars, recipe("opening-range"), &[6.0]);
        for trade in &trades {
            let (first, bar) = (opening_bar(&clock, trade), trade.entry_bar);
            let (top, bottom) = (highest(&high[first..first + 6]), lowest(&low[first..first + 6]));
            assert_eq!((first + 6..).find(|&at| high[at] >= top || low[at] <= bottom), Some(bar));
            let is_long = trade.side == Side::Long;
            assert_eq!(
                trade.entry_price,
                if is_long { top.max(open[bar]) } else { bottom.min(open[bar]) }
            );
            if trade.reason == Reason::StopLoss && trade.exit_price != open[trade.exit_bar] {
                assert_eq!(trade.exit_price, if is_long { bottom } else { top });
            }
        }
        for reason in [Reason::Session, Reason::StopLoss] {
            assert!(trades.iter().any(|trade| trade.reason == reason));
        }
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The trades that ended for `reason` at a level, and not at a gap or at their own fill.
fn at_level<'a>(bars: &'a Bars, trades: &'a [Trade], reason: Reason) -> Vec<&'a Trade> {
    let is_level = |t: &&Trade| t.reason == reason && t.exit_price != prices(bars)[0][t.exit_bar];
    let found: Vec<_> = trades.iter().filter(is_level).collect();
    assert!(found.len() >= 5, "{reason:?}");
    found
}

#[test]
fn a_turtle_with_stop_entries_buys_the_channels_high_and_risks_two_atrs_at_most() {
    let bars = ladder_cases::bars(Prices::Wild, 2, 3_000);
    let ([open, high, low, ..], atr) = (prices(&bars), values(&bars, "atr(20)"));
    let trades = run(&bars, recipe("turtle-stops"), &[20.0, 10.0, 2.0]);
    for trade in at_level(&bars, &trades, Reason::StopLoss) {
        let (entry, exit, risk) =
            (trade.entry_bar, trade.exit_bar, 2.0 * atr[trade.entry_bar - 1].unwrap());
        let (price, stop) = match trade.side {
            Side::Long => (
                highest(&high[entry - 20..entry]).max(open[entry]),
                lowest(&low[exit - 10..exit]).max(trade.entry_price - risk),
            ),
            Side::Short => (
                lowest(&low[entry - 20..entry]).min(open[entry]),
                highest(&high[exit - 10..exit]).min(trade.entry_price + risk),
            ),
        };
        assert_eq!((trade.entry_price, trade.exit_price), (price, stop));
    }
}

#[test]
fn the_limit_entry_buys_under_the_close_of_the_dip() {
    let bars = ladder_cases::bars(Prices::Calm, 2, 6_000);
    let ([open, _, low, close, _], atr, rsi) =
        (prices(&bars), values(&bars, "atr(10)"), values(&bars, "rsi(close, 2)"));
    for trade in run(&bars, recipe("rsi2-limit"), &[10.0, 5.0, 0.5]) {
        let (bar, limit) =
            (trade.entry_bar, close[trade.entry_bar - 1] - 0.5 * atr[trade.entry_bar - 1].unwrap());
        assert!(
            rsi[bar - 1] < Some(10.0)
                && low[bar] <= limit
                && trade.entry_price == limit.min(open[bar])
        );
    }
}

#[test]
fn the_chandelier_ends_at_the_highest_that_its_stop_has_been() {
    let bars = ladder_cases::bars(Prices::Wild, 2, 3_000);
    let (high, atr) = (prices(&bars)[1], values(&bars, "atr(22)"));
    for trade in
        at_level(&bars, &run(&bars, recipe("chandelier"), &[20.0, 22.0, 3.0]), Reason::StopLoss)
    {
        let level = |bar: usize| {
            highest(&high[trade.entry_bar..bar]).max(trade.entry_price)
                - 3.0 * atr[bar - 1].unwrap()
        };
        assert_eq!(
            trade.exit_price,
            highest(&(trade.entry_bar..=trade.exit_bar).map(level).collect::<Vec<_>>())
        );
    }
}

#[test]
fn the_break_even_recipe_loses_one_r_or_nothing_or_gains_two() {
    let bars = ladder_cases::bars(Prices::Calm, 2, 3_000);
    let (high, atr) = (prices(&bars)[1], values(&bars, "atr(14)"));
    let (trades, mut even) = (run(&bars, recipe("break-even"), &[20.0, 2.0, 2.0]), 0);
    let in_r = |trade: &Trade, price: f64| {
        (price - trade.entry_price) / (2.0 * atr[trade.entry_bar - 1].unwrap())
    };
    for trade in at_level(&bars, &trades, Reason::StopLoss) {
        let was_up = in_r(trade, highest(&high[trade.entry_bar..trade.exit_bar])) > 1.0;
        assert_near(Some(in_r(trade, trade.exit_price)), if was_up { 0.0 } else { -1.0 });
        even += usize::from(was_up);
    }
    at_level(&bars, &trades, Reason::TakeProfit)
        .into_iter()
        .for_each(|trade| assert_near(Some(in_r(trade, trade.exit_price)), 2.0));
    assert!(even >= 5);
}

#[test]
fn the_shrinking_target_takes_less_the_longer_it_waits() {
    let bars = ladder_cases::bars(Prices::Calm, 2, 12_000);
    let (trades, mut seen) = (run(&bars, recipe("shrinking-target"), &[0.003]), [false; 3]);
    for trade in at_level(&bars, &trades, Reason::TakeProfit) {
        let stage = ((trade.exit_bar - trade.entry_bar).saturating_sub(1) / 10).min(2);
        assert_near(trade.trade_return, [0.003, 0.0015, 0.0][stage]);
        seen[stage] = true;
    }
    assert_eq!(seen, [true; 3]);
}

/// Bars this many hours apart, from the start of 2020 in UTC.
fn spaced(seed: u64, count: usize, hours: i64) -> Bars {
    let times = (0..count as i64).map(|bar| (1_577_836_800 + bar * hours * 3_600) * 1_000_000_000);
    Bars::new(
        Some(Times::utc(times.collect())),
        ladder_cases::bars(Prices::Calm, seed, count).columns().into(),
    )
    .unwrap()
}

#[test]
fn the_hourly_entry_needs_the_last_finished_day_above_its_average() {
    let bars = spaced(2, 9_600, 1);
    let days: Vec<f64> = bars.close().iter().copied().skip(23).step_by(24).collect();
    for trade in run(&bars, recipe("daily-trend"), &[40.0, 10.0]) {
        let finished = trade.entry_bar / 24;
        assert!(days[finished - 1] > mean(&days[finished - 10..finished]));
    }
}

#[test]
fn the_stock_is_bought_only_while_the_index_is_above_its_average() {
    let (stock, index) = (spaced(2, 3_000, 24), spaced(3, 3_000, 24));
    let is_up = |bar: usize| index.close()[bar] > mean(&index.close()[bar - 199..=bar]);
    for trade in run(&stock, recipe("index-filter").with_other("index", index.clone()), &[20.0]) {
        assert!((trade.entry_bar - 1..trade.exit_bar - 1).all(is_up));
    }
}

#[test]
fn the_sar_recipe_reverses_after_each_bar_that_crosses_the_line() {
    let bars = ladder_cases::bars(Prices::Wild, 2, 3_000);
    let (line, trades) = (values(&bars, "sar(0.02, 0.2)"), run(&bars, recipe("sar"), &[0.02, 0.2]));
    let is_above = |bar: usize| Some(bars.close()[bar]) > line[bar];
    let flips = (1..bars.count() - 1).filter(|&bar| bar == 1 || is_above(bar) != is_above(bar - 1));
    assert!(
        trades
            .iter()
            .map(|t| (t.entry_bar - 1, t.side == Side::Long))
            .eq(flips.map(|bar| (bar, is_above(bar))))
    );
}

#[test]
fn the_turn_of_the_month_is_bought_at_each_months_last_close() {
    let trades = run(&spaced(2, 365, 24), recipe("turn-of-month"), &[3.0]);
    let held: Vec<_> = trades
        .iter()
        .map(|trade| (trade.entry_bar + 1, trade.exit_bar - trade.entry_bar))
        .collect();
    assert_eq!(held, [31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335].map(|day| (day, 3)));
}
