//! What holds for every generated strategy on every kind of prices.

use ladder::{Bars, Column, Key, Metric, Reason, Settings, Side, Study, Times, Trade};
use ladder_cases::{Case, Dice, case, scale_free_case};

use crate::support::*;

const SEEDS: u64 = 500;

/// The bars with `change(column, bar, value)` in place of each value.
fn changed(bars: &Bars, change: impl Fn(&str, usize, f64) -> f64) -> Bars {
    let columns = bars.columns().iter().map(|column| {
        let value = |(bar, &value)| match bar < column.first_bar() {
            true => f64::NAN,
            false => change(column.name(), bar, value),
        };
        Column::new(column.name(), column.values().iter().enumerate().map(value).collect())
    });
    Bars::new(bars.times().cloned(), columns.collect()).unwrap()
}

pub(crate) fn rescaled(bars: &Bars, factor: f64) -> Bars {
    let is_price = |name: &str| ["open", "high", "low", "close"].contains(&name);
    changed(bars, |name, _, value| if is_price(name) { value * factor } else { value })
}

/// The trades of the case's last point on `bars`, under `settings`.
fn trades_on(case: &Case, bars: &Bars, settings: &Settings) -> Vec<Trade> {
    let (grid, _) = ladder_rules::compile(&case.settings, bars).unwrap();
    let params = grid.grid().values(grid.grid().product() - 1);
    let replay = study(bars, settings).replay(&params, &reference());
    replay.unwrap_or_else(|error| panic!("{case}\n{error}")).trades
}

fn timing(trades: &[Trade]) -> Vec<(Side, usize, usize, Reason)> {
    trades.iter().map(|t| (t.side, t.entry_bar, t.exit_bar, t.reason)).collect()
}

#[test]
fn changing_later_bars_never_changes_earlier_trades() {
    let mut differing = 0;
    for (seed, case) in (0..SEEDS).map(|seed| (seed, case(seed))) {
        let cut = Dice::new(seed).below(case.bars.count());
        let other = changed(&case.bars, |_, bar, value| match bar < cut {
            true => value,
            false => value * [1.3, 0.7, 1.1][bar % 3],
        });
        let [before, after] = [&case.bars, &other].map(|b| trades_on(&case, b, &case.settings));
        let ended =
            |trades: &[Trade]| trades[..trades.partition_point(|t| t.exit_bar < cut)].to_vec();
        let begun = |trades: &[Trade]| -> Vec<_> {
            let begun = trades.iter().filter(|trade| trade.entry_bar < cut);
            begun.map(|trade| (trade.side, trade.entry_bar, trade.entry_price)).collect()
        };
        assert_eq!((ended(&before), begun(&before)), (ended(&after), begun(&after)), "{case}");
        differing += u64::from(before != after && !ended(&before).is_empty());
    }
    assert!(differing > SEEDS / 3, "{differing}");
}

fn cut_short(bars: &Bars, count: usize) -> Bars {
    let times = bars.times().map(|all| {
        Times::with_offsets(
            all.epoch_ns()[..count].into(),
            (0..count).map(|bar| all.offset_seconds(bar)),
        )
    });
    let column = |own: &Column| {
        Column::new(own.name(), (0..count).map(|bar| own.get(bar).unwrap_or(f64::NAN)).collect())
    };
    Bars::new(times, bars.columns().iter().map(column).collect()).unwrap()
}

