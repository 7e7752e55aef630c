//! Faults planted in a rung, which the gate must catch and the benchmark must not time.

use ladder_core::kernel;
use ladder_core::{Trade, extract_trades, synth};

use super::*;
use crate::workload::Workload;

fn workload() -> Workload {
    Workload { name: "test".into(), closes: synth::closes(9, 3_000), lengths: vec![6, 13, 40] }
}

/// The faults found when `victim` is replaced by `sweep`.
fn faults_of(
    workload: &Workload,
    victim: Rung,
    sweep: impl Fn(&[usize]) -> Vec<Row>,
) -> Vec<String> {
    let stage = Stage::new(workload, std::num::NonZeroUsize::MIN);
    let sweep = &sweep;
    let gated = run_with(&stage, &[victim], |rung| -> Result<Runner> {
        if rung == victim {
            Ok(Box::new(|lengths| Ok(sweep(lengths).into())))
        } else {
            stage.start(rung)
        }
    })
    .unwrap();
    let passed = gated.report.passed();
    assert_eq!(
        gated.runners.len(),
        usize::from(passed),
        "only a rung that passes goes on to be timed"
    );
    match gated.report.verdicts.into_iter().find(|verdict| verdict.rung == victim).unwrap().outcome
    {
        Outcome::Fail { faults } => faults,
        outcome => {
            assert!(passed && outcome == Outcome::Pass);
            Vec::new()
        }
    }
}

/// The faults found when `spoil` has changed M2's rows.
fn faults_after(spoil: impl Fn(&mut Vec<Row>)) -> Vec<String> {
    let workload = workload();
    faults_of(&workload, Rung::M2, |lengths| {
        let mut rows = ladder_m2::sweep(&workload.closes, lengths);
        spoil(&mut rows);
        rows
    })
}

/// The kernel on M0's WMA, with `round` for its windows.
fn sweep_rounding(closes: &[f64], lengths: &[usize], round: fn(f64) -> f64) -> Vec<Row> {
    let row = |&length: &usize| {
        let n = length as f64;
        let wma = |x: &[f64], window: f64| ladder_m0::wma(x, round(window) as usize);
        let mix = |a: &[f64], factor: f64, b: &[f64]| -> Vec<f64> {
            a[a.len() - b.len()..].iter().zip(b).map(|(a, b)| factor * a - b).collect()
        };
        let half = wma(closes, n / 2.0);
        let hma = wma(&mix(&half, 2.0, &wma(closes, n)), n.sqrt());
        let raw = mix(&wma(closes, n / 6.0), 3.0, &wma(closes, n / 4.0));
        let hma3 = wma(&mix(&raw, 1.0, &half), n / 2.0);
        let bars = hma.len().min(hma3.len());
        let pairs = hma[hma.len() - bars..].iter().zip(&hma3[hma3.len() - bars..]);
        let mut row = Row::new(length);
        let sides = pairs.map(|(&hma, &hma3)| kernel::side(hma, hma3));
        extract_trades(closes.len() - bars, sides, |trade| row.book(closes, trade));
        row
    };
    lengths.iter().map(row).collect()
}

#[test]
fn a_fill_one_bar_late_fails_though_every_count_is_right() {
    let workload = workload();
    let closes = [&workload.closes[..], &[30_000.0]].concat();
    let late = |t: Trade| Trade { entry_bar: t.entry_bar + 1, exit_bar: t.exit_bar + 1, ..t };
    let faults = faults_of(&workload, Rung::M2, |lengths| {
        let trades = |n| ladder_m0::trades(&workload.closes, n).into_iter().map(late);
        lengths.iter().map(|&n| Row::from_trades(n, &closes, trades(n))).collect()
    });
    assert_eq!(faults.iter().filter(|fault| fault.contains("PnL")).count(), 3, "{faults:?}");
}

#[test]
fn other_bars_with_the_same_count_and_pnl_fail_on_the_digest() {
    assert_eq!(
        faults_after(|rows| rows[0].digest.0 ^= 1),
        ["length 6: the trades' bars or sides differ"]
    );
}

#[test]
fn one_missing_fee_fails() {
    let faults = faults_after(|rows| rows[1].pnl_pp += 0.045);
    assert!(matches!(&faults[..], [fault] if fault.starts_with("length 13: PnL")), "{faults:?}");
}

#[test]
fn plain_round_fails_where_a_window_is_an_even_number_and_a_half() {
    let workload = workload();
    let faults =
        |round| faults_of(&workload, Rung::M2, |n| sweep_rounding(&workload.closes, n, round));
    assert_eq!(faults(f64::round_ties_even), [""; 0]);
    let faults = faults(f64::round);
    assert!(matches!(&faults[..], [fault] if fault.starts_with("length 13:")), "{faults:?}");
}

#[test]
fn a_nan_fails() {
    assert_eq!(
        faults_after(|rows| rows[2].pnl_pp = f64::NAN),
        ["length 40: the PnL is not a finite number"]
    );
}

#[test]
fn a_dropped_row_and_an_extra_row_fail() {
    assert_eq!(faults_after(|rows| _ = rows.remove(1)), ["length 13: the row is missing"]);
    assert_eq!(faults_after(|rows| rows.push(Row::new(7))), ["length 7: an extra row"]);
}

#[test]
fn an_oracle_that_misses_the_committed_answers_fails() {
    let workload = Workload { closes: ladder_fixture::closes(), ..workload() };
    let faults =
        faults_of(&workload, Rung::M0, |n| sweep_rounding(&workload.closes, n, f64::round));
    assert!(matches!(&faults[..], [fault] if fault.starts_with("length 13:")), "{faults:?}");
}

#[test]
fn the_broken_shader_fails_the_parity_tier() {
    let Some(gpu) = ladder_gpu::for_test() else { return };
    let workload = Workload { closes: ladder_fixture::closes(), ..workload() };
    let m5 =
        || ladder_m5_gpu::M5::new(&gpu, Shader::PrefixSum, std::num::NonZeroUsize::MIN).unwrap();
    let faults =
        faults_of(&workload, Rung::M5, |lengths| m5().sweep(&workload.closes, lengths).unwrap().0);
    assert_eq!(faults.len(), 3, "{faults:?}");
}

#[test]
fn a_rung_that_goes_wrong_only_on_the_clock_gets_no_time() {
    let workload = workload();
    let stage = Stage::new(&workload, std::num::NonZeroUsize::MIN);
    let mut gated = run(&stage, &[Rung::M1, Rung::M2]).unwrap();
    gated.runners[0].1 =
        Box::new(|lengths| Ok(Vec::from_iter(lengths.iter().map(|&n| Row::new(n))).into()));
    let times = crate::bench::time_rungs(&mut gated);
    assert_eq!(times.iter().map(|time| time.rung).collect::<Vec<_>>(), [Rung::M2]);
    assert!(!gated.report.passed());
}
