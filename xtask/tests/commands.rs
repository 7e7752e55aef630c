//! The commands, run as a user runs them. M4 is left out, because xtask builds its worker in
//! release mode; `ladder-m4-worker` tests it on the same series.

use std::process::{Command, Output};

use serde_json::Value;

fn xtask(args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.args(args.split(' '));
    command
}

/// The JSON of a run that must succeed, with `csv` at hand as `prices.csv`.
fn report(args: &str, csv: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("prices.csv"), csv).unwrap();
    let output = xtask(args).args(["--json", "out.json"]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", text(&output));
    serde_json::from_slice(&std::fs::read(folder.path().join("out.json")).unwrap()).unwrap()
}

/// The oracle's trade count, once every exact rung has passed.
fn trades_agreed(args: &str, csv: &str) -> u64 {
    let report = report(&format!("equiv --rungs m0,m1,m2,m3,m6,reference {args}"), csv);
    let verdicts = report["verdicts"].as_array().unwrap();
    assert_eq!(verdicts.iter().filter(|v| v["verdict"] == "pass").count(), 6);
    report["trades"].as_u64().unwrap()
}

fn text(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into()
}

#[test]
fn the_exact_rungs_give_the_committed_answers() {
    assert_eq!(trades_agreed("--threads 2", ""), 479_016);
}

#[test]
fn the_exact_rungs_agree_on_seeded_series() {
    for seed in 1..=3 {
        assert!(
            trades_agreed(&format!("--seed {seed} --bars 5000 --lengths 1..200:3"), "") > 10_000
        );
    }
}

#[test]
fn a_flat_series_makes_no_trades() {
    for price in ["0.1", "30000.7"] {
        let csv = format!("close\n{}", format!("{price}\n").repeat(1_000));
        assert_eq!(trades_agreed("--data prices.csv", &csv), 0);
    }
}

#[test]
fn the_exact_rungs_agree_on_series_shorter_than_the_longest_window() {
    assert!(trades_agreed("--bars 100", "") > 0);
    assert_eq!(trades_agreed("--bars 1", ""), 0);
}

#[test]
fn m7_passes_the_exact_tier_and_its_wide_races_give_m6s_rows() {
    let Some(_) = ladder_gpu::for_test() else { return };
    let flat = format!("close\n{}", "30000.7\n".repeat(1_000));
    for (args, has_trades) in [
        ("--bars 4200 --lengths 1..200:9", true),
        ("--data prices.csv", false),
        ("--bars 1", false),
    ] {
        let report = report(&format!("equiv --rungs m7 {args}"), &flat);
        assert_eq!(report["verdicts"][1]["verdict"], "pass");
        assert_eq!(report["trades"] != 0, has_trades);
    }
    let wide = &report("bench --suite --skip narrow --wide-points 200 --bars 600", "")["wide"];
    let widest = |result: &Value| result["races"][5]["m7"].as_array().unwrap().len();
    assert_eq!(wide["results"].as_array().unwrap().iter().map(widest).collect::<Vec<_>>(), [3; 4]);
}

const ENGINE_ONLY: &str = "--skip baseline,vectorbt,scaling,wide";

/// The value of `key` in each of `items`.
fn each<'a>(items: &'a Value, key: &str) -> Vec<&'a Value> {
    items.as_array().unwrap().iter().map(|item| &item[key]).collect()
}

