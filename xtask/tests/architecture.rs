//! The dependency rules of `docs/architecture.md`.

use serde_json::Value;

/// Each crate, and the crates of this workspace that it may use outside its tests.
const MAY_USE: &[(&str, &[&str])] = &[
    ("ladder-core", &[]),
    ("ladder-data", &["ladder-core"]),
    ("ladder-gpu", &[]),
    ("ladder-m0", &["ladder-core"]),
    ("ladder-m1", &["ladder-core"]),
    ("ladder-m2", &["ladder-core"]),
    ("ladder-m3", &["ladder-core", "ladder-m2"]),
    ("ladder-m4", &["ladder-core", "ladder-m2"]),
    ("ladder-m4-worker", &["ladder-m4"]),
    ("ladder-m5-gpu", &["ladder-core", "ladder-gpu"]),
    ("ladder-rules", &["ladder-core"]),
    ("ladder-reference", &["ladder-core", "ladder-rules"]),
    ("ladder-m6-simd", &["ladder-core", "ladder-rules", "ladder-reference"]),
    (
        "ladder",
        &[
            "ladder-core",
            "ladder-data",
            "ladder-rules",
            "ladder-reference",
            "ladder-m6-simd",
            "ladder-gpu",
            "ladder-m7-gpu",
        ],
    ),
    (
        "ladder-m7-gpu",
        &["ladder-core", "ladder-gpu", "ladder-rules", "ladder-reference", "ladder-m6-simd"],
    ),
    ("ladder-report", &["ladder"]),
    ("ladder-cli", &["ladder", "ladder-core", "ladder-report"]),
    ("ladder-py", &["ladder", "ladder-cli", "ladder-report"]),
    (
        "ladder-cases",
        &["ladder-core", "ladder-rules", "ladder-reference", "ladder-m6-simd", "ladder-m7-gpu"],
    ),
];

/// Libraries that only these crates may know.
const ONLY_IN: &[(&str, &[&str])] = &[
    ("wgpu", &["ladder-gpu"]),
    ("rayon", &["ladder-m3", "ladder-m5-gpu"]),
    ("clap", &["ladder-cli"]),
    ("pyo3", &["ladder-py"]),
];

#[test]
fn every_dependency_is_one_that_the_rules_allow() {
    let metadata = std::process::Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--format-version", "1"])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&metadata.stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    assert_eq!(packages.len(), MAY_USE.len() + 1, "each crate but xtask has its rule");
    let listed = |rules: &[(&str, &[&str])], key: &str, name: &str| {
        rules.iter().find(|rule| rule.0 == key).map(|rule| rule.1.contains(&name))
    };
    for package in packages.iter().filter(|package| package["name"] != "xtask") {
        let user = package["name"].as_str().unwrap();
        for dependency in
            package["dependencies"].as_array().unwrap().iter().filter(|d| d["kind"] != "dev")
        {
            let used = dependency["name"].as_str().unwrap();
            let allowed = match dependency["path"] {
                Value::Null => listed(ONLY_IN, used, user).unwrap_or(true),
                _ => listed(MAY_USE, user, used).unwrap_or(false),
            };
            assert!(allowed, "{user} may not depend on {used}");
        }
    }
}
