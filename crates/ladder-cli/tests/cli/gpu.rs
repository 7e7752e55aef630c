//! `--engine gpu`, `--device`, `--f32-metrics` and `ladder devices`.

use serde_json::Value;

use crate::support::{Folder, SMA};

/// None, after saying that the test is skipped, where there is no adapter.
fn folder_with_a_device() -> Option<Folder> {
    ladder_gpu::for_test().map(|_| Folder::new())
}

fn on_both(folder: &Folder, flags: &str) -> [Value; 2] {
    ["cpu", "gpu"].map(|engine| folder.json(&format!("{SMA} {flags} --engine {engine}")))
}

#[test]
fn the_best_rows_are_the_cpus_and_few_points_are_scored_there() {
    let Some(folder) = folder_with_a_device() else { return };
    for flags in [
        "--fee 0.05%",
        "--rank max_drawdown --trail 0.3% --min-trades 10",
        "--rank trades --sample 90",
    ] {
        let [cpu, gpu] = on_both(&folder, &format!("--top 5 {flags}"));
        assert_eq!(gpu["rows"], cpu["rows"], "{flags}");
        assert_eq!(
            (&gpu["run"]["engine"], &gpu["run"]["points"]),
            (&"gpu".into(), &cpu["run"]["points"])
        );
        assert!(
            (5..20).contains(&gpu["run"]["rescored_points"].as_u64().unwrap()),
            "{}",
            gpu["run"]
        );
        assert_eq!(gpu["run"]["unsettled_points"], 0);
        assert!(cpu["run"].get("device").is_none() && gpu["run"]["device"].is_string());
    }
}

#[test]
fn every_row_is_the_cpus_unless_f32_metrics_are_asked_for() {
    let Some(folder) = folder_with_a_device() else { return };
    let [cpu, gpu] = on_both(&folder, "");
    assert_eq!((&gpu["rows"], &gpu["run"]["rescored_points"]), (&cpu["rows"], &174.into()));
    assert!(
        folder.run(&format!("{SMA} --engine gpu --format csv")).stderr.contains("--f32-metrics")
    );

    let [counted_on_cpu, counted] = on_both(&folder, "--metrics trades,exposure --min-trades 12");
    assert_eq!(
        (&counted["rows"], &counted["run"]["rescored_points"]),
        (&counted_on_cpu["rows"], &0.into())
    );

    let [exact, rough] = on_both(&folder, "--f32-metrics");
    assert_eq!(exact["rows"], cpu["rows"]);
    assert_ne!(rough["rows"], cpu["rows"]);
    let rows = |sweep: &Value| sweep["rows"].as_array().unwrap().clone();
    assert_eq!(rows(&rough).len(), 174);
    for (want, got) in rows(&cpu).iter().zip(rows(&rough)) {
        assert_eq!((&want["params"], &want["trades"]), (&got["params"], &got["trades"]));
        for (metric, bound) in [("sharpe", 0.01), ("total_return", 0.001), ("pnl_pp", 0.001)] {
            let [want, got] = [want, &got].map(|row| row[metric].as_f64().unwrap());
            assert!(
                (want - got).abs() <= bound * want.abs().max(1.0),
                "{metric}: {got} for {want}"
            );
        }
    }
}

#[test]
fn points_that_the_device_cannot_settle_are_counted_and_a_fault_is_the_cpus() {
    let Some(folder) = folder_with_a_device() else { return };
    let [cpu, gpu] = on_both(&folder, "--size k --param k=1,500 --top 3");
    assert_eq!(gpu["rows"], cpu["rows"]);
    assert!(gpu["run"]["unsettled_points"].as_u64() > Some(100), "leverage ruins them");
    let ruined = folder.run(&format!("{SMA} --size 500 --top 3 --engine gpu")).stderr;
    assert!(ruined.contains("of 174 points to the CPU: it cannot settle one that"), "{ruined}");

    let overflow = format!("{SMA} --size 'close * k * k' --param k=1,1e200 --top 3 --engine");
    let [cpu, gpu] = ["cpu", "gpu"].map(|engine| folder.refused(&format!("{overflow} {engine}")));
    assert!(cpu.contains("overflows") && gpu.ends_with(&cpu), "{gpu}");
}

#[test]
fn a_listed_device_is_picked_by_its_number_and_software_says_what_it_is() {
    let Some(folder) = folder_with_a_device() else { return };
    let listed = folder.ok("ladder devices");
    let ran = folder.run(&format!("{SMA} --top 1 --engine gpu --device 0 --format json"));
    let run = &serde_json::from_str::<Value>(&ran.stdout).unwrap()["run"];
    let first = listed.lines().nth(1).unwrap();
    assert!(first.starts_with('0') && first.contains(run["device"].as_str().unwrap()), "{listed}");
    assert_eq!(ran.stderr.contains("is a software adapter"), first.ends_with("software"));
    let refusal = folder.refused(&format!("{SMA} --engine gpu --device abacus"));
    assert!(refusal.contains("no such device: none matches `abacus`, of 0 ("), "{refusal}");
}

#[test]
fn without_an_adapter_only_the_gpu_engine_fails() {
    let (folder, none) = (Folder::new(), "WGPU_BACKEND=none");
    let ran = folder.run(&format!("{none} {SMA} --engine gpu"));
    assert!(ran.code == Some(1) && ran.stderr.contains("no GPU adapter"), "{ran:?}");
    assert_eq!(folder.json(&format!("{none} {SMA}"))["run"]["engine"], "cpu");
    assert!(folder.run(&format!("{none} ladder devices")).stderr.contains("sweeps run on the CPU"));
}

#[test]
fn the_gpu_engine_says_what_it_cannot_take_and_the_cpu_runs_it() {
    let folder = Folder::new();
    folder.write("tiny.csv", &format!("close\n{}", "1e-20\n2e-20\n3e-20\n".repeat(30)));
    let sweep = "ladder sweep tiny.csv --long 'close > close[n]' --max-bars 1 --param n=1..3";
    let [cpu, gpu] =
        ["cpu", "gpu"].map(|engine| folder.run(&format!("{sweep} --format csv --engine {engine}")));
    assert_eq!((gpu.code, gpu.stdout.lines().count(), &gpu.stdout), (Some(0), 4, &cpu.stdout));
    let note = "on the CPU: a GPU takes prices from 1e-12 to 1e12, and these bars have 1e-20";
    assert!(gpu.stderr.contains(note), "{gpu:?}");

    let ran = folder.run(&format!("{} --engine gpu", SMA.replace("sweep", "validate")));
    assert!(ran.code == Some(0) && ran.stderr.contains("and not validations"), "{ran:?}");
}