#[test]
fn cutting_bars_off_the_end_of_every_file_changes_no_earlier_decision() {
    let mut with_views = 0;
    for (seed, case) in
        (0..2 * SEEDS).map(|seed| (seed, case(seed))).filter(|(_, case)| case.bars.count() > 3)
    {
        let count = 3 + Dice::new(seed).below(case.bars.count() - 3);
        let whole =
            [Key::Start, Key::End].into_iter().fold(case.settings.clone(), Settings::without);
        let mut cut = whole.clone().with(Key::BarsPerYear, 1);
        for other in whole.others() {
            let (bars, next) =
                (other.bars.as_ref().unwrap(), case.bars.times().unwrap().epoch_ns()[count]);
            // Two bars show the usual interval.
            let kept =
                bars.times().unwrap().epoch_ns().partition_point(|&start| start < next).max(2);
            cut = cut.with_other(&other.name, cut_short(bars, kept.min(bars.count())));
        }
        let (Ok(before), bars) = (Study::new(&case.bars, &whole), cut_short(&case.bars, count))
        else {
            continue;
        };
        let params: Vec<f64> = before.axes().iter().map(|axis| axis.value(0).unwrap()).collect();
        let Ok(before) = before.replay(&params, &reference()) else { continue };
        let after = study(&bars, &cut).replay(&params, &reference()).unwrap();
        let fills = |trades: &[Trade]| -> Vec<_> {
            let both = |t: &Trade| {
                [
                    (t.side, t.entry_bar, t.entry_price, None),
                    (t.side, t.exit_bar, t.exit_price, Some(t.reason)),
                ]
            };
            trades.iter().flat_map(both).filter(|fill| fill.1 < count - 1).collect()
        };
        assert_eq!(fills(&before.trades), fills(&after.trades), "cut to {count}: {case}");
        let text = case.to_string();
        with_views += usize::from(
            !after.trades.is_empty()
                && ["on(", "of(", "ends("].iter().any(|call| text.contains(call)),
        );
    }
    assert!(with_views > 30, "{with_views}");
}

#[test]
fn scaling_prices_by_a_power_of_two_changes_no_trade_of_a_scale_free_rule() {
    for (seed, case) in (0..SEEDS).map(|seed| (seed, scale_free_case(seed))) {
        let factor = 2f64.powi(Dice::new(seed).pick(&[-40, -7, 1, 13, 40]));
        let mut scaled = trades_on(&case, &rescaled(&case.bars, factor), &case.settings);
        for trade in &mut scaled {
            trade.entry_price /= factor;
            trade.exit_price /= factor;
        }
        assert!(scaled == trades_on(&case, &case.bars, &case.settings), "× {factor}: {case}");
    }
}

#[test]
fn costs_never_change_the_trades() {
    for case in (0..SEEDS).map(case) {
        let plus = |key| format!("{} + 3%", case.settings.get(key).unwrap_or("0"));
        let dear = case.settings.clone().with(Key::Fee, plus(Key::Fee));
        let dear = dear.with(Key::Slippage, plus(Key::Slippage));
        let [a, b] = [&case.settings, &dear].map(|s| timing(&trades_on(&case, &case.bars, s)));
        assert!(a == b, "{case}");
    }
}

#[test]
fn a_sweep_row_equals_its_replay_whose_trades_compound_to_its_return() {
    for case in (0..SEEDS).map(case) {
        let study = study(&case.bars, &case.settings);
        for row in rows(&study).unwrap() {
            let replay = study.replay(&row.params, &reference()).unwrap();
            assert_eq!(row.metrics, replay.metrics, "{case}");
            assert!(replay.trades.windows(2).all(|t| t[0].exit_bar <= t[1].entry_bar), "{case}");
            let growth = replay.trades.iter().map(|trade| trade.trade_return.unwrap().ln_1p());
            let total = row.metrics.get(Metric::TotalReturn);
            if let Some(total) = total.filter(|_| row.metrics.get(Metric::Ruined) == Some(0.0)) {
                assert!(near(growth.sum::<f64>().exp_m1(), total, 1e-8), "{case}");
            }
        }
    }
}

#[test]
fn shards_add_up_to_the_whole_grid_or_sample() {
    for (seed, case) in (0..SEEDS / 2).map(|seed| (seed, case(seed))) {
        let sampled = case.settings.clone().with(Key::Sample, 3 + seed % 12).with(Key::Seed, seed);
        let rows_of = |settings: &Settings| rows(&study(&case.bars, settings)).unwrap();
        let parts = 1 + seed % 7;
        let shard = |part| rows_of(&sampled.clone().with(Key::Shard, format!("{part}/{parts}")));
        assert_eq!((1..=parts).flat_map(shard).collect::<Vec<_>>(), rows_of(&sampled), "{case}");
    }
}
