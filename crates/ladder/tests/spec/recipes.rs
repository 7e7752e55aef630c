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
        let [open, high, low, close, _] = prices(&bars);
        let trades = run(&bars, recipe("opening-range"), &[6.0]);
        for trade in &trades {
            let (first, bar) = (opening_bar(&clock, trade), trade.entry_bar - 1);
            let (top, bottom) = (highest(&high[first..first + 6]), lowest(&low[first..first + 6]));
            assert_eq!((first + 6..).find(|&at| close[at] > top || close[at] < bottom), Some(bar));
            assert_eq!(trade.side == Side::Long, close[bar] > top);
            if trade.reason == Reason::StopLoss && trade.exit_price != open[trade.exit_bar] {
                let far_side = if trade.side == Side::Long { bottom } else { top };
                assert_near(Some(trade.exit_price), trade.entry_price * far_side / close[bar]);
            }
        }
        for reason in [Reason::Session, Reason::StopLoss] {
            assert!(trades.iter().any(|trade| trade.reason == reason));
        }
    }
}