#[test]
fn each_strategy_of_the_suite_trades_on_a_grid_of_1000_to_10000_points() {
    let report = report(&format!("bench --suite --bars 1500 --prices minute {ENGINE_ONLY}"), "");
    let cases = report["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 17);
    for case in cases {
        assert!((1_000..=10_000).contains(&case["points"].as_u64().unwrap()), "{case}");
        assert!(case["trades_per_point"].as_f64().unwrap() > 1.0, "{case}");
    }
    assert_eq!(each(&report["results"], "workload"), ["a", "b", "b-top", "c", "d", "e"]);
    assert_eq!(each(&report["results"], "points"), [80, 10_000, 10_000, 4_000, 8_000, 5_000]);
}

#[test]
fn the_suite_runs_and_scales_what_is_named() {
    let report = report("bench --suite A,MACD --bars 750 --skip baseline,vectorbt", "");
    let (cases, fixed) = (&report["cases"], &report["results"]);
    assert_eq!(each(cases, "strategy"), ["macd"; 3]);
    assert_eq!(each(cases, "bars"), [750, 150, 30]);
    assert_eq!(each(fixed, "workload"), ["a"]);
    let is_scaled = [&cases[0], &cases[1], &fixed[0]].map(|case| case["scaling"].is_object());
    assert_eq!(is_scaled, [true, false, true]);
    assert_eq!(each(&report["windows"], "window_bars"), [10, 10]);
}

#[test]
fn the_suite_names_a_file_by_its_stem_and_skips_a_strategy_that_needs_its_volume() {
    let rows = (0..300).map(|bar| format!("{0},{0},{0},{0}\n", 100 + bar % 37));
    let csv = format!("open,high,low,close\n{}", rows.collect::<String>());
    let args = format!("bench --suite macd,vwma-cross --data ./prices.csv {ENGINE_ONLY}");
    let cases = &report(&args, &csv)["cases"];
    assert_eq!([each(cases, "strategy"), each(cases, "prices")], [["macd"], ["prices"]]);
}

#[test]
fn the_suite_refuses_files_that_it_cannot_run() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("closes.csv"), "close\n1\n2\n").unwrap();
    std::fs::write(folder.path().join("bars.csv"), "open,high,low,close\n1,2,1,2\n").unwrap();
    for (args, cause) in [
        ("bench --suite --data closes.csv", "closes.csv has no `open` column"),
        ("bench --suite b --data bars.csv", "a fixed case has its own bars"),
        ("bench --suite --data bars.csv --data ./bars.csv", "two files are named bars"),
        ("bench --data bars.csv --data closes.csv", "only --suite takes more than one --data"),
    ] {
        let output = xtask(args).current_dir(&folder).output().unwrap();
        assert!(
            output.status.code() == Some(2) && text(&output).contains(cause),
            "{}",
            text(&output)
        );
    }
}

#[test]
fn the_benchmark_times_each_rung_three_times() {
    let report = report("bench --rungs m1,m2 --bars 500", "");
    let times = report["times"].as_array().unwrap();
    assert_eq!(
        times.iter().map(|t| t["seconds"].as_array().unwrap().len()).collect::<Vec<_>>(),
        [3, 3]
    );
}

#[test]
fn the_benchmark_splits_m5s_time_and_counts_what_it_reads_back() {
    let Some(_) = ladder_gpu::for_test() else { return };
    let m5 = &report("bench --rungs m5 --bars 1024 --lengths 6,40,2000", "")["times"][0];
    let keys: Vec<_> = m5.as_object().unwrap().keys().collect();
    let parts = ["convolution_seconds", "upload_seconds", "read_back_seconds", "trade_seconds"];
    assert_eq!(keys, [&["rung", "seconds"], &parts[..], &["read_back_bytes"]].concat());
    assert_eq!(parts.map(|part| m5[part].as_array().unwrap().len()), [3; 4]);
    // One bit a bar, for the two lengths that warm up.
    assert_eq!(m5["read_back_bytes"], 2 * 1024 / 8);
}

#[test]
fn without_an_adapter_m5_is_skipped_unless_one_is_required() {
    let mut command = xtask("equiv --rungs m5 --bars 100");
    command.env("WGPU_BACKEND", "none");
    let output = command.env_remove("LADDER_REQUIRE_GPU").output().unwrap();
    assert!(
        output.status.success() && text(&output).contains("M5 was skipped: no "),
        "{}",
        text(&output)
    );
    assert_eq!(command.env("LADDER_REQUIRE_GPU", "1").output().unwrap().status.code(), Some(1));
}

#[test]
fn bad_input_exits_with_2_and_its_cause() {
    let output = xtask("equiv --lengths 6,0").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    insta::assert_snapshot!(text(&output), @"error: bad input: --lengths 6,0: 0 is not a whole number of 1 or more");
}

#[test]
fn the_docs_tables_and_chart_come_from_the_committed_results() {
    let output = xtask("docs --check").output().unwrap();
    assert!(output.status.success(), "{}", text(&output));
}

#[test]
fn a_validation_is_timed_three_times_beside_each_sweep() {
    let report = report("validate --bars 2000 --threads 2", "");
    let runs = |timed: &Value| timed["anchored_seconds"].as_array().unwrap().len();
    assert_eq!(
        report["workloads"].as_array().unwrap().iter().map(runs).collect::<Vec<_>>(),
        [3; 4]
    );
}
